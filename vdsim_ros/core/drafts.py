"""Write a file so that a failure or an interruption leaves the earlier one whole."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` if the block ends well."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        yield path
        return
    final = path.resolve()
    draft = final.with_name(f"{final.name}.{os.getpid()}.part")
    try:
        yield draft
        draft.replace(final)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
