"""What every kind of port does."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypeVar

from vdsim_ros.core.errors import InputError
from vdsim_ros.link.protocols.base import Traffic

T = TypeVar("T")
_APPEAR_POLL_S = 0.1


class PortMissing(InputError):
    """The path does not exist, or not yet."""


class LinkPort(ABC):
    """Opening one raises InputError if its name cannot work, and RunError if it is busy or fails.

    `can_go_stale` says whether opening it again may bring a silent board back.
    """

    name: str
    can_go_stale = True

    @abstractmethod
    def read(self, timeout_s: float) -> Traffic:
        """What has arrived, after waiting this long for anything. RunError if the port is gone."""

    @abstractmethod
    def write(self, traffic: Traffic) -> None:
        """Send without blocking. What does not fit is dropped."""

    @abstractmethod
    def is_congested(self) -> bool:
        """Whether so much is waiting to be sent that a new tick's values should be skipped."""

    @abstractmethod
    def close(self) -> None:
        """Release the port, after giving what was written a moment to leave."""


def wait_for_port(open_port: Callable[[], T], seconds: float) -> T:
    """Open a port whose path may take this long to appear, as a USB board's does after a reset."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return open_port()
        except PortMissing:
            if time.monotonic() >= deadline:
                raise
        time.sleep(_APPEAR_POLL_S)
