"""Settings of what stands on the ground: obstacles, a map and a track; and of its terrain."""

import os
from typing import Any

import attr

from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.settings import REQUIRED, group, setting
from vdsim_ros.world.ground.road import RoadParams

FARTHEST = 1e9  # m
MAX_OBSTACLES = 10_000


@attr.define
class Place:
    x: float = setting(REQUIRED, "m", "East", low=-FARTHEST, high=FARTHEST)
    y: float = setting(REQUIRED, "m", "North", low=-FARTHEST, high=FARTHEST)

    def point(self) -> complex:
        return complex(self.x, self.y)


@attr.define
class Obstacle(Place):
    radius: float = setting(REQUIRED, "m", "Radius of the disc", above=0, high=1e6)
    height: float = setting(2.0, "m", "As a lidar with rings sees it", above=0, high=1e4)


@attr.define
class ImpactParams:
    restitution: float = setting(
        0.2, "", "Speed of parting, as a share of the speed of approach", low=0, high=1
    )
    friction: float = setting(0.3, "", "Coulomb friction between touching bodies", low=0, high=3)


@attr.define
class TerrainParams:
    heights: str = setting(REQUIRED, "", "A grey image of 8 or 16 bits, or a GeoTIFF; north is up")
    resolution: float | None = setting(
        None, "m", "Side of a pixel; by default a GeoTIFF's own", low=1e-3, high=1e4
    )
    height: float | None = setting(
        None, "m", "For an image: the height of white, where black is 0", above=0, high=2e4
    )
    origin: list[float] = setting(
        [0.0, 0.0], "m", "x and y of the lower left corner", low=-FARTHEST, high=FARTHEST
    )
    friction: str | None = setting(
        None, "", "A grey image of the same area that scales the friction; white is 1"
    )

    @staticmethod
    def long_form(given: Any) -> Any:
        if isinstance(given, str | os.PathLike):
            given = {"heights": given}
        if not isinstance(given, dict):
            return given
        return {k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in given.items()}

    def check(self) -> None:
        if len(self.origin) != 2:
            raise SettingError("origin", "must be [x, y]", self.origin)


@attr.define
class SceneParams(RoadParams):
    """The road, and everything on it but the vehicles."""

    obstacles: list[Obstacle] = setting([], "", "Discs that vehicles must not touch")
    map: str | None = setting(
        None, "", "A Nav2 map file, or the name of a bundled map; its occupied cells are walls"
    )
    wall_height: float = setting(
        2.0, "m", "Of walls above the ground, as a lidar with rings sees them", above=0, high=1e4
    )
    track: str | None = setting(
        None, "", "Cones (PacSim, FSSIM, EUFS, FSDS), a centre line with widths, or a bundled track"
    )
    track_closed: bool | None = setting(
        None, "", "Whether the track is a loop; by default if it ends near its start"
    )
    track_columns: dict[str, Any] = setting(
        {},
        "",
        "The column of a track's table for `x`, `y`, `left`, `right`, `width`, `class` or "
        "`direction`, by name or number from 1",
    )
    terrain: TerrainParams | None = setting(None, "", "Heights of the ground, in place of a plane")
    track_walls: bool = setting(False, "", "Build a map with walls along the track's edges")
    solid: bool | None = setting(
        None, "", "Walls, obstacles and vehicles stop each other; by default if there is a map"
    )
    impact: ImpactParams = group(ImpactParams, "How solid bodies rebound and rub")

    def check(self) -> None:
        super().check()
        if len(self.obstacles) > MAX_OBSTACLES:
            raise SettingError("obstacles", f"must be at most {MAX_OBSTACLES}", len(self.obstacles))
        for key, given in (
            ("track_walls", self.track_walls),
            ("track_closed", self.track_closed is not None),
            ("track_columns", self.track_columns),
        ):
            if given and self.track is None:
                raise SettingError(key, "needs a `track`")
        if self.track_walls and self.map is not None:
            raise SettingError(
                "track_walls", "cannot be used with a `map`, which has its own walls"
            )

    @property
    def has_walls(self) -> bool:
        return self.map is not None or self.track_walls

    @property
    def is_solid(self) -> bool:
        return self.has_walls if self.solid is None else self.solid
