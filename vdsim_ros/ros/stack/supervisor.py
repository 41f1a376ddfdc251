"""`vdsim up`: start a stack's processes, watch them, and stop them in order, leaving none behind."""

import contextlib
import importlib.util
import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence

from vdsim_ros.checks.results import RunResult
from vdsim_ros.core.errors import InputError
from vdsim_ros.messages.names import Namespace
from vdsim_ros.ros.options import StackOptions
from vdsim_ros.ros.reach import RANGE
from vdsim_ros.ros.stack.guard import KEEPER, python_call
from vdsim_ros.ros.stack.lifetime import Stack
from vdsim_ros.ros.stack.logs import ControllerLog
from vdsim_ros.ros.stack.plan import Process
from vdsim_ros.ros.wiring import RECORDER

_GRACE_S, _BRIDGES_GRACE_S = 10.0, 2.0
Running = dict[str, "subprocess.Popen[bytes]"]


def require_rclpy() -> None:
    if importlib.util.find_spec("rclpy") is None:
        raise InputError(
            "this needs ROS 2: source its setup file, or pip install '.[ros]' in the checkout"
        )


def run_stack(
    options: StackOptions,
    namespace: str = "",
    *,
    only: Sequence[str] = (),
    without: Sequence[str] = (),
    stop: Callable[[], bool] = bool,
    progress: Callable[[float, float], None] | None = None,
    environment: Mapping[str, str] | None = None,
    say: Callable[[str], None] | None = None,
) -> RunResult:
    """Until the monitor ends the run, a process dies, or `stop()`. Our nodes write to stderr."""
    require_rclpy()
    variables = {RANGE: "LOCALHOST", **os.environ, **(environment or {})}
    variables.setdefault("RCUTILS_CONSOLE_OUTPUT_FORMAT", "[{severity}] [{name}] {message}")
    with contextlib.closing(
        Stack(options, Namespace(namespace), variables, only, without)
    ) as stack:
        running: Running = {}
        if stack.reach.notice and say:
            say(stack.reach.notice)
        try:
            for process in stack.processes:
                if (log := stack.logs.get(process.name)) and say:
                    say(f"{process.name} writes its output to {log.path}")
                own = variables | stack.variables_of(process.name)
                running[process.name] = _start(process, own, log)
                stack.note_start(process.name, running[process.name].pid)
            while not (stop() or any(child.poll() is not None for child in running.values())):
                time.sleep(0.05)
                if progress and (figures := stack.folder.read("progress")):
                    progress(*figures)
            for name, child in running.items():
                if child.poll() is not None:
                    stack.note_exit(name, child.returncode, asked=stop())
        finally:
            _stop(stack, running)
        return stack.result()


def _start(
    process: Process, variables: Mapping[str, str], log: ControllerLog | None
) -> "subprocess.Popen[bytes]":
    command = process.arguments
    if process.executable:
        place = [
            "-r",
            f"__node:={process.name.rpartition('/')[2]}",
            "-r",
            f"__ns:={process.namespace}",
        ]
        entry = python_call("vdsim_ros.ros.main", "main(sys.argv[1])")
        command = [*entry, process.executable, *command, *place]

    def prepare() -> None:
        if process.executable or process.name == KEEPER:  # until it has its handlers
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])

    try:
        return subprocess.Popen(
            command,
            cwd=process.folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=log.file if log else 2,
            stderr=subprocess.STDOUT,
            start_new_session=True,  # Ctrl-C reaches only us, so that we can keep the order
            preexec_fn=prepare,
        )
    except OSError as error:
        raise InputError(
            f"{process.name}: {command[0]} cannot be started: {error.strerror}"
        ) from None


def _stop(stack: Stack, running: Running) -> None:
    """The recorder goes last, so that it has everything. A virtual clock's keeper outlasts them all."""
    stack.guard.wake_frozen()
    for last in (False, True):
        children = {name: child for name, child in running.items() if (name == RECORDER) == last}
        deadline = time.monotonic() + _GRACE_S
        for name in (name for name in children if name not in stack.on_terminals):
            _signal(children[name], signal.SIGINT)
        if listeners := children.keys() & stack.on_terminals:
            _await_bridges(stack, running)
            for name in listeners:
                _signal(children[name], signal.SIGINT)
        for name in children:
            if name != KEEPER:
                _await_end(stack, name, children[name], deadline)
    if KEEPER in running:
        _await_end(stack, KEEPER, running[KEEPER], time.monotonic() + _GRACE_S)


def _await_bridges(stack: Stack, running: Running) -> None:
    deadline = time.monotonic() + _BRIDGES_GRACE_S
    for process in stack.processes:
        if process.executable == "bridge" and process.name in running:
            with contextlib.suppress(subprocess.TimeoutExpired):
                running[process.name].wait(max(deadline - time.monotonic(), 0))


def _await_end(stack: Stack, name: str, child: "subprocess.Popen[bytes]", deadline: float) -> None:
    with contextlib.suppress(subprocess.TimeoutExpired):
        child.wait(max(deadline - time.monotonic(), 0))
    _signal(child, signal.SIGKILL)
    stack.note_exit(name, child.wait(), asked=True)


def _signal(child: "subprocess.Popen[bytes]", number: int) -> None:
    """To the whole group, because a user's command may have started more processes."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, number)
