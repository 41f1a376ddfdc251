"""The tables that a scenario names: paths and commands. Their text is kept, to go into bags."""

from pathlib import Path as FilePath

import numpy as np

from vdsim_ros.control import orders
from vdsim_ros.control.drivers import CommandTable
from vdsim_ros.control.path import Path
from vdsim_ros.core.errors import InputError, SettingError, suggest
from vdsim_ros.core.tables import ALIASES, MAX_BYTES, Table, parse_table
from vdsim_ros.core.text import read_text
from vdsim_ros.core.values import nanoseconds
from vdsim_ros.scenario.catalog import find

_UNITS = {"steer": "rad", "yaw_rate": "rad/s", "speed": "m/s", "accel": "m/s^2", "curvature": "1/m"}
_UNITS |= {"force": "N", "drive_torque": "N m", "brake_torque": "N m"}
_RANGES = {"steer": (-1.571, 1.571), **dict.fromkeys(("throttle", "brake", "handbrake"), (0, 1))}


class TableFiles:
    """With no `folder`, only the given `texts` exist: a scenario from a bag never reads the disk."""

    def __init__(self, folder: FilePath | None, texts: dict[str, str]) -> None:
        self._folder, self.texts = folder, texts
        self.files: dict[str, FilePath] = {}
        self._tables: dict[str, Table] = {}

    def _table(self, name: str) -> Table:
        if name not in self._tables:
            source = name
            if self._folder is not None:
                file = self.files[name] = find("paths", name, self._folder)
                self.texts[name], source = read_text(file, MAX_BYTES), str(file)
            elif name not in self.texts:
                raise SettingError("", "is not among the recorded tables", name)
            self._tables[name] = parse_table(self.texts[name], source)
        return self._tables[name]

    def path(self, name: str, closed: bool | None) -> Path:
        table = self._table(name)
        if table.header:
            columns = [table.column(names, "m") for names in (("x", "east"), ("y", "north"))]
        else:
            columns = [table.numbers(index, "m") for index in (0, 1)]
        try:
            path = Path(np.column_stack(columns), closed)
        except InputError as error:
            raise InputError(f"{table.source}: {error}") from None
        if (index := table.find(*ALIASES["speed"])) is not None:
            path.speeds = table.numbers(index, "m/s")[path.kept]
            if path.speeds.max() <= 0:
                raise InputError(
                    f"{table.source}: column '{table.header[index]}': has no speed above 0"
                )
        return path

    def heights(self, name: str, path: Path) -> np.ndarray | None:
        index = self._table(name).find("z", "up")
        return None if index is None else self._table(name).numbers(index, "m")[path.kept]

    def commands(self, name: str, gears: int) -> CommandTable:
        """Other columns, such as remarks, are passed over unless they look like a typing slip."""
        table = self._table(name)
        times = table.column(ALIASES["time"], "s")
        found = {
            key: index
            for key in orders.NAMES
            if (index := table.find(*ALIASES.get(key, [key]))) is not None
        }
        for index, title in enumerate(table.header):
            if title and index != table.find(*ALIASES["time"]) and index not in found.values():
                hint = suggest(title.lower(), orders.NAMES)
                if hint.startswith("did you") or not found:
                    raise InputError(f"{table.source}: column '{title}' is not a command; {hint}")
        columns = [table.numbers(index, _UNITS.get(key, "1")) for key, index in found.items()]
        rows = np.column_stack(columns).tolist()
        for row, (line, values) in enumerate(zip(table.lines, rows, strict=True)):
            try:
                if not (times[row - 1] if row else 0.0) <= times[row] <= 1e7:
                    raise InputError(f"t must rise from 0, to at most 1e7 s, got {times[row]:g}")
                named = dict(zip(found, values, strict=True))
                orders.check_numbers(named)
                for key, (low, high) in _RANGES.items():
                    if not low <= named.get(key, 0) <= high:
                        raise InputError(
                            f"{key} must be from {low:g} to {high:g}, got {named[key]:g}; "
                            "a unit goes in the header, as in `steer [deg]` or `brake [%]`"
                        )
                orders.make_order(named, (), gears)
            except InputError as error:
                raise InputError(f"{table.source}: line {line}: {error}") from None
        return CommandTable(tuple(found), [nanoseconds(time) for time in times.tolist()], rows)
