"""The plant: every vehicle, target and shot, and the only owner of simulated time.

A host publishes the present tick through a `Broadcast`, passes the answers to `receive`, and then
calls `advance`.
"""

import hashlib
import math
from collections.abc import Iterator
from typing import Any

from vdsim_ros.actuators.settings import CHANNELS, DRIVING_CHANNELS
from vdsim_ros.core import topics
from vdsim_ros.core.errors import SettingError, suggest, under_key
from vdsim_ros.core.geometry import yaw_of
from vdsim_ros.core.part import Outbox, Part
from vdsim_ros.core.settings import Spec, assign, dump, leaves, load
from vdsim_ros.core.values import WARN, Clock, Pose, Report, Status
from vdsim_ros.engine.car import build_model
from vdsim_ros.engine.contact import Placement
from vdsim_ros.engine.fleet import Fleet
from vdsim_ros.plant.changes import Change
from vdsim_ros.plant.gaps import GapWatch
from vdsim_ros.plant.inputs import JOINT_COMMANDS, POSE_REQUESTS, VehicleInputs, plant_inputs
from vdsim_ros.plant.laps import LapWatch
from vdsim_ros.plant.tipping import TippingWatch
from vdsim_ros.scenario.faults import FaultParams, faulty_car, faulty_road
from vdsim_ros.scenario.settings import VehicleEntry, WorldParams
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.sensors.settings import GROUPS, STANDARD_GROUPS

_LIVE_IN_WORLD = ("world.mu", "world.wind.x", "world.wind.y")
_FARTHEST = 1e9  # m
EXTRA_FAULTS = "extra_faults"
_EXTRA_FAULTS_SPEC = Spec("", "Faults beside the scenario's own, as a list in YAML")


class Plant(Part):
    """`now` is the stamp of the present tick. It keeps rising through a reset; `started` moves."""

    name = "plant"

    def __init__(self, setup: Setup) -> None:
        self.setup, scenario = setup, setup.scenario
        self.now = self.started = self.tick = 0
        self._world, self._entries = scenario.world, dict(scenario.vehicles)
        self.fleet = Fleet(
            list(self._entries.values()),
            scenario.world,
            scenario,
            scenario.seed,
            scene=setup.scene,
            shared=True,
            targets=setup.targets,
        )
        self.faults: list[FaultParams] = []
        self._schedule(scenario.faults)
        self._place()
        vehicles = list(enumerate(setup.vehicles.values()))
        self.vehicles = {v.name: VehicleInputs(v, self.fleet, index) for index, v in vehicles}
        self._equipment_of = {
            topic.name: item
            for item in self.fleet.all_equipment()
            for topic in item.params.inputs(item.carrier.name, item.name)
        }
        crowded = len(vehicles) > 1 or scenario.world.obstacles
        passing = scenario.world.contact and crowded and not scenario.world.is_solid
        self._finder = setup.contact_finder() if passing else None
        self._bodies = self.fleet.bodies if scenario.world.contact else None
        self.laps = {v.name: LapWatch(v, v.course, self.fleet, i) for i, v in vehicles if v.course}
        self.contacts: list[tuple[str, str]] = []
        self.gaps, self.tipping = GapWatch(setup), TippingWatch(setup, self.fleet)
        self.events: Outbox = []
        self.inputs = plant_inputs(setup)

    def receive(self, topic: str, value: Any) -> None:
        name, _, leaf = topic.partition("/")
        if leaf in POSE_REQUESTS:
            return self._take_pose(name, leaf, value)
        if leaf == JOINT_COMMANDS:
            value = self.vehicles[name].translate_joints(value, self.now)
        if value is None:
            return None
        arbiter = self.vehicles[name].arbiter
        refused = arbiter.refused
        if topic in self._equipment_of:
            self._equipment_of[topic].receive(leaf, value)
        else:
            self.vehicles[name].receive(leaf, value, self.now)
        if self.gaps.watches(name, leaf):
            self.gaps.heard(name, leaf, value, arbiter.refused == refused, self.now)

    def advance(self) -> None:
        for name, vehicle in self.vehicles.items():
            vehicle.apply(self.now)
            if vehicle.real and not vehicle.halted:
                self.gaps.fed_back(name, self.now, vehicle.measured_at)
        self.now, self.tick = self.now + self.setup.dt, self.tick + 1
        self.fleet.move()
        if self.gaps.duties:
            self.gaps.update(self.now, self.faults)
        if not self.tick % self.tipping.period:
            self.tipping.look(self.now)
        if self._next_edge <= self.now - self.started:
            self._update_faults()
        if self.fleet.equipment:
            self.fleet.step_equipment()
        if self._bodies:
            self.contacts = self._bodies.touching()
        if self._finder:
            found = self._finder.touching(self._placement)
            self.contacts = self.contacts + found if self._bodies else found
        for watch in self.laps.values():
            watch.look(self.now)

    def reset(self) -> None:
        """Takes the place of one `advance`. Live changes stay, and faults start over."""
        self.now, self.tick = self.now + self.setup.dt, self.tick + 1
        self.started, self.contacts = self.now, []
        self._place()
        for vehicle in self.vehicles.values():
            vehicle.restart(self.now)
        if self._finder:
            self._finder.restart()
        for watch in self.laps.values():
            watch.restart(self.now)
        self.gaps.restart(self.now)
        self.tipping.restart()
        self.events.append((topics.RESETS.name, Clock(self.now)))

    def move(self, name: str, x: float, y: float, yaw: float, keeps_totals: bool = True) -> None:
        """Put a vehicle at a pose, at rest until its next command. Its lap is void."""
        index = list(self.vehicles).index(name)
        totals = [(port, port.read(index)) for port in self.fleet.totals(index) if keeps_totals]
        self.fleet.place(index, name, self.setup.scenario.seed, (x, y, yaw, 0.0, 0.0, 0.0))
        for port, total in totals:
            port.write(index, total)
        for item in self.fleet.equipment.get(index, {}).values():
            item.start()
        self.vehicles[name].restart(self.now)
        self.vehicles[name].arbiter.park()
        if self._finder:
            self._finder.restart()
        if name in self.laps:
            self.laps[name].restart(self.now)
        self.events.append((topics.CHANGES.name, Change(self.now, {}, {name: (x, y, yaw)}).text()))

    def live_settings(self) -> Iterator[tuple[str, Any, Spec]]:
        """The key, value and declaration of each setting that `change` takes."""
        yield EXTRA_FAULTS, "[]", _EXTRA_FAULTS_SPEC
        yield from (
            (key, value, spec)
            for key, value, spec in leaves(self._world, "world.")
            if key in _LIVE_IN_WORLD
        )
        for name in self._entries:
            yield from self._live_in(name)

    def change(self, changes: dict[str, Any]) -> None:
        """Change settings from the next `advance` on: all of them, or none if one is refused."""
        if not changes:
            return
        touched: dict[str, Any] = {}
        planned = self._planned
        for key, value in changes.items():
            if key == EXTRA_FAULTS:
                planned = self._with_extra_faults(value)
                continue
            owner = key.split(".")[1] if key.startswith("vehicles.") else ""
            live = (
                [name for name, _, _ in self._live_in(owner)]
                if owner in self._entries
                else _LIVE_IN_WORLD
            )
            if key not in live:
                raise SettingError(key, f"cannot change while running; {suggest(key, live)}")
            data = touched.get(owner) or dump(self._entries[owner] if owner else self._world)
            touched[owner] = assign(data, key.split(".", 2 if owner else 1)[-1], value)
        with under_key("world"):
            world = load(WorldParams, touched.pop("")) if "" in touched else self._world
        entries = {}
        for name, data in touched.items():
            with under_key(f"vehicles.{name}"):
                entries[name] = load(VehicleEntry, data)
                carried = self.fleet.equipment.get(list(self._entries).index(name), {})
                for key, params in entries[name].equipment().items():
                    with under_key(entries[name].equipment_key(key)):
                        carried[key].check_change(params)
                self._check_with_faults(name, entries[name], planned)
        self._entries |= entries
        self._configure(entries, road=world is not self._world, world=world)
        if planned is not self._planned:
            self._schedule(planned)
            self._update_faults()
        self.events.append((topics.CHANGES.name, Change(self.now, changes, {}).text()))

    def status(self) -> list[Status]:
        return [vehicle.status(self.now) for vehicle in self.vehicles.values()]

    def fingerprint(self) -> str:
        """A digest of every vehicle's true state, by which two runs can be told apart."""
        states = [self.fleet.summary.read(index) for index in range(len(self.vehicles))]
        return hashlib.sha256(repr(states).encode()).hexdigest()[:16]

    def fault_report(self, now: int) -> Report:
        """`number` is a fault's position among the scenario's, which any extra ones follow."""
        statuses = []
        for number, fault in enumerate(self._planned):
            if fault.is_active(now - self.started):
                notes = [] if fault.value is None else [("value", repr(fault.value))]
                notes.append(("number", str(number)))
                statuses.append(Status(fault.label(), WARN, "active", notes))
        return Report(now, statuses)

    def _with_extra_faults(self, text: Any) -> list[FaultParams]:
        scenario = self.setup.scenario
        with under_key(EXTRA_FAULTS):
            extra = scenario.read_faults(text)
            for name in {fault.vehicle for fault in extra if fault.vehicle}:
                self._check_with_faults(name, self._entries[name], scenario.faults + extra)
        return scenario.faults + extra

    def _check_with_faults(self, name: str, entry: VehicleEntry, every: list[FaultParams]) -> None:
        """Each mix of faults that will occur must leave the vehicle within its limits."""
        own = [fault for fault in every if fault.vehicle == name]
        for stamp in {-1, *(min(fault.edges()) for fault in own)}:
            active = [fault for fault in own if fault.is_active(stamp)]
            build_model(faulty_car(entry, active), self.setup.scenario)

    def _schedule(self, faults: list[FaultParams]) -> None:
        self._planned = faults
        self._edges = sorted({edge for fault in faults for edge in fault.edges()})

    def _take_pose(self, name: str, leaf: str, pose: Pose) -> None:
        (x, y, _), problem = pose.position, topics.frame_problem(pose.frame)
        if not all(abs(number) <= _FARTHEST for number in (x, y, *pose.orientation)):
            problem = "must be a finite pose"
        if problem:
            self.vehicles[name].arbiter.refuse(f"{leaf}: {problem}", self.now)
        else:
            self.move(name, x, y, yaw_of(pose.orientation))

    def _live_in(self, name: str) -> Iterator[tuple[str, Any, Spec]]:
        entry = self._entries[name]
        unused = {*CHANNELS, *GROUPS} - {*DRIVING_CHANNELS, *STANDARD_GROUPS}
        for item in entry.equipment().values():
            unused -= {*item.channels(), *item.sensor_groups()}
        if entry.hardware and entry.hardware.mode == "actuator":
            unused |= {f"actuator.{channel}" for channel in entry.hardware.channels}
        groups = {"actuator": entry.actuator, "sensors": entry.sensors, "network": entry.network}
        for group, settings in (groups | {"model.gains": entry.model.gains}).items():
            for key, value, spec in leaves(settings):
                part = key.partition(".")[0]
                if (
                    part not in unused
                    and f"{group}.{part}" not in unused
                    and not key.endswith(("user", "outages"))
                ):
                    yield f"vehicles.{name}.{group}.{key}", value, spec
        for item_name, item in entry.equipment().items():
            for key, value, spec in leaves(item) if (live := item.live_settings()) else ():
                if key in live:
                    yield f"vehicles.{name}.{entry.equipment_key(item_name)}.{key}", value, spec

    def _place(self) -> None:
        self._update_faults()
        for index, vehicle in enumerate(self.setup.vehicles.values()):
            state = (*vehicle.start, 0.0, 0.0)
            self.fleet.place(index, vehicle.name, self.setup.scenario.seed, state)
        self.fleet.world.stand_cones(0)
        for item in self.fleet.all_equipment():
            item.start()

    def _update_faults(self) -> None:
        elapsed = self.now - self.started
        before, self.faults = (
            self.faults,
            [f for f in self._planned if f.is_active(elapsed)],
        )
        self._next_edge = next((edge for edge in self._edges if edge > elapsed), math.inf)
        owners = {
            fault.vehicle
            for fault in before + self.faults
            if (fault in before) != (fault in self.faults)
        }
        self._configure(owners, road=None in owners, world=self._world)

    def _configure(self, names: Any, *, road: bool, world: WorldParams) -> None:
        self._world = world
        if road:
            self.fleet.set_road(faulty_road(world, self.faults))
        for index, (name, entry) in enumerate(self._entries.items()):
            if name in names:
                self.fleet.configure(
                    index, faulty_car(entry, [f for f in self.faults if f.vehicle == name])
                )

    def _placement(self, index: int) -> Placement:
        car = self.fleet.summary.view(index)
        return Placement(car.x, car.y, car.yaw, math.hypot(car.vx, car.vy))
