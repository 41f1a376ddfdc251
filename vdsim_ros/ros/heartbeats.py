"""Every node says on one topic that it is alive, so that a frozen one fails the run by name."""

from collections.abc import Iterable

from vdsim_ros.core import values
from vdsim_ros.core.errors import RunError
from vdsim_ros.core.topics import Topic

HEARTBEATS = Topic("lockstep/alive", values.Text)
HEARTBEAT_PERIOD_S = 0.5
_SHORTEST_LIMIT_S = 2.0
_LONGEST_STEP_S = 0.5


def tally_topic(node: str) -> Topic:
    """With each heartbeat, a node tells the recorder how many messages it has sent on each topic."""
    return Topic(f"lockstep/{node}/sent", values.Joints)


class HeartbeatWatch:
    """Only time in which this node was itself running counts against the others."""

    def __init__(self, nodes: Iterable[str], limit_s: float) -> None:
        self._silence = dict.fromkeys(nodes, 0.0)
        self._limit_s = max(limit_s, _SHORTEST_LIMIT_S)
        self._checked: float | None = None

    def heard(self, node: str) -> None:
        if node in self._silence:
            self._silence[node] = 0.0

    def check(self, moment: float) -> None:
        """Raises RunError for nodes that have been silent for too long."""
        step = min(moment - (self._checked or moment), _LONGEST_STEP_S)
        self._checked = moment
        for node in self._silence:
            self._silence[node] += step
        if silent := [node for node, seconds in self._silence.items() if seconds > self._limit_s]:
            raise RunError(
                f"{', '.join(silent)} has not been heard for {self._limit_s:g} s: it is frozen, "
                "gone or cut off"
            )
