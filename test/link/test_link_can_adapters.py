"""python-can's own back ends, over stand-ins for the kernel's socket and for PEAK's driver."""

import contextlib
import errno
import socket
import struct
import time
from unittest import mock

import can
import pytest
from can.interfaces.pcan import basic, pcan
from can.interfaces.socketcan import socketcan
from link_bench import make_bridge, until
from link_descriptions import HARDWARE

from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.core.settings import load
from vdsim_ros.core.values import Joints
from vdsim_ros.link.health import LinkHealth
from vdsim_ros.link.settings import HardwareSettings
from vdsim_ros.link.transports.can_frames import CanFrame
from vdsim_ros.link.transports.can_port import CanPort

FRAME = struct.Struct("=IB3x8s")
ERROR_FLAG, BUS_OFF, BUS_ERROR = 0x20000000, 0x40, 0x80


class RawSocket:
    """A frame from another program comes with MSG_DONTROUTE, and a full queue gives ENOBUFS at once."""

    def __init__(self):
        self._ours, self._theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.sent, self.frame_s, self._empty_at = [], 0.0003, 0.0
        self.fileno, self.setsockopt, self.bind = self._ours.fileno, mock.Mock(), mock.Mock()

    def put(self, can_id, data=b""):
        self._theirs.send(FRAME.pack(can_id, len(data), data))

    def recvmsg(self, size, room):
        stamp = socketcan.RECEIVED_TIMESTAMP_STRUCT.pack(0, 0)
        ancillary = [(socket.SOL_SOCKET, socketcan.constants.SO_TIMESTAMPNS, stamp)]
        return self._ours.recv(size), ancillary, socket.MSG_DONTROUTE, ("vcan0",)

    def send(self, data):
        now = time.monotonic()
        if self._empty_at - now > 9 * self.frame_s:
            raise OSError(errno.ENOBUFS, "No buffer space available")
        self._empty_at = max(self._empty_at, now) + self.frame_s
        self.sent.append(FRAME.unpack(data)[0])
        return len(data)

    def close(self):
        """A port that fails is opened again, and gets this same socket."""

    def end(self):
        self._ours.close()
        self._theirs.close()


@pytest.fixture
def kernel(monkeypatch):
    raw = RawSocket()
    monkeypatch.setattr(socketcan, "create_socket", lambda: raw)
    yield raw
    raw.end()


@contextlib.contextmanager
def opened(name, fd=False, **rates):
    settings = load(HardwareSettings, {**HARDWARE["can"], "port": name, **rates})
    health, confirmed = LinkHealth(["bus", "junk"]), []
    with contextlib.closing(CanPort(settings, fd, health, confirmed.extend)) as port:
        port.health, port.confirmed = health, confirmed
        yield port


def test_another_program_on_this_computer_is_heard(kernel):
    with opened("can:socketcan:vcan0") as port:
        kernel.put(0x123, b"\1\2")
        assert port.read(1.0) == [CanFrame(0x123, b"\1\2")]


def test_more_frames_than_the_queue_holds_all_leave_in_order(kernel):
    kernel.frame_s = 0.002
    with opened("can:socketcan:vcan0") as port:
        port.write([CanFrame(number, b"") for number in range(40)])
        until(lambda: len(port.confirmed) == 40)
        assert kernel.sent == list(range(40))
        assert port.read(0) == []


def test_frames_that_the_bus_never_takes_are_counted_and_end_the_port(kernel):
    kernel.frame_s = 1e3
    with opened("can:socketcan:vcan0") as port:
        port.write([CanFrame(number, b"") for number in range(14)])
        with pytest.raises(RunError, match=r"does not take our frames .*No buffer space"):
            until(lambda: port.read(0.01))
        assert (len(port.confirmed), port.health.lost_to_board) == (10, 4)


def test_a_lost_frame_fails_an_armed_link_and_is_not_recorded_as_sent(kernel):
    kernel.frame_s = 1e3
    owed = {"Position": {"signals": {"Throttle": "throttle"}}}
    hardware = {**HARDWARE["can"], "receive": owed, "port": "can:socketcan:vcan0"}
    bridge = make_bridge(
        **hardware, feedback_timeout_s=5, pause_timeout_s=5, real_time=True, arm=True
    )
    position = bridge.protocol.incoming["Position"].pack([0.0])
    said, stamps = [], iter(range(0, 10**12, 10**8))

    def has_failed():
        kernel.put(position.can_id, position.data)
        bridge.receive("ego/hardware/setpoint", Joints(now := next(stamps), ["throttle"], [0.5]))
        said.extend(bridge.step(now))
        return any(t.endswith("link") and value.positions()["fault"] for t, value in said)

    with contextlib.closing(bridge):
        until(has_failed)
        assert "does not take our frames" in bridge.status()[0].message
    log = "".join(value.data for topic, value in said if topic.endswith("frames"))
    assert (log + bridge.protocol.take_frames()).count(" T\n") == len(kernel.sent) == 10


def test_error_frames_are_counted_and_bus_off_ends_the_port(kernel):
    with opened("can:socketcan:can0") as port:
        kernel.put(ERROR_FLAG | BUS_ERROR, bytes(8))
        assert port.read(1.0) == []
        assert port.health.errors["bus"] == 1
        kernel.put(ERROR_FLAG | BUS_OFF, bytes(8))
        with pytest.raises(RunError, match="bus-off"):
            port.read(1.0)


@pytest.fixture
def peak(monkeypatch):
    driver = mock.Mock()
    for method in (driver.Initialize, driver.InitializeFD, driver.SetValue):
        method.return_value = basic.PCAN_ERROR_OK
    driver.GetValue.return_value = (basic.PCAN_ERROR_OK, b"4.6")
    monkeypatch.setattr(pcan, "PCANBasic", lambda: driver)
    return driver


@pytest.mark.parametrize("bitrate", [250_000, 200_000, 40_000])
def test_a_peak_adapter_gets_the_rate_that_was_asked_for(peak, bitrate):
    with opened("can:pcan:PCAN_USBBUS1", bitrate=bitrate):
        registers = peak.Initialize.call_args.args[1].value
    quanta = 3 + (registers & 0xF) + (registers >> 4 & 7)  # as an SJA1000 reads them
    assert 8e6 / ((registers >> 8 & 0x3F) + 1) / quanta == bitrate


def test_a_peak_adapter_gets_both_rates_of_can_fd(peak):
    with opened("can:pcan:PCAN_USBBUS1", fd=True, data_bitrate=2_000_000):
        text = peak.InitializeFD.call_args.args[1].decode()
    told = {key: int(value) for key, value in (pair.split("=") for pair in text.split(", "))}
    rates = [
        told["f_clock"] / told[f"{part}_brp"] / (1 + told[f"{part}_tseg1"] + told[f"{part}_tseg2"])
        for part in ("nom", "data")
    ]
    assert rates == [500_000, 2_000_000]


def test_a_rate_that_a_peak_adapter_cannot_make_is_refused(peak):
    with (
        pytest.raises(InputError, match="cannot make 950000"),
        opened("can:pcan:x", bitrate=950_000),
    ):
        pass


def test_can_fd_is_refused_where_it_would_be_sent_wrongly(monkeypatch, tmp_path):
    with pytest.raises(InputError, match="serial cannot carry them"):
        opened("can:serial:loop://", fd=True).__enter__()
    monkeypatch.setattr(can, "__version__", "4.5.0")
    with pytest.raises(InputError, match=r"CAN FD needs python-can 4\.6"):
        opened(f"pty:{tmp_path}/bus", fd=True).__enter__()
