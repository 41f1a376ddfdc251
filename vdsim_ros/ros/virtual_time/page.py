"""The memory that a run's processes share. library/clock.h has the same layout, and explains it."""

import ctypes
import functools
import mmap
import os
from ctypes import c_char, c_double, c_int32, c_int64, c_uint8
from typing import Any

from vdsim_ros.core.pacing import CLOCK_VARIABLE
from vdsim_ros.core.values import SECOND

THREADS, PROCESSES, HINTS = 4096, 1024, 4093
FREE, RUNNING, READY, WAITING, AWAY = range(5)
IDLE, UNSETTLED = -1, -2
NEVER = 2**63 - 1
BEGINNING = 1000 * SECOND
"""The steady clock at the start of every run."""


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Thread(ctypes.Structure):
    _fields_ = (
        *_fields(c_int32, "state tid process polls notified"),
        *_fields(c_int64, "order deadline key since gave_way handle"),
    )


class Process(ctypes.Structure):
    _fields_ = (
        *_fields(c_int32, "pid rank number threads status"),
        *_fields(c_int64, "born loading_until cpu burst burst_at longest_burst"),
        ("command", c_char * 200),
    )

    @property
    def words(self) -> list[str]:
        """Of its command, with the program's folder left out."""
        program, *arguments = self.command.decode(errors="replace").split() or ["?"]
        return [os.path.basename(program), *arguments]

    @property
    def label(self) -> str:
        """Enough of its command to tell it from the others."""
        words = [*self.words, "--ros-args"]
        return " ".join(map(os.path.basename, words[: words.index("--ros-args")][:4]))


class Page(ctypes.Structure):
    _fields_ = (
        *_fields(c_int64, "now limit turns created measured_from controllers_from"),
        ("pace", c_double),
        *_fields(c_int32, "turn lock stirred signalled keeper core used"),
        ("births", c_int32 * PROCESSES),
        ("address", c_char * 64),
        ("threads", Thread * THREADS),
        ("processes", Process * PROCESSES),
        ("awaited", c_uint8 * HINTS),
    )

    @classmethod
    def open(cls, path: str) -> "Page":
        """A new file is filled with zeros."""
        with open(path, "a+b") as file:
            file.truncate(ctypes.sizeof(cls))
            return cls.from_buffer(mmap.mmap(file.fileno(), 0))

    def known_processes(self) -> list[Process]:
        """Those that live, and with a negative `pid` those that have ended but whose figures count."""
        born = min(sum(self.births[:]), PROCESSES)
        return [process for process in self.processes[:born] if process.pid]

    def live_threads(self) -> list[Thread]:
        return [thread for thread in self.threads[: self.used] if thread.state != FREE]


@functools.cache
def own_page() -> Page:
    """That of the run which this process is part of."""
    return Page.open(os.environ[CLOCK_VARIABLE])


def name_process(title: str) -> None:
    """Have the keeper call this process so, and not by the command of the one that forked it."""
    for process in own_page().known_processes():
        if process.pid == os.getpid():
            process.command = title.encode()[:199]
