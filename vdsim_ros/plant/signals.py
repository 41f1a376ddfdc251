"""The one list of signals: what steps wait for, what checks judge and what pages draw."""

import functools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from vdsim_ros.control import orders
from vdsim_ros.core.errors import SettingError, suggest, under_key
from vdsim_ros.core.expressions import Expression, Getter, parse
from vdsim_ros.core.values import SECOND, Joints
from vdsim_ros.engine.states import CarStatus, MeasuredState, car_status, measured_state
from vdsim_ros.link.signals import incoming
from vdsim_ros.plant.truth_feeds import SUMMARY_FIELDS, wheel_names
from vdsim_ros.scenario.interface_settings import check_ros_name
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.world.actors import Actor
from vdsim_ros.world.collision.outlines import Outline, gap, time_to_contact

if TYPE_CHECKING:
    from vdsim_ros.plant.plant import Plant

Source = Callable[["Plant"], Getter]
Field = tuple[str, tuple[str | int, ...]]
"""A topic, and the way to one number in its messages."""
_FLAG = re.compile(
    r"\s*(true|false|\w+\.(touching|tipped|off_track|assisted|navigating|board\.(armed|fault)))\s*"
)
_FIELD_OF_A_TOPIC = re.compile(r"\s*topic\([^()]*\)[\w.\[\]]+\s*")  # which may be a bool
LINK_FIELDS = ("armed", "fault", "round_trip_s", "loss")
OF_ACTORS: dict[str, Callable[[Actor], float]] = {
    "x": lambda actor: actor.outline.middle.real,
    "y": lambda actor: actor.outline.middle.imag,
    "yaw": lambda actor: actor.yaw,
    "vx": lambda actor: (actor.outline.velocity / actor.outline.heading).real,
    "vy": lambda actor: (actor.outline.velocity / actor.outline.heading).imag,
    "ax": lambda actor: actor.accel,
    "speed": lambda actor: actor.speed,
}
_OF_PAIRS: dict[str, Callable[[Outline, Outline], float]] = {
    "gap": gap,
    "ttc": time_to_contact,
    "distance": lambda a, b: abs(a.middle - b.middle),
}


def _checked_texts(setup: Setup) -> Iterator[tuple[str, str]]:
    """The expressions that the checks judge, each with its key."""
    for number, check in enumerate(setup.scenario.checks):
        for key in ("value", "when", "expect"):
            if (text := getattr(check, key)) is not None:
                yield text, f"checks.{number}.{key}"


class Signals:
    """Without a `plant` it only tells whether expressions are right.

    `heard` has the newest value of each field of a topic that is used, which a ROS host keeps up.
    `wired` are the vehicles whose boards' fields are used.
    """

    functions: Sequence[str] = (*_OF_PAIRS, "topic")

    def __init__(self, setup: Setup, plant: "Plant | None" = None) -> None:
        self._setup, self._plant = setup, plant
        self._sources = functools.cache(self._list_sources)
        self._pair = functools.cache(self._make_pair)
        self.heard: dict[Field, float] = {}
        self.wired: set[str] = set()
        self._boards: dict[tuple[str, str], float] = {}
        self.checked = {text: self._parse(text, key) for text, key in _checked_texts(setup)}
        self.conditions = [
            step.when and self._parse(step.when, f"steps.{number}.when").value
            for number, step in enumerate(setup.scenario.steps)
        ]
        self._names, self._getters = tuple(self.checked), [e.value for e in self.checked.values()]

    def sample(self, now: int) -> Joints:
        """The value of `plant/signals`, whose names are the checks' expressions."""
        return tuple.__new__(Joints, (now, self._names, [get() for get in self._getters], (), ()))

    def hear_board(self, vehicle: str, message: Joints) -> None:
        self._boards |= {(vehicle, key): value for key, value in message.positions().items()}

    def name(self, dotted: str) -> Getter:
        if dotted == "t":
            return self._bound(lambda plant: lambda: (plant.now - plant.started) / SECOND)
        owner, _, leaf = dotted.partition(".")
        if owner not in (owners := self._owners()):
            first = next(iter(owners))
            near = suggest(owner, [*owners, "t"])
            near = f"did you mean '{first}.{dotted}'?" if dotted in self._sources(first) else near
            raise SettingError("", f"'{owner}' is no vehicle or actor; {near}")
        if leaf not in (sources := self._sources(owner)):
            near = suggest(dotted, [f"{owner}.{key}" for key in sources])
            raise SettingError("", f"'{dotted}' is not a signal; {near}")
        self.wired |= {owner} if leaf.startswith("board.") else set()
        return self._bound(sources[leaf])

    def call(self, function: str, arguments: Sequence[str], field: Sequence[str | int]) -> Getter:
        if function == "topic":
            if len(arguments) != 1 or not field or any(str(key)[0] == "_" for key in field):
                raise SettingError("", "a topic's field is such as topic('/aeb/active').data")
            check_ros_name("", arguments[0])
            self.heard[key := (arguments[0], tuple(field))] = math.nan
            return lambda: self.heard[key]
        if len(arguments) != 2 or len(set(arguments)) != 2 or field:
            raise SettingError("", f"`{function}` takes two different vehicles or actors")
        for name in arguments:
            if name not in (owners := self._owners()):
                raise SettingError("", f"'{name}' is no vehicle or actor; {suggest(name, owners)}")
        return self._bound(lambda plant: self._pair(plant, function, *arguments))

    def _parse(self, text: str, key: str) -> Expression:
        with under_key(key):
            value, is_condition = parse(text, self)
            is_condition |= bool(_FLAG.fullmatch(text))
            if not (is_condition or key.endswith(".value") or _FIELD_OF_A_TOPIC.fullmatch(text)):
                raise SettingError("", "must be a condition, such as `ego.speed < 0.1`", text)
            return Expression(value, is_condition)

    def _bound(self, source: Source) -> Getter:
        return source(self._plant) if self._plant else math.nan.__float__

    def _owners(self) -> list[str]:
        return [*self._setup.vehicles, *self._setup.scenario.actors]

    def _make_pair(self, plant: "Plant", function: str, *names: str) -> Getter:
        """It is worked out once in a tick, however many expressions have it."""
        measure, outline = _OF_PAIRS[function], plant.simulation.outline
        (first, second), last, stamp = map(self._owners().index, names), 0.0, -1

        def value() -> float:
            nonlocal last, stamp
            if stamp != plant.revision:
                last, stamp = measure(outline(first), outline(second)), plant.revision
            return last

        return value

    def _list_sources(self, owner: str) -> dict[str, Source]:
        if owner not in self._setup.vehicles:
            return {key: functools.partial(_of_actor, owner, get) for key, get in OF_ACTORS.items()}
        vehicle, index = self._setup.vehicles[owner], self._owners().index(owner)
        entry, wheels = vehicle.entry, len(vehicle.layout.corners)
        found: dict[str, Source] = {
            key: functools.partial(_of_summary, index, key) for key in SUMMARY_FIELDS
        }
        found["speed"] = found["vx"]

        def add(names: Sequence[str], read: Callable[["Plant"], Sequence[float]]) -> None:
            for place, name in enumerate(names):
                found[name] = functools.partial(_item, read, place)

        add(wheel_names(vehicle), lambda plant: _flat(plant.simulation.wheels(index)))
        extra = list(entry.extra_channels())
        add(extra, lambda plant: plant.simulation.carriers[index].channel_outputs(extra))
        on_track = CarStatus._fields if self._setup.scene.track else ("touching", "tipped")
        add(on_track, lambda plant: car_status(plant.simulation, index))
        add(_measured_names(wheels), lambda plant: _flat(measured_state(plant.simulation, index)))
        found["measured.speed"] = found["measured.vx"]
        for name, sensor in entry.named_sensors().items():
            names = [f"{name}.{key}" for key in sensor.figures]
            add(names, functools.partial(_figures, index, name))
        if entry.hardware:
            for key in (*incoming(entry.hardware, vehicle.layout), *LINK_FIELDS):
                found[f"board.{key}"] = functools.partial(self._of_board, owner, key)
            del found["board.time"]
        if owner in self._setup.scenario.plan_topics():
            found["navigating"] = lambda plant: lambda: float(owner in plant.steps.goals.open)
        if owner in self._setup.scenario.assisted():
            found["assisted"] = lambda plant: lambda: float(plant.vehicles[owner].is_assisted)
            for key in (*orders.NAMES, *orders.torque_names(vehicle.layout.wheel_joints)):
                found[f"asked.{key}"] = functools.partial(_asked, owner, key)
        return found

    def _of_board(self, owner: str, key: str, plant: "Plant") -> Getter:
        return lambda: self._boards.get((owner, key), math.nan)


def _measured_names(wheels: int) -> list[str]:
    sizes = {"imu_accel": 3, "imu_gyro": 3, "wheel_speed": wheels, "gnss_pos": 3, "gnss_vel": 3}
    return [
        f"measured.{key}{place}"
        for key in MeasuredState._fields
        for place in ([f"[{i}]" for i in range(sizes[key])] if key in sizes else [""])
    ]


def _flat(rows: Sequence[Any]) -> list[float]:
    return [item for row in rows for item in (row if isinstance(row, tuple) else (row,))]


def _item(read: Callable[["Plant"], Sequence[float]], place: int, plant: "Plant") -> Getter:
    return lambda: float(read(plant)[place])


def _of_summary(index: int, key: str, plant: "Plant") -> Getter:
    return functools.partial(plant.simulation.states.port("summary", key).read, index)


def _of_actor(name: str, get: Callable[[Actor], float], plant: "Plant") -> Getter:
    return functools.partial(get, plant.simulation.actors[name])


def _figures(index: int, name: str, plant: "Plant") -> Sequence[float]:
    sensor: Any = plant.simulation.equipment[index][name]
    return list(sensor.read_figures())


def _asked(owner: str, key: str, plant: "Plant") -> Getter:
    return lambda: plant.vehicles[owner].asked().get(key, math.nan)
