"""The stage across cars: it keeps each car's box in the world, and applies collisions to its motion."""

import functools
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from vdsim_ros.core.compiler import Entry, can_compile, kernel_on
from vdsim_ros.core.geometry import wrap
from vdsim_ros.core.jit import stage
from vdsim_ros.core.store import Store
from vdsim_ros.engine.contact import Placement, outline_at
from vdsim_ros.engine.kernel import CarState
from vdsim_ros.vehicle.records import Motion
from vdsim_ros.world.collisions import Collider, Sweep, collide
from vdsim_ros.world.road import Plane, Road, to_map
from vdsim_ros.world.shapes import Circle, RigidBox, place_box
from vdsim_ros.world.touching import ContactPoint
from vdsim_ros.world.world import WALL

if TYPE_CHECKING:
    from vdsim_ros.engine.fleet import Fleet

PLACE, TOGETHER, APART = range(3)
_SAVED = ("x", "y", "yaw", "cos", "sin", "cones_hit", "on_wall", "on_circle", "on_box")
_POINTS_PER_CAR, _SPARE_POINTS = 8, 64


class Bodies:
    """Exists only where a world has walls, cones or solid bodies, or a sensor needs the boxes."""

    def __init__(self, fleet: "Fleet", roads: Store) -> None:
        self._fleet, world, count = fleet, fleet.world, len(fleet.cars)
        self._roads, self._sweeps = roads, Store(Sweep, count, can_compile())
        self.touches = np.zeros(count, np.int64)  # ticks in which each car has touched something
        self._run, rules = self._new_kernel()
        self._kernel_of = functools.cache(lambda thread: self._new_kernel())
        self._sizes = (len(world.scene.circles), world.circle_stride)
        self._task = (TOGETHER if world.shared else APART, 0, count, *self._sizes)
        self._touching, self._boxes = rules.port("touching"), world.boxes.port()
        self.cones_hit = world.boxes.port("cones_hit")

    def _new_kernel(self) -> tuple[Entry, Store]:
        """The kernel with a work space of its own, and its rules."""
        fleet, world, compiled = self._fleet, self._fleet.world, can_compile()
        params, walls = world.scene.params, world.scene.walls
        rules = Store(Collider, 1, compiled)
        impact = {"restitution": params.impact.restitution, "friction": params.impact.friction}
        solid = int(params.is_solid)
        rules.put(0, Collider(dt=fleet.timing.control_dt, solid=solid, grid=walls.grid, **impact))
        points = _SPARE_POINTS + _POINTS_PER_CAR * (len(fleet.cars) if world.shared else 1)
        work = (self._sweeps, Store(ContactPoint, points, compiled))
        stores = (self._roads, fleet.states, rules, world.circles, world.boxes, *work)
        return kernel_on(run, walls.squares, self.touches, *(s.data for s in stores)), rules

    def collide_apart(self, first: int, last: int, thread: int) -> None:
        """The stage for some cars that meet no other. Threads may call it at the same time."""
        kernel, _ = self._kernel_of(thread)
        kernel(APART, first, last, *self._sizes)

    def place(self, index: int) -> None:
        """Give a car's box the shape, pose and velocity that the car has now, with no sweep."""
        car, layout = self._fleet.cars[index], self._fleet.layouts[index]
        box = outline_at(layout, Placement(0.0, 0.0, 0.0, 0.0))
        box.inverse_mass = 1 / car.model.mass
        box.inverse_inertia = 0.0 if car.level == "K" else 1 / car.model.inertia.yaw
        self._fleet.world.boxes.put(index, box)
        self.touches[index] = 0
        self._run(PLACE, index, index + 1, *self._sizes)

    def __call__(self) -> None:
        self._run(*self._task)

    def get_state(self) -> Any:
        boxes = self._fleet.world.boxes.copy_out()
        return [self._fleet.world.get_state(), {name: boxes[name].copy() for name in _SAVED}]

    def set_state(self, state: Any) -> None:
        """With no state, as from a world that had no boxes, they are put where the cars are."""
        world, (cones, columns) = self._fleet.world, state or (None, {})
        world.set_state(cones)
        for index in range(len(self._fleet.cars)):
            self.place(index)
        boxes = world.boxes.copy_out()
        for name, column in columns.items():
            boxes[name] = column
        world.boxes.copy_in(boxes)

    def is_touching(self, index: int) -> bool:
        box = self._boxes.view(index)
        return bool(box.on_wall or box.on_circle or box.on_box)

    def touching(self) -> list[tuple[str, str]]:
        """Each vehicle that touched something in the last tick, and the name of that thing."""
        if not self._touching.read(0):
            return []
        names, found = [carrier.name for carrier in self._fleet.carriers], []
        for index, name in enumerate(names):
            box = self._boxes.view(index)
            if box.on_box:
                earlier, later = sorted((index, box.on_box - 1))
                found.append((names[later], names[earlier]))
            found += [(name, f"obstacle {box.on_circle - 1}")] * bool(box.on_circle)
            found += [(name, WALL)] * box.on_wall
        return list(dict.fromkeys(found))


@stage
def run(
    squares: list[int],
    touches: list[int],
    roads: list[Road],
    states: list[CarState],
    rules: list[Collider],
    circles: list[Circle],
    boxes: list[RigidBox],
    sweeps: list[Sweep],
    points: list[ContactPoint],
    task: int,
    first: int,
    last: int,
    circle_count: int,
    circle_stride: int,
) -> None:
    """PLACE copies cars to their boxes. The other tasks collide them, TOGETHER or each APART."""
    collider = rules[0]
    collider.touching = 0
    for car in range(first, last):
        box, sweep = boxes[car], sweeps[car]
        plane = states[car].plane if states[car].plane.own else roads[car % len(roads)].plane
        _read_motion(plane, states[car].motion, box, sweep)
        if task == PLACE:
            place_box(box, sweep.end_x, sweep.end_y, sweep.end_yaw)
    if task == PLACE:
        return
    size = last - first if task == TOGETHER else 1
    for car in range(first, last, size):
        own = circles[car * circle_stride : car * circle_stride + circle_count]
        collide(collider, squares, own, boxes[car : car + size], sweeps[car : car + size], points)
    for car in range(first, last):
        box = boxes[car]
        touches[car] += box.on_wall + box.on_circle + box.on_box > 0
        if sweeps[car].hit:
            _write_motion(states[car].motion, box, sweeps[car], collider.dt)


@stage
def _read_motion(plane: Plane, motion: Motion, box: RigidBox, sweep: Sweep) -> None:
    """On a tilted road, the box has the heading that the map shows, and the car's true speed."""
    heading = motion.yaw
    if plane.rise_east or plane.rise_north:
        east, north = to_map(plane, math.cos(motion.yaw), math.sin(motion.yaw))
        heading += wrap(math.atan2(north, east) - motion.yaw)
    sweep.end_x, sweep.end_y, sweep.end_yaw = motion.east, motion.north, heading
    cos, sin = math.cos(heading), math.sin(heading)
    box.vx, box.vy = motion.vx * cos - motion.vy * sin, motion.vx * sin + motion.vy * cos
    box.yaw_rate = motion.yaw_rate


@stage
def _write_motion(motion: Motion, box: RigidBox, sweep: Sweep, dt: float) -> None:
    """The impulse also shows in the accelerations, as its mean over the tick."""
    cos, sin = math.cos(sweep.end_yaw), math.sin(sweep.end_yaw)
    motion.ax += (box.vx * cos + box.vy * sin - motion.vx) / dt
    motion.ay += (box.vy * cos - box.vx * sin - motion.vy) / dt
    motion.east, motion.north, motion.yaw = box.x, box.y, motion.yaw + box.yaw - sweep.end_yaw
    motion.vx, motion.vy = box.vx * box.cos + box.vy * box.sin, box.vy * box.cos - box.vx * box.sin
    motion.yaw_rate, motion.standing = box.yaw_rate, 0
