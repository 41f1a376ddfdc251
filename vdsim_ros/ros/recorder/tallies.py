"""Count the messages that never arrived, from what each node says that it has sent.

This needs no message numbers, which Humble and Cyclone DDS do not give, and it sees a loss at the
very end too. Topics overtake each other, so a tally is held against the messages sent before it.
"""

import time
from collections import defaultdict, deque
from collections.abc import Mapping

import attr

from vdsim_ros.core.values import Joints

_UNDER_WAY_S = 0.3  # how long a message may lag behind the tally that counts it


@attr.define
class _Account:
    """`got` counts the messages sent up to the wall time `until`, and `later` has the others' times.

    `unheard` is how many were sent before we listened, once that is known.
    """

    until: int = 0
    got: int = 0
    later: list[int] = attr.Factory(list)
    due: int = 0
    unheard: int | None = None

    def settle(self, count: int, sent: int, listening: bool) -> None:
        later = [moment for moment in self.later if moment > sent]
        self.got += len(self.later) - len(later)
        self.until, self.later, self.due = sent, later, count
        if self.unheard is None and (listening or self.got):
            self.unheard = count - self.got


class Tallies:
    """`makers` maps each topic to its node. `awaited` says that the run waits for the recorder."""

    def __init__(self, makers: Mapping[str, str], awaited: bool) -> None:
        self.silent = set(makers.values())
        self._makers, self._awaited = makers, awaited
        self._accounts: dict[str, _Account] = defaultdict(_Account)
        self._held: deque[tuple[float, str, Joints, int]] = deque()

    def add_message(self, topic: str, sent: int) -> None:
        if topic in self._makers:
            account = self._accounts[topic]
            if sent <= account.until:
                account.got += 1
            else:
                account.later.append(sent)

    def add_tally(self, node: str, tally: Joints, sent: int) -> None:
        self.silent.discard(node)
        self._held.append((time.monotonic() + _UNDER_WAY_S, node, tally, sent))

    def lost(self) -> dict[str, int]:
        """For each topic, by the tallies whose messages have had time to come."""
        while self._held and self._held[0][0] <= time.monotonic():
            _, node, tally, sent = self._held.popleft()
            for topic, count in tally.positions().items():
                if self._makers.get(topic) == node:
                    self._accounts[topic].settle(
                        int(count), sent, self._awaited and not tally.stamp
                    )
        return {
            topic: max(account.due - account.unheard - account.got, 0)
            for topic, account in self._accounts.items()
            if account.unheard is not None
        }
