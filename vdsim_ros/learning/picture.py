"""A view from above of one car and its surroundings, as an array. North is up."""

import cmath

import numpy as np
from PIL import Image, ImageDraw

from vdsim_ros.engine.simulation import Simulation
from vdsim_ros.world.collision.occupancy import OCCUPIED, OccupancyMap
from vdsim_ros.world.collision.shapes import CONE_COLOURS

PIXELS = 400
_LENGTHS_ACROSS = 24  # of the vehicle
GROUND, WALL, EDGE = (245, 245, 240), (40, 40, 40), (150, 150, 150)
OWN, OTHER, BEAM = (20, 90, 200), (230, 140, 20), (220, 40, 40)


def draw(simulation: Simulation, index: int) -> np.ndarray:
    scene, car = simulation.world.scene, simulation.summary.view(index)
    middle = complex(car.x, car.y)
    scale = PIXELS / (_LENGTHS_ACROSS * simulation.layouts[index].length)
    image = Image.fromarray(_ground(scene.occupancy, middle, scale))
    pen = ImageDraw.Draw(image)

    def pixels(points: np.ndarray) -> list[float]:
        seen = ((points - middle) * scale).conjugate() + PIXELS / 2 * (1 + 1j)
        return list(seen.view(float).tolist())

    def disc(x: float, y: float, radius: float, colour: tuple[int, ...]) -> None:
        corners = complex(x, y) + max(radius, 2 / scale) * np.array([-1 + 1j, 1 - 1j])
        pen.ellipse(pixels(corners), colour)

    if track := scene.track:
        for edge in (track.left, track.right):
            pen.line(pixels(edge), EDGE)
    elif line := simulation.line:
        pen.line(pixels(line.places), EDGE)
    for obstacle in scene.params.obstacles:
        disc(obstacle.x, obstacle.y, obstacle.radius, WALL)
    for cone in simulation.world.cones(index) if scene.has_cones else ():
        *colour, _ = (round(255 * part) for part in CONE_COLOURS[cone["kind"]])
        disc(cone["x"], cone["y"], cone["radius"], tuple(colour))
    turn = cmath.rect(1, car.yaw)
    for name, lidar in simulation.cars[index].lidars.items():
        ranges = simulation.readings(name)[index]
        ahead, left, _ = lidar.directions()
        ways = (ahead + 1j * left).reshape(ranges.shape) * cmath.rect(1, lidar.yaw)
        seen = (ranges > 0) & (ranges < lidar.range_max)
        points = complex(lidar.x, lidar.y) + ranges[seen] * ways[seen]
        pen.point(pixels(middle + turn * points), BEAM)
    for number in range(len(simulation.cars)) if simulation.together else [index]:
        pose, layout = simulation.summary.view(number), simulation.layouts[number]
        ahead = layout.body_center + layout.length * np.array([-0.5, 0.3, 0.5, 0.3, -0.5])
        outline = ahead + 1j * layout.width * np.array([0.5, 0.5, 0.0, -0.5, -0.5])
        placed = complex(pose.x, pose.y) + cmath.rect(1, pose.yaw) * outline
        pen.polygon(pixels(placed), OWN if number == index else OTHER)
    return np.array(image)


def _ground(grid: OccupancyMap | None, middle: complex, scale: float) -> np.ndarray:
    picture = np.full((PIXELS, PIXELS, 3), GROUND, np.uint8)
    if grid:
        steps, (x, y, yaw) = (np.arange(PIXELS) + 0.5 - PIXELS / 2) / scale, grid.origin
        cells = (middle + steps - 1j * steps[:, None] - complex(x, y)) / cmath.rect(
            grid.resolution, yaw
        )
        rows, columns = np.floor(cells.imag).astype(int), np.floor(cells.real).astype(int)
        height, width = grid.cells.shape
        inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
        inside[inside] = grid.cells[rows[inside], columns[inside]] == OCCUPIED
        picture[inside] = WALL
    return picture
