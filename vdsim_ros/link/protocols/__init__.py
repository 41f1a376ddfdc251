"""The protocols that a link can speak. A new one is a `Protocol` and a line of this table."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vdsim_ros.link.protocols.base import LinkSpec, Protocol

# The module is imported only when a scenario asks for the protocol.
PROTOCOLS = {
    "vdsim": ("vdsim.host", "VdsimProtocol"),
}


def make_protocol(spec: "LinkSpec") -> "Protocol":
    module, name = PROTOCOLS["vdsim"]
    protocol: Protocol = getattr(importlib.import_module(f"{__name__}.{module}"), name)(spec)
    return protocol
