"""The plant's time in lockstep: a tick ends when every node has answered it."""

import math
import time
from typing import TYPE_CHECKING, Any

from vdsim_ros.core.errors import RunError
from vdsim_ros.core.part import Outbox
from vdsim_ros.core.values import SECOND, Status
from vdsim_ros.ros.barrier import Barrier
from vdsim_ros.ros.plant.answers import CURE, Answers
from vdsim_ros.ros.wiring import RECORDER, VIEW

if TYPE_CHECKING:
    from vdsim_ros.ros.plant.host import PlantHost

_NOTICE_S = 2.0
_RECORDER_LEAD = 200  # ticks that the plant may run ahead of the recorder


class Lockstep:
    def __init__(self, host: "PlantHost") -> None:
        self._host = host
        self._barrier = Barrier(host.wiring.parts, host.endpoints.subscriptions)
        self._answers = Answers(host.wiring, host.reads)
        self._recorded: int | None = None
        self._last_refusal = ""

    def begin(self) -> None:
        """The first tick can come at any time."""

    def receive(self, topic: str, value: Any) -> None:
        """Hold a message until its tick is complete, unless it is a command that does not fit."""
        vehicle, _, leaf = topic.partition("/")
        if not leaf.startswith("cmd"):
            return self._barrier.add(topic, value)
        sender = self._answers.sender(topic, value)
        if (reason := self._answers.take(topic, value, sender)) is None:
            self._barrier.add(topic, value, counted=not sender)
        elif reason:
            self._host.plant.vehicles[vehicle].arbiter.refuse(f"{leaf}: {reason}", self._host.now)
            self._last_refusal = f"; {topic} was refused: {reason}"

    def peer_done(self, node: str, topic: str, value: Any) -> None:
        if node == RECORDER:
            self._recorded = value.stamp
        elif node != VIEW:  # which is never waited for
            self._barrier.add(topic, value)

    def run_tick(self, outbox: Outbox) -> None:
        """What a node answers goes out last, so that it has the tick's other messages by then."""
        host = self._host
        last, settle_s = self._answers.open_tick(host.now, outbox)
        self._last_refusal = ""
        if last:
            host.endpoints.send([(topic, value) for topic, value in outbox if topic not in last])
            outbox = [(topic, value) for topic, value in outbox if topic in last]
            time.sleep(settle_s)
        host.endpoints.send(outbox)
        host.say_done(host.wiring.readers)
        patience = host.scenario.ros.answer_timeout_s
        deadline, notice = time.monotonic() + patience, time.monotonic() + _NOTICE_S
        while awaited := self._awaited():
            if host.stopping():
                return
            if time.monotonic() > deadline:
                raise RunError(
                    f"lockstep timeout: {', '.join(awaited)} did not answer the tick at "
                    f"{host.now / SECOND:g} s within {patience:g} s{self._explain()}"
                    + CURE
                    * bool(self._answers.awaited())
                )
            if time.monotonic() > notice:
                notice = math.inf
                host.node.get_logger().info(f"waiting for {', '.join(awaited)}{self._explain()}")
            host.serve()
        for topic, value in self._barrier.release():
            host.deliver(topic, value)

    def resume(self) -> None:
        """There is no deadline to move."""

    def status(self) -> list[Status]:
        return []

    def _explain(self) -> str:
        return self._last_refusal or self._answers.explain() + self._host.input_types.hint()

    def _awaited(self) -> list[str]:
        now, lead = self._host.now, _RECORDER_LEAD * self._host.wiring.setup.dt
        behind = self._recorded is not None and self._recorded < now - lead
        return self._barrier.awaited(now) + self._answers.awaited() + [RECORDER] * behind
