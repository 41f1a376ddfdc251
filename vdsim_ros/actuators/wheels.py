"""A pedal channel's chain for each wheel's own torque, which counts as a share of the reference.

Delay, backlash and lags are each wheel's own. The dead zone, the rate limit, saturation and fade act
on the sum, as with one pump or one supply. So a steady split gives what section 6 of VDSim's guide
does: the sum passes through the channel, and is then shared out.

The chains sleep, and cost nothing, until the wheels are commanded or set apart from each other.
"""

from typing import Annotated

from vdsim_ros.actuators.chain import (
    HISTORY,
    ChannelModel,
    ChannelState,
    delayed,
    faded,
    feed,
    lagged,
    rest_at,
)
from vdsim_ros.core.geometry import clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record

SENT_SHARES = 512  # ticks for which a share can be on its way over the network
_SETTLING_S = 1.0  # after a change of the split, for which a shared stage may trail it


class WheelChain(Record):
    """The state of one wheel's brake or drive."""

    share: float  # of the demand that has arrived
    since_change: float  # of that share, in seconds
    portion: float  # of the last sum that left the delay and was not zero
    wanted: float  # before the stages that act on the sum
    delivered: float  # after a stage that all wheels share, such as a user's or a real one
    channel: ChannelState
    regen: float  # the negative torque that has arrived, which skips the chain
    sent: Annotated[list[float], SENT_SHARES]
    sent_regen: Annotated[list[float], SENT_SHARES]


@jittable
def wake(chain: WheelChain, pedal: ChannelState, share: float) -> None:
    """As if the wheel had always had this share of the pedal."""
    own, chain.regen = chain.channel, 0.0
    chain.share, chain.portion, chain.since_change = share, share, _SETTLING_S
    chain.delivered = own.output = share * pedal.output
    own.limited, own.lagged = share * pedal.limited, share * pedal.lagged
    own.gap, own.rate, own.play = share * pedal.gap, share * pedal.rate, share * pedal.play
    for tick in range(HISTORY):
        own.history[tick] = share * pedal.history[tick]
    for tick in range(SENT_SHARES):
        chain.sent[tick], chain.sent_regen[tick] = share, 0.0


@jittable
def wake_at(chain: WheelChain, goal: float) -> None:
    """As if the wheel had always been asked for this share of its top speed."""
    rest_at(chain.channel, 1.0)
    wake(chain, chain.channel, goal)


@jittable
def feed_goal(
    chain: WheelChain, channel: ChannelModel, own: ChannelModel, tick: int, arrived: int
) -> None:
    """With no steered axle, a drive has every stage to itself, and `share` is its signed goal."""
    if arrived >= 0:
        chain.share = chain.sent[arrived % SENT_SHARES]
    feed(channel, chain.channel, tick, chain.share * (own.gain if own.active else 1.0))


@jittable
def feed_wheel(
    chain: WheelChain, own: ChannelModel, pedal: ChannelState, tick: int, arrived: int, dt: float
) -> None:
    """Take its share of what the pedal was fed. `arrived` is the tick of a new demand, or negative."""
    chain.since_change += dt
    if arrived >= 0:
        share = chain.sent[arrived % SENT_SHARES]
        if abs(share - chain.share) > 1e-9:
            chain.since_change = 0.0
        chain.share, chain.regen = share, chain.sent_regen[arrived % SENT_SHARES]
    gain = own.gain if own.active else 1.0
    chain.channel.history[tick % HISTORY] = gain * chain.share * pedal.history[tick % HISTORY]


@jittable
def respond_wheels(
    channel: ChannelModel,
    pedal: ChannelState,
    models: list[ChannelModel],
    chains: list[WheelChain],
    tick: int,
    substep: int,
    speed: float,
) -> None:
    """Set each wheel's output, and the pedal's to their sum. A model that is active is a wheel's own."""
    total = gaps = 0.0
    for index, chain in enumerate(chains):
        own = models[index] if models[index].active else channel
        chain.wanted = delayed(own, chain.channel, tick, substep)
        total += chain.wanted
    for index, chain in enumerate(chains):
        own, state = models[index] if models[index].active else channel, chain.channel
        chain.portion = chain.wanted / total if total else chain.portion
        if not own.stuck:
            chain.wanted = lagged(own, state, chain.wanted, own.half_play * chain.portion)
            gaps += abs(chain.wanted - state.limited)
        else:
            chain.wanted = state.limited
    left_over = max(1 - channel.max_change / gaps, 0.0) if channel.max_change and gaps else 0.0
    total = 0.0
    for chain in chains:
        chain.wanted += left_over * (chain.channel.limited - chain.wanted)
        total += chain.wanted
    allowed = clamp(total, channel.low, channel.high)
    scale = faded(channel, pedal, allowed, speed)
    pedal.output = 0.0
    for index, chain in enumerate(chains):
        state = chain.channel
        if not (models[index] if models[index].active else channel).stuck:
            state.limited = chain.wanted * (allowed / total) if total else allowed * chain.portion
            state.output = scale * state.limited
        pedal.output += state.output


@jittable
def skip_wheels(chains: list[WheelChain], tick: int) -> None:
    """The channel is real, so each wheel's output is its demand."""
    for chain in chains:
        chain.channel.output = chain.channel.history[tick % HISTORY]


@jittable
def share_out(chains: list[WheelChain], output: float) -> None:
    """Deliver the channel's `output`, which a stage that the wheels share may have changed.

    What such a stage still owes after a change of the split belongs to the wheels that changed.
    """
    total = behind = 0.0
    settling = False
    for chain in chains:
        total += chain.channel.output
        settling = settling or chain.since_change < _SETTLING_S
    owed = output - total
    if not owed:
        for chain in chains:
            chain.delivered = max(chain.channel.output, 0.0)
        return
    for chain in chains:
        behind += max((chain.delivered - chain.channel.output) * owed, 0.0) if settling else 0.0
    for chain in chains:
        own = chain.channel.output
        if behind:
            weight = max((chain.delivered - own) * owed, 0.0) / behind
        else:
            weight = own / total if total else chain.share
        chain.delivered = max(own + owed * weight, 0.0)
