"""What stands still in a scenario, in the form in which a page draws it."""

import base64
import cmath
import io
import itertools
import math
from typing import TYPE_CHECKING, Any

import attr
import numpy as np

from vdsim_ros.control.path import Path
from vdsim_ros.scenario.setup import Setup, Vehicle

if TYPE_CHECKING:
    from vdsim_ros.world.collision.occupancy import OccupancyMap
    from vdsim_ros.world.ground.terrain import Terrain
    from vdsim_ros.world.track.race_track import RaceTrack

_PATH_POINTS, _MOST_PER_PATH = 20_000, 4000
_LONGEST_SIDE = 4096  # pixels of a picture
_FREE, _UNKNOWN, _WALL = (0, 0, 0, 0), (128, 138, 155, 40), (104, 116, 136, 255)
_LOWLAND, _HIGHLAND, _SLIPPERY = (120, 180, 110, 35), (150, 95, 40, 150), (53, 182, 224)
_BILINEAR = 2  # Pillow's number for it, whose name differs among its versions
_HEIGHT_BANDS, _FRICTION_SHADES, _LONGEST_TERRAIN = 10, 8, 1024


def reference_path(setup: Setup, vehicle: Vehicle) -> Path | None:
    """What a vehicle should follow, whoever drives: its check's path, its driver's, or the track."""
    checks = [c for c in setup.scenario.checks if c.path and c.vehicle in (None, vehicle.name)]
    for check in sorted(checks, key=lambda check: check.type != "path_error"):
        return setup.tables.path(str(check.path), None)
    if not vehicle.path and (track := setup.scene.track):
        from vdsim_ros.scenario.courses import driving_line

        return driving_line(track, vehicle.layout)
    return vehicle.path


def scenery(setup: Setup) -> dict[str, Any]:
    scenario, scene = setup.scenario, setup.scene
    found = [path for v in setup.vehicles.values() for path in (reference_path(setup, v), v.path)]
    paths = {path.points.tobytes(): path.points for path in found if path}
    most = min(_MOST_PER_PATH, _PATH_POINTS // max(len(paths), 1))
    return {
        "dt": scenario.control_dt,
        "vehicles": [
            {"name": name, "length": v.layout.length, "width": v.layout.width}
            | {"centre": v.layout.body_center}
            for name, v in setup.vehicles.items()
        ],
        "actors": [
            {"name": name, "length": actor.size[0], "width": actor.size[1], "centre": 0}
            for name, actor in scenario.actors.items()
        ],
        "paths": [_polyline(points, most) for points in paths.values()],
        "discs": [attr.asdict(disc) for disc in scenario.world.obstacles],
        "patches": [attr.asdict(patch) for patch in scenario.world.patches],
        "places": [
            {"formation": name, "goal": key == "goal", "x": place.x, "y": place.y}
            for name, formation in scenario.formations.items()
            for key, place in formation.places().items()
        ]
        + [{"x": step.goal.x, "y": step.goal.y} for step in scenario.steps if step.goal],
        "track": _track(scene.track) if scene.track else None,
        "cones": [cone._asdict() for cone in scene.track.cones] if scene.track else [],
        "map": _map(scene.occupancy) if scene.occupancy else None,
        **(_terrain(scene.terrain) if scene.terrain else {}),
    }


def _polyline(points: np.ndarray, most: int = _MOST_PER_PATH) -> list[list[float]]:
    if np.iscomplexobj(points):
        points = np.c_[points.real, points.imag]
    stride = math.ceil(len(points) / most)
    return np.r_[points[::stride], points[-1:]].round(3).tolist()


def _track(track: "RaceTrack") -> dict[str, Any]:
    half = float(track.half_widths.mean())
    marks = [np.array([1j, -1j]) * half * mark.direction + mark.place for mark in track.marks]
    return {
        "left": _polyline(track.left),
        "right": _polyline(track.right),
        "marks": [_polyline(mark) for mark in marks],
    }


def _map(occupancy: "OccupancyMap") -> dict[str, Any]:
    """A large map is shrunk so that a pixel is a wall if any of its cells is."""
    from vdsim_ros.world.collision.occupancy import OCCUPIED, UNKNOWN

    palette = [_FREE, _UNKNOWN, _WALL]
    shades = (occupancy.cells == UNKNOWN).astype(np.uint8)
    shades[occupancy.cells == OCCUPIED] = palette.index(_WALL)
    step = math.ceil(max(shades.shape) / _LONGEST_SIDE)
    for axis in (0, 1):
        shades = np.maximum.reduceat(shades, np.arange(0, shades.shape[axis], step), axis)
    rows, columns = shades.shape
    size = (columns * occupancy.resolution * step, rows * occupancy.resolution * step)
    picture = _picture(shades, palette, size, *occupancy.origin)
    walls, (x, y, yaw) = shades == palette.index(_WALL), occupancy.origin
    across, up = (np.flatnonzero(walls.any(axis)) for axis in (0, 1))
    ends = itertools.product([*across[:1], *across[-1:]], [*up[:1], *up[-1:]])
    pixel = cmath.rect(occupancy.resolution * step, yaw)
    corners = [complex(x, y) + pixel * complex(*end) for end in ends]
    return picture | {
        "has_unknown": bool((shades == palette.index(_UNKNOWN)).any()),
        "wall_corners": [[corner.real, corner.imag] for corner in corners],
    }


def _terrain(terrain: "Terrain") -> dict[str, Any]:
    """Heights in bands, as on a contour map, and a tint where the friction is below its highest."""
    low, high = float(terrain.heights.min()), float(terrain.heights.max())
    bands = (_resampled(terrain.heights) - low) / (high - low or 1.0) * _HEIGHT_BANDS
    palette = np.linspace(_LOWLAND, _HIGHLAND, _HEIGHT_BANDS).astype(int).tolist()
    shades = np.clip(bands, 0, _HEIGHT_BANDS - 1).astype(np.uint8)
    ends = ", ".join("#" + bytes(colour).hex() for colour in (_LOWLAND, _HIGHLAND))
    about = {"low": low, "high": high, "ramp": f"linear-gradient(90deg, {ends})"}
    found = {"terrain": _picture(shades, palette, terrain.size, *terrain.origin, 0.0) | about}
    if terrain.friction is not None:
        loss = 1 - _resampled(terrain.friction) / (terrain.friction.max() or 1.0)
        shades = np.round(np.clip(loss, 0, 1) * _FRICTION_SHADES).astype(np.uint8)
        palette = [(*_SLIPPERY, 16 * shade) for shade in range(_FRICTION_SHADES + 1)]
        found["slippery"] = _picture(shades, palette, terrain.size, *terrain.origin, 0.0)
    return found


def _resampled(grid: np.ndarray) -> np.ndarray:
    from PIL import Image

    rows, columns = (max(side * _LONGEST_TERRAIN // max(grid.shape), 1) for side in grid.shape)
    image = Image.fromarray(grid.astype(np.float32))
    return np.asarray(image.resize((columns, rows), _BILINEAR))


def _picture(
    shades: np.ndarray,
    palette: list[Any],
    size: tuple[float, float],
    x: float,
    y: float,
    yaw: float,
) -> dict[str, Any]:
    """`shades` index a palette of RGBA. Row 0 is the lowest, and its left end is at x and y."""
    from PIL import Image

    image, file = Image.fromarray(shades), io.BytesIO()
    image.putpalette([part for colour in palette for part in colour], "RGBA")
    image.save(file, "PNG")
    source = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
    width, height = size
    return {"source": source, "x": x, "y": y, "yaw": yaw, "width": width, "height": height}
