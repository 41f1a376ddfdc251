import sys

import pytest
from helpers import one_car, vdsim, write_scenario
from trajectories import trajectories

USER_NODE = """
import random, sys, time
import rclpy
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState

name, every, sleep, last = sys.argv[1], *map(float, sys.argv[2:5])
rclpy.init()
node = rclpy.create_node(name + "_controller")
commands, total = node.create_publisher(JointState, "/ego/cmd/actuators", 10), 0.0

def answer(odom):
    global total
    tick = round(odom.header.stamp.sec * 100 + odom.header.stamp.nanosec / 1e7)
    if tick > last:
        sys.exit(0)
    if tick % every == 0:
        time.sleep(random.uniform(0, sleep))
        total += odom.pose.pose.position.y
        command = JointState(name=[name], position=[10 + total / 100 if name == "speed" else -total / 1000])
        if "unstamped" not in sys.argv:
            command.header.stamp = odom.header.stamp
        for _ in range(1 + ("twice" in sys.argv)):
            commands.publish(command)

node.create_subscription(Odometry, "/ego/odom", answer, 10)
try:
    rclpy.spin(node)
except KeyboardInterrupt:
    pass
except Exception:
    if rclpy.ok():
        raise
"""
ENTRY = {"start": {"y": 1, "speed": 10}, "sensors": "sensors.standard"}


def both_ways(ros, *arguments):
    stack = ros.up(*arguments, "--lockstep", "--record", ros.folder / "nodes")
    assert vdsim("run", *arguments, "--record", ros.folder / "one").returncode == stack.wait(600), (
        stack.log
    )
    assert stack.result["error"] is None
    return trajectories(ros.folder / "one"), trajectories(ros.folder / "nodes")


def test_run_and_lockstep_agree_to_the_bit_on_a_real_circuit_and_another_seed_differs(ros, data):
    track = [
        "demo",
        "--set",
        f"vehicles.ego.driver.path={data / 'tracks' / 'norisring.csv'}",
        "--duration",
        25,
    ]
    one, nodes = both_ways(ros, *track)
    assert len(one["/ego/truth/odom"]) == 2501 and one == nodes
    vdsim("run", *track, "--seed", 2, "--record", ros.folder / "other")
    assert trajectories(ros.folder / "other")["/ego/truth/odom"][-1] != one["/ego/truth/odom"][-1]


def test_the_convoy_agrees_to_the_bit_with_every_node_in_its_own_process(ros):
    one, nodes = both_ways(ros, "convoy", "--duration", 12)
    assert (
        len(one) >= 4
        and one == nodes
        and any(name.endswith("shots") and found for name, found in one.items())
    )


def test_two_slow_controllers_at_their_own_periods_change_nothing(ros):
    (ros.folder / "user.py").write_text(USER_NODE)
    for sleep in (0, 0.05):
        controllers = {
            name: {
                "command": f"{{python}} user.py {name} {every} {sleep} 1e9",
                "period_s": every / 100,
                "answers": name,
            }
            for name, every in (("steer", 2), ("speed", 5))
        }
        stack = ros.up(
            one_car(ENTRY, duration_s=2, controllers=controllers),
            "--lockstep",
            "--record",
            f"bag{sleep}",
        )
        assert stack.wait() == 0, stack.log
    quick, slow = (
        trajectories(ros.folder / f"bag{sleep}")["/ego/truth/odom"] for sleep in (0, 0.05)
    )
    assert quick == slow and quick[-1][2] < 0.5


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["50"], "lockstep timeout: mine did not answer the tick at 0.51 s"),
        (["1e9", "twice"], "mine sent more than one command for the tick"),
        (["1e9", "unstamped"], "lockstep needs each command stamped"),
    ],
)
def test_a_controller_that_dies_or_does_not_stamp_is_named_in_a_timeout(ros, arguments, words):
    (ros.folder / "user.py").write_text(USER_NODE)
    stack = ros.up(
        one_car(ENTRY, duration_s=2, controllers={"mine": {}}, ros={"answer_timeout_s": 3}),
        "--lockstep",
    )
    ros.start(sys.executable, "user.py", "steer", 1, 0, *arguments)
    assert stack.wait() == 1 and words in stack.result["error"] and "mine" in stack.result["error"]


def test_a_controller_that_the_scenario_started_is_named_when_it_dies(ros):
    (ros.folder / "user.py").write_text(USER_NODE)
    stack = ros.up(
        one_car(ENTRY, controllers={"mine": {"command": "{python} user.py steer 1 0 20"}}),
        "--lockstep",
    )
    assert (
        stack.wait() == 1
        and "mine exited with status 0 before the run was over" in stack.result["error"]
    )


def test_a_controller_whose_commands_are_refused_fails_its_gate(ros):
    (ros.folder / "user.py").write_text(USER_NODE)
    controllers = {"mine": {"command": "{python} user.py sped 1 0 1e9"}}
    stack = ros.up(one_car(ENTRY, duration_s=0.5, controllers=controllers), "--lockstep")
    assert stack.wait() == 1 and "did you mean 'speed'" in stack.result["checks"][0]["message"]


def test_an_idle_vehicle_waits_for_the_users_node_and_says_so(ros):
    stack = ros.up(one_car(duration_s=1, ros={"start_timeout_s": 12}), "--lockstep")
    assert stack.wait() == 1 and "your node for ego did not appear" in stack.result["error"]


@pytest.mark.parametrize(
    ("readers", "starts"),
    [
        (["_NODE_NAMESPACE_UNKNOWN_/_NODE_NAME_UNKNOWN_"], False),
        (["/recorder"], False),
        (["/recorder", "/rosbag2_recorder"], False),
        (["/recorder", "/mine"], True),
    ],
    ids=["unnamed", "recorder", "rosbag", "user"],
)
def test_a_reader_of_our_own_is_not_taken_for_the_users_node(ros, monkeypatch, readers, starts):
    from nav_msgs.msg import Odometry
    from std_msgs.msg import Float64

    from vdsim_ros.messages.names import Namespace
    from vdsim_ros.ros.options import StackOptions
    from vdsim_ros.ros.plant.host import PlantHost
    from vdsim_ros.ros.wiring import Wiring

    scenario = str(write_scenario(ros.folder, one_car()))
    options = StackOptions(scenario=scenario, lockstep=True, wait_for=["recorder"])
    plant = PlantHost(ros.node, "plant", Namespace(), Wiring(options.load({}), options), bool)
    ros.node.create_publisher(Float64, "/ego/cmd/steer", 10)
    for _ in readers:
        ros.collect(Odometry, "/ego/odom")
    ends = plant.endpoints
    ros.until(lambda: ends.subscriptions["ego/cmd/steer"].get_publisher_count())
    ros.until(lambda: ends.publishers["ego/odom"].get_subscription_count() == len(readers))
    monkeypatch.setattr(ends, "listeners", lambda _: set(readers))
    assert ("counts once" not in plant.hint()) == starts
    plant.close()


def test_the_example_controller_passes_its_gate_and_fails_it_with_too_much_delay(ros, request):
    gate = [request.config.rootpath / "examples" / "gate.yaml", "--lockstep", "--junit", "gate.xml"]
    assert ros.up(*gate).wait() == 0
    assert ros.up(*gate, "--set", "vehicles.ego.actuator.steer.dead_time_s=0.5").wait() == 1
    assert "<failure" in (ros.folder / "gate.xml").read_text()
