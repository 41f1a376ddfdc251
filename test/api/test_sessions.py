import copy
import json
import math
import os
import subprocess
import sys

import numpy as np
import pytest

import vdsim_ros as vdsim
from vdsim_ros import VDSimPlant
from vdsim_ros.plant.truth_feeds import SUMMARY_FIELDS, WHEEL_FIELDS

VP, TP = vdsim.load_vehicle("generic_sedan"), vdsim.load_tire("generic_sedan")


class Smoother:
    """A user stage with memory."""

    def __init__(self, share=0.01):
        self.share, self.value = share, 7.0

    def step(self, u, dt):
        self.value += self.share * (u - self.value)
        return self.value

    def reset(self):
        self.value = 0.0

    def get_state(self):
        return [self.value]

    def set_state(self, state):
        (self.value,) = state


class Constant:
    def __init__(self, value):
        self.value = value

    def step(self, u, dt):
        return self.value


TRAJECTORY = """
import json, math, sys
import vdsim_ros as vdsim
class Identity:
    def step(self, u, dt): return u
found = []
for level, user in (("K", None), ("L1", None), ("L2", None), ("L3", None), ("L3", Identity())):
    actuator = {"preset": "actuator.generic_sedan", "steer": {"user": user}, "brake": {"thermal": {}, "user": user}}
    car = vdsim.make_sim_session("generic_sedan", level=level, actuator=actuator, sensors="sensors.standard",
        network={"delay_s": 0.02, "jitter_s": 0.01}, world={"roughness": "B", "grade": 0.02})
    car.reset({"vx": 12})
    for tick in range(1000):
        car.set_input(vdsim.CmdL6(18 if tick < 600 else 8, 0.03 * math.sin(tick / 50)))
        car.tick()
    car.restore(car.snapshot())
    found.append([*car.state()[:15], *car.measured_state()[:8]])
print(json.dumps(found))
"""


def test_compiled_and_interpreted_kernels_agree_also_with_an_identity_stage():
    assert isinstance(VDSimPlant()._simulation.states.data, np.ndarray), "numba is not at work"
    runs = [
        json.loads(
            subprocess.check_output(
                [sys.executable, "-c", TRAJECTORY], env=os.environ | {"VDSIM_INTERPRET": flag}
            )
        )
        for flag in "01"
    ]
    assert np.array(runs[0]) == pytest.approx(np.array(runs[1]), abs=1e-9, rel=0)
    assert runs[0][3] == runs[0][4] and runs[0][3][1] > 100


def test_the_plant_reports_the_centre_of_mass_and_a_negative_force_never_reverses():
    plant = VDSimPlant(config="generic_sedan.yaml", level="L3", control_dt=0.01, substep_dt=0.001)
    obs = plant.reset([1, 2, 7, 15, 0.1, 0.2])
    assert list(obs) == [
        "X",
        "Y",
        "psi",
        "vx",
        "vy",
        "r",
        "ax",
        "ay",
        "beta",
        "roll",
        "pitch",
        "delta_rw",
        "wheel",
    ]
    assert list(obs.values())[:6] == pytest.approx([1, 2, 7, 15, 0.1, 0.2])
    assert [list(wheel) for wheel in obs["wheel"]] == [
        ["Fx", "Fy", "Fz", "alpha", "kappa", "mu"]
    ] * 4
    for _ in range(1500):
        obs = plant.step([0, -5000])
    assert obs["vx"] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(("channel", "force"), [("throttle", 3000), ("brake", -3000)])
def test_the_plants_force_goes_through_the_pedal_channels(channel, force):
    lossless = {"aero": {"area": 0}, "tire": {"rolling_resistance": 0}}
    plant = VDSimPlant(lossless, actuator={channel: {"dead_time_s": 0.2, "tau_s": 0.5}})
    plant.reset([0, 0, 0, 10, 0, 0])
    found = [plant.step([0, force])["ax"] for _ in range(70)]
    full = force / (1500 + 4 * 1.2 / 0.32**2)
    assert abs(found[19]) < 1e-9 and found[69] == pytest.approx(full * -math.expm1(-1), rel=0.01)
    capped = VDSimPlant(
        lossless, actuator={channel: {"tau_s": 0.001}}, drive_torque_ref=480, brake_torque_ref=480
    )
    capped.reset([0, 0, 0, 10, 0, 0])
    assert [capped.step([0, force]) for _ in range(50)][-1]["ax"] == pytest.approx(
        full / 2, rel=0.01
    )


def test_wheel_torques_keep_their_split_through_the_pedals_and_regeneration_skips_them():
    options = vdsim.DirectControlSessionOptions()
    options.actuator.throttle.dead_time_s = 0.1
    car = vdsim.make_direct_control_session(VP, TP, "L2", options)
    car.reset({"vx": 10})
    car.set_input(vdsim.CmdL1(motor_torque=[100, 300, -50, 0]))
    car.tick(10)
    assert [wheel.drive_torque for wheel in car.wheels()] == [0, 0, -50, 0]
    car.set_input(vdsim.CmdL1())
    car.tick(5)
    assert [wheel.drive_torque for wheel in car.wheels()] == pytest.approx([100, 300, 0, 0])


def test_total_torques_are_shared_as_the_vehicle_shares_them():
    car = vdsim.make_sim_session(VP)
    car.set_input(vdsim.CmdL2(drive_torque=600, brake_torque=88))
    car.tick()
    assert np.array(car.wheels())[:, 10:12] == pytest.approx(
        np.array([[0, 32], [0, 32], [300, 12], [300, 12]])
    )


@pytest.mark.parametrize("reaction", [0, 0.1])
def test_the_top_rungs_follow_a_curvature_and_a_closed_path(reaction):
    circle = [(30 * math.sin(a), 30 - 30 * math.cos(a)) for a in np.linspace(0, math.tau, 100)]
    car = vdsim.make_sim_session(VP, reaction_time_s=reaction)
    car.set_input(vdsim.CmdL7(speed=6, curvature=1 / 30))
    car.tick(3000)
    assert car.state().yaw_rate / car.state().vx == pytest.approx(1 / 30, rel=0.01)
    car.set_input(vdsim.CmdL8(speed=6, path=circle))
    car.tick(8000)
    assert (
        math.hypot(car.state().x, car.state().y - 30) == pytest.approx(30, abs=0.1)
        and car.state().vx > 5.9
    )


def test_a_user_stage_is_copied_for_each_environment_reset_and_saturated():
    prototype = Smoother()
    cars = vdsim.make_vec_session(
        VP, actuator={"steer": {"user": prototype}, "throttle": {"user": Constant(5)}}, num_envs=2
    )
    cars.set_input([vdsim.CmdL4(steer=0.1), vdsim.CmdL4(steer=-0.2)])
    cars.tick()
    assert [state.steer for state in cars.state()] == pytest.approx(
        np.array([0.1, -0.2]) * (1 - 0.99**10)
    )
    assert (prototype.value, cars.state()[0].throttle) == (7.0, 1.0)
    with pytest.raises(TypeError, match=r"step\(u, dt\)"):
        VDSimPlant(actuator={"steer": {"user": object()}})
    with pytest.raises(RuntimeError, match="must return a finite number"):
        VDSimPlant(actuator={"steer": {"user": Constant(math.nan)}}).step([0, 0])


def test_each_environment_is_the_single_session_with_its_own_settings_and_seed():
    vehicles, actuators = (
        [VP, "carrier_8x8", VP],
        [None, {"steer": {"user": Smoother()}}, "actuator.generic_sedan"],
    )
    cars = vdsim.make_vec_session(
        vehicles, level=["L3"], sensors="sensors.noisy", actuator=actuators, seed=5
    )
    cars.set_input([vdsim.CmdL6(8, 0.1)])
    cars.tick(300)
    for index in range(3):
        car = vdsim.make_sim_session(
            vehicles[index], None, "L3", "sensors.noisy", actuators[index], 5 + index
        )
        car.set_input(vdsim.CmdL6(8, 0.1))
        car.tick(300)
        assert (car.state(), car.measured_state()) == (
            cars.state()[index],
            cars.measured_state()[index],
        )
    cars.reset(only=[1])
    assert [state.t for state in cars.state()] == [3, 0, 3]
    cars.reset([0, 0, 0, 5, 0, 0], seed=np.arange(3), only=np.array([False, False, True]))
    cars.tick(np.int64(100))
    assert [(state.t, round(state.vx / 5)) for state in cars.state()][1:] == [(1, 0), (1, 1)]
    with pytest.raises(ValueError, match="from 0 to 2"):
        cars.reset(only=[9])
    with pytest.raises(TypeError, match="snapshot"):
        copy.deepcopy(cars)


def test_gains_are_checked_copied_and_kept():
    cars, gains = vdsim.make_vec_session(VP, TP, num_envs=2), vdsim.CascadeGains()
    gains.vx.kp = 1.2
    cars.set_cascade_gains([gains])
    for gains.vx.kp in (-1, math.nan):
        with pytest.raises(ValueError, match=r"vx\.kp"):
            cars.set_cascade_gains([vdsim.CascadeGains(), gains])
    cars.set_vehicle([{"mass": 1400}, {"mass": 1600}])
    assert [each.vx.kp for each in cars.cascade_gains()] == [1.2, 1.2]
    assert [sum(w.fz for w in wheels) / 9.81 for wheels in cars.wheels()] == pytest.approx(
        [1400, 1600]
    )
    with pytest.raises(AttributeError):
        gains.vx.pk = 1


def test_a_bad_command_changes_nothing():
    cars = vdsim.make_vec_session(VP, num_envs=2)
    for commands in (
        [vdsim.CmdL4(steer=0.1), vdsim.CmdL6(math.nan)],
        [vdsim.CmdL4(steer=0.1)] * 3,
        vdsim.CmdL1([1, 2], steer=0.1),
    ):
        with pytest.raises(ValueError, match="must"):
            cars.set_input(commands)
    cars.tick()
    assert cars.state()[0].steer == 0
    with pytest.raises(ValueError, match="finite"):
        VDSimPlant().step([math.inf, 0])


def busy_session(level="L3"):
    sensors = {"preset": "sensors.noisy", "sensor_delay_s": 0.05, "gnss_vel": {"lag_tau_s": 0.15}}
    actuator = {
        "preset": "actuator.generic_sedan",
        "steer": {"friction": {}},
        "brake": {"user": Smoother(), "thermal": {}},
    }
    network = {"delay_s": 0.03, "jitter_s": 0.01, "drop_rate": 0.2}
    return vdsim.make_sim_session(
        VP,
        TP,
        level,
        sensors,
        actuator,
        network=network,
        world={"roughness": "C"},
        reaction_time_s=0.1,
    )


def test_a_snapshot_replays_bit_for_bit_also_from_a_file(tmp_path):
    def onward(car):
        return [car.tick(7) or (car.state(), car.measured_state(), car.wheels()) for _ in range(40)]

    car = busy_session()
    car.reset({"vx": 15}, seed=3)
    for speed, ticks in ((5, 150), (12, 3)):
        car.set_input(vdsim.CmdL8(speed, [(0, 0), (50, 5), (200, -20)]))
        car.tick(ticks)
    snapshot = car.snapshot()
    expected = onward(car)
    car.restore(snapshot)
    assert onward(car) == expected and snapshot.version == 1
    snapshot.save(tmp_path / "car.npz")
    fresh = busy_session()
    fresh.restore(vdsim.Snapshot.load(tmp_path / "car.npz"))
    assert onward(fresh) == expected


@pytest.mark.parametrize("ticks", [10, 20, 30, 40, 50], ids="taken at tick {}".format)
@pytest.mark.parametrize(
    "fault",
    [
        {"type": "friction", "value": 0.1},
        {"type": "command_delay", "value": 0.1},
        {"type": "actuator_gain", "channel": "brake", "wheel": "front_left", "value": 0},
        {"type": "sensor_delay", "sensor": "wheel_speed", "wheel": "rear_left", "value": 0.1},
        {"type": "sensor_outage", "sensor": "gnss_pos"},
        {"type": "sensor_freeze", "sensor": "scan"},
    ],
    ids=lambda fault: fault["type"],
)
def test_a_restored_snapshot_meets_its_faults_at_their_own_times(fault, ticks):
    def make():
        faults = [fault | {"start_s": 0.2, "duration_s": 0.2}]
        world = {"obstacles": [{"x": 20, "y": 0, "radius": 3}]}
        return vdsim.make_vec_session([VP, VP], faults=faults, world=world, lidars={"scan": {}})

    def onward(cars):
        return [
            cars.tick() or (cars.state(), cars.measured_state(), cars.scan("scan").tolist())
            for _ in range(60)
        ]

    cars = make()
    cars.tick(5)
    cars.reset({"vx": 10}, only=[1])
    cars.move([(0, 1, 0)], only=[0])
    cars.set_input([vdsim.CmdL4(throttle=1, steer=0.1), vdsim.CmdL4(brake=0.5)])
    cars.tick(ticks)
    snapshot = cars.snapshot()
    expected = onward(cars)
    for restored in (cars, make()):
        restored.restore(snapshot)
        assert onward(restored) == expected


def test_a_snapshot_that_does_not_fit_is_refused(tmp_path):
    with pytest.raises(ValueError, match="other vehicles"):
        busy_session("L2").restore(busy_session().snapshot())
    np.savez(tmp_path / "new.npz", format=2)
    with pytest.raises(ValueError, match="format 2"):
        vdsim.Snapshot.load(tmp_path / "new.npz")
    (tmp_path / "junk").write_text("junk")
    with pytest.raises(ValueError, match="not a snapshot"):
        vdsim.Snapshot.load(tmp_path / "junk")


def test_a_vehicle_file_starts_from_a_bundled_one(tmp_path):
    (tmp_path / "cart.yaml").write_text("base: cart\nmass: 150\naxles:\n  rear: {x: -0.8}\n")
    cart = vdsim.load_vehicle(tmp_path / "cart.yaml")
    assert (cart.mass, cart.axles["rear"].x, cart.axles["rear"].track, cart.drive) == (
        150,
        -0.8,
        0.9,
        "none",
    )
    six = vdsim.load_vehicle({"base": "carrier_8x8", "axles": {"second": None}})
    assert list(six.axles) == ["first", "third", "fourth"]
    for name, other in (("a", "b"), ("b", "a")):
        (tmp_path / f"{name}.yaml").write_text(f"base: {other}.yaml")
    (tmp_path / "empty.yaml").touch()
    with pytest.raises(ValueError, match="is empty"):
        vdsim.load_vehicle(tmp_path / "empty.yaml")
    with pytest.raises(ValueError, match="circle"):
        vdsim.load_vehicle(tmp_path / "a.yaml")


def test_the_states_name_the_kernels_fields_in_the_kernels_order():
    car = vdsim.make_sim_session(VP)
    assert (car.state()._fields, car.wheels()[0]._fields) == (("t", *SUMMARY_FIELDS), WHEEL_FIELDS)
