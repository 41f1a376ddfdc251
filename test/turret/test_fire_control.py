import math

import numpy as np
import pytest
from helpers import Sim, one_car
from scipy.spatial.transform import Rotation

from vdsim_ros import run_scenario
from vdsim_ros.core.values import Flag, Joints, Odometry, Vector
from vdsim_ros.turret import mount

ARMED = {"gun": "heavy_autocannon", "target": "drone", "trigger": True, "unlock": True}
OFFSETS = {
    "mount": {"x": 1, "y": 0.4, "z": 1.6},
    "pivot": {"x": 0.3, "z": 0.4},
    "muzzle": {"x": 2.5, "y": -0.3, "z": 0.1},
}
HEARD = [
    "ego/shots",
    "ego/fire_control/permit",
    "ego/truth/actuators",
    "ego/joint_states",
    "ego/fire_control/aim",
]


def turret(target=None, entry=None, top=None, **settings):
    vehicle = {"turret": ARMED | settings, **(entry or {})}
    return Sim(
        one_car(vehicle, targets={"drone": target or {"x": 300, "z": 20}}, **(top or {})), *HEARD
    )


def misses(sim):
    return [shot.positions()["miss"] for shot in sim.seen["ego/shots"]]


def reason(sim):
    return sim.runner.parts[0].status()[0].message


def azimuths(sim):
    return np.array([message.positions()["azimuth"] for message in sim.seen["ego/truth/actuators"]])


def test_the_bundled_scenario_holds_a_moving_target_over_rough_ground():
    found = {check.type: check.value for check in run_scenario("turret_demo").checks}
    assert found["permit_share"] >= 0.8 and found["shots"] >= 200 and found["hit_rate"] >= 0.95


@pytest.mark.parametrize("source", ["encoders", "attitudes"])
@pytest.mark.parametrize(
    "target", [{"x": -200, "y": 150, "z": 60}, {"x": 6, "y": 9, "z": 8}, {"x": 20, "z": 400}]
)
def test_shots_hit_from_a_tilted_moving_hull_in_wind_with_an_offset_muzzle(target, source):
    world = {"grade": 0.3, "bank": -0.3, "wind": {"x": 15, "y": -10}}
    sim = turret(
        target,
        {"level": "K", "start": {"yaw": 2, "speed": 3}},
        {"world": world},
        angle_source=source,
        **OFFSETS,
    )
    sim.drive(4, speed=3)
    assert len(misses(sim)) > 10 and max(misses(sim)) < 0.02  # the hull also speeds up, unforeseen


def test_a_scripted_target_is_led_and_latency_makes_up_for_a_late_turret(tmp_path):
    (tmp_path / "line.csv").write_text("x,y,z\n300,-200,10\n300,2000,200\n")
    target, late = {"path": str(tmp_path / "line.csv"), "speed": 40}, {"dead_time_s": 0.1}
    found = {}
    for latency in (0, 0.1):
        sim = turret(
            target,
            {"actuator": {"azimuth": late, "elevation": late}},
            latency_s=latency,
            aim_tolerance=0.05,
        )
        sim.drive(5)
        found[latency] = np.median(misses(sim))
    assert found[0.1] < 0.01 and found[0] > 3


def test_turret_angles_come_back_from_two_attitudes_at_any_roll_and_pitch():
    random = np.random.default_rng(1)
    for hull in Rotation.random(300, random_state=1):
        azimuth, elevation = (
            random.uniform(-3, 3),
            random.choice([random.uniform(-1.5, 1.5), math.pi / 2]),
        )
        barrel = hull * Rotation.from_euler("ZY", [azimuth, -elevation])
        assert mount.angles_between(
            tuple(hull.as_quat()), tuple(barrel.as_quat())
        ) == pytest.approx((azimuth, elevation))


def passing_behind(tmp_path, **settings):
    (tmp_path / "line.csv").write_text("x,y\n-100,80\n-100,-80\n")
    sim = turret(
        {"path": str(tmp_path / "line.csv"), "speed": 20},
        {"actuator": {"azimuth": {"rate_limit": 3}}},
        **settings,
    )
    sim.drive(10)
    return azimuths(sim)


def test_an_unlimited_turret_goes_the_short_way_round(tmp_path):
    turned = passing_behind(tmp_path)
    assert (np.diff(turned[:790]) > 0).all() and turned[-1] == pytest.approx(
        math.pi + math.atan2(80, 101.5), abs=0.01
    )


def test_a_limited_turret_never_swings_through_its_forbidden_arc(tmp_path):
    turned = passing_behind(tmp_path, travel={"azimuth_min": -2.8, "azimuth_max": 2.8})
    assert np.abs(turned).max() == 2.8 and turned[-1] == pytest.approx(
        -math.pi + math.atan2(80, 101.5), abs=0.01
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"trigger": False}, "no trigger"),
        ({"unlock": False}, "locked"),
        ({"target": {"x": 9000}}, "out of reach"),
        ({"target": {"x": 1.5, "z": 1.5}}, "out of reach"),
        ({"target": {"x": 2.5, "z": 1.5}, "muzzle": {"x": 3}}, "out of reach"),
        ({"window": {"azimuth_min": 1.5, "azimuth_max": 4.8}}, "outside the window"),
        ({"window": {"elevation_min": 0.3}}, "outside the window"),
        ({"travel": {"elevation_max": 0.01}}, "beyond the turret's travel"),
        ({"entry": {"actuator": {"elevation": {"stuck": True}}}}, "off the aim"),
        (
            {"top": {"faults": [{"type": "sensor_outage", "sensor": "turret"}]}},
            "no turret angle yet",
        ),
        (
            {"top": {"faults": [{"type": "sensor_outage", "sensor": "gnss_pos"}]}},
            "odometry is not valid",
        ),
        ({"entry": {"sensors": {"wind": {"delay_s": 0.5}}}}, "wind is stale"),
    ],
)
def test_each_refusal_has_its_reason_and_nothing_is_fired(options, words):
    sim = turret(**options)
    sim.drive(2)
    assert words in reason(sim)
    assert not any(flag.data for flag in sim.seen["ego/fire_control/permit"]) and not misses(sim)


def test_locked_it_rests_and_out_of_reach_it_follows():
    sim = turret({"x": 1.5, "y": 9000, "z": 1.5}, unlock=False, lock_azimuth=-1, lock_elevation=0.2)
    sim.drive(1)
    assert sim.plant.simulation.carriers[0].channel_outputs(
        ("azimuth", "elevation")
    ) == pytest.approx((-1, 0.2))
    sim.runner.deliver([("ego/fire_control/unlock", Flag(True))])
    sim.drive(1)
    measured = sim.seen["ego/joint_states"][-1].positions()
    assert (measured["azimuth"], measured["elevation"]) == pytest.approx((math.pi / 2, 0))


@pytest.mark.parametrize(
    ("topic", "value"),
    [
        ("targets/drone/odom", Odometry(10**9, (math.nan, 0, 0))),
        ("ego/odom", Odometry(10**9, (0, 0, 0), (0, 0, 0, 0))),
        ("ego/wind", Vector(10**9, (math.inf, 0, 0))),
        ("ego/joint_states", Joints(10**9, ["azimuth", "elevation"], [math.nan, 0])),
    ],
)
def test_an_input_that_is_not_finite_withdraws_the_permit(topic, value):
    sim = turret()
    sim.drive(1)
    control = sim.runner.parts[0]
    assert reason(sim) == "permit"
    control.receive(topic, value)
    assert control.step(10**9)[-1] == (
        "ego/fire_control/permit",
        Flag(False),
    ) and "not valid" in reason(sim)


def test_the_plant_stops_firing_when_fire_control_goes_silent():
    sim = turret(fire_rate_hz=50)
    sim.drive(1)
    del sim.runner.parts[0]
    sim.drive(3)
    assert 50 <= len(misses(sim)) <= 56


def test_a_users_own_turret_command_goes_through_the_chain_and_the_travel():
    sim = Sim(
        one_car(
            {
                "turret": {"gun": "machine_gun", "travel": {"elevation_max": 0.5}},
                "actuator": {"azimuth": {"tau_s": 0.1}},
            }
        )
    )
    sim.plant.receive("ego/cmd/turret", Joints(0, ["azimuth", "elevation"], [1.0, 1.0]))
    sim.drive(0.1)
    assert sim.plant.simulation.carriers[0].channel_outputs(
        ("azimuth", "elevation")
    ) == pytest.approx((1 - math.exp(-1), 0.5))


@pytest.mark.parametrize(("low", "high", "start"), [(5.5, 7, math.tau), (1.5, 4.7, 1.5)])
def test_a_turret_starts_inside_its_travel_and_stays_there(low, high, start):
    slow = {"rate_limit": 1, "tau_s": 0.1, "dead_time_s": 0.05, "backlash": 0.01}
    entry = {"actuator": {"azimuth": slow}, "network": {"delay_s": 0.05}}
    sim = turret(entry=entry, travel={"azimuth_min": low, "azimuth_max": high})
    sim.drive(1)
    assert azimuths(sim) == pytest.approx(start, abs=1e-3)


def test_a_real_azimuth_needs_a_travel_that_the_wire_can_carry():
    behind, travel = {"x": -200, "y": -200, "z": 10}, {"azimuth_min": 1.5, "azimuth_max": 4.8}
    hardware = {"channels": ["azimuth"]}
    with pytest.raises(ValueError, match=r"travel\.azimuth_max: is beyond the wire's"):
        turret(behind, {"hardware": hardware}, travel=travel)
    sim = turret(behind, {"hardware": hardware | {"azimuth": {"centre": -3.15}}}, travel=travel)
    sim.drive(5)
    assert azimuths(sim)[-1] == pytest.approx(1.25 * math.pi, abs=0.01)
