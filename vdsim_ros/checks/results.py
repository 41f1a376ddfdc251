"""The outcome of a run, and its JSON form."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from vdsim_ros.checks.verdicts import Verdict
from vdsim_ros.core.values import Report

RUN = "run"
"""The name and type of the verdict on the run as a whole."""
TOUCHED = "touched"
"""The same of the evidence that somebody acted on the run from its live page."""
MOVED = "moved"
"""The same of the evidence that a vehicle was put somewhere else, or the plant was reset."""
CHANGED = "changed"
"""The same of the evidence that a setting was changed in mid-run."""
UNMAPPED = "unmapped"
"""The same of the evidence that a vehicle drove into a map's unknown cells, or off the map."""
STEP, ASSIST, ORDER = "step", "assist", "order"
"""The types of the evidence on each step, on each assist, and on the finishing order."""
CPU = "cpu"
"""The type of the evidence on the CPU time of one process, on virtual time."""
TOO_SLOW = "could not have kept up on this computer"
REPEAT = "repeat"
"""The type of the verdicts that compare several runs."""
_REMARKS = {
    TOUCHED: "touched by hand",
    MOVED: "with a vehicle moved",
    CHANGED: "with a setting changed",
    UNMAPPED: "with a vehicle off the mapped ground",
}
_EVIDENCE = ("role", "evidence")


class _Fields(NamedTuple):
    sim_time_s: float
    real_time_factor: float
    checks: list[Verdict]
    error: str | None


def told_apart(checks: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """Checks in their JSON form, each with a name of its own: `ego speed`, then `ego speed (2)`."""
    seen: Counter[str] = Counter()
    found = []
    for check in checks:
        seen[name := check["name"]] += 1
        found.append(check if seen[name] == 1 else check | {"name": f"{name} ({seen[name]})"})
    return found


class RunResult(_Fields):
    """A tuple of four: `sim_time_s`, `real_time_factor`, `checks`, and why it broke off as `error`.

    `evidence` tells how much of the run took place, and what share of it each controller and board
    took part in. What fails there is in `checks` or `error` too. `fingerprint` is a digest of where
    the vehicles ended, by which two runs can be told apart.
    """

    evidence: Sequence[Verdict]
    fingerprint: str

    def __new__(
        cls,
        sim_time_s: float,
        real_time_factor: float,
        checks: list[Verdict],
        error: str | None = None,
        evidence: Sequence[Verdict] = (),
        fingerprint: str = "",
    ) -> "RunResult":
        result = super().__new__(cls, sim_time_s, real_time_factor, checks, error)
        result.evidence, result.fingerprint = evidence, fingerprint
        return result

    @property
    def passed(self) -> bool:
        return self.error is None and all(check.passed for check in self.checks)

    @property
    def touched(self) -> bool:
        return any(verdict.type == TOUCHED for verdict in self.evidence)

    @property
    def outcome(self) -> str:
        """`passed`, `failed`, or `no checks` if nothing failed and nothing was shown."""
        return outcome_of(self.verdicts())

    def summary(self) -> str:
        """The outcome, and whatever was done to the run from outside."""
        kinds = {verdict.type for verdict in self.evidence}
        kinds = {TOUCHED} if self.touched else kinds
        notes = [note for kind, note in _REMARKS.items() if kind in kinds]
        if slow := [
            verdict.name for verdict in self.evidence if verdict.message.endswith(TOO_SLOW)
        ]:
            notes.append(f"and {' and '.join(slow)} {TOO_SLOW}")
        return ", ".join([self.outcome, *notes])

    def verdicts(self) -> list[Verdict]:
        """Each verdict once, beginning with that on the run as a whole."""
        blank = Verdict(RUN, RUN, True, None, "", None, None, "")
        whole = next((verdict for verdict in self.evidence if verdict.type == RUN), blank)
        if self.error:
            whole = whole._replace(passed=False, message=self.error)
        rest = [v for v in self.evidence if v.type != RUN and v not in self.checks]
        return [whole, *self.checks, *rest]

    def report(self, stamp: int) -> Report:
        """The value of the topic `verdicts`: the checks, and then the rest, marked as evidence."""
        whole, *verdicts = self.verdicts()
        statuses = [check.status() for check in self.checks]
        for verdict in (*verdicts[len(self.checks) :], whole):
            status = verdict.status()
            statuses.append(status._replace(values=[*status.values, _EVIDENCE]))
        return Report(stamp, statuses)

    def lines(self) -> list[str]:
        """A line for each check, and for each controller and board."""
        return [
            f"{'pass' if v.passed else 'FAIL'} {v.name}: {v.message}" for v in self.verdicts()[1:]
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "outcome": self.outcome,
            **({"touched": True} if self.touched else {}),
            **self._asdict(),
            "checks": [check._asdict() for check in self.checks],
            "evidence": [verdict._asdict() for verdict in self.evidence],
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "RunResult":
        checks, evidence = ([Verdict(**v) for v in data.get(k, ())] for k in ("checks", "evidence"))
        return cls(data["sim_time_s"], data["real_time_factor"], checks, data["error"], evidence)

    def write_junit(self, path: Any, suite_name: str) -> None:
        """One case for the run itself, and one for each check and each piece of evidence."""
        from vdsim_ros.checks.junit import write_junit

        write_junit(self.verdicts(), self.sim_time_s, path, suite_name)

    def _replace(self, **changes: Any) -> "RunResult":
        return RunResult(**(self._asdict() | vars(self) | changes))


def outcome_of(verdicts: Sequence[Verdict]) -> str:
    if not all(verdict.passed for verdict in verdicts):
        return "failed"
    return (
        "passed"
        if any(v.type not in (RUN, CPU, REPEAT, STEP, ASSIST, ORDER, *_REMARKS) for v in verdicts)
        else "no checks"
    )


def read_verdicts(report: Report, error: str) -> tuple[list[Verdict], list[Verdict]]:
    """The checks and the evidence in a recorded `verdicts`. A run that failed counts as a check.

    `error` is a failure that became known after the verdicts were published.
    """
    checks, evidence = [], []
    for status in report.statuses:
        verdict = Verdict.from_status(status)
        if error and verdict.type == RUN:
            verdict = verdict._replace(passed=False, message=error)
        if _EVIDENCE in map(tuple, status.values):
            evidence.append(verdict)
        if verdict not in evidence or not verdict.passed:
            checks.append(verdict)
    return checks, evidence
