"""A fleet's detailed cars: their second kernel, their users' classes, and their state."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from vdsim_ros.core.compiler import kernel_on
from vdsim_ros.core.errors import InputError, under_key
from vdsim_ros.core.store import Column, Store
from vdsim_ros.engine import detail_kernel
from vdsim_ros.engine.snapshot import columns_of
from vdsim_ros.vehicle.detail.build import build_detail
from vdsim_ros.vehicle.detail.records import DetailModel, DetailMotion, UserInputs
from vdsim_ros.vehicle.detail.user import UserPart, create_parts, probe_suspension
from vdsim_ros.vehicle.powertrain.battery import BatteryMotion
from vdsim_ros.vehicle.records import Chassis
from vdsim_ros.vehicle.settings import ChassisParams
from vdsim_ros.world.terrain import Landscape

if TYPE_CHECKING:
    from vdsim_ros.engine.fleet import Fleet


class TireCondition(NamedTuple):
    """One real tyre, in °C, shares of its life, radians, and N m about the ground's normal."""

    temperature: float
    wear: float
    camber: float
    aligning_moment: float


class Details:
    """Exists only where a car is detailed. `parts` holds the users' objects of each car with any."""

    def __init__(self, fleet: "Fleet", roads: Store, models: Store) -> None:
        self._fleet, count = fleet, len(fleet.cars)
        compiled = isinstance(roads.data, np.ndarray)
        land, values = fleet.world.scene.landscape or (Landscape(), np.zeros(1, np.float32))
        lands = Store(Landscape, 1, compiled)
        lands.put(0, land)
        self._models = Store(DetailModel, count, compiled)
        self._states = Store(DetailMotion, count, compiled)
        stores = (lands, roads, models, fleet.states, self._models, self._states)
        self._run = kernel_on(detail_kernel.run, values, *(store.data for store in stores))
        self.parts: dict[int, dict[str, UserPart]] = {}
        self.battery: Column[BatteryMotion] = self._states.port("electric", "battery")
        self.tipped = self._states.port("tipped")
        self._ports: dict[tuple[str | int, ...], Column[Any]] = {}
        self._controls, self._chosen = (
            fleet.states.port("controls"),
            fleet.states.port("motion", "drive", "chosen_gear"),
        )
        self._gear = fleet.states.port("motion", "drive", "gear")

    def configure(self, index: int, params: ChassisParams, chassis: Chassis) -> None:
        with under_key("model"):
            self._models.put(index, build_detail(params, chassis))

    def copy_model(self, index: int, like: int) -> None:
        self._models.data[index] = self._models.data[like]

    def start(self, index: int, *, at_center: bool) -> None:
        """Forget the car's state, make its users' objects anew, and put it on the ground."""
        fleet = self._fleet
        self._states.clear(index)
        self.parts.pop(index, None)
        if index in fleet.detailed:
            with under_key("model"):
                if parts := self._create_parts(index):
                    self.parts[index] = parts
            task = detail_kernel.START_AT_CENTER if at_center else detail_kernel.START
            self._run(index, index + 1, task, 0)

    def move(self, first: int, last: int) -> None:
        """A whole tick of those of these cars that are detailed. None may have a user's class."""
        self._run(first, last, detail_kernel.MOVE, 0)

    def choose_gear(self, index: int) -> None:
        """Ask the user's shift policy, before the tick's command."""
        if policy := self.parts.get(index, {}).get("shift"):
            fleet = self._fleet
            gear = policy.gear(
                fleet.gears[index], fleet.summary.view(index), fleet.timing.control_dt
            )
            self._chosen.write(index, gear)

    def advance(self, index: int, substep: int) -> None:
        """One substep of one car, after its actuators."""
        self._run(index, index + 1, detail_kernel.FEEL, substep)
        if parts := self.parts.get(index):
            self._ask(index, parts)
        self._run(index, index + 1, detail_kernel.RESPOND, substep)

    def read_contacts(self, index: int) -> None:
        self._run(index, index + 1, detail_kernel.READ_CONTACTS, 0)

    def tires(self, index: int) -> list[TireCondition]:
        paths = (("temperature",), ("wear",), ("contact", "camber"), ("force", "mz"))
        return [
            TireCondition(*(self._port("tires", number, *path).read(index) for path in paths))
            for number in range(len(self._fleet.layouts[index].corners))
        ]

    def totals(self, index: int) -> list[Column[Any]]:
        wheels = range(len(self._fleet.layouts[index].corners))
        battery = ("charge", "energy", "heat", "motor_loss")
        return [
            *(self._port("electric", "battery", name) for name in battery),
            *(self._port("tires", wheel, "wear") for wheel in wheels),
        ]

    def get_state(self) -> Any:
        parts = [
            [index, name, part.get_state()]
            for index, named in self.parts.items()
            for name, part in named.items()
        ]
        return {"columns": dict(columns_of(self._states.copy_out())), "parts": parts}

    def set_state(self, state: Any) -> None:
        """A field that the snapshot lacks is zero."""
        states = np.zeros_like(self._states.copy_out())
        columns = dict(columns_of(states))
        for name, values in state["columns"].items():
            if name not in columns or np.shape(values) != columns[name].shape:
                raise InputError(f"the snapshot has {name} in a form that this version cannot read")
            columns[name][...] = values
        self._states.copy_in(states)
        for index, name, values in state["parts"]:
            if part := self.parts.get(index, {}).get(name):
                part.set_state(values)

    def _create_parts(self, index: int) -> dict[str, UserPart]:
        fleet = self._fleet
        car, layout = fleet.cars[index], fleet.layouts[index]
        parts = create_parts(car.model, layout)
        if car.level != "L3":
            parts.pop("suspension", None)
        elif "suspension" in parts:
            with under_key("subsystems.suspension"):
                probe_suspension(car.model.subsystems.suspension, layout, fleet.timing.substep)
        return parts

    def _port(self, *path: str | int) -> Column[Any]:
        if path not in self._ports:
            self._ports[path] = self._states.port(*path)
        return self._ports[path]

    def _ask(self, index: int, parts: dict[str, UserPart]) -> None:
        corners, dt = self._fleet.layouts[index].corners, self._fleet.timing.substep
        for number, corner in enumerate(corners):
            if tire := parts.get(corner.name):
                force = tire.tire_force(self._port("tires", number, "contact").view(index), dt)
                self._port("tires", number, "force").write(index, force)
        suspension, drivetrain = parts.get("suspension"), parts.get("drivetrain")
        if not (suspension or drivetrain):
            return
        count = len(corners)
        told: list[UserInputs] = [self._port("user", number).view(index) for number in range(count)]
        answers = {}
        if suspension:
            travel, rate = [w.travel for w in told], [w.travel_rate for w in told]
            answers["force"] = suspension.numbers([count], travel, rate, dt)
        if drivetrain and not (pedals := self._controls.view(index)).direct:
            given = (pedals.throttle, pedals.brake, self._gear.read(index), [w.spin for w in told])
            answers["torque"] = drivetrain.numbers([count], *given, dt)
        for field, values in answers.items():
            for number, value in enumerate(values):
                self._port("user", number, field).write(index, value)
