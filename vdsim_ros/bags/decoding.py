"""CDR bytes into messages of any type, and messages into flat rows of named cells."""

import dataclasses
import functools
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from vdsim_ros.bags.metadata import Channel

LONGEST_ARRAY = 2000
_JOINT_STATE = "sensor_msgs/msg/JointState"
_IDL_PART = re.compile(r"^={80}\nIDL: .*\n", re.MULTILINE)


def decode(channel: Channel, data: bytes) -> Any:
    """By the bag's own definition, or else Jazzy's or Humble's. None if none of them fits."""
    for store in _stores(channel):
        try:
            return store.deserialize_cdr(data, channel.type)
        except Exception:  # the library's generated code raises whatever bad bytes lead to
            continue
    return None


def flatten(message: Any) -> dict[str, Any]:
    """Cells by dotted field name, such as `pose.position.x` or `ranges.7`.

    A joint state's numbers go by joint, as in `position.steer`. Of an array longer than
    LONGEST_ARRAY, only `<field>.length` is given.
    """
    cells: dict[str, Any] = {}
    if message.__msgtype__ != _JOINT_STATE:
        _add(cells, "", message)
        return cells
    _add(cells, "header.", message.header)
    for field in ("position", "velocity", "effort"):
        for index, number in enumerate(getattr(message, field).tolist()):
            joint = message.name[index] if index < len(message.name) else index
            key = f"{field}.{joint}"
            cells[f"{key}.{index}" if key in cells else key] = number
    return cells


def _add(cells: dict[str, Any], prefix: str, value: Any) -> None:
    if hasattr(value, "__msgtype__"):
        for name in _field_names(value.__class__):
            _add(cells, f"{prefix}{name}.", getattr(value, name))
    elif not isinstance(value, list | np.ndarray):
        cells[prefix[:-1]] = value
    elif len(value) > LONGEST_ARRAY:
        cells[f"{prefix}length"] = len(value)
    else:
        for index, item in enumerate(value if isinstance(value, list) else value.tolist()):
            _add(cells, f"{prefix}{index}.", item)


@functools.cache
def _field_names(kind: Any) -> list[str]:
    fields = dataclasses.fields(kind)
    return [field.name for field in fields if field.default is dataclasses.MISSING]


def _stores(channel: Channel) -> Iterator[Any]:
    if own := _defined(channel.type, channel.definition):
        yield own
    yield _standard("ROS2_JAZZY")
    yield _standard("ROS2_HUMBLE")


@functools.cache
def _standard(distribution: str) -> Any:
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores[distribution])


@functools.cache
def _defined(type_name: str, definition: str) -> Any:
    from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore

    if not definition:
        return None
    store = get_typestore(Stores.EMPTY)
    try:
        if len(parts := _IDL_PART.split(definition)) > 1:
            for part in parts[1:]:
                store.register(get_types_from_idl(part))
        else:
            store.register(get_types_from_msg(definition, type_name))
    except Exception:  # as above, for bad text
        return None
    return store
