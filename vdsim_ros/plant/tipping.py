"""Vehicles that tip over, and those that are driven past what their level can simulate.

The body of level L2 cannot lean, so it tips if every wheel of one side or end is unloaded. One lifted
wheel is not enough. On terrain, the body of level L3 is free, and has tipped once it has fallen over.
Levels K and L1 have no left and right, so their side force is held against the balance of a rigid
car. That of K, which never slides, is also held against the grip of its tyres.
"""

from vdsim_ros.core.values import ERROR, Report, Status, nanoseconds
from vdsim_ros.engine.fleet import Fleet
from vdsim_ros.scenario.setup import Setup, Vehicle
from vdsim_ros.vehicle.readout import Tire

TIPPING_S = 0.25
"""A sign of tipping counts once it has lasted this long."""
_LOOK_PERIOD_S = 0.125
_LOAD, _FRICTION = map(list(Tire.__annotations__).index, ("Fz", "mu"))


class TippingWatch:
    """`tipped` maps each vehicle that is tipping now, or is past its level's limit, to the sign."""

    def __init__(self, setup: Setup, fleet: Fleet) -> None:
        self._fleet = fleet
        self.period = max(int(_LOOK_PERIOD_S / setup.scenario.control_dt), 1)
        vehicles = list(enumerate(setup.vehicles.values()))
        self._planar = [(index, v) for index, v in vehicles if v.entry.level != "L3"]
        self._free = [
            (index, v.name)
            for index, v in vehicles
            if v.entry.level == "L3" and setup.scene.terrain
        ]
        self._forces = [fleet.states.port("motion", name) for name in ("ay", "push_y", "press")]
        self.restart()

    def restart(self) -> None:
        self._since: dict[str, int] = {}
        self.tipped: dict[str, str] = {}

    def look(self, now: int) -> None:
        """Call it every `period` ticks."""
        since, self._since, self.tipped = self._since, {}, {}
        for index, vehicle in self._planar:
            tires = self._fleet.tires.read_list(index, len(vehicle.layout.corners))
            sign = _unloaded(vehicle, tires)
            if not sign and vehicle.entry.level != "L2":
                sign = self._too_much_side_force(index, vehicle, tires)
            if sign:
                self._since[vehicle.name] = since.get(vehicle.name, now)
                if now - self._since[vehicle.name] >= nanoseconds(TIPPING_S):
                    self.tipped[vehicle.name] = sign
        for index, name in self._free:
            if self._fleet.details and self._fleet.details.tipped.read(index):
                self.tipped[name] = "it fell over, and moves no more"

    def report(self, now: int) -> Report:
        statuses = [Status(name, ERROR, sign) for name, sign in self.tipped.items()]
        return Report(now, statuses)

    def _too_much_side_force(self, index: int, vehicle: Vehicle, tires: list[list[float]]) -> str:
        acceleration, push, press = (port.read(index) for port in self._forces)
        model, layout = vehicle.entry.model, vehicle.layout
        side_force = abs(model.mass * acceleration - push)
        half_track = sum(c.static_load * abs(c.y) for c in layout.corners) / vehicle.chassis.weight
        if side_force * model.com_height > press * half_track:
            return "it corners hard enough to tip over, which needs level L2 or L3"
        if vehicle.entry.level == "K" and side_force > sum(
            tire[_LOAD] * tire[_FRICTION] * fit.peak_y
            for tire, fit in zip(tires, layout.tire_fits, strict=True)
        ):
            return "it corners harder than its tyres can grip, and sliding needs level L1 or above"
        return ""


def _unloaded(vehicle: Vehicle, tires: list[list[float]]) -> str:
    corners = vehicle.layout.corners
    loaded = [corner for corner, tire in zip(corners, tires, strict=True) if tire[_LOAD] > 0]
    if len(loaded) == len(corners):
        return ""
    sides = {
        "left": any(corner.y > 0 for corner in loaded),
        "right": any(corner.y < 0 for corner in loaded),
        "front": any(corner.x > 0 for corner in loaded),
        "rear": any(corner.x < 0 for corner in loaded),
    }
    return next((f"its {s} wheels are off the ground" for s, held in sides.items() if not held), "")
