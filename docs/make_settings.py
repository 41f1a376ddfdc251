"""Write docs/settings.md from the declarations of the settings: python docs/make_settings.py"""

import json
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import attr

from vdsim_ros.core.settings import REQUIRED, dump
from vdsim_ros.scenario.settings import Scenario

OPENING = """# Settings

Every key of a scenario, made from the declarations by `python docs/make_settings.py`. A vehicle file
has the keys of `vehicles.NAME.model`. `NAME` is a name of yours, and `N` a position in a list. Groups of
one kind are described once. [Scenarios](scenarios.md) explains how files and overrides combine.
"""


def inner_group(kind: Any) -> tuple[Any, str]:
    """The group that a field holds, if any, and the step in its key that leads there."""
    if attr.has(kind):
        return kind, ""
    step = {list: ".N", dict: ".NAME"}.get(typing.get_origin(kind), "")
    return next(((inner, step) for inner in typing.get_args(kind) if attr.has(inner)), (None, ""))


def groups(cls: Any, key: str, seen: dict[Any, str]) -> Iterator[tuple[Any, str]]:
    seen[cls] = key
    yield cls, key
    for field in attr.fields(cls):
        inner, step = inner_group(field.type)
        if inner and inner not in seen:
            yield from groups(inner, f"{key}.{field.name}{step}".lstrip("."), seen)


def row(field: Any, seen: dict[Any, str]) -> str:
    spec, (inner, _) = field.metadata["spec"], inner_group(field.type)
    default = field.default.factory() if isinstance(field.default, attr.Factory) else field.default
    shown = "required" if default is REQUIRED else f"`{json.dumps(dump(default))}`"
    allowed = spec.bounds()
    if typing.get_origin(field.type) is Literal:
        allowed = ", ".join(f"`{choice}`" for choice in typing.get_args(field.type))
    if inner:
        anchor = seen[inner].lower().replace(".", "")
        allowed = f"[a group](#{anchor})"
        shown = shown if attr.has(type(default)) and default != inner() else ""
    return f"| `{field.name}` | {'' if default is None else shown} | {spec.unit} | {allowed} | {spec.doc} |"


def page() -> str:
    seen: dict[Any, str] = {}
    lines = [OPENING]
    for cls, key in list(groups(Scenario, "", seen)):
        lines += [f"## {f'`{key}`' if key else 'The top level'}\n"]
        lines += ["| Key | Default | Unit | Allowed | Meaning |", "|---|---|---|---|---|"]
        lines += [*(row(field, seen) for field in attr.fields(cls)), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    Path(__file__).with_name("settings.md").write_text(page())
