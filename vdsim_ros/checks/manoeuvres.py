"""Metrics of the standard manoeuvres. Each needs the whole window, so give it `until_s`."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vdsim_ros.checks.measures import Measure
from vdsim_ros.core import topics
from vdsim_ros.core.values import SECOND, Joints, Odometry, nanoseconds


class History(NamedTuple):
    t: np.ndarray
    x: np.ndarray
    y: np.ndarray
    yaw: np.ndarray
    speed: np.ndarray
    yaw_rate: np.ndarray
    steer: np.ndarray
    wheelbase: float


def understeer_gradient(h: History) -> float | None:
    """ISO 4138: the slope of steering beyond Ackermann's, from 1 to 4 m/s² of lateral acceleration."""
    lateral = h.speed * h.yaw_rate
    linear = (np.abs(lateral) > 1) & (np.abs(lateral) < 4)
    if linear.sum() < 10 or np.ptp(lateral[linear]) < 1:
        return None
    extra = h.steer[linear] - np.arctan(h.wheelbase * h.yaw_rate[linear] / h.speed[linear])
    return float(np.polyfit(lateral[linear], extra, 1)[0])


def _share_of_final(signal: np.ndarray) -> np.ndarray | None:
    change = signal[-max(len(signal) // 10, 1) :].mean() - signal[0]
    return (signal - signal[0]) / change if abs(change) > 1e-4 else None


def _crossing(t: np.ndarray, share: np.ndarray, level: float) -> float:
    after = int(np.argmax(share >= level))
    return float(np.interp(level, share[after - 1 : after + 1], t[after - 1 : after + 1]))


def response_time(h: History) -> float | None:
    """ISO 7401: from half of the steering step to 90 % of the steady yaw rate."""
    steer, yaw_rate = _share_of_final(h.steer), _share_of_final(h.yaw_rate)
    if steer is None or yaw_rate is None:
        return None
    return _crossing(h.t, yaw_rate, 0.9) - _crossing(h.t, steer, 0.5)


def overshoot(h: History) -> float | None:
    """ISO 7401: the peak yaw rate over the steady one, less 1."""
    share = _share_of_final(h.yaw_rate)
    return None if share is None else float(share.max() - 1)


def yaw_rate_ratio(h: History) -> float | None:
    """Sine with dwell: the last yaw rate over the first peak after the steering reverses."""
    steered = np.flatnonzero(np.abs(h.steer) > 1e-3)
    second = -np.sign(h.steer[steered[0]]) if len(steered) else 0.0
    rate = second * h.yaw_rate
    peaks = np.flatnonzero((second * h.steer[:-1] > 0) & (rate[:-1] > 0) & (np.diff(rate) < 0))
    peak = rate[peaks[0]] if len(peaks) else rate.max()
    return float(abs(rate[-1]) / peak) if peak > 0 else None


def lateral_displacement(h: History) -> float:
    """At the end of the window, from the line of travel at its start."""
    return float(abs((h.y[-1] - h.y[0]) * np.cos(h.yaw[0]) - (h.x[-1] - h.x[0]) * np.sin(h.yaw[0])))


def heading_change(h: History) -> float:
    return float(np.abs(np.unwrap(h.yaw) - h.yaw[0]).max())


def stopping_distance(h: History) -> float | None:
    """From the start of the window to the first standstill."""
    steps = np.hypot(np.diff(h.x), np.diff(h.y))
    stopped = np.flatnonzero(steps / np.diff(h.t) < 0.01)
    return float(steps[: stopped[0]].sum()) if len(stopped) and stopped[0] else None


METRICS: dict[str, tuple[Callable[[History], float | None], str, str]] = {
    "understeer_gradient": (
        understeer_gradient,
        "rad s²/m",
        "too little cornering from 1 to 4 m/s²",
    ),
    "response_time": (response_time, "s", "no steering step"),
    "overshoot": (overshoot, "", "no step in yaw rate"),
    "yaw_rate_ratio": (yaw_rate_ratio, "", "the steering never reversed"),
    "lateral_displacement": (lateral_displacement, "m", ""),
    "heading_change": (heading_change, "rad", ""),
    "stopping_distance": (stopping_distance, "m", "it was not moving, or never stopped"),
}


class Manoeuvre(Measure):
    def __init__(self, kind: str, vehicle: str, wheelbase: float) -> None:
        self._metric, unit, self._lacking = METRICS[kind]
        super().__init__(unit, topics.truth(vehicle), topics.joints(vehicle, "truth/actuators"))
        self._vehicle, self._wheelbase = vehicle, wheelbase
        self._broken = ""
        self._motion: list[tuple[float, ...]] = []
        self._steering: list[tuple[float, float]] = []

    def restart(self) -> None:
        if self._motion:
            self.moved(self._vehicle, nanoseconds(self._motion[-1][0]))

    def moved(self, vehicle: str, stamp: int) -> None:
        has_begun = self.window.after <= stamp or self.window.opens_at(stamp)
        if vehicle == self._vehicle and has_begun and stamp < self.window.until:
            self._broken = self._broken or f"it was moved at {stamp / SECOND:g} s, in mid-manoeuvre"

    def take(self, topic: str, value: Odometry | Joints, inside: bool) -> None:
        inside = inside or self.window.opens_at(value.stamp)
        if inside and isinstance(value, Odometry):
            place = (*value.xy, value.yaw)
            self._motion.append((value.stamp / SECOND, *place, value.speed, value.yaw_rate))
        elif inside and isinstance(value, Joints):
            steer, *_ = value.position
            self._steering.append((value.stamp / SECOND, steer))

    def finish(self) -> None:
        if self._broken:
            self.note = self._broken
        elif len(self._motion) > 2 and self._steering:
            t, x, y, yaw, speed, yaw_rate = np.array(self._motion).T
            steer = np.interp(t, *np.array(self._steering).T)
            value = self._metric(History(t, x, y, yaw, speed, yaw_rate, steer, self._wheelbase))
            if value is None:
                self.note = self._lacking
            else:
                self.add(value)
