"""`vdsim run`, `vdsim up` and `vdsim check`."""

import contextlib
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vdsim_ros.cli.terminal import Show, finish, progress_line, say
from vdsim_ros.core.errors import InputError, SettingError
from vdsim_ros.core.signals import stop_requests

if TYPE_CHECKING:
    from vdsim_ros.bags.run_files import RunFiles
    from vdsim_ros.checks.results import RunResult
    from vdsim_ros.scenario.setup import Setup

Decorator = Callable[[Any], Any]
set_option = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Override a setting, by its dotted key.",
)
force_option = click.option(
    "--force", is_flag=True, help="Overwrite a file that is not our own earlier output."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


network_option = click.option(
    "--network", is_flag=True, help="Let other computers reach the nodes, and move real hardware."
)
virtual_time_option = click.option(
    "--virtual-time",
    is_flag=True,
    help="Put every process on one simulated clock, so that any stack repeats.",
)
_fail_fast_option = click.option(
    "--fail-fast", is_flag=True, help="End the run as soon as it is certain to fail."
)


def _check_address(context: click.Context, option: click.Parameter, given: str | None) -> str:
    if given is not None:
        from vdsim_ros.view.live.address import parse_address

        parse_address(given)
    return given or ""


view_option = click.option(
    "--view",
    is_flag=False,
    flag_value="0",
    callback=_check_address,
    metavar="[[HOST:]PORT]",
    help="Serve a live page, and print its address. By default on a free port of this computer.",
)
_SCENARIO_OPTIONS: list[Decorator] = [
    click.argument("scenario"),
    click.option("--duration", metavar="S", help="Simulated seconds."),
    click.option("--seed", metavar="N", help="Of every random stream."),
    set_option,
    json_option,
]
_OUTPUT_OPTIONS: list[Decorator] = [
    click.option("--record", metavar="DIR", help="Record a rosbag2 into this new folder."),
    click.option("--humble", is_flag=True, help="Write bag metadata that ROS 2 Humble can read."),
    click.option("--report", metavar="FILE", help="Draw the run in an HTML file."),
    click.option("--junit", metavar="FILE", help="Write the verdicts as JUnit XML."),
    force_option,
    view_option,
]


def with_options(options: list[Decorator]) -> Decorator:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _overrides(given: dict[str, Any]) -> list[str]:
    fail_fast = "true" if given.get("fail_fast") else None
    flags = [("duration_s", given["duration"]), ("seed", given["seed"]), ("fail_fast", fail_fast)]
    flags.append(("ros.virtual_time", "true" if given.get("virtual_time") else None))
    return [*given["overrides"], *(f"{key}={value}" for key, value in flags if value is not None)]


def _files(scenario: str, given: dict[str, Any]) -> "RunFiles":
    from vdsim_ros.analysis.runs import draw_report
    from vdsim_ros.bags.run_files import RunFiles

    def draw(bag: Path, page: Path) -> None:
        with progress_line(page.name, "messages") as show:
            draw_report(bag, page, show)

    outputs = (given["junit"], given["record"], given["report"])
    return RunFiles(Path(scenario).stem, *outputs, given["force"], draw)


def _of_run(show: Show, setup: "Setup") -> Show:
    """With no duration, a run's end is only the time at which it would give up."""
    return lambda time, end: show(time, end if setup.scenario.duration_s else 0)


def _outlive(view: str) -> Callable[[], None]:
    """Keep a live page open after the command's result. Call what this gives if the user stops the run."""
    if not view:
        return lambda: None
    from vdsim_ros.view.live.afterwards import page_outliving_run

    return click.get_current_context().with_resource(page_outliving_run())


@click.command()
@with_options(_SCENARIO_OPTIONS + _OUTPUT_OPTIONS)
@_fail_fast_option
@click.option("--csv", metavar="FILE", help="Write the true state of each vehicle and tick.")
def run(scenario: str, as_json: bool, **given: Any) -> None:
    """Run a scenario in one process, without ROS, as fast as it goes or, with --view, in real time.

    SCENARIO is a path or a bundled name, such as demo.
    """
    from vdsim_ros.analysis.runs import run_setup
    from vdsim_ros.plant.laps import print_laps
    from vdsim_ros.scenario.loading import load_scenario

    print_laps()
    close_page = _outlive(given["view"])
    with (
        contextlib.redirect_stdout(sys.stderr),
        _files(scenario, given) as files,
    ):  # a stage may print
        setup = load_scenario(scenario, _overrides(given))
        with stop_requests() as stop, progress_line(scenario, "s") as show:
            result, _ = run_setup(
                setup,
                files,
                csv=given["csv"],
                humble=given["humble"],
                stop=stop,
                view=given["view"],
                progress=_of_run(show, setup),
            )
    if stop():
        close_page()
    finish(result, as_json)


@click.command()
@with_options(_SCENARIO_OPTIONS + _OUTPUT_OPTIONS)
@_fail_fast_option
@click.option("--lockstep", is_flag=True, help="Advance only when every node has answered.")
@virtual_time_option
@click.option(
    "--repeat",
    type=click.IntRange(2, 10_000),
    metavar="N",
    help="Run it N times, and say whether the runs were alike.",
)
@click.option(
    "--port",
    "ports",
    multiple=True,
    metavar="[VEHICLE=]PATH",
    help="A serial port, or a pyserial URL.",
)
@click.option("--arm", is_flag=True, help="Arm real hardware at the start.")
@network_option
@click.option(
    "--namespace", default="", metavar="NS", help="A prefix for nodes, topics and frames."
)
@click.option(
    "--only", multiple=True, metavar="NODE", help="Start just this node, such as ego/bridge."
)
@click.option(
    "--without", multiple=True, metavar="NODE", help="Leave this node for another host to start."
)
def up(scenario: str, as_json: bool, **given: Any) -> None:
    """Start a scenario as ROS 2 nodes: in real time, on virtual time or in lockstep.

    SCENARIO is a path or a bundled name, such as demo.
    """
    close_page = _outlive(given["view"])
    with stop_requests(then_ignore=True) as stop, contextlib.redirect_stdout(sys.stderr):
        from vdsim_ros.analysis.repeats import repeat_runs
        from vdsim_ros.ros.options import StackOptions
        from vdsim_ros.ros.stack.supervisor import run_stack
        from vdsim_ros.ros.wiring import MONITOR

        elsewhere = MONITOR in given["without"] or MONITOR not in (given["only"] or [MONITOR])
        if given["junit"] and elsewhere:
            raise InputError(f"--junit needs the verdicts, so give it where `{MONITOR}` runs")
        for key in ("record", "report", "view", "only", "without") if given["repeat"] else ():
            if given[key]:
                raise InputError(f"--{key} is for a single run, so it cannot go with --repeat")
        flags = {key: given[key] for key in ("lockstep", "arm", "network", "humble", "view")}
        options = StackOptions(
            scenario, _overrides(given), list(given["ports"]), gate=bool(given["junit"]), **flags
        )
        with _files(scenario, given) as files, progress_line(scenario, "s") as show:
            options.record = str(files.begin(setup := options.load()) or "")
            nodes = {key: given[key] for key in ("only", "without")}

            def once(own: StackOptions) -> "RunResult":
                namespace = given["namespace"]
                progress = _of_run(show, setup)
                return run_stack(own, namespace, stop=stop, progress=progress, say=print, **nodes)

            count = given["repeat"]
            result = files.finish(repeat_runs(options, count, once) if count else once(options))
    if stop():
        close_page()
    finish(result, as_json)


@click.command()
@with_options(_SCENARIO_OPTIONS)
def check(scenario: str, as_json: bool, **given: Any) -> None:
    """Validate a scenario, and print its resolved settings.

    It runs nothing. It ends with each vehicle's main figures, and with a list of the code, commands
    and ports that a run would use. SCENARIO may also be a vehicle, by its file or its bundled name.
    """
    from vdsim_ros.files.yaml_files import format_yaml
    from vdsim_ros.ros.options import StackOptions
    from vdsim_ros.ros.stack.plan import check_stack
    from vdsim_ros.scenario.catalog import names_a_vehicle
    from vdsim_ros.scenario.uses import list_uses
    from vdsim_ros.vehicle.figures import describe_body, describe_vehicle

    if names_a_vehicle(scenario):
        return _check_vehicle(scenario, _overrides(given), as_json)
    options = StackOptions(scenario, _overrides(given))
    setup = options.load()
    uses = [f"{use.key}: {use.action} {use.subject!a}" for use in list_uses(setup)]
    check_stack(setup, options)
    settings = setup.portable()
    click.echo(json.dumps(settings) if as_json else format_yaml(settings).rstrip())
    described: list[Any] = []
    for name, vehicle in setup.vehicles.items():
        if (model := vehicle.entry.model) not in described:
            described.append(model)
            for line in describe_vehicle(model):
                say(f"## {name}: {line}", err=as_json)
        if vehicle.entry.level == "L3":
            say(f"## {name}: {describe_body(model, bool(setup.scene.terrain))}", err=as_json)
    for line in uses or ["A run uses no code of the user's, starts no command and opens no port."]:
        say(f"# {line}", err=as_json)


def _check_vehicle(source: str, overrides: list[str], as_json: bool) -> None:
    """It is tried at level L3, which reads every setting."""
    from vdsim_ros.files.yaml_files import format_yaml
    from vdsim_ros.scenario.catalog import find, read_settings
    from vdsim_ros.scenario.ineffective import ineffective_warnings
    from vdsim_ros.scenario.loading import leaf_keys, load_scenario
    from vdsim_ros.vehicle.figures import describe_body, describe_vehicle

    alone = {"vehicles": {"ego": {"model": source, "level": "L3"}}}
    try:
        setup = load_scenario(alone, [f"vehicles.ego.model.{item}" for item in overrides])
    except SettingError as error:
        if error.key.startswith("vehicles.ego.model"):
            error.file, error.key = source, error.key.removeprefix("vehicles.ego.model").lstrip(".")
        raise
    settings = setup.portable()["vehicles"]["ego"]["model"]
    click.echo(json.dumps(settings) if as_json else format_yaml(settings).rstrip())
    classes = [
        f"{key.removeprefix('vehicles.ego.model.')}: runs the Python class {name!a}"
        for key, name in setup.code.items()
    ]
    model = setup.vehicles["ego"].entry.model
    figures = [*describe_vehicle(model), describe_body(model)]
    place = "vehicles.ego.model."
    written = [*leaf_keys(read_settings(find("vehicles", source, Path())), place), *setup.written]
    ineffective = ineffective_warnings(
        setup.scenario, (key for key in written if ".handling." not in key)
    )
    warnings = [line.replace(place, "").replace("on ego, ", "") for line in ineffective]
    for line in (*setup.tables.notes, *warnings, *figures):
        say(f"## {line}", err=as_json)
    for line in classes:
        say(f"# {line}", err=as_json)
