"""The verdict on one check."""

import math
from typing import NamedTuple

from vdsim_ros.core.privacy import without_paths
from vdsim_ros.core.values import ERROR, OK, Status
from vdsim_ros.scenario.check_settings import CheckParams


class Verdict(NamedTuple):
    """`value` is the measured value nearest to, or furthest past, a limit. None means no data."""

    name: str
    type: str
    passed: bool
    value: float | None
    unit: str
    min: float | None
    max: float | None
    message: str

    def status(self) -> Status:
        figures = [(key, getattr(self, key)) for key in ("value", "min", "max")]
        notes = [("type", self.type), ("unit", self.unit)]
        notes += [(key, repr(figure)) for key, figure in figures if figure is not None]
        return Status(self.name, OK if self.passed else ERROR, without_paths(self.message), notes)

    @classmethod
    def from_status(cls, status: Status) -> "Verdict":
        notes = dict(status.values)
        value, low, high = (
            float(notes[k]) if k in notes else None for k in ("value", "min", "max")
        )
        kind, unit = notes.get("type", ""), notes.get("unit", "")
        return cls(status.name, kind, status.level == OK, value, unit, low, high, status.message)


def judge(
    name: str, params: CheckParams, unit: str, span: tuple[float, float] | None, note: str
) -> Verdict:
    """`span` holds the lowest and highest measured values, and `note` explains them, or their lack."""
    if span is None or not math.isfinite(sum(span)):
        return Verdict(
            name, params.type, False, None, unit, params.min, params.max, note or "got no data"
        )
    lowest, highest = span
    under = math.inf if params.min is None else lowest - params.min
    over = math.inf if params.max is None else params.max - highest
    value = lowest if under < over else highest
    limits = [
        f"at {side} {limit:g}"
        for side, limit in (("least", params.min), ("most", params.max))
        if limit is not None
    ]
    message = f"{value:.4g} {unit}".strip() + (f" ({' and '.join(limits)})" if limits else "")
    message += f": {note}" if note else ""
    return Verdict(
        name, params.type, min(under, over) >= 0, value, unit, params.min, params.max, message
    )
