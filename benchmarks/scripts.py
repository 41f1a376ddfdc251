"""What signals and steps add to a run, and what `vdsim test` adds to its cases. Both in CPU time.

python benchmarks/scripts.py
"""

import contextlib
import io
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from vdsim_ros import run_scenario
from vdsim_ros.cli.main import main as vdsim

ROUNDS, CASES = 7, 200
SIGNALS = ["ego.speed", "abs(ego.ay)", "ego.x * 2 + ego.y", "ego.speed < 40 and ego.brake < 2", "t"]
SIGNALS += ["max(ego.ax, ego.ay)", "ego.yaw_rate", "ego.steer", "ego.throttle - ego.brake", "ego.z"]


def cpu(work: Callable[[], Any]) -> float:
    start = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        work()
    return time.process_time() - start


def compare(
    what: str, ours: Callable[[], Any], alone: Callable[[], Any], most: float, rounds: int
) -> bool:
    ratio = statistics.median(cpu(ours) / cpu(alone) for _ in range(rounds))
    print(f"{what}: {ratio:.2f} times the simulation alone (at most {most})")
    return ratio <= most


def scripted_run() -> bool:
    ego = {"actuator": "actuator.generic_sedan", "sensors": "sensors.standard"}
    plain = {"duration_s": 60, "vehicles": {"ego": ego | {"driver": {"path": "demo_circuit"}}}}
    steps = [{"when": f"t > {5 * number} and ego.speed > -1"} for number in range(1, 11)]
    checks = [{"type": "signal", "value": text, "max": 1e6} for text in SIGNALS]
    scripted = plain | {"steps": steps, "checks": checks}
    assert run_scenario(scripted).passed
    runs = (lambda: run_scenario(scripted)), (lambda: run_scenario(plain))
    return compare("ten signal checks and ten steps", *runs, 1.2, ROUNDS)


def short_cases(folder: Path) -> bool:
    steps = [{"command": {"ego": {"speed": "${v}", "steer": 0.02}}}, {"after_s": 3, "end": True}]
    speeds = [5 + number / 10 for number in range(CASES)]
    scenario = {"vehicles": {"ego": {}}, "steps": steps, "checks": [{"type": "speed", "max": 30}]}
    scenario |= {"parameters": {"v": 5}, "cases": {"v": speeds}}
    (file := folder / "short.yaml").write_text(yaml.safe_dump(scenario))
    scenario.pop("cases")

    def suite() -> None:
        with contextlib.suppress(SystemExit):
            vdsim(["test", str(file), "--jobs", "1", "--out", tempfile.mkdtemp(dir=folder)])

    def alone() -> None:
        for speed in speeds:
            run_scenario(scenario, {"parameters.v": speed})

    return compare(f"{CASES} cases of 3 s", suite, alone, 1.3, 3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        sys.exit(not all([scripted_run(), short_cases(Path(place))]))
