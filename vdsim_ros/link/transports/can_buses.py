"""Opens a bus of python-can at the rates that were asked for, which some back ends would pass over."""

import os
from typing import Any

from vdsim_ros.core.errors import InputError, RunError, suggest
from vdsim_ros.link.settings import HardwareSettings

_SAMPLE_POINT = 80.0  # percent of a bit
_PCAN_CLOCK, _PCAN_FD_CLOCK = 8_000_000, 80_000_000
_SLCAN_FD_SINCE = (4, 6)


def open_bus(interface: str, channel: str, settings: HardwareSettings, fd: bool) -> Any:
    import can

    name = settings.port
    if interface not in can.VALID_INTERFACES:
        hint = suggest(interface, can.VALID_INTERFACES)
        raise InputError(f"{name}: python-can has no interface '{interface}'; {hint}")
    options: dict[str, Any] = {"bitrate": settings.bitrate}
    data_bitrate = settings.data_bitrate or settings.bitrate
    if interface == "slcan":
        if fd and tuple(map(int, can.__version__.split(".")[:2])) < _SLCAN_FD_SINCE:
            raise InputError(f"{name}: CAN FD needs python-can 4.6, and this is {can.__version__}")
        channel += "" if "@" in channel else f"@{settings.baud}"
        if os.path.realpath(channel.partition("@")[0]).startswith("/dev/pts/"):
            options["sleep_after_open"] = 0  # only a real adapter needs time to boot
    elif interface == "pcan":
        options["timing"] = _pcan_timing(settings, fd)
    elif fd:
        key = "fd_bitrate" if interface == "nixnet" else "data_bitrate"
        options |= {"fd": True, key: data_bitrate}
    try:
        named = int(channel) if channel.isdecimal() and interface != "virtual" else channel
        bus: Any = can.Bus(named, interface, ignore_config=True, **options)
        if interface == "slcan" and settings.data_bitrate:
            bus.set_bitrate(settings.bitrate, settings.data_bitrate)
    except Exception as error:  # each back end fails in its own way
        raise RunError(f"{name}: cannot be opened: {error}") from None
    if fd and interface not in ("slcan", "virtual") and bus.protocol is can.CanProtocol.CAN_20:
        bus.shutdown()
        raise InputError(f"{name}: this link has CAN FD frames, and {interface} cannot carry them")
    return bus


def _pcan_timing(settings: HardwareSettings, fd: bool) -> Any:
    """Left to itself, that back end takes 500 kbit/s for a rate that it does not list, and none for FD."""
    import can
    from can.interfaces.pcan.basic import PCAN_BITRATES

    rate, data_rate = settings.bitrate, settings.data_bitrate or settings.bitrate
    try:
        if fd:
            return can.BitTimingFd.from_sample_point(
                _PCAN_FD_CLOCK, rate, _SAMPLE_POINT, data_rate, _SAMPLE_POINT
            )
        if rate in PCAN_BITRATES:
            return None
        return can.BitTiming.from_sample_point(_PCAN_CLOCK, rate, _SAMPLE_POINT)
    except ValueError:
        rates = f"{rate} and {data_rate}" if fd else rate
        raise InputError(f"{settings.port}: its clock cannot make {rates} bit/s") from None
