"""The live page's canvas: the last minute of a run, from which each tab takes what it lacks."""

import base64
import bisect
from array import array
from collections import deque
from collections.abc import Sequence
from typing import Any

from vdsim_ros.view.canvas import (
    TRACK_COLUMNS,
    Canvas,
    Chart,
    DrawnSensor,
    Entry,
    Line,
    Seen,
    event,
    group_lines,
    sighting,
)
from vdsim_ros.view.thinning import is_finite

KEPT_S = 60.0
_TRIM_EVERY, _MOST_ROWS, _MOST_ITEMS, _MOST_STATES = 512, 100_000, 30, 100

Marks = dict[Any, Any]
"""How much of each line, track, state and sensor a tab has had."""


class _Rows:
    """Rows of numbers that start with a time. `count` is how many were ever added."""

    def __init__(self, width: int) -> None:
        self._width, self._cells, self.count = width, array("d"), 0

    def add(self, row: Sequence[float]) -> None:
        self._cells.extend(row)
        self.count += 1
        if not self.count % _TRIM_EVERY:
            times = self._cells[:: self._width]
            old = max(bisect.bisect(times, times[-1] - KEPT_S), len(times) - _MOST_ROWS)
            del self._cells[: old * self._width]

    def since(self, count: int) -> str:
        """As float64 in base 64, which takes far less time to write than JSON's numbers do."""
        return base64.b64encode(self._cells[(count - self.count) * self._width :]).decode()


class RollingCanvas(Canvas):
    """`events` and `laps` are the latest few."""

    def __init__(self) -> None:
        self.events: deque[Entry] = deque(maxlen=_MOST_ITEMS)
        self.laps: deque[Entry] = deque(maxlen=_MOST_ITEMS)
        self._states: dict[str, deque[tuple[int, Entry]]] = {}
        self._state_count = 0
        self._lines: dict[Any, _Rows] = {}
        self._tracks: dict[tuple[str, str], _Rows] = {}
        self._seen: dict[DrawnSensor, tuple[float, Seen]] = {}

    def plot(self, subject: str, chart: Chart, label: str, time: float, value: float) -> None:
        if is_finite(row := (time, value)):
            if (rows := self._lines.get((subject, chart, label))) is None:
                rows = self._lines[Line(subject, chart, label)] = _Rows(len(row))
            rows.add(row)

    def place(self, kind: str, name: str, *row: float) -> None:
        if is_finite(row):
            if (rows := self._tracks.get((kind, name))) is None:
                rows = self._tracks[kind, name] = _Rows(len(TRACK_COLUMNS))
            rows.add(row)

    def see(self, sensor: DrawnSensor, time: float, reading: Seen) -> None:
        self._seen[sensor] = (time, reading)

    def note(self, time: float, text: str) -> None:
        self.events.append(event(time, text))

    def add_lap(self, lap: Entry) -> None:
        self.laps.append(lap)

    def set_state(self, name: str, time: float, **state: Any) -> None:
        self._state_count += 1
        kept = self._states.setdefault(name, deque(maxlen=_MOST_STATES))
        kept.append((self._state_count, {"t": time, **state}))

    def states_since(self, marks: Marks) -> dict[str, list[Entry]]:
        had, marks["states"] = marks.get("states", 0), self._state_count
        return {
            name: [state for number, state in kept if number > had]
            for name, kept in self._states.items()
        }

    def tracks_since(self, marks: Marks) -> list[dict[str, Any]]:
        return [
            {"kind": kind, "name": name, "rows": rows}
            for (kind, name), track in self._tracks.items()
            if (rows := _news((kind, name), track, marks))
        ]

    def charts_since(self, marks: Marks, subject: str) -> list[dict[str, Any]]:
        """Those of one vehicle, and those that are shown with every vehicle."""
        return group_lines(
            (line, {"rows": rows})
            for line, held in self._lines.items()
            if (line.subject in ("", subject) or line.chart.style == "dots")
            and (rows := _news(line, held, marks))
        )

    def seen_since(self, marks: Marks) -> list[dict[str, Any]]:
        """Only the newest reading of each sensor."""
        found = []
        for sensor, (time, reading) in self._seen.items():
            if marks.get(sensor) != time:
                marks[sensor] = time
                found.append(sensor._asdict() | {"frames": [sighting(time, reading)]})
        return found


def _news(key: Any, rows: _Rows, marks: Marks) -> str:
    had, marks[key] = marks.get(key, 0), rows.count
    return rows.since(had) if had < rows.count else ""
