"""Independent cars stepped in blocks, on several threads, with no Python work for each car.

Each car is computed by itself, so the number of threads changes no bit. Python still visits the cars
that need it: those with a path or a delayed command, a user's class, a sensor with a delay, an outage
or a freeze, or equipment other than a lidar.
"""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, cast

import numpy as np

from vdsim_ros.core.errors import InputError, suggest
from vdsim_ros.engine.fleet import Fleet
from vdsim_ros.engine.threads import spread, usable_cores
from vdsim_ros.sensors.lidar import Lidar
from vdsim_ros.vehicle.equipment import Equipment

if TYPE_CHECKING:
    from vdsim_ros.sensors.scan_bank import ScanBank

_MOST_TICKS = 32  # in one block, so that Ctrl-C is soon heard
_BEAMS_PER_SUBSTEP = 12  # that cost the same
_SUBSTEPS_PER_THREAD = 400  # below which waking a thread costs more than it saves


class Batch:
    """The fleet's cars must have been started. From then on, start, configure, save and restore them
    inside `by_hand`.

    `threads` is the number to use; by default it follows the amount of work, up to one for each core.
    """

    def __init__(self, fleet: Fleet, threads: int | None = None) -> None:
        self.fleet, self._count = fleet, len(fleet.cars)
        self._banks: dict[str, ScanBank] = {}
        lidars = fleet.cars[0].lidars
        if lidars:
            from vdsim_ros.sensors import scan_bank

            for name, params in lidars.items():
                self._banks[name] = scan_bank.ScanBank(fleet.world, params, self._count)
        self._by_python: dict[int, list[Equipment]] = {}
        dt = fleet.timing.control_dt
        beams = sum(p.beams * (min(p.rate_hz * dt, 1.0) or 1.0) for p in lidars.values())
        self._work = self._count * (fleet.timing.substeps + beams / _BEAMS_PER_SUBSTEP)
        self._fixed, self._most = bool(threads), min(threads or usable_cores(), self._count)
        if not isinstance(fleet.states.data, np.ndarray):  # the interpreter holds the GIL
            self._most = 1
        self._ticks = 1
        for bank in self._banks.values():
            bank.kernel_of(0)  # which compiles it now, and not in several threads at once
        self._adopt(list(fleet.equipment))

    @contextlib.contextmanager
    def by_hand(self, cars: Iterable[int] | None = None) -> Iterator[None]:
        """Within it, the equipment of these cars holds its own state and steps itself."""
        carried = self.fleet.equipment
        chosen = list(range(self._count) if cars is None else cars)
        for index in filter(carried.__contains__, chosen):
            for name, bank in self._banks.items():
                bank.hand_back(cast(Lidar, carried[index][name]))
            self._by_python[index] = list(carried[index].values())
        try:
            yield
        finally:
            self._adopt(chosen)

    def _adopt(self, cars: list[int]) -> None:
        for index in cars:
            self._by_python[index] = [
                item
                for name, item in self.fleet.equipment.get(index, {}).items()
                if not (name in self._banks and self._banks[name].adopt(cast(Lidar, item)))
            ]
            if not self._by_python[index]:
                del self._by_python[index]

    def tick(self, count: int = 1) -> None:
        fleet = self.fleet
        while count:
            visits = fleet.commands.pending or fleet.instruments.lines or self._by_python
            if visits or fleet.runs_python:
                self._ticks = 1
                self.move()
                self.step_equipment()
            else:
                self._ticks = min(count, _MOST_TICKS)
                self._share(self._tick_block, self._ticks)
            count -= self._ticks

    def move(self) -> None:
        """The part of a tick that comes before the equipment's."""
        fleet = self.fleet
        if fleet.runs_python:
            return fleet.move()
        fleet.commands.update()
        self._share(fleet.move_apart)
        fleet.instruments.carry()

    def step_equipment(self) -> None:
        if self._banks:
            self._share(self._scan_block)
        for items in self._by_python.values():
            for item in items:
                item.step()

    def scans(self, name: str) -> np.ndarray:
        """The newest ranges, with a row for each car. The array is valid until the next tick."""
        if name not in self._banks:
            raise InputError(f"the cars have no lidar '{name}'; {suggest(name, self._banks)}")
        ranges = self._banks[name].ranges
        for index, items in self._by_python.items():
            for item in items:
                if item.name == name:
                    ranges[index] = item.reading()
        return ranges

    def _share(self, work: Callable[[int, int, int], None], ticks: int = 1) -> None:
        threads = self._most
        if threads > 1 and not self._fixed:
            threads = min(threads, int(self._work * ticks / _SUBSTEPS_PER_THREAD))
        if threads > 1:
            spread(work, self._count, threads)
        else:
            work(0, self._count, 0)

    def _tick_block(self, first: int, last: int, thread: int) -> None:
        for to_come in range(self._ticks - 1, -1, -1):
            self.fleet.move_apart(first, last, thread)
            for bank in self._banks.values():
                bank.kernel_of(thread)(first, last, to_come)

    def _scan_block(self, first: int, last: int, thread: int) -> None:
        for bank in self._banks.values():
            bank.kernel_of(thread)(first, last, 0)
