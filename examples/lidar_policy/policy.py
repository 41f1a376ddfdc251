"""A policy that is linear in a lidar's ranges, shared by its training and its node."""

import numpy as np

ACTIONS = {"steer": (-0.4, 0.4), "speed": (2.0, 6.0)}


def act(weights: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    """For one car, or for many with a row each."""
    features = np.log(np.clip(ranges, 0.1, 8.0)) / 4
    return np.tanh(np.einsum("...ab,...b->...a", weights, features))
