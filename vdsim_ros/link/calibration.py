"""The linear map between a channel's value on the vehicle and its value on the board."""

import math

from vdsim_ros.link.settings import ChannelSettings


class Calibration:
    """The board's value is centre + direction * scale * the vehicle's value."""

    def __init__(self, settings: ChannelSettings) -> None:
        self._centre, self._gain = settings.centre, settings.direction * settings.scale
        self._low = -math.inf if settings.low is None else settings.low
        self._high = math.inf if settings.high is None else settings.high

    def limit(self, value: float) -> float:
        """A command in the vehicle's units, held within `low` and `high`."""
        return self._low if value < self._low else self._high if value > self._high else value

    def to_board(self, value: float) -> float:
        return self._centre + self._gain * self.limit(value)

    def from_board(self, value: float) -> float:
        return (value - self._centre) / self._gain
