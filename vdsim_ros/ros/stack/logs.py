"""The file that takes the output of a user's controller, which may print at every tick."""

import os
import tempfile
import time
from pathlib import Path

_TAIL_BYTES, _TAIL_LINES = 2000, 8


class ControllerLog:
    def __init__(self, name: str, folder: Path) -> None:
        prefix = f"vdsim_{name}_{time.strftime('%Y%m%d-%H%M%S')}_"
        descriptor, path = tempfile.mkstemp(".log", prefix, folder)
        self.path, self.file = Path(path), os.fdopen(descriptor, "ab", buffering=0)

    def close(self) -> None:
        """An empty log is not kept."""
        self.file.close()
        if self.path.exists() and not self.path.stat().st_size:
            self.path.unlink()


def tail_of(path: str | Path) -> str:
    """A log's last lines, to follow an error message, or nothing if it is empty."""
    with open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - _TAIL_BYTES, 0))
        lines = file.read().decode(errors="replace").splitlines()[-_TAIL_LINES:]
    return "\n    ".join([f"; {path} ends with:", *lines]) if lines else ""
