"""`vdsim fit` and `vdsim match`."""

import json
import math
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vdsim_ros.cli.bags import say, say_columns
from vdsim_ros.cli.running import force_option, json_option, with_options
from vdsim_ros.cli.terminal import progress_line
from vdsim_ros.core.errors import InputError

if TYPE_CHECKING:
    from vdsim_ros.analysis.fit.logs import Log

_PATH = click.Path(path_type=Path)
_OF_ACTUATOR = ("command", "response", "channel")
_OF_VEHICLE = (
    "steer",
    "speed",
    "yaw_rate",
    "lateral_accel",
    "lateral_speed",
    "bank",
    "throttle",
    "brake",
    "model",
    "level",
)
_VEHICLE_SIGNALS = [
    click.option("--steer", metavar="NAME", help="Vehicle: the road wheels' angle, positive left."),
    click.option("--throttle", metavar="NAME", help="Vehicle: from 0 to 1, or none."),
    click.option("--brake", metavar="NAME", help="Vehicle: from 0 to 1, or none."),
    click.option("--speed", metavar="NAME", help="Vehicle: forward speed."),
    click.option("--yaw-rate", metavar="NAME", help="Vehicle: yaw rate, positive left."),
    click.option("--lateral-accel", metavar="NAME", help="Vehicle: positive left, or none."),
    click.option("--lateral-speed", metavar="NAME", help="Vehicle: positive left, or none."),
]
_TIME_AND_UNITS = [
    click.option("--time", metavar="NAME", help="A table's column of time."),
    click.option("--rate", type=float, metavar="HZ", help="Or its rows a second."),
    click.option(
        "--unit", multiple=True, metavar="SIGNAL=UNIT", help="Such as steer=deg; or a factor to SI."
    ),
]


@click.command()
@click.argument("log", type=_PATH)
@click.option("--command", metavar="NAME", help="Actuator: what it was asked for.")
@click.option("--response", metavar="NAME", help="Actuator: what it did.")
@click.option(
    "--channel",
    type=click.Choice(["steer", "throttle", "brake", "azimuth", "elevation"]),
    help="Actuator: which one.  [default: steer]",
)
@with_options(_VEHICLE_SIGNALS)
@click.option("--bank", metavar="NAME", help="Vehicle: the road's, positive left side up, or none.")
@click.option("--model", metavar="FILE", help="Vehicle: start from this.  [default: generic_sedan]")
@click.option("--level", type=click.Choice(["L1", "L2", "L3"]), help="Vehicle.  [default: L1]")
@with_options(_TIME_AND_UNITS)
@click.option("--fix", multiple=True, metavar="KEY=VALUE", help="A parameter that you know, in SI.")
@click.option(
    "--holdout",
    type=float,
    metavar="SHARE",
    help="The end of the log, kept from the fit.  [default: 0.3; for a vehicle 0.5]",
)
@click.option("-o", "--out", type=_PATH, metavar="FILE", help="Write YAML for a scenario.")
@click.option("--plot", type=_PATH, metavar="FILE", help="Draw the log and the fit.")
@force_option
@json_option
def fit(log: Path, out: Path | None, plot: Path | None, as_json: bool, **given: Any) -> None:
    """Fit an actuator, or a vehicle, to a table or a bag.

    Each NAME is a column's name or number. In a bag it is TOPIC:FIELD, such as
    /ego/imu:angular_velocity.z or /ego/joint_states:steer.
    """
    from vdsim_ros.analysis.fit import output, solver
    from vdsim_ros.scenario.catalog import load_vehicle

    given = {key: value for key, value in given.items() if value is not None}
    fixed = {key: _number(key, text) for key, text in _pairs("--fix", given["fix"]).items()}
    if not 0 < given.get("holdout", 0.5) < 1:
        raise InputError(f"--holdout must be above 0 and below 1, got {given['holdout']:g}")
    actuator, vehicle = (
        [f"--{key.replace('_', '-')}" for key in keys if key in given]
        for keys in (_OF_ACTUATOR, _OF_VEHICLE)
    )
    if actuator and vehicle:
        raise InputError(f"{actuator[0]} is for an actuator, and {vehicle[0]} for a vehicle")
    source = _log(log, given)
    of_actuator = bool(actuator) or (not vehicle and source.has("command"))
    if not (of_actuator or vehicle or source.has("steer") or source.has("throttle")):
        raise InputError(
            f"{log}: name its signals: --command and --response for an actuator, or --steer, "
            "--speed and --yaw-rate for a vehicle"
        )
    if "model" in given:
        load_vehicle(given["model"])  # whose bases and tyres are then known as inputs
    output.check_outputs(out, plot, vehicle=not of_actuator, force=given["force"])
    options = {key: given[key] for key in ("holdout", "model", "level") if key in given}
    with progress_line(log.name, "runs") as show, solver.counting_runs(show):
        if of_actuator:
            from vdsim_ros.analysis.fit.actuator import fit_actuator

            result = fit_actuator(source, given.get("channel", "steer"), fixed, **options)
        else:
            from vdsim_ros.analysis.fit.vehicle import fit_vehicle

            result = fit_vehicle(source, fixed, **options)
    figures = result.to_dict() | {
        "columns": source.describe(),
        "scenario": output.write_yaml(result, out) if out else None,
        "settings": output.fitted_settings(result, out),
    }
    if plot:
        output.write_plot(result, plot)
    if as_json:
        click.echo(json.dumps(figures))
    else:
        _show(figures)


@click.command()
@click.argument("log", type=_PATH)
@click.option("--model", metavar="FILE", required=True, help="A vehicle file, or a bundled name.")
@click.option("--actuator", metavar="FILE", help="A preset.  [default: ideal]")
@click.option("--sensors", metavar="FILE", help="A preset, for its gyro.  [default: ideal]")
@click.option(
    "--level", type=click.Choice(["K", "L1", "L2", "L3"]), default="L2", show_default=True
)
@with_options(_VEHICLE_SIGNALS + _TIME_AND_UNITS)
@click.option("--report", type=_PATH, metavar="FILE", help="Draw both in an HTML file.")
@force_option
@json_option
def match(log: Path, report: Path | None, as_json: bool, **given: Any) -> None:
    """Replay a real drive's commands in a model, and give the error of each measured signal.

    LOG is a table or a bag, and its signals are named as for `vdsim fit`.
    """
    from vdsim_ros.analysis.fit import match as matching
    from vdsim_ros.bags.run_files import REPORT
    from vdsim_ros.files.outputs import check_outputs
    from vdsim_ros.scenario.loading import load_scenario
    from vdsim_ros.view.overlay import write_overlay

    given = {key: value for key, value in given.items() if value is not None}
    source = _log(log, given)
    entry = {key: given[key] for key in ("model", "actuator", "sensors", "level") if key in given}
    car = load_scenario({"vehicles": {"model": entry}}).vehicles["model"].entry
    check_outputs([(report, REPORT)], force=given["force"])
    overlay = matching.match(source, car)
    if report:
        write_overlay(overlay, report, log.resolve().name, Path(given["model"]).name)
    errors = {signal.name: {"unit": signal.unit, **signal.errors} for signal in overlay.signals}
    if as_json:
        about = {"columns": source.describe(), "commands": list(overlay.commands)}
        return click.echo(json.dumps(about | {"errors": errors, "warnings": overlay.notes}))
    say(source.describe() or str(log))
    say(
        f"The model was given {', '.join(overlay.commands)}. Its errors, as simulated less measured:"
    )
    say_columns(
        [
            (
                s.name,
                s.unit,
                *(f"{key} {s.errors[key]:.3g}" for key in ("rms", "mean", "largest", "spread")),
            )
            for s in overlay.signals
        ]
    )
    for note in overlay.notes:
        say(f"warning: {note}")


def _log(path: Path, given: dict[str, Any]) -> "Log":
    from vdsim_ros.analysis.fit.logs import Log

    units = {key.replace("-", "_"): unit for key, unit in _pairs("--unit", given["unit"]).items()}
    if "rate" in given and ("time" in given or "time" in units or not 0 < given["rate"] < 1e9):
        raise InputError("--rate must be above 0, and takes the place of --time and its unit")
    return Log(path, given, units, given.get("rate"))


def _pairs(flag: str, texts: tuple[str, ...]) -> dict[str, str]:
    pairs = {}
    for text in texts:
        key, _, value = (part.strip() for part in text.partition("="))
        if not (key and value) or key in pairs:
            raise InputError(
                f"{flag} must have the form key=value, once for each key, got '{text}'"
            )
        pairs[key] = value
    return pairs


def _number(key: str, text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not abs(number) < 1e12:
        raise InputError(f"--fix {key}: must be a finite number, got '{text}'")
    return number


def _show(figures: dict[str, Any]) -> None:
    if figures["columns"]:
        say(figures["columns"])
    for part in filter(None, (figures, figures["longitudinal"])):
        _show_fit(part)
    if figures["settings"]:
        _advise(figures["settings"])
    if not figures["scenario"]:
        say("Nothing is written without --out")


def _show_fit(figures: dict[str, Any]) -> None:
    rows = []
    for name, found in figures["parameters"].items():
        how = found["source"] if found["error"] is None else f"± {found['error']:.2g}"
        unseen = how == "assumed" and figures["kind"] == "actuator"
        if found["value"] is None:
            rows.append((name, "unknown", ""))
            continue
        value = "none" if unseen else f"{found['value']:.5g} {found['unit']}"
        rows.append((name, value, "seen in the log" if unseen else how))
    say_columns(rows)
    fitted, held, naive = (
        f"{figures[key]:.3g} {figures['unit']}".rstrip()
        for key in ("fitted_rms", "held_out_rms", "baseline_rms")
    )
    say(
        f"RMS error {fitted} where fitted, and {held} held out from {figures['held_out_from_s']:.4g} s"
    )
    say(f"There, {figures['baseline']} gives {naive}")
    if written := figures["written_held_out_rms"]:
        say(
            f"With the model's own values for what is unknown, it is {written:.3g} {figures['unit']}"
        )
    for name, other in figures["other_signals"].items():
        held = "nothing" if other["held_out_rms"] is None else f"{other['held_out_rms']:.3g}"
        say(f"{name}: {other['fitted_rms']:.3g} {other['unit']} where fitted, and {held} held out")
    for warning in figures["warnings"]:
        say(f"warning: {warning}")


def _advise(settings: dict[str, Any]) -> None:
    from vdsim_ros.core.settings import assign
    from vdsim_ros.files.yaml_files import format_yaml

    nested: dict[str, Any] = {}
    for key, value in settings.items():
        nested = assign(nested, key, value)
    say("In a scenario, add this to the vehicle's keys, and keep any `preset` beside it:")
    for line in format_yaml(nested).splitlines():
        say(f"  {line}")
    say("Or, for a vehicle named ego, add this to the command:")
    words = [f"vehicles.ego.{key}={json.dumps(value)}" for key, value in settings.items()]
    say("  " + " ".join(f"--set {shlex.quote(word)}" for word in words))
