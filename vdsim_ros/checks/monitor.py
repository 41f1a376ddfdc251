"""The `monitor` part: it evaluates checks from topics, and decides when the run is over."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from vdsim_ros.checks.check_list import EVIDENCE, Check, goals, guards, listed_checks, set_windows
from vdsim_ros.checks.computing import CpuLimit, CpuUse, cpu_evidence
from vdsim_ros.checks.ending import (
    are_settled,
    is_timed,
    last_row,
    planned_end,
    run_ending,
    stops_when_done,
)
from vdsim_ros.checks.evidence import Deeds, Driving, FaultsFired, ObligationMet
from vdsim_ros.checks.kinds import KINDS
from vdsim_ros.checks.measures import Measure
from vdsim_ros.checks.results import CHANGED, MOVED, RUN, TOUCHED, RunResult
from vdsim_ros.checks.script import Assists, FinishingOrder, StepsTaken
from vdsim_ros.checks.signals import Signal
from vdsim_ros.checks.unmapped import Unmapped
from vdsim_ros.checks.verdicts import Verdict
from vdsim_ros.checks.window import Window
from vdsim_ros.core import topics
from vdsim_ros.core.changes import read_change
from vdsim_ros.core.geometry import ZERO
from vdsim_ros.core.part import Outbox, Part
from vdsim_ros.core.values import SECOND, Odometry, nanoseconds
from vdsim_ros.scenario.setup import Setup

_LOOK_PERIOD = SECOND  # for a check that has failed for good
_AFTERMATH = 4 * SECOND  # for which a run then goes on, so that its report shows what followed
_SIGNALS, _STEPS = topics.SIGNALS.name, topics.STEPS.name
_ROUTINE = ("tilt", "tipping", "level_limit", "commands", *EVIDENCE)


class Monitor(Part):
    """`checks` are those that the scenario lists, and then the guards.

    `result` is None until the run is over. Its real-time factor is for the host to fill in, and so
    is `cpu_uses`, on virtual time.
    """

    name = "monitor"

    def __init__(self, setup: Setup, *, endless: bool) -> None:
        scenario, listed = setup.scenario, listed_checks(setup)
        self.end, self._scripted = planned_end(setup, endless=endless), last_row(setup)
        self._dt, self._timed, self._names = setup.dt, is_timed(setup), set(setup.vehicles)
        self.has_listed_checks = bool(listed or scenario.steps)
        early, arrivals = stops_when_done(setup), goals(setup)
        self._goals = arrivals + run_ending(setup, listed) if early else []
        known = {
            (c.params.type, c.params.vehicle, c.params.formation, c.params.path) for c in listed
        }
        self.checks = listed + guards(setup, listed)
        self.checks += [
            goal
            for goal in arrivals
            if (early or goal.params.formation)
            and ("arrival", goal.params.vehicle, goal.params.formation, None) not in known
        ]
        self._falls = [check for check in self.checks if check.params.type == "tipping"]
        self._driving, self._faults = Driving(scenario), FaultsFired(scenario)
        self._touches, self._moves = Deeds(TOUCHED, "touched by hand"), Deeds(MOVED, "moved")
        self._changes = Deeds(CHANGED, "changed")
        self._measures = list(dict.fromkeys(check.measure for check in self.checks + self._goals))
        self._unmapped = Unmapped(setup)
        self._measures += [self._faults, self._unmapped]
        self.steps = StepsTaken(scenario)
        timed = [name for name, vehicle in setup.vehicles.items() if vehicle.course]
        self._accounts = (Assists(scenario), FinishingOrder(timed))
        self._measures += [self.steps, *self._accounts]
        self._measures += [self._driving] * bool(listed or setup.can_touch)
        self._readers: dict[str, list[Measure]] = defaultdict(list)
        self._signals = [measure for measure in self._measures if isinstance(measure, Signal)]
        for measure in self._measures:
            for topic in () if isinstance(measure, Signal) else measure.inputs:
                self._readers[topic.name].append(measure)
        self.clocks = [topics.truth(next(iter(setup.vehicles)))]
        self._clock, self._truth = self.clocks[0].name, Odometry(0, ZERO)
        read = (topic for measure in self._measures for topic in measure.inputs)
        self.inputs = list(dict.fromkeys([*self.clocks, *read]))
        self.inputs += [topics.ACTIONS] * setup.viewed
        self._users = {topic.name for topic in self.inputs if topic.from_user}
        self.outputs = [topics.VERDICTS]
        self.now, self._scenario = 0, scenario
        self.cpu_uses: Callable[[], list[CpuUse]] = list
        self.result: RunResult | None = None
        self._patience = self._patience_with_gaps(setup)
        by_default = not (self._timed or setup.viewed) and (self.end or self._goals)
        fails_fast = by_default if scenario.fail_fast is None else scenario.fail_fast
        self._look_at = _LOOK_PERIOD if fails_fast else math.inf
        self._lost: Check | None = None

    def receive(self, topic: str, value: Any) -> None:
        if topic == self._clock:
            self._truth = value
        elif topic == topics.ACTIONS.name:
            self._touches.add(self.now, value.data)
        stamp = getattr(value, "stamp", self.now)
        if stamp > self.now and topic not in self._users:  # whose stamps may be those of any clock
            self.now = stamp
        for measure in self._readers.get(topic, ()):
            measure.take(topic, value, measure.window.holds(stamp))
        if topic == _SIGNALS:
            figures = value.position
            for signal in self._signals:
                if not signal.low <= figures[signal.place] <= signal.high:
                    signal.take(topic, value, signal.window.holds(stamp))
        elif topic == _STEPS:
            set_windows(self.checks, self.steps.first, self.steps.latest)
            until_s = self.steps.last_fault_edge_s()
            for measure in self._measures:
                measure.hindered(until_s)

    def restart(self) -> None:
        self._moves.add(self.now, "the plant was reset")
        for measure in self._measures:
            measure.restart()

    def is_routine(self, check: Check) -> bool:
        """Whether a result shows it among the checks only if it fails."""
        return not check.listed and (
            check.params.type in _ROUTINE or bool(check.measure.window.waived)
        )

    def step(self, now: int) -> Outbox:
        timed_out = self.end is not None and now >= self.end
        done = self._goals and now >= self._scripted and are_settled(self._goals, self._falls)
        if timed_out or done or now >= self.steps.ends_at:
            self._lost = None
            return self._conclude(None, cut_short=False)
        if now >= self._look_at:
            if self._lost and self._lost.is_lost(now):
                return self._conclude(None, cut_short=True)
            self._lost = next((check for check in self.checks if check.is_lost(now)), None)
            self._look_at = now + (_AFTERMATH if self._lost else _LOOK_PERIOD)
        for met, patience in self._patience.items():
            if met.gap and met.absent_for(now) > patience:
                what = "commands" if met.obligation.source != "board" else "answers from its board"
                return self.stop(
                    f"{met.obligation.supplier} has given no usable {what} for {patience / SECOND:g} s"
                )
        return []

    def stop(self, error: str | None = None, *, gate: bool = True) -> Outbox:
        """End the run now. A `gate` fails by being cut short; other runs may be stopped by hand."""
        if error is None and gate and (self.end or self._goals or self._timed):
            error = f"the run was cut short at {self.now / SECOND:g} s"
        self._lost = None
        return self._conclude(error, cut_short=True)

    def take_event(self, topic: str, value: Any) -> None:
        if topic == topics.RESETS.name:
            return self.restart()
        if not (change := read_change(value)):
            return None
        for key in change.settings:
            self._changes.add(change.stamp, key)
        for name in filter(self._names.__contains__, change.moves):
            x, y, _ = change.moves[name]
            self._moves.add(change.stamp, f"{name} was put at ({x:.1f}, {y:.1f})")
            for measure in self._measures:
                measure.moved(name, change.stamp)

    def _patience_with_gaps(self, setup: Setup) -> dict[ObligationMet, int]:
        """How long a stack goes on through a gap that has already cost it the verdict."""
        found, ros = {}, setup.scenario.ros
        for check in self.checks if setup.as_nodes else ():
            if isinstance(met := check.measure, ObligationMet) and not check.listed:
                obligation = met.obligation
                if obligation.source == "board" and self._goals and not self._timed:
                    found[met] = nanoseconds(2 * ros.start_timeout_s)
                elif obligation.source != "board" and math.isfinite(obligation.grace):
                    found[met] = nanoseconds(ros.answer_timeout_s) + int(obligation.grace)
        return found

    def _conclude(self, error: str | None, *, cut_short: bool) -> Outbox:
        if self.result is not None:
            return []
        if not math.isfinite(sum(self._truth.position)):
            error = error or "the plant published a position that is not a number"
        shown, evidence = [], [self._whole_run(error, cut_short)]
        evidence += self._touches.verdicts() + self._moves.verdicts() + self._changes.verdicts()
        evidence += self._unmapped.deeds.verdicts()
        uses = self.cpu_uses()
        for check in self.checks:
            if isinstance(check.measure, CpuLimit):
                check.measure.uses = uses
            verdict = self._judge(check, cut_short)
            if check.listed or self._tells_something(check, verdict, cut_short):
                is_obligation = check.params.type in EVIDENCE
                evidence += [verdict] * is_obligation
                shown += [verdict] * (not (verdict.passed and self.is_routine(check)))
        evidence += cpu_evidence(self._scenario, uses)
        if not (error or self._lost):
            shown += self._faults.verdicts(self.now)
            steps = self.steps.verdicts(self.now)
            shown += [verdict for verdict in steps if not verdict.passed]
            evidence += steps
        evidence += [
            verdict for account in self._accounts for verdict in account.verdicts(self.now)
        ]
        self.result = RunResult(self.now / SECOND, 0.0, shown, error, evidence)
        return [(topics.VERDICTS.name, self.result.report(self.now))]

    def _tells_something(self, guard: Check, verdict: Verdict, cut_short: bool) -> bool:
        """A guard may have had nothing to judge, and a goal no time to be reached."""
        if guard.measure.window.waived:
            return not verdict.passed and verdict.value is not None
        if verdict.type == "contact" and verdict.passed:
            return len(self._driving.undriven(None, Window())) < len(self._names)
        unfinished = cut_short or (verdict.type == "arrival" and self._timed)
        has_data = verdict.value is not None or guard.measure.blocked
        return has_data or not unfinished

    def _judge(self, check: Check, cut_short: bool) -> Verdict:
        """A listed check needs the whole of its window, and a vehicle that somebody drove."""
        verdict, params, window = check.verdict(self.now), check.params, check.measure.window
        if not check.listed or (self._lost and check.is_lost(self.now)):
            return verdict
        ended = f"at {self.now / SECOND:g} s"
        is_open = self.now + self._dt < window.until
        must_end = is_open if self._lost else cut_short and (self.end or self._goals or self._timed)
        if must_end or (
            is_open and window.after < math.inf and (params.until or params.until_s is not None)
        ):
            message = f"the run was cut short {ended}; so far {verdict.message}"
            return verdict._replace(passed=False, message=message)
        if self.now < window.after:
            start = f"the step {params.after}" if window.after == math.inf else "`after_s`"
            message = f"got no data: the run ended {ended}, before {start}"
            return verdict._replace(passed=False, value=None, message=message)
        if window.until < window.after:
            message = f"got no data: the step {params.until} came before its window could begin"
            return verdict._replace(passed=False, value=None, message=message)
        of_vehicles = KINDS[params.type].of_driving and not params.formation
        if of_vehicles and (idle := self._driving.undriven(params.vehicle, window)):
            since = f" from {params.after_s:g} s on" * bool(params.after_s)
            advice = (
                f"if it is meant to be parked, set vehicles.{idle[0]}.commands.await_node to false"
            )
            message = f"{verdict.message}; nobody drove {idle[0]}{since}; {advice}"
            return verdict._replace(passed=False, message=message)
        return verdict

    def _whole_run(self, error: str | None, cut_short: bool) -> Verdict:
        ticks, share = self.now // self._dt, None if cut_short else 1.0
        message = f"{'was stopped' if cut_short else 'reached its planned end'} after {ticks} ticks"
        open_ended = (self._goals and not self._timed) or self.steps.ends_at < math.inf
        if self.end and (cut_short or self.now >= self.end) and not open_ended:
            share = min(self.now / self.end, 1.0)
            message += f", {100 * share:.3g} % of those planned"
        if self._lost:
            message += f", as {self._lost.name} had failed for good"
        return Verdict(RUN, RUN, error is None, share, "", None, None, error or message)
