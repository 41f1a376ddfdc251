"""The stages that move one car: its command, and in each substep its actuators and its dynamics."""

from vdsim_ros.actuators.chain import ChannelModel, feed, respond, rest_at
from vdsim_ros.actuators.settings import CHANNELS
from vdsim_ros.actuators.wheels import WheelChain
from vdsim_ros.control.cascade import TORQUES, WHEEL_TORQUES, default_splits, lower
from vdsim_ros.control.network import transmit
from vdsim_ros.control.sides import lower_to_sides
from vdsim_ros.core.geometry import clamp
from vdsim_ros.engine import wheel_actuators
from vdsim_ros.engine.records import CarModel, CarState
from vdsim_ros.engine.wheel_actuators import most_of
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.vehicle.detail import dynamics as detailed
from vdsim_ros.vehicle.detail.free_body import lie_still
from vdsim_ros.vehicle.detail.records import DetailModel
from vdsim_ros.vehicle.detail.slope import follow_slope, put_on_ground
from vdsim_ros.vehicle.dynamics import advance, settle
from vdsim_ros.vehicle.powertrain.direct import draw_torques
from vdsim_ros.vehicle.powertrain.gearbox import shift
from vdsim_ros.vehicle.records import SPRUNG, WHEEL_SPEEDS
from vdsim_ros.world.ground.road import Road
from vdsim_ros.world.ground.terrain import Landscape

ACTUATE, FIND_SLIPS, ADVANCE = 1, 2, 4
"""The parts of a substep, as bits. Users' classes can act between them."""
STEER, THROTTLE, BRAKE, AZIMUTH, ELEVATION = range(len(CHANNELS))


@jittable
def start(road: Road, model: CarModel, state: CarState) -> None:
    """Complete a state that has only a pose and velocities."""
    settle(road, state.plane if state.plane.own else road.plane, model.chassis, state.motion)
    default_splits(state.cascade, model.chassis)
    state.cascade.last_speed, state.demand.gear = state.motion.vx, state.motion.drive.gear
    state.command.gear = state.demand.gear or 1
    state.cascade.speed_goal, state.cascade.turn_goal = state.motion.vx, state.motion.yaw_rate
    if model.chassis.sides.top_speed:  # until the network brings the first demand
        state.demand.direct = WHEEL_SPEEDS
    state.command.azimuth, state.command.elevation = state.demand.azimuth, state.demand.elevation
    rest_at(state.channels[AZIMUTH], state.demand.azimuth)
    rest_at(state.channels[ELEVATION], state.demand.elevation)


@jittable
def start_details(
    road: Road,
    land: Landscape,
    heights: list[float],
    model: CarModel,
    detail: DetailModel,
    state: CarState,
    behind: float,
) -> None:
    """`state` has the place of the point `behind` the centre of mass."""
    chassis, own = model.chassis, state.detail
    detailed.start(chassis, detail, own)
    if land.heights.columns or model.free_body:
        put_on_ground(road, land, heights, chassis, detail, state.plane, state.motion, own, behind)


@jittable
def command(
    model: CarModel, state: CarState, models: list[ChannelModel], chains: list[WheelChain]
) -> None:
    """Lower the held command to demands, send them over the network, and feed the actuators."""
    motion, demand, given = state.motion, state.demand, state.hardware
    by_sides = model.chassis.sides.top_speed != 0
    mode = state.command.forward_mode
    by_wheel = mode == WHEEL_TORQUES or (mode == TORQUES and state.command.forward < 0)
    if not state.by_wheel and (by_wheel or by_sides or model.wheels_differ):
        wheel_actuators.wake_wheels(model, state, chains)
    newest = state.network.newest
    lower(
        model.cascade,
        state.cascade,
        model.chassis,
        motion,
        state.command,
        state.torques,
        state.sent,
    )
    if by_sides and state.sent.direct:
        state.cascade.speed_goal, state.cascade.turn_goal = motion.vx, motion.yaw_rate
    elif by_sides:
        lower_to_sides(
            model.cascade, state.cascade, model.chassis, motion, state.command, state.sent
        )
    transmit(model.network, state.network, state.tick, state.sent, demand)
    shift(model.chassis, motion, demand.gear, state.controls.throttle, model.cascade.dt)
    _feed(model, state, STEER, demand.steer, given.steer)
    _feed(model, state, THROTTLE, demand.throttle, given.throttle)
    _feed(model, state, BRAKE, demand.brake, given.brake)
    _feed(model, state, AZIMUTH, demand.azimuth, given.azimuth)
    _feed(model, state, ELEVATION, demand.elevation, given.elevation)
    if state.by_wheel:
        if state.sent.direct in (0, WHEEL_SPEEDS):
            default_splits(state.cascade, model.chassis)
        arrived = state.network.newest - 1 if state.network.newest != newest else -1
        wheel_actuators.feed_wheels(model, state, models, chains, arrived)
    state.controls.handbrake = demand.handbrake
    state.controls.direct = 0 if given.halt else demand.direct


@jittable
def plain_substep(road: Road, model: CarModel, state: CarState) -> None:
    """The quick branch, for a vehicle on a plane with the default tyre and an engine."""
    if state.controls.direct:
        draw_torques(model.chassis, state.motion, not model.ideal_drive)
    advance(road, model.chassis, state.motion, state.controls)


@jittable
def detailed_substep(
    road: Road,
    land: Landscape,
    heights: list[float],
    model: CarModel,
    detail: DetailModel,
    state: CarState,
    step: int,
    parts: int,
) -> None:
    chassis, motion, own = model.chassis, state.motion, state.detail
    plane = state.plane if state.plane.own else road.plane
    if parts & FIND_SLIPS:
        if state.controls.direct and not detail.electric.count:  # motors keep their own limits
            draw_torques(chassis, motion, not (model.ideal_drive or detail.user_drivetrain))
        if step == 0:
            own.electric.battery.peak_power = 0.0
        steer = state.controls.steer
        detailed.find_slips(road, land, heights, chassis, detail, plane, motion, own, steer)
    if parts & ADVANCE:
        if own.tipped:
            lie_still(chassis, plane, motion, own)
        else:
            detailed.advance(road, chassis, detail, plane, motion, own, state.controls)
        if land.heights.columns and chassis.level != SPRUNG:
            follow_slope(road, land, heights, chassis, detail, plane, motion, own)


@jittable
def _feed(model: CarModel, state: CarState, index: int, wanted: float, measured: float) -> None:
    feed(model.channels[index], state.channels[index], state.tick, wanted)
    if state.hardware.mask >> index & 1:
        state.channels[index].output = measured


@jittable
def actuate(model: CarModel, state: CarState, substep: int) -> None:
    """One substep of each actuator channel that is simulated, and whose work the wheels' chains do not do."""
    skipped = state.hardware.mask | state.by_wheel * (1 << THROTTLE | 1 << BRAKE)
    for index in range(ELEVATION + 1):
        channel = model.channels[index]
        if (channel.active or substep == 0) and not skipped >> index & 1:
            respond(channel, state.channels[index], state.tick, substep, state.motion.vx)


@jittable
def set_controls(model: CarModel, state: CarState) -> None:
    """Hand the channels' outputs to the vehicle."""
    controls, limit = state.controls, model.chassis.max_steer
    throttle, brake = state.channels[THROTTLE].output, state.channels[BRAKE].output
    if state.hardware.halt:
        throttle, brake = 0.0, 1.0
    controls.steer = clamp(state.channels[STEER].output, -limit, limit)
    controls.throttle, controls.brake = clamp(throttle, 0.0, 1.0), clamp(brake, 0.0, 1.0)
    if controls.direct and not state.by_wheel:
        drive, hold = most_of(model, state, THROTTLE), most_of(model, state, BRAKE)
        for index in range(model.chassis.wheel_count):
            split, wheel = state.cascade.splits[index], state.motion.wheels[index]
            wheel.motor_torque = drive * model.cascade.drive_reference * split.drive
            wheel.brake_torque = hold * model.cascade.brake_reference * split.brake
