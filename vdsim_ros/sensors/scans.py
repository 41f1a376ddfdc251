"""The lidars of all cars, as the kernel's records, and the one array that holds their newest scans."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from vdsim_ros.core.errors import InputError
from vdsim_ros.kernel.store import Store
from vdsim_ros.sensors.scanner import BeamFan, Optics, optics_of
from vdsim_ros.world.collision.rays import LANES

MAX_TOTAL_POINTS = 2**27


class _Rows(NamedTuple):
    """One lidar's part of `ranges` and, in bundles, where that and its own and shared fans begin."""

    scan: np.ndarray
    first: int
    own_fan: int
    shared_fan: int


class Scans:
    """`lidars` has each car's settings by name. Their names and numbers of beams and rings cannot change.

    `starts` says where each car's `optics` begin. Lidars of one name and shape are `blocks` of rows in
    `ranges`, where one with rings has its intensities after them. They share their beams' directions,
    unless one is given others.
    """

    def __init__(
        self, lidars: Sequence[Mapping[str, Any]], compiled: bool, on_terrain: bool
    ) -> None:
        self.starts = np.cumsum([0, *map(len, lidars)], dtype=np.int64)
        owners = [(car, name) for car, own in enumerate(lidars) for name in own]
        self._slots = {owner: slot for slot, owner in enumerate(owners)}
        alike: dict[tuple[str, int, int], list[int]] = defaultdict(list)
        for slot, (car, name) in enumerate(owners):
            alike[name, lidars[car][name].beams, lidars[car][name].rings or 0].append(slot)
        points = sum(beams * rings * len(slots) for (_, beams, rings), slots in alike.items())
        if points > MAX_TOTAL_POINTS:
            limit = f"must have at most {MAX_TOTAL_POINTS:,} points among all vehicles"
            raise InputError(f"lidars with rings {limit}, got {points:,}")
        self._on_terrain, self.any_in_space = on_terrain, bool(points or (on_terrain and alike))
        sizes = {kind: math.ceil(kind[1] / LANES) for kind in alike}
        self.most_bundles = max(sizes.values(), default=0)
        total = sum(sizes[kind] * (2 * kind[2] or 1) * len(alike[kind]) for kind in alike)
        self.ranges = np.zeros(total * LANES, np.float32)
        self.optics = Store(Optics, len(owners), compiled)
        self.blocks: dict[str, np.ndarray] = {}
        self._rows: dict[int, _Rows] = {}
        self._aimed: dict[int, tuple[float, float]] = {}  # the yaw and fov of the fans at a bundle
        first = fan = 0
        for (name, beams, rings), slots in alike.items():
            size, layers = sizes[name, beams, rings], (2, rings) if rings else ()
            stride = size * math.prod(layers)
            block = self.ranges[first * LANES :][: len(slots) * stride * LANES]
            block = block.reshape(len(slots), *layers, -1)[..., :beams]
            self.blocks.setdefault(name, block[:, 0] if rings else block)
            for row, slot in enumerate(slots):
                self._rows[slot] = _Rows(
                    block[row], first + row * stride, fan + (row + 1) * size, fan
                )
            first, fan = first + len(slots) * stride, fan + (len(slots) + 1) * size
        self.fans = Store(BeamFan, fan, compiled)
        self.seed, self.taken = self.optics.port("seed"), self.optics.port("taken")

    def configure(
        self, car: int, name: str, params: Any, per_tick: float, height: float
    ) -> tuple[int, np.ndarray]:
        """Give one lidar its settings, and the height of its beams. Returns its slot, and its rows."""
        slot, aim = self._slots[car, name], (params.yaw, params.fov)
        scan, first, own, shared = self._rows[slot]
        fan = shared if self._aimed.get(shared, aim) == aim else own
        if self._aimed.get(fan) != aim:
            self._aimed[fan] = aim
            angles = params.yaw + np.linspace(-params.fov / 2, params.fov / 2, params.beams)
            rows = np.pad(angles, (0, -params.beams % LANES), "edge").reshape(-1, LANES)
            for index, row in enumerate(rows, fan):
                self.fans.put(
                    index, BeamFan(ahead=list(map(math.cos, row)), left=list(map(math.sin, row)))
                )
        optics = optics_of(params, per_tick, first, fan)
        optics.z, optics.in_space = height, int(bool(params.rings or self._on_terrain))
        optics.seed, optics.taken = self.seed.read(slot), self.taken.read(slot)
        self.optics.put(slot, optics)
        return slot, scan
