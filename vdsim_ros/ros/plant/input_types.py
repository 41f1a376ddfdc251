"""Name a publisher whose message type is not ours, for DDS drops its messages without a word."""

import itertools
import math
from collections.abc import Sequence

from vdsim_ros.core.topics import Topic
from vdsim_ros.core.values import ERROR, Status
from vdsim_ros.messages.names import TYPE_NAMES
from vdsim_ros.ros.endpoints import Endpoints

_POLLS_FOR_ALL, _MOST_PER_POLL = 20, 5
_TWISTS = {"geometry_msgs/msg/Twist": "false", "geometry_msgs/msg/TwistStamped": "true"}


class InputTypes:
    """`problems` says, for each input that has one now, what is wrong and how to mend it."""

    def __init__(self, endpoints: Endpoints, inputs: Sequence[Topic]) -> None:
        self._endpoints, self._inputs = endpoints, itertools.cycle(inputs)
        self._batch = min(math.ceil(len(inputs) / _POLLS_FOR_ALL), _MOST_PER_POLL)
        self.problems: dict[str, str] = {}

    def poll(self) -> None:
        """Look at the next few inputs: each about once a second, or 100 a second in a large fleet."""
        for topic in itertools.islice(self._inputs, self._batch):
            self.problems.pop(topic.name, None)
            name, ours = self._endpoints.namespace.topic(topic.name), TYPE_NAMES[topic.kind]
            for info in self._endpoints.node.get_publishers_info_by_topic(name):
                if info.topic_type != ours:
                    problem = (
                        f"{name} takes {ours}, but {info.node_name} publishes {info.topic_type}"
                    )
                    if ours in _TWISTS and info.topic_type in _TWISTS:
                        key = f"vehicles.{topic.name.partition('/')[0]}.commands.stamped_twist"
                        problem += f"; set {key} to {_TWISTS[info.topic_type]}"
                    self.problems[topic.name] = problem

    def status(self) -> list[Status]:
        return [Status(f"{topic} type", ERROR, text) for topic, text in self.problems.items()]

    def hint(self) -> str:
        return "".join(f"; {text}" for text in self.problems.values())
