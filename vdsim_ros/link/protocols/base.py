"""The interface between the supervisor and a protocol."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from enum import Enum
from typing import TYPE_CHECKING, Any, NamedTuple

from vdsim_ros.core.values import nanoseconds
from vdsim_ros.link.health import LinkHealth
from vdsim_ros.link.settings import HardwareSettings
from vdsim_ros.link.wire_faults import Carrier, WireFaults
from vdsim_ros.vehicle.layout import Layout

if TYPE_CHECKING:
    from vdsim_ros.link.emulator.faults import FaultyDevice

HEARTBEAT = nanoseconds(0.02)
"""The longest time for which a protocol goes without a call to `write`."""

Signals = Mapping[str, float]
"""Finite values in SI units, by their names in link/signals.py."""
Traffic = Any
"""What a port reads and writes: bytes or, on a CAN bus, a list of frames. It may be empty."""


class Phase(Enum):
    SEARCHING = "searching"
    DISARMED = "disarmed"
    ARMING = "arming"
    ARMED = "armed"


class LinkSpec(NamedTuple):
    """What a protocol is built from. `layout` names the vehicle's wheels."""

    settings: HardwareSettings
    control_dt: float
    seed: int
    layout: Layout | None = None
    detectors: Sequence[str] = ()  # the names of the object detectors of its vehicle
    assist_timeout_s: float = 0.1


class BoardValues(NamedTuple):
    """An armed board's commands or measured positions.

    `answers` is the stamp of the tick that they answer, and `board_time` is the board's clock in
    nanoseconds. Either is None if it is not known.
    """

    signals: Signals
    answers: int | None
    board_time: int | None


class Protocol(ABC):
    """Turns named signals into bytes or frames and back, and knows whether the board is armed.

    It owns no port and no clock: `now` is the caller's time, in nanoseconds. The constructor takes
    a `LinkSpec`, opens nothing, and raises SettingError if the link cannot work.

    `sends` names the signals that it needs. `fault` says why the board was last disarmed against
    our will, and arming clears it.
    """

    phase: Phase
    fault: str
    quality: LinkHealth
    sends: Collection[str]
    is_congested: Callable[[], bool] = bool
    """Set by the wire: whether the port is behind with what it has been given."""
    has_safe_message = True
    uses_fd = False
    """Whether it sends or expects CAN FD frames."""
    logs_frames = True
    """Whether anybody reads `take_frames`."""
    emulated_in_memory = False
    """Whether its emulated board stays in memory in real time too, and gets no terminal."""
    arms_at_once = True
    """Whether the board confirms arming so soon that an operator's request can wait for that."""

    @property
    def board_name(self) -> str:
        return ""

    @property
    def button_held(self) -> bool:
        """Whether the board reports that its stop button is held."""
        return False

    def start(self) -> None:
        """Called once, before the port is opened. Only from here on may it run a user's code."""
        return

    def confirmations(self) -> Callable[[Traffic], None]:
        """For a CAN port to call with the frames that have left. Only those then count as sent."""
        return lambda frames: None

    def carriers(self) -> list[Carrier]:
        """The messages that a fault can name. With none, the bridge can only freeze signals."""
        return []

    @functools.cached_property
    def wire_faults(self) -> WireFaults:
        return WireFaults()

    def take_frames(self) -> str:
        """The CAN frames since the last call, as lines of a candump log."""
        return ""

    @abstractmethod
    def refusal(self) -> str:
        """Why the board cannot be armed now, or nothing if it can."""

    @abstractmethod
    def arm(self, now: int) -> None:
        """Start to arm, unless there is a `refusal`."""

    @abstractmethod
    def stop(self) -> None:
        """Disarm. The next `write` begins with the safe message."""

    @abstractmethod
    def drop(self, cause: str) -> None:
        """The board is lost: stop, with `cause` as the fault if it was armed, and search again."""

    @abstractmethod
    def submit(self, signals: Signals, stamp: int, now: int) -> bool:
        """Offer one tick's values. If it returns False, they are offered again later."""

    @abstractmethod
    def read(self, traffic: Traffic, now: int) -> Sequence[BoardValues]:
        """Take what the port has read. It returns nothing unless the board is armed."""

    @abstractmethod
    def write(self, now: int) -> Traffic:
        """What to send now. Call it after any other method, and by the time that is `due`."""

    def take_values(self) -> Sequence[BoardValues]:
        """Values that `write` gave rise to, such as the command to brake when the link stops."""
        return ()

    @abstractmethod
    def due(self) -> int:
        """When `write` must next be called."""

    @abstractmethod
    def restart(self) -> None:
        """The simulation was reset, or its time has jumped."""

    @abstractmethod
    def inject(self, cut: bool, corrupt: float) -> None:
        """Apply a scenario's `link_cut` and `link_corrupt` faults."""

    @abstractmethod
    def emulate(self) -> "FaultyDevice":
        """An emulated board that speaks this protocol."""
