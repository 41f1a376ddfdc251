"""The scenario's steps. The plant takes them itself, so they fall in the same ticks under every host."""

from typing import TYPE_CHECKING

import attr

from vdsim_ros.core import topics
from vdsim_ros.core.expressions import is_true
from vdsim_ros.core.values import ERROR, OK, SECOND, WARN, Report, Status, nanoseconds
from vdsim_ros.plant.goals import Goals
from vdsim_ros.scenario.step_settings import StepParams

if TYPE_CHECKING:
    from vdsim_ros.plant.plant import Plant


class Steps:
    """`for_ros` is the number of a step that a ROS host has yet to carry out and report as `delivered`.

    The topic `plant/steps` has a status for each step that was taken, and one for the step that waits.
    A goal waits for its vehicle's goal before, and the end for every goal. Their times count from then.
    """

    def __init__(self, plant: "Plant") -> None:
        self._plant, self._steps = plant, plant.setup.scenario.steps
        self.for_ros: int | None = None
        self.goals = Goals(plant)
        self._recorded: set[tuple[int, int]] | None = None

    def restart(self) -> None:
        self._stamps: list[int] = []
        self._timed_out, self.for_ros, self.delivered = False, None, False
        self.goals.restart()
        self._wait()
        if self._steps:
            self._announce()
            self.look()

    def replay(self, report: Report) -> None:
        """From now on take steps only where a recorded `plant/steps` has them, whatever they waited for."""
        stamps = (dict(status.values).get("stamp", "") for status in report.statuses)
        self._recorded = self._recorded or set()
        self._recorded.update((n, int(text)) for n, text in enumerate(stamps) if text.isdecimal())

    def look(self) -> None:
        """Take the steps that are due, now that the state of this tick is known."""
        now, moved_on = self._plant.now, False
        if self.goals.open:
            self.goals.look()
            if self._is_held:
                self._wait()
        while now >= self._earliest and not (self._timed_out or self.goals.failed):
            if self._try(number := len(self._stamps)):
                self._stamps.append(now)
                self._plant.gaps.step_taken(self._steps[number].name, now)
                self._wait()
            elif now >= self._latest and self._recorded is None:
                self._timed_out = True
            else:
                break
            moved_on = True
        if moved_on:
            self._announce()

    @property
    def is_over(self) -> bool:
        ended = any(step.end for step in self._steps[: len(self._stamps)][-1:])
        return ended or self._timed_out or self.goals.failed

    def _try(self, number: int) -> bool:
        """Whether the step has been taken."""
        step, condition = self._steps[number], self._plant.signals.conditions[number]
        if self._recorded is not None:
            if is_due := (number, self._plant.now) in self._recorded:
                self._take(step)
            return is_due
        if self.for_ros is None:
            if condition and not is_true(condition()):
                return False
            self._take(step)
            if not step.by_ros:
                return True
            self.for_ros, self.delivered = number, False
        self.for_ros = None if self.delivered else number
        if self.delivered and step.goal:
            self.goals.begin(number, step.goal, self._latest)
        return self.delivered

    def _wait(self) -> None:
        self._earliest = self._latest = float("inf")
        self._is_held, now, under_way = False, self._plant.now, self.goals.open
        for step in self._steps[len(self._stamps) :][:1]:
            if (step.goal and step.goal.vehicle in under_way) or (step.end and under_way):
                self._is_held = True
                return
            self._earliest = now + nanoseconds(step.after_s)
            self._latest = now + nanoseconds(step.timeout_s) if step.timeout_s else self._latest

    def _take(self, step: StepParams) -> None:
        plant = self._plant
        for name, given in step.command.items():
            if name in plant.vehicles:
                plant.vehicles[name].take_step(given, plant.now)
            else:
                plant.simulation.actors[name].command(given)
        plant.revision += 1
        plant.change(step.set, by_step=True)
        if step.fault:
            start_s = (plant.now - plant.started) / SECOND + step.fault.start_s
            plant.add_fault(attr.evolve(step.fault, start_s=start_s))

    def _announce(self) -> None:
        statuses = [
            Status(self._steps[number].label(number), OK, "taken", [("stamp", str(stamp))])
            for number, stamp in enumerate(self._stamps)
        ]
        for step in self._steps[len(statuses) :][:1]:
            level, deed = (ERROR, "timed out waiting") if self._timed_out else (WARN, "waits")
            statuses.append(
                Status(step.label(len(statuses)), level, f"{deed} for {step.awaited()}")
            )
        self._plant.events.append((topics.STEPS.name, Report(self._plant.now, statuses)))
