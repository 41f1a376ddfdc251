"""The actuator chain of VDSim's guide, stepped every substep.

A stage that is off passes its input through untouched and keeps its memory equal to it, so an ideal
channel is exact to the bit, and a stage that is switched on in mid-run starts without a jump.
"""

import math
from typing import Annotated

from vdsim_ros.actuators.fade import Fade, build_fade, fade_scale, warm
from vdsim_ros.actuators.second_order import transition
from vdsim_ros.actuators.servo import ServoModel, ServoState, build_servo, turn_servo
from vdsim_ros.actuators.settings import BrakeParams, ChannelParams, SteerParams
from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.geometry import clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record

HISTORY = 1024  # ticks of input that a channel remembers


class SecondOrder(Record):
    """A second-order lag's `StepMatrix` over one substep."""

    active: int
    gap_from_gap: float
    gap_from_rate: float
    rate_from_gap: float
    rate_from_rate: float


class ChannelModel(Record):
    """The constants of one channel's stages."""

    active: int
    stuck: int
    substeps: int
    gain: float
    dead_zone: float
    delay_ticks: int
    delay_substeps: int
    delay_fraction: float
    half_play: float
    lag: float  # share of the gap closed in a substep; 0 when it is off
    second_order: SecondOrder
    max_change: float
    low: float
    high: float
    servo: ServoModel
    fade: Fade


class ChannelState(Record):
    """What one channel's stages remember, and its present output."""

    output: float  # what the vehicle gets
    limited: float
    lagged: float
    gap: float  # of the second-order lag's output from `lagged`
    rate: float  # of that output
    play: float
    warming: float
    servo: ServoState
    history: Annotated[list[float], HISTORY]


def build_channel(params: ChannelParams, substep: float, substeps: int) -> ChannelModel:
    longest = (HISTORY - 2) * substeps * substep
    if params.dead_time_s > longest:
        requirement = f"must be at most {HISTORY - 2} ticks, {longest:g} s"
        raise SettingError("dead_time_s", requirement, params.dead_time_s)
    delay = params.dead_time_s / substep
    whole = math.floor(delay + 1e-9)
    channel = ChannelModel(
        stuck=int(params.stuck),
        substeps=substeps,
        gain=params.gain,
        dead_zone=params.dead_zone,
        delay_ticks=whole // substeps,
        delay_substeps=whole % substeps,
        delay_fraction=delay - whole if delay - whole > 1e-9 else 0.0,
        half_play=params.backlash / 2,
        lag=-math.expm1(-substep / params.tau_s) if params.tau_s else 0.0,
        max_change=params.rate_limit * substep,
        low=params.out_min,
        high=params.out_max,
    )
    if params.natural_frequency:
        shares = transition(params.natural_frequency, params.damping_ratio, substep)._asdict()
        channel.second_order = SecondOrder(active=1, **{k: float(v) for k, v in shares.items()})
    if isinstance(params, SteerParams):
        channel.servo = build_servo(params, substep)
    if isinstance(params, BrakeParams):
        channel.fade = build_fade(params.thermal, substep)
    channel.active = int(params != type(params)())
    return channel


@jittable
def rest_at(state: ChannelState, value: float) -> None:
    """As if the channel had always been there."""
    state.output = state.limited = state.lagged = state.play = value
    state.gap = state.rate = 0.0
    for tick in range(HISTORY if value else 0):
        state.history[tick] = value


@jittable
def feed(channel: ChannelModel, state: ChannelState, tick: int, command: float) -> None:
    """Take the command that is held through this tick."""
    command *= channel.gain
    if channel.dead_zone:
        size = max(abs(command) - channel.dead_zone, 0.0) / (1 - channel.dead_zone)
        command = math.copysign(size, command)
    state.history[tick % HISTORY] = command


@jittable
def respond(
    channel: ChannelModel, state: ChannelState, tick: int, substep: int, speed: float
) -> None:
    """Set `state.output` for one substep of the tick."""
    if channel.stuck:
        return
    value = lagged(channel, state, delayed(channel, state, tick, substep), channel.half_play)
    if channel.max_change:
        value = clamp(value, state.limited - channel.max_change, state.limited + channel.max_change)
    value = state.limited = clamp(value, channel.low, channel.high)
    state.output = value * faded(channel, state, value, speed)


@jittable
def delayed(channel: ChannelModel, state: ChannelState, tick: int, substep: int) -> float:
    """What leaves the dead time in this substep."""
    newer = tick - channel.delay_ticks - (1 if substep < channel.delay_substeps else 0)
    value = state.history[newer % HISTORY]
    if channel.delay_fraction and substep == channel.delay_substeps:  # the step falls in this one
        value += channel.delay_fraction * (state.history[(newer - 1) % HISTORY] - value)
    return value


@jittable
def lagged(channel: ChannelModel, state: ChannelState, value: float, half_play: float) -> float:
    """`value` after the backlash and the lags."""
    value = state.play = clamp(state.play, value - half_play, value + half_play)
    if channel.servo.steps:
        value = turn_servo(channel.servo, state.servo, state.lagged, value)
    elif channel.lag:
        value = state.lagged + channel.lag * (value - state.lagged)
    before, state.lagged = state.lagged, value
    if channel.second_order.active:
        second, gap = channel.second_order, before + state.gap - value
        state.gap = second.gap_from_gap * gap + second.gap_from_rate * state.rate
        state.rate = second.rate_from_gap * gap + second.rate_from_rate * state.rate
        value += state.gap
    else:
        state.gap = state.rate = 0.0
    return value


@jittable
def faded(channel: ChannelModel, state: ChannelState, pedal: float, speed: float) -> float:
    """Warm the brakes, and return the share of their force that is left."""
    if not channel.fade.count:
        return 1.0
    state.warming = warm(channel.fade, state.warming, pedal, speed)
    return fade_scale(channel.fade, state.warming)
