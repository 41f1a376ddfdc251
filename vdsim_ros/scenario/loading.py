"""From a scenario file, or the copy inside a bag, and overrides, to a checked Setup."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from vdsim_ros.actuators.settings import ActuatorParams
from vdsim_ros.core.errors import InputError, SettingError, in_file, suggest, under_key
from vdsim_ros.core.inputs import Inputs
from vdsim_ros.core.settings import assign, first_key, load
from vdsim_ros.engine.car import VehicleParams
from vdsim_ros.files.yaml_files import parse_yaml, read_yaml
from vdsim_ros.scenario.bundles import BUNDLE_FORMAT
from vdsim_ros.scenario.catalog import (
    Source,
    bundled,
    expand_equipment,
    expand_preset,
    expand_vehicle,
    find,
    locate,
    named_sensors,
    spelt_out,
)
from vdsim_ros.scenario.controller_settings import is_node_parameter
from vdsim_ros.scenario.interfaces import expand_interface, fill_lidar_misses
from vdsim_ros.scenario.parameters import Case, list_cases, with_parameters
from vdsim_ros.scenario.settings import LIMITS, Scenario
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.sensors.settings import SensorParams

Overrides = Mapping[str, Any] | Sequence[str]
_NAMED = ("vehicles", "targets", "formations", "controllers", "actors")
CASES_LEFT_OUT = "this has the usual values of the `parameters`; `vdsim test` runs all the `cases`"
_PRESETS = (("actuator", ActuatorParams), ("sensors", SensorParams))


class ScenarioContent(NamedTuple):
    """A scenario as it was written, its name in messages, and the folder of its paths."""

    data: Any
    name: str
    folder: Path


ScenarioSource = Source | Mapping[str, Any] | ScenarioContent


def parse_overrides(overrides: Overrides) -> dict[str, Any]:
    """Dotted keys and their values, from `key=value` texts whose values are YAML."""
    if isinstance(overrides, Mapping):
        return dict(overrides)
    parsed: dict[str, Any] = {}
    for text in overrides:
        key, equals, value = (part.strip() for part in text.partition("="))
        if not (equals and all(key.split("."))):
            raise InputError(f"a setting must have the form dotted.key=value, got '{text}'")
        parsed.pop(key, None)
        parsed[key] = parse_yaml(value, f"the value of {key}")
    return parsed


def load_scenario(
    source: ScenarioSource, overrides: Overrides = (), ports: Iterable[str] = ()
) -> Setup:
    """`source` is a path, a bundled name or a mapping. A port is PATH or VEHICLE=PATH."""
    with Inputs() as inputs:
        setup = _set_up(read_scenario(source), overrides, ports)
    setup.files_read = list(inputs.files)
    return setup


def read_cases(
    source: ScenarioSource, overrides: Overrides, samples: int
) -> tuple[list[Case], bool]:
    """The values of the parameters in each case, and whether any are random.

    A parameter that is overridden keeps that value in every case.
    """
    data, name, _ = read_scenario(source)
    changes = parse_overrides(overrides)
    with in_file(name):
        seed = load_settings(source, changes).seed
        for key, value in changes.items():
            if key.startswith("cases") or key == "parameters":
                data = assign(data, key, value)
        fixed = {key.split(".")[1] for key in changes if key.startswith("parameters.")}
        return list_cases(data, samples, seed, fixed)


def _set_up(content: ScenarioContent, overrides: Overrides, ports: Iterable[str]) -> Setup:
    data, name, folder = content
    with in_file(name):
        has_cases = isinstance(data, Mapping) and data.get("cases")
        data = _override(data, parse_overrides(overrides))
        written = _written_keys(data, folder)
        data = _expand(data, folder)
        for port in ports:
            data = _with_port(data, port)
        has_origin = not {"world.origin.latitude", "world.origin.longitude"}.isdisjoint(written)
        setup = Setup(load(Scenario, data), name, folder, {}, has_origin=has_origin)
    setup.written = written
    if has_cases and not any(key.startswith("parameters.") for key in parse_overrides(overrides)):
        setup.tables.notes.append(CASES_LEFT_OUT)
    return setup


def load_settings(source: ScenarioSource, overrides: Overrides = ()) -> Scenario:
    """The checked settings alone, which is quicker: no map, track or table is read."""
    data, name, folder = read_scenario(source)
    with in_file(name):
        return load(Scenario, _expand(_override(data, parse_overrides(overrides)), folder))


def read_scenario(source: ScenarioSource) -> ScenarioContent:
    if isinstance(source, ScenarioContent):
        return source
    if isinstance(source, Mapping):
        return ScenarioContent(source, "scenario", Path.cwd())
    path = find("scenarios", source, Path())
    return ScenarioContent(read_yaml(path), str(path), path.absolute().parent)


def load_bundle(
    text: str, source: str, overrides: Overrides = (), *, run_code: bool = False
) -> Setup:
    """The scenario that a bag holds. Code that it names is refused unless `run_code` allows it."""
    try:
        content = json.loads(text)
        version, data, texts = int(content["format"]), content["scenario"], dict(content["tables"])
        _keep_recorded_starts(data)
        _keep_recorded_masses(data)
        _drop_spy_options(data)
        _keep_recorded_bodies(data)
        _keep_recorded_loops(data)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{source}: its recorded scenario is damaged") from None
    if version > BUNDLE_FORMAT:
        raise InputError(
            f"{source}: has format {version}, and this version reads up to {BUNDLE_FORMAT}"
        )
    with in_file(source):
        changes = _whole_groups_first(parse_overrides(overrides))
        setup = Setup(
            load(Scenario, _expand(_override(data, changes), Path.cwd())), source, None, texts
        )
        # Nothing that reads a bag opens a link, so a protocol's class needs no consent.
        setup.code = {k: v for k, v in setup.code.items() if not k.endswith(".hardware.protocol")}
        for key in setup.code if not run_code else ():
            raise SettingError(key, "would run code; pass --run-code if you trust this bag")
    return setup


def _drop_spy_options(data: Any) -> None:
    """A port could once name a log file, which is now refused. A recorded port is never opened."""
    for entry in data["vehicles"].values():
        if (link := entry.get("hardware")) and link["port"].lower().startswith("spy://"):
            link["port"] = link["port"].partition("?")[0]


def _keep_recorded_starts(data: Any) -> None:
    """Before worlds had tracks, a vehicle with no driver started at the origin, not on a check's path."""
    if "track" not in data.get("world", {"track": None}):
        for entry in data["vehicles"].values():
            if not entry["driver"] and entry["start"]["yaw"] is None:
                entry["start"]["yaw"] = 0.0


def _keep_recorded_masses(data: Any) -> None:
    """A bag without this key was recorded with the whole mass rolling on the springs."""
    for entry in data["vehicles"].values():
        entry["model"]["inertia"].setdefault("wheels_roll", True)


def _keep_recorded_bodies(data: Any) -> None:
    """In a bag without this key, any detail of a vehicle gave it a free body."""
    for entry in data["vehicles"].values():
        if "dynamics" not in (model := entry["model"])["body"] and entry["level"] == "L3":
            model["body"]["dynamics"] = "free" if load(VehicleParams, model).is_detailed else None


def _keep_recorded_loops(data: Any) -> None:
    """In a bag without this key, a commanded acceleration had the feed-forward `kff`."""
    for entry in data["vehicles"].values():
        entry["model"]["gains"]["ax"].setdefault("from_model", False)


def _whole_groups_first(changes: dict[str, Any]) -> dict[str, Any]:
    """A bag spells out every key, which would hide a new `preset` or `base`. So that replaces them."""
    groups = {}
    for key, value in changes.items():
        group, _, last = key.rpartition(".")
        if (group.rpartition(".")[2], last) == ("model", "base") or last == "preset":
            groups[group] = {last: value}
    return groups | changes


def _written_keys(data: Any, folder: Path) -> list[str]:
    """Every key in the scenario, its overrides and the user's own preset files."""
    keys, known = list(leaf_keys(data)), bundled("presets")
    for name, entry in data["vehicles"].items() if isinstance(data.get("vehicles"), dict) else ():
        for key, cls in _PRESETS if isinstance(entry, dict) else ():
            given = entry[key].get("preset") if isinstance(entry.get(key), Mapping) else None
            if given and str(given).removesuffix(".yaml") not in known:
                with under_key(where := f"vehicles.{name}.{key}"):
                    keys += leaf_keys(expand_preset(cls, {"preset": given}, folder), f"{where}.")
    return list(dict.fromkeys(keys))


def leaf_keys(data: Any, prefix: str = "") -> Iterator[str]:
    for key, value in data.items() if isinstance(data, Mapping) else ():
        if isinstance(value, Mapping):
            yield from leaf_keys(value, f"{prefix}{key}.")
        elif key == "faults" and isinstance(value, list):
            yield from (f"{prefix}faults.{index}" for index in range(len(value)))
        elif key == "obstacles" and isinstance(value, list):
            tall = (
                i for i, one in enumerate(value) if isinstance(one, Mapping) and "height" in one
            )
            yield from (f"{prefix}obstacles", *(f"{prefix}obstacles.{i}.height" for i in tall))
        else:
            yield f"{prefix}{key}"


def _override(data: Any, overrides: dict[str, Any]) -> Any:
    if not isinstance(data, Mapping):
        raise SettingError("", "must be a mapping with at least the key `vehicles`", data)
    for key, value in overrides.items():
        data = _long_form(data)
        section, _, rest = key.partition(".")
        name, _, inner = rest.partition(".")
        known = data.get(section)
        if section in _NAMED and inner and isinstance(known, Mapping) and name not in known:
            raise SettingError(
                f"{section}.{name}", f"is not in the scenario; {suggest(name, known)}"
            )
        if is_node_parameter(key) and type(value) is int and type(_value_at(data, key)) is float:
            value = float(value)  # a node refuses a parameter of another type
        if section == "parameters" and name and name not in (known or ()):
            raise SettingError(key, f"is not in the scenario; {suggest(name, known or ())}")
        data = assign(data, key, value)
    return _long_form(with_parameters(data))


def _value_at(data: Any, dotted: str) -> Any:
    while dotted:
        key, dotted = first_key(data, dotted)
        data = data.get(key) if isinstance(data, Mapping) else None
    return data


def _long_form(data: Mapping[str, Any]) -> Mapping[str, Any]:
    """Spell out `model: name`, `actuator: id` and the like, so that keys can be set inside them."""
    if not isinstance(data.get("vehicles"), Mapping):
        return data
    vehicles = {}
    for name, entry in data["vehicles"].items():
        entry = {} if entry is None else entry
        if isinstance(entry, Mapping):
            entry = dict(entry)
            for key, default in (("model", "generic_sedan"), ("sensors", {})):
                entry[key] = default if entry.get(key) is None else entry[key]
            for key in ("model", "actuator", "sensors", "interface"):
                if isinstance(entry.get(key), str | os.PathLike):
                    entry[key] = {"base" if key == "model" else "preset": entry[key]}
            for key, _, sensors in named_sensors(entry):
                entry[key] = {name: spelt_out(sensor) for name, sensor in sensors.items()}
        vehicles[name] = entry
    return {**data, "vehicles": vehicles}


def _expand(data: Any, folder: Path) -> Any:
    for key, limit in LIMITS.items():
        if isinstance(data.get(key), Mapping | list) and len(data[key]) > limit:
            raise SettingError(key, f"must be at most {limit}", len(data[key]))
    models: dict[str, Any] = {}
    presets: dict[tuple[str, str], Any] = {}
    interfaces: Counter[Path] = Counter()
    for name, entry in (
        data["vehicles"].items() if isinstance(data.get("vehicles"), Mapping) else ()
    ):
        if isinstance(entry, dict):
            with under_key(f"vehicles.{name}.model"):
                if (given := repr(entry["model"])) not in models:
                    models[given] = expand_vehicle(entry["model"], folder)
                entry["model"] = models[given]
            for key, cls in _PRESETS:
                with under_key(f"vehicles.{name}.{key}"):
                    if (named := (key, repr(entry.get(key)))) not in presets:
                        presets[named] = expand_preset(cls, entry.get(key), folder)
                    entry[key] = presets[named]
            if isinstance(link := entry.get("hardware"), Mapping) and isinstance(
                link.get("dbc"), str
            ):
                dbc = locate(link["dbc"], folder)
                entry["hardware"] = {**link, "dbc": str(dbc)}
            with under_key(f"vehicles.{name}"):
                expand_interface(entry, folder, interfaces)
                entry |= expand_equipment(entry, folder)
                fill_lidar_misses(entry)
    if isinstance(listed := data.get("controllers"), Mapping):
        return {**data, "controllers": {k: _with_fmu_found(v, folder) for k, v in listed.items()}}
    return data


def _with_fmu_found(controller: Any, folder: Path) -> Any:
    file = controller.get("fmu") if isinstance(controller, Mapping) else None
    if not (file and isinstance(file, str | os.PathLike)):
        return controller
    return {**controller, "fmu": str(locate(os.fspath(file), folder))}


def _with_port(data: Any, port: str) -> Any:
    vehicles = load(Scenario, data).vehicles
    wired = [name for name, entry in vehicles.items() if entry.hardware]
    name, equals, path = port.partition("=")
    if not (equals and name.isidentifier()):  # a URL may hold "=" too
        if len(wired) != 1:
            how = f"say which, as in {wired[0]}={port}" if wired else "give one a `hardware` group"
            raise InputError(f"a port was given, and {len(wired)} vehicles have hardware: {how}")
        name, path = wired[0], port
    if name not in wired:
        raise InputError(f"port: '{name}' is not a vehicle with hardware; {suggest(name, wired)}")
    return assign(data, f"vehicles.{name}.hardware.port", path)
