"""The drives of a vehicle with no steered axle. Each wheel's signed goal has a whole chain to itself.

A goal is a share of the top speed or, under torque commands, of the wheel's most torque.
"""

from vdsim_ros.actuators.chain import ChannelModel, respond
from vdsim_ros.actuators.wheels import WheelChain
from vdsim_ros.control.sides import wheel_goal
from vdsim_ros.engine.records import CarModel, CarState
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.vehicle.records import WHEEL_SPEEDS
from vdsim_ros.vehicle.sides import hold_wheel_speed

_NO_SPEED = 1e-4  # share of the top speed under which a wheel is asked to stand


@jittable
def goal_of(model: CarModel, state: CarState, index: int) -> float:
    if state.sent.direct == WHEEL_SPEEDS:
        return wheel_goal(state.cascade, model.chassis, index)
    most = model.chassis.wheels[index].servo_torque
    return state.torques.wheels[index].motor / most if most else 0.0


@jittable
def actuate(
    channel: ChannelModel,
    model: CarModel,
    state: CarState,
    models: list[ChannelModel],
    chains: list[WheelChain],
    substep: int,
) -> float:
    """One substep of each chain. Returns the mean size of their outputs."""
    mean = 0.0
    for index in range(model.chassis.wheel_count):
        own = chains[index].channel
        respond(models[index] if models[index].active else channel, own, state.tick, substep, 0.0)
        mean += abs(own.output) * model.chassis.wheels[index].drive_share
    return mean


@jittable
def deliver(model: CarModel, state: CarState, chains: list[WheelChain]) -> None:
    """Set each motor's torque, and say whether the vehicle may come to stand."""
    chassis, motion = model.chassis, state.motion
    motion.restless = 0
    for index in range(chassis.wheel_count):
        wheel, most = motion.wheels[index], chassis.wheels[index].servo_torque
        goal = 0.0 if state.hardware.halt else chains[index].channel.output
        if state.demand.direct == WHEEL_SPEEDS:
            hold_wheel_speed(chassis, motion, index, goal * chassis.sides.top_speed)
            wheel.holding = most
            motion.restless |= 1 if abs(goal) > _NO_SPEED else 0
        elif state.demand.direct:
            wheel.motor_torque, wheel.holding, wheel.servo_integral = goal * most, 0.0, 0.0
            motion.restless |= 1 if abs(wheel.motor_torque) > wheel.resistance else 0
