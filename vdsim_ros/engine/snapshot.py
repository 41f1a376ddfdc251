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
from vdsim_ros.engine.kernel import State

FORMAT = 1


class Snapshot:
    """Holds state and random streams, but no settings. `version` is its format."""

    version = FORMAT

    def __init__(self, states: np.ndarray, rest: dict[str, Any]) -> None:
        self.states, self.rest = states, rest

    def save(self, path: str | os.PathLike[str]) -> None:
        """Each field is stored under its own name, so later versions can add to them."""
        columns: dict[str, Any] = dict(_columns(self.states))
        with draft_of(Path(path)) as draft, draft.open("wb") as file:
            np.savez_compressed(file, format=FORMAT, rest=json.dumps(self.rest), **columns)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Snapshot":
        try:
            with np.load(path, allow_pickle=False) as archive:
                version = int(archive["format"])
                if version <= FORMAT:
                    rest = json.loads(str(archive["rest"]))
                    states = np.zeros(len(rest["shape"]), dtype_of(State))
                    for name, column in _columns(states):
                        column[...] = archive[name]
                    return cls(states, rest)
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{path}: is not a snapshot that can be read: {error}") from None
        raise InputError(
            f"{path}: has snapshot format {version}, and this version reads up to {FORMAT}"
        )


def _columns(array: np.ndarray, prefix: str = "state") -> list[tuple[str, np.ndarray]]:
    if array.dtype.names is None:
        return [(prefix, array)]
    return [
        pair for name in array.dtype.names for pair in _columns(array[name], f"{prefix}.{name}")
    ]
