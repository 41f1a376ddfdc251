"""What got better or worse since an earlier result of a suite."""

import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from vdsim_ros.checks.results import told_apart
from vdsim_ros.core.errors import InputError
from vdsim_ros.files.text import read_text

FORMAT, FILE_NAME = 1, "suite.json"
_LARGEST = 2**30
_NOTICEABLE = 0.01  # of a value, by which it must have moved to be named
Results = Sequence[dict[str, Any]]


def read_baseline(path: Path) -> dict[str, Any]:
    """Its cases by name. `path` is the folder of an earlier result, or the file in it."""
    path = path / FILE_NAME if path.is_dir() else path
    text = read_text(path, _LARGEST)
    try:
        content = json.loads(text)
        version, cases = int(content["format"]), {case["name"]: case for case in content["cases"]}
        list(compare(list(cases.values()), cases))
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path}: is not a result of `vdsim test`") from None
    if version > FORMAT:
        raise InputError(f"{path}: has format {version}, and this version reads up to {FORMAT}")
    return cases


def compare(results: Results, before: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    """For each case that differs: `better`, `worse`, `new` or `gone`, its name, and how."""
    for case in results:
        if not (old := before.get(case["name"])):
            yield "new", case["name"], "passes" if case["passed"] else "fails"
        elif old["passed"] != case["passed"]:
            how = "now passes" if case["passed"] else f"now fails: {case['problem']}"
            yield "better" if case["passed"] else "worse", case["name"], how
        else:
            yield from _moved_values(
                case, {check["name"]: check for check in told_apart(old["checks"])}
            )
    names = {case["name"] for case in results}
    yield from (("gone", name, "was not run") for name in before if name not in names)


def _moved_values(case: dict[str, Any], old: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    for check in told_apart(case["checks"]):
        was, now = old.get(check["name"], check)["value"], check["value"]
        if None in (was, now) or math.isclose(was, now, rel_tol=_NOTICEABLE, abs_tol=1e-9):
            continue
        room_before, room = (_room(check, value) for value in (was, now))
        if room != room_before:
            how = f"{check['name']} went from {was:.4g} to {now:.4g} {check['unit']}".rstrip()
            yield "better" if room > room_before else "worse", case["name"], how


def _room(check: dict[str, Any], value: float) -> float:
    """How far a value is from the nearer of a check's limits."""
    low, high = check["min"], check["max"]
    return min(math.inf if low is None else value - low, math.inf if high is None else high - value)
