"""Tests a board on a port against the protocol. Only the methods that say so arm it."""

import math
import random
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from vdsim_ros.core.errors import RunError
from vdsim_ros.core.values import SECOND, nanoseconds
from vdsim_ros.link.protocols.base import Phase
from vdsim_ros.link.protocols.vdsim import frames, protocol
from vdsim_ros.link.protocols.vdsim.protocol import (
    CHANNELS,
    BoardReport,
    BoardState,
    ControlInputs,
    Heartbeat,
    Info,
    Setpoint,
)
from vdsim_ros.link.protocols.vdsim.session import BoardSample, HostSession
from vdsim_ros.link.transports.descriptor import DescriptorPort

_TICK = nanoseconds(0.01)
_TIMEOUT_S = 1.0
_QUIET_S = 0.3
_CLOCK_TOLERANCE = 10.0  # wide: it is there to catch a clock that counts milliseconds
_HIGHEST_LOSS = 0.02
_CHIRP_HZ = (0.2, 5.0)


class Finding(NamedTuple):
    name: str
    passed: bool
    detail: str


def step_and_chirp(share: float, seconds: float) -> float:
    """The test signal, from -1 to 1, at this share of its length: two steps, then a chirp."""
    if share < 0.4:
        return (0.0, 1.0, -1.0, 0.0)[int(share * 10)]
    t, length = (share - 0.4) * seconds, 0.6 * seconds
    low, high = _CHIRP_HZ
    return math.sin(math.tau * t * (low + (high - low) * t / (2 * length)))


class Probe:
    """Waits up to `wait_s` for the handshake. Without `channel` it selects all the board's."""

    def __init__(
        self,
        port: DescriptorPort,
        wait_s: float,
        channel: str | None = None,
        names: protocol.Names | None = None,
    ) -> None:
        self._port = port
        self.session = HostSession(
            None, [channel] if channel else CHANNELS, _TIMEOUT_S, random.Random()
        )
        self.session.names = names
        self._run(wait_s, lambda: self.session.phase is Phase.DISARMED)
        if self.session.info is None or self.session.report is None:
            raise RunError(f"{port.name}: {self.session.refusal()} (waited {wait_s:g} s)")
        self.info: Info = self.session.info

    def check_disarmed(self, seconds: float) -> Iterator[Finding]:
        """The rules that can be seen without moving anything."""
        first, started = self._report(), time.monotonic()
        yield Finding("starts disarmed", first.state != BoardState.ARMED, _state_name(first))
        refusal = self.session.refusal()
        yield Finding(
            "can be armed", not refusal, refusal or f"watchdog {self.info.watchdog_ms} ms"
        )
        self._run(seconds)
        counted = ((self._report().clock_us - first.clock_us) & 0xFFFFFFFF) / 1e6
        rate = counted / (time.monotonic() - started)
        steady = 1 / _CLOCK_TOLERANCE < rate < _CLOCK_TOLERANCE
        yield Finding("clock counts microseconds", steady, f"{rate:.3f} times this computer's")
        loss = self.session.quality.loss
        yield Finding("answers every frame", loss <= _HIGHEST_LOSS, f"{loss:.1%} unanswered")
        sequence = (self._report().ack + 0x4000) & 0xFFFF
        damaged = protocol.pack(Heartbeat(), sequence)[:-2] + b"\0"
        damaged += _with_wrong_crc(sequence)
        heard = self._listen(damaged + protocol.pack(Heartbeat(), sequence, frames.VERSION + 1))
        yield Finding("sends heartbeats", len(heard) > 1, f"{len(heard)} in {_QUIET_S} s unasked")
        ignored = all(report.ack != sequence for report in heard)
        yield Finding("ignores bad frames", ignored, "cut short, wrong CRC, other version")

    def check_stops(self) -> Iterator[Finding]:
        """Arms the board twice, and commands nothing."""
        self._arm()
        heard = self._listen(b"")
        tripped = bool(heard) and heard[-1].state == BoardState.WATCHDOG_STOP
        yield Finding("watchdog stops it", tripped, f"after {_QUIET_S} s of silence")
        self._run(_TIMEOUT_S, lambda: self.session.phase is Phase.DISARMED)
        self._arm()
        armed = self._report()
        self.stop()
        self._run(_TIMEOUT_S, lambda: self._report().state != BoardState.ARMED)
        heard = self._listen(protocol.pack(protocol.Arm(armed.session, armed.stops), armed.ack))
        latched = bool(heard) and all(report.state == BoardState.HOST_STOP for report in heard)
        yield Finding("stop is latched", latched, "an old arm request does not undo it")

    def move(self, signal: Callable[[float], float], seconds: float) -> list[tuple[float, ...]]:
        """Arms, and plays `signal(t)` as the selected channel's setpoint or the target heading.

        Returns rows of time on the board's clock, command and response.
        """
        self._arm()
        commands: list[float] = []
        rows: list[tuple[float, ...]] = []
        started = time.monotonic_ns()
        while (elapsed := time.monotonic_ns() - started) < nanoseconds(seconds):
            count = protocol.counts(signal(elapsed / SECOND))
            self.session.offer(self._command(count, elapsed), len(commands))
            commands.append(count / protocol.PER_UNIT)
            for board_time, values, answers in self._run((_TICK - elapsed % _TICK) / SECOND):
                if answers is not None:
                    rows.append((board_time, commands[answers], values[0] / protocol.PER_UNIT))
            if self.session.phase is not Phase.ARMED:
                raise RunError(f"{self._port.name}: {self.session.fault}")
        self.stop()
        first, *_ = rows[0] if rows else (0,)
        return [((stamp - first) / SECOND, sent, measured) for stamp, sent, measured in rows]

    def stop(self) -> None:
        self.session.stop()
        self._port.write(self.session.transmit(time.monotonic_ns()))

    def _command(self, count: int, elapsed: int) -> protocol.Command:
        if self.info.mode_name == "actuator":
            return Setpoint((count,))
        return ControlInputs(0, elapsed // 1000 & 0xFFFFFFFF, 0, 0, 0, 0, target_heading=count)

    def _arm(self) -> None:
        session = self.session
        self._run(_TIMEOUT_S, lambda: session.phase is Phase.DISARMED)
        session.arm(time.monotonic_ns())
        self._run(2 * _TIMEOUT_S, lambda: session.phase is not Phase.ARMING)
        if session.phase is not Phase.ARMED:
            raise RunError(f"{self._port.name}: cannot arm: {session.refusal() or session.fault}")

    def _report(self) -> BoardReport:
        if self.session.report is None:
            raise RunError(f"{self._port.name}: the board stopped answering, or rebooted")
        return self.session.report

    def _run(self, seconds: float, done: Callable[[], bool] = lambda: False) -> list[BoardSample]:
        samples = []
        deadline = time.monotonic_ns() + nanoseconds(seconds)
        while (now := time.monotonic_ns()) < deadline and not done():
            if data := self.session.transmit(now):
                self._port.write(data)
            if data := self._read(min(self.session.due(), deadline) - now):
                samples += self.session.receive(data, time.monotonic_ns())
        return samples

    def _listen(self, data: bytes) -> list[BoardReport]:
        """Write bytes behind the session's back, then keep silent and collect the reports."""
        self._port.write(data)
        heard = b""
        deadline = time.monotonic_ns() + nanoseconds(_QUIET_S)
        while (now := time.monotonic_ns()) < deadline:
            data = self._read(deadline - now)
            self.session.receive(data, time.monotonic_ns())
            heard += data
        messages = map(protocol.unpack, frames.Decoder().feed(heard))
        return [message for message in messages if isinstance(message, BoardReport)]

    def _read(self, wait: int) -> bytes:
        return self._port.read(max(wait, 0) / SECOND)


def _state_name(report: BoardReport) -> str:
    known = {state.value: state.name.lower().replace("_", " ") for state in BoardState}
    return "state: " + known.get(report.state, str(report.state))


def _with_wrong_crc(sequence: int) -> bytes:
    """A heartbeat that is well framed, but bears another one's CRC."""
    frame = bytearray(protocol.pack(Heartbeat(), sequence, frames.VERSION + 1))
    frame[2] = frames.VERSION  # after the zero and the first COBS code
    return bytes(frame)
