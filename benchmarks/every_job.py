"""Time each job of jobs.py as a whole command, at one size and at ten times that, and print the worst first.

    python benchmarks/every_job.py [--against CHECKOUT] [WORD...]

Words choose the jobs whose names have one. Times are of the CPU, with every child process and the
start, and memory is the peak of the largest process. It fails if either grows over twelve times. With
--against, the same large job is also run by another checkout.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import click
from jobs import JOBS, ROOT, Commands, Job

LARGER, MOST_GROWTH = 10, 12


class Cost(NamedTuple):
    cpu_s: float
    memory_mb: float


def commands_of(name: str, size: int) -> Commands:
    return next(job for job in JOBS if job.name == name).commands(size)


def cost(job: Job, size: int, checkout: Path) -> Cost:
    """A run that fails its checks has done the work too, but one that is refused has not."""
    variables = os.environ | {"PYTHONPATH": str(checkout), "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as folder, open(f"{folder}/log", "w+") as log:
        os.chdir(folder)
        with multiprocessing.Pool(1) as apart:  # a command's peak starts at that of this process
            commands = apart.apply(commands_of, (job.name, size))
        for words in commands:
            command = [sys.executable, *map(str, words)]
            process = subprocess.Popen(command, env=variables, stdout=log, stderr=log)
            _, status, used = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            said = Path(log.name).read_text()
            if process.returncode not in (0, 1) or "vdsim: error" in said or "Traceback" in said:
                raise click.ClickException(f"{job.name} did not run:\n{said[-2000:]}")
        os.chdir(ROOT)
    return Cost(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


def measure(job: Job, other: Path | None) -> tuple[float, str]:
    """Its larger growth, and its line. Each checkout first runs it small, to fill its caches."""
    cost(job, job.small, ROOT)
    small, large = cost(job, job.small, ROOT), cost(job, LARGER * job.small, ROOT)
    time, memory = large.cpu_s / small.cpu_s, large.memory_mb / small.memory_mb
    line = f"{job.name:28}{LARGER * job.small:>11,} {job.unit:7}{large.cpu_s:7.2f} s{time:6.1f}"
    line += f"{large.memory_mb:7.0f} MB{memory:6.1f}"
    if other and not job.new:
        cost(job, job.small, other)
        line += f"{cost(job, LARGER * job.small, other).cpu_s / large.cpu_s:9.2f}"
    return max(time, memory), line


@click.command(help=__doc__)
@click.argument("words", nargs=-1)
@click.option("--against", type=click.Path(exists=True, resolve_path=True, path_type=Path))
def main(words: tuple[str, ...], against: Path | None) -> None:
    found = []
    for job in JOBS:
        if not words or any(word in job.name for word in words):
            found.append(measure(job, against))
            print(found[-1][1], file=sys.stderr)
    titles = f"\n{'job':28}{'large size':>19}{'CPU':>9}{'grew':>6}{'memory':>10}{'grew':>6}"
    print(titles + "  as fast" * bool(against))
    print(*(line for _, line in sorted(found, reverse=True)), sep="\n")
    sys.exit(any(growth > MOST_GROWTH for growth, _ in found))


if __name__ == "__main__":
    main()
