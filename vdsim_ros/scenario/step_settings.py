"""The scenario's `steps:`."""

import re
from typing import Any

import attr

from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.settings import REQUIRED, check_name, setting
from vdsim_ros.engine.faults import FaultParams
from vdsim_ros.scenario.interface_settings import check_ros_name

ACTION, PLAN = "navigate_to_pose", "plan"
"""Nav2's names."""
_BY_ROS = ("publish", "call", "goal")
_TYPE = re.compile(r"([a-z]\w*)/(?:(msg|srv)/)?([A-Z]\w*)", re.ASCII)


def _checked_type(given: str, folder: str, example: str) -> str:
    if not (parts := _TYPE.fullmatch(given)) or parts[2] not in (None, folder):
        raise SettingError("type", f"must be such as {example}", given)
    return f"{parts[1]}/{folder}/{parts[3]}"


@attr.define
class PublishParams:
    topic: str = setting(REQUIRED, "", "One of your own topics")
    type: str = setting(REQUIRED, "", "Such as `std_msgs/msg/Bool`")
    message: dict[str, Any] = setting({}, "", "Its fields, as for `ros2 topic pub`")

    def check(self) -> None:
        check_ros_name("topic", self.topic)
        self.type = _checked_type(self.type, "msg", "std_msgs/msg/Bool")


@attr.define
class CallParams:
    service: str = setting(REQUIRED, "", "One of your own services")
    type: str = setting(REQUIRED, "", "Such as `std_srvs/srv/SetBool`")
    request: dict[str, Any] = setting({}, "", "Its fields, as for `ros2 service call`")

    def check(self) -> None:
        check_ros_name("service", self.service)
        self.type = _checked_type(self.type, "srv", "std_srvs/srv/SetBool")


@attr.define
class GoalParams:
    x: float = setting(REQUIRED, "m", "East, in the map", low=-1e9, high=1e9)
    y: float = setting(REQUIRED, "m", "North, in the map", low=-1e9, high=1e9)
    yaw: float = setting(0.0, "rad", "Anticlockwise from east", low=-1e3, high=1e3)
    vehicle: str | None = setting(None, "", "Whom Nav2 drives; needed if there are several")
    namespace: str = setting("", "", "That of this vehicle's Nav2")

    def check(self) -> None:
        self.namespace = self.namespace.strip("/")
        if self.namespace:
            check_ros_name("namespace", self.namespace)

    def ros_name(self, leaf: str) -> str:
        return f"{self.namespace}/{leaf}".lstrip("/")


@attr.define
class StepParams:
    """It waits for the step before it, for `after_s` more, and until `when` holds. Then it acts."""

    name: str | None = setting(None, "", "For a check's `after` and `until`, and in reports")
    when: str | None = setting(None, "", "A condition on signals")
    after_s: float = setting(0.0, "s", "From the step before, or the start", low=0, high=1e7)
    timeout_s: float | None = setting(
        None,
        "s",
        "The run fails if it has waited this long since the step before, or its goal takes longer",
        above=0,
        high=1e7,
    )
    command: dict[str, dict[str, float]] = setting(
        {}, "", "For each vehicle or actor. It holds until the next on the same axis"
    )
    set: dict[str, Any] = setting({}, "", "New values of live settings, by their dotted keys")
    fault: FaultParams | None = setting(None, "", "Its `start_s` counts from this step")
    publish: PublishParams | None = setting(None, "", "Publish one message")
    call: CallParams | None = setting(None, "", "Call a service, which must succeed")
    end: bool = setting(False, "", "End the run")
    goal: GoalParams | None = setting(None, "", "Send Nav2 a pose, which it must reach")

    def check(self) -> None:
        if self.name is not None:
            check_name(self.name)
        acts = [key for key in ("command", "set", "fault", *_BY_ROS) if getattr(self, key)]
        if self.end and acts:
            raise SettingError(acts[0], "cannot act in the step that ends the run; give it its own")
        if self.by_ros and acts[1:]:
            raise SettingError(
                acts[-1], f"waits for ROS, so it cannot share a step with `{acts[0]}`"
            )
        if not (acts or self.end or self.name or self.when or self.after_s):
            raise SettingError("", "is empty")
        if self.timeout_s is not None and not (self.can_wait and self.timeout_s >= self.after_s):
            raise SettingError(
                "timeout_s",
                "needs a `when`, `publish`, `call` or `goal`, and must be at least `after_s`",
            )

    @property
    def by_ros(self) -> str:
        """Its key that only a ROS host can carry out, if it has one."""
        return next((key for key in _BY_ROS if getattr(self, key)), "")

    @property
    def can_wait(self) -> bool:
        """Whether it may wait for ever."""
        return bool(self.when or self.by_ros)

    def label(self, number: int) -> str:
        return f"step {self.name}" if self.name else f"steps.{number}"

    def awaited(self) -> str:
        delay = f"{self.after_s:g} s after the step before" if self.after_s else ""
        parts = [delay, f"`{self.when}`" if self.when else ""]
        parts += [f"a subscriber of {self.publish.topic}"] if self.publish else []
        parts += [f"an answer from {self.call.service}"] if self.call else []
        parts += [f"Nav2 to accept a goal on {self.goal.ros_name(ACTION)}"] if self.goal else []
        return " and ".join(filter(None, parts)) or "nothing"
