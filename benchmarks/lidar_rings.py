"""A lidar of 64 rings by 1,024 beams beside Embree, which gets each scene as a mesh.

python benchmarks/lidar_rings.py [FSG23.yaml levine.yaml terrain3.bmp]

Without files it takes the bundled track, map and hills.
"""

import math
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from scipy.ndimage import map_coordinates
from scipy.spatial.transform import Rotation

from vdsim_ros import make_sim_session
from vdsim_ros.core.values import Odometry
from vdsim_ros.world.world import Scene

LIDAR = {"preset": "lidar.ouster_os1_64", "z": 1.5, "rate_hz": 10}
EXACT = {"noise_std": 0, "drop_rate": 0, "range_min": 0, "skew": False}
TOLERANCE, NUDGE = 5e-3, 2e-4  # m
POSES, ROUNDS = 8, 7
Mesh = tuple[np.ndarray, np.ndarray]  # corners, and the three of each triangle
Ground = Callable[[Any, Any], Any]


def sheets(corners: np.ndarray) -> Mesh:
    """`corners` has x, y and z by sheet, row and column."""
    index = np.arange(corners[..., 0].size, dtype=np.int32).reshape(corners.shape[:-1])
    a, b, c, d = index[:, :-1, :-1], index[:, :-1, 1:], index[:, 1:, 1:], index[:, 1:, :-1]
    return corners.reshape(-1, 3), np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)


def points(x: Any, y: Any, z: Any) -> np.ndarray:
    return np.stack(np.broadcast_arrays(x, y, z), -1)


def ground_of(scene: Scene) -> Ground:
    """Heights by SciPy's interpolation."""
    params, land = scene.params, scene.terrain
    rise_north = math.tan(params.bank) * math.hypot(1, params.grade)

    def height(x: Any, y: Any) -> Any:
        x, y = np.broadcast_arrays(np.atleast_1d(x), y)
        plane = params.grade * x + rise_north * y
        if not land:
            return plane
        cells = [(v - land.origin[k]) / land.cell[k] - 0.5 for k, v in ((1, y), (0, x))]
        return plane + map_coordinates(land.heights, cells, float, order=1, mode="nearest")

    return height


def ground_meshes(scene: Scene, middle: Any, reach: float, error: float) -> Iterator[Mesh]:
    """The ground within `reach` of `middle`. A twisted cell is divided until it is true to `error`."""
    ground, axes = ground_of(scene), [place + np.array([-reach, reach]) for place in middle]
    if land := scene.terrain:
        for k, (low, high) in enumerate(axes):
            inner = land.origin[k] + land.cell[k] * (np.arange(land.heights.shape[1 - k]) + 0.5)
            axes[k] = np.r_[low, inner[(low < inner) & (inner < high)], high]
    twists = np.abs(np.diff(np.diff(ground(*np.meshgrid(*axes)), axis=0), axis=1))
    parts = np.ceil(np.sqrt(twists / (4 * error))).clip(1).astype(int)
    for count in np.unique(parts):
        rows, columns = np.nonzero(parts == count)
        x, y = (
            np.linspace(axis[cells], axis[cells + 1], count + 1, axis=1)
            for axis, cells in zip(axes, (columns, rows), strict=True)
        )
        yield sheets(points(x[:, None], y[..., None], ground(x[:, None], y[..., None])))


def meshes(scene: Scene, middle: Any, reach: float, error: float) -> Iterator[Mesh]:
    """The ground, and all that stands on it, true to `error` metres."""
    yield from ground_meshes(scene, middle, reach, error)
    ground = ground_of(scene)
    for circle in scene.circles:
        facets = max(math.ceil(math.pi * math.sqrt(circle.radius / (2 * error))), 16)
        around = np.exp(1j * np.linspace(0, math.tau, facets + 1))
        sunk = np.ptp(
            ground(circle.x + circle.radius * around.real, circle.y + circle.radius * around.imag)
        )
        widths = [1, 1, 0] if circle.kind < 0 else [1 + sunk / circle.height, 0]
        rims = complex(circle.x, circle.y) + circle.radius * np.outer(widths, around)
        heights = np.c_[[-sunk, circle.height, circle.height][: len(widths)]]
        yield sheets(points(rims.real, rims.imag, ground(circle.x, circle.y) + heights)[None])
    if grid := scene.occupancy:
        x, y, yaw = grid.origin
        cells = np.argwhere(grid.cells == 100) @ [1j, 1]
        square = np.array([0, 1, 1 + 1j, 1j, 0])
        rims = cells[:, None, None] + np.array([square, square, [0.5 + 0.5j] * 5])
        rims = complex(x, y) + rims * grid.resolution * np.exp(1j * yaw)
        heights = np.c_[[-1, scene.params.wall_height, scene.params.wall_height]]
        yield sheets(points(rims.real, rims.imag, ground(rims.real, rims.imag) + heights))


def embree_of(parts: Iterator[Mesh]) -> EmbreeScene:
    corners, triangles = zip(*parts, strict=True)
    starts = np.cumsum([0, *map(len, corners)])
    joined = np.concatenate([own + start for own, start in zip(triangles, starts, strict=False)])
    embree = EmbreeScene()
    TriangleMesh(embree, np.concatenate(corners).astype(np.float32), joined.astype(np.int32))
    return embree


def rays_of(lidar: Any, truth: Odometry) -> tuple[np.ndarray, np.ndarray]:
    """Origins and directions in the map, from the settings alone."""
    up, around = np.meshgrid(
        np.linspace(*lidar.vertical_fov, lidar.rings),
        lidar.yaw + np.linspace(-lidar.fov / 2, lidar.fov / 2, lidar.beams),
        indexing="ij",
    )
    ways = points(np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up))
    turn = Rotation.from_quat(truth.orientation)
    origin = truth.position + turn.apply([lidar.x, lidar.y, lidar.z])
    return np.tile(origin, (up.size, 1)), turn.apply(ways.reshape(-1, 3))


def cast(embree: EmbreeScene, origins: np.ndarray, ways: np.ndarray, limit: float) -> np.ndarray:
    """A miss reads as `limit`."""
    rays = (np.asarray(part, np.float32) for part in (origins, ways))
    return np.minimum(embree.run(*rays, query="DISTANCE", dists=limit), limit)


def compare(
    ranges: np.ndarray, embree: EmbreeScene, origins: np.ndarray, ways: np.ndarray, limit: float
) -> tuple[int, int, int]:
    """How many rays hit, how many differ but graze, and how many differ otherwise.

    A ray grazes if moving it by `NUDGE` takes Embree's range past ours, or to within the tolerance of it.
    """
    ours, theirs = np.minimum(ranges.ravel(), limit), cast(embree, origins, ways, limit)
    apart = np.abs(ours - theirs) > TOLERANCE
    moves = NUDGE * np.r_[np.eye(3), -np.eye(3)]
    near = np.array([cast(embree, origins[apart] + move, ways[apart], limit) for move in moves])
    grazes = (near.min(0) - TOLERANCE <= ours[apart]) & (ours[apart] <= near.max(0) + TOLERANCE)
    return int((theirs < limit).sum()), int(grazes.sum()), int((~grazes).sum())


def poses_in(scene: Scene, count: int) -> list[dict[str, float]]:
    random = np.random.default_rng(0)
    if scene.track:
        places = random.choice(scene.track.line.places, count)
    elif grid := scene.occupancy:
        walls, free = np.argwhere(grid.cells == 100), np.argwhere(grid.cells == 0)
        inside = free[((free > walls.min(0)) & (free < walls.max(0))).all(1)]
        cells = (random.choice(inside, count) @ [1j, 1] + 0.4 + 0.3j) * grid.resolution
        places = complex(*grid.origin[:2]) + cells * np.exp(1j * grid.origin[2])
    else:
        shares = random.uniform(0.3, 0.7, (count, 2))
        places = (scene.terrain.origin + shares * scene.terrain.size) @ [1, 1j]
    return [{"x": p.real, "y": p.imag, "yaw": random.uniform(-3, 3)} for p in places.tolist()]


def agreement(world: dict[str, Any], poses: int, **lidar: Any) -> np.ndarray:
    """The totals of `compare`."""
    session = make_sim_session("generic_sedan", world=world, lidars={"top": LIDAR | EXACT | lidar})
    simulation, totals = session._cars._simulation, np.zeros(3, int)
    scene, params = simulation.world.scene, simulation.cars[0].lidars["top"]
    for pose in poses_in(scene, poses):
        session.reset(pose)
        origins, ways = rays_of(params, simulation.carriers[0].truth())
        embree = embree_of(meshes(scene, origins[0, :2], params.range_max, NUDGE / 2))
        totals += compare(session.scan("top"), embree, origins, ways, params.range_max)
    return totals


def speeds(world: dict[str, Any]) -> np.ndarray:
    """Median CPU seconds of a scan: ours with no errors, ours with the preset's, and Embree's.

    Ours is a tick of a session and its `scan`. Embree is handed its rays, and a coarse mesh.
    """
    exact, noisy = (
        make_sim_session(
            "generic_sedan",
            world=world,
            control_dt=0.1,
            substep_dt=0.01,
            level="K",
            lidars={"top": top},
        )
        for top in (LIDAR | EXACT, LIDAR)
    )
    simulation, times = exact._cars._simulation, []
    scene, params = simulation.world.scene, simulation.cars[0].lidars["top"]
    embree = embree_of(meshes(scene, (0, 0), 2000, math.inf))
    for pose in poses_in(scene, POSES):
        exact.reset(pose)
        noisy.reset(pose)
        rays = [part.astype(np.float32) for part in rays_of(params, simulation.carriers[0].truth())]
        scans = [lambda own=own: (own.tick(), own.scan("top")) for own in (exact, noisy)]
        scans.append(lambda rays=rays: embree.run(*rays, query="DISTANCE", dists=params.range_max))
        times.append(np.median([list(map(cpu_time, scans)) for _ in range(ROUNDS)], 0))
    return np.mean(times, 0)


def cpu_time(work: Callable[[], Any]) -> float:
    start = time.thread_time()
    work()
    return time.thread_time() - start


def main(
    track: str = "cone_circuit", walls: str = "indoor_circuit", heights: str = "hills"
) -> bool:
    worlds = {
        "cones": ({"track": track}, 2.0),
        "walls": ({"map": walls, "solid": False}, 0.0),
        "terrain": ({"terrain": {"heights": heights, "resolution": 1, "height": 12}}, 1.0),
    }
    passed = True
    for name, (world, least) in worlds.items():
        hits, grazing, wrong = agreement(world, 3, range_max=60 if name == "terrain" else 120)
        exact, noisy, embree = speeds(world)
        print(
            f"{name}: of {hits:,} hits, {grazing} graze and {wrong} more differ by over 5 mm. "
            f"A scan takes {exact * 1e3:.2f} ms, or {noisy * 1e3:.2f} with noise and skew, and Embree's "
            f"{embree * 1e3:.2f}: {embree / exact:.1f} and {embree / noisy:.1f} times as fast"
        )
        passed &= not wrong and embree / noisy >= least
    return passed


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
