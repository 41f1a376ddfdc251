"""Keep every sample of a stream while there is room, and a bounded number of them after that."""

import math
from array import array
from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np

Item = TypeVar("Item")


class Series:
    """A value against time. Thinning keeps the lowest and highest of each span, so no peak is lost.

    `count` is how many samples it was given.
    """

    def __init__(self) -> None:
        self._times, self._values, self.count = array("d"), array("d"), 0

    def __len__(self) -> int:
        return len(self._times)

    def add(self, time: float, value: float) -> None:
        self._times.append(time)
        self._values.append(value)
        self.count += 1

    def points(self) -> tuple[np.ndarray, np.ndarray]:
        """The times and the values, in the order of time."""
        times, values = np.array(self._times), np.array(self._values)
        order = np.argsort(times, kind="stable")
        return times[order], values[order]

    def thin(self, most: int) -> None:
        if len(self) <= most:
            return
        times, values = self.points()
        spans = ((times - times[0]) / (np.ptp(times) or 1.0) * max(most // 2 - 2, 0)).astype(int)
        order = np.lexsort((values, spans))
        edges = np.flatnonzero(np.diff(spans[order]))
        peaks = order[np.concatenate([[0, -1], edges, edges + 1])]
        kept = np.unique(np.concatenate([peaks, [0, len(times) - 1]]))
        self._times, self._values = array("d", times[kept]), array("d", values[kept])


def fair_share(lengths: Sequence[int], budget: int) -> int:
    """The length to which the longest must be cut for all to fit the budget. Short ones stay whole."""
    for index, length in enumerate(ordered := sorted(lengths)):
        if (share := budget // (len(ordered) - index)) < length:
            return share
        budget -= length
    return max(lengths, default=0)


class Frames(Generic[Item]):
    """Every `stride`-th item of a stream, and its last. The stride doubles when there are too many."""

    def __init__(self, most: int) -> None:
        self._most, self.stride, self.count = max(most, 2), 1, 0
        self._items: list[Item] = []
        self._last: list[Item] = []

    def add(self, item: Item) -> None:
        if self.count % self.stride:
            self._last = [item]
        else:
            self._items.append(item)
            self._last = []
            if len(self._items) > self._most:
                self._last = [item] * (len(self._items) % 2 == 0)
                self._items, self.stride = self._items[::2], 2 * self.stride
        self.count += 1

    def items(self) -> list[Item]:
        return self._items + self._last


def is_finite(row: Sequence[float]) -> bool:
    return math.isfinite(sum(row))
