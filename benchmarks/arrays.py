"""Sessions stepped with arrays: beside f1tenth_gym and on two cores.

    python benchmarks/arrays.py lidar F1TENTH_GYM_CHECKOUT MAP.yaml CENTRE_LINE.csv
    python benchmarks/arrays.py cores

A step gives a command, advances 10 ms and reads the state, and the scan if there is a lidar. Each
figure is the median of rounds that alternate. Times are CPU time, except for `cores`.
"""

import os
import statistics
import sys
import time
import types
from collections.abc import Callable
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

import vdsim_ros as vdsim

LIDAR = {"beams": 1080, "fov": 4.7, "range_max": 30, "noise_std": 0.01, "rate_hz": 0}
CARS, ROUNDS = 512, 15
Round = Callable[[], float]  # it returns the seconds for one car and one step


def timed(
    step: Callable[[], object], steps: int, cars: int = 1, clock: str = "process_time"
) -> float:
    now = getattr(time, clock)
    started = now()
    for _ in range(steps):
        step()
    return (now() - started) / (steps * cars)


def medians(entries: dict[str, Round]) -> dict[str, float]:
    rounds = [{name: run() for name, run in entries.items()} for _ in range(ROUNDS + 1)][1:]
    costs = {name: statistics.median(found[name] for found in rounds) for name in entries}
    for name, cost in costs.items():
        print(f"{name:34}{cost * 1e6:8.2f} µs {1 / cost:10,.0f} steps a second")
    return costs


def judge(name: str, ratio: float, target: float) -> bool:
    print(f"{name:34}{ratio:8.2f}  (at least {target})")
    return ratio >= target


def gym_rounds(checkout: str, map_file: str, starts: np.ndarray) -> Round:
    """Only its simulator is loaded: the gym's package needs a `gym` that no longer builds."""
    for name in ("f110_gym", "f110_gym.envs"):
        sys.modules[name] = types.ModuleType(name)
        sys.modules[name].__path__ = [str(Path(checkout, "gym", *name.split(".")))]
    from f110_gym.envs.base_classes import Integrator, Simulator

    car = {"mu": 1.0489, "C_Sf": 4.718, "C_Sr": 5.4562, "lf": 0.15875, "lr": 0.17145, "h": 0.074}
    car |= {"m": 3.74, "I": 0.04712, "s_min": -0.4189, "s_max": 0.4189, "sv_min": -3.2}
    car |= {"sv_max": 3.2, "v_switch": 7.319, "a_max": 9.51, "v_min": -5.0, "v_max": 20.0}
    gym = Simulator(car | {"width": 0.31, "length": 0.58}, 1, 0, integrator=Integrator.RK4)
    gym.set_map(map_file, ".png")
    command = np.array([[0.0, 1.5]])
    return from_each(starts[:, None, :3], gym.reset, lambda: gym.step(command))


def from_each(starts: np.ndarray, reset: Callable, step: Callable, cars: int = 1) -> Round:
    """Half a second of driving from each start. The resets are not timed."""
    return lambda: statistics.mean((reset(start), timed(step, 50, cars))[1] for start in starts)


def session_rounds(map_file: str, starts: np.ndarray, count: int) -> Round:
    options = {"actuator": "actuator.f1tenth", "world": {"map": map_file}, "threads": 1}
    cars = vdsim.make_vec_session("f1tenth", num_envs=count, lidars={"scan": LIDAR}, **options)
    commands = np.tile([0.0, 1.5], (count, 1))

    def step() -> object:
        cars.set_input_array(("steer", "speed"), commands)
        cars.tick()
        return cars.state_array(), cars.scan("scan")

    return from_each(starts.reshape(-1, count, 6), cars.reset, step, count)


def lidar(checkout: str, map_file: str, centre_line: str) -> bool:
    line = np.loadtxt(centre_line, delimiter=",")[:, :2] @ [1, 1j]
    rows = np.linspace(0, len(line) - 2, 16).astype(int)
    headings = np.angle(line[rows + 1] - line[rows])
    starts = np.c_[line[rows].real, line[rows].imag, headings, np.zeros((len(rows), 3))]
    entries = {f"a session of {n}": session_rounds(map_file, starts, n) for n in (1, 16)}
    costs = medians(entries | {"f1tenth_gym": gym_rounds(checkout, map_file, starts)})
    gym = costs.pop("f1tenth_gym")
    met = [judge(f"{name} against the gym", gym / cost, 2.5) for name, cost in costs.items()]
    return all(met)


def sedans(**options: object) -> Callable[[], object]:
    cars = vdsim.make_vec_session(
        "generic_sedan", actuator="actuator.generic_sedan", num_envs=CARS, **options
    )
    cars.reset({"vx": 15})
    rows = np.c_[np.linspace(-0.02, 0.02, CARS), np.full(CARS, 15.0)]
    names = ("steer", "speed")
    return lambda: (cars.set_input_array(names, rows), cars.tick(), cars.state_array())


def cores() -> bool:
    """By the clock, so run it on an idle machine.

    Rounds of 20 steps are judged, as in the other mode. When single steps alternate, each session
    finds that the other has filled the processor's caches, which is the worst case.
    """
    steps = [sedans(threads=count) for count in (1, 2)]
    for name, length, rounds in (("single steps", 1, 1500), ("rounds of 20 steps", 20, 150)):
        times = [[timed(s, length, CARS, "perf_counter") for s in steps] for _ in range(rounds)]
        one, two = np.median(times, axis=0) * 1e6
        print(f"{name:34}{one:8.2f} µs on one thread, and {two:.2f} on two: {one / two:.2f}")
    return judge("two cores against one", one / two, 1.7)


if __name__ == "__main__":
    modes = {mode.__name__: mode for mode in (lidar, cores)}
    if len(sys.argv) < 2 or sys.argv[1] not in modes:
        sys.exit(__doc__)
    sys.exit(not modes[sys.argv[1]](*sys.argv[2:]))
