"""A copy of a simulation's whole state, and its file: a NumPy archive with no pickled objects."""

import json
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from vdsim_ros.core.errors import InputError
from vdsim_ros.core.outputs import draft_of
from vdsim_ros.core.records import dtype_of
from vdsim_ros.engine.kernel import CarState

FORMAT = 1
_FEWEST_COLUMNS = 214  # the first release wrote this many

# A file holds one column for each field of the kernel's `CarState`, named by its path. A field that
# a file lacks is zero, or has the value given here, and a list that has grown is filled likewise.
DEFAULTS: dict[str, float] = {}
# For a field or a record that has moved or changed its name: its old path, and its present one.
# One that is no longer needed is renamed to "unused".
RENAMES: dict[str, str] = {}


class Snapshot:
    """Holds state and random streams, but no settings. `version` is its format."""

    version = FORMAT

    def __init__(self, states: np.ndarray, rest: dict[str, Any]) -> None:
        self.states, self.rest = states, rest

    def save(self, path: str | os.PathLike[str]) -> None:
        """Each field is stored under its own name, so later versions can add to them."""
        columns: dict[str, Any] = dict(columns_of(self.states))
        with draft_of(Path(path)) as draft, draft.open("wb") as file:
            np.savez_compressed(
                file, format=FORMAT, rest=json.dumps(self.rest, default=_array_as_json), **columns
            )

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Snapshot":
        try:
            with np.load(path, allow_pickle=False) as archive:
                version = int(archive["format"])
                if version <= FORMAT:
                    rest = json.loads(str(archive["rest"]), object_hook=_array_from_json)
                    return cls(_read_states(archive, len(rest["shape"])), rest)
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{path}: is not a snapshot that can be read: {error}") from None
        raise InputError(
            f"{path}: has snapshot format {version}, and this version reads up to {FORMAT}"
        )


def _read_states(archive: Any, count: int) -> np.ndarray:
    stored = {_present_name(name): name for name in archive.files}
    if sum(name.startswith("state.") for name in archive.files) < _FEWEST_COLUMNS:
        raise ValueError("some of its columns are missing")
    states = np.zeros(count, dtype_of(CarState))
    for name, column in columns_of(states):
        column[...] = DEFAULTS.get(name, 0)
        if name in stored:
            values = archive[stored.pop(name)]
            sizes = zip(values.shape, column.shape, strict=False)
            if values.ndim != column.ndim or len(values) != count or any(a > b for a, b in sizes):
                raise ValueError(f"{name} must have the shape {column.shape}, got {values.shape}")
            column[tuple(map(slice, values.shape))] = values
    if unknown := [name for name in stored if name.startswith("state.")]:
        raise ValueError(f"it has {unknown[0]}, which only a later version knows")
    return states


def _present_name(name: str) -> str:
    for old, new in RENAMES.items():
        if f"{name}.".startswith(f"{old}."):
            name = new + name.removeprefix(old)
    return name


def _array_as_json(value: Any) -> dict[str, Any]:
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(f"a snapshot cannot store a {type(value).__name__}")
    return {"ndarray": value.ravel().tolist(), "dtype": value.dtype.str, "shape": value.shape}


def _array_from_json(item: dict[str, Any]) -> Any:
    if item.keys() != {"ndarray", "dtype", "shape"}:
        return item
    return np.array(item["ndarray"], item["dtype"]).reshape(item["shape"])[()]


def columns_of(array: np.ndarray, prefix: str = "state") -> list[tuple[str, np.ndarray]]:
    """A view of each field of a structured array, named by its path."""
    if array.dtype.names is None:
        return [(prefix, array)]
    return [
        pair for name in array.dtype.names for pair in columns_of(array[name], f"{prefix}.{name}")
    ]
