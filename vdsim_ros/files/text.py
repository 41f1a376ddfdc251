"""Text files in the encodings and line endings that editors and spreadsheets save."""

import functools
import logging
import re
from pathlib import Path

from bs4 import UnicodeDammit

from vdsim_ros.core.errors import InputError
from vdsim_ros.core.inputs import note_input

OTHER_CODE_PAGE = "if it was saved in a code page such as Shift-JIS, save it as UTF-8"
# The first character outside a comment that is neither ASCII nor a sign in a unit, and what follows.
_UNSURE = re.compile(r"^(?![ \t]*(?:[!$%]|//))[^#\n]*?([^\0-\x7f°²³µ\xa0].{0,20})", re.MULTILINE)


def read_bytes(path: Path, limit_bytes: int, *, whole: bool = True) -> bytes:
    """Raises InputError if the file is unreadable, or is wanted `whole` and is too large."""
    note_input(path)
    try:
        with path.open("rb") as file:
            too_large = whole and path.stat().st_size > limit_bytes
            data = b"" if too_large else file.read(limit_bytes + whole)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}") from None
    if too_large or len(data) > limit_bytes:
        raise InputError(f"{path}: is larger than the limit of {limit_bytes / 2**20:g} MiB")
    return data


def read_text(path: Path, limit_bytes: int) -> str:
    """The file's text with plain newlines. Raises InputError if it is unreadable or too large."""
    data = read_bytes(path, limit_bytes)
    if not data:
        return ""
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"])
    text = decoded.unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{path}: is not a text file, or is UTF-16 with no byte order mark")
    text = text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    if decoded.original_encoding in ("cp1252", "latin-1") and (found := _UNSURE.search(text)):
        _show_reading(path, text.count("\n", 0, found.start()) + 1, found[1])
    return text


@functools.lru_cache(maxsize=256)
def _show_reading(path: Path, line: int, words: str) -> None:
    """A file does not name its code page, so only its owner can tell whether we read it rightly."""
    logging.getLogger(__name__).warning(
        "warning: %s: line %d is read in Windows-1252, as %r; %s",
        path,
        line,
        words,
        OTHER_CODE_PAGE,
    )
