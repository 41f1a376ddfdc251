"""Delay, jitter and loss between the cascade and the actuators.

Each tick's demand is filed under the tick at which it arrives. The receiver keeps the newest that
it has, so jitter never reorders commands, and a loss holds the last one.
"""

from typing import Annotated

from vdsim_ros.control.cascade import Demand
from vdsim_ros.control.settings import NetworkParams
from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.seeds import Stream, normal, uniform
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record

SLOTS = 512


class Network(Record):
    delay: float  # ticks
    jitter: float
    drop_rate: float


class Packet(Record):
    number: int  # its tick, plus one; 0 in an empty slot
    demand: Demand


class NetworkState(Record):
    random: Stream
    newest: int
    packets: Annotated[list[Packet], SLOTS]


def build_network(params: NetworkParams, dt: float) -> Network:
    if params.delay_s + 4 * params.jitter_s > (SLOTS - 1) * dt:
        requirement = (
            f"plus four times jitter_s must be at most {SLOTS - 1} ticks, {(SLOTS - 1) * dt:g} s"
        )
        raise SettingError("delay_s", requirement, params.delay_s)
    return Network(
        delay=params.delay_s / dt, jitter=params.jitter_s / dt, drop_rate=params.drop_rate
    )


@jittable
def transmit(network: Network, state: NetworkState, tick: int, sent: Demand, held: Demand) -> None:
    """Send this tick's demand, and update `held` if a newer one arrives."""
    if not (network.delay or network.jitter or network.drop_rate):
        state.newest = tick + 1
        _copy(sent, held)
        return
    delay = network.delay + (network.jitter * normal(state.random) if network.jitter else 0.0)
    if not (network.drop_rate and uniform(state.random) < network.drop_rate):
        packet = state.packets[(tick + min(int(max(delay, 0.0) + 0.5), SLOTS - 1)) % SLOTS]
        packet.number = tick + 1
        _copy(sent, packet.demand)
    packet = state.packets[tick % SLOTS]
    if packet.number > state.newest:
        state.newest = packet.number
        _copy(packet.demand, held)


@jittable
def _copy(source: Demand, target: Demand) -> None:
    target.steer, target.throttle, target.brake = source.steer, source.throttle, source.brake
    target.azimuth, target.elevation = source.azimuth, source.elevation
    target.handbrake, target.gear, target.direct = source.handbrake, source.gear, source.direct
