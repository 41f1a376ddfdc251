"""The plant's time by the wall clock: it takes whatever has arrived by each deadline."""

from typing import TYPE_CHECKING, Any

from vdsim_ros.core.pacing import Pacer
from vdsim_ros.core.part import Outbox
from vdsim_ros.core.values import Status
from vdsim_ros.ros.host import POLL_S
from vdsim_ros.ros.wiring import Wiring

if TYPE_CHECKING:
    from vdsim_ros.ros.plant.host import PlantHost

PACE = "ros.real_time_factor"


def fixed_pace(wiring: Wiring) -> str:
    """Why a stack's pace cannot change while it runs, or nothing."""
    scenario = wiring.setup.scenario
    if wiring.options.lockstep:
        return "lockstep goes as fast as its nodes answer"
    if scenario.ros.virtual_time:
        return ""
    wired = any(entry.hardware for entry in scenario.vehicles.values())
    return "a board keeps real time" if wired and scenario.ros.real_time_factor == 1 else ""


class RealTime:
    def __init__(self, host: "PlantHost") -> None:
        self._host = host
        self._pacer = Pacer(host.scenario.control_dt / host.scenario.ros.real_time_factor)

    def begin(self) -> None:
        """The first tick can come at any time."""

    def receive(self, topic: str, value: Any) -> None:
        self._host.deliver(topic, value)

    def peer_done(self, node: str, topic: str, value: Any) -> None:
        """Nobody is waited for."""

    def run_tick(self, outbox: Outbox) -> None:
        host, pacer = self._host, self._pacer
        host.endpoints.send(outbox)
        if not host.now:  # the first tick's latched topics take long to make
            pacer.resume()
        while pacer.remaining() > 2 * POLL_S and not host.stopping():
            host.serve()
        pacer.wait()
        host.serve(0.0)

    def set_pace(self, factor: float) -> None:
        self._pacer.set_period(self._host.scenario.control_dt / factor)

    def resume(self) -> None:
        self._pacer.resume()

    def status(self) -> list[Status]:
        return [self._pacer.status()]
