"""What an FMU costs beside the same law as a function, in CPU time with that of its own process.

python benchmarks/fmu.py
"""

import resource
import statistics
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from vdsim_ros import run_scenario

ROUNDS, MOST = 9, 1.3
EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "abs" / "fmu"
DESCRIPTION = """<fmiModelDescription fmiVersion="2.0" modelName="law" guid="law">
<CoSimulation modelIdentifier="law"><SourceFiles><File name="law.c"/></SourceFiles></CoSimulation>
<ModelVariables>
<ScalarVariable name="v" valueReference="0" causality="input"><Real start="0"/></ScalarVariable>
<ScalarVariable name="pedal" valueReference="1" causality="output"><Real/></ScalarVariable>
<ScalarVariable name="angle" valueReference="2" causality="output"><Real/></ScalarVariable>
</ModelVariables><ModelStructure/></fmiModelDescription>"""
SOURCE = """#define VARIABLES 3
#include "plain_fmu.h"
static void begin(double *x) { (void)x; }
static void step(double *x, double dt) { x[1] = 0.1 * (10 - x[0]), x[2] = 0.02; }
"""


def law(car: Any) -> dict[str, float]:
    return {"throttle": 0.1 * (10 - car.vx), "steer": 0.02}


def cpu() -> float:
    uses = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(use.ru_utime + use.ru_stime for use in uses)


def ratio(scenario: dict[str, Any]) -> float:
    start = cpu()
    as_fmu, middle = run_scenario(scenario), cpu()
    as_function, end = run_scenario(scenario, controller=law), cpu()
    assert as_fmu.passed and as_fmu.fingerprint == as_function.fingerprint
    return (middle - start) / (end - middle)


def main(folder: Path) -> bool:
    with zipfile.ZipFile(folder / "law.fmu", "w") as fmu:
        fmu.writestr("modelDescription.xml", DESCRIPTION)
        fmu.writestr("sources/law.c", SOURCE)
        fmu.write(EXAMPLE / "plain_fmu.h", "sources/plain_fmu.h")
    mapping = {"inputs": {"v": "speed"}, "outputs": {"pedal": "throttle", "angle": "steer"}}
    controllers = {"law": {"fmu": folder / "law.fmu", "period_s": 0.01, **mapping}}
    ratios = []
    for duration_s in (60, 3):
        scenario = {"duration_s": duration_s, "vehicles": {"ego": {}}, "controllers": controllers}
        ratio(scenario)  # which compiles
        ratios.append(statistics.median(ratio(scenario) for _ in range(ROUNDS)))
        print(f"{duration_s} s at 100 Hz: {ratios[-1]:.2f} times the function")
    print(f"The long run may cost {MOST} times.")
    return ratios[0] <= MOST


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        sys.exit(not main(Path(place)))
