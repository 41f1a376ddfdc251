"""The bridge in real time, on terminals and sockets."""

import contextlib
import functools
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
import types
from pathlib import Path

import psutil
import pytest
import serial
import serial.rfc2217
from link_bench import FEEDBACK, make_bridge, on, slow_board, tick, until

from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.core.settings import load
from vdsim_ros.link.protocols.vdsim.protocol import BoardState
from vdsim_ros.link.settings import HardwareSettings
from vdsim_ros.link.transports import serial_port
from vdsim_ros.link.transports.serial_port import SerialPort

PATIENT = {"real_time": True, "feedback_timeout_s": 2, "pause_timeout_s": 5}
NOBODY = 65534


@pytest.fixture
def board():
    with slow_board() as served:
        yield served


@contextlib.contextmanager
def running(port, **options):
    with contextlib.closing(make_bridge(port=str(port), **{**PATIENT, **options})) as bridge:
        bridge.open()
        yield bridge


def step(bridge, steer=0.1):
    return on(FEEDBACK, tick(bridge, time.monotonic_ns(), steer=steer))


def steer_to(bridge, angle):
    until(lambda: any(abs(one.position[0] - angle) < 0.01 for one in step(bridge, angle)))


def wait_for(bridge, words):
    until(lambda: words in bridge.status()[0].message, each=lambda: step(bridge))


def test_the_emulated_port_is_a_terminal_in_real_time():
    before = psutil.Process().num_fds(), threading.active_count()
    with running("emulated") as bridge:
        steer_to(bridge, 0.3)
        assert float(dict(bridge.status()[0].values)["round_trip_s"]) > 0
    assert psutil.Process().num_fds() <= before[0] and threading.active_count() <= before[1]


def test_an_operator_arms_and_disarms(board):
    with running(board.path) as bridge:
        wait_for(bridge, "call the arm service")
        assert not step(bridge)
        assert bridge.set_armed(True) == (True, "armed")
        steer_to(bridge, 0.3)
        assert bridge.set_armed(False) == (True, "disarmed")
        until(lambda: board.device.board.state == BoardState.HOST_STOP)


def test_unplugged_then_another_device_behind_the_same_link(tmp_path, monkeypatch):
    link, attempts = tmp_path / "board", []
    monkeypatch.setattr(
        serial_port, "SerialPort", lambda *given: attempts.append(1) or SerialPort(*given)
    )
    with slow_board() as first:
        link.symlink_to(first.path)
        with running(link, arm=True) as bridge:
            steer_to(bridge, 0.2)
            link.unlink()
            first.close()
            wait_for(bridge, "the port is gone")
            unplugged = time.monotonic()
            assert dict(bridge.status()[0].values)["fault"] == "1"
            until(lambda: time.monotonic() > unplugged + 3, each=lambda: step(bridge))
            assert "no such port" in bridge.status()[0].message
            assert 2 <= len(attempts) <= 4 * (time.monotonic() - unplugged) + 3
            held = [os.path.realpath(fd) for fd in Path("/proc/self/fd").iterdir()]
            assert not any(path.startswith(f"{first.path} ") for path in held)
            assert not bridge.set_armed(True)[0]
            with slow_board() as second:
                link.symlink_to(second.path)
                wait_for(bridge, "call the arm service")
                assert second.device.board.state != BoardState.ARMED
                assert bridge.set_armed(True)[0]
                steer_to(bridge, -0.2)


def test_ten_bridges_in_a_row_on_one_port(board):
    for turn in range(10):
        with running(board.path, arm=True) as bridge:
            until(functools.partial(step, bridge, turn / 100))
        until(lambda: board.device.board.state == BoardState.HOST_STOP)
    assert board.device.board.outputs[0] == 900


def test_writing_to_a_peer_that_never_reads_returns():
    master, terminal = os.openpty()
    with contextlib.closing(SerialPort(os.ttyname(terminal), 115200)) as port:
        for _ in range(5000):
            port.write(bytes(100))
    assert 0 < len(os.read(master, 500_000)) < 100_000
    os.close(master)
    os.close(terminal)


def test_a_missing_path_is_named_with_its_remedy(tmp_path):
    with pytest.raises(InputError, match="no such port; plug the board in"):
        make_bridge(port=str(tmp_path / "ttyACM9"), real_time=True).step(0)


def test_what_is_not_a_port_is_refused_untouched(tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("untouched")
    for path in (notes, tmp_path, os.devnull):
        with pytest.raises(InputError, match="is not a serial port; name a device"):
            SerialPort(str(path), 115200)
    assert notes.read_text() == "untouched"


def test_a_forbidden_port_names_the_group_to_join(board):
    os.chmod(board.path, 0)
    user = os.geteuid()
    os.seteuid(user or NOBODY)  # root may open anything
    try:
        with pytest.raises(InputError, match=r"no permission to open it; join the group .*dialout"):
            SerialPort(board.path, 115200)
    finally:
        os.seteuid(user)


@pytest.mark.parametrize("url", ["telepathy://x", "socket://127.0.0.1", "loop://?bad=1"])
def test_a_malformed_url_is_bad_input(url):
    with pytest.raises(InputError, match=r"URL|pyserial"):
        SerialPort(url, 115200)


def test_a_second_bridge_is_told_that_the_port_is_busy(board, tmp_path):
    (tmp_path / "alias").symlink_to(board.path)
    with running(board.path, arm=True) as first:
        steer_to(first, 0.1)
        for name in (board.path, tmp_path / "alias"):
            with pytest.raises(RunError, match="the port is busy"), running(name):
                pass
        steer_to(first, -0.1)
        assert dict(first.status()[0].values)["fault"] == "0"


def test_a_pause_sends_the_safe_frame(board):
    with running(board.path, arm=True, pause_timeout_s=0.5) as bridge:
        steer_to(bridge, 0.1)
        until(lambda: board.device.board.state != BoardState.ARMED)
        assert board.device.board.state == BoardState.HOST_STOP


ARMED_FOR_EVER = """
import contextlib, sys, time
from link_bench import make_bridge, tick
bridge = make_bridge(port=sys.argv[1], real_time=True, arm=True, pause_timeout_s=5)
with contextlib.closing(bridge):
    while True:
        tick(bridge, time.monotonic_ns(), steer=0.1)
        time.sleep(0.01)
"""


def test_the_board_goes_safe_when_the_bridge_is_killed(board):
    command = [sys.executable, "-c", ARMED_FOR_EVER, board.path]
    with subprocess.Popen(command, cwd=Path(__file__).parent) as process:
        try:
            until(lambda: board.device.board.outputs[0] == 1000)
        finally:
            process.send_signal(signal.SIGKILL)
    until(lambda: board.device.board.state == BoardState.WATCHDOG_STOP)


@contextlib.contextmanager
def served_on_loopback(board, scheme):
    """The board behind a TCP port of our own, raw or as RFC 2217."""

    def forward():
        connection, _ = server.accept()
        with connection, contextlib.closing(SerialPort(board.path, 115200)) as port:
            inward = outward = lambda data: [data]
            if scheme == "rfc2217":
                writer = types.SimpleNamespace(write=connection.sendall)
                manager = serial.rfc2217.PortManager(serial.serial_for_url("loop://"), writer)
                inward, outward = manager.filter, manager.escape
            while True:
                if connection in select.select([connection, port], [], [])[0]:
                    if not (data := connection.recv(4096)):
                        return
                    port.write(b"".join(inward(data)))
                else:
                    with contextlib.suppress(ConnectionError):
                        connection.sendall(b"".join(outward(port.read(0))))

    def serve():
        with contextlib.suppress(ConnectionError):
            forward()

    with socket.create_server(("127.0.0.1", 0)) as server:
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        yield f"{scheme}://127.0.0.1:{server.getsockname()[1]}"
        thread.join(10)


@pytest.mark.filterwarnings("ignore::DeprecationWarning:serial")
@pytest.mark.parametrize("scheme", ["socket", "rfc2217"])
def test_a_network_url_works_as_a_port(board, scheme):
    with served_on_loopback(board, scheme) as url, running(url, arm=True) as bridge:
        steer_to(bridge, 0.3)
    assert board.device.board.state == BoardState.HOST_STOP


def test_a_spy_url_sees_the_traffic(board, capsys):
    with running(f"spy://{board.path}?all", arm=True) as bridge:
        steer_to(bridge, 0.3)
    assert {"TX", "RX"} <= set(capsys.readouterr().err.split())


@pytest.mark.parametrize(
    "url", ["spy://none?file=", "SPY://none?raw&%66ile=", "spy://none?fi\tle=", "other://x?log="]
)
def test_a_port_cannot_write_a_file(url, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("untouched")
    with pytest.raises(InputError, match=r"port: (cannot write a file|must be a pyserial URL)"):
        load(HardwareSettings, {"port": f"{url}{notes}"})
    with pytest.raises(InputError):
        SerialPort(f"{url}{notes}", 115200)
    assert notes.read_text() == "untouched"


def test_an_inhibited_board_goes_safe_and_must_be_armed_again(board):
    with running(board.path, arm=True) as bridge:
        steer_to(bridge, 0.3)
        bridge.inhibit("a second plant")
        until(lambda: board.device.board.state == BoardState.HOST_STOP)
        assert bridge.set_armed(True) == (False, "cannot arm: a second plant")
        bridge.inhibit("")
        wait_for(bridge, "call the arm service")
        assert dict(bridge.status()[0].values)["fault"] == "1"
        assert bridge.set_armed(True)[0]


def test_an_inhibition_cancels_a_pending_request_to_arm(board):
    with running(board.path, arm=True) as bridge:
        bridge.inhibit("a second plant")
        bridge.inhibit("")
        wait_for(bridge, "call the arm service")
        assert board.device.board.state != BoardState.ARMED


def test_a_looped_back_port_is_not_taken_for_a_board():
    with running("loop://", arm=True) as bridge:
        wait_for(bridge, "the port echoes what it is sent")
        assert not step(bridge)
