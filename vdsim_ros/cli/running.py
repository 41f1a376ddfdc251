"""`vdsim run`, `vdsim up` and `vdsim check`."""

import contextlib
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from vdsim_ros.cli.terminal import finish, progress_line
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.signals import stop_requests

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
]


def _with(options: list[Decorator]) -> Decorator:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _overrides(given: dict[str, Any]) -> list[str]:
    flags = (("duration_s", given["duration"]), ("seed", given["seed"]))
    return [*given["overrides"], *(f"{key}={value}" for key, value in flags if value is not None)]


@click.command()
@_with(_SCENARIO_OPTIONS + _OUTPUT_OPTIONS)
@click.option("--csv", metavar="FILE", help="Write the true state of each vehicle and tick.")
def run(scenario: str, as_json: bool, **given: Any) -> None:
    """Run a scenario in one process, without ROS, as fast as it goes.

    SCENARIO is a path or a bundled name, such as demo.
    """
    from vdsim_ros.analysis.runs import run_setup
    from vdsim_ros.scenario.loading import load_scenario

    files = {key: given[key] for key in ("csv", "junit", "record", "report", "humble")}
    with contextlib.redirect_stdout(sys.stderr):  # a user's stage may print
        setup = load_scenario(scenario, _overrides(given))
        with stop_requests() as stop, progress_line(scenario, "s") as show:
            hidden_end = not setup.scenario.duration_s
            result = run_setup(
                setup, stop=stop, progress=lambda t, end: show(t, 0 if hidden_end else end), **files
            )
    finish(result, as_json)


@click.command()
@_with(_SCENARIO_OPTIONS + _OUTPUT_OPTIONS)
@click.option("--lockstep", is_flag=True, help="Advance only when every node has answered.")
@click.option(
    "--port",
    "ports",
    multiple=True,
    metavar="[VEHICLE=]PATH",
    help="A serial port, or a pyserial URL.",
)
@click.option("--arm", is_flag=True, help="Arm real hardware at the start.")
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
    """Start a scenario as ROS 2 nodes, in real time.

    SCENARIO is a path or a bundled name, such as demo.
    """
    with stop_requests(then_ignore=True) as stop:
        from vdsim_ros.analysis.runs import bag_for_report, check_outputs
        from vdsim_ros.ros.options import StackOptions
        from vdsim_ros.ros.supervisor import run_stack
        from vdsim_ros.ros.wiring import MONITOR

        elsewhere = MONITOR in given["without"] or MONITOR not in (given["only"] or [MONITOR])
        if given["junit"] and elsewhere:
            raise InputError(f"--junit needs the verdicts, so give it where `{MONITOR}` runs")
        flags = {key: given[key] for key in ("lockstep", "arm", "humble")}
        options = StackOptions(scenario, _overrides(given), list(given["ports"]), **flags)
        check_outputs(options.load(), given["junit"], given["report"])
        with (
            bag_for_report(given["record"], given["report"]) as bag,
            progress_line(scenario, "s") as show,
        ):
            options.record = str(bag or "")
            nodes = {key: given[key] for key in ("only", "without")}
            gate = bool(given["junit"] or given["lockstep"])
            result = run_stack(
                options, given["namespace"], gate=gate, stop=stop, progress=show, **nodes
            )
            if given["junit"]:
                result.write_junit(Path(given["junit"]), Path(scenario).stem)
    finish(result, as_json)


@click.command()
@_with(_SCENARIO_OPTIONS)
def check(scenario: str, as_json: bool, **given: Any) -> None:
    """Validate a scenario, and print its resolved settings."""
    from vdsim_ros.core.yaml_files import format_yaml
    from vdsim_ros.messages.names import Namespace
    from vdsim_ros.ros.options import StackOptions
    from vdsim_ros.ros.stack import plan_stack

    options = StackOptions(scenario, _overrides(given))
    with contextlib.redirect_stdout(sys.stderr):
        plan_stack(options, Namespace())
    settings = options.load().portable()
    click.echo(json.dumps(settings) if as_json else format_yaml(settings).rstrip())
