"""Named fields that are Python objects when interpreted and structured arrays when compiled.

Kernel code reads `wheel.spin` either way. Python objects make the interpreted kernel several
times faster than numpy's records would.
"""

import collections
import copyreg
import functools
import typing
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import numpy as np

T = TypeVar("T")
R = TypeVar("R", bound="Record")


class Record:
    """Fields are float, int, a Record, or `Annotated[list[...], length]`. They start at zero."""

    def __init__(self, **values: Any) -> None:
        for name, blank in _blanks(type(self)).items():
            setattr(self, name, values.pop(name) if name in values else blank())
        if values:
            raise TypeError(f"{type(self).__name__} has no field {', '.join(values)}")


def _per_class(function: Callable[[type], T]) -> Callable[[type], T]:
    return typing.cast(Any, functools.cache(function))


@_per_class
def fields(cls: type) -> dict[str, tuple[Any, int]]:
    """The type of each field, and its length if it is a list, else 0."""
    found = {}
    for name, kind in cls.__annotations__.items():
        if typing.get_origin(kind) is Annotated:
            inner, length = typing.get_args(kind)
            found[name] = (typing.get_args(inner)[0], length)
        else:
            found[name] = (kind, 0)
    return found


@_per_class
def _blanks(cls: type) -> dict[str, Callable[[], Any]]:
    return {
        name: functools.partial(_blank_list, kind, length) if length else kind
        for name, (kind, length) in fields(cls).items()
    }


def _blank_list(kind: type, length: int) -> list[Any]:
    return [kind()] * length if kind in (float, int) else [kind() for _ in range(length)]


@_per_class
def dtype_of(cls: type) -> np.dtype:
    """The layout of a record, or of a float or int, in an array."""
    if cls in (float, int):
        return np.dtype("<f8" if cls is float else "<i8")
    return np.dtype(
        [
            (name, dtype_of(kind), (length,)) if length else (name, dtype_of(kind))
            for name, (kind, length) in fields(cls).items()
        ],
        align=True,
    )


@_per_class
def view_of(cls: type) -> Any:
    """The named tuple that holds a copy of a flat record."""
    view = collections.namedtuple(cls.__name__, fields(cls))  # type: ignore[misc]
    copyreg.pickle(view, lambda own: (_view_again, (cls, *own)))  # it has no name to be found by
    return view


def _view_again(cls: type, *values: Any) -> Any:
    return view_of(cls)(*values)


def pack(record: Any) -> tuple[Any, ...]:
    """Nested tuples, which numpy assigns to one element of a structured array."""
    values = []
    for name, (kind, length) in fields(type(record)).items():
        value = getattr(record, name)
        if kind not in (float, int):
            value = [pack(item) for item in value] if length else pack(value)
        values.append(value)
    return tuple(values)


def unpack(cls: type[R], row: Any) -> R:
    """A record from one element of a structured array."""
    values: dict[str, Any] = {}
    for name, (kind, length) in fields(cls).items():
        if kind in (float, int):
            values[name] = row[name].tolist()
        elif length:
            values[name] = [unpack(kind, item) for item in row[name]]
        else:
            values[name] = unpack(kind, row[name])
    return cls(**values)
