"""The stack as launch actions, for the launch files and for users' own."""

import contextlib
import os
import shlex
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import launch.logging
from launch.actions import (
    EmitEvent,
    ExecuteProcess,
    LogInfo,
    OpaqueFunction,
    RegisterEventHandler,
    Shutdown,
)
from launch.event_handlers import OnProcessIO, OnProcessStart, OnShutdown
from launch.events.process import ShutdownProcess
from launch_ros.actions import Node

from vdsim_ros.bags.run_files import RunFiles
from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.core.settings import load
from vdsim_ros.messages.names import Namespace
from vdsim_ros.ros.options import StackOptions
from vdsim_ros.ros.stack.guard import python_call
from vdsim_ros.ros.stack.lifetime import Stack
from vdsim_ros.ros.stack.plan import Process
from vdsim_ros.scenario.catalog import config_folder
from vdsim_ros.view.live.address import launch_address
from vdsim_ros.view.live.afterwards import VARIABLE, serve_last_page


def stack_actions(
    context: Any, draw_report: Callable[[Path, Path], object] | None = None
) -> list[Any]:
    """Reads the arguments that stack.launch.py declares. `draw_report(bag, page)` serves `report`."""
    given = context.launch_configurations
    options = load(
        StackOptions, {"scenario": given["scenario"], "force": given.get("force", False)}
    )
    ends_launch, rviz = is_on(given, "shutdown", "true"), is_on(given, "rviz")
    report = given["report"] if draw_report else None
    files = RunFiles(
        Path(options.scenario).stem,
        given["junit"],
        given["record"],
        report,
        options.force,
        draw_report,
    )
    with contextlib.ExitStack() as held:
        held.enter_context(files)
        options, namespace = _read_arguments(given)
        setup = options.load()
        if rviz and setup.scenario.ros.virtual_time:
            raise InputError("rviz cannot see a run on virtual time; use view:=true")
        options.record = str(files.begin(setup) or "")
        stack = Stack(options, namespace, dict(os.environ))
        held.callback(stack.close)
        actions = _Launched(stack, files, held.pop_all(), ends_launch, bool(options.view)).actions()
    if rviz:
        actions.append(rviz_action(namespace, stack.reach.variables))
    return actions


def rviz_action(namespace: Namespace, variables: dict[str, str] | None = None) -> Any:
    return Node(
        package="rviz2",
        executable="rviz2",
        arguments=["-d", str(config_folder() / "rviz" / "vdsim.rviz")],
        parameters=[{"use_sim_time": True}],
        additional_env=variables,
        remappings=[(f"/{name}", namespace.topic(name)) for name in ("markers", "goal_pose")],
    )


def is_on(given: dict[str, str], name: str, default: str = "false") -> bool:
    word = given.get(name, default).lower()
    if word not in ("true", "1", "yes", "on", "false", "0", "no", "off"):
        raise InputError(f"{name} must be true or false, got '{given[name]}'")
    return word in ("true", "1", "yes", "on")


def _read_arguments(given: dict[str, str]) -> tuple[StackOptions, Namespace]:
    try:
        overrides, ports = shlex.split(given["set"]), shlex.split(given["port"])
    except ValueError as error:
        raise InputError(f"set and port must be words with spaces between them: {error}") from None
    overrides += [
        f"{key}={given[name]}"
        for name, key in (("duration", "duration_s"), ("seed", "seed"))
        if given[name]
    ]
    overrides += ["fail_fast=true"] * is_on(given, "fail_fast")
    overrides += ["ros.virtual_time=true"] * is_on(given, "virtual_time")
    plain = {key: given[key] for key in ("scenario", "lockstep", "arm", "humble")}
    more = {"set": overrides, "port": ports, "gate": bool(given["junit"])}
    more["network"] = is_on(given, "network")
    more["view"] = launch_address(given.get("view", ""))
    pushed = given.get("ros_namespace", "").strip("/")
    return load(StackOptions, plain | more), Namespace(f"{pushed}/{given['namespace'].strip('/')}")


class _Launched:
    """The first exit ends the stack, and the last one settles its result and its files.

    Unless the stack `ends_launch`, the rest of the launch goes on, and fails only at its own end.
    If it is `viewed`, a page that is open at the end is served on, and the launch waits for that.
    """

    def __init__(
        self,
        stack: Stack,
        files: RunFiles,
        held: contextlib.ExitStack,
        ends_launch: bool,
        viewed: bool,
    ) -> None:
        self._stack, self._files, self._ends_launch = stack, files, ends_launch
        self._actions: list[Any] = []
        self._stopping, self._failure = False, ""
        self._held: contextlib.ExitStack | None = held
        self._running: set[str] = set()
        self._folder = tempfile.TemporaryDirectory(prefix="vdsim-page-") if viewed else None
        self._page = {VARIABLE: f"{self._folder.name}/page.json"} if self._folder else {}

    def actions(self) -> list[Any]:
        found = [RegisterEventHandler(OnShutdown(on_shutdown=self._on_shutdown))]
        if self._stack.reach.notice:
            found.append(LogInfo(msg=self._stack.reach.notice))
        for process in self._stack.processes:
            found += self._actions_of(process)
        return found

    def _actions_of(self, process: Process) -> list[Any]:
        def on_start(event: Any, context: Any) -> None:
            self._running.add(process.name)
            self._stack.note_start(process.name, event.pid)

        def on_exit(event: Any, context: Any) -> list[Any]:
            self._running.discard(process.name)
            asked, self._stopping = context.is_shutdown or self._stopping, True
            self._stack.note_exit(process.name, event.returncode, asked=asked)
            if not asked and self._ends_launch and not self._page:
                return [Shutdown(reason="the run is over")]
            self._settle(context.is_shutdown)
            if self._page and not (self._running or context.is_shutdown):
                return self._after_the_run()
            if asked:
                return []
            self._stack.guard.wake_frozen()
            return [EmitEvent(event=ShutdownProcess(process_matcher=self._actions.__contains__))]

        def on_output(event: Any) -> None:
            if log and not log.file.closed:
                log.file.write(event.text)

        log = self._stack.logs.get(process.name)
        common = {
            "output": "log" if log else "screen",
            "on_exit": on_exit,
            "sigterm_timeout": "10",
            "additional_env": self._stack.variables_of(process.name) | self._page,
        }
        if process.executable:
            action = Node(
                package="vdsim_ros",
                executable=process.executable,
                name=process.name.rpartition("/")[2],
                namespace=process.namespace,
                arguments=process.arguments,
                **common,
            )
        else:
            action = ExecuteProcess(
                cmd=process.arguments, cwd=process.folder, name=process.name, **common
            )
        self._actions.append(action)
        found = [RegisterEventHandler(OnProcessStart(target_action=action, on_start=on_start))]
        if log:
            both = OnProcessIO(target_action=action, on_stdout=on_output, on_stderr=on_output)
            notice = LogInfo(msg=f"{process.name} writes its output to {log.path}")
            found += [RegisterEventHandler(both), notice]
        return [*found, action]

    def _after_the_run(self) -> list[Any]:
        ending = [Shutdown(reason="the run is over")] if self._ends_launch else []
        if not os.path.exists(file := self._page[VARIABLE]):
            return ending
        command = [*python_call(serve_last_page.__module__, "serve_last_page(sys.argv[1])"), file]
        return [ExecuteProcess(cmd=command, name="view", output="screen", on_exit=ending)]

    def _on_shutdown(self, event: Any, context: Any) -> list[Any]:
        self._stack.guard.wake_frozen()
        return [OpaqueFunction(function=lambda _: self._settle(True))] if not self._running else []

    def _settle(self, launch_is_ending: bool) -> None:
        """Once nothing runs. An exception is how a launch gets a failing exit status."""
        if self._held and not self._running:
            held, self._held = self._held, None
            with held:
                result = self._files.finish(self._stack.result())
            for line in (*result.lines(), result.summary()):
                launch.logging.get_logger("vdsim").info(line)
            self._failure = "" if result.passed else result.error or "a check failed"
        if self._failure and launch_is_ending:
            failure, self._failure = self._failure, ""
            raise RunError(failure)
