"""`vdsim check` runs nothing, and says what a run would."""

import signal

import pytest
import yaml
from helpers import one_car, vdsim, write_scenario

from vdsim_ros.files.yaml_files import parse_yaml
from vdsim_ros.scenario.loading import load_scenario


def test_check_runs_no_code_and_lists_classes_commands_and_ports(tmp_path):
    (tmp_path / "theirs").mkdir()
    for file in ("theirs/__init__.py", "theirs/stage.py", "rosbags.py", "numba.py"):
        (tmp_path / file).write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (tmp_path / "servo.yaml").write_text("throttle: {user: {class: 'theirs.stage:Stage'}}")
    entry = {"actuator": "servo.yaml", "hardware": {"port": "/dev/ttyACM7"}}
    scenario = one_car(entry, controllers={"mine": {"command": "touch ran\nseed: 5"}})
    done = vdsim("check", write_scenario(tmp_path, scenario))
    assert done.returncode == 0 and not (tmp_path / "ran").exists()
    listed = [line for line in done.stdout.splitlines() if line.startswith("# ")]
    assert [line.split("'")[1].split()[0] for line in listed] == [
        "theirs.stage:Stage",
        "touch",
        "/dev/ttyACM7",
    ]
    assert yaml.safe_load(done.stdout)["seed"] == 0


@pytest.mark.parametrize("key", ["ros.clock_rate_hz", "ros.detail_rate_hz", "duration_s"])
def test_a_number_too_small_to_divide_by_is_refused(key):
    with pytest.raises(ValueError, match=f"{key}: must be at least 1e-12"):
        load_scenario("demo", {key: 1e-320})


def test_a_long_run_of_spaces_is_read_in_linear_time():
    """A quadratic reader would need hours, so a generous limit on CPU time cannot misfire."""
    before = signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail("it is still reading"))
    signal.setitimer(signal.ITIMER_VIRTUAL, 30)
    try:
        assert parse_yaml(f"a: 1 #{' ' * 900_000}x\n", "text") == {"a": 1}
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
