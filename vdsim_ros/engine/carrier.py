"""What a piece of equipment can know of the vehicle that carries it."""

from typing import TYPE_CHECKING

from vdsim_ros.core.geometry import Quat, Vec3
from vdsim_ros.core.seeds import derive_seed
from vdsim_ros.core.values import Odometry, nanoseconds
from vdsim_ros.vehicle.layout import Layout
from vdsim_ros.vehicle.readout import Summary

if TYPE_CHECKING:
    from vdsim_ros.engine.fleet import Fleet


class Carrier:
    """Car `index` of `fleet`. `name` and `seed` are known from `Equipment.start` on."""

    def __init__(self, fleet: "Fleet", index: int) -> None:
        self.fleet, self.index = fleet, index
        self.name, self.seed = "", 0
        self.dt = fleet.timing.control_dt  # s
        self.dt_ns = nanoseconds(self.dt)

    @property
    def tick(self) -> int:
        """How many ticks have passed since the car was placed."""
        return self.fleet.ticks.read(self.index)

    @property
    def layout(self) -> Layout:
        return self.fleet.layouts[self.index]

    @property
    def sensor_delay_s(self) -> float:
        """The delay that the vehicle's `sensors` add to that of every sensor."""
        sensors = self.fleet.cars[self.index].sensors
        return sensors.sensor_delay_s if sensors.enabled else 0.0

    def summary(self) -> Summary:
        """The true planar state of `base_link`, and the drivetrain's."""
        return self.fleet.summary.view(self.index)

    def truth(self) -> Odometry:
        """The true pose and twist of `base_link`, with no stamp."""
        return self.fleet.true_odometry(self.index, 0)

    def estimate(self) -> tuple[Vec3, Quat]:
        """The position and orientation of `base_link`, as on `odom`."""
        odom = self.fleet.instruments.odometry(self.index, 0)
        return odom.position, odom.orientation

    def others(self) -> list["Carrier"]:
        """The other vehicles in the same world. The cars of a session do not meet, so it has none."""
        return [c for c in self.fleet.carriers if c is not self] if self.fleet.shared else []

    def seed_of(self, equipment: str) -> int:
        """A seed that depends on the run's seed and on the two names alone."""
        return derive_seed(self.seed, f"{self.name}/{equipment}")

    def stamp_of(self, tick: int, now: int) -> int:
        """The stamp of an earlier tick, given that of the present one."""
        return now - (self.fleet.ticks.read(self.index) - tick) * self.dt_ns
