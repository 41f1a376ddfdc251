"""When a run is meant to end: at a time, at a step, or once its goals are reached."""

import math

from vdsim_ros.checks.check_list import Check
from vdsim_ros.core.values import SECOND, nanoseconds
from vdsim_ros.scenario.check_settings import LAP_CHECKS
from vdsim_ros.scenario.setup import Setup

AIMLESS_RUN_S = 60.0
GIVE_UP_S = 3600.0


def planned_end(setup: Setup, *, endless: bool) -> int | None:
    """The latest stamp of a run. With nothing to finish, only an `endless` host has none."""
    if setup.scenario.duration_s:
        seconds = setup.scenario.duration_s
    elif setup.scenario.is_ended_by_a_step:
        if endless:
            return None
        seconds = (
            sum(s.timeout_s or s.after_s + AIMLESS_RUN_S * s.can_wait for s in setup.scenario.steps)
            + 1
        )
    elif setup.scenario.formations or any(vehicle.path for vehicle in setup.vehicles.values()):
        if endless:
            return None
        seconds = GIVE_UP_S
    elif scripted := last_row(setup):
        seconds = scripted / SECOND
    elif endless:
        return None
    elif any(check.type in LAP_CHECKS for check in setup.scenario.checks):
        seconds = GIVE_UP_S
    else:
        limits = [check.max or 0.0 for check in setup.scenario.checks if check.type == "arrival"]
        seconds = min(max([AIMLESS_RUN_S, *limits]), GIVE_UP_S)
    return math.ceil(nanoseconds(seconds) / setup.dt - 1e-3) * setup.dt


def last_row(setup: Setup) -> int:
    return max((v.table.stamps[-1] for v in setup.vehicles.values() if v.table), default=0)


def run_ending(setup: Setup, listed: list[Check]) -> list[Check]:
    """Whoever drives, the laps or the arrival that a check asks for end a run that stops when done."""
    undriven = {name for name, entry in setup.scenario.vehicles.items() if not entry.driver}
    return [
        check
        for check in listed
        if check.params.type in LAP_CHECKS
        or (check.params.type == "arrival" and check.params.vehicle in undriven)
    ]


def stops_when_done(setup: Setup) -> bool:
    scenario = setup.scenario
    if scenario.stop_when_done is not None:
        return scenario.stop_when_done
    counted = any(entry.driver and entry.driver.laps for entry in scenario.vehicles.values())
    return counted or any(check.laps for check in scenario.checks) or not is_timed(setup)


def is_timed(setup: Setup) -> bool:
    return bool(setup.scenario.duration_s or setup.scenario.is_ended_by_a_step)


def are_settled(every: list[Check], falls: list[Check]) -> bool:
    """A vehicle that is stuck, or has tipped over, will reach none of its goals."""
    stuck = set()
    for check in every + falls:
        if check.measure.blocked and check.params.vehicle:
            stuck.add(check.params.vehicle)
    for _, params, measure, _ in every:  # noqa: SIM110, as this runs in every tick
        if not (measure.span or measure.blocked or params.vehicle in stuck):
            return False
    return True
