"""One lidar on each of many independent cars, scanned by one kernel into one array."""

import functools
import math

import numpy as np

from vdsim_ros.core.compiler import Entry, can_compile, kernel_on
from vdsim_ros.core.jit import stage
from vdsim_ros.core.records import Record
from vdsim_ros.core.store import Store
from vdsim_ros.sensors.delivery import SensorSample
from vdsim_ros.sensors.lidar import Lidar, LidarParams
from vdsim_ros.sensors.scanner import BeamFan, Optics, Scanner, scan
from vdsim_ros.world.rays import LANES, RayBundle
from vdsim_ros.world.shapes import Circle, RigidBox
from vdsim_ros.world.world import World


class ScanSlot(Record):
    """One car's lidar. `per_tick` is 0 while the bank does not step it."""

    per_tick: float
    bias: float
    seed: int
    tick: int
    taken: int  # the tick of the scan in its row


class ScanBank:
    """It steps the lidars that have these settings and no delay, outage or freeze.

    Such a lidar's own state is stale until `hand_back`. The others step themselves, in Python.
    """

    def __init__(self, world: World, params: LidarParams, count: int) -> None:
        self._world, self._params = world, params
        self._slots = Store(ScanSlot, count, can_compile())
        self._slot = self._slots.port()
        self._rows = np.zeros((count, math.ceil(params.beams / LANES) * LANES), np.float32)
        self.ranges = self._rows[:, : params.beams]
        self.kernel_of = functools.cache(self._kernel_of)

    def _kernel_of(self, thread: int) -> Entry:
        """`step(first, last, ticks_to_come)`, with a work space for this thread alone."""
        buffers = Scanner(self._world, self._params).buffers
        return kernel_on(step, *buffers, self._slots.data, self._rows.reshape(-1))

    def adopt(self, lidar: Lidar) -> bool:
        """Take over a lidar if it suits, and say whether it did."""
        index = lidar.carrier.index
        if not (lidar.is_direct and lidar.params == self._params):
            self._slots.clear(index)
            return False
        taken, self.ranges[index] = lidar.taken.tick, lidar.reading()
        now = lidar.carrier.tick
        self._slot.write(index, (lidar.per_tick, lidar.params.bias, lidar.seed, now, taken))
        return True

    def hand_back(self, lidar: Lidar) -> None:
        """Bring an adopted lidar's own state up to date, and stop stepping it."""
        index = lidar.carrier.index
        if (slot := self._slot.view(index)).per_tick:
            lidar.resume(SensorSample(slot.taken, self.ranges[index].copy()))
            self._slots.clear(index)


@stage
def step(
    lidars: list[Optics],
    fans: list[BeamFan],
    edges: list[float],
    squares: list[int],
    circles: list[Circle],
    boxes: list[RigidBox],
    bundles: list[RayBundle],
    live: list[int],
    slots: list[ScanSlot],
    rows: list[float],
    first: int,
    last: int,
    ticks_to_come: int,
) -> None:
    """One tick. A scan is left out if another replaces it in the ticks that pass before it is read."""
    width = len(bundles) * LANES
    for car in range(first, last):
        slot = slots[car]
        slot.tick += 1
        number = _scans_by(slot, slot.tick)
        if _scans_by(slot, slot.tick - 1) < number == _scans_by(slot, slot.tick + ticks_to_come):
            slot.taken = slot.tick
            row, seed, tick = rows[car * width : (car + 1) * width], slot.seed, slot.tick
            shapes = (squares, circles, boxes)
            scan(lidars, fans, edges, *shapes, bundles, live, row, car, seed, tick, slot.bias)


@stage
def _scans_by(slot: ScanSlot, tick: int) -> int:
    return math.floor(tick * slot.per_tick + 1e-9)
