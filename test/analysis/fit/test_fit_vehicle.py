import numpy as np
import pytest
from fit_samples import chirp, drive, fit, save, values
from fit_vehicle_coverage import fit_with_noise, true_log
from helpers import Sim
from scipy.integrate import solve_ivp

from vdsim_ros import load_vehicle
from vdsim_ros.bags.reader import Bag
from vdsim_ros.bags.recorded_run import value_of
from vdsim_ros.core.errors import InputError
from vdsim_ros.files.yaml_files import read_yaml
from vdsim_ros.vehicle.layout import Layout

TIMES = np.arange(400) / 25
STEER = 0.03 * chirp(TIMES, 0.2, 2.5)
SPEED = 18 + TIMES / 4
SEDAN = ["--fix", "mass=1500", "--fix", "front=1.2", "--fix", "rear=1.5"]
RACE_CAR = ["--fix", "mass=790", "--fix", "front=1.248", "--fix", "rear=1.7328"]


def gyro_of(bag):
    source = Bag(bag)
    samples = [
        value_of(source, c, data) for c, _, data in source.messages() if c.name == "/ego/imu"
    ]
    return np.array([imu.angular[2] for imu in samples])


def test_a_known_car_is_recovered_from_its_bag_and_the_files_load_as_they_are(tmp_path):
    """The car that is logged is driven through its engine, and the fit's has its speed imposed."""
    axles = {
        "front": {"wheel": {"lateral_stiffness": 0.7}},
        "rear": {"wheel": {"lateral_stiffness": 1.0}},
    }
    car = {
        "model": {"base": "generic_sedan", "inertia": {"yaw": 3200}, "axles": axles},
        "sensors": {"imu_gyro": {"lag_tau_s": 0.1}},
        "level": "L1",
    }
    start, commands = {"start": {"speed": 18}}, {"t": TIMES, "steer": STEER, "speed": SPEED}
    drive(tmp_path, car | start, tmp_path / "bag", **commands)
    words = [
        *(tmp_path / "bag", "--steer", "/ego/cmd/actuators:steer", *SEDAN, "--fix", "steer_gain=1"),
        *("--speed", "/ego/odom:twist.twist.linear.x", "--yaw-rate", "/ego/imu:angular_velocity.z"),
    ]
    found = fit(*words, "-o", tmp_path / "car.yaml")
    per_load = 8 * 1.3 * 1500 * 9.81 / 2.7  # the tyre's B C D, by the weight over the wheelbase
    expected = {
        "front_stiffness": 0.7 * per_load * 1.5,
        "rear_stiffness": per_load * 1.2,
        "yaw_inertia": 3200,
    }
    assert {name: values(found)[name] for name in expected} == pytest.approx(expected, rel=0.1)
    assert values(found)["sensor_lag_s"] == pytest.approx(0.1, abs=0.015)
    drive(tmp_path, found["scenario"] | start, tmp_path / "again", **commands)
    logged, again = gyro_of(tmp_path / "bag"), gyro_of(tmp_path / "again")
    assert np.std(again - logged) < 0.05 * np.std(logged)


def test_the_first_half_of_a_real_log_predicts_the_second(data, tmp_path):
    log = data / "logs/putnam_park.csv"
    found = fit(log, *RACE_CAR, "--fix", "steer_gain=1", "-o", tmp_path / "car.yaml")
    assert found["held_out_from_s"] == pytest.approx(238, abs=0.1)
    assert found["held_out_rms"] < 0.0119
    assert found["baseline_rms"] == pytest.approx(0.037, abs=0.0005)
    assert "lateral_speed from 'vy(m/s)'" in found["columns"]
    assert values(found)["rear_stiffness"] is None
    assert found["written_held_out_rms"] < 0.0119
    assert "wheel" not in read_yaml(tmp_path / "car.yaml")["axles"]["rear"]

    # The same again with none of the fit's code: a scenario loads the files, and the plant's own
    # speed loop and gyro do the rest. That loop trails the logged speed, which adds some error.
    time, speed, steer, measured = np.loadtxt(log, delimiter=",", usecols=(0, 3, 6, 7)).T
    assert rerun_error(found["scenario"], time - time[0], steer, speed, measured, tmp_path) < 0.018


def rerun_error(entry, time, steer, speed, measured, folder):
    table = save(folder / "log.csv", t=time, steer=steer, speed=np.maximum(speed, 0))
    ego = entry | {"driver": {"commands": str(table)}}
    sim = Sim({"vehicles": {"ego": ego}, "control_dt": 0.04}, "ego/imu")
    sim.run()
    predicted = np.array([imu.angular[2] for imu in sim.seen["ego/imu"]])
    return np.sqrt(np.mean((predicted - measured)[len(time) // 2 :] ** 2))


def kinematic_log(folder, steer=STEER, speed=SPEED, wheelbase=2.7):
    return save(
        folder / "log.csv", t=TIMES, steer=steer, speed=speed, yaw_rate=steer * speed / wheelbase
    )


def test_a_parameter_on_a_bound_is_unknown_and_assumed_lengths_are_pointed_out(tmp_path):
    """No car with tyres answers as fast as a kinematic one."""
    found = fit(kinematic_log(tmp_path), "--fix", "steer_gain=1")
    warnings = " ".join(found["warnings"])
    assert None in [values(found)[f"{end}_stiffness"] for end in ("front", "rear")]
    assert "that is not written" in warnings
    assert "taken from generic_sedan: mass, front, rear" in warnings


def test_the_fitted_car_has_the_fits_values_where_its_base_overrides_a_wheel(tmp_path):
    base, out = tmp_path / "base.yaml", tmp_path / "car.yaml"
    front = "{left: {lateral_stiffness: 0.5}, right: {friction: 0.8}}"
    base.write_text(
        f"base: generic_sedan\naxles: {{front: {front}, rear: {{wheel: {{friction: 0.9}}}}}}"
    )
    known = ["--fix", "friction=0.6", "--fix", "mass=600", "--fix", "steer_gain=1"]
    known += ["--fix", "front_stiffness=9e4"]
    found = fit(kinematic_log(tmp_path), "--model", base, *known, "-o", out)
    layout = Layout(load_vehicle(out))
    assert [corner.wheel.friction for corner in layout.corners] == [0.6] * 4
    left, right, *_ = (tire.stiffness_y for tire in layout.tire_fits)
    assert [left, right] == pytest.approx([values(found)["front_stiffness"] / 2] * 2, rel=1e-3)
    assert any("which weighs 1500 kg" in warning for warning in found["warnings"])


def test_a_small_car_starts_from_its_own_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "out").mkdir()
    (tmp_path / "mine.yaml").write_text("base: racer_1to10\n")
    commands = {"t": TIMES[:200], "steer": 3 * STEER[:200], "speed": 3 + 0 * TIMES[:200]}
    first = drive(tmp_path, {"model": "mine.yaml", "start": {"speed": 3}}, **commands)
    found = fit("run.csv", "--model", "mine.yaml", "--level", "L2", "-o", "out/car.yaml")
    second = drive(tmp_path, found["scenario"] | {"start": {"speed": 3}}, **commands)
    assert np.std(second["yaw_rate"] - first["yaw_rate"]) < 0.1 * np.std(first["yaw_rate"])
    assert "base: ./../mine.yaml" in (tmp_path / "out/car.yaml").read_text()


@pytest.mark.parametrize(
    ("log", "words", "cause"),
    [
        ({"steer": STEER / 100}, [], "moved too little"),
        ({"speed": 0 * TIMES}, [], "moved too little"),
        ({"steer": 0 * TIMES + 0.05}, [], "all but constant"),
        ({}, ["--unit", "steer=-1"], "turns against the steering"),
        ({}, ["--unit", "steer=57.3"], "road wheels' angle"),
        ({}, ["--unit", "yaw-rate=57.3"], "Check the wheelbase and each --unit"),
        ({}, ["--fix", "mass=3"], "another --model"),
        ({}, ["--fix", "front=0"], "must be above 0"),
        ({}, ["--fix", "sensor_lag_s=-1"], "at least 0"),
        ({}, ["--fix", "mas=3"], "did you mean 'mass'"),
        ({}, ["--model", "carrier_8x8"], "two axles"),
    ],
)
def test_a_log_or_a_value_that_cannot_be_right_is_refused(tmp_path, log, words, cause):
    with pytest.raises(InputError, match=cause):
        fit(kinematic_log(tmp_path, **log), *words)


def test_two_vehicles_in_one_table_are_refused(tmp_path):
    log = save(tmp_path / "log.csv", t=TIMES // 0.08, steer=STEER, speed=SPEED, yaw_rate=STEER)
    with pytest.raises(InputError, match="one vehicle only"):
        fit(log)


def test_lateral_acceleration_parts_the_stiffnesses_and_the_errors_cover_the_truth(tmp_path):
    """One seed of benchmarks/fit_vehicle_coverage.py, which runs twenty."""
    shares, errors = np.abs(fit_with_noise(tmp_path, true_log(tmp_path), seed=0)).T
    assert shares.max() < 0.1 and errors.max() < 2


LINEAR = {"front_stiffness": 60e3, "rear_stiffness": 90e3, "yaw_inertia": 2500}


@pytest.fixture(scope="module")
def banked():
    """The textbook's linear single-track car at 20 m/s, on a road whose bank comes and goes."""

    def inputs(t):
        return 0.012 * np.sin(2 * np.pi * t * (0.2 + 0.08 * t)), 0.04 * np.sin(0.9 * t)

    def forces(t, vy, r):
        return 60e3 * (inputs(t)[0] - (vy + 1.2 * r) / 20), -90e3 * (vy - 1.5 * r) / 20

    def slopes(t, state):
        front, rear = forces(t, *state)
        sideways = (front + rear) / 1500 - 20 * state[1] - 9.81 * np.sin(inputs(t)[1])
        return sideways, (1.2 * front - 1.5 * rear) / 2500

    vy, r = solve_ivp(slopes, (0, 16), (0, 0), t_eval=TIMES, rtol=1e-8, atol=1e-10).y
    (steer, bank), ay = inputs(TIMES), sum(forces(TIMES, vy, r)) / 1500
    return {
        "t": TIMES,
        "steer": steer,
        "speed": 20 + 0 * r,
        "yaw_rate": r,
        "bank": bank,
        "ay": ay,
        "vy": vy,
    }


@pytest.mark.parametrize("without", ["--lateral-accel", "--lateral-speed"])
def test_either_lateral_signal_and_the_bank_recover_an_independent_model(tmp_path, banked, without):
    log = save(tmp_path / "log.csv", **banked)
    found = fit(log, *SEDAN, "--fix", "steer_gain=1", "--holdout", 0.2, without, "none")
    assert {name: values(found)[name] for name in LINEAR} == pytest.approx(LINEAR, rel=0.05)
    assert len(found["other_signals"]) == 1


def test_a_lateral_signal_of_the_wrong_sign_is_left_out_or_refused_if_it_was_named(
    tmp_path, banked
):
    log = save(tmp_path / "log.csv", **banked | {"ay": -banked["ay"], "vy": 0 * TIMES})
    found = fit(log, *SEDAN)
    assert not found["other_signals"]
    assert "--unit lateral-accel=-1" in found["warnings"][0] and "constant" in found["warnings"][1]
    with pytest.raises(InputError, match="lateral-accel=-1"):
        fit(log, "--lateral-accel", "ay")


def test_a_row_of_units_with_an_unknown_one_keeps_the_speed_in_its_unit(tmp_path):
    rows = np.c_[TIMES, STEER, 3.6 * SPEED, STEER * SPEED / 2.7, 12 + 0 * TIMES]
    header = "time,steer,speed,yaw_rate,battery\ns,rad,km/h,rad/s,V"
    np.savetxt(tmp_path / "log.csv", rows, delimiter=",", header=header, comments="")
    found = fit(tmp_path / "log.csv")
    assert (
        found["baseline_rms"] < 1e-3
    )  # the log is a kinematic car's, if its speed is read rightly
    assert values(found)["steer_gain"] is None  # which cannot be told from the understeer


def test_a_vehicles_advice_keeps_its_presets_and_its_own_files_are_kept(tmp_path):
    log, out = kinematic_log(tmp_path), tmp_path / "car.yaml"
    (tmp_path / "car.sensors.yaml").write_text("steer: {noise_std: 0.1}\n")
    with pytest.raises(InputError, match=r"car\.sensors\.yaml: exists"):
        fit(log, "-o", out)
    found = fit(log, "-o", out, "--force", "--fix", "steer_gain=0.9", "--fix", "sensor_lag_s=0.01")
    assert found["settings"] == {
        "model": str(out),
        "actuator.steer.gain": 0.9,
        "sensors.imu_gyro.lag_tau_s": 0.01,
        "level": "L1",
    }
