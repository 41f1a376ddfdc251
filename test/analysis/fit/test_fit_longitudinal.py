"""The fit of the drive and the brakes, and the replay of a log's commands in a model."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from fit_longitudinal import TRUTH, noisy_log, true_log
from fit_samples import chirp, drive, fit, save, values

from vdsim_ros import load_vehicle, run_scenario
from vdsim_ros.cli.main import vdsim
from vdsim_ros.core.errors import InputError
from vdsim_ros.files.yaml_files import read_yaml

TIMES = np.arange(300) / 25


def match(*arguments):
    words = ["match", *map(str, arguments), "--json"]
    return json.loads(CliRunner().invoke(vdsim, words, catch_exceptions=False).stdout)


@pytest.fixture(scope="module")
def true(tmp_path_factory):
    return true_log(tmp_path_factory.mktemp("true"))


def test_the_longitudinal_figures_come_back_and_the_file_then_matches_the_log(tmp_path, true):
    """One seed of benchmarks/fit_longitudinal.py."""
    found = fit(
        noisy_log(tmp_path, true[:4600], seed=0), "--holdout", 0.2, "-o", tmp_path / "car.yaml"
    )
    assert {name: values(found)[name] for name in TRUTH} == pytest.approx(TRUTH, rel=0.1)
    log = save(
        tmp_path / "a.csv", steer=np.zeros(2700), **{n: true[n][:2700] for n in true.dtype.names}
    )
    fitted, stock = (
        match(log, "--model", m)["errors"] for m in (tmp_path / "car.yaml", "generic_sedan")
    )
    assert fitted["speed"]["rms"] < 0.5 < 2 < stock["speed"]["rms"]


def test_a_car_with_motors_gets_its_figures_back_in_its_motors(tmp_path):
    weaker = {"max_torque": 23.2, "max_power": 36000}
    car = {
        "base": "formula_student_2m",
        "aero": {"drag": 1.5},
        "tire": {"rolling_resistance": 0.03},
    }
    car["motors"] = {"rear_left": weaker, "rear_right": weaker}
    spans, throttle, brake = np.array(2 * [(3, 0.2, 0), (4, 0.4, 0), (7, 0, 0), (1, 0, 0.15)]).T
    pedals = {
        "t": np.cumsum(spans) - spans,
        "throttle": throttle,
        "brake": brake,
        "steer": 0 * spans,
    }
    driver = {"commands": str(save(tmp_path / "in.csv", **pedals))}
    ego = {"model": car, "start": {"speed": 8}, "driver": driver}
    run_scenario({"vehicles": {"ego": ego}}, duration=30, csv=tmp_path / "run.csv")
    names = ("t", "vx", "throttle", "brake")
    true = np.genfromtxt(tmp_path / "run.csv", delimiter=",", names=True, usecols=names)[::2]
    log, file = noisy_log(tmp_path, true, seed=0), tmp_path / "car.yaml"
    fit(log, "--model", "formula_student_2m", "--holdout", 0.2, "-o", file)
    found = load_vehicle(file)
    figures = (
        found.motors["rear_right"].max_torque,
        found.aero.drag,
        found.tire.rolling_resistance,
    )
    assert figures == pytest.approx((23.2, 1.5, 0.03), rel=0.1)
    assert found.wheel.brake_torque == pytest.approx(load_vehicle(car).wheel.brake_torque, rel=0.1)


def test_brakes_that_were_never_used_are_unknown_and_not_written(tmp_path, true):
    found = fit(
        noisy_log(tmp_path, true[:2250], seed=1), "--holdout", 0.1, "-o", tmp_path / "car.yaml"
    )
    assert found["parameters"]["brake_force"] | {"error": None} == {
        "value": None,
        "unit": "N",
        "error": None,
        "source": "unknown",
    }
    assert "brake_torque" not in (tmp_path / "car.yaml").read_text()
    assert read_yaml(tmp_path / "car.yaml")["engine"]["max_torque"] == pytest.approx(320, rel=0.1)


def test_a_pedal_in_percent_without_its_unit_is_refused(tmp_path, true):
    log = save(tmp_path / "a.csv", t=true["t"], speed=true["vx"], throttle=100 * true["throttle"])
    with pytest.raises(InputError, match="--unit throttle=%"):
        fit(log)


@pytest.mark.parametrize(("unit", "per_metre"), [("km/h", 3.6), ("mph", 2.237)])
def test_a_speed_without_its_unit_is_held_against_the_positions(tmp_path, unit, per_metre):
    still = dict.fromkeys(("y", "steer", "yaw_rate"), 0 * TIMES)
    log = save(tmp_path / "a.csv", t=TIMES, x=10 * TIMES, speed=10 * per_metre + 0 * TIMES, **still)
    with pytest.raises(InputError, match=f"--unit speed={unit}"):
        fit(log)
    assert match(log, "--model", "generic_sedan", "--unit", f"speed={unit}")["errors"]


def test_a_bag_matches_its_own_car_and_not_a_heavier_one(tmp_path):
    commands = {"t": TIMES, "steer": 0.03 * chirp(TIMES, 0.2, 1), "throttle": 0.3 + 0 * TIMES}
    drive(tmp_path, {"start": {"speed": 15}}, tmp_path / "bag", **commands)
    (tmp_path / "heavy.yaml").write_text("base: generic_sedan\nmass: 2200\n")
    words = [tmp_path / "bag", "--speed", "/ego/odom:twist.twist.linear.x"]
    words += ["--steer", "/ego/cmd/actuators:steer", "--throttle", "/ego/cmd/actuators:throttle"]
    words += ["--yaw-rate", "/ego/imu:angular_velocity.z", "--model"]
    own = match(*words, "generic_sedan")
    heavy = match(*words, tmp_path / "heavy.yaml", "--report", tmp_path / "page.html")
    assert own["commands"] == ["steer", "throttle"]
    for name in ("speed", "yaw_rate"):
        assert own["errors"][name]["rms"] < 0.025 * own["errors"][name]["spread"]  # half a tick
        assert heavy["errors"][name]["rms"] > 0.05 * heavy["errors"][name]["spread"]
        assert f">{heavy['errors'][name]['rms']:.3g}<" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("throttle", ["throttle", "none"])
def test_a_slow_log_matches_its_own_car_with_its_pedals_or_its_speed(tmp_path, throttle):
    """Half a tick of lag is left, which is 2 %. Holding each sample would give ten times that."""
    times = np.arange(0, 12, 0.01)
    commands = {"t": times, "steer": 0.03 * np.sin(4 * times), "throttle": 0.8 * (times < 8)}
    ego = {"start": {"speed": 5}, "driver": {"commands": str(save(tmp_path / "c.csv", **commands))}}
    run_scenario({"vehicles": {"ego": ego}}, csv=tmp_path / "run.csv")
    header, *rows = (tmp_path / "run.csv").read_text().splitlines(keepends=True)
    (log := tmp_path / "slow.csv").write_text(header + "".join(rows[::10]))
    errors = match(log, "--model", "generic_sedan", "--throttle", throttle)["errors"]
    assert errors["yaw_rate"]["rms"] < 0.03 * errors["yaw_rate"]["spread"]
    assert ("speed" in errors) == (throttle != "none")


def test_a_log_without_a_throttle_says_that_its_speed_was_given(tmp_path):
    columns = {"t": TIMES, "steer": 0.1 + 0 * TIMES, "speed": -2 + 0 * TIMES}
    with pytest.raises(InputError, match="nothing to hold the model against"):
        match(save(tmp_path / "a.csv", **columns), "--model", "generic_sedan")
    log = save(tmp_path / "a.csv", **columns, yaw_rate=columns["speed"] * np.tan(0.1) / 2.7)
    found = match(log, "--model", "generic_sedan")
    assert found["commands"] == ["steer", "speed"]
    assert found["errors"]["yaw_rate"]["rms"] < 0.005
    assert "held at the logged speed" in found["warnings"][0]
    with pytest.raises(InputError, match=r"a\.csv"):
        match(log, "--model", "generic_sedan", "--report", log, "--force")
    assert log.read_text().startswith("t,steer")


def test_a_robot_is_not_matched_to_steering_that_it_would_ignore(tmp_path):
    log = save(tmp_path / "a.csv", t=TIMES, steer=0.1 + 0 * TIMES, speed=1 + 0 * TIMES)
    with pytest.raises(InputError, match="no steered axle"):
        match(log, "--model", "skid_rover")


def test_an_mdf_log_is_matched_as_its_table_is(tmp_path, true):
    from asammdf import MDF, Signal

    true = true[:500]
    with MDF() as log:
        log.append([Signal(3.6 * true["vx"], true["t"], name="VehV", unit="km/h")])
        log.append([Signal(100 * true["throttle"], true["t"], name="throttle", unit="%")])
        log.append([Signal(0 * true["t"][::2], true["t"][::2], name="steer", unit="deg")])
        file = log.save(tmp_path / "a.mf4")
    table = save(tmp_path / "a.csv", steer=0 * true["t"], **{n: true[n] for n in true.dtype.names})
    errors = [
        match(*words, "--model", "generic_sedan")["errors"]["speed"]["rms"]
        for words in ([file, "--speed", "VehV"], [table])
    ]
    assert errors[0] == pytest.approx(errors[1], rel=0.01)
