"""The one loader of users' code, which a setting names as `{class: "module:Name", args: {}}`.

Reading a scenario never imports anything. `find_references` lists what it names, so that a caller
can show it or ask for consent, and only `create` runs it.
"""

import contextlib
import copy
import importlib
import importlib.machinery
import importlib.util
import os
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from vdsim_ros.core.errors import InputError, RunError, SettingError
from vdsim_ros.core.inputs import note_what_python_opens

_SCALARS = {float, int, bool, str, type(None)}


def check_reference(spec: Any) -> None:
    """Check the form of a reference without running any of its code."""
    if not (
        isinstance(spec, Mapping)
        and set(spec) <= {"class", "args"}
        and isinstance(spec.get("class"), str)
        and all(spec["class"].partition(":"))
        and isinstance(spec.get("args") or {}, Mapping)
    ):
        raise SettingError("", 'must have the form {class: "module:Name", args: {}}', spec)


def check_user(given: Any) -> None:
    """Check a setting that holds nothing, a reference, or from Python the user's own object."""
    if isinstance(given, Mapping | str | list | int | float):
        check_reference(given)


def find_references(data: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """The dotted key and the `module:Name` of every reference in plain settings."""
    if isinstance(data, Mapping) and isinstance(data.get("class"), str):
        yield key, data["class"]
    elif isinstance(data, Mapping | list):
        for name, item in data.items() if isinstance(data, Mapping) else enumerate(data):
            if type(item) not in _SCALARS:
                yield from find_references(item, f"{key}.{name}" if key else str(name))


def search_in(folders: Iterable[object]) -> None:
    """Let `create` import from these folders. Call it only once their code may run."""
    sys.path.extend(place for place in dict.fromkeys(map(str, folders)) if place not in sys.path)


def locate(name: str, folders: Iterable[object], *, first: bool = False) -> str | None:
    """The file that holds `module:Name`, found without importing it or its package.

    The folders are searched last, as for a class, or else `first`, as for a function.
    """
    top, *inner = name.partition(":")[0].split(".")
    finder = importlib.machinery.PathFinder
    try:
        own = finder.find_spec(top, list(map(str, folders)))
        spec = own if first and own else importlib.util.find_spec(top) or own
    except (ImportError, ValueError):
        return None
    for part in inner:
        spec = spec and finder.find_spec(part, list(spec.submodule_search_locations or ()))
    return (spec.origin or spec.name) if spec else None


def create(given: Any, methods: Sequence[str]) -> Any:
    """A new object from a reference, or a private copy of the user's own object.

    `methods` are those that it must have, as they are to be shown, such as `step(u, dt)`.
    """
    note_what_python_opens()
    if not isinstance(given, Mapping):
        if lacking := _lacking(given, methods):
            raise TypeError(f"{type(given).__name__} needs a method {lacking}")
        return copy.deepcopy(given)
    check_reference(given)
    module, _, name = given["class"].partition(":")
    try:
        arguments = copy.deepcopy(given.get("args") or {})
        made = getattr(importlib.import_module(module), name)(**arguments)
    except (Exception, SystemExit) as error:  # the user's code may raise anything
        problem = f"cannot be created: {type(error).__name__}: {error}"
        raise SettingError("class", problem, given["class"]) from error
    if lacking := _lacking(made, methods):
        raise SettingError("class", f"needs a method {lacking}", given["class"])
    return made


@contextlib.contextmanager
def no_exit() -> Iterator[None]:
    """Turn `sys.exit()` in a user's code into an error, so that it cannot pass for success."""
    try:
        yield
    except SystemExit as request:
        raise RunError(f"sys.exit() was called in mid-run{_place(request)}") from request


def describe_failure(error: BaseException) -> str:
    """One line for any exception. One that is not ours also says where it was raised."""
    if isinstance(error, InputError | RunError):
        return str(error)
    return f"{type(error).__name__}: {error}{_place(error)}"


def _place(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    return f" ({os.path.basename(frames[-1].filename)}, line {frames[-1].lineno})" if frames else ""


def _lacking(made: Any, methods: Sequence[str]) -> str:
    return next((m for m in methods if not callable(getattr(made, m.partition("(")[0], None))), "")
