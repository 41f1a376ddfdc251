"""The world as its users ask about it: the ground at a place, a ray's range, a box's overlaps."""

import functools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from vdsim_ros.core.compiler import can_compile
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.geometry import Vec3
from vdsim_ros.core.records import dtype_of, unpack
from vdsim_ros.core.store import Store
from vdsim_ros.world.road import RoadParams, build_road, normal_at, plane_height, surface_at
from vdsim_ros.world.settings import SceneParams
from vdsim_ros.world.shapes import BIG_ORANGE, OBSTACLE, Circle, RigidBox

if TYPE_CHECKING:  # a world that is only a road imports none of these
    from vdsim_ros.world.occupancy import OccupancyMap
    from vdsim_ros.world.terrain import Landscape, Terrain
    from vdsim_ros.world.track import RaceTrack
    from vdsim_ros.world.walls import Walls

WALL = "a wall"
CONE_RADIUS, BIG_CONE_RADIUS = 0.114, 0.1425  # m: half the bases of Formula Student's cones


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
            Circle(x=o.x, y=o.y, radius=o.radius, kind=OBSTACLE) for o in params.obstacles
        ]
        for x, y, kind in track.cones if track else ():
            radius = BIG_CONE_RADIUS if kind == BIG_ORANGE else CONE_RADIUS
            self.circles.append(Circle(x=x, y=y, radius=radius, kind=kind))
        self.has_cones = len(self.circles) > len(params.obstacles)

    @functools.cached_property
    def landscape(self) -> "tuple[Landscape, np.ndarray] | None":
        return self.terrain.for_kernel() if self.terrain else None

    @functools.cached_property
    def walls(self) -> "Walls":
        from vdsim_ros.world.walls import Walls

        return Walls(self.occupancy)


class World:
    """A scene in motion: the road as it is now, the cones where they lie, and the vehicles' boxes.

    `shared` vehicles meet each other. Otherwise each is alone, with cones of its own.
    """

    def __init__(
        self,
        scene: Scene,
        seed: int = 0,
        vehicles: int = 0,
        shared: bool = True,
        road: RoadParams | None = None,
    ) -> None:
        self.scene, self._seed, self._vehicles, self.shared = scene, seed, vehicles, shared
        self._copies = vehicles if scene.has_cones and not shared else 1
        self.scanners: dict[str, Any] = {}  # lidars of one kind share their work space
        self.set_road(road or scene.params)

    def set_road(self, params: RoadParams) -> None:
        self.road = build_road(params, self._seed)

    def ground_at(self, east: float, north: float) -> Ground:
        road = self.road
        patch = surface_at(road, east, north)
        mu = road.patches[patch - 1].mu if patch else road.mu
        if self.scene.landscape:
            from vdsim_ros.world.terrain import friction_scale, ground_under

            land, values = self.scene.landscape
            numbers: Any = values.data
            height, normal = ground_under(road, land, numbers, east, north)
            return Ground(height, normal, mu * friction_scale(land, numbers, east, north))
        return Ground(
            plane_height(road.plane, east, north), normal_at(road, east, north, False), mu
        )

    def raycast(
        self,
        x: float,
        y: float,
        headings: Sequence[float],
        limit: float,
        *,
        walls_only: bool = False,
    ) -> list[float]:
        """The distance to the first thing along each heading, or infinity past `limit`."""
        from vdsim_ros.world.rays import LANES, RayBundle, cast_at_everything

        walls, found = self.scene.walls, []
        squares: Any = walls.squares.data
        own = self.circles.copy_out()[: 0 if walls_only else len(self.scene.circles)]
        others = self.boxes.copy_out()[: self._vehicles if self.shared and not walls_only else 0]
        circles, boxes = (
            [unpack(Circle, row) for row in own],
            [unpack(RigidBox, row) for row in others],
        )
        for start in range(0, len(headings), LANES):
            rays = RayBundle(x=[float(x)] * LANES, y=[float(y)] * LANES)
            for lane, heading in enumerate(headings[start : start + LANES]):
                rays.dx[lane], rays.dy[lane] = math.cos(heading), math.sin(heading)
            cast_at_everything(walls.grid, squares, circles, boxes, rays, limit)
            found += rays.distance
        return found[: len(headings)]

    def overlap(self, box: RigidBox) -> list[str]:
        """The names of the fixed things that a box overlaps: a wall, and obstacles by number."""
        from vdsim_ros.world.touching import Manifold, circle_overlap
        from vdsim_ros.world.wall_contact import touch_walls

        walls, circles = self.scene.walls, self.scene.circles
        on_wall = touch_walls(Manifold(), [], walls.grid, walls.squares.data, box, 0, 0.0)  # type: ignore[arg-type]
        return [WALL] * on_wall + [
            f"obstacle {number}"
            for number, circle in enumerate(circles)
            if circle.kind == OBSTACLE and circle_overlap(box, circle)[0] > 0
        ]

    @functools.cached_property
    def boxes(self) -> Store:
        return Store(RigidBox, self._vehicles, can_compile())

    @functools.cached_property
    def circles(self) -> Store:
        """Obstacles and then cones, once for each vehicle that has cones of its own."""
        store = Store(Circle, self._copies * len(self.scene.circles), can_compile())
        store.copy_in(np.tile(self._standing, self._copies))
        return store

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
        rows = [(c.x, c.y, c.radius, c.kind, 0) for c in self.scene.circles]
        return np.array(rows, dtype_of(Circle))
