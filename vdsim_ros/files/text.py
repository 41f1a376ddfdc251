"""Text files in the encodings and line endings that editors and spreadsheets save."""

from pathlib import Path

from bs4 import UnicodeDammit

from vdsim_ros.core.errors import InputError
from vdsim_ros.core.inputs import note_input

OTHER_CODE_PAGE = "if it was saved in a code page such as Shift-JIS, save it as UTF-8"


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
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{path}: is not a text file, or is UTF-16 with no byte order mark")
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
