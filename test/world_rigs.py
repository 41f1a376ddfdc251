"""Small maps and tracks that the tests write, and a plain ray caster to compare with."""

import math

import numpy as np
from PIL import Image

from vdsim_ros.files.yaml_files import format_yaml


def write_map(folder, walls, resolution=0.05, origin=(0.0, 0.0, 0.0), **keys):
    """`walls[row, column]` is true for a wall, with row 0 at the bottom."""
    Image.fromarray(np.where(walls[::-1], 0, 254).astype(np.uint8)).save(folder / "map.png")
    content = {"image": "map.png", "resolution": resolution, "origin": list(origin), "negate": 0}
    content |= {"occupied_thresh": 0.65, "free_thresh": 0.196} | keys
    (folder / "map.yaml").write_text(format_yaml(content))
    return str(folder / "map.yaml")


def room(folder, half=5.0, resolution=0.05):
    """A square room around the origin, whose walls are one cell thick and `half` metres away."""
    walls = np.ones((round(2 * half / resolution) + 2,) * 2, bool)
    walls[1:-1, 1:-1] = False
    return write_map(folder, walls, resolution, (-half - resolution, -half - resolution, 0.0))


def ring(folder, radius=6.0, width=2.0):
    """A round track, anticlockwise from the origin, as a centre line with widths."""
    turns = np.linspace(0, math.tau, 120, endpoint=False)
    rows = [f"{radius * math.sin(t)},{radius * (1 - math.cos(t))},{width}" for t in turns]
    (folder / "ring.csv").write_text("x,y,width\n" + "\n".join(rows))
    return str(folder / "ring.csv")


def cone_ring(radius=15.0, half_width=2.0, count=24):
    """The class, x and y of the cones of a round track, anticlockwise from the origin."""
    return [
        (tag, r * math.sin(turn), radius - r * math.cos(turn))
        for tag, r in (("blue", radius - half_width), ("yellow", radius + half_width))
        for turn in np.linspace(0, math.tau, count, endpoint=False).tolist()
    ]


def write_cones(folder, cones, name="cones.csv"):
    rows = [f"{tag},{x},{y},0,0,0,0" for tag, x, y in cones]
    (folder / name).write_text(
        "tag,x,y,direction,x_variance,y_variance,xy_covariance\n" + "\n".join(rows)
    )
    return str(folder / name)


def plain_range(grid, x, y, heading, limit):
    """Visit every cell along the ray, as Amanatides and Woo do."""
    x0, y0, yaw = grid.origin
    start = complex(x - x0, y - y0) * complex(math.cos(yaw), -math.sin(yaw)) / grid.resolution
    place, way = (start.real, start.imag), (math.cos(heading - yaw), math.sin(heading - yaw))
    cell, travelled = [math.floor(place[0]), math.floor(place[1])], 0.0
    rows, columns = grid.cells.shape
    while travelled * grid.resolution <= limit:
        if 0 <= cell[0] < columns and 0 <= cell[1] < rows and grid.cells[cell[1], cell[0]] == 100:
            return travelled * grid.resolution
        exits = [
            (c + (w > 0) - p) / w if w else math.inf
            for c, p, w in zip(cell, place, way, strict=True)
        ]
        axis = int(exits[1] < exits[0])
        travelled = exits[axis]
        cell[axis] += 1 if way[axis] > 0 else -1
    return math.inf
