"""How far one setting can go before the scenario fails, by bisection."""

import math
from decimal import Decimal
from typing import NamedTuple

from vdsim_ros.analysis.sweep.journal import Row, outcome_of
from vdsim_ros.analysis.sweep.plan import Plan, parse_numbers, plain_number
from vdsim_ros.analysis.sweep.sweeper import Sweeper
from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.core.settings import spec_at


class Margin(NamedTuple):
    """The last value that passes and the first that fails. Either is None if there is none."""

    key: str
    passes: float | None
    fails: float | None
    summary: str


class MarginSearch:
    """`text` is `key=safe:hard`, or `key=safe:hard:step`. It assumes one boundary between them."""

    def __init__(self, plan: Plan, text: str) -> None:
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
        self.most_probes = 2 + math.ceil(math.log2(self._steps))
        first = plan.variants()[0]
        ends = [plan.load(first | {self.key: self._value(i)}).scenario for i in (0, 1, self._steps)]
        plan.refuse_unfelt(self.key, ends)
        self._unit = spec_at(ends[-1], self.key).unit

    def run(self, sweeper: Sweeper) -> Margin:
        if not self._passes(sweeper, 0):
            return Margin(self.key, None, self._value(0), f"fails already at {self._words(0)}")
        good, bad = 0, self._steps
        way = "up" if self.rising else "down"
        if self._passes(sweeper, bad):
            self._refuse_identical(sweeper.rows)
            summary = f"passes {way} to {self._words(bad)}, which is as far as the search went"
            return Margin(self.key, self._value(bad), None, summary)
        while bad - good > 1:
            middle = (good + bad) // 2
            good, bad = (middle, bad) if self._passes(sweeper, middle) else (good, middle)
        return Margin(
            self.key, self._value(good), self._value(bad), f"passes {way} to {self._words(good)}"
        )

    def _refuse_identical(self, rows: list[Row]) -> None:
        """`rows` are those of the safe end, and then those of the hard end."""
        outcomes = [outcome_of(row) for row in rows]
        if outcomes[: len(rows) // 2] == outcomes[len(rows) // 2 :]:
            raise InputError(
                f"{self.key}: has no effect, so it has no margin: the runs at {self._value(0):g} "
                f"and at {self._value(self._steps):g} came out identical"
            )

    def _value(self, index: int) -> float:
        return plain_number(self._hard if index == self._steps else self._safe + index * self._step)

    def _passes(self, sweeper: Sweeper, index: int) -> bool:
        """Every variant must. A run that broke off says nothing about the margin, so it ends the search."""
        rows = sweeper.run(
            [{self.key: self._value(index)} | variant for variant in sweeper.plan.variants()]
        )
        for row in rows:
            if row["error"]:
                raise RunError(
                    f"{row['error']}; repeat it with: {sweeper.plan.command(row['variant'])}"
                )
        if not any(row["checks"] for row in rows) and not index:
            raise InputError(f"{sweeper.plan.scenario}: has no checks, so it has no margin")
        return all(row["passed"] for row in rows)

    def _words(self, index: int) -> str:
        """Such as "0.085 s of steer dead time"."""
        parts = self.key.split(".")
        parts = parts[2:] if parts[0] == "vehicles" else parts
        name = " ".join(part for part in parts if part not in ("actuator", "sensors", "model"))
        amount = f"{self._value(index):g} {self._unit}".strip()
        return f"{amount} of {name.removesuffix('_s').removesuffix('_hz').replace('_', ' ')}"
