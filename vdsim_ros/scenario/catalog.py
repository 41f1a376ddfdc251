"""Bundled and user-written vehicles, tyres and presets, found by name or by path."""

import functools
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from vdsim_ros.actuators.settings import ActuatorParams
from vdsim_ros.core.errors import InputError, SettingError, in_file, suggest, under_key
from vdsim_ros.core.settings import dump, load, merge
from vdsim_ros.engine.car import VehicleParams, equipment_keys
from vdsim_ros.files.yaml_files import read_yaml
from vdsim_ros.sensors.sampled import SampledParams
from vdsim_ros.sensors.settings import SensorParams
from vdsim_ros.vehicle.tires.settings import TireParams, tire_over

T = TypeVar("T")
Source = str | os.PathLike[str]
MAX_BASES = 16
_PRESET_KINDS: dict[type, str] = {
    ActuatorParams: "actuator",
    SensorParams: "sensors",
    TireParams: "tire",
}
_PRESET_KINDS |= {cls: key.removesuffix("s") for key, cls in equipment_keys().items()}
_PRESET_KEYS = {"id", "type", "version", "schema", "body"}


@functools.cache
def config_folder() -> Path:
    """Beside the package in a checkout; under `share` once pip or colcon has installed it."""
    package = Path(__file__).resolve().parents[1]
    if (package.parent / "package.xml").is_file():
        return package.parent / "config"
    for parent in package.parents:
        if (folder := parent / "share" / "vdsim_ros" / "config").is_dir():
            return folder
    raise InputError(
        f"the bundled files are missing from share/vdsim_ros above {package}; reinstall"
    )


def bundled(kind: str) -> dict[str, Path]:
    """By name: the files of one folder of `config`, such as `scenarios` or `vehicles`."""
    files = sorted((config_folder() / kind).glob("*.*"))
    return {path.stem: path for path in files if path.suffix != ".py"}  # which is a controller


def locate(name: str, folder: Path) -> Path:
    """Where a file that a scenario in `folder` names is, or else where it should be.

    Nobody keeps files beside a bundled scenario, so its overrides count from the working folder.
    """
    spellings = [os.path.expanduser(one) for one in (name, name.replace("\\", "/"))]
    places = [folder / spelling for spelling in spellings]
    if folder.is_relative_to(config_folder()):
        places.append(Path(spellings[-1]).absolute())
    return next(filter(os.path.isfile, places), places[-1])


def find(kind: str, name: Source, folder: Path) -> Path:
    """A file as `locate` finds it, or else a bundled one, with or without its suffix."""
    text = os.fspath(name)
    if os.path.isfile(path := locate(text, folder)):
        return path
    known = bundled(kind)
    if found := known.get(text) or known.get(text.removesuffix(".yaml").removesuffix(".csv")):
        return found
    problem = f"is neither a file ({path}) nor one of the bundled {kind}; {suggest(text, known)}"
    raise SettingError("", f"'{text}' {problem}")


def read_settings(path: Path) -> Any:
    """An empty file is refused: it is more likely a failed save than a wish for the defaults."""
    content = read_yaml(path)
    if not isinstance(content, Mapping):
        problem = "is empty" if content is None else "must be a mapping of keys to values"
        raise InputError(f"{path}: {problem}")
    return content


def names_a_vehicle(name: str) -> bool:
    """Whether this is a vehicle's file or bundled name, and not a scenario's."""
    if not os.path.isfile(name):
        return name in bundled("vehicles") and name not in bundled("scenarios")
    content = read_yaml(Path(name))
    if not isinstance(content, Mapping) or "vehicles" in content:
        return False
    return content.get("schema") == "vehicle_v1" or not {"base", "mass", "axles"}.isdisjoint(
        content
    )


def expand_vehicle(given: Any, folder: Path, depth: int = 0) -> Any:
    """Plain vehicle settings, with the file that `base` names laid underneath."""
    if isinstance(given, str | os.PathLike):
        given = {"base": given}
    if not isinstance(given, Mapping):
        return given
    given = _with_tire_paths(given, folder)
    if "base" not in given:
        return given
    if not isinstance(given["base"], str | os.PathLike):
        raise SettingError("base", "must be a bundled name or a path", given["base"])
    if depth > MAX_BASES:
        raise SettingError("base", f"goes round in a circle, or over {MAX_BASES} files deep")
    path = find("vehicles", given["base"], folder)
    with in_file(path):
        content = _with_tire_paths(read_settings(path), path.parent)
        named_like_base = content.get("base") in (path.name, path.stem)
        base = expand_vehicle(
            content, config_folder() if named_like_base else path.parent, depth + 1
        )
        axles = {"axles": _default_axles()} if "axles" not in base else {}
        load(VehicleParams, base)
    base, over = base | axles, {key: value for key, value in given.items() if key != "base"}
    merged = _laid_on(base, over)
    if isinstance(own := over.get("axles"), Mapping):
        laid = {name: _laid_on(base["axles"].get(name), axle) for name, axle in own.items()}
        merged["axles"] = {name: a for name, a in (merged["axles"] | laid).items() if a is not None}
    if isinstance(merged.get("motors"), Mapping):
        merged["motors"] = {name: one for name, one in merged["motors"].items() if one is not None}
    return merged


def _laid_on(base: Any, over: Any) -> Any:
    """A vehicle or an axle, merged with its changes."""
    merged = merge(base, over)
    if isinstance(base, Mapping) and isinstance(over, Mapping) and "tire" in over:
        merged["tire"] = tire_over(base.get("tire"), over["tire"])
    return merged


def _with_tire_paths(vehicle: Mapping[str, Any], folder: Path) -> Mapping[str, Any]:
    """Tyre files count from the folder of the file that names them."""

    def placed(holder: Any) -> Any:
        if isinstance(holder, Mapping) and "tire" in holder:
            return {**holder, "tire": _tire_in(holder["tire"], folder)}
        return holder

    if isinstance(axles := vehicle.get("axles"), Mapping):
        vehicle = {**vehicle, "axles": {name: placed(axle) for name, axle in axles.items()}}
    return dict(placed(vehicle))


def _tire_in(tire: Any, folder: Path) -> Any:
    """`tire: front.tir` is short for `tire: {file: front.tir}`."""
    if _is_tir(tire):
        tire = {"file": tire}
    if isinstance(tire, TireParams):
        return dump(tire)
    if not isinstance(tire, Mapping) or not isinstance(tire.get("file"), str | os.PathLike):
        return tire
    if tire.get("file_contents"):
        return tire
    name = os.path.expanduser(os.fspath(tire["file"]).replace("\\", "/"))
    start = Path() if folder.is_relative_to(config_folder()) else folder
    return {**tire, "file": str((start / name).absolute())}


def _is_tir(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".tir"


def _default_axles() -> Any:
    return dump(VehicleParams())["axles"]


def spelt_out(given: Any) -> Any:
    """A preset's name alone is short for a mapping with that `preset`."""
    return {"preset": given} if isinstance(given, str | os.PathLike) else given


def expand_preset(cls: type, given: Any, folder: Path) -> Any:
    """Plain settings, with the file that `preset` names laid underneath."""
    given = spelt_out(given)
    if not (isinstance(given, Mapping) and "preset" in given):
        return given
    with under_key("preset"):
        if not isinstance(given["preset"], str | os.PathLike):
            raise SettingError("", "must be a bundled ID or a path", given["preset"])
        path = find("presets", given["preset"], folder)
    with in_file(path):
        body = read_settings(path)
        wrapped = not _PRESET_KEYS.isdisjoint(body)
        if wrapped:
            body = _unwrap(body, _PRESET_KINDS[cls])
        if cls is TireParams:
            body = _tire_in(body, path.parent)
        with under_key("body" if wrapped else ""):
            load(cls, body)
    return merge(body, {key: value for key, value in given.items() if key != "preset"})


def named_sensors(entry: Mapping[str, Any]) -> Iterator[tuple[str, type, Mapping[str, Any]]]:
    """Each key of a vehicle that holds sensors by name, their class, and their plain settings."""
    for key, cls in equipment_keys().items():
        if issubclass(cls, SampledParams) and isinstance(given := entry.get(key), Mapping):
            yield key, cls, given


def expand_equipment(entry: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """A vehicle's plain settings, with the preset of each named sensor laid underneath."""
    expanded = dict(entry)
    for key, cls, given in named_sensors(entry):
        expanded[key] = {}
        for name, item in given.items():
            with under_key(f"{key}.{name}"):
                expanded[key][name] = expand_preset(cls, item, folder)
    return expanded


def _unwrap(content: Mapping[str, Any], kind: str) -> Any:
    for key in content:
        if key not in _PRESET_KEYS:
            raise SettingError(str(key), f"unknown key; {suggest(key, _PRESET_KEYS)}")
    for key, wanted in (("schema", f"{kind}_v1"), ("type", kind)):
        if content.get(key, wanted) != wanted:
            raise SettingError(key, f"must be {wanted}", content[key])
    return content.get("body") or {}


def load_preset(cls: type[T], given: Any) -> T:
    """A checked copy from None, an instance, an ID, a path, or a mapping with a `preset`."""
    return load(cls, expand_preset(cls, given, Path()))


def load_vehicle(
    source: Source | Mapping[str, Any] | VehicleParams = "generic_sedan",
) -> VehicleParams:
    """A vehicle from a bundled name, a file, or a mapping, which may have a `base`."""
    return load(VehicleParams, expand_vehicle(source, Path()))


def load_tire(source: Source | Mapping[str, Any] | TireParams = "generic_sedan") -> TireParams:
    """A tyre from a vehicle's name or file, a `.tir` or YAML tyre file, or a mapping."""
    source = _tire_in(source, Path())
    if isinstance(source, str | os.PathLike):
        path = find("vehicles", source, Path())
        content = read_settings(path)
        alone = content.get("schema") == "tire_v1" or set(content) <= set(dump(TireParams()))
        if not alone:
            return _only_tire(load_vehicle(path), path)
        source = path
    return load_preset(TireParams, source)


def _only_tire(vehicle: VehicleParams, path: Path) -> TireParams:
    first, *others = map(vehicle.tire_of, vehicle.axles.values())
    if any(tire != first for tire in others):
        raise InputError(f"{path}: its axles have different tyres; give one tyre's file or keys")
    return first
