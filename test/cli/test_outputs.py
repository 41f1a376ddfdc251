"""No command destroys a user's file, leaves half of its own, or leaves a stale green verdict."""

import json
import resource
import shutil
import sqlite3
import struct

import pytest
from helpers import one_car, vdsim, write_scenario

STAGES = """
import sys
class Divides:
    def step(self, u, dt): return 1 / 0
class Exits:
    def step(self, u, dt): sys.exit(0)
"""
MEASURED = "t,vehicle,speed\n0,ego,1\n"
RUN = ["run", "step_steer", "--set", "checks=[]", "--duration", 0.2]


def small_disk(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded") / "bag"
    assert vdsim(*RUN, "--record", folder).returncode == 0
    return folder


@pytest.mark.parametrize(
    "command",
    [
        [*RUN, "--csv", "clock.csv"],
        [*RUN, "--junit", "clock.csv"],
        [*RUN, "--report", "clock.csv"],
        ["report", "BAG", "-o", "clock.csv"],
        ["replay", "BAG", "--resimulate", "--csv", "clock.csv"],
        ["info", "BAG", "--topic", "/clock", "--csv", "."],
    ],
    ids=lambda command: f"{command[0]} {command[-2]}",
)
def test_an_output_replaces_only_its_own_kind_unless_forced(tmp_path, bag, command):
    command, file = [bag if word == "BAG" else word for word in command], tmp_path / "clock.csv"
    file.write_text(MEASURED)
    refused = vdsim(*command, cwd=tmp_path)
    assert refused.returncode == 2 and "--force" in refused.stderr and file.read_text() == MEASURED
    for flags in (["--force"], []):
        assert vdsim(*command, *flags, cwd=tmp_path).returncode == 0
    assert file.read_text() != MEASURED and list(tmp_path.iterdir()) == [file]


def test_not_even_force_overwrites_the_bag_that_is_being_read(tmp_path, bag):
    stored = shutil.copytree(bag, tmp_path / "bag") / "bag_0.mcap"
    assert vdsim("report", stored.parent, "-o", stored, "--force").returncode == 2
    assert stored.read_bytes() == (bag / "bag_0.mcap").read_bytes()


def test_a_full_disk_leaves_the_earlier_output_whole_and_no_green_verdict(tmp_path):
    command = [*RUN, "--csv", "run.csv", "--junit", "run.xml"]
    assert vdsim(*command, cwd=tmp_path).returncode == 0
    before = (tmp_path / "run.csv").read_text()
    assert vdsim(*command, cwd=tmp_path, **small_disk(4000)).returncode == 1
    assert "run.csv: cannot be written" in (tmp_path / "run.xml").read_text()
    assert vdsim(*command, cwd=tmp_path, **small_disk(10)).returncode == 1
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("run.csv", before)]


def test_a_sweep_on_a_full_disk_says_so(tmp_path):
    done = vdsim("sweep", "step_steer", "--seeds", 1, "--out", tmp_path, **small_disk(5000))
    assert done.returncode == 1 and "results.png: cannot be written" in done.stderr


@pytest.mark.parametrize(
    ("stage", "status", "words"),
    [
        ("Divides", 1, "ZeroDivisionError: division by zero (mine.py, line 4)"),
        ("Exits", 1, "sys.exit() was called"),
        ("Absent", 2, "cannot be created"),
    ],
)
def test_a_run_that_breaks_off_replaces_the_green_junit_file(tmp_path, stage, status, words):
    (tmp_path / "mine.py").write_text(STAGES)
    command = ["run", write_scenario(tmp_path, one_car(duration_s=0.1)), "--junit", "run.xml"]
    assert vdsim(*command, cwd=tmp_path).returncode == 0
    broken = ["--set", f"vehicles.ego.actuator.steer.user.class=mine:{stage}", "--record", "bag"]
    assert vdsim(*command, *broken, cwd=tmp_path).returncode == status
    assert words in (tmp_path / "run.xml").read_text()
    if status == 1:
        (run,) = json.loads(vdsim("info", tmp_path / "bag", "--json").stdout)["runs"]
        assert run["outcome"] == "failed" and words in run["checks"][-1]["message"]


def test_a_failure_after_the_last_tick_is_in_the_bag_too(tmp_path):
    assert vdsim(*RUN, "--record", tmp_path / "bag", "--report", "/dev/full").returncode == 1
    assert "seed 0: failed" in vdsim("info", tmp_path / "bag").stdout


def test_split_files_that_overlap_are_exported_and_played_in_order(tmp_path):
    from vdsim_ros.bags.playback import Playback
    from vdsim_ros.bags.reader import Bag

    for part, numbers in enumerate(([0, 1, 4], [2, 3, 5])):
        with sqlite3.connect(tmp_path / f"bag_{part}.db3") as database:
            database.executescript(
                "create table topics(id, name, type, serialization_format, offered_qos_profiles);"
                "create table messages(id integer primary key, topic_id, timestamp, data);"
                "insert into topics values(1, '/n', 'std_msgs/msg/Float64', 'cdr', '');"
            )
            rows = [(10**18 + k * 10**7, b"\0\1\0\0" + struct.pack("<d", k)) for k in numbers]
            database.executemany("insert into messages values(null, 1, ?, ?)", rows)
    assert vdsim("info", tmp_path, "--csv", tmp_path / "csv").returncode == 0
    exported = [
        float(row.split(",")[1]) for row in (tmp_path / "csv/n.csv").read_text().split()[1:]
    ]
    played = [struct.unpack("<d", data[4:])[0] for _, _, data in Playback(Bag(tmp_path)).messages()]
    assert exported == played == list(range(6))
