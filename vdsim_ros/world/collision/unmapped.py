"""Notice a vehicle that drives off the ground that a map knows, as through a gap in a wall."""

import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vdsim_ros.world.collision.occupancy import OccupancyMap


class UnmappedGround:
    """A speck of unknown cells does not count, and nor does a start on such cells."""

    def __init__(self, occupancy: "OccupancyMap", length: float) -> None:
        self._occupancy, self._length = occupancy, length
        self.last_known: tuple[float, float] | None = None

    def has_left(self, x: float, y: float) -> bool:
        """Takes the vehicle's next place. True once, when it is a `length` into the unknown."""
        if not self._occupancy.is_unknown(x, y):
            self.last_known = (x, y)
        elif self.last_known and math.dist(self.last_known, (x, y)) > self._length:
            self.last_known = None
            return True
        return False
