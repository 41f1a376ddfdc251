"""Evidence that a vehicle drove where its map knows nothing."""

from vdsim_ros.checks.evidence import Deeds
from vdsim_ros.checks.measures import Measure
from vdsim_ros.checks.results import UNMAPPED
from vdsim_ros.core import topics
from vdsim_ros.core.values import Odometry
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.world.collision.unmapped import UnmappedGround


class Unmapped(Measure):
    """It reads nothing in a world without a map file."""

    def __init__(self, setup: Setup) -> None:
        grid = setup.scene.occupancy
        self._grounds = {
            topics.truth(name).name: (name, UnmappedGround(grid, vehicle.layout.length))
            for name, vehicle in setup.vehicles.items()
            if grid and setup.scenario.world.map
        }
        super().__init__("", *(topics.truth(name) for name, _ in self._grounds.values()))
        self.deeds = Deeds(UNMAPPED, "on ground that the map does not know")

    def take(self, topic: str, value: Odometry, inside: bool) -> None:
        name, ground = self._grounds[topic]
        if ground.has_left(*value.xy):
            self.deeds.add(value.stamp, "{} at ({:.1f}, {:.1f})".format(name, *value.xy))
