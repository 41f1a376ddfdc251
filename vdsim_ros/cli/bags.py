"""`vdsim info`, `vdsim replay` and `vdsim report`."""

import contextlib
import json
import math
import sys
from pathlib import Path
from typing import Any

import click

from vdsim_ros.cli.running import force_option, json_option, network_option, set_option, view_option
from vdsim_ros.cli.terminal import progress_line, say, say_columns
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.plugins import no_exit
from vdsim_ros.core.signals import stop_requests
from vdsim_ros.files.outputs import check_outputs, writing_text

_PATH = click.Path(path_type=Path)
_bag_argument = click.argument("bag", type=_PATH)
_topic_option = click.option(
    "--topic", "topics", multiple=True, metavar="NAME", help="Only this topic, or pattern with *."
)
_namespace_option = click.option(
    "--namespace", metavar="NS", help="Which run, if the bag holds several.  [default: the first]"
)
_PLAYING = ("rate", "start", "loop", "topics", "exclude", "no_clock", "wait_for", "view", "network")
_RESIMULATING = ("run_code", "tolerance", "table", "namespace", "force")


@click.command()
@_bag_argument
@json_option
@click.option("--csv", "folder", type=_PATH, metavar="DIR", help="Export a file for each topic.")
@_topic_option
@force_option
def info(
    bag: Path, as_json: bool, folder: Path | None, topics: tuple[str, ...], force: bool
) -> None:
    """List a bag's topics, counts, rates, gaps and damage.

    BAG is any rosbag2: a folder, or one .mcap or .db3 file.
    """
    from vdsim_ros.bags.export import export_csv, matching
    from vdsim_ros.bags.reader import Bag
    from vdsim_ros.bags.recorded_run import describe
    from vdsim_ros.bags.survey import Survey

    with progress_line(bag.name, "messages") as show:
        survey = Survey(source := Bag(bag, show))
        found = describe(source, survey)
    names = {topic["name"] for topic in found["topics"] if topic["messages"]}
    if topics:
        names = matching(names, topics)
        found["topics"] = [topic for topic in found["topics"] if topic["name"] in names]
    if folder:
        chosen = [channel for channel in source.channels.values() if channel.name in names]
        with progress_line(f"exporting {bag.name}", "messages") as source.progress:
            found["exported"] = export_csv(survey, chosen, folder, force=force)
    if as_json:
        click.echo(json.dumps(found))
    else:
        _show_info(found)


def _show_info(found: dict[str, Any]) -> None:
    files = found["files"]
    where = files[0] if len(files) == 1 else f"{len(files)} files"
    say(f"{found['messages']} messages over {found['duration_s']:g} s, in {where}")
    for run in found["runs"]:
        under = f" under /{run['namespace']}" if run["namespace"] else ""
        say(f"run of {run['scenario']}{under}, seed {run['seed']}: {run['outcome']}")
    rows = [("topic", "type", "messages", "rate", "gaps")]
    for topic in found["topics"]:
        rate = f"{topic['rate_hz']:.4g} Hz" if topic["rate_hz"] else ""
        gaps = "{gaps}, up to {longest_gap_s:.3g} s at {longest_gap_at_s:g} s"
        figures = (
            "latched" if topic["latched"] else rate,
            gaps.format(**topic) if topic["gaps"] else "",
        )
        rows.append((topic["name"], topic["type"], str(topic["messages"]), *figures))
    say_columns(rows)
    for kind in found["unknown_types"]:
        say(f"unknown type, counted but not decoded: {kind or 'unnamed'}")
    for line in [*(f"damage: {note}" for note in found["damage"]), *found.get("exported", ())]:
        say(line)


@click.command()
@_bag_argument
@click.option("--rate", default=1.0, metavar="X", help="Times real time.")
@click.option("--start", default=0.0, metavar="S", help="Seconds into the bag.")
@click.option("--loop", is_flag=True, help="Start again at the end.")
@_topic_option
@click.option("--exclude", multiple=True, metavar="NAME", help="Not this topic, or pattern.")
@click.option("--no-clock", is_flag=True, help="Publish no /clock.")
@click.option("--wait-for", multiple=True, metavar="NAME", help="Start once it has a subscriber.")
@view_option
@network_option
@click.option("--resimulate", is_flag=True, help="Feed the commands to the plant, without ROS.")
@set_option
@click.option("--run-code", is_flag=True, help="Run the user's stages that the bag names.")
@click.option("--tolerance", default=0.1, metavar="M", help="The distance that counts as departed.")
@click.option("--csv", "table", type=_PATH, metavar="FILE", help="Write both trajectories.")
@force_option
@_namespace_option
@json_option
@click.pass_context
def replay(context: click.Context, bag: Path, resimulate: bool, **given: Any) -> None:
    """Publish a bag on ROS 2 with /clock, or re-simulate it.

    --resimulate, which --set implies, shows where the new run departs from the record.
    """
    resimulate = resimulate or bool(given["overrides"])
    for option in context.command.params:
        typed = context.get_parameter_source(option.name or "")
        if option.name in (_PLAYING if resimulate else _RESIMULATING) and (
            typed is click.core.ParameterSource.COMMANDLINE
        ):
            how = "has no meaning with" if resimulate else "needs"
            raise InputError(f"{option.opts[0]} {how} --resimulate")
    for key, low, high in (("rate", 1e-3, 1e6), ("start", 0, 1e9), ("tolerance", 0, math.inf)):
        if not low <= given[key] <= high:
            raise InputError(f"--{key} must be from {low:g} to {high:g}, got {given[key]:g}")
    (_resimulate if resimulate else _play)(bag, given)


def _play(bag: Path, given: dict[str, Any]) -> None:
    from vdsim_ros.bags.playback import Playback
    from vdsim_ros.bags.reader import Bag
    from vdsim_ros.ros.stack.supervisor import require_rclpy

    require_rclpy()
    from vdsim_ros.ros.replay import replay as publish

    with progress_line(bag.name, "messages") as show:
        source = Bag(bag, show)
        playback = Playback(source, given["start"], given["topics"], given["exclude"])
        source.progress = None
    for note in source.damage:
        say(f"damage: {note}", err=True)
    for name in playback.withheld:
        say(f"{name} is left out, for it would move hardware", err=True)
    options = {key: given[key] for key in ("rate", "loop", "wait_for", "network")}
    with (
        stop_requests(then_ignore=True) as stop,
        progress_line(bag.name, "s") as show,
        contextlib.ExitStack() as opened,
    ):
        if given["view"]:
            from vdsim_ros.view.live.replaying import ViewedReplay

            viewed = ViewedReplay(playback, given["view"], given["rate"], stop)
            viewed.waits_at_end = not given["loop"]
            playback.conductor = opened.enter_context(contextlib.closing(viewed))
            options["rate"] = math.inf
        sent = publish(playback, clock=not given["no_clock"], stop=stop, progress=show, **options)
    say(json.dumps({"messages": sent}) if given["as_json"] else f"published {sent} messages")


def _resimulate(bag: Path, given: dict[str, Any]) -> None:
    from vdsim_ros.analysis.resimulation import COMPARISON, Resimulation
    from vdsim_ros.bags.reader import Bag

    with contextlib.redirect_stdout(sys.stderr), progress_line(bag.name, "messages") as show:
        source = Bag(bag, show)
        options = {key: given[key] for key in ("namespace", "run_code")}
        again = Resimulation(source, given["overrides"], tolerance_m=given["tolerance"], **options)
        check_outputs([(given["table"], COMPARISON)], force=given["force"])
        with (
            writing_text(given["table"]) if given["table"] else contextlib.nullcontext() as table,
            no_exit(),
        ):
            result = again.run(table)
    if given["as_json"]:
        click.echo(json.dumps(result))
    else:
        for name, figures in result["vehicles"].items():
            say(f"{name}: {_departure(figures, result['tolerance_m'])}")
        for note in result["notes"]:
            say(f"note: {note}")
    sys.exit(0 if result["complete"] and (result["identical"] or result["changed"]) else 1)


def _departure(figures: dict[str, Any], tolerance: float) -> str:
    if figures["differs_at_s"] is None:
        return f"identical to the record, bit for bit, in all {figures['ticks']} ticks"
    how = f"stays within {tolerance:g} m"
    if figures["departs_at_s"] is not None:
        how = f"is over {tolerance:g} m away from {figures['departs_at_s']:g} s"
    return (
        f"differs from {figures['differs_at_s']:g} s, and {how}; at most {figures['largest_m']:.3g} "
        f"m and {figures['largest_yaw_rad']:.3g} rad, and {figures['final_m']:.3g} m at the end"
    )


@click.command()
@_bag_argument
@click.option("-o", "--out", type=_PATH, metavar="FILE", help="[default: the bag's name, .html]")
@click.option("--compare", type=_PATH, metavar="BAG", help="Lay this second run over it.")
@_namespace_option
@force_option
def report(
    bag: Path, out: Path | None, compare: Path | None, namespace: str | None, force: bool
) -> None:
    """Draw a bag in one self-contained HTML file."""
    from vdsim_ros.bags.reader import Bag
    from vdsim_ros.bags.run_files import REPORT
    from vdsim_ros.view import write_report

    name = bag.resolve().parent.name if bag.name == "metadata.yaml" else bag.resolve().name
    page = out or Path(f"{name.removesuffix('.mcap').removesuffix('.db3')}.html")
    for source in filter(None, (bag, compare)):
        Bag(source)  # whose files are then known as inputs
    check_outputs([(page, REPORT)], force=force)
    with progress_line(bag.name, "messages") as show:
        content = write_report(bag, page, namespace, show, compare=compare)
    for note in content["bag"]["damage"]:
        say(f"damage: {note}", err=True)
    runs = zip(
        ("A ", "B ") if compare else ("", ""), (content, content["other"] or {}), strict=True
    )
    outcomes = ", ".join(side + read["run"]["outcome"] for side, read in runs if "run" in read)
    say(f"wrote {page}" + f": {outcomes}" * bool(outcomes))
