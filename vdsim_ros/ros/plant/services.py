"""The plant's services: pause, step and reset."""

from typing import Any

from std_srvs.srv import SetBool, Trigger

from vdsim_ros.core.values import OK, SECOND, Status
from vdsim_ros.plant.plant import Plant
from vdsim_ros.ros.endpoints import Endpoints

PAUSED = "plant/pause"
"""The name of a service, and of the diagnostic that is there while the plant is paused."""


class PlantServices:
    """Keeps what was asked for, which the node then does between two ticks."""

    def __init__(self, endpoints: Endpoints, plant: Plant) -> None:
        self._plant = plant
        self._paused = self._resetting = False
        self._steps = 0
        for name, kind, serve in (
            ("reset", Trigger, self._reset),
            ("pause", SetBool, self._pause),
            ("step", Trigger, self._step),
        ):
            endpoints.node.create_service(kind, endpoints.namespace.topic(f"plant/{name}"), serve)

    @property
    def holding(self) -> bool:
        """Whether the plant is paused, with no step or reset to make."""
        return self._paused and not (self._steps or self._resetting)

    def status(self) -> list[Status]:
        return [Status(PAUSED, OK, "paused")] if self._paused else []

    def next_tick(self) -> None:
        """Advance the plant, or reset it if that was asked for."""
        self._steps = max(self._steps - 1, 0)
        if self._resetting:
            self._resetting = False
            self._plant.reset()
        else:
            self._plant.advance()

    def _reset(self, request: Any, response: Any) -> Any:
        self._resetting = response.success = True
        response.message = "the next tick is at the start again; time goes on"
        return response

    def _pause(self, request: Any, response: Any) -> Any:
        self._paused, self._steps, response.success = request.data, 0, True
        state = "paused" if request.data else "running"
        response.message = f"{state} at {self._plant.now / SECOND:g} s"
        return response

    def _step(self, request: Any, response: Any) -> Any:
        response.success = self._paused
        self._steps += self._paused
        response.message = "one tick" if self._paused else "pause first: call plant/pause with true"
        return response
