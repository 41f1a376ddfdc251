"""The message classes of rclpy and of rosbags, behind one interface. Both are imported late."""

import array
import functools
import hashlib
import importlib.util
import os
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from vdsim_ros.core.errors import InputError, install_advice
from vdsim_ros.kernel.cache import cached

_ZEROS = {"string": "", "bool": False, "float32": 0.0, "float64": 0.0}
_DTYPES = {"byte": "uint8", "octet": "uint8", "char": "uint8"}
_IN_MSG_FILES = {"double": "float64", "float": "float32", "boolean": "bool", "octet": "byte"}
_FIELD_TYPE = re.compile(r"(sequence<)?([\w/]+)(?:<(\d+)>)?(?:, ?(\d+))?>?(\[\d+\])?")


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


def installed_definition(type_name: str) -> str:
    """The text that a bag holds for an installed message, from its class and those of its fields."""
    names = [type_name]
    texts: list[str] = []
    for name in names:  # which grows
        lines = []
        for field, kind in ros_class(name).get_fields_and_field_types().items():
            parts = _FIELD_TYPE.fullmatch(kind)
            assert parts, kind
            is_list, item, longest, most, size = parts.groups("")
            if "/" in item and (inner := item.replace("/", "/msg/")) not in names:
                names.append(inner)
            size = f"[{most and '<=' + most}]" if is_list else size
            lines.append(
                f"{_IN_MSG_FILES.get(item, item)}{longest and '<=' + longest}{size} {field}\n"
            )
        heading = f"{'=' * 80}\nMSG: {name.replace('/msg/', '/')}\n"
        texts.append(heading * bool(texts) + "".join(lines))
    return "".join(texts)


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

    def definition(self, type_name: str) -> str:
        """The text that a bag holds for a standard type.

        Loading the store takes a tenth of a second, so the text is cached.
        """

        def text() -> bytes:
            return str(self.store.generate_msgdef(type_name, ros_version=2)[0]).encode()

        library = importlib.util.find_spec("rosbags.typesys")
        assert library and library.origin
        key = repr((type_name, library.origin, os.stat(library.origin).st_mtime_ns))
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
