"""Where members stop when a standing vehicle is in the way of their last slots."""

import math
from collections.abc import Sequence

from vdsim_ros.formation.leader import Leader
from vdsim_ros.formation.member import Member
from vdsim_ros.formation.tracks import Track


def allot_stops(
    leader: Leader, members: Sequence[Member], parked: Sequence[Track], spacing: float
) -> None:
    """One that has no room to pass such a vehicle and rejoin its lane queues behind it instead."""
    route, limits, slots = leader.route, leader.limits, leader.arrangement.target
    to_rejoin = limits.length + 2 * limits.turning
    goal, _ = route.at(route.end)
    depth = max(map(abs, slots)) + len(parked) * spacing + to_rejoin
    taken = []  # distance along the route, distance to its left, and radius
    for track in parked:
        if min(abs(centre - goal) for centre, _ in track.discs) < depth + spacing:
            for centre, radius in track.discs:
                along = route.end - abs(centre - goal)
                for _ in range(3):
                    along, left, _ = route.project(centre, along)
                taken.append((along, left, radius))
    for member in sorted(members, key=lambda member: -slots[member.index].real):
        slot, member.stop_at = slots[member.index], math.inf
        for along, left, radius in sorted(taken, reverse=True):
            in_lane = abs(left - slot.imag) < radius + limits.clearance
            stop = min(route.end + slot.real, member.stop_at)
            if in_lane and member.distance < along and -spacing < stop - along < to_rejoin:
                member.stop_at = along - spacing
        if member.stop_at < math.inf:
            taken.append((member.stop_at, slot.imag, 0.0))
