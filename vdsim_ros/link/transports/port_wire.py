"""Carries a supervisor's traffic over a port in real time, and reopens the port when it fails."""

import threading
import time
from collections.abc import Callable

from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.core.values import SECOND, nanoseconds
from vdsim_ros.link.protocols.base import HEARTBEAT, Phase, Traffic
from vdsim_ros.link.supervisor import Supervisor
from vdsim_ros.link.transports.ports import LinkPort, wait_for_port

_FIRST_OPEN_S = 2.0
_RETRY_S = 0.25
_LONGEST_SILENCE = nanoseconds(5.0)


class PortWire:
    """A thread reads the port and keeps the heartbeat. Others may `send` while they hold `lock`.

    The first `open_port` raises, so that a wrong port ends the run. Later ones are retried for
    ever. `after_turn` is called from the thread, with the lock held.
    """

    def __init__(
        self,
        supervisor: Supervisor,
        open_port: Callable[[], LinkPort],
        lock: threading.Condition,
        after_turn: Callable[[], None],
    ) -> None:
        self._supervisor, self._open_port = supervisor, open_port
        self._lock, self._after_turn = lock, after_turn
        self._port: LinkPort | None = wait_for_port(open_port, _FIRST_OPEN_S)
        supervisor.protocol.is_congested = self._port.is_congested
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="link", daemon=True)
        self._thread.start()

    def send(self, received: Traffic = b"") -> None:
        """Give the supervisor a turn, and write what it has to say."""
        if self._port and (traffic := self._supervisor.turn(received, time.monotonic_ns())):
            try:
                self._port.write(traffic)
            except RunError as error:
                self._supervisor.port_failed(str(error))

    def close(self) -> None:
        """Call it without the lock."""
        self._closing.set()
        self._thread.join()

    def _serve(self) -> None:
        while True:
            if port := self._port:
                try:
                    self._carry(port)
                except RunError as error:
                    self._report(error)
                except Exception as error:  # a bug must not leave the link looking armed
                    self._report(error)
                    raise
                finally:
                    with self._lock:
                        self.send()  # the safe message, in case the port can still take it
                        self._port = None
                    port.close()
            if self._closing.wait(_RETRY_S):
                return
            self._reopen()

    def _carry(self, port: LinkPort) -> None:
        supervisor, protocol = self._supervisor, self._supervisor.protocol
        connected_at = None
        wait = 0
        while not (self._closing.is_set() or supervisor.port_problem):
            received = port.read(wait / SECOND)
            with self._lock:
                self.send(received)
                self._after_turn()
                now = time.monotonic_ns()
                wait = min(max(protocol.due() - now, 0), HEARTBEAT)
            # Opening resets some boards, so one that has never answered is left to boot.
            if protocol.phase is not Phase.SEARCHING:
                connected_at = now
            elif port.can_go_stale and connected_at and now - connected_at > _LONGEST_SILENCE:
                raise RunError(f"{port.name}: the board has gone silent; opening the port again")

    def _reopen(self) -> None:
        try:
            port = self._open_port()
        except (InputError, RunError) as error:
            self._report(error)
        else:
            with self._lock:
                self._port, self._supervisor.port_problem = port, ""
                self._supervisor.protocol.is_congested = port.is_congested

    def _report(self, error: Exception) -> None:
        with self._lock:
            self._supervisor.port_failed(str(error) or repr(error))
            self._after_turn()
