"""The memory that the kernel works on, and the kernel bound to it for each thread."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from vdsim_ros.engine import kernel
from vdsim_ros.engine.car import CarParams
from vdsim_ros.engine.records import CarModel, CarState, Surroundings
from vdsim_ros.engine.wheel_buffers import WheelBuffers
from vdsim_ros.kernel.compiler import Entry, compile_kernel, kernel_on
from vdsim_ros.kernel.records import dtype_of, view_of
from vdsim_ros.kernel.store import Store
from vdsim_ros.sensors.scanner import BeamErrors, normal_quantiles
from vdsim_ros.sensors.scans import Scans
from vdsim_ros.vehicle.detail.records import DetailModel
from vdsim_ros.world.collision.contact_points import ContactPoint
from vdsim_ros.world.collision.rays import RayBundle
from vdsim_ros.world.collision.sweep import Collider, Sweep, Touch
from vdsim_ros.world.ground.road import Road
from vdsim_ros.world.ground.terrain import Landscape
from vdsim_ros.world.track.line import Line, Segment
from vdsim_ros.world.track.surface import Triangle
from vdsim_ros.world.world import Scene, World

_POINTS_PER_CAR, _SPARE_POINTS = 8, 64


class Buffers:
    """`kernel_of(thread)` takes the kernel's numbers. Memory that is never written costs nothing."""

    def __init__(
        self,
        cars: Sequence[CarParams],
        scene: Scene,
        dt: float,
        *,
        together: bool,
        roads: int,
        contact: bool,
        actors: int,
    ) -> None:
        compiled = self.compiled = compile_kernel(kernel.run) is not None
        count, params = len(cars), scene.params
        self.world = world = World(scene, count + actors, together, compiled)
        self.scans = Scans([car.lidars for car in cars], compiled, scene.terrain is not None)
        self.roads, self.models = Store(Road, roads, compiled), Store(CarModel, count, compiled)
        self.details, self.states = (
            Store(DetailModel, count, compiled),
            Store(CarState, count, compiled),
        )
        self.wheels = WheelBuffers(cars, self.states, compiled)
        self.sweeps = Store(Sweep, count + actors, compiled)
        self._together = count + actors if together else 1
        ends = [self.sweeps.port(key) for key in ("end_x", "end_y", "end_yaw")]
        self.actor_fields = [c.write for c in (*ends, *map(world.boxes.port, ("vx", "vy")))]
        meets = self._together > 1 and (contact or params.is_solid)
        self.has_boxes = any(
            (meets, scene.circles, scene.occupancy, scene.terrain, self.scans.most_bundles)
        )
        land, self._heights = scene.landscape or (Landscape(), np.zeros(1, np.float32))
        self._place = Surroundings(together=int(together), has_boxes=int(self.has_boxes), land=land)
        self._place.actors = actors
        self._place.circle_count, self._place.circle_stride = (
            len(scene.circles),
            world.circle_stride,
        )
        self._rules = Collider(
            dt=dt, solid=int(params.is_solid), detects=int(contact), grid=scene.walls.grid
        )
        self._rules.restitution, self._rules.friction = (
            params.impact.restitution,
            params.impact.friction,
        )
        triangles = scene.track.triangles if scene.track else np.zeros(0, dtype_of(Triangle))
        self._triangles = (
            triangles if compiled else list(map(view_of(Triangle)._make, triangles.tolist()))
        )
        self._segments: Any = Store(Segment, 0, compiled).data
        self.kernel_of = functools.cache(self._bind)
        self._touches: Any = None

    def set_line(self, line: Line, width: float) -> None:
        self._segments = line.segments(self.compiled)
        self._place.line_closed, self._place.line_width = int(line.closed), width
        self.kernel_of.cache_clear()

    def touches(self) -> list[Any]:
        """What cars that are together touched in the last tick."""
        count, touch = self._touches
        return [touch.view(index) for index in range(total)] if (total := count.read(0)) else []

    def _bind(self, thread: int) -> Entry:
        compiled, world, scans = self.compiled, self.world, self.scans
        place, rules = Store(Surroundings, 1, compiled), Store(Collider, 1, compiled)
        place.put(0, self._place)
        rules.put(0, self._rules)
        room = (_SPARE_POINTS + _POINTS_PER_CAR * self._together) * self.has_boxes
        points, touches = Store(ContactPoint, room, compiled), Store(Touch, room + 1, compiled)
        if not thread:
            self._touches = rules.port("touch_count"), touches.port()
        quantiles = normal_quantiles(scans.most_bundles > 0)
        lidars = (scans.starts, scans.optics.data, scans.fans.data, quantiles, scans.ranges)
        run = kernel_on(
            kernel.run,
            *(place.data, self.roads.data, self._heights, world.scene.walls.squares),
            *(
                self._triangles,
                self._segments,
                world.circles.data,
                world.boxes.data,
                self.sweeps.data,
            ),
            *(self.models.data, self.details.data, self.states.data),
            *(self.wheels.models.data, self.wheels.chains.data),
            *lidars,
            *(
                rules.data,
                points.data,
                touches.data,
                Store(RayBundle, scans.most_bundles, compiled).data,
            ),
            *(np.zeros(scans.most_bundles, np.int64), Store(BeamErrors, 1, compiled).data),
        )
        if not scans.any_in_space:
            return run
        from vdsim_ros.engine.space_scans import with_space_scans

        shared = (place.data, self.roads.data, self._heights, self.states.data, *lidars)
        return with_space_scans(run, world, compiled, *shared)
