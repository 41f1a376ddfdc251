"""What a result says of the steps, the assists and the finishing order."""

import bisect
import math
from typing import Any

from vdsim_ros.checks.measures import Measure
from vdsim_ros.checks.results import ASSIST, ORDER, STEP
from vdsim_ros.checks.verdicts import Verdict
from vdsim_ros.control.orders import axis_of
from vdsim_ros.core import topics
from vdsim_ros.core.values import ERROR, OK, SECOND, WARN, Joints, Report, Status, nanoseconds
from vdsim_ros.scenario.settings import Scenario
from vdsim_ros.scenario.step_settings import StepParams


def _told(name: str, kind: str, passed: bool, value: float | None, message: str) -> Verdict:
    return Verdict(name, kind, passed, value, "", None, None, message)


class StepsTaken(Measure):
    """`first` and `latest` have the stamps of the named steps. They differ only after a reset.

    The run is over at `ends_at`, once a step has ended it or has timed out, or a goal has failed.
    """

    def __init__(self, scenario: Scenario) -> None:
        super().__init__("", *[topics.STEPS] * bool(scenario.steps))
        self.inputs += (topics.GOALS,) * bool(scenario.plan_topics())
        self._goals: dict[str, Status] = {}
        self._steps, self.timed_out, self.ends_at = scenario.steps, False, math.inf
        self._dt = nanoseconds(scenario.control_dt)
        self._stamps: list[int] = []
        self.first: dict[str, int] = {}
        self.latest: dict[str, int] = {}

    def take(self, topic: str, value: Report, inside: bool) -> None:
        if topic == topics.GOALS.name:
            self._goals = {status.name: status for status in value.statuses}
            if any(status.level == ERROR for status in value.statuses):
                self.ends_at = value.stamp
            return
        self._stamps = [int(dict(s.values)["stamp"]) for s in value.statuses if s.level == OK]
        taken = list(zip(self._steps, self._stamps, strict=False))
        self.latest = {step.name: stamp for step, stamp in taken if step.name}
        self.first = self.latest | self.first
        self.timed_out = any(status.level == ERROR for status in value.statuses)
        if self.timed_out or any(step.end for step, _ in taken):
            self.ends_at = value.stamp

    def last_fault_edge_s(self) -> float:
        """When the faults of the steps so far have all ended, or begun if they never end."""
        taken = zip(self._steps, self._stamps, strict=False)
        return max((at / SECOND + s.fault.last_edge_s for s, at in taken if s.fault), default=0.0)

    def verdicts(self, now: int) -> list[Verdict]:
        """One for each step. Only the first that was not reached fails, and any that showed nothing."""
        found = []
        for number, (step, stamp) in enumerate(zip(self._steps, self._stamps, strict=False)):
            flaw = self._flaw(number, now)
            message = f"taken at {stamp / SECOND:g} s" + (flaw and f", but {flaw}")
            if not flaw and (goal := self._goals.get(step.label(number))):
                message += f", and its goal {goal.message}"
            found.append(_told(step.label(number), STEP, not flaw, stamp / SECOND, message))
        if any(goal.level == ERROR for goal in self._goals.values()):
            return found
        for step in self._steps[len(found) :][:1]:
            since, end = (self._stamps or [0])[-1] / SECOND, min(now, self.ends_at) / SECOND
            how = "timed out" if self.timed_out else "was never reached"
            message = f"{how}: from {since:g} s to {end:g} s it waited for {self._awaited(step)}"
            found.append(_told(step.label(len(found)), STEP, False, None, message))
        return found

    def _awaited(self, step: StepParams) -> str:
        is_held = (step.goal or step.end) and any(g.level == WARN for g in self._goals.values())
        return "an earlier goal to end" if is_held and not self.timed_out else step.awaited()

    def _flaw(self, number: int, now: int) -> str:
        """Why a step that was taken has shown nothing, if it has not."""
        step, stamp = self._steps[number], self._stamps[number]
        delay = -(-nanoseconds(step.fault.start_s) // self._dt) * self._dt if step.fault else 0
        if step.fault and not step.fault.is_active(delay):
            return "its fault lay between two ticks"
        if (step.fault or step.command or step.set) and stamp + delay >= now:
            return "the run ended before it could act"
        goal = self._goals.get(step.label(number))
        if step.goal and not (goal and goal.level == OK):
            has_failed = goal and goal.level == ERROR
            return (
                f"its goal {goal.message if goal and has_failed else 'was not reached by the end'}"
            )
        if step.end and not stamp:
            return "that ended the run before its first tick"
        for later in range(number + 1, bisect.bisect_right(self._stamps, stamp)):
            if _aims(step) & _aims(self._steps[later]):
                return f"{self._steps[later].label(later)} undid it in the same tick"
        return ""


def _aims(step: StepParams) -> set[object]:
    """The settings and the axes that it changes."""
    return {*step.set, *((name, axis_of(key)) for name, own in step.command.items() for key in own)}


class Assists(Measure):
    """When each assist had an axis."""

    def __init__(self, scenario: Scenario) -> None:
        self._names = scenario.assisted()
        super().__init__("", *[topics.ASSISTS] * bool(self._names))
        self._edges: dict[str, list[int]] = {vehicle: [] for vehicle in self._names}

    def take(self, topic: str, value: Report, inside: bool) -> None:
        acting = {status.name for status in value.statuses}
        for vehicle, edges in self._edges.items():
            edges += [value.stamp] * ((vehicle in acting) != len(edges) % 2)

    def verdicts(self, now: int) -> list[Verdict]:
        found = []
        for vehicle, edges in self._edges.items():
            starts, ends = edges[::2], [*edges[1::2], *[now] * (len(edges) % 2)]
            total, message = (sum(ends) - sum(starts)) / SECOND, "never acted"
            if starts:
                times = "once" if len(starts) == 1 else f"{len(starts)} times"
                message = f"acted {times}, from {starts[0] / SECOND:g} s, for {total:g} s in all"
            found.append(_told(self._names[vehicle], ASSIST, True, total, message))
        return found


class FinishingOrder(Measure):
    """Of the vehicles that are timed, if there are several: by laps, and then by who ended them first."""

    def __init__(self, vehicles: list[str]) -> None:
        self._by_topic = {topics.laps(name): name for name in vehicles if vehicles[1:]}
        super().__init__("", *self._by_topic)
        self._ends: dict[str, list[int]] = {name: [] for name in self._by_topic.values()}

    def take(self, topic: str, value: Joints, inside: bool) -> None:
        if value.positions()["counted"]:
            self._ends[topic.partition("/")[0]].append(value.stamp)

    def verdicts(self, now: int) -> list[Verdict]:
        def rank(name: str) -> Any:
            return -len(self._ends[name]), self._ends[name][-1:]

        order, places = sorted(self._ends, key=rank), []
        if not any(self._ends.values()):
            return []
        leader = self._ends[order[0]]
        for place, name in enumerate(order, 1):
            ends = self._ends[name]
            laps = f"{len(ends)} lap{'s' * (len(ends) != 1)}"
            behind = ends and place > 1 and (ends[-1] - leader[len(ends) - 1]) / SECOND
            gap = f", {behind:+.3f} s" if ends and place > 1 else ""
            places.append(f"{place}. {name}, {laps}{gap}")
        return [_told("finishing order", ORDER, True, None, "; ".join(places))]
