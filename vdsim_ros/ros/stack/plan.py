"""The one list of processes for a scenario. `vdsim up` and the launch file both start it."""

import importlib.util
import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import attr

from vdsim_ros.bags.writer import check_new_folder
from vdsim_ros.core.errors import InputError, SettingError, in_file, install_advice, suggest
from vdsim_ros.core.settings import dump
from vdsim_ros.link.transports.names import PTY
from vdsim_ros.messages.names import Namespace
from vdsim_ros.ros.options import StackOptions
from vdsim_ros.ros.stack.guard import KEEPER, python_call
from vdsim_ros.ros.virtual_time import keeper
from vdsim_ros.ros.virtual_time.clock import check_virtual_time
from vdsim_ros.ros.wiring import PLANT, RECORDER, ROSBAG_NODE, VIEW, Wiring
from vdsim_ros.run.parts import check_fmus, check_user_stages
from vdsim_ros.scenario.ineffective import warn_of_ineffective
from vdsim_ros.scenario.setup import Setup


class Process(NamedTuple):
    """One of our nodes, named by its `executable`; or else `arguments` are a whole command."""

    name: str
    executable: str
    namespace: str
    arguments: list[str]
    folder: str | None = None


def executable_of(name: str) -> str:
    return "formation" if name.startswith("formations/") else name.rpartition("/")[2]


def check_stack(setup: Setup, options: StackOptions) -> Wiring:
    """Raises InputError for whatever a node would refuse. It runs none of the user's code."""
    if setup.scenario.ros.virtual_time:
        check_virtual_time(setup, options)
    wiring = Wiring(setup, options)
    wiring.controllers()
    check_fmus(setup)
    named = setup.names.frame_prefixes or any(c.reads for c in setup.scenario.controllers.values())
    for name, controller in setup.scenario.programs().items() if options.lockstep else ():
        if controller.role == "assist":
            with in_file(setup.source):
                problem = "may stay silent, so lockstep cannot wait for it; use --virtual-time"
                raise SettingError(f"controllers.{name}", problem)
    for number, step in enumerate(setup.scenario.steps) if options.lockstep else ():
        if step.goal:
            with in_file(setup.source):
                problem = "needs Nav2, for which lockstep cannot wait; use --virtual-time"
                raise SettingError(f"steps.{number}.goal", problem)
    changes = any(step.set or step.fault or step.publish for step in setup.scenario.steps)
    if (
        named or changes
    ) and not setup.code:  # with a user's code, these wait for the plant's own start
        wiring.reads(published := wiring.published())
        wiring.check_steps(published)
    for name in setup.scenario.controllers:
        _command(setup, name, Namespace())
    warn_of_ineffective(setup)
    return wiring


def plan_stack(
    setup: Setup,
    options: StackOptions,
    namespace: Namespace,
    only: Sequence[str] = (),
    without: Sequence[str] = (),
) -> list[Process]:
    """The processes for this computer: all, or `only` some, or all `without` some."""
    wiring = check_stack(setup, options)
    check_user_stages(setup)
    names, others = [PLANT, *wiring.parts], _controllers(setup, namespace)
    if options.view:
        if VIEW in setup.scenario.controllers:
            raise InputError(f"controllers.{VIEW}: the live page's node has this name; rename it")
        names.append(VIEW)
    awaited = names[1:]
    if options.record:
        check_new_folder(Path(options.record))
        if all(map(importlib.util.find_spec, ("rosbags", "mcap"))):
            names.append(RECORDER)
            awaited.append(RECORDER)
        else:
            others.append(_rosbag(wiring, namespace))
            awaited.append(ROSBAG_NODE)
    if setup.scenario.ros.virtual_time:
        if only or without:
            raise InputError(
                "virtual time needs every node here, so it takes no --only or --without"
            )
        keeping = [*python_call(keeper.__name__, "keep(sys.argv[1])"), options.run_folder]
        others.append(Process(KEEPER, "", "/", keeping))
    chosen = _choose([*names, *(process.name for process in others)], only, without)
    others = [process for process in others if process.name in chosen]
    names = [name for name in names if name in chosen]
    options = attr.evolve(options, wait_for=awaited, relaying=names if RECORDER in names else [])
    arguments = _ros_arguments({key: value for key, value in dump(options).items() if value})
    return [
        *(
            Process(name, executable_of(name), _folder_of(namespace, name), arguments)
            for name in names
        ),
        *others,
    ]


def _folder_of(namespace: Namespace, name: str) -> str:
    return namespace.node(name).rpartition("/")[0] or "/"


def _choose(names: list[str], only: Sequence[str], without: Sequence[str]) -> set[str]:
    for name in (*only, *without):
        if name not in names:
            raise InputError(f"the scenario has no node '{name}'; {suggest(name, names)}")
    if not (chosen := set(only or names) - set(without)):
        raise InputError("no node is left to start")
    return chosen


def _controllers(setup: Setup, namespace: Namespace) -> list[Process]:
    return [
        Process(name, "", "/", [*_starter(setup, name), *words], str(setup.folder))
        for name in setup.scenario.controllers
        if (words := _command(setup, name, namespace))
    ]


def _starter(setup: Setup, name: str) -> list[str]:
    """On virtual time, a program has fixed addresses only if one that is on the clock starts it.

    In real time, a program that is given a terminal must wait until the bridge has made it.
    """
    if setup.scenario.ros.virtual_time:
        return ["/bin/sh", "-c", 'exec "$@"', name]
    if not setup.scenario.controllers[name].names("port"):
        return []
    wait = 'until [ -c "$0" ]; do sleep 0.05; done; exec "$@"'
    return ["/bin/sh", "-c", wait, _placeholders(setup, name, Namespace())["port"]]


def _command(setup: Setup, name: str, namespace: Namespace) -> list[str]:
    """The words that start a controller, or none if the user starts it."""
    controller, key = setup.scenario.controllers[name], f"controllers.{name}.command"
    if controller.command is None:
        return []
    with in_file(setup.source):
        try:
            words = shlex.split(controller.command)
        except ValueError as error:
            raise SettingError(
                key, f"cannot be split into words: {error}", controller.command
            ) from None
        if controller.names("port") and not setup.scenario.may_be_board(name):
            problem = (
                f"has {{port}}, so the hardware.port of {controller.vehicle} must be {PTY}PATH"
            )
            raise SettingError(key, problem)
        values = _placeholders(setup, name, namespace)
        words = [re.sub(r"\{([^{}]+)\}", lambda m: values.get(m[1], m[0]), word) for word in words]
        program = words[0] if words else ""
        if not shutil.which(
            os.path.join(str(setup.folder), program) if "/" in program else program
        ):
            raise SettingError(key, "must start with a program that can be run", controller.command)
        if (parameters := controller.ros_parameters()) and words[1:2] == ["launch"]:
            first = next(iter(parameters))
            problem = (
                f"cannot pass through a launch file; write {first}:={{{first}}} in the command"
            )
            raise SettingError(f"controllers.{name}.params.{first}", problem)
    return words + _ros_arguments(parameters) * bool(parameters)


def _placeholders(setup: Setup, name: str, namespace: Namespace) -> dict[str, str]:
    """The text for each {name} in a controller's command."""
    controller = setup.scenario.controllers[name]
    values = {
        key: value if isinstance(value, str) else json.dumps(value)
        for key, value in controller.flat_params().items()
    }
    if controller.vehicle and (link := setup.scenario.vehicles[controller.vehicle].hardware):
        values["port"] = str(Path(link.port.removeprefix(PTY)).expanduser().absolute())
    return values | {"python": sys.executable, "namespace": namespace.node(str(controller.vehicle))}


def _ros_arguments(parameters: dict[str, Any]) -> list[str]:
    """JSON is YAML, and keeps text as text."""
    pairs = (f"{key}:={json.dumps(value, ensure_ascii=False)}" for key, value in parameters.items())
    return ["--ros-args", *(word for pair in pairs for word in ("-p", pair))]


def _rosbag(wiring: Wiring, namespace: Namespace) -> Process:
    setup, options = wiring.setup, wiring.options
    if not (shutil.which("ros2") and importlib.util.find_spec("ros2bag")):
        raise InputError(
            f"recording needs `ros2 bag`, or two more libraries: {install_advice('rosbags mcap')}"
        )
    namespace = Namespace(namespace.prefix, setup.names)
    names = {namespace.topic(topic.name) for topic in wiring.recorded()}
    names |= set(map(namespace.outside, setup.scenario.ros.record))
    words = [
        "ros2",
        "bag",
        "record",
        "-o",
        options.record,
        "-e",
        f"^({'|'.join(sorted(names))})$",
    ]
    return Process(RECORDER, "", "/", words + ["--use-sim-time"] * setup.scenario.ros.clock)
