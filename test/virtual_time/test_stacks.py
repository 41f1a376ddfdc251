"""Whole stacks on virtual time."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from helpers import VDSIM, one_car, write_scenario

from vdsim_ros.analysis.runs import run_scenario
from vdsim_ros.bags.reader import Bag

RACER = f"{sys.executable} {Path(__file__).with_name('racer.py')}"
VIRTUAL = {"ros": {"virtual_time": True}}
SPEED = [{"type": "speed", "min": 0.5, "after_s": 0.9}]


def tracker(**more):
    controllers = {"racer": {"command": f"{RACER} tracker", **more}}
    entry = {"commands": {"stamped_twist": False}}
    return one_car(entry, duration_s=1, controllers=controllers, checks=SPEED, **VIRTUAL)


def values(result):
    return {verdict["name"]: verdict["value"] for verdict in result["checks"]}


def test_a_stack_with_timers_sleeps_and_random_numbers_repeats_and_waits_for_its_slowest(ros):
    late_planner = f"sh -c '(sleep 3; exec {RACER} planner) & exec {RACER} tracker'"
    scenario = tracker(command=late_planner) | {"checks": [{"type": "yaw_rate", "after_s": 0.9}]}
    run = ros.up(scenario, "--repeat=2")
    assert run.wait() == 0, run.log
    assert run.result["checks"][-1]["message"] == "all 2 runs were alike, to the bit"
    assert values(run.result)["ego yaw_rate"] > 0


def test_our_own_parts_compute_what_they_do_in_one_process_and_are_recorded_whole(ros):
    entry = {"driver": {"path": "demo_circuit"}}
    scenario = one_car(entry, duration_s=2, checks=[{"type": "speed"}, {"type": "path_error"}])
    run = ros.up(scenario, "--virtual-time", "--record=bag", "--report=report.html")
    assert run.wait() == 0, run.log
    assert values(run.result) == values(run_scenario(scenario).to_dict())
    assert (ros.folder / "report.html").exists()


def test_a_controller_has_the_same_addresses_in_every_run(ros):
    """rclcpp orders the callbacks of one instant by them."""
    if subprocess.run(["setarch", "-R", "true"], check=False).returncode:
        pytest.skip("this container keeps addresses random")
    script = "grep -m 1 libc /proc/$$/maps >> places; exec sleep 99"
    scenario = tracker() | {"duration_s": 0.1, "checks": []}
    scenario["controllers"]["teller"] = {"command": f"sh -c '{script}'", "role": "observe"}
    run = ros.up(scenario, "--repeat=2")
    assert run.wait() == 0, run.log
    first, second = (ros.folder / "places").read_text().splitlines()
    assert first == second


def test_a_command_that_holds_a_nan_is_recorded_once(ros):
    ros.up(tracker(command=f"{RACER} counter"), "--record=bag").wait()
    messages = Bag(ros.folder / "bag").messages()
    sent = [data for channel, _, data in messages if channel.name == "/ego/cmd_vel"]
    assert len(sent) == len({data[4:12] for data in sent}) >= 20


def test_a_slow_observer_is_named_and_a_check_can_fail_it(ros):
    scenario = tracker() | {"duration_s": 1.5, "checks": [{"type": "cpu_burst", "max": 0.1}]}
    scenario["controllers"]["filter"] = {"command": f"{RACER} thinker", "role": "observe"}
    run = ros.up(scenario)
    assert run.wait() == 1
    [check] = [check for check in run.result["checks"] if not check["passed"]]
    assert check["value"] >= 0.12
    assert check["message"].endswith("racer.py thinker` of filter")
    slow = [v["name"] for v in run.result["evidence"] if "could not have kept up" in v["message"]]
    assert [name.partition("'")[0] for name in slow] == ["filter"]


def test_a_sweep_tunes_a_node_by_its_parameter(ros):
    scenario = tracker()
    scenario["controllers"]["planner"] = {"command": f"{RACER} planner", "role": "observe"}
    path = write_scenario(ros.folder, scenario)
    key = "controllers.racer.params.speed"
    sweep = ros.start(*VDSIM, "sweep", path, f"--vary={key}=0.25,3", "--json", "--out=out")
    assert sweep.wait() == 1, sweep.log
    assert [(row["passed"], row["error"]) for row in sweep.result["rows"]] == [
        (False, None),
        (True, None),
    ]
    assert "--lockstep" not in sweep.result["rows"][0]["command"]


def test_a_parameter_that_no_node_declared_is_an_error(ros):
    run = ros.up(tracker(params={"sped": 3.0}))
    assert run.wait() == 2
    assert "controllers.racer.params.sped: is a parameter that no node declared" in run.log
    assert "speed" in run.log


def test_the_run_waits_for_what_the_user_adds_to_the_rule(ros):
    scenario = tracker(ready={"nodes": ["tracker"], "topics": ["/plan"]})
    run = ros.up(scenario, "--set=ros.start_timeout_s=20")
    assert run.wait() == 1
    assert "racer counts once something publishes /plan" in run.result["error"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_ended_leaves_nothing_behind(ros, number):
    ros.environment["TMPDIR"] = str(temporary := ros.folder / "temporary")
    temporary.mkdir()
    run = ros.up(tracker() | {"duration_s": 1000}, "--set=ros.real_time_factor=2")
    ros.until(lambda: any(json.loads(f.read_text())[0] for f in temporary.glob("*/progress")))
    processes = psutil.Process(run.process.pid).children(recursive=True)
    assert run.stop(number) != 0
    ros.until(lambda: not any(map(is_running, processes)), timeout=20)
    ros.until(lambda: not any(path.is_dir() for path in temporary.iterdir()), timeout=20)


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
