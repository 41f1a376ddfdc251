"""Message types, and how a namespace changes topic and frame names."""

import re

from vdsim_ros.core.errors import InputError
from vdsim_ros.core.topics import MAP, OutsideNames
from vdsim_ros.messages.codecs import CODECS

TYPE_NAMES = {kind: codec.type_name for kind, codec in CODECS.items()}
KINDS = {name: kind for kind, name in TYPE_NAMES.items()}
_TOKEN = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


class Namespace:
    """Gives our topics and frames their full names: the interface's, under the stack's namespace.

    `prefix` is empty, or ends in a slash and has none in front.
    """

    def __init__(self, name: str = "", outside: OutsideNames | None = None) -> None:
        path = name.strip("/")
        if path and (len(path) > 100 or not all(map(_TOKEN.fullmatch, path.split("/")))):
            raise InputError(
                f"a namespace must be up to 100 letters, digits and underscores, in parts that are "
                f"joined by / and start with no digit, got '{name}'"
            )
        self.prefix = f"{path}/" if path else ""
        self._outside = outside or OutsideNames()

    def node(self, name: str) -> str:
        return f"/{self.prefix}{name}"

    def topic(self, name: str) -> str:
        return name if name.startswith("/") else f"/{self.prefix}{self._outside.topic(name)}"

    def outside(self, name: str) -> str:
        """One of the user's own names. As in an interface, it is under the stack's namespace."""
        return self.node(name.lstrip("/"))

    def frame(self, name: str) -> str:
        return name if name in ("", MAP) else self.prefix + self._outside.frame(name)
