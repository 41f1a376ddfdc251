"""The services of ros-simulation/simulation_interfaces, on the plant's pause, step, reset and moves."""

import math
from typing import Any

from simulation_interfaces import srv
from simulation_interfaces.msg import Result, SimulationState, SimulatorFeatures

from vdsim_ros.core.errors import suggest
from vdsim_ros.core.geometry import rotate, yaw_of
from vdsim_ros.core.pacing import TimeControl
from vdsim_ros.core.topics import MAP
from vdsim_ros.core.values import SECOND
from vdsim_ros.messages.codecs.fields import read_pose, read_xyz, write_pose, write_xyz
from vdsim_ros.plant.plant import FARTHEST, Plant
from vdsim_ros.ros.endpoints import Endpoints
from vdsim_ros.ros.wait_set import Later

_FEATURES = (
    "ENTITY_STATE_GETTING",
    "ENTITY_STATE_SETTING",
    "SIMULATION_RESET",
    "SIMULATION_RESET_STATE",
    "SIMULATION_STATE_GETTING",
    "SIMULATION_STATE_SETTING",
    "SIMULATION_STATE_PAUSE",
    "STEP_SIMULATION_SINGLE",
    "STEP_SIMULATION_MULTIPLE",
)
_TIME_GOES_ON = "/clock goes on through a reset"


def _answer(response: Any, code: int = Result.RESULT_OK, message: str = "") -> Any:
    response.result.result, response.result.error_message = code, message
    return response


class StandardServices:
    """An entity is a vehicle, at its `base_link`. A step is a tick."""

    def __init__(self, endpoints: Endpoints, plant: Plant, control: TimeControl) -> None:
        self._plant, self._control = plant, control
        self._stopped_at: int | None = None
        for name, kind, serve in (
            ("get_simulator_features", srv.GetSimulatorFeatures, self._features),
            ("get_simulation_state", srv.GetSimulationState, self._get_state),
            ("set_simulation_state", srv.SetSimulationState, self._set_state),
            ("step_simulation", srv.StepSimulation, self._step),
            ("reset_simulation", srv.ResetSimulation, self._reset),
            ("get_entity_state", srv.GetEntityState, self._get_vehicle),
            ("set_entity_state", srv.SetEntityState, self._set_vehicle),
        ):
            endpoints.node.create_service(kind, endpoints.namespace.topic(name), serve)

    def _state(self) -> Any:
        if not self._control.paused:
            return SimulationState.STATE_PLAYING
        is_stopped = self._stopped_at is not None and self._plant.now <= self._stopped_at
        return SimulationState.STATE_STOPPED if is_stopped else SimulationState.STATE_PAUSED

    def _features(self, request: Any, response: Any) -> Any:
        response.features.features = [getattr(SimulatorFeatures, name) for name in _FEATURES]
        response.features.custom_info = f"vdsim_ros: entities are vehicles, and {_TIME_GOES_ON}"
        return response

    def _get_state(self, request: Any, response: Any) -> Any:
        response.state.state = self._state()
        return _answer(response)

    def _set_state(self, request: Any, response: Any) -> Any:
        wanted, states = request.state.state, SimulationState
        if wanted not in (states.STATE_STOPPED, states.STATE_PLAYING, states.STATE_PAUSED):
            problem = "the state must be stopped, playing or paused"
            return _answer(response, Result.RESULT_FEATURE_UNSUPPORTED, problem)
        if wanted == self._state():
            return _answer(response, response.ALREADY_IN_TARGET_STATE, "it is in that state")
        self._control.pause(wanted != states.STATE_PLAYING)
        self._stopped_at = None
        if wanted != states.STATE_STOPPED:
            return _answer(response)
        self._stopped_at = self._plant.now + self._plant.setup.dt
        return self._after_reset(response)

    def _step(self, request: Any, response: Any) -> Any:
        control, plant = self._control, self._plant
        if not control.holding:
            return _answer(response, Result.RESULT_OPERATION_FAILED, "it must be paused first")
        until = plant.tick + request.steps
        control.step(request.steps)

        def stepped() -> Any:
            if plant.tick >= until:
                return _answer(response)
            if control.holding or not control.paused or control.is_over:
                problem = f"it was stopped with {until - plant.tick} steps to go"
                return _answer(response, Result.RESULT_OPERATION_FAILED, problem)
            return None

        return Later(stepped)

    def _reset(self, request: Any, response: Any) -> Any:
        whole = request.scope in (request.SCOPE_DEFAULT, request.SCOPE_ALL)
        if not (whole or request.scope & ~request.SCOPE_SPAWNED == request.SCOPE_STATE):
            problem = f"the scope must be the state, as {_TIME_GOES_ON}"
            return _answer(response, Result.RESULT_FEATURE_UNSUPPORTED, problem)
        return self._after_reset(response)

    def _after_reset(self, response: Any) -> Later:
        control = self._control
        control.resetting = True

        def reset() -> Any:
            if not control.resetting:
                return _answer(response, message=_TIME_GOES_ON)
            if control.is_over:
                return _answer(response, Result.RESULT_INCORRECT_STATE, "the run is over")
            return None

        return Later(reset)

    def _get_vehicle(self, request: Any, response: Any) -> Any:
        """The velocities and the acceleration are in the map's axes, as the standard has it."""
        if request.entity not in self._plant.vehicles:
            return self._not_found(request.entity, response)
        plant, state = self._plant, response.state
        truth = plant.truth(request.entity)
        car = plant.simulation.summary.view(list(plant.vehicles).index(request.entity))
        state.header.frame_id = MAP
        state.header.stamp.sec, state.header.stamp.nanosec = divmod(plant.now, SECOND)
        write_pose(state.pose, truth.position, truth.orientation)
        for field, vector in (
            (state.twist.linear, truth.linear),
            (state.twist.angular, truth.angular),
            (state.acceleration.linear, (car.ax, car.ay, 0.0)),
        ):
            write_xyz(field, rotate(truth.orientation, vector))
        return _answer(response)

    def _set_vehicle(self, request: Any, response: Any) -> Any:
        if request.entity not in self._plant.vehicles:
            return self._not_found(request.entity, response)
        state = request.state
        (x, y, _), turn = read_pose(state.pose)
        if state.header.frame_id.lstrip("/") not in ("", MAP, "world"):
            return _answer(response, Result.RESULT_FEATURE_UNSUPPORTED, f"the frame must be {MAP}")
        if any((*read_xyz(state.twist.linear), *read_xyz(state.twist.angular))):
            problem = "a vehicle is put down at rest, so the twist must be zero"
            return _answer(response, Result.RESULT_FEATURE_UNSUPPORTED, problem)
        if not (abs(x) + abs(y) <= FARTHEST and abs(math.hypot(*turn) - 1) < 0.01):
            problem = "the pose must be finite, with a quaternion of length 1"
            return _answer(response, response.INVALID_POSE, problem)
        if self._control.is_over:
            return _answer(response, Result.RESULT_INCORRECT_STATE, "the run is over")
        self._plant.move(request.entity, x, y, yaw_of(turn))
        return _answer(response, message="the ground gives its height, roll and pitch")

    def _not_found(self, name: str, response: Any) -> Any:
        problem = f"it must be a vehicle; {suggest(name[:100], self._plant.vehicles)}"
        return _answer(response, Result.RESULT_NOT_FOUND, problem)
