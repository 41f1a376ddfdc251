"""All that a run's result depends on. A sweep reuses a result only on the same basis."""

import contextlib
import functools
import hashlib
import importlib.metadata
import os
import platform
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import vdsim_ros
from vdsim_ros.analysis.sweep.journal import Row
from vdsim_ros.core.inputs import digest_of
from vdsim_ros.core.plugins import find_references
from vdsim_ros.core.settings import dump
from vdsim_ros.scenario.settings import Scenario

_LIBRARIES = (  # those that read a run's files or work out its numbers
    *("beautifulsoup4", "cantools", "crccheck", "llvmlite", "numba", "numpy", "Pillow"),
    *("pymap3d", "PyYAML", "rasterio", "scipy", "transforms3d"),
)


class Basis(NamedTuple):
    """Digests of our program, of the settings, and of each file with its name.

    If it `has_code`, it depends on a user's class or program too, and no digest can cover all that
    those import, read or start.
    """

    program: str
    settings: str
    files: list[list[str]]
    has_code: bool

    @classmethod
    def of(cls, scenario: Scenario, files: Mapping[str, str], stack: object) -> "Basis":
        """`stack` is how the run is started as ROS nodes, if it is."""
        settings = dump(scenario)
        text = repr([stack, settings])
        has_classes = "'class'" in text and any(find_references(settings))
        return cls(
            program_digest_at_start(),
            _digest(text),
            [[os.path.basename(file), digest] for file, digest in files.items()],
            bool(scenario.controllers or has_classes),
        )

    @property
    def key(self) -> str:
        return _digest(list(self))

    def why_not_reused(self, earlier: Row) -> str:
        """`earlier` is the journal's row for the same variant."""
        before = earlier.get("basis")
        if earlier["error"]:
            return "the run broke off"
        if not isinstance(before, Mapping):
            return "an earlier release of vdsim did the run"
        if before.get("program") != self.program:
            return "vdsim, Python or a library has changed"
        if before.get("files") != self.files:
            names = {file[0]: None for file in self.files if file not in before.get("files", ())}
            if names and len(self.files) == len(before["files"]):
                return f"{', '.join(names)} changed"
            return "the run reads other files"
        if before.get("settings") != self.settings:
            return "the settings have changed"
        if not earlier["key"]:
            return "a file changed during the run, or its worker had another program"
        return "your classes or programs may have changed; if they have not, pass --reuse-code"


def program_digest() -> str:
    """Of our source as it is on disk now, and of what runs it."""
    sources = sorted(Path(vdsim_ros.__file__).parent.rglob("*.py"))
    sources += sorted(Path(vdsim_ros.__file__).parent.rglob("*.[ch]"))
    versions = [sys.version, platform.machine()]
    for name in _LIBRARIES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions.append(f"{name} {importlib.metadata.version(name)}")
    return _digest([*map(digest_of, sources), *versions])


program_digest_at_start = functools.cache(program_digest)


def _digest(content: object) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()[:32]
