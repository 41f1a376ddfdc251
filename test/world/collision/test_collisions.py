"""Impacts against the closed forms of rigid bodies, and what must hold in any crash."""

import math
from pathlib import Path

import numpy as np
import pytest
from world_rigs import cone_ring, room, write_cones, write_map

from vdsim_ros import Snapshot, load_vehicle, make_sim_session
from vdsim_ros.core.settings import load
from vdsim_ros.engine.car import CarParams, TimingParams
from vdsim_ros.engine.simulation import Simulation, Start
from vdsim_ros.scenario.scene_files import SceneFiles
from vdsim_ros.world.settings import SceneParams

LEVELS = ["K", "L1", "L2", "L3"]
MASS, INERTIA, LENGTH, WIDTH = 3.74, 0.04712, 0.58, 0.31
AHEAD = LENGTH / 2 + (0.15875 - 0.17145) / 2  # from the centre of mass to the nose
# With no grip and no air, only the impact changes the velocities.
PUCK = {
    "base": "f1tenth",
    "aero": {"drag": 0},
    "tire": {"lateral": {"D": 0.01}, "longitudinal": {"D": 0.01}},
}


def simulation_of(world, starts, level="L2", models=None, dt=0.01):
    """Each start is x, y, yaw, vx, vy and yaw rate of the centre of mass."""
    params = load(SceneParams, {"mu": 0.01, "solid": True} | world)
    cars = [CarParams(load_vehicle(model), level) for model in models or [PUCK] * len(starts)]
    scene = SceneFiles(Path()).load(params)
    simulation = Simulation(cars, scene, TimingParams(control_dt=dt), together=True)
    simulation.start(
        {i: Start(f"car{i}", 0, start, at_center=True) for i, start in enumerate(starts)}
    )
    return simulation


def velocity(simulation, index=0):
    """East, north and yaw rate."""
    car = simulation.states.port("center").view(index)
    moving = complex(car.vx, car.vy) * np.exp(1j * car.psi)
    return moving.real, moving.imag, car.r


def energy(simulation):
    return sum(
        car.model.mass * (vx**2 + vy**2) / 2 + car.model.inertia.yaw * spin**2 / 2
        for car, (vx, vy, spin) in (
            (c, velocity(simulation, i)) for i, c in enumerate(simulation.cars)
        )
    )


def corners(simulation, index=0):
    """The outline stands on the ground. At L3 the centre of mass leans away from its middle."""
    x, y, yaw = (
        simulation.states.port("motion", name).read(index) for name in ("east", "north", "yaw")
    )
    outline = np.array(
        [a + 1j * b for a in (AHEAD, AHEAD - LENGTH) for b in (WIDTH / 2, -WIDTH / 2)]
    )
    return complex(x, y) + outline * np.exp(1j * yaw)


def until_impact(simulation):
    for _ in range(500):
        simulation.tick()
        if touching := list(simulation.touches()):
            return touching
    raise AssertionError("nothing was hit")


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("restitution", [0, 0.5, 1])
def test_a_car_rebounds_from_a_wall_head_on(tmp_path, level, restitution):
    world = {"map": room(tmp_path), "impact": {"restitution": restitution}}
    simulation = simulation_of(world, [(4.5, 0.013, 0, 5, 0, 0)], level)
    assert until_impact(simulation) == [("car0", "a wall")]
    assert velocity(simulation) == pytest.approx((-5 * restitution, 0, 0), abs=2e-3)


@pytest.mark.parametrize("level", LEVELS)
def test_two_cars_head_on_share_their_momentum(level):
    models, e = [PUCK, PUCK | {"mass": 2 * MASS}], 0.4
    starts = [(0, 0, 0, 6, 0, 0), (1, 0, math.pi, 2, 0, 0)]
    simulation = simulation_of({"impact": {"restitution": e}}, starts, level, models)
    assert until_impact(simulation) == [("car1", "car0")]
    common = (6 - 2 * 2) / 3
    assert velocity(simulation, 0) == pytest.approx((common - e * 8 * 2 / 3, 0, 0), abs=2e-3)
    assert velocity(simulation, 1) == pytest.approx((common + e * 8 / 3, 0, 0), abs=2e-3)


@pytest.mark.parametrize("interpret", ["0", "1"])
@pytest.mark.parametrize("turn", [0.0, 1.0])
@pytest.mark.parametrize(("e", "mu"), [(0.0, 0.0), (0.5, 0.2)])
def test_a_glancing_blow_at_a_corner_follows_the_impulse_law(
    tmp_path, monkeypatch, interpret, turn, e, mu
):
    monkeypatch.setenv("VDSIM_INTERPRET", interpret)
    angle, speed = 0.4, 5.0
    file = write_map(tmp_path, np.ones((1, 200), bool), 0.05, (0.0, 0.0, turn))  # along its x axis
    start = complex(3, -0.4) * np.exp(1j * turn)
    world = {"map": file, "impact": {"restitution": e, "friction": mu}}
    simulation = simulation_of(world, [(start.real, start.imag, turn + angle, speed, 0, 0)])
    until_impact(simulation)
    arm, push = complex(AHEAD, WIDTH / 2) * np.exp(1j * angle), complex(-mu, -1)
    moment = (arm.conjugate() * push).imag
    impulse = (1 + e) * speed * math.sin(angle) / (1 / MASS - arm.real * moment / INERTIA)
    after = (speed * np.exp(1j * angle) + impulse * push / MASS) * np.exp(1j * turn)
    wanted = (after.real, after.imag, impulse * moment / INERTIA)
    assert velocity(simulation) == pytest.approx(wanted, rel=2e-3, abs=2e-3)


def test_a_side_impact_keeps_momentum_and_angular_momentum():
    simulation = simulation_of({}, [(0, 0, 0, 4, 0, 0), (0.8, 0.2, 1.3, 0, 0, 0)], dt=0.001)
    until_impact(simulation)
    moving = [(simulation.states.port("center").view(i), velocity(simulation, i)) for i in range(2)]
    assert np.sum([v[:2] for _, v in moving], axis=0) == pytest.approx([4, 0], abs=2e-3)
    spin = sum(MASS * (c.X * v[1] - c.Y * v[0]) + INERTIA * v[2] for c, v in moving)
    assert abs(spin) < 0.03 * abs(INERTIA * moving[1][1][2]) > 1e-3


def test_an_obstacle_deflects_a_car_along_the_line_from_its_centre():
    world = {"obstacles": [{"x": 2, "y": WIDTH / 2 + 0.6, "radius": 1}], "impact": {"friction": 0}}
    simulation = simulation_of(world, [(0, 0, 0, 2, 0, 0)], dt=0.001)
    assert until_impact(simulation) == [("car0", "obstacle 0")]
    vx, vy, _ = velocity(simulation)
    assert vy / (vx - 2) == pytest.approx(0.6 / 0.8, rel=0.01)


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("dt", [0.01, 0.2])
def test_fast_cars_in_a_room_gain_no_energy_and_pass_through_nothing(tmp_path, level, dt):
    random = np.random.default_rng(3)
    world = {"map": room(tmp_path, 2.0, 0.02), "impact": {"restitution": 1, "friction": 0.5}}
    world["obstacles"] = [{"x": 0, "y": 0, "radius": 0.02}]
    places = [(x, y) for x in (-1.2, 0, 1.2) for y in (-1, 1)]
    simulation = simulation_of(
        world, [(*p, random.uniform(-3, 3), 20, 0, 0) for p in places], level, dt=dt
    )
    before, impacts = energy(simulation), 0
    for _ in range(round(3 / dt)):
        simulation.tick()
        impacts += len(simulation.touches())
        # Wheels that still spin can add a little through what grip there is.
        assert energy(simulation) <= before + 5 * dt
        before, outlines = energy(simulation), np.array([corners(simulation, i) for i in range(6)])
        assert max(np.abs(outlines.real).max(), np.abs(outlines.imag).max()) <= 2 + 1e-6
        middles = outlines.mean(axis=1)
        assert np.abs(middles[:, None] - middles)[np.triu_indices(6, 1)].min() >= WIDTH - 1e-6
        assert np.abs(middles).min() >= WIDTH / 2
    assert impacts > 10


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("yaw", [0.0, 0.3, math.pi / 4])
def test_a_car_that_pushes_at_a_wall_for_a_minute_stays_outside_it(tmp_path, level, yaw):
    simulation = simulation_of(
        {"map": room(tmp_path), "mu": 1}, [(4, 4, yaw, 0, 0, 0)], level, ["f1tenth"]
    )
    simulation.commands.take_array(["steer", "throttle"], np.array([[0.0, 1.0]]))
    touches = 0
    for tick in range(6000):
        simulation.tick()
        if tick % 10 == 0:
            outline = corners(simulation)
            assert max(outline.real.max(), outline.imag.max()) <= 5 + 1e-6
            touches += bool(simulation.touches())
    assert touches > 500


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("slope", [0.1, 0.45, 1.0])
def test_a_car_slides_along_a_slanting_wall_and_does_not_catch_on_its_cells(tmp_path, level, slope):
    rows, columns = np.indices((600, 600))
    world = {"map": write_map(tmp_path, rows == np.round(slope * columns)), "mu": 1}
    start = (2, 2 * slope - 0.6, math.atan(slope) + 0.15, 5, 0, 0)
    simulation = simulation_of(world, [start], level, ["f1tenth"])
    simulation.commands.take_array(["steer", "speed"], np.array([[0.02, 5.0]]))
    until_impact(simulation)
    for _ in range(200):
        simulation.tick()
        assert simulation.states.port("center").view(0).vx > 3


def test_a_run_that_touches_nothing_is_the_same_to_the_bit_as_in_an_open_world(tmp_path):
    states = []
    for world in (None, {"map": room(tmp_path, 1.4)}):
        session = make_sim_session("f1tenth", world=world)
        session.reset({"y": -0.9})
        session._cars.set_input_array(["steer", "speed"], [[0.36, 1.0]])
        session.tick(500)
        states.append(session.state())
    assert states[0] == states[1]


def test_a_wall_that_is_not_solid_is_reported_even_if_one_tick_jumps_it(tmp_path):
    simulation = simulation_of(
        {"map": room(tmp_path), "solid": False}, [(3, 0, 0, 20, 0, 0)], dt=0.2
    )
    assert until_impact(simulation) == [("car0", "a wall")]
    assert pytest.approx(7, abs=0.01) == simulation.states.port("center").view(0).X


def test_a_cone_counts_once_is_knocked_aside_and_slows_nothing(tmp_path):
    track = write_cones(tmp_path, [*cone_ring(), ("orange", 1.5, 0.05)])
    session = make_sim_session(
        PUCK, world={"track": track, "mu": 0.01}, lidars={"scan": {"beams": 3}}
    )
    simulation = session._cars._simulation
    session.reset({"vx": 2})
    assert session.scan("scan")[1] == pytest.approx(1.5 - math.sqrt(0.114**2 - 0.05**2))
    session.tick(70)
    session.snapshot().save(tmp_path / "hit.npz")
    assert simulation.status.view(0).cones_hit == 1 and not session.touching()
    assert simulation.world.cones()["y"][-1] > WIDTH / 2 + 0.114
    assert session.state().vx == pytest.approx(2, abs=0.01)
    session.reset()
    assert simulation.world.cones()["y"][-1] == 0.05 and simulation.status.view(0).cones_hit == 0
    session.restore(Snapshot.load(tmp_path / "hit.npz"))
    assert (
        simulation.world.cones()["y"][-1] > WIDTH / 2 and simulation.status.view(0).cones_hit == 1
    )


@pytest.mark.parametrize("level", ["K", "L2"])
def test_a_truck_that_pins_a_model_car_to_a_wall_stands_still(tmp_path, level):
    starts = [(-2, 0, 0, 1, 0, 0), (4.5, 0, 0, 0, 0, 0)]
    world = {"map": room(tmp_path, 8.0), "mu": 1}
    simulation = simulation_of(world, starts, level, ["carrier_8x8", "f1tenth"])
    simulation.commands.take_array(["steer", "speed"], np.array([[0.0, 3.0], [0.0, 0.0]]))
    simulation.tick(800)
    assert ("car1", "a wall") in simulation.touches()
    assert np.abs([velocity(simulation, index) for index in (0, 1)]).max() < 0.02


@pytest.mark.parametrize("rival", [False, True])
def test_a_post_or_a_car_that_is_not_solid_is_reported_even_if_one_tick_jumps_it(rival):
    world = {"solid": False, "obstacles": [] if rival else [{"x": 1, "y": 0, "radius": 0.05}]}
    starts = [(0, 0, 0, 20, 0, 0), *[(1, 0, 0, 0, 0, 0)] * rival]
    simulation = simulation_of(world, starts, dt=0.1)
    simulation.tick()
    assert list(simulation.touches()) == [("car1", "car0") if rival else ("car0", "obstacle 0")]
