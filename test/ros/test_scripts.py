"""Steps, functions and assists as ROS nodes."""

import pytest
from helpers import PATIENT, one_car

from vdsim_ros import run_scenario
from vdsim_ros.bags.decoding import decode
from vdsim_ros.bags.reader import Bag
from vdsim_ros.scenario.catalog import config_folder

BRAKING = config_folder() / "suites" / "braking" / "braking_car.yaml"
AS_NODE = '--set=controllers.aeb={command: "{python} aeb_node.py", role: assist}'
ECHO = """
import rclpy
from geometry_msgs.msg import PointStamped
from std_srvs.srv import SetBool

rclpy.init()
node = rclpy.create_node("echo")
out = node.create_publisher(PointStamped, "/echo/out", 10)
node.create_subscription(PointStamped, "/echo/in", out.publish, 10)

def switch(request, response):
    response.success, response.message = request.data, "it stays off"
    return response

node.create_service(SetBool, "/echo/switch", switch)
rclpy.spin(node)
"""


def steps_of(result):
    return [(one["name"], one["value"]) for one in result["evidence"] if one["type"] == "step"]


@pytest.mark.parametrize("mode", ["--lockstep", "--virtual-time"])
def test_steps_and_a_function_give_the_ticks_and_the_values_of_a_run(ros, mode):
    stack, expected = ros.up(BRAKING, mode), run_scenario(BRAKING).to_dict()
    assert stack.wait() == 0, stack.log + stack.output
    assert steps_of(stack.result) == steps_of(expected)
    assert stack.result["checks"] == expected["checks"]


@pytest.mark.parametrize(
    ("role", "driver", "topic"),
    [
        ("drive", None, "/ego/cmd/actuators"),
        ("drive", {"path": "straight", "speed": 5}, "/ego/cmd/actuators"),
        ("assist", {"path": "straight", "speed": 5}, "/ego/cmd/assist"),
    ],
)
def test_the_bag_of_a_stack_holds_each_command_of_a_function(ros, role, driver, topic):
    (ros.folder / "own.py").write_text("def steer(car):\n    return {'steer': 0.0123}\n")
    own = {"function": "own:steer", "role": role} | (
        {} if role == "assist" else {"answers": "steer"}
    )
    scenario = one_car({"driver": driver}, duration_s=1, control_dt=0.1, controllers={"own": own})
    stack = ros.up(scenario, "--lockstep", "--record", str(ros.folder / "bag"))
    assert stack.wait() == 0, stack.log + stack.output
    stamps = [
        stamp
        for channel, stamp, data in Bag(ros.folder / "bag").messages()
        if channel.name == topic and decode(channel, data).position.tolist() == [0.0123]
    ]
    assert stamps == [tick * 100_000_000 for tick in range(10)]


def test_the_example_assist_passes_as_a_node_and_lockstep_refuses_it(ros):
    stack = ros.up(BRAKING, AS_NODE, "--virtual-time")
    assert stack.wait() == 0 and "acted once" in stack.output, stack.log + stack.output
    refused = ros.up(BRAKING, AS_NODE, "--lockstep")
    assert refused.wait() == 2 and "use --virtual-time" in refused.log


@pytest.mark.parametrize(
    ("end", "words"),
    [
        ("", "brief exited"),
        ("; n.destroy_node(); time.sleep(99)", "no publisher of /ego/cmd/assist"),
    ],
    ids=["its process", "only its node"],
)
def test_an_assist_node_that_dies_fails_the_run(ros, end, words):
    code = "import rclpy, time; from sensor_msgs.msg import JointState as J; rclpy.init(); "
    code += "n = rclpy.create_node('a'); n.create_publisher(J, 'ego/cmd/assist', 1); "
    code += "n.create_subscription(J, 'ego/cmd/asked', lambda _: 0, 1); rclpy.spin_once(n)"
    (ros.folder / "brief.py").write_text(code + end)
    controllers = {"brief": {"command": "{python} brief.py", "role": "assist"}}
    stack = ros.up(
        one_car(duration_s=20, control_dt=0.05, controllers=controllers), "--virtual-time"
    )
    assert stack.wait() == 1 and words in stack.result["error"]


def test_our_own_nodes_are_not_the_subscriber_that_a_step_waits_for(ros):
    """Both the plant and the recorder listen, and no node of the user's does."""
    go = {"topic": "/go", "type": "std_msgs/Bool", "message": {"data": True}}
    scenario = one_car(
        steps=[{"publish": go, "timeout_s": 5}, {"when": "topic('/go').data"}],
        duration_s=6,
        control_dt=0.1,
        ros={"record": ["/go"]},
    )
    stack = ros.up(scenario, "--virtual-time", "--record", str(ros.folder / "bag"))
    assert stack.wait() == 1 and "waited for a subscriber of /go" in stack.output


@pytest.mark.parametrize("on", [True, False])
def test_steps_publish_call_and_read_a_users_node_in_real_time_with_a_board(ros, on):
    (ros.folder / "echo.py").write_text(ECHO)
    point = {
        "topic": "/echo/in",
        "type": "geometry_msgs/PointStamped",
        "message": {"point": {"y": 7}},
    }
    steps = [
        {"when": "ego.board.armed", "command": {"ego": {"speed": 3, "steer": 0.1}}},
        {"when": "ego.board.steer > 0.09", "after_s": 1, "timeout_s": 20, "publish": point},
        {"name": "heard", "when": "topic('/echo/out').point.y == 7", "timeout_s": 20},
        {"call": {"service": "/echo/switch", "type": "std_srvs/SetBool", "request": {"data": on}}},
        {"after_s": 0.2, "end": True},
    ]
    echo = {"command": "{python} echo.py", "role": "observe", "ready": {"topics": ["/echo/out"]}}
    checks = [{"type": "signal", "value": "topic('/echo/out').point.y", "min": 7, "after": "heard"}]
    stack = ros.up(
        one_car({"hardware": PATIENT}, steps=steps, controllers={"echo": echo}, checks=checks)
    )
    assert stack.wait() == (not on), stack.log + stack.output
    assert on or "/echo/switch failed: it stays off" in stack.result["error"]
