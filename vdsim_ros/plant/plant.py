"""The plant: every vehicle, target and shot, and the only owner of simulated time.

A host publishes the present tick through a `Broadcast`, passes the answers to `receive`, and then
calls `advance`.
"""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any

from vdsim_ros.actuators.settings import CHANNELS, DRIVING_CHANNELS
from vdsim_ros.core import topics
from vdsim_ros.core.changes import Change
from vdsim_ros.core.errors import SettingError, in_file, suggest, under_key
from vdsim_ros.core.geometry import yaw_of
from vdsim_ros.core.part import Outbox, Part
from vdsim_ros.core.settings import Spec, assign, dump, leaves, load
from vdsim_ros.core.values import WARN, Clock, Odometry, Pose, Report, Status
from vdsim_ros.engine.car import build_model
from vdsim_ros.engine.faults import FaultParams, faulty_car
from vdsim_ros.engine.simulation import Simulation, Start
from vdsim_ros.plant.gaps import GapWatch
from vdsim_ros.plant.inputs import JOINT_COMMANDS, POSE_REQUESTS, VehicleInputs, plant_inputs
from vdsim_ros.plant.laps import LapWatch
from vdsim_ros.plant.signals import Signals
from vdsim_ros.plant.steps import Steps
from vdsim_ros.scenario.ineffective import refuse_ineffective_steps
from vdsim_ros.scenario.settings import VehicleEntry, WorldParams
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.scenario.step_settings import StepParams
from vdsim_ros.sensors.settings import GROUPS, STANDARD_GROUPS

_LIVE_IN_WORLD = ("world.mu", "world.wind.x", "world.wind.y")
FARTHEST = 1e9  # m
EXTRA_FAULTS = "extra_faults"
_EXTRA_FAULTS_SPEC = Spec("", "Faults beside the scenario's own, as a list in YAML")
_FROM_BOARDS = ("hardware/feedback", "hardware/link")


class Plant(Part):
    """`now` is the stamp of the present tick. It keeps rising through a reset; `started` moves.

    `revision` rises whenever anything has moved.
    """

    name = "plant"

    def __init__(self, setup: Setup) -> None:
        self.setup, scenario = setup, setup.scenario
        self.now = self.started = self.tick = self.revision = 0
        self._world, self._entries = scenario.world, dict(scenario.vehicles)
        self.simulation = Simulation(
            list(self._entries.values()),
            setup.scene,
            scenario,
            scenario.seed,
            together=True,
            contact=scenario.world.contact,
            targets=setup.targets,
            odometer_scales=[entry.wheel_odometry.radius_scale for entry in self._entries.values()],
            actors=setup.make_actors(),
        )
        (self._schedule,) = self.simulation.schedules
        self._schedule.faults = scenario.faults
        self._place()
        vehicles = list(enumerate(setup.vehicles.values()))
        self.vehicles = {
            v.name: VehicleInputs(v, self.simulation, index, scenario) for index, v in vehicles
        }
        self._equipment_of = {
            topic.name: item
            for item in self.simulation.all_equipment()
            for topic in item.params.inputs(item.carrier.name, item.name)
        }
        self.laps = {
            v.name: LapWatch(v, v.course, self.simulation, i) for i, v in vehicles if v.course
        }
        self.gaps = GapWatch(setup)
        self.events: Outbox = []
        self.inputs = plant_inputs(setup)
        self._extra_faults: list[FaultParams] = []
        self._step_faults: list[FaultParams] = []
        self._before_steps: dict[
            str, Any
        ] = {}  # the settings that steps have changed, as they were
        with in_file(setup.source):
            for number, step in enumerate(scenario.steps):
                with under_key(f"steps.{number}"):
                    self._check_step(step)
            refuse_ineffective_steps(scenario)
        self.signals, self.steps = Signals(setup, self), Steps(self)
        self.steps.restart()

    @property
    def faults(self) -> list[FaultParams]:
        """Those that are active."""
        return self._schedule.active

    def truth(self, name: str) -> Odometry:
        return self.simulation.carriers[list(self.vehicles).index(name)].truth(self.now)

    def contacts(self) -> dict[tuple[str, str], float]:
        """Each vehicle that touched something in the last tick, that thing, and their relative speed."""
        return self.simulation.touches() if self._world.contact and self.now > self.started else {}

    def receive(self, topic: str, value: Any) -> None:
        name, _, leaf = topic.partition("/")
        if leaf in POSE_REQUESTS:
            return self._take_pose(name, leaf, value)
        if leaf == JOINT_COMMANDS:
            value = self.vehicles[name].translate_joints(value, self.now)
        if value is None:
            return None
        if name in self.signals.wired and leaf in (*_FROM_BOARDS, self._board_topic(name)):
            self.signals.hear_board(name, value)
        arbiter = self.vehicles[name].arbiter
        refused = arbiter.refused
        if topic in self._equipment_of:
            self._equipment_of[topic].receive(leaf, value)
        else:
            command = self.gaps.yielded(name, leaf, value, self.now)
            self.vehicles[name].receive(leaf, command, self.now)
        if self.gaps.watches(name, leaf):
            self.gaps.heard(name, leaf, value, arbiter.refused == refused, self.now)

    def advance(self) -> None:
        for name, vehicle in self.vehicles.items():
            vehicle.apply(self.now)
            if vehicle.real and not vehicle.halted:
                self.gaps.fed_back(name, self.now, vehicle.measured_at)
        self.now, self.tick = self.now + self.setup.dt, self.tick + 1
        faults = self._schedule.active
        self.simulation.tick()
        if self.gaps.obligations:
            self.gaps.update(self.now, faults)
        for watch in self.laps.values():
            watch.look(self.now)
        self.revision += 1
        self.steps.look()

    def reset(self) -> None:
        """Takes the place of one `advance`. Live changes stay, and faults and steps start over."""
        self.now, self.tick = self.now + self.setup.dt, self.tick + 1
        self.started, self._step_faults, self.revision = self.now, [], self.revision + 1
        self._schedule.faults = self.setup.scenario.faults + self._extra_faults
        self.change(self._before_steps, by_step=True)
        self._before_steps = {}
        self._place()
        for vehicle in self.vehicles.values():
            vehicle.restart(self.now)
        for watch in self.laps.values():
            watch.restart(self.now)
        self.gaps.restart(self.now)
        self.events.append((topics.RESETS.name, Clock(self.now)))
        self.steps.restart()

    def move(self, name: str, x: float, y: float, yaw: float, keeps_totals: bool = True) -> None:
        """Put a vehicle at a pose, at rest until its next command. Its lap is void."""
        self.steps.goals.note_move(name, (x, y, yaw))
        self.simulation.move(list(self.vehicles).index(name), x, y, yaw, keeps_totals)
        self.vehicles[name].restart(self.now)
        self.vehicles[name].arbiter.park()
        self.revision += 1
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

    def change(self, changes: dict[str, Any], *, by_step: bool = False) -> None:
        """Change settings from the next `advance` on: all of them, or none if one is refused."""
        if not changes:
            return
        if by_step:
            present = {key: value for key, value, _ in self.live_settings() if key in changes}
            self._before_steps = present | self._before_steps
        entries, self._world, self._extra_faults = self._checked(changes)
        self._entries |= entries
        for index, name in enumerate(self._entries):
            if name in entries:
                self.simulation.configure(index, entries[name])
        self._plan_faults()
        if not by_step:
            self.events.append((topics.CHANGES.name, Change(self.now, changes, {}).text()))

    def add_fault(self, fault: FaultParams) -> None:
        """One of a step, which a reset takes away."""
        self._step_faults.append(fault)
        self._plan_faults()

    def _board_topic(self, name: str) -> str:
        """That on which the vehicle's board commands, if it does."""
        hardware = self._entries[name].hardware
        return "cmd/assist" if hardware and hardware.assists else "cmd/actuators"

    def _plan_faults(self) -> None:
        faults = self.setup.scenario.faults + self._extra_faults + self._step_faults
        self.simulation.plan(0, self._world, faults)

    def _check_step(self, step: StepParams) -> None:
        with under_key("set"):
            self._checked(step.set)
        if step.fault and (name := step.fault.vehicle):
            with under_key("fault"):
                self._check_with_faults(name, self._entries[name], [step.fault])

    def _checked(
        self, changes: dict[str, Any]
    ) -> tuple[dict[str, VehicleEntry], WorldParams, list[FaultParams]]:
        """The vehicles that these changes touch, the world and the extra faults, as they would be."""
        touched: dict[str, Any] = {}
        extra = self._extra_faults
        for key, value in changes.items():
            if key == EXTRA_FAULTS:
                extra = self._read_extra_faults(value)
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
                carried = self.simulation.equipment.get(list(self._entries).index(name), {})
                for key, params in entries[name].equipment().items():
                    with under_key(entries[name].equipment_key(key)):
                        carried[key].check_change(params)
                planned = self.setup.scenario.faults + extra + self._step_faults
                self._check_with_faults(name, entries[name], planned)
        return entries, world, extra

    def status(self) -> list[Status]:
        return [vehicle.status(self.now) for vehicle in self.vehicles.values()]

    def fingerprint(self) -> str:
        """A digest of every vehicle's true state, by which two runs can be told apart."""
        states = [self.simulation.summary.read(index) for index in range(len(self.vehicles))]
        states += [actor.outline for actor in self.simulation.actors.values()]
        return hashlib.sha256(repr(states).encode()).hexdigest()[:16]

    def fault_report(self, now: int) -> Report:
        """`number` is a fault's position among the scenario's, which any extra ones follow."""
        statuses = []
        for number, fault in enumerate(self._schedule.faults):
            if fault.is_active(now - self.started):
                notes = [] if fault.value is None else [("value", repr(fault.value))]
                notes.append(("number", str(number)))
                statuses.append(Status(fault.label(), WARN, "active", notes))
        return Report(now, statuses)

    def wire_faults(self, vehicle: str) -> list[str]:
        """The names of the active faults of single messages on this vehicle's link."""
        own = ((n, f) for n, f in enumerate(self._schedule.faults) if f.vehicle == vehicle)
        return [str(f.on_wire(n)) for n, f in own if (f.message or f.field) and f in self.faults]

    def _read_extra_faults(self, text: Any) -> list[FaultParams]:
        scenario = self.setup.scenario
        with under_key(EXTRA_FAULTS):
            extra = scenario.read_faults(text)
            for name in {fault.vehicle for fault in extra if fault.vehicle}:
                self._check_with_faults(name, self._entries[name], scenario.faults + extra)
        return extra

    def _check_with_faults(
        self, name: str, entry: VehicleEntry, every: Sequence[FaultParams]
    ) -> None:
        """Each mix of faults that will occur must leave the vehicle within its limits."""
        own = [fault for fault in every if fault.vehicle == name]
        for stamp in {-1, *(min(fault.edges()) for fault in own)}:
            active = [fault for fault in own if fault.is_active(stamp)]
            build_model(faulty_car(entry, active), self.setup.scenario)

    def _take_pose(self, name: str, leaf: str, pose: Pose) -> None:
        (x, y, _), problem = pose.position, topics.frame_problem(pose.frame)
        if not all(abs(number) <= FARTHEST for number in (x, y, *pose.orientation)):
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
            unused |= {f"actuator.{channel}" for channel in entry.hardware.measured()}
        groups = {"actuator": entry.actuator, "sensors": entry.sensors, "network": entry.network}
        for group, settings in (groups | {"model.gains": entry.model.gains}).items():
            for key, value, spec in leaves(settings):
                part = key.partition(".")[0]
                if (
                    part not in unused
                    and f"{group}.{part}" not in unused
                    and not key.endswith(("user", "outages", "wheels"))
                ):
                    yield f"vehicles.{name}.{group}.{key}", value, spec
        for item_name, item in entry.equipment().items():
            for key, value, spec in leaves(item) if (live := item.live_settings()) else ():
                if key in live:
                    yield f"vehicles.{name}.{entry.equipment_key(item_name)}.{key}", value, spec

    def _place(self) -> None:
        seed, vehicles = self.setup.scenario.seed, enumerate(self.setup.vehicles.values())
        self.simulation.start({i: Start(v.name, seed, (*v.start, 0.0, 0.0)) for i, v in vehicles})
