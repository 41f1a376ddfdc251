"""The `bridge` node. The link's own thread publishes each answer the moment that it arrives."""

import gc
import time
from typing import Any

from std_srvs.srv import SetBool

from vdsim_ros.link.bridge import Bridge
from vdsim_ros.link.settings import EMULATED
from vdsim_ros.ros.endpoints import Arrival
from vdsim_ros.ros.host import POLL_S
from vdsim_ros.ros.part_host import PartHost

_BOOT_S = 5.0


class BridgeHost(PartHost):
    """It obeys one plant only, and only one whose scenario gives this vehicle a board."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        assert isinstance(self.part, Bridge)
        self._bridge, self._plants = self.part, 0
        gc.freeze()  # a collection over all that start-up made outlasts the board's watchdog
        self._bridge.open(self.endpoints.send)
        self.node.create_service(
            SetBool, self.endpoints.namespace.topic(f"{self.name}/arm"), self._arm
        )

    def take(self, timeout_s: float = POLL_S) -> list[Arrival]:
        """A publisher is matched before its first message comes, so none of a stranger's gets by."""
        arrivals = super().take(timeout_s)
        clocks = [topic.name for topic in self._bridge.clocks]
        plants = max(map(self.endpoints.senders, clocks))
        before, self._plants = self._plants, plants
        if plants > 1 >= before:
            reason = (
                f"another plant publishes {clocks[0]} too; stop it, or give it a namespace or "
                "another ROS_DOMAIN_ID"
            )
            self._bridge.inhibit(reason)
            self.node.get_logger().error(f"disarmed: {reason}")
        elif before > 1 >= plants:
            self._bridge.inhibit("")
        elif before and not plants and self.now and self._bridge.settings.port != EMULATED:
            self._bridge.set_armed(False)  # so that the next plant finds it disarmed
        if before > 1 or plants > 1 or not self._has_board_in_plant():
            return [arrival for arrival in arrivals if arrival.topic not in clocks]
        return arrivals

    def is_starting(self) -> bool:
        """Let the board boot before the first tick, so that it can be in the loop from the start."""
        return self._bridge.may_be_booting() and time.monotonic() < self.began + _BOOT_S

    def _has_board_in_plant(self) -> bool:
        """Any plant publishes `odom`, but only one that expects a board publishes its faults."""
        if self._bridge.settings.mode == "actuator":
            return True
        faults = self.name.replace("/bridge", "/hardware/fault")
        return bool(self.endpoints.senders(faults))

    def _arm(self, request: Any, response: Any) -> Any:
        response.success, response.message = self._bridge.set_armed(request.data)
        return response
