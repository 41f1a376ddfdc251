"""The world as its users ask about it: what stands in it, and the ground at a place."""

import functools
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from vdsim_ros.core.errors import InputError
from vdsim_ros.core.geometry import Vec3
from vdsim_ros.kernel.records import dtype_of
from vdsim_ros.kernel.store import Store
from vdsim_ros.world.collision.shapes import BIG_ORANGE, OBSTACLE, Circle, RigidBox
from vdsim_ros.world.collision.walls import Walls
from vdsim_ros.world.ground.road import build_road, normal_at, plane_height, surface_at
from vdsim_ros.world.ground.terrain import Landscape, Terrain, friction_scale, ground_under
from vdsim_ros.world.settings import SceneParams

if TYPE_CHECKING:  # a world that is only a road imports none of these
    from vdsim_ros.world.collision.occupancy import OccupancyMap
    from vdsim_ros.world.ground.skyline import Skyline
    from vdsim_ros.world.track.race_track import RaceTrack

CONE_RADIUS, BIG_CONE_RADIUS = 0.114, 0.1425  # m: half the bases of Formula Student's cones
CONE_HEIGHT, BIG_CONE_HEIGHT = 0.325, 0.505


class Ground(NamedTuple):
    """The height in metres, the unit normal in the map, and the friction, without roughness."""

    height: float
    normal: Vec3
    mu: float


class Scene:
    """What a world's settings and files fix. It is read once, and never changes."""

    def __init__(
        self,
        params: SceneParams,
        occupancy: "OccupancyMap | None" = None,
        track: "RaceTrack | None" = None,
        terrain: "Terrain | None" = None,
    ) -> None:
        self.params, self.occupancy, self.track, self.terrain = params, occupancy, track, terrain
        self.circles = [
            Circle(x=o.x, y=o.y, radius=o.radius, height=o.height, kind=OBSTACLE)
            for o in params.obstacles
        ]
        for x, y, kind in track.cones if track else ():
            radius = BIG_CONE_RADIUS if kind == BIG_ORANGE else CONE_RADIUS
            height = BIG_CONE_HEIGHT if kind == BIG_ORANGE else CONE_HEIGHT
            self.circles.append(Circle(x=x, y=y, radius=radius, height=height, kind=kind))
        self.has_cones = len(self.circles) > len(params.obstacles)

    @functools.cached_property
    def landscape(self) -> "tuple[Landscape, np.ndarray] | None":
        return self.terrain.for_kernel() if self.terrain else None

    @functools.cached_property
    def skyline(self) -> "tuple[Skyline, np.ndarray]":
        from vdsim_ros.world.ground.skyline import build_skyline

        land, _ = self.landscape or (Landscape(), None)
        return build_skyline(self.terrain, land.heights)

    @functools.cached_property
    def walls(self) -> Walls:
        return self.occupancy.walls() if self.occupancy else Walls()


class World:
    """A scene in motion: the road as it is now, the cones where they lie, and the vehicles' boxes.

    Vehicles that are not `together` each have cones of their own. `circles` are the obstacles and then
    the cones, once for each such vehicle.
    """

    def __init__(
        self, scene: Scene, vehicles: int = 0, together: bool = True, compiled: bool = True
    ) -> None:
        self.scene, self.road = scene, build_road(scene.params, 0)
        self._copies = vehicles if scene.has_cones and not together else 1
        self.boxes = Store(RigidBox, vehicles, compiled)
        self.circles = Store(Circle, self._copies * len(scene.circles), compiled)
        self.set_state(None)

    def ground_at(self, east: float, north: float) -> Ground:
        road = self.road
        patch = surface_at(road, east, north)
        mu = road.patches[patch - 1].mu if patch else road.mu
        if self.scene.landscape:
            land, values = self.scene.landscape
            numbers: Any = values.data
            height, normal = ground_under(road, land, numbers, east, north)
            return Ground(height, normal, mu * friction_scale(land, numbers, east, north))
        return Ground(
            plane_height(road.plane, east, north), normal_at(road, east, north, False), mu
        )

    @property
    def circle_stride(self) -> int:
        """How far each vehicle's circles start after those of the vehicle before it."""
        return len(self.scene.circles) if self._copies > 1 else 0

    def cones(self, vehicle: int = 0) -> np.ndarray:
        """The cones as they lie now, with the fields of `Circle`. Do not change them."""
        start = vehicle * self.circle_stride
        data = self.circles.data
        every = data if isinstance(data, np.ndarray) else self.circles.copy_out()
        return every[start + len(self.scene.params.obstacles) : start + len(self.scene.circles)]

    def stand_cones(self, vehicle: int) -> None:
        """Put back the cones of this vehicle's world."""
        if not self.scene.has_cones:
            return
        start = vehicle * self.circle_stride
        for number in np.flatnonzero(self.cones(vehicle)["hit_by"]).tolist():
            index = len(self.scene.params.obstacles) + number
            self.circles.put(start + index, Circle(**vars(self.scene.circles[index])))

    def get_state(self) -> Any:
        """The cones that have been hit."""
        circles = self.circles.copy_out()
        hit = np.flatnonzero(circles["hit_by"])
        return [hit, *(circles[name][hit] for name in ("x", "y", "hit_by"))]

    def set_state(self, state: Any) -> None:
        circles = np.tile(self._standing, self._copies)
        hit, *columns = state or [np.zeros(0, int)] * 4
        if np.max(hit, initial=-1) >= len(circles):
            raise InputError("the snapshot is of a track with more cones than this one")
        for name, column in zip(("x", "y", "hit_by"), columns, strict=True):
            circles[name][hit] = column
        self.circles.copy_in(circles)

    @functools.cached_property
    def _standing(self) -> np.ndarray:
        rows = [(c.x, c.y, c.radius, c.height, c.kind, 0) for c in self.scene.circles]
        return np.array(rows, dtype_of(Circle))
