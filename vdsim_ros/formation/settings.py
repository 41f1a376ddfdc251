"""The scenario's `formations:`."""

from typing import Literal

import attr

from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.settings import REQUIRED, setting
from vdsim_ros.world.settings import Place

Shape = Literal["triangle", "column", "line", "diamond", "matrix"]


@attr.define
class ShapeChange:
    at_s: float = setting(
        REQUIRED, "s", "Time of the change, from the start of the run", low=0, high=1e7
    )
    shape: Shape = setting(REQUIRED, "", "The shape from then on")


@attr.define
class FormationParams:
    members: list[str] = setting(REQUIRED, "", "Names from `vehicles`")
    shape: Shape = setting(
        "triangle", "", "The shape at the start; `matrix` takes it from that setting"
    )
    matrix: list[list[float]] = setting(
        [], "m", "A row [forward, left] from the leader for each member", low=-1e4, high=1e4
    )
    spacing: float = setting(12.0, "m", "Distance between neighbouring slots", above=0, high=1e3)
    speed: float = setting(8.0, "m/s", "The leader's top speed", above=0, high=100)
    goal: Place | None = setting(
        None, "", "Where the leader stops. With no goal or waypoints, it waits for one"
    )
    waypoints: list[Place] = setting([], "", "The leader passes these in turn, before any goal")
    loop: bool = setting(False, "", "Go round the waypoints and the goal without end")
    changes: list[ShapeChange] = setting([], "", "Changes of shape at set times")
    rviz_goal: bool | None = setting(
        None, "", "Also take goals from `goal_pose`; by default only the first formation does"
    )
    rate_hz: float = setting(20.0, "Hz", "Rate of planning and of commands", low=10, high=1e3)
    stale_s: float = setting(
        0.3, "s", "A vehicle whose `odom` is older than this is silent", above=0, high=10
    )
    patience_s: float = setting(
        20.0, "s", "After this long with no progress, it reports `blocked`", low=5, high=1e7
    )

    def check(self) -> None:
        if not self.members:
            raise SettingError("members", "must name at least one vehicle")
        for index, row in enumerate(self.matrix):
            if len(row) != 2:
                raise SettingError(f"matrix.{index}", "must be [forward, left]", row)
        used = "matrix" in (self.shape, *(change.shape for change in self.changes))
        if (used or self.matrix) and len(self.matrix) != len(self.members):
            problem = f"must have a row for each of the {len(self.members)} members"
            raise SettingError("matrix", problem, self.matrix)
        if self.loop and len({place.point() for place in self.places().values()}) < 2:
            raise SettingError("loop", "needs at least two different places to go round")

    def places(self) -> dict[str, Place]:
        """The waypoints and then the goal, each under its key."""
        found = {f"waypoints.{index}": place for index, place in enumerate(self.waypoints)}
        return found | ({"goal": self.goal} if self.goal else {})
