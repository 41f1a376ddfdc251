"""An assist, such as an emergency brake, wins each axis while its command on that axis is fresh."""

import itertools
from collections.abc import Callable, Collection, Mapping, Sequence

from vdsim_ros.control import orders
from vdsim_ros.control.orders import Order
from vdsim_ros.core.errors import InputError

TOPIC, ASKED = "cmd/assist", "cmd/asked"
ACTIVE = "active"
FLAGS = {
    ACTIVE: ("lateral", "longitudinal"),
    "lateral_active": ("lateral",),
    "longitudinal_active": ("longitudinal",),
}
"""Names that an assist can give beside its command. At 0, each hands its axes back at once."""


def in_force(values: Mapping[str, float]) -> tuple[dict[str, float], set[str]]:
    """The commands that no flag withdraws, and the axes that are handed back."""
    idle = {axis for flag, axes in FLAGS.items() if values.get(flag, 1) < 0.5 for axis in axes}
    kept = (name for name in values if name not in FLAGS and orders.axis_of(name) not in idle)
    return {name: values[name] for name in kept}, idle


class Assist:
    """It stands between whoever drives, whose orders come to `ask`, and the car, which has `hold`."""

    def __init__(self, hold: Callable[[Order], None], timeout: int, torques: Sequence[str]) -> None:
        self._hold, self._timeout, self._torque_names = hold, timeout, torques
        self.restart()

    def restart(self) -> None:
        self._asked = Order(lateral=(orders.LATERAL["steer"], 0.0))
        self._steers_until: int | None = None
        self._drives_until: int | None = None

    @property
    def acts(self) -> bool:
        return self._steers_until is not None or self._drives_until is not None

    def ask(self, order: Order) -> None:
        if order.lateral or order.path:
            self._asked = self._asked._replace(lateral=order.lateral, path=order.path)
        if order.forward:
            self._asked = self._asked._replace(forward=order.forward, torques=order.torques)
        self._hold(self._allowed(order))

    def take(self, order: Order, now: int, idle: Collection[str] = ()) -> None:
        """The `idle` axes go back to whoever drives."""
        if order.gear is not None or order.handbrake is not None or order.positions:
            raise InputError("an assist can only steer, drive and brake")
        self._hold(order)
        self._steers_until = now + self._timeout if order.lateral else self._steers_until
        self._drives_until = now + self._timeout if order.forward else self._drives_until
        if "lateral" in idle and self._steers_until is not None:
            self._steers_until = now - 1
        if "longitudinal" in idle and self._drives_until is not None:
            self._drives_until = now - 1

    def expire(self, now: int) -> None:
        """Hand back each axis whose command has gone stale. With nothing asked, the car coasts."""
        if self._steers_until is not None and now > self._steers_until:
            self._steers_until = None
            self._hold(Order(lateral=self._asked.lateral, path=self._asked.path))
        if self._drives_until is not None and now > self._drives_until:
            self._drives_until = None
            self._hold(Order(None, self._asked.forward or orders.COASTING, self._asked.torques))

    def asked(self) -> dict[str, float]:
        """What whoever drives asks for, by the names of `cmd/actuators`."""
        found = {}
        if lateral := self._asked.lateral:
            found[orders.LATERAL_NAMES[lateral[0]]] = lateral[1]
        mode, *amounts = self._asked.forward or orders.COASTING
        found |= zip(self._torque_names, itertools.chain(*self._asked.torques), strict=False)
        return found | orders.forward_values(int(mode), amounts)

    def _allowed(self, order: Order) -> Order:
        if self._steers_until is not None:
            order = order._replace(lateral=None, path=None)
        return order if self._drives_until is None else order._replace(forward=None, torques=())
