"""What Linux says of a run's threads, through /proc."""

import contextlib
import os
import time
from collections.abc import Iterable
from typing import NamedTuple

GONE = "ZX"
_EXIT_CODE = 49  # among the fields of `stat` that follow the name


class Task(NamedTuple):
    pid: int
    tid: int

    def _read(self, name: str) -> bytes:
        try:
            with open(f"/proc/{self.pid}/task/{self.tid}/{name}", "rb", buffering=0) as file:
                return file.read()
        except OSError:
            return b""

    def _status(self) -> list[bytes]:
        return self._read("stat").rpartition(b")")[2].split()

    def state(self) -> str:
        """S while it sleeps, R while it can run, T if it was stopped, and one of GONE in the end."""
        return (self._status() or [b"X"])[0].decode()

    def wait_status(self) -> int | None:
        """How it ended. That is known until its parent has asked."""
        fields = self._status()
        return int(fields[_EXIT_CODE]) if fields else None

    def system_call(self) -> list[int]:
        """The number and the six arguments of the one in which it sleeps, or nothing."""
        words = self._read("syscall").split()
        return [int(word, 0) for word in words[:7]] if len(words) > 7 else []

    def has_loaded(self, library: str) -> bool:
        return os.fsencode(os.path.realpath(library)) in self._read("maps")

    def command(self) -> str:
        return " ".join(self._read("cmdline").decode(errors="replace").split("\0")[:4]).strip()

    def children(self) -> list[int]:
        return list(map(int, self._read("children").split()))


def tasks_of(pid: int) -> list[Task]:
    try:
        return [Task(pid, int(tid)) for tid in os.listdir(f"/proc/{pid}/task")]
    except OSError:
        return []


def has_ended(pid: int) -> bool:
    return Task(pid, pid).state() in GONE and len(tasks_of(pid)) <= 1


def first_awake(pids: Iterable[int]) -> Task | None:
    """A thread of these processes or their descendants that is not asleep, if there is one.

    One that we have looked at could be woken by a later one, so none may use the CPU meanwhile.
    """
    used = {pid: _cpu_time(pid) for pid in pids}
    todo = list(used)
    while todo:
        for task in tasks_of(todo.pop()):
            if task.state() not in "S" + GONE:
                return task
            for child in set(task.children()).difference(used):
                used[child] = _cpu_time(child)
                todo.append(child)
    return next((Task(pid, pid) for pid in used if _cpu_time(pid) != used[pid]), None)


def _cpu_time(pid: int) -> int:
    with contextlib.suppress(OSError):
        return time.clock_gettime_ns(~pid << 3 | 2)  # the id that clock_getcpuclockid gives
    return 0
