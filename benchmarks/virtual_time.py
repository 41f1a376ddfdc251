"""What virtual time costs: python benchmarks/virtual_time.py [SCENARIO [ARGUMENT...]]

It compares a stack's CPU time with that of the same stack in real time, and its wall time on an idle
computer with that beside one busy process for each core. Start-up and the keeper are included.
It also gives the CPU time of our own nodes and the keeper, for a simulated second.
"""

import contextlib
import ctypes
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

EXAMPLE = str(Path(__file__).resolve().parents[1] / "examples" / "gap_follower.yaml")
MOST_CPU, MOST_SLOWDOWN, MOST_OWN = 1.5, 3.0, 1 / 3
SET_CHILD_SUBREAPER = 36


def run(arguments: list[str], virtual: bool) -> tuple[float, float]:
    """The CPU time of every process of one run, and its wall time."""
    command = [sys.executable, "-m", "vdsim_ros.cli", "up", *arguments]
    command.append(f"--set=ros.virtual_time={str(virtual).lower()}")
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True)
    wall_s = time.monotonic() - began
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    time.sleep(0.2)
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:  # those whose parents ended first
            pass
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, wall_s


def own_share(arguments: list[str]) -> float:
    """Each process is read until it ends, so its last 20 ms may be missed."""
    command = [sys.executable, "-m", "vdsim_ros.cli", "up", *arguments, "--virtual-time", "--json"]
    used, ours, seen = {}, [], set()
    with tempfile.TemporaryFile() as result:
        launcher = psutil.Popen(command, stdout=result, stderr=subprocess.DEVNULL)
        while launcher.poll() is None:
            with contextlib.suppress(psutil.Error):
                for process in {launcher, *launcher.children()} - seen:
                    if process.cmdline() != command or process is launcher:  # or it is yet to start
                        seen.add(process)
                        ours += [process] * ("vdsim_ros." in " ".join(process.cmdline()))
            for process in ours:
                with contextlib.suppress(psutil.Error):
                    used[process.pid] = sum(process.cpu_times()[:2])
            time.sleep(0.02)
        result.seek(0)
        return sum(used.values()) / json.load(result)["sim_time_s"]


@contextlib.contextmanager
def busy_cores() -> Iterator[None]:
    spinners = [
        subprocess.Popen([sys.executable, "-c", "while 1: pass"]) for _ in os.sched_getaffinity(0)
    ]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def main(arguments: list[str]) -> bool:
    ctypes.CDLL(None).prctl(SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    run(arguments, virtual=True)  # fills the caches
    own = own_share(arguments)
    real_cpu_s, real_s = run(arguments, virtual=False)
    cpu_s, idle_s = run(arguments, virtual=True)
    with busy_cores():
        _, loaded_s = run(arguments, virtual=True)
    print(f"real time     {real_cpu_s:.2f} s of CPU, in {real_s:.2f} s")
    print(f"virtual time  {cpu_s:.2f} s of CPU, in {idle_s:.2f} s; under load in {loaded_s:.2f} s")
    print(f"CPU           {cpu_s / real_cpu_s:.2f} times that of real time (at most {MOST_CPU})")
    print(f"under load    {loaded_s / idle_s:.2f} times as slow (at most {MOST_SLOWDOWN})")
    print(f"our own       {own:.2f} s of CPU for a simulated second (at most {MOST_OWN:.2f})")
    return own > MOST_OWN or cpu_s > MOST_CPU * real_cpu_s or loaded_s > MOST_SLOWDOWN * idle_s


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or [EXAMPLE]))
