import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import one_car, vdsim, write_scenario
from own_parts import BrokenTire, FadingTire, FrontDrive, LinearTire, OneGear, Springs

from vdsim_ros import CmdL4, CmdL6, Snapshot, make_sim_session, make_vec_session
from vdsim_ros.core.errors import InputError, RunError

LINEAR = {"cornering_stiffness": 60000, "slip_stiffness": 90000}


def sedan(level="L2", **changes):
    return make_sim_session({"base": "generic_sedan", **changes}, level=level)


def drive(car):
    car.reset({"vx": 15})
    states = []
    for command in (CmdL6(18, 0.04), CmdL4(brake=0.8, steer=-0.1)):
        car.set_input(command)
        states += [car.tick(10) or car.state() for _ in range(8)]
    return np.array(states)


@pytest.mark.parametrize("level", ["L1", "L2", "L3"])
def test_a_class_that_restates_the_linear_tyre_gives_its_trajectory(level):
    built_in = drive(sedan(level, tire={"model": "linear", "linear": LINEAR}))
    own = drive(sedan(level, tire={"user": LinearTire(), "linear": LINEAR}))
    assert own == pytest.approx(built_in, rel=1e-9, abs=1e-9)
    softer = drive(sedan(level, tire={"user": LinearTire(50000), "linear": LINEAR}))
    assert np.abs(softer - built_in)[:, 2].max() > 0.01


def test_a_snapshot_file_holds_the_state_of_each_tyre(tmp_path):
    first, second = (sedan("L3", tire={"user": FadingTire(), "heat": {}}) for _ in range(2))
    first.reset({"vx": 15})
    first.set_input(CmdL6(15, 0.05))
    first.tick(60)
    first.snapshot().save(tmp_path / "s.npz")
    second.restore(Snapshot.load(tmp_path / "s.npz"))
    for car in (first, second):
        car.tick(20)
    assert (first.state(), first.tires()) == (second.state(), second.tires())
    with pytest.raises(InputError, match="other vehicles"):
        sedan("L3").restore(first.snapshot())


def test_own_springs_take_the_place_of_the_built_in_ones():
    built_in = drive(sedan("L3", body={"dynamics": "free"}))
    assert drive(sedan("L3", subsystems={"suspension": Springs()})) == pytest.approx(
        built_in, abs=1e-9
    )
    stiff = drive(sedan("L3", subsystems={"suspension": Springs(90000)}))
    assert np.ptp(stiff[:, 10]) < 0.6 * np.ptp(built_in[:, 10])


def test_an_own_drivetrain_turns_the_wheels_and_the_brakes_still_work():
    car = sedan(subsystems={"drivetrain": FrontDrive()}, aero={"area": 0})
    car.set_input(CmdL4(throttle=0.5))
    car.tick(100)
    assert [wheel.drive_torque for wheel in car.wheels()] == [200, 200, 0, 0]
    force = 400 / 0.32 - 0.012 * 1500 * 9.81
    assert car.state().ax == pytest.approx(force / (1500 + 4 * 1.2 / 0.32**2), rel=0.005)
    car.set_input(CmdL4(brake=0.5))
    car.tick(50)
    assert car.state().vx == 0


def test_an_own_shift_policy_chooses_the_gear():
    car = sedan(subsystems={"shift": OneGear(3)})
    car.set_input(CmdL4(throttle=1))
    car.tick(50)
    assert car.state().gear == 3
    with pytest.raises(RunError, match="OneGear must return a gear from 1 to 5, got 9"):
        sedan(subsystems={"shift": OneGear(9)}).tick()


def test_cars_of_every_kind_in_one_session_drive_as_they_do_alone():
    changes = [{}, {"tire": {"user": LinearTire()}}, {"tire": {"model": "lugre"}}, {}]
    cars = make_vec_session([{"base": "generic_sedan", **change} for change in changes])
    alone = [sedan(**change) for change in changes]
    for session in (cars, *alone):
        session.set_input(CmdL6(5, 0.1))
        session.tick(30)
    assert cars.state() == [car.state() for car in alone]


def test_a_class_that_cannot_be_used_is_refused_by_name():
    with pytest.raises(InputError, match="negative cornering stiffness"):
        sedan(tire={"user": LinearTire(-60000)})
    with pytest.raises(InputError, match=r"linear.cornering_stiffness to about 6e\+05"):
        sedan(tire={"user": LinearTire(6e5)})
    with pytest.raises(InputError, match="needs an engine with an automatic"):
        sedan(subsystems={"shift": OneGear(1)}, gearbox={"automatic": False})
    with pytest.raises(RunError, match="BrokenTire must return 2 or 3 finite numbers"):
        drive(sedan(tire={"user": BrokenTire()}))


@pytest.mark.parametrize(
    ("springs", "words"),
    [
        (Springs(-30000), r"front_left wheel -3e\+04 N/m .* must rise with travel"),
        (Springs(damping=-3000), r"-3e\+03 N s/m: its force must rise"),
        (Springs(damping=3e5), "keep substep_dt under 0.00012"),
        (Springs, r"an object, such as Springs\(\)"),
    ],
)
def test_a_suspension_that_would_throw_the_car_over_is_refused(springs, words):
    with pytest.raises(InputError, match=f"subsystems.suspension: .*{words}"):
        sedan("L3", subsystems={"suspension": springs})


def test_a_state_that_a_snapshot_would_lose_is_refused():
    class Unrestored(FrontDrive):
        def get_state(self):
            return {0: 12.5}

    class Keyed(Unrestored):
        def set_state(self, state):
            self.state = state

    with pytest.raises(InputError, match="both get_state"):
        sedan(subsystems={"drivetrain": Unrestored()})
    with pytest.raises(RunError, match="Keyed must return a list of numbers from get_state"):
        sedan(subsystems={"drivetrain": Keyed()}).snapshot()


def test_a_scenario_lists_its_class_and_its_bag_runs_it_only_with_consent(tmp_path):
    shutil.copy(Path(__file__).with_name("own_parts.py"), tmp_path)
    model = {"base": "generic_sedan", "tire": {"user": {"class": "own_parts:LinearTire"}}}
    file = write_scenario(
        tmp_path, one_car({"model": model, "start": {"speed": 5}}, duration_s=0.3)
    )
    assert "tire.user: runs the Python class" in vdsim("check", file).stdout
    alone = write_scenario(tmp_path, model, "car.yaml")
    assert "tire.user: runs the Python class" in vdsim("check", alone).stdout
    assert vdsim("run", file, "--record", tmp_path / "bag").returncode == 0
    assert "--run-code" in vdsim("replay", tmp_path / "bag", "--resimulate").stderr
