"""The memory of each wheel's own chains. It lies apart from a car's state, since few runs touch it."""

from collections.abc import Mapping, Sequence

import numpy as np

from vdsim_ros.actuators.chain import ChannelModel
from vdsim_ros.actuators.settings import PEDALS
from vdsim_ros.actuators.wheels import WheelChain
from vdsim_ros.core.errors import SettingError
from vdsim_ros.engine.car import CarParams
from vdsim_ros.kernel.store import Store


class WheelBuffers:
    def __init__(self, cars: Sequence[CarParams], states: Store, compiled: bool) -> None:
        self._wheels = 2 * max(len(car.model.axles) for car in cars)
        self._per_car, self._awake = len(PEDALS) * self._wheels, states.port("by_wheel")
        self.models = Store(ChannelModel, len(cars) * self._per_car, compiled)
        self.chains = Store(WheelChain, len(cars) * self._per_car, compiled)
        self._own: dict[int, list[int]] = {}

    def check(self, car: CarParams) -> None:
        if 2 * len(car.model.axles) > self._wheels:
            requirement = f"must be at most the {self._wheels // 2} that the run began with"
            raise SettingError("model.axles", requirement, len(car.model.axles))

    def configure(self, index: int, models: Mapping[tuple[int, int], ChannelModel]) -> None:
        """`models` has the car's wheels that differ from the rest, by pedal and wheel."""
        for slot in self._own.pop(index, ()):
            self.models.clear(slot)
        for (pedal, wheel), model in models.items():
            slot = index * self._per_car + pedal * self._wheels + wheel
            self.models.put(slot, model)
            self._own.setdefault(index, []).append(slot)

    def copy_out(self) -> np.ndarray:
        """The chains of the cars in which they are awake."""
        return self.chains.copy_rows(self._awake_slots())

    def copy_in(self, chains: np.ndarray) -> None:
        """Call it once the cars' own states are restored."""
        self.chains.put_rows(self._awake_slots(), chains)

    def _awake_slots(self) -> list[int]:
        cars = [index for index, awake in enumerate(self._awake.read_all()) if awake]
        return [index * self._per_car + slot for index in cars for slot in range(self._per_car)]
