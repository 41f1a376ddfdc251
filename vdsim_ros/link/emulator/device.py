"""The emulated board: the protocol, with servos or a controller behind it, and its faults."""

import math
import random
from collections.abc import Sequence

from vdsim_ros.core.seeds import derive_seed
from vdsim_ros.core.values import SECOND, nanoseconds
from vdsim_ros.link.emulator.board import Board
from vdsim_ros.link.emulator.controller import SpeedHeading
from vdsim_ros.link.emulator.servo import Servo
from vdsim_ros.link.protocols.vdsim.protocol import (
    CHANNELS,
    DRIVING,
    HOLD,
    MODES,
    PER_UNIT,
    Channel,
    Info,
    counts,
)
from vdsim_ros.link.settings import DeviceFaults, DeviceSettings
from vdsim_ros.link.transports.noise import Noise

FIRMWARE = (1, 0, 0)
WATCHDOG_MS = 75
_INPUT_BUFFER = 4096
_NO_FAULTS = DeviceFaults()
_TRAVEL = {
    "steer": (-32767, 32767, HOLD),
    "throttle": (0, PER_UNIT, 0),
    "brake": (0, PER_UNIT, PER_UNIT),
    "azimuth": (-32767, 32767, HOLD),
    "elevation": (-32767, 32767, HOLD),
}


class Device:
    """Times are nanoseconds since power-on. A controller always has steer, throttle and brake."""

    def __init__(
        self,
        settings: DeviceSettings,
        mode: str = "actuator",
        channels: Sequence[str] = CHANNELS,
        seed: int = 0,
    ) -> None:
        self.settings = settings
        self._controls = mode == "controller"
        names = DRIVING if self._controls else [name for name in CHANNELS if name in channels]
        listed = tuple(Channel(CHANNELS.index(name), *_TRAVEL[name]) for name in names)
        self._info = Info(0, MODES.index(mode), WATCHDOG_MS, FIRMWARE, "emulated", listed)
        self._sensor_rng = random.Random(derive_seed(seed, "sensor"))
        self._fault_rng = random.Random(derive_seed(seed, "faults"))
        self._noise = Noise(self._fault_rng)
        self._faults = _NO_FAULTS
        self._unread = self._unsent = b""
        self._time = self._batch_due = 0
        self._read_allowance = 0.0
        self.reboot()
        resting = () if self._controls else self.board.outputs
        self.servos = [Servo(settings.servo, output / PER_UNIT) for output in resting]

    def reboot(self) -> None:
        period_us = round(self.settings.report_period_s * 1e6)
        if self._controls:
            self.board = Board(self._info, period_us, control=SpeedHeading())
        else:
            self.board = Board(self._info, period_us, measure=self._measure)
        self.booted_at = self._time

    def exchange(self, data: bytes, now: int) -> bytes:
        """Let time pass until `now`, take the host's bytes, and return the board's."""
        elapsed, self._time = now - self._time, now
        for servo in self.servos:
            servo.advance(now)
        faults = self._switch_faults(now)
        clock_us = (now - self.booted_at) // 1000
        said = self.board.receive(self._read(data, elapsed), clock_us) + self.board.poll(clock_us)
        for servo, output in zip(self.servos, self.board.outputs, strict=False):
            servo.command(output / PER_UNIT, now)
        self._unsent += self._noise.apply(said)
        if now < self._batch_due:
            return b""
        self._batch_due = now + nanoseconds(faults.batch_s)
        said, self._unsent = self._unsent, b""
        return said

    def due(self) -> int:
        """When the board next has something to say unasked."""
        due = self.booted_at + self.board.report_due_us() * 1000
        return min(due, self._batch_due) if self._unsent else due

    def _measure(self, place: int) -> int:
        noise = self._sensor_rng.gauss(0.0, self.settings.servo.noise_std)
        return counts(self.servos[place].position + noise)

    def _switch_faults(self, now: int) -> DeviceFaults:
        faults = self.settings.faults
        if not 0 <= now / SECOND - faults.start_s < (faults.duration_s or math.inf):
            faults = _NO_FAULTS
        if faults is not self._faults:
            self._faults = faults
            if faults.reboot:
                self.reboot()
            self._unsent += self._fault_rng.randbytes(faults.junk_bytes)
            self._noise.cut, self._noise.corrupt = faults.silent, faults.corrupt
            self.board.version = faults.version
            self.board.stop_input(faults.stop_input)
            for servo in self.servos:
                servo.jammed = faults.jam
        return faults

    def _read(self, data: bytes, elapsed: int) -> bytes:
        if self._faults.silent:
            return b""
        data, self._unread = self._unread + data, b""
        if self._faults.read_rate is None:
            return data
        allowance = self._read_allowance + self._faults.read_rate * elapsed / SECOND
        count, self._read_allowance = int(allowance), allowance % 1
        self._unread = data[count : count + _INPUT_BUFFER]
        return data[:count]
