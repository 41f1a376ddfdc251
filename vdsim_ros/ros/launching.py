"""The stack as launch actions, for the launch files and for users' own."""

import shlex
from typing import Any

from launch.actions import ExecuteProcess, Shutdown
from launch_ros.actions import Node

from vdsim_ros.core.errors import InputError
from vdsim_ros.core.settings import load
from vdsim_ros.messages.names import Namespace
from vdsim_ros.ros.options import StackOptions
from vdsim_ros.ros.stack import Process, plan_stack
from vdsim_ros.ros.wiring import MONITOR
from vdsim_ros.scenario.catalog import config_folder


def stack_actions(context: Any) -> list[Any]:
    """Reads the arguments that stack.launch.py declares."""
    given = context.launch_configurations
    try:
        overrides, ports = shlex.split(given["set"]), shlex.split(given["port"])
    except ValueError as error:
        raise InputError(f"set and port must be words with spaces between them: {error}") from None
    overrides += [
        f"{key}={given[name]}"
        for name, key in (("duration", "duration_s"), ("seed", "seed"))
        if given[name]
    ]
    plain = {
        key: given[key] for key in ("scenario", "lockstep", "arm", "record", "humble", "junit")
    }
    options = load(StackOptions, plain | {"set": overrides, "port": ports})
    pushed = given.get("ros_namespace", "").strip("/")
    namespace = Namespace(f"{pushed}/{given['namespace'].strip('/')}")
    if given["report"] and not options.record:
        raise InputError("report:= is drawn from a bag, so it needs record:= too")
    actions = [_action(process) for process in plan_stack(options, namespace)]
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


def _action(process: Process) -> Any:
    def on_exit(event: Any, context: Any) -> list[Any]:
        """The first exit ends the launch. An exception is how a launch gets a failing status."""
        if context.is_shutdown:
            return []
        if event.returncode or process.name != MONITOR:
            failed = process.name == MONITOR and event.returncode == 1
            raise RuntimeError(
                "a check failed"
                if failed
                else f"{process.name} exited with status {event.returncode}"
            )
        return [Shutdown(reason="the run is over")]

    common = {"output": "screen", "on_exit": on_exit, "sigterm_timeout": "15"}
    if not process.executable:
        return ExecuteProcess(
            cmd=process.arguments, cwd=process.folder, name=process.name, **common
        )
    return Node(
        package="vdsim_ros",
        executable=process.executable,
        name=process.name.rpartition("/")[2],
        namespace=process.namespace,
        arguments=process.arguments,
        **common,
    )
