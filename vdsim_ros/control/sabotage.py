"""Spoil one axis of a controller's commands, by which `vdsim audit` proves that a gate can fail."""

from typing import Literal

import attr

from vdsim_ros.control import cascade
from vdsim_ros.control.orders import Order
from vdsim_ros.core.settings import REQUIRED, setting

_BRAKING_APART = (cascade.PEDALS, cascade.TORQUES)  # whose reverse is the other of two amounts


@attr.define
class SabotageParams:
    axis: Literal["lateral", "longitudinal"] = setting(REQUIRED, "", "The axis that is spoilt")
    how: Literal["zeroed", "reversed", "held"] = setting(
        REQUIRED, "", "`held` keeps the first command. `reversed` swaps throttle and brake"
    )
    vehicle: str | None = setting(None, "", "Needed if there are several")
    role: Literal["drive", "assist"] = setting("drive", "", "Whose commands; never a step's")


class Sabotage:
    """A path cannot be reversed or zeroed, so the wheels are then held straight."""

    def __init__(self, params: SabotageParams) -> None:
        self._params = params
        self._first: Order | None = None

    def __call__(self, order: Order) -> Order:
        steers, how = self._params.axis == "lateral", self._params.how
        if not ((order.lateral or order.path) if steers else order.forward):
            return order
        first = self._first = self._first or order
        sign = -1.0 if how == "reversed" else 0.0
        if steers and how == "held":
            return order._replace(lateral=first.lateral, path=first.path)
        if steers:
            mode, value = order.lateral or (cascade.STEER, 0.0)
            return order._replace(lateral=(mode, sign * value + 0.0), path=None)
        if how == "held":
            return order._replace(forward=first.forward, torques=first.torques)
        assert order.forward
        mode, amount, brake = order.forward
        kept = brake if mode == cascade.ACCEL else 0.0  # `eased`, which only chooses the loop
        swaps = sign and mode in _BRAKING_APART
        amounts = (brake, abs(amount)) if swaps else (sign * amount + 0.0, kept)
        torques = [(held, abs(drive)) if sign else (0.0, 0.0) for drive, held in order.torques]
        return order._replace(forward=(mode, *amounts), torques=torques)
