"""Fit a known car from noisy simulated logs, and count how often the stated errors cover the truth.

    python benchmarks/fit_vehicle_coverage.py [SEEDS]

The car is driven through its engine and logged at 50 Hz. Each seed adds other noise to all four
signals. Exits with 1 if a value is off by 10 %, or is within two standard errors in under 90 % of
the seeds.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from vdsim_ros import run_scenario
from vdsim_ros.analysis.fit.logs import Log
from vdsim_ros.analysis.fit.vehicle import fit_vehicle

PER_LOAD = 8 * 1.3 * 1500 * 9.81 / 2.7  # the tyre's B C D, by the weight over the wheelbase
TRUTH = {
    "front_stiffness": 0.7 * PER_LOAD * 1.5,
    "rear_stiffness": PER_LOAD * 1.2,
    "yaw_inertia": 3200,
}
KNOWN = {"mass": 1500.0, "front": 1.2, "rear": 1.5, "steer_gain": 1.0}
NOISE = {"steer": 0.0005, "vx": 0.05, "yaw_rate": 0.005, "ay": 0.1}


def save(path: Path, columns: dict[str, np.ndarray]) -> Path:
    np.savetxt(
        path, np.column_stack(list(columns.values())), delimiter=",", header=",".join(columns)
    )
    return path


def true_log(folder: Path) -> np.ndarray:
    """Two steering sweeps from 0.2 to 2.5 Hz, while the speed rises from 15 to 25 m/s."""
    times = np.arange(4000) / 100
    steer = 0.03 * np.sin(2 * np.pi * (times % 20) * (0.2 + 2.3 * (times % 20) / 40))
    commands = save(folder / "in.csv", {"t": times, "steer": steer, "speed": 15 + times / 4})
    axles = {end: {"wheel": {"lateral_stiffness": k}} for end, k in (("front", 0.7), ("rear", 1.0))}
    ego = {
        "model": {
            "base": "generic_sedan",
            "inertia": {"yaw": TRUTH["yaw_inertia"]},
            "axles": axles,
        },
        "level": "L1",
        "start": {"speed": 15},
        "driver": {"commands": str(commands)},
    }
    run_scenario({"vehicles": {"ego": ego}}, csv=folder / "run.csv")
    return np.genfromtxt(folder / "run.csv", delimiter=",", names=True)[::2]


def fit_with_noise(folder: Path, true: np.ndarray, seed: int) -> np.ndarray:
    """For each of TRUTH: how far the fit is off, as a share and in standard errors."""
    random = np.random.default_rng(seed)
    noisy = {name: true[name] + random.normal(0, size, len(true)) for name, size in NOISE.items()}
    solution = fit_vehicle(
        Log(save(folder / "log.csv", {"t": true["t"], **noisy}), {}, {}), KNOWN
    ).solution
    misses = {name: solution.values[name] - value for name, value in TRUTH.items()}
    return np.array([(m / TRUTH[name], m / solution.errors()[name]) for name, m in misses.items()])


def main() -> int:
    seeds = int(sys.argv[1]) if sys.argv[1:] else 20
    with tempfile.TemporaryDirectory() as name:
        true = true_log(Path(name))
        found = np.array([fit_with_noise(Path(name), true, seed) for seed in range(seeds)])
    shares, errors = np.abs(found).T
    for name, share, error in zip(TRUTH, shares, errors, strict=True):
        print(
            f"{name}: off by at most {share.max():.1%}, covered in {(error <= 2).sum()} of {seeds}"
        )
    return int(shares.max() > 0.1 or (errors <= 2).mean(axis=1).min() < 0.9)


if __name__ == "__main__":
    sys.exit(main())
