"""A sweep's results on disk: one JSON line for each run, written as it comes."""

import fcntl
import json
import os
from pathlib import Path
from typing import Any

from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.files.outputs import OutputKind
from vdsim_ros.scenario.check_settings import CPU_CHECKS

FORMAT = 1
FILE_NAME = "results.jsonl"
_RESULTS = OutputKind("a sweep's results", rb'\{"format": ')
Row = dict[str, Any]


class Journal:
    """`done` maps a job's key to its row. A run that broke off is kept on disk, but is run again.

    `latest` has the last row of each variant, by the variant's `repr`.
    """

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if any(folder.iterdir()) and not (self.path.exists() and _RESULTS.is_ours(self.path)):
                raise InputError(
                    f"{folder}: has other files in it; give --out a new or empty folder"
                )
            self._file = self.path.open("a+b", buffering=0)
        except OSError as error:
            raise InputError(f"{folder}: cannot be written: {error.strerror}") from None
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{folder}: another sweep is writing there") from None
        rows = read_rows(self.path)
        self.done = {row["key"]: row for row in rows if not row["error"]}
        self.latest = {repr(row.get("variant")): row for row in rows}
        if self.path.read_bytes()[-1:] not in (b"", b"\n"):
            self._file.write(b"\n")

    def add(self, row: Row) -> None:
        try:
            line = json.dumps({"format": FORMAT, **row}).encode() + b"\n"
            while line:  # a disk that fills takes a part, and refuses the rest
                line = line[self._file.write(line) :]
            os.fsync(self._file.fileno())
        except OSError as error:
            raise RunError(f"{self.path}: cannot be written: {error.strerror}") from None

    def close(self) -> None:
        self._file.close()


def outcome_of(row: Row) -> str:
    """The same text for two runs that ended alike, to the bit."""
    return repr(
        [
            row.get("fingerprint"),
            row["sim_time_s"],
            [c["value"] for c in row["checks"] if c["type"] not in CPU_CHECKS],
            row["error"],
        ]
    )


def idle_axes(rows: list[Row]) -> list[str]:
    """The varied settings whose values made no difference to any run."""
    idle = []
    for key in rows[0]["variant"]:
        groups: dict[str, set[str]] = {}
        for row in rows:
            others = repr([value for name, value in row["variant"].items() if name != key])
            groups.setdefault(others, set()).add(outcome_of(row))
        if len(groups) < len(rows) and all(len(outcomes) == 1 for outcomes in groups.values()):
            idle.append(key)
    return idle


def read_rows(path: Path) -> list[Row]:
    """A line that a kill cut short is passed over, so its run is repeated."""
    rows = []
    for line in path.read_bytes().splitlines():
        try:
            row = json.loads(line)
            version, _ = (
                row.pop("format"),
                [row[key] for key in ("key", "passed", "checks", "error")],
            )
        except (ValueError, KeyError, TypeError, AttributeError):
            continue
        if version > FORMAT:
            raise InputError(f"{path}: has format {version}, and this version reads up to {FORMAT}")
        rows.append(row)
    return rows
