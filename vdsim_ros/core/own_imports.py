"""Imports from a scenario's folder that last for one run.

So no state passes from one run to the next, and no scenario gets another's module of the same name.
"""

import importlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.inputs import note_what_python_opens

_LIBRARIES = [Path(sys.prefix, "lib"), Path(sys.base_prefix, "lib"), Path(__file__).parents[1]]


class OwnImports:
    """These folders come before any other, until `close` or until the next of these is made."""

    _open: ClassVar[list["OwnImports"]] = []

    def __init__(self, folders: Sequence[object]) -> None:
        self._places = [*map(str, folders)]
        self.begin()

    def begin(self) -> None:
        """From now on, each of their modules is imported afresh."""
        for earlier in list(self._open):
            earlier.close()
        self._path, self._known = [*sys.path], {*sys.modules}
        sys.path[:0] = self._places
        importlib.invalidate_caches()
        self._open.append(self)

    def load(self, name: str) -> Any:
        """What `module:name` stands for."""
        note_what_python_opens()
        module, _, attribute = name.partition(":")
        try:
            return getattr(importlib.import_module(module), attribute)
        except (Exception, SystemExit) as error:  # the user's code may raise anything
            problem = f"cannot be imported: {type(error).__name__}: {error}"
            raise SettingError("", problem, name) from error

    def close(self) -> None:
        """Forget what came from those folders, and from any that the code added. Libraries stay."""
        if self not in self._open:
            return
        self._open.remove(self)
        added = [*self._places, *(place for place in sys.path if place not in self._path)]
        sys.path[:], homes = self._path, [Path(os.path.abspath(place)) for place in added]
        for name in set(sys.modules) - self._known:
            origin = getattr(getattr(sys.modules[name], "__spec__", None), "origin", "") or ""
            file = Path(os.path.abspath(origin))
            is_library = "site-packages" in file.parts or any(map(file.is_relative_to, _LIBRARIES))
            if file.suffix == ".py" and not is_library and any(map(file.is_relative_to, homes)):
                del sys.modules[name]
                parent, _, leaf = name.rpartition(".")
                if parent in sys.modules:  # as a folder with no __init__.py is
                    vars(sys.modules[parent]).pop(leaf, None)
