"""The errors that users see as a message and an exit status, never as a traceback."""

import difflib
import reprlib
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

_NO_VALUE = object()
_BRIEF = reprlib.Repr()
_BRIEF.maxstring = 120


class InputError(ValueError):
    """A file, setting or argument cannot be used. Exit status 2."""


class RunError(RuntimeError):
    """A run, a link or a recording failed on the way. Exit status 1."""


class SettingError(InputError):
    """One setting is wrong. Callers further out add the rest of its key, and its file."""

    def __init__(self, key: str, requirement: str, value: object = _NO_VALUE) -> None:
        if value is not _NO_VALUE:
            requirement = f"{requirement}, got {_BRIEF.repr(value)}"
        super().__init__(key, requirement)
        self.key = key
        self.problem = requirement
        self.file = ""

    def __str__(self) -> str:
        return ": ".join(piece for piece in (self.file, self.key, self.problem) if piece)


@contextmanager
def under_key(key: str) -> Iterator[None]:
    """Put `key` in front of the key of a SettingError that has no file yet."""
    try:
        yield
    except SettingError as error:
        if not error.file:
            error.key = ".".join(piece for piece in (key, error.key) if piece)
        raise


@contextmanager
def in_file(file: object) -> Iterator[None]:
    """Name `file` in a SettingError that has no file yet."""
    try:
        yield
    except SettingError as error:
        error.file = error.file or str(file)
        raise


def suggest(word: object, known: Iterable[str]) -> str:
    """Words that point from an unknown name to the nearest known one, or list them all."""
    names = sorted(known)
    near = difflib.get_close_matches(str(word)[:100], names, n=1)
    return f"did you mean '{near[0]}'?" if near else f"known: {', '.join(names) or 'none'}"


def install_advice(packages: str) -> str:
    """How to get libraries from PyPI. Ubuntu's own Python refuses a plain `pip install`."""
    managed = (
        sys.prefix == sys.base_prefix
        and Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED").exists()
    )
    return f"pip install {packages}" + " --user --break-system-packages" * managed
