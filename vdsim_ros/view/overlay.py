"""The report that lays a real drive's signals over those of the model."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vdsim_ros.files.outputs import writing_text
from vdsim_ros.view.canvas import Chart, WholeCanvas
from vdsim_ros.view.packing import pack
from vdsim_ros.view.templates import render

_UNITS = {"steer": "rad", "speed": "m/s"}
Samples = tuple[np.ndarray, np.ndarray]
"""Times and values."""


class Overlaid(NamedTuple):
    """One signal. `errors` are of the simulated less the measured, and `spread` of the measured."""

    name: str
    unit: str
    measured: Samples
    simulated: Samples
    errors: dict[str, float]


class Overlay(NamedTuple):
    """`poses` are the model's, with the columns of a canvas's track."""

    signals: list[Overlaid]
    commands: dict[str, Samples]
    poses: np.ndarray
    notes: list[str]


def write_overlay(overlay: Overlay, page: Path, log: str, model: str) -> None:
    canvas = WholeCanvas(1)
    lines = [
        (Chart("Measured against simulated", signal.name, signal.unit, rank=rank), label, samples)
        for rank, signal in enumerate(overlay.signals)
        for label, samples in (("measured", signal.measured), ("simulated", signal.simulated))
    ]
    lines += [
        (
            Chart("Commands from the log", name, _UNITS.get(name, ""), rank=len(lines) + rank),
            "commanded",
            samples,
        )
        for rank, (name, samples) in enumerate(overlay.commands.items())
    ]
    for chart, label, (times, values) in lines:
        for time, value in zip(times.tolist(), values.tolist(), strict=True):
            canvas.plot("model", chart, label, time, value)
    for pose in overlay.poses.tolist():
        canvas.place("vehicle", "model", *pose)
    drawing: dict[str, Any] = canvas.drawing() | {"scenery": {}, "checks": [], "other": None}
    content = {"title": log, "model": model, "overlay": overlay, "drawing": drawing}
    text = render("overlay.html", content | {"packed": pack(drawing)})
    with writing_text(page) as file:
        file.write(text)
