"""A scenario made ready to run: its tables read, its starts placed, and its settings tried."""

import functools
import math
from pathlib import Path as FilePath
from typing import TYPE_CHECKING, Any

from vdsim_ros.actuators.settings import CHANNELS
from vdsim_ros.control.drivers import CommandTable
from vdsim_ros.control.orders import check_for_sides, make_order
from vdsim_ros.control.path import Path, as_complex
from vdsim_ros.core.errors import InputError, SettingError, under_key
from vdsim_ros.core.plugins import check_reference, find_references, search_in
from vdsim_ros.core.settings import assign, dump
from vdsim_ros.core.values import nanoseconds
from vdsim_ros.engine.car import build_model
from vdsim_ros.engine.faults import faulty_car
from vdsim_ros.engine.outlines import Placement, outline_at, overlaps, scripted_box
from vdsim_ros.engine.records import CarModel
from vdsim_ros.scenario.bundles import bundle_text, table_holders, tires
from vdsim_ros.scenario.catalog import bundled, config_folder
from vdsim_ros.scenario.check_settings import LAP_CHECKS, CheckParams
from vdsim_ros.scenario.contents import Contents
from vdsim_ros.scenario.interfaces import outside_names
from vdsim_ros.scenario.path_files import Placer
from vdsim_ros.scenario.scene_files import SceneFiles
from vdsim_ros.scenario.script_rules import check_script
from vdsim_ros.scenario.settings import Scenario, VehicleEntry
from vdsim_ros.scenario.table_files import TableFiles
from vdsim_ros.turret.targets import Target
from vdsim_ros.vehicle.layout import Layout
from vdsim_ros.world.actors import Actor
from vdsim_ros.world.world import Scene

if TYPE_CHECKING:
    from vdsim_ros.world.track.laps import LapCourse

_GRID_LENGTHS = 2  # of a vehicle, from its place on the grid to the next one's


def _check_table_for_sides(table: CommandTable, gears: int) -> None:
    widest = (max(map(abs, column)) for column in zip(*table.rows, strict=True))
    try:
        check_for_sides(make_order(dict(zip(table.names, widest, strict=True)), (), gears))
    except InputError as error:
        raise SettingError("", str(error)) from None


class Vehicle:
    """`laps` is infinite if the driver never stops. `course` is None if its laps are not timed.

    `behind` is how far behind the track's start it stands, unless it has a start of its own.
    It shares the model of the vehicle `before` it, if they are alike.
    """

    def __init__(
        self,
        name: str,
        scenario: Scenario,
        tables: TableFiles,
        scene: Scene,
        behind: float,
        before: "Vehicle | None" = None,
    ) -> None:
        self.name = name
        self.entry: VehicleEntry = scenario.vehicles[name]
        self._model: CarModel
        self.layout: Layout
        if before and self.entry.is_like(before.entry):
            self._model, self.layout = before._model, before.layout
        else:
            self._model = build_model(self.entry, scenario, on_terrain=scene.terrain is not None)
            self.layout = Layout(self.entry.model)
            self.layout.understeer = self._model.chassis.understeer  # which is 0 at level K
        self.detailed, self.free_body = bool(self._model.detailed), bool(self._model.free_body)
        self.chassis, self.gears = self._model.chassis, self._model.chassis.gearbox.count
        self.path: Path | None = None
        self.table: CommandTable | None = None
        if (driver := self.entry.driver) and driver.path is not None:
            self.path = tables.path(
                driver.path, driver.closed, driver.columns, self.layout.wheelbase
            )
            on_board = self.entry.hardware and self.entry.hardware.drives
            if on_board and any(leg.direction < 0 for leg in self.path.legs):
                raise SettingError("driver.path", "reverses, and a board only drives forwards")
        elif driver and driver.commands is not None:
            with under_key("driver.commands"):
                self.table = tables.commands(driver.commands, self.gears, driver.columns)
                if self.layout.by_sides:
                    _check_table_for_sides(self.table, self.gears)
        elif driver:
            if not (track := scene.track):
                raise SettingError("driver.track", "needs a `world.track`")
            from vdsim_ros.scenario.courses import driving_line

            self.path = driving_line(track, self.layout)
        if self.entry.cone_detectors and not scene.has_cones:
            raise SettingError("cone_detectors", "needs a `world.track` that has cones")
        checks = [c for c in scenario.checks if c.vehicle in (None, name) and not c.formation]
        start, self.on_grid = self.entry.start, False
        given = (start.x, start.y, start.yaw)
        usual = self._usual_start(scenario, tables, scene, behind, checks)
        x, y, yaw = (b if a is None else a for a, b in zip(given, usual, strict=True))
        self.start = Placement(x, y, yaw, start.speed)
        self.course: LapCourse | None = None
        run_up = 0.0
        if scene.track or scene.occupancy or any(c.type in LAP_CHECKS for c in checks):
            run_up = self._plan_laps(tables, scene, [c for c in checks if c.type in LAP_CHECKS])
        self.laps = math.inf if scenario.duration_s and not scenario.stop_when_done else 1.0
        if driver and self.path:
            asked = driver.laps or max((check.laps or 0 for check in checks), default=0)
            passes = self.path.passes_for
            self.laps = passes(asked + run_up) if asked else self.laps + passes(run_up)

    def _usual_start(
        self,
        scenario: Scenario,
        tables: TableFiles,
        scene: Scene,
        behind: float,
        checks: list[CheckParams],
    ) -> tuple[float, float, float]:
        """That of its driver's path, or of the track, or of a path that a user's node must follow."""
        start, driver = self.entry.start, self.entry.driver
        if self.path and driver and not driver.track:
            return self.path.start_pose(self.layout.wheelbase)
        if scene.track:
            self.on_grid = start.x is None and start.y is None
            return scene.track.pose_behind_start(behind if self.on_grid else 0.0)
        planned = any(self.name in group.members for group in scenario.formations.values())
        if not (driver or planned) and (start.x, start.y, start.yaw) == (None, None, None):
            for check in checks:
                if check.path:
                    return tables.path(check.path, None).start_pose(self.layout.wheelbase)
        return 0.0, 0.0, 0.0

    def _plan_laps(self, tables: TableFiles, scene: Scene, checks: list[CheckParams]) -> float:
        """Set the course, and give the share of a lap that its driver covers before the line."""
        from vdsim_ros.scenario import courses

        names = sorted({check.path for check in checks if check.path})
        if len(names) > 1:
            raise SettingError("", f"can be timed on one path, and its checks name {names}")
        path = tables.path(names[0], None) if names else None if scene.track else self.path
        if path:
            self.course = courses.course_of_path(path.one_lap(), self.layout)
        elif scene.track:
            self.course = courses.course_of_track(scene.track, self.layout)
        else:
            self.course = courses.course_of_start(self.start, scene, self.layout)
        timed = self.course if checks or scene.track else None
        if self.path and self.path.closed and timed and timed.closed:
            return courses.laps_to_line(self.path, self.start, timed)
        return 0.0

    def user_stages(self) -> dict[str, object]:
        stages = {name: getattr(self.entry.actuator, name).user for name in CHANNELS}
        return {name: user for name, user in stages.items() if user is not None}


class Setup:
    """`source` names the scenario in messages. `folder` is None if it came from a bag.

    `written` lists the dotted keys that the user gave, and `as_nodes` is true in a ROS stack.
    A run is `viewed` if it has a live page. `files_read` are those that it was loaded from.
    Unless it `has_origin`, the first path in latitude and longitude sets `world.origin`.
    """

    def __init__(
        self,
        scenario: Scenario,
        source: str,
        folder: FilePath | None,
        texts: dict[str, str],
        *,
        has_origin: bool = True,
    ) -> None:
        self.scenario, self.source, self.folder = scenario, source, folder
        self.written: list[str] = []
        self.files_read: list[str] = []
        self.as_nodes = self.viewed = False
        self.names = outside_names(scenario)
        check_script(scenario)
        self._contents = contents = Contents(texts)
        self.tables = TableFiles(folder, contents, Placer(scenario.world.origin, has_origin))
        self.dt = nanoseconds(scenario.control_dt)
        self.vehicles: dict[str, Vehicle] = {}
        self._read_paths()
        self.scene_files = SceneFiles(folder, contents)
        self.scene, behind = self.scene_files.load(scenario.world), 0.0
        self.tables.notes += self.scene_files.notes
        vehicle: Vehicle | None = None
        for name in scenario.vehicles:
            with under_key(f"vehicles.{name}"):
                vehicle = self.vehicles[name] = Vehicle(
                    name, scenario, self.tables, self.scene, behind, vehicle
                )
                behind += vehicle.on_grid * _GRID_LENGTHS * vehicle.layout.length
                for channel, user in self.vehicles[name].user_stages().items():
                    if not hasattr(user, "step"):
                        with under_key(f"actuator.{channel}.user"):
                            check_reference(user)
        self.targets: dict[str, Target] = {}
        for name, params in scenario.targets.items():
            with under_key(f"targets.{name}.path"):
                route = self.tables.target_path(params.path, params.closed) if params.path else None
            self.targets[name] = Target(params, *route or (None, None))
        self.actor_lines: dict[str, tuple[Any, bool]] = {}
        for name, actor in scenario.actors.items():
            with under_key(f"actors.{name}.path"):
                path = self.tables.target_path(actor.path, None)[0] if actor.path else None
            self.actor_lines[name] = (
                (as_complex(path.points), path.closed) if path else (None, False)
            )
        self._check_faults()
        self._check_starts()
        self._note_starts_off_the_map()
        if detailed := {name: v.layout for name, v in self.vehicles.items() if v.detailed}:
            from vdsim_ros.vehicle.tires.notes import tire_file_notes

            self.tables.notes += tire_file_notes(detailed)
        self._note_tire_data()

    def _read_paths(self) -> None:
        """Drivers' paths come first, because a check of the same path takes its driver's columns."""
        model, wheelbase = None, 0.0
        for name, entry in self.scenario.vehicles.items():
            if (driver := entry.driver) and driver.path is not None:
                with under_key(f"vehicles.{name}.driver.path"):
                    if entry.model != model:
                        model, wheelbase = entry.model, Layout(entry.model).wheelbase
                    self.tables.path(driver.path, driver.closed, driver.columns, wheelbase)
        for index, check in enumerate(self.scenario.checks):
            if check.path:
                with under_key(f"checks.{index}.path"):
                    self.tables.path(check.path, None)

    def make_actors(self) -> dict[str, Actor]:
        return {name: Actor(p, *self.actor_lines[name]) for name, p in self.scenario.actors.items()}

    @property
    def can_touch(self) -> bool:
        """Whether there is anything on the ground for a vehicle to touch."""
        world = self.scenario.world
        return (
            len(self.vehicles) > 1
            or bool(world.obstacles or self.scenario.actors)
            or world.has_walls
        )

    @functools.cached_property
    def code(self) -> dict[str, str]:
        """The users' classes that the scenario names, each as `module:Name` under its dotted key."""
        return dict(find_references(dump(self.scenario)))

    def code_folders(self) -> list[FilePath]:
        return [*filter(None, [self.folder]), FilePath.cwd()]

    def allow_code(self) -> None:
        """Let those classes be imported from beside the scenario, and from the working folder."""
        if self.code:
            search_in(self.code_folders())

    def bundle(self) -> str:
        """JSON from which `load_bundle` rebuilds this setup, with no other file."""
        name, settings = FilePath(self.source).stem, dump(self.scenario)
        return bundle_text(name, settings, self._contents, self.code_folders())

    def portable(self) -> Any:
        """The resolved settings, with tables named so that a copy saved anywhere finds them."""
        data, known = dump(self.scenario), bundled("paths").values()
        for holder, key in table_holders(data):
            if (file := self.tables.files.get(holder[key])) and file not in known:
                holder[key] = str(file.absolute())
        for key, file in self.scene_files.files.items():
            if not file.is_relative_to(config_folder()):
                data["world"] = assign(data["world"], key, str(file.absolute()))
        for tire in tires(data):
            tire.pop("file_contents", None)
        return data

    def _check_faults(self) -> None:
        """Every mix of faults that will occur must be within the limits, before the run starts."""
        for index, starting in enumerate(self.scenario.faults):
            if starting.type.endswith("delay") and starting.vehicle:
                active = [
                    fault
                    for fault in self.scenario.faults
                    if fault.vehicle == starting.vehicle and fault.is_active(starting.edges()[0])
                ]
                with under_key(f"faults.{index}"):
                    build_model(
                        faulty_car(self.vehicles[starting.vehicle].entry, active), self.scenario
                    )

    def _note_tire_data(self) -> None:
        """Makers often license their tyre data, and a bag cannot be re-simulated without it."""
        models = [entry.model for entry in self.scenario.vehicles.values()]
        files = [model.tire.file for model in models]
        files += [axle.tire.get("file") for model in models for axle in model.axles.values()]
        if names := ", ".join(dict.fromkeys(FilePath(file).name for file in files if file)):
            self.tables.notes.append(
                f"a bag of this run, and the topic plant/scenario, hold the tyre data of {names}"
            )

    def _note_starts_off_the_map(self) -> None:
        for name, vehicle in self.vehicles.items():
            x, y = vehicle.start.x, vehicle.start.y
            if self.scene.occupancy and not self.scene.occupancy.covers(x, y):
                self.tables.notes.append(
                    f"warning: {name} starts at ({x:g}, {y:g}), outside the map"
                )
            if self.scene.terrain and not self.scene.terrain.covers(x, y):
                self.tables.notes.append(
                    f"warning: {name} starts at ({x:g}, {y:g}), outside the terrain"
                )

    def _check_starts(self) -> None:
        world = self.scenario.world
        if not (world.contact or world.is_solid):
            return
        outlines = {name: outline_at(v.layout, v.start) for name, v in self.vehicles.items()}
        outlines |= {name: scripted_box(a) for name, a in self.make_actors().items()}
        for name, other in overlaps(self.scene, outlines):
            remedy = "" if world.is_solid else ", or set world.contact to false"
            raise SettingError(
                f"{'vehicles' if name in self.vehicles else 'actors'}.{name}.start",
                f"overlaps {other}; move it{remedy}",
            )
