"""The memory of each wheel's own chains. It lies apart from a car's state, since few runs touch it."""

from collections.abc import Mapping, Sequence

import numpy as np

from vdsim_ros.actuators.chain import ChannelModel
from vdsim_ros.actuators.settings import PEDALS
from vdsim_ros.actuators.wheels import WheelChain
from vdsim_ros.engine.car import CarParams
from vdsim_ros.kernel.store import Store

_Models = Mapping[tuple[int, int], ChannelModel]
"""Those of a car's wheels that differ from the rest, by the numbers of the pedal and of the wheel."""


class WheelBuffers:
    """Every car has room for the wheels of the one with the most."""

    def __init__(self, cars: Sequence[CarParams], states: Store, compiled: bool) -> None:
        self._counts = [2 * len(car.model.axles) for car in cars]
        self._awake, self._compiled = states.port("by_wheel"), compiled
        self._own: dict[int, _Models] = {}
        self._allocate(max(self._counts))

    def configure(self, index: int, wheels: int, models: _Models) -> bool:
        """Returns whether the buffers had to grow, so that the kernel must be bound anew."""
        if grows := wheels > self._room:
            chains = self.copy_out()
            self._allocate(wheels)
            self.copy_in(chains)
        self._counts[index] = wheels
        for pedal, wheel in self._own.pop(index, ()):
            self.models.clear(self._slot(index, pedal, wheel))
        if models:
            self._own[index] = models
            self._put_models(index)
        return grows

    def copy_out(self) -> np.ndarray:
        """The chains of the cars in which they are awake."""
        return self.chains.copy_rows(self._awake_slots())

    def copy_in(self, chains: np.ndarray) -> None:
        """Call it once the cars' own states are restored."""
        self.chains.put_rows(self._awake_slots(), chains)

    def _allocate(self, room: int) -> None:
        self._room, size = room, len(self._counts) * len(PEDALS) * room
        self.models = Store(ChannelModel, size, self._compiled)
        self.chains = Store(WheelChain, size, self._compiled)
        for index in self._own:
            self._put_models(index)

    def _put_models(self, index: int) -> None:
        for (pedal, wheel), model in self._own[index].items():
            self.models.put(self._slot(index, pedal, wheel), model)

    def _slot(self, index: int, pedal: int, wheel: int) -> int:
        return (index * len(PEDALS) + pedal) * self._room + wheel

    def _awake_slots(self) -> list[int]:
        return [
            self._slot(index, pedal, wheel)
            for index, awake in enumerate(self._awake.read_all())
            if awake
            for pedal in range(len(PEDALS))
            for wheel in range(self._counts[index])
        ]
