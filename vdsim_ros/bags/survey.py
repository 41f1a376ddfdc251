"""Count a bag's messages, rates and gaps in one pass, in memory that does not grow with it."""

import functools
import math
from collections import defaultdict
from typing import Any

from vdsim_ros.bags.decoding import decode
from vdsim_ros.bags.metadata import Channel
from vdsim_ros.bags.reader import Bag
from vdsim_ros.core.values import SECOND

GAP_FACTOR = 2.5  # a silence of this many usual intervals is a gap
_FEWEST_FOR_GAPS = 10
_BINS_PER_OCTAVE = 16


@functools.lru_cache(maxsize=256)
def _bin_of(interval: int) -> int:
    return int(math.log2(interval) * _BINS_PER_OCTAVE)


class TopicFigures:
    """`known` says whether the topic's first message could be decoded."""

    def __init__(self, channel: Channel, stamp: int, known: bool) -> None:
        self.channel, self.known = channel, known
        self.count = self.longest = self.longest_from = 0
        self.first = self.last = stamp
        self._intervals: dict[int, int] = defaultdict(int)

    def add(self, stamp: int) -> None:
        self.count += 1
        if (interval := stamp - self.last) > 0:
            self._intervals[_bin_of(interval)] += 1
            if interval > self.longest:
                self.longest, self.longest_from = interval, self.last
            self.last = stamp
        elif stamp < self.first:
            self.first = stamp

    def gaps(self) -> int:
        """The usual interval is the upper quartile, so that messages in pairs make no gaps."""
        total = sum(self._intervals.values())
        if self.channel.latched or total < _FEWEST_FOR_GAPS:
            return 0
        seen = 0
        for usual in sorted(self._intervals):
            seen += self._intervals[usual]
            if seen >= 0.75 * total:
                break
        limit = usual + math.log2(GAP_FACTOR) * _BINS_PER_OCTAVE
        return sum(count for size, count in self._intervals.items() if size > limit)

    def to_dict(self, start: int) -> dict[str, Any]:
        span, gaps = self.last - self.first, self.gaps()
        return {
            "name": self.channel.name,
            "type": self.channel.type,
            "messages": self.count,
            "rate_hz": (self.count - 1) * SECOND / span if span else None,
            "gaps": gaps,
            "longest_gap_s": self.longest / SECOND if gaps else None,
            "longest_gap_at_s": (self.longest_from - start) / SECOND if gaps else None,
            "latched": self.channel.latched,
        }


class Survey:
    """Give `add` every message. `disorder` is the furthest that a stamp fell behind the newest."""

    def __init__(self, bag: Bag) -> None:
        self.bag = bag
        self.topics: dict[Channel, TopicFigures] = {}
        self.start = self.end = self.disorder = 0

    @classmethod
    def of(cls, bag: Bag) -> "Survey":
        survey = cls(bag)
        for message in bag.messages():
            survey.add(*message)
        return survey

    def add(self, channel: Channel, stamp: int, data: bytes) -> None:
        if (figures := self.topics.get(channel)) is None:
            if not self.topics:
                self.start = self.end = stamp
            known = decode(channel, data) is not None
            figures = self.topics[channel] = TopicFigures(channel, stamp, known)
        figures.add(stamp)
        if stamp >= self.end:
            self.end = stamp
        else:
            self.start, self.disorder = min(self.start, stamp), max(self.disorder, self.end - stamp)

    def to_dict(self) -> dict[str, Any]:
        every = [
            self.topics.get(channel) or TopicFigures(channel, 0, True)
            for _, channel in sorted(self.bag.channels.items())
        ]
        return {
            "files": [file.name for file in self.bag.files],
            "bytes": self.bag.size,
            "start_s": self.start / SECOND,
            "duration_s": (self.end - self.start) / SECOND,
            "messages": sum(figures.count for figures in every),
            "topics": [figures.to_dict(self.start) for figures in every],
            "unknown_types": sorted({f.channel.type for f in every if not f.known}),
            "damage": self.bag.damage,
        }
