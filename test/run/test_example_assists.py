"""The example ABS in its three forms, and the example stability control."""

import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from helpers import failures, vdsim

from vdsim_ros import run_scenario

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples" / "abs"
ROADS = yaml.safe_load((EXAMPLE / "stops.yaml").read_text())["cases"]


def make(folder, form):
    subprocess.run(["make", "-C", folder, f"VDSIM={ROOT}", form], check=True, capture_output=True)


@pytest.fixture(scope="module")
def stops(tmp_path_factory):
    folder = tmp_path_factory.mktemp("abs") / "abs"
    shutil.copytree(EXAMPLE, folder, ignore=shutil.ignore_patterns("build"))
    make(folder, "fmu")
    return folder / "stops.yaml"


@pytest.mark.parametrize("road", ROADS, ids=lambda road: road["road"])
def test_the_abs_passes_where_locked_wheels_slide_further_or_spin(stops, road):
    case = {f"parameters.{key}": value for key, value in road.items()}
    assert run_scenario(stops, case).passed
    locked = failures(
        run_scenario(stops, case | {"controllers.abs.inputs.pedal": "asked_throttle"})
    )
    assert f"{road['road']} distance" in locked
    assert ("keeps its heading" in locked) == (road["road"] == "split")


def test_its_suite_passes_the_audit_and_has_a_margin_on_the_valves_delay(stops):
    audit = vdsim("audit", stops, "--jobs=1")
    assert audit.returncode == 0 and "6 of 6 sabotages" in audit.stdout
    margin = "--margin=vehicles.ego.actuator.brake.dead_time_s=0.01:0.025:0.005"
    search = vdsim("sweep", stops, margin, "--jobs=1", cwd=stops.parent)
    assert search.stdout.strip().endswith("passes up to 0.015 s of brake dead time")


@pytest.mark.parametrize(
    ("form", "program"), [("pty", "build/abs_pty"), ("uno", "build/uno_rig build/abs.elf")]
)
def test_as_a_board_it_stops_where_the_fmu_does(ros, stops, form, program):
    if form == "uno" and not (shutil.which("avr-gcc") and Path("/usr/include/simavr").exists()):
        pytest.skip("needs gcc-avr and libsimavr-dev")
    make(stops.parent, form)
    board = f"--set=vehicles.ego.hardware={(EXAMPLE / 'board.yaml').read_text()}"
    controller = f"--set=controllers.abs={{command: '{program} {{port}}', role: assist}}"
    stack = ros.up(stops, "--virtual-time", "--arm", board, controller)
    assert stack.wait() == 0, stack.log + stack.output
    expected = run_scenario(stops).checks[0].value
    assert stack.result["checks"][0]["value"] == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("gain", [2.6, 4, 6.5])
def test_stability_control_turns_a_failing_sine_with_dwell_into_a_pass(gain):
    harder = {"vehicles.ego.actuator.steer.gain": gain}
    assert "yaw rate after 1 s" in failures(run_scenario("sine_with_dwell", harder))
    control = {"controllers.esc": {"function": "stability:control", "role": "assist"}}
    assert run_scenario("sine_with_dwell", harder | control).passed
