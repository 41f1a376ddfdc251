"""The cases of a suite: which files it has, and each one's result."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from vdsim_ros.analysis.sweep.journal import Row
from vdsim_ros.analysis.sweep.plan import Plan, Variant
from vdsim_ros.core.errors import InputError
from vdsim_ros.files.yaml_files import read_yaml
from vdsim_ros.scenario.catalog import config_folder
from vdsim_ros.scenario.check_settings import LAP_CHECKS
from vdsim_ros.scenario.loading import read_cases
from vdsim_ros.scenario.parameters import MAX_CASES, Case

_NO_CHECKS = "has no checks with a limit or a goal, so it showed nothing"
_MARKS_OF_A_SCENARIO = {"vehicles", "checks", "steps", "cases", "actors", "duration_s"}


class Member(NamedTuple):
    """One scenario of a suite. `name` tells it from the others, wherever the suite lies."""

    name: str
    plan: Plan
    cases: list[Case]
    is_random: bool

    def variants(self) -> list[Variant]:
        return [{f"parameters.{key}": value for key, value in case.items()} for case in self.cases]

    def results(self, rows: Sequence[Row]) -> list[dict[str, Any]]:
        found = []
        for number, (case, row) in enumerate(zip(self.cases, rows, strict=True), 1):
            words = [f"{key}={_spelt(value)}" for key, value in case.items()]
            words = [f"#{number}"] * self.is_random + words
            failed = [f"{c['name']}: {c['message']}" for c in row["checks"] if not c["passed"]]
            problems = [*filter(None, [row["error"]]), *failed]
            passed = row["passed"] and any(map(self._shows_something, row["checks"]))
            found.append(
                {
                    "name": self.name + (f"[{', '.join(words)}]" if words else ""),
                    "scenario": self.name,
                    "parameters": case,
                    "passed": passed,
                    "problem": "; ".join(problems) or _NO_CHECKS * (not passed),
                    "sim_time_s": row["sim_time_s"],
                    "checks": row["checks"],
                    "command": self.plan.command(row["variant"]),
                }
            )
        return found

    def _shows_something(self, check: dict[str, Any]) -> bool:
        """The guard of a link, like the evidence, shows only that a board took part."""
        if (kind := check["type"]) == "link":
            return any(listed.type == kind for listed in self.plan.base.scenario.checks)
        return (check["min"], check["max"]) != (None, None) or kind in ("arrival", *LAP_CHECKS)


def _spelt(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def find_scenarios(paths: Sequence[str]) -> tuple[dict[str, str], list[Path]]:
    """Each scenario by its name, and the YAML files in the folders that are something else."""
    found: dict[str, str] = {}
    others = []
    for given in paths:
        folder, bundled = Path(given), config_folder() / "suites" / given
        if not folder.exists() and re.fullmatch(r"\w+", given) and bundled.is_dir():
            folder = bundled
        named = {folder.stem: given}
        if folder.is_dir():
            files = (file for file in sorted(folder.rglob("*")) if _is_yaml(file, folder))
            kinds = {file: _is_scenario(read_yaml(file)) for file in files}
            others += [file for file, is_scenario in kinds.items() if not is_scenario]
            own = [file for file, is_scenario in kinds.items() if is_scenario]
            if not own:
                raise InputError(f"{given}: has no scenario in it")
            named = {_free_name(file, folder, own): str(file) for file in own}
        for name, source in named.items():
            if os.path.realpath(source) not in map(os.path.realpath, found.values()):
                found[source if name in found else name] = source
    return found, others


def _is_yaml(file: Path, folder: Path) -> bool:
    hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
    return file.suffix.lower() in (".yaml", ".yml") and file.is_file() and not hidden


def _is_scenario(content: Any) -> bool:
    return isinstance(content, dict) and not _MARKS_OF_A_SCENARIO.isdisjoint(content)


def _free_name(file: Path, folder: Path, every: list[Path]) -> str:
    alone = sum(other.with_suffix("") == file.with_suffix("") for other in every) == 1
    return (file.with_suffix("") if alone else file).relative_to(folder).as_posix()


def plan_suite(
    scenarios: dict[str, str], overrides: Sequence[str], samples: int, lockstep: bool, arm: bool
) -> list[Member]:
    """Every scenario is loaded now, so that a slip in the last does not wait for the first."""
    members, count = [], 0
    for name, source in scenarios.items():
        cases, is_random = read_cases(source, overrides, samples)
        if (count := count + len(cases)) > MAX_CASES:
            raise InputError(f"a suite may have {MAX_CASES} cases, and this one has more")
        plan = Plan(source, overrides, (), None, lockstep, arm, has_cases=True)
        members.append(Member(name, plan, cases, is_random))
    return members
