"""Each wheel's own brake, drive and speed sensor."""

import math

import numpy as np
import pytest
from helpers import one_car

import vdsim_ros as vdsim
from vdsim_ros import CmdL1, CmdL2, CmdL3, CmdL4, make_sim_session
from vdsim_ros.core.errors import SettingError

VALVE = {"brake": {"dead_time_s": 0.05, "tau_s": 0.1}}


class Lag:
    def __init__(self):
        self.value = 0.0

    def step(self, u, dt):
        self.value += (u - self.value) * dt / 0.1
        return self.value


def rolling(actuator=None, speed=30, vehicle="generic_sedan", **options):
    car = make_sim_session(vehicle, actuator=actuator, **options)
    car.reset({"vx": speed})
    return car


def torques(car, command, ticks, kind="brake_torque"):
    car.set_input(command)
    return np.array(
        [car.tick() or [abs(getattr(w, kind)) for w in car.wheels()] for _ in range(ticks)]
    )


@pytest.mark.parametrize("kind", ["brake", "throttle"])
def test_a_released_wheel_lags_by_itself_and_leaves_the_other_alone(kind):
    given, read = ("brake_torque",) * 2 if kind == "brake" else ("motor_torque", "drive_torque")
    car = rolling({kind: VALVE["brake"]}, speed=10)
    torques(car, CmdL1(**{given: [0, 0, 300, 300]}), 150, read)
    after = torques(car, CmdL1(**{given: [0, 0, 0, 300]}), 50, read)
    waited = np.maximum(np.arange(1, 51) * 0.01 - 0.05, 0)
    assert after[:, 2] == pytest.approx(300 * np.exp(-waited / 0.1), abs=0.01)
    assert after[:, 3] == pytest.approx(300, abs=0.01)


@pytest.mark.parametrize(
    "options",
    [
        {"actuator": "actuator.generic_sedan"},
        {"actuator": {"brake": {"rate_limit": 0.5, "backlash": 0.01}}},
        {"actuator": {"brake": {"user": Lag()}}},
        {"network": {"delay_s": 0.1}},
    ],
)
def test_no_wheel_passes_its_command_when_another_is_released(options):
    car = rolling(**options)
    before = torques(car, CmdL1(brake_torque=[600, 600, 0, 0]), 220)
    after = torques(car, CmdL1(brake_torque=[0, 600, 0, 0]), 120)
    assert after.max() <= 600.1 and after[:, 1].min() > 340  # the dead zone is the sum's
    assert after[0, 0] > 0.85 * before[-1, 0] and after[-1, 0] < 1


@pytest.mark.parametrize(
    "channel",
    [
        {"dead_zone": 0.05, "dead_time_s": 0.0234, "tau_s": 0.05, "backlash": 0.02},
        {"rate_limit": 0.4, "out_max": 0.15, "out_min": 0.01, "gain": 0.9},
        {"natural_frequency": 30, "damping_ratio": 0.3, "rate_limit": 2},
        {"thermal": {"heat_coeff": 300}, "user": Lag()},
    ],
)
def test_a_steady_split_shares_out_what_the_channel_makes_of_the_sum(channel):
    split = np.array([0.5, 0.1, 0.15, 0.25])
    by_wheel, summed = rolling({"brake": channel}), rolling({"brake": channel})
    for total in (2000, 700, 0, 1200):
        got = torques(by_wheel, CmdL1(brake_torque=total * split), 30)
        wanted = torques(summed, CmdL2(brake_torque=total), 30).sum(axis=1)
        # Heat depends on the speed, which the two splits change a little differently.
        assert got == pytest.approx(
            np.outer(wanted, split), rel=5e-3 if "user" in channel else 1e-9, abs=1e-6
        )


def test_taking_over_from_the_pedal_makes_no_jump():
    car = rolling(VALVE)
    before = torques(car, CmdL4(brake=0.2), 100)[-1]
    after = torques(car, CmdL1(brake_torque=[0, *before[1:]]), 30)
    assert after[:5] == pytest.approx(np.tile(before, (5, 1)), rel=1e-3)
    assert after[-1] == pytest.approx([before[0] * math.exp(-2.5), *before[1:]], rel=1e-3)


def test_a_negative_torque_waits_for_the_network_too():
    found = torques(rolling(network={"delay_s": 0.1}), CmdL2(-100), 12, "drive_torque").sum(axis=1)
    assert found[9] != pytest.approx(100) and found[10] == pytest.approx(100)


def test_a_session_can_change_to_a_vehicle_with_more_wheels():
    weak = {"brake": {"tau_s": 0.1, "wheels": {"rear_left": {"gain": 0.5}}}}
    vehicles, command = ["diff_drive", "generic_sedan"], [CmdL4(0.5), CmdL4(brake=0.3)]
    changed = vdsim.make_vec_session("generic_sedan", num_envs=2, actuator=[None, weak])
    changed.set_input(CmdL1(brake_torque=[9, 0, 0, 0]))
    changed.tick()
    changed.set_vehicle(vehicles)
    fresh = vdsim.make_vec_session(vehicles, actuator=[None, weak])
    fresh.set_cascade_gains(changed.cascade_gains())
    for cars in (changed, fresh):
        cars.set_input(command)
        cars.tick(25)
        for _ in range(25):
            cars.tick()
    assert changed.wheels() == fresh.wheels() and changed.state()[0].vx > 0.4


def test_stuck_brakes_do_not_follow_a_new_split():
    car = rolling(faults=[{"type": "actuator_stuck", "channel": "brake", "start_s": 0.1}])
    torques(car, CmdL1(brake_torque=[600, 600, 0, 0]), 20)
    assert torques(car, CmdL1(brake_torque=[0, 0, 50, 0]), 5)[-1] == pytest.approx([600, 600, 0, 0])


@pytest.mark.parametrize("command", [CmdL4(brake=0.1), CmdL1(brake_torque=[320, 320, 120, 120])])
@pytest.mark.parametrize(
    ("fault", "value", "left"),
    [
        ("stuck", None, 0),
        ("gain", 0.5, 160),
        ("delay", 0.3, 0),
        ("lag", 0.2, 320 * (1 - 1 / math.e)),
    ],
)
def test_a_fault_can_strike_one_brake(command, fault, value, left):
    given = {"type": f"actuator_{fault}", "channel": "brake", "wheel": "front_left", "value": value}
    car = rolling(faults=[given | {"duration_s": 0.5}])
    found = torques(car, command, 60)
    assert found[19] == pytest.approx([left, 320, 120, 120], abs=1e-6)
    assert found[-1] == pytest.approx([320, 320, 120, 120])


@pytest.mark.parametrize("vehicle", ["generic_sedan", "formula_student_2m"])
def test_a_fault_can_cut_one_wheels_drive_under_the_pedal(vehicle):
    fault = {"type": "actuator_gain", "channel": "throttle", "wheel": "rear_left", "value": 0}
    car = rolling(speed=5, vehicle=vehicle, faults=[fault])
    car.set_input(CmdL4(throttle=0.3))
    car.tick(50)
    left, right = (wheel.drive_torque for wheel in car.wheels()[2:])
    assert right > 20 and left < 0.05 * right


def test_a_snapshot_holds_each_wheels_chain_and_sensor(tmp_path):
    odd = {"wheel_speed": {"teeth": 48, "wheels": {"rear_left": {"delay_s": 0.1}}}}
    cars = [rolling(VALVE, sensors=odd, network={"delay_s": 0.03}) for _ in range(2)]
    torques(cars[0], CmdL1(brake_torque=[600, 600, 0, 0]), 20)
    torques(cars[0], CmdL1(brake_torque=[0, 600, 900, 0]), 2)
    cars[0].snapshot().save(tmp_path / "s.npz")
    cars[1].restore(vdsim.Snapshot.load(tmp_path / "s.npz"))
    for _ in range(30):
        one, other = (car.tick() or (car.wheels(), car.measured_state()) for car in cars)
        assert one == other


@pytest.mark.parametrize(
    ("fault", "level", "words"),
    [
        ({"channel": "brake", "wheel": "front_lft"}, "L2", "front_left"),
        ({"channel": "steer", "wheel": "front_left"}, "L2", "channel brake or throttle"),
        ({"channel": "brake", "wheel": "front_left"}, "L1", "needs level L2 or L3"),
        ({"channel": "throttle", "wheel": "rear_left"}, "L2", "is not driven"),
        ({"channel": "brake", "wheel": "rear_left"}, "L2", "has no brake"),
    ],
)
def test_a_fault_on_a_wheel_that_cannot_have_it_is_refused(fault, level, words):
    model = {"base": "generic_sedan", "differential": {"type": "open_front"}}
    model["axles"] = {"rear": {"left": {"brake_torque": 0}}}
    faults = [{"type": "actuator_stuck", **fault}]
    scenario = one_car({"level": level, "model": model}, faults=faults)
    with pytest.raises(SettingError, match=f"faults.0.wheel.*{words}"):
        vdsim.run_scenario(scenario)


def test_a_throttle_that_drives_nothing_takes_no_fault_and_no_setting_in_silence(caplog):
    faults = [{"type": "actuator_stuck", "channel": "throttle"}]
    result = vdsim.run_scenario(one_car({"model": "cart"}, faults=faults, duration_s=0.1))
    assert not result.passed and "ego has no drive" in caplog.text
    own = {"throttle": {"wheels": {"front_left": {"gain": 0.5}, "rear_left": {"gain": 0.5}}}}
    vdsim.run_scenario(one_car({"model": "formula_student_2m", "actuator": own}, duration_s=0.1))
    assert "front_left.gain has no effect: on ego, no motor drives that wheel" in caplog.text


def test_every_car_of_a_session_must_have_what_a_fault_names():
    faults = [{"type": "actuator_stuck", "channel": "steer"}]
    with pytest.raises(SettingError, match=r"faults\.0\.channel"):
        vdsim.make_vec_session(["generic_sedan", "diff_drive"], faults=faults)
    cars = vdsim.make_vec_session("generic_sedan", num_envs=2, faults=faults)
    with pytest.raises(SettingError, match=r"faults\.0\.channel"):
        cars.set_vehicle(["f1tenth", "diff_drive"])
    assert [len(wheels) for wheels in cars.wheels()] == [4, 4]


@pytest.mark.parametrize(
    ("level", "names", "failed"),
    [
        ("K", ["front_left_brake"], ["level_limit"]),
        ("L1", ["front_left_brake"], ["level_limit"]),
        ("L1", ["front_right_wheel"], ["level_limit"]),
        ("L1", ["front_left_brake", "front_right_brake"], []),
        ("L2", ["front_left_brake"], []),
    ],
)
def test_uneven_torques_pass_the_limit_of_a_level_with_no_left_and_right(
    level, names, failed, caplog
):
    command = {"steer": 0} | dict.fromkeys(names, 300)
    scenario = one_car({"level": level, "start": {"speed": 20}}, duration_s=1)
    result = vdsim.run_scenario(scenario, controller=lambda car: command)
    assert [check.type for check in result.checks if not check.passed] == failed
    cars = vdsim.make_vec_session("generic_sedan", level=["L2", level])
    cars.set_input_array(names, [[300] * len(names)] * 2)
    assert caplog.text.count("only at level L2 or L3") == 2 * len(failed)


def spins(car, ticks):
    """The measured and the true ones, by tick and wheel."""
    rows = [
        car.tick() or (car.measured_state().wheel_speed, [wheel.spin for wheel in car.wheels()])
        for _ in range(ticks)
    ]
    return np.array(rows).transpose(1, 0, 2)


@pytest.mark.parametrize(
    ("fault", "value"), [("outage", None), ("freeze", None), ("bias", 3), ("delay", 0.1)]
)
def test_a_fault_can_strike_one_wheels_sensor(fault, value):
    given = {"type": f"sensor_{fault}", "sensor": "wheel_speed", "wheel": "rear_left"}
    car = rolling(faults=[given | {"value": value, "start_s": 0.1, "duration_s": 0.5}])
    car.set_input(CmdL4(brake=0.2))
    measured, true = spins(car, 70)
    own = true[:, 2]
    wanted = {"outage": 0, "freeze": own[9], "bias": own[40] + 3, "delay": own[30]}[fault]
    assert measured[40, 2] == pytest.approx(wanted)
    assert (measured[:, [0, 1, 3]] == true[:, [0, 1, 3]]).all() and measured[-1, 2] == own[-1]


@pytest.mark.parametrize("direction", [1, -1])
def test_a_toothed_ring_is_exact_at_speed_and_coarse_near_rest(direction):
    car = rolling(speed=5 * direction, sensors={"wheel_speed": {"teeth": 48}})
    car.set_input(CmdL2(brake_torque=500))
    measured, true = spins(car, 520)[:, :, 0] * direction
    assert measured[10:100] == pytest.approx(true[10:100], rel=0.005)
    slow = measured[(true > 0.8) & (true < 2)]  # a tooth takes 7 to 16 ticks
    assert len(set(slow)) < len(slow) / 3
    stop = np.argmax(true == 0)
    assert stop and (measured[stop + 21 :] == 0).all()


@pytest.mark.parametrize("command", [CmdL3(1e5), CmdL2(1e5), CmdL1([0, 0, 5e4, 5e4])])
def test_torques_and_forces_are_held_to_the_engines_power_and_use_its_energy(command):
    engine = {"type": "electric", "max_power": 30e3, "damping_full": 0}
    car = rolling(speed=20, vehicle={"engine": engine, "gearbox": {"final_drive": 6}})
    car.set_input(command)
    car.tick(100)
    assert sum(w.drive_torque * w.spin for w in car.wheels()) == pytest.approx(30e3, rel=1e-3)
    assert car.state().drive_energy == pytest.approx(30e3, rel=1e-3)


def test_a_torque_gives_what_the_best_gear_does_and_only_an_engines_drag_backward():
    pedal, forced = rolling(speed=25), rolling(speed=25)
    full = torques(pedal, CmdL4(throttle=1), 50, "drive_torque")[-1].sum()
    assert torques(forced, CmdL2(1e4), 50, "drive_torque")[-1].sum() == pytest.approx(full, rel=0.1)
    assert 100 < torques(forced, CmdL2(-1e4), 5, "drive_torque")[-1].sum() < 0.12 * 650 * 8


def test_the_guides_plant_and_direct_session_take_any_torque():
    car = vdsim.make_direct_control_session("generic_sedan")
    car.reset({"vx": 45})
    assert torques(car, CmdL1([0, 0, 900, 900]), 3, "drive_torque")[-1].sum() == pytest.approx(1800)
    plant = vdsim.VDSimPlant()
    plant.reset([0, 0, 0, 45, 0, 0])
    assert [plant.step([0, 6000]) for _ in range(30)][-1]["ax"] > 3
