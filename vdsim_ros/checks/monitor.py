"""The `monitor` part: it evaluates checks from topics, and decides when the run is over."""

import math
from collections import defaultdict
from typing import Any

from vdsim_ros.checks.check_list import EVIDENCE, Check, goals, listed_checks, standing_checks
from vdsim_ros.checks.evidence import Presence, Touches
from vdsim_ros.checks.measures import Measure
from vdsim_ros.checks.results import RUN, RunResult
from vdsim_ros.checks.verdicts import Verdict, judge
from vdsim_ros.core import topics
from vdsim_ros.core.geometry import ZERO
from vdsim_ros.core.part import Outbox, Part
from vdsim_ros.core.values import SECOND, Odometry, nanoseconds
from vdsim_ros.scenario.check_settings import LAP_CHECKS
from vdsim_ros.scenario.setup import Setup

AIMLESS_RUN_S = 60.0
GIVE_UP_S = 3600.0
_ROUTINE = ("tilt", "tipping", "commands", *EVIDENCE)  # shown among the checks only if they fail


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
    elif any(check.type in LAP_CHECKS for check in setup.scenario.checks):
        seconds = GIVE_UP_S
    else:
        limits = [check.max or 0.0 for check in setup.scenario.checks if check.type == "arrival"]
        seconds = min(max([AIMLESS_RUN_S, *limits]), GIVE_UP_S)
    return math.ceil(nanoseconds(seconds) / setup.dt - 1e-3) * setup.dt


def _last_row(setup: Setup) -> int:
    return max((v.table.stamps[-1] for v in setup.vehicles.values() if v.table), default=0)


def _unattended(setup: Setup) -> set[str]:
    """The vehicles that are left to a node which the scenario does not name."""
    scenario = setup.scenario
    attended = {controller.vehicle for controller in scenario.controllers.values()}
    attended |= {name for formation in scenario.formations.values() for name in formation.members}
    return {
        name
        for name, entry in scenario.vehicles.items()
        if not (name in attended or entry.driver or entry.turret)
        and not (entry.hardware and entry.hardware.mode == "controller")
        and entry.commands.await_node is not False
    }


class Monitor(Part):
    """`result` is None until the run is over. Its real-time factor is for the host to fill in."""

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
            early = counted or any(c.laps for c in scenario.checks) or not scenario.duration_s
        every_goal = goals(setup)
        self._goals, self._timed = every_goal if early else [], bool(scenario.duration_s)
        if early:  # whoever drives, the laps or the arrival that a check asks for end the run
            self._goals = every_goal + [
                check
                for check in self._listed
                if check.params.type in LAP_CHECKS
                or (
                    check.params.type == "arrival"
                    and not check.params.formation
                    and not setup.vehicles[str(check.params.vehicle)].entry.driver
                )
            ]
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
        self._falls = [check for check in self._checks if check.params.type == "tipping"]
        self._readers: dict[str, list[tuple[Measure, float, float]]] = defaultdict(list)
        self._measures = {check.measure: check.params for check in self._checks + self._goals}
        for measure, params in self._measures.items():
            until = math.inf if params.until_s is None else nanoseconds(params.until_s)
            for topic in measure.inputs:
                self._readers[topic.name].append((measure, nanoseconds(params.after_s), until))
        self.clocks = [topics.truth(next(iter(setup.vehicles)))]
        self._clock, self._truth = self.clocks[0].name, Odometry(0, ZERO)
        self.inputs = list(
            dict.fromkeys([*self.clocks, *(t for m in self._measures for t in m.inputs)])
        )
        self._touches = Touches()
        self.inputs += self._touches.inputs if setup.viewed else ()
        self._users = {topic.name for topic in self.inputs if topic.from_user}
        self.outputs = [topics.VERDICTS]
        self.now = 0
        self.result: RunResult | None = None
        self._patience = self._patience_with_gaps(setup)
        self._unattended = _unattended(setup)

    def receive(self, topic: str, value: Any) -> None:
        if topic == self._clock:
            self._truth = value
        elif topic == topics.ACTIONS.name:
            self._touches.ended_at = self.now
            self._touches.take(topic, value, True)
        if topic not in self._users:  # whose stamps may be those of any clock
            self.now = max(self.now, getattr(value, "stamp", self.now))
        for measure, after, until in self._readers.get(topic, ()):
            measure.take(topic, value, after <= getattr(value, "stamp", self.now) <= until)

    def restart(self) -> None:
        for measure in self._measures:
            measure.restart()

    @property
    def checks(self) -> list[Check]:
        """Those that the scenario lists, and then the rest."""
        return self._checks

    def is_routine(self, check: Check) -> bool:
        """Whether a result shows it among the checks only if it fails."""
        return check.params.type in _ROUTINE and check not in self._listed

    @property
    def has_listed_checks(self) -> bool:
        return bool(self._listed)

    def step(self, now: int) -> Outbox:
        timed_out = self.end is not None and now >= self.end
        done = self._goals and now >= self._scripted and _are_settled(self._goals, self._falls)
        if timed_out or done:
            return self._conclude(None, cut_short=False)
        for presence, patience in self._patience.items():
            if presence.gap and now - presence.gap.start > patience:
                what = "commands" if presence.duty.source != "board" else "answers from its board"
                return self.stop(
                    f"{presence.duty.supplier} has given no usable {what} for {patience / SECOND:g} s"
                )
        return []

    def stop(self, error: str | None = None, *, gate: bool = True) -> Outbox:
        """End the run now. A `gate` fails by being cut short; other runs may be stopped by hand."""
        if error is None and gate and (self.end or self._goals):
            error = f"the run was cut short at {self.now / SECOND:g} s"
        return self._conclude(error, cut_short=True, lenient=not gate)

    def _patience_with_gaps(self, setup: Setup) -> dict[Presence, int]:
        """How long a stack goes on through a gap that has already cost it the verdict."""
        found, ros = {}, setup.scenario.ros
        for check in self._checks if setup.as_nodes else ():
            if isinstance(presence := check.measure, Presence) and check not in self._listed:
                duty = presence.duty
                if duty.source == "board" and self._goals and not self._timed:
                    found[presence] = nanoseconds(2 * ros.start_timeout_s)
                elif duty.source != "board" and math.isfinite(duty.grace):
                    found[presence] = nanoseconds(ros.answer_timeout_s) + int(duty.grace)
        return found

    def _conclude(self, error: str | None, *, cut_short: bool, lenient: bool = False) -> Outbox:
        if self.result is not None:
            return []
        if not math.isfinite(sum(self._truth.position)):
            error = error or "the plant published a position that is not a number"
        shown, evidence = [], [self._whole_run(error, cut_short), *self._touches.verdicts()]
        for check in self._checks:
            verdict, listed = self._judge(check, cut_short), check in self._listed
            if isinstance(check.measure, Presence):
                if lenient and check.measure.is_starting:
                    continue
                evidence.append(verdict)
                excused = False
            else:
                excused = cut_short or (verdict.type == "arrival" and self._timed)
            routine = verdict.passed and verdict.type in _ROUTINE
            if listed or (not routine and (not excused or _is_settled(check))):
                shown.append(verdict)
        self.result = RunResult(self.now / SECOND, 0.0, shown, error, evidence)
        return [(topics.VERDICTS.name, self.result.report(self.now))]

    def _judge(self, check: Check, cut_short: bool) -> Verdict:
        """A listed check does not pass if the run ended before its plan, or before its window."""
        name, params, measure = check
        measure.ended_at = self.now
        measure.finish()
        verdict = judge(name, params, measure.unit, measure.span, measure.note)
        if check not in self._listed:
            return verdict
        early = params.until_s is not None and self.now + self._dt < nanoseconds(params.until_s)
        if early or (cut_short and (self.end or self._goals)):
            message = f"the run was cut short at {self.now / SECOND:g} s; so far {verdict.message}"
            return verdict._replace(passed=False, message=message)
        if self.now < nanoseconds(params.after_s):
            message = f"got no data: the run ended at {self.now / SECOND:g} s, before `after_s`"
            return verdict._replace(passed=False, value=None, message=message)
        if verdict.passed and params.vehicle in self._unattended:
            note = f"nothing in the scenario drives {params.vehicle}, so a missing node goes unseen"
            return verdict._replace(message=f"{verdict.message}; {note}: list it in `controllers`")
        return verdict

    def _whole_run(self, error: str | None, cut_short: bool) -> Verdict:
        ticks, share = self.now // self._dt, None if cut_short else 1.0
        message = (
            f"was stopped after {ticks} ticks"
            if cut_short
            else f"reached its planned end after {ticks} ticks"
        )
        if (
            self.end
            and (cut_short or self.now >= self.end)
            and not (self._goals and not self._timed)
        ):
            share = min(self.now / self.end, 1.0)
            message += f", {100 * share:.3g} % of those planned"
        return Verdict(RUN, RUN, error is None, share, "", None, None, error or message)


def _is_settled(goal: Check) -> bool:
    return goal.measure.span is not None or getattr(goal.measure, "blocked", False)


def _are_settled(every: list[Check], falls: list[Check]) -> bool:
    """A vehicle that is stuck, or has tipped over, will reach none of its goals."""
    stuck = set()
    for check in every + falls:
        if getattr(check.measure, "blocked", False) and check.params.vehicle:
            stuck.add(check.params.vehicle)
    for goal in every:  # noqa: SIM110, as this runs in every tick
        if not (_is_settled(goal) or goal.params.vehicle in stuck):
            return False
    return True
