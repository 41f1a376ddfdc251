"""Which variants a sweep runs, and each one as a job that any worker can take."""

import functools
import itertools
import json
import math
import shlex
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, NamedTuple

from vdsim_ros.analysis.sweep.basis import Basis
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.inputs import Inputs
from vdsim_ros.files.yaml_files import parse_yaml
from vdsim_ros.run.parts import check_fmus, check_user_stages, make_parts, needs_ros
from vdsim_ros.scenario.controller_settings import is_node_parameter
from vdsim_ros.scenario.ineffective import Rules, warn_of_ineffective
from vdsim_ros.scenario.loading import CASES_LEFT_OUT, load_scenario, load_settings, parse_overrides
from vdsim_ros.scenario.settings import Scenario
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.scenario.uses import dbc_files, note_inputs

MAX_RUNS = 100_000
Variant = dict[str, Any]


class StackRun(NamedTuple):
    """How a run is started as ROS nodes. Each of `terminals` is a vehicle that needs its own `pty:`."""

    lockstep: bool
    arm: bool
    terminals: list[str]


class Job(NamedTuple):
    """`work` is the loaded scenario, which can be run once, or else how its nodes are started.

    `reads` has the digests of the files that its worker reads.
    """

    basis: Basis
    reads: dict[str, str]
    work: Setup | StackRun
    scenario: str
    folder: str
    overrides: list[str]


def parse_axis(text: str) -> tuple[str, list[Any]]:
    """`key=a,b,c`, or `key=first:last:step` with both ends included."""
    key, _, given = (part.strip() for part in text.partition("="))
    if not (key and given):
        raise InputError(f"--vary takes KEY=a,b,c or KEY=first:last:step, got '{text}'")
    numbers = parse_numbers(given)
    if numbers is None or len(numbers) == 1:
        return key, _of_one_type(key, parse_yaml(f"[{given}]", f"the values of {key}"))
    if len(numbers) != 3 or not numbers[2] or (numbers[1] - numbers[0]) / numbers[2] < 0:
        raise InputError(
            f"{key}: a range is first:last:step, with a step toward last, got '{given}'"
        )
    first, last, step = numbers
    if (count := int((last - first) / step) + 1) > MAX_RUNS:
        raise InputError(f"{key}: has {count} values, and a sweep may have {MAX_RUNS} runs")
    return key, _of_one_type(key, [plain_number(first + index * step) for index in range(count)])


def _of_one_type(key: str, values: list[Any]) -> list[Any]:
    """A node refuses an integer for a parameter that it declared with a fraction."""
    mixed = is_node_parameter(key) and set(map(type, values)) == {int, float}
    return list(map(float, values)) if mixed else values


def parse_numbers(text: str) -> list[Decimal] | None:
    """Numbers between colons, in decimal so that steps of 0.1 stay exact. None if it is other text."""
    try:
        numbers = [Decimal(part) for part in text.split(":")]
    except InvalidOperation:
        return None
    return numbers if all(n.is_finite() and abs(n.adjusted()) < 100 for n in numbers) else None


def plain_number(number: Decimal) -> int | float:
    return int(number) if number == number.to_integral_value() else float(number)


class Plan:
    """With `lockstep`, virtual time or controllers in the scenario, each run is a ROS stack."""

    def __init__(
        self,
        scenario: str,
        overrides: Sequence[str],
        vary: Sequence[str],
        seeds: int | None,
        lockstep: bool,
        arm: bool = False,
        *,
        has_cases: bool = False,
    ) -> None:
        self._arm = arm
        self.scenario, self._overrides, self._lockstep = scenario, list(overrides), lockstep
        self._changes = parse_overrides(self._overrides)
        axes = [parse_axis(text) for text in vary]
        self.base, self._base_files = self._load_with_digests({})
        self._tried_out(self.base)
        if arm and not self._terminals(self.base):
            raise InputError("--arm is for a program on a pty:, and this scenario has none")
        if seeds is not None:
            if not 1 <= seeds <= MAX_RUNS:
                raise InputError(f"--seeds must be from 1 to {MAX_RUNS}, got {seeds}")
            axes.append(("seed", [self.base.scenario.seed + index for index in range(seeds)]))
        self.axes = dict(axes)
        if len(self.axes) < len(axes):
            raise InputError("a setting is varied twice; --seeds varies `seed`")
        if (count := math.prod(map(len, self.axes.values()))) > MAX_RUNS:
            raise InputError(f"this sweep has {count} runs, and the limit is {MAX_RUNS}")
        first = {key: values[0] for key, values in axes}
        self._tried = [  # a slip shows now, and not an hour in
            Rules(self.load(first | {key: value}).scenario)
            for key, values in axes
            for value in (values if len(values) <= 50 else (values[0], values[-1]))
        ]
        for key in self.axes:
            self.refuse_ineffective(key)
        self.base.written = [
            key for key in self.base.written if all(r.why_ineffective(key) for r in self._tried)
        ]
        if has_cases and CASES_LEFT_OUT in (notes := self.base.tables.notes):
            notes.remove(CASES_LEFT_OUT)
        warn_of_ineffective(self.base)

    def refuse_ineffective(self, key: str, more: Sequence[Scenario] = ()) -> None:
        """Raises InputError for a setting that no variant can feel. `more` are further variants."""
        every = [*self._tried, *map(Rules, more)] or [Rules(self.base.scenario)]
        reasons = [rules.why_ineffective(key) for rules in every]
        reason = reasons[0] if all(reasons) else ""
        if key.startswith("ros.") and not self._stack(self.base):
            reason = "these runs do not use ROS"
        if reason:
            raise InputError(f"{key}: has no effect, so it cannot be swept: {reason}")

    def variants(self) -> list[Variant]:
        return [
            dict(zip(self.axes, row, strict=True)) for row in itertools.product(*self.axes.values())
        ]

    def load(self, variant: Variant) -> Setup:
        return self._tried_out(self._load_with_digests(variant)[0])

    def _load_with_digests(self, variant: Variant) -> tuple[Setup, dict[str, str]]:
        with Inputs(digests=True) as inputs:
            setup = load_scenario(self.scenario, self._changes | variant)
            note_inputs(setup)
        if setup.scenario.ros.virtual_time:
            from vdsim_ros.ros.options import StackOptions
            from vdsim_ros.ros.virtual_time.clock import check_virtual_time

            check_virtual_time(setup, StackOptions(self.scenario, lockstep=self._lockstep))
        return setup, inputs.files

    @staticmethod
    def _tried_out(setup: Setup) -> Setup:
        """Raises what a run would refuse. A job leaves that to its worker."""
        make_parts(setup, real_time=setup.scenario.ros.virtual_time, endless=False)
        check_user_stages(setup)
        check_fmus(setup)
        return setup

    def job(self, variant: Variant) -> Job:
        setup, files = self._load_with_digests(variant)
        stack = self._stack(setup)
        return Job(
            Basis.of(setup.scenario, files, stack),
            files if stack else {file: files[file] for file in dbc_files(setup)},
            stack or setup,
            str(Path(setup.source).absolute()),
            str(setup.folder),
            self._settings(variant),
        )

    def quick_basis(self, variant: Variant) -> Basis | None:
        """That of a variant's job, with no table or map read again, or None if that is unsure.

        A number names no file, so a variant of numbers has the files of the scenario itself.
        """
        if self._tables_change_settings or not all(
            type(v) in (int, float) for v in variant.values()
        ):
            return None
        settings = load_settings(self.scenario, self._changes | variant)
        return Basis.of(settings, self._base_files, self._stack(self.base))

    @functools.cached_property
    def _tables_change_settings(self) -> bool:
        """As a path in degrees does, which sets the origin."""
        return load_settings(self.scenario, self._changes) != self.base.scenario

    def command(self, variant: Variant) -> str:
        """The shell command that repeats one run."""
        how = ["run", self.scenario]
        if stack := self._stack(self.base):
            how = ["up", self.scenario, *["--lockstep"] * stack.lockstep, *["--arm"] * stack.arm]
        return shlex.join(
            ["vdsim", *how, *(word for text in self._settings(variant) for word in ("--set", text))]
        )

    @property
    def shares_a_terminal(self) -> bool:
        """Whether a program opens its `pty:` by a fixed path, so that runs must take turns."""
        return not all(self._terminals(self.base).values())

    def _stack(self, setup: Setup) -> StackRun | None:
        virtual = setup.scenario.ros.virtual_time
        if not (self._lockstep or virtual or setup.scenario.programs() or needs_ros(setup)):
            return None
        own = [vehicle for vehicle, is_told in self._terminals(setup).items() if is_told]
        return StackRun(not virtual, self._arm, own)

    @staticmethod
    def _terminals(setup: Setup) -> dict[str, bool]:
        """For each vehicle with a `pty:`, whether a command has its path as {port}."""
        scenario = setup.scenario
        found: dict[str, bool] = {}
        for name, controller in scenario.programs().items():
            if scenario.may_be_board(name):
                vehicle = str(controller.vehicle)
                found[vehicle] = found.get(vehicle, False) or controller.names("port")
        return found

    def _settings(self, variant: Variant) -> list[str]:
        return [*self._overrides, *(f"{key}={json.dumps(value)}" for key, value in variant.items())]
