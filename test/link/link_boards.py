"""Each protocol's board, on a clock that the test owns or on a terminal."""

import contextlib
import re

from link_bench import MILLISECOND
from link_descriptions import HARDWARE

from vdsim_ros.core.settings import load, merge
from vdsim_ros.link.emulator.pty_device import PtyDevice
from vdsim_ros.link.protocols import make_protocol
from vdsim_ros.link.protocols.base import LinkSpec
from vdsim_ros.link.settings import DeviceFaults, HardwareSettings
from vdsim_ros.link.supervisor import Supervisor
from vdsim_ros.link.transports.can_frames import CanFrame

PROTOCOLS = list(HARDWARE)
ACTUATORS = [name for name in PROTOCOLS if name != "vesc"]
FOREIGN = [name for name in PROTOCOLS if name != "vdsim"]
DESCRIBED = ["text", "binary", "can"]
QUICK_SERVO = {"dead_time_s": 0, "lag_tau_s": 0, "rate_limit": 1e3, "noise_std": 0}


def port_of(hardware, path):
    return f"can:slcan:{path}" if "dbc" in hardware else str(path)


def make_link(hardware, control_dt=0.01, layout=None):
    """The protocol for these settings, which takes its port for a real one."""
    settings = load(HardwareSettings, {"port": port_of(hardware, "/dev/bench"), **hardware})
    spec = LinkSpec(settings, control_dt, 1, layout)
    protocol = make_protocol(spec)
    protocol.start()
    return spec, protocol


def make_board(name, control_dt=0.01, **changes):
    """The user's class speaks the text link, so that one's board serves for it."""
    hardware = merge(HARDWARE["text" if name == "class" else name], changes)
    hardware = merge({"device": {"servo": QUICK_SERVO}}, hardware)
    return make_link(hardware, control_dt)[1].emulate()


class Wired:
    """A supervisor on a clock of our own. `board` has `exchange`; without one, use `hear`.

    `signals` go out each tick, and None pauses the simulation. `values` are those passed on.
    """

    def __init__(self, hardware, board=None, *, arm=True, control_dt=0.01, layout=None):
        self._made = (hardware, control_dt, layout)
        self.board, self.now, self._tick = board, 0, round(control_dt * 1e9)
        self.values, self.written = [], []
        self.connect(arm)
        self.signals = {**dict.fromkeys(self.protocol.sends, 0.0), "throttle": 0.5}

    @classmethod
    def speaking(cls, name, *, arm=True, control_dt=0.01, **changes):
        board = make_board(name, control_dt, **changes)
        return cls(merge(HARDWARE[name], changes), board, arm=arm, control_dt=control_dt)

    def connect(self, arm):
        """Start the host anew."""
        spec, self.protocol = make_link(*self._made)
        self.host = Supervisor(spec, self.protocol, arm, self.values.append)
        self.errors, self.incoming = self.protocol.quality.errors, b""

    def run(self, seconds):
        """Traffic takes a millisecond to come back."""
        for _ in range(round(seconds * 1000)):
            if self.signals is not None and self.now % self._tick == 0:
                self.host.tick(self.signals, self.now, self.now)
            sent = self.hear(self.incoming)
            self.incoming = self.board.exchange(sent, self.now) if self.board else b""
            self.now += MILLISECOND
        return self

    def hear(self, traffic):
        """Give the host this traffic now, and return what it sends."""
        if sent := self.host.turn(traffic, self.now):
            self.written.append(sent)
        return sent

    def misbehave(self, **faults):
        self.board.settings.faults = load(DeviceFaults, faults)

    @property
    def throttle(self):
        """Where the board's servo is."""
        return round(self.board.servos[0].position, 6)

    @property
    def message(self):
        return self.host.summary()[1]


class _OnTerminal:
    """A board with its clock at a tenth, so that a busy computer does not trip our own watchdog.

    A CAN board speaks slcan.
    """

    def __init__(self, board, name):
        self._board, self._on_can, self._unfinished = board, name == "can", b""
        self._slowness = 10 if name == "vdsim" else 1

    def due(self):
        return self._board.due() * self._slowness

    def exchange(self, data, now):
        if not self._on_can:
            return self._board.exchange(data, now // self._slowness)
        *lines, self._unfinished = (self._unfinished + data).split(b"\r")
        found = filter(None, (re.fullmatch(rb"t(...).(.*)", line) for line in lines))
        frames = [CanFrame(int(one[1], 16), bytes.fromhex(one[2].decode())) for one in found]
        said = self._board.exchange(frames, now)
        return b"".join(
            b"t%03X%d%s\r" % (f.can_id, len(f.data), f.data.hex().encode()) for f in said
        )


@contextlib.contextmanager
def board_on_terminal(name):
    """Has `path` and `close`, and the emulated board as `board`."""
    board = make_board(name)
    with contextlib.closing(PtyDevice(_OnTerminal(board, name))) as served:
        served.board = board
        yield served
