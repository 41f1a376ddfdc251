"""`vdsim run`: its pace on a lap, and its start against the import of numba and numpy.

python benchmarks/one_process.py
"""

import json
import statistics
import subprocess
import sys
import time

VDSIM = [sys.executable, "-m", "vdsim_ros.cli"]


def seconds(*command: str) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def pace(*overrides: str) -> float:
    command = [*VDSIM, "run", "demo", "--json", *(f"--set={text}" for text in overrides)]
    return statistics.median(
        json.loads(subprocess.check_output(command))["real_time_factor"] for _ in range(7)
    )


def main() -> int:
    plain, wired = pace("vehicles.ego.hardware=null"), pace()
    print(
        f"a lap of the demo: {plain:.0f} times real time, and {wired:.0f} through the emulated board"
    )
    rounds = [
        (
            seconds(sys.executable, "-c", "import numba, numpy"),
            seconds(*VDSIM, "run", "demo", "--duration", "0.01"),
        )
        for _ in range(11)
    ]
    imports, start = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"start {start:.2f} s, importing numba and numpy {imports:.2f} s: {start / imports:.2f} (under 2)"
    )
    return int(min(plain, wired) < 100 or start >= 2 * imports)


if __name__ == "__main__":
    sys.exit(main())
