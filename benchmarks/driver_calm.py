"""How much the driver of `demo` works its controls, and how far it strays in an hour.

    python benchmarks/driver_calm.py

Travel is the sum of all changes in `truth/demand`, over the run's duration. Exits with 1 if, over
one lap, that is above 0.6 a second for the throttle or 0.25 rad a second for the steering, or if
the path error passes 0.6 m in the hour.
"""

import sys

import numpy as np

from vdsim_ros.run.runner import Runner
from vdsim_ros.scenario.loading import load_scenario

HOUR = {"duration_s": 3600}
RUNS = {
    "one lap": {},
    "an hour": HOUR,
    "an hour, with the random walk of sensors.standard": HOUR
    | {"vehicles.ego.sensors.gnss_pos": {"bias_rw": 0.01, "wander_std": 0}},
}


def measure(overrides: dict[str, float]) -> tuple[float, float, float]:
    """The travel a second of the throttle and of the steering, and the largest path error."""
    runner, demands = Runner(load_scenario("demo", overrides)), []

    def keep(_topic: object, demand: object, _stamp: int) -> None:
        named = demand.positions()
        demands.append((named["throttle"], named["steer"]))

    runner.listen(keep, ["ego/truth/demand"])
    checks = {check.type: check.value for check in runner.run().checks}
    throttle, steer = np.abs(np.diff(demands, axis=0)).sum(axis=0) / (runner.plant.now / 1e9)
    return throttle, steer, checks["path_error"]


def main() -> int:
    found = {name: measure(overrides) for name, overrides in RUNS.items()}
    for name, (throttle, steer, error) in found.items():
        print(
            f"{name}: throttle {throttle:.2f} /s, steering {steer:.3f} rad/s, error {error:.2f} m"
        )
    throttle, steer, _ = found["one lap"]
    *_, error = found["an hour"]
    return int(throttle > 0.6 or steer > 0.25 or error > 0.6)


if __name__ == "__main__":
    sys.exit(main())
