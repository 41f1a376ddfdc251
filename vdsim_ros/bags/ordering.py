"""A bag's messages in the order of their times, whatever order its files hold them in."""

import contextlib
import heapq
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from vdsim_ros.bags.metadata import Channel
from vdsim_ros.bags.reader import Message
from vdsim_ros.core.values import nanoseconds

_MOST_IN_MEMORY = nanoseconds(0.25)


def in_order_of_time(messages: Iterator[Message], disorder: int) -> Iterator[Message]:
    """`disorder` is the furthest that a stamp falls behind an earlier one. Equal times keep their order."""
    if not disorder:
        return messages
    return (
        _sorted_on_disk(messages)
        if disorder > _MOST_IN_MEMORY
        else _sorted_nearby(messages, disorder)
    )


class _Held(NamedTuple):
    stamp: int
    number: int
    message: Message


def _sorted_nearby(messages: Iterator[Message], disorder: int) -> Iterator[Message]:
    """For a small overlap, as between two files of a split bag."""
    held: list[_Held] = []
    for number, message in enumerate(messages):
        _, stamp, _ = message
        heapq.heappush(held, _Held(stamp, number, message))
        while held[0].stamp < stamp - disorder:
            yield heapq.heappop(held).message
    yield from (message for _, _, message in sorted(held))


def _sorted_on_disk(messages: Iterator[Message]) -> Iterator[Message]:
    """For a bag that was not written in the order of time, such as one topic after another."""
    numbers: dict[Channel, int] = {}
    rows = ((numbers.setdefault(c, len(numbers)), stamp, data) for c, stamp, data in messages)
    with contextlib.closing(sqlite3.connect("")) as database:  # a temporary file
        database.execute("CREATE TABLE messages (channel, stamp, data)")
        database.execute("CREATE INDEX by_stamp ON messages (stamp)")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?)", rows)
        channels = list(numbers)
        for number, stamp, data in database.execute("SELECT * FROM messages ORDER BY stamp, rowid"):
            yield channels[number], stamp, data
