"""Signals in SI units, from the columns of a table or the topics of a bag."""

import math
from array import array
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.interpolate import Akima1DInterpolator
from scipy.ndimage import uniform_filter1d

from vdsim_ros.bags.decoding import decode, flatten
from vdsim_ros.bags.reader import Bag, is_bag
from vdsim_ros.core.errors import InputError, suggest
from vdsim_ros.core.values import SECOND
from vdsim_ros.files.tables import Selection, Table, read_table
from vdsim_ros.files.units import to_si
from vdsim_ros.scenario.path_files import implied_speed_unit

FEWEST_SAMPLES, MOST_SAMPLES = 40, 500_000
_LONGEST_INTERVAL_S = 0.5
_MOST_REPEATS = 0.3
_LARGEST = 1e9
_LONGEST_PAUSE_S = 86400.0
_NOTED_PAUSE = 50  # intervals
_SPAN_S = 0.4  # over which a signal gives its rate of change
_ROLES = (
    *("time", "command", "response", "steer", "speed", "yaw_rate"),
    *("lateral_accel", "lateral_speed", "bank", "throttle", "brake"),
)
_SAMPLE = np.dtype([("stamp", float), ("logged", float), ("value", float)])  # of a bag
_NONE = "none"  # as a name, it leaves a signal out


class Signal(NamedTuple):
    """`times` rise, and count from the start of the log."""

    times: np.ndarray
    values: np.ndarray

    def at(self, times: np.ndarray) -> np.ndarray:
        return np.asarray(np.interp(times, self.times, self.values))

    def smoothly_at(self, times: np.ndarray) -> np.ndarray:
        """Straight lines between samples would shave the peaks of quick steering."""
        return np.asarray(Akima1DInterpolator(*self)(times.clip(self.times[0], self.times[-1])))

    def rate_at(self, times: np.ndarray, dt: float) -> np.ndarray:
        """The smoothed rate of change, at `times` that are `dt` apart."""
        ahead, behind = (self.at(times + shift) for shift in (_SPAN_S / 2, -_SPAN_S / 2))
        return np.asarray(uniform_filter1d((ahead - behind) / _SPAN_S, round(_SPAN_S / dt)))

    def held_at(self, times: np.ndarray) -> np.ndarray:
        """As a command is: each value lasts until the next."""
        return self.values[np.maximum(np.searchsorted(self.times, times, "right") - 1, 0)]

    def between(self, first: float, last: float) -> "Signal":
        inside = (first <= self.times) & (self.times <= last)
        return Signal(self.times[inside], self.values[inside])


class Log:
    """`names` and `units` are the user's, by role: `time`, `command`, `steer` and so on.

    In a bag, a name is `TOPIC:FIELD`. A unit may also be a number: the factor to SI. `rate` gives
    the rows a second of a table without times. `notes` holds the warnings of the last `read`.
    """

    def __init__(
        self,
        path: Path,
        names: Mapping[str, str],
        units: Mapping[str, str],
        rate: float | None = None,
    ) -> None:
        self.path, self._units, self._rate = path, units, rate
        self._names = {role: names[role] for role in _ROLES if role in names}
        self._source: Bag | Selection
        if is_bag(path):
            self._source = Bag(path)
        else:
            chosen = {role: None if name == _NONE else name for role, name in self._names.items()}
            self._source = Selection(read_table(path, list(self._names.values())), chosen, _flag)
        self.notes: list[str] = []

    def has(self, role: str) -> bool:
        """Whether the user named this signal, or a table has it under a usual name."""
        table = self._source
        return table.has(role) if isinstance(table, Selection) else self.is_named(role)

    def is_named(self, role: str) -> bool:
        return self._names.get(role, _NONE) != _NONE

    def describe(self) -> str | None:
        """Which of a table's columns became what."""
        return self._source.describe() if isinstance(self._source, Selection) else None

    def read(
        self,
        wanted: Mapping[str, str],
        optional: Mapping[str, str] | None = None,
        elsewhere: Collection[str] = (),
    ) -> dict[str, Signal]:
        """Each maps roles to SI units. The last of `wanted` is the output, and is cut to the others.

        An `optional` signal that the user did not name is left out, with a note, if it is unusable.
        The roles in `elsewhere` are read by another call.
        """
        self.notes = []
        extras = {role: unit for role, unit in (optional or {}).items() if self._offers(role)}
        for role in self._units:
            if role not in (*wanted, *extras, *elsewhere, "time"):
                known = [*wanted, *extras, "time"]
                raise InputError(f"--unit {role}: is not used here; {suggest(role, known)}")
        if isinstance(self._source, Selection):
            found = self._columns(self._source, wanted, extras)
        else:
            found = self._topics(self._source, {**wanted, **extras})
            found = {role: self._checked(role, signal) for role, signal in found.items()}
        first = max(found[role].times[0] for role in wanted)
        last = min(found[role].times[-1] for role in wanted)
        *_, output = wanted
        found[output] = found[output].between(first, last)
        if len(found[output].times) < FEWEST_SAMPLES:
            raise InputError(f"{self.path}: its signals must cover the same time, but barely do")
        return {role: Signal(times - first, values) for role, (times, values) in found.items()}

    def leave_out(self, role: str, reason: object) -> None:
        """Do without an optional signal, unless the user asked for it."""
        if self.is_named(role) or role in self._units:
            raise InputError(str(reason))
        self.notes.append(f"{role} is left out of the fit: {reason}")

    def _offers(self, role: str) -> bool:
        try:
            return self.has(role)
        except InputError as error:
            self.leave_out(role, error)
            return False

    def _columns(
        self, columns: Selection, wanted: Mapping[str, str], extras: Mapping[str, str]
    ) -> dict[str, Signal]:
        """Each signal keeps the rows in which it has a value."""
        times, found = self._times(columns), {}
        for role, unit in {**wanted, **extras}.items():
            try:
                values = self._column(columns, role, unit)
                known = ~(np.isnan(values) | np.isnan(times))
                found[role] = self._checked(role, Signal(times[known], values[known]))
                if role == "speed":
                    self._hold_against_positions(columns, times, values)
            except InputError as error:
                if role in wanted:
                    raise
                self.leave_out(role, error)
                continue
            if not (known.all() or columns.table.sampled):
                self.notes.append(
                    f"{role} has no value in {(~known).sum()} of {len(known)} rows, and is taken "
                    "at its own times"
                )
        return found

    def _hold_against_positions(
        self, columns: Selection, times: np.ndarray, speeds: np.ndarray
    ) -> None:
        """A speed with no unit is taken as SI, and a wrong one would pass for a gain of the steering."""
        if "speed" in self._units or columns.unit("speed", "m/s") or not columns.table.header:
            return
        if (unit := implied_speed_unit(columns.table, times, speeds)) not in ("", "m/s"):
            raise InputError(
                f"{self.path}: its speed has no unit, and its positions move as if that were in "
                f"{unit}; give the right one, as in --unit speed={unit}"
            )

    def _times(self, columns: Selection) -> np.ndarray:
        table = columns.table
        if self._rate is not None:
            columns.remarks.append(f"{self._rate:g} rows a second")
            return np.arange(len(table)) / self._rate
        if not columns.has("time"):
            raise InputError(
                f"{self.path}: has no column of time; name one with --time, or give the rows a "
                "second with --rate"
            )
        times = self._column(columns, "time", "s")
        self._check_times(table, times)
        return times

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

    def _column(self, columns: Selection, role: str, si_unit: str) -> np.ndarray:
        factor = self._factor(role, si_unit)
        return columns.read(role, si_unit, self._units.get(role), gaps=True) * factor

    def _check_times(self, table: Table, times: np.ndarray) -> None:
        rows = np.flatnonzero(~np.isnan(times))
        steps = np.diff(times[rows])
        if len(back := np.flatnonzero(steps < 0)):
            line = table.lines[rows[back[0] + 1]]
            raise InputError(f"{self.path}: line {line}: the time goes back")
        if not (steps > 0).any():
            return
        longest, usual = int(steps.argmax()), float(np.median(steps[steps > 0]))
        before, after = (table.lines[row] for row in rows[longest : longest + 2])
        jump = f"the time jumps by {steps[longest]:.4g} s from line {before} to line {after}"
        if steps[longest] > max(_LONGEST_PAUSE_S, _NOTED_PAUSE * usual):
            raise InputError(f"{self.path}: {jump}; delete the rows on one side of that")
        if steps[longest] > _NOTED_PAUSE * usual:
            self.notes.append(f"{jump}, and the fit knows nothing of what happened between them")

    def _topics(self, bag: Bag, wanted: Mapping[str, str]) -> dict[str, Signal]:
        """Times are the headers' if every signal has them, and else those of logging."""
        if "time" in self._names or "time" in self._units or self._rate:
            raise InputError(
                f"{self.path}: is a bag, so its time has no name, unit or rate to give"
            )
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
                    elif rows[role].itemsize * len(rows[role]) <= _SAMPLE.itemsize * MOST_SAMPLES:
                        rows[role].extend((stamp, logged / SECOND, value))
        for topic, roles in fields.items():
            for role, field in roles.items():
                if not rows[role] and seen[topic]:
                    hint = suggest(field, seen[topic] - {field})
                    raise InputError(f"{self.path}: {topic} has no number '{field}'; {hint}")
                if not rows[role]:
                    hint = suggest(topic, {name for name, _ in bag.channels} - {topic})
                    raise InputError(f"{self.path}: has no readable message on {topic}; {hint}")
        tables = {role: np.frombuffer(numbers, _SAMPLE) for role, numbers in rows.items()}
        clock = "stamp" if all(np.ptp(table["stamp"]) for table in tables.values()) else "logged"
        self.notes += [f"damage: {note}" for note in bag.damage]
        found = {}
        for role, table in tables.items():
            if spoiled := np.count_nonzero(~np.isfinite(table["value"])):
                self.notes.append(f"{spoiled} samples of {role} are not finite, and are left out")
            table = table[np.isfinite(table["value"])]
            table = table[np.argsort(table[clock], kind="stable")]
            found[role] = Signal(table[clock], table["value"] * self._factor(role, wanted[role]))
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
