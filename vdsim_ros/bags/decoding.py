"""CDR bytes into messages of any type, and messages into flat rows of named cells."""

import dataclasses
import functools
import itertools
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from vdsim_ros.bags.metadata import Channel

LONGEST_ARRAY = 2000
_JOINT_STATE = "sensor_msgs/msg/JointState"
_IDL_PART = re.compile(r"^={80}\nIDL: .*\n", re.MULTILINE)

Run = tuple[str, Sequence[str | int]]
"""What the names of some neighbouring cells start with, and how each goes on."""
Form = tuple[Run, ...]
_Group = tuple[tuple[str, ...], Callable[[Any], Any], bool]
_groups: dict[type, list[_Group]] = {}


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
    form, cells = cells_of(message)
    return dict(zip(names_in(form), cells, strict=True))


def cells_of(message: Any) -> tuple[Form, list[Any]]:
    """The same cells in a row, and the form that names them. Most messages of a topic share one."""
    form: list[Run] = []
    cells: list[Any] = []
    if message.__msgtype__ != _JOINT_STATE:
        _add(form, cells, "", message)
        return tuple(form), cells
    _add(form, cells, "header.", message.header)
    for field in ("position", "velocity", "effort"):
        numbers = getattr(message, field).tolist()
        form.append((f"{field}.", _joint_labels(tuple(message.name), len(numbers))))
        cells += numbers
    return tuple(form), cells


@functools.lru_cache(maxsize=64)
def names_in(form: Form) -> list[str]:
    return [f"{prefix}{name}" for prefix, names in form for name in names]


@functools.lru_cache(maxsize=256)
def _joint_labels(names: tuple[str, ...], count: int) -> tuple[str, ...]:
    labels: list[str] = []
    taken: set[str] = set()
    for index in range(count):
        joint = names[index] if index < len(names) else str(index)
        labels.append(f"{joint}.{index}" if joint in taken else joint)
        taken.add(labels[-1])
    return tuple(labels)


def _add(form: list[Run], cells: list[Any], prefix: str, message: Any) -> None:
    if (groups := _groups.get(type(message))) is None:
        groups = _groups[type(message)] = list(_group_fields(message))
    for names, get, is_array in groups:
        value = get(message)
        if not is_array:
            form.append((prefix, names))
            cells += value if names[1:] else [value]
        elif len(value) > LONGEST_ARRAY:
            form.append((f"{prefix}{names[0]}.", ("length",)))
            cells.append(len(value))
        elif len(value) and hasattr(value[0], "__msgtype__"):
            for index, item in enumerate(value):
                _add(form, cells, f"{prefix}{names[0]}.{index}.", item)
        else:
            form.append((f"{prefix}{names[0]}.", range(len(value))))
            cells += value if isinstance(value, list) else value.tolist()


def _group_fields(message: Any) -> Iterator[_Group]:
    """Each array alone, and the single values between two arrays together."""
    for is_array, fields in itertools.groupby(_fields(message, ""), operator.itemgetter(1)):
        names = tuple(name for name, _ in fields)
        for own in zip(names) if is_array else [names]:
            yield own, operator.attrgetter(*own), is_array


def _fields(message: Any, prefix: str) -> Iterator[tuple[str, bool]]:
    """The dotted name of each field, and whether it is an array."""
    for field in dataclasses.fields(message):
        if field.default is dataclasses.MISSING:  # or else it is a constant
            if hasattr(value := getattr(message, field.name), "__msgtype__"):
                yield from _fields(value, f"{prefix}{field.name}.")
            else:
                yield prefix + field.name, isinstance(value, list | np.ndarray)


def _stores(channel: Channel) -> Iterator[Any]:
    if own := _defined(channel.type, channel.definition):
        yield own
    yield _standard("ROS2_JAZZY")
    yield _standard("ROS2_HUMBLE")


@functools.cache
def _standard(distribution: str) -> Any:
    from rosbags.typesys import Stores, get_typestore

    store = get_typestore(Stores[distribution])
    store.fielddefs = {name: _with_unsigned_bytes(own) for name, own in store.fielddefs.items()}
    return store


def _with_unsigned_bytes(part: Any) -> Any:
    """The library reads a `byte` with a sign, as in ROS 1. In ROS 2 it is from 0 to 255."""
    if part == ("byte", 0):
        return ("uint8", 0)
    return type(part)(map(_with_unsigned_bytes, part)) if type(part) in (list, tuple) else part


@functools.cache
def _defined(type_name: str, definition: str) -> Any:
    """Definitions that agree share a store, so that a header's decoder is compiled only once."""
    from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore

    if not definition:
        return None
    try:
        if len(parts := _IDL_PART.split(definition)) > 1:
            types = {k: v for part in parts[1:] for k, v in get_types_from_idl(part).items()}
        else:
            types = get_types_from_msg(definition, type_name)
        types = {name: _with_unsigned_bytes(own) for name, own in types.items()}
        store = _standard("EMPTY")
        if any(store.fielddefs.get(name, own) != own for name, own in types.items()):
            store = get_typestore(Stores.EMPTY)
        store.register({name: own for name, own in types.items() if name not in store.fielddefs})
    except Exception:  # as above, for bad text
        return None
    return store
