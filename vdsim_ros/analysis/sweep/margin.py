"""How far one setting can go before the scenario fails: a scan of its range, and then bisection."""

import itertools
import math
from decimal import Decimal
from typing import NamedTuple

from vdsim_ros.analysis.sweep.journal import outcome_of
from vdsim_ros.analysis.sweep.plan import Plan, parse_numbers, plain_number
from vdsim_ros.analysis.sweep.sweeper import Sweeper
from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.core.settings import spec_at
from vdsim_ros.scenario.controller_settings import is_node_parameter

SCAN_STEPS = 16


class Margin(NamedTuple):
    """Of the values that were tried, from the safe end. Each is None if there is no such value.

    All values pass up to `passes`, and the setting still changes the run there. `fails` is the first
    that fails, and `passes_again` the first beyond it that passes. From `no_effect_from` on, every
    run is the same.
    """

    key: str
    passes: float | None
    fails: float | None
    summary: str
    passes_again: float | None = None
    no_effect_from: float | None = None


class _Probe(NamedTuple):
    """One value, over every variant."""

    passed: bool
    outcomes: list[str]


class MarginSearch:
    """`text` is `key=safe:hard`, or `key=safe:hard:step`. A `required` value is among those tried."""

    def __init__(self, plan: Plan, text: str, required: float | None = None) -> None:
        self.key, _, given = (part.strip() for part in text.partition("="))
        numbers = parse_numbers(given) or []
        if len(numbers) not in (2, 3) or numbers[0] == numbers[1] or 0 in numbers[2:]:
            raise InputError(f"--margin takes KEY=safe:hard or KEY=safe:hard:step, got '{text}'")
        if self.key in plan.axes:
            raise InputError(f"{self.key}: cannot be both varied and searched")
        self._safe, self._hard = numbers[:2]
        span = self._hard - self._safe
        step = numbers[2] if numbers[2:] else Decimal(10) ** (span / 100).adjusted()
        self._step, self.rising = step.copy_sign(span), span > 0
        self._steps = math.ceil(span / self._step)
        self._scan = {self._steps * part // SCAN_STEPS for part in range(1, SCAN_STEPS + 1)} - {0}
        if required is not None:
            reaching = math.ceil((Decimal(repr(required)) - self._safe) / self._step)
            self._scan.add(min(max(reaching, 1), self._steps))
        self.at_once = len(self._scan)
        self.most_probes = 1 + self.at_once + ((self._steps - 1) // SCAN_STEPS).bit_length()
        self._tried: dict[int, _Probe] = {}
        first = plan.variants()[0]
        ends = [plan.load(first | {self.key: self._value(i)}).scenario for i in (0, 1, self._steps)]
        plan.refuse_ineffective(self.key, ends)
        self._unit = spec_at(ends[-1], self.key).unit

    def run(self, sweeper: Sweeper, at_once: int) -> Margin:
        """It scans `at_once` values at a time, and no further than the first failure."""
        self._try(sweeper, [0])
        if not self._tried[0].passed:
            return Margin(self.key, None, self._value(0), f"fails already at {self._words(0)}")
        order = [self._steps, *sorted(self._scan - {self._steps})]
        for start in range(0, len(order), at_once):
            self._try(sweeper, order[start : start + at_once])
            if not all(self._tried[index].passed for index in order[1 : start + at_once]):
                break
        while True:
            good, edge = self._bracket()
            if edge - good == 1:
                return self._margin(good, edge)
            self._try(sweeper, [(good + edge) // 2])

    def _bracket(self) -> tuple[int, int]:
        """Two neighbours among the tried values, between which the margin ends.

        The second is the first that fails, or else the first from which all runs are the same.
        """
        tried, order = self._tried, sorted(self._tried)
        pairs, last = list(itertools.pairwise(order)), tried[self._steps].outcomes
        failing = [(good, edge) for good, edge in pairs if not tried[edge].passed]
        felt = [(good, edge) for good, edge in pairs if tried[good].outcomes != last]
        if not (failing or felt):
            raise InputError(
                f"{self.key}: has no effect, so it has no margin: the runs at {self._value(0):g} "
                f"and at {self._value(self._steps):g} came out identical"
            )
        return failing[0] if failing else felt[-1]

    def _margin(self, good: int, edge: int) -> Margin:
        passes = f"passes {'up' if self.rising else 'down'} to"
        margin = Margin(self.key, self._value(good), None, f"{passes} {self._words(good)}")
        if not self._tried[edge].passed:
            margin = margin._replace(fails=self._value(edge))
            if again := [i for i, probe in self._tried.items() if i > edge and probe.passed]:
                more = f"; it fails at {self._amount(edge)}, but passes again at "
                summary = margin.summary + more + self._amount(min(again))
                return margin._replace(summary=summary, passes_again=self._value(min(again)))
            return margin
        if edge < self._steps:
            more = f"; from {self._amount(edge)} on, the setting no longer changes the run"
            return margin._replace(summary=margin.summary + more, no_effect_from=self._value(edge))
        summary = f"{passes} {self._words(edge)}, which is as far as the search went"
        return Margin(self.key, self._value(edge), None, summary)

    def _value(self, index: int) -> float:
        value = self._hard if index == self._steps else self._safe + index * self._step
        whole = not any(number % 1 for number in (self._safe, self._hard, self._step))
        return float(value) if is_node_parameter(self.key) and not whole else plain_number(value)

    def _try(self, sweeper: Sweeper, indices: list[int]) -> None:
        """Every variant must pass. A run that broke off says nothing, so it ends the search."""
        variants = sweeper.plan.variants()
        rows = sweeper.run(
            [{self.key: self._value(index)} | variant for index in indices for variant in variants]
        )
        for row in rows:
            if row["error"]:
                raise RunError(
                    f"{row['error']}; repeat it with: {sweeper.plan.command(row['variant'])}"
                )
        if not any(row["checks"] for row in rows) and not self._tried:
            raise InputError(f"{sweeper.plan.scenario}: has no checks, so it has no margin")
        for place, index in enumerate(indices):
            own = rows[place * len(variants) : (place + 1) * len(variants)]
            self._tried[index] = _Probe(all(row["passed"] for row in own), [*map(outcome_of, own)])

    def _amount(self, index: int) -> str:
        return f"{self._value(index):g} {self._unit}".strip()

    def _words(self, index: int) -> str:
        """Such as "0.085 s of steer dead time"."""
        parts = self.key.split(".")
        parts = parts[2:] if parts[0] == "vehicles" else parts
        parts = parts[3:] if is_node_parameter(self.key) else parts
        name = " ".join(part for part in parts if part not in ("actuator", "sensors", "model"))
        name = name.removesuffix("_s").removesuffix("_hz").replace("_", " ")
        return f"{self._amount(index)} of {name}"
