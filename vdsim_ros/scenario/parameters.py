"""A scenario's `parameters`, which `${...}` refers to, and the `cases` that give them values."""

import itertools
import math
import re
from collections.abc import Container, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from vdsim_ros.core.errors import SettingError, suggest, under_key
from vdsim_ros.core.expressions import Getter, parse
from vdsim_ros.core.seeds import derive_seed
from vdsim_ros.core.settings import check_name

MAX_CASES = 100_000
_REFERENCE = re.compile(r"\$(\$?)\{([^{}]*)\}")
_DRAW = re.compile(r"\s*(normal|uniform)\((.*)", re.DOTALL)
Case = dict[str, Any]


def with_parameters(data: Mapping[str, Any]) -> Mapping[str, Any]:
    """Plain settings in which each reference has its value, and that have no parameters or cases."""
    given = data.get("parameters")
    if not (given or data.get("cases")):
        return data
    if not isinstance(given, Mapping):
        raise SettingError("parameters", "must give each parameter its usual value", given)
    with under_key("parameters"):
        for name in given:
            check_name(str(name))
    _columns(data)
    scope = _Parameters(given)
    filled = scope.fill({key: item for key, item in data.items() if key not in _OWN_KEYS})
    for name in given:
        if name not in scope.used:
            problem = "is used by no ${...}, or only by one that an override has replaced"
            raise SettingError(f"parameters.{name}", problem)
    return dict(filled)


_OWN_KEYS = ("parameters", "cases")


def list_cases(
    data: Mapping[str, Any], samples: int, seed: int, fixed: Container[str]
) -> tuple[list[Case], bool]:
    """Each point of the grid, or each listed case, `samples` times if a value of it is random.

    The draws of one parameter depend on the seed and its name alone, so more samples add to fewer.
    The parameters that are `fixed` are left out. The second result says whether anything was drawn.
    """
    cases, columns = data.get("cases") or {}, _columns(data)
    if isinstance(cases, Mapping):
        grid = {
            name: [column] if isinstance(column, str) else column
            for name, column in columns
            if name not in fixed
        }
        _limit(math.prod(map(len, grid.values())))
        cases = [dict(zip(grid, row, strict=True)) for row in itertools.product(*grid.values())]
    cases = [{key: value for key, value in case.items() if key not in fixed} for case in cases]
    cases = list({repr(case): case for case in cases}.values())
    counts = [samples if any(map(_draw_of, case.values())) else 1 for case in cases]
    _limit(sum(counts))
    randoms = {name: np.random.default_rng(derive_seed(seed, name)) for name, _ in columns}
    drawn = [
        {name: _drawn(value, randoms[name]) for name, value in case.items()}
        for case, count in zip(cases, counts, strict=True)
        for _ in range(count)
    ]
    return drawn, any(_draw_of(value) for case in cases for value in case.values())


def _limit(count: int) -> None:
    if count > MAX_CASES:
        raise SettingError("cases", f"must be at most {MAX_CASES}", count)


def _columns(data: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Each checked name in `cases`, with its list of values or the text of its distribution."""
    cases, known, found = data.get("cases") or {}, data.get("parameters") or {}, []
    listed = isinstance(cases, list)
    for number, case in enumerate(cases if listed else [cases]):
        with under_key(f"cases.{number}" if listed else "cases"):
            if not isinstance(case, Mapping):
                raise SettingError("", "must be a mapping of parameters, or a list of such", case)
            for name, value in case.items():
                with under_key(str(name)):
                    if name not in known:
                        raise SettingError("", f"is not in `parameters`; {suggest(name, known)}")
                    is_grid = not listed and isinstance(value, list)
                    if is_grid and (not value or any(map(_draw_of, value))):
                        problem = "must list values, or be one distribution; within { }, quote that"
                        raise SettingError("", problem, value)
                    found.append((name, value if is_grid or _draw_of(value) else [value]))
    return found


def _draw_of(value: Any) -> tuple[str, float, float] | None:
    if not (isinstance(value, str) and (parts := _DRAW.fullmatch(value))):
        return None
    try:
        first, second = map(float, parts[2].strip().removesuffix(")").split(","))
    except ValueError:
        first = second = math.nan
    if not (math.isfinite(second - first) and second > (first if parts[1] == "uniform" else 0)):
        forms = '"normal(mean, deviation)" or "uniform(low, high)", in quotes within { }'
        raise SettingError("", f"must be {forms}", value)
    return parts[1], first, second


def _drawn(value: Any, random: np.random.Generator) -> Any:
    if not (draw := _draw_of(value)):
        return value
    kind, first, second = draw
    return float(f"{getattr(random, kind)(first, second):.9g}")


class _Parameters:
    functions: Sequence[str] = ()

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values
        self.used: set[str] = set()

    def fill(self, data: Any) -> Any:
        if isinstance(data, Mapping | list):
            filled = {}
            for key, item in data.items() if isinstance(data, Mapping) else enumerate(data):
                with under_key(str(key)):
                    filled[key] = self.fill(item)
            return filled if isinstance(data, Mapping) else list(filled.values())
        if not isinstance(data, str):
            return data
        if (whole := _REFERENCE.fullmatch(data)) and not whole[1]:
            return self._value(whole[2])
        return _REFERENCE.sub(lambda at: at[0][1:] if at[1] else str(self._value(at[2])), data)

    def name(self, dotted: str) -> Getter:
        if dotted not in self._values:
            hint = suggest(dotted, self._values)
            raise SettingError("", f"'{dotted}' is not in `parameters`; {hint}")
        self.used.add(dotted)
        if not (isinstance(value := self._values[dotted], Real) and abs(float(value)) < 1e300):
            raise SettingError("", f"computes with {dotted}, which must be a number", value)
        return float(value).__float__

    def call(self, function: str, arguments: Sequence[str], field: Sequence[str | int]) -> Getter:
        raise AssertionError("there are no `functions`")

    def _value(self, text: str) -> Any:
        if (name := text.strip()) in self._values:
            self.used.add(name)
            return self._values[name]
        expression = parse(text, self)
        if not math.isfinite(value := expression.value()):
            raise SettingError("", "must give a finite number", f"${{{text}}}")
        return bool(value) if expression.is_condition else value
