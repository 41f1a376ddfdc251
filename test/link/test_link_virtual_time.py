"""Programs on a terminal, such as an Uno's binary under simavr, on the virtual clock."""

import pytest
from helpers import one_car
from link_rigs import FIRMWARE, sketch, uno_program

# It looks at its port only every 40 ms, is slow to be enabled, and may fall silent.
SERVO = """import os, sys, time
port, heard = os.open(sys.argv[1], os.O_RDWR | os.O_NONBLOCK), b""
while True:
    time.sleep(0.04)
    try:
        heard += os.read(port, 4096)
    except BlockingIOError:
        pass
    with open("heard", "ab") as file:
        file.write(heard[file.tell():])
    if (count := heard.count(b"P")) < int(sys.argv[2]):
        os.write(port, b"A 0\\n" + b"READY\\n" * (count > 70))
"""


def test_the_plain_sketch_drives_alike_each_time(ros):
    run = ros.up(
        FIRMWARE.parent / "examples/links/plain_lines.yaml",
        *["--virtual-time", "--port=pty:uno", "--arm", "--repeat=2", "--duration=2"],
        f"--set=controllers={{uno: {{command: '{uno_program()} {sketch('plain')} {{port}}'}}}}",
        "--set=checks=[{type: speed, min: 1, after_s: 1.9}]",
    )
    assert run.wait() == 0, run.log + run.output
    assert run.result["checks"][-1]["message"] == "all 2 runs were alike, to the bit"


@pytest.mark.parametrize("dies", [False, True])
def test_a_program_reads_the_safe_message_and_the_log_says_why_its_link_failed(ros, dies):
    (ros.folder / "servo.py").write_text(SERVO)
    hardware = {
        "port": "pty:servo",
        "protocol": "text",
        "mode": "actuator",
        "channels": ["steer"],
        "arm": {"on": {"line": "ON"}},
        "safe": {"off": {"line": "OFF"}},
        "send": {"move": {"line": "P {steer}"}},
        "receive": {"at": {"line": "A {steer}"}, "ready": {"line": "READY", "reply_to": "on"}},
    }
    command = f"{{python}} servo.py {{port}} {100 if dies else 999}"
    controllers = {"servo": {"command": command, "role": "observe"}}
    scenario = one_car({"hardware": hardware}, duration_s=2, controllers=controllers)
    run = ros.up(scenario, "--virtual-time", "--arm")
    assert run.wait() == dies, run.log + run.output
    assert (ros.folder / "heard").read_text().endswith("OFF\n")
    assert ("no good `" in run.log) == dies
