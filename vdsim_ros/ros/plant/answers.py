"""Lockstep with the user's nodes. One answers a tick by stamping its command as that tick's `odom`."""

from typing import Any

from vdsim_ros.core import values
from vdsim_ros.core.errors import RunError
from vdsim_ros.ros.wiring import Wiring

_NAMES = {
    values.Drive: ("steer", "speed"),
    values.Twist: ("yaw_rate", "speed"),
    values.Route: ("path",),
}


class Answers:
    def __init__(self, wiring: Wiring) -> None:
        self._makers, scenario = wiring.makers, wiring.setup.scenario
        self.controllers = wiring.controllers()
        self._periods = {
            name: wiring.setup.dt * scenario.ticks(controller.period_s or 0.0)
            for name, controller in self.controllers.items()
        }
        self.awaited: list[str] = []
        self._now, self._open = 0, False

    def open_tick(self, now: int) -> None:
        self._now, self._open = now, True
        self.awaited = [name for name, period in self._periods.items() if now % period == 0]

    def sender(self, topic: str, value: Any) -> str | None:
        """The user's node that this command is from, if it is from one."""
        vehicle = topic.partition("/")[0]
        names = value.names if isinstance(value, values.Joints) else _NAMES.get(type(value), ())
        for name, controller in self.controllers.items():
            told = controller.answers in names if controller.answers else topic not in self._makers
            if controller.vehicle == vehicle and told:
                return name
        return None

    def refusal(self, topic: str, value: Any) -> str | None:
        """Why lockstep cannot take this command now. An empty reason drops it quietly."""
        stamp, sender = getattr(value, "stamp", None), self.sender(topic, value)
        if stamp is None or (stamp == 0 and self._now):
            return "lockstep needs each command stamped as the `odom` that it answers"
        if sender and stamp <= self._now and stamp % self._periods[sender]:
            return ""  # it answered a tick that is not its own, and may or may not be in time
        if (
            sender
            and self._open
            and (stamp < self._now or (stamp == self._now and sender not in self.awaited))
        ):
            raise RunError(  # which of the two counts would depend on their timing
                f"{sender} sent more than one command for the tick at {stamp / values.SECOND:g} s; "
                "in lockstep, put all of a tick's names in one message on cmd/actuators"
            )
        if not self._open:
            return ""
        if stamp != self._now:
            given, tick = stamp / values.SECOND, self._now / values.SECOND
            return f"it is stamped {given:.9g} s, and the tick is {tick:.9g} s"
        if not sender and topic not in self._makers:
            return "no entry of `controllers` has this vehicle, and `answers` among its names"
        return None
