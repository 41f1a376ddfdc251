"""Fit a known car's drive, drag, rolling resistance and brakes from noisy simulated logs.

    python benchmarks/fit_longitudinal.py [SEEDS]

The car speeds up, coasts and brakes for 160 s, and is logged at 50 Hz. Each seed adds other noise to
the speed and the pedals. Exits with 1 if a value is off by 10 %.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from fit_vehicle_coverage import save

from vdsim_ros import run_scenario
from vdsim_ros.analysis.fit.logs import Log
from vdsim_ros.analysis.fit.vehicle import fit_vehicle

CAR = {
    "base": "generic_sedan",
    "engine": {"max_torque": 320},
    "aero": {"drag": 0.42},
    "tire": {"rolling_resistance": 0.018},
    "wheel": {"brake_torque": 2400},
    "axles": {"rear": {"wheel": {"brake_torque": 900}}},
}
TRUTH = {
    "drive_force": 320 * 4 * 4 / 0.32,
    "drag_area": 0.42 * 2.2,
    "rolling_resistance": 0.018,
    "brake_force": 2 * (2400 + 900) / 0.32,
}
NOISE = {"vx": 0.05, "throttle": 0.005, "brake": 0.002}
# Each row lasts so many seconds, with this throttle and this brake.
DRIVE = [(8, 0.4, 0), (18, 0.9, 0), (20, 0, 0), (4, 0, 0.2), (10, 0, 0), (8, 0.5, 0), (12, 0, 0)]


def true_log(folder: Path) -> np.ndarray:
    spans, throttle, brake = np.array([*DRIVE, *DRIVE, (0, 0, 0)]).T
    pedals = {"t": np.cumsum(spans) - spans, "throttle": throttle, "brake": brake}
    driver = {"commands": str(save(folder / "in.csv", pedals | {"steer": 0 * spans}))}
    ego = {"model": CAR, "start": {"speed": 5}, "driver": driver}
    run_scenario({"vehicles": {"ego": ego}}, csv=folder / "run.csv")
    return np.genfromtxt(folder / "run.csv", delimiter=",", names=True, usecols=("t", *NOISE))[::2]


def noisy_log(folder: Path, true: np.ndarray, seed: int) -> Path:
    random = np.random.default_rng(seed)
    noisy = {name: true[name] + random.normal(0, size, len(true)) for name, size in NOISE.items()}
    return save(folder / "log.csv", {"t": true["t"], **noisy})


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        true, shares = true_log(Path(name)), []
        for seed in range(int(sys.argv[1]) if sys.argv[1:] else 10):
            found = fit_vehicle(Log(noisy_log(Path(name), true, seed), {}, {}), {}).solution.values
            shares.append([found[key] / value - 1 for key, value in TRUTH.items()])
    for key, column in zip(TRUTH, np.transpose(shares), strict=True):
        print(f"{key}: off by {column.min():+.1%} to {column.max():+.1%}")
    return int(np.abs(shares).max() > 0.1)


if __name__ == "__main__":
    sys.exit(main())
