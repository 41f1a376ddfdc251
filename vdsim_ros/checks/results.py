"""The outcome of a run, and its JSON and JUnit forms."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from vdsim_ros.checks.verdicts import Verdict
from vdsim_ros.core.errors import RunError

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class RunResult(NamedTuple):
    """`error` says why a run broke off, if it did."""

    sim_time_s: float
    real_time_factor: float
    checks: list[Verdict]
    error: str | None = None

    @property
    def passed(self) -> bool:
        return self.error is None and all(check.passed for check in self.checks)

    def to_dict(self) -> dict[str, Any]:
        checks = [check._asdict() for check in self.checks]
        return {"passed": self.passed, **self._asdict(), "checks": checks}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "RunResult":
        checks = [Verdict(**check) for check in data["checks"]]
        return cls(data["sim_time_s"], data["real_time_factor"], checks, data["error"])

    def write_junit(self, path: Path, suite_name: str) -> None:
        """One case for the run itself, and one for each check."""
        from junitparser import Error, Failure, JUnitXml, TestCase, TestSuite

        suite_name = _NOT_IN_XML.sub("?", suite_name)
        suite, whole = TestSuite(suite_name), TestCase("run", suite_name, self.sim_time_s)
        if self.error:
            whole.result = [Error(_NOT_IN_XML.sub("?", self.error))]
        suite.add_testcase(whole)
        for check in self.checks:
            case = TestCase(_NOT_IN_XML.sub("?", check.name), suite_name)
            case.system_out = check.message
            if not check.passed:
                case.result = [Failure(check.message)]
            suite.add_testcase(case)
        report = JUnitXml()
        report.add_testsuite(suite)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            report.write(str(path), pretty=True)
        except OSError as error:
            raise RunError(f"{path}: cannot be written: {error.strerror}") from None
