"""Who reaches a board from another host: two network namespaces joined by a cable."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import PATIENT, PATIENT_DEMO, VDSIM, one_car, require_launch, write_scenario

from vdsim_ros.ros.stack.names import LISTENING_S

SOURCED = "ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET"
BY_CABLE = "FASTDDS_BUILTIN_TRANSPORTS=UDPv4"  # the two hosts must share no memory
OPEN_PROFILE = """<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
<participant profile_name="open" is_default_profile="true"><rtps/></participant></profiles>"""


@pytest.fixture
def hosts():
    names = [f"vdsim{os.getpid()}{side}" for side in "ab"]
    if (
        not shutil.which("ip")
        or subprocess.run(["ip", "netns", "add", names[0]], capture_output=True).returncode
    ):
        pytest.skip("making a network namespace needs root and iproute2")
    try:
        commands = [
            f"netns add {names[1]}",
            f"-n {names[0]} link add wire type veth peer name wire netns {names[1]}",
        ]
        for number, name in enumerate(names, 1):
            commands += [
                f"-n {name} {what}"
                for what in (
                    f"addr add 192.0.2.{number}/24 dev wire",
                    "link set wire up",
                    "link set lo up",
                    "route add default dev wire",
                )
            ]
        for command in commands:
            subprocess.run(["ip", *command.split()], check=True)
        yield names
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name])


def start_on(ros, host, *command):
    """The command may begin with variables."""
    return ros.start("ip", "netns", "exec", host, "env", BY_CABLE, *command)


def stack_commands(way, scenario, port):
    if way == "launch":
        require_launch()
    node = [sys.executable, "-m", "vdsim_ros.ros.main", "bridge", "--ros-args", "-r", "__ns:=/ego"]
    up, given = [*VDSIM, "up", scenario], [f"scenario:={scenario}", f"port:={port}"]
    return {
        "up": [[*up, "--port", port]],
        "launch": [["ros2", "launch", "vdsim_ros", "stack.launch.py", *given]],
        "apart": [[*node, "-p", given[0], "-p", given[1]], [*up, "--without", "ego/bridge"]],
    }[way]


@pytest.mark.parametrize(
    ("way", "variables"),
    [
        ("up", [SOURCED, "ROS_STATIC_PEERS=192.0.2.2"]),
        ("up", ["ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST", "ROS_LOCALHOST_ONLY=1"]),
        ("launch", [SOURCED]),
        ("apart", [SOURCED]),
    ],
)
def test_only_its_own_computer_reaches_a_stack_with_a_real_port(hosts, ros, board, way, variables):
    """The other host looks by multicast and by address, and does find the terminal beside us."""
    (ros.folder / "DEFAULT_FASTRTPS_PROFILES.xml").write_text(OPEN_PROFILE)
    (ros.folder / "DEFAULT_FASTDDS_PROFILES.xml").write_text(OPEN_PROFILE)
    scenario = write_scenario(ros.folder, one_car({"hardware": PATIENT}))
    for command in stack_commands(way, scenario, board):
        start_on(ros, hosts[0], *variables, *command)
    visitor = [SOURCED, sys.executable, Path(__file__).with_name("visitor.py")]
    terminal = start_on(ros, hosts[0], *visitor, "terminal")
    ros.until(lambda: {"armed", "plant", "monitor"} <= set(terminal.output.split()))
    stranger = start_on(ros, hosts[1], "ROS_STATIC_PEERS=192.0.2.1", *visitor, "stranger")
    ros.until(lambda: "terminal" in stranger.output)
    time.sleep(LISTENING_S)
    assert stranger.output.split() == ["terminal"]


def test_the_bridge_and_the_plant_run_on_two_hosts(hosts, ros):
    def up(host, *arguments):
        flags = ["--duration", 25, "--json", "--network", *PATIENT_DEMO]
        return start_on(ros, host, *VDSIM, "up", "demo", *flags, *arguments)

    bench, desk = up(hosts[0], "--only", "ego/bridge"), up(hosts[1], "--without", "ego/bridge")
    ros.until(lambda: "demo: " in desk.log and "demo: 0 " not in desk.log.splitlines()[-1])
    intruder = up(hosts[0], "--without", "ego/bridge")
    assert intruder.wait() == 2 and "another stack already has /" in intruder.log
    assert desk.wait() == 0, desk.log + bench.log
    assert [(check["type"], check["passed"]) for check in desk.result["checks"]] == [
        ("path_error", True),
        ("link", True),
    ]
    assert [one["value"] for one in desk.result["evidence"] if one["type"] == "in_loop"] == [1]
    packets = subprocess.check_output(
        ["ip", "netns", "exec", hosts[0], "cat", "/sys/class/net/wire/statistics/rx_packets"]
    )
    assert int(packets) > 800 and bench.stop() == 0
