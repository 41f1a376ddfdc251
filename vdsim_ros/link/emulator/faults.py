"""The ways in which an emulated board can misbehave, whatever protocol it speaks."""

import math
import random
from abc import ABC, abstractmethod

from vdsim_ros.core.seeds import derive_seed
from vdsim_ros.core.values import SECOND, nanoseconds
from vdsim_ros.link.emulator.servo import EmulatedServo
from vdsim_ros.link.protocols.base import Traffic
from vdsim_ros.link.settings import DeviceFaults, DeviceSettings

_INPUT_BUFFER = 4096
_NO_FAULTS = DeviceFaults()


def flip_a_bit(data: bytes, rng: random.Random) -> bytes:
    damaged = bytearray(data)
    damaged[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
    return bytes(damaged)


class FaultyDevice(ABC):
    """The base of the emulated boards. Times are nanoseconds since power-on.

    `nothing` is empty traffic of the protocol's kind: no bytes, or no frames.
    """

    def __init__(self, settings: DeviceSettings, seed: int, nothing: Traffic = b"") -> None:
        self.settings = settings
        self.servos: list[EmulatedServo] = []
        self.booted_at = 0
        self._sensor_rng = random.Random(derive_seed(seed, "sensor"))
        self._fault_rng = random.Random(derive_seed(seed, "faults"))
        self._faults = _NO_FAULTS
        self._nothing = self._unread = self._unsent = nothing
        self._time = self._batch_due = 0
        self._read_allowance = 0.0

    def exchange(self, traffic: Traffic, now: int) -> Traffic:
        """Let time pass until `now`, take the host's traffic, and return the board's."""
        elapsed, self._time = now - self._time, now
        for servo in self.servos:
            servo.advance(now)
        faults = self._switch_faults(now)
        self._unsent = self._unsent + self._answer(self._read(traffic, elapsed), now)
        if now < self._batch_due:
            return self._nothing
        self._batch_due = now + nanoseconds(faults.batch_s) if faults.batch_s else now
        said, self._unsent = self._unsent, self._nothing
        return said

    def due(self) -> int:
        """When the board next has something to say unasked."""
        due = self._report_due()
        return min(due, self._batch_due) if self._unsent else due

    def reboot(self) -> None:
        self.booted_at = self._time

    @abstractmethod
    def _answer(self, traffic: Traffic, now: int) -> Traffic:
        """Run the firmware. What it says must show the faults `silent` and `corrupt`."""

    @abstractmethod
    def _report_due(self) -> int:
        """When the firmware next reports unasked."""

    def _junk(self, count: int) -> Traffic:
        return self._fault_rng.randbytes(count)

    def _apply_faults(self, faults: DeviceFaults) -> None:
        if faults.reboot:
            self.reboot()
        self._unsent = self._unsent + self._junk(faults.junk_bytes)
        for servo in self.servos:
            servo.jammed = faults.jam

    def _measure(self, servo: EmulatedServo) -> float:
        return servo.position + self._sensor_rng.gauss(0.0, self.settings.servo.noise_std)

    def _switch_faults(self, now: int) -> DeviceFaults:
        faults = self.settings.faults
        if not 0 <= now / SECOND - faults.start_s < (faults.duration_s or math.inf):
            faults = _NO_FAULTS
        if faults is not self._faults:
            self._faults = faults
            self._apply_faults(faults)
        return faults

    def _read(self, traffic: Traffic, elapsed: int) -> Traffic:
        if self._faults.silent:
            return self._nothing
        traffic, self._unread = self._unread + (traffic or self._nothing), self._nothing
        if self._faults.read_rate is None:
            return traffic
        allowance = self._read_allowance + self._faults.read_rate * elapsed / SECOND
        count, self._read_allowance = int(allowance), allowance % 1
        self._unread = traffic[count : count + _INPUT_BUFFER]
        return traffic[:count]
