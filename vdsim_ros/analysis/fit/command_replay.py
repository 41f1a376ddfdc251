"""Give the plant a log's commands, and see what it does."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from vdsim_ros.analysis.fit.logs import MOST_SAMPLES, Signal
from vdsim_ros.analysis.fit.solver import white_noise
from vdsim_ros.control import cascade
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.geometry import GRAVITY, clamp
from vdsim_ros.engine.car import CarParams, TimingParams
from vdsim_ros.engine.simulation import Simulation, Start
from vdsim_ros.vehicle.settings import ChassisParams
from vdsim_ros.world.settings import SceneParams
from vdsim_ros.world.world import Scene

PEDALS = {"throttle": "1", "brake": "1"}
_FIELDS = {"steer": "lateral", "throttle": "forward", "brake": "brake"}
_NOISE_WIDTH = 4.5  # standard deviations
_PEDAL_SLACK = 0.05  # by which noise may take a pedal past its ends
_FORCE_LAG_S = 0.5  # in which the force makes up for drag
_ROLLING = 2.0  # m/s
_MOST_GRIP = 0.2  # share of the weight's grip that the drive or the brakes may take


def with_pedals_at_rest(signals: Mapping[str, Signal]) -> dict[str, Signal]:
    """A pedal within its noise of 0 is released, or the noise would press it half of the time."""
    found = dict(signals)
    for role in (role for role in PEDALS if role in signals):
        least, most = signals[role].values.min(), signals[role].values.max()
        if least < -_PEDAL_SLACK or most > 1 + _PEDAL_SLACK:
            raise InputError(
                f"{role} must be from 0 to 1, and is from {least:.3g} to {most:.3g}; give its unit, "
                f"as in --unit {role}=%, or one over its value at full pedal"
            )
        times, values = signals[role]
        floor = min(_NOISE_WIDTH * white_noise(values), _PEDAL_SLACK)
        found[role] = Signal(times, np.where(values < floor, 0.0, values))
    return found


def tick_times(first: float, last: float, dt: float) -> np.ndarray:
    """The ends of the ticks that cover a span, after its start."""
    ticks = math.ceil((last - first) / dt - 1e-6)
    if ticks > MOST_SAMPLES:
        raise InputError(
            f"the log must span at most {MOST_SAMPLES * dt:g} s, got {last - first:g} s"
        )
    return first + np.arange(ticks + 1) * dt


def check_steered(model: ChassisParams) -> None:
    if model.by_sides:
        raise InputError("a vehicle with no steered axle cannot follow a log of steering")


class LoggedCar:
    """One car on a plane, which starts straight ahead at a logged speed."""

    def __init__(self, car: CarParams, dt: float, speed: float, *, sensing: bool = False) -> None:
        self.simulation = simulation = Simulation(
            [car], Scene(SceneParams()), TimingParams(control_dt=dt), sensing=sensing
        )
        simulation.start({0: Start("fit", 0, (0.0, 0.0, 0.0, speed, 0.0, 0.0))})
        self._mass = car.model.mass
        port, corners = simulation.states.port, simulation.layouts[0].corners
        self.forward, self.gear = port("motion", "vx"), port("motion", "drive", "gear")
        corners = corners if car.level > "L1" and car.level != "K" else [corners[0], corners[-1]]
        self._spins = [
            (port("motion", "wheels", index, "spin"), corner.wheel.radius)
            for index, corner in enumerate(corners)
        ]

    def impose(self, speed: float) -> float:
        """Set the forward speed, and the wheels' spin with it. Returns the speed that this added."""
        gained = speed - self.forward.read(0)
        self.forward.write(0, speed)
        for spin, radius in self._spins:
            spin.write(0, spin.read(0) + gained / radius)
        return float(gained)

    def follow(
        self, steers: np.ndarray, speeds: np.ndarray, accels: np.ndarray, friction: float
    ) -> Iterator[None]:
        """A tick for each of these, held at its speed. The tyres carry the force that this takes."""
        drag, gain = 0.0, self._mass / _FORCE_LAG_S
        most = _MOST_GRIP * friction * self._mass * GRAVITY
        inputs = (x.tolist() for x in (steers, speeds, self._mass * accels))
        for index, (steer, speed, push) in enumerate(zip(*inputs, strict=True)):
            gained, rolling = self.impose(speed), speed > _ROLLING
            drag = clamp(drag + gained * gain, -most, most) if rolling and index else 0.0
            force = clamp(push + drag, -most, most) if rolling else 0.0
            self.simulation.commands.held.write(0, cascade.force_command(steer, force, gear=0))
            self.simulation.tick()
            yield

    def drive(self, commands: Mapping[str, Signal], times: np.ndarray) -> Iterator[int]:
        """Tick from each of `times` to the next, with each command held. Yields each time's index."""
        middles = (times[1:] + times[:-1]) / 2
        fields = {_FIELDS[role]: signal.held_at(middles) for role, signal in commands.items()}
        rows = np.zeros((len(middles), len(cascade.FIELD_NUMBERS)))
        for name, values in (
            fields | {"lateral_mode": cascade.STEER, "forward_mode": cascade.PEDALS, "gear": 1}
        ).items():
            rows[:, cascade.FIELD_NUMBERS[name]] = values
        yield 0
        for index, row in enumerate(map(tuple, rows.tolist()), 1):
            self.simulation.commands.held.write(0, row)
            self.simulation.tick()
            yield index
