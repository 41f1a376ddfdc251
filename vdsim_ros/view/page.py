"""Read a bag once, and fill the page's template."""

import math
from pathlib import Path
from typing import Any

import jinja2

from vdsim_ros.actuators.settings import CHANNELS
from vdsim_ros.bags.reader import Bag, Progress
from vdsim_ros.bags.recorded_run import RecordedRun, value_of
from vdsim_ros.bags.survey import Survey
from vdsim_ros.core import values
from vdsim_ros.core.outputs import writing_text
from vdsim_ros.core.values import SECOND
from vdsim_ros.messages.names import TYPE_NAMES, Namespace
from vdsim_ros.scenario.loading import load_bundle
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.view import readers
from vdsim_ros.view.readers import Reader, VehicleReader
from vdsim_ros.view.sheet import Sheet

_PATH_POINTS, _MOST_PER_PATH = 20_000, 4000


def write_report(
    bag: Path, page: Path, namespace: str | None = None, progress: Progress | None = None
) -> dict[str, Any]:
    """Draw one of our runs, or the odometry in any other bag. Returns what the page says."""
    source = Bag(bag, progress)
    run = RecordedRun.find(source, namespace)
    content = _of_run(run) if run else _of_other_bag(source)
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    text = templates.get_template("page.html").render(content)
    with writing_text(page) as file:
        file.write(text)
    return content


def _of_run(run: RecordedRun) -> dict[str, Any]:
    bag, setup = run.bag, _setup_without_code(run)
    scenario = setup.scenario
    members = sum(len(formation.members) for formation in scenario.formations.values())
    equipped = sum(bool(entry.extra_channels()) for entry in scenario.vehicles.values())
    sheet = Sheet(len(setup.vehicles) + len(setup.targets) + members + equipped)
    vehicles = {name: VehicleReader(sheet, name) for name in setup.vehicles}
    wanted = readers.event_readers(sheet, run.prefix[1:])
    for vehicle in vehicles.values():
        wanted |= vehicle.readers()
    for name in setup.targets:
        wanted |= readers.target_readers(sheet, name)
    for name, formation in scenario.formations.items():
        group = [(member, vehicles[member]) for member in formation.members]
        wanted |= readers.formation_readers(sheet, name, group)
    full = Namespace(run.prefix, setup.names).topic
    by_channel = {(full(t.name), TYPE_NAMES[t.kind]): read for t, read in wanted.items()}
    survey, latest = Survey(bag), 0.0
    for channel, stamp, data in bag.messages():
        survey.add(channel, stamp, data)
        run.watch(channel, data)
        if (read := by_channel.get((channel.name, channel.type))) and (
            value := value_of(bag, channel, data)
        ):
            time = readers.time_of(value, latest)
            latest = max(latest, time)
            read(time, value)
    about = run.to_dict()
    return _content(str(about["scenario"]), sheet, survey, _scenery(setup)) | {
        "run": about,
        "shots": [(name, v.hits, v.shots) for name, v in vehicles.items() if v.shots],
    }


def _of_other_bag(bag: Bag) -> dict[str, Any]:
    """Times count from the start of the bag."""
    survey, kind = Survey.of(bag), TYPE_NAMES[values.Odometry]
    moving = [channel for channel in survey.topics if channel.type == kind]
    sheet = Sheet(len(moving))
    by_channel: dict[Any, Reader] = {c: readers.odometry_reader(sheet, c.name) for c in moving}
    for channel, stamp, data in bag.messages() if moving else ():
        if (read := by_channel.get(channel)) and (value := value_of(bag, channel, data)):
            read((stamp - survey.start) / SECOND, value)
    return _content(
        bag.path.resolve().name, sheet, survey, {"bodies": {}, "paths": [], "discs": []}
    )


def _content(title: str, sheet: Sheet, survey: Survey, scenery: dict[str, Any]) -> dict[str, Any]:
    charts = sheet.charts(readers.CHARTS)
    return {
        "title": title,
        "bag": survey.to_dict(),
        "events": sorted(sheet.events, key=lambda event: event["time"]),
        "events_left_out": sheet.events_left_out,
        "drawing": {"tracks": sheet.tracks(), "charts": charts, **scenery},
    }


def _setup_without_code(run: RecordedRun) -> Setup:
    """A drawing needs no user's stage, so each is taken out."""
    names = run.field("scenario", "vehicles")
    stages = {
        f"vehicles.{name}.actuator.{channel}.user": None
        for name in (names if isinstance(names, dict) else ())
        for channel in CHANNELS
    }
    return load_bundle(run.bundle, str(run.bag.path), stages)


def _scenery(setup: Setup) -> dict[str, Any]:
    paths = {
        v.entry.driver.path: v.path for v in setup.vehicles.values() if v.entry.driver and v.path
    }
    lines = []
    for path in paths.values():
        stride = math.ceil(len(path.points) / min(_MOST_PER_PATH, _PATH_POINTS // len(paths)))
        lines.append([*path.points[::stride].round(2).tolist(), path.points[-1].round(2).tolist()])
    return {
        "bodies": {
            name: [v.layout.length, v.layout.width, v.layout.body_center]
            for name, v in setup.vehicles.items()
        },
        "paths": lines,
        "discs": [[disc.x, disc.y, disc.radius] for disc in setup.scenario.world.obstacles],
    }
