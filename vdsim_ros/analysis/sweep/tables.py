"""A sweep's rows as a table, a CSV file and a plot."""

import csv
import json
from pathlib import Path
from typing import Any

from vdsim_ros.analysis.sweep.journal import Row
from vdsim_ros.checks.results import TOO_SLOW, told_apart
from vdsim_ros.files.outputs import writing, writing_text
from vdsim_ros.files.tables import as_text
from vdsim_ros.scenario.controller_settings import is_node_parameter

_MOST_PANELS, _MOST_CURVES = 8, 10


def tabulate(rows: list[Row]) -> tuple[list[str], list[list[Any]]]:
    """The varied settings, the verdict, each check's value, and the error if a run had one."""
    keys, rows = list(rows[0]["variant"]), _with_distinct_checks(rows)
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


def too_slow(rows: list[Row]) -> list[str]:
    """A sentence on each process that, in any run, used more CPU time than real time would allow."""
    evidence = (verdict for row in rows for verdict in row.get("evidence", ()))
    return sorted({f"{v['name']} {TOO_SLOW}" for v in evidence if v["message"].endswith(TOO_SLOW)})


def short_title(key: str) -> str:
    """For a screen or a plot: `racer.gain` for a controller's parameter, and any other key whole."""
    return (
        key.removeprefix("controllers.").replace(".params", "", 1)
        if is_node_parameter(key)
        else key
    )


def write_csv(rows: list[Row], path: Path) -> None:
    header, lines = tabulate(rows)
    with writing_text(path) as file:
        csv.writer(file).writerows(
            [as_text(c) if isinstance(c, str) else c for c in line] for line in (header, *lines)
        )


def write_plot(rows: list[Row], path: Path) -> None:
    """Each check's value against the first varied setting, with its limits. Failures are crosses."""
    from matplotlib.figure import Figure

    header, lines = tabulate(rows)
    places, rows = [place for place, *_ in lines], _with_distinct_checks(rows)
    if not all(isinstance(place, int | float) for place in places):
        places = list(map(_no_math, places))
    samples = list({check["name"]: check for row in rows for check in row["checks"]}.values())[
        :_MOST_PANELS
    ]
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
        for label, own in _curves(rows, places, sample["name"]).items():
            panel.plot(*zip(*own, strict=True), label=_no_math(label), linewidth=1, zorder=1)
        for limit in (sample["min"], sample["max"]):
            if limit is not None:
                panel.axhline(limit, color="grey", linestyle="--")
        panel.set_ylabel(
            _no_math(sample["name"] + (f" [{sample['unit']}]" if sample["unit"] else ""))
        )
        panel.grid(alpha=0.3)
    if panels[0].get_legend_handles_labels()[1]:
        panels[0].legend(fontsize="small")
    panels[-1].set_xlabel(_no_math(short_title(header[0])))
    with writing(path) as draft:
        figure.savefig(draft, dpi=110)


def _no_math(label: object) -> str:
    """matplotlib would take text between dollar signs for a formula."""
    return str(label).replace("$", r"\$")


def _with_distinct_checks(rows: list[Row]) -> list[Row]:
    return [row | {"checks": told_apart(row["checks"])} for row in rows]


def _curves(rows: list[Row], places: list[Any], name: str) -> dict[str, list[tuple[Any, float]]]:
    """One check's values for each combination of the other varied settings, unless there are many."""
    curves: dict[str, list[tuple[Any, float]]] = {}
    for place, row in zip(places, rows, strict=True):
        others = list(row["variant"].items())[1:]
        label = ", ".join(f"{short_title(key)} = {value}" for key, value in others)
        for check in row["checks"]:
            if label and check["name"] == name and check["value"] is not None:
                curves.setdefault(label, []).append((place, check["value"]))
    return curves if len(curves) <= _MOST_CURVES else {}
