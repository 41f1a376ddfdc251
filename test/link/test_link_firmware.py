"""The firmware beyond the Uno: on a Cortex-M under QEMU, and on a core that it does not know."""

import re
import subprocess

import pytest
from helpers import vdsim
from link_rigs import FIRMWARE, cortex_m_on_pty
from test_link_ros import PATIENT, lap

SKETCHES = [FIRMWARE / "examples" / name / f"{name}.ino" for name in ("Servos", "SpeedHeading")]


@pytest.mark.parametrize("sketch", SKETCHES, ids=lambda path: path.stem)
def test_a_sketch_touches_no_register_and_names_the_cores_that_it_knows(sketch, tmp_path):
    text = sketch.read_text()
    assert {*re.findall(r"#include <(\w+)", text)} <= {"vdsim_link", "vdsim_board", "vdsim_servos"}
    assert not re.search(r"ISR|wdt_|TCCR|volatile", text)
    (tmp_path / "Arduino.h").touch()
    command = ["gcc", "-E", "-x", "c", f"-I{tmp_path}", f"-I{FIRMWARE / 'src'}", sketch]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode
    assert re.search("AVR, ESP32.*RP2040.*STM32 and Teensy", result.stderr)


def test_the_library_on_a_cortex_m_passes_every_check_of_a_board():
    with cortex_m_on_pty(slowness=2) as port:
        done = vdsim("link", port, "--arm", "--duration", "1")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Cortex-M3" in done.stdout
    assert len(re.findall(r"(?m)^ok ", done.stdout)) == 8


def test_the_library_on_a_cortex_m_drives_a_lap(ros):
    with cortex_m_on_pty(slowness=10) as port:
        run = ros.up(lap(ros.folder, "controller", **PATIENT), "--port", port, "--arm")
        assert run.wait() == 0, run.output + run.log
    passed = {check["name"] for check in run.result["checks"] if check["passed"]}
    assert passed == {"ego path_error", "ego arrival", "ego link"}
