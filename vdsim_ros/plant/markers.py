"""The true scene as RViz markers, in the map."""

import math
from collections.abc import Iterator

from vdsim_ros.core.geometry import ZERO, Vec3, add, compose, from_euler, rotate
from vdsim_ros.core.values import SECOND, Marker
from vdsim_ros.engine.simulation import Simulation
from vdsim_ros.plant.urdf import body_box
from vdsim_ros.scenario.setup import Setup, Vehicle
from vdsim_ros.world.collision.shapes import CONE_COLOURS

_BLUE, _BLACK, _GREY = (0.15, 0.4, 0.8, 0.9), (0.1, 0.1, 0.1, 1.0), (0.6, 0.6, 0.6, 0.8)
_ORANGE, _RED = (1.0, 0.55, 0.1, 0.9), (0.9, 0.1, 0.1, 1.0)
_GREEN = (0.45, 0.55, 0.35, 1.0)
_MAX_PATH_POINTS, _MAX_TERRAIN_CELLS = 2000, 64


def scenery(setup: Setup, simulation: Simulation) -> Iterator[Marker]:
    """What never moves, unless it is a cone that is hit."""
    yield from track_edges(simulation)
    yield from cones(simulation)
    for number, disc in enumerate(setup.scenario.world.obstacles):
        place = (
            disc.x,
            disc.y,
            simulation.world.ground_at(disc.x, disc.y).height + disc.height / 2,
        )
        size = (2 * disc.radius, 2 * disc.radius, disc.height)
        yield Marker("obstacles", number, "cylinder", place, size, _ORANGE)
    for number, vehicle in enumerate(setup.vehicles.values()):
        if vehicle.path:
            stride = math.ceil(len(vehicle.path.points) / _MAX_PATH_POINTS)
            rows = [*vehicle.path.points[::stride].tolist(), vehicle.path.points[-1].tolist()]
            points = [(x, y, simulation.world.ground_at(x, y).height) for x, y in rows]
            width = (0.1 * vehicle.layout.width, 0.0, 0.0)
            yield Marker("paths", number, "line_strip", ZERO, width, _GREY, points=points)


def terrain(simulation: Simulation) -> Iterator[Marker]:
    """The ground as triangles, on a grid that is coarse enough to send."""
    if not (land := simulation.world.scene.terrain):
        return
    (west, south), (wide, deep) = land.origin, land.size
    rows, columns = (min(count, _MAX_TERRAIN_CELLS) for count in land.heights.shape)

    def point(column: int, row: int) -> Vec3:
        x, y = west + wide * column / columns, south + deep * row / rows
        return x, y, simulation.world.ground_at(x, y).height

    grid = {(i, j): point(i, j) for i in range(columns + 1) for j in range(rows + 1)}
    points = [
        grid[i + east, j + north]
        for i in range(columns)
        for j in range(rows)
        for east, north in ((0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1))
    ]
    yield Marker("terrain", 0, "triangle_list", ZERO, (1.0, 1.0, 1.0), _GREEN, points=points)


def track_edges(simulation: Simulation) -> Iterator[Marker]:
    """The track's two edges, and its timing lines."""
    world = simulation.world
    if not (track := world.scene.track):
        return
    half, stride = float(track.half_widths.mean()), math.ceil(len(track.left) / _MAX_PATH_POINTS)
    lines = [[*edge[::stride].tolist(), complex(edge[-1])] for edge in (track.left, track.right)]
    lines += [[m.place + side * half * m.direction for side in (1j, -1j)] for m in track.marks]
    for number, line in enumerate(lines):
        points = [(p.real, p.imag, world.ground_at(p.real, p.imag).height) for p in line]
        yield Marker(
            "track", number, "line_strip", ZERO, (half / 30, 0.0, 0.0), _GREY, points=points
        )


def cones(simulation: Simulation) -> Iterator[Marker]:
    """The cones where they lie now, one marker for each class."""
    world = simulation.world
    rows = world.cones()[["x", "y", "kind"]].tolist() if world.scene.has_cones else []
    for kind, colour in enumerate(CONE_COLOURS):
        if points := [
            (x, y, world.ground_at(x, y).height + 0.15) for x, y, own in rows if own == kind
        ]:
            yield Marker("cones", kind, "sphere_list", ZERO, (0.3, 0.3, 0.3), colour, points=points)


def targets(setup: Setup, elapsed: int) -> Iterator[Marker]:
    for number, target in enumerate(setup.targets.values()):
        place, _ = target.at(elapsed / SECOND)
        yield Marker("targets", number, "sphere", place, (2.0, 2.0, 2.0), _RED)


def actors(simulation: Simulation) -> Iterator[Marker]:
    for number, actor in enumerate(simulation.actors.values()):
        size, x, y = actor.params.size, actor.outline.middle.real, actor.outline.middle.imag
        place = (x, y, simulation.world.ground_at(x, y).height + size[2] / 2)
        yield Marker("actors", number, "cube", place, size, _RED, from_euler(0.0, 0.0, actor.yaw))


def vehicle_shapes(vehicle: Vehicle, simulation: Simulation, index: int) -> Iterator[Marker]:
    hull, layout, body = simulation.carriers[index].truth(0), vehicle.layout, body_box(vehicle)
    centre = add(hull.position, rotate(hull.orientation, body.place))
    length, width, height = body.size
    yield Marker(vehicle.name, 0, "cube", centre, (length, width, height), _BLUE, hull.orientation)
    for number, (corner, state) in enumerate(
        zip(layout.corners, simulation.wheels(index), strict=True), 1
    ):
        wheel = corner.wheel
        hub = (corner.x + layout.rear, corner.y, wheel.radius + state.travel)
        place = add(hull.position, rotate(hull.orientation, hub))
        turned = compose(hull.orientation, from_euler(math.pi / 2, 0.0, state.steer))
        size = (2 * wheel.radius, 2 * wheel.radius, wheel.width)
        yield Marker(vehicle.name, number, "cylinder", place, size, _BLACK, turned)
