"""The cost of a solve against the game's 60 Hz tick, and how the miss grows with lag and noise.

python benchmarks/aiming.py
"""

import statistics
import sys
import time

import numpy as np

from vdsim_ros import solve_aim
from vdsim_ros.run.runner import Runner
from vdsim_ros.scenario.loading import load_scenario
from vdsim_ros.turret.guns import GUNS

EGO = "vehicles.ego."


def solve_costs() -> np.ndarray:
    """Seconds for each of 5,000 seeded cases, in and out of reach: the least of five tries."""
    random, costs = np.random.default_rng(1), []
    for index in range(5000):
        name = list(GUNS)[index % 7]
        reach = min(GUNS[name].muzzle_speed / GUNS[name].drag, 9000)
        case = (random.uniform(-1, 1, (4, 3)) * [[0.7 * reach], [40], [20], [15]]).tolist()
        tries = []
        for _ in range(5):
            started = time.perf_counter()
            solve_aim(name, *case)
            tries.append(time.perf_counter() - started)
        costs.append(min(tries))
    return np.array(costs)


def misses(overrides: dict[str, object]) -> list[float]:
    """In `turret_demo`, with the permit given however far off the aim is."""
    runner, found = (
        Runner(load_scenario("turret_demo", {f"{EGO}turret.aim_tolerance": 1, **overrides})),
        [],
    )
    runner.listen(lambda _, shot, now: found.append(shot.position[0]), ["ego/shots"])
    runner.run()
    return found


def main() -> int:
    shares = solve_costs() * 60 * 100
    print(
        f"a solve takes {np.median(shares):.2f} % of a 60 Hz tick; the slowest {shares.max():.2f} %\n"
    )
    cases: dict[str, dict[str, object]] = {"Ideal": {}}
    for lag in (0.02, 0.05, 0.1):
        slow = {f"{EGO}actuator.{axis}.tau_s": lag for axis in ("azimuth", "elevation")}
        cases[f"Turret lag {lag} s"] = slow
        cases[f"Turret lag {lag} s, `latency_s` to match"] = slow | {
            f"{EGO}turret.latency_s": lag - 0.005
        }
    for noise in (0.0005, 0.002):
        cases[f"Heading noise {noise} rad"] = {f"{EGO}sensors.heading.noise_std": noise}
    for preset in ("sensors.standard", "sensors.noisy"):
        cases[f"`{preset}`"] = {f"{EGO}sensors.preset": preset}
    print("| Case | Median miss, m | 95th percentile, m | Within 0.25 m |\n|---|---|---|---|")
    for name, overrides in cases.items():
        found = misses(overrides)
        hits = statistics.fmean(miss <= 0.25 for miss in found)
        print(
            f"| {name} | {np.median(found):.2f} | {np.percentile(found, 95):.2f} | {100 * hits:.0f} % |"
        )
    return int(shares.max() >= 1)


if __name__ == "__main__":
    sys.exit(main())
