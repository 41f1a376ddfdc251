"""What a page shows: charts, moving things, what sensors see, laps and events.

Readers write on a `Canvas`. A report's keeps the whole run, and the live page's keeps its last minute.
Both hand the page a drawing of the same form.
"""

import base64
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from vdsim_ros.core.values import Cloud, Detections, Scan
from vdsim_ros.view.thinning import Frames, Series, fair_share, is_finite

CHART_SAMPLES = 1_500_000
_POSES, _SEEN_POINTS = 150_000, 400_000
_MOST_EVENTS, _LONGEST_EVENT, _MOST_LAPS, _MOST_STATES = 500, 300, 2000, 500
_MOST_BEAMS, _MOST_OF_CLOUD = 540, 1600
_CLOUD_CELL = 0.05  # m, within which a cloud's points are drawn as one
_LARGEST_VALUE = 1e38  # that a float32 holds
_FULL_SCALE = 32767  # of an int16
TRACK_COLUMNS = ("t", "x", "y", "a", "speed")
Entry = dict[str, Any]


class Chart(NamedTuple):
    """`style` is `line` or `dots`. Charts appear by rising `rank`. `check` numbers a check's own."""

    section: str
    title: str
    unit: str
    style: str = "line"
    rank: int = 0
    check: int | None = None


class Line(NamedTuple):
    """`subject` is the vehicle with which the chart is shown, or empty if it always is."""

    subject: str
    chart: Chart
    label: str


class DrawnSensor(NamedTuple):
    """A lidar or a cone detector, with its mounting on `base_link`."""

    vehicle: str
    name: str
    x: float
    y: float
    yaw: float
    beams: int


class ThinCloud(NamedTuple):
    """Some of a cloud's points, as rows of x and y. The first `on_ground` are those of the ground."""

    points: np.ndarray
    on_ground: int


Seen = Scan | Detections | ThinCloud


class Canvas(ABC):
    """Where readers put what is to be shown. Times are in seconds."""

    is_whole = False  # whether it is given every message of the run

    @abstractmethod
    def plot(self, subject: str, chart: Chart, label: str, time: float, value: float) -> None:
        """Add a sample to a `Line`."""

    @abstractmethod
    def place(self, kind: str, name: str, *row: float) -> None:
        """`row` is as in TRACK_COLUMNS. `a` is the yaw or, for a shot, whether it hit."""

    @abstractmethod
    def see(self, sensor: DrawnSensor, time: float, reading: Seen) -> None:
        """Add what a sensor saw."""

    @abstractmethod
    def note(self, time: float, text: str) -> None:
        """Add an event."""

    @abstractmethod
    def add_lap(self, lap: Entry) -> None:
        """`lap` has the fields of the topic `laps`, its `vehicle`, and when it `ended`."""

    @abstractmethod
    def set_state(self, name: str, time: float, **state: Any) -> None:
        """Say what something on the map, such as the cones or a goal, is from this time on."""


class WholeCanvas(Canvas):
    """A whole run. `share` is how much of a page's budget it may take, among `tracks` and `sensors`."""

    is_whole = True

    def __init__(self, tracks: int, sensors: int = 0, share: float = 1.0) -> None:
        self.events: list[Entry] = []
        self.laps: list[Entry] = []
        self.events_left_out = self.laps_left_out = 0
        self._states: dict[str, Frames[Entry]] = {}
        self._budget, self._held = int(share * CHART_SAMPLES), 0
        self._per_track = int(share * _POSES) // max(tracks, 1)
        self._per_sensor = int(share * _SEEN_POINTS) // max(sensors, 1)
        self._lines: dict[tuple[str, Chart, str], Series] = {}
        self._tracks: dict[tuple[str, str], Frames[tuple[float, ...]]] = {}
        self._seen: dict[DrawnSensor, Frames[tuple[float, Seen]]] = {}

    def plot(self, subject: str, chart: Chart, label: str, time: float, value: float) -> None:
        if abs(value) < _LARGEST_VALUE:
            if (series := self._lines.get(key := (subject, chart, label))) is None:
                series = self._lines[key] = Series()
            series.add(time, value)
            self._held += 1
            if self._held > self._budget:
                self._thin()

    def place(self, kind: str, name: str, *row: float) -> None:
        if is_finite(row):
            if (frames := self._tracks.get((kind, name))) is None:
                frames = self._tracks[kind, name] = Frames(self._per_track)
            frames.add(row)

    def see(self, sensor: DrawnSensor, time: float, reading: Seen) -> None:
        if (frames := self._seen.get(sensor)) is None:
            size = (
                _MOST_OF_CLOUD if isinstance(reading, ThinCloud) else min(sensor.beams, _MOST_BEAMS)
            )
            frames = self._seen[sensor] = Frames(self._per_sensor // size)
        frames.add((time, reading))

    def note(self, time: float, text: str) -> None:
        if len(self.events) < _MOST_EVENTS:
            self.events.append(event(time, text))
        else:
            self.events_left_out += 1

    def add_lap(self, lap: Entry) -> None:
        if len(self.laps) < _MOST_LAPS:
            self.laps.append(lap)
        else:
            self.laps_left_out += 1

    def set_state(self, name: str, time: float, **state: Any) -> None:
        self._states.setdefault(name, Frames(_MOST_STATES)).add({"t": time, **state})

    def drawing(self) -> dict[str, Any]:
        """Columns are NumPy arrays. `stride` and `of` say what was thinned, and by how much."""
        if any(series.count > len(series) for series in self._lines.values()):
            self._thin()  # so that the end of the run is no denser than the rest
        lines = [
            (Line(*key), dict(zip("tv", series.points(), strict=True)) | {"of": series.count})
            for key, series in self._lines.items()
        ]
        return {
            "charts": group_lines(lines),
            "tracks": [
                {"kind": kind, "name": name, "stride": frames.stride}
                | dict(zip(TRACK_COLUMNS, np.array(sorted(frames.items())).T, strict=True))
                for (kind, name), frames in self._tracks.items()
            ],
            "seen": [
                sensor._asdict()
                | {"stride": frames.stride, "frames": [sighting(*item) for item in frames.items()]}
                for sensor, frames in self._seen.items()
            ],
            "states": {name: frames.items() for name, frames in self._states.items()},
        }

    def _thin(self) -> None:
        most = fair_share([len(series) for series in self._lines.values()], self._budget // 2)
        for series in self._lines.values():
            series.thin(most)
        self._held = sum(map(len, self._lines.values()))


def event(time: float, text: str) -> Entry:
    return {"time": round(time, 6), "text": text[:_LONGEST_EVENT]}


def group_lines(lines: Iterable[tuple[Line, dict[str, Any]]]) -> list[dict[str, Any]]:
    """The charts of a drawing, from each line's columns."""
    found: dict[tuple[str, Chart], dict[str, Any]] = {}
    for (subject, chart, label), columns in lines:
        blank = {"subject": subject, **chart._asdict(), "lines": []}
        found.setdefault((subject, chart), blank)["lines"].append({"label": label, **columns})
    return list(found.values())


def thin_cloud(cloud: Cloud) -> ThinCloud:
    """Half of the points are kept for what stands on the ground, so that a few cones are not lost."""
    from vdsim_ros.world.collision.solids import GROUND_INTENSITY

    every, most = cloud.points.ravel(), _MOST_OF_CLOUD // 2
    found: list[np.ndarray] = []
    for chosen in (every["intensity"] == GROUND_INTENSITY, every["intensity"] > GROUND_INTENSITY):
        index = np.flatnonzero(chosen)
        if found:
            cells = np.round((every["x"][index] + 1j * every["y"][index]) / _CLOUD_CELL)
            index = index[np.unique(cells, return_index=True)[1]]
        index = index[:: -(-len(index) // most) | 1]  # odd, so that rings keep different beams
        found.append(np.c_[every["x"][index], every["y"][index]])
    return ThinCloud(np.concatenate(found), len(found[0]))


def sighting(time: float, reading: Seen) -> dict[str, Any]:
    """A reading as points in its sensor's frame: pairs of int16 in base 64, in units of `scale` m."""
    kinds, faint = None, 0
    if isinstance(reading, Scan):
        beams = np.arange(0, len(reading.ranges), -(-len(reading.ranges) // _MOST_BEAMS) or 1)
        ranges = np.asarray(reading.ranges)[beams]
        returned = (ranges >= reading.range_min) & (ranges < np.float32(reading.range_max))
        angles = reading.angle_min + reading.angle_increment * beams[returned]
        points = np.c_[np.cos(angles), np.sin(angles)] * ranges[returned, None]
    elif isinstance(reading, ThinCloud):
        points, faint = reading
    else:
        rows = reading.points[np.isfinite(reading.points).all(axis=1)]
        x, y, _, classes, *_ = rows.T
        points, kinds = np.c_[x, y], classes.astype(int).tolist()
    points = np.nan_to_num(points)
    scale = float(np.abs(points).max(initial=1.0)) / _FULL_SCALE
    packed = base64.b64encode(np.round(points / scale).astype("<i2").tobytes()).decode()
    return {"t": time, "scale": scale, "points": packed, "kinds": kinds, "faint": faint}
