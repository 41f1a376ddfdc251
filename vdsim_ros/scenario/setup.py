"""A scenario made ready to run: its tables read, its starts placed, and its settings tried."""

import functools
import json
import math
from pathlib import Path as FilePath
from typing import Any

from vdsim_ros import __version__
from vdsim_ros.actuators.settings import CHANNELS
from vdsim_ros.control.drivers import CommandTable
from vdsim_ros.control.path import Path
from vdsim_ros.core.errors import SettingError, under_key
from vdsim_ros.core.plugins import check_reference, find_references, search_in
from vdsim_ros.core.settings import dump
from vdsim_ros.core.values import nanoseconds
from vdsim_ros.engine.car import build_model
from vdsim_ros.engine.contact import ContactFinder, Placement
from vdsim_ros.scenario.catalog import bundled
from vdsim_ros.scenario.faults import faulty_car
from vdsim_ros.scenario.path_files import Placer
from vdsim_ros.scenario.settings import Scenario, VehicleEntry
from vdsim_ros.scenario.table_files import TableFiles
from vdsim_ros.turret.targets import Target
from vdsim_ros.vehicle.layout import Layout

BUNDLE_FORMAT = 1


class Vehicle:
    """`laps` is infinite if the driver never stops."""

    def __init__(self, name: str, scenario: Scenario, tables: TableFiles) -> None:
        self.name = name
        self.entry: VehicleEntry = scenario.vehicles[name]
        chassis = build_model(self.entry, scenario).chassis
        self.gears = chassis.gearbox.count
        self.layout = Layout(self.entry.model)
        self.layout.understeer = chassis.understeer  # which is 0 at level K
        self.path: Path | None = None
        self.table: CommandTable | None = None
        self.laps = math.inf if scenario.duration_s and not scenario.stop_when_done else 1.0
        place = (0.0, 0.0, 0.0)
        if (driver := self.entry.driver) and driver.path is not None:
            with under_key("driver.path"):
                self.path = tables.path(driver.path, driver.closed, driver.columns)
            self.laps = driver.laps or self.laps
            place = self.path.start_pose(self.layout.wheelbase)
        elif driver and driver.commands is not None:
            with under_key("driver.commands"):
                self.table = tables.commands(driver.commands, self.gears, driver.columns)
        start = self.entry.start
        x, y, yaw = (
            b if a is None else a for a, b in zip((start.x, start.y, start.yaw), place, strict=True)
        )
        self.start = Placement(x, y, yaw, start.speed)

    def user_stages(self) -> dict[str, object]:
        stages = {name: getattr(self.entry.actuator, name).user for name in CHANNELS}
        return {name: user for name, user in stages.items() if user is not None}


class Setup:
    """`source` names the scenario in messages. `folder` is None if it came from a bag.

    `written` lists the dotted keys that the user gave, and `as_nodes` is true in a ROS stack.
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
        self.as_nodes = False
        self.tables = TableFiles(folder, texts, Placer(scenario.world.origin, has_origin))
        self.dt = nanoseconds(scenario.control_dt)
        self.vehicles: dict[str, Vehicle] = {}
        for name in scenario.vehicles:
            with under_key(f"vehicles.{name}"):
                self.vehicles[name] = Vehicle(name, scenario, self.tables)
                for channel, user in self.vehicles[name].user_stages().items():
                    if not hasattr(user, "step"):
                        with under_key(f"actuator.{channel}.user"):
                            check_reference(user)
        self.targets: dict[str, Target] = {}
        for name, params in scenario.targets.items():
            with under_key(f"targets.{name}.path"):
                route = self.tables.target_path(params.path, params.closed) if params.path else None
            self.targets[name] = Target(params, *route or (None, None))
        for index, check in enumerate(scenario.checks):
            if check.path:
                with under_key(f"checks.{index}.path"):
                    self.tables.path(check.path, None)
        self._check_faults()
        self._check_starts()

    def contact_finder(self) -> ContactFinder:
        layouts = {name: vehicle.layout for name, vehicle in self.vehicles.items()}
        return ContactFinder(layouts, self.scenario.world.obstacles, self.scenario.control_dt)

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
        content = {
            "format": BUNDLE_FORMAT,
            "version": __version__,
            "name": FilePath(self.source).stem,
        }
        content |= {"scenario": dump(self.scenario), "tables": self.tables.texts}
        return json.dumps(content, default=_name_stage)

    def portable(self) -> Any:
        """The resolved settings, with tables named so that a copy saved anywhere finds them."""
        data, known = dump(self.scenario), bundled("paths").values()
        drivers = [entry["driver"] for entry in data["vehicles"].values() if entry["driver"]]
        for holder in (*drivers, *data["targets"].values(), *data["checks"]):
            for key in ("path", "commands"):
                if (file := self.tables.files.get(holder.get(key))) and file not in known:
                    holder[key] = str(file.absolute())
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

    def _check_starts(self) -> None:
        if self.scenario.world.contact:
            starts = [vehicle.start for vehicle in self.vehicles.values()]
            for name, other in self.contact_finder().touching(starts.__getitem__):
                raise SettingError(
                    f"vehicles.{name}.start",
                    f"overlaps {other}; move it, or set world.contact to false",
                )


def _name_stage(stage: object) -> dict[str, str]:
    """A user's live object cannot be stored, so only its class is named."""
    return {"class": f"{type(stage).__module__}:{type(stage).__qualname__}"}
