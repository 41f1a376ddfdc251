"""Tipping at level L2, whose body cannot lean: every wheel of one side, or of one end, is unloaded.

A rigid car with a whole side off the ground is past its balance. One lifted wheel is not. On terrain,
the body of level L3 is free, and has tipped once it has fallen over.
"""

from vdsim_ros.core.values import ERROR, Report, Status, nanoseconds
from vdsim_ros.engine.fleet import Fleet
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.vehicle.readout import Tire

TIPPING_S = 0.25
"""A side that is unloaded for this long has tipped the vehicle."""
_LOOK_PERIOD_S = 0.125
_LOAD = list(Tire.__annotations__).index("Fz")


class TippingWatch:
    """`tipped` maps each vehicle that is tipping now to what shows it."""

    def __init__(self, setup: Setup, fleet: Fleet) -> None:
        self._fleet = fleet
        self.period = max(int(_LOOK_PERIOD_S / setup.scenario.control_dt), 1)
        self._watched = [
            (index, vehicle)
            for index, vehicle in enumerate(setup.vehicles.values())
            if vehicle.entry.level == "L2"
        ]
        self._free = [
            (index, vehicle.name)
            for index, vehicle in enumerate(setup.vehicles.values())
            if vehicle.entry.level == "L3" and setup.scene.terrain
        ]
        self.restart()

    def restart(self) -> None:
        self._since: dict[str, int] = {}
        self.tipped: dict[str, str] = {}

    def look(self, now: int) -> None:
        """Call it every `period` ticks."""
        since, self._since, self.tipped = self._since, {}, {}
        for index, vehicle in self._watched:
            corners = vehicle.layout.corners
            tires = self._fleet.tires.read_list(index, len(corners))
            loaded = [
                corner for corner, tire in zip(corners, tires, strict=True) if tire[_LOAD] > 0
            ]
            if len(loaded) == len(corners):
                continue
            sides = {
                "left": any(corner.y > 0 for corner in loaded),
                "right": any(corner.y < 0 for corner in loaded),
                "front": any(corner.x > 0 for corner in loaded),
                "rear": any(corner.x < 0 for corner in loaded),
            }
            if side := next((side for side, held in sides.items() if not held), None):
                self._since[vehicle.name] = since.get(vehicle.name, now)
                if now - self._since[vehicle.name] >= nanoseconds(TIPPING_S):
                    self.tipped[vehicle.name] = f"its {side} wheels are off the ground"
        for index, name in self._free:
            if self._fleet.details and self._fleet.details.tipped.read(index):
                self.tipped[name] = "it fell over, and moves no more"

    def report(self, now: int) -> Report:
        statuses = [Status(name, ERROR, sign) for name, sign in self.tipped.items()]
        return Report(now, statuses)
