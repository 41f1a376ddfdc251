"""The scenario's `formations:` and `world.obstacles`."""

import attrs

from vdsim_ros.core.settings import REQUIRED, setting


@attrs.define
class Obstacle:
    x: float = setting(REQUIRED, "m", "East", low=-1e9, high=1e9)
    y: float = setting(REQUIRED, "m", "North", low=-1e9, high=1e9)
    radius: float = setting(REQUIRED, "m", "Of the disc", above=0, high=1e6)


@attrs.define
class FormationParams:
    members: list[str] = setting(REQUIRED, "", "Names from `vehicles`")
