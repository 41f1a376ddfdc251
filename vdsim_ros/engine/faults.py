"""Timed faults. While one lasts, it is laid over the settings, which are otherwise left alone."""

import copy
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeVar

import attr

from vdsim_ros.actuators.settings import CHANNELS, PEDALS, WheelChannelParams
from vdsim_ros.core.errors import SettingError, under_key
from vdsim_ros.core.settings import REQUIRED, setting
from vdsim_ros.core.values import nanoseconds
from vdsim_ros.engine.car import CarParams, sensors_of
from vdsim_ros.link import wire_faults
from vdsim_ros.sensors.sampled import SampledParams
from vdsim_ros.sensors.settings import GROUPS, MAX_DELAY_S, OutageParams, WheelSensorParams
from vdsim_ros.world.ground.road import RoadParams

Road = TypeVar("Road", bound=RoadParams)
VALUE_RANGES = {
    "sensor_bias": (-1e6, 1e6),
    "sensor_delay": (0.0, MAX_DELAY_S),
    "actuator_gain": (0.0, 100.0),
    "actuator_lag": (0.0, 1e3),
    "actuator_delay": (0.0, 1e3),
    "command_delay": (0.0, 1e3),
    "command_loss": (0.0, 1.0),
    "friction": (0.01, 3.0),
    "link_corrupt": (0.0, 1.0),
}


@attr.define
class FaultParams:
    type: Literal[
        "sensor_outage",
        "sensor_freeze",
        "sensor_bias",
        "sensor_delay",
        "actuator_stuck",
        "actuator_gain",
        "actuator_lag",
        "actuator_delay",
        "command_delay",
        "command_loss",
        "friction",
        "link_cut",
        "link_corrupt",
        "link_drop",
        "link_freeze",
        "link_counter",
        "link_checksum",
    ] = setting(REQUIRED, "", "What goes wrong")
    start_s: float = setting(0.0, "s", "From the start of the run", low=0, high=1e7)
    duration_s: float | None = setting(None, "s", "By default, to the end", above=0, high=1e7)
    vehicle: str | None = setting(None, "", "Needed if there are several")
    sensor: str | None = setting(
        None, "", f"For sensor faults: {', '.join(GROUPS)}, or a named sensor"
    )
    channel: str | None = setting(None, "", f"For actuator faults: {', '.join(CHANNELS)}")
    wheel: str | None = setting(
        None, "", "One wheel, such as `front_left`, for `wheel_speed`, `brake` or `throttle`"
    )
    value: float | None = setting(
        None, "", "The added bias, delay or lag; the gain; the share lost or damaged; the friction"
    )
    message: str | None = setting(None, "", "For faults of one message: its name in `hardware`")
    field: str | None = setting(None, "", "For those too: one of its fields or signals")

    def check(self) -> None:
        if (self.type in wire_faults.TYPES) != bool(self.message or self.field):
            types = ", ".join(wire_faults.TYPES)
            raise SettingError("message", f"or `field` is required for {types}, and only for those")
        if self.type.startswith("actuator") and self.channel not in CHANNELS:
            raise SettingError("channel", f"must be one of {', '.join(CHANNELS)}", self.channel)
        for key, family in (("sensor", "sensor"), ("channel", "actuator")):
            given = getattr(self, key)
            if not self.type.startswith(family) and given is not None:
                raise SettingError(key, f"has no meaning for {self.type}", given)
        if self.wheel is not None and (self.sensor or self.channel) not in ("wheel_speed", *PEDALS):
            requirement = "needs the sensor wheel_speed, or the channel brake or throttle"
            raise SettingError("wheel", requirement, self.wheel)
        if self.type == "friction" and self.vehicle is not None:
            raise SettingError("vehicle", "has no meaning for friction, which is the road's")
        if self.type not in VALUE_RANGES:
            if self.value is not None:
                raise SettingError("value", f"has no meaning for {self.type}", self.value)
            return
        low, high = VALUE_RANGES[self.type]
        if self.value is None or not low <= self.value <= high:
            raise SettingError(
                "value", f"must be from {low:g} to {high:g} for {self.type}", self.value
            )

    def check_sensor(self, car: CarParams) -> None:
        """A sensor fault must name a standard group, or a sensor that the car carries."""
        if car.model.by_sides and "steer" in (self.sensor, self.channel):
            problem = "cannot be `steer` on a vehicle with no steered axle; name a `wheel` instead"
            raise SettingError("sensor" if self.sensor else "channel", problem)
        if self.wheel is not None:
            with under_key("wheel"):
                car.check_wheel(self.wheel, actuated=bool(self.channel))
                if self.channel:
                    car.check_pedal(self.channel, self.wheel)
        carried = [
            name for name, item in car.equipment().items() if isinstance(item, SampledParams)
        ]
        if self.type.startswith("sensor") and self.sensor not in (names := [*GROUPS, *carried]):
            raise SettingError("sensor", f"must be one of {', '.join(names)}", self.sensor)

    def why_idle(self, cars: Mapping[str, CarParams]) -> str:
        """What its vehicle lacks for it to act on, or nothing."""
        name = str(self.vehicle)
        if (self.sensor or self.channel) in ("turret", "wind", "azimuth", "elevation"):
            return "" if cars[name].turret else f"{name} has no turret"
        undriven = self.channel == "throttle" and cars[name].model.drive == "none"
        return f"{name} has no drive" if undriven else ""

    def on_wire(self, number: int) -> wire_faults.WireFault:
        return wire_faults.WireFault(number, self.type, self.message or "", self.field or "")

    def edges(self) -> list[int]:
        """The stamps at which it starts and, if it does, ends."""
        ends = [self.start_s + self.duration_s] if self.duration_s else []
        return [nanoseconds(time) for time in (self.start_s, *ends)]

    @property
    def last_edge_s(self) -> float:
        return self.start_s + (self.duration_s or 0.0)

    def is_active(self, stamp: int) -> bool:
        start, *end = self.edges()
        return start <= stamp and not (end and end[0] <= stamp)

    def label(self) -> str:
        if self.message or self.field:
            return " ".join(filter(None, (self.vehicle, self.type, self.message, self.field)))
        parts = (self.vehicle, self.type, self.sensor, self.channel, self.wheel)
        return " ".join(part for part in parts if part)


class Schedule:
    """The road and the faults of the cars that share them. `started` is the tick from which they count."""

    def __init__(self, road: RoadParams, dt: int) -> None:
        self.road, self._dt, self.started = road, dt, 0
        self.faults: Sequence[FaultParams] = ()
        self.active: list[FaultParams] = []

    def update(self, now: int) -> tuple[list[FaultParams], float]:
        """Returns the faults that begin or end at this tick, and the next tick at which any will."""
        elapsed, before = (now - self.started) * self._dt, self.active
        self.active = [fault for fault in self.faults if fault.is_active(elapsed)]
        changed = [f for f in before + self.active if before.count(f) != self.active.count(f)]
        edges = [edge for fault in self.faults for edge in fault.edges() if edge > elapsed]
        return changed, self.started - (-min(edges) // self._dt) if edges else math.inf


def faulty_car(car: CarParams, faults: Iterable[FaultParams]) -> CarParams:
    """A copy of the settings with this car's active faults."""
    for fault in faults:
        value = fault.value or 0.0
        if fault.sensor in GROUPS:
            sensors = sensors_of(car)
            group = _lay_on(
                getattr(sensors, fault.sensor), WheelSensorParams, _faulty_sensor, fault
            )
            car = attr.evolve(
                car, sensors=attr.evolve(sensors, enabled=True, **{fault.sensor: group})
            )
        elif fault.sensor:
            carried = _faulty_sensor(car.equipment()[fault.sensor], fault)
            car = car.with_equipment(fault.sensor, carried)
        elif fault.channel:
            channel = getattr(car.actuator, fault.channel)
            channel = _lay_on(channel, WheelChannelParams, _faulty_channel, fault)
            car = attr.evolve(car, actuator=attr.evolve(car.actuator, **{fault.channel: channel}))
        elif fault.type.startswith("command"):
            network = copy.copy(car.network)
            if fault.type == "command_delay":
                network.delay_s += value
            else:
                network.drop_rate = 1 - (1 - network.drop_rate) * (1 - value)
            car = attr.evolve(car, network=network)
    return car


def _lay_on(params: Any, of_wheel: type, spoil: Callable[..., Any], fault: FaultParams) -> Any:
    """A group's or a channel's settings with the fault on all of it, or on one of its wheels."""
    if fault.wheel is None:
        return spoil(params, fault)
    own = spoil(params.wheels.get(fault.wheel, of_wheel()), fault)
    return attr.evolve(params, wheels=params.wheels | {fault.wheel: own})


def _faulty_channel(params: Any, fault: FaultParams) -> Any:
    params, value = copy.copy(params), fault.value or 0.0
    params.stuck |= fault.type == "actuator_stuck"
    params.gain *= value if fault.type == "actuator_gain" else 1.0
    params.tau_s += value if fault.type == "actuator_lag" else 0.0
    params.dead_time_s += value if fault.type == "actuator_delay" else 0.0
    return params


def _faulty_sensor(params: Any, fault: FaultParams) -> Any:
    params, value = copy.copy(params), fault.value or 0.0
    params.frozen |= fault.type == "sensor_freeze"
    params.bias += value if fault.type == "sensor_bias" else 0.0
    params.delay_s += value if fault.type == "sensor_delay" else 0.0
    if fault.type == "sensor_outage":
        params.outages = [OutageParams(0.0, float("inf"))]
    return params


def faulty_road(road: Road, faults: Iterable[FaultParams]) -> Road:
    """A friction fault replaces the road's own value, and caps that of each patch."""
    for fault in faults:
        if fault.type == "friction" and fault.value:
            patches = [attr.evolve(patch, mu=min(patch.mu, fault.value)) for patch in road.patches]
            road = attr.evolve(road, mu=fault.value, patches=patches)
    return road


def link_damage(faults: list[FaultParams]) -> tuple[float, float]:
    """Whether the link is cut, as 0 or 1, and the share of its frames that are damaged."""
    shares = [fault.value or 0.0 for fault in faults if fault.type == "link_corrupt"]
    return float(any(fault.type == "link_cut" for fault in faults)), max(shares, default=0.0)
