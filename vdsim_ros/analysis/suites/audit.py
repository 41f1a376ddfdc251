"""Prove that a gate can fail, by running it with each axis of each controller sabotaged."""

import itertools
from collections.abc import Callable
from typing import Any

from vdsim_ros.analysis.sweep.journal import Row, outcome_of
from vdsim_ros.analysis.sweep.plan import Plan, Variant
from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.plant.gaps import LATERAL, LONGITUDINAL, axes_of
from vdsim_ros.scenario.settings import Scenario

CAUGHT, PASSES, IDLE = "caught", "passes", "changes nothing"
_AXES = (LATERAL, LONGITUDINAL)
_WAYS = list(itertools.product(_AXES, ("zeroed", "reversed", "held")))


def sabotages(scenario: Scenario) -> list[Variant]:
    """Of the controllers and the boards that drive or, if there are none, of our own drivers."""
    subjects = [(vehicle, role) for vehicle, role, _ in _controllers(scenario).values()]
    if not subjects:
        driven = [name for name, entry in scenario.vehicles.items() if entry.driver]
        driven += [name for formation in scenario.formations.values() for name in formation.members]
        subjects = [(name, "drive") for name in driven]
    if not subjects or scenario.sabotage:
        problem = "is sabotaged already" if subjects else "has no controller or driver to sabotage"
        raise InputError(f"this scenario {problem}")
    return [
        {"sabotage": {"vehicle": vehicle, "role": role, "axis": axis, "how": how}}
        for vehicle, role in dict.fromkeys(subjects)
        for axis, how in _WAYS
    ]


def audit(plan: Plan, run: Callable[[list[Variant]], list[Row]]) -> list[dict[str, Any]]:
    """What became of each sabotage. Raises RunError if the scenario does not pass as it is."""
    variants = sabotages(plan.base.scenario)
    plan.load(variants[0])
    (honest,) = run([{}])
    if not honest["passed"]:
        raise RunError(f"{plan.scenario} fails as it is, so it cannot be audited: {_why(honest)}")
    found = []
    for row in run(variants):
        if row["error"] and not row["sim_time_s"]:
            raise RunError(f"a sabotaged run did not start, which proves nothing: {row['error']}")
        is_idle = row["passed"] and outcome_of(row) == outcome_of(honest)
        verdict = IDLE if is_idle else PASSES if row["passed"] else CAUGHT
        told = {"verdict": verdict, "by": _why(row), "command": plan.command(row["variant"])}
        found.append(row["variant"]["sabotage"] | told)
    return found


def untried(scenario: Scenario, found: list[dict[str, Any]]) -> list[str]:
    """The controllers and boards of which no sabotage changed the run, so that it needs none of them."""
    felt = {(one["vehicle"], one["role"], one["axis"]) for one in found if one["verdict"] != IDLE}
    return [
        name
        for name, (vehicle, role, axes) in _controllers(scenario).items()
        if axes and not any((vehicle, role, axis) in felt for axis in axes)
    ]


def _controllers(scenario: Scenario) -> dict[str, tuple[str, str, set[str]]]:
    """Each one and each board that commands: its vehicle, its role, and its axes that can be spoilt."""
    found = {
        name: (str(own.vehicle), "drive", {*_AXES} & {*axes_of(own)})
        for name, own in scenario.commanders().items()
    }
    for name, entry in scenario.vehicles.items():
        if entry.hardware and entry.hardware.drives:
            found[f"{name} board"] = (name, "drive", {*_AXES})
    assists = scenario.assisted().items()
    return found | {name: (vehicle, "assist", {*_AXES}) for vehicle, name in assists}


def _why(row: Row) -> str:
    return str(row["error"] or ", ".join(c["name"] for c in row["checks"] if not c["passed"]))
