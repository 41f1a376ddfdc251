"""Follow each check through a run: its value against time, and the moment that decides it.

The checks' own measures do the measuring, so a chart cannot disagree with its verdict.
"""

import math
import re
from typing import Any, NamedTuple

from vdsim_ros.checks import measures, states
from vdsim_ros.checks.check_list import Check
from vdsim_ros.checks.estimates import EstimateError
from vdsim_ros.checks.evidence import ObligationMet
from vdsim_ros.checks.goals import GoalFigure
from vdsim_ros.checks.manoeuvres import Manoeuvre
from vdsim_ros.checks.racing import LapTimes
from vdsim_ros.checks.signals import Response, Signal
from vdsim_ros.checks.verdicts import Verdict, judge
from vdsim_ros.checks.window import Window
from vdsim_ros.core.values import SECOND, Joints, Odometry, nanoseconds
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.view.canvas import Canvas, Chart

SECTION = "Checks"
_SAMPLED = (measures.Extreme, measures.PathError, measures.SlotError, EstimateError, Signal)
_ONLY_LAST = (
    Manoeuvre,
    measures.Tally,
    measures.EnergyUsed,
    Response,
)  # may pass a limit, and come back
_PERIOD_S = 0.1  # at which a value over the whole window is looked at again
_SLOWING = 0.01  # of the window so far: the least time between two looks at a manoeuvre


class Moment(NamedTuple):
    time: float
    value: float
    vehicle: str


class CheckTrace:
    """For a check whose value is one over its whole window, such as a count or an overshoot.

    Its chart shows what the value would be if the run ended at each time.
    """

    label, style = "so far", "line"

    def __init__(self, canvas: Canvas, number: int, check: Check, vehicles: list[str]) -> None:
        """`vehicles` are those that it judges. The place of the first stands for the check's."""
        self._canvas, self.number, self._vehicles = canvas, number, vehicles
        self._subject = next(iter(vehicles), "")
        self._check, (self.name, self.params, self.measure, _) = check, check
        self._chart = Chart(SECTION, self.name, self.measure.unit, self.style, number, number)
        self._now, self._due = 0, -1.0
        self._settled: Moment | None = None
        self._broke: Moment | None = None
        self._changed = self._closed = False

    @property
    def _window(self) -> Window:
        """It changes as steps are taken."""
        return self.measure.window

    def take(self, topic: str, value: Any, stamp: int) -> None:
        self._now = max(self._now, stamp)
        self.measure.take(topic, value, self._window.holds(stamp))
        if not isinstance(self.measure, Manoeuvre):
            self.look(self._now)

    def tick(self, now: int) -> None:
        """Time has passed."""
        self._now = max(self._now, now)
        if now >= self._due:
            slower = (
                _SLOWING * max(now - self._window.after, 0) * isinstance(self.measure, Manoeuvre)
            )
            self._due = min(now + max(nanoseconds(_PERIOD_S), slower), self._window.until + 1)
            self.look(now)

    def look(self, now: int) -> None:
        if now < self._window.after or self._closed:
            return
        self._closed, time = now > self._window.until, min(now, self._window.until) / SECOND
        verdict = self.verdict()
        if verdict.value is not None:
            moment = Moment(time, verdict.value, self._subject or self._toucher(verdict))
            self._plot(self.label, moment)
            if not self._settled or moment.value != self._settled.value:
                self._changed, self._settled = bool(self._settled or moment.value), moment
            if not (verdict.passed or self._broke):
                self._broke = moment

    def verdict(self) -> Verdict:
        """As it would be if the run ended now."""
        return self._check.verdict(self._now)

    def decisive(self, verdict: Verdict) -> tuple[str, Moment] | None:
        """The moment to look at, and what happened then. A count that stayed at zero has none."""
        if not isinstance(self.measure, _ONLY_LAST) and self._broke and not verdict.passed:
            return "first broken", self._broke
        whole = isinstance(self.measure, ObligationMet) and verdict.passed
        words = "reached" if verdict.passed else "decided"
        return (words, self._settled) if self._settled and self._changed and not whole else None

    def describe(self, verdict: Verdict | None = None) -> dict[str, Any]:
        """What a page needs beside the chart. A check with no value points to where it gave up."""
        verdict, params = verdict or self.verdict(), self.params
        found = self.decisive(verdict) if verdict.value is not None else None
        if not (found or verdict.passed) and self.measure.inputs:
            found = (
                "ended",
                Moment(min(self._now, self._window.until) / SECOND, math.nan, self._subject),
            )
        worst = None
        if found:
            words, (time, value, vehicle) = found
            number = value if math.isfinite(value) else None
            worst = {"words": words, "time": time, "value": number, "vehicle": vehicle}
        edges = (min(self._window.after, self._now), self._window.until)
        after, until = (round(edge / SECOND, 6) if edge < math.inf else None for edge in edges)
        window: dict[str, Any] = {
            "after": after if params.after else params.after_s,
            "until": until,
        }
        window["only_last"] = isinstance(self.measure, _ONLY_LAST)
        about = {"number": self.number, "vehicles": self._vehicles, "worst": worst}
        return verdict._asdict() | window | about

    def _plot(self, label: str, moment: Moment) -> None:
        self._canvas.plot("", self._chart, label, moment.time, moment.value)

    def _toucher(self, verdict: Verdict) -> str:
        """A contact's note starts with the name of a vehicle that touched."""
        touched = isinstance(self.measure, states.Contacts)
        return verdict.message.partition(": ")[2].partition(" ")[0] if touched else ""


class OvershootTrace(CheckTrace):
    """Its value settles only at the end, so its moment is the peak of the yaw rate."""

    _first: float | None = None
    _peak = (0.0, 0.0)  # the largest change of the yaw rate, and its time

    def take(self, topic: str, value: Any, stamp: int) -> None:
        super().take(topic, value, stamp)
        if isinstance(value, Odometry) and self._window.holds(stamp):
            self._first = value.yaw_rate if self._first is None else self._first
            if (change := abs(value.yaw_rate - self._first)) > self._peak[0]:
                self._peak = (change, stamp / SECOND)

    def decisive(self, verdict: Verdict) -> tuple[str, Moment] | None:
        _, time = self._peak
        return "peak", Moment(time, verdict.value or 0.0, self._subject)


class SampleTrace(CheckTrace):
    """For a check that every sample must meet. Its chart goes on outside its window."""

    label = "value"

    def __init__(self, canvas: Canvas, number: int, check: Check, vehicles: list[str]) -> None:
        super().__init__(canvas, number, check, vehicles)
        self.measure.observer = self._observe
        self._stamp = 0
        self._lowest: Moment | None = None
        self._highest: Moment | None = None

    def take(self, topic: str, value: Any, stamp: int) -> None:
        self._stamp = stamp
        self.measure.take(topic, value, True)

    def look(self, now: int) -> None:
        """Each sample has been drawn as it came."""

    def verdict(self) -> Verdict:
        low, high = self._lowest, self._highest
        span = (low.value, high.value) if low and high else None
        return judge(self.name, self.params, self.measure.unit, span, "")

    def decisive(self, verdict: Verdict) -> tuple[str, Moment] | None:
        low, high = self._lowest, self._highest
        if not (low and high) or (verdict.passed and low.value == high.value == 0):
            return None
        limited = (verdict.min, verdict.max) != (None, None)
        value = verdict.value or 0.0
        moment = min((high, low), key=lambda moment: abs(moment.value - value))
        return "worst" if limited else "highest", moment

    def _observe(self, value: float, vehicle: str) -> None:
        moment = Moment(self._stamp / SECOND, value, vehicle or self._subject)
        self._plot(vehicle or self.label, moment)
        if self._window.holds(self._stamp) and math.isfinite(value):
            if not self._lowest or value < self._lowest.value:
                self._lowest = moment
            if not self._highest or value > self._highest.value:
                self._highest = moment


class LapTrace(SampleTrace):
    """A dot for each lap that counts, at its end."""

    label, style = "lap", "dots"

    def take(self, topic: str, value: Any, stamp: int) -> None:
        self._stamp, has_all = stamp, self.params.laps and self.measure.span
        self.measure.take(topic, value, self._window.holds(stamp))
        if isinstance(value, Joints) and not has_all and (lap := value.positions())["counted"]:
            self._observe(lap["time" if self.params.type == "lap_time" else "corrected_time"], "")

    def verdict(self) -> Verdict:
        return CheckTrace.verdict(self)


class GoalTrace(SampleTrace):
    """A dot for each goal that is reached."""

    label, style = "goal", "dots"


class ArrivalTrace(CheckTrace):
    """The time taken rises until the vehicle or the formation has arrived."""

    label = "time taken"

    def take(self, topic: str, value: Any, stamp: int) -> None:
        self.measure.take(topic, value, self._window.holds(stamp))

    def look(self, now: int) -> None:
        arrived, _ = self.measure.span or (None, None)
        if not self._settled:
            time = now / SECOND if arrived is None else arrived
            self._plot(self.label, moment := Moment(time, time, self._subject))
            self._settled = None if arrived is None else moment

    def decisive(self, verdict: Verdict) -> tuple[str, Moment] | None:
        return ("arrived", self._settled) if self._settled else None


def trace_of(canvas: Canvas, setup: Setup, number: int, check: Check) -> CheckTrace:
    kind = CheckTrace
    if isinstance(check.measure, _SAMPLED):
        kind = SampleTrace
    elif isinstance(check.measure, LapTimes):
        kind = LapTrace
    elif isinstance(check.measure, GoalFigure):
        kind = GoalTrace
    elif check.params.type == "arrival":
        kind = ArrivalTrace
    elif check.params.type == "overshoot":
        kind = OvershootTrace
    vehicles = [check.params.vehicle] if check.params.vehicle else []
    if check.params.type in ("signal", "response"):
        text = f"{check.params.value} {check.params.expect} {check.params.when}"
        named = [word for word in re.findall(r"(?<![\w.])\w+", text) if word in setup.vehicles]
        vehicles = (named or list(setup.vehicles))[:1]
    if check.params.formation:
        vehicles = list(setup.scenario.formations[check.params.formation].members)
    return kind(canvas, number, check, vehicles)
