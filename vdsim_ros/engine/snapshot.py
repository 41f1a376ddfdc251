"""A copy of a simulation's whole state, and its file: a NumPy archive with no pickled objects."""

import json
import os
import zipfile
from pathlib import Path
from typing import Any

import attr
import numpy as np

from vdsim_ros.actuators.wheels import WheelChain
from vdsim_ros.core.errors import InputError
from vdsim_ros.engine.records import CarState
from vdsim_ros.engine.simulation import Simulation
from vdsim_ros.files.outputs import draft_of
from vdsim_ros.kernel.records import dtype_of

FORMAT = 1
_FEWEST_COLUMNS = 214  # the first release wrote this many

# A file holds one column for each field of the kernel's `CarState`, named by its path. A field that
# a file lacks is zero, or has the value given here, and a list that has grown is filled likewise.
DEFAULTS: dict[str, float] = {}
# For a field or a record that has moved or changed its name: its old path, and its present one.
# One that is no longer needed is renamed to "unused".
RENAMES: dict[str, str] = {"state.detail.footings": "state.detail.patches"}
_NO_BODIES: tuple[None, dict[str, Any]] = (None, {})
_OF_BOXES = ("x", "y", "yaw", "cos", "sin")


class Snapshot:
    """Holds state and random streams, but no settings. `version` is its format."""

    version = FORMAT

    def __init__(self, states: np.ndarray, rest: dict[str, Any]) -> None:
        self.states, self.rest = states, rest

    def save(self, path: str | os.PathLike[str]) -> None:
        """Each field is stored under its own name, so later versions can add to them."""
        columns: dict[str, Any] = dict(columns_of(self.states))
        with draft_of(Path(path)) as draft, draft.open("wb") as file:
            np.savez_compressed(
                file, format=FORMAT, rest=json.dumps(self.rest, default=_array_as_json), **columns
            )

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Snapshot":
        try:
            with np.load(path, allow_pickle=False) as archive:
                version = int(archive["format"])
                if version <= FORMAT:
                    rest = json.loads(str(archive["rest"]), object_hook=_array_from_json)
                    return cls(
                        _read_states(_gather_columns(archive, rest), len(rest["shape"])), rest
                    )
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{path}: is not a snapshot that can be read: {error}") from None
        raise InputError(
            f"{path}: has snapshot format {version}, and this version reads up to {FORMAT}"
        )


def take_snapshot(simulation: Simulation, **extra: Any) -> Snapshot:
    boxes, equipment = simulation.world.boxes.copy_out(), simulation.all_equipment()
    rest: dict[str, Any] = {
        "shape": _shape(simulation),
        "lines": simulation.instruments.get_state(),
    }
    rest["equipment"] = [[item.carrier.index, item.name, item.get_state()] for item in equipment]
    if boxes["half_length"].any():
        rest["bodies"] = [
            simulation.world.get_state(),
            {name: boxes[name].copy() for name in _OF_BOXES},
        ]
    if len(chains := simulation.wheel_buffers.copy_out()):
        rest["wheel_chains"] = dict(columns_of(chains, "chain"))
    return Snapshot(simulation.states.copy_out(), rest | simulation.own_code.get_state() | extra)


def restore_snapshot(simulation: Simulation, snapshot: Snapshot, needs: str = "shape") -> None:
    if not isinstance(snapshot, Snapshot):
        raise TypeError(f"restore needs a Snapshot, got {type(snapshot).__name__}")
    rest = snapshot.rest
    if needs not in rest:
        raise InputError("the snapshot is of a VDSimPlant, and cannot be restored into a session")
    if rest["shape"] != _shape(simulation):
        raise InputError(
            "the snapshot is of other vehicles: level, wheels and control_dt must be "
            f"{_shape(simulation)[:3]}, got {rest['shape'][:3]}"
        )
    for index in list(simulation.detailed):
        _match_body(simulation, index, bool(snapshot.states["plane"]["own"][index]))
    simulation.wind_faults((snapshot.states["tick"] + snapshot.states["moved_at"]).tolist())
    cones, columns = rest.get("bodies") or _NO_BODIES
    simulation.world.set_state(cones)
    simulation.states.copy_in(snapshot.states)
    if stored := rest.get("wheel_chains"):
        chains = np.zeros(len(stored["chain.share"]), dtype_of(WheelChain))
        for name, column in columns_of(chains, "chain"):
            column[...] = stored.get(name, 0)
        simulation.wheel_buffers.copy_in(chains)
    for index in range(0 if columns else len(simulation.cars)):
        simulation.shape_box(index)
    boxes = simulation.world.boxes.copy_out()
    for name in _OF_BOXES if columns else ():
        boxes[name] = columns[name]
    simulation.world.boxes.copy_in(boxes)
    simulation.instruments.set_state(rest["lines"])
    simulation.own_code.set_state(rest)
    saved = {(index, name): state for index, name, state in rest.get("equipment", ())}
    for item in simulation.all_equipment():
        if (item.carrier.index, item.name) in saved:
            item.set_state(saved[item.carrier.index, item.name])
        else:
            simulation.start_equipment(item.carrier.index, [item])
    simulation.resume()


def _shape(simulation: Simulation) -> list[list[Any]]:
    return [
        [car.level, len(simulation.layouts[index].corners), simulation.timing.control_dt]
        + ["detailed"] * (index in simulation.detailed)
        for index, car in enumerate(simulation.cars)
    ]


def _match_body(simulation: Simulation, index: int, is_free: bool) -> None:
    """A snapshot of a free body goes on as one, unless the vehicle is set to have small angles."""
    car = simulation.given[index]
    if car.level == "L3" and is_free != simulation.detailed[index]:
        if not is_free or car.model.body.dynamics:
            raise InputError("the snapshot is of a vehicle with another `body.dynamics`")
        model = attr.evolve(car.model, body=attr.evolve(car.model.body, dynamics="free"))
        simulation.configure(index, attr.evolve(car, model=model))


def _gather_columns(archive: Any, rest: dict[str, Any]) -> dict[str, Any]:
    """A file may have a detailed vehicle's state, and what was touched, outside its columns."""
    columns, details = dict[str, Any](archive), rest.pop("details", {})
    for name, values in details.get("columns", {}).items():
        columns[name.replace("state", "state.detail", 1)] = values
    rest.setdefault("parts", details.get("parts", []))
    _, boxes = rest.get("bodies") or _NO_BODIES
    if "cones_hit" in boxes:
        columns["state.status.cones_hit"] = boxes["cones_hit"]
        columns["state.status.touching"] = (boxes["on_wall"] | boxes["on_circle"]) > 0
    return columns


def _read_states(archive: dict[str, Any], count: int) -> np.ndarray:
    stored = {_present_name(name): name for name in archive}
    if sum(name.startswith("state.") for name in archive) < _FEWEST_COLUMNS:
        raise ValueError("some of its columns are missing")
    states = np.zeros(count, dtype_of(CarState))
    for name, column in columns_of(states):
        column[...] = DEFAULTS.get(name, 0)
        if name in stored:
            values = archive[stored.pop(name)]
            sizes = zip(values.shape, column.shape, strict=False)
            if values.ndim != column.ndim or len(values) != count or any(a > b for a, b in sizes):
                raise ValueError(f"{name} must have the shape {column.shape}, got {values.shape}")
            column[tuple(map(slice, values.shape))] = values
    if unknown := [name for name in stored if name.startswith("state.")]:
        raise ValueError(f"it has {unknown[0]}, which only a later version knows")
    return states


def _present_name(name: str) -> str:
    for old, new in RENAMES.items():
        if f"{name}.".startswith(f"{old}."):
            name = new + name.removeprefix(old)
    return name


def _array_as_json(value: Any) -> dict[str, Any]:
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(f"a snapshot cannot store a {type(value).__name__}")
    return {"ndarray": value.ravel().tolist(), "dtype": value.dtype.str, "shape": value.shape}


def _array_from_json(item: dict[str, Any]) -> Any:
    if item.keys() != {"ndarray", "dtype", "shape"}:
        return item
    return np.array(item["ndarray"], item["dtype"]).reshape(item["shape"])[()]


def columns_of(array: np.ndarray, prefix: str = "state") -> list[tuple[str, np.ndarray]]:
    """A view of each field of a structured array, named by its path."""
    if array.dtype.names is None:
        return [(prefix, array)]
    return [
        pair for name in array.dtype.names for pair in columns_of(array[name], f"{prefix}.{name}")
    ]
