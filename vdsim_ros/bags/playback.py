"""What a replay publishes, and in which order. The node only adds the pace."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Protocol

from vdsim_ros.bags.export import matching
from vdsim_ros.bags.metadata import Channel
from vdsim_ros.bags.ordering import in_order_of_time
from vdsim_ros.bags.reader import Bag, Message
from vdsim_ros.bags.survey import Survey
from vdsim_ros.core import topics, values
from vdsim_ros.core.errors import InputError
from vdsim_ros.messages.names import TYPE_NAMES

_MOVES_HARDWARE = re.compile(r".*/hardware/setpoint")
_STATIC_TRANSFORMS_KEPT = 100


def latched_depth(channel: Channel) -> int:
    """Static transforms come from many publishers, and each one's message counts."""
    return _STATIC_TRANSFORMS_KEPT if channel.name.endswith(topics.TF_STATIC.name) else 1


class Conductor(Protocol):
    """Sees a replay's messages, and sets their pace. `rewound` asks for one more pass."""

    rewound: bool

    def conduct(self, messages: Iterator[Message]) -> Iterator[Message]: ...


class Playback:
    """`channels` are played from the stamp `begin` to `end`. `withheld` names the setpoints.

    `recorded_clock` is the bag's own /clock, if it has one, which no filter of topics removes.
    """

    def __init__(
        self, bag: Bag, start_s: float = 0.0, only: Sequence[str] = (), without: Sequence[str] = ()
    ) -> None:
        survey = Survey.of(bag)
        self.conductor: Conductor | None = None
        self.bag, self._disorder = bag, survey.disorder
        self.begin, self.end = survey.start + values.nanoseconds(start_s), survey.end
        if self.begin > self.end:
            length = (survey.end - survey.start) / values.SECOND
            raise InputError(f"the start must be within the bag's {length:g} s, got {start_s:g}")
        names = {channel.name for channel in survey.topics}
        chosen = (matching(names, only) if only else names) - matching(names, without)
        self.withheld = sorted(filter(_MOVES_HARDWARE.fullmatch, chosen))
        clock = (topics.CLOCK.name, TYPE_NAMES[values.Clock])
        self.recorded_clock = next((c for c in survey.topics if c[:2] == clock), None)
        self.channels = [
            channel
            for channel in survey.topics
            if channel.name in chosen - {*self.withheld, topics.CLOCK.name}
        ]
        if not self.channels:
            why = ": setpoints are never replayed, for they move hardware" if self.withheld else ""
            raise InputError(f"no topic is left to play{why}")

    def messages(self) -> Iterator[Message]:
        """One pass. What latched topics held at `begin` comes first, stamped `begin`."""
        return self.conductor.conduct(self._messages()) if self.conductor else self._messages()

    def _messages(self) -> Iterator[Message]:
        wanted = {*self.channels, self.recorded_clock}
        stream: Iterator[Message] = (
            (channel, stamp, data)
            for channel, stamp, data in self.bag.messages()
            if channel in wanted
        )
        held = {c: deque[bytes](maxlen=latched_depth(c)) for c in self.channels if c.latched}
        opening: list[Message] = []
        stream = in_order_of_time(stream, self._disorder)
        for message in stream:
            channel, stamp, data = message
            if stamp < self.begin and channel in held:
                held[channel].append(data)
            elif stamp >= self.begin:
                opening.append(message)
                if stamp > self.begin or len(opening) > 1000:
                    break
        yield from ((channel, self.begin, data) for channel in held for data in held[channel])
        yield from sorted(opening, key=self._latched_first)
        yield from stream

    def _latched_first(self, message: Message) -> tuple[bool, bool]:
        channel, stamp, _ = message
        return stamp > self.begin, not channel.latched
