"""Evidence that a run was what it seems: its controllers commanded, and its boards were in the loop."""

import math
from typing import NamedTuple

from vdsim_ros.checks.measures import Measure
from vdsim_ros.checks.results import TOUCHED
from vdsim_ros.checks.verdicts import Verdict
from vdsim_ros.core import topics
from vdsim_ros.core.values import SECOND, Report, Text, nanoseconds
from vdsim_ros.plant.gaps import ARMING, LATERAL, LONGITUDINAL, PAUSE, START, UNEXCUSED, Duty
from vdsim_ros.scenario.check_settings import CheckParams

_DEEDS_NAMED, _LONGEST_DEED = 6, 120


class Gap(NamedTuple):
    start: int
    excuse: str


class Presence(Measure):
    """The share of ticks in which a duty was met, leaving out the gaps that have an excuse.

    `gap` is the one that is open now. No excuse covers a supplier that never took part, unless it is
    `emulated`, and so known to be there.
    """

    def __init__(self, duty: Duty, params: CheckParams, dt: int, *, emulated: bool) -> None:
        super().__init__("", topics.GAPS)
        self._emulated = emulated
        self.duty, self._dt, self._after = duty, dt, nanoseconds(params.after_s)
        self._until = math.inf if params.until_s is None else nanoseconds(params.until_s)
        self.gap: Gap | None = Gap(0, START)
        self._missing = self._excused = 0.0
        self._first_missing: int | None = None

    def take(self, topic: str, value: Report, inside: bool) -> None:
        excuse = next((s.message for s in value.statuses if s.name == self.duty.name), None)
        if excuse != (self.gap and self.gap.excuse):
            began = max(value.stamp - self._dt, 0)  # a report tells of the tick that led to it
            self._close(began, forgiven=excuse != UNEXCUSED or not self.is_starting)
            self.gap = Gap(began, excuse) if excuse else None

    @property
    def is_starting(self) -> bool:
        """Whether nothing has been supplied yet, and there is still time for that."""
        return self.gap is not None and self.gap.excuse == START

    def finish(self) -> None:
        now = self.ended_at
        left_disarmed = self.gap and self.gap.excuse == PAUSE and now - self.gap.start > ARMING
        self._close(now, forgiven=not left_disarmed)
        whole = min(now, self._until) - self._after
        present = whole - self._missing - self._excused
        if whole > 0 and (present > 0 or not self.is_starting):
            share = present / (present + self._missing) if self._missing else 1.0
            self.add(share if present > 0 or self._emulated else 0.0)
        self.note = self._account(present, whole) if whole > 0 else "no tick was run"

    def _close(self, end: int, *, forgiven: bool) -> None:
        if self.gap and (length := min(end, self._until) - max(self.gap.start, self._after)) > 0:
            if forgiven and self.gap.excuse != UNEXCUSED:
                self._excused += length
            else:
                self._missing += length
                if self._first_missing is None:
                    self._first_missing = max(self.gap.start, self._after)

    def _account(self, present: float, whole: float) -> str:
        duty = self.duty
        subject, deed = duty.supplier, f"commanded {duty.vehicle}"
        if duty.source == "board":
            subject, deed = f"the board of {duty.vehicle} was", "armed and in the loop"
        elif duty.axis:
            deed += f"'s {duty.axis}" + " axis" * (duty.axis in (LATERAL, LONGITUDINAL))
        if present <= 0:
            unsure = duty.source == "controller" and not duty.answers
            hint = "; if it owns only the other axis, say so with `answers`" * unsure
            return f"{subject} never {deed}, in 0 % of ticks{hint}"
        share = math.floor(1000 * present / whole) / 10
        account = f"{subject} {deed} for {present / SECOND:g} s, in {share:g} % of ticks"
        if self._first_missing is not None:
            return f"{account}; the first gap began at {self._first_missing / SECOND:g} s"
        return account + "; the rest was start-up, a pause or a fault" * bool(self._excused)


class Tipping(Measure):
    """1 if the plant has seen the vehicle tip, and else 0.

    If tipping is `final`, the vehicle is then `blocked`, and the run waits for none of its goals.
    """

    def __init__(self, vehicle: str, *, final: bool) -> None:
        super().__init__("", topics.TIPPING)
        self._vehicle, self._final, self.blocked = vehicle, final, False

    def take(self, topic: str, value: Report, inside: bool) -> None:
        tipped = [s for s in value.statuses if inside and s.name == self._vehicle]
        self.add(len(tipped))
        self.blocked = self._final and any(s.name == self._vehicle for s in value.statuses)
        if tipped and not self.note:
            self.note = f"it was tipping over at {value.stamp / SECOND:g} s: {tipped[0].message}"


class Touches(Measure):
    """What was done by hand, from the live page. `ended_at` must be kept at the present stamp."""

    def __init__(self) -> None:
        super().__init__("", topics.ACTIONS)
        self._count = self._first = 0
        self._deeds: dict[str, None] = {}

    def take(self, topic: str, value: Text, inside: bool) -> None:
        self._first = self._first if self._count else self.ended_at
        self._count += 1
        if len(self._deeds) <= _DEEDS_NAMED:
            self._deeds[value.data[:_LONGEST_DEED]] = None

    def verdicts(self) -> list[Verdict]:
        """One that passes and tells of them, or none if there were none."""
        deeds = list(self._deeds)
        named = "; ".join(deeds[:_DEEDS_NAMED] + ["and more"] * (len(deeds) > _DEEDS_NAMED))
        message = f"touched by hand from {self._first / SECOND:g} s on: {named}"
        verdict = Verdict(TOUCHED, TOUCHED, True, float(self._count), "", None, None, message)
        return [verdict] if self._count else []


class Unmeasurable(Measure):
    """Stands for a check that a vehicle's level cannot measure, and so never has data."""

    def __init__(self, reason: str) -> None:
        super().__init__("")
        self.note = reason
