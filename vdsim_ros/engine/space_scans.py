"""The stage `scan` for lidars that see in space. It is compiled apart, and only if a car has one."""

import math
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np

from vdsim_ros.core.geometry import Quat, Vec3, add, from_euler, rotate
from vdsim_ros.engine import kernel
from vdsim_ros.engine.records import CarState, Surroundings
from vdsim_ros.kernel.compiler import Entry, kernel_on
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.store import Store
from vdsim_ros.sensors.scanner import BeamErrors, BeamFan, Optics, is_due
from vdsim_ros.sensors.space_scanner import ENDLESS, Backdrop, Sector, Sighting, scan_space
from vdsim_ros.vehicle.readout import orientation_of, position_of
from vdsim_ros.world.collision.rays import RayBundle
from vdsim_ros.world.collision.shapes import OBSTACLE, Circle, RigidBox, middle_of
from vdsim_ros.world.collision.solids import (
    CONE_INTENSITY,
    VEHICLE_INTENSITY,
    WALL_INTENSITY,
    Solid,
)
from vdsim_ros.world.ground.road import Road
from vdsim_ros.world.ground.skyline import steepest_of
from vdsim_ros.world.ground.terrain import ground_under
from vdsim_ros.world.world import World


def with_space_scans(run: Entry, world: World, compiled: bool, *shared: Any) -> Callable[..., None]:
    """The kernel `run`, with these scans after each tick. `shared` are the first buffers of `scan_cars`."""
    scene, room = world.scene, len(world.scene.circles) + len(world.boxes.data)
    (skyline, peaks), backdrop = scene.skyline, Store(Backdrop, 1, compiled)
    walls, height = scene.walls, scene.params.wall_height
    backdrop.put(0, Backdrop(skyline=skyline, walls=walls.grid, wall_height=height))
    sizes = {Solid: room, Sighting: room, Sector: 1, BeamErrors: 1, RayBundle: 1}
    scan = kernel_on(
        scan_cars,
        *(*shared, backdrop.data, peaks, walls.squares, world.circles.data, world.boxes.data),
        *(Store(kind, size, compiled).data for kind, size in sizes.items()),
        np.zeros(1, np.int64),
    )

    def run_and_scan(first: int, last: int, stages: int, substep: int, ticks: int) -> None:
        for to_come in range(ticks - 1, -1, -1):
            run(first, last, stages, substep, 1)
            if stages & kernel.SCAN:
                scan(first, last, to_come)

    return run_and_scan


@jittable
def scan_cars(
    places: list[Surroundings],
    roads: list[Road],
    heights: Annotated[list[float], np.float32],
    states: list[CarState],
    lidar_starts: list[int],
    lidars: list[Optics],
    fans: list[BeamFan],
    quantiles: list[float],
    ranges: Annotated[list[float], np.float32],
    backdrops: list[Backdrop],
    peaks: Annotated[list[float], np.float32],
    squares: Annotated[list[int], np.uint8],
    circles: list[Circle],
    boxes: list[RigidBox],
    solids: list[Solid],
    sightings: list[Sighting],
    sectors: list[Sector],
    errors: list[BeamErrors],
    shadows: list[RayBundle],
    live: list[int],
    first: int,
    last: int,
    to_come: int,
) -> None:
    """The buffers from `solids` on are work space."""
    place, backdrop = places[0], backdrops[0]
    for car in range(first, last):
        road, state, start = roads[car % len(roads)], states[car], car * place.circle_stride
        for lidar in lidars[lidar_starts[car] : lidar_starts[car + 1]]:
            if not (lidar.in_space and is_due(lidar.per_tick, state.tick, to_come)):
                continue
            count, steepest = 0, steepest_of(backdrop.skyline, road.plane)
            for circle in circles[start : start + place.circle_count]:
                height, _ = ground_under(road, place.land, heights, circle.x, circle.y)
                _stand_circle(solids[count], circle, height, steepest, lidar.rings)
                count += 1
            for other in range(len(boxes) if place.together else 0):
                box = boxes[other]
                if not lidar.rings:
                    (x, y), turn = middle_of(box), from_euler(0.0, 0.0, box.yaw)
                    _stand_box(solids[count], box, (x, y, 0.0), turn, False)
                elif box.scripted:
                    height, up = ground_under(road, place.land, heights, box.x, box.y)
                    _stand_box(solids[count], box, (box.x, box.y, height), _on_slope(box, up), True)
                else:
                    frame, ahead = states[other].frame, (box.rear + box.offset, 0.0, 0.0)
                    turn = orientation_of(frame)
                    foot = add(position_of(frame), rotate(turn, ahead), 1.0)
                    _stand_box(solids[count], box, foot, turn, True)
                count += other != car
            seen = (backdrop, road.plane, heights, peaks, squares, solids[:count])
            work = (sightings, sectors[0], shadows, live, errors[0])
            scan_space(lidar, fans, quantiles, state.frame, *seen, *work, ranges, state.tick)


@jittable
def _stand_circle(solid: Solid, circle: Circle, ground: float, steepest: float, rings: int) -> None:
    """Its height counts from the ground at its middle. On a slope it goes on downward."""
    is_cone = circle.kind != OBSTACLE
    sunk = circle.radius * (min(steepest, 1.0) if is_cone else steepest)
    half = (circle.height + sunk) / 2
    solid.x, solid.y, solid.z = circle.x, circle.y, ground + half - sunk
    solid.intensity = CONE_INTENSITY if is_cone else WALL_INTENSITY
    solid.taper = circle.radius / circle.height if is_cone and rings else 0.0
    solid.radius = circle.radius - solid.taper * (half - sunk)
    solid.half_height = half if rings else ENDLESS
    widest = circle.radius + solid.taper * sunk
    solid.reach = math.sqrt(widest * widest + half * half) if rings else widest


@jittable
def _stand_box(solid: Solid, box: RigidBox, foot: Vec3, turn: Quat, has_height: bool) -> None:
    """`foot` is on the ground, under its middle."""
    half = box.height / 2 if has_height else 0.0
    solid.x, solid.y, solid.z = add(foot, rotate(turn, (0.0, 0.0, half)), 1.0)
    solid.qx, solid.qy, solid.qz, solid.qw = turn
    solid.half_length, solid.half_width = box.half_length, box.half_width
    solid.half_height = half if has_height else ENDLESS
    solid.reach = math.sqrt(box.half_length**2 + box.half_width**2 + half**2)
    solid.radius, solid.intensity = 0.0, VEHICLE_INTENSITY


@jittable
def _on_slope(box: RigidBox, up: Vec3) -> Quat:
    """The orientation with the box's heading on ground that has this normal."""
    x, y, z = up
    roll = math.asin(x * box.sin - y * box.cos)
    return from_euler(roll, math.atan2(x * box.cos + y * box.sin, z), box.yaw)
