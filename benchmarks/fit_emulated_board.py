"""How closely the fit recovers the emulated board's servo, over many seeds of its noise.

    python benchmarks/fit_emulated_board.py

Each case is the signal of `vdsim link --arm`, sent through a recorded run at 100 Hz. Exits with 1
if a dead time is off by more than a sample, or a lag by more than 5 %.
"""

import sys
import tempfile
from pathlib import Path

from vdsim_ros.analysis.fit.actuator import fit_actuator
from vdsim_ros.analysis.fit.logs import Log
from vdsim_ros.analysis.runs import run_scenario
from vdsim_ros.link.protocols.vdsim.probe import step_and_chirp

SERVOS = [(0.02, 0.05), (0.047, 0.12), (0.113, 0.25)]  # dead time and lag
SEEDS, NOISE, AMPLITUDE, SECONDS, SAMPLE_S = 8, 0.002, 0.1, 10, 0.01
NAMES = {"command": "/ego/hardware/setpoint:steer", "response": "/ego/hardware/feedback:steer"}


def main() -> int:
    worst_delay = worst_lag = 0.0
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "signal.csv")
        times = [index * SAMPLE_S for index in range(round(SECONDS / SAMPLE_S))]
        rows = [f"{t:.2f},{AMPLITUDE * step_and_chirp(t / SECONDS, SECONDS)}\n" for t in times]
        table.write_text("t,steer\n" + "".join(rows))
        for dead_time, lag in SERVOS:
            servo = {"dead_time_s": dead_time, "lag_tau_s": lag, "noise_std": NOISE}
            ego = {"driver": {"commands": str(table)}, "hardware": {"device": {"servo": servo}}}
            for seed in range(SEEDS):
                bag = Path(folder, f"{dead_time}-{seed}")
                run_scenario({"vehicles": {"ego": ego}}, seed=seed, record=bag)
                found = fit_actuator(Log(bag, NAMES, {}), "steer", {}).solution.values
                worst_delay = max(worst_delay, abs(found["dead_time_s"] - dead_time))
                worst_lag = max(worst_lag, abs(found["tau_s"] / lag - 1))
    print(
        f"worst of {len(SERVOS) * SEEDS}: dead time {worst_delay * 1e3:.2f} ms, lag {worst_lag:.1%}"
    )
    return int(worst_delay > SAMPLE_S or worst_lag > 0.05)


if __name__ == "__main__":
    sys.exit(main())
