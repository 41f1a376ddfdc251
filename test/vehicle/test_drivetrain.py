import itertools

import numpy as np
import pytest

from vdsim_ros import CmdL4, CmdL6, load_vehicle, make_sim_session
from vdsim_ros.vehicle.powertrain.drivetrain import biased_split

RIGHT_ON_ICE = {"patches": [{"y1": 0, "mu": 0.1}]}


def sedan(world=None, level="L2", **change):
    return make_sim_session({"base": "generic_sedan", **change}, level=level, world=world)


def launch(kind, world=RIGHT_ON_ICE, **settings):
    """The speed after 1.5 s of throttle, and each wheel's mean drive torque and last spin."""
    car = sedan(world, differential={"type": kind, **settings})
    car.set_input(CmdL4(throttle=0.6))
    torques = []
    for _ in range(150):
        car.tick()
        torques.append([wheel.drive_torque for wheel in car.wheels()])
    return car.state().vx, np.mean(torques, axis=0), [wheel.spin for wheel in car.wheels()]


def test_the_limited_slip_example():
    assert biased_split(0.5, 1.3, 20, 10) == pytest.approx(0.325)
    assert biased_split(0.5, 1.3, 12, 10) == 0.5


@pytest.mark.parametrize(
    ("axles", "shares"), [("front", [1, 0]), ("rear", [0, 1]), ("4w", [0.45, 0.55])]
)
def test_each_differential_has_its_own_behaviour_on_split_friction(axles, shares):
    slow, torques, spins = launch(f"open_{axles}")
    assert torques / torques.sum() == pytest.approx(np.repeat(shares, 2) / 2)
    fast, biased, held_spins = launch(f"limited_slip_{axles}")
    assert fast > 1.5 * slow
    assert max(held_spins) / fast < max(spins) / slow / 2
    for left in (0, 2):
        if shares[left // 2]:
            assert biased[left] > 2 * biased[left + 1]
        else:
            assert biased[left] == biased[left + 1] == 0


def test_the_three_splits_share_the_torque():
    splits = {"front_rear_split": 0.3, "front_left_right_split": 0.6, "rear_left_right_split": 0.2}
    _, torques, _ = launch("open_4w", None, **splits)
    assert torques / torques.sum() == pytest.approx([0.18, 0.12, 0.14, 0.56])


@pytest.mark.parametrize(
    ("bias", "world"),
    [
        ("front_bias", RIGHT_ON_ICE),
        ("rear_bias", RIGHT_ON_ICE),
        ("center_bias", {"patches": [{"x0": 2.5, "mu": 0.05}]}),
    ],
)
def test_each_bias_matters(bias, world):
    assert (
        launch("limited_slip_4w", world)[0]
        > 1.05 * launch("limited_slip_4w", world, **{bias: 1e6})[0]
    )


def test_twenty_wheels_share_the_drive_and_carry_the_weight():
    axles = {f"a{i}": {"x": 4.5 - i, "steered": i < 3} for i in range(10)}
    car = make_sim_session(
        {
            "mass": 8000,
            "inertia": {"roll": 5e3, "pitch": 6e4, "yaw": 6e4},
            "axles": axles,
            "drive": "n_wheel",
        }
    )
    assert [wheel.fz for wheel in car.wheels()] == pytest.approx([8000 * 9.81 / 20] * 20)
    car.set_input(CmdL4(throttle=1))
    car.tick(200)
    torques = [wheel.drive_torque for wheel in car.wheels()]
    assert torques[0] > 50 and torques == pytest.approx([torques[0]] * 20)


def test_an_undriven_cart_ignores_the_throttle():
    cart = make_sim_session("cart")
    cart.set_input(CmdL4(throttle=1))
    cart.tick(200)
    assert cart.state().x == pytest.approx(0, abs=1e-12)


def test_acceleration_in_gear_matches_the_rigid_driveline():
    flat = {"curve_speed": [0, 1], "curve_torque": [1, 1], "damping_full": 0}
    lossless = {"aero": {"area": 0}, "tire": {"rolling_resistance": 0}}
    car = sedan(engine=flat, gearbox={"automatic": False}, **lossless)
    car.set_input(CmdL4(throttle=1, gear=3))
    car.tick(400)
    ratio = 1.5 * 4 / 0.32
    expected = 250 * ratio / (1500 + 4 * 1.2 / 0.32**2 + 0.25 * ratio**2)
    state = car.state()
    assert state.ax == pytest.approx(expected, rel=0.005)  # the tyres slip by 4 %
    slip = state.engine_speed - 6 * car.wheels()[2].spin
    assert slip == pytest.approx(state.clutch_torque / 10)


def test_the_limiter_holds_top_speed_and_a_clutch_of_no_strength_drives_nothing():
    car = sedan(gearbox={"clutch_strength": 0})
    car.set_input(CmdL4(throttle=1))
    car.tick(300)
    assert (car.state().engine_speed, car.state().vx) == pytest.approx((650, 0))


def test_a_manual_shift_is_spent_in_neutral():
    car = sedan(gearbox={"automatic": False, "switch_time_s": 0.5})
    car.set_input(CmdL4(throttle=1, gear=1))
    car.tick(800)
    assert car.state().gear == 1
    car.set_input(CmdL4(throttle=1, gear=2))
    gears = [car.tick() or car.state().gear for _ in range(60)]
    assert gears == [0] * 50 + [2] * 10


def shifts(car, command, seconds):
    car.set_input(command)
    gears = [car.tick(10) or car.state().gear for _ in range(10 * seconds)]
    return [gear for gear, _ in itertools.groupby(gear for gear in gears if gear)]


@pytest.mark.parametrize("vehicle", ["generic_sedan", "carrier_8x8"])
@pytest.mark.parametrize("grade", [0, 0.04, 0.08, 0.12, 0.2, 0.3])
def test_the_automatic_does_not_hunt(vehicle, grade):
    car = make_sim_session(vehicle, world={"grade": grade})
    commands = [
        *(CmdL4(throttle=pedal) for pedal in (0.3, 0.5, 0.7, 1.0)),
        *(CmdL6(speed) for speed in range(4, 34, 3)),
    ]
    for command in commands:
        car.reset()
        order = shifts(car, command, 120)
        turns = sum(
            a < b > c or a > b < c for a, b, c in zip(order, order[1:], order[2:], strict=False)
        )
        assert turns <= 1, (command, order)


def test_the_automatic_uses_every_gear_up_and_down():
    car = sedan()
    assert shifts(car, CmdL4(throttle=1), 90) == [1, 2, 3, 4, 5]
    assert shifts(car, CmdL4(throttle=0.05, brake=0.07), 60) == [5, 4, 3, 2, 1]
    shifts(car, CmdL4(throttle=1), 90)
    assert shifts(car, CmdL4(brake=0.1), 60) == [5, 1]


def test_brakes_can_lock_every_wheel_and_the_handbrake_only_the_rear():
    for command, locked in ((CmdL4(brake=1), [1, 1, 1, 1]), (CmdL4(handbrake=1), [0, 0, 1, 1])):
        car = sedan()
        car.reset({"vx": 25})
        car.set_input(command)
        car.tick(150)
        assert [wheel.spin == 0 for wheel in car.wheels()] == locked and car.state().vx > 5


def test_an_electric_drive_is_limited_by_power_and_gives_energy_back():
    lossless = {
        "aero": {"area": 0},
        "tire": {"rolling_resistance": 0},
        "engine": {"damping_full": 0, "max_power": 30e3},
    }
    params = load_vehicle({"base": "formula_student", **lossless})
    car = make_sim_session(params)
    car.set_input(CmdL4(throttle=1))
    car.tick(400)
    fast = car.state()
    assert fast.gear == 1 and fast.engine_torque * fast.engine_speed == pytest.approx(
        30e3, rel=0.001
    )
    car.set_input(CmdL4())
    car.tick(3000)
    slow, mass = car.state(), 280 + (4 * 0.2 + 0.04 * 3.8**2) / 0.23**2
    assert fast.drive_energy - slow.drive_energy == pytest.approx(
        mass * (fast.vx**2 - slow.vx**2) / 2, rel=0.01
    )
    assert slow.vx < fast.vx - 3
