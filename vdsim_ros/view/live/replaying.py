"""The live page of `vdsim replay`. It sets the pace of the bag, and can change nothing in it."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from vdsim_ros.bags.playback import Playback
from vdsim_ros.bags.reader import Message
from vdsim_ros.bags.recorded_run import RecordedRun, value_of
from vdsim_ros.core import topics
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.topics import Topic
from vdsim_ros.core.values import SECOND
from vdsim_ros.view.live.afterwards import STAYING
from vdsim_ros.view.live.controls import POLL_S, Done, OwnClock, Setting
from vdsim_ros.view.live.viewer import Viewer
from vdsim_ros.view.page import channels_of, setup_to_draw

_MOST_BEHIND_S = 0.2


class ViewedReplay(OwnClock):
    """A playback's conductor. Raises InputError for a bag that is not of one of our runs."""

    no_changes = no_driving = "This is a replay, so only its time can be changed"

    def __init__(
        self, playback: Playback, address: str, pace: float, stop: Callable[[], bool]
    ) -> None:
        super().__init__(stop)
        self._bag, self.pace, self.rewound = playback.bag, pace, False
        self.waits_at_end = False  # for a page to start it again, or to leave
        if not (run := RecordedRun.find(self._bag)):
            raise InputError(
                f"{self._bag.path}: has no {topics.SCENARIO.name}, which --view needs; "
                "`vdsim report` draws any bag"
            )
        setup = setup_to_draw(run)
        truths = channels_of(run, setup, [topics.truth(name) for name in setup.vehicles])
        if not any((channel.name, channel.type) in truths for channel in playback.channels):
            raise InputError("--view needs a vehicle's truth/odom among the topics that are played")
        self._viewer = Viewer(setup, self, address, run.prefix[1:], str(run.field("name")))
        self._viewer.late_error = self._bag.error or (
            "" if self._bag.intact else "the bag is damaged, and may lack messages"
        )
        self._ours = channels_of(run, setup, self._viewer.topics.values())

    def conduct(self, messages: Iterator[Message]) -> Iterator[Message]:
        viewer, reached, due = self._viewer, None, time.monotonic()
        viewer.restart()
        self.rewound = False
        for channel, stamp, data in messages:
            if reached is not None and stamp > reached:
                due = self._wait(due + (stamp - reached) / SECOND / self.pace)
                self.time.next_tick(bool, self._rewind)
                if self.rewound:
                    return
            reached = max(stamp, reached or 0)
            topic = self._ours.get((channel.name, channel.type))
            if topic in viewer.wanted and (value := value_of(self._bag, channel, data)):
                viewer.take(str(topic), value)
            yield channel, stamp, data
        if self.waits_at_end and viewer.has_visitors:
            self._wait_at_end()

    def close(self) -> None:
        self._viewer.close()

    def settings(self) -> Iterable[Setting]:
        return ()

    def change(self, key: str, value: Any, done: Done) -> None:
        raise InputError(self.no_changes)

    def publish(self, topic: Topic, value: Any) -> None:
        raise InputError(self.no_changes)

    def disarm(self, vehicle: str, done: Done) -> None:
        raise InputError(self.no_changes)

    def _wait_at_end(self) -> None:
        print(STAYING, file=sys.stderr, flush=True)
        while self._viewer.has_visitors and not (self.time.resetting or self._stop()):
            time.sleep(POLL_S)
            self._viewer.poll()
        self.time.next_tick(bool, self._rewind)

    def _rewind(self) -> None:
        self.rewound = True

    def _wait(self, due: float) -> float:
        """Returns when the next message counts as having been due. Time lost to a stall is given up."""
        while not self.hold(self._viewer.poll):
            if (left := due - time.monotonic()) <= 0 or self.time.resetting or self._stop():
                return max(due, time.monotonic() - _MOST_BEHIND_S)
            time.sleep(min(left, POLL_S))
        return time.monotonic()
