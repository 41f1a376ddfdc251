"""A row of records that Python and the kernel share, and quick access to their fields."""

import functools
import operator
import struct
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

from vdsim_ros.kernel.records import Record, dtype_of, fields, pack, unpack, view_of

Key = str | int


R = TypeVar("R")


class Column(Generic[R]):
    """One field of every record in a Store, where the field is a number or a flat record `R`.

    `read` and `write` move a whole record as a plain tuple, which is the quickest way. Code that
    wants some of its fields takes them by name, from `view`.
    """

    read: Callable[[int], Any]
    write: Callable[[int, Any], None]
    read_list: Callable[[int, int], list[Any]]  # the first items of a list field
    read_all: Callable[[], list[Any]]  # of every record

    def __init__(self, kind: type) -> None:
        self._view = view_of(kind) if issubclass(kind, Record) else None

    def view(self, index: int) -> R:
        """A read-only copy of the record, with its fields' names."""
        return tuple.__new__(self._view, self.read(index))  # type: ignore[arg-type]


def _is_flat(kind: type) -> bool:
    return issubclass(kind, Record) and all(
        own in (int, float) and not length for own, length in fields(kind).values()
    )


def _layout_of(kind: type) -> struct.Struct:
    """Of a flat record."""
    return struct.Struct("".join("d" if own is float else "q" for own, _ in fields(kind).values()))


class Store:
    """`data` is what the kernel takes: a structured array if it is compiled, else a list.

    `port(*path)` gives a `Column`. Its path holds field names, and positions in lists.
    """

    def __init__(self, cls: type[Record], count: int, compiled: bool) -> None:
        self._cls, self._compiled, self.port = cls, compiled, functools.cache(self._port)
        self.data: Any = (
            np.zeros(count, dtype_of(cls)) if compiled else [cls() for _ in range(count)]
        )

    def put(self, index: int, record: Record) -> None:
        self.data[index] = pack(record) if self._compiled else record

    def clear(self, index: int) -> None:
        if self._compiled:
            self.data[index : index + 1].view(np.uint8).fill(0)
        else:
            self.data[index] = self._cls()

    def copy_out(self) -> np.ndarray:
        if self._compiled:
            return self.data.view(np.uint8).copy().view(self.data.dtype)  # bytes copy fastest
        return np.array([pack(record) for record in self.data], dtype_of(self._cls))

    def copy_in(self, array: np.ndarray) -> None:
        if self._compiled:
            self.data.view(np.uint8)[:] = array.view(np.uint8)
        else:
            self.data[:] = [unpack(self._cls, row) for row in array]

    def copy_rows(self, rows: list[int]) -> np.ndarray:
        if self._compiled:
            return self.data[rows]
        return np.array([pack(self.data[row]) for row in rows], dtype_of(self._cls))

    def put_rows(self, rows: list[int], array: np.ndarray) -> None:
        for row, values in zip(rows, array, strict=True):
            self.data[row] = values if self._compiled else unpack(self._cls, values)

    def _port(self, *path: Key) -> Column[Any]:
        kind: Any = self._cls
        for key in path:
            if isinstance(key, str):
                kind, _ = fields(kind)[key]
        return self._array_port(path, kind) if self._compiled else self._object_port(path, kind)

    def _array_port(self, path: tuple[Key, ...], kind: type) -> Column[Any]:
        view = self.data
        for key in path:
            view = view[key] if isinstance(key, str) else view[:, key]
        port: Column[Any] = Column(kind)
        port.read, port.write, port.read_all = view.item, view.__setitem__, view.tolist
        port.read_list = lambda index, count: view[index, :count].tolist()
        # numpy takes several times as long as struct and memoryview do over one record or number.
        if kind in (int, float):
            items = functools.cache(lambda index, count: view[index, :count].data.tolist)
            port.read, port.read_list = view.data.__getitem__, lambda *where: items(*where)()
            port.write = view.data.__setitem__ if kind is float and view.ndim == 1 else port.write
        elif _is_flat(kind) and len(view):
            layout, stride = _layout_of(kind), self.data.itemsize
            memory = self.data.view(np.uint8).data[view.ctypes.data - self.data.ctypes.data :]

            def write(index: int, values: Any) -> None:
                try:
                    layout.pack_into(memory, index * stride, *values)
                except struct.error:  # a whole number was given as a float
                    view[index] = values

            port.read = lambda index: layout.unpack_from(memory, index * stride)
            port.write = write
            rows = functools.cache(
                lambda index, count: memory[index * stride :][: count * layout.size]
            )
            port.read_list = lambda index, count: list(layout.iter_unpack(rows(index, count)))
        return port

    def _object_port(self, path: tuple[Key, ...], kind: type) -> Column[Any]:
        names = list(fields(kind)) if issubclass(kind, Record) else []
        flatten: Callable[[Any], Any] = (
            operator.attrgetter(*names) if names else lambda value: value
        )

        def inside(found: Any, key: Key) -> Any:
            if isinstance(key, int):
                return found[key]
            return (
                [getattr(item, key) for item in found]
                if type(found) is list
                else getattr(found, key)
            )

        def find(index: int, keys: tuple[Key, ...] = path) -> Any:
            return functools.reduce(inside, keys, self.data[index])

        def write(index: int, value: Any) -> None:
            target = find(index) if names else find(index, path[:-1])
            for name, item in zip(names, value, strict=True) if names else [(path[-1], value)]:
                setattr(target, str(name), item)

        port: Column[Any] = Column(kind)
        port.read, port.write = lambda index: flatten(find(index)), write
        port.read_all = lambda: list(map(port.read, range(len(self.data))))
        port.read_list = lambda index, count: [flatten(item) for item in find(index)[:count]]
        return port
