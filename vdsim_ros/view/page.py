"""The report: read a bag once, and fill the page's template."""

import functools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from vdsim_ros.bags.metadata import Channel
from vdsim_ros.bags.reader import Bag, Progress
from vdsim_ros.bags.recorded_run import RecordedRun, value_of, value_reader
from vdsim_ros.bags.run_files import REPORT
from vdsim_ros.bags.survey import Survey
from vdsim_ros.checks.verdicts import Verdict
from vdsim_ros.core import values
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.inputs import Inputs
from vdsim_ros.core.plugins import find_references
from vdsim_ros.core.topics import Topic
from vdsim_ros.core.values import SECOND
from vdsim_ros.files.outputs import check_outputs, writing_text
from vdsim_ros.messages.names import TYPE_NAMES, Namespace
from vdsim_ros.scenario.loading import load_bundle
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.view.canvas import WholeCanvas
from vdsim_ros.view.comparison import compare_runs
from vdsim_ros.view.packing import pack
from vdsim_ros.view.readers import RunReader, odometry_reader
from vdsim_ros.view.scenery import scenery
from vdsim_ros.view.templates import render


def write_report(
    bag: Path,
    page: Path,
    namespace: str | None = None,
    progress: Progress | None = None,
    *,
    compare: Path | None = None,
) -> dict[str, Any]:
    """Draw one of our runs, or the odometry in any other bag. Returns what the page says.

    The bag `compare` is laid over it.
    """
    share = 0.5 if compare else 1.0
    with Inputs():
        first, second = Bag(bag, progress), Bag(compare, progress) if compare else None
        check_outputs([(page, REPORT)], force=True)
    content = _read(first, namespace, share)
    content["other"] = other = _read(second, namespace, share) if second else None
    if second and other:
        for source, read in ((first, content), (second, other)):
            if not read["drawing"]["tracks"]:
                raise InputError(f"{source.path}: holds no odometry, so it cannot be compared")
        content["comparison"] = compare_runs(content, other, first.path, second.path)
    drawing = content["drawing"] | {"other": other and other["drawing"]}
    text = render("report.html", content | {"packed": pack(drawing)})
    with writing_text(page) as file:
        file.write(text)
    return content


def setup_to_draw(run: RecordedRun) -> Setup:
    """A drawing needs no user's code, so all is taken out. The run may have been one of nodes."""
    code = dict(find_references(run.field("scenario")))
    models = {key: None for key in code if not key.endswith(".hardware.protocol")}
    setup = load_bundle(run.bundle, str(run.bag.path), models)
    setup.as_nodes = True
    return setup


def channels_of(
    run: RecordedRun, setup: Setup, read: Iterable[Topic]
) -> dict[tuple[str, str], str]:
    """Our name of each topic that is read, by its name and type in the bag."""
    full = Namespace(run.prefix, setup.names).topic
    return {(full(topic.name), TYPE_NAMES[topic.kind]): topic.name for topic in read}


def _read(bag: Bag, namespace: str | None, share: float) -> dict[str, Any]:
    run = RecordedRun.find(bag, namespace)
    return _of_run(run, share) if run else _of_other_bag(bag, share)


def _of_run(run: RecordedRun, share: float) -> dict[str, Any]:
    bag, setup = run.bag, setup_to_draw(run)
    entries = setup.scenario.vehicles.values()
    members = sum(len(formation.members) for formation in setup.scenario.formations.values())
    equipped = sum(bool(entry.extra_channels()) for entry in entries)
    sensors = sum(len(entry.named_sensors()) for entry in entries)
    canvas = WholeCanvas(
        len(entries) + len(setup.targets) + len(setup.scenario.actors) + members + equipped,
        sensors,
        share,
    )
    reader, survey = RunReader(canvas, setup, run.prefix[1:]), Survey(bag)
    ours = channels_of(run, setup, reader.topics.values())

    @functools.cache
    def use_of(channel: Channel) -> tuple[str | None, Callable[[bytes], Any]]:
        return ours.get((channel.name, channel.type)), value_reader(bag, channel)

    for channel, stamp, data in bag.messages():
        survey.add(channel, stamp, data)
        topic, read = use_of(channel)
        if not topic:
            run.watch(channel, data)
        elif value := read(data):
            reader.take(topic, value)
    reader.finish()
    about, vehicles = run.to_dict(), reader.vehicles.values()
    content = _content(str(about["scenario"]), canvas, survey, scenery(setup))
    drawing = content["drawing"]
    drawing["checks"] = _checks(reader, run.verdicts or [], drawing["tracks"])
    judged = {check["number"] for check in drawing["checks"]} | {None}
    drawing["charts"] = [chart for chart in drawing["charts"] if chart["check"] in judged]
    lags = {v.name: {key: meter.range_s() for key, meter in v.lags.items()} for v in vehicles}
    return content | {
        "run": about,
        "settings": run.field("scenario"),
        "shots": [(v.name, v.hits, v.shots) for v in vehicles if v.shots],
        "lag_ranges": lags,
        "lags": {
            name: {
                key: span[0] if span and span[0] == span[1] else None for key, span in own.items()
            }
            for name, own in lags.items()
        },
    }


def _checks(
    reader: RunReader, verdicts: list[Verdict], tracks: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """The recorded verdicts, each with the time and the place that decided it."""
    found = reader.describe(verdicts)
    driven = {track["name"]: track for track in tracks if track["kind"] == "vehicle"}
    for check in found:
        if (worst := check["worst"]) and (track := driven.get(worst["vehicle"])):
            worst |= {key: float(np.interp(worst["time"], track["t"], track[key])) for key in "xy"}
    return found


def _of_other_bag(bag: Bag, share: float) -> dict[str, Any]:
    """Times count from the start of the bag."""
    survey, kind = Survey.of(bag), TYPE_NAMES[values.Odometry]
    moving = [channel for channel in survey.topics if channel.type == kind]
    canvas = WholeCanvas(len(moving), share=share)
    by_channel = {channel: odometry_reader(canvas, channel.name) for channel in moving}
    for channel, stamp, data in bag.messages() if moving else ():
        if (read := by_channel.get(channel)) and (value := value_of(bag, channel, data)):
            read((stamp - survey.start) / SECOND, value)
    return _content(bag.path.resolve().name, canvas, survey, {})


def _content(
    title: str, canvas: WholeCanvas, survey: Survey, still: dict[str, Any]
) -> dict[str, Any]:
    return {
        "title": title,
        "bag": survey.to_dict(),
        "events": sorted(canvas.events, key=lambda event: event["time"]),
        "events_left_out": canvas.events_left_out,
        "laps": canvas.laps,
        "laps_left_out": canvas.laps_left_out,
        "drawing": canvas.drawing() | {"scenery": still, "checks": []},
    }
