"""No node can crash, freeze, fall silent or talk nonsense, and leave a run that passes or hangs."""

import contextlib
import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import PATIENT, one_car

from vdsim_ros.bags.reader import Bag
from vdsim_ros.bags.recorded_run import describe
from vdsim_ros.core.errors import InputError

HERE = Path(__file__).parent
DRIVEN = {"start": {"speed": 10}, "driver": {"path": "straight"}}
TURRET = {"gun": "machine_gun", "target": "t", "unlock": True}
STACKS = {
    "plant": one_car(DRIVEN),
    "monitor": one_car(DRIVEN),
    "recorder": one_car(DRIVEN),
    "driver": one_car(DRIVEN),
    "bridge": one_car({"hardware": {"pause_timeout_s": 2}, "commands": {"await_node": False}}),
    "fire_control": one_car({"turret": TURRET}, targets={"t": {"x": 90}}),
    "formation": one_car(formations={"main": {"members": ["ego"], "goal": {"x": 200, "y": 0}}}),
    "controller": one_car(),
}
FAULTS = ("crash", "freeze", "silence", "garbage")
MODES = pytest.mark.parametrize("flags", [(), ("--lockstep",)], ids=["real_time", "lockstep"])


def flawed(flaw, **more):
    return {"controller": {"command": f"{{python}} {HERE / 'flawed_controller.py'} {flaw}", **more}}


def run(ros, scenario, *flags, record=False):
    """The exit status and what was said, once the JUnit file and any bag are seen to agree."""
    stack = ros.up(scenario, "--junit", "run.xml", *["--record", "bag"] * record, *flags)
    status, junit = stack.wait(120), ElementTree.parse(ros.folder / "run.xml")
    green = junit.find(".//failure") is None and junit.find(".//error") is None
    assert green == stack.result["passed"] == (status == 0), stack.output + stack.log
    if record:
        with contextlib.suppress(InputError):  # a recorder that died may have left nothing
            assert any(run["passed"] for run in describe(Bag(ros.folder / "bag"))["runs"]) == green
    failed = [f"{c['name']}: {c['message']}" for c in stack.result["checks"] if not c["passed"]]
    return status, "; ".join([stack.result["error"] or "", *failed])


@MODES
@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("victim", STACKS)
def test_a_misbehaving_node_fails_the_run(ros, victim, fault, flags):
    scenario = STACKS[victim] | {
        "duration_s": 1.5,
        "control_dt": 0.02,
        "ros": {"answer_timeout_s": 2.5},
    }
    if victim == "controller":
        scenario["controllers"] = flawed(fault)
    shutil.copy(HERE / "saboteur.py", ros.folder / "sitecustomize.py")
    path = os.pathsep.join([str(ros.folder), *filter(None, [os.environ.get("PYTHONPATH")])])
    ros.environment |= {"SABOTAGE": f"{victim} {fault}", "PYTHONPATH": path}
    record = victim == "recorder" or (victim in ("plant", "controller") and not flags)
    status, said = run(ros, scenario, *flags, record=record)
    assert status == 1
    if (victim, fault) not in [
        ("plant", "silence"),
        ("monitor", "garbage"),
    ]:  # each blames the other
        assert victim in said.replace("board", "bridge"), said


@MODES
def test_the_same_nodes_pass_when_all_behave(ros, flags):
    slow = {"longitudinal_timeout_s": 2, "lateral_timeout_s": 2}
    vehicles = {
        "ego": {"hardware": PATIENT, "turret": TURRET},
        "led": {"start": {"y": 20}},
        "driven": DRIVEN | {"start": {"y": -20}},
    }
    scenario = {
        "duration_s": 2,
        "control_dt": 0.02,
        "vehicles": {name: entry | {"commands": slow} for name, entry in vehicles.items()},
        "targets": {"t": {"x": 90}},
        "formations": {"main": {"members": ["led"], "goal": {"x": 200, "y": 20}}},
        "controllers": flawed("none", vehicle="ego"),
    }
    assert run(ros, scenario, *flags, record=True) == (0, "")
    cases = ElementTree.parse(ros.folder / "run.xml").iter("testcase")
    told = {case.get("name") for case in cases if "% of t" in case.findtext("system-out")}
    assert told == {
        "run",
        "controller lateral commands",
        "controller longitudinal commands",
        "ego in the loop",
        "ego fire_control commands",
        "led formation commands",
        "driven driver commands",
    }


@pytest.mark.parametrize(
    ("flaw", "flags", "words"),
    [
        ("never", (), "controller never commanded ego's lateral axis"),
        ("empty", ("--lockstep",), "controller never commanded ego's lateral axis"),
        ("steering_only", ("--lockstep",), "never commanded ego's longitudinal axis"),
    ],
)
def test_a_controller_that_does_not_command_its_axes_fails_by_name(ros, flaw, flags, words):
    status, said = run(ros, one_car(duration_s=0.3, controllers=flawed(flaw)), *flags)
    assert status == 1 and words in said


def test_a_controller_owns_only_the_axis_that_it_answers(ros):
    controllers = flawed("steering_only", answers="steer")
    assert run(ros, one_car(duration_s=1, controllers=controllers), "--lockstep") == (0, "")


def test_a_listed_controller_that_is_never_started_is_named(ros):
    stack = ros.up(one_car(duration_s=1, controllers={"mine": {}}, ros={"start_timeout_s": 8}))
    assert stack.wait() == 1 and "mine did not appear" in stack.result["error"]


def test_a_silent_controller_ends_a_run_that_has_no_end(ros):
    stack = ros.up(one_car(controllers=flawed("silence"), ros={"answer_timeout_s": 2}))
    assert stack.wait() == 1 and "controller has given no usable commands" in stack.result["error"]
