"""The part that joins one vehicle's topics to a board."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Container, Sequence
from typing import TYPE_CHECKING, Any

from vdsim_ros.core import topics
from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.geometry import clamp
from vdsim_ros.core.part import Outbox, Part
from vdsim_ros.core.seeds import derive_seed
from vdsim_ros.core.settings import load
from vdsim_ros.core.topics import Topic
from vdsim_ros.core.values import Joints, Status, Text, nanoseconds
from vdsim_ros.link import signals
from vdsim_ros.link.loops import ActuatorLoop, AssistLoop, ControllerLoop, Reference
from vdsim_ros.link.protocols import make_protocol
from vdsim_ros.link.protocols.base import BoardValues, LinkSpec, Phase
from vdsim_ros.link.readings import SensorReadings
from vdsim_ros.link.settings import EMULATED, HardwareSettings
from vdsim_ros.link.supervisor import Supervisor
from vdsim_ros.link.transports.memory_wire import MemoryWire
from vdsim_ros.link.wire_faults import RECEIVE, SEND, Carrier, WireFault, check_wire_fault
from vdsim_ros.vehicle.layout import Layout

if TYPE_CHECKING:
    from vdsim_ros.link.transports.port_wire import PortWire

_HEALTH_PERIOD = nanoseconds(0.1)
_ARM_WAIT_S = 2.0


class Bridge(Part):
    """In real time a thread serves the port, from `open` or the first step until `close`.

    Otherwise the emulated board is stepped in memory, on simulated time. That of a foreign protocol
    always is. With `slow_start` the first tick may take long, so the board is armed only after it.
    """

    def __init__(
        self,
        vehicle: str,
        settings: HardwareSettings,
        *,
        control_dt: float,
        seed: int,
        real_time: bool,
        arm: bool = False,
        reference: Reference | None = None,
        layout: Layout | None = None,
        detectors: Sequence[str] = (),
        assist_timeout_s: float = 0.1,
        slow_start: bool = False,
    ) -> None:
        self.settings = settings = load(HardwareSettings, settings)
        self.name = f"{vehicle}/bridge"
        self.real_time, self._reference = real_time, reference
        self._slow_start = slow_start and settings.port != EMULATED
        _check(settings, control_dt, real_time)
        own_seed = derive_seed(seed, self.name)
        spec = LinkSpec(settings, control_dt, own_seed, layout, detectors, assist_timeout_s)
        self.protocol = protocol = make_protocol(spec)
        if arm and not protocol.has_safe_message and settings.port != EMULATED:
            raise SettingError("safe", "is required to arm an actuator: it is sent on every stop")
        known = signals.outgoing(settings, layout, detectors)
        wanted = {name: signal for name, signal in known.items() if name in protocol.sends}
        self._readings = SensorReadings(vehicle, wanted, layout)
        self._loop: ActuatorLoop | ControllerLoop
        if settings.mode == "actuator":
            self._loop = ActuatorLoop(vehicle, settings, self._readings)
        elif settings.assists:
            self._loop = AssistLoop(vehicle, self._readings, signals.torque_names(layout))
        elif reference is None and any(one.source == signals.DRIVER for one in wanted.values()):
            problem = "needs a driver with a path, to give target_speed and target_heading"
            raise SettingError("mode", f"`controller` {problem}")
        else:
            torques = signals.torque_names(layout)
            self._loop = ControllerLoop(vehicle, self._readings, reference, torques)
        self._whole: list[Carrier] = []  # what is sent and received, if no message is described
        if not protocol.carriers():
            received = settings.outputs or signals.incoming(settings, layout)
            for way, names in ((SEND, protocol.sends), (RECEIVE, received)):
                self._whole.append(Carrier(way, "", {name: name for name in names}))
        self._health = topics.joints(vehicle, "hardware/link")
        self._fault = topics.joints(vehicle, "hardware/fault")._replace(latched=True)
        self.inputs = tuple(dict.fromkeys((self._loop.input, self._fault, *self._readings.topics)))
        self._frames = Topic(f"{vehicle}/hardware/frames", Text)
        self.outputs = (self._loop.output, self._health, *[self._frames] * settings.uses_can)
        self.clocks = (self._loop.input,)

        self._supervisor = Supervisor(spec, protocol, arm, self._take_values)
        self._mutex = threading.RLock()  # `step` takes it directly, which is quicker
        self._lock = threading.Condition(self._mutex)
        self._resources = contextlib.ExitStack()
        self._wire: PortWire | None = None
        self._memory = None
        if settings.port == EMULATED and (protocol.emulated_in_memory or not real_time):
            self._memory = MemoryWire(self._supervisor, protocol.emulate())
        self._publish: Callable[[Outbox], None] | None = None
        self._outbox: Outbox = []
        self._input: Any = None
        self._now: int | None = None
        self._board_now = 0
        self._health_due = 0
        self._published_state = (Phase.SEARCHING, False, 0)

    def open(self, publish: Callable[[Outbox], None] | None = None) -> None:
        """Open the port. `publish` gets answers as they arrive; or else the next step does."""
        if self._wire or self._memory:
            return
        from vdsim_ros.link.emulator.pty_device import PtyDevice  # these need a POSIX system
        from vdsim_ros.link.transports.opening import open_port
        from vdsim_ros.link.transports.port_wire import PortWire

        self.protocol.start()
        self._publish, port = publish, self.settings.port
        if port == EMULATED:
            board = PtyDevice(self.protocol.emulate())
            port = self._resources.enter_context(contextlib.closing(board)).path
        self._wire = PortWire(
            self._supervisor,
            lambda: open_port(port, self.settings, self.protocol),
            self._lock,
            self._deliver,
        )
        self._resources.callback(self._wire.close)

    def want(self, names: Container[str]) -> None:
        self.protocol.logs_frames = self._frames.name in names

    def receive(self, topic: str, value: Any) -> None:
        if topic == self._loop.input.name:
            self._input = value
        elif topic == self._fault.name:
            self._inject(value)
        else:
            self._readings.take(topic, value)

    def step(self, now: int) -> Outbox:
        self.open()
        with self._mutex:
            if self._memory:
                # The board's time never jumps back, whatever the simulation's does.
                self._board_now += 1000 if self._now is None else max(now - self._now, 0)
                self._memory.wait_until(self._board_now)
            self._now = now
            value, self._input = self._input, None
            if value is not None and (now or not self._slow_start):
                sent = self._loop.signals(value)
                if self._whole and sent is not None:
                    sent = self.protocol.wire_faults.frozen(self._whole[0], sent)
                self._supervisor.tick(sent, value.stamp, self._clock())
            self._send()
            # On a port, frames are published in batches, so that they do not delay the answer.
            if (self._memory or now >= self._health_due) and (
                frames := self.protocol.take_frames()
            ):
                self._outbox.append((self._frames.name, Text(frames)))
            self._deliver(health_due=now >= self._health_due, tick_ends=True)
            outbox, self._outbox = self._outbox, []
        return outbox

    def set_armed(self, armed: bool) -> tuple[bool, str]:
        """Arm or disarm for an operator. Returns whether it worked, and what to tell them."""
        supervisor = self._supervisor
        with self._lock:
            if not armed:
                supervisor.disarm("on request")
                self._send()
                return True, "disarmed"
            if supervisor.armed:
                return True, "armed"
            if refusal := supervisor.arm(self._clock()):
                return False, f"cannot arm: {refusal}"
            self._send()
            protocol = self.protocol
            if protocol.arms_at_once:
                self._lock.wait_for(lambda: protocol.phase is not Phase.ARMING, _ARM_WAIT_S)
            elif protocol.phase is Phase.ARMING:  # waiting here would hold up the setpoints
                return True, "arming: it is armed once the board answers"
            return supervisor.armed, supervisor.summary()[1]

    def inhibit(self, reason: str) -> None:
        """Send the safe frame, report a link failure, and refuse to arm until `inhibit("")`.

        A real board must then be armed again. The emulated one arms itself.
        """
        with self._lock:
            self._supervisor.inhibit(reason)
            self._send()
            self._deliver()

    def check_fault(self, fault: WireFault) -> None:
        """Raises SettingError unless the fault names something that this link carries."""
        check_wire_fault(fault, self._whole or self.protocol.carriers())

    def may_be_booting(self) -> bool:
        """Whether the port is open, and its board has yet to say all that arming needs."""
        with self._lock:
            unheard = self.protocol.phase is Phase.SEARCHING or not self.protocol.quality.received
            return self._wire is not None and unheard

    def refusal(self) -> str:
        """Why the board could not be armed now, or nothing."""
        with self._lock:
            return self._supervisor.refusal()

    def restart(self) -> None:
        with self._lock:
            self._loop.restart()
            self.protocol.restart()
            self.protocol.wire_faults.restart()
            self._outbox, self._now, self._health_due = [], None, 0

    def prepare(self) -> None:
        if prepare := getattr(self._reference, "prepare", None):
            prepare()

    def moved(self, vehicle: str) -> None:
        if self.name == f"{vehicle}/bridge" and (moved := getattr(self._reference, "moved", None)):
            with self._lock:
                moved()

    def status(self) -> list[Status]:
        with self._lock:
            return [self._supervisor.status(self.name)]

    def close(self) -> None:
        """Send the safe frame, then release the port."""
        with self._lock:
            self._publish = None
            self._supervisor.disarm("the run is over")
            self._send()
        self._resources.close()

    def _clock(self) -> int:
        return self._board_now if self._memory else time.monotonic_ns()

    def _send(self) -> None:
        if self._memory:
            self._memory.exchange(self._board_now)
        elif self._wire:
            self._wire.send()

    def _inject(self, fault: Joints) -> None:
        given = {name: value for name, value in fault.positions().items() if math.isfinite(value)}
        with self._lock:
            corrupt = clamp(given.get("corrupt", 0.0), 0.0, 1.0)
            self.protocol.inject(given.get("cut", 0.0) > 0.5, corrupt)
            self.protocol.wire_faults.active = WireFault.among(given)

    def _take_values(self, values: BoardValues) -> None:
        if self._whole and self._supervisor.armed:  # the brake of a link that stops is never frozen
            frozen = self.protocol.wire_faults.frozen(self._whole[1], values.signals)
            values = values if frozen is values.signals else values._replace(signals=frozen)
        if self._now is not None and (answer := self._loop.message(values)) is not None:
            self._outbox.append((self._loop.output.name, answer))

    def _deliver(self, health_due: bool = False, tick_ends: bool = False) -> None:
        """Add `hardware/link` if it is due or the state has changed, and publish if we can.

        Both threads publish from here, under the lock, so messages keep their order.
        """
        if isinstance(loop := self._loop, AssistLoop) and self._now is not None:
            said = loop.presence(self._supervisor.armed, self._now, tick_ends)
            self._outbox += [(loop.output.name, said)] if said is not None else []
        state = (self.protocol.phase, self._supervisor.failed, len(self.protocol.wire_faults.acted))
        if state != self._published_state:
            self._published_state, health_due = state, True
            self._lock.notify_all()
        if health_due and self._now is not None:
            self._health_due = self._now + _HEALTH_PERIOD
            self._outbox.append((self._health.name, self._supervisor.health(self._now)))
        if self._publish and self._outbox:
            outbox, self._outbox = self._outbox, []
            self._publish(outbox)


def _check(settings: HardwareSettings, control_dt: float, real_time: bool) -> None:
    if settings.port != EMULATED and not real_time:
        raise SettingError(
            "port",
            f"must be `{EMULATED}` unless the run is in real time (`vdsim up` without --lockstep)",
            settings.port,
        )
    if settings.feedback_timeout_s < 2 * control_dt:
        raise SettingError(
            "feedback_timeout_s",
            f"must be at least two ticks ({2 * control_dt:g} s)",
            settings.feedback_timeout_s,
        )
