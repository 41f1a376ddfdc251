"""The physics of a tick, as a list of stages: command, actuate, advance, and then observe.

`run` is the only entry, and its `task` says how much to do. TICK does everything in one call. MOVE
and OBSERVE are its two halves, between which a stage across cars can act, such as collisions.
COMMAND, ACTUATE and ADVANCE are the parts of MOVE, between which a user's Python stage can act.
"""

from typing import Annotated

from vdsim_ros.actuators.chain import ChannelModel, ChannelState, feed, respond, rest_at
from vdsim_ros.actuators.settings import CHANNELS
from vdsim_ros.control.cascade import (
    Cascade,
    CascadeState,
    Command,
    Demand,
    WheelCommands,
    default_splits,
    lower,
)
from vdsim_ros.control.network import Network, NetworkState, transmit
from vdsim_ros.core.geometry import clamp
from vdsim_ros.core.jit import stage
from vdsim_ros.core.records import Record
from vdsim_ros.sensors.model import SensorModels, SensorStates, sense
from vdsim_ros.vehicle import readout
from vdsim_ros.vehicle.dynamics import advance, settle
from vdsim_ros.vehicle.powertrain.gearbox import shift
from vdsim_ros.vehicle.records import Chassis, Controls, Motion
from vdsim_ros.vehicle.settings import MAX_WHEELS
from vdsim_ros.world.road import Plane, Road

TICK, MOVE, OBSERVE, COMMAND, ACTUATE, ADVANCE, START, READ_CONTACTS = range(8)
STEER, THROTTLE, BRAKE, AZIMUTH, ELEVATION = range(len(CHANNELS))


class CarModel(Record):
    """Everything about a car that its settings fix."""

    substeps: int
    sensing: int
    detailed: int  # its substeps are those of `detail_kernel`
    cascade: Cascade
    network: Network
    channels: Annotated[list[ChannelModel], len(CHANNELS)]
    sensors: SensorModels
    chassis: Chassis


class Hardware(Record):
    """Measured positions, which replace the chains of the channels whose bit is in `mask`."""

    mask: int
    halt: int  # no fresh feedback: throttle off and brakes on, past every chain
    steer: float
    throttle: float
    brake: float
    azimuth: float
    elevation: float


class CarState(Record):
    """Everything about a car that changes. A snapshot stores each field under its name."""

    tick: int
    command: Command
    hardware: Hardware
    sent: Demand
    demand: Demand
    controls: Controls
    frame: readout.BodyState
    summary: readout.Summary
    center: readout.Center
    tires: Annotated[list[readout.Tire], MAX_WHEELS]
    contacts: Annotated[list[readout.Contact], MAX_WHEELS]
    torques: WheelCommands
    cascade: CascadeState
    motion: Motion
    plane: Plane
    sensors: SensorStates
    channels: Annotated[list[ChannelState], len(CHANNELS)]
    network: NetworkState


@stage
def run(
    roads: list[Road],
    models: list[CarModel],
    states: list[CarState],
    first: int,
    last: int,
    task: int,
    substep: int,
) -> None:
    """One task for cars `first` up to, but without, `last`. ACTUATE takes a `substep`.

    There is one road for all, or one for each car.
    """
    for car in range(first, last):
        road, model, state = roads[car % len(roads)], models[car], states[car]
        if task == TICK:
            _move(road, model, state)
            _observe(road, model, state)
        elif task == MOVE:
            _move(road, model, state)
        elif task == OBSERVE:
            _observe(road, model, state)
        elif task == COMMAND:
            _command(model, state)
        elif task == ACTUATE:
            actuate(model, state, substep)
        elif task == ADVANCE:
            _advance(road, model, state, substep)
        elif task == START:
            _start(road, model, state)
            _observe(road, model, state)
        elif task == READ_CONTACTS:
            _read_contacts(road, model, state)


@stage
def _move(road: Road, model: CarModel, state: CarState) -> None:
    _command(model, state)
    for substep in range(0 if model.detailed else model.substeps):
        actuate(model, state, substep)
        _advance(road, model, state, substep)


@stage
def _start(road: Road, model: CarModel, state: CarState) -> None:
    settle(road, state.plane if state.plane.own else road.plane, model.chassis, state.motion)
    default_splits(state.cascade, model.chassis)
    state.cascade.last_speed = state.motion.vx
    state.command.gear = state.demand.gear = state.motion.drive.gear
    rest_at(state.channels[AZIMUTH], state.demand.azimuth)
    rest_at(state.channels[ELEVATION], state.demand.elevation)


@stage
def _command(model: CarModel, state: CarState) -> None:
    """Lower the held command to demands, send them over the network, and feed the actuators."""
    motion, demand = state.motion, state.demand
    lower(
        model.cascade,
        state.cascade,
        model.chassis,
        motion,
        state.command,
        state.torques,
        state.sent,
    )
    transmit(model.network, state.network, state.tick, state.sent, demand)
    shift(model.chassis, motion, demand.gear, state.controls.throttle, model.cascade.dt)
    given = state.hardware
    _feed(model, state, STEER, demand.steer, given.steer)
    _feed(model, state, THROTTLE, demand.throttle, given.throttle)
    _feed(model, state, BRAKE, demand.brake, given.brake)
    _feed(model, state, AZIMUTH, demand.azimuth, given.azimuth)
    _feed(model, state, ELEVATION, demand.elevation, given.elevation)
    state.controls.handbrake = demand.handbrake
    state.controls.direct = 0 if given.halt else demand.direct


@stage
def _feed(model: CarModel, state: CarState, index: int, wanted: float, measured: float) -> None:
    feed(model.channels[index], state.channels[index], state.tick, wanted)
    if state.hardware.mask >> index & 1:
        state.channels[index].output = measured


@stage
def actuate(model: CarModel, state: CarState, substep: int) -> None:
    """One substep of each actuator channel that is simulated."""
    for index in range(ELEVATION + 1):
        channel = model.channels[index]
        if (channel.active or substep == 0) and not state.hardware.mask >> index & 1:
            respond(channel, state.channels[index], state.tick, substep, state.motion.vx)


@stage
def _advance(road: Road, model: CarModel, state: CarState, substep: int) -> None:
    """One substep of the vehicle's dynamics. The last one completes the tick."""
    set_controls(model, state)
    advance(road, model.chassis, state.motion, state.controls)
    if substep == model.substeps - 1:
        state.tick += 1


@stage
def set_controls(model: CarModel, state: CarState) -> None:
    """Hand the channels' outputs to the vehicle."""
    controls, limit = state.controls, model.chassis.max_steer
    throttle, brake = state.channels[THROTTLE].output, state.channels[BRAKE].output
    if state.hardware.halt:
        throttle, brake = 0.0, 1.0
    controls.steer = clamp(state.channels[STEER].output, -limit, limit)
    controls.throttle, controls.brake = clamp(throttle, 0.0, 1.0), clamp(brake, 0.0, 1.0)
    if controls.direct:  # an ideal channel lets torques past their reference
        drive = controls.throttle if model.channels[THROTTLE].active else max(throttle, 0.0)
        hold = controls.brake if model.channels[BRAKE].active else max(brake, 0.0)
        for index in range(model.chassis.wheel_count):
            split, wheel = state.cascade.splits[index], state.motion.wheels[index]
            wheel.motor_torque = drive * model.cascade.drive_reference * split.drive + split.regen
            wheel.brake_torque = hold * model.cascade.brake_reference * split.brake


@stage
def _observe(road: Road, model: CarModel, state: CarState) -> None:
    """Work out the true outputs, and sample the sensors."""
    chassis, motion = model.chassis, state.motion
    plane = state.plane if state.plane.own else road.plane
    readout.read_body(plane, chassis, motion, state.controls, state.frame, state.summary)
    readout.read_center(plane, chassis, motion, state.summary, state.center)
    for index in range(chassis.corner_count):
        readout.read_tire(chassis, motion, index, state.tires[index])
    if model.sensing:
        encoders = (state.channels[AZIMUTH].output, state.channels[ELEVATION].output)
        sense(
            plane,
            chassis,
            motion,
            state.frame,
            state.summary,
            encoders,
            model.sensors,
            state.sensors,
            state.tick,
        )


@stage
def _read_contacts(road: Road, model: CarModel, state: CarState) -> None:
    plane = state.plane if state.plane.own else road.plane
    for index in range(model.chassis.corner_count):
        readout.read_contact(road, plane, model.chassis, state.motion, index, state.contacts[index])
