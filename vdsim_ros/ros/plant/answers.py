"""Lockstep with the user's nodes: which of them owe a command for this tick, and whose a command is.

A node with `reads` owes one command, of any stamp, for each message on that topic. One without
answers each `odom`, and bears its stamp or that of the node's own simulated clock.
"""

from collections import Counter
from typing import Any

from vdsim_ros.core import topics
from vdsim_ros.core.errors import RunError
from vdsim_ros.core.part import Outbox
from vdsim_ros.core.values import SECOND, nanoseconds
from vdsim_ros.plant.gaps import command_names
from vdsim_ros.ros.wiring import Wiring

CURE = "; --virtual-time, in place of lockstep, repeats any stack as it is"
_CLOCK_LAG = 10  # ticks by which a node's clock may be behind the message that it is answering
_TIMER_SETTLE_S = 0.01
_STAMP_ADVICE = "lockstep needs each command stamped as the `odom` that it answers, or else `reads`"


class Answers:
    """`reads` maps each node to our name of the topic that it answers."""

    def __init__(self, wiring: Wiring, reads: dict[str, str]) -> None:
        self._makers, self._dt, self._reads = wiring.makers, wiring.setup.dt, reads
        self._names = wiring.setup.names
        self._controllers = wiring.controllers()
        self._periods = {
            name: nanoseconds(controller.period_s or 0.0) or self._dt
            for name, controller in self._controllers.items()
        }
        self._owed: Counter[str] = Counter()
        self._read: Counter[str] = Counter()
        self._clock = self._now = 0
        self._open = False

    def open_tick(self, now: int, outbox: Outbox) -> tuple[set[str], float]:
        """Returns the topics to publish last, and for how many seconds to hold them back."""
        self._now, self._open = now, True
        published = Counter(topic for topic, _ in outbox)
        before, self._clock = self._clock, now if published[topics.CLOCK.name] else self._clock
        last: set[str] = set()
        settle_s = 0.0
        for name, controller in self._controllers.items():
            topic, period = self._reads[name], self._periods[name]
            if timer := topic == topics.CLOCK.name:
                count = int(self._clock // period > before // period)
            else:
                count = published[topic] if controller.reads else 1
                count *= now % period == 0
            self._read[name] += count
            self._owed[name] = min(count, max(self._read[name] - controller.warm_up, 0))
            if count and controller.reads:
                own_s = (
                    _TIMER_SETTLE_S * timer if controller.settle_s is None else controller.settle_s
                )
                last, settle_s = last | {topic}, max(settle_s, own_s)
        return last, settle_s

    def awaited(self) -> list[str]:
        return [name for name, count in self._owed.items() if count]

    def explain(self) -> str:
        """What each awaited node has yet to do."""
        lines = []
        for name in self.awaited():
            controller, topic = self._controllers[name], self._names.topic(self._reads[name])
            lines.append(
                f"; {name} owes a command for {controller.vehicle} after this tick's {topic}"
            )
            if controller.reads and self._read[name] == controller.warm_up + 1:
                lines.append(f" (if it lets the first pass, set controllers.{name}.warm_up)")
        return "".join(lines)

    def sender(self, topic: str, value: Any) -> str | None:
        """The user's node that this command is from, if it is from one."""
        vehicle, _, leaf = topic.partition("/")
        for name, controller in self._controllers.items() if leaf != "cmd/assist" else ():
            answers = controller.answers
            told = answers in command_names(leaf, value) if answers else topic not in self._makers
            if controller.vehicle == vehicle and told:
                return name
        return None

    def take(self, topic: str, value: Any, sender: str | None) -> str | None:
        """None if the command counts for this tick, or else why not. An empty reason drops it quietly."""
        if not self._open:
            return ""
        if not (sender and self._controllers[sender].reads):
            stamp = getattr(value, "stamp", None)
            if (reason := self._check_stamp(stamp, sender)) is not None:
                return reason
            if not sender:
                known = topic in self._makers
                return (
                    None
                    if known
                    else "no entry of `controllers` has this vehicle, and `answers` among its names"
                )
        if not self._owed[sender]:
            raise RunError(  # which of the two counts would depend on their timing
                f"{sender} sent more than one command for the tick at {self._now / SECOND:g} s, or "
                f"one that answers no {self._names.topic(self._reads[sender])}; in lockstep, send one "
                f"message for each, and use no wall-clock timer{CURE}"
            )
        self._owed[sender] -= 1
        return None

    def _check_stamp(self, stamp: int | None, sender: str | None) -> str | None:
        now, period = self._now, self._periods[sender] if sender else 0
        if stamp is None or (stamp == 0 and now > _CLOCK_LAG * self._dt):
            return _STAMP_ADVICE
        if period and stamp <= now and stamp % period:
            return ""  # it answered a tick that is not its own, and may or may not be in time
        if period and stamp < now and (period > self._dt or stamp < now - _CLOCK_LAG * self._dt):
            raise RunError(
                f"{sender} sent more than one command for the tick at {stamp / SECOND:g} s{CURE}"
            )
        if stamp > now or (stamp < now and not sender):
            given, tick = stamp / SECOND, now / SECOND
            return f"it is stamped {given:.9g} s, and the tick is {tick:.9g} s; {_STAMP_ADVICE}"
        return None
