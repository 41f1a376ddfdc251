"""Lockstep's bookkeeping: hold a tick's messages until all are in, then give them in one order."""

from collections import Counter
from collections.abc import Container, Iterable
from typing import Any

from vdsim_ros.core.part import Outbox
from vdsim_ros.core.values import Joints
from vdsim_ros.ros.wiring import done_topic


class Barrier:
    """`upstream` names the nodes to wait for, in stepping order. `inputs` are our own topics."""

    def __init__(self, upstream: Iterable[str], inputs: Container[str]) -> None:
        self._nodes = {done_topic(node).name: node for node in upstream}
        self._inputs = inputs
        self.done: dict[str, Joints] = {}
        self._received: Counter[str] = Counter()
        self._held: Outbox = []

    def add(self, topic: str, value: Any, *, counted: bool = True) -> None:
        if topic in self._nodes:
            self.done[self._nodes[topic]] = value
        else:
            self._received[topic] += counted
            self._held.append((topic, value))

    def awaited(self, stamp: int) -> list[str]:
        """The nodes of which something is still missing for this tick."""
        return [node for node in self._nodes.values() if not self._has_all(node, stamp)]

    def release(self) -> Outbox:
        """Each node's messages in the order of sending, nodes in stepping order, and the rest last."""
        rank = {
            topic: index
            for index, node in enumerate(self._nodes.values())
            for topic in self.done[node].names
        }
        held, self._held = self._held, []
        places = [rank.get(topic, len(self._nodes)) for topic, _ in held]
        return [held[index] for index in sorted(range(len(held)), key=places.__getitem__)]

    def _has_all(self, node: str, stamp: int) -> bool:
        done = self.done.get(node)
        if done is None or not done.names or done.stamp != stamp:  # no names: only ready
            return False
        counts = zip(done.names[1:], done.position[1:], strict=True)  # the first is `done` itself
        return all(
            self._received[topic] >= count for topic, count in counts if topic in self._inputs
        )
