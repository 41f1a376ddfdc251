"""Memory and page size as a run grows: the demo for 6 minutes, and for an hour.

    python benchmarks/bag_scaling.py [SHORT_S]

Linux only. Takes about ten minutes. Exits with 1 if the longer bag needs over 5 % more memory to
write, list or replay, or if its report reaches 10 MB.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# The kernel's own high-water mark: `ru_maxrss` would include the parent's.
_MEASURED = """
import atexit, re
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
from vdsim_ros.cli.main import main
main()
"""
_RUN = ("run", "demo", "--set", "checks=[]")
_GROWTH, _PAGE_BYTES = 1.05, 10e6


def measure(*arguments: object) -> tuple[float, float]:
    """Peak memory in MB, and seconds."""
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", _MEASURED, *map(str, arguments)],
        env={**os.environ, "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return int(done.stdout.split()[-1]) * 1024 / 1e6, time.perf_counter() - began


def plain_read_seconds(bag: Path) -> float:
    """The peer: the mcap library's own pass over the same files."""
    from mcap.stream_reader import StreamReader

    began = time.perf_counter()
    for path in bag.glob("*.mcap"):
        with path.open("rb") as file:
            for _ in StreamReader(file).records:
                pass
    return time.perf_counter() - began


def main() -> int:
    short = float(sys.argv[1]) if len(sys.argv) > 1 else 360.0
    peaks: list[dict[str, float]] = []
    measure(*_RUN, "--duration", 1)  # compiles the physics, if that is still to do
    with tempfile.TemporaryDirectory() as folder:
        for seconds in (short, 10 * short):
            bag, page = Path(folder, f"run{seconds:g}"), Path(folder, "page.html")
            taken = {
                "record": measure(*_RUN, "--duration", seconds, "--record", bag),
                "info": measure("info", bag),
                "replay": measure("replay", bag, "--rate", 1e6),
                "report": measure("report", bag, "-o", page),
            }
            peaks.append({name: memory for name, (memory, _) in taken.items()})
            size, page_size = sum(f.stat().st_size for f in bag.iterdir()), page.stat().st_size
            print(f"{seconds:g} s: bag {size / 1e6:.0f} MB, report {page_size / 1e6:.2f} MB")
            print("  peak MB:", ", ".join(f"{name} {mb:.1f}" for name, mb in peaks[-1].items()))
            ratio = taken["info"][1] / plain_read_seconds(bag)
            print(f"  info takes {ratio:.2f} times mcap's own read", flush=True)
    grown = [n for n in ("record", "info", "replay") if peaks[1][n] > _GROWTH * peaks[0][n]]
    print(f"memory grew in: {', '.join(grown) or 'none'}")
    return int(bool(grown) or page_size >= _PAGE_BYTES)


if __name__ == "__main__":
    sys.exit(main())
