"""Whole commands beside those of an earlier release, in CPU time, with their start included.

python benchmarks/release.py CHECKOUT record     `vdsim run demo --record`
python benchmarks/release.py CHECKOUT resume     a finished sweep of 1,000 runs, resumed
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = str(Path(__file__).resolve().parents[1])
SWEEP = ("sweep", "demo", "--seeds=1000", "--set=duration_s=0.01", "--jobs=1", "--json")


def cpu_seconds(package: str, folder: Path, *arguments: str) -> float:
    folder.mkdir(exist_ok=True)
    settings = {"PYTHONPATH": package, "OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}
    settings["PYTHONPYCACHEPREFIX"] = str(folder.parent / "bytecode")  # as after an install
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        [sys.executable, "-m", "vdsim_ros.cli", *arguments],
        cwd=folder,
        env=os.environ | settings,
        capture_output=True,
    )
    if not done.stdout:  # a failed check is no matter here
        sys.exit(done.stderr.decode())
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(checkout: str, what: str) -> bool:
    """The first round fills the caches, and for `resume` it runs the sweep."""
    packages = {"old": str(Path(checkout).resolve()), "new": HERE}
    rounds = []
    with tempfile.TemporaryDirectory() as top:
        for turn in range(16 if what == "record" else 2):
            given = (
                ("run", "demo", f"--record=bag{turn}") if what == "record" else (*SWEEP, "--out=a")
            )
            rounds.append([cpu_seconds(p, Path(top, name), *given) for name, p in packages.items()])
    old, new = map(statistics.median, zip(*rounds[1:], strict=True))
    ratio = statistics.median(new / old for old, new in rounds[1:])  # the machine's pace drifts
    print(f"{what}: {new:.2f} s, and {old:.2f} s in the release: {ratio:.3f} (at most 0.5)")
    return ratio <= 0.5


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[2] not in ("record", "resume"):
        sys.exit(__doc__)
    sys.exit(not main(*sys.argv[1:]))
