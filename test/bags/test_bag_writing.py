import json
import os
import resource
import signal
import subprocess
import sys
import time
import tracemalloc

import pytest
import yaml
from bag_samples import STRING, cut, fingerprint, info, numbered, our_bag, rows_of, text
from helpers import VDSIM, one_car, vdsim, write_scenario
from mcap.reader import make_reader
from rosbags.interfaces import QosDurability
from rosbags.rosbag2 import Reader

from vdsim_ros.analysis.runs import run_scenario
from vdsim_ros.bags import writer
from vdsim_ros.core.errors import InputError

CHECKED = one_car({"commands": {"await_node": False}}, checks=[{"type": "speed", "max": 1}])


@pytest.mark.parametrize("humble", [False, True])
def test_another_reader_finds_the_messages_and_which_topics_are_latched(tmp_path, humble):
    rows = [("/map", 0, text("once")), *numbered(20)]
    bag = our_bag(tmp_path / "bag", rows, latched=["/map"], humble=humble)
    with Reader(bag) as reader:
        assert [(c.topic, stamp, bytes(data)) for c, stamp, data in reader.messages()] == rows
        offered = {c.topic: c.ext.offered_qos_profiles[0].durability for c in reader.connections}
    assert offered == {"/map": QosDurability.TRANSIENT_LOCAL, "/count": QosDurability.VOLATILE}
    assert [topic["latched"] for topic in info(bag)["topics"]] == [False, True]


@pytest.mark.parametrize(("humble", "version", "form"), [(False, 9, str), (True, 5, int)])
def test_metadata_has_what_each_distribution_parses(tmp_path, humble, version, form):
    """The keys are those that rosbag2's YAML converters read without a default."""
    bag = our_bag(tmp_path / "bag", numbered(20)[5:], humble=humble)
    content = yaml.safe_load((bag / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    span = {
        "duration": {"nanoseconds": 140_000_000},
        "starting_time": {"nanoseconds_since_epoch": 50_000_000},
        "message_count": 15,
    }
    assert content["files"] == [{"path": "bag_0.mcap", **span}]
    assert {key: content[key] for key in ("version", *span)} == {"version": version, **span}
    topic = content["topics_with_message_count"][0]["topic_metadata"]
    assert humble or (
        {"custom_data", "ros_distro"} <= set(content) and "type_description_hash" in topic
    )
    profiles = topic["offered_qos_profiles"]
    (profile,) = yaml.safe_load(profiles) if humble else profiles
    assert {
        type(profile[key]) for key in ("history", "reliability", "durability", "liveliness")
    } == {form}
    assert {"depth", "deadline", "lifespan", "liveliness_lease_duration"} < set(profile)
    with (bag / "bag_0.mcap").open("rb") as file:
        (channel,) = make_reader(file).get_summary().channels.values()
    assert yaml.safe_load(channel.metadata["offered_qos_profiles"]) == [profile]


def test_an_existing_bag_is_never_overwritten(tmp_path):
    bag = our_bag(tmp_path / "bag", numbered(3))
    before = fingerprint(bag)
    (tmp_path / "link").symlink_to("nowhere")
    for folder, cause in (
        ("bag", "exists"),
        ("link", "exists"),
        ("bag/metadata.yaml/a", "not a folder"),
    ):
        with pytest.raises(InputError, match=cause):
            run_scenario(one_car(), duration=0.1, record=tmp_path / folder)
    assert fingerprint(bag) == before


def test_a_killed_writer_loses_under_a_second(tmp_path):
    """The child's clock is set by hand, so that a busy machine changes nothing."""
    script = f"""
import os, pathlib, signal, time
from vdsim_ros.bags.writer import BagWriter
writer = BagWriter(pathlib.Path("bag"))
writer.add_topic("/count", {STRING!r}, latched=False)
for index in range(537):
    time.monotonic = lambda: 1 + index / 100
    writer.write("/count", index, {text("a")!r})
    writer.flush_if_due()
os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -9
    stamps = [stamp for _, stamp, _ in rows_of(tmp_path / "bag")]
    assert stamps == list(range(len(stamps)))
    assert 537 - 50 <= len(stamps) < 537


def test_a_killed_run_leaves_a_bag_that_cannot_pass(tmp_path):
    bag, scenario = tmp_path / "bag", write_scenario(tmp_path, CHECKED)
    with subprocess.Popen([*VDSIM, "run", scenario, "--duration", "1e5", "--record", bag]) as run:
        while sum(path.stat().st_size for path in bag.glob("*")) < 50_000 and run.poll() is None:
            time.sleep(0.05)
        run.kill()
    found = info(bag)
    assert found["duration_s"] > 0
    assert (found["runs"][0]["outcome"], found["runs"][0]["passed"]) == ("cut short", False)


def test_a_run_that_passed_does_not_pass_once_its_bag_is_damaged(tmp_path):
    run_scenario(CHECKED, duration=30, record=tmp_path / "bag")
    assert info(tmp_path / "bag")["runs"][0]["outcome"] == "passed"
    path = tmp_path / "bag/bag_0.mcap"
    path.write_bytes(path.read_bytes()[:-20])
    assert info(tmp_path / "bag")["runs"][0]["outcome"] == "damaged"
    cut(path, 0.7)
    assert info(tmp_path / "bag")["runs"][0]["outcome"] == "cut short"


def test_a_full_disk_fails_the_run_and_keeps_what_was_written(tmp_path):
    run_scenario(one_car(), duration=0.01)  # the limit must not meet the compiler's cache

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    done = vdsim("run", "demo", "--record", tmp_path / "bag", preexec_fn=limit)
    assert done.returncode == 1
    assert done.stderr.count("the recording failed: File too large") == 1
    found = info(tmp_path / "bag")
    assert found["duration_s"] > 1
    assert found["runs"][0]["outcome"] == "cut short"


def test_the_writer_forgets_each_file_that_it_has_closed(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "FLUSH_S", -1)
    monkeypatch.setattr(writer, "CHUNKS_PER_FILE", 200)
    out, data, held = writer.BagWriter(tmp_path / "bag"), text("a"), []
    out.add_topic("/count", STRING, latched=False)
    tracemalloc.start()
    for count in (400, 3600):
        for index in range(count):
            out.write("/count", index, data)
            out.flush_if_due()
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    out.close()
    assert held[1] < 1.5 * held[0]
    assert info(tmp_path / "bag")["messages"] == 4000


def test_under_ros_the_bag_spans_the_simulated_time(ros, tmp_path):
    """The stack holds the plant back until the recorder is up."""
    scenario = one_car(duration_s=5, ros={"real_time_factor": 5})
    run = ros.up(scenario, "--record", tmp_path / "bag", "--namespace", "team/a")
    assert run.wait() == 0, run.log
    found = info(tmp_path / "bag")
    assert (found["start_s"], found["duration_s"], found["damage"]) == (0, 5, [])
    topics = {topic["name"]: topic for topic in found["topics"]}
    assert topics["/team/a/ego/truth/odom"]["messages"] == 501
    assert topics["/team/a/plant/scenario"]["latched"]
    again = vdsim("replay", tmp_path / "bag", "--resimulate", "--json")
    assert json.loads(again.stdout)["identical"]


def test_a_killed_recorder_node_keeps_what_it_had_a_second_before(ros, tmp_path):
    from nav_msgs.msg import Odometry
    from ros_stack import seconds
    from std_srvs.srv import SetBool

    seen = ros.collect(Odometry, "/ego/truth/odom")
    run = ros.up(CHECKED | {"duration_s": 1000}, "--record", tmp_path / "bag")
    ros.until(lambda: seen and seconds(seen[-1]) > 1)
    paused_at = float(ros.call(SetBool, "/plant/pause", data=True).message.split()[-2])
    ros.until(lambda: info(tmp_path / "bag")["duration_s"] >= paused_at)  # with no more traffic
    (recorder,) = [pid for line, pid in run.nodes().items() if "__node:=recorder" in line]
    os.kill(recorder, signal.SIGKILL)
    assert run.wait() == 1
    found = info(tmp_path / "bag")
    assert found["duration_s"] == paused_at
    assert found["runs"][0]["outcome"] == "cut short"


def test_ackermann_commands_are_recorded_with_their_definition(ros, tmp_path):
    messages = pytest.importorskip("ackermann_msgs.msg", reason="ackermann_msgs is not installed")
    from nav_msgs.msg import Odometry

    drive = messages.AckermannDriveStamped()
    drive.drive.speed, drive.drive.steering_angle = 5.0, 0.25
    seen = ros.collect(Odometry, "/ego/truth/odom")
    run = ros.up(one_car(), "--record", tmp_path / "bag")
    ros.until(lambda: ros.node.count_subscribers("/ego/cmd/drive") == 2)  # plant and recorder
    ros.repeat("/ego/cmd/drive", drive)
    ros.until(lambda: seen and seen[-1].twist.twist.linear.x > 2)
    assert run.stop() == 0
    info(tmp_path / "bag", "--csv", tmp_path, "--topic", "*/drive")
    header, *_, last = (tmp_path / "ego.cmd.drive.csv").read_text().splitlines()
    row = dict(zip(header.split(","), last.split(","), strict=True))
    assert (row["drive.speed"], row["drive.steering_angle"]) == ("5.0", "0.25")
