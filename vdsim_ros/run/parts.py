"""The parts that a scenario needs beside the plant, in the order in which they step."""

from vdsim_ros.actuators.user import UserStage
from vdsim_ros.checks.monitor import Monitor
from vdsim_ros.control.drivers import PathDriver, TableDriver
from vdsim_ros.control.follower import PathFollower
from vdsim_ros.control.orders import NAMES, axis_of, torque_names
from vdsim_ros.core.errors import SettingError, in_file, under_key
from vdsim_ros.core.part import Part
from vdsim_ros.link.bridge import Bridge
from vdsim_ros.plant.gaps import LATERAL, LONGITUDINAL, axes_of, timeouts_of
from vdsim_ros.plant.signals import Signals
from vdsim_ros.scenario.setup import Setup, Vehicle


def make_parts(
    setup: Setup, *, real_time: bool, endless: bool, arm: bool = False
) -> tuple[list[Part], Monitor]:
    """The parts that answer the plant, and the monitor, which steps after them. Opens nothing."""
    parts: list[Part] = []
    with in_file(setup.source):
        for name, vehicle in setup.vehicles.items():
            with under_key(f"vehicles.{name}"):
                parts += _parts_of(setup, vehicle, real_time, arm)
        _check_wire_faults(setup, parts)
        if setup.scenario.formations:
            from vdsim_ros.run.formations import formation_parts

            parts += formation_parts(setup)
        return parts, Monitor(setup, endless=endless)


def _check_wire_faults(setup: Setup, parts: list[Part]) -> None:
    faults = {f"faults.{n}": fault for n, fault in enumerate(setup.scenario.faults)}
    faults |= {f"steps.{n}.fault": s.fault for n, s in enumerate(setup.scenario.steps) if s.fault}
    bridges = {part.name: part for part in parts if isinstance(part, Bridge)}
    for key, fault in faults.items():
        if fault.message or fault.field:
            with under_key(key):
                bridges[f"{fault.vehicle}/bridge"].check_fault(fault.on_wire(0))


def _refuse_overruled_board(setup: Setup, vehicle: Vehicle) -> None:
    """A controller wins its axes from a board, which with none left would only seem to be tested."""
    link, every = vehicle.entry.hardware, setup.scenario.commanders()
    rivals = {name: own for name, own in every.items() if own.vehicle == vehicle.name}
    if not (link and link.drives and rivals):
        return
    taken = {axis for own in rivals.values() for axis in axes_of(own)}
    names = (*NAMES, *torque_names(vehicle.layout.wheel_joints))
    axes = {axis_of(name) for name in names if link.may_command(name)} & {LATERAL, LONGITUDINAL}
    if axes and axes <= taken:
        problem = f"would never drive, since its axes belong to {' and '.join(rivals)}"
        raise SettingError("", f"{problem}; leave it one with `answers`, or use `role: assist`")


def needs_ros(setup: Setup) -> str:
    """The first of its steps or signals that only a ROS stack has, or nothing."""
    for number, step in enumerate(setup.scenario.steps):
        if step.by_ros:
            return f"steps.{number}.{step.by_ros}"
    with in_file(setup.source):
        return next((f"topic('{topic}')" for topic, _ in Signals(setup).heard), "")


def refuse_what_needs_ros(setup: Setup) -> None:
    if key := needs_ros(setup):
        with in_file(setup.source):
            raise SettingError(key, "needs ROS nodes: use `vdsim up --virtual-time`, or `vdsim up`")


def check_user_stages(setup: Setup) -> None:
    """Import and create each one, so that a fault in it names its key."""
    setup.allow_code()
    for name, vehicle in setup.vehicles.items():
        if vehicle.detailed:
            from vdsim_ros.vehicle.detail.build import build_detail
            from vdsim_ros.vehicle.detail.user import create_parts

            with in_file(setup.source), under_key(f"vehicles.{vehicle.name}.model"):
                build_detail(vehicle.entry.model, vehicle.chassis, vehicle.free_body)
                create_parts(vehicle.entry.model, vehicle.layout)
        for channel, user in vehicle.user_stages().items():
            with in_file(setup.source), under_key(f"vehicles.{name}.actuator.{channel}"):
                UserStage(channel, user)


def check_fmus(setup: Setup) -> None:
    """Hold each FMU's description against its controller's settings. It runs none of their code."""
    for name, controller in setup.scenario.controllers.items():
        if controller.fmu:
            from vdsim_ros.run.fmu.controller import connect

            connect(setup, name)


def follower_of(vehicle: Vehicle) -> PathFollower | None:
    if not (vehicle.path and (driver := vehicle.entry.driver)):
        return None
    handling = vehicle.entry.model.handling
    return PathFollower(vehicle.path, driver.speed, vehicle.laps, vehicle.layout, handling)


def _parts_of(setup: Setup, vehicle: Vehicle, real_time: bool, arm: bool) -> list[Part]:
    scenario, entry, name = setup.scenario, vehicle.entry, vehicle.name
    parts: list[Part] = []
    follower = follower_of(vehicle)
    if entry.driver and not (entry.hardware and entry.hardware.drives):
        if follower:
            parts.append(PathDriver(name, follower, entry.driver.reaction_time_s))
        elif vehicle.table:
            parts.append(TableDriver(name, vehicle.table, entry.driver.reaction_time_s))
    elif vehicle.table:
        raise SettingError("driver.commands", "cannot be played while a board drives the vehicle")
    if entry.hardware:
        starts_code = any(own.is_in_process for own in scenario.controllers.values())
        with under_key("hardware"):
            _refuse_overruled_board(setup, vehicle)
            if entry.hardware.port != "emulated" and scenario.ros.real_time_factor != 1:
                raise SettingError(
                    "port", "needs ros.real_time_factor to be 1", entry.hardware.port
                )
            parts.append(
                Bridge(
                    name,
                    entry.hardware,
                    control_dt=scenario.control_dt,
                    seed=scenario.seed,
                    real_time=real_time and scenario.ros.real_time_factor == 1,
                    arm=arm,
                    reference=follower if entry.hardware.drives else None,
                    layout=vehicle.layout,
                    detectors=list(entry.object_detectors),
                    assist_timeout_s=timeouts_of(scenario, name).assist_timeout_s,
                    slow_start=starts_code and not scenario.ros.virtual_time,
                )
            )
    for equipment in entry.equipment().values():
        parts += equipment.parts(name, scenario.control_dt)
    return parts
