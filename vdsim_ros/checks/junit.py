"""Verdicts as a JUnit file, which never tells of an earlier run."""

import contextlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from vdsim_ros.checks.verdicts import Verdict
from vdsim_ros.core.errors import RunError
from vdsim_ros.files.outputs import OutputKind, writing

JUNIT = OutputKind(
    "a JUnit file", rb'<\?xml[^>]*>\s*<testsuites[^>]*>\s*<testsuite [^>]*>\s*<testcase name="run" '
)
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_junit(
    verdicts: Sequence[Verdict], sim_time_s: float, path: str | os.PathLike[str], suite_name: str
) -> None:
    """The first verdict is on the run as a whole. If this fails, no earlier file is left either."""
    from junitparser import Error, Failure, JUnitXml, TestCase, TestSuite

    suite_name = _NOT_IN_XML.sub("?", suite_name)
    suite = TestSuite(suite_name)
    for verdict in verdicts:
        whole, message = verdict is verdicts[0], _NOT_IN_XML.sub("?", verdict.message)
        case = TestCase(
            _NOT_IN_XML.sub("?", verdict.name), suite_name, sim_time_s if whole else None
        )
        case.system_out = message
        if not verdict.passed:
            case.result = [Error(message) if whole else Failure(message)]
        suite.add_testcase(case)
    report = JUnitXml()
    report.add_testsuite(suite)
    try:
        with writing(path) as draft:
            report.write(str(draft), pretty=True)
    except RunError:
        with contextlib.suppress(OSError):
            if Path(path).is_file():
                Path(path).resolve().unlink()
        raise
