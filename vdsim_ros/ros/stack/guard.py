"""A small process that outlives a stack's launcher just long enough to end the stack.

No launcher can act on its own SIGKILL, and `ros2 launch` leaves its children running on SIGTERM.
The guard holds one end of a socket whose other end closes with the launcher. It then stops every
process that it was told of, and every one that inherited the stack's mark in its environment.
"""

import contextlib
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path

import psutil

from vdsim_ros.ros.run_folder import Failure, RunFolder

MARK = "VDSIM_STACK"
LAST, KEEPER = "recorder", "virtual-clock"
_POLL_S, _GRACE_S = 0.25, 5.0


def python_call(module: str, call: str) -> list[str]:
    """A command that calls into this very package, whatever the working folder holds."""
    home = str(Path(__file__).parents[3])
    code = f"import sys; sys.path.pop(0); sys.path.append({home!r}); import {module} as m; "
    return [sys.executable, "-c", f"{code}sys.exit(m.{call})"]


class Guard:
    """The launcher's end. Each process of the stack needs `folder` in its environment as MARK."""

    def __init__(self, folder: str, frozen_s: float) -> None:
        self._folder = RunFolder(folder)
        self._processes: dict[str, psutil.Process] = {}
        self._socket, theirs = socket.socketpair()
        with theirs:
            subprocess.run(
                [*python_call(__name__, "serve(*sys.argv[1:])"), folder, str(frozen_s)],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={key: value for key, value in os.environ.items() if key != MARK},
                start_new_session=True,
                check=True,
            )

    def watch(self, name: str, pid: int) -> None:
        with contextlib.suppress(psutil.Error, OSError):
            self._processes[name] = psutil.Process(pid)
            self._socket.sendall(json.dumps([name, pid]).encode() + b"\n")

    def wake_frozen(self) -> None:
        """Before the stack is stopped: a process that is frozen has failed, and cannot hear a signal."""
        for name, process in self._processes.items():
            if _is_stopped(process):
                self._folder.add_failure(Failure(name, f"{name} was frozen when the run ended"))
                _send(_with_children([process]), signal.SIGCONT)

    def close(self) -> None:
        """Wait until what is left of the stack has gone, and the run folder with it."""
        with contextlib.suppress(OSError), self._socket:
            self._socket.shutdown(socket.SHUT_WR)
            self._socket.settimeout(4 * _GRACE_S)
            self._socket.recv(1)


def serve(folder: str, frozen_s: str) -> None:
    """The guard's own process. It forks, so that it is nobody's child to kill or to wait for."""
    if os.fork():
        return
    notes, unread = RunFolder(folder), b""
    processes: dict[str, psutil.Process] = {}
    frozen: dict[str, float] = {}
    while True:
        if not select.select([0], [], [], _POLL_S)[0]:
            frozen = {n: frozen.get(n, 0) + _POLL_S for n, p in processes.items() if _is_stopped(p)}
            for name in [name for name in frozen if frozen[name] > float(frozen_s)]:
                notes.add_failure(Failure(name, f"{name} was frozen for {float(frozen_s):g} s"))
                _send(_with_children([processes[name]]), signal.SIGTERM, signal.SIGCONT)
        elif data := os.read(0, 65536):
            *lines, unread = (unread + data).split(b"\n")
            for name, pid in map(json.loads, lines):
                with contextlib.suppress(psutil.Error):
                    processes[name] = psutil.Process(pid)
        else:
            break
    notes.add_failure(Failure("launcher", "the launcher was killed"))
    last = _with_children([processes.pop(LAST)] if LAST in processes else [])
    keeper = {processes.pop(KEEPER)} if KEEPER in processes else set()
    _send(keeper, signal.SIGTERM)  # it then keeps the clock going until the others have ended
    last |= keeper
    _end((_with_children(processes.values()) | _marked(folder)) - last)
    _end(last | _marked(folder))
    shutil.rmtree(folder, ignore_errors=True)


def _end(processes: set[psutil.Process]) -> None:
    _send(processes, signal.SIGTERM, signal.SIGCONT)
    deadline = time.monotonic() + _GRACE_S
    while any(map(_is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.02)
    _send(processes, signal.SIGKILL)


def _marked(folder: str) -> set[psutil.Process]:
    found = set()
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.environ().get(MARK) == folder:
                found.add(process)
    return found


def _with_children(processes: Iterable[psutil.Process]) -> set[psutil.Process]:
    found = set()
    for process in processes:
        with contextlib.suppress(psutil.Error):
            found |= {process, *process.children(recursive=True)}
    return found


def _send(processes: Iterable[psutil.Process], *numbers: int) -> None:
    for process in processes:
        for number in numbers:
            with contextlib.suppress(psutil.Error):
                process.send_signal(number)  # which refuses an id that has been used again


def _status(process: psutil.Process) -> str:
    with contextlib.suppress(psutil.Error):
        if process.is_running():
            return str(process.status())
    return psutil.STATUS_DEAD


def _is_stopped(process: psutil.Process) -> bool:
    return _status(process) == psutil.STATUS_STOPPED


def _is_alive(process: psutil.Process) -> bool:
    return _status(process) not in (psutil.STATUS_DEAD, psutil.STATUS_ZOMBIE)
