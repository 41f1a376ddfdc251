"""The protocols that a link can speak. A new one is a `Protocol` and a line of this table."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vdsim_ros.link.protocols.base import LinkSpec, Protocol

# The module is imported only when a scenario asks for the protocol.
PROTOCOLS = {
    "vdsim": ("vdsim.host", "VdsimProtocol"),
    "text": ("text", "TextProtocol"),
    "binary": ("binary", "BinaryProtocol"),
    "can": ("can", "CanProtocol"),
    "vesc": ("vesc", "VescProtocol"),
}
_OWN_CLASS = ("user", "UserProtocol")


def make_protocol(spec: "LinkSpec") -> "Protocol":
    settings = spec.settings
    module, name = _OWN_CLASS if settings.has_own_class else PROTOCOLS[settings.protocol]
    protocol: Protocol = getattr(importlib.import_module(f"{__name__}.{module}"), name)(spec)
    return protocol
