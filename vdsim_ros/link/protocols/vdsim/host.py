"""Our own protocol as the bridge uses it: the session, with named signals in place of counts."""

import math
import random
from collections.abc import Sequence

from vdsim_ros.core.errors import InputError, SettingError, suggest
from vdsim_ros.core.geometry import clamp, wrap
from vdsim_ros.core.seeds import derive_seed
from vdsim_ros.core.values import SECOND
from vdsim_ros.link.calibration import Calibration
from vdsim_ros.link.emulator.assist import needs_of_emulated
from vdsim_ros.link.emulator.controller import CommandSource
from vdsim_ros.link.emulator.device import Device
from vdsim_ros.link.protocols.base import BoardValues, LinkSpec, Phase, Protocol, Signals
from vdsim_ros.link.protocols.fields import FLOAT32
from vdsim_ros.link.protocols.gate import SignalGate
from vdsim_ros.link.protocols.vdsim import protocol
from vdsim_ros.link.protocols.vdsim.noise import Noise
from vdsim_ros.link.protocols.vdsim.protocol import (
    HOLD,
    PER_SPEED,
    PER_UNIT,
    PER_YAW_RATE,
    ControlInputs,
    Inputs,
    Names,
    Setpoint,
    counts,
)
from vdsim_ros.link.protocols.vdsim.session import BoardSample, HostSession
from vdsim_ros.link.settings import BITS_PER_BYTE, EMULATED, USABLE_SHARE
from vdsim_ros.link.signals import TIME, check_commands

_CONTROL_INPUTS = ("speed", "heading", "yaw_rate", "target_speed", "target_heading")
_RELEASED = 0.01  # pedal travel


class VdsimProtocol(HostSession, Protocol):
    def __init__(self, spec: LinkSpec) -> None:
        self._settings = settings = spec.settings
        self._spec, self._seed = spec, spec.seed
        names = [] if settings.outputs else settings.wire_channels()
        # A real board may remember the last run's session, so its number must not repeat.
        session_seed = derive_seed(spec.seed, "session") if settings.port == EMULATED else None
        super().__init__(
            settings.mode, names, settings.feedback_timeout_s, random.Random(session_seed)
        )
        self._calibrations = {name: Calibration(getattr(settings, name)) for name in names}
        self._controls = settings.mode == "controller"
        self.sends = _CONTROL_INPUTS if self._controls else names
        self.noise_in = Noise(random.Random(derive_seed(spec.seed, "in")))
        self.noise_out = Noise(random.Random(derive_seed(spec.seed, "out")))
        self._run = 0
        self._signals: Signals = {}
        if settings.outputs:
            self._gate, self.names = SignalGate(spec), Names.of(settings.inputs, settings.outputs)
            self._check_names()
            emulated = ("speed", "heading", *needs_of_emulated(spec)) * (settings.port == EMULATED)
            self.sends = [*settings.inputs, *emulated]
        size = protocol.bytes_per_tick(settings.mode, len(names), self.names)
        needed = math.ceil(size * BITS_PER_BYTE / spec.control_dt / USABLE_SHARE)
        if needed > settings.baud:
            raise SettingError(
                "baud",
                f"must be at least {needed} to carry {size} bytes {1 / spec.control_dt:g} times a "
                "second; raise it or control_dt",
                settings.baud,
            )

    @property
    def board_name(self) -> str:
        info = self.info
        return f"{info.name} {'.'.join(map(str, info.firmware))}" if info else ""

    def refusal(self) -> str:
        return super().refusal() or self._unsafe_pedal()

    def submit(self, signals: Signals, stamp: int, now: int) -> bool:
        if self.phase is not Phase.ARMED:
            return False
        self.offer(self._command(signals, stamp), stamp)
        return True

    def read(self, traffic: bytes, now: int) -> list[BoardValues]:
        found, samples = [], self.receive(self.noise_in.apply(traffic), now)
        if self.names:
            return self._named_outputs(samples)
        for board_time, values, answers in samples:
            signals = {}
            for (name, channel), count in zip(self._calibrations.items(), values, strict=True):
                value = channel.from_board(count / PER_UNIT)
                signals[name] = channel.limit(value) if self._controls else value
            found.append(BoardValues(signals, answers, board_time))
        return found

    def write(self, now: int) -> bytes:
        return self.noise_out.apply(self.transmit(now))

    def restart(self) -> None:
        self._run = (self._run + 1) & 0xFF

    def inject(self, cut: bool, corrupt: float) -> None:
        for noise in (self.noise_in, self.noise_out):
            noise.cut, noise.corrupt = cut, corrupt

    def emulate(self) -> Device:
        settings = self._settings
        if not self.names:
            return Device(settings.device, settings.mode, settings.wire_channels(), self._seed)
        source = CommandSource(self._spec, settings.outputs)

        def compute(inputs: Inputs) -> list[float]:
            told = {**self._signals, **dict(zip(settings.inputs, inputs.values, strict=True))}
            commands = source.commands(told, round(told[TIME] * SECOND))
            return [commands[name] for name in settings.outputs]

        return Device(settings.device, settings.mode, (), self._seed, (self.names, compute))

    def _check_names(self) -> None:
        settings, received = self._settings, self._gate.incoming.keys() - {TIME}
        for key, known in (("inputs", self._gate.outgoing.keys()), ("outputs", received)):
            for name in getattr(settings, key):
                if name not in known:
                    hint = suggest(name, sorted(known))
                    raise SettingError(key, f"'{name}' is not a signal that can go here; {hint}")
        check_commands(settings.outputs, self._spec.layout, "outputs")

    def _named_outputs(self, samples: Sequence[BoardSample]) -> list[BoardValues]:
        found = []
        for board_time, values, answers in samples:
            if answers is not None:
                given = dict(zip(self._settings.outputs, protocol.as_floats(values), strict=True))
                try:
                    found.append(BoardValues(self._gate.from_board(given), answers, board_time))
                except InputError as error:
                    self.quality.errors["content"] += 1
                    self.drop(str(error))
                    return []
        return found

    def _command(self, signals: Signals, stamp: int) -> protocol.Command:
        if self.names:
            self._signals = told = {**signals, TIME: stamp / SECOND}
            values = [clamp(told[name], *FLOAT32[:2]) for name in self._settings.inputs]
            return Inputs(self._run, stamp // 1000 & 0xFFFFFFFF, tuple(values))
        if not self._controls:
            pairs = self._calibrations.items()
            return Setpoint(tuple([counts(one.to_board(signals[name])) for name, one in pairs]))
        return ControlInputs(
            run=self._run,
            time_us=stamp // 1000 & 0xFFFFFFFF,
            speed=counts(signals["speed"], PER_SPEED),
            heading=counts(signals["heading"]),
            yaw_rate=counts(signals["yaw_rate"], PER_YAW_RATE),
            target_speed=counts(signals["target_speed"], PER_SPEED),
            target_heading=counts(wrap(signals["target_heading"])),
        )

    def _unsafe_pedal(self) -> str:
        """The board goes safe in its own units, which a calibration can turn into full throttle."""
        if self._controls or self.info is None:
            return ""
        for name, channel in zip(self.info.channel_names, self.info.channels, strict=True):
            if name in self._calibrations and name in ("throttle", "brake"):
                travel = self._calibrations[name].from_board(channel.safe / PER_UNIT)
                if channel.safe == HOLD or (travel > _RELEASED) != (name == "brake"):
                    result = "holds" if channel.safe == HOLD else f"goes to {max(0.0, travel):g}"
                    return (
                        f"with this calibration the {name} {result} when the board stops; "
                        "correct the calibration, or the safe value in the firmware"
                    )
        return ""
