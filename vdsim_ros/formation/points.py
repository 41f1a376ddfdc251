"""The plain method, on point agents: a virtual leader, a formation matrix and potential fields.

It follows a paper on formation control of computer-generated forces, from the Naval Aviation
University in Yantai. The leader is drawn straight to the goal at constant speed, through any
obstacle. A follower's velocity is its input: the leader's velocity, plus a gain times its slot
error, plus the repulsion of obstacles and team-mates. The velocity force draws its actual velocity
to that input, and is zero once they agree.

Followers can stall where two obstacles overlap. The `formation` node is what drives vehicles.
"""

import cmath
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vdsim_ros.formation.potential import Disc, repulsion


class PointParams(NamedTuple):
    """`speed` and `gain` are the paper's. It gives no values for the rest, which are guessed."""

    speed: float = 40.0
    gain: float = 7.0  # 1/s
    velocity_gain: float = 40.0  # 1/s
    top_speed: float = 120.0
    strength: float = 2e5  # of the repulsion
    reach: float = 30.0  # beyond which nothing repels
    dt: float = 0.005
    settle_s: float = 5.0  # how long followers get after the leader has arrived


class PointRun(NamedTuple):
    """A row for each step. The last three have a column for each follower."""

    times: np.ndarray
    leader: np.ndarray
    slots: np.ndarray
    places: np.ndarray
    velocities: np.ndarray


def polar_slot(distance: float, bearing: float) -> complex:
    """A row of the formation matrix, from the paper's distance and bearing."""
    return cmath.rect(distance, bearing)


def run_points(
    start: complex,
    goal: complex,
    matrix: Sequence[complex],
    followers: Sequence[complex],
    discs: Sequence[Disc] = (),
    params: PointParams = PointParams(),  # noqa: B008
) -> PointRun:
    """`start` and `goal` are the leader's. `followers` start at rest, one for each row."""
    length = abs(goal - start)
    if not length or len(matrix) != len(followers):
        raise ValueError("needs a goal away from the start, and a follower for each row")
    heading = (goal - start) / length
    times = np.arange(0.0, length / params.speed + params.settle_s, params.dt)
    gone = np.minimum(params.speed * times, length)
    leader = start + heading * gone
    slots = leader[:, None] + heading * np.array(matrix)
    places, velocities = [list(followers)], [[0j] * len(followers)]
    for row, moving in zip(slots[:-1].tolist(), gone[:-1] < length, strict=True):
        now, changed = places[-1], []
        for slot, place, velocity in zip(row, now, velocities[-1], strict=True):
            push = repulsion(place, [*discs, *((mate, 0.0) for mate in now)], params.reach)
            wanted = params.speed * heading * bool(moving) + params.gain * (slot - place)
            wanted += params.strength * push
            wanted *= params.top_speed / max(abs(wanted), params.top_speed)
            changed.append(velocity + params.velocity_gain * params.dt * (wanted - velocity))
        velocities.append(changed)
        places.append([place + params.dt * v for place, v in zip(now, changed, strict=True)])
    return PointRun(times, leader, slots, np.array(places), np.array(velocities))
