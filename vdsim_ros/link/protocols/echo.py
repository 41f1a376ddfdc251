"""Notices a port that gives back what it is sent, which would pass for a perfect board."""

from collections.abc import Hashable
from typing import Any

from vdsim_ros.link.protocols.base import Signals, Traffic

ECHOES = "the port echoes what it is sent; check that TX is not tied to RX, and that no echo is on"
_PROOF = 5  # different messages in a row; one that stays the same is what a settled servo reports
_LONGEST_BACKLOG = 4096


class EchoWatch:
    """An echo that is not taken for a message does no harm, as on a bus with a single wire."""

    def __init__(self) -> None:
        self._awaited: list[Any] = []
        self._is_echo = False
        self._echoed: set[Hashable] = set()

    def sent(self, traffic: Traffic) -> None:
        self._awaited += traffic
        del self._awaited[:-_LONGEST_BACKLOG]

    def received(self, traffic: Traffic) -> None:
        self._is_echo = self._awaited[: len(traffic)] == list(traffic)
        del self._awaited[: len(traffic) if self._is_echo else None]
        if not self._is_echo:
            self._echoed.clear()

    def is_proven(self, values: Signals) -> bool:
        """Call it with the signals of each message that was found in the traffic last received."""
        if self._is_echo and len(self._echoed) < _PROOF:
            self._echoed.add(tuple(values.values()))
        return len(self._echoed) >= _PROOF
