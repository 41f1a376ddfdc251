"""The stack as launch actions, for the launch files and for users' own."""

import contextlib
import os
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

import launch.logging
from launch.actions import ExecuteProcess, OpaqueFunction, RegisterEventHandler, Shutdown
from launch.event_handlers import OnProcessStart, OnShutdown
from launch_ros.actions import Node

from vdsim_ros.bags.run_files import RunFiles
from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.core.settings import load
from vdsim_ros.messages.names import Namespace
from vdsim_ros.ros.options import StackOptions
from vdsim_ros.ros.stack.lifetime import Stack
from vdsim_ros.ros.stack.plan import Process
from vdsim_ros.scenario.catalog import config_folder


def stack_actions(
    context: Any, draw_report: Callable[[Path, Path], object] | None = None
) -> list[Any]:
    """Reads the arguments that stack.launch.py declares. `draw_report(bag, page)` serves `report`."""
    given = context.launch_configurations
    options = load(
        StackOptions, {"scenario": given["scenario"], "force": given.get("force", False)}
    )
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
        options.record = str(files.begin(options.load()) or "")
        stack = Stack(options, namespace, dict(os.environ))
        held.callback(stack.close)
        actions = _Launched(stack, files, held.pop_all()).actions()
    if given["rviz"].lower() in ("true", "1", "yes", "on"):
        actions.append(rviz_action(namespace))
    return actions


def rviz_action(namespace: Namespace) -> Any:
    return Node(
        package="rviz2",
        executable="rviz2",
        arguments=["-d", str(config_folder() / "rviz" / "vdsim.rviz")],
        parameters=[{"use_sim_time": True}],
        remappings=[(f"/{name}", namespace.topic(name)) for name in ("markers", "goal_pose")],
    )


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
    plain = {key: given[key] for key in ("scenario", "lockstep", "arm", "humble")}
    more = {"set": overrides, "port": ports, "gate": bool(given["junit"])}
    pushed = given.get("ros_namespace", "").strip("/")
    return load(StackOptions, plain | more), Namespace(f"{pushed}/{given['namespace'].strip('/')}")


class _Launched:
    """The first exit ends the launch, and the last one settles its result and its files."""

    def __init__(self, stack: Stack, files: RunFiles, held: contextlib.ExitStack) -> None:
        self._stack, self._files = stack, files
        self._held: contextlib.ExitStack | None = held
        self._running: set[str] = set()

    def actions(self) -> list[Any]:
        found = [RegisterEventHandler(OnShutdown(on_shutdown=self._on_shutdown))]
        for process in self._stack.processes:
            found += self._actions_of(process)
        return found

    def _actions_of(self, process: Process) -> list[Any]:
        def on_start(event: Any, context: Any) -> None:
            self._running.add(process.name)
            self._stack.guard.watch(process.name, event.pid)

        def on_exit(event: Any, context: Any) -> list[Any]:
            self._running.discard(process.name)
            self._stack.note_exit(process.name, event.returncode, asked=context.is_shutdown)
            if not context.is_shutdown:
                return [Shutdown(reason="the run is over")]
            self._settle()
            return []

        common = {
            "output": "screen",
            "on_exit": on_exit,
            "sigterm_timeout": "10",
            "additional_env": self._stack.variables,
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
        return [
            RegisterEventHandler(OnProcessStart(target_action=action, on_start=on_start)),
            action,
        ]

    def _on_shutdown(self, event: Any, context: Any) -> list[Any]:
        self._stack.guard.wake_frozen()
        return [OpaqueFunction(function=lambda _: self._settle())] if not self._running else []

    def _settle(self) -> None:
        """Once nothing runs. An exception is how a launch gets a failing exit status."""
        if self._running or not self._held:
            return
        held, self._held = self._held, None
        with held:
            result = self._files.finish(self._stack.result())
        for line in result.lines():
            launch.logging.get_logger("vdsim").info(line)
        if not result.passed:
            raise RunError(result.error or "a check failed")
