"""The `bridge` node. The link's own thread publishes each answer the moment that it arrives."""

import gc
from typing import Any

from std_srvs.srv import SetBool

from vdsim_ros.link.bridge import Bridge
from vdsim_ros.ros.host import PartHost


class BridgeHost(PartHost):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        assert isinstance(self.part, Bridge)
        self._bridge = self.part
        gc.freeze()  # a collection over all that start-up made outlasts the board's watchdog
        self._bridge.open(self.endpoints.send)
        self.node.create_service(
            SetBool, self.endpoints.namespace.topic(f"{self.name}/arm"), self._arm
        )

    def _arm(self, request: Any, response: Any) -> Any:
        response.success, response.message = self._bridge.set_armed(request.data)
        return response
