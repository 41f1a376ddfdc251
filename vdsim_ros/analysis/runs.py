"""Run a scenario in one process, with its files: CSV, JUnit, bag and report."""

import contextlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from vdsim_ros.bags.run_files import RunFiles
from vdsim_ros.checks.results import RunResult
from vdsim_ros.core.errors import InputError, RunError, suggest
from vdsim_ros.core.inputs import note_what_python_opens
from vdsim_ros.core.plugins import describe_failure
from vdsim_ros.core.values import SECOND
from vdsim_ros.files.outputs import writing_text
from vdsim_ros.run.python_controllers import Controller, Controllers
from vdsim_ros.run.runner import Runner
from vdsim_ros.run.trajectory import TRAJECTORY, TrajectoryWriter
from vdsim_ros.scenario.catalog import Source
from vdsim_ros.scenario.ineffective import warn_of_ineffective
from vdsim_ros.scenario.loading import Overrides, load_scenario, parse_overrides
from vdsim_ros.scenario.setup import Setup

_PROGRESS_TICKS = 256
_FUNCTION = "controller"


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
    force: bool = False,
    controller: Controller | Controllers | None = None,
) -> RunResult:
    """What `vdsim run` does. `scenario` is a path, a bundled name or a mapping.

    `overrides` maps dotted keys to values, or lists `key=value` texts. Bad input raises ValueError.
    An exception in mid-run is raised once the files tell of it. `controller` is a function that
    takes the place of the scenario's controller, or a mapping of its controllers' names to such.
    """
    given: dict[str, Any] = {
        key: value for key, value in (("duration_s", duration), ("seed", seed)) if value is not None
    }
    name = "scenario" if isinstance(scenario, Mapping) else Path(scenario).stem
    if controller:
        note_what_python_opens()
    with RunFiles(name, junit, record, report, force, draw_report) as files:
        setup = load_scenario(scenario, parse_overrides(overrides) | given)
        if callable(controller) and not setup.scenario.controllers:
            given |= {"controllers": {_FUNCTION: {}}}  # so that the verdict needs its commands
            setup = load_scenario(scenario, parse_overrides(overrides) | given)
        result, failure = run_setup(setup, files, csv=csv, functions=_by_name(controller, setup))
    if failure:
        raise failure
    return result


def _by_name(given: Controller | Controllers | None, setup: Setup) -> Controllers:
    listed = setup.scenario.controllers
    if callable(given) and len(listed) > 1:
        raise InputError(
            f"controller: give a mapping with a function for each of {', '.join(listed)}"
        )
    functions = dict.fromkeys(listed, given) if callable(given) else given or {}
    for name in functions:
        if name not in listed:
            raise InputError(
                f"controller: '{name}' is not in `controllers`; {suggest(name, listed)}"
            )
    return functions


def run_setup(
    setup: Setup,
    files: RunFiles,
    *,
    csv: Source | None = None,
    humble: bool = False,
    functions: Controllers | None = None,
    stop: Callable[[], bool] = bool,
    progress: Callable[[float, float], None] | None = None,
    view: str | None = None,
) -> tuple[RunResult, Exception | None]:
    """The result, and the exception that broke the run off, if one did.

    With `view`, the run is paced, and its live page is served at that [HOST:]PORT.
    """
    setup.viewed = bool(view)
    bag = files.begin(setup, [(csv, TRAJECTORY)])
    warn_of_ineffective(setup)
    runner = Runner(setup, functions)
    plant, end = runner.plant, (runner.monitor.end or 0) / SECOND
    result, failure = RunResult(0.0, 0.0, []), None
    try:
        with contextlib.ExitStack() as opened:
            advance = None
            if view:
                from vdsim_ros.view.live.in_process import ViewedRun

                viewed = opened.enter_context(contextlib.closing(ViewedRun(runner, view, stop)))
                advance = viewed.advance
                runner.gate = files.has_junit or runner.monitor.has_listed_checks
            if bag:
                from vdsim_ros.bags.recording import Recording

                opened.callback(Recording(bag, runner, humble=humble).close)
            rows = TrajectoryWriter(plant, opened.enter_context(writing_text(csv))) if csv else None

            def each_tick() -> None:
                if rows:
                    rows.write_tick()
                if progress and not plant.tick % _PROGRESS_TICKS:
                    progress(plant.now / SECOND, end)

            result = runner.run(each_tick if rows or progress else None, stop, advance)
            if runner.failure:
                raise runner.failure  # which leaves an earlier CSV as it was
    except Exception as error:
        if isinstance(error, InputError) and not plant.tick:
            raise
        failure, result = error, result._replace(error=describe_failure(error))
    finished = files.finish(result)
    return finished, failure or (
        RunError(finished.error) if finished.error != result.error else None
    )


def draw_report(
    bag: Path, page: Path, progress: Callable[[float, float], None] | None = None
) -> None:
    from vdsim_ros.view import write_report

    write_report(bag, page, progress=progress)
