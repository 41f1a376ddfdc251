"""Stopping, coasting and standing, against their closed forms. Each gives ours, then the exact."""

import math

import numpy as np

from validation.single_track import step_steer
from vdsim_ros import CmdL4, VDSimPlant, load_vehicle, make_sim_session

G, MASS, SPINNING = 9.81, 1500.0, 4 * 1.2 / 0.32**2
DRAG, ROLLING = 0.5 * 1.225 * 2.2 * 0.3, 0.012 * MASS * G


def stop_on_rolling_wheels(
    level: str, speed: float = 30.0, force: float = 6000.0
) -> tuple[float, float]:
    plant = VDSimPlant(level=level)
    plant.reset([0, 0, 0, speed, 0, 0])
    distance = [plant.step([0, -force]) for _ in range(1200)][-1]["X"]
    return distance, (MASS + SPINNING) / (2 * DRAG) * math.log1p(
        DRAG * speed**2 / (force + ROLLING)
    )


def stop_on_locked_wheels(level: str, speed: float = 30.0, mu: float = 0.5) -> tuple[float, float]:
    """The friction is the magic formula's at a slip of 1."""
    vehicle = {"base": "generic_sedan", "tire": {"load_sensitivity": 0}}
    plant = VDSimPlant(vehicle, level, base_mu=mu)
    plant.reset([0, 0, 0, speed, 0, 0])
    distance = [plant.step([0, -1e5]) for _ in range(1200)][-1]["X"]
    sliding = mu * math.sin(1.65 * math.atan(0.03 * 10 / mu + 0.97 * math.atan(10 / mu)))
    return distance, MASS / (2 * DRAG) * math.log1p(DRAG * speed**2 / (sliding * MASS * G))


def coast_down(level: str, speed: float = 35.0) -> tuple[np.ndarray, np.ndarray]:
    """Speed at each of 120 seconds."""
    plant = VDSimPlant(level=level, control_dt=1.0)
    plant.reset([0, 0, 0, speed, 0, 0])
    scale, rate = math.sqrt(ROLLING / DRAG), math.sqrt(ROLLING * DRAG) / (MASS + SPINNING)
    exact = scale * np.tan(math.atan(speed / scale) - rate * np.arange(1, 121))
    return np.array([plant.step([0, 0])["vx"] for _ in range(120)]), exact


def static_loads(name: str, level: str, grade: float) -> tuple[np.ndarray, np.ndarray]:
    """Axle loads facing uphill, against a rigid body on equal springs solved by linear algebra."""
    vehicle = load_vehicle(name)
    car = make_sim_session(vehicle, level=level, world={"grade": grade})
    car.set_input(CmdL4(brake=1))
    car.tick(2000)
    loads = np.array([wheel.fz for wheel in car.wheels()]).reshape(-1, 2).sum(axis=1)
    angle, weight = math.atan(grade), vehicle.mass * G
    arms = np.array([(1, axle.x) for axle in vehicle.axles.values()])
    balance = [weight * math.cos(angle), -weight * math.sin(angle) * vehicle.com_height]
    return loads, arms @ np.linalg.solve(arms.T @ arms, balance)


def convergence(level: str, substeps: list[float]) -> list[float]:
    """The largest error in yaw rate in a hard step steer, against a substep 16 times shorter still."""
    exact = step_steer(level, 25, 0.05, 2, substeps[-1] / 16)[:, 1]
    return [
        float(np.abs(step_steer(level, 25, 0.05, 2, substep)[:, 1] - exact).max())
        for substep in substeps
    ]
