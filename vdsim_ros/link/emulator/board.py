"""The board's side of the protocol. It behaves as firmware/src/vdsim_link.c does, byte for byte."""

from collections.abc import Callable, Sequence

from vdsim_ros.link.protocols.vdsim import frames, protocol
from vdsim_ros.link.protocols.vdsim.protocol import (
    HOLD,
    Arm,
    BoardReport,
    BoardState,
    ControlInputs,
    Heartbeat,
    Hello,
    Info,
    Inputs,
    Setpoint,
    Stop,
)

Measure = Callable[[int], int]
"""The position of the channel at this place in the board's list."""
Control = Callable[[ControlInputs, int], Sequence[int]]
"""A command for each channel, from readings and the microseconds since the last (0 at first)."""

Compute = Callable[[Inputs], Sequence[float]]
"""The named outputs, from the named inputs."""

_CLOCK_MASK = 0xFFFFFFFF


class Board:
    """Times are microseconds since boot. `outputs` has a value for each of `info.channels`."""

    def __init__(
        self,
        info: Info,
        report_period_us: int,
        measure: Measure | None = None,
        control: Control | None = None,
        compute: Compute | None = None,
    ) -> None:
        self.info = info
        self.version = frames.VERSION
        self.state = BoardState.DISARMED
        self.outputs = [min(max(0, channel.low), channel.high) for channel in info.channels]
        self._report_period_us = report_period_us
        self._measure, self._control, self._compute = measure, control, compute
        self._decoder = frames.Decoder()
        self._selected: list[int] = []
        self._sensors: ControlInputs | None = None
        self._results: tuple[int, ...] = ()
        self._session = self._stops = self._sequence = self._ack = self._lost = 0
        self._heard_us = self._spoke_us = 0
        self._go_safe()

    def receive(self, data: bytes, now_us: int) -> bytes:
        """Take bytes from the host, and answer each good frame with one frame."""
        self._check_timeouts(now_us)
        answers = b""
        for frame in self._decoder.feed(data):
            message = protocol.unpack(frame) if frame.version == self.version else None
            if message is None or not self._accepts(message):
                continue
            self._lost = (self._lost + frames.gap(self._ack, frame.sequence)) & 0xFFFF
            self._ack, self._heard_us = frame.sequence, now_us
            self._execute(message)
            if isinstance(message, Hello):
                answers += self._send(self.info._replace(session=self._session), now_us)
            else:
                answers += self._report(now_us)
        return answers

    def poll(self, now_us: int) -> bytes:
        """Run the watchdog, and report if the board has been silent for its period."""
        self._check_timeouts(now_us)
        return self._report(now_us) if now_us >= self.report_due_us() else b""

    def report_due_us(self) -> int:
        return self._spoke_us + self._report_period_us

    def stop_input(self, held: bool) -> None:
        if held and self.state != BoardState.INPUT_HELD:
            self._stop(BoardState.INPUT_HELD)
        elif not held and self.state == BoardState.INPUT_HELD:
            self.state = BoardState.INPUT_STOP

    def _accepts(self, message: protocol.Message) -> bool:
        names = self.info.names
        if isinstance(message, Setpoint):
            return not (self._control or names) and len(message.values) == len(self._selected)
        if isinstance(message, Inputs):
            return names is not None and len(message.values) == names.inputs
        if isinstance(message, ControlInputs):
            return self._control is not None
        if isinstance(message, Hello):
            return message.session != 0
        return isinstance(message, Heartbeat | Arm | Stop)

    def _execute(self, message: protocol.Message) -> None:
        if isinstance(message, Setpoint):
            if self.state == BoardState.ARMED:
                for slot, place in enumerate(self._selected):
                    self._set(place, message.values[slot])
        elif isinstance(message, ControlInputs):
            if self.state == BoardState.ARMED:
                self._run_controller(message)
        elif isinstance(message, Inputs):
            if self.state == BoardState.ARMED and self._compute:
                self._results = protocol.as_counts(self._compute(message))
        elif isinstance(message, Hello):
            self._open(message)
        elif isinstance(message, Stop):
            self._stop(BoardState.HOST_STOP)
        elif (
            isinstance(message, Arm)
            and self._session
            and (message.session, message.stops) == (self._session, self._stops)
            and self.state != BoardState.INPUT_HELD
        ):
            self.state = BoardState.ARMED

    def _open(self, hello: Hello) -> None:
        if hello.session == self._session:
            return
        if self.state == BoardState.ARMED:
            self._stop(BoardState.HOST_STOP)
        self._session, self._lost = hello.session, 0
        numbers = (channel.number for channel in self.info.channels)
        self._selected = [at for at, number in enumerate(numbers) if hello.channels >> number & 1]

    def _run_controller(self, sensors: ControlInputs) -> None:
        assert self._control
        previous, self._sensors = self._sensors, sensors
        continues = previous is not None and previous.run == sensors.run
        elapsed_us = (sensors.time_us - previous.time_us) if previous and continues else 0
        commands = self._control(sensors, elapsed_us & _CLOCK_MASK)
        for place in self._selected:
            self._set(place, commands[place])

    def _set(self, place: int, value: int) -> None:
        _, low, high, _ = self.info.channels[place]
        self.outputs[place] = low if value < low else high if value > high else value

    def _check_timeouts(self, now_us: int) -> None:
        if (
            self.state == BoardState.ARMED
            and now_us - self._heard_us >= self.info.watchdog_ms * 1000
        ):
            self._stop(BoardState.WATCHDOG_STOP)

    def _stop(self, state: BoardState) -> None:
        if self.state != BoardState.INPUT_HELD:
            self.state = state
        self._stops = (self._stops + 1) & 0xFF
        self._go_safe()

    def _go_safe(self) -> None:
        self._sensors = None
        self._results = (0, 0) * (self.info.names or (0, 0))[1]
        for place, channel in enumerate(self.info.channels):
            if channel.safe != HOLD:
                self._set(place, channel.safe)

    def _report(self, now_us: int) -> bytes:
        values = tuple(map(self._measure or self.outputs.__getitem__, self._selected))
        values += self._results
        clock_us = now_us & _CLOCK_MASK
        return self._send(
            BoardReport(
                self._session, clock_us, self._ack, self._lost, self.state, self._stops, values
            ),
            now_us,
        )

    def _send(self, message: Info | BoardReport, now_us: int) -> bytes:
        self._sequence += 1
        self._spoke_us = now_us
        return protocol.pack(message, self._sequence, self.version)
