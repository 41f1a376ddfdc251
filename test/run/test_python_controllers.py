import math
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import one_car, table_driver

from vdsim_ros import CmdL1, CmdL6, CmdL8, run_scenario
from vdsim_ros.core.values import Joints
from vdsim_ros.run.runner import Runner
from vdsim_ros.scenario.loading import load_scenario

PACKAGE = Path(__file__).parents[2] / "examples" / "my_controller"
FAST = one_car(duration_s=8, checks=[{"type": "speed", "min": 2, "after_s": 7}])


@pytest.mark.parametrize(
    "command",
    [{"steer": 0, "speed": 5}, CmdL6(5), CmdL1([200] * 4), CmdL8(5, [(0, 0), (500, 0)])],
    ids=lambda command: type(command).__name__,
)
def test_a_function_drives_with_names_or_with_any_rung_of_the_ladder(command):
    assert run_scenario(FAST, controller=lambda car: command).passed


@pytest.mark.parametrize(
    "controller",
    [
        lambda car: None,
        lambda car: CmdL6(5) if car.t < 1 else None,
        lambda car: {"speed": 5},
        lambda car: {"steer": math.nan, "speed": 5},
    ],
    ids=["silent", "stops", "one axis", "nan"],
)
def test_a_function_that_does_not_keep_commanding_fails_the_run(controller):
    assert not run_scenario(one_car(duration_s=3), controller=controller).passed


def test_several_functions_run_at_their_own_periods_and_see_only_what_is_measured():
    sensors = {"enabled": True, "gnss_pos": {"bias": 100.0}}
    listed = {"steering": {"answers": "steer"}, "cruise": {"answers": "speed", "period_s": 0.1}}
    scenario, seen = one_car({"sensors": sensors}, duration_s=1, controllers=listed), []
    functions = {
        "steering": lambda car: {"steer": 0.0},
        "cruise": lambda car: seen.append((car.t, car.y)) or {"speed": 1.0},
    }
    assert run_scenario(scenario, controller=functions).passed
    assert seen[1] == pytest.approx((0.1, 100)) and len(seen) == 11
    with pytest.raises(ValueError, match="a function for each of steering, cruise"):
        run_scenario(scenario, controller=functions["steering"])
    with pytest.raises(ValueError, match="did you mean 'cruise'"):
        run_scenario(scenario, controller={"cruse": print})


@pytest.mark.parametrize("has_driver", [False, True])
def test_a_nodes_command_holds_between_its_answers_and_then_times_out(tmp_path, has_driver):
    entry = table_driver(tmp_path, (0, 0.01, 0), (9, 0.01, 0)) if has_driver else {}
    node = {"cruise": {"answers": "throttle", "period_s": 0.8}}
    setup = load_scenario(one_car(entry, duration_s=9, controllers=node))
    runner, pedal = Runner(setup, {"cruise": lambda car: None}), []
    for tick in range(200):
        if tick in (0, 80):  # before the driver's command, as in real time it may be
            runner.plant.receive("ego/cmd/actuators", Joints(0, ["throttle"], [0.25]))
        runner.answer()
        runner.plant.advance()
        applied = runner.plant.vehicles["ego"].applied(runner.plant.now).positions()
        pedal.append(applied.get("throttle", 0.0))
    assert pedal == [0.25] * 161 + [0.0] * 39
    assert applied["steer"] == 0.01 * has_driver


def test_the_example_packages_own_pytest_test_passes():
    command = [sys.executable, "-B", "-m", "pytest", "-pno:cacheprovider", "test/test_law.py"]
    done = subprocess.run(command, cwd=PACKAGE, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout
