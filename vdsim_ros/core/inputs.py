"""The one record of the files that a command reads. Outputs keep off them, and sweeps watch them.

Every reader calls `note_input`. A file counts only for the `Inputs` that are open in its thread at
that moment, so one run's inputs do not bind the next run of the same process.
"""

import contextlib
import functools
import hashlib
import os
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

File = str | os.PathLike[str]
_BLOCK_BYTES = 2**20


class _Thread(threading.local):
    def __init__(self) -> None:
        self.open: list[Inputs] = []


_thread = _Thread()


class Inputs(contextlib.AbstractContextManager["Inputs"]):
    """`files` gains the absolute path of each file that is read until it is left. These may nest.

    With `digests`, each has the digest that it had just before it was read, and otherwise "".
    """

    def __init__(self, *, digests: bool = False) -> None:
        self.files: dict[str, str] = {}
        self._digests = digests

    def __enter__(self) -> "Inputs":
        self._among = _thread.open
        self._among.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        self._among.remove(self)

    def add(self, path: str) -> None:
        if path not in self.files:
            self.files[path] = digest_of(path) if self._digests else ""


def note_input(*files: File) -> None:
    """Call it before a file is read, by us or by a program that we start. It need not exist."""
    for inputs in _thread.open:
        for file in files:
            inputs.add(str(Path(file).absolute()))


def is_input(path: File) -> bool:
    """Whether this is a file that was read, under any of its names.

    So is all Python source, because a user's class or node may import it at any time.
    """
    if (wanted := _identity(path)) is None:
        return False
    noted = [file for inputs in _thread.open for file in inputs.files]
    modules = [
        getattr(module, "__dict__", {}).get("__file__") for module in [*sys.modules.values()]
    ]
    return os.path.realpath(path).endswith(".py") or any(
        _identity(file) == wanted for file in (*noted, *filter(None, modules))
    )


def digest_of(path: File) -> str:
    """Of a regular file's contents, or "" if it cannot be read."""
    try:
        status = os.stat(path)
        marks = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        return _digest(os.fspath(path), marks) if os.path.isfile(path) else ""
    except (OSError, ValueError):
        return ""


@functools.cache
def note_what_python_opens() -> None:
    """From now on, the files that users' code reads are inputs too. Call it before that code runs."""

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            path, _, flags = arguments
            if not flags & (os.O_WRONLY | os.O_RDWR):
                note_input(os.fsdecode(path))

    sys.addaudithook(on_event)


@contextlib.contextmanager
def not_noted() -> Iterator[None]:
    """For a look into a file that does not make it an input."""
    before, _thread.open = _thread.open, []
    try:
        yield
    finally:
        _thread.open = before


@functools.lru_cache(maxsize=4096)
def _digest(path: str, marks: tuple[int, ...]) -> str:
    """`marks` change with the file, so a sweep reads a large one only once."""
    digest = hashlib.sha256()
    with not_noted(), open(path, "rb") as file:
        while block := file.read(_BLOCK_BYTES):
            digest.update(block)
    return digest.hexdigest()[:32]


def _identity(path: File) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino
