"""What a run of a scenario would touch outside the simulation: code, commands and ports."""

from typing import NamedTuple

from vdsim_ros.core.errors import SettingError, in_file
from vdsim_ros.core.plugins import locate
from vdsim_ros.link.settings import EMULATED
from vdsim_ros.scenario.setup import Setup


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
    for name, entry in setup.scenario.vehicles.items():
        if entry.hardware and entry.hardware.port != EMULATED:
            found.append(
                Use(f"vehicles.{name}.hardware.port", "opens the port", entry.hardware.port)
            )
    return found
