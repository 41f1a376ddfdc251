"""What a piece of equipment can know of the vehicle that carries it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from vdsim_ros.actuators.settings import CHANNELS
from vdsim_ros.core.geometry import Quat, Vec3
from vdsim_ros.core.seeds import derive_seed
from vdsim_ros.core.values import Odometry, nanoseconds
from vdsim_ros.kernel.store import Column, Store
from vdsim_ros.sensors.instruments import Instruments
from vdsim_ros.sensors.scans import Scans
from vdsim_ros.vehicle.layout import Layout
from vdsim_ros.vehicle.readout import Summary, pose_and_twist
from vdsim_ros.world.collision.outlines import Outline
from vdsim_ros.world.world import World

_EXACT = (0.0,) * 6  # the variances of the truth


class Readouts:
    """What all the carriers of one simulation read. `targets` are a scenario's simulated ones."""

    def __init__(
        self,
        states: Store,
        world: World,
        scans: Scans,
        dt: float,
        targets: Mapping[str, Any],
        in_sight: Callable[[int], dict[int, Outline]],
    ) -> None:
        self.world, self.scans, self.dt, self.targets = world, scans, dt, targets
        self.in_sight = in_sight
        self.instruments = Instruments(states, len(states.data), dt)
        self.ticks, self.moved_at, self.frame = map(states.port, ("tick", "moved_at", "frame"))
        self.summary: Column[Summary] = states.port("summary")
        self.outputs = {
            name: states.port("channels", i, "output") for i, name in enumerate(CHANNELS)
        }


class Carrier:
    """Car `index` of a simulation. `name` and `seed` are known from `Equipment.start` on.

    `sensor_delay_s` is the delay that the vehicle's `sensors` add to that of every sensor.
    """

    layout: Layout  # known from `Equipment.configure` on

    def __init__(self, readouts: Readouts, index: int) -> None:
        self._all, self.index = readouts, index
        self.world, self.scans, self.targets = readouts.world, readouts.scans, readouts.targets
        self.instruments, self.dt, self.dt_ns = (
            readouts.instruments,
            readouts.dt,
            nanoseconds(readouts.dt),
        )
        self.name, self.seed, self.sensor_delay_s = "", 0, 0.0

    @property
    def tick(self) -> int:
        """How many ticks have passed since the car was placed."""
        return self._all.ticks.read(self.index)

    @property
    def run_tick(self) -> int:
        """How many have passed since its run began, whatever moves it has had."""
        return self.tick + self._all.moved_at.read(self.index)

    def summary(self) -> Summary:
        """The true planar state of `base_link`, and the drivetrain's."""
        return self._all.summary.view(self.index)

    def truth(self, stamp: int = 0) -> Odometry:
        """The true pose and twist of `base_link`."""
        return tuple.__new__(
            Odometry, (stamp, *pose_and_twist(self._all.frame.read(self.index)), _EXACT, _EXACT)
        )

    def outlines(self) -> dict[int, Outline]:
        """Its own under its `index`, and those of the vehicles and actors that share its world."""
        return self._all.in_sight(self.index)

    def estimate(self) -> tuple[Vec3, Quat]:
        """The position and orientation of `base_link`, as on `odom`."""
        return self.instruments.pose(self.index)

    def channel_outputs(self, channels: Sequence[str]) -> tuple[float, ...]:
        """Where the named actuator channels truly are."""
        return tuple([self._all.outputs[name].read(self.index) for name in channels])

    def seed_of(self, equipment: str) -> int:
        """A seed that depends on the run's seed and on the two names alone."""
        return derive_seed(self.seed, f"{self.name}/{equipment}")

    def stamp_of(self, tick: int, now: int) -> int:
        """The stamp of an earlier tick, given that of the present one."""
        return now - (self._all.ticks.read(self.index) - tick) * self.dt_ns
