"""Our L3 car beside MuJoCo's and CommonRoad's, all at 1 ms steps, stepped from Python every 10 ms.

    python benchmarks/speed.py [TYRE.tir]

Times are CPU microseconds for one car and one simulated millisecond: medians of rounds that alternate.
"""

import math
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import psutil
from peers import CommonRoadCar, mujoco_car

import vdsim_ros as vdsim
from vdsim_ros.scenario.loading import load_scenario

CAR = {"level": "L3", "actuator": "actuator.generic_sedan"}
TIRE = Path(__file__).resolve().parents[1] / "test" / "vehicle" / "small.tir"
HILLS_SPEED, HILLS_STEER = 8.0, 0.15  # a circle that stays on the hills
Step = Callable[[float], object]


def plant() -> Step:
    car = vdsim.VDSimPlant(**CAR)
    car.reset([0, 0, 0, 15, 0, 0])
    return lambda steer: car.step([steer, 300])


def session(count: int) -> Step:
    """Through the cascade and the engine, with a new command and a read of every state each tick."""
    cars = vdsim.make_vec_session("generic_sedan", num_envs=count, threads=1, **CAR)
    cars.reset({"vx": 15})
    return lambda steer: (cars.set_input(vdsim.CmdL6(15, steer)), cars.tick(), cars.state())


def on_hills(tire: str) -> tuple[Step, Step, dict[str, float]]:
    """Ours with a tyre file, and MuJoCo's. Their last speeds show that both kept driving."""
    setup = load_scenario("hills")
    vehicle, world = (
        {"base": "generic_sedan", "tire": tire},
        {"terrain": setup.scenario.world.terrain},
    )
    car, peer = (
        vdsim.VDSimPlant(vehicle, world=world, **CAR),
        mujoco_car(setup.scene.terrain, HILLS_SPEED),
    )
    speeds = {"ours": 0.0, "MuJoCo": 0.0}

    def ours(steer: float) -> None:
        force = min(1500 * (HILLS_SPEED - speeds["ours"]), 3000)
        speeds["ours"] = car.step([HILLS_STEER + steer, force])["vx"]

    def theirs(steer: float) -> None:
        speeds["MuJoCo"] = peer(HILLS_STEER + steer)

    return ours, theirs, speeds


def interpreted() -> Step:
    os.environ["VDSIM_INTERPRET"] = "1"
    try:
        return session(1)
    finally:
        del os.environ["VDSIM_INTERPRET"]


def commonroad() -> Step:
    car = CommonRoadCar(15)
    return lambda steer: [car.step((steer - car.state[2]) / 0.01) for _ in range(10)]


def cost(step: Step, cars: int, ticks: int) -> float:
    started = time.process_time()
    for tick in range(ticks):
        step(0.02 * math.sin(tick / 30))
    return (time.process_time() - started) * 1e6 / (10 * ticks * cars)


def memory_over_an_hour() -> list[float]:
    """Resident MiB after one simulated minute, and after sixty."""
    step, found = session(8), []
    for ticks in (6_000, 354_000):
        cost(step, 8, ticks)
        found.append(psutil.Process().memory_info().rss / 2**20)
    return found


def main() -> int:
    ours, theirs, speeds = on_hills(sys.argv[1] if sys.argv[1:] else str(TIRE))
    entries = {
        "MuJoCo": (mujoco_car(), 1, 500),
        "CommonRoad mb": (commonroad(), 1, 40),
        "VDSimPlant": (plant(), 1, 3000),
        **{f"session of {n}": (session(n), n, max(6000 // n, 30)) for n in (10, 64, 1000)},
        ".tir on hills": (ours, 1, 1000),
        "MuJoCo on hills": (theirs, 1, 300),
        "without numba": (interpreted(), 1, 100),
    }
    rounds = [{name: cost(*entry) for name, entry in entries.items()} for _ in range(15)]
    costs = {name: statistics.median(found[name] for found in rounds) for name in entries}
    for name, value in costs.items():
        print(f"{name:18}{value:9.2f} µs")
    early, late = memory_over_an_hour()
    print(f"memory: {early:.1f} MiB after a minute, {late:.1f} MiB after an hour")
    targets = [
        ("VDSimPlant against MuJoCo", costs["MuJoCo"] / costs["VDSimPlant"], 8),
        ("VDSimPlant against CommonRoad", costs["CommonRoad mb"] / costs["VDSimPlant"], 70),
        ("64 cars against MuJoCo", costs["MuJoCo"] / costs["session of 64"], 6),
        (".tir on hills against MuJoCo", costs["MuJoCo on hills"] / costs[".tir on hills"], 3),
        ("the slower on the hills, in m/s", min(speeds.values()), 5),
        ("speed per car, 1,000 against 10", costs["session of 10"] / costs["session of 1000"], 0.8),
        ("without numba against real time", 1000 / costs["without numba"], 10),
        ("memory, a minute against an hour", early / late, 0.99),
    ]
    for name, ratio, target in targets:
        print(f"{name:36}{ratio:8.2f}  (at least {target})")
    return int(any(ratio < target for _, ratio, target in targets))


if __name__ == "__main__":
    sys.exit(main())
