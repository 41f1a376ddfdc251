"""The `monitor` part: it evaluates checks from topics, and decides when the run is over."""

import math
from collections import defaultdict
from typing import Any

from vdsim_ros.checks.check_list import Check, goals, listed_checks, standing_checks
from vdsim_ros.checks.measures import Measure
from vdsim_ros.checks.verdicts import Verdict, judge
from vdsim_ros.core import topics
from vdsim_ros.core.part import Outbox, Part
from vdsim_ros.core.values import SECOND, Report, nanoseconds
from vdsim_ros.scenario.setup import Setup

AIMLESS_RUN_S = 60.0
GIVE_UP_S = 3600.0


def planned_end(setup: Setup, *, endless: bool) -> int | None:
    """The latest stamp of a run. With nothing to finish, only an `endless` host has none."""
    if setup.scenario.duration_s:
        seconds = setup.scenario.duration_s
    elif setup.scenario.formations or any(vehicle.path for vehicle in setup.vehicles.values()):
        if endless:
            return None
        seconds = GIVE_UP_S
    elif scripted := _last_row(setup):
        seconds = scripted / SECOND
    elif endless:
        return None
    else:
        seconds = AIMLESS_RUN_S
    return math.ceil(nanoseconds(seconds) / setup.dt - 1e-3) * setup.dt


def _last_row(setup: Setup) -> int:
    return max((v.table.stamps[-1] for v in setup.vehicles.values() if v.table), default=0)


class Monitor(Part):
    """`verdicts` is None until the run is over."""

    name = "monitor"

    def __init__(self, setup: Setup, *, endless: bool) -> None:
        scenario = setup.scenario
        self.end, self._scripted, self._dt = (
            planned_end(setup, endless=endless),
            _last_row(setup),
            setup.dt,
        )
        self._listed = listed_checks(setup)
        self._checks = self._listed + standing_checks(setup, self._listed)
        early = scenario.stop_when_done
        if early is None:
            counted = any(
                entry.driver and entry.driver.laps for entry in scenario.vehicles.values()
            )
            early = counted or not scenario.duration_s
        every_goal = goals(setup)
        self._goals, self._timed = every_goal if early else [], bool(scenario.duration_s)
        known = {
            (check.params.type, check.params.vehicle, check.params.formation)
            for check in self._listed
        }
        self._checks += [
            goal
            for goal in every_goal
            if (early or goal.params.formation)
            and ("arrival", goal.params.vehicle, goal.params.formation) not in known
        ]
        self._readers: dict[str, list[tuple[Measure, float, float]]] = defaultdict(list)
        self._measures = {check.measure: check.params for check in self._checks + self._goals}
        for measure, params in self._measures.items():
            until = math.inf if params.until_s is None else nanoseconds(params.until_s)
            for topic in measure.inputs:
                self._readers[topic.name].append((measure, nanoseconds(params.after_s), until))
        self.clocks = [topics.truth(next(iter(setup.vehicles)))]
        self.inputs = list(
            dict.fromkeys([*self.clocks, *(t for m in self._measures for t in m.inputs)])
        )
        self.outputs = [topics.VERDICTS]
        self.now = 0
        self.verdicts: list[Verdict] | None = None

    def receive(self, topic: str, value: Any) -> None:
        stamp = self.now = max(self.now, getattr(value, "stamp", self.now))
        for measure, after, until in self._readers.get(topic, ()):
            measure.take(topic, value, after <= getattr(value, "stamp", stamp) <= until)

    def restart(self) -> None:
        for measure in self._measures:
            measure.restart()

    def step(self, now: int) -> Outbox:
        timed_out = self.end is not None and now >= self.end
        done = self._goals and now >= self._scripted and all(map(_is_settled, self._goals))
        return self.conclude(cut_short=False) if timed_out or done else []

    def cut_short_error(self) -> str | None:
        """Ask before `conclude`: why a run that stops now, short of its planned end, has failed."""
        unfinished = self.verdicts is None and (self.end or self._goals)
        return f"the run was cut short at {self.now / SECOND:g} s" if unfinished else None

    def conclude(self, *, cut_short: bool) -> Outbox:
        """A run that is cut short passes no listed check. One with a duration needs no arrival."""
        if self.verdicts is not None:
            return []
        self.verdicts = []
        for check in self._checks:
            name, params, measure = check
            measure.finish()
            verdict = judge(name, params, measure.unit, measure.span, measure.note)
            early = params.until_s is not None and self.now + self._dt < nanoseconds(params.until_s)
            planned = bool(self.end or self._goals)
            if check in self._listed and (early or (cut_short and planned)):
                message = (
                    f"the run was cut short at {self.now / SECOND:g} s; so far {verdict.message}"
                )
                verdict = verdict._replace(passed=False, message=message)
            excused = cut_short or (params.type == "arrival" and self._timed)
            routine = verdict.passed and params.type in ("tilt", "commands")
            if check in self._listed or (not routine and (not excused or _is_settled(check))):
                self.verdicts.append(verdict)
        return [(topics.VERDICTS.name, Report(self.now, [v.status() for v in self.verdicts]))]


def _is_settled(goal: Check) -> bool:
    return goal.measure.span is not None or getattr(goal.measure, "blocked", False)
