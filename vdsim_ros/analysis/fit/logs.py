"""Signals in SI units, from the columns of a table or the topics of a bag."""

import math
from array import array
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vdsim_ros.bags.decoding import decode, flatten
from vdsim_ros.bags.reader import Bag, is_bag
from vdsim_ros.core.errors import InputError, suggest
from vdsim_ros.core.tables import ALIASES, Table, read_table
from vdsim_ros.core.units import to_si
from vdsim_ros.core.values import SECOND

FEWEST_SAMPLES, MOST_SAMPLES = 40, 500_000
_LONGEST_INTERVAL_S = 0.5
_MOST_REPEATS = 0.3
_LARGEST = 1e9
_USUAL_NAMES = {
    **ALIASES,
    "command": ("command", "setpoint"),
    "response": ("response", "feedback"),
}


class Signal(NamedTuple):
    """`times` rise, and count from the start of the log."""

    times: np.ndarray
    values: np.ndarray

    def at(self, times: np.ndarray) -> np.ndarray:
        return np.asarray(np.interp(times, self.times, self.values))


class Log:
    """`names` and `units` are the user's, by role: `time`, `command`, `steer` and so on.

    In a bag, a name is `TOPIC:FIELD`. A unit may also be a number: the factor to SI.
    """

    def __init__(self, path: Path, names: Mapping[str, str], units: Mapping[str, str]) -> None:
        self.path, self._names, self._units = path, names, units
        self._source: Bag | Table = Bag(path) if is_bag(path) else read_table(path)
        self.notes: list[str] = []

    def files(self) -> list[Path]:
        bag = self._source
        return [*bag.files, bag.path / "metadata.yaml"] if isinstance(bag, Bag) else [self.path]

    def has_column(self, role: str) -> bool:
        table = self._source
        return isinstance(table, Table) and table.find(*_USUAL_NAMES[role]) is not None

    def read(self, wanted: Mapping[str, str]) -> dict[str, Signal]:
        """`wanted` gives each role's SI unit. The last is the output, and is cut to the others."""
        for role in self._units:
            if role not in (*wanted, "time"):
                raise InputError(
                    f"--unit {role}: is not used here; {suggest(role, [*wanted, 'time'])}"
                )
        if isinstance(self._source, Table):
            times = self._column(self._source, "time", "s")
            self._check_times(self._source, times)
            found = {
                role: Signal(times, self._column(self._source, role, unit))
                for role, unit in wanted.items()
            }
        else:
            found = self._topics(self._source, wanted)
        found = {role: self._checked(role, signal) for role, signal in found.items()}
        first = max(signal.times[0] for signal in found.values())
        last = min(signal.times[-1] for signal in found.values())
        output, (times, values) = found.popitem()
        shared = (first <= times) & (times <= last)
        if shared.sum() < FEWEST_SAMPLES:
            raise InputError(f"{self.path}: its signals must cover the same time, but barely do")
        found[output] = Signal(times[shared], values[shared])
        return {role: Signal(times - first, values) for role, (times, values) in found.items()}

    def _factor(self, role: str, si_unit: str) -> float:
        unit = self._units.get(role, "")
        try:
            factor = float(unit)
        except ValueError:
            try:
                return to_si(unit, si_unit)
            except InputError as error:
                raise InputError(f"--unit {role}: {error}; or give the factor to SI") from None
        if not 0 < abs(factor) < _LARGEST:
            raise InputError(f"--unit {role}: a factor must be finite and not 0, got {unit}")
        return factor

    def _column(self, table: Table, role: str, si_unit: str) -> np.ndarray:
        unit = "" if role in self._units else None
        name = self._names.get(role, "")
        if name.isdecimal() and table.find(name) is None and int(name) > 0:
            if int(name) > len(table.header) > 0:
                raise InputError(
                    f"{self.path}: has {len(table.header)} columns, and no column {name}"
                )
            values = table.numbers(int(name) - 1, si_unit, unit)
        else:
            names = (name,) if name else _USUAL_NAMES[role]
            if table.find(*names) is None:
                hint = suggest(names[0], table.header) if table.header else "columns count from 1"
                raise InputError(
                    f"{self.path}: has no column '{names[0]}' for {_flag(role)}; {hint}"
                )
            values = table.column(names, si_unit, unit)
        return values * self._factor(role, si_unit)

    def _check_times(self, table: Table, times: np.ndarray) -> None:
        if len(back := np.flatnonzero(np.diff(times) < 0)):
            raise InputError(f"{self.path}: line {table.lines[back[0] + 1]}: the time goes back")

    def _topics(self, bag: Bag, wanted: Mapping[str, str]) -> dict[str, Signal]:
        """Times are the headers' if every signal has them, and else those of logging."""
        if "time" in self._names or "time" in self._units:
            raise InputError(f"{self.path}: is a bag, so its time has no name or unit to give")
        fields: dict[str, dict[str, str]] = {}
        for role in wanted:
            topic, _, field = self._names.get(role, "").partition(":")
            if not topic:
                raise InputError(f"{self.path}: is a bag, so give {_flag(role)} TOPIC:FIELD")
            fields.setdefault("/" + topic.lstrip("/"), {})[role] = field or "data"
        rows = {role: array("d") for role in wanted}
        seen: dict[str, set[str]] = {topic: set() for topic in fields}
        for channel, logged, data in bag.messages():
            if channel.name in fields and (message := decode(channel, data)) is not None:
                cells = flatten(message)
                stamp = (
                    cells.get("header.stamp.sec", 0) + cells.get("header.stamp.nanosec", 0) / SECOND
                )
                for role, field in fields[channel.name].items():
                    value = cells.get(field, cells.get(f"position.{field}"))
                    if not isinstance(value, int | float):
                        seen[channel.name].update(cells)
                    elif len(rows[role]) <= 3 * MOST_SAMPLES:
                        rows[role].extend((stamp, logged / SECOND, value))
        for topic, roles in fields.items():
            for role, field in roles.items():
                if not rows[role] and seen[topic]:
                    hint = suggest(field, seen[topic] - {field})
                    raise InputError(f"{self.path}: {topic} has no number '{field}'; {hint}")
                if not rows[role]:
                    hint = suggest(topic, {name for name, _ in bag.channels} - {topic})
                    raise InputError(f"{self.path}: has no readable message on {topic}; {hint}")
        tables = {role: np.array(numbers).reshape(-1, 3) for role, numbers in rows.items()}
        clock = 0 if all(np.ptp(table[:, 0]) for table in tables.values()) else 1
        self.notes += [f"damage: {note}" for note in bag.damage]
        found = {}
        for role, table in tables.items():
            if spoiled := np.count_nonzero(~np.isfinite(table[:, 2])):
                self.notes.append(f"{spoiled} samples of {role} are not finite, and are left out")
            table = table[np.isfinite(table[:, 2])]
            table = table[np.argsort(table[:, clock], kind="stable")]
            found[role] = Signal(table[:, clock], table[:, 2] * self._factor(role, wanted[role]))
        return found

    def _checked(self, role: str, signal: Signal) -> Signal:
        """Of samples that share a time, the last is kept."""
        times, values = signal
        if not FEWEST_SAMPLES <= len(times) <= MOST_SAMPLES:
            raise InputError(
                f"{self.path}: {role} must have {FEWEST_SAMPLES} to {MOST_SAMPLES} samples, got "
                f"{len(times)}{' or more' * (len(times) > MOST_SAMPLES)}"
            )
        if (largest := np.abs(values).max()) > _LARGEST:
            raise InputError(f"{self.path}: {role} must stay within {_LARGEST:g}, got {largest:g}")
        kept = np.diff(times, append=math.inf) > 0
        if kept.mean() < 1 - _MOST_REPEATS:
            raise InputError(
                f"{self.path}: {1 - kept.mean():.0%} of the times of {role} repeat; the log needs "
                "finer times, and one vehicle only"
            )
        if (interval := np.median(np.diff(times[kept]))) > _LONGEST_INTERVAL_S:
            raise InputError(
                f"{self.path}: samples must be at most {_LONGEST_INTERVAL_S:g} s apart, got "
                f"{interval:g} s; if the time is not in seconds, say so, as in --unit time=ms"
            )
        return Signal(times[kept], values[kept])


def _flag(role: str) -> str:
    return "--" + role.replace("_", "-")
