"""Any number of cars on one road, stepped by one kernel. The plant and all sessions use this."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from vdsim_ros.actuators.settings import CHANNELS
from vdsim_ros.actuators.user import UserStage
from vdsim_ros.control.cascade import Demand
from vdsim_ros.core.compiler import bind, compile_kernel
from vdsim_ros.core.errors import InputError, under_key
from vdsim_ros.core.records import dtype_of, pack
from vdsim_ros.core.seeds import stream
from vdsim_ros.core.store import Column, Store
from vdsim_ros.core.values import Odometry
from vdsim_ros.engine import kernel
from vdsim_ros.engine.car import CarParams, TimingParams, build_model, sensors_of
from vdsim_ros.engine.carrier import Carrier
from vdsim_ros.engine.commands import CommandSlots
from vdsim_ros.engine.instruments import Instruments
from vdsim_ros.engine.snapshot import Snapshot
from vdsim_ros.sensors.model import sensor_streams
from vdsim_ros.vehicle.equipment import Equipment
from vdsim_ros.vehicle.layout import Layout
from vdsim_ros.vehicle.readout import Summary, WheelState, pose_and_twist
from vdsim_ros.world.road import Plane, Road, RoadParams, to_map
from vdsim_ros.world.settings import SceneParams
from vdsim_ros.world.world import Scene, World

if TYPE_CHECKING:
    from vdsim_ros.engine.bodies import Bodies
    from vdsim_ros.engine.details import Details


class Fleet:
    """`cars` must be checked already. Call `start` for each before the first tick.

    `shared` cars are in one world, where they can see each other. `targets` are a scenario's.
    With `own_roads`, each car can be given a road of its own.
    """

    def __init__(
        self,
        cars: Sequence[CarParams],
        road: RoadParams,
        timing: TimingParams,
        seed: int,
        *,
        sensing: bool = True,
        scene: Scene | None = None,
        shared: bool = False,
        targets: Mapping[str, Any] | None = None,
        own_roads: bool = False,
    ) -> None:
        machine_code = compile_kernel(
            kernel.run, tuple(map(dtype_of, (Road, kernel.CarModel, kernel.CarState)))
        )
        compiled, count = machine_code is not None, len(cars)
        self.timing, self._sensing = timing, sensing
        scene = scene or Scene(SceneParams())
        self.world = World(scene, seed, count, shared, road)
        self.bodies: Bodies | None = None
        self.details: Details | None = None
        self.detailed: set[int] = set()  # the cars whose substeps `details` takes
        self._roads = Store(Road, count if own_roads else 1, compiled)
        self._planes: dict[int, Plane] = {}  # of the cars that have their own roads
        self._models = Store(kernel.CarModel, count, compiled)
        self.states = Store(kernel.CarState, count, compiled)
        self.cars, self.revision = list(cars), 0  # the revision counts changes of settings
        self.layouts: dict[int, Layout] = {}
        self.gears: dict[int, int] = {}
        self.instruments = Instruments(self.states, count, timing.control_dt)
        self._stages: dict[int, dict[int, UserStage]] = {}
        self.shared, self.targets = shared, targets or {}
        self.carriers = [Carrier(self, index) for index in range(count)]
        self.equipment: dict[int, dict[str, Equipment]] = {}  # of the cars that have any
        self._outputs = [self.states.port("channels", i, "output") for i in range(len(CHANNELS))]
        port = self.states.port
        self.summary: Column[Summary] = port("summary")
        self.sent: Column[Demand] = port("sent")
        self.demand: Column[Demand] = port("demand")
        self.hardware, self.ticks, self.frame = port("hardware"), port("tick"), port("frame")
        self.center, self.tires, self._contacts = port("center"), port("tires"), port("contacts")
        self.commands = CommandSlots(self, count)
        # A stage across cars, such as collisions. It runs once they have all moved, may change
        # their `motion`, and is followed by the outputs and the sensors.
        self.across_cars: Callable[[], None] | None = None
        self._port = functools.cache(self.states.port)
        self._roads.put(0, self.world.road)
        for index in range(1, len(self._roads.data)):
            self._roads.data[index] = self._roads.data[0]
        if scene.occupancy or scene.has_cones or scene.params.is_solid:
            self.need_bodies()
        for index, car in enumerate(cars):
            self.configure(index, car, like=index - 1 if index and car is cars[index - 1] else None)
        stores = (self._roads.data, self._models.data, self.states.data)
        self._run: Callable[[int, int, int, int], None] = (
            bind(machine_code, stores) if compiled else functools.partial(kernel.run, *stores)
        )

    def __reduce__(self) -> Any:
        raise TypeError(
            "a plant or session cannot be copied or pickled: make another, and restore a snapshot()"
        )

    def set_road(self, params: RoadParams) -> None:
        self.world.set_road(params)
        self._roads.put(0, self.world.road)

    def set_own_road(self, index: int, road: Road) -> None:
        self._roads.put(index, road)
        self._planes[index] = road.plane

    def need_bodies(self) -> None:
        """Keep each car's box in the world, and collide it. Call this before any car is placed."""
        if not self.bodies:
            from vdsim_ros.engine.bodies import Bodies

            self.across_cars = self.bodies = Bodies(self, self._roads)

    def configure(self, index: int, car: CarParams, like: int | None = None) -> None:
        """Change a car's settings and keep its state. Nothing changes if they are refused.

        `like` is a car that has these very settings already, which saves building them again.
        """
        on_terrain = self.world.scene.terrain is not None
        model = build_model(car, self.timing, on_terrain=on_terrain) if like is None else None
        stages, running = {}, self._stages.get(index, {})
        for channel, name in enumerate(CHANNELS):
            user = getattr(car.actuator, name).user
            if user is not None:
                before = getattr(self.cars[index].actuator, name).user
                same = channel in running and (
                    user is before or (type(user) is dict and user == before)
                )
                with under_key(f"actuator.{name}"):
                    stages[channel] = running[channel] if same else UserStage(name, user)
        self._detail(index, car, model, like)
        self._equip(index, car)
        self._stages.pop(index, None)
        if stages:
            self._stages[index] = stages
        if model:
            model.sensing = int(self._sensing)
            self._models.put(index, model)
            self.layouts[index], self.gears[index] = Layout(car.model), model.chassis.gearbox.count
        elif like is not None:
            self._models.data[index] = self._models.data[like]
            self.layouts[index], self.gears[index] = self.layouts[like], self.gears[like]
        self.cars[index] = car
        self.revision += 1
        self.instruments.configure(index, sensors_of(car), len(self.layouts[index].corners))

    def _detail(
        self, index: int, car: CarParams, model: kernel.CarModel | None, like: int | None
    ) -> None:
        if not (model.detailed if model else like in self.detailed):
            self.detailed.discard(index)
            return
        if not self.details:
            from vdsim_ros.engine.details import Details

            self.details = Details(self, self._roads, self._models)
        if model:
            self.details.configure(index, car.model, model.chassis)
        elif like is not None:
            self.details.copy_model(index, like)
        self.detailed.add(index)

    def _equip(self, index: int, car: CarParams) -> None:
        """Build the car's equipment, or give what it carries already its new settings."""
        for name, params in car.equipment().items():
            carried = self.equipment.setdefault(index, {})
            if name in carried:
                carried[name].params = params
            else:
                with under_key(car.equipment_key(name)):
                    carried[name] = params.build(self.carriers[index], name)

    def start(
        self, index: int, owner: str, seed: int, state: Sequence[float], *, at_center: bool = False
    ) -> None:
        """`place` a car that meets no other, and start its equipment."""
        self.place(index, owner, seed, state, at_center=at_center)
        self.world.stand_cones(index)
        for item in self.equipment.get(index, {}).values():
            item.start()

    def place(
        self, index: int, owner: str, seed: int, state: Sequence[float], *, at_center: bool = False
    ) -> None:
        """Forget everything, and place the car. `state` is x, y, yaw, vx, vy and yaw rate."""
        self.carriers[index].name, self.carriers[index].seed = owner, seed
        x, y, heading, vx, vy, yaw_rate = state
        plane = self._planes.get(index, self.world.road.plane)
        rear = 0.0 if at_center else self.layouts[index].rear
        yaw = heading
        if plane.rise_east or plane.rise_north:  # the direction in the plane that the map shows
            across = math.sin(heading) / plane.north_per_y
            along = (math.cos(heading) - plane.east_per_y * across) / plane.east_per_x
            yaw += math.remainder(math.atan2(across, along) - heading, math.tau)
        east, north = to_map(plane, rear * math.cos(yaw), rear * math.sin(yaw))
        if index in self.detailed and (self.world.scene.terrain or self.cars[index].level == "L3"):
            east, north, yaw = 0.0, 0.0, heading  # `details` finds the car's own plane
        self.states.clear(index)
        placed = (x + east, y + north, yaw, vx, vy + rear * yaw_rate, yaw_rate)
        for name, value in zip(
            ("east", "north", "yaw", "vx", "vy", "yaw_rate"), placed, strict=True
        ):
            self._port("motion", name).write(index, float(value))
        travels = self.cars[index].extra_channels()
        for name, travel in travels.items():
            self._port("demand", name).write(index, travel.start)
        self._port("network", "random").write(index, pack(stream(seed, f"{owner}/network")))
        for group, source in enumerate(sensor_streams(seed, owner)):
            self._port("sensors", "groups", group, "random").write(index, pack(source))
        for channel in self._stages.get(index, {}):
            name = CHANNELS[channel]
            self._stages[index][channel] = UserStage(
                name, getattr(self.cars[index].actuator, name).user
            )
        if self.details:
            self.details.start(index, at_center=at_center)
        self._run(index, index + 1, kernel.START, 0)
        if self.bodies:
            self.bodies.place(index)
        self.commands.restart(index, travels)
        self.instruments.start(index)

    def totals(self, index: int) -> list[Column[Any]]:
        """The fields that hold what a car has used up since its start: energy, charge and tread."""
        found = [self._port("motion", "drive", "energy"), self._port("summary", "drive_energy")]
        return found + (self.details.totals(index) if self.details else [])

    def all_equipment(self) -> list[Equipment]:
        return [item for carried in self.equipment.values() for item in carried.values()]

    def tick(self) -> None:
        self.move()
        if self.equipment:
            self.step_equipment()

    def step_equipment(self) -> None:
        for item in self.all_equipment():
            item.step()

    def move(self) -> None:
        """The part of a tick that comes before the equipment's."""
        if self.commands.pending:
            self.commands.update()
        count = len(self.cars)
        if self._stages or self.across_cars or self.detailed:
            self._move_all()
            if self.across_cars:
                self.across_cars()
            self._run(0, count, kernel.OBSERVE, 0)
        else:
            self._run(0, count, kernel.TICK, 0)
        if self.instruments.lines:
            self.instruments.carry()

    @property
    def runs_python(self) -> bool:
        """Whether Python code has to run between the stages of `move`."""
        own = self._stages or (self.details and self.details.parts)
        return bool(own) or self.across_cars is not self.bodies

    def move_apart(self, first: int, last: int, thread: int) -> None:
        """The kernels of `move`, for some cars that meet no other. Each thread may take its own."""
        if not (self.bodies or self.detailed):
            return self._run(first, last, kernel.TICK, 0)
        self._move_compiled(first, last)
        if self.bodies:
            self.bodies.collide_apart(first, last, thread)
        self._run(first, last, kernel.OBSERVE, 0)

    def _move_all(self) -> None:
        first = 0
        for index in sorted({*self._stages, *(self.details.parts if self.details else ())}):
            self._move_compiled(first, index)
            self._move_with_user_stages(index)
            first = index + 1
        self._move_compiled(first, len(self.cars))

    def _move_compiled(self, first: int, last: int) -> None:
        self._run(first, last, kernel.MOVE, 0)
        if self.details:
            self.details.move(first, last)

    def _move_with_user_stages(self, index: int) -> None:
        real, actuator = self.hardware.view(index).mask, self.cars[index].actuator
        stages = [
            (self._outputs[channel], stage)
            for channel, stage in self._stages.get(index, {}).items()
            if not (real >> channel & 1 or getattr(actuator, CHANNELS[channel]).stuck)
        ]
        dt, after = self.timing.substep, index + 1
        details = self.details if index in self.detailed else None
        if details:
            details.choose_gear(index)
        self._run(index, after, kernel.COMMAND, 0)
        for substep in range(self.timing.substeps):
            self._run(index, after, kernel.ACTUATE, substep)
            for output, stage in stages:
                output.write(index, stage.step(output.read(index), dt))
            if details:
                details.advance(index, substep)
            else:
                self._run(index, after, kernel.ADVANCE, substep)

    def channel_outputs(self, index: int, channels: Sequence[str]) -> tuple[float, ...]:
        """Where the named actuator channels truly are."""
        return tuple([self._outputs[CHANNELS.index(name)].read(index) for name in channels])

    def true_odometry(self, index: int, stamp: int) -> Odometry:
        return Odometry(stamp, *pose_and_twist(self.frame.read(index)))

    def wheels(self, index: int) -> list[WheelState]:
        self._run(index, index + 1, kernel.READ_CONTACTS, 0)
        if self.details:
            self.details.read_contacts(index)
        count = len(self.layouts[index].corners)
        pairs = zip(
            self.tires.read_list(index, count), self._contacts.read_list(index, count), strict=True
        )
        return [tuple.__new__(WheelState, tire + contact) for tire, contact in pairs]

    def snapshot(self, **extra: Any) -> Snapshot:
        stages = [
            [index, channel, stage.get_state()]
            for index, running in self._stages.items()
            for channel, stage in running.items()
        ]
        rest = {"shape": self._shape(), "stages": stages, "lines": self.instruments.get_state()}
        rest["equipment"] = [
            [item.carrier.index, item.name, item.get_state()] for item in self.all_equipment()
        ]
        if self.bodies:
            rest["bodies"] = self.bodies.get_state()
        if self.details and self.detailed:
            rest["details"] = self.details.get_state()
        return Snapshot(self.states.copy_out(), rest | extra)

    def restore(self, snapshot: Snapshot, needs: str = "shape") -> None:
        if not isinstance(snapshot, Snapshot):
            raise TypeError(f"restore needs a Snapshot, got {type(snapshot).__name__}")
        if needs not in snapshot.rest:
            raise InputError(
                "the snapshot is of a VDSimPlant, and cannot be restored into a session"
            )
        if snapshot.rest["shape"] != self._shape():
            raise InputError(
                "the snapshot is of other vehicles: level, wheels and control_dt must be "
                f"{self._shape()[:3]}, got {snapshot.rest['shape'][:3]}"
            )
        if self.details and self.detailed:
            self.details.set_state(snapshot.rest["details"])
        self.states.copy_in(snapshot.states)
        if self.bodies:
            self.bodies.set_state(snapshot.rest.get("bodies"))
        self.instruments.set_state(snapshot.rest["lines"])
        for index, channel, state in snapshot.rest["stages"]:
            if channel in self._stages.get(index, {}):
                self._stages[index][channel].set_state(state)
        saved = {(index, name): state for index, name, state in snapshot.rest.get("equipment", ())}
        for item in self.all_equipment():
            if (item.carrier.index, item.name) in saved:
                item.set_state(saved[item.carrier.index, item.name])
            else:
                item.start()

    def _shape(self) -> list[list[Any]]:
        return [
            [car.level, len(self.layouts[index].corners), self.timing.control_dt]
            + ["detailed"] * (index in self.detailed)
            for index, car in enumerate(self.cars)
        ]
