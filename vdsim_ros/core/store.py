"""A row of records that Python and the kernel share, and quick access to their fields."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from vdsim_ros.core.records import Record, dtype_of, fields, pack, unpack

Key = str | int


class Port:
    """One field of every record. A flat record reads and writes as a tuple in field order."""

    read: Callable[[int], Any]
    write: Callable[[int, Any], None]
    read_list: Callable[[int, int], list[Any]]  # the first items of a list field


class Store:
    """`data` is what the kernel takes: a structured array if it is compiled, else a list."""

    def __init__(self, cls: type[Record], count: int, compiled: bool) -> None:
        self._cls, self._compiled = cls, compiled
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

    def port(self, *path: Key) -> Port:
        """`path` holds field names, and positions in lists."""
        return self._array_port(path) if self._compiled else self._object_port(path)

    def _array_port(self, path: tuple[Key, ...]) -> Port:
        view = self.data
        for key in path:
            view = view[key] if isinstance(key, str) else view[:, key]
        port = Port()
        port.read, port.write = view.item, view.__setitem__
        port.read_list = lambda index, count: view[index, :count].tolist()
        return port

    def _object_port(self, path: tuple[Key, ...]) -> Port:
        kind: Any = self._cls
        for key in path:
            kind = fields(kind)[key][0] if isinstance(key, str) else kind
        names = list(fields(kind)) if issubclass(kind, Record) else []
        flatten: Callable[[Any], Any] = (
            operator.attrgetter(*names) if names else lambda value: value
        )

        def find(index: int, keys: tuple[Key, ...] = path) -> Any:
            found = self.data[index]
            for key in keys:
                found = getattr(found, key) if isinstance(key, str) else found[key]
            return found

        def write(index: int, value: Any) -> None:
            target = find(index) if names else find(index, path[:-1])
            for name, item in zip(names, value, strict=True) if names else [(path[-1], value)]:
                setattr(target, str(name), item)

        port = Port()
        port.read, port.write = lambda index: flatten(find(index)), write
        port.read_list = lambda index, count: [flatten(item) for item in find(index)[:count]]
        return port
