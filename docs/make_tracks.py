"""Draw the bundled map and cone track. Run it from the repository's root."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy.interpolate import CubicSpline

from vdsim_ros.world.collision.occupancy import FREE, OCCUPIED
from vdsim_ros.world.track import polyline
from vdsim_ros.world.track.race_track import track_of_widths

# Each is a closed spline through these points, which starts at the origin toward the east.
INDOOR = [0, 3, 6, 9, 12.5 + 1.2j, 13.5 + 4.5j, 11.5 + 7j, 8.3 + 6.6j, 5.5 + 5.2j, 2.8 + 6.6j]
INDOOR += [1 + 9.6j, -2 + 11j, -5.5 + 9.8j, -7.2 + 6.5j, -7.6 + 3j, -6 + 0.5j, -3]
CONES = [0, 12, 24, 36, 50 + 3j, 56 + 14j, 50 + 25j, 38 + 26j, 28 + 20j, 17 + 23j, 12 + 35j]
CONES += [3 + 44j, -10 + 43j, -17 + 32j, -18 + 20j, -25 + 11j, -22 + 2j, -12]


def centre_line(points: list[complex], step: float) -> np.ndarray:
    knots = np.array([*points, points[0]])
    along = polyline.distances(knots)
    dense = CubicSpline(along, knots, bc_type="periodic")(np.linspace(0, along[-1], 5000))
    along = polyline.distances(dense)
    line = np.interp(np.linspace(0, along[-1], round(along[-1] / step) + 1), along, dense)
    return np.r_[line[:-1], line[0]]


def draw_indoor(config: Path) -> None:
    centre = centre_line(INDOOR, 0.25)
    half = np.full(len(centre), 1.25)
    grid = track_of_widths(centre, half, half, closed=True).as_walls()
    grey = np.select([grid.cells == OCCUPIED, grid.cells == FREE], [0, 254], 205)
    Image.fromarray(grey[::-1].astype(np.uint8)).save(
        config / "maps/indoor_circuit.png", optimize=True
    )
    x, y, _ = grid.origin
    (config / "maps/indoor_circuit.yaml").write_text(
        "# Drawn by docs/make_tracks.py. A car starts at the origin, facing east.\n"
        f"image: indoor_circuit.png\nresolution: {grid.resolution:.3f}\n"
        f"origin: [{x:.3f}, {y:.3f}, 0.0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
    )
    rows = [f"{point.real:.3f},{point.imag:.3f},2.5\n" for point in centre[:-1]]
    (config / "tracks/indoor_circuit.csv").write_text("x,y,width\n" + "".join(rows))


def draw_cones(config: Path) -> None:
    centre = centre_line(CONES, 3.5)
    left = 1.9j * polyline.tangents(centre, closed=True)
    rows = [("blue", place) for place in (centre + left)[:-1]]
    rows += [("yellow", place) for place in (centre - left)[:-1]]
    rows += [("big_orange", complex(x, y)) for x in (5.0, 5.6) for y in (-2.2, 2.2)]
    lines = [
        f"{tag},{place.real:.2f},{place.imag:.2f},0\n" for tag, place in [*rows, ("car_start", 0j)]
    ]
    (config / "tracks/cone_circuit.csv").write_text("tag,x,y,direction\n" + "".join(lines))


if __name__ == "__main__":
    draw_indoor(Path("config"))
    draw_cones(Path("config"))
