"""Opens the kind of port that a name stands for. Each kind is imported only when it is used."""

from vdsim_ros.link.protocols.base import Protocol
from vdsim_ros.link.settings import HardwareSettings
from vdsim_ros.link.transports.names import PTY
from vdsim_ros.link.transports.ports import LinkPort


def open_port(name: str, settings: HardwareSettings, protocol: Protocol) -> LinkPort:
    if settings.uses_can:
        from vdsim_ros.link.transports.can_port import CanPort

        return CanPort(settings, protocol.uses_fd, protocol.quality, protocol.confirmations())
    if name.startswith(PTY):
        from vdsim_ros.link.transports.pty_port import PtyPort

        return PtyPort(name.removeprefix(PTY))
    from vdsim_ros.link.transports.serial_port import SerialPort

    return SerialPort(name, settings.baud)
