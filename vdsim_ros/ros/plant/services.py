"""The plant's services: pause, step and reset."""

import importlib.util
from typing import Any

from std_srvs.srv import SetBool, Trigger

from vdsim_ros.core.pacing import TimeControl
from vdsim_ros.core.values import OK, SECOND, Status
from vdsim_ros.plant.plant import Plant
from vdsim_ros.ros.endpoints import Endpoints

PAUSED = "plant/pause"
"""The name of a service, and of the diagnostic that is there while the plant is paused."""


class PlantServices(TimeControl):
    def __init__(self, endpoints: Endpoints, plant: Plant) -> None:
        super().__init__()
        self._plant = plant
        for name, kind, serve in (
            ("reset", Trigger, self._reset),
            ("pause", SetBool, self._pause),
            ("step", Trigger, self._step),
        ):
            endpoints.node.create_service(kind, endpoints.namespace.topic(f"plant/{name}"), serve)
        if importlib.util.find_spec("simulation_interfaces"):
            from vdsim_ros.ros.plant.standard_services import StandardServices

            StandardServices(endpoints, plant, self)

    def status(self) -> list[Status]:
        return [Status(PAUSED, OK, "paused")] if self.paused else []

    def _reset(self, request: Any, response: Any) -> Any:
        self.resetting = response.success = True
        response.message = "the next tick is at the start again; time goes on"
        return response

    def _pause(self, request: Any, response: Any) -> Any:
        self.pause(request.data)
        response.success = True
        state = "paused" if request.data else "running"
        response.message = f"{state} at {self._plant.now / SECOND:g} s"
        return response

    def _step(self, request: Any, response: Any) -> Any:
        response.success = self.step()
        response.message = "one tick" if self.paused else "pause first: call plant/pause with true"
        return response
