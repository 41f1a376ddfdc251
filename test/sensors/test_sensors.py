import math

import numpy as np
import pymap3d
import pytest
from helpers import Sim, one_car

from vdsim_ros import CmdL3, SensorParams, make_sim_session

ALL = ["ego/imu", "ego/gnss/fix", "ego/gnss/vel", "ego/odom", "ego/truth/odom", "ego/joint_states"]


def sensed(seconds, sensors=None, start=None, command=None, **top):
    sim = Sim(one_car({"sensors": sensors or {}, "start": start}, **top), *ALL)
    sim.drive(seconds, **(command or {}))
    return {name.removeprefix("ego/"): values for name, values in sim.seen.items()}


def test_the_imu_follows_rep_145():
    assert sensed(1)["imu"][-1].acceleration == pytest.approx((0, 0, 9.81))
    circling = sensed(30, command={"speed": 5, "yaw_rate": 0.25})["imu"][-1]
    assert circling.angular[2] == pytest.approx(0.25, abs=0.002)
    assert circling.acceleration[1] == pytest.approx(1.25, abs=0.02)
    for group in ("imu_accel", "imu_gyro"):
        assert sensed(1, {group: {"mount": {"roll": math.pi}}})["imu"][-1].acceleration[
            2
        ] == pytest.approx(-9.81)


def test_an_imu_away_from_base_link_feels_what_its_own_path_implies():
    """The antenna rides on the same spot, so its velocity, differenced, is the independent answer."""
    mount = {"mount": {"x": 2.5, "y": 0.6, "z": 1.2}}
    sim = Sim(
        one_car(
            {
                "level": "L3",
                "start": {"speed": 15},
                "sensors": {"imu_accel": mount, "gnss_vel": mount},
            },
            control_dt=0.001,
        ),
        *ALL,
    )
    for step in range(1500):
        sim.drive(0.001, steer=0.04 * math.sin(step / 200), throttle=0.3)
    from scipy.spatial.transform import Rotation

    force = Rotation.from_quat([m.orientation for m in sim.seen["ego/imu"]]).apply(
        [m.acceleration for m in sim.seen["ego/imu"]]
    )
    change = np.diff([m.linear for m in sim.seen["ego/gnss/vel"]], axis=0) / 0.001
    assert np.abs(force[1:] - (0, 0, 9.81) - change)[50:].max() < 0.05  # small angles, of 3 m/s²


def test_a_car_that_heads_north_reads_so_on_every_sensor():
    seen = sensed(2, start={"yaw": math.pi / 2, "speed": 2}, command={"speed": 2})
    assert seen["odom"][0].linear == pytest.approx((2, 0, 0))
    assert seen["odom"][-1].position[:2] == pytest.approx((0, 4), abs=0.3)
    assert seen["gnss/vel"][0].linear == pytest.approx((0, 2, 0))
    assert seen["gnss/fix"][-1].latitude - seen["gnss/fix"][0].latitude == pytest.approx(
        4 / 111_200, rel=0.1
    )


@pytest.mark.parametrize("latitude", [0, 60])
def test_gnss_scatter_is_in_metres_at_any_latitude(latitude):
    fixes = sensed(30, {"gnss_pos": {"noise_std": 0.5}}, world={"origin": {"latitude": latitude}})[
        "gnss/fix"
    ]
    north = np.radians([fix.latitude for fix in fixes]) * 6.371e6
    east = np.radians([fix.longitude for fix in fixes]) * 6.371e6 * math.cos(math.radians(latitude))
    assert (north.std(), east.std()) == pytest.approx((0.5, 0.5), rel=0.05)
    assert fixes[-1].variance == 0.25


def test_a_delayed_fix_is_stamped_when_it_was_sampled():
    seen = sensed(2, {"gnss_pos": {"delay_s": 0.15}}, {"speed": 10}, {"speed": 10})
    fix, truth = seen["gnss/fix"][-1], seen["truth/odom"]
    assert truth[-1].stamp - fix.stamp == 150_000_000
    east = pymap3d.geodetic2enu(fix.latitude, fix.longitude, fix.altitude, 48, 11, 0)[0]
    assert east == pytest.approx(truth[-16].position[0], abs=1e-6)
    assert seen["odom"][-1].position == truth[-16].position


def test_an_outage_never_looks_like_a_fix():
    gap = {"rate_hz": 10, "outages": [{"start_s": 1, "duration_s": 1}]}
    seen = sensed(
        3, {"gnss_pos": gap, "gnss_vel": gap, "imu_accel": gap}, {"speed": 10}, {"speed": 10}
    )
    assert [fix.valid for fix in seen["gnss/fix"]] == [True] * 10 + [False] * 10 + [True] * 10
    assert math.isnan(seen["gnss/fix"][15].latitude)
    assert not [m for name in ("gnss/vel", "imu") for m in seen[name] if 1e9 <= m.stamp < 2e9]
    assert [seen["odom"][tick].pose_variance[0] for tick in (99, 100, 199, 200)] == [0, 1e6, 1e6, 0]
    assert seen["odom"][199].position == seen["odom"][99].position


def test_each_group_keeps_its_own_rate():
    seen = sensed(
        10, {"gnss_pos": {"rate_hz": 7}, "wheel_speed": {"rate_hz": 25}, "steer": {"rate_hz": 50}}
    )
    joints = [message.names for message in seen["joint_states"]]
    assert (len(seen["gnss/fix"]), len(seen["gnss/vel"]), len(joints)) == (70, 1000, 500)
    assert sum("rear_left_wheel" in names for names in joints) == 250


def test_a_lag_starts_at_the_truth_and_trails_a_ramp_by_its_time_constant():
    params = SensorParams()
    params.gnss_vel.lag_tau_s = 0.15
    for enabled, lag in ((False, 0), (True, 0.01 / math.expm1(0.01 / 0.15))):
        params.enabled = enabled
        car = make_sim_session({"aero": {"area": 0}}, sensors=params)
        car.reset({"vx": 10})
        assert car.measured_state().vx == 10
        car.set_input(CmdL3(force=3000))
        car.tick(300)
        assert car.state().vx - car.measured_state().vx == pytest.approx(
            car.state().ax * lag, abs=1e-4
        )


def test_a_lagging_heading_takes_the_short_way_past_pi():
    seen = sensed(20, {"heading": {"lag_tau_s": 0.1}}, command={"speed": 5, "steer": 0.3})
    errors = [
        math.remainder(a.yaw - b.yaw, math.tau)
        for a, b in zip(seen["truth/odom"], seen["odom"], strict=True)
    ]
    assert 0.04 < max(map(abs, errors)) < 0.08


def test_bias_and_its_walk():
    imu = sensed(40, {"imu_gyro": {"bias": 0.1, "bias_rw": 0.02}})["imu"]
    rates = np.array([message.angular for message in imu])
    assert rates[0] == pytest.approx([0.1] * 3, abs=0.01)
    assert np.diff(rates, axis=0).std() == pytest.approx(0.02 * math.sqrt(0.01), rel=0.03)
    assert imu[-1].angular_variance == pytest.approx(0.02**2 * 40, rel=0.001)


def test_another_sensor_or_car_changes_no_other_stream():
    def positions(scenario):
        sim = Sim(scenario, "ego/odom")
        sim.drive(1)
        return [odom.position for odom in sim.seen["ego/odom"]]

    alone = positions(one_car({"sensors": {"gnss_pos": {"noise_std": 1}}}))
    noisy = {"gnss_pos": {"noise_std": 1}, "imu_gyro": {"noise_std": 1}}
    assert (
        positions(
            {
                "vehicles": {
                    "first": {"start": {"y": 9}, "sensors": noisy},
                    "ego": {"sensors": noisy},
                }
            }
        )
        == alone
    )
    assert positions(one_car({"sensors": noisy}, seed=2)) != alone
