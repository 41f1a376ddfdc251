import numpy as np
import pytest
from helpers import Sim, one_car

from vdsim_ros import CascadeGains, CmdL4, CmdL5, CmdL6, make_sim_session
from vdsim_ros.core.settings import dump


def test_the_defaults_are_the_guides_and_the_sedan_uses_them():
    gains = dump(make_sim_session("generic_sedan").cascade_gains())
    assert gains == dump(CascadeGains())
    assert list(gains["vx"].values()) == [0.8, 0.2, 3.0, 3.5]
    assert list(gains["ax"].values())[:5] == [0.4, 0.6, 0.0, 0.1, 2.5]
    assert list(gains.values())[2:] == [1.5, 0.4, 0.15, 0.05]


def test_the_first_pedal_is_what_the_equations_give():
    car = make_sim_session("generic_sedan")
    car.set_cascade_gains({"ax": {"unit_accel": 100}})  # no scaling
    car.set_input(CmdL6(speed=1))
    car.tick()
    wanted = 0.8 * 1
    assert car.state().throttle == pytest.approx(0.4 * wanted + 0.6 * wanted * 0.01 + 0.1 * wanted)


@pytest.mark.parametrize("lagging", [False, True])
@pytest.mark.parametrize("level", ["K", "L3"])
@pytest.mark.parametrize(
    "vehicle", ["generic_sedan", "racer_1to10", "formula_student", "carrier_8x8"]
)
def test_every_vehicles_gains_settle_without_a_limit_cycle(vehicle, level, lagging):
    car = make_sim_session(
        vehicle, level=level, actuator=f"actuator.{vehicle}" if lagging else None
    )
    for speed in (12, 3):
        car.set_input(CmdL6(speed, yaw_rate=0.1))
        car.tick(4000)
        states = [car.tick(5) or car.state() for _ in range(100)]
        assert [state.vx for state in states] == pytest.approx([speed] * 100, abs=0.05)
        assert [state.yaw_rate for state in states] == pytest.approx([0.1] * 100, abs=0.005)
    car.reset({"vx": 15})
    car.set_input(CmdL5(-2))
    car.tick(400)
    assert [car.tick(5) or car.state().ax for _ in range(20)] == pytest.approx([-2] * 20, abs=0.5)


@pytest.mark.parametrize("lagging", [False, True])
@pytest.mark.parametrize(
    ("vehicle", "rise_s"),
    [("racer_1to10", 1), ("f1tenth", 1), ("formula_student", 1.5), ("carrier_8x8", 5)],
)
def test_a_vehicles_own_gains_reach_a_speed_soon_and_hardly_overshoot(vehicle, rise_s, lagging):
    car = make_sim_session(vehicle, actuator=f"actuator.{vehicle}" if lagging else None)
    car.set_input(CmdL6(speed=3))
    speeds = np.array([car.tick(5) or car.state().vx for _ in range(300)])
    assert speeds[: round(20 * rise_s) - 1].max() > 0.9 * 3 and speeds.max() < 1.05 * 3
    assert speeds[round(60 * rise_s) - 1 :] == pytest.approx(3, rel=0.02)


def arrivals(count=3000, **options):
    """For each tick, the number of the command that the steering shows."""
    car = make_sim_session("generic_sedan", **options)
    return np.array(
        [
            car.set_input(CmdL4(steer=k / 1e4)) or car.tick() or round(car.state().steer * 1e4)
            for k in range(count)
        ]
    )


def test_network_delay_and_reaction_time_shift_commands():
    assert (np.arange(3000) - arrivals(network={"delay_s": 0.07}))[10:].tolist() == [7] * 2990
    assert (np.arange(100) - arrivals(100, reaction_time_s=0.15))[20:].tolist() == [15] * 80


def test_jitter_keeps_the_delay_and_the_order():
    taken = arrivals(network={"delay_s": 0.1, "jitter_s": 0.01})
    age = (np.arange(3000) - taken)[20:]
    assert (np.diff(taken) >= 0).all() and age.std() > 0.5
    assert age.mean() == pytest.approx(10, abs=0.5)


def test_a_lost_command_holds_the_last():
    assert np.mean(np.diff(arrivals(network={"drop_rate": 0.3})) == 0) == pytest.approx(
        0.3, abs=0.03
    )


def test_a_gear_change_does_not_floor_the_throttle():
    sim = Sim(one_car({"actuator": "actuator.generic_sedan", "start": {"speed": 5}}))
    states = [sim.drive(0.05, steer=0, accel=0.8) for _ in range(300)][40:]
    assert states[-1].gear > states[0].gear
    assert max(state.throttle for state in states) < 0.65  # a loop that chased the gap gives 0.77


@pytest.mark.parametrize("lagging", [False, True])
@pytest.mark.parametrize(
    "vehicle", ["generic_sedan", "f1tenth", "formula_student_2m", "carrier_8x8"]
)
@pytest.mark.parametrize(
    ("speed", "accel", "grade"), [(19, -6, 0), (14, -2, -0.1), (-2, -0.5, 0.05)]
)
def test_a_commanded_acceleration_is_met_within_two_percent(vehicle, lagging, speed, accel, grade):
    actuator = f"actuator.{vehicle.removesuffix('_2m')}" if lagging else None
    car = make_sim_session(vehicle, actuator=actuator, world={"grade": grade})
    car.reset({"vx": speed})
    car.set_input(CmdL5(accel))
    car.tick(220 if lagging else 50)
    found = [car.tick(5) or np.sign(speed) * car.state().ax for _ in range(10)]
    assert found == pytest.approx([accel] * 10, rel=0.02)
    car.tick(600)
    assert car.state().vx == 0


def test_a_commanded_acceleration_of_zero_holds_the_speed():
    car = make_sim_session("generic_sedan")
    car.reset({"vx": 13.89})
    car.set_input(CmdL5(0))
    assert [car.tick(10) or car.state().vx for _ in range(50)] == pytest.approx(
        [13.89] * 50, abs=0.02
    )
