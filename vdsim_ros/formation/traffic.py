"""Give way, as a whole formation, to vehicles that have the right of way."""

from collections.abc import Sequence

import numpy as np

from vdsim_ros.formation.leader import Leader
from vdsim_ros.formation.tracks import Track

_TIMES = np.linspace(0.5, 9.0, 18)  # s ahead
_SHARES = (1.0, 0.7, 0.4)


class GiveWay:
    """`share` is how much of its speed the formation may use, and `to` the vehicles that limit it.

    Others are taken to hold their velocity. Once the formation has to stop, it waits until they no
    longer come nearer, so that an oncoming formation can count on it to stay where it is.
    """

    def __init__(self) -> None:
        self.share = 1.0
        self.to: list[Track] = []

    def update(
        self, leader: Leader, members: list[int], others: Sequence[Track], top: float
    ) -> None:
        here, _ = leader.route.at(leader.distance)
        if not self.share and any(_approaches(track, here) for track in self.to):
            return
        size = max(map(abs, leader.offsets())) + 3 * leader.limits.length
        moving = [
            track
            for track in others
            if abs(track.speed) > 3 * track.standing
            and abs(track.point - here) < size + _TIMES[-1] * (top + abs(track.speed))
        ]
        self.share, self.to = 1.0, []
        if not (moving and members):
            return
        starts = np.array([track.middle for track in moving])
        velocities = np.array([track.speed * track.heading for track in moving])
        theirs = starts[:, None] + velocities[:, None] * _TIMES
        for self.share in _SHARES:
            meeting = _meetings(leader, members, self.share * top, moving, theirs)
            if not meeting:
                return
            self.to = meeting
        self.share = 0.0


def _approaches(track: Track, point: complex) -> bool:
    return track.speed * ((point - track.point) / track.heading).real > 0 and not track.parked


def _meetings(
    leader: Leader, members: list[int], speed: float, others: list[Track], theirs: np.ndarray
) -> list[Track]:
    """Those that come too near a slot if the leader goes on at `speed`. Followers do not count."""
    limits = leader.limits
    speeds = np.clip(
        speed, leader.speed - limits.decel * _TIMES, leader.speed + limits.accel * _TIMES
    )
    gone = np.minimum(np.cumsum(speeds) * _TIMES[0], max(leader.route.end - leader.distance, 0.0))
    slots = np.array(
        [[leader.slot(member, ahead) for ahead in gone.tolist()] for member in members]
    )
    points, headings = slots[..., 0], slots[..., 1]
    found = []
    for track, path in zip(others, theirs, strict=True):
        local = (path - points) / headings
        alike = (track.heading / headings).real
        size = (limits.length + track.body.length) / 2
        lengthwise = np.where(alike > 0.9, 1.5, 3.0) * size
        sideways = np.where(np.abs(alike) > 0.9, 0.9, 3.0) * size
        following = (alike[:, :1] > 0.9) & (local[:, :1].real < 0)
        if ((np.abs(local.real) < lengthwise) & (np.abs(local.imag) < sideways) & ~following).any():
            found.append(track)
    return found
