"""The checks of signals of the user's choice. The plant works them out, and these judge them."""

import math

from vdsim_ros.checks.measures import Measure
from vdsim_ros.core import topics
from vdsim_ros.core.expressions import is_true
from vdsim_ros.core.values import SECOND, Joints
from vdsim_ros.scenario.check_settings import CheckParams


class Signal(Measure):
    """The range of the expression at this `place` in `plant/signals`. It must always have a value.

    A value from `low` to `high` changes nothing, so it need not be taken.
    """

    def __init__(self, place: int, text: str) -> None:
        super().__init__("", topics.SIGNALS)
        self.place, self._text = place, text
        self.low, self.high = math.inf, -math.inf

    def take(self, topic: str, value: Joints, inside: bool) -> None:
        if inside and math.isfinite(figure := value.position[self.place]):
            self.low = figure if figure < self.low else self.low
            self.high = figure if figure > self.high else self.high
            self.span = (self.low, self.high)
            if self.observer:
                self.observer(figure, "")
        elif inside and not self.void:
            self.void = True
            self.note = f"`{self._text}` had no value at {value.stamp / SECOND:g} s"

    def is_lost(self, params: CheckParams) -> bool:
        return self.void or super().is_lost(params)


class Response(Measure):
    """The times from each moment in the window at which a trigger becomes true, until an answer is."""

    is_final = False

    def __init__(self, trigger: int, answer: int, params: CheckParams) -> None:
        super().__init__("s", topics.SIGNALS)
        self._trigger, self._answer, self._params = trigger, answer, params
        self._was_true, self._count, self._slowest_at = False, 0, 0
        self._since: int | None = None

    def take(self, topic: str, value: Joints, inside: bool) -> None:
        triggered = is_true(value.position[self._trigger])
        counts = inside or self.window.opens_at(value.stamp)  # a step may itself be the trigger
        if counts and triggered and not self._was_true and self._since is None:
            self._since, self._count = value.stamp, self._count + 1
        self._was_true = triggered
        if self._since is not None and is_true(value.position[self._answer]):
            took = (value.stamp - self._since) / SECOND
            if not self.span or took > self.span[1]:
                self._slowest_at = self._since
            self.add(took)
            self._since = None

    def restart(self) -> None:
        """An answer that comes of a reset or a move is not the controller's."""
        if self._since is not None and not self.void:
            self.void, since = True, self._since / SECOND
            self.note = f"a reset or a move came before the answer to the trigger at {since:g} s"
        self._since = None

    def moved(self, vehicle: str, stamp: int) -> None:
        self.restart()

    def is_lost(self, params: CheckParams) -> bool:
        return self.void or not params.allows(math.inf, self._waited()) or super().is_lost(params)

    def finish(self) -> None:
        when, expect = self._params.when, self._params.expect
        if self.void:
            return
        if self._since is not None:
            self.add(self._waited())
            self.void, since = True, self._since / SECOND
            self.note = f"`{expect}` had not followed `{when}` of {since:g} s when the run ended"
        elif not self._count:
            held = ", for it held already" * self._was_true
            self.note = f"the trigger `{when}` never came in the window{held}"
        else:
            slowest = "after the trigger" if self._count == 1 else f"the slowest of {self._count},"
            self.note = f"{slowest} at {self._slowest_at / SECOND:g} s"

    def _waited(self) -> float:
        return 0.0 if self._since is None else (self.ended_at - self._since) / SECOND
