"""The scenario file's settings."""

import itertools
from typing import Any, Literal

import attr

from vdsim_ros.control.orders import NAMES, POSITIONS
from vdsim_ros.control.sabotage import SabotageParams
from vdsim_ros.control.settings import CommandParams, DriverParams
from vdsim_ros.core.errors import SettingError, suggest, under_key
from vdsim_ros.core.settings import check_name, group, load, setting
from vdsim_ros.engine.car import CarParams, TimingParams
from vdsim_ros.engine.faults import FaultParams
from vdsim_ros.files.yaml_files import parse_yaml
from vdsim_ros.formation.settings import FormationParams
from vdsim_ros.link.calibration import Calibration
from vdsim_ros.link.protocols.vdsim.protocol import fits
from vdsim_ros.link.settings import HardwareSettings
from vdsim_ros.link.transports.names import PTY
from vdsim_ros.scenario.check_settings import CheckParams
from vdsim_ros.scenario.controller_settings import ControllerParams
from vdsim_ros.scenario.interface_settings import (
    InterfaceParams,
    WheelOdometryParams,
    check_ros_name,
)
from vdsim_ros.scenario.step_settings import PLAN, StepParams
from vdsim_ros.turret.settings import TargetParams
from vdsim_ros.world.actors import ActorParams
from vdsim_ros.world.settings import SceneParams

LIMITS = {"vehicles": 500, "targets": 500, "formations": 100, "controllers": 100}
LIMITS |= {"faults": 500, "checks": 1000, "steps": 1000, "actors": 200}
_MOST_RECORDED = 200
_RESERVED = ("plant", "monitor", "recorder", "targets", "formations", "lockstep")


@attr.define
class OriginParams:
    latitude: float = setting(48.0, "°", "On WGS 84", low=-90, high=90)
    longitude: float = setting(11.0, "°", "On WGS 84", low=-180, high=180)
    altitude: float = setting(0.0, "m", "Above the ellipsoid", low=-1e4, high=1e5)


@attr.define
class WorldParams(SceneParams):
    contact: bool = setting(True, "", "Touching a wall, a vehicle or an obstacle fails the run")
    origin: OriginParams = group(OriginParams, "Where the map's origin lies, for GNSS")


@attr.define
class StartParams:
    x: float | None = setting(
        None, "m", "East; by default that of its path's start, else 0", low=-1e9, high=1e9
    )
    y: float | None = setting(
        None, "m", "North; by default that of its path's start, else 0", low=-1e9, high=1e9
    )
    yaw: float | None = setting(
        None,
        "rad",
        "Anticlockwise from east; by default along its path, else 0",
        low=-1e3,
        high=1e3,
    )
    speed: float = setting(0.0, "m/s", "Negative starts in reverse", low=-200, high=200)


@attr.define
class VehicleEntry(CarParams):
    start: StartParams = group(StartParams, "Where base_link starts, and how fast")
    commands: CommandParams = group(CommandParams, "How the plant takes commands")
    driver: DriverParams | None = setting(
        None, "", "Without one, a formation or your own node commands the vehicle"
    )
    hardware: HardwareSettings | None = setting(None, "", "A board on a serial port")
    interface: InterfaceParams | None = setting(
        None, "", "The names that other people's nodes expect: a bundled name, a file, or the keys"
    )
    wheel_odometry: WheelOdometryParams = group(WheelOdometryParams, "Behind `wheel/odom`")

    def check(self) -> None:
        super().check()
        if self.hardware and self.model.by_sides:
            self._check_board_for_sides(self.hardware)
        if not (self.hardware and self.hardware.mode == "actuator"):
            return
        for name in {"azimuth", "elevation"}.intersection(self.hardware.channels):
            if not self.turret:
                raise SettingError("hardware.channels", f"has '{name}', which needs a `turret`")
        if self.turret and "azimuth" in self.hardware.channels:
            for key in ("azimuth_min", "azimuth_max"):
                end = getattr(self.turret.travel, key)
                if end is not None and not fits(Calibration(self.hardware.azimuth).to_board(end)):
                    problem = "is beyond the wire's ±3.2767; shift it with hardware.azimuth.centre"
                    raise SettingError(f"turret.travel.{key}", problem, end)

    @staticmethod
    def _check_board_for_sides(board: HardwareSettings) -> None:
        lacks = "has no meaning for a vehicle with no steered axle"
        if board.mode == "actuator" and (
            real := [name for name in board.channels if name in ("steer", "throttle")]
        ):
            raise SettingError("hardware.channels", f"'{real[0]}' {lacks}; use `mode: controller`")
        steers = board.protocol == "vesc" or (board.protocol == "vdsim" and not board.outputs)
        if board.mode == "controller" and steers:
            problem = f"sends `steer`, which {lacks}; name `outputs`, or describe the link"
            raise SettingError("hardware.protocol", problem, board.protocol)


@attr.define
class RosParams:
    clock: bool = setting(True, "", "Publish /clock")
    clock_rate_hz: float = setting(100.0, "Hz", "Of /clock, in simulated time", above=0, high=1e4)
    tf: bool = setting(True, "", "Publish the transforms from `map` to `base_link`")
    detail_rate_hz: float = setting(
        20.0, "Hz", "Of markers, and of wheel and drivetrain state", above=0, high=1e4
    )
    real_time_factor: float = setting(
        1.0, "", "Pace of `vdsim up`, out of lockstep", low=0.01, high=1e3
    )
    virtual_time: bool = setting(
        False, "", "Put every process on one simulated clock, so that any stack repeats"
    )
    start_timeout_s: float = setting(
        60.0, "s", "Wall time allowed for nodes to appear", above=0, high=1e6
    )
    answer_timeout_s: float = setting(
        10.0,
        "s",
        "Wall time allowed for a lockstep answer, or at one virtual instant",
        above=0,
        high=1e6,
    )
    record: list[str] = setting([], "", "Your own topics, which a recording then holds too")

    def check(self) -> None:
        if len(self.record) > _MOST_RECORDED:
            raise SettingError("record", f"can list at most {_MOST_RECORDED} topics")
        for name in self.record:
            check_ros_name("record", name)


@attr.define
class Scenario(TimingParams):
    schema: Literal["scenario_v1"] = setting("scenario_v1", "", "The format of this file")
    duration_s: float | None = setting(
        None, "s", "By default, until every driver and formation is done", above=0, high=1e7
    )
    stop_when_done: bool | None = setting(
        None,
        "",
        "End once all are done; by default if there is no duration, or a driver has `laps`",
    )
    fail_fast: bool | None = setting(
        None,
        "",
        "End soon after a check has failed for good; by default if there is no duration and no live page",
    )
    seed: int = setting(0, "", "Of every random stream", low=0, high=2**63)
    world: WorldParams = group(WorldParams, "Road, wind, obstacles, map and track")
    vehicles: dict[str, VehicleEntry] = setting({}, "", "By name; at least one is required")
    targets: dict[str, TargetParams] = setting({}, "", "Simulated targets, by name")
    formations: dict[str, FormationParams] = setting({}, "", "By name")
    controllers: dict[str, ControllerParams] = setting({}, "", "Your own nodes, by name")
    faults: list[FaultParams] = setting([], "", "Things that go wrong at set times")
    actors: dict[str, ActorParams] = setting({}, "", "Other road users, by name")
    parameters: dict[str, Any] = setting(
        {}, "", "Values by name, for which `${name}` stands anywhere"
    )
    cases: Any = setting(None, "", "The values of the parameters that `vdsim test` runs")
    steps: list[StepParams] = setting([], "", "What happens, in order")
    sabotage: SabotageParams | None = setting(None, "", "How `vdsim audit` spoils the controller")
    checks: list[CheckParams] = setting([], "", "What the run must meet")
    ros: RosParams = group(RosParams, "Only for runs as ROS nodes")

    def check(self) -> None:
        super().check()
        if not self.vehicles:
            raise SettingError("vehicles", "is required, with at least one vehicle")
        for key in ("vehicles", "targets", "formations", "controllers", "actors"):
            with under_key(key):
                for name in getattr(self, key):
                    check_name(name)
        for name, vehicle in self.vehicles.items():
            if name in _RESERVED:
                raise SettingError(
                    f"vehicles.{name}", "this name is taken by the simulator's own topics"
                )
            target = vehicle.turret.target if vehicle.turret else None
            if target is not None and target not in self.targets:
                problem = f"is not in `targets`; {suggest(target, self.targets)}"
                raise SettingError(f"vehicles.{name}.turret.target", problem, target)
        for index, fault in enumerate(self.faults):
            with under_key(f"faults.{index}"):
                self.check_fault(fault)
        for name, controller in self.controllers.items():
            with under_key(f"controllers.{name}"):
                self._check_controller(name, controller)
        self._check_answers()
        self._check_goals()

    def vehicle_named(self, name: str | None) -> str:
        """The name itself, or that of the only vehicle."""
        if name is None and len(self.vehicles) == 1:
            return next(iter(self.vehicles))
        if name not in self.vehicles:
            raise SettingError(
                "vehicle", f"must name a vehicle; {suggest(name, self.vehicles)}", name
            )
        return name

    def left_to_others(self) -> list[str]:
        """The vehicles whose speed no path driver or formation commands, and that are not parked."""
        planned = {name for formation in self.formations.values() for name in formation.members}
        found = []
        for name, entry in self.vehicles.items():
            on_board = entry.hardware and entry.hardware.drives
            on_path = entry.driver and entry.driver.commands is None and not on_board
            if not (name in planned or on_path or entry.commands.await_node is False):
                found.append(name)
        return found

    def may_be_board(self, name: str) -> bool:
        """Whether this controller's vehicle has a terminal, behind which it may be the program."""
        entry = self.vehicles.get(self.controllers[name].vehicle or "")
        return bool(entry and entry.hardware and entry.hardware.port.startswith(PTY))

    def commanders(self) -> dict[str, ControllerParams]:
        """The controllers that command on topics: no observer, and no program that drives as a board."""
        every = self.controllers.items()
        return {name: own for name, own in every if own.role == "drive" and not self.is_board(name)}

    def programs(self) -> dict[str, ControllerParams]:
        """The controllers that are processes, and not functions or FMUs."""
        return {name: own for name, own in self.controllers.items() if not own.is_in_process}

    def assisted(self) -> dict[str, str]:
        """The name of each vehicle that has an assist, with that of the assist."""
        found = {str(c.vehicle): name for name, c in self.controllers.items() if c.role == "assist"}
        links = ((name, entry.hardware) for name, entry in self.vehicles.items())
        return found | {name: f"{name} board" for name, link in links if link and link.assists}

    def is_board(self, name: str) -> bool:
        """Whether this controller is the program behind the terminal of a board that commands."""
        own = self.controllers[name]
        link = self.vehicles[own.vehicle].hardware if own.vehicle else None
        if not (link and own.command and self.may_be_board(name)):
            return False
        if link.assists:
            return own.role == "assist" or own.names("port")
        return link.drives and own.role == "drive" and not own.answers

    def scripted(self) -> set[str]:
        """The vehicles and actors that a step commands."""
        return {name for step in self.steps for name in step.command}

    def plan_topics(self) -> dict[str, str]:
        """The name of each vehicle that a step sends to a goal, with the topic of its Nav2's plans."""
        return {str(s.goal.vehicle): s.goal.ros_name(PLAN) for s in self.steps if s.goal}

    @property
    def is_ended_by_a_step(self) -> bool:
        return any(step.end for step in self.steps[-1:])

    def ticks(self, seconds: float) -> int:
        """A period in ticks, at least one."""
        return max(round(seconds / self.control_dt), 1)

    def read_faults(self, text: object) -> list[FaultParams]:
        """More faults for this scenario, from a list in YAML."""
        given = parse_yaml(text, "the faults") or [] if isinstance(text, str) else None
        if not isinstance(given, list) or len(given) > LIMITS["faults"]:
            raise SettingError("", f"must be a list of up to {LIMITS['faults']} faults", text)
        faults = []
        for index, item in enumerate(given):
            with under_key(str(index)):
                faults.append(load(FaultParams, item))
                self.check_fault(faults[-1])
        return faults

    def check_fault(self, fault: FaultParams) -> None:
        if fault.type != "friction":
            fault.vehicle = self.vehicle_named(fault.vehicle)
            fault.check_sensor(self.vehicles[fault.vehicle])
            hardware = self.vehicles[fault.vehicle].hardware
            if fault.type.startswith("link") and not hardware:
                raise SettingError("type", f"needs `hardware` on {fault.vehicle}", fault.type)
            if hardware and fault.channel in hardware.measured():
                raise SettingError("channel", "is real hardware, and has no model", fault.channel)

    def _check_controller(self, name: str, controller: ControllerParams) -> None:
        named = controller.vehicle or controller.names("namespace") or controller.names("port")
        if controller.role != "observe" or named or len(self.vehicles) == 1:
            controller.vehicle = self.vehicle_named(controller.vehicle)
        if name in _RESERVED:
            raise SettingError("", "this name is taken by one of the simulator's own nodes")
        known, answers = (*NAMES, *POSITIONS, "path"), controller.answers
        if answers and answers not in known and not answers.endswith(("_wheel", "_brake")):
            raise SettingError("answers", f"is not a command; {suggest(answers, known)}", answers)
        period, timer = controller.period_s, (controller.reads or "").lstrip("/") == "clock"
        for key in ("warm_up", "settle_s") if not controller.reads else ():
            if getattr(controller, key):
                raise SettingError(key, "has a meaning only with `reads`", getattr(controller, key))
        if timer and not (period and self.ros.clock):
            raise SettingError("reads", "needs the timer's `period_s`, and `ros.clock`", "clock")
        if period and not timer and abs(self.ticks(period) * self.control_dt - period) > 1e-9:
            raise SettingError(
                "period_s", f"must be a multiple of control_dt, {self.control_dt:g}", period
            )

    def _check_goals(self) -> None:
        """A run with goals and no duration ends after its steps."""
        goals = {number: step.goal for number, step in enumerate(self.steps) if step.goal}
        vehicles: dict[str, str] = {}
        namespaces: dict[str, str] = {}
        for number, goal in goals.items():
            with under_key(f"steps.{number}.goal"):
                goal.vehicle = name = self.vehicle_named(goal.vehicle)
                if (
                    vehicles.setdefault(goal.namespace, name) != name
                    or namespaces.setdefault(name, goal.namespace) != goal.namespace
                ):
                    problem = "must be one for each vehicle, and the same in all of its goals"
                    raise SettingError("namespace", problem, goal.namespace)
        if goals and not (self.duration_s or any(step.end for step in self.steps)):
            self.steps = [*self.steps, StepParams(end=True)]

    def _check_answers(self) -> None:
        for (other, earlier), (name, later) in itertools.combinations(self.commanders().items(), 2):
            names = (earlier.answers, later.answers)
            if earlier.vehicle == later.vehicle and (None in names or names[0] == names[1]):
                problem = f"must tell it from '{other}': give each its own"
                raise SettingError(f"controllers.{name}.answers", problem)
