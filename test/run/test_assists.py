"""Functions that a scenario names, and assists."""

import platform
import subprocess
import sys

import numpy as np
import pytest
from helpers import Sim, failures, one_car, vdsim, write_scenario

from vdsim_ros import run_scenario
from vdsim_ros.analysis.resimulation import Resimulation
from vdsim_ros.bags.reader import Bag
from vdsim_ros.core.errors import InputError
from vdsim_ros.link.readings import SensorReadings
from vdsim_ros.link.settings import HardwareSettings
from vdsim_ros.link.signals import outgoing

LAWS = """
calls = []

def cruise(car, speed=5):
    calls.append(car.t)
    return {"steer": 0, "speed": speed if len(calls) < 150 else 0}

def dab(car, start=1.0):
    return {"brake": 1 - car.asked["throttle"]} if start <= car.t < start + 0.495 else None

def dies(car):
    raise OSError("no more")

def shifts(car):
    return {"gear": -1}
"""
PRESS = [{"command": {"ego": {"throttle": 0.25, "steer": 0.01}}}]


@pytest.fixture
def written(tmp_path):
    def write(function, folder=tmp_path, laws=LAWS, top=None, **controller):
        folder.mkdir(exist_ok=True)
        (folder / "laws.py").write_text(laws)
        controllers = {"mine": {"function": f"laws:{function}", **controller}}
        return write_scenario(folder, one_car(duration_s=2, controllers=controllers, **top or {}))

    return write


def test_each_run_of_a_function_starts_afresh_and_from_its_own_folder(written, tmp_path):
    top = {"checks": [{"type": "speed", "max": 99}]}
    first = written("cruise", top=top, params={"speed": 2})
    other = written(
        "cruise", tmp_path / "other", LAWS.replace("else 0", "else 9"), top, params={"speed": 2}
    )
    results = [run_scenario(path) for path in (first, other, first)]
    assert all(result.passed for result in results) and results[0].checks[0].value < 2.5
    assert results[0].fingerprint == results[2].fingerprint != results[1].fingerprint


def test_what_a_function_imports_late_or_from_a_folder_that_it_adds_is_new_too(written, tmp_path):
    (tmp_path / "lib").mkdir()
    for file in ("lib/added.py", "late.py"):
        (tmp_path / file).write_text("calls = []")
    laws = f"import sys; sys.path.insert(0, {str(tmp_path / 'lib')!r}); import added\n"
    laws += "def count(car):\n    import late\n    added.calls.append(1); late.calls.append(1)\n"
    laws += "    return {'steer': 0, 'speed': (len(added.calls) + len(late.calls)) / 100}\n"
    path, before = written("count", laws=laws), list(sys.path)
    assert run_scenario(path).fingerprint == run_scenario(path).fingerprint
    assert sys.path == before


def test_an_assist_wins_its_axis_while_it_is_fresh_and_then_hands_back(written):
    sim = Sim(written("dab", top={"steps": PRESS}, role="assist"), "ego/truth/demand")
    result = sim.run()
    demands = np.array([sample.position for sample in sim.seen["ego/truth/demand"]])[1:]
    acts = (np.arange(200) >= 100) & (np.arange(200) < 160)
    assert demands == pytest.approx(np.c_[np.full(200, 0.01), 0.25 * ~acts, 0.75 * acts])
    assert "pass mine: acted once, from 1.01 s, for 0.6 s in all" in result.lines()


def test_a_command_that_timed_out_while_an_assist_steered_does_not_come_back(written):
    laws = "def nudge(car): return {'steer': 0.01} if 0.2 < car.t < 1 else None"
    sim = Sim(written("nudge", laws=laws, role="assist"))
    sim.drive(0.3, speed=5, yaw_rate=-0.2)
    assert sim.drive(1.2).steer == pytest.approx(0.01)


def test_an_assist_may_stay_silent_but_drives_nothing(written):
    top = {"checks": [{"type": "speed", "max": 99}]}
    silent = run_scenario(
        written("dab", top=top | {"steps": PRESS}, role="assist", params={"start": 9})
    )
    assert silent.passed and "pass mine: never acted" in silent.lines()
    assert (
        "nobody drove ego"
        in failures(run_scenario(written("dab", top=top, role="assist")))["ego speed"]
    )


def test_an_assist_that_dies_or_talks_nonsense_fails_the_run(written):
    assert "no more" in Sim(written("dies", top={"steps": PRESS}, role="assist")).run().error
    refused = failures(run_scenario(written("shifts", top={"steps": PRESS}, role="assist")))
    assert "can only steer, drive and brake" in refused["ego commands"]


@pytest.mark.parametrize(
    ("answers", "stepped", "axis"),
    [("steer", {"throttle": 0.25}, "longitudinal"), ("speed", {"steer": 0.01}, "lateral")],
)
def test_a_controller_cannot_take_the_axis_that_a_step_holds(written, answers, stepped, axis):
    top = {"steps": [{"command": {"ego": stepped}}]}
    sim = Sim(written("cruise", top=top, answers=answers))
    assert f"a step holds the {axis} axis" in failures(sim.run())["ego commands"]
    assert {name: getattr(sim.truth(), name) for name in stepped} == pytest.approx(stepped)


def test_check_lists_a_function_and_does_not_import_it(written, tmp_path):
    done = vdsim("check", written("cruise", laws="open('ran', 'w')"), cwd=tmp_path)
    assert "runs the Python function 'laws:cruise from" in done.stdout
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("function", "more", "words"),
    [
        ("cruze", {}, "function: cannot be imported"),
        ("cruise", {"params": {"sped": 1}}, "cannot take a car and these `params`"),
        ("cruise", {"top": {"steps": PRESS}}, "give that `role: assist`"),
        ("cruise", {"command": "true"}, "cannot be given with `function`"),
    ],
)
def test_a_function_that_cannot_run_is_refused(written, function, more, words):
    with pytest.raises(InputError, match=words):
        run_scenario(written(function, **more))


@pytest.mark.parametrize(
    ("function", "more", "topic"),
    [
        ("cruise", {}, "/ego/cmd/actuators"),
        ("dab", {"role": "assist", "top": {"steps": PRESS}}, "/ego/cmd/assist"),
    ],
)
def test_a_functions_run_is_recorded_and_is_simulated_again_to_the_bit(
    written, tmp_path, function, more, topic
):
    assert run_scenario(written(function, **more), record=tmp_path / "bag").passed
    assert topic in {channel.name for channel, _, _ in Bag(tmp_path / "bag").messages()}
    assert Resimulation(Bag(tmp_path / "bag")).run()["identical"]


def test_an_assist_is_told_the_torque_that_is_asked_of_each_wheel(written):
    laws = "def half(car): return {k: v / 2 for k, v in car.asked.items()}"
    steps = [{"command": {"ego": {"rear_left_wheel": 200, "front_right_brake": 60, "steer": 0}}}]
    checks = [{"type": "signal", "value": "ego.asked.rear_left_wheel == 200", "after_s": 0.1}]
    path = written("half", laws=laws, role="assist", top={"steps": steps, "checks": checks})
    sim = Sim(path, "ego/cmd/asked", "ego/cmd/applied")
    assert sim.run().passed
    for topic, wanted in (("asked", (200, 60)), ("applied", (100, 30))):
        last = sim.seen[f"ego/cmd/{topic}"][-1]
        efforts = dict(zip(last.names, last.effort, strict=True))
        assert (efforts["rear_left_wheel"], efforts["front_right_brake"]) == wanted
    sent = outgoing(
        HardwareSettings(mode="controller", role="assist"), sim.plant.simulation.layouts[0]
    )
    readings = SensorReadings("ego", sent, None)
    readings.take("ego/cmd/asked", sim.seen["ego/cmd/asked"][-1])
    assert readings.values["asked_front_right_brake"] == 60


@pytest.mark.parametrize("until_s", [36, 999])
def test_a_driver_waits_while_an_assist_holds_the_car_but_not_for_ever(tmp_path, until_s):
    (tmp_path / "laws.py").write_text(
        f"def hold(car): return {{'brake': 1}} if 2 < car.t < {until_s} else None"
    )
    (tmp_path / "line.csv").write_text("x,y\n0,0\n30,0")
    controllers = {"aeb": {"function": "laws:hold", "role": "assist"}}
    scenario = one_car({"driver": {"path": "line.csv"}}, controllers=controllers, control_dt=0.05)
    result = run_scenario(write_scenario(tmp_path, scenario))
    if until_s < 300:
        assert result.passed and until_s < result.sim_time_s < until_s + 15
    else:
        assert "for 300 s, in which its assist has acted" in failures(result)["ego arrival"]


COUNTER = """
made = []

class Counter:
    def __init__(self):
        self.calls = 0
        made.append(self)

    def __call__(self, car):
        self.calls += 1
        return {"steer": len(made) / 100, "throttle": self.calls / 100}
"""


def test_a_reset_starts_a_class_and_its_module_anew(written):
    sim = Sim(written("Counter", laws=COUNTER), "ego/cmd/actuators")
    sim.drive(0.03)
    sim.plant.reset()
    sim.drive(0.03)
    given = [list(command.position) for command in sim.seen["ego/cmd/actuators"]]
    assert given == [[0.01, 0.01], [0.01, 0.02], [0.01, 0.03]] * 2


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
def test_a_library_that_ends_the_process_with_status_0_gives_no_green(written):
    done = vdsim(
        "run", written("stop", laws="import ctypes\ndef stop(_): ctypes.CDLL(None).exit(0)")
    )
    assert done.returncode == 1 and "called exit() in mid-run" in done.stderr


def test_a_program_may_end_while_a_run_goes_on_in_another_thread():
    program = (
        "import threading, vdsim_ros\n"
        "begun = threading.Event()\n"
        "scenario = {'duration_s': 9000, 'vehicles': {'ego': {}}}\n"
        "law = lambda car: begun.set() or {'speed': 1, 'steer': 0}\n"
        "run = lambda: vdsim_ros.run_scenario(scenario, controller=law)\n"
        "threading.Thread(target=run, daemon=True).start()\n"
        "assert begun.wait(200)\n"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
