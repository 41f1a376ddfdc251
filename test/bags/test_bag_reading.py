import csv
import io
import shutil
import sqlite3
import subprocess
import sys

import mcap.writer
import pytest
import yaml
from bag_samples import (
    STEP,
    STRING,
    command,
    cut,
    fingerprint,
    humble_sqlite,
    info,
    numbered,
    our_bag,
    rows_of,
    text,
    their_bag,
)
from helpers import vdsim
from mcap.reader import SeekingReader

from vdsim_ros.bags import writer
from vdsim_ros.core.errors import InputError

FORMS = {
    "jazzy mcap": their_bag,
    "jazzy sqlite3": lambda folder, rows: their_bag(folder, rows, "SQLITE3"),
    "humble mcap": lambda folder, rows: our_bag(folder, rows, humble=True),
    "humble sqlite3": humble_sqlite,
}


def storage_file(folder):
    return next(path for path in folder.iterdir() if path.name != "metadata.yaml")


def bare_mcap(path, kind, definition, payloads, encoding="cdr", **options):
    with path.open("wb") as file:
        out = mcap.writer.Writer(file, **options)
        out.start("ros2")
        channel = out.register_channel(
            "/it", encoding, out.register_schema(kind, "ros2msg", definition)
        )
        for index, data in enumerate(payloads):
            out.add_message(channel, index * STEP, data, 0)
        out.finish()
    return path


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("nav2_turtlebot.mcap", 8197),
        ("talker_sqlite3", 20),
        ("split_mcap", 6074),
        ("no_metadata_sqlite3", 3177),
        ("service_events_mcap", 10),
    ],
)
def test_real_bags_give_their_counts(data, name, count):
    found = info(data / "bags" / name)
    assert found["messages"] == sum(topic["messages"] for topic in found["topics"]) == count
    assert bool(found["damage"]) == (name == "no_metadata_sqlite3")


def test_a_real_topic_is_exported_whole(data, tmp_path):
    info(data / "bags/nav2_turtlebot.mcap", "--csv", tmp_path, "--topic", "odom")
    rows = list(csv.DictReader((tmp_path / "odom.csv").read_text().splitlines()))
    assert len(rows) == 2639
    assert 0.1 < max(float(row["twist.twist.linear.x"]) for row in rows) < 1


def test_a_real_bag_that_is_not_cdr_is_refused(data):
    done = vdsim("info", data / "bags/not_cdr_mcap")
    assert done.returncode == 2
    assert "'wrong_format'; only CDR" in done.stderr


@pytest.mark.parametrize("form", FORMS)
def test_a_cut_file_gives_what_survives_and_is_left_alone(tmp_path, form):
    rows = numbered(3000, padding=1000)
    bag = FORMS[form](tmp_path / "bag", rows)
    cut(storage_file(bag), 0.7)
    before = fingerprint(bag)
    survivors = rows_of(bag)
    assert 0.62 * 3000 < len(survivors) < 0.75 * 3000
    assert survivors == rows[: len(survivors)]
    damage = " ".join(info(bag)["damage"])
    assert "what came later is lost" in damage
    assert f"{3000 - len(survivors)} of the 3000 messages" in damage
    assert fingerprint(bag) == before


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("metadata", [None, "", "{ not: [yaml", "rosbag2_bagfile_information: 3"])
def test_metadata_is_not_needed(tmp_path, form, metadata):
    bag = FORMS[form](tmp_path / "bag", numbered(50))
    (bag / "metadata.yaml").unlink()
    if metadata is not None:
        (bag / "metadata.yaml").write_text(metadata)
    found = info(bag)
    assert found["messages"] == 50
    assert "metadata.yaml" in found["damage"][0]


def test_a_write_ahead_log_is_read_without_touching_it(tmp_path):
    live = their_bag(tmp_path / "live", numbered(10), "SQLITE3")
    database = sqlite3.connect(storage_file(live))
    database.execute("PRAGMA journal_mode = WAL")
    with database:
        database.execute("INSERT INTO messages VALUES (11, 1, ?, ?)", (10 * STEP, text("late")))
    killed = shutil.copytree(live, tmp_path / "killed")
    database.close()
    before = fingerprint(killed)
    assert rows_of(killed)[10:] == [("/count", 10 * STEP, text("late"))]
    assert fingerprint(killed) == before


def test_a_damaged_chunk_costs_only_its_own_messages(tmp_path):
    rows = numbered(4000, padding=1000)
    path = storage_file(our_bag(tmp_path / "bag", rows))
    content = bytearray(path.read_bytes())
    content[5000] ^= 0xFF  # in the first chunk, which also describes the topic
    path.write_bytes(content)
    survivors = rows_of(path)
    assert len(survivors) > 2900
    assert survivors == rows[-len(survivors) :]
    assert "are damaged, and left out" in info(path)["damage"][0]


@pytest.mark.parametrize("chunk", [0, 1])
@pytest.mark.parametrize("part", ["message index", "head", "codec"])
def test_damage_beside_a_chunk_does_not_cost_the_later_ones(tmp_path, chunk, part):
    rows = numbered(4000, padding=1000)
    path = storage_file(our_bag(tmp_path / "bag", rows))
    content = bytearray(path.read_bytes())
    entry = SeekingReader(io.BytesIO(content)).get_summary().chunk_indexes[chunk]
    start = entry.chunk_start_offset
    place, junk = {
        "message index": (start + entry.chunk_length, bytes(512)),
        "head": (start, b"\xff" * 512),
        "codec": (content.index(b"zstd", start), b"j"),
    }[part]
    content[place : place + len(junk)] = junk
    path.write_bytes(content)
    own = range(entry.message_start_time, entry.message_end_time + 1)
    assert rows_of(path) == [row for row in rows if part == "message index" or row[1] not in own]
    assert info(path)["damage"]


@pytest.mark.parametrize("form", FORMS)
def test_any_cut_or_flipped_byte_is_survived(tmp_path, form):
    path = storage_file(FORMS[form](tmp_path / "bag", numbered(200)))
    whole, counts = path.read_bytes(), []
    for place in range(0, len(whole), len(whole) // 60):
        for content in (whole[:place], whole[:place] + b"\xff" + whole[place + 1 :]):
            path.write_bytes(content)
            try:
                counts.append(info(path)["messages"])
            except InputError:
                counts.append(None)
    assert None in counts and 200 in counts and 0 not in counts


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same(tmp_path, form):
    rows = numbered(100)
    bag = FORMS[form](tmp_path / "bag", rows).rename(tmp_path / "a bag? 100% #1")
    before = fingerprint(bag)
    for path in (*bag.iterdir(), bag):
        path.chmod(0o555)
    for path in (bag, bag / "metadata.yaml", storage_file(bag)):
        assert rows_of(path) == rows
        found = info(path)
        assert (found["duration_s"], found["damage"], found["unknown_types"]) == (0.99, [], [])
        assert found["topics"][0]["rate_hz"] == 100
    assert fingerprint(bag) == before
    bag.chmod(0o755)


def test_splits_are_read_in_numeric_order_and_a_missing_one_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "CHUNKS_PER_FILE", 1)
    monkeypatch.setattr(writer, "CHUNK_BYTES", 100)
    rows = numbered(120)
    bag = our_bag(tmp_path / "run2", rows)
    assert len(info(bag)["files"]) > 11
    assert rows_of(bag) == rows
    (bag / "run2_3.mcap").rename(tmp_path / "away")
    assert info(bag)["damage"][0] == "run2_3.mcap: is missing"
    (tmp_path / "away").rename(bag / "other.mcap")
    assert "other.mcap: is read too" in info(bag)["damage"][0]
    (bag / "other.mcap").rename(bag / "run2_3.mcap")
    (bag / "metadata.yaml").unlink()
    assert rows_of(bag) == rows and len(info(bag)["damage"]) == 1
    for number in (0, 5):
        (bag / f"run2_{number}.mcap").unlink()
    assert info(bag)["damage"][1:] == ["run2_0.mcap: is missing", "run2_5.mcap: is missing"]


@pytest.mark.parametrize("humble", [False, True])
def test_the_metadata_of_a_large_fleet_is_understood(tmp_path, humble):
    rows = [(f"/car{number}/odom", number, text("")) for number in range(2200)]
    bag = our_bag(tmp_path / "bag", rows, humble=humble)
    assert (bag / "metadata.yaml").stat().st_size > 2**20
    assert info(bag)["damage"] == []


def test_a_partly_unpacked_copy_does_not_hide_the_packed_file(tmp_path):
    rows = numbered(100)
    bag = their_bag(tmp_path / "bag", rows, compression="FILE")
    storage_file(bag).with_suffix("").write_bytes(b"\x89MCAP0")
    assert rows_of(bag) == rows


@pytest.mark.parametrize(
    ("storage", "mode"),
    [
        ("MCAP", "FILE"),
        ("MCAP", "MESSAGE"),
        ("MCAP", "STORAGE"),
        ("SQLITE3", "FILE"),
        ("SQLITE3", "MESSAGE"),
    ],
)
def test_zstd_is_decoded_with_or_without_metadata(tmp_path, storage, mode):
    rows = numbered(100)
    bag = their_bag(tmp_path / "bag", rows, storage, compression=mode)
    assert rows_of(bag) == rows_of(storage_file(bag)) == rows
    assert info(bag)["damage"] == []


def test_lz4_is_decoded_and_another_codec_is_named(tmp_path):
    lz4 = mcap.writer.CompressionType.LZ4
    path = bare_mcap(tmp_path / "a.mcap", STRING, b"string data", [text("a")], compression=lz4)
    assert rows_of(path) == [("/it", 0, text("a"))]
    path.write_bytes(path.read_bytes().replace(b"lz4", b"bz2"))
    with pytest.raises(InputError, match="codec 'bz2'"):
        info(path)
    index = their_bag(tmp_path / "bag", numbered(3)) / "metadata.yaml"
    content = yaml.safe_load(index.read_text())
    content["rosbag2_bagfile_information"]["compression_format"] = "brotli"
    index.write_text(yaml.safe_dump(content))
    with pytest.raises(InputError, match="codec 'brotli'"):
        info(index.parent)


def test_a_custom_type_is_decoded_by_its_definition_or_else_listed(tmp_path):
    defined = bare_mcap(tmp_path / "a.mcap", "mine/msg/Note", b"string words", [text("hello")])
    assert info(defined, "--csv", tmp_path)["unknown_types"] == []
    assert (tmp_path / "it.csv").read_text().split() == ["t,words", "0.000000000,hello"]
    unknown = bare_mcap(tmp_path / "b.mcap", "mine/msg/Note", b"", [text("hello")])
    assert (info(unknown)["messages"], info(unknown)["unknown_types"]) == (1, ["mine/msg/Note"])
    with pytest.raises(InputError, match="cannot be decoded as mine/msg/Note"):
        info(unknown, "--csv", tmp_path / "out")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read"),
        (b"", "is empty"),
        (b"t,x\n0,1\n", "neither an mcap nor a sqlite3"),
        (b"#ROSBAG V2.0\n", "ROS 1"),
    ],
)
def test_what_is_no_bag_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=r"no \.mcap or \.db3"):
        info(tmp_path)
    if content is not None:
        (tmp_path / "a.mcap").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        info(tmp_path / "a.mcap")


def test_a_bag_without_messages_is_no_success(tmp_path):
    with pytest.raises(InputError, match="no readable message"):
        info(our_bag(tmp_path / "bag", []))


def test_gaps_are_counted_and_the_longest_is_placed(tmp_path):
    rows = numbered(500)
    bag = our_bag(tmp_path / "bag", rows[:100] + rows[103:300] + rows[349:])
    topic = info(bag)["topics"][0]
    assert (topic["gaps"], topic["longest_gap_s"], topic["longest_gap_at_s"]) == (2, 0.5, 2.99)
    assert "2, up to 0.5 s at 2.99 s" in command("info", bag).stdout


def test_exported_text_stays_text_and_no_users_file_is_overwritten(tmp_path):
    said = ["=1+1", 'a,"b"\nc', "é"]
    rows = [("/../../\x1b[2Jx", i, text(words)) for i, words in enumerate(said)]
    bag, out = our_bag(tmp_path / "bag", rows), tmp_path / "out"
    assert "\x1b" not in vdsim("info", bag, "--csv", out).stdout
    (path,) = out.iterdir()
    with path.open(newline="", encoding="utf-8") as file:
        assert [row["data"] for row in csv.DictReader(file)] == ["'=1+1", *said[1:]]
    path.write_text("my own notes")
    with pytest.raises(InputError, match="would be lost"):
        info(bag, "--csv", out)
    assert path.read_text() == "my own notes"


def test_export_adds_columns_that_appear_late_and_names_long_arrays(tmp_path):
    def array(count):
        return b"\0\1\0\0" + count.to_bytes(4, "little") + bytes([7] * count)

    path = bare_mcap(tmp_path / "a.mcap", "mine/msg/Bytes", b"uint8[] b", map(array, (1, 2, 3000)))
    assert "only b.length" in info(path, "--csv", tmp_path)["exported"][1]
    assert (tmp_path / "it.csv").read_text().split() == [
        "t,b.0,b.1,b.length",
        "0.000000000,7,,",
        "0.010000000,7,7,",
        "0.020000000,,,3000",
    ]


def test_the_nodes_and_the_help_need_no_bag_library(tmp_path):
    script = (
        "import sys; sys.modules.update(mcap=None, rosbags=None)\n"
        "from vdsim_ros.cli.main import main; assert 'numpy' not in sys.modules\n"
        "import vdsim_ros.bags.writer; main(['info', '.'])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path
    )
    assert done.returncode == 2
    assert "pip install rosbags mcap" in done.stderr
