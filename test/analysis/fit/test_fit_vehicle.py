import numpy as np
import pytest
from fit_samples import chirp, drive, fit, save, values
from helpers import Sim

from vdsim_ros.bags.reader import Bag
from vdsim_ros.bags.recorded_run import value_of
from vdsim_ros.core.errors import InputError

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
    assert found["held_out_rms"] < 0.016
    assert found["baseline_rms"] == pytest.approx(0.037, abs=0.0005)
    assert any("hardly tell front_stiffness from rear_stiffness" in w for w in found["warnings"])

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


def test_parameters_on_a_bound_and_assumed_lengths_are_pointed_out(tmp_path):
    """No car with tyres answers as fast as a kinematic one."""
    warnings = " ".join(fit(kinematic_log(tmp_path), "--fix", "steer_gain=1")["warnings"])
    assert "ended on its bound" in warnings
    assert "taken from generic_sedan: mass, front, rear" in warnings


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
