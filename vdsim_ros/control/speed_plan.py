"""The speed at each place of a path: the path's own, less what its bends and braking allow."""

import math

import numpy as np

from vdsim_ros.control.path import Path, as_complex
from vdsim_ros.control.settings import HandlingParams

DEFAULT_SPEED = 10.0
_MAX_SAMPLES = 50_000


class SpeedProfile:
    """The highest speed at each place from which every bend ahead can still be met.

    `speeds` lie a `step` apart. Unless the path gives speeds, it reverses at no more than `reverse_speed`.
    """

    def __init__(
        self, path: Path, top_speed: float | None, reverse_speed: float, handling: HandlingParams
    ) -> None:
        span = handling.lookahead_min
        count = min(math.ceil(4 * path.length / span), _MAX_SAMPLES)
        self.step, self._closed = path.length / count, path.closed
        places, distances = np.arange(count + 1) * self.step, np.array(path.distances)
        # Squared speeds, which change evenly along the path at a constant acceleration.
        limit = np.full(count + 1, (top_speed or DEFAULT_SPEED) ** 2)
        if path.speeds is not None:
            given = np.interp(places, distances, path.speeds**2)
            np.minimum.at(given, np.rint(distances / self.step).astype(int), path.speeds**2)
            limit = np.minimum(limit, given) if top_speed else given
        else:
            for leg in (leg for leg in path.legs if leg.direction < 0):
                inside = slice(math.ceil(leg.start / self.step), int(leg.end / self.step) + 1)
                limit[inside] = limit[inside].clip(max=reverse_speed**2)
        bends = handling.lateral_accel / _curvatures(path, distances, places, span)
        bends = self._with_braking(bends.clip(max=limit.max()), handling.decel)
        bends = self._smoothed(bends, round(span / self.step))
        squared = self._with_braking(np.minimum(limit, bends), handling.decel)
        self.speeds = np.sqrt(squared.clip(0))

    def _with_braking(self, limit: np.ndarray, decel: float) -> np.ndarray:
        squared = np.r_[limit[:-1], limit] if self._closed else limit
        braking = 2 * decel * self.step * np.arange(len(squared))
        squared = np.minimum.accumulate((squared + braking)[::-1])[::-1] - braking
        return np.asarray(squared[: len(limit)])

    def _smoothed(self, limit: np.ndarray, reach: int) -> np.ndarray:
        """The mean of the nearby minima, which is nowhere above `limit`.

        A path's corners make its curvature ripple, and a driver who chased that would pump the pedals.
        """
        if self._closed:
            padded = np.pad(limit[:-1], (2 * reach, 2 * reach + 1), mode="wrap")
        else:
            padded = np.pad(limit, 2 * reach, mode="edge")
        windows = np.lib.stride_tricks.sliding_window_view
        return np.asarray(
            windows(windows(padded, 2 * reach + 1).min(axis=1), 2 * reach + 1).mean(axis=1)
        )


def _curvatures(path: Path, distances: np.ndarray, places: np.ndarray, span: float) -> np.ndarray:
    """The turn between the chords of length `span` behind and ahead, per metre. A cusp is no turn."""
    corners = as_complex(path.points)
    first, last = np.full(len(places), -math.inf), np.full(len(places), math.inf)
    for cusp in path.cusps:
        first[places > cusp] = cusp
        last[places <= cusp] = last[places <= cusp].clip(max=cusp)

    def points(shift: float) -> np.ndarray:
        where = (places + shift).clip(first, last)
        return np.asarray(
            np.interp(where % path.length if path.closed else where, distances, corners)
        )

    here = points(0.0)
    turn = (points(span) - here) * np.conj(here - points(-span))
    return np.maximum(np.abs(np.angle(np.where(turn == 0, 1, turn))) / span, 1e-6)
