"""The tables that a scenario names: paths and commands. The numbers used are kept, for bags."""

import functools
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path as FilePath
from typing import NamedTuple

import numpy as np

from vdsim_ros.control import orders
from vdsim_ros.control.drivers import CommandTable
from vdsim_ros.control.legs import plan_path
from vdsim_ros.control.path import MAX_POINTS, Path
from vdsim_ros.control.recorded import clean
from vdsim_ros.core.errors import InputError, SettingError, suggest
from vdsim_ros.core.values import nanoseconds
from vdsim_ros.files.tables import (
    MAX_BYTES,
    Columns,
    Selection,
    Table,
    parse_table,
    read_table,
    select,
)
from vdsim_ros.files.text import read_text
from vdsim_ros.scenario import path_files
from vdsim_ros.scenario.catalog import config_folder, find
from vdsim_ros.scenario.contents import Contents

Numbers = dict[str, np.ndarray]
"""Columns of one length in SI units, by their meanings."""

_UNITS = {"steer": "rad", "yaw_rate": "rad/s", "speed": "m/s", "accel": "m/s^2", "curvature": "1/m"}
_UNITS |= {"force": "N", "drive_torque": "N m", "brake_torque": "N m"}
_RANGES = {"steer": (-1.571, 1.571), **dict.fromkeys(("throttle", "brake", "handbrake"), (0, 1))}
_USUAL_WHEELBASE = 2.7  # m, for a path that no vehicle of ours drives
_LATEST_START_S = 3600.0  # a later first time is a clock's, unless the table is as long
_LATEST_EPOCH_S = 1e11


class _Use(NamedTuple):
    """What is taken from a table. Without a `selection`, it comes from a bag."""

    source: str
    numbers: Numbers
    selection: Selection | None

    @property
    def points(self) -> np.ndarray:
        return np.column_stack([self.numbers["x"], self.numbers["y"]])


class TableFiles:
    """With no `folder`, only the `contents` exist: a scenario from a bag never reads the disk.

    `notes` holds one line for each use of a user's table. Vehicles on the same path share it.
    """

    def __init__(
        self, folder: FilePath | None, contents: Contents, placer: path_files.Placer
    ) -> None:
        self._folder, self._contents, self._placer = folder, contents, placer
        self.files: dict[str, FilePath] = {}
        self.notes: list[str] = []
        self._tables: dict[object, Table] = {}
        self._paths: dict[object, Path] = {}
        self._drivers: dict[str, tuple[Columns, float]] = {}

    def path(
        self,
        name: str,
        closed: bool | None,
        columns: Columns | None = None,
        wheelbase: float = _USUAL_WHEELBASE,
    ) -> Path:
        """A path to drive. Without `columns`, as for a check, it is read as for its driver."""
        if columns is None:
            columns, wheelbase = self._drivers.get(name, ({}, wheelbase))
        self._drivers[name] = columns, wheelbase
        if (key := (name, closed, repr(columns), wheelbase)) not in self._paths:
            use = self._use("path", name, columns, path_files.MEANINGS, self._read_path)
            self._paths[key], remarks = _plan(use, closed, wheelbase)
            self._note(name, use, remarks)
        return self._paths[key]

    def target_path(self, name: str, closed: bool | None) -> tuple[Path, np.ndarray | None]:
        """A target's path, exactly as it is given, and the height of each point if it has them."""
        use = self._use("route", name, {}, (), self._read_route)
        try:
            path = Path(use.points, closed)
        except InputError as error:
            raise InputError(f"{use.source}: {error}") from None
        self._note(name, use, [_shape_of(path, closed)])
        return path, use.numbers["z"][path.kept] if "z" in use.numbers else None

    def commands(self, name: str, gears: int, columns: Columns) -> CommandTable:
        """Other columns, such as remarks, are left unused unless they look like a typing slip."""
        columns = {"time" if key == "t" else key: value for key, value in columns.items()}
        meanings = ("time", *orders.NAMES)
        use = self._use("commands", name, columns, meanings, lambda s: _read_commands(s, columns))
        found = dict(use.numbers)
        times = found.pop("time")
        rows = np.column_stack(list(found.values())).tolist()
        for row, values in enumerate(rows):
            try:
                if not (times[row - 1] if row else 0.0) <= times[row] <= 1e7:
                    raise InputError(f"t must rise from 0, to at most 1e7 s, got {times[row]:g}")
                _check_commands(dict(zip(found, values, strict=True)), gears)
            except InputError as error:
                place = (
                    f"line {use.selection.table.lines[row]}" if use.selection else f"row {row + 1}"
                )
                raise InputError(f"{use.source}: {place}: {error}") from None
        self._note(name, use)
        return CommandTable(tuple(found), [nanoseconds(time) for time in times.tolist()], rows)

    def _use(
        self,
        kind: str,
        name: str,
        columns: Columns,
        meanings: Iterable[str],
        read: Callable[[Selection], Numbers],
    ) -> _Use:
        chosen = json.dumps(columns) if columns else ""
        if self._folder is None and self._contents.has(kind, name, chosen):
            use = _Use(
                name, _from_text(self._contents.recorded(kind, name, chosen), kind, name), None
            )
        else:
            wanted = (*meanings, *map(str, columns.values()))
            selection = select(self._table(name, wanted), columns, meanings)
            use = _Use(selection.table.source, read(selection), selection)
        self._contents.keep(kind, name, functools.partial(_as_json, use.numbers), chosen)
        return use

    def _table(self, name: str, wanted: tuple[str, ...]) -> Table:
        if (name, wanted) in self._tables:
            return self._tables[name, wanted]
        if self._folder is not None:
            file = self.files[name] = find("paths", name, self._folder)
            if file.suffix.lower() in (".yaml", ".yml") and path_files.is_cone_yaml(
                read_text(file, MAX_BYTES)
            ):
                raise InputError(f"{file}: {path_files.CONES_ADVICE}")
            table = read_table(file, wanted)
        elif name in self._contents.stored:  # the whole file, in a bag of format 1
            table = parse_table(self._contents.stored[name], name)
        else:
            raise SettingError("", "is not among the recorded tables and columns", name)
        return self._tables.setdefault((name, wanted), table)

    def _read_path(self, selection: Selection) -> Numbers:
        points, rows = path_files.read_waypoints(selection, self._placer)
        speeds = path_files.read_speeds(selection, rows)
        if speeds is not None:
            path_files.hold_against_speeds(selection, path_files.Waypoints(points, rows), speeds)
        return {"x": points[:, 0], "y": points[:, 1]} | (
            {} if speeds is None else {"speed": speeds}
        )

    def _read_route(self, selection: Selection) -> Numbers:
        points, rows = path_files.read_waypoints(selection, self._placer)
        heights = {"z": selection.read("z", "m")[rows]} if selection.has("z") else {}
        return {"x": points[:, 0], "y": points[:, 1]} | heights

    def _note(self, name: str, use: _Use, remarks: Sequence[str] = ()) -> None:
        file = self.files.get(name)
        if use.selection and not (file and file.is_relative_to(config_folder())):
            use.selection.remarks += remarks
            if (note := use.selection.describe()) not in self.notes:
                self.notes.append(note)


def _read_commands(selection: Selection, columns: Columns) -> Numbers:
    table, times = selection.table, _read_times(selection)
    found = {
        key: selection.read(key, _UNITS.get(key, "1"), gaps=table.sampled)
        for key in orders.NAMES
        if selection.has(key)
    }
    for title in map(table.title, selection.unused()):
        hint = suggest(title.lower(), orders.NAMES)
        if not found or (hint.startswith("did you") and not (columns or table.sampled)):
            raise InputError(
                f"{table.source}: column '{title}' is not a command; {hint} (or name the "
                "columns that count, with `columns: {steer: NAME or NUMBER}`)"
            )
    if not found:
        raise InputError(f"{table.source}: has no column of commands")
    return {"time": times} | {key: _held(values) for key, values in found.items()}


def _read_times(selection: Selection) -> np.ndarray:
    """Those of a clock or a calendar count from the first row."""
    times = selection.read("time", "s")
    if times[0] > _LATEST_EPOCH_S:
        raise InputError(
            f"{selection.table.source}: its first time, {times[0]:g}, is too late to be in seconds; "
            f"give the unit, ms, us or ns, in the header or with {selection.with_unit('time', 'ms')}"
        )
    if times[0] <= max(_LATEST_START_S, times[-1] - times[0]):
        return times
    selection.remarks.append("times count from the first row")
    return np.round(times - times[0], 6)


def _held(values: np.ndarray) -> np.ndarray:
    """Each gap takes the value before it. Before the first value, a command is 0."""
    rows = np.where(np.isnan(values), 0, np.arange(len(values)))
    return np.nan_to_num(values[np.maximum.accumulate(rows)])


def _from_text(text: str, kind: str, name: str) -> Numbers:
    try:
        stored = json.loads(text)
        table = np.array(list(stored.values()), float)
        needed = {"time"} if kind == "commands" else {"x", "y"}
        whole = table.ndim == 2 and len(table) > 1 and table.size and needed <= set(stored)
        if whole and np.isfinite(table).all():
            return dict(zip(stored, table, strict=True))
    except (ValueError, TypeError, AttributeError, RecursionError):
        pass
    raise InputError(f"{name}: the recorded table is damaged")


def _plan(use: _Use, closed: bool | None, wheelbase: float) -> tuple[Path, list[str]]:
    """The path, and remarks on how it was made."""
    points, speeds, cleaning = use.points, use.numbers.get("speed"), []
    try:
        if (count := len(points)) > MAX_POINTS or not (np.abs(points) < 1e9).all():
            Path(points)  # which names the limit
        if cleaned := clean(points, speeds):
            points, speeds = cleaned.points, cleaned.speeds
            jitter = f"{cleaned.jitter:.2g} m of jitter, " if cleaned.jitter else ""
            cleaning.append(
                f"cleaned of {jitter}standstills and back-steps, from {count} points to "
                f"{len(points)}"
            )
        path, remarks = plan_path(points, speeds, closed, wheelbase, recorded=bool(cleaned))
    except InputError as error:
        raise InputError(f"{use.source}: {error}") from None
    return path, [*cleaning, _shape_of(path, closed), *remarks]


def _shape_of(path: Path, closed: bool | None) -> str:
    shape = f"{'a closed' if path.closed else 'an open'} path of {path.length:.5g} m"
    if closed is not None:
        return shape
    return f"taken as {shape}, which `closed: {str(not path.closed).lower()}` overrides"


def _check_commands(named: dict[str, float], gears: int) -> None:
    orders.check_numbers(named)
    for key, (low, high) in _RANGES.items():
        if not low <= named.get(key, 0) <= high:
            raise InputError(
                f"{key} must be from {low:g} to {high:g}, got {named[key]:g}; "
                "a unit goes in the header, as in `steer [deg]` or `brake [%]`"
            )
    orders.make_order(named, (), gears)


def _as_json(numbers: Numbers) -> str:
    return json.dumps(numbers, default=np.ndarray.tolist)
