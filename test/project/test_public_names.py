"""What users' programs rely on. A line of public_names.txt must never disappear.

To add new names to that file: python test/project/test_public_names.py
"""

import ast
import inspect
import re
import typing
from pathlib import Path

import attr
import click

import vdsim_ros
from vdsim_ros.cli.main import vdsim
from vdsim_ros.control.orders import NAMES
from vdsim_ros.core.values import Joints
from vdsim_ros.learning import ENV_ID
from vdsim_ros.learning.episodes import Transition
from vdsim_ros.learning.options import EnvOptions
from vdsim_ros.link.protocols.vdsim.frames import VERSION
from vdsim_ros.messages.names import TYPE_NAMES
from vdsim_ros.ros.options import StackOptions
from vdsim_ros.run.runner import Runner
from vdsim_ros.scenario.catalog import bundled
from vdsim_ros.scenario.loading import load_scenario
from vdsim_ros.scenario.settings import Scenario
from vdsim_ros.turret.guns import GUNS

LIST = Path(__file__).resolve().with_name("public_names.txt")
ROOT = LIST.parents[2]


def arguments(name, function):
    yield f"python {name}"
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = position if parameter.kind == parameter.POSITIONAL_OR_KEYWORD else "keyword"
        if parameter.name != "self" and parameter.kind != parameter.VAR_KEYWORD:
            yield f"python {name} {parameter.name} {place}" + " optional" * (
                parameter.default is not parameter.empty
            )


def python_names():
    session, result = vdsim_ros.make_sim_session("cart"), vdsim_ros.run_scenario("step_steer")
    returned = [
        session,
        vdsim_ros.make_vec_session("cart"),
        result,
        result.checks[0],
        vdsim_ros.solve_aim("machine_gun", (9, 0, 0)),
    ]
    returned += [session.state(), session.measured_state(), session.wheels()[0]]
    returned += [vdsim_ros.make_env("step_steer"), vdsim_ros.make_vec_env("step_steer")]
    returned.append(Transition(*Transition._fields))
    yield from (f"environment option {name}" for name in attr.fields_dict(EnvOptions))
    yield from (f"environment info {key}" for key in vdsim_ros.make_env("step_steer").reset()[1])
    yield f"environment id {ENV_ID}"
    for name in vdsim_ros.__all__:
        yield from arguments(name, getattr(vdsim_ros, name)) if name != "Snapshot" else ()
    for cls in (vdsim_ros.VDSimPlant, vdsim_ros.Snapshot, *map(type, returned)):
        yield from (
            f"python {cls.__name__}.{field} {i}"
            for i, field in enumerate(getattr(cls, "_fields", ()))
        )
        for name in vars(cls):
            if not name.startswith("_") and name not in getattr(cls, "_fields", ()):
                member = getattr(cls, name)
                yield from (
                    arguments(f"{cls.__name__}.{name}", member)
                    if callable(member)
                    else [f"python {cls.__name__}.{name}"]
                )
    obs = vdsim_ros.VDSimPlant().reset()
    yield from (f"obs {key}" for key in (*obs, *obs["wheel"][0]))
    yield from (f"json {key}" for key in result.to_dict())


def setting_names(cls, prefix, seen):
    """A group that occurs under several keys is spelt out once, and then referred to."""
    seen[cls] = prefix
    for field in attr.fields(cls):
        key, kinds = prefix + field.name, (field.type, *typing.get_args(field.type))
        inner = next((kind for kind in kinds if isinstance(kind, type) and attr.has(kind)), None)
        yield f"setting {key}" + (f" as {seen[inner]}" if inner in seen else "")
        if typing.get_origin(field.type) is typing.Literal:
            yield from (f"setting {key} = {choice}" for choice in kinds[1:])
        if inner and inner not in seen:
            yield from setting_names(inner, f"{key}.", seen)


def topic_names():
    runner, fields = Runner(load_scenario("convoy", {"duration_s": 6})), set()
    runner.listen(
        lambda topic, value, _: (
            isinstance(value, Joints) and fields.update((topic.name, n) for n in value.names)
        )
    )
    runner.run()
    found = {
        *runner.topics.values(),
        *(topic for part in (runner.plant, *runner.parts) for topic in part.inputs),
    }
    lines = [
        f"topic {t.name} {TYPE_NAMES[t.kind]} {t.frame} {t.child_frame} {'latched' * t.latched}"
        for t in found
    ]
    lines += [
        f"field {topic} {name}"
        for topic, name in fields
        if not topic.endswith(("/cmd/actuators", "/cmd/applied"))
    ]
    lines += [
        f"parameter {key}"
        for key, *_ in runner.plant.live_settings()
        if ".steer.tau_s" in key or "world" in key or key.endswith("kp")
    ]
    for line in lines:
        for vehicle in ("lead", "left", "right"):
            line = line.replace(f" {vehicle}/", " VEHICLE/").replace(f".{vehicle}.", ".VEHICLE.")
        yield " ".join(line.split())


def launch_arguments(file):
    """Read from the source, so that this needs no launch package."""
    listed = next(
        n.value
        for n in ast.parse(file.read_text()).body
        if isinstance(n, ast.Assign) and n.targets[0].id == "ARGUMENTS"
    )
    return [f"launch {file.name} {row[0]}" for row in ast.literal_eval(listed)]


def all_names():
    flags = [
        f"cli {name} {flag}"
        for name, c in vdsim.commands.items()
        for p in c.params
        for flag in (p.opts if isinstance(p, click.Option) else [""])
    ]
    return {
        *python_names(),
        *map(str.strip, flags),
        *setting_names(Scenario, "", {}),
        *topic_names(),
        *(
            line
            for file in (ROOT / "launch").glob("*.launch.py")
            for line in launch_arguments(file)
        ),
        *(f"executable {file.name}" for file in (ROOT / "scripts").iterdir() if file.is_file()),
        *(f"parameter {name}" for name in attr.fields_dict(StackOptions)),
        *(
            f"bundled {kind} {name}"
            for kind in ("scenarios", "vehicles", "presets", "paths")
            for name in bundled(kind)
        ),
        *(f"command {name}" for name in NAMES),
        *(f"gun {name}" for name in GUNS),
        f"wire protocol {VERSION}",
    }


def is_shown(line, manual):
    """Python's names are promised only where the manual shows them. A tuple's fields keep their order."""
    kind, *rest = line.split()
    words = [] if kind != "python" or (len(rest) == 2 and rest[1].isdigit()) else rest[:2]
    return all(word.rpartition(".")[2] in manual for word in words)


def public_names():
    pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
    manual = set(re.findall(r"\w+", " ".join(page.read_text() for page in pages)))
    return {line for line in all_names() if is_shown(line, manual)}


def test_no_public_name_has_disappeared_and_every_new_one_is_listed():
    """Services are called by name in test/ros and test/link, and firmware/vectors.txt fixes the wire."""
    promised = set(LIST.read_text().splitlines())
    assert not promised - all_names(), "these were promised to users"
    assert not public_names() - promised, "add these to the list, if they are meant to stay"


if __name__ == "__main__":
    LIST.write_text("\n".join(sorted(public_names() | set(LIST.read_text().splitlines()))) + "\n")
