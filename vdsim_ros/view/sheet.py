"""What a report shows: charts, moving things and events, within a budget that bounds the page."""

from typing import Any, NamedTuple

from vdsim_ros.view.thinning import Frames, Series

_CHART_POINTS, _MOST_PER_LINE, _LINES_PER_SUBJECT = 250_000, 4000, 32
_FRAMES, _MOST_PER_TRACK = 80_000, 20_000
_MOST_EVENTS, _LONGEST_EVENT = 500, 300


class Chart(NamedTuple):
    """`style` is `line` or `dots`."""

    section: str
    title: str
    unit: str
    style: str = "line"


class Sheet:
    """The budget is shared among `subjects`: the vehicles, targets and slots."""

    def __init__(self, subjects: int) -> None:
        subjects = max(subjects, 1)
        self._per_line = min(
            _MOST_PER_LINE, max(_CHART_POINTS // _LINES_PER_SUBJECT // subjects, 4)
        )
        self.per_track = min(_MOST_PER_TRACK, max(_FRAMES // subjects, 4))
        self._lines: dict[tuple[str, Chart, str], Series] = {}
        self._tracks: dict[tuple[str, str], Frames] = {}
        self.events: list[dict[str, Any]] = []
        self.events_left_out = 0

    def plot(self, subject: str, chart: Chart, label: str, time: float, value: float) -> None:
        if (series := self._lines.get((subject, chart, label))) is None:
            series = self._lines[subject, chart, label] = Series(self._per_line)
        series.add(time, value)

    def place(self, kind: str, name: str, *row: float) -> None:
        """`row` is time, x, y and yaw; for a shot, whether it hit in place of yaw."""
        if (frames := self._tracks.get((kind, name))) is None:
            frames = self._tracks[kind, name] = Frames(self.per_track)
        frames.add(*row)

    def note(self, time: float, text: str) -> None:
        if len(self.events) < _MOST_EVENTS:
            self.events.append({"time": round(time, 3), "text": text[:_LONGEST_EVENT]})
        else:
            self.events_left_out += 1

    def charts(self, order: list[Chart]) -> list[dict[str, Any]]:
        found: dict[tuple[str, Chart], dict[str, Any]] = {}
        for (subject, chart, label), series in sorted(
            self._lines.items(), key=lambda item: order.index(item[0][1])
        ):
            times, values = series.points()
            if times:
                blank = {"subject": subject, **chart._asdict(), "lines": []}
                lines = found.setdefault((subject, chart), blank)["lines"]
                lines.append({"label": label, "t": times, "v": values})
        return list(found.values())

    def tracks(self) -> list[dict[str, Any]]:
        return [
            {"kind": kind, "name": name}
            | dict(zip(("t", "x", "y", "a"), frames.columns(), strict=True))
            for (kind, name), frames in self._tracks.items()
            if frames.count
        ]
