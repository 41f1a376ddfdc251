"""Where the live page is served, and under which names it answers."""

import ipaddress
import socket
from typing import NamedTuple

from vdsim_ros.core.errors import InputError

LOOPBACK = "127.0.0.1"
_HIGHEST_PORT = 65535


class Address(NamedTuple):
    """Port 0 is any free one."""

    host: str
    port: int

    @property
    def is_loopback(self) -> bool:
        return _is_loopback(self.host)

    def answers_to(self, name: str) -> bool:
        """Whether a request may give this as its host.

        Another site can point a name of its own at our address, so the only names are this computer's.
        """
        if self.is_loopback:
            return _is_loopback(name)
        own = socket.gethostname().lower()
        return bool(_number(name)) or name in ("localhost", self.host.lower(), own, f"{own}.local")

    def url(self, port: int) -> str:
        number = _number(self.host)
        host = socket.gethostname() if number and number.is_unspecified else self.host
        return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


def parse_address(text: str) -> Address:
    """`text` is PORT or HOST:PORT."""
    host, _, port = text.rpartition(":")
    if not (port.isdecimal() and len(port) < 6 and int(port) <= _HIGHEST_PORT):
        raise InputError(
            f"view must be PORT or HOST:PORT, with a port from 0 to {_HIGHEST_PORT}, got '{text}'; "
            "put --view after the scenario or the bag"
        )
    return Address(host.strip("[]") or LOOPBACK, int(port))


def launch_address(word: str) -> str:
    """The address that a launch file's `view` asks for, or nothing."""
    if word.lower() in ("", "false", "no", "off"):
        return ""
    if word.lower() in ("true", "yes", "on"):
        return "0"
    parse_address(word)
    return word


def _number(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    number = _number(name)
    return number.is_loopback if number else name == "localhost"
