"""Text files in the encodings and line endings that editors and spreadsheets save."""

import math
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from vdsim_ros.core.errors import InputError
from vdsim_ros.core.inputs import note_input

# The library ranks encodings by how much the text looks like a language, which a short table does
# not. So only the byte order is left to that ranking. With samples of one byte, valid UTF-8 wins.
_WIDE: dict[str, Any] = {
    "cp_isolation": ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
}
_NARROW: dict[str, Any] = {"cp_isolation": ["utf_8", "latin_1"], "steps": 1, "chunk_size": 1}


def read_text(path: Path, limit_bytes: int) -> str:
    """The file's text with plain newlines. Raises InputError if it is unreadable or too large."""
    note_input(path)
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > limit_bytes
            data = b"" if too_large else file.read(limit_bytes + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}") from None
    if too_large or len(data) > limit_bytes:
        raise InputError(f"{path}: is larger than the limit of {limit_bytes / 2**20:g} MiB")
    options = _WIDE if 0 in data else _NARROW
    best = from_bytes(data, threshold=math.inf, preemptive_behaviour=False, **options).best()
    # As in a browser, Latin-1 means Windows-1252, whose five unassigned bytes are replaced.
    text = data.decode(best.encoding.replace("latin_1", "cp1252"), "replace") if best else "\0"
    if "\0" in text:
        raise InputError(f"{path}: is not a text file")
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
