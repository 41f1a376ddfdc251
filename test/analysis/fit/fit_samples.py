"""Logs for the fit, made by running the plant."""

import json

import numpy as np
from click.testing import CliRunner

from vdsim_ros.analysis.runs import run_scenario
from vdsim_ros.cli.main import vdsim


def fit(*arguments):
    """Runs in this process, so an error arrives as its exception."""
    words = ["fit", *map(str, arguments), "--json"]
    return json.loads(CliRunner().invoke(vdsim, words, catch_exceptions=False).stdout)


def values(found):
    return {name: figures["value"] for name, figures in found["parameters"].items()}


def save(path, **columns):
    rows = np.column_stack(list(columns.values()))
    np.savetxt(path, rows, delimiter=",", header=",".join(columns), comments="")
    return path


def drive(folder, vehicle, record=None, **commands):
    """The true state at each tick, for a vehicle that follows these columns of commands."""
    ego = vehicle | {"driver": {"commands": str(save(folder / "commands.csv", **commands))}}
    run_scenario({"vehicles": {"ego": ego}}, csv=folder / "run.csv", record=record)
    return np.genfromtxt(folder / "run.csv", delimiter=",", names=True)


def chirp(times, low, high):
    return np.sin(2 * np.pi * times * (low + (high - low) * times / (2 * times[-1])))
