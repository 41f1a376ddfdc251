"""What the Arduino library declares about itself."""

import subprocess
from pathlib import Path

import pytest

FIRMWARE = Path(__file__).parents[2] / "firmware"


def test_the_library_declares_avr_only():
    assert "architectures=avr" in (FIRMWARE / "library.properties").read_text().split()


@pytest.mark.parametrize("name", ["Servos", "SpeedHeading"])
def test_a_sketch_built_for_another_chip_says_that_it_is_for_the_uno_r3(name):
    command = ["gcc", "-E", "-x", "c", FIRMWARE / "examples" / name / f"{name}.ino"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode and "AVR boards such as the Uno R3" in result.stderr.splitlines()[0]
