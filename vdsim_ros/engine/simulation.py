"""Any number of cars, together or apart: their start, their ticks, their moves and their faults.

The plant, the sessions and the environments are all faces of this.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import attr

from vdsim_ros.core.errors import InputError, suggest, under_key
from vdsim_ros.core.seeds import stream
from vdsim_ros.core.values import nanoseconds
from vdsim_ros.engine import kernel
from vdsim_ros.engine.buffers import Buffers
from vdsim_ros.engine.car import (
    CarParams,
    TimingParams,
    build_model,
    build_wheel_channels,
    sensors_of,
)
from vdsim_ros.engine.commands import CommandSlots
from vdsim_ros.engine.faults import FaultParams, Schedule, faulty_car, faulty_road
from vdsim_ros.engine.outlines import Placement, moving_outline, name_of, outline_at, scripted_box
from vdsim_ros.engine.own_code import OwnCode
from vdsim_ros.engine.records import CarModel
from vdsim_ros.engine.status import Status
from vdsim_ros.engine.threads import spread, usable_cores
from vdsim_ros.kernel.compiler import with_numbers
from vdsim_ros.kernel.records import pack
from vdsim_ros.kernel.store import Column
from vdsim_ros.sensors import model as groups
from vdsim_ros.sensors.carrier import Carrier, Readouts
from vdsim_ros.sensors.equipment import Equipment
from vdsim_ros.vehicle.detail.build import build_detail
from vdsim_ros.vehicle.layout import Layout
from vdsim_ros.vehicle.readout import WheelState
from vdsim_ros.world.actors import Actor
from vdsim_ros.world.collision.outlines import Outline
from vdsim_ros.world.ground.road import Plane, RoadParams, build_road, to_map
from vdsim_ros.world.track.line import Line, LinePlace
from vdsim_ros.world.world import Scene

_MOST_TICKS = 32  # in one call of the kernel, so that Ctrl-C is soon heard
_BEAMS_PER_SUBSTEP = 12  # that cost the same
_SUBSTEPS_PER_THREAD = 400  # below which waking a thread costs more than it saves
_MOTION = ("east", "north", "yaw", "vx", "vy", "yaw_rate")
_TOTALS = [("motion", "drive", "energy"), ("summary", "drive_energy"), ("status", "cones_hit")]
_TOTALS += [
    ("detail", "electric", "battery", k) for k in ("charge", "energy", "heat", "motor_loss")
]


class Start(NamedTuple):
    """`state` is x, y, yaw, vx, vy and yaw rate: of `base_link`, or `at_center` of the mass.

    The `name` and the `seed` choose the car's random streams. `faults` replace those of its schedule.
    """

    name: str
    seed: int
    state: Sequence[float]
    faults: Sequence[FaultParams] | None = None
    at_center: bool = False


class Simulation:
    """`cars` must be checked already. `start` them before the first tick.

    Cars that are `together` meet each other, and share one road and one schedule of faults. Apart, each
    has its own schedule and, with `own_roads`, its own road; `threads` then share them out, which changes
    no bit. Only cars that are together can have `actors`. `given` has each car's settings, and `cars`
    the same under its active faults. With `ideal_drive`, commanded torques may pass what an engine can give.
    """

    def __init__(
        self,
        cars: Sequence[CarParams],
        scene: Scene,
        timing: TimingParams,
        seed: int = 0,
        *,
        together: bool = False,
        own_roads: bool = False,
        contact: bool = True,
        sensing: bool = True,
        ideal_drive: bool = False,
        threads: int | None = None,
        targets: Mapping[str, Any] | None = None,
        odometer_scales: Sequence[float] = (),
        actors: Mapping[str, Actor] | None = None,
    ) -> None:
        count, dt = len(cars), timing.control_dt
        self.timing, self.together, self._sensing = timing, together, sensing
        self._scales, self._seed, self._own_roads = odometer_scales, seed, own_roads
        self._ideal_drive = ideal_drive
        self.actors = dict(actors or {})
        self._actors = list(self.actors.values())
        self._buffers = buffers = Buffers(
            cars,
            scene,
            dt,
            together=together,
            roads=count if own_roads else 1,
            contact=contact,
            actors=len(self.actors),
        )
        self.world, self.states, self._scans = buffers.world, buffers.states, buffers.scans
        self.wheel_buffers = buffers.wheels
        readouts = Readouts(self.states, self.world, self._scans, dt, targets or {}, self._in_sight)
        self.instruments, self.ticks, self.summary = (
            readouts.instruments,
            readouts.ticks,
            readouts.summary,
        )
        self.status: Column[Status] = self.states.port("status")
        self.progress: Column[LinePlace] = self.states.port("progress")
        self.carriers = [Carrier(readouts, index) for index in range(count)]
        self.given, self.cars = list(cars), list(cars)
        self.revision = 0  # counts the changes of settings
        self.layouts: dict[int, Layout] = {}
        self.gears: dict[int, int] = {}
        self.detailed: dict[int, bool] = {}  # the cars that are, and whether the body is free
        self.equipment: dict[int, dict[str, Equipment]] = {}  # of the cars that have any
        self.commands = CommandSlots(self.states, self.cars, self.layouts, self.gears)
        self.own_code = OwnCode(self.states, timing)
        self.schedules = [
            Schedule(scene.params, nanoseconds(dt)) for _ in range(1 if together else count)
        ]
        self.line: Line | None = None
        self._now, self._next_edge = 0, math.inf  # in ticks, whatever has started again
        self._edges: dict[int, float] = {}
        self._roads: dict[int, tuple[object, Plane]] = {}
        self._busy: dict[Equipment, None] = {}
        self._bind_kernel()
        self._lay_road(0, scene.params, seed)
        for index, car in enumerate(cars):
            alike = index and car.is_like(cars[index - 1])
            alike = alike and len(set(odometer_scales[index - 1 : index + 1])) < 2
            self._lay_car(index, car, like=index - 1 if alike else None)
        beams = sum(p.points * (min(p.rate_hz * dt, 1.0) or 1.0) for p in cars[0].lidars.values())
        self._work = math.inf if threads else count * (timing.substeps + beams / _BEAMS_PER_SUBSTEP)
        self._threads = (
            min(threads or usable_cores(), count) if buffers.compiled and not together else 1
        )
        if scene.track:
            self.follow(scene.track.line, 2 * float(scene.track.half_widths.max()))

    def __reduce__(self) -> Any:
        raise TypeError(
            "a plant or session cannot be copied or pickled: make another, and restore a snapshot()"
        )

    def follow(self, line: Line, width: float) -> None:
        """Measure `progress` along this line, which is by default the track's."""
        self.line = line
        self._buffers.set_line(line, width)
        self._bind_kernel()

    def configure(self, index: int, car: CarParams) -> None:
        """Change a car's settings and keep its state. Nothing changes if they are refused."""
        schedule, name = self.schedules[0 if self.together else index], self.carriers[index].name
        own = [fault for fault in schedule.active if not self.together or fault.vehicle == name]
        if (faulty := faulty_car(car, own)) is not self.cars[index]:
            self._lay_car(index, faulty)
        self.given[index] = car

    def plan(self, group: int, road: RoadParams, faults: Sequence[FaultParams]) -> None:
        """Give a car that is apart, or with 0 those that are together, a road and faults from now on."""
        self.schedules[group].road, self.schedules[group].faults = road, faults
        self._lay_faults(group)

    def start(self, starts: Mapping[int, Start]) -> None:
        """These cars forget everything, and their faults start over. Cars that are together all do."""
        for index, start in starts.items():
            self.carriers[index].name, self.carriers[index].seed = start.name, start.seed
        for group in [0] if self.together else starts:
            schedule, faults = self.schedules[group], starts[group].faults
            schedule.started, schedule.faults = (
                self._now,
                schedule.faults if faults is None else faults,
            )
            if schedule.faults or schedule.active or self._own_roads:
                self._lay_faults(group)
            self.world.stand_cones(group)
        for index, start in starts.items():
            self._place(index, start)
        for index, actor in enumerate(self._actors, len(self.cars)):
            actor.restart()
            self.world.boxes.put(index, scripted_box(actor))
        for index in starts:
            self.start_equipment(index)

    def move(self, index: int, x: float, y: float, yaw: float, keeps_totals: bool = True) -> None:
        """Put a car at a pose, at rest. It keeps its energy, charge and tread, and its run goes on."""
        carrier, wheels = self.carriers[index], range(len(self.layouts[index].corners))
        paths = [*_TOTALS, *(("detail", "tires", wheel, "wear") for wheel in wheels)] * keeps_totals
        kept = {path: self.states.port(*path).read(index) for path in paths}
        kept["moved_at",] = carrier.run_tick
        self._place(index, Start(carrier.name, carrier.seed, (x, y, yaw, 0.0, 0.0, 0.0)))
        for path, value in kept.items():
            self.states.port(*path).write(index, value)
        self.start_equipment(index)

    def tick(self, count: int = 1) -> None:
        own_code, ticks = self.own_code, 1
        while count:
            visits = self.commands.pending or self.instruments.lines or self._busy or self._actors
            if visits or own_code.stages or own_code.parts or self._next_edge <= self._now + 1:
                ticks = 1
                self._tick_in_stages()
            else:
                if (ticks := count) > 1:
                    ticks = int(min(count, _MOST_TICKS, self._next_edge - self._now - 1))
                self._now += ticks
                if self._threads == 1 == ticks:
                    self._one_tick()
                else:
                    self._share(kernel.TICK, ticks)
            count -= ticks

    def touches(self) -> dict[tuple[str, str], float]:
        """Each car that touched something in the last tick, that thing, and the speed between them.

        The cars must be together.
        """
        if not (touches := self._buffers.touches()):
            return {}
        names, found = [*(carrier.name for carrier in self.carriers), *self.actors], {}
        for touch in sorted(touches):
            one, other = names[touch.box], name_of(touch, names)
            found[(one, other) if touch.box < len(self.cars) else (other, one)] = touch.speed
        return found

    def outline(self, index: int) -> Outline:
        """That of a car or, after them, of an actor."""
        if index >= len(self.cars):
            return self._actors[index - len(self.cars)].outline
        x, y, yaw, vx, vy, yaw_rate = self.summary.read(index)[:6]
        return moving_outline(self.layouts[index], complex(x, y), yaw, complex(vx, vy), yaw_rate)

    def all_equipment(self) -> list[Equipment]:
        return [item for carried in self.equipment.values() for item in carried.values()]

    def readings(self, name: str) -> Any:
        """The newest of the equipment with this name, by car. An array holds until the next tick."""
        if name not in (carried := self.equipment.get(0, {})):
            raise InputError(f"the cars carry no '{name}'; {suggest(name, carried)}")
        if name not in self._scans.blocks:
            return [own[name].reading() for own in self.equipment.values() if name in own]
        ranges = self._scans.blocks[name]
        if late := [item for item in self._busy if item.name == name]:
            ranges = ranges[: 1 if self.together else None].copy()
            for item in late:
                if item.carrier.index < len(ranges):
                    ranges[item.carrier.index] = item.reading()
        return ranges

    def wheels(self, index: int) -> list[WheelState]:
        self._run(index, index + 1, kernel.READ_WHEELS, 0, 1)
        count, port = len(self.layouts[index].corners), self.states.port
        pairs = zip(
            port("tires").read_list(index, count),
            port("contacts").read_list(index, count),
            strict=True,
        )
        return [tuple.__new__(WheelState, tire + contact) for tire, contact in pairs]

    def start_equipment(self, index: int, items: Iterable[Equipment] | None = None) -> None:
        """By default all that the car carries."""
        carried = list(self.equipment.get(index, {}).values() if items is None else items)
        for item in carried:
            item.start()
        self._run(index, index + bool(carried), kernel.SCAN, 0, 1)
        for item in carried:
            item.step()
            self._busy |= {item: None} if item.is_busy else {}

    def wind_faults(self, run_ticks: Sequence[int]) -> None:
        """Put the faults where they are once each car has run for so many ticks."""
        for group, schedule in enumerate(self.schedules):
            schedule.started = self._now - run_ticks[group]
            if schedule.faults:
                self._lay_faults(group)

    def resume(self) -> None:
        """The cars' states have been replaced, so bring what follows from them up to date."""
        for index in range(len(self.cars)):
            if not any(self.progress.read(index)):
                self._locate(index)
        self._busy = dict.fromkeys(item for item in self.all_equipment() if item.is_busy)

    def _bind_kernel(self) -> None:
        self._run = self._buffers.kernel_of(0)
        whole = (0, len(self.cars), kernel.TICK, kernel.EVERY_SUBSTEP, 1)
        self._one_tick = with_numbers(self._run, *whole)

    def _tick_in_stages(self) -> None:
        """Faults begin and end after the standard sensors have sampled, and before the equipment does."""
        self._now += 1
        for index, actor in enumerate(self._actors, len(self.cars)):
            self._move_actor(index, actor)
        late, at_edge = self.instruments.lines, self._next_edge <= self._now
        stages, first = kernel.TICK & ~(kernel.SCAN * at_edge | kernel.RECKON * bool(late)), 0
        if self.commands.pending:
            self.commands.update()
        if with_code := self.own_code.cars():
            moving, stages = kernel.COMMAND | kernel.SUBSTEP, stages & kernel.AFTER_MOVING
            for index in with_code:
                self._run(first, index, moving, kernel.EVERY_SUBSTEP, 1)
                self.own_code.move(
                    index, self.cars[index], self.layouts[index], self.gears[index], self._run
                )
                first = index + 1
            self._run(first, len(self.cars), moving, kernel.EVERY_SUBSTEP, 1)
        self._share(stages)
        if late:
            self.instruments.carry()
            self._reckon(late, 0, len(self.cars))
        if at_edge:
            for group in [group for group, edge in self._edges.items() if edge <= self._now]:
                self._lay_faults(group)
            self._share(kernel.SCAN)
        for item in list(self._busy):
            item.step()
            if not item.is_busy:
                del self._busy[item]

    def _move_actor(self, index: int, actor: Actor) -> None:
        """The kernel sweeps its box to where it is at the end of the tick."""
        actor.go_to((self._now - self.schedules[0].started) * self.timing.control_dt)
        middle, _, _, _, velocity, _ = actor.outline
        for write, value in zip(
            self._buffers.actor_fields,
            (middle.real, middle.imag, actor.yaw, velocity.real, velocity.imag),
            strict=True,
        ):
            write(index, value)

    def _in_sight(self, index: int) -> dict[int, Outline]:
        every = range(len(self.cars) + len(self.actors)) if self.together else [index]
        return {number: self.outline(number) for number in every}

    def _share(self, stages: int, ticks: int = 1) -> None:
        def work(first: int, last: int, thread: int) -> None:
            self._buffers.kernel_of(thread)(first, last, stages, kernel.EVERY_SUBSTEP, ticks)

        if (threads := min(self._threads, self._work * ticks / _SUBSTEPS_PER_THREAD)) >= 2:
            spread(work, len(self.cars), int(threads))
        else:
            self._run(0, len(self.cars), stages, kernel.EVERY_SUBSTEP, ticks)

    def _reckon(self, late: Iterable[int], first: int, last: int) -> None:
        """Wheel odometry, from the readings that have arrived."""
        for index in late if self._scales else ():
            spins = self.instruments.reading(index, groups.WHEELS)
            pairs = zip(self.layouts[index].corners, spins, strict=True)
            rims = [(c.y, c.wheel.radius * spin) for c, spin in pairs if not c.axle.caster]
            self.states.port("odometer", "rims").write(index, sum(rim for _, rim in rims))
            self.states.port("odometer", "across").write(index, -sum(y * rim for y, rim in rims))
            self.states.port("odometer", "steer").write(
                index, *self.instruments.reading(index, groups.STEER)
            )
        self._run(first, last if self._scales else first, kernel.RECKON, 0, 1)

    def _lay_faults(self, group: int) -> None:
        schedule = self.schedules[group]
        changed, edge = schedule.update(self._now)
        if edge != self._edges.get(group, math.inf):
            self._edges[group] = edge
            self._next_edge = min(self._edges.values())
        if self.together or self._own_roads:
            seed = self._seed if self.together else self.carriers[group].seed
            self._lay_road(group, faulty_road(schedule.road, schedule.active), seed)
        names = {fault.vehicle for fault in changed}
        for index in range(len(self.cars)) if self.together else [group] * bool(changed):
            if not self.together or self.carriers[index].name in names:
                self.configure(index, self.given[index])

    def _lay_road(self, group: int, params: RoadParams, seed: int) -> None:
        fields = [getattr(params, name) for name in attr.fields_dict(RoadParams)]
        wanted = (fields, params.roughness != "none" and seed)
        if wanted != self._roads.get(group, (None,))[0]:
            road = build_road(params, seed)
            self._roads[group] = (wanted, road.plane)
            self._buffers.roads.put(group, road)
            self.world.road = self.world.road if group else road

    def _lay_car(self, index: int, car: CarParams, like: int | None = None) -> None:
        """`like` is a car that has these very settings already, which saves building them again."""
        buffers, carrier = self._buffers, self.carriers[index]
        model, detail = self._build(index, car) if like is None else (None, None)
        stages = self.own_code.stages_for(index, car, self.cars[index])
        carried = self.equipment.get(index, {})
        carried = {
            name: carried.get(name) or self._make(carrier, car, name) for name in car.equipment()
        }
        self.own_code.set_stages(index, stages)
        self.detailed.pop(index, None)
        if model:
            buffers.models.put(index, model)
            self.layouts[index], self.gears[index] = Layout(car.model), model.chassis.gearbox.count
            if detail:
                buffers.details.put(index, detail)
                self.detailed[index] = bool(model.free_body)
        elif like is not None:
            buffers.models.data[index] = buffers.models.data[like]
            self.layouts[index], self.gears[index] = self.layouts[like], self.gears[like]
            if like in self.detailed:
                buffers.details.data[index], self.detailed[index] = (
                    buffers.details.data[like],
                    self.detailed[like],
                )
        self.cars[index], self.revision = car, self.revision + 1
        self.commands.configure(index)
        self._lay_wheels(index, car)
        carrier.layout = self.layouts[index]
        carrier.sensor_delay_s = sensors_of(car).sensor_delay_s
        self.instruments.configure(index, sensors_of(car), self.layouts[index].wheel_names)
        for item in self.equipment.pop(index, {}).values():
            self._busy.pop(item, None)
        for name, params in car.equipment().items():
            self.equipment[index] = carried
            carried[name].configure(params)
            self._busy |= {carried[name]: None} if carried[name].is_busy else {}

    def _lay_wheels(self, index: int, car: CarParams) -> None:
        differ = car.actuator.brake.wheels or car.actuator.throttle.wheels
        models = build_wheel_channels(car, self.timing) if differ else {}
        if self.wheel_buffers.configure(index, 2 * len(car.model.axles), models):
            self._buffers.kernel_of.cache_clear()
            self._bind_kernel()

    def _build(self, index: int, car: CarParams) -> tuple[CarModel, Any]:
        model = build_model(car, self.timing, on_terrain=self.world.scene.terrain is not None)
        model.sensing, model.ideal_drive = int(self._sensing), int(self._ideal_drive)
        model.odometer_scale = self._scales[index] if self._scales else 0.0
        with under_key("model"):
            return model, model.detailed and build_detail(
                car.model, model.chassis, bool(model.free_body)
            )

    @staticmethod
    def _make(carrier: Carrier, car: CarParams, name: str) -> Equipment:
        with under_key(car.equipment_key(name)):
            return car.equipment()[name].build(carrier, name)

    def _place(self, index: int, start: Start) -> None:
        car, layout, port = self.cars[index], self.layouts[index], self.states.port
        x, y, heading, vx, vy, yaw_rate = start.state
        _, plane = self._roads[index if self._own_roads else 0]
        rear, yaw = 0.0 if start.at_center else layout.rear, heading
        if plane.rise_east or plane.rise_north:  # the direction in the plane that the map shows
            across = math.sin(heading) / plane.north_per_y
            along = (math.cos(heading) - plane.east_per_y * across) / plane.east_per_x
            yaw += math.remainder(math.atan2(across, along) - heading, math.tau)
        east, north = to_map(plane, rear * math.cos(yaw), rear * math.sin(yaw))
        if self.world.scene.terrain or self.detailed.get(index):
            east, north, yaw = 0.0, 0.0, heading  # the kernel finds the car's own plane
        self.states.clear(index)
        placed = (x + east, y + north, yaw, vx, vy + rear * yaw_rate, yaw_rate)
        for name, value in zip(_MOTION, placed, strict=True):
            port("motion", name).write(index, float(value))
        for name, travel in car.extra_channels().items():
            port("demand", name).write(index, travel.start)
        port("network", "random").write(index, pack(stream(start.seed, f"{start.name}/network")))
        for group, source in enumerate(groups.sensor_streams(start.seed, start.name)):
            port("sensors", "groups", group, "random").write(index, pack(source))
        self.own_code.start(index, car, layout, index in self.detailed)
        self.shape_box(index)
        stages = kernel.START | kernel.AT_CENTER * start.at_center | kernel.OBSERVE
        self._run(index, index + 1, stages | kernel.READ_ODOMETER | kernel.RECKON, 0, 1)
        self._locate(index)
        self.commands.restart(index)
        self.instruments.start(index)

    def shape_box(self, index: int) -> None:
        """Give a car's box its outline and its masses, where the car is now."""
        if self._buffers.has_boxes:
            car, pose = self.cars[index], self.summary.view(index)
            box = outline_at(self.layouts[index], Placement(pose.x, pose.y, pose.yaw, 0.0))
            box.inverse_mass = 1 / car.model.mass
            box.inverse_inertia = 0.0 if car.level == "K" else 1 / car.model.inertia.yaw
            self.world.boxes.put(index, box)

    def _locate(self, index: int) -> None:
        if self.line:
            car = self.summary.view(index)
            along, _ = self.line.nearest(complex(car.x, car.y), car.yaw)
            self.progress.write(index, self.line.place_of(car.x, car.y, along))
