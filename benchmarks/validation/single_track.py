"""The generic sedan against the linear single-track model, solved by scipy."""

import numpy as np
from scipy import signal

from vdsim_ros import VDSimPlant

MASS, INERTIA, FRONT, REAR = 1500.0, 2500.0, 1.2, 1.5
WHEELBASE = FRONT + REAR
CORNERING = [
    8 * 1.3 * scale * MASS * 9.81 * arm / WHEELBASE for scale, arm in ((0.9, REAR), (1.2, FRONT))
]
GRADIENT = MASS / WHEELBASE * (REAR / CORNERING[0] - FRONT / CORNERING[1])
LOSSLESS = {"base": "generic_sedan", "aero": {"area": 0}, "tire": {"rolling_resistance": 0}}


def step_steer(
    level: str, speed: float, steer: float, seconds: float, substep: float = 0.001
) -> np.ndarray:
    """A row for each tick: time, yaw rate and speed."""
    plant = VDSimPlant(LOSSLESS, level, substep_dt=substep)
    plant.reset([0, 0, 0, speed, 0, 0])
    found = [plant.step([steer, 0]) for _ in range(round(100 * seconds))]
    return np.array([((tick + 1) / 100, obs["r"], obs["vx"]) for tick, obs in enumerate(found)])


def linear_step(speed: float, steer: float, times: np.ndarray) -> np.ndarray:
    front, rear = CORNERING
    coupling = REAR * rear - FRONT * front
    a = [
        [-(front + rear) / (MASS * speed), coupling / (MASS * speed) - speed],
        [coupling / (INERTIA * speed), -(FRONT**2 * front + REAR**2 * rear) / (INERTIA * speed)],
    ]
    system = (a, [[front / MASS], [FRONT * front / INERTIA]], [[0, 1]], [[0]])
    return steer * signal.step(system, T=np.r_[0, times])[1][1:]


def step_error(level: str, speed: float = 20.0, steer: float = 0.005) -> float:
    """The largest error in yaw rate, as a share of its peak."""
    ours = step_steer(level, speed, steer, 2)
    exact = linear_step(speed, steer, ours[:, 0])
    return float(np.abs(ours[:, 1] - exact).max() / exact.max())


def steady_turns(level: str, steers: np.ndarray) -> np.ndarray:
    """For each angle at 20 m/s: lateral acceleration, and the steering beyond Ackermann's."""
    ends = np.array([step_steer(level, 20, steer, 3)[-1] for steer in steers])
    return np.c_[ends[:, 1] * ends[:, 2], steers - WHEELBASE * ends[:, 1] / ends[:, 2]]


def understeer_gradient(level: str) -> float:
    """Up to 1 m/s²."""
    return float(np.polyfit(*steady_turns(level, np.linspace(0.001, 0.009, 5)).T, 1)[0])
