"""The `driver` parts: one follows a path, and the other plays a table of commands."""

import bisect
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from vdsim_ros.control.estimate import is_sound
from vdsim_ros.control.follower import PathFollower
from vdsim_ros.core import topics
from vdsim_ros.core.part import Outbox, Part
from vdsim_ros.core.values import Joints, Odometry, nanoseconds

Answer = tuple[Sequence[str], Sequence[float]]


class _Decision(NamedTuple):
    due: int
    answer: Answer


class CommandTable(NamedTuple):
    """Rows of named commands, each held from its stamp until the next."""

    names: tuple[str, ...]
    stamps: list[int]
    rows: list[list[float]]


class _Driver(Part):
    """Answers each `odom` with what it decided one reaction time ago."""

    def __init__(self, vehicle: str, reaction_time_s: float) -> None:
        self.name = f"{vehicle}/driver"
        self.inputs = self.clocks = [topics.odom(vehicle)]
        self.outputs = [topics.command(vehicle)]
        self._topic = topics.command(vehicle).name
        self._reaction = nanoseconds(reaction_time_s)
        self._odom: Odometry | None = None
        self._decided: deque[_Decision] = deque()

    def receive(self, topic: str, value: Odometry) -> None:
        self._odom = value if is_sound(value) else None

    def restart(self) -> None:
        self._decided.clear()

    def _answer(self, now: int, decision: Answer | None) -> Outbox:
        answer = None if self._reaction else decision
        if self._reaction and decision is not None:
            self._decided.append(_Decision(now + self._reaction, decision))
        while self._decided and self._decided[0].due <= now:
            answer = self._decided.popleft().answer
        return [(self._topic, tuple.__new__(Joints, (now, *answer, (), ())))] if answer else []


class PathDriver(_Driver):
    def __init__(self, vehicle: str, follower: PathFollower, reaction_time_s: float) -> None:
        super().__init__(vehicle, reaction_time_s)
        self._follower, lateral = follower, follower.lateral_name
        self._drives, self._stands = (lateral, "accel", "eased"), (lateral, "speed")
        self._brakes = (lateral, "throttle", "brake")

    def prepare(self) -> None:
        self._follower.prepare()

    def restart(self) -> None:
        super().restart()
        self._follower.restart()

    def moved(self, vehicle: str) -> None:
        if self.name == f"{vehicle}/driver":
            super().restart()
            self._follower.moved()

    def step(self, now: int) -> Outbox:
        if self._odom is None:
            return []
        guidance = self._follower.guide(self._odom)
        names: tuple[str, ...] = self._drives
        values: tuple[float, ...] = (guidance.steer, guidance.accel, 1.0)
        if guidance.brake:
            names, values = self._brakes, (guidance.steer, 0.0, guidance.brake)
        elif guidance.stopping:
            names, values = self._stands, (guidance.steer, 0.0)
        if self._follower.reverses:
            names, values = (*names, "gear"), (*values, float(guidance.direction))
        return self._answer(now, (names, values))


class TableDriver(_Driver):
    """Table times count from the start of the run, or from the plant's last reset."""

    def __init__(self, vehicle: str, table: CommandTable, reaction_time_s: float) -> None:
        super().__init__(vehicle, reaction_time_s)
        self._table = table
        self._start: int | None = 0

    def restart(self) -> None:
        super().restart()
        self._start = None

    def step(self, now: int) -> Outbox:
        if self._start is None:
            self._start = now
        table = self._table
        row = bisect.bisect_right(table.stamps, now - self._start) - 1
        if row < 0:  # before the first row, roll freely
            return self._answer(now, (("steer", "throttle", "brake"), (0.0, 0.0, 0.0)))
        return self._answer(now, (table.names, table.rows[row]))
