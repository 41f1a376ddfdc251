"""The scenario's `controllers:`."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal

import attr

from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.settings import group, setting
from vdsim_ros.scenario.interface_settings import check_ros_name

PLACEHOLDERS = ("python", "namespace", "port")
_FMU_TIMEOUT_S = 5.0
_PARAMETER_NAME = re.compile(r"\w+([./]\w+)*", re.ASCII)


@attr.define
class ReadyParams:
    nodes: list[str] = setting([], "", "These nodes are there")
    topics: list[str] = setting([], "", "These topics have a publisher")
    services: list[str] = setting([], "", "These services have a server")
    after_s: float = setting(0.0, "s", "This long has passed", low=0, high=1e6)

    def check(self) -> None:
        for key in ("nodes", "topics", "services"):
            for name in getattr(self, key):
                check_ros_name(key, name)


@attr.define
class ControllerParams:
    """One of your own nodes, or a whole stack. In lockstep, the plant waits for its answers."""

    vehicle: str | None = setting(None, "", "Whom it commands; needed if there are several")
    command: str | None = setting(
        None, "", "Starts it, in the scenario's folder and with no shell; or start it yourself"
    )
    function: str | None = setting(
        None, "", "In place of a node: your Python function, or a class of such, as `module:name`"
    )
    fmu: str | None = setting(
        None, "", "In place of a node: the file of a co-simulation FMU, in FMI 2 or 3"
    )
    inputs: dict[str, Any] = setting({}, "", "The signal for each input of the FMU")
    outputs: dict[str, Any] = setting({}, "", "The command that each output of the FMU gives")
    timeout_s: float = setting(
        _FMU_TIMEOUT_S, "s", "Wall time after which an FMU's step has hung", above=0, high=1e5
    )
    period_s: float | None = setting(
        None,
        "s",
        "It answers only in ticks whose stamp is a multiple of this; or its timer's period",
        above=0,
    )
    reads: str | None = setting(
        None, "", "The topic that it answers, whatever its stamps; `clock` for a node on a timer"
    )
    warm_up: int = setting(
        0, "", "With `reads`: how many messages it lets pass before it answers", low=0, high=1e6
    )
    settle_s: float | None = setting(
        None, "s", "With `reads`: wall time for which that topic is held back", low=0, high=10
    )
    answers: str | None = setting(
        None,
        "",
        "A name in its command, such as `steer`, to tell it from the vehicle's other nodes",
    )
    role: Literal["drive", "assist", "observe"] = setting(
        "drive",
        "",
        "`drive` owns its axes. `assist` wins while its command is fresh. `observe` commands nothing",
    )
    params: dict[str, Any] = setting(
        {},
        "",
        "Values for each {name} in the command. The rest go to its node, function or FMU",
    )
    ready: ReadyParams = group(ReadyParams, "What else the run waits for before its first tick")

    def check(self) -> None:
        if self.role == "assist" and (self.reads or self.answers):
            raise SettingError("reads" if self.reads else "answers", "has no meaning for an assist")
        self._check_fmu()
        if self.function is not None and not re.fullmatch(r"\w+(\.\w+)*:\w+", self.function):
            raise SettingError("function", 'must have the form "module:name"', self.function)
        if self.is_in_process:
            kind = "function" if self.function else "fmu"
            for key in ("command", "reads", "fmu"):
                if key != kind and getattr(self, key):
                    raise SettingError(key, f"cannot be given with `{kind}`")
            if self.ready != ReadyParams() or self.role == "observe":
                raise SettingError(kind, "is always ready, and must drive or assist")
            return
        if self.command is None and (self.params or self.role != "drive"):
            who = "an observer" if self.role == "observe" else "an assist"
            why = "to pass `params` on" if self.params else f"to know that {who} stays alive"
            raise SettingError("command", f"is required {why}")
        for key in ("reads", "answers", "period_s") if self.role == "observe" else ():
            if getattr(self, key):
                raise SettingError(key, "has no meaning for an observer", getattr(self, key))
        for key, value in self.flat_params().items():
            if key in PLACEHOLDERS or not _PARAMETER_NAME.fullmatch(key):
                problem = f"must be the name of a ROS parameter, and not {', '.join(PLACEHOLDERS)}"
                raise SettingError(f"params.{key}", problem)
            items = value if isinstance(value, list) else [value]
            if len(set(map(type, items))) != 1 or not all(map(_is_plain, items)):
                problem = "must be a finite number, true, false or text, or a list of one of those"
                raise SettingError(f"params.{key}", problem, value)

    @property
    def is_in_process(self) -> bool:
        """Whether it is a function or an FMU, which the plant's own host steps."""
        return bool(self.function or self.fmu)

    def _check_fmu(self) -> None:
        if self.fmu and not self.outputs:
            raise SettingError("outputs", "is required, with at least one output of the FMU")
        for key, default in (("inputs", {}), ("outputs", {}), ("timeout_s", _FMU_TIMEOUT_S)):
            if not self.fmu and getattr(self, key) != default:
                raise SettingError(key, "has a meaning only with `fmu`")

    def flat_params(self) -> dict[str, Any]:
        """With dots in the names of nested ones, as ROS has them."""
        return dict(_flatten(self.params, ""))

    def names(self, placeholder: str) -> bool:
        return f"{{{placeholder}}}" in (self.command or "")

    def ros_parameters(self) -> dict[str, Any]:
        return {key: value for key, value in self.flat_params().items() if not self.names(key)}


def is_node_parameter(key: str) -> bool:
    """Whether a dotted key of the scenario is one of a controller's `params`."""
    return bool(re.match(r"controllers\.[^.]+\.params\.", key))


def _flatten(params: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in params.items():
        if isinstance(value, Mapping) and value:
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _is_plain(value: Any) -> bool:
    return math.isfinite(value) if isinstance(value, float) else isinstance(value, int | str)
