"""A small emergency brake, as an example of an assist. It is not fit for a real vehicle."""

from collections import defaultdict, deque
from typing import Any

HALF_PATH = 1.5  # m, to each side of the radar, within which an object would be hit
LOOK_AHEAD_S = 0.8  # for which a car ahead is expected to go on braking


class Brake:
    """Brakes fully once a collision is near, and then holds the car."""

    def __init__(self, decel: float = 6.0, reaction_s: float = 0.3, margin: float = 1.0) -> None:
        self.decel, self.reaction_s, self.margin = decel, reaction_s, margin
        self.braking = False
        self.history: dict[float, deque[tuple[float, float]]] = defaultdict(lambda: deque(maxlen=6))

    def __call__(self, car: Any) -> dict[str, float] | None:
        self.look(car.reading_time("radar"), car.reading("radar").tolist())
        return {"brake": 1.0} if self.braking else None

    def look(self, time: float, objects: list[list[float]]) -> None:
        """`objects` has a row of x, y, z, class, vx, vy and id for each."""
        for x, y, _, _, vx, vy, number in objects:
            if vx < -0.1 and abs(y + vy * x / -vx) < HALF_PATH:
                closing = -vx + LOOK_AHEAD_S * self.growth(number, time, -vx)
                needed = closing * self.reaction_s + closing**2 / (2 * self.decel)
                self.braking |= x < self.margin + needed

    def growth(self, number: float, time: float, closing: float) -> float:
        """How quickly an object's closing speed rises, over its last few readings."""
        history = self.history[number]
        if not history or time > history[-1][0]:
            history.append((time, closing))
        then, before = history[0]
        return max((closing - before) / (time - then), 0.0) if len(history) > 3 else 0.0
