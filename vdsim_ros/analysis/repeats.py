"""Run a stack several times, and compare the runs tick by tick."""

import itertools
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import attr

from vdsim_ros.checks.results import REPEAT, RunResult, told_apart
from vdsim_ros.checks.verdicts import Verdict
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.values import SECOND, nanoseconds
from vdsim_ros.link.settings import EMULATED
from vdsim_ros.link.transports.names import PTY
from vdsim_ros.ros.options import StackOptions
from vdsim_ros.scenario.check_settings import CPU_CHECKS


def repeat_runs(
    options: StackOptions, count: int, run: Callable[[StackOptions], RunResult]
) -> RunResult:
    """The result of the first run that failed, or else of the first, with the comparison added.

    Runs that differ fail on virtual time and in lockstep. One that breaks off ends the series.
    """
    scenario = options.load().scenario
    for name, entry in scenario.vehicles.items():
        if (link := entry.hardware) and link.port != EMULATED and not link.port.startswith(PTY):
            raise InputError(f"--repeat would start the real hardware of {name} again and again")
    results: list[RunResult] = []
    differences: dict[int, float] = {}
    first: list[tuple[int, str]] = []
    with tempfile.TemporaryDirectory(prefix="vdsim-") as folder:
        trace = Path(folder, "trace")
        for number in range(1, count + 1):
            result = run(attr.evolve(options, trace=str(trace), bounded=True, gate=True))
            if result.error:
                return result._replace(error=f"run {number} of {count}: {result.error}")
            results.append(result)
            ticks = _read_ticks(trace, result.sim_time_s)
            first = first or ticks
            if (moment := _first_difference(first, ticks)) is not None:
                differences[number] = moment
            elif _values(result) != _values(results[0]):
                differences[number] = result.sim_time_s
    exact = options.lockstep or scenario.ros.virtual_time
    shown = next((result for result in results if not result.passed), results[0])
    comparison = _comparison(count, differences, exact)
    return shown._replace(
        checks=[*shown.checks, comparison], evidence=[*shown.evidence, *_spreads(results)]
    )


def _read_ticks(trace: Path, until_s: float) -> list[tuple[int, str]]:
    """The plant may have gone on for a moment after the verdict."""
    lines = (line.split() for line in trace.read_text().splitlines())
    return [(int(stamp), digest) for stamp, digest in lines if int(stamp) <= nanoseconds(until_s)]


def _first_difference(one: list[tuple[int, str]], other: list[tuple[int, str]]) -> float | None:
    unlike = (a or b for a, b in itertools.zip_longest(one, other) if a != b)
    return next((stamp / SECOND for stamp, _ in unlike), None)


def _checks(result: RunResult) -> list[Verdict]:
    return [Verdict(**check) for check in told_apart(check._asdict() for check in result.checks)]


def _values(result: RunResult) -> dict[str, float | None]:
    return {check.name: check.value for check in _checks(result) if check.type not in CPU_CHECKS}


def _comparison(count: int, differences: dict[int, float], exact: bool) -> Verdict:
    """Its value is the number of runs that differ from the first."""
    message = f"all {count} runs were alike, to the bit"
    if differences:
        number = min(differences, key=differences.__getitem__)
        message = (
            f"{len(differences)} of {count} runs differed from the first; the earliest was run "
            f"{number}, at {differences[number]:g} s"
        )
        message += "; real time never repeats, and --virtual-time does" * (not exact)
    passed, limit = not (exact and differences), 0.0 if exact else None
    return Verdict(REPEAT, REPEAT, passed, float(len(differences)), "", None, limit, message)


def _spreads(results: Sequence[RunResult]) -> list[Verdict]:
    """For each check whose value was not the same in every run."""
    by_name: dict[str, list[Verdict]] = {}
    for check in (check for result in results for check in _checks(result)):
        by_name.setdefault(check.name, []).append(check)
    found = []
    for name, checks in by_name.items():
        values = [check.value for check in checks if check.value is not None]
        if values and (spread := max(values) - min(values)):
            unit, failed = checks[0].unit, sum(not check.passed for check in checks)
            message = (
                f"{f'{spread:.3g} {unit}'.strip()}, from {min(values):.6g} to {max(values):.6g}"
            )
            message += f"; it failed in {failed} of {len(results)} runs" * bool(failed)
            found.append(Verdict(f"{name} spread", REPEAT, True, spread, unit, None, None, message))
    return found
