"""What a port may be called. A name is checked before anything is opened."""

from urllib.parse import parse_qs, urlsplit

from vdsim_ros.core.errors import SettingError

EMULATED, PTY, CAN = "emulated", "pty:", "can:"
SERIAL_ADAPTERS = ("slcan", "serial", "robotell", "seeedstudio")
"""python-can's interfaces whose channel is a serial port."""

# pyserial's URL handlers. `spy` also takes `file`, which it opens for writing, and a handler that
# is not listed could do anything.
_SCHEMES = ("socket", "rfc2217", "loop", "hwgrep", "alt", "cp2110", "spy")
_SPY_OPTIONS = {"color", "raw", "all"}


def check_port_name(name: str) -> None:
    """Refuse a name that is malformed, or that could do more than carry traffic."""
    if name.startswith(CAN):
        interface, name = split_can_name(name)
        if not (interface and name.strip()):
            raise SettingError("port", "must be can:INTERFACE:CHANNEL, such as can:socketcan:can0")
        if interface not in SERIAL_ADAPTERS and "://" not in name and "\0" not in name:
            return
    elif name.startswith(PTY) and not name.removeprefix(PTY).strip():
        raise SettingError("port", "must be pty:PATH, such as pty:/tmp/board", name)
    check_serial_name(name)


def split_can_name(name: str) -> tuple[str, str]:
    """The interface and the channel."""
    interface, _, channel = name.removeprefix(CAN).partition(":")
    return interface, channel


def check_serial_name(name: str) -> None:
    """Refuse a name that is neither a path nor a pyserial URL that only carries bytes."""
    if not name.strip() or "\0" in name:
        raise SettingError("port", f"must be `{EMULATED}`, a path or a URL", name)
    scheme, is_url, _ = name.lower().partition("://")
    if is_url and scheme not in _SCHEMES:
        raise SettingError("port", f"must be a pyserial URL of {', '.join(_SCHEMES)}", name)
    if is_url and scheme == "spy":
        try:
            options = parse_qs(urlsplit(name).query, keep_blank_values=True)
        except ValueError:
            raise SettingError("port", "must be a valid URL", name) from None
        if set(options) - _SPY_OPTIONS:
            raise SettingError(
                "port",
                "cannot write a file: spy:// takes only color, raw and all, and prints the "
                "traffic on standard error, which you can redirect",
                name,
            )
