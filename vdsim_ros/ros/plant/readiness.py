"""Whether the user's stack is ready as a whole, beyond having a publisher of commands."""

import time

from vdsim_ros.core.values import SECOND
from vdsim_ros.ros.endpoints import Endpoints
from vdsim_ros.ros.virtual_time.page import own_page
from vdsim_ros.ros.wiring import PLANT, RECORDER, ROSBAG_NODE, VIEW, Wiring
from vdsim_ros.scenario.controller_settings import ReadyParams

_QUIET_S = 1.0


class Readiness:
    """`nodes` has the full names of the nodes that are not ours, as `lacking` last found them."""

    def __init__(self, endpoints: Endpoints, wiring: Wiring) -> None:
        self._node, self._scenario = endpoints.node, wiring.setup.scenario
        self._ours = {endpoints.namespace.node(n) for n in (*wiring.parts, PLANT, RECORDER, VIEW)}
        self._began = self._changed_at = time.monotonic()
        self.nodes: list[str] = []

    def _outside_nodes(self) -> list[str]:
        names = (f"{at.rstrip('/')}/{n}" for n, at in self._node.get_node_names_and_namespaces())
        return sorted(name for name in names if name not in self._ours and ROSBAG_NODE not in name)

    def lacking(self) -> dict[str, str]:
        """What has yet to happen, for each controller that is not ready."""
        scenario, found = self._scenario, {}
        if not scenario.programs():
            return {}
        if (nodes := self._outside_nodes()) != self.nodes:
            self.nodes, self._changed_at = nodes, time.monotonic()
        for name, controller in scenario.programs().items():
            if lack := self._lack(controller.ready):
                found[name] = lack
        if scenario.ros.virtual_time:
            return found or dict.fromkeys(scenario.programs() if self._is_starting() else (), "")
        needed = [name for name in scenario.programs() if not scenario.may_be_board(name)]
        for name in needed if len(nodes) < len(needed) else ():
            controller = scenario.controllers[name]
            if controller.role == "observe" and controller.ready == ReadyParams():
                found[name] = f"its node is there; if it has none, set controllers.{name}.ready"
        return found

    def _lack(self, ready: ReadyParams) -> str:
        node = self._node
        for name in ready.nodes:
            if _full(name) not in self.nodes:
                return f"the node {name} is there"
        for name in ready.topics:
            if not node.count_publishers(_full(name)):
                return f"something publishes {name}"
        for name in ready.services:
            if not self._is_served(_full(name)):
                return f"something serves {name}"
        early = time.monotonic() < self._began + ready.after_s
        return f"{ready.after_s:g} s have passed" if early else ""

    def _is_served(self, service: str) -> bool:
        """The graph's own list of services has those that only have a client, too."""
        for name, home in self._node.get_node_names_and_namespaces():
            try:
                served = self._node.get_service_names_and_types_by_node(name, home)
            except RuntimeError:  # it has just left
                continue
            if service in dict(served):
                return True
        return False

    def _is_starting(self) -> bool:
        """On virtual time: nodes are still appearing, or a process sleeps as if it were loading.

        That is given half of the time for the start, as a script may start sleepers for ever.
        """
        page, last = own_page(), self._began + self._scenario.ros.start_timeout_s / 2
        if time.monotonic() > last:
            return False
        ends = [p.loading_until / SECOND for p in page.known_processes() if p.pid > 0]
        self._changed_at = max([self._changed_at, *(end for end in ends if end < last)])
        return time.monotonic() < self._changed_at + _QUIET_S


def _full(name: str) -> str:
    return "/" + name.lstrip("/")
