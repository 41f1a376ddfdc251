import numpy as np
import pytest

from vdsim_ros import CmdL1, CmdL3, CmdL4, CmdL6, load_vehicle, make_sim_session, make_vec_session
from vdsim_ros.scenario.catalog import bundled
from vdsim_ros.vehicle.layout import Layout

every_car = pytest.mark.parametrize(
    ("vehicle", "level"),
    [
        (v, level)
        for v in bundled("vehicles")
        if not load_vehicle(v).by_sides
        for level in ("K", "L1", "L2", "L3")
    ],
)


def wild_command(random, wheels, weight, sign=1):
    steer, kind = sign * random.uniform(-0.7, 0.7), random.integers(4)
    if kind == 0:
        torques = random.uniform(-0.1, 0.1, (wheels // 2, 2)) * weight
        return CmdL1(torques[:, ::sign].ravel(), steer=steer)
    if kind == 1:
        return CmdL3(random.uniform(-2, 2) * weight, steer)
    if kind == 2:
        return CmdL6(random.uniform(-10, 40), steer)
    return CmdL4(
        random.random(),
        random.random() ** 4,
        steer,
        int(random.integers(-1, 2)),
        float(random.random() < 0.2),
    )


@every_car
def test_wild_driving_on_wild_ground_stays_finite(vehicle, level):
    random, params = np.random.default_rng(1), load_vehicle(vehicle)
    world = {
        "grade": 0.1,
        "bank": -0.1,
        "roughness": "D",
        "wind": {"x": 15},
        "patches": [{"y1": 0, "mu": 0.05}],
    }
    cars = make_vec_session(params, level=level, num_envs=6, sensors="sensors.noisy", world=world)
    cars.reset(
        [
            [0, 0, random.uniform(-3, 3), *random.uniform(-20, 20, 2), random.uniform(-2, 2)]
            for _ in range(6)
        ]
    )
    for _ in range(60):
        cars.set_input(
            [wild_command(random, 2 * len(params.axles), params.mass * 9.81) for _ in range(6)]
        )
        cars.tick(50)
        states = np.array(cars.state())
        assert np.isfinite(states).all() and np.isfinite(cars.wheels()).all()
        assert np.abs(states[:, 4:6]).max() < 150


@every_car
def test_a_mirrored_drive_gives_the_mirrored_motion(vehicle, level):
    params, ends = load_vehicle(vehicle), []
    for sign in (1, -1):
        random = np.random.default_rng(2)
        car = make_sim_session(
            params, level=level, world={"bank": 0.05 * sign, "wind": {"y": 5 * sign}}
        )
        car.reset([0, sign, 0.3 * sign, 8, 0.2 * sign, 0.1 * sign])
        for _ in range(8):
            car.set_input(
                wild_command(random, 2 * len(params.axles), 0.1 * params.mass * 9.81, sign)
            )
            car.tick(30)
        s = car.state()
        ends.append(
            [s.x, s.vx, s.pitch, s.z, *(sign * np.array([s.y, s.yaw, s.vy, s.yaw_rate, s.roll]))]
        )
    assert ends[0] == pytest.approx(ends[1], abs=1e-6)  # sums run in another order


def kinetic_energy(car, params, level):
    state, layout = car.state(), Layout(params)
    sideways, turning = (
        (0, 0) if level == "K" else (state.vy + layout.rear * state.yaw_rate, state.yaw_rate)
    )
    spinning = sum(
        c.wheel.inertia * w.spin**2 for c, w in zip(layout.corners, car.wheels(), strict=True)
    )
    for name, motor in params.motors.items():
        (wheel,) = layout.wheels_of(name)
        spinning += motor.inertia * (motor.ratio * car.wheels()[wheel].spin) ** 2
    spinning += 0 if params.motors else params.engine.inertia * state.engine_speed**2
    return (
        params.mass * (state.vx**2 + sideways**2) + params.inertia.yaw * turning**2 + spinning
    ) / 2


@every_car
def test_coasting_gains_no_energy_even_with_no_losses(vehicle, level):
    """At L3 the springs hold some of it for a while, so there it is compared with the start."""
    lossless = {"aero": {"area": 0}, "tire": {"rolling_resistance": 0}}
    params, random = load_vehicle({"base": vehicle, **lossless}), np.random.default_rng(3)
    car = make_sim_session(params, level=level, world={"mu": 0.7})
    for _ in range(4):
        car.reset([0, 0, 0, random.uniform(-10, 25), random.uniform(-3, 3), random.uniform(-1, 1)])
        ceiling = kinetic_energy(car, params, level)
        for _ in range(60):
            car.set_input(CmdL4(steer=random.uniform(-0.3, 0.3), gear=0))
            car.tick(10)
            energy = kinetic_energy(car, params, level)
            assert energy <= ceiling * (1 + 1e-9)
            ceiling = ceiling if level == "L3" else energy


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (
            {"wheel": {"mass": 0.5}},
            {},
            "wheel.mass: cannot be integrated stably: the front_left wheel",
        ),
        ({"wheel": {"tire_spring": 1e9}}, {}, "tire_spring"),
        ({"inertia": {"yaw": 1}}, {}, "inertia.yaw: cannot be integrated stably"),
        (
            {"inertia": {"roll": 1, "wheels_roll": True}},
            {},
            "inertia.roll: cannot be integrated stably",
        ),
        ({"aero": {"area": 1e6}}, {}, "aero.area: cannot be integrated stably"),
        ({"wheel": {"spring": 1000}}, {}, "wheel.spring: is too soft"),
        ({}, {"substep_dt": 0.01}, "keep substep_dt under"),
        ({"mass": 150}, {}, "mass: leaves"),
    ],
)
def test_what_cannot_be_integrated_is_refused_by_name(change, options, words):
    with pytest.raises(ValueError, match=words):
        make_sim_session({"base": "generic_sedan", **change}, level="L3", **options)


@pytest.mark.parametrize("vehicle", bundled("vehicles"))
def test_the_substep_that_a_refusal_advises_is_accepted(vehicle):
    with pytest.raises(ValueError, match="keep substep_dt under") as refusal:
        make_sim_session(vehicle, level="L3", control_dt=0.02, substep_dt=0.02)
    advised = float(str(refusal.value).split()[-1])
    make_sim_session(vehicle, level="L3", control_dt=advised, substep_dt=advised).tick()


@pytest.mark.parametrize("level", ["K", "L1", "L2", "L3"])
def test_a_wheels_own_stop_limits_the_turn_at_every_level(level):
    car = make_sim_session({"base": "generic_sedan", "wheel": {"steer_limit": 0.1}}, level=level)
    car.set_input(CmdL6(3, 0.4))
    car.tick(800)
    curvature = np.tan(0.1) / Layout(load_vehicle("generic_sedan")).wheelbase
    assert car.state().yaw_rate / car.state().vx == pytest.approx(curvature, rel=0.03)


def test_every_random_vehicle_that_is_accepted_comes_to_rest():
    random, accepted = np.random.default_rng(4), 0
    for _ in range(80):
        scale = lambda value: value * 10 ** random.uniform(-1.3, 1.3)  # noqa: E731
        wheel = {
            "mass": scale(20),
            "inertia": scale(1),
            "spring": scale(3e4),
            "damper": scale(3e3),
            "tire_spring": scale(2e5),
        }
        inertia = {"roll": scale(500), "pitch": scale(2000), "yaw": scale(2500)}
        given = {
            "base": "generic_sedan",
            "wheel": wheel,
            "inertia": inertia,
            "engine": {"inertia": scale(0.2)},
        }
        try:
            car = make_sim_session(given, level="L3", world={"mu": 0.5})
        except ValueError:
            continue
        accepted += 1
        car.reset({"vx": 10})
        for command in (CmdL4(throttle=0.5, steer=0.05), CmdL4(brake=0.5, gear=0)):
            car.set_input(command)
            car.tick(800)
        assert abs(car.state().vx) < 0.05 and abs(car.state().z) < 0.2, given
    assert accepted > 25
