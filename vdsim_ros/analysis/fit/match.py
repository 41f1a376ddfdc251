"""Replay a real drive's commands in the model, and hold what it did against what the car did."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from vdsim_ros.analysis.fit.command_replay import (
    PEDALS,
    LoggedCar,
    check_steered,
    tick_times,
    with_pedals_at_rest,
)
from vdsim_ros.analysis.fit.log_replay import WIDEST_STEER
from vdsim_ros.analysis.fit.logs import Log, Signal
from vdsim_ros.analysis.fit.readings import LATERAL
from vdsim_ros.analysis.fit.solver import rms
from vdsim_ros.core.errors import InputError
from vdsim_ros.engine.car import CarParams
from vdsim_ros.engine.states import measured_state
from vdsim_ros.view.overlay import Overlaid, Overlay

_TICK_S = 0.01
_REVERSING = 0.05  # of the top speed
_UNITS = {"speed": "m/s", "yaw_rate": "rad/s"} | LATERAL


class _Sample(NamedTuple):
    """Of the model. The last four are the signals that a log may have."""

    x: float
    y: float
    yaw: float
    speed: float
    yaw_rate: float
    lateral_accel: float
    lateral_speed: float


def match(log: Log, car: CarParams) -> Overlay:
    """The model gets the steering and the pedals or, from a log without a throttle, the speed."""
    check_steered(car.model)
    optional = PEDALS | {role: unit for role, unit in _UNITS.items() if role != "speed"}
    signals = with_pedals_at_rest(log.read({"steer": "rad", "speed": "m/s"}, optional))
    notes, speed = list(log.notes), signals["speed"]
    if (widest := np.abs(signals["steer"].values).max()) > WIDEST_STEER:
        raise InputError(
            f"the steering reaches {widest:.3g} rad; it is the road wheels' angle, so give its unit, "
            "as in --unit steer=deg, or a factor that includes the steering ratio"
        )
    if widest > car.model.max_steer:
        notes.append(f"the steering reaches {widest:.3g} rad, past the model's max_steer")
    given = ("steer", *PEDALS) if "throttle" in signals else ("steer", "speed")
    if not (measures := [role for role in _UNITS if role in signals and role not in given]):
        raise InputError(
            f"{log.path}: has nothing to hold the model against; name its --yaw-rate, or its "
            "--throttle to compare the speed"
        )
    if "speed" in given:
        notes.append("without a throttle, the model is held at the logged speed")
    elif speed.values.min() < -_REVERSING * np.abs(speed.values).max():
        notes.append("the car reverses, and the model does not; give --throttle none to follow it")
    commands = {role: signals[role] for role in given if role in signals}
    times = tick_times(0.0, speed.times[-1], _TICK_S)
    model = _run(car, commands, times, float(speed.values[0]))
    compared = []
    for role in measures:
        measured, simulated = (
            signals[role].between(0.0, times[-1]),
            Signal(times, getattr(model, role)),
        )
        if len(measured.times):
            error = simulated.at(measured.times) - measured.values
            compared.append(
                Overlaid(role, _UNITS[role], measured, simulated, _errors(measured, error))
            )
    poses = np.c_[times, model.x, model.y, model.yaw, model.speed]
    return Overlay(compared, dict(commands), poses, notes)


def _run(car: CarParams, commands: dict[str, Signal], times: np.ndarray, speed: float) -> Any:
    """A `_Sample` of columns. The yaw rate is the gyro's, which a fit may have given a lag."""
    logged, rows = LoggedCar(car, _TICK_S, speed, sensing=True), []
    middles = times[:-1] + _TICK_S / 2
    steers = commands["steer"].smoothly_at(middles)  # as the fit takes them
    ticks: Iterator[object]
    if held := commands.get("speed"):
        speeds, accels = held.at(middles), held.rate_at(middles, _TICK_S)
        ticks = chain([None], logged.follow(steers, speeds, accels, car.model.tire.lateral.D))
    else:
        ticks = logged.drive(commands | {"steer": Signal(times[:-1], steers)}, times)
    for _ in ticks:
        true, read = logged.simulation.summary.view(0), measured_state(logged.simulation, 0)
        rows.append((true.x, true.y, true.yaw, true.vx, read.yaw_rate, true.ay, true.vy))
    return _Sample(*np.array(rows).T)


def _errors(measured: Signal, error: np.ndarray) -> dict[str, float]:
    worst = int(np.abs(error).argmax())
    return {
        "rms": rms(error),
        "mean": float(error.mean()),
        "largest": float(error[worst]),
        "largest_at_s": float(measured.times[worst]),
        "spread": float(measured.values.std()),
    }
