"""Arrays give what lists give, and threads and banks of scans change no bit."""

import multiprocessing
import threading

import numpy as np
import pytest

from vdsim_ros import CmdL6, make_vec_session
from vdsim_ros.core.errors import InputError
from vdsim_ros.engine import threads

TRACK = {"map": "indoor_circuit", "track": "indoor_circuit"}
LIDAR = {"beams": 50, "rate_hz": 40, "noise_std": 0.01, "drop_rate": 0.05, "bias": 0.02}


def racing(count=7, lidar=LIDAR, **options):
    """Some of these cars hit a wall within a second."""
    cars = make_vec_session(
        "f1tenth",
        sensors="sensors.noisy",
        num_envs=count,
        world=TRACK,
        lidars={"scan": lidar},
        **options,
    )
    cars.set_input_array(["steer", "speed"], np.c_[np.linspace(-0.2, 0.2, count), [6] * count])
    return cars


def outputs(cars):
    return np.c_[cars.state_array(), cars.measured_array(), cars.scan("scan")].tobytes()


@pytest.mark.parametrize("way", ["compiled", "interpreted", "delayed"])
def test_arrays_hold_what_the_lists_hold(way, monkeypatch):
    monkeypatch.setenv("VDSIM_INTERPRET", str(int(way == "interpreted")))
    late = {"preset": "sensors.noisy", "sensor_delay_s": 0.05 * (way == "delayed")}
    cars = make_vec_session("generic_sedan", sensors=["sensors.noisy", late])
    cars.reset({"vx": 5, "yaw": 2})
    cars.set_input(CmdL6(8, 0.1))
    cars.tick(12)
    assert cars.state_array().tolist() == [list(car) for car in cars.state()]
    listed = np.array([np.hstack(car) for car in cars.measured_state()])
    np.testing.assert_allclose(cars.measured_array(), listed, rtol=1e-15)  # arctan2's last bit
    assert cars.state_array(["gear", "y"]).tolist() == [[car.gear, car.y] for car in cars.state()]
    assert cars.measured_array(["wheel_speed", "steer"]).shape == (2, 5)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda cars: cars.state_array(["yawrate"]), "yaw_rate"),
        (lambda cars: cars.state_array("vx"), "must be a list"),
        (lambda cars: cars.measured_array({"vx", "vy"}), "must be a list"),
        (lambda cars: cars.measured_array(["roll"]), "not in the measured state"),
        (lambda cars: cars.measured_array(), "same number of wheels"),
        (lambda cars: make_vec_session("cart", threads=0), "threads must be"),
    ],
)
def test_what_no_array_can_hold_is_refused(call, words):
    with pytest.raises(InputError, match=words):
        call(make_vec_session(["cart", "carrier_8x8"]))


@pytest.mark.parametrize("lidar", [LIDAR, LIDAR | {"delay_s": 0.03}], ids=["direct", "delayed"])
def test_any_number_of_threads_gives_the_bits_of_cars_stepped_one_by_one(lidar):
    plain = racing(lidar=lidar)
    sessions, touched = [racing(lidar=lidar, threads=count) for count in (1, 2, 5)], set()
    for ticks in (1, 2, 3, 7, 50, 20, 9, 40):
        for _ in range(ticks):
            plain._simulation.tick()
        scans = np.array([item.reading() for item in plain._simulation.all_equipment()])
        expected = np.c_[plain.state_array(), plain.measured_array(), scans].tobytes()
        for cars in sessions:
            cars.tick(ticks)
            assert outputs(cars) == expected
            assert cars.touching_array().tolist() == plain.touching()
        touched |= set(plain.touching())
    assert touched == {False, True}


def test_scans_survive_a_snapshot_and_a_reset_of_some_cars():
    cars = racing()
    first = cars.scan("scan")
    cars.tick(11)
    snapshot, before = cars.snapshot(), outputs(cars)
    cars.tick(6)
    after = outputs(cars)
    cars.restore(snapshot)
    assert outputs(cars) == before
    cars.tick(6)
    assert outputs(cars) == after
    cars.reset(only=[2])
    assert (cars.scan("scan") == first).all(axis=1).tolist() == [i == 2 for i in range(7)]


@pytest.mark.parametrize(("count", "workers"), [(1, 1), (2, 2), (7, 3), (512, 2), (100, 64)])
def test_each_car_is_in_exactly_one_block(count, workers):
    seen = []
    threads.spread(lambda first, last, _: seen.extend(range(first, last)), count, workers)
    assert sorted(seen) == list(range(count))


def test_python_runs_while_the_kernel_does():
    cars = make_vec_session("generic_sedan", num_envs=16, threads=1, control_dt=1, substep_dt=1e-4)
    worker, seen = threading.Thread(target=cars.tick), set()
    worker.start()
    while worker.is_alive():
        seen.add(cars.state_array(["t"]).sum())
    assert seen - {0, 16}, "no moment was seen at which only some cars had finished the tick"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_can_use_threads():
    cars = racing(threads=2)
    cars.tick(2)
    child = multiprocessing.get_context("fork").Process(target=cars.tick, args=[50], daemon=True)
    child.start()
    child.join(30)
    assert child.exitcode == 0


@pytest.mark.parametrize("broken", [0, 30, 99])
def test_an_interrupted_block_is_raised_after_the_others_are_done(broken):
    seen = []

    def work(first, last, _):
        seen.extend(range(first, last))
        if first <= broken < last:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        threads.spread(work, 100, 3)
    assert sorted(seen) == list(range(100))
