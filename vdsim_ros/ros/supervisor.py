"""`vdsim up`: start a stack's processes, watch them, and stop them in order, leaving none behind."""

import contextlib
import ctypes
import importlib.util
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import attrs

from vdsim_ros.checks.results import RunResult
from vdsim_ros.core.errors import InputError, suggest
from vdsim_ros.messages.names import Namespace
from vdsim_ros.ros.options import StackOptions
from vdsim_ros.ros.stack import Process, plan_stack
from vdsim_ros.ros.wiring import MONITOR, RECORDER

_GRACE_S = 10.0
_PR_SET_PDEATHSIG = 1
Running = dict[str, tuple[Process, "subprocess.Popen[bytes]"]]


def require_rclpy() -> None:
    if importlib.util.find_spec("rclpy") is None:
        raise InputError("this needs ROS 2: source its setup file, or pip install 'vdsim_ros[ros]'")


def run_stack(
    options: StackOptions,
    namespace: str = "",
    *,
    only: Sequence[str] = (),
    without: Sequence[str] = (),
    gate: bool = False,
    stop: Callable[[], bool] = bool,
    progress: Callable[[float, float], None] | None = None,
    environment: Mapping[str, str] | None = None,
) -> RunResult:
    """Until the monitor ends the run, a process dies, or `stop()`. Their output goes to stderr.

    Stopping a stack by hand is no failure in itself, unless it is a `gate` with a planned end.
    """
    require_rclpy()
    variables = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", **os.environ, **(environment or {})}
    variables.setdefault("RCUTILS_CONSOLE_OUTPUT_FORMAT", "[{severity}] [{name}] {message}")
    with tempfile.TemporaryDirectory(prefix="vdsim-") as name:
        folder = Path(name)
        plan = _chosen(
            plan_stack(attrs.evolve(options, run_folder=name), Namespace(namespace)), only, without
        )
        running: Running = {}
        try:
            for process in plan:
                running[process.name] = (process, _start(process, variables))
            while not (stop() or (ended := _first_ended(running))):
                time.sleep(0.05)
                if progress and (folder / "progress.json").exists():
                    progress(*json.loads((folder / "progress.json").read_text()).values())
            ended = _first_ended(running)
        finally:
            _stop(running)
        return _result(folder, running, ended, gate)


def _chosen(plan: list[Process], only: Sequence[str], without: Sequence[str]) -> list[Process]:
    names = [process.name for process in plan]
    for name in (*only, *without):
        if name not in names:
            raise InputError(f"the scenario has no node '{name}'; {suggest(name, names)}")
    chosen = [
        process
        for process in plan
        if process.name in (only or names) and process.name not in without
    ]
    if not chosen:
        raise InputError("no node is left to start")
    return chosen


def _start(process: Process, variables: Mapping[str, str]) -> "subprocess.Popen[bytes]":
    command = process.arguments
    if process.executable:
        place = [
            "-r",
            f"__node:={process.name.rpartition('/')[2]}",
            "-r",
            f"__ns:={process.namespace}",
        ]
        entry = (
            f"import sys; sys.path.pop(0); sys.path.append({str(Path(__file__).parents[2])!r}); "
        )
        entry += "from vdsim_ros.ros.main import main; sys.exit(main(sys.argv[1]))"
        command = [sys.executable, "-c", entry, process.executable, *command, *place]
    prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None

    def prepare() -> None:
        if process.executable:  # until the node has its handlers
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
        if prctl:
            prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)

    try:
        return subprocess.Popen(
            command,
            cwd=process.folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=2,
            start_new_session=True,  # Ctrl-C reaches only us, so that we can keep the order
            preexec_fn=prepare,
        )
    except OSError as error:
        raise InputError(
            f"{process.name}: {command[0]} cannot be started: {error.strerror}"
        ) from None


def _first_ended(running: Running) -> str | None:
    return next((name for name, (_, child) in running.items() if child.poll() is not None), None)


def _stop(running: Running) -> None:
    """The recorder goes last, so that it has everything."""
    for last in (False, True):
        children = [child for name, (_, child) in running.items() if (name == RECORDER) == last]
        for child in children:
            _signal(child, signal.SIGINT)
        deadline = time.monotonic() + _GRACE_S
        for child in children:
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(max(deadline - time.monotonic(), 0))
            _signal(child, signal.SIGKILL)
            child.wait()


def _signal(child: "subprocess.Popen[bytes]", number: int) -> None:
    """To the whole group, because a user's command may have started more processes."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, number)


def _result(folder: Path, running: Running, ended: str | None, gate: bool) -> RunResult:
    result, cut_short = RunResult(0.0, 0.0, []), None
    concluded = (folder / "result.json").exists()
    if concluded:
        written = json.loads((folder / "result.json").read_text())
        result = RunResult.from_dict(written)
        cut_short = written["cut_short"] if gate else None
    problems = []
    for name, (process, child) in running.items():
        note, status = folder / f"error-{child.pid}", child.returncode
        if note.exists():
            if status == 2:
                raise InputError(f"{name}: {note.read_text()}")
            problems.append(f"{name}: {note.read_text()}")
        elif name == MONITOR and concluded and status in (0, 1):
            continue
        elif name == ended or (process.executable and status not in (0, -signal.SIGINT)):
            how = (
                f"was killed by {signal.Signals(-status).name}"
                if status < 0
                else f"exited with status {status}"
            )
            problems.append(f"{name} {how}" + (" before the run was over" if name == ended else ""))
    return result._replace(error="; ".join(problems) or cut_short)
