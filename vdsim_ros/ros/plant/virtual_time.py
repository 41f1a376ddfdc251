"""The plant's time on the virtual clock: as in real time, but a tick is never late."""

import time
from typing import TYPE_CHECKING

from vdsim_ros.core.part import Outbox
from vdsim_ros.core.values import SECOND, Status
from vdsim_ros.ros.host import POLL_S
from vdsim_ros.ros.plant.real_time import RealTime
from vdsim_ros.ros.virtual_time.page import own_page

if TYPE_CHECKING:
    from vdsim_ros.ros.plant.host import PlantHost

_OFF_THE_GRID = 550_000  # ns after a whole second, where no timer of a round period is due


class VirtualTime(RealTime):
    def __init__(self, host: "PlantHost") -> None:
        super().__init__(host)
        self._due = 0

    def begin(self) -> None:
        """At a fixed place in the second, so that the phase of users' timers is always the same."""
        host, page = self._host, own_page()
        self._due = (time.monotonic_ns() // SECOND + 1) * SECOND + _OFF_THE_GRID
        self._wait()
        page.measured_from = self._due
        if host.options.view or host.scenario.ros.real_time_factor != 1:
            self.set_pace(host.scenario.ros.real_time_factor)

    def run_tick(self, outbox: Outbox) -> None:
        self._host.endpoints.send(outbox)
        self._due += self._host.wiring.setup.dt
        self._wait()

    def set_pace(self, factor: float) -> None:
        own_page().pace = factor

    def resume(self) -> None:
        self._due = time.monotonic_ns()

    def status(self) -> list[Status]:
        return []

    def _wait(self) -> None:
        host = self._host
        while self._due - time.monotonic_ns() > 2 * POLL_S * SECOND and not host.stopping():
            host.serve()
        time.sleep(max(self._due - time.monotonic_ns(), 0) / SECOND)
        host.serve(0.0)
