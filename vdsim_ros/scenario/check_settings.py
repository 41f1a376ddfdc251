"""The scenario's `checks:`."""

from collections.abc import Mapping
from typing import Any, Literal

import attr

from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.settings import REQUIRED, setting
from vdsim_ros.scenario.interface_settings import check_ros_name

LAP_CHECKS = ("lap_time", "corrected_lap_time")
PATH_CHECKS = ("arrival", "path_error", *LAP_CHECKS)
CPU_CHECKS = ("cpu_load", "cpu_burst")
_KEYS_OF_SIGNALS = {
    "value": "signal",
    "when": "response",
    "expect": "response",
    "within_s": "response",
}
_NOT_FOR = {"signal": ("vehicle",), "response": ("vehicle", "max")}
_ALL_OF_FORMAT_1 = {"name", "vehicle", "formation", "path", "min", "max", "after_s", "until_s"}


@attr.define
class CheckParams:
    """Passes if it got data, and all that it measured lies within `min` and `max`."""

    type: Literal[
        "signal",
        "response",
        "path_error",
        "speed",
        "acceleration",
        "lateral_acceleration",
        "yaw_rate",
        "tilt",
        "tipping",
        "level_limit",
        "energy",
        "power",
        "commands",
        "commanded",
        "in_loop",
        "contact",
        "arrival",
        "lap_time",
        "corrected_lap_time",
        "off_track",
        "cones_hit",
        "goal_distance",
        "goal_heading",
        "goal_time",
        "estimate_error",
        "slot_error",
        "hit_rate",
        "shots",
        "permit_share",
        "link",
        "link_timing",
        "link_loss",
        "understeer_gradient",
        "response_time",
        "overshoot",
        "yaw_rate_ratio",
        "lateral_displacement",
        "heading_change",
        "stopping_distance",
        "cpu_load",
        "cpu_burst",
    ] = setting(REQUIRED, "", "What is measured")
    name: str | None = setting(None, "", "In reports; by default its subject and type")
    vehicle: str | None = setting(None, "", "By default, each vehicle that it can apply to")
    formation: str | None = setting(None, "", "For `arrival` and `slot_error`; by default each")
    path: str | None = setting(
        None, "", "For `path_error`, `arrival` and lap times; by default the driver's, or the track"
    )
    laps: int | None = setting(
        None, "", "For lap times: these must be finished, and then the run ends", low=1, high=1e6
    )
    topic: str | None = setting(None, "", "For `estimate_error`: your node's Odometry topic")
    frame: str | None = setting(
        None, "", "For `estimate_error`: the vehicle's frame, at the end of your transforms"
    )
    relative: bool = setting(
        False, "", "For `estimate_error`: compare the motion since the first estimate"
    )
    value: str | None = setting(
        None, "", "For `signal`: an expression. A condition must always hold"
    )
    when: str | None = setting(None, "", "For `response`: the condition that triggers it")
    expect: str | None = setting(None, "", "For `response`: the condition that must follow")
    within_s: float | None = setting(None, "s", "For `response`: how soon", low=0, high=1e7)
    min: float | None = setting(None, "", "Lowest value allowed, in SI units")
    max: float | None = setting(None, "", "Highest value allowed, in SI units")
    after_s: float = setting(0.0, "s", "It measures from this time", low=0, high=1e7)
    until_s: float | None = setting(
        None, "s", "And up to this; by default the end", low=0, high=1e7
    )
    after: str | None = setting(None, "", "It measures after this step, from which its times count")
    until: str | None = setting(None, "", "And up to this step, from which `until_s` then counts")

    @staticmethod
    def long_form(given: Any) -> Any:
        """An empty limit is a slip, except in a resolved scenario, which spells out every key."""
        if isinstance(given, Mapping) and not _ALL_OF_FORMAT_1.issubset(given):
            for key in ("min", "max", "laps"):
                if given.get(key, 0) is None:
                    raise SettingError(key, "is empty; give it a number, or leave the key out")
        return given

    def allows(self, lowest: float, highest: float) -> bool:
        return (self.min is None or lowest >= self.min) and (
            self.max is None or highest <= self.max
        )

    def check(self) -> None:
        if self.min is not None and self.max is not None and self.max < self.min:
            raise SettingError("max", "must be at least min", self.max)
        for key, kind in _KEYS_OF_SIGNALS.items():
            if (getattr(self, key) is None) == (self.type == kind):
                raise SettingError(
                    key, "is required" if self.type == kind else f"has no meaning for {self.type}"
                )
        for key in _NOT_FOR.get(self.type, ()):
            if getattr(self, key) is not None:
                raise SettingError(key, f"has no meaning for {self.type}", getattr(self, key))
        if self.until is None and self.until_s is not None and self.until_s <= self.after_s:
            raise SettingError("until_s", "must be above after_s", self.until_s)
        if self.formation is not None and self.type not in ("arrival", "slot_error"):
            raise SettingError("formation", f"has no meaning for {self.type}", self.formation)
        if self.vehicle is not None and (self.formation is not None or self.type == "slot_error"):
            raise SettingError("vehicle", "has no meaning in a formation's check", self.vehicle)
        if self.path is not None and self.type not in PATH_CHECKS:
            raise SettingError("path", f"has no meaning for {self.type}", self.path)
        for key in ("topic", "frame", "relative") if self.type != "estimate_error" else ():
            if getattr(self, key):
                raise SettingError(key, f"has no meaning for {self.type}", getattr(self, key))
        if self.type == "estimate_error":
            if bool(self.topic) == bool(self.frame):
                raise SettingError("topic", "or `frame` is required, and not both")
            check_ros_name("topic" if self.topic else "frame", self.topic or self.frame or "")
        for key in ("after_s", "until_s") if self.type in CPU_CHECKS else ():
            if getattr(self, key):
                raise SettingError(key, f"has no meaning for {self.type}", getattr(self, key))
        if self.laps is not None and self.type not in LAP_CHECKS:
            raise SettingError("laps", f"has no meaning for {self.type}", self.laps)
