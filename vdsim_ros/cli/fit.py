"""`vdsim fit`."""

import json
import math
import shlex
from pathlib import Path
from typing import Any

import click

from vdsim_ros.cli.bags import say, say_columns
from vdsim_ros.cli.running import force_option, json_option
from vdsim_ros.cli.terminal import progress_line
from vdsim_ros.core.errors import InputError

_PATH = click.Path(path_type=Path)
_OF_ACTUATOR = ("command", "response", "channel")
_OF_VEHICLE = (
    "steer",
    "speed",
    "yaw_rate",
    "lateral_accel",
    "lateral_speed",
    "bank",
    "model",
    "level",
)


@click.command()
@click.argument("log", type=_PATH)
@click.option("--command", metavar="NAME", help="Actuator: what it was asked for.")
@click.option("--response", metavar="NAME", help="Actuator: what it did.")
@click.option(
    "--channel",
    type=click.Choice(["steer", "throttle", "brake", "azimuth", "elevation"]),
    help="Actuator: which one.  [default: steer]",
)
@click.option("--steer", metavar="NAME", help="Vehicle: the road wheels' angle, positive left.")
@click.option("--speed", metavar="NAME", help="Vehicle: forward speed.")
@click.option("--yaw-rate", metavar="NAME", help="Vehicle: yaw rate, positive left.")
@click.option("--lateral-accel", metavar="NAME", help="Vehicle: positive left, or none.")
@click.option("--lateral-speed", metavar="NAME", help="Vehicle: positive left, or none.")
@click.option("--bank", metavar="NAME", help="Vehicle: the road's, positive left side up, or none.")
@click.option("--model", metavar="FILE", help="Vehicle: start from this.  [default: generic_sedan]")
@click.option("--level", type=click.Choice(["L1", "L2", "L3"]), help="Vehicle.  [default: L1]")
@click.option("--time", metavar="NAME", help="A table's column of time.")
@click.option("--rate", type=float, metavar="HZ", help="Or its rows a second.")
@click.option(
    "--unit", multiple=True, metavar="SIGNAL=UNIT", help="Such as steer=deg; or a factor to SI."
)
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
    """Fit an actuator, or a vehicle's lateral response, to a table or a bag.

    Each NAME is a column's name or number. In a bag it is TOPIC:FIELD, such as
    /ego/imu:angular_velocity.z or /ego/joint_states:steer.
    """
    from vdsim_ros.analysis.fit import output
    from vdsim_ros.analysis.fit.logs import Log
    from vdsim_ros.scenario.catalog import load_vehicle

    given = {key: value for key, value in given.items() if value is not None}
    units = {key.replace("-", "_"): unit for key, unit in _pairs("--unit", given["unit"]).items()}
    fixed = {key: _number(key, text) for key, text in _pairs("--fix", given["fix"]).items()}
    if not 0 < given.get("holdout", 0.5) < 1:
        raise InputError(f"--holdout must be above 0 and below 1, got {given['holdout']:g}")
    actuator, vehicle = (
        [f"--{key.replace('_', '-')}" for key in keys if key in given]
        for keys in (_OF_ACTUATOR, _OF_VEHICLE)
    )
    if actuator and vehicle:
        raise InputError(f"{actuator[0]} is for an actuator, and {vehicle[0]} for a vehicle")
    if "rate" in given and ("time" in given or "time" in units or not 0 < given["rate"] < 1e9):
        raise InputError("--rate must be above 0, and takes the place of --time and its unit")
    source = Log(log, given, units, given.get("rate"))
    of_actuator = bool(actuator) or (not vehicle and source.has("command"))
    if not (of_actuator or vehicle or source.has("steer")):
        raise InputError(
            f"{log}: name its signals: --command and --response for an actuator, or --steer, "
            "--speed and --yaw-rate for a vehicle"
        )
    if "model" in given:
        load_vehicle(given["model"])  # whose bases and tyres are then known as inputs
    output.check_outputs(out, plot, vehicle=not of_actuator, force=given["force"])
    options = {key: given[key] for key in ("holdout", "model", "level") if key in given}
    if of_actuator:
        from vdsim_ros.analysis.fit.actuator import fit_actuator

        result = fit_actuator(source, given.get("channel", "steer"), fixed, **options)
    else:
        from vdsim_ros.analysis.fit.vehicle import fit_vehicle

        with progress_line(log.name, "runs") as show:
            result = fit_vehicle(source, fixed, progress=show, **options)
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
    rows = []
    for name, found in figures["parameters"].items():
        how = found["source"] if found["error"] is None else f"± {found['error']:.2g}"
        unseen = how == "assumed" and figures["kind"] == "actuator"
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
    for name, other in figures["other_signals"].items():
        held = "nothing" if other["held_out_rms"] is None else f"{other['held_out_rms']:.3g}"
        say(f"{name}: {other['fitted_rms']:.3g} {other['unit']} where fitted, and {held} held out")
    for warning in figures["warnings"]:
        say(f"warning: {warning}")
    if figures["settings"]:
        _advise(figures["settings"])
    if not figures["scenario"]:
        say("Nothing is written without --out")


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
