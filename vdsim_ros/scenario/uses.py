"""What a run of a scenario would touch outside the simulation: code, commands and ports."""

import contextlib
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from vdsim_ros.core.errors import SettingError, in_file
from vdsim_ros.core.inputs import note_input
from vdsim_ros.core.plugins import locate
from vdsim_ros.core.settings import dump
from vdsim_ros.link.settings import EMULATED
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.scenario.step_settings import ACTION

_WITHIN_A_WORD = re.compile(r"""[\s"'=:,;<>|&()\[\]]+""")  # as in `-p map:=a.yaml` or `sh -c "..."`


class Use(NamedTuple):
    """`action` is such as "runs the command", and `key` is the setting that asks for it."""

    key: str
    action: str
    subject: str


def list_uses(setup: Setup) -> list[Use]:
    """Runs and opens nothing. Raises SettingError for a class whose module is nowhere."""
    found = []
    for key, name in setup.code.items():
        if (file := locate(name, setup.code_folders())) is None:
            with in_file(setup.source):
                raise SettingError(f"{key}.class", "cannot be created: no such module", name)
        found.append(Use(key, "runs the Python class", f"{name} from {file}"))
    for name, controller in setup.scenario.controllers.items():
        if controller.command is not None:
            found.append(Use(f"controllers.{name}.command", "runs the command", controller.command))
        if controller.function is not None:
            key, file = (
                f"controllers.{name}.function",
                locate(controller.function, setup.code_folders(), first=True),
            )
            if file is None:
                with in_file(setup.source):
                    raise SettingError(
                        key, "cannot be imported: no such module", controller.function
                    )
            found.append(Use(key, "runs the Python function", f"{controller.function} from {file}"))
        if controller.fmu:
            found.append(Use(f"controllers.{name}.fmu", "runs the code of the FMU", controller.fmu))
    for number, step in enumerate(setup.scenario.steps):
        if step.publish:
            found.append(Use(f"steps.{number}.publish", "publishes on", step.publish.topic))
        if step.call:
            found.append(Use(f"steps.{number}.call", "calls the service", step.call.service))
        if step.goal:
            found.append(Use(f"steps.{number}.goal", "sends a goal to", step.goal.ros_name(ACTION)))
    for name, entry in setup.scenario.vehicles.items():
        if entry.hardware and entry.hardware.port != EMULATED:
            found.append(
                Use(f"vehicles.{name}.hardware.port", "opens the port", entry.hardware.port)
            )
    return found


def note_inputs(setup: Setup) -> None:
    """Note all that a run reads: what was loaded, and what its links, classes and commands name."""
    scenario = setup.scenario
    note_input(*setup.files_read, *dbc_files(setup))
    names = [word for one in scenario.controllers.values() for word in _words(one.command or "")]
    names += [one.fmu for one in scenario.controllers.values() if one.fmu]
    functions = (one.function for one in scenario.controllers.values() if one.function)
    names += filter(None, (locate(name, setup.code_folders(), first=True) for name in functions))
    if setup.code:
        names += filter(None, (locate(name, setup.code_folders()) for name in setup.code.values()))
        names += _arguments(dump(scenario))
    places = (
        folder / os.path.expanduser(name) for name in names for folder in setup.code_folders()
    )
    note_input(*filter(os.path.isfile, places))


def dbc_files(setup: Setup) -> list[str]:
    """These are read when a link is made, and not with the scenario."""
    links = (entry.hardware for entry in setup.scenario.vehicles.values())
    return [str(Path(link.dbc).absolute()) for link in links if link and link.dbc]


def _words(command: str) -> list[str]:
    """Whatever in a command could be the name of a file, such as its program or a module after -m."""
    words = _WITHIN_A_WORD.split(command)
    with contextlib.suppress(ValueError):  # which the start of a stack reports
        words += [part for word in shlex.split(command) for part in (word, word.partition("=")[2])]
    modules = [f"{word.replace('.', '/')}.py" for word in words]
    return [*words, *modules, shutil.which(words[0]) or ""]


def _arguments(data: Any, within: bool = False) -> Iterator[str]:
    """Each text among the `args` of users' classes."""
    if isinstance(data, Mapping | list):
        for key, item in data.items() if isinstance(data, Mapping) else enumerate(data):
            yield from _arguments(item, within or key == "args")
    elif within and isinstance(data, str | os.PathLike):
        yield os.fspath(data)
