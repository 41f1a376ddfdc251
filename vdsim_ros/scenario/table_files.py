"""The tables that a scenario names: paths and commands. Their text is kept, to go into bags."""

from collections.abc import Iterable, Mapping
from pathlib import Path as FilePath

import numpy as np

from vdsim_ros.control import orders
from vdsim_ros.control.drivers import CommandTable
from vdsim_ros.control.legs import plan_path
from vdsim_ros.control.path import MAX_POINTS, Path
from vdsim_ros.control.recorded import clean
from vdsim_ros.core.errors import InputError, SettingError, suggest
from vdsim_ros.core.tables import MAX_BYTES, Selection, Table, parse_table
from vdsim_ros.core.text import read_text
from vdsim_ros.core.values import nanoseconds
from vdsim_ros.scenario import path_files
from vdsim_ros.scenario.catalog import config_folder, find

Columns = Mapping[str, str | int | None]

_UNITS = {"steer": "rad", "yaw_rate": "rad/s", "speed": "m/s", "accel": "m/s^2", "curvature": "1/m"}
_UNITS |= {"force": "N", "drive_torque": "N m", "brake_torque": "N m"}
_RANGES = {"steer": (-1.571, 1.571), **dict.fromkeys(("throttle", "brake", "handbrake"), (0, 1))}
_REMEDY = "`columns: {{{}: NAME or NUMBER}}`"


class TableFiles:
    """With no `folder`, only the given `texts` exist: a scenario from a bag never reads the disk.

    `notes` holds one line for each use of a user's table. Vehicles on the same path share it.
    """

    def __init__(
        self, folder: FilePath | None, texts: dict[str, str], placer: path_files.Placer
    ) -> None:
        self._folder, self.texts, self._placer = folder, texts, placer
        self.files: dict[str, FilePath] = {}
        self.notes: list[str] = []
        self._tables: dict[object, Table] = {}
        self._paths: dict[object, Path] = {}
        self._columns: dict[str, Columns] = {}

    def path(self, name: str, closed: bool | None, columns: Columns | None = None) -> Path:
        """A path to drive. Without `columns`, as for a check, those of its driver apply."""
        if columns is None:
            columns = self._columns.get(name, {})
        self._columns[name] = columns
        table = self._table(name)
        if (key := (id(table), closed, repr(columns))) not in self._paths:
            selection = _select(table, columns, path_files.MEANINGS)
            self._paths[key] = self._plan(selection, closed)
            self._note(name, selection)
        return self._paths[key]

    def target_path(self, name: str, closed: bool | None) -> tuple[Path, np.ndarray | None]:
        """A target's path, exactly as it is given, and the height of each point if it has them."""
        selection = _select(self._table(name), {}, ())
        points, rows = path_files.read_waypoints(selection, self._placer)
        try:
            path = Path(points, closed)
        except InputError as error:
            raise InputError(f"{selection.table.source}: {error}") from None
        heights = selection.read("z", "m")[rows][path.kept] if selection.has("z") else None
        selection.remarks.append(_shape_of(path, closed))
        self._note(name, selection)
        return path, heights

    def commands(self, name: str, gears: int, columns: Columns) -> CommandTable:
        """Other columns, such as remarks, are left unused unless they look like a typing slip."""
        table = self._table(name)
        if "t" in columns:
            columns = {"time" if key == "t" else key: value for key, value in columns.items()}
        selection = _select(table, columns, ("time", *orders.NAMES))
        times = selection.read("time", "s")
        found = {
            key: selection.read(key, _UNITS.get(key, "1"))
            for key in orders.NAMES
            if selection.has(key)
        }
        for title in map(table.title, selection.unused()):
            hint = suggest(title.lower(), orders.NAMES)
            if not found or (hint.startswith("did you") and not columns):
                raise InputError(
                    f"{table.source}: column '{title}' is not a command; {hint} (or name the "
                    f"columns that count, with {_REMEDY.format('steer')})"
                )
        if not found:
            raise InputError(f"{table.source}: has no column of commands")
        rows = np.column_stack(list(found.values())).tolist()
        for row, (line, values) in enumerate(zip(table.lines, rows, strict=True)):
            try:
                if not (times[row - 1] if row else 0.0) <= times[row] <= 1e7:
                    raise InputError(f"t must rise from 0, to at most 1e7 s, got {times[row]:g}")
                _check_commands(dict(zip(found, values, strict=True)), gears)
            except InputError as error:
                raise InputError(f"{table.source}: line {line}: {error}") from None
        self._note(name, selection)
        return CommandTable(tuple(found), [nanoseconds(time) for time in times.tolist()], rows)

    def _table(self, name: str) -> Table:
        if name not in self._tables:
            source = name
            if self._folder is not None:
                file = self.files[name] = find("paths", name, self._folder)
                self.texts[name], source = read_text(file, MAX_BYTES), str(file)
            elif name not in self.texts:
                raise SettingError("", "is not among the recorded tables", name)
            if name.lower().endswith((".yaml", ".yml")) and path_files.is_cone_yaml(
                self.texts[name]
            ):
                raise InputError(f"{source}: {path_files.CONES_ADVICE}")
            self._tables[name] = parse_table(self.texts[name], source)
        return self._tables[name]

    def _plan(self, selection: Selection, closed: bool | None) -> Path:
        points, rows = path_files.read_waypoints(selection, self._placer)
        speeds, count = path_files.read_speeds(selection, rows), len(points)
        try:
            if count > MAX_POINTS or not (np.abs(points) < 1e9).all():
                Path(points)  # which names the limit
            if cleaned := clean(points, speeds):
                points, speeds = cleaned.points, cleaned.speeds
                jitter = f"{cleaned.jitter:.2g} m of jitter, " if cleaned.jitter else ""
                selection.remarks.append(
                    f"cleaned of {jitter}standstills and back-steps, from {count} points to "
                    f"{len(points)}"
                )
            path, remarks = plan_path(points, speeds, closed, recorded=bool(cleaned))
        except InputError as error:
            raise InputError(f"{selection.table.source}: {error}") from None
        selection.remarks += [_shape_of(path, closed), *remarks]
        return path

    def _note(self, name: str, selection: Selection) -> None:
        file = self.files.get(name)
        is_bundled = file is not None and file.is_relative_to(config_folder())
        if not is_bundled and (note := selection.describe()) not in self.notes:
            self.notes.append(note)


def _select(table: Table, columns: Columns, meanings: Iterable[str]) -> Selection:
    for meaning in columns:
        if meaning not in meanings:
            raise InputError(
                f"{table.source}: `columns` names '{meaning}', which this table cannot have; "
                f"{suggest(meaning, meanings)}"
            )
    return Selection(table, columns, _REMEDY.format)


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
