"""Decides when a board is armed, and says how the link is doing. It owns no port and no clock."""

from collections.abc import Callable

from vdsim_ros.core.values import ERROR, OK, WARN, Joints, Status, nanoseconds
from vdsim_ros.link.protocols.base import BoardValues, LinkSpec, Phase, Protocol, Signals, Traffic
from vdsim_ros.link.settings import EMULATED

_DISARMED = Phase.DISARMED
_PAUSED = "the simulation is paused, or sends no usable values"


class Supervisor:
    """A real board is armed once for each request. The emulated one is armed whenever it can be.

    The rules are the same for every protocol. `on_values` gets the board's values, only ever while
    it is armed and its answers are fresh, and a foreign controller's full brake when that ends.
    """

    def __init__(
        self,
        spec: LinkSpec,
        protocol: Protocol,
        arm: bool,
        on_values: Callable[[BoardValues], None],
    ) -> None:
        self.protocol = protocol
        self.rejected = 0
        self.port_problem = ""
        self._port_name = spec.settings.port
        self._on_values = on_values
        self._arms_itself = spec.settings.port == EMULATED
        self._arm_requested = arm or self._arms_itself
        self._pause_timeout = nanoseconds(spec.control_dt + spec.settings.pause_timeout_s)
        self._unsent: tuple[Signals, int] | None = None
        self._ticked_at: int | None = None
        self._was_armed = False
        self._stop_reason = ""
        self._inhibition = ""

    @property
    def armed(self) -> bool:
        return self.protocol.phase is Phase.ARMED

    @property
    def failed(self) -> bool:
        """The link was inhibited, or failed while armed, and has not been armed since."""
        return self._was_armed and bool(self.protocol.fault)

    def tick(self, signals: Signals | None, stamp: int, now: int) -> None:
        """Take one tick's values. None stands for malformed ones, which keep nothing armed."""
        if signals is None:
            self.rejected += 1
        else:
            self._unsent, self._ticked_at = (signals, stamp), now

    def arm(self, now: int) -> str:
        """Start to arm, or say why not. A refused request is not remembered."""
        refusal = self.refusal()
        if not refusal and self._paused(now):
            refusal = _PAUSED
        if not refusal:
            self._start_arming(now)
        return refusal

    def disarm(self, why: str) -> None:
        self._arm_requested, self._stop_reason = False, why
        self.protocol.stop()

    def inhibit(self, reason: str) -> None:
        """Disarm as for a failure, and refuse to arm until the reason is withdrawn with ""."""
        self._inhibition = reason
        if reason:
            self._arm_requested = self._arm_requested and self._arms_itself
            self._was_armed, self.protocol.fault = True, reason
            self.protocol.stop()

    def port_failed(self, problem: str) -> None:
        if not self.port_problem:
            self.protocol.quality.errors["port"] += 1
            self.protocol.drop(problem)
        self.port_problem = problem

    def turn(self, traffic: Traffic, now: int) -> Traffic:
        """Take what the port has read, if anything, and return what it should write."""
        protocol = self.protocol
        if traffic:
            for values in protocol.read(traffic, now):
                self._on_values(values)
        if self._arm_requested and not self._arms_itself and protocol.button_held:
            self._arm_requested = False  # letting go of a stop button must never start motion
        if self._paused(now):
            self._unsent = None
            if protocol.phase in (Phase.ARMING, Phase.ARMED):
                self._stop_reason = (
                    f"the simulation stopped for {self._pause_timeout / 1e9:g} s or more"
                )
                protocol.stop()
        elif self._arm_requested and protocol.phase is _DISARMED and not self.refusal():
            self._start_arming(now)
        self._was_armed = self._was_armed or self.armed
        if self._unsent and protocol.submit(*self._unsent, now):
            self._unsent = None
        traffic = protocol.write(now)
        self._was_armed = self._was_armed or self.armed
        for values in protocol.take_values():
            self._on_values(values)
        return traffic

    def _start_arming(self, now: int) -> None:
        self._arm_requested = self._arms_itself
        self.protocol.arm(now)
        self._was_armed = self._was_armed or self.armed

    def refusal(self) -> str:
        """Why the board cannot be armed now, or nothing."""
        return self._inhibition or self.port_problem or self.protocol.refusal()

    def _paused(self, now: int) -> bool:
        return self._ticked_at is None or now - self._ticked_at > self._pause_timeout

    def health(self, stamp: int) -> Joints:
        """The value of `hardware/link`."""
        quality = self.protocol.quality
        numbers = {
            "armed": self.armed,
            "fault": self.failed,
            "round_trip_s": quality.round_trip_s,
            "loss": 1.0 if self.protocol.phase is Phase.SEARCHING else quality.loss,
            "lost_to_board": quality.lost_to_board,
            "lost_from_board": quality.lost_from_board,
            **self.protocol.wire_faults.acted,
        }
        return Joints(stamp, tuple(numbers), tuple(map(float, numbers.values())))

    def status(self, name: str) -> Status:
        quality = self.protocol.quality
        values = {
            "port": self._port_name,
            "state": self.protocol.phase.value,
            "will_arm": int(self._arm_requested or self.protocol.phase is Phase.ARMING),
            "board": self.protocol.board_name,
            **{key: f"{value:.6g}" for key, value in self.health(0).positions().items()},
            "received": quality.received,
            "superseded": quality.superseded,
            "rejected": self.rejected,
            **{f"errors.{cause}": count for cause, count in quality.errors.items()},
        }
        level, message = self.summary()
        return Status(name, level, message, [(key, str(value)) for key, value in values.items()])

    def summary(self) -> tuple[int, str]:
        """A diagnostic level, and what an operator needs to know."""
        protocol = self.protocol
        if self.armed:
            warning = protocol.quality.warning()
            return (WARN, f"armed, but {warning}") if warning else (OK, "armed")
        refusal = self.refusal()
        advice = "call the arm service to arm"
        if protocol.phase is Phase.ARMING:
            advice = "arming"
        elif self._arm_requested:
            advice = "it arms as soon as it can"
        said = dict.fromkeys((protocol.fault or self._stop_reason, refusal or advice))
        booting = protocol.phase is Phase.SEARCHING and not self.port_problem
        level = ERROR if protocol.fault or (refusal and not booting) else WARN
        return level, "disarmed: " + "; ".join(filter(None, said))
