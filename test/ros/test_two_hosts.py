"""The bridge on one host and the rest on another: two network namespaces joined by a cable."""

import os
import shutil
import subprocess

import pytest
from helpers import PATIENT_DEMO, VDSIM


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


def test_the_bridge_and_the_plant_run_on_two_hosts(hosts, ros):
    def up(host, *arguments):
        over_the_wire = [
            "ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET",
            "FASTDDS_BUILTIN_TRANSPORTS=UDPv4",
        ]  # no shared memory
        return ros.start(
            "ip",
            "netns",
            "exec",
            host,
            "env",
            *over_the_wire,
            *VDSIM,
            "up",
            "demo",
            "--duration",
            25,
            "--json",
            *PATIENT_DEMO,
            *arguments,
        )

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
