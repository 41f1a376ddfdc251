"""The lidar beside f1tenth_gym's scanner, and the cost of a large map.

python benchmarks/lidar.py F1TENTH_GYM_CHECKOUT Spielberg_map.yaml Spielberg_centerline.csv
"""

import functools
import importlib.util
import math
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from vdsim_ros import make_vec_session
from vdsim_ros.engine import kernel
from vdsim_ros.engine.simulation import Simulation

LIDAR = {"beams": 1080, "fov": 4.7, "range_max": 30, "noise_std": 0.01}
POSES, ROUNDS = 200, 15


def gym_scanner(checkout: Path, map_file: Path) -> Any:
    """Only this module is loaded: the gym's package needs a `gym` that no longer builds."""
    file = checkout / "gym/f110_gym/envs/laser_models.py"
    spec = importlib.util.spec_from_file_location("laser_models", file)
    module = sys.modules["laser_models"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    scanner = module.ScanSimulator2D(LIDAR["beams"], LIDAR["fov"])
    scanner.set_map(str(map_file), ".png")
    return scanner


def seconds_per_scan(scans: list[Callable[[], Any]]) -> float:
    start = time.process_time()
    for scan in scans:
        scan()
    return (time.process_time() - start) / len(scans)


def scan_again(simulation: Simulation, index: int) -> np.ndarray:
    simulation._run(index, index + 1, kernel.SCAN, 0, 1)
    return simulation.readings("scan")[index]


def compare(checkout: Path, map_file: Path, centre_line: Path) -> None:
    """Both scan from the same poses round the lap, in turns. Each keeps its median round, in CPU time."""
    line = np.loadtxt(centre_line, delimiter=",")[:, :2] @ [1, 1j]
    rows = np.linspace(0, len(line) - 2, POSES).astype(int)
    poses = np.c_[line[rows].real, line[rows].imag, np.angle(line[rows + 1] - line[rows])]
    cars = make_vec_session(
        "f1tenth", num_envs=POSES, world={"map": map_file}, lidars={"scan": LIDAR}
    )
    cars.reset(np.c_[poses, np.zeros((POSES, 3))])
    simulation = cars._simulation
    ours = [functools.partial(scan_again, simulation, index) for index in range(POSES)]
    scanner, random = gym_scanner(checkout, map_file), np.random.default_rng(0)
    theirs = [lambda pose=pose: scanner.scan(pose, random, 0.01) for pose in poses]
    gaps = [np.abs(a().clip(max=30) - b()) for a, b in zip(ours, theirs, strict=True)]
    own, gym = np.median(
        [[seconds_per_scan(ours), seconds_per_scan(theirs)] for _ in range(ROUNDS)], 0
    )
    print(
        f"scan: {own * 1e6:.1f} µs, and f1tenth_gym {gym * 1e6:.1f} µs: {gym / own:.2f} times as fast"
    )
    print(f"the two differ by {np.median(gaps):.3f} m at the median")


def large_map() -> None:
    """4,000 by 4,000 cells, with walls all round and posts throughout."""
    walls = np.random.default_rng(0).random((4000, 4000)) < 1e-3
    walls[[0, -1]] = walls[:, [0, -1]] = True
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(np.where(walls, 0, 254).astype(np.uint8)).save(f"{folder}/map.png")
        (file := Path(folder, "map.yaml")).write_text(
            "{image: map.png, resolution: 0.05, origin: [-100, -100, 0], negate: 0, "
            "occupied_thresh: 0.65, free_thresh: 0.196}"
        )
        for count in (1, 10):
            tracemalloc.start()
            start = time.process_time()
            cars = make_vec_session(
                "f1tenth", num_envs=count, world={"map": file}, lidars={"scan": LIDAR}
            )
            took, (held, _) = time.process_time() - start, tracemalloc.get_traced_memory()
            tracemalloc.stop()
            assert math.isfinite(cars.scan("scan").min())
            print(
                f"4,000 by 4,000 cells, {count} cars: ready in {took:.2f} s, holding {held / 1e6:.0f} MB"
            )


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    compare(*map(Path, sys.argv[1:]))
    large_map()
