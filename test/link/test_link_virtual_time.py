"""A real Uno binary, under simavr, on the virtual clock."""

from link_rigs import FIRMWARE, sketch, uno_program


def test_the_plain_sketch_drives_alike_each_time(ros):
    run = ros.up(
        FIRMWARE.parent / "examples/links/plain_lines.yaml",
        *["--virtual-time", "--port=pty:uno", "--arm", "--repeat=2", "--duration=2"],
        f"--set=controllers={{uno: {{command: '{uno_program()} {sketch('plain')} {{port}}'}}}}",
        "--set=checks=[{type: speed, min: 1, after_s: 1.9}]",
    )
    assert run.wait() == 0, run.log + run.output
    assert run.result["checks"][-1]["message"] == "all 2 runs were alike, to the bit"
