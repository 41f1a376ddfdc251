"""Tyre files beside MFeval.jl: forces under camber, the aligning moment and the relaxation lengths.

python benchmarks/tire_files.py MFEVAL_JULIA_CHECKOUT

It needs `julia` on the path, and no Julia package. The tyres are the checkout's own files of MF 5.2
and MF 6.1. The status is 1 if a difference passes its limit.
"""

import io
import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np

from vdsim_ros import load_tire, tire_forces
from vdsim_ros.vehicle.settings import WheelParams
from vdsim_ros.vehicle.tires.build import file_of, fit_tire

LOADS = (0.5, 1.0, 1.5)  # of the nominal
SLIP_RATIOS = (-0.2, -0.05, 0.0, 0.05, 0.2)
SLIP_ANGLES = (-0.15, -0.03, 0.0, 0.03, 0.15)
CAMBERS = (-0.06, 0.0, 0.06)
LIMITS = {
    "forces, of the load": 1e-3,
    "moment in pure cornering, of its peak": 0.01,
    "moment in combined slip, of its peak": 0.05,
    "relaxation lengths": 0.01,
}
# Mode 221 applies no ranges, takes the tangent of the slip angle, and has no turn slip.
JULIA = """
include(joinpath(ARGS[1], "src", "MFeval.jl"))
tire = MFeval.read_tir(ARGS[2])
for line in eachline(stdin)
    point = MFeval.MFInputs(parse.(Float64, split(line))..., 0.0, 20.0)
    out = MFeval.mfeval(tire, point, MFeval.MFModes(221))
    println(join((out.Fx, out.Fy, out.Mz, out.sigmax, out.sigmay), " "))
end
"""


def mfeval(checkout: Path, file: Path, points: np.ndarray) -> np.ndarray:
    """Fx, Fy, Mz and the two relaxation lengths, for each row of load, slips and camber."""
    lines = "".join(" ".join(map(str, row)) + "\n" for row in points.tolist())
    command = ["julia", "-e", JULIA, "--", str(checkout.absolute()), str(file)]
    done = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True)
    return np.loadtxt(io.StringIO(done.stdout))


def differences(checkout: Path, file: Path) -> list[float]:
    """The largest of each kind, in the order of LIMITS."""
    tire = load_tire(file)
    loads = [share * file_of(tire).formula.nominal_load for share in LOADS]
    points = np.array(list(itertools.product(loads, SLIP_RATIOS, SLIP_ANGLES, CAMBERS)))
    load, ratio, angle, camber = points.T
    theirs, ours = mfeval(checkout, file, points), tire_forces(tire, ratio, angle, load, camber)
    fx, fy, mz, *_ = theirs.T
    moment = np.abs(ours.mz - mz) / np.abs(mz).max()
    rolling = (ratio == 0) & (angle == 0) & (camber == 0)
    fits = [fit_tire(tire, WheelParams(), static) for static in load[rolling]]
    lengths = np.array([(fit.relaxation_x, fit.relaxation_y) for fit in fits])
    return [
        np.abs([(ours.fx - fx) / load, (ours.fy - fy) / load]).max(),
        moment[ratio == 0].max(),
        moment.max(),
        np.abs(lengths / theirs[rolling, 3:] - 1).max(),
    ]


def main(checkout: Path) -> int:
    passed = True
    for version in (52, 61):
        file = checkout / f"test/fixtures/MagicFormula{version}_Parameters.tir"
        print(file.name)
        for (name, limit), found in zip(LIMITS.items(), differences(checkout, file), strict=True):
            print(f"  {name}: {100 * found:.3f} % (limit {100 * limit:g} %)")
            passed &= bool(found <= limit)
    return 0 if passed else 1


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1])))
