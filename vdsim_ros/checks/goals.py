"""Checks of the goals that steps send to Nav2."""

from vdsim_ros.checks.measures import Measure
from vdsim_ros.core import topics
from vdsim_ros.core.values import OK, Report


class GoalFigure(Measure):
    """One figure of each goal that a vehicle reaches: its `distance`, its `heading` or its `time`."""

    def __init__(self, vehicle: str, key: str, unit: str) -> None:
        super().__init__(unit, topics.GOALS)
        self._vehicle, self._key, self.note = vehicle, key, "no goal was reached"
        self._seen: set[str] = set()
        self._count, self._largest_at = 0, ""

    def take(self, topic: str, value: Report, inside: bool) -> None:
        for status in value.statuses:
            notes = dict(status.values)
            is_reached = status.level == OK and notes["vehicle"] == self._vehicle
            if is_reached and notes["sent"] not in self._seen:
                self._seen.add(notes["sent"])
                if inside:
                    self._add_goal(status.name, float(notes[self._key]))

    def _add_goal(self, step: str, figure: float) -> None:
        if not self.span or figure > self.span[1]:
            self._largest_at = step
        self.add(figure)
        self._count += 1
        among = f"the largest of {self._count} goals, " * (self._count > 1)
        self.note = f"{among}at {self._largest_at}"
