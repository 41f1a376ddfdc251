"""Run a scenario in one process, with its files: CSV, JUnit, bag and report."""

import contextlib
import logging
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from vdsim_ros.checks.results import RunResult
from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.core.values import SECOND
from vdsim_ros.run.runner import Runner
from vdsim_ros.run.trajectory import TrajectoryWriter
from vdsim_ros.scenario.catalog import Source
from vdsim_ros.scenario.loading import Overrides, load_scenario, parse_overrides
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.scenario.unfelt import warn_of_unfelt

_PROGRESS_TICKS = 256
_INPUT_SUFFIXES = (".yaml", ".yml", ".py")


def run_scenario(
    scenario: Source | Mapping[str, Any],
    overrides: Overrides = (),
    *,
    duration: float | None = None,
    seed: int | None = None,
    csv: Source | None = None,
    junit: Source | None = None,
    record: Source | None = None,
    report: Source | None = None,
) -> RunResult:
    """What `vdsim run` does. `scenario` is a path, a bundled name or a mapping.

    `overrides` maps dotted keys to values, or lists `key=value` texts. Bad input raises ValueError.
    """
    given = {
        key: value for key, value in (("duration_s", duration), ("seed", seed)) if value is not None
    }
    setup = load_scenario(scenario, parse_overrides(overrides) | given)
    return run_setup(setup, csv=csv, junit=junit, record=record, report=report)


def run_setup(
    setup: Setup,
    *,
    csv: Source | None = None,
    junit: Source | None = None,
    record: Source | None = None,
    report: Source | None = None,
    humble: bool = False,
    stop: Callable[[], bool] = bool,
    progress: Callable[[float, float], None] | None = None,
) -> RunResult:
    check_outputs(setup, csv, junit, report)
    warn_of_unfelt(setup)
    runner = Runner(setup)
    plant, end = runner.plant, (runner.monitor.end or 0) / SECOND
    with bag_for_report(record, report) as bag, contextlib.ExitStack() as files:
        if bag:
            from vdsim_ros.bags.recording import Recording

            runner.listen(files.enter_context(contextlib.closing(Recording(bag, humble=humble))))
        rows = TrajectoryWriter(plant, files.enter_context(_writing(csv))) if csv else None

        def each_tick() -> None:
            if rows:
                rows.write_tick()
            if progress and not plant.tick % _PROGRESS_TICKS:
                progress(plant.now / SECOND, end)

        result = runner.run(each_tick if rows or progress else None, stop)
        if runner.failure:
            raise runner.failure
        if junit:
            result.write_junit(Path(junit), Path(setup.source).stem)
    return result


def check_outputs(setup: Setup, *outputs: Source | None) -> None:
    """Refuse, before a long run, a file that could not be written or that looks like an input."""
    taken = {path.resolve() for path in (Path(setup.source), *setup.tables.files.values())}
    for path in (Path(output) for output in outputs if output):
        if path.resolve() in taken or (path.suffix in _INPUT_SUFFIXES and path.exists()):
            raise InputError(f"{path}: is an input or another output, and would be overwritten")
        nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
        if (nearest is path) == nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise InputError(f"{path}: cannot be written: {nearest} is in the way, or read-only")
        taken.add(path.resolve())


@contextlib.contextmanager
def bag_for_report(record: Source | None, report: Source | None) -> Iterator[Path | None]:
    """The folder to record into, a temporary one if only a report is wanted. Then draws the report."""
    if not report:
        yield Path(record) if record else None
        return
    from vdsim_ros.view import write_report

    with tempfile.TemporaryDirectory(prefix="vdsim-") as folder:
        bag = Path(record) if record else Path(folder, "bag")
        yield bag
        try:
            Path(report).parent.mkdir(parents=True, exist_ok=True)
            write_report(bag, Path(report))
        except InputError as error:  # the run recorded nothing, and has its own error to tell
            logging.getLogger(__name__).warning("There is no report: %s", error)


@contextlib.contextmanager
def _writing(path: Source) -> Iterator[Any]:
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with open(path, "w", encoding="utf-8", newline="") as file:
            yield file
    except OSError as error:
        raise RunError(f"{path}: cannot be written: {error.strerror}") from None
