"""The CPU time of controllers on virtual time, where computing would otherwise cost nothing."""

from collections.abc import Sequence
from typing import NamedTuple

from vdsim_ros.checks.measures import Measure
from vdsim_ros.checks.results import CPU, TOO_SLOW
from vdsim_ros.checks.verdicts import Verdict
from vdsim_ros.scenario.settings import Scenario

_LONG_BURST_S = 0.1


class CpuUse(NamedTuple):
    """One process: its CPU time for a simulated second, and the most that it used at one instant."""

    controller: str
    process: str
    load: float
    burst_s: float


class CpuLimit(Measure):
    """The `load` or the `burst_s` of the busiest process. The monitor gives it `uses` at the end."""

    is_final = False

    def __init__(self, figure: str, unit: str, controllers: Sequence[str]) -> None:
        super().__init__(unit)
        self._figure, self._controllers = figure, controllers
        self.uses: Sequence[CpuUse] = ()

    def finish(self) -> None:
        if own := [use for use in self.uses if use.controller in self._controllers]:
            worst = max(own, key=lambda use: getattr(use, self._figure))
            self.add(getattr(worst, self._figure))
            self.note = f"`{worst.process}` of {worst.controller}"


def cpu_evidence(scenario: Scenario, uses: Sequence[CpuUse]) -> list[Verdict]:
    """These never fail a run, since they differ from one computer to the next."""
    found: dict[str, Verdict] = {}
    for controller, process, load, burst_s in (use for use in uses if use.load):
        message = f"{load:.3g} s of CPU for a simulated second, and {1e3 * burst_s:.3g} ms at most at once"
        if load > 1 or burst_s > (scenario.controllers[controller].period_s or _LONG_BURST_S):
            message += f"; it {TOO_SLOW}"
        name = f"{controller}'s `{process}`"
        name += f" ({len(found) + 1})" * (name in found)
        found[name] = Verdict(name, CPU, True, load, "s/s", None, None, message)
    return list(found.values())
