"""The true scene as RViz markers, in the map."""

import math
from collections.abc import Iterator

from vdsim_ros.core.geometry import ZERO, add, compose, from_euler, rotate
from vdsim_ros.core.values import SECOND, Marker
from vdsim_ros.engine.fleet import Fleet
from vdsim_ros.plant.urdf import body_box
from vdsim_ros.scenario.setup import Setup, Vehicle
from vdsim_ros.world.road import plane_height

_BLUE, _BLACK, _GREY = (0.15, 0.4, 0.8, 0.9), (0.1, 0.1, 0.1, 1.0), (0.6, 0.6, 0.6, 0.8)
_ORANGE, _RED = (1.0, 0.55, 0.1, 0.9), (0.9, 0.1, 0.1, 1.0)
_MAX_PATH_POINTS = 2000


def scenery(setup: Setup, fleet: Fleet) -> Iterator[Marker]:
    """What never moves."""
    for number, disc in enumerate(setup.scenario.world.obstacles):
        place = (disc.x, disc.y, plane_height(fleet.road, disc.x, disc.y) + 0.4)
        yield Marker(
            "obstacles", number, "cylinder", place, (2 * disc.radius, 2 * disc.radius, 0.8), _ORANGE
        )
    for number, vehicle in enumerate(setup.vehicles.values()):
        if vehicle.path:
            stride = math.ceil(len(vehicle.path.points) / _MAX_PATH_POINTS)
            rows = [*vehicle.path.points[::stride].tolist(), vehicle.path.points[-1].tolist()]
            points = [(x, y, plane_height(fleet.road, x, y)) for x, y in rows]
            width = (0.1 * vehicle.layout.width, 0.0, 0.0)
            yield Marker("paths", number, "line_strip", ZERO, width, _GREY, points=points)


def targets(setup: Setup, elapsed: int) -> Iterator[Marker]:
    for number, target in enumerate(setup.targets.values()):
        place, _ = target.at(elapsed / SECOND)
        yield Marker("targets", number, "sphere", place, (2.0, 2.0, 2.0), _RED)


def vehicle_shapes(vehicle: Vehicle, fleet: Fleet, index: int) -> Iterator[Marker]:
    hull, layout, body = fleet.true_odometry(index, 0), vehicle.layout, body_box(vehicle)
    centre = add(hull.position, rotate(hull.orientation, body.place))
    length, width, height = body.size
    yield Marker(vehicle.name, 0, "cube", centre, (length, width, height), _BLUE, hull.orientation)
    for number, (corner, state) in enumerate(
        zip(layout.corners, fleet.wheels(index), strict=True), 1
    ):
        wheel = corner.wheel
        hub = (corner.x + layout.rear, corner.y, wheel.radius + state.travel)
        place = add(hull.position, rotate(hull.orientation, hub))
        turned = compose(hull.orientation, from_euler(math.pi / 2, 0.0, state.steer))
        size = (2 * wheel.radius, 2 * wheel.radius, wheel.width)
        yield Marker(vehicle.name, number, "cylinder", place, size, _BLACK, turned)
