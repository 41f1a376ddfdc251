import math

import numpy as np
import pytest
from scipy import signal

from vdsim_ros import CmdL4, CmdL6, VDSimPlant, load_tire, load_vehicle, make_sim_session
from vdsim_ros.core.settings import dump
from vdsim_ros.engine.car import VehicleParams
from vdsim_ros.world.ground.road import RoadParams, build_road, bump_height


def steady(vehicle="generic_sedan", level="L3", speed=15, steer=0.03, **options):
    car = make_sim_session(vehicle, level=level, **options)
    car.reset({"vx": speed})
    car.set_input(CmdL6(speed, steer))
    car.tick(3000)
    return car


def test_the_defaults_are_the_bundled_sedan():
    assert dump(load_vehicle("generic_sedan")) == dump(VehicleParams())


@pytest.mark.parametrize("heading", [0, 0.4, 1.0, 2.2])
def test_roughness_has_its_iso_8608_spectrum_in_every_direction(heading):
    road, step = build_road(RoadParams(roughness="C"), 1), 0.05
    heights = [
        bump_height(road, i * step * math.cos(heading), i * step * math.sin(heading))
        for i in range(40_000)
    ]
    waves, density = signal.welch(np.array(heights), 1 / step, nperseg=4096)
    band = (waves > 0.1) & (waves < 1)
    assert np.mean(density[band] * (waves[band] / 0.1) ** 2) == pytest.approx(
        256e-6, rel=0.25
    )  # a class spans 4


def test_wheels_leave_very_rough_ground_and_travel_stops_at_its_limits():
    car = make_sim_session("generic_sedan", level="L3", world={"roughness": "F"})
    car.reset({"vx": 20})
    car.set_input(CmdL6(20))
    wheels = [wheel for _ in range(600) for wheel in car.tick() or car.wheels()]
    assert any(wheel.in_air for wheel in wheels) and all(
        w.fx == w.fy == 0 for w in wheels if w.in_air
    )
    assert 0.1 < max(abs(wheel.travel) for wheel in wheels) < 0.2
    assert all(math.hypot(w.normal_x, w.normal_y, w.normal_z) == pytest.approx(1) for w in wheels)


def test_roll_matches_the_closed_form_and_bars_reduce_it():
    state = steady().state()
    springs = [30000 + 2 * bar for bar in (20000, 8000)]
    stiffness = sum(1.55**2 / 2 / (1 / spring + 1 / 220000) for spring in springs)
    sprung = 1500 * 0.55 - 160 * 0.32
    unsprung = sum(80 * 0.32 * spring / (spring + 220000) for spring in springs)  # on the tyres
    assert state.roll == pytest.approx(
        (sprung + unsprung) * state.ay / (stiffness - sprung * 9.81), rel=0.005
    )
    soft = {"base": "generic_sedan", "axles": {"front": {"anti_roll": 0}, "rear": {"anti_roll": 0}}}
    assert steady(soft).state().roll > 1.5 * state.roll


def test_load_transfer_balances_the_roll_moment():
    car = steady(level="L2")
    fl, fr, rl, rr = (wheel.fz for wheel in car.wheels())
    assert (fr + rr - fl - rl) * 1.55 / 2 == pytest.approx(1500 * 0.55 * car.state().ay, rel=0.005)
    assert fr - fl > rr - rl  # the front bar is stiffer


def test_steered_wheels_point_at_one_centre():
    car = steady("carrier_8x8", speed=1, steer=0.3)
    places = [(3.925, 1.175), (3.925, -1.175), (2.475, 1.175), (2.475, -1.175)]
    centres = [
        y + x / math.tan(wheel.steer) for (x, y), wheel in zip(places, car.wheels(), strict=False)
    ]
    assert centres == pytest.approx([3.2 / math.tan(0.3)] * 4)


def test_per_wheel_settings_reach_their_own_wheel():
    front = {"wheel": {"toe": 0.01}, "left": {"steer_limit": 0.1, "friction": 0.5}}
    left, right, *_ = steady(
        {"base": "generic_sedan", "ackermann": 0, "axles": {"front": front}}, speed=1, steer=0.3
    ).wheels()
    assert (left.steer, right.steer, left.mu, right.mu) == pytest.approx((0.09, 0.31, 0.5, 1))


def test_the_kinematic_level_drives_the_geometric_circle():
    state = steady(level="K", steer=0.1).state()
    assert math.hypot(state.x, state.y - 2.7 / math.tan(0.1)) == pytest.approx(
        2.7 / math.tan(0.1), abs=0.001
    )
    assert state.vy == pytest.approx(0, abs=1e-12)


def test_wind_pushes_a_free_car_with_its_drag():
    car = make_sim_session(
        {"base": "generic_sedan", "tire": {"rolling_resistance": 0}}, world={"wind": {"x": 30}}
    )
    car.set_input(CmdL4(gear=0))
    car.tick(200)
    force = 0.5 * 1.225 * 2.2 * 0.3 * (30 - car.state().vx) ** 2
    assert car.state().ax == pytest.approx(force / (1500 + 4 * 1.2 / 0.32**2), rel=0.002)


def test_a_bank_tilts_the_car_and_loads_its_lower_wheels():
    car = make_sim_session("generic_sedan", world={"bank": 0.2})
    car.reset({"y": 10})
    car.set_input(CmdL4(brake=1))
    car.tick(100)
    fl, fr, rl, rr = (wheel.fz for wheel in car.wheels())
    assert (car.state().roll, car.state().z) == pytest.approx((0.2, 10 * math.tan(0.2)))
    assert (fr + rr - fl - rl) * 1.55 / 2 == pytest.approx(1500 * 9.81 * math.sin(0.2) * 0.55)


def test_a_start_on_a_slope_is_where_it_was_asked_for():
    car = make_sim_session("generic_sedan", world={"grade": 0.3, "bank": 0.2})
    car.reset([5, -7, 2.0, 0, 0, 0])
    assert car.state()[1:4] == pytest.approx((5, -7, 2.0))


def test_the_tyre_is_the_magic_formula_and_combined_slip_keeps_within_its_peak():
    def formula(curve, slip):
        return curve.D * math.sin(
            curve.C
            * math.atan(curve.B * slip - curve.E * (curve.B * slip - math.atan(curve.B * slip)))
        )

    tire = load_tire({"load_sensitivity": 0, "rolling_resistance": 0})
    plant = VDSimPlant({"tire": dump(tire)}, control_dt=0.001)
    for sideways in (0.5, 2, 6):
        plant.reset([0, 0, 0, 20, sideways, 0])
        wheel = plant.step([0, 0])["wheel"][0]
        assert wheel["Fy"] == pytest.approx(
            -wheel["Fz"] * formula(tire.lateral, 0.9 * sideways / 20)
        )
    for _ in range(1000):
        for wheel in plant.step([0.2, -12000])["wheel"]:
            assert math.hypot(wheel["Fx"], wheel["Fy"]) <= wheel["Fz"] * (1 + 1e-9)


def test_friction_patches_are_felt_by_each_wheel():
    plant = VDSimPlant(base_mu=0.8, friction_map=[(1, 50, 0.3)])
    assert [wheel["mu"] for wheel in plant.step([0, 0])["wheel"]] == [0.3, 0.3, 0.8, 0.8]


@pytest.mark.parametrize("dynamics", ["small_angles", "free"])
def test_tyre_wear_that_costs_no_grip_leaves_the_body_as_it_was(dynamics):
    ends = []
    for more in ({}, {"tire": {"wear": {"grip_loss": 0}}}):
        car = make_sim_session(
            {"base": "generic_sedan", "body": {"dynamics": dynamics}} | more, level="L3"
        )
        car.reset({"vx": 20})
        car.set_input(CmdL6(20, 0.06))
        car.tick(200)
        ends.append(car.state()[:11])
    assert ends[1] == pytest.approx(ends[0], abs=1e-4)  # the two bodies are 13 mm apart by now
