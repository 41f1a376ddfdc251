"""Evidence that a run was what it seems: who drove, which faults fired, and what was moved."""

import math
from typing import NamedTuple

from vdsim_ros.checks.measures import Measure
from vdsim_ros.checks.verdicts import Verdict
from vdsim_ros.checks.window import Window
from vdsim_ros.core import topics
from vdsim_ros.core.values import SECOND, Joints, Report
from vdsim_ros.link.settings import EMULATED, DeviceFaults
from vdsim_ros.link.wire_faults import WireFault
from vdsim_ros.plant.gaps import FAULT, IDLE, LATERAL, LONGITUDINAL, START, UNEXCUSED, Obligation
from vdsim_ros.scenario.check_settings import CheckParams
from vdsim_ros.scenario.settings import Scenario

_DEEDS_NAMED, _LONGEST_DEED = 6, 120


class Gap(NamedTuple):
    start: int
    excuse: str


class ObligationMet(Measure):
    """The share of ticks in which an obligation was met, leaving out the gaps that have an excuse.

    An excuse holds only if the supplier comes back in time. `gap` is the one that is open now.
    """

    is_final = False  # a gap in the window may yet be excused

    def __init__(self, obligation: Obligation, dt: int) -> None:
        super().__init__("", topics.GAPS)
        self.obligation, self._dt = obligation, dt
        self.gap: Gap | None = Gap(0, START)
        self._missing = self._excused = 0.0
        self._first_missing: float | None = None
        self._lapsed = ""
        self._took_part = self._was_idle = False

    def take(self, topic: str, value: Report, inside: bool) -> None:
        excuse = next((s.message for s in value.statuses if s.name == self.obligation.name), None)
        self._took_part |= excuse is None
        if excuse != (self.gap and self.gap.excuse):
            began = max(value.stamp - self._dt, 0)  # a report tells of the tick that led to it
            self._close(began, forgiven=excuse != UNEXCUSED)
            self.gap = Gap(began, excuse) if excuse else None

    def absent_for(self, now: int) -> float:
        """How much of the open gap lies in the window, unless a fault or a pause explains it."""
        counts = self.gap and self.gap.excuse in (START, UNEXCUSED)
        return self.window.overlap(self.gap.start, now) if self.gap and counts else 0

    def is_lost(self, params: CheckParams) -> bool:
        now_missing = self.gap and self.gap.excuse == UNEXCUSED and self.absent_for(self.ended_at)
        return params.min == 1 and bool(self._missing or now_missing)

    def finish(self) -> None:
        now, gap = self.ended_at, self.gap
        is_brief = bool(gap and gap.excuse != FAULT and now - gap.start <= self.obligation.patience)
        self._close(now, forgiven=is_brief)
        whole = self.window.overlap(0, now)
        present = whole - self._missing - self._excused
        nothing_owed = self.window.waived and self._took_part and not (present or self._missing)
        if whole > 0 and not nothing_owed:
            self.add(present / (present + self._missing) if present > 0 else 0.0)
        self.note = self._account(present, whole) if whole > 0 else "no tick was run"
        self.void = not self._took_part

    def _close(self, end: int, *, forgiven: bool) -> None:
        if self.gap and (length := self.window.overlap(self.gap.start, end)) > 0:
            self._was_idle |= self.gap.excuse == IDLE
            if self.gap.excuse == IDLE or (forgiven and self.gap.excuse != UNEXCUSED):
                self._excused += length
            else:
                self._missing += length
                if self._first_missing is None:
                    self._first_missing = self.window.first(self.gap.start, end)
                    self._lapsed = self.gap.excuse

    def _account(self, present: float, whole: float) -> str:
        obligation = self.obligation
        subject, deed = obligation.supplier, f"commanded {obligation.vehicle}"
        if obligation.source == "board":
            subject, deed = f"the board of {obligation.vehicle} was", "armed and in the loop"
        elif obligation.axis:
            deed += f"'s {obligation.axis}" + " axis" * (obligation.axis in (LATERAL, LONGITUDINAL))
        if not self._took_part:
            unsure = obligation.source == "controller" and not obligation.answers
            hint = "; if it owns only the other axis, say so with `answers`" * unsure
            return f"{subject} never {deed}, in 0 % of ticks, so it never took part{hint}"
        share = math.floor(1000 * present / whole) / 10
        account = f"{subject} {deed} for {present / SECOND:g} s, in {share:g} % of ticks"
        if modelled := ", ".join(obligation.unmeasured):
            account += f"; it measures no position of {modelled}, so the model gave that"
        if self._first_missing is None:
            idle, other = (
                "it had nothing to do for the rest",
                "the rest was start-up, a pause or a fault",
            )
            return account + f"; {idle if self._was_idle else other}" * bool(self._excused)
        account += f"; the first gap began at {self._first_missing / SECOND:g} s"
        if self._lapsed not in (START, UNEXCUSED):
            within = f"within {obligation.recovery / SECOND:g} s of its end"
            account += f", and a {self._lapsed} excuses that only if it is back {within}"
        return account


class Driving(Measure):
    """When somebody drove each of the vehicles that the scenario leaves to others."""

    def __init__(self, scenario: Scenario) -> None:
        free = scenario.left_to_others()
        super().__init__("", *[topics.DRIVEN] * bool(free))
        self._spells: dict[str, list[tuple[int, float]]] = {name: [] for name in free}
        self._driven: set[str] = set()
        self._attended = {controller.vehicle for controller in scenario.commanders().values()}
        self._attended |= scenario.scripted()
        self._attended |= {
            name
            for name, entry in scenario.vehicles.items()
            if entry.driver or (entry.hardware and entry.hardware.drives)
        }

    def take(self, topic: str, value: Report, inside: bool) -> None:
        driven = {status.name for status in value.statuses}.intersection(self._spells)
        for name in driven - self._driven:
            self._spells[name].append((value.stamp, math.inf))
        for name in self._driven - driven:
            since, _ = self._spells[name].pop()
            self._spells[name].append((since, value.stamp))
        self._driven = driven

    def undriven(self, vehicle: str | None, window: Window) -> list[str]:
        """That vehicle, or with None each one, that nobody drove for a check with this window.

        Where the scenario says who drives, its gaps are judged apart, so an earlier command will do.
        """
        found = []
        for name in self._spells if vehicle is None else self._spells.keys() & {vehicle}:
            own = window._replace(after=0) if name in self._attended else window
            if all(own.first(*spell) is None for spell in self._spells[name]):
                found.append(name)
        return found


class FaultsFired(Measure):
    """Which of the scenario's faults were active while the plant moved on."""

    def __init__(self, scenario: Scenario) -> None:
        wired = [name for name, entry in scenario.vehicles.items() if entry.hardware]
        of_links = [topics.joints(name, "hardware/link") for name in wired]
        of_links += [topics.joints(name, "hardware/fault")._replace(latched=True) for name in wired]
        super().__init__("", *[topics.FAULTS] * bool(scenario.faults), *of_links)
        self._on_wires: dict[tuple[str, WireFault], bool] = {}  # whether each has acted
        self._scenario = scenario
        self._since: dict[str, int] = {}

    def take(self, topic: str, value: Report | Joints, inside: bool) -> None:
        if isinstance(value, Joints):
            for fault in WireFault.among(value.names):
                key = (topic.partition("/")[0], fault)
                self._on_wires[key] = self._on_wires.get(key) or topic.endswith("link")
            return
        for status in value.statuses:
            self._since.setdefault(dict(status.values).get("number", ""), value.stamp)

    def verdicts(self, now: int) -> list[Verdict]:
        """A failure for each one that was not tried."""
        untried, ended = {}, f"the run ended at {now / SECOND:g} s"
        for number, fault in enumerate(self._scenario.faults):
            name = f"faults.{number} ({fault.label()})"
            if self._since.get(str(number), now) >= now:
                brief = fault.start_s * SECOND < now and fault.duration_s
                early = f"it starts at {fault.start_s:g} s, and {ended}"
                untried[name] = (
                    "it lay between two ticks, or the plant was reset" if brief else early
                )
            elif reason := fault.why_idle(self._scenario.vehicles):
                untried[name] = reason
        for (vehicle, (number, *words)), acted in self._on_wires.items():
            label = " ".join(filter(None, (vehicle, *words)))
            name = f"faults.{number} ({label})" if number < len(self._scenario.faults) else label
            if not acted:
                untried.setdefault(name, "no such message passed while it lasted")
        for name, entry in self._scenario.vehicles.items():
            if entry.hardware and entry.hardware.port == EMULATED:
                faults = entry.hardware.device.faults
                quiet = DeviceFaults(faults.start_s, faults.duration_s)
                if faults != quiet and faults.start_s * SECOND >= now:
                    early = f"they start at {faults.start_s:g} s, and {ended}"
                    untried[f"{name} hardware.device.faults"] = early
        return [
            Verdict(name, "fault", False, 0.0, "", None, None, f"was not tried: {reason}")
            for name, reason in untried.items()
        ]


class Deeds:
    """What was done to a run from outside, to be named in its result."""

    def __init__(self, kind: str, opening: str) -> None:
        self._kind, self._opening = kind, opening
        self._count = self._first = 0
        self._deeds: dict[str, None] = {}

    def add(self, stamp: int, deed: str) -> None:
        self._first = self._first if self._count else stamp
        self._count += 1
        if len(self._deeds) <= _DEEDS_NAMED:
            self._deeds[deed[:_LONGEST_DEED]] = None

    def verdicts(self) -> list[Verdict]:
        """One that passes and tells of them, or none if there were none."""
        deeds = list(self._deeds)
        named = "; ".join(deeds[:_DEEDS_NAMED] + ["and more"] * (len(deeds) > _DEEDS_NAMED))
        message = f"{self._opening} from {self._first / SECOND:g} s on: {named}"
        verdict = Verdict(self._kind, self._kind, True, float(self._count), "", None, None, message)
        return [verdict] if self._count else []
