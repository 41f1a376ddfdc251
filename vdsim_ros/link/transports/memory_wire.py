"""Carries a supervisor's traffic to the emulated board in memory, on simulated time."""

from vdsim_ros.core.values import nanoseconds
from vdsim_ros.link.emulator.faults import FaultyDevice
from vdsim_ros.link.supervisor import Supervisor

_LONGEST_GAP = nanoseconds(5.0)


class MemoryWire:
    """Bytes take no time, so the answer to a tick's command belongs to the same tick."""

    def __init__(self, supervisor: Supervisor, device: FaultyDevice) -> None:
        self._supervisor, self.device = supervisor, device
        self._time: int | None = None

    def wait_until(self, now: int) -> None:
        """Play out the heartbeats and unasked reports that fall before `now`."""
        if self._time is None or now - self._time > _LONGEST_GAP:
            return
        while self._time < (due := min(self._supervisor.protocol.due(), self.device.due())) < now:
            self.exchange(due)

    def exchange(self, now: int) -> None:
        """Let both ends talk until neither has more to say."""
        self._time = now
        answer = self.device.exchange(self._supervisor.turn(b"", now), now)
        while answer and (data := self._supervisor.turn(answer, now)):
            answer = self.device.exchange(data, now)
