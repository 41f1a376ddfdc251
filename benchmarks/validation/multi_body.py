"""L3 against CommonRoad's multi-body model, with that model's own parameters."""

from collections.abc import Callable

import numpy as np
from peers import CommonRoadCar

from vdsim_ros import VDSimPlant

INPUTS: dict[str, Callable[[float], float]] = {
    "step": lambda t: float(np.clip((t - 0.5) / 0.1, 0, 1)) * 0.02,
    "sine": lambda t: 0.025 * float(np.sin(2 * np.pi * 0.7 * max(t - 0.5, 0))),
}


def compare(kind: str, speed: float, *, camber: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Times, ours and theirs. A row is yaw rate, sideslip, roll, and sideslip with ours at L2."""
    steer, peer = INPUTS[kind], CommonRoadCar(speed, camber=camber)
    plant, planar = (VDSimPlant(peer.as_vehicle(), level, peer.dt) for level in ("L3", "L2"))
    for car in (plant, planar):
        car.reset([0, 0, 0, speed, 0, 0])
    times, ours, theirs = np.arange(1, 3501) * peer.dt, [], []
    for t in times:
        peer.step((steer(t) - steer(t - peer.dt)) / peer.dt)
        obs = plant.step([steer(t - peer.dt / 2), 0])
        flat = planar.step([steer(t - peer.dt / 2), 0])
        ours.append((obs["r"], obs["beta"], obs["roll"], flat["beta"]))
        theirs.append((*peer.observe(), peer.observe()[1]))
    return times, np.array(ours), np.array(theirs)


def differences(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """The largest difference in each signal, as a share of its peak in theirs."""
    return np.asarray(np.abs(ours - theirs).max(axis=0) / np.abs(theirs).max(axis=0))
