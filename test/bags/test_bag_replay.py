import importlib.util
import itertools
import shutil
import sys

import pytest
from bag_samples import STEP, STRING, numbered, our_bag, text, their_bag
from helpers import HANGING, VDSIM, one_car, write_scenario

from vdsim_ros.analysis.runs import run_scenario
from vdsim_ros.bags.playback import Playback
from vdsim_ros.bags.reader import Bag
from vdsim_ros.core.errors import InputError

needs_launch = pytest.mark.skipif(
    not (importlib.util.find_spec("launch_ros") and shutil.which("ros2")),
    reason="ROS 2 launch is not installed",
)
PEAK = """
import atexit, re
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
from vdsim_ros.cli.main import main
main()
"""


def played(bag, *options):
    return [(c.name, stamp, data) for c, stamp, data in Playback(Bag(bag), *options).messages()]


def numbers(messages):
    return [int(message.data) for message in messages]


def stamp_of(time):
    return time.sec * 10**9 + time.nanosec


@pytest.fixture
def bag(tmp_path):
    """Ten seconds of /count, and a latched /map that changes at 1 s and at 7 s."""
    maps = [("/map", second * 100 * STEP, text(str(second))) for second in (0, 1, 7)]
    rows = sorted(numbered(1000) + maps, key=lambda row: row[1])
    return our_bag(tmp_path / "bag", rows, latched=["/map"])


def test_what_latched_topics_held_goes_out_first(bag):
    rows = played(bag, 5)
    assert rows[:2] == [("/map", 500 * STEP, text("1")), numbered(501)[500]]
    assert len(rows) == 502
    assert played(bag)[0] == ("/map", 0, text("0"))


def test_topics_are_picked_by_name_or_pattern(bag):
    assert {row[0] for row in played(bag, 0, ["ma*"])} == {"/map"}
    assert {row[0] for row in played(bag, 0, [], ["/map"])} == {"/count"}
    for options, cause in [
        ((0, ["/cont"]), "did you mean '/count'"),
        ((0, [], ["*"]), "no topic is left"),
        ((11,), "within the bag's 9.99 s"),
    ]:
        with pytest.raises(InputError, match=cause):
            played(bag, *options)


def test_a_bag_written_topic_by_topic_plays_in_the_order_of_time(tmp_path):
    rows = numbered(50) + [("/other", stamp + 1, data) for _, stamp, data in numbered(50)]
    assert played(their_bag(tmp_path / "bag", rows)) == sorted(rows, key=lambda row: row[1])


def test_from_an_offset_with_a_clock_and_for_a_late_reader(ros, bag):
    from rosgraph_msgs.msg import Clock
    from std_msgs.msg import String

    from vdsim_ros.ros.endpoints import quality

    counts, clock = ros.collect(String, "/count", 2000), ros.collect(Clock, "/clock", 2000)
    player = ros.start(
        *VDSIM, "replay", bag, "--start", 5, "--rate", 5, "--wait-for", "/count", "--loop"
    )
    ros.until(lambda: len(counts) >= 600)
    maps = ros.collect(String, "/map", quality(latched=True))
    ros.until(lambda: {1, 7} == set(numbers(maps)))
    assert player.stop() == 0
    assert numbers(counts[:600]) == [*range(500, 1000), *range(500, 600)]
    stamps = [stamp_of(message.clock) for message in clock]
    assert (min(stamps), max(stamps)) == (500 * STEP, 999 * STEP)
    assert all(b > a or (a, b) == (999 * STEP, 500 * STEP) for a, b in itertools.pairwise(stamps))


def test_the_rate_sets_the_least_time_that_a_replay_takes(ros, tmp_path):
    from std_msgs.msg import String

    sent = []
    ros.node.create_subscription(
        String, "/count", lambda _, about: sent.append(about["source_timestamp"]), 100
    )
    bag = our_bag(tmp_path / "bag", numbered(51))
    player = ros.start(
        *VDSIM, "replay", bag, "--rate", 0.5, "--wait-for", "count", "--no-clock", "--json"
    )
    ros.until(lambda: len(sent) == 51)
    assert (player.wait(), player.result) == (0, {"messages": 51})
    assert sent[-1] - sent[0] > 0.75e9  # a second, less a late first message


def test_replaying_an_armed_run_moves_no_hardware(ros, tmp_path):
    from sensor_msgs.msg import JointState

    run_scenario("demo", duration=1, record=tmp_path / "bag")
    links = ros.collect(JointState, "/ego/hardware/link")
    setpoints = ros.collect(JointState, "/ego/hardware/setpoint")
    player = ros.start(*VDSIM, "replay", tmp_path / "bag", "--loop", "--wait-for", "*/link")
    ros.until(lambda: len(links) > 12)
    assert links[-1].position[list(links[-1].name).index("armed")] == 1
    assert ros.publishers("/ego/hardware/link") == ["/replay"]
    assert (ros.node.count_publishers("/ego/hardware/setpoint"), setpoints) == (0, [])
    assert ros.node.get_client_names_and_types_by_node("replay", "/") == []
    assert player.stop() == 0
    assert "/ego/hardware/setpoint is left out" in player.log
    with pytest.raises(InputError, match="never replayed"):
        played(tmp_path / "bag", 0, ["/ego/hardware/setpoint"])


def test_a_driver_node_starts_afresh_when_the_clock_jumps(ros, tmp_path):
    """The bag repeats a stamp and leaps an hour ahead in its headers, and then loops."""
    from bag_samples import STORE
    from sensor_msgs.msg import JointState

    from vdsim_ros.bags.writer import BagWriter
    from vdsim_ros.core import topics
    from vdsim_ros.core.values import Odometry
    from vdsim_ros.messages.encode import Encoder
    from vdsim_ros.messages.libraries import BagClasses
    from vdsim_ros.messages.names import Namespace

    hour, kind = 360_000, "nav_msgs/msg/Odometry"
    ticks = [*range(1, 21), 20, 20, *range(hour + 1, hour + 21)]
    writer, encode = (
        BagWriter(tmp_path / "bag"),
        Encoder(BagClasses(), Namespace(), topics.odom("ego")),
    )
    writer.add_topic("/ego/odom", kind, latched=False)
    for index, tick in enumerate(ticks):
        x = 5.0 * (tick % hour)
        odom = Odometry(tick * STEP, (x, 1.0 if tick < hour else -1.0, 0), linear=(5, 0, 0))
        writer.write("/ego/odom", 2 * index * STEP, bytes(STORE.serialize_cdr(encode(odom), kind)))
    writer.close()
    (tmp_path / "line.csv").write_text("x,y\n0,0\n100,0\n300,0\n")
    driver = {"path": "line.csv", "speed": 5, "reaction_time_s": 0.05}
    scenario = write_scenario(tmp_path, one_car({"driver": driver}))
    commands = ros.collect(JointState, "/ego/cmd/actuators", 1000)
    node = [sys.executable, "-m", "vdsim_ros.ros.main", "driver", "--ros-args", "-r", "__ns:=/ego"]
    driver = ros.start(*node, "-p", f"scenario:={scenario}")
    player = ros.start(*VDSIM, "replay", tmp_path / "bag", "--loop", "--wait-for", "/ego/odom")

    def answers():
        return [
            (stamp_of(m.header.stamp) // STEP, dict(zip(m.name, m.position, strict=True)))
            for m in commands
        ]

    def loops():
        return sum(a[0] > hour > b[0] for a, b in itertools.pairwise(answers()))

    ros.until(lambda: loops() >= 3)
    assert player.stop() == driver.stop() == 0
    for (before, _), (after, _) in itertools.pairwise(answers()):
        assert after in ticks and after != before
    steering = [(tick, named["steer"]) for tick, named in answers() if named.get("steer")]
    assert {tick > hour for tick, _ in steering} == {False, True}
    # The car is left of the line before the leap and right of it after, so a command that was
    # still waiting out the reaction time would steer the wrong way.
    assert all((steer > 0) == (tick > hour) for tick, steer in steering)


def test_a_bag_ten_times_larger_needs_no_more_memory(ros, tmp_path):
    from std_msgs.msg import String

    from vdsim_ros.ros.endpoints import quality

    ros.collect(String, "/count", quality(reliable=False, depth=1))
    rows, peaks = numbered(60_000, padding=1000), []
    for count in (6000, 60_000):
        bag = our_bag(tmp_path / f"bag{count}", rows[:count])
        for words in (["info"], ["replay", "--rate", 1e6, "--no-clock"]):
            child = ros.start(sys.executable, "-c", PEAK, *words, bag)
            assert child.wait() == 0
            assert f"{count} messages" in child.output
            peaks.append(int(child.output.split()[-1]))
    assert peaks[2] < 1.05 * peaks[0] and peaks[3] < 1.05 * peaks[1]  # 54 MB more would be 50 %


def test_a_type_that_is_not_installed_is_named(ros, tmp_path):
    bag = their_bag(tmp_path / "bag", numbered(3))
    path = next(bag.glob("*.mcap"))
    path.write_bytes(path.read_bytes().replace(STRING.encode(), b"our_msgs/msg/String"))
    player = ros.start(*VDSIM, "replay", bag)
    assert player.wait() == 2
    assert "our_msgs/msg/String is not installed" in player.log


@needs_launch
def test_the_launch_file_plays_a_bag_and_ends_with_it(ros, bag):
    from std_msgs.msg import String

    counts = ros.collect(String, "/count", 2000)
    launch = ["ros2", "launch", "vdsim_ros", "replay.launch.py"]
    player = ros.start(
        *launch, f"bag:={bag}", "start:=9", "rate:=2", "topics:=/count", "wait_for:=/count"
    )
    ros.until(lambda: len(counts) == 100)
    assert player.wait() == 0
    assert numbers(counts) == list(range(900, 1000))
    missing = ros.start(*launch, "bag:=nowhere")
    assert missing.process.wait(90) != 0
    assert "nowhere: cannot be read" in missing.output + missing.log


@needs_launch
def test_the_stack_launch_file_records_and_reports(ros, tmp_path):
    words = [
        "duration:=1",
        "lockstep:=true",
        f"record:={tmp_path}/bag",
        f"report:={tmp_path}/a.html",
    ]
    scenario = write_scenario(tmp_path, one_car({"driver": {"path": "demo_circuit", "speed": 5}}))
    stack = ros.start(
        "ros2", "launch", "vdsim_ros", "stack.launch.py", f"scenario:={scenario}", *words
    )
    assert stack.wait() == 0, stack.output
    assert 'class="badge pass">passed<' in (tmp_path / "a.html").read_text()
    again = ros.start(*VDSIM, "replay", tmp_path / "bag", "--resimulate")
    assert again.wait() == 0
    assert "bit for bit, in all 101 ticks" in again.output


@pytest.mark.parametrize(
    ("awaited", "status", "words"),
    [([], 0, "published 3 messages"), (["--wait-for", "/cont"], 2, "did you mean '/count'")],
)
def test_replay_says_how_it_went_before_the_middleware_can_hang(ros, awaited, status, words):
    program = HANGING + "from vdsim_ros.cli.main import main; main()"
    bag = our_bag(ros.folder / "bag", numbered(3))
    child = ros.start(sys.executable, "-c", program, "replay", bag, *awaited)
    assert child.wait(60) == status and words in child.output + child.log
