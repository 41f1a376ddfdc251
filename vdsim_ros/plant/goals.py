"""The goals that steps have sent to Nav2, and where each vehicle truly was when Nav2 said it had arrived."""

import math
from typing import TYPE_CHECKING, NamedTuple

from vdsim_ros.core import topics
from vdsim_ros.core.geometry import wrap
from vdsim_ros.core.values import ERROR, OK, SECOND, WARN, Report, Status
from vdsim_ros.scenario.step_settings import GoalParams

if TYPE_CHECKING:
    from vdsim_ros.plant.plant import Plant

Place = tuple[float, float, float]
"""x, y and yaw."""
_ON_THE_SPOT = 1.0  # m, within which a move is a turn


class OpenGoal(NamedTuple):
    """`number` is that of its step."""

    number: int
    params: GoalParams
    sent: int
    deadline: float


def _errors(goal: GoalParams, place: Place) -> tuple[float, float]:
    """In distance and in heading."""
    return math.dist(place[:2], (goal.x, goal.y)), abs(wrap(place[2] - goal.yaw))


def _helps(goal: GoalParams, before: Place, after: Place) -> bool:
    (far, askew), (distance, heading) = _errors(goal, before), _errors(goal, after)
    return distance < far or (heading < askew and distance < far + _ON_THE_SPOT)


class Goals:
    """`open` has each vehicle's goal while it is under way. A ROS host tells of its end by `answer`.

    The topic `plant/goals` has a status for each goal so far, under its step's name. It is WARN while
    the goal is under way, OK once it is reached, and ERROR if it has failed, which ends the run.
    """

    def __init__(self, plant: "Plant") -> None:
        self._plant, self._steps = plant, plant.setup.scenario.steps
        self.open: dict[str, OpenGoal] = {}
        self.failed = False
        self._statuses: dict[int, Status] = {}
        self._answers: dict[str, str] = {}
        self._moves: dict[str, list[tuple[Place, Place]]] = {}

    def restart(self) -> None:
        had_any, self.failed = bool(self._statuses), False
        for kept in (self.open, self._statuses, self._answers, self._moves):
            kept.clear()
        if had_any:
            self._announce()

    def begin(self, number: int, params: GoalParams, deadline: float) -> None:
        vehicle = str(params.vehicle)
        self.open[vehicle] = goal = OpenGoal(number, params, self._plant.now, deadline)
        self._plant.gaps.set_busy(vehicle, True)
        self._tell(goal, WARN, "is under way", {})

    def answer(self, vehicle: str, failure: str) -> None:
        """Nav2 has ended this vehicle's goal. With no `failure`, it says that it has arrived."""
        self._answers[vehicle] = failure

    def note_move(self, vehicle: str, place: Place) -> None:
        """The vehicle is about to be put there."""
        if vehicle in self._plant.setup.scenario.plan_topics():
            self._moves.setdefault(vehicle, []).append((self._place_of(vehicle), place))

    def _place_of(self, vehicle: str) -> Place:
        truth = self._plant.truth(vehicle)
        return (*truth.xy, truth.yaw)

    def look(self) -> None:
        for vehicle, goal in list(self.open.items()):
            if vehicle in self._answers:
                self._end(vehicle, self._answers.pop(vehicle))
            elif self._plant.now >= goal.deadline:
                self._end(vehicle, "timed out")

    def _end(self, vehicle: str, failure: str) -> None:
        goal, moves = self.open.pop(vehicle), self._moves.pop(vehicle, [])
        if not failure and any(_helps(goal.params, *move) for move in moves):
            failure = f"does not count, as {vehicle} was moved toward it, and ended"
        distance, heading = _errors(goal.params, self._place_of(vehicle))
        time = (self._plant.now - goal.sent) / SECOND
        where = f"after {time:g} s, {distance:.3g} m and {heading:.3g} rad from its pose"
        figures = {"distance": distance, "heading": heading, "time": time}
        self.failed |= bool(failure)
        self._plant.gaps.set_busy(vehicle, False)
        self._tell(goal, ERROR if failure else OK, f"{failure or 'was reached'} {where}", figures)

    def _tell(self, goal: OpenGoal, level: int, message: str, figures: dict[str, float]) -> None:
        params = goal.params
        notes: dict[str, object] = {"vehicle": params.vehicle, "sent": goal.sent}
        notes |= {"x": params.x, "y": params.y, "yaw": params.yaw, **figures}
        name = self._steps[goal.number].label(goal.number)
        pairs = [(key, str(value)) for key, value in notes.items()]
        self._statuses[goal.number] = Status(name, level, message, pairs)
        self._announce()

    def _announce(self) -> None:
        report = Report(self._plant.now, list(self._statuses.values()))
        self._plant.events.append((topics.GOALS.name, report))
