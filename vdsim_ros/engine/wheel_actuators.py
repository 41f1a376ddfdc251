"""The stages that run each wheel's own brake and drive, in the place of the two pedal channels.

A car's `chains`, and its `models` of them, have the drives in one half and then the brakes.
"""

from vdsim_ros.actuators.chain import ChannelModel
from vdsim_ros.actuators.settings import CHANNELS
from vdsim_ros.actuators.wheels import (
    SENT_SHARES,
    WheelChain,
    feed_goal,
    feed_wheel,
    respond_wheels,
    share_out,
    skip_wheels,
    wake,
    wake_at,
)
from vdsim_ros.control.sides import wheel_goal
from vdsim_ros.core.geometry import clamp
from vdsim_ros.engine import side_drives
from vdsim_ros.engine.records import CarModel, CarState
from vdsim_ros.kernel.jit import jittable

THROTTLE, BRAKE = CHANNELS.index("throttle"), CHANNELS.index("brake")


@jittable
def wake_wheels(model: CarModel, state: CarState, chains: list[WheelChain]) -> None:
    half = len(chains) // 2
    for index in range(model.chassis.wheel_count):
        split = state.cascade.splits[index]
        wake(chains[index], state.channels[THROTTLE], split.drive)
        wake(chains[half + index], state.channels[BRAKE], split.brake)
        if model.chassis.sides.top_speed:
            wake_at(chains[index], wheel_goal(state.cascade, model.chassis, index))
    state.by_wheel = 1


@jittable
def feed_wheels(
    model: CarModel,
    state: CarState,
    models: list[ChannelModel],
    chains: list[WheelChain],
    arrived: int,
) -> None:
    """Send this tick's split with its demand, and take that of the tick whose demand has `arrived`."""
    half, tick, dt = len(chains) // 2, state.tick, model.cascade.dt
    slot = tick % SENT_SHARES
    for drive in range(model.chassis.wheel_count):
        split, brake = state.cascade.splits[drive], half + drive
        chains[brake].sent[slot] = split.brake
        if model.chassis.sides.top_speed:
            chains[drive].sent[slot] = side_drives.goal_of(model, state, drive)
            feed_goal(chains[drive], model.channels[THROTTLE], models[drive], tick, arrived)
        else:
            chains[drive].sent[slot], chains[drive].sent_regen[slot] = split.drive, split.regen
            feed_wheel(chains[drive], models[drive], state.channels[THROTTLE], tick, arrived, dt)
        feed_wheel(chains[brake], models[brake], state.channels[BRAKE], tick, arrived, dt)


@jittable
def actuate_wheels(
    model: CarModel,
    state: CarState,
    models: list[ChannelModel],
    chains: list[WheelChain],
    substep: int,
) -> None:
    for pedal in range(THROTTLE, BRAKE + 1):
        channel, first = model.channels[pedal], (pedal - THROTTLE) * (len(chains) // 2)
        last = first + model.chassis.wheel_count
        if state.hardware.mask >> pedal & 1:
            skip_wheels(chains[first:last], state.tick)
        elif pedal == THROTTLE and model.chassis.sides.top_speed:
            state.channels[pedal].output = side_drives.actuate(
                channel, model, state, models, chains, substep
            )
        elif channel.active or substep == 0:
            own = (models[first:last], chains[first:last])
            respond_wheels(
                channel, state.channels[pedal], *own, state.tick, substep, state.motion.vx
            )


@jittable
def most_of(model: CarModel, state: CarState, pedal: int) -> float:
    """A pedal channel's output as a share of its reference torque, which only an ideal one can pass."""
    output = max(state.channels[pedal].output, 0.0)
    return min(output, 1.0) if model.channels[pedal].active else output


@jittable
def deliver_to_wheels(model: CarModel, state: CarState, chains: list[WheelChain]) -> None:
    """Give each wheel its torques, or its own pedals."""
    chassis, controls, half = model.chassis, state.controls, len(chains) // 2
    throttle, brake = state.channels[THROTTLE].output, state.channels[BRAKE].output
    drive, hold = most_of(model, state, THROTTLE), most_of(model, state, BRAKE)
    if not chassis.sides.top_speed:
        share_out(chains[: chassis.wheel_count], throttle)
    share_out(chains[half : half + chassis.wheel_count], brake)
    for index in range(chassis.wheel_count):
        given, wheel = chassis.wheels[index], state.motion.wheels[index]
        pulls, holds = chains[index].delivered, chains[half + index].delivered
        wheel.throttle_offset = wheel.brake_offset = 0.0
        if controls.direct:
            pulls *= drive / throttle if throttle > drive else 1.0
            holds *= hold / brake if brake > hold else 1.0
            wheel.motor_torque = pulls * model.cascade.drive_reference + chains[index].regen
            wheel.brake_torque = holds * model.cascade.brake_reference
        elif not state.hardware.halt:
            if given.drive_share:
                own = clamp(pulls / given.drive_share, 0.0, 1.0)
                wheel.throttle_offset = own - controls.throttle
            if given.brake_torque:
                own = clamp(holds * chassis.brake_total / given.brake_torque, 0.0, 1.0)
                wheel.brake_offset = own - controls.brake
    if chassis.sides.top_speed:
        side_drives.deliver(model, state, chains)
