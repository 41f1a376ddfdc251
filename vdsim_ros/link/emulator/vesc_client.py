"""The emulated controller as a VESC's client: it polls the values, and sets ERPM and the servo."""

from typing import TYPE_CHECKING

from vdsim_ros.control.assist import ACTIVE
from vdsim_ros.core.geometry import clamp
from vdsim_ros.core.values import nanoseconds
from vdsim_ros.link.emulator.controller import CommandSource
from vdsim_ros.link.emulator.faults import FaultyDevice, flip_a_bit
from vdsim_ros.link.protocols.vesc_packets import VALUES, PacketParser, VescCommand, command_packet

if TYPE_CHECKING:
    from vdsim_ros.link.protocols.vesc import VescProtocol

_POLL = command_packet(VescCommand.VALUES)
_LARGEST_ERPM = 2**31 - 1


class VescClient(FaultyDevice):
    """A VESC carries no pose or target, so it takes those straight from the bridge."""

    def __init__(self, link: "VescProtocol") -> None:
        super().__init__(link.settings.device, link.spec.seed)
        self._link, self._controller = link, CommandSource(link.spec, ("steer", "speed"))
        self._parser = PacketParser(VALUES.size, lambda cause, number: None)
        self._poll_at = 0

    def _answer(self, traffic: bytes, now: int) -> bytes:
        said = []
        if traffic and self._parser.feed(traffic):
            vesc = self._link.settings.vesc
            wanted = self._controller.commands(self._link.signals, now)
            servo = vesc.steering_angle_to_servo_gain * wanted["steer"]
            servo = clamp(servo + vesc.steering_angle_to_servo_offset, 0.0, 1.0)
            erpm = vesc.speed_to_erpm_gain * wanted["speed"] + vesc.speed_to_erpm_offset
            erpm = clamp(erpm, -_LARGEST_ERPM, _LARGEST_ERPM)
            said += [command_packet(VescCommand.SERVO, servo)] * self._link.settings.drives
            said += [command_packet(VescCommand.ERPM, erpm)] * bool(wanted.get(ACTIVE, 1))
        if now >= self._poll_at:
            self._poll_at = now + nanoseconds(self._link.spec.control_dt)
            said.append(_POLL)
        rng, faults = self._fault_rng, self._faults
        if faults.corrupt:
            said = [flip_a_bit(one, rng) if rng.random() < faults.corrupt else one for one in said]
        return b"" if faults.silent else b"".join(said)

    def _report_due(self) -> int:
        return self._poll_at
