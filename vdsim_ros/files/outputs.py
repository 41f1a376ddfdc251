"""The one way to write an output file: whole or not at all, and never over a user's own work.

An output may take the place of an empty file, or of our own earlier output of the same kind.
Anything else needs `force`, and nothing takes the place of a file that the command reads.
"""

import contextlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.core.inputs import is_input, not_noted

_HEAD_BYTES = 2**20


class OutputKind(NamedTuple):
    """`name` is such as "a report". `mark` is a pattern that matches from the start of our own."""

    name: str
    mark: bytes

    def is_ours(self, path: Path) -> bool:
        """Whether the file is empty, or an earlier output of this kind."""
        with not_noted(), path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        return not head or re.match(self.mark, head, re.DOTALL) is not None


def check_outputs(
    outputs: Iterable[tuple[str | os.PathLike[str] | None, OutputKind]],
    *,
    force: bool = False,
) -> None:
    """Refuse, before the work starts, what could not or must not be written. None is passed over.

    Even `force` does not overwrite the command's own inputs, or let two outputs share a file.
    """
    taken = set()
    for given, kind in outputs:
        if not given:
            continue
        path = Path(given)
        try:
            if not is_stream(path):
                _refuse_input(path)
                if os.path.realpath(path) in taken:
                    raise InputError(f"{path}: is another output too, and would be overwritten")
                taken.add(os.path.realpath(path))
                _check_file(path, kind, force)
        except OSError as error:
            raise InputError(f"{path}: cannot be written: {error.strerror}") from None


@contextlib.contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` if the block ends well."""
    if is_stream(path):
        yield path
        return
    final = Path(os.path.realpath(path))
    draft = final.with_name(f".{final.stem[:50]}.{os.getpid()}.part{final.suffix}")
    try:
        yield draft
        with draft.open("rb") as file:
            os.fsync(file.fileno())  # some file systems report a full disk only now
        if final.exists():
            shutil.copymode(final, draft)
        draft.replace(final)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


@contextlib.contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """The draft of a command's output, which `check_outputs` has allowed. Raises RunError.

    It raises InputError if the file has been read since, and so has turned out to be an input.
    """
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with draft_of(Path(path)) as draft:
            yield draft
            if not is_stream(Path(path)):
                _refuse_input(Path(path))
    except OSError as error:
        raise RunError(f"{path}: cannot be written: {error.strerror or error}") from None


@contextlib.contextmanager
def writing_text(path: str | os.PathLike[str]) -> Iterator[IO[str]]:
    """The same, opened for UTF-8 text whose line ends are kept as they are written."""
    with (
        writing(path) as draft,
        draft.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        yield file


def is_stream(path: Path) -> bool:
    """Such as /dev/stdout or a pipe, which hold nothing that could be lost."""
    named = os.path.abspath(path) in ("/dev/stdout", "/dev/stderr")
    return named or path.is_char_device() or path.is_fifo()


def _refuse_input(path: Path) -> None:
    if is_input(path):
        raise InputError(
            f"{path}: is an input, and would be overwritten; give the output another name"
        )


def _check_file(path: Path, kind: OutputKind, force: bool) -> None:
    final = Path(os.path.realpath(path))
    folder = next(parent for parent in (*final.parents, final) if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{path}: cannot be written: {folder} is in the way, or read-only")
    if not final.exists():
        return
    if not (final.is_file() and os.access(final, os.W_OK)):
        raise InputError(f"{path}: cannot be written: it is a folder, or read-only")
    if not (force or kind.is_ours(final)):
        raise InputError(
            f"{path}: exists, and is not {kind.name} that vdsim wrote, so it would be lost; "
            "choose another name, or pass --force to have it overwritten"
        )
