"""A scenario as one text, for `plant/scenario` and so for bags. It tells nothing of this computer."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from vdsim_ros.core.privacy import is_local_path
from vdsim_ros.core.version import __version__
from vdsim_ros.link.transports.names import CAN, EMULATED, PTY, split_can_name
from vdsim_ros.scenario.contents import Contents
from vdsim_ros.vehicle.tires.settings import contents_title

BUNDLE_FORMAT = 2
_WITHHELD = "(not recorded)"
Plain = dict[str, Any]


def bundle_text(name: str, settings: Plain, contents: Contents, folders: Sequence[Path]) -> str:
    """`settings` are changed in place. A file in a class's `args` is named from one of `folders`."""
    short = _ShortNames()
    _shorten_files(settings, short)
    _withhold_addresses(settings)
    settings = _without_local_arguments(settings, folders)
    content = {"format": BUNDLE_FORMAT, "version": __version__, "name": name, "scenario": settings}
    tables = contents.texts(short.__getitem__)
    return json.dumps(content | {"tables": tables}, default=_name_object)


def table_holders(settings: Plain) -> Iterator[tuple[Plain, str]]:
    """Each group of plain settings that names a table, with the key that does."""
    drivers = [entry["driver"] for entry in settings["vehicles"].values() if entry["driver"]]
    for holder in (
        *drivers,
        *settings["targets"].values(),
        *settings["actors"].values(),
        *settings["checks"],
    ):
        yield from ((holder, key) for key in ("path", "commands") if holder.get(key))


def tires(settings: Plain) -> Iterator[Plain]:
    for entry in settings["vehicles"].values():
        yield from (
            holder["tire"] for holder in (entry["model"], *entry["model"]["axles"].values())
        )


class _ShortNames(dict[str, str]):
    """Each file's name without its folders. Files that would share one are numbered."""

    def __missing__(self, path: str) -> str:
        name = bare = PureWindowsPath(path).name  # which takes either kind of slash
        while name in self.values():
            name = f"{len(self)}_{bare}" if name == bare else f"_{name}"
        self[path] = name
        return name


def _shorten_files(settings: Plain, short: _ShortNames) -> None:
    world = settings["world"]
    places = [*table_holders(settings), (world, "map"), (world, "track")]
    places += [(world["terrain"], key) for key in ("heights", "friction")]
    places += [(entry["hardware"], "dbc") for entry in settings["vehicles"].values()]
    places += [(controller, "fmu") for controller in settings["controllers"].values()]
    for holder, key in places:
        if holder and holder[key]:
            holder[key] = short[holder[key]]
    for tire in tires(settings):
        _, _, entries = (tire.pop("file_contents", None) or "").partition("\n")
        if tire.get("file"):
            tire["file"] = short[tire["file"]]
            tire["file_contents"] = contents_title(tire["file"]) + entries


def _withhold_addresses(settings: Plain) -> None:
    """Nothing that reads a bag starts a command or opens a port, so it needs only their kinds."""
    for controller in settings["controllers"].values():
        controller["command"] = controller["command"] and _WITHHELD
        controller["params"] = {}
    for entry in settings["vehicles"].values():
        if (link := entry["hardware"]) and (port := link["port"]) != EMULATED:
            kind = f"{CAN}{split_can_name(port)[0]}:" if port.startswith(CAN) else ""
            link["port"] = (PTY if port.startswith(PTY) else kind) + _WITHHELD


def _without_local_arguments(data: Any, folders: Sequence[Path], within: bool = False) -> Any:
    if isinstance(data, Mapping):
        return {
            key: _without_local_arguments(item, folders, within or key == "args")
            for key, item in data.items()
        }
    if isinstance(data, list):
        return [_without_local_arguments(item, folders, within) for item in data]
    if within and isinstance(data, str | os.PathLike) and is_local_path(os.fspath(data)):
        path = Path(data)
        homes = (one for one in folders if one.name and path.is_relative_to(one))
        return str(path.relative_to(next(homes, path.parent)))
    return data


def _name_object(given: object) -> Any:
    """A user's live object cannot be stored, so only its class is named."""
    if isinstance(given, os.PathLike):
        return os.fspath(given)
    return {"class": f"{type(given).__module__}:{type(given).__qualname__}"}
