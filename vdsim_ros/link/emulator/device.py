"""The emulated board that speaks our own protocol, with servos or a controller behind it."""

from collections.abc import Sequence

from vdsim_ros.link.emulator.board import Board, Compute
from vdsim_ros.link.emulator.controller import SpeedHeading
from vdsim_ros.link.emulator.faults import FaultyDevice
from vdsim_ros.link.emulator.servo import EmulatedServo
from vdsim_ros.link.protocols.vdsim.noise import Noise
from vdsim_ros.link.protocols.vdsim.protocol import (
    CHANNELS,
    DRIVING,
    HOLD,
    MODES,
    NAMED,
    PER_UNIT,
    ChannelRange,
    Info,
    Names,
    counts,
)
from vdsim_ros.link.settings import DeviceFaults, DeviceSettings

FIRMWARE = (1, 0, 0)
WATCHDOG_MS = 75
_TRAVEL = {
    "steer": (-32767, 32767, HOLD),
    "throttle": (0, PER_UNIT, 0),
    "brake": (0, PER_UNIT, PER_UNIT),
    "azimuth": (-32767, 32767, HOLD),
    "elevation": (-32767, 32767, HOLD),
}


class Device(FaultyDevice):
    """A controller has steer, throttle and brake, unless it has `named` signals and their law."""

    def __init__(
        self,
        settings: DeviceSettings,
        mode: str = "actuator",
        channels: Sequence[str] = CHANNELS,
        seed: int = 0,
        named: tuple[Names, Compute] | None = None,
    ) -> None:
        super().__init__(settings, seed)
        self._controls = mode == "controller"
        names = DRIVING if self._controls else [name for name in CHANNELS if name in channels]
        listed = tuple(ChannelRange(CHANNELS.index(name), *_TRAVEL[name]) for name in names)
        self._info = Info(0, MODES.index(mode), WATCHDOG_MS, FIRMWARE, "emulated", listed)
        self._compute = named and named[1]
        if named:
            self._info = self._info._replace(mode=NAMED, channels=(), names=named[0])
        self._noise = Noise(self._fault_rng)
        self.reboot()
        resting = () if self._controls else self.board.outputs
        self.servos = [EmulatedServo(settings.servo, output / PER_UNIT) for output in resting]

    def reboot(self) -> None:
        period_us = round(self.settings.report_period_s * 1e6)
        if self._compute:
            self.board = Board(self._info, period_us, compute=self._compute)
        elif self._controls:
            self.board = Board(self._info, period_us, control=SpeedHeading())
        else:
            self.board = Board(self._info, period_us, measure=self._measure_counts)
        super().reboot()

    def _answer(self, traffic: bytes, now: int) -> bytes:
        clock_us = (now - self.booted_at) // 1000
        said = self.board.receive(traffic, clock_us) + self.board.poll(clock_us)
        for place, servo in enumerate(self.servos):
            servo.command(self.board.outputs[place] / PER_UNIT, now)
        return self._noise.apply(said)

    def _report_due(self) -> int:
        return self.booted_at + self.board.report_due_us() * 1000

    def _measure_counts(self, place: int) -> int:
        return counts(self._measure(self.servos[place]))

    def _apply_faults(self, faults: DeviceFaults) -> None:
        super()._apply_faults(faults)
        self._noise.cut, self._noise.corrupt = faults.silent, faults.corrupt
        self.board.version = faults.version
        self.board.stop_input(faults.stop_input)
