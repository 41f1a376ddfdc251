"""The one list of processes for a scenario. `vdsim up` and the launch file both start it."""

import importlib.util
import json
import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import attrs

from vdsim_ros.bags.writer import check_new_folder
from vdsim_ros.core import topics
from vdsim_ros.core.errors import InputError, SettingError, in_file
from vdsim_ros.core.settings import dump
from vdsim_ros.messages.names import Namespace
from vdsim_ros.ros.options import StackOptions
from vdsim_ros.ros.wiring import PLANT, RECORDER, Wiring
from vdsim_ros.run.parts import check_user_stages
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.scenario.unfelt import warn_of_unfelt

ROSBAG_NODE = "rosbag2_recorder"


class Process(NamedTuple):
    """One of our nodes, named by its `executable`; or else `arguments` are a whole command."""

    name: str
    executable: str
    namespace: str
    arguments: list[str]
    folder: str | None = None


def executable_of(name: str) -> str:
    return "formation" if name.startswith("formations/") else name.rpartition("/")[2]


def plan_stack(options: StackOptions, namespace: Namespace) -> list[Process]:
    """Raises InputError, before anything starts, for whatever a node would refuse."""
    setup = options.load()
    wiring = Wiring(setup, options)
    wiring.controllers()
    check_user_stages(setup)
    warn_of_unfelt(setup)
    names, others = [PLANT, *wiring.parts], _controllers(setup, namespace)
    awaited = names[1:]
    if options.record:
        check_new_folder(Path(options.record))
        if all(map(importlib.util.find_spec, ("rosbags", "mcap"))):
            names.append(RECORDER)
            awaited.append(RECORDER)
        else:
            others.append(_rosbag(setup, options, namespace))
            awaited.append(ROSBAG_NODE)
    options = attrs.evolve(options, wait_for=awaited)
    arguments = ["--ros-args"]
    for key, value in dump(options).items():
        if value:  # JSON is YAML, and keeps text as text
            arguments += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"]
    return [
        *(
            Process(name, executable_of(name), _folder_of(namespace, name), arguments)
            for name in names
        ),
        *others,
    ]


def _folder_of(namespace: Namespace, name: str) -> str:
    return namespace.topic(name).rpartition("/")[0] or "/"


def _controllers(setup: Setup, namespace: Namespace) -> list[Process]:
    found = []
    for name, controller in setup.scenario.controllers.items():
        if controller.command is None:
            continue
        with in_file(setup.source):
            key = f"controllers.{name}.command"
            try:
                words = shlex.split(controller.command)
            except ValueError as error:
                raise SettingError(
                    key, f"cannot be split into words: {error}", controller.command
                ) from None
            home = namespace.topic(str(controller.vehicle))
            words = [
                w.replace("{python}", sys.executable).replace("{namespace}", home) for w in words
            ]
            program = words[0] if words else ""
            if not shutil.which(
                os.path.join(str(setup.folder), program) if "/" in program else program
            ):
                raise SettingError(
                    key, "must start with a program that can be run", controller.command
                )
        found.append(Process(name, "", home, words, str(setup.folder)))
    return found


def _rosbag(setup: Setup, options: StackOptions, namespace: Namespace) -> Process:
    if not (shutil.which("ros2") and importlib.util.find_spec("ros2bag")):
        raise InputError(
            "recording needs `ros2 bag`, or two more libraries: pip install rosbags mcap"
        )
    own = "|".join([*setup.vehicles, "plant", "targets", "formations", "markers", "verdicts"])
    shared = "|".join(
        t.name for t in (topics.CLOCK, topics.TF, topics.TF_STATIC, topics.DIAGNOSTICS)
    )
    words = [
        "ros2",
        "bag",
        "record",
        "-o",
        options.record,
        "-e",
        f"^({shared}|/{namespace.prefix}({own})(/.*)?)$",
    ]
    return Process(RECORDER, "", "/", words + ["--use-sim-time"] * setup.scenario.ros.clock)
