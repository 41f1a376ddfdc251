"""A second-order lag, x'' = w² (u - x) - 2 z w x', stepped exactly for an input that is held."""

from typing import Any, NamedTuple

import numpy as np


class StepMatrix(NamedTuple):
    """The gap x - u and the rate x' after a step, as multiples of each before it."""

    gap_from_gap: Any
    gap_from_rate: Any
    rate_from_gap: Any
    rate_from_rate: Any


def transition(frequency: float, damping: float, step: Any) -> StepMatrix:
    """`frequency` is in rad/s, and `step` is one time or an array of them."""
    decay = damping * frequency
    root = frequency * np.sqrt(complex(damping**2 - 1 or 1e-12))
    slow, fast = np.exp((root - decay) * step), np.exp((-root - decay) * step)
    even, odd = ((slow + fast) / 2).real, ((slow - fast) / (2 * root)).real
    return StepMatrix(even + decay * odd, odd, -(frequency**2) * odd, even - decay * odd)
