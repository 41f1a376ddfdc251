"""Text files in the encodings and line endings that editors and spreadsheets save."""

import codecs
from pathlib import Path

from vdsim_ros.core.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: Path, limit_bytes: int) -> str:
    """The file's text with plain newlines. Raises InputError if it is unreadable or too large."""
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > limit_bytes
            data = b"" if too_large else file.read(limit_bytes + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}") from None
    if too_large or len(data) > limit_bytes:
        raise InputError(f"{path}: is larger than the limit of {limit_bytes / 2**20:g} MiB")
    text = _decode(data).lstrip("\ufeff").rstrip("\x1a")
    if "\0" in text:
        raise InputError(f"{path}: is not a text file")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decode(data: bytes) -> str:
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8")
    if encoding == "utf-8" and data[:2].count(0) == 1 and data[2:4].count(0) == 1:
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")
