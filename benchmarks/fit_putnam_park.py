"""Fit the first half of a real race car's log, and predict the second. Draws the plot in the docs.

    python benchmarks/fit_putnam_park.py LOG.csv [PLOT.png]

The log is the Putnam Park run from linklab-uva/deep-dynamics (GPL-3.0), which is not part of this
repository. Exits with 1 if the held-out error with the steering gain fixed reaches 0.0119 rad/s.
"""

import sys
from pathlib import Path

from vdsim_ros.analysis.fit.logs import Log
from vdsim_ros.analysis.fit.output import write_plot
from vdsim_ros.analysis.fit.vehicle import fit_vehicle

PUBLISHED = {"mass": 790.0, "front": 1.248, "rear": 1.7328}
VARIANTS = {
    "steering gain fixed at 1": {"steer_gain": 1.0},
    "and no sensor lag": {"steer_gain": 1.0, "sensor_lag_s": 0.0},
    "steering gain free": {},
}
PEDALS = {"throttle": "throttle_ped_cmd", "brake": "brake_ped_cmd"}
TARGET = 0.0119


def main() -> int:
    file, (first, *others) = Path(sys.argv[1]), VARIANTS.values()
    fits = [fit_vehicle(Log(file, PEDALS, {"brake": "0.0005"}), PUBLISHED | first)]
    fits += [fit_vehicle(Log(file, {}, {}), PUBLISHED | fixed) for fixed in others]
    for name, fit in zip(VARIANTS, fits, strict=True):
        figures = fit.to_dict()
        print(f"{name}: {figures['fitted_rms']:.4f} fitted, {figures['held_out_rms']:.4f} held out")
        print("  " + ", ".join(f"{key} {value:.4g}" for key, value in fit.solution.values.items()))
        print("".join(f"  warning: {warning}\n" for warning in fit.warnings), end="")
    figures = fits[0].to_dict()
    print(f"{figures['baseline']}: {figures['baseline_rms']:.4f} held out")
    speed = figures["longitudinal"]
    for key in ("fitted_rms", "held_out_rms", "baseline_rms"):
        print(f"speed, {key}: {speed[key]:.2f} m/s")
    print("".join(f"  warning: {warning}\n" for warning in speed["warnings"]), end="")
    if len(sys.argv) > 2:
        write_plot(fits[0], Path(sys.argv[2]))
    return int(figures["held_out_rms"] >= TARGET)


if __name__ == "__main__":
    sys.exit(main())
