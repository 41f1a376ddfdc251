"""What a port may be called. A name is checked before anything is opened."""

from urllib.parse import parse_qs, urlsplit

from vdsim_ros.core.errors import SettingError

EMULATED = "emulated"

# pyserial's URL handlers. `spy` also takes `file`, which it opens for writing, and a handler that
# is not listed could do anything.
_SCHEMES = ("socket", "rfc2217", "loop", "hwgrep", "alt", "cp2110", "spy")
_SPY_OPTIONS = {"color", "raw", "all"}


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
