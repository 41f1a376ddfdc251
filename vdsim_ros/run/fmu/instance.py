"""An FMU in a process of its own, so that its crash or its hang can be told, and its state is new."""

import contextlib
import ctypes
import faulthandler
import functools
import gc
import itertools
import logging
import os
import signal
import struct
import sys
import tempfile
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from vdsim_ros.core.errors import RunError, SettingError
from vdsim_ros.core.values import SECOND
from vdsim_ros.run.fmu.archive import Archive
from vdsim_ros.run.fmu.loaded import Loaded
from vdsim_ros.run.fmu.same_core import SameCore
from vdsim_ros.run.fmu.variables import Wire
from vdsim_ros.run.fmu.watchdog import Watchdog

_STEP, _END, _FAILED = b"+", b".", b"!"
_LONGEST_MESSAGE = 4096  # which a pipe carries in one piece
_STEPS_TO_START = 12  # loading and initializing may take the time of this many steps
_PR_SET_PDEATHSIG = 1
_KEPT: list[Any] = []  # the parent's streams, whose buffers the child must never flush


class Instance:
    """`period` is the communication step in nanoseconds, and `timeout_s` the wall time for one.

    The process is a fork, since a new Python would cost more than many a run does.
    """

    def __init__(
        self,
        name: str,
        archive: Archive,
        start: Mapping[str, Any],
        inputs: Sequence[Wire],
        outputs: Sequence[Wire],
        period: int,
        timeout_s: float,
    ) -> None:
        if not hasattr(os, "fork"):
            raise SettingError("fmu", "needs Linux or macOS; on Windows, use WSL")
        self._title = f"{name} ({Path(archive.file).name})"
        self._archive, self._start, self._inputs, self._outputs = archive, start, inputs, outputs
        self._period, self._timeout_s = period, timeout_s
        self._request = struct.Struct(f"<c{len(inputs)}d")
        self._answer = struct.Struct(f"<c{len(outputs)}d")
        self._process, self._steps, self._same_core = 0, 0, SameCore()
        self.name_process: Callable[[str], object] = str  # called in the child
        self._folder = tempfile.TemporaryDirectory(prefix="vdsim-fmu-")
        self._unpacked = Path(self._folder.name, "fmu")
        archive.unpack(self._unpacked)

    def step(self, values: Sequence[float]) -> Sequence[float]:
        """Set the inputs, take one step, and read the outputs. Both are in the signals' units."""
        if not self._process:
            self._begin()
        self._same_core.turn(self._process)
        answer = self._ask(self._request.pack(_STEP, *values))
        if answer[:1] != _STEP:
            time, problem = self._steps * self._period / SECOND, self._end(answer)
            raise RunError(f"{self._title}, in its step from {time:g} s, {problem}")
        self._steps += 1
        self._watchdog.rounds = 1
        return self._answer.unpack(answer)[1:]

    def restart(self) -> None:
        """End the FMU. The next step begins a new one."""
        if self._process:
            answer = self._ask(_END)
            if answer[:1] == _STEP:  # that of a step which was interrupted
                answer = self._ask(b"")
            if problem := self._end(answer):
                logging.getLogger(__name__).warning(
                    "warning: %s, as it was shut down, %s", self._title, problem
                )

    def close(self) -> None:
        self.restart()
        self._folder.cleanup()

    def _begin(self) -> None:
        """We keep both ends of the pipe for requests, so that writing to it cannot fail."""
        (self._heard, self._requests), (self._answers, said) = os.pipe(), os.pipe()
        _libc().fflush(None)  # or the child would write what is waiting there again
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # the child takes none of our locks
            self._process, self._steps = os.fork(), 0
        if not self._process:
            self._serve(self._heard, said)
        os.close(said)
        os.setpgid(self._process, self._process)
        self._watchdog = Watchdog(self._timeout_s, functools.partial(_kill, self._process))
        self._watchdog.rounds = _STEPS_TO_START

    def _ask(self, request: bytes) -> bytes:
        self._watchdog.waiting = object()
        os.write(self._requests, request)
        answer = os.read(self._answers, _LONGEST_MESSAGE)
        self._watchdog.waiting = None
        return answer

    def _end(self, answer: bytes) -> str:
        """What went wrong, if anything did, by its last answer or else by its exit."""
        process, self._process = self._process, 0
        self._watchdog.close()
        self._same_core.let_go(process)
        if answer != _END:
            _kill(process)  # one that is ending keeps its own status
        status = os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
        for pipe in (self._heard, self._requests, self._answers):
            os.close(pipe)
        if self._watchdog.has_bitten:
            return f"gave no answer in {self._watchdog.rounds * self._timeout_s:g} s of wall time"
        return answer[1:].decode(errors="replace") if answer else _account(status)

    def _serve(self, requests: int, answers: int) -> NoReturn:
        """The whole life of the child."""
        fmu, errors, last = None, [], _END

        def log(*arguments: Any) -> None:
            status, _, message = arguments[-3:]
            text = (message or b"").decode(errors="replace").strip()
            if status > 1:
                errors.append(" ".join(text.split()))
            elif status:
                print(f"warning: {self._title}: {text}", file=sys.stderr)

        try:
            _stand_apart(requests, answers)
            self.name_process(self._title)
            size, unpack, pack = self._request.size, self._request.unpack, self._answer.pack
            while (request := os.read(requests, size))[:1] == _STEP:
                values = unpack(request)[1:]
                if not fmu:
                    model, wires = self._archive.model, (self._inputs, self._outputs)
                    fmu = Loaded(model, self._unpacked, log, self._period, *wires)
                    fmu.initialize(self._start, values)
                os.write(answers, pack(_STEP, *fmu.step(values)))
                errors.clear()
            if fmu:
                fmu.terminate()
        except BaseException as error:
            problem = str(error) if isinstance(error, RunError) else f"failed: {error}"
            last = _FAILED + " ".join([problem, *errors[-3:]]).encode()[:2000]
        finally:
            with contextlib.suppress(BaseException):
                _libc().fflush(None)
                os.write(answers, last)
            os._exit(0)


def _kill(group: int) -> None:
    """With whatever the FMU has forked, which would keep its pipe open."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def _account(status: int) -> str:
    return f"crashed: {signal.strsignal(-status)}" if status < 0 else f"called exit({status})"


def _stand_apart(*kept: int) -> None:
    """Leave the parent its files, its signals and its standard output, and do not outlive it."""
    gc.freeze()  # so that nothing of the parent's is finalized here
    faulthandler.disable()
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # its group is not the terminal's own
    os.dup2(2, 1)
    for low, high in itertools.pairwise([2, *sorted(kept), os.sysconf("SC_OPEN_MAX")]):
        if high > low + 1:
            os.closerange(low + 1, high)
    _KEPT.extend((sys.stdout, sys.stderr))
    sys.stdout = sys.stderr = open(2, "w", buffering=1, closefd=False)  # noqa: SIM115
    if sys.platform == "linux":
        _libc().prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _libc() -> Any:
    return ctypes.CDLL(None)
