"""A bridge, its board and a clock, put together for tests."""

import contextlib
import time

from vdsim_ros.core.settings import load
from vdsim_ros.core.values import Joints, nanoseconds
from vdsim_ros.link.bridge import Bridge
from vdsim_ros.link.emulator.device import Device
from vdsim_ros.link.emulator.pty_device import PtyDevice
from vdsim_ros.link.loops import ActuatorLoop
from vdsim_ros.link.protocols import make_protocol
from vdsim_ros.link.protocols.base import LinkSpec
from vdsim_ros.link.readings import SensorReadings
from vdsim_ros.link.settings import DeviceSettings, HardwareSettings
from vdsim_ros.link.supervisor import Supervisor

SETPOINT, FEEDBACK = "ego/hardware/setpoint", "ego/hardware/feedback"
HEALTH, FAULT = "ego/hardware/link", "ego/hardware/fault"
MILLISECOND = 1_000_000


def make_bridge(*, control_dt=0.01, seed=1, real_time=False, arm=False, reference=None, **settings):
    return Bridge(
        "ego",
        load(HardwareSettings, settings),
        control_dt=control_dt,
        seed=seed,
        real_time=real_time,
        arm=arm,
        reference=reference,
    )


def tick(bridge, now, **setpoint):
    bridge.receive(SETPOINT, Joints(now, tuple(setpoint), tuple(setpoint.values())))
    return bridge.step(now)


def on(topic, outbox):
    return [value for name, value in outbox if name == topic]


def until(condition, seconds=20.0, each=lambda: None):
    """Wait for something that should happen soon. The limit is only there to end a failure."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        each()
        time.sleep(0.005)
    return result


class _SlowDevice(Device):
    def exchange(self, data, now):
        return super().exchange(data, now // 10)

    def due(self):
        return super().due() * 10


def slow_board():
    """A board on a terminal, with its clock at a tenth: a busy computer won't trip its watchdog."""
    settings = load(DeviceSettings, {"servo": {"dead_time_s": 0, "lag_tau_s": 0, "rate_limit": 50}})
    return contextlib.closing(PtyDevice(_SlowDevice(settings)))


class Bench:
    """A supervisor that takes its port for a real one, wired to a board on a clock of our own."""

    def __init__(self, *, control_dt=0.01, arm=True, board=None, **settings):
        self.settings = load(HardwareSettings, {"port": "/dev/bench", **settings})
        self.control_dt = control_dt
        self.device = board or Device(self.settings.device)
        self.now = 0
        self.setpoint = dict.fromkeys(self.settings.channels, 0.1)
        self.feedback = []
        self.written = b""
        self.connect(arm)

    def connect(self, arm):
        """Start the host anew."""
        readings = SensorReadings("ego", {}, None)
        self.loop = ActuatorLoop("ego", self.settings, readings)
        spec = LinkSpec(self.settings, self.control_dt, 1)
        self.host = Supervisor(spec, make_protocol(spec), arm, self._take)
        self.errors = self.host.protocol.quality.errors
        self.incoming = b""

    def _take(self, sample):
        if answer := self.loop.message(sample):
            self.feedback.append(answer)

    def run(self, seconds):
        """Bytes take a millisecond to come back. With no `setpoint`, the simulation is paused."""
        for _ in range(round(seconds * 1000)):
            if self.setpoint and self.now % nanoseconds(self.control_dt) == 0:
                joints = Joints(self.now, tuple(self.setpoint), tuple(self.setpoint.values()))
                self.host.tick(self.loop.signals(joints), self.now, self.now)
            data = self.host.turn(self.incoming, self.now)
            self.written += data
            self.incoming = self.device.exchange(data, self.now)
            self.now += MILLISECOND

    @property
    def message(self):
        return self.host.summary()[1]
