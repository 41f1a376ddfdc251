"""A sweep's rows as a table, a CSV file and a plot."""

import csv
import json
from pathlib import Path
from typing import Any

from vdsim_ros.analysis.sweep.journal import Row
from vdsim_ros.files.outputs import writing, writing_text
from vdsim_ros.files.tables import as_text

_MOST_PANELS = 8


def tabulate(rows: list[Row]) -> tuple[list[str], list[list[Any]]]:
    """The varied settings, the verdict, each check's value, and the error if a run had one."""
    keys = list(rows[0]["variant"])
    names = list(dict.fromkeys(check["name"] for row in rows for check in row["checks"]))
    errors = ["error"] * any(row["error"] for row in rows)
    lines = []
    for row in rows:
        values = {check["name"]: check["value"] for check in row["checks"]}
        given = [
            v if isinstance(v, int | float | str) else json.dumps(v)
            for v in row["variant"].values()
        ]
        lines.append(
            [*given, row["passed"], *map(values.get, names), *(row[key] for key in errors)]
        )
    return [*keys, "passed", *names, *errors], lines


def write_csv(rows: list[Row], path: Path) -> None:
    header, lines = tabulate(rows)
    with writing_text(path) as file:
        csv.writer(file).writerows(
            [as_text(c) if isinstance(c, str) else c for c in line] for line in (header, *lines)
        )


def write_plot(rows: list[Row], path: Path) -> None:
    """Each check's value against the first varied setting, with its limits. Failures are crosses."""
    import matplotlib
    from matplotlib.figure import Figure

    header, lines = tabulate(rows)
    places = [place for place, *_ in lines]
    if not all(isinstance(place, int | float) for place in places):
        places = list(map(str, places))
    samples = list({check["name"]: check for row in rows for check in row["checks"]}.values())[
        :_MOST_PANELS
    ]
    with matplotlib.rc_context({"text.parse_math": False}):
        figure = Figure(figsize=(7, 1 + 2 * max(len(samples), 1)), layout="constrained")
        panels = figure.subplots(max(len(samples), 1), sharex=True, squeeze=False)[:, 0]
        for panel, sample in zip(panels, samples, strict=False):
            points = [
                (place, check)
                for place, row in zip(places, rows, strict=True)
                for check in row["checks"]
                if check["name"] == sample["name"] and check["value"] is not None
            ]
            panel.xaxis.update_units(places)  # names keep the order in which they were swept
            for passed, style in ((True, "oC0"), (False, "xC3")):
                if own := [(x, check["value"]) for x, check in points if check["passed"] == passed]:
                    panel.plot(*zip(*own, strict=True), style, markersize=5)
            for limit in (sample["min"], sample["max"]):
                if limit is not None:
                    panel.axhline(limit, color="grey", linestyle="--")
            panel.set_ylabel(sample["name"] + (f" [{sample['unit']}]" if sample["unit"] else ""))
            panel.grid(alpha=0.3)
        panels[-1].set_xlabel(header[0])
        with writing(path) as draft:
            figure.savefig(draft, dpi=110)
