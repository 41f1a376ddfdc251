"""The folder through which a stack's nodes and its launcher tell each other how the run is going."""

import contextlib
import json
import os
import signal
import time
from pathlib import Path
from typing import Any, NamedTuple


class Failure(NamedTuple):
    """Why a run broke off. `bad_input` is true if a node refused its settings."""

    node: str
    message: str
    bad_input: bool = False


def describe_exit(status: int) -> str:
    """`status` is negative for a signal, as `subprocess` has it."""
    if -status in set(signal.Signals):
        return f"was killed by {signal.Signals(-status).name}"
    return f"exited with status {status}"


class RunFolder:
    """A node that was started alone has none, and then nothing is written or found."""

    def __init__(self, path: str) -> None:
        self._path = Path(path) if path else None

    def write(self, name: str, content: Any) -> bool:
        """Whether it was written. A reader sees all of it or nothing."""
        if self._path is None:
            return False
        try:
            draft = self._path / f"draft-{os.getpid()}"
            draft.write_text(json.dumps(content))
            draft.replace(self._path / name)
        except OSError:
            return False
        return True

    def read(self, name: str) -> Any:
        with contextlib.suppress(OSError, ValueError):
            return json.loads((self._path / name).read_text()) if self._path else None

    def add_failure(self, failure: Failure) -> bool:
        return self.write(f"failure-{time.monotonic_ns():020d}-{os.getpid()}", failure)

    def failures(self) -> list[Failure]:
        """The first of each node, in the order in which they happened."""
        found: dict[str, Failure] = {}
        for file in sorted(self._path.glob("failure-*")) if self._path else ():
            if content := self.read(file.name):
                failure = Failure(*content)
                found.setdefault(failure.node, failure)
        return list(found.values())

    def error(self) -> str | None:
        return "; ".join(failure.message for failure in self.failures()) or None
