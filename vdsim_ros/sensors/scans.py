"""The lidars of all cars, as the kernel's records, and the one array that holds their newest scans."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vdsim_ros.kernel.store import Store
from vdsim_ros.sensors.scanner import BeamFan, Optics, optics_of
from vdsim_ros.world.collision.rays import LANES


class Scans:
    """`lidars` has each car's settings by name. Their names and numbers of beams cannot change.

    `starts` says where each car's `optics` begin. Lidars of one name and size are `blocks` of rows in
    `ranges`. They share their beams' directions, unless one is given others.
    """

    def __init__(self, lidars: Sequence[Mapping[str, Any]], compiled: bool) -> None:
        self.starts = np.cumsum([0, *map(len, lidars)], dtype=np.int64)
        owners = [(car, name) for car, own in enumerate(lidars) for name in own]
        self._slots = {owner: slot for slot, owner in enumerate(owners)}
        alike: dict[tuple[str, int], list[int]] = defaultdict(list)
        for slot, (car, name) in enumerate(owners):
            alike[name, lidars[car][name].beams].append(slot)
        sizes = {kind: math.ceil(kind[1] / LANES) for kind in alike}
        self.most_bundles = max(sizes.values(), default=0)
        total = sum(sizes[kind] * len(slots) for kind, slots in alike.items())
        self.ranges, self.optics = (
            np.zeros(total * LANES, np.float32),
            Store(Optics, len(owners), compiled),
        )
        self.fans = Store(BeamFan, total + sum(sizes.values()), compiled)
        self.blocks: dict[str, np.ndarray] = {}
        self._rows: dict[
            int, tuple[int, int]
        ] = {}  # each slot's first bundle, and that of shared fans
        self._aimed: dict[int, tuple[float, float]] = {}  # the yaw and fov of the fans at a bundle
        first, shared = 0, total
        for (name, beams), slots in alike.items():
            size = sizes[name, beams]
            block = self.ranges[first * LANES :][: len(slots) * size * LANES]
            self.blocks.setdefault(name, block.reshape(len(slots), -1)[:, :beams])
            self._rows |= {slot: (first + row * size, shared) for row, slot in enumerate(slots)}
            first, shared = first + len(slots) * size, shared + size
        self.seed, self.taken = self.optics.port("seed"), self.optics.port("taken")

    def configure(
        self, car: int, name: str, params: Any, per_tick: float
    ) -> tuple[int, np.ndarray]:
        """Give one lidar its settings. Returns its slot, and its row of `ranges`."""
        slot, aim = self._slots[car, name], (params.yaw, params.fov)
        own, shared = self._rows[slot]
        fan = shared if self._aimed.get(shared, aim) == aim else own
        if self._aimed.get(fan) != aim:
            self._aimed[fan] = aim
            angles = params.yaw + np.linspace(-params.fov / 2, params.fov / 2, params.beams)
            rows = np.pad(angles, (0, -params.beams % LANES), "edge").reshape(-1, LANES)
            for index, row in enumerate(rows, fan):
                self.fans.put(
                    index, BeamFan(ahead=list(map(math.cos, row)), left=list(map(math.sin, row)))
                )
        optics = optics_of(params, per_tick, own, fan)
        optics.seed, optics.taken = self.seed.read(slot), self.taken.read(slot)
        self.optics.put(slot, optics)
        return slot, self.ranges[own * LANES :][: params.beams]
