import contextlib
import csv
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner
from link_bench import until
from link_rigs import uno_on_pty

from vdsim_ros.cli.link import device, link
from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.core.settings import load
from vdsim_ros.files.outputs import draft_of
from vdsim_ros.link.emulator.board import Board
from vdsim_ros.link.emulator.device import Device
from vdsim_ros.link.emulator.pty_device import PtyDevice
from vdsim_ros.link.protocols.vdsim import probe
from vdsim_ros.link.protocols.vdsim.protocol import BoardState
from vdsim_ros.link.settings import DeviceSettings


def invoke(command, *arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False).output


def served(**faults):
    return contextlib.closing(PtyDevice(Device(load(DeviceSettings, {"faults": faults}))))


@contextlib.contextmanager
def started(name, *arguments):
    program = f"from vdsim_ros.cli.link import {name}; {name}()"
    with subprocess.Popen([sys.executable, "-c", program, *map(str, arguments)]) as process:
        try:
            yield process
        finally:
            process.kill()


def test_link_waits_for_a_boot_and_moves_nothing():
    with served(silent=True, duration_s=2.5) as board:
        output = invoke(link, board.path, "--wait", 20)
        assert board.device.board.state == BoardState.DISARMED
    for words in ("firmware 1.0.0", "version 1", "brake: 0 to 1", "ms median", "loss        0.0%"):
        assert words in output


def test_link_with_arm_logs_a_step_and_a_chirp_from_the_servo_sketch(tmp_path, monkeypatch):
    monkeypatch.setattr(probe, "_QUIET_S", 1.0)  # on a busy computer, simavr's clock runs slow
    with uno_on_pty("actuator", grace_ms=100) as port:
        output = invoke(link, port, "--arm", "--duration", 3, "--log", tmp_path / "log.csv")
    assert "ok          watchdog stops it" in output and "ok          stop is latched" in output
    header, *rows = csv.reader((tmp_path / "log.csv").read_text().splitlines())
    t, command, response = ([float(cell) for cell in column] for column in zip(*rows, strict=True))
    assert header == ["t", "command", "response"]
    assert t[0] == 0 and t == sorted(set(t))
    assert (min(command), max(command)) == (-0.1, 0.1)
    assert min(response) < -0.05 and max(response) > 0.05


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ({"version": 3}, "version 3 and this program speaks version 1"),
        ({"corrupt": 1}, "baud rate"),
        ({"corrupt": 0.3}, "failed these checks: answers every frame"),
        ({"stop_input": True}, "stop button is held"),
    ],
)
def test_link_fails_with_the_cause(faults, message):
    with served(**faults) as board, pytest.raises(RunError, match=message):
        invoke(link, board.path, "--wait", 1, "--arm")


def test_link_moves_no_board_that_lacks_a_watchdog(monkeypatch):
    monkeypatch.setattr(Board, "_check_timeouts", lambda *_: None)
    with served() as board:
        with pytest.raises(RunError, match="watchdog stops it"):
            invoke(link, board.path, "--arm", "--centre", 1)
        until(lambda: board.device.board.state == BoardState.HOST_STOP)
        assert board.device.board.outputs[0] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--log", "x.csv"], "needs --arm"),
        (["--arm", "--channel", "trigger"], "must be one of steer, throttle"),
        (["--arm", "--channel", "brake", "--amplitude", 0.6], "keep brake within 0 to 1"),
        (["--arm", "--log", "."], "cannot be written"),
        (["--arm", "--log", __file__], "is an input"),
        (["--set", "seed=1"], "needs a scenario file"),
    ],
)
def test_link_refuses_bad_options(arguments, message):
    with pytest.raises(InputError, match=message):
        invoke(link, "emulated", *arguments)


def test_a_log_that_cannot_be_finished_leaves_the_earlier_one(tmp_path):
    (log := tmp_path / "log.csv").write_text("earlier")
    with pytest.raises(OSError, match="full"), draft_of(log) as draft:
        draft.write_text("later")
        raise OSError("full")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["int", "term"])
def test_an_interrupted_movement_ends_with_the_safe_frame(number, tmp_path):
    (log := tmp_path / "log.csv").write_text("earlier")
    arguments = "--arm", "--centre", 1, "--log", log, "--force"
    with served() as board, started("link", board.path, *arguments) as process:
        until(lambda: board.device.board.outputs[0] > 0)
        process.send_signal(number)
        assert process.wait(20) != 0 and log.read_text() == "earlier"
        until(lambda: board.device.board.state != BoardState.ARMED)
        assert board.device.board.state == BoardState.HOST_STOP


def test_device_serves_a_controller_at_its_link_and_removes_it(tmp_path):
    path = tmp_path / "board"
    path.symlink_to(tmp_path / "left by a killed board")
    with started("device", "--link", path, "--mode", "controller") as process:
        output = invoke(link, path, "--wait", 20, "--arm", "--duration", 1)
        assert "controller mode" in output and "moved       steer from -0.13" in output
        process.terminate()
        assert process.wait(20) == 0
    assert not path.is_symlink()


def test_device_refuses_bad_settings_and_overwrites_nothing(tmp_path):
    path = tmp_path / "board"
    with pytest.raises(InputError, match=r"servo\.lag_tau: unknown key; did you mean 'lag_tau_s'"):
        invoke(device, "--link", path, "--set", "servo.lag_tau=1")
    with pytest.raises(InputError, match="KEY=VALUE"):
        invoke(device, "--link", path, "--set", "jam")
    path.write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        invoke(device, "--link", path)
    assert path.read_text() == "mine"
