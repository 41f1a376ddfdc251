"""One tick of one car: held command, cascade, network, actuators, dynamics, sensors.

`run` is the only entry. TICK does everything in one call. A car with a user's Python stage goes
through the same stages a phase at a time, so that Python can act between ACTUATE and ADVANCE.
"""

from typing import Annotated

from vdsim_ros.actuators.chain import Channel, ChannelState, feed, respond, rest_at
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
from vdsim_ros.sensors.model import Sensors, SensorStates, sense
from vdsim_ros.vehicle import readout
from vdsim_ros.vehicle.dynamics import advance, settle
from vdsim_ros.vehicle.powertrain.gearbox import shift
from vdsim_ros.vehicle.records import Chassis, Controls, Motion
from vdsim_ros.vehicle.settings import MAX_WHEELS
from vdsim_ros.world.road import Road

TICK, START, BEGIN, ACTUATE, ADVANCE, FINISH, CONTACTS = range(7)
STEER, THROTTLE, BRAKE, AZIMUTH, ELEVATION = range(len(CHANNELS))


class Model(Record):
    substeps: int
    sensing: int
    cascade: Cascade
    network: Network
    channels: Annotated[list[Channel], len(CHANNELS)]
    sensors: Sensors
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


class State(Record):
    tick: int
    command: Command
    hardware: Hardware
    sent: Demand
    demand: Demand
    controls: Controls
    frame: readout.Frame
    summary: readout.Summary
    center: readout.Center
    tires: Annotated[list[readout.Tire], MAX_WHEELS]
    contacts: Annotated[list[readout.Contact], MAX_WHEELS]
    torques: WheelCommands
    cascade: CascadeState
    motion: Motion
    sensors: SensorStates
    channels: Annotated[list[ChannelState], len(CHANNELS)]
    network: NetworkState


@stage
def run(
    roads: list[Road],
    models: list[Model],
    states: list[State],
    first: int,
    last: int,
    phase: int,
    substep: int,
) -> None:
    """One phase for cars `first` up to, but without, `last`."""
    road, whole = roads[0], phase == TICK
    for car in range(first, last):
        model, state = models[car], states[car]
        if phase == START:
            _start(road, model, state)
        if whole or phase == BEGIN:
            _begin(model, state)
        if whole or phase in (ACTUATE, ADVANCE):
            for index in range(substep, model.substeps if whole else substep + 1):
                if phase != ADVANCE:
                    _actuate(model, state, index)
                if phase != ACTUATE:
                    _deliver(model, state)
                    advance(road, model.chassis, state.motion, state.controls)
        if whole or phase == FINISH:
            state.tick += 1
        if whole or phase in (START, FINISH):
            _observe(road, model, state)
        if phase == CONTACTS:
            for index in range(model.chassis.corner_count):
                readout.read_contact(
                    road, model.chassis, state.motion, index, state.contacts[index]
                )


@stage
def _start(road: Road, model: Model, state: State) -> None:
    settle(road, model.chassis, state.motion)
    default_splits(state.cascade, model.chassis)
    state.cascade.last_speed = state.motion.vx
    state.command.gear = state.demand.gear = state.motion.drive.gear
    rest_at(state.channels[AZIMUTH], state.demand.azimuth)
    rest_at(state.channels[ELEVATION], state.demand.elevation)


@stage
def _begin(model: Model, state: State) -> None:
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
def _feed(model: Model, state: State, index: int, wanted: float, measured: float) -> None:
    feed(model.channels[index], state.channels[index], state.tick, wanted)
    if state.hardware.mask >> index & 1:
        state.channels[index].output = measured


@stage
def _actuate(model: Model, state: State, substep: int) -> None:
    for index in range(ELEVATION + 1):
        channel = model.channels[index]
        if (channel.active or substep == 0) and not state.hardware.mask >> index & 1:
            respond(channel, state.channels[index], state.tick, substep, state.motion.vx)


@stage
def _deliver(model: Model, state: State) -> None:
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
def _observe(road: Road, model: Model, state: State) -> None:
    chassis, motion = model.chassis, state.motion
    readout.read_body(road, chassis, motion, state.controls, state.frame, state.summary)
    readout.read_center(road, chassis, motion, state.summary, state.center)
    for index in range(chassis.corner_count):
        readout.read_tire(chassis, motion, index, state.tires[index])
    if model.sensing:
        turret = (state.channels[AZIMUTH].output, state.channels[ELEVATION].output)
        sense(
            road,
            chassis,
            motion,
            state.frame,
            state.summary,
            turret,
            model.sensors,
            state.sensors,
            state.tick,
        )
