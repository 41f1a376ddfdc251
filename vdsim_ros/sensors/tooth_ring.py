"""Wheel speed from a toothed ring: the angle between the last edges, over the time between them.

A reading is therefore old at low speed. Between edges it falls as far as the wait proves that it must,
and it is zero after a timeout. The ring knows its direction, as an active sensor's does.
"""

import math

from vdsim_ros.core.geometry import clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record


class Ring(Record):
    pitch: float  # rad from tooth to tooth; 0 where there is no ring
    timeout: float
    dt: float


class RingState(Record):
    """Angles are the wheel's, in radians."""

    pitch: float  # with which it last counted, so that a new ring starts afresh
    angle: float
    edge: float  # the angle at the last one
    since_edge: float
    speed: float


@jittable
def count_teeth(ring: Ring, state: RingState, angle: float, spin: float) -> float:
    """The measured spin, a tick after the last call. It starts from the true one."""
    if state.pitch != ring.pitch:
        state.pitch, state.angle, state.edge = ring.pitch, angle, angle
        state.since_edge, state.speed = 0.0, spin
        return spin
    state.since_edge += ring.dt
    tooth, before = math.floor(angle / ring.pitch), math.floor(state.angle / ring.pitch)
    if tooth != before:
        edge = ring.pitch * (tooth if tooth > before else tooth + 1)
        ago = ring.dt * (angle - edge) / (angle - state.angle)
        state.speed = (edge - state.edge) / max(state.since_edge - ago, 1e-9)
        state.edge, state.since_edge = edge, ago
    elif state.since_edge > ring.timeout:
        state.speed = 0.0
    else:
        fastest = ring.pitch / state.since_edge
        state.speed = clamp(state.speed, -fastest, fastest)
    state.angle = angle
    return state.speed
