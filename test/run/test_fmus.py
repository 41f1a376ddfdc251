"""An FMU as a controller."""

import json
import math
import os
import shutil
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import psutil
import pytest
from fmus import CRUISE, CRUISING, WHEELS, build, described, repacked
from helpers import Sim, one_car, vdsim, write_scenario

from vdsim_ros import run_scenario
from vdsim_ros.analysis.resimulation import Resimulation
from vdsim_ros.analysis.sweep.plan import Plan
from vdsim_ros.bags.reader import Bag
from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.run.fmu.archive import read_archive
from vdsim_ros.run.runner import Runner
from vdsim_ros.scenario.loading import load_scenario

AT_SPEED = [{"type": "speed", "min": 9, "max": 10, "after_s": 5}]


@pytest.fixture(scope="module")
def cruise(tmp_path_factory):
    return build(tmp_path_factory.mktemp("fmu"), CRUISE)


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    return build(tmp_path_factory.mktemp("fmu"), WHEELS, "pythonfmu3")


def driven_by(fmu, entry=None, top=None, **controller):
    controllers = {"cruise": {"fmu": str(fmu), **CRUISING, **controller}}
    return one_car(entry, **{"duration_s": 6, "controllers": controllers} | (top or {}))


def law(car):
    return {"throttle": min(max(0.5 * (10 - car.vx), 0), 1), "steer": 0.0}


def commands(scenario):
    sim = Sim(scenario, "ego/cmd/actuators")
    result = sim.run()
    return np.array([sample.position for sample in sim.seen["ego/cmd/actuators"]]), result


@pytest.mark.parametrize("period_s", [None, 0.05])
def test_it_drives_to_the_bit_as_the_same_law_does_as_a_function(cruise, period_s):
    scenario = driven_by(
        cruise, {"sensors": "sensors.standard"}, {"checks": AT_SPEED}, period_s=period_s
    )
    first, again = run_scenario(scenario), run_scenario(scenario)
    assert first.passed
    assert (
        first.fingerprint == again.fingerprint == run_scenario(scenario, controller=law).fingerprint
    )


@pytest.mark.parametrize("declared", [True, False])
def test_a_speed_in_km_per_hour_is_converted(cruise, tmp_path, declared):
    if declared:
        cruise = described(cruise, tmp_path / "a.fmu", "<Real start", '<Real unit="km/h" start')
    inputs = {"v": "speed" if declared else "speed [km/h]"}
    scenario = driven_by(cruise, top={"checks": AT_SPEED}, inputs=inputs, params={"goal": 36})
    assert run_scenario(scenario).passed
    if declared:
        with pytest.raises(InputError, match=r"inputs.v: is in km/h, says the FMU, got 'mph'"):
            run_scenario(driven_by(cruise, inputs={"v": "speed [mph]"}))
        with pytest.raises(
            InputError, match="is in km/h, which cannot be turned into the signal's m;"
        ):
            run_scenario(driven_by(cruise, inputs={"v": "x"}))


def test_arrays_whole_numbers_and_units_of_its_own_in_fmi_3(wheels):
    inputs = {"spins": ["front_left_wheel", "rear_right_wheel"], "ticks": "time [ms]"}
    mapped = {"inputs": inputs, "outputs": {"mean": "force"}, "params": {"weights": [1, 2]}}
    sim = Sim(
        driven_by(wheels, {"start": {"speed": 10}}, {"duration_s": 0.2}, **mapped),
        "ego/cmd/actuators",
        "ego/joint_states",
    )
    assert sim.run().error is None
    joints = sim.seen["ego/joint_states"][-1]
    spins = dict(zip(joints.names, joints.velocity, strict=True))
    turns = (spins["front_left_wheel"] + 2 * spins["rear_right_wheel"]) / math.tau
    assert turns > 10
    assert sim.seen["ego/cmd/actuators"][-1].position == pytest.approx([9.80665 * (turns + 200)])
    mapped["inputs"] = inputs | {"ticks": "time [ns]"}
    with pytest.raises(RunError, match=r"cannot hold time, 2.15e\+09, in the Int32 ticks"):
        run_scenario(driven_by(wheels, **mapped))


@pytest.mark.parametrize("signal", ["latitude", "time"])
def test_after_a_reset_it_is_told_nothing_from_before(cruise, signal):
    late = {"sensors": {"enabled": True, "gnss_pos": {"delay_s": 0.2}}}
    sim = Sim(driven_by(cruise, late, inputs={"v": "speed", "aim": signal}), "ego/cmd/actuators")
    sim.drive(0.3)
    sim.plant.reset()
    sim.drive(0.3)
    steering = [sample.position[1] for sample in sim.seen["ego/cmd/actuators"]]
    sim.runner.run(stop=lambda: True)
    assert steering[30:] == steering[:30] and steering[0] == 0 < steering[29]


def test_it_is_told_the_drivers_targets_and_keeps_the_wheel_between_its_steps(cruise):
    entry, inputs = {"driver": {"path": "demo_circuit"}}, {"v": "speed", "aim": "target_speed"}
    sim = Sim(driven_by(cruise, entry, inputs=inputs, period_s=0.1), "ego/truth/demand")
    sim.drive(1)
    steering = [sample.position[0] for sample in sim.seen["ego/truth/demand"]][1:]
    sim.runner.run(stop=lambda: True)
    assert len(set(steering[:10])) == 1 and min(steering) > 0.01


@pytest.mark.parametrize(
    ("mishap", "account"),
    [
        ("ctypes.string_at(0)", "crashed: Segmentation fault"),
        ("os._exit(0)", r"called exit\(0\)"),
        ("while True: pass", "gave no answer in 0.5 s"),
        ("os.fork(); time.sleep(600)", "gave no answer in 0.5 s"),
        ("ctypes.PyDLL(None).sleep(600)", "gave no answer in 0.5 s"),
        ("raise ValueError('no grip')", "failed: fmi2DoStep .*no grip"),
        ("self.pedal = float('nan')", "gave nan as pedal"),
    ],
)
def test_a_crash_or_a_hang_fails_the_run_by_name_and_leaves_nothing(
    cruise, tmp_path, monkeypatch, mishap, account
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before = psutil.Process().children()
    with pytest.raises(
        RunError, match=rf"cruise \(Cruise.fmu\), in its step from 0.5 s, {account}"
    ):
        run_scenario(driven_by(cruise, params={"mishap": mishap}, timeout_s=0.5))
    assert psutil.Process().children() == before and not list(tmp_path.iterdir())


def test_as_an_assist_it_sees_the_driver_and_acts_while_it_says_so(cruise):
    steps = [{"command": {"ego": {"throttle": 0.25, "steer": 0}}}]
    mapped = {"inputs": {"v": "asked_throttle"}, "outputs": {"pedal": "brake", "on": "active"}}
    scenario = driven_by(cruise, top={"steps": steps}, role="assist", params={"goal": 1}, **mapped)
    sim = Sim(scenario, "ego/truth/demand")
    assert "pass cruise: acted once, from 0.51 s, for 0.5 s in all" in sim.run().lines()
    demands = [tuple(sample.position[1:]) for sample in sim.seen["ego/truth/demand"]]
    assert demands[50:52] == [(0.25, 0), (0, 0.375)] and demands[101] == (0.25, 0)


def test_a_reset_starts_it_anew(cruise):
    sim = Sim(driven_by(cruise, params={"mishap": "self.pedal = 0.125"}), "ego/cmd/actuators")
    sim.drive(0.6)
    assert sim.seen["ego/cmd/actuators"][-1].position[0] == 0.125
    sim.plant.reset()
    sim.drive(0.1)
    assert sim.seen["ego/cmd/actuators"][-1].position[0] == 1
    sim.runner.run(stop=lambda: True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"inputs": {"vv": "speed"}}, "inputs.vv: is not an input of the FMU; did you mean 'v'"),
        ({"inputs": {"v": "sped"}}, "inputs.v: must be a signal .* did you mean 'speed'"),
        ({"inputs": {"v": ["speed", "x"]}}, "takes one value"),
        ({"inputs": {"v": "speed [kg]"}}, "inputs.v: the unit must be one of m/s"),
        ({"inputs": {"v": "target_speed"}}, "needs a driver with a path"),
        ({"outputs": {"v": "steer"}}, "outputs.v: is not an output"),
        ({"outputs": {"pedal": "steer", "angle": "steer"}}, "outputs: has steer twice"),
        ({"outputs": {"pedal": "throttle", "angle": "speed"}}, "another longitudinal command"),
        ({"outputs": {}}, "outputs: is required"),
        ({"params": {"gaol": 1}}, "params.gaol: is not a parameter .* did you mean 'goal'"),
        ({"params": {"goal": "fast"}}, "params.goal: must be a finite number"),
        ({"params": {"count": 1.5}}, "params.count: must be a whole number"),
        ({"params": {"count": 2**31}}, "params.count: must be from"),
        ({"params": {"v": 1}}, "inputs.v: is also given in `params`"),
        ({"function": "a:b"}, "fmu: cannot be given with `function`"),
        ({"role": "observe"}, "must drive or assist"),
        ({"fmu": None}, "inputs: has a meaning only with `fmu`"),
        ({"fmu": "absent.fmu"}, "fmu: must name a file"),
        ({"fmu": __file__}, "cannot be read as an FMU"),
    ],
)
def test_a_wrong_setting_is_refused_by_its_key(cruise, change, message):
    scenario = driven_by(cruise)
    scenario["controllers"]["cruise"] |= change
    with pytest.raises(InputError, match=message):
        run_scenario(scenario)


@pytest.mark.parametrize("name", ["azimuth", "elevation", "trigger", "permit", "target"])
def test_no_mapping_carries_anything_of_fire_control(cruise, name):
    for change in ({"inputs": {"v": name}}, {"outputs": {"pedal": name}}):
        with pytest.raises(InputError, match="must be a signal that can be"):
            run_scenario(driven_by(cruise, {"turret": {"gun": "battle_cannon"}}, **change))


def test_one_that_cannot_run_here_is_refused_with_what_to_export(cruise, tmp_path):
    exchange = described(cruise, tmp_path / "a.fmu", "<CoSimulation", "<ModelExchange")
    with pytest.raises(InputError, match="must be exported for co-simulation"):
        run_scenario(driven_by(exchange))
    windows = repacked(cruise, tmp_path / "b.fmu", lambda name, d: None if "linux" in name else d)
    with pytest.raises(InputError, match=r"only binaries for .*win64; export it with its source"):
        run_scenario(driven_by(windows))


def test_one_that_changes_between_its_check_and_its_start_is_refused(cruise, tmp_path):
    archive = read_archive(str(shutil.copy(cruise, tmp_path / "a.fmu")))
    described(cruise, tmp_path / "a.fmu", 'start="10', 'start="110')
    with pytest.raises(InputError, match="has changed while it was read"):
        archive.unpack(tmp_path / "unpacked")


def test_an_input_that_is_left_out_is_named(cruise, caplog):
    run_scenario(driven_by(cruise), duration=0.1)
    assert "controllers.cruise: these inputs keep their start values: aim" in caplog.text


def test_check_lists_it_and_neither_check_nor_a_bag_runs_it(cruise, tmp_path):
    shutil.copy(cruise, tmp_path)
    mark = tmp_path / "ran"
    params = {"mishap": f"open({str(mark)!r}, 'w'); print('hello')"}
    path = write_scenario(tmp_path, driven_by("Cruise.fmu", top={"duration_s": 0.6}, params=params))
    listed = f"controllers.cruise.fmu: runs the code of the FMU '{tmp_path / 'Cruise.fmu'}'"
    assert listed in vdsim("check", path).stdout and not mark.exists()
    done = vdsim("run", path, "--json", "--record", tmp_path / "bag")
    assert json.loads(done.stdout)["passed"] and "hello" in done.stderr
    mark.unlink()
    assert Resimulation(Bag(tmp_path / "bag")).run()["identical"]
    assert not mark.exists()


def test_a_sweep_notices_a_changed_fmu(cruise, tmp_path):
    path = write_scenario(tmp_path, driven_by(shutil.copy(cruise, tmp_path / "a.fmu")))

    def key():
        return Plan(str(path), [], [], None, False).job({}).basis.key

    before = key()
    assert key() == before
    described(cruise, tmp_path / "a.fmu", 'start="10', 'start="11')
    assert key() != before


REFERENCES = {
    "BouncingBall": {"h": "force [N]", "v": "steer [rad]"},
    "Dahlquist": {"x": "force"},
    "Resource": {"y": "force"},
    "Stair": {"counter": "force"},
    "VanDerPol": {"x0": "force", "x1": "steer"},
    "Feedthrough": {"Int32_output": "force", "Boolean_output": "handbrake"},
    "StateSpace": {"y": ["steer", "drive_torque", "brake_torque"]},
}


@pytest.fixture
def references():
    """modelica/Reference-FMUs, built, in the folders `2` and `3`."""
    if not (folder := os.environ.get("VDSIM_REFERENCE_FMUS")):
        pytest.skip("VDSIM_REFERENCE_FMUS does not name a folder of the built Reference-FMUs")
    return Path(folder)


@pytest.mark.parametrize(
    ("name", "version", "compiled"),
    [(name, v, True) for name in REFERENCES for v in (2, 3) if (name, v) != ("StateSpace", 2)]
    + [("VanDerPol", 2, False), ("VanDerPol", 3, False)],
)
def test_the_reference_fmus_give_their_published_results(
    references, tmp_path, name, version, compiled
):
    fmu, outputs = references / str(version) / f"{name}.fmu", REFERENCES[name]
    text = zipfile.ZipFile(fmu).read(f"extra/org.fmi-standard.fmi-ls-ref/{name}_out.csv").decode()
    titles, *rows = (line.replace("false", "0").split(",") for line in text.splitlines())
    times = [float(row[0]) for row in rows]
    published = [
        [float(x) for key in outputs for x in row[titles.index(key)].split()] for row in rows
    ]
    if not compiled:
        fmu = repacked(fmu, tmp_path / "a.fmu", lambda n, d: None if "binaries" in n else d)
    top = {"duration_s": times[-1] - min(times[1], 0.1), "control_dt": min(times[1], 0.1)}
    got, result = commands(driven_by(fmu, top=top, inputs={}, outputs=outputs, period_s=times[1]))
    if name == "Stair":  # its last step ends the simulation
        assert "from 8.8 s, asked to end the simulation" in result.error
        published.pop()
    assert got == pytest.approx(np.array(published[1:]), rel=1e-12, abs=1e-12)


@pytest.mark.parametrize("version", [2, 3])
def test_each_type_of_number_passes_through_the_reference_feedthrough(references, version):
    kinds = {"Float64_continuous": "steer", "Int32": "drive_torque", "Boolean": "handbrake"}
    kinds |= {"UInt16": "brake_torque", "Float32_continuous": None} if version == 3 else {}
    inputs = {f"{kind}_input": "gnss_valid" if kind == "Boolean" else "time [ms]" for kind in kinds}
    outputs = {f"{kind}_output": command for kind, command in kinds.items() if command}
    fmu = references / str(version) / "Feedthrough.fmu"
    got, _ = commands(driven_by(fmu, top={"duration_s": 1}, inputs=inputs, outputs=outputs))
    assert got[-1] == pytest.approx([1000, 1000, 1, 1000][: len(outputs)])


@pytest.mark.parametrize("mishap", ["", "os._exit(0)"])
def test_a_run_leaves_its_caller_every_core(cruise, monkeypatch, mishap):
    monkeypatch.setattr("vdsim_ros.run.fmu.same_core._TURNS", 16)
    monkeypatch.setattr("vdsim_ros.run.fmu.same_core._QUICK_S", math.inf)
    cores, seen = os.sched_getaffinity(0), set()
    runner = Runner(load_scenario(driven_by(cruise, params={"mishap": mishap})))
    result = runner.run(lambda: seen.add(len(os.sched_getaffinity(0))))
    assert result.passed == (not mishap)
    assert seen == {1, len(cores)}
    assert os.sched_getaffinity(0) == cores
