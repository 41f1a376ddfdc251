"""The message classes of rclpy and of rosbags, behind one interface. Both are imported late."""

import array
import functools
import hashlib
import importlib.util
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from vdsim_ros.core.errors import InputError, install_advice
from vdsim_ros.kernel.cache import cached

_ZEROS = {"string": "", "bool": False, "float32": 0.0, "float64": 0.0}
_DTYPES = {"byte": "uint8", "octet": "uint8", "char": "uint8"}


@functools.cache
def ros_class(type_name: str) -> Any:
    """The installed class for a name such as `std_msgs/msg/Bool`, or None if there is none."""
    package, _, name = type_name.partition("/msg/")
    try:
        return (
            getattr(importlib.import_module(f"{package}.msg"), name, None)
            if package.isidentifier()
            else None
        )
    except ImportError:
        return None


class RosClasses:
    def new(self, type_name: str) -> Any:
        return ros_class(type_name)()

    def floats(self, numbers: Iterable[float]) -> Any:
        return array.array("d", numbers)

    def array(self, numbers: Any, dtype: str) -> Any:
        return array.array(np.dtype(dtype).char, np.asarray(numbers, dtype).tobytes())

    def octet(self, number: int) -> Any:
        return bytes([number])


class BagClasses:
    @functools.cached_property
    def store(self) -> Any:
        """A rosbags typestore with ROS 2 Jazzy's standard messages."""
        try:
            from rosbags.typesys import Stores, get_typestore
        except ImportError:
            raise InputError(
                f"bags need two more libraries: {install_advice('rosbags mcap')}"
            ) from None
        return get_typestore(Stores.ROS2_JAZZY)

    def definition(self, type_name: str, others: Mapping[str, str] | None = None) -> str:
        """The text that a bag holds for a type. `others` has the .msg text of types that we lack.

        Loading the store takes a tenth of a second, so the text is cached.
        """

        def text() -> bytes:
            from rosbags.typesys import get_types_from_msg

            for kind, source in (others or {}).items():
                self.store.register(get_types_from_msg(source, kind))
            return str(self.store.generate_msgdef(type_name, ros_version=2)[0]).encode()

        library = importlib.util.find_spec("rosbags.typesys")
        assert library and library.origin
        key = repr((type_name, others, library.origin, os.stat(library.origin).st_mtime_ns))
        return cached(f"type-{hashlib.sha256(key.encode()).hexdigest()[:24]}.msg", text).decode()

    def new(self, type_name: str) -> Any:
        _, fields = self.store.fielddefs[type_name]
        return self.store.types[type_name](**{name: self._zero(*form) for name, form in fields})

    def floats(self, numbers: Iterable[float]) -> Any:
        return np.array(numbers, dtype=float)

    def array(self, numbers: Any, dtype: str) -> Any:
        return np.asarray(numbers, dtype).ravel()

    def octet(self, number: int) -> Any:
        return number

    def _zero(self, node: Any, detail: Any) -> Any:
        if node.name == "BASE":
            kind, _ = detail
            return _ZEROS.get(kind, 0)
        if node.name == "NAME":
            return self.new(detail)
        (inner, inner_detail), length = detail
        length = length if node.name == "ARRAY" else 0
        if inner.name == "BASE":
            kind, _ = inner_detail
            if kind != "string":
                return np.zeros(length, _DTYPES.get(kind, kind))
        return [self._zero(inner, inner_detail) for _ in range(length)]
