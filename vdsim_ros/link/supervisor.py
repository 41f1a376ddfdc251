"""Decides when a board is armed, and says how the link is doing. It owns no port and no clock."""

import random
from collections.abc import Callable

from vdsim_ros.core.seeds import derive_seed
from vdsim_ros.core.values import ERROR, OK, WARN, Joints, Status, nanoseconds
from vdsim_ros.link.loops import Calibration
from vdsim_ros.link.protocols.vdsim.protocol import HOLD, Command, Info
from vdsim_ros.link.protocols.vdsim.session import Phase, Sample, Session
from vdsim_ros.link.settings import EMULATED, HardwareSettings
from vdsim_ros.link.transports.noise import Noise

_HIGH_LOSS = 0.05
_RELEASED = 0.01  # pedal travel
_PAUSED = "the simulation is paused, or sends no usable values"


class Supervisor:
    """A real board is armed once for each request. The emulated one is armed whenever it can be.

    `on_sample` gets the board's values, only ever while it is armed and its answers are fresh.
    """

    def __init__(
        self,
        settings: HardwareSettings,
        control_dt: float,
        seed: int,
        arm: bool,
        on_sample: Callable[[Sample], None],
    ) -> None:
        self.session = Session(
            settings.mode,
            settings.wire_channels(),
            settings.feedback_timeout_s,
            # A real board may remember the last run's session, so its number must not repeat.
            random.Random(derive_seed(seed, "session") if settings.port == EMULATED else None),
        )
        self.noise = tuple(Noise(random.Random(derive_seed(seed, way))) for way in ("in", "out"))
        self.rejected = 0
        self.port_problem = ""
        self._settings = settings
        self._on_sample = on_sample
        self._arms_itself = settings.port == EMULATED
        self._wanted = arm or self._arms_itself
        self._patience = nanoseconds(control_dt + settings.pause_timeout_s)
        self._newest: tuple[Command, int] | None = None
        self._commanded_at: int | None = None
        self._was_armed = False
        self._note = ""
        self._inhibition = ""

    @property
    def armed(self) -> bool:
        return self.session.phase is Phase.ARMED

    @property
    def failed(self) -> bool:
        """The link was inhibited, or failed while armed, and has not been armed since."""
        return self._was_armed and bool(self.session.fault)

    def command(self, command: Command | None, stamp: int, now: int) -> None:
        """Take one tick's command. None stands for a malformed one, which keeps nothing armed."""
        if command is None:
            self.rejected += 1
        else:
            self._newest, self._commanded_at = (command, stamp), now

    def arm(self, now: int) -> str:
        """Start to arm, or say why not. A refused request is not remembered."""
        refusal = self._obstacle()
        if not refusal and self._paused(now):
            refusal = _PAUSED
        if not refusal:
            self._wanted = self._arms_itself
            self.session.arm(now)
        return refusal

    def disarm(self, why: str) -> None:
        self._wanted, self._note = False, why
        self.session.stop()

    def inhibit(self, reason: str) -> None:
        """Disarm as for a failure, and refuse to arm until the reason is withdrawn with ""."""
        self._inhibition = reason
        if reason:
            self._wanted = self._wanted and self._arms_itself
            self._was_armed, self.session.fault = True, reason
            self.session.stop()

    def port_failed(self, problem: str) -> None:
        if not self.port_problem:
            self.session.quality.errors["port"] += 1
            self.session.drop(problem)
        self.port_problem = problem

    def turn(self, data: bytes, now: int) -> bytes:
        """Take the bytes that the port has read, if any, and return those to write."""
        session, (inward, outward) = self.session, self.noise
        if data:
            for sample in session.receive(inward.apply(data), now):
                self._on_sample(sample)
        if self._wanted and not self._arms_itself and session.button_held:
            self._wanted = False  # letting go of a stop button must never start motion
        if self._paused(now):
            self._newest = None
            if session.phase in (Phase.ARMING, Phase.ARMED):
                self._note = f"the simulation stopped for {self._patience / 1e9:g} s or more"
                session.stop()
        elif session.phase is Phase.ARMED:
            self._was_armed = True
            if self._newest:
                session.offer(*self._newest)
                self._newest = None
        elif self._wanted and session.phase is Phase.DISARMED and not self._obstacle():
            session.arm(now)
            self._wanted = self._arms_itself
        return outward.apply(session.transmit(now))

    def _obstacle(self) -> str:
        refusal = self._inhibition or self.port_problem or self.session.refusal()
        info = self.session.info
        return refusal or (_unsafe_pedal(info, self._settings) if info else "")

    def _paused(self, now: int) -> bool:
        return self._commanded_at is None or now - self._commanded_at > self._patience

    def health(self, stamp: int) -> Joints:
        """The value of `hardware/link`."""
        quality = self.session.quality
        numbers = {
            "armed": self.armed,
            "fault": self.failed,
            "round_trip_s": quality.round_trip_s,
            "loss": 1.0 if self.session.phase is Phase.SEARCHING else quality.loss,
            "lost_to_board": quality.lost_to_board,
            "lost_from_board": quality.lost_from_board,
        }
        return Joints(stamp, tuple(numbers), tuple(map(float, numbers.values())))

    def status(self, name: str) -> Status:
        session, quality, info = self.session, self.session.quality, self.session.info
        values = {
            "port": self._settings.port,
            "state": session.phase.value,
            "board": f"{info.name} {'.'.join(map(str, info.firmware))}" if info else "",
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
        session = self.session
        if self.armed:
            warning = session.quality.batching_warning()
            if session.quality.loss > _HIGH_LOSS:
                warning = f"over {_HIGH_LOSS:.0%} of frames are lost; check the cable and ground"
            return (WARN, f"armed, but {warning}") if warning else (OK, "armed")
        obstacle = self._obstacle()
        advice = "it arms as soon as it can" if self._wanted else "call the arm service to arm"
        if session.phase is Phase.ARMING:
            advice = "arming"
        said = dict.fromkeys((session.fault or self._note, obstacle or advice))
        booting = session.phase is Phase.SEARCHING and not self.port_problem
        level = ERROR if session.fault or (obstacle and not booting) else WARN
        return level, "disarmed: " + "; ".join(filter(None, said))


def _unsafe_pedal(info: Info, settings: HardwareSettings) -> str:
    """The board goes safe in its own units, which a calibration can turn into full throttle."""
    used = settings.channels if settings.mode == "actuator" else ()
    for name, channel in zip(info.channel_names, info.channels, strict=True):
        if name in used and name in ("throttle", "brake"):
            travel = Calibration(getattr(settings, name)).from_board(channel.safe)
            if channel.safe == HOLD or (travel > _RELEASED) != (name == "brake"):
                result = "holds" if channel.safe == HOLD else f"goes to {max(0.0, travel):g}"
                return (
                    f"with this calibration the {name} {result} when the board stops; "
                    "correct the calibration, or the safe value in the firmware"
                )
    return ""
