"""The `replay` node: publishes a bag's messages as they are, at a pace, with /clock."""

import atexit
import os
import time
from collections.abc import Callable, Sequence
from typing import Any

import rclpy
from rclpy.duration import Duration
from rclpy.exceptions import InvalidTopicNameException

from vdsim_ros.bags.export import matching
from vdsim_ros.bags.metadata import Channel
from vdsim_ros.bags.playback import Playback, latched_depth
from vdsim_ros.core import topics, values
from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.core.values import SECOND
from vdsim_ros.messages.libraries import ros_class
from vdsim_ros.messages.names import TYPE_NAMES, Namespace
from vdsim_ros.ros.context import start_rclpy
from vdsim_ros.ros.endpoints import DEPTH, Endpoints, quality
from vdsim_ros.ros.large_messages import shared_memory_of
from vdsim_ros.ros.reach import choose_reach
from vdsim_ros.ros.shutdown import shut_down

_CLOCK_PERIOD_S = 0.01
_POLL_S = 0.05
_DISCOVERY_S, _SETTLED_S, _AWAITED_S = 3.5, 0.5, 60.0
_MOST_BEHIND_S = 0.2
_SHORTEST_LOOP_S = 0.1
_CLOUD_ROOM = 2**25  # bytes


class Player:
    """`sent` counts the bag's messages, without its clock."""

    def __init__(
        self, node: Any, playback: Playback, stop: Callable[[], bool], clock: bool
    ) -> None:
        self._node, self._playback, self._stop = node, playback, stop
        self._publishers: dict[Channel, Any] = {}
        self.sent = 0
        for channel in playback.channels:
            self._advertise(channel)
        if not self._publishers:
            kinds = ", ".join(sorted({channel.type for channel in playback.channels}))
            raise InputError(f"no topic can be published; are these types installed? {kinds}")
        self._clock = None
        if clock and playback.recorded_clock:
            self._advertise(playback.recorded_clock)
        elif clock:
            self._clock = Endpoints(node, Namespace())
            self._clock.advertise(topics.CLOCK)

    def await_subscribers(self, patterns: Sequence[str]) -> None:
        """Wait for one on each of these topics; without any, for as long as discovery takes."""
        by_name = {channel.name: publisher for channel, publisher in self._publishers.items()}
        awaited = matching(by_name, patterns)
        began = changed = time.monotonic()
        matched = 0
        while not self._stop():
            counts = {name: p.get_subscription_count() for name, p in by_name.items()}
            now, absent = time.monotonic(), sorted(name for name in awaited if not counts[name])
            if sum(counts.values()) != matched:
                matched, changed = sum(counts.values()), now
            if absent and now > began + _AWAITED_S:
                raise RunError(f"nothing subscribed to {', '.join(absent)} in {_AWAITED_S:g} s")
            if not absent and (
                now > changed + _SETTLED_S if matched else now > began + _DISCOVERY_S
            ):
                return
            time.sleep(_POLL_S)

    def play(self, rate: float, progress: Callable[[float, float], None]) -> None:
        """One pass. Time lost to a stall is given up, and not made good with a flood."""
        begin, end = self._playback.begin, self._playback.end
        origin, reached = None, begin - 1
        for channel, stamp, data in self._playback.messages():
            if stamp > reached:
                offset = (stamp - begin) / SECOND / rate
                now = time.monotonic()
                origin = now if origin is None else max(origin, now - offset - _MOST_BEHIND_S)
                while (wait := origin + offset - time.monotonic()) > 0 and not self._stop():
                    time.sleep(min(wait, _CLOCK_PERIOD_S))
                    if wait > _CLOCK_PERIOD_S:
                        between = begin + values.nanoseconds((time.monotonic() - origin) * rate)
                        reached = self._tell_time(min(between, stamp - 1), reached)
                reached = self._tell_time(stamp, reached) if not self._stop() else reached
                progress((stamp - begin) / SECOND, (end - begin) / SECOND)
            if self._stop():
                return
            if publisher := self._publishers.get(channel):
                publisher.publish(data)
                self.sent += channel is not self._playback.recorded_clock

    def flush(self) -> None:
        for publisher in self._publishers.values():
            if not self._stop():
                publisher.wait_for_all_acked(Duration(seconds=2))

    def _tell_time(self, stamp: int, reached: int) -> int:
        if self._clock and stamp > reached:
            self._clock.send([(topics.CLOCK.name, values.Clock(stamp))])
        return max(stamp, reached)

    def _advertise(self, channel: Channel) -> None:
        depth = latched_depth(channel) if channel.latched else DEPTH
        kind, why = ros_class(channel.type), f"the type {channel.type} is not installed"
        if kind is not None:
            try:
                qos = quality(latched=channel.latched, depth=depth)
                self._publishers[channel] = self._node.create_publisher(kind, channel.name, qos)
                return
            except (InvalidTopicNameException, RuntimeError, AttributeError) as error:
                why = str(error).partition("\n")[0]
        self._node.get_logger().warning(f"{channel.name} is left out: {why}")


def replay(
    playback: Playback,
    *,
    rate: float,
    loop: bool,
    clock: bool,
    wait_for: Sequence[str],
    stop: Callable[[], bool],
    progress: Callable[[float, float], None],
    network: bool = False,
) -> int:
    """Until the end of the bag or `stop()`. Returns how many messages went out.

    Once in a process: the node leaves at exit, when the result or the error has been printed.
    """
    reach = choose_reach(os.environ, network=network, hazardous=True)  # a robot may obey the bag
    os.environ.update(reach.variables)
    has_clouds = any(channel.type == TYPE_NAMES[values.Cloud] for channel in playback.channels)
    with shared_memory_of(_CLOUD_ROOM * has_clouds):
        start_rclpy()
        node, status = rclpy.create_node("replay"), 1
    node.get_logger().info(reach.notice)
    try:
        player = Player(node, playback, stop, clock)
        player.await_subscribers(wait_for)
        while not stop():
            began = time.monotonic()
            player.play(rate, progress)
            if not (loop or (playback.conductor and playback.conductor.rewound)):
                break
            time.sleep(max(began + _SHORTEST_LOOP_S - time.monotonic(), _CLOCK_PERIOD_S))
        player.flush()
        status = 0
        return player.sent
    except InputError:
        status = 2
        raise
    finally:
        atexit.register(shut_down, node, status)
