"""Choose the leader's route, and the shape that fits it.

A route wide enough for the whole shape is preferred. Where there is none, or it is a long way
round, the formation takes a narrower one and passes its tight places in single file.
"""

import math
from collections.abc import Sequence

from vdsim_ros.formation.leader import Leader
from vdsim_ros.formation.route import Piece, length_of
from vdsim_ros.formation.search import Discs, Trip, find_route
from vdsim_ros.formation.settings import FormationParams
from vdsim_ros.formation.shapes import MOST_HURRY, change_length, half_width, matrix_of
from vdsim_ros.formation.tracks import Track

_WORTHWHILE = 1.2  # how much longer a roomier route may be
_SIGHT_S = 10.0
_RETRY_S = 2.0


class Navigator:
    """`problem` says why the route ends short of its goal. `obstructor` is a vehicle on it."""

    def __init__(self, leader: Leader, params: FormationParams, obstacles: Discs) -> None:
        self._leader, self._params, self._obstacles = leader, params, obstacles
        self._discs = obstacles
        self._places = [place.point() for place in params.places().values()]
        self._loop = params.loop
        self._legs: list[float] = []  # where the route reaches each place in turn
        self._avoided: dict[Track, complex] = {}
        self._narrows: list[float] = []
        self._surveyed = self._retry_s = self._widen_s = 0.0
        self._column = matrix_of(params, "column")
        self._taken: list[complex] | None = None
        self.problem, self.obstructor, self._halt = "", "", math.inf
        self._choose(params.shape)

    @property
    def has_goal(self) -> bool:
        return bool(self._places)

    @property
    def stop(self) -> float:
        """Where on the route the leader must stand."""
        return min(self._leader.route.end, self._halt)

    @property
    def complete(self) -> bool:
        """Whether the route goes all the way to the last place."""
        return self.has_goal and not self._loop and len(self._legs) == len(self._places)

    @property
    def in_file(self) -> bool:
        return self._taken is self._column

    def go_to(self, goal: complex) -> None:
        self._places, self._loop, self._legs = [goal], False, []
        self._cut()

    def set_shape(self, shape: str) -> None:
        wider = half_width(matrix_of(self._params, shape)) > self._width
        self._choose(shape)
        if wider and self._legs and self._legs[-1] > self._commitment() + self._filing:
            self._replan(self._discs)

    def update(self, parked: Sequence[Track], dt: float) -> None:
        """`parked` are the standing vehicles that the formation does not drive."""
        leader = self._leader
        sight = _SIGHT_S * self._params.speed + leader.stopping_distance + self._filing
        while self._is_unfinished() and leader.route.end < leader.distance + sight:
            before = leader.route.end
            self._add_leg()
            if self._loop and leader.route.end == before:
                break
        self._retry_s -= dt
        if self._retry_s <= 0:
            self._avoid_parked(parked)
        self._widen_s -= dt
        if self._widen_s <= 0 and self.in_file and self._narrows[-1:] > [self._commitment()]:
            self._widen_s = _RETRY_S
            self._replan(self._discs, widening=True)
        self._survey(leader.distance + sight)
        self._arrange()

    def _choose(self, shape: str) -> None:
        self.shape, self._matrix = shape, matrix_of(self._params, shape)
        self._width = half_width(self._matrix)
        self._front = max(0.0, *(offset.real for offset in self._matrix))
        self._filing = change_length(self._matrix, self._column) if self._width else 0.0
        self._resurvey()

    def _resurvey(self) -> None:
        self._surveyed = self._leader.distance + min(o.real for o in self._leader.offsets())
        self._narrows = []

    def _is_unfinished(self) -> bool:
        return self.has_goal and not (self.complete or self.problem)

    def _commitment(self) -> float:
        """The route cannot change before this."""
        leader = self._leader
        return leader.distance + self._front * bool(leader.distance) + leader.stopping_distance

    def _cut(self) -> None:
        cut = self._commitment()
        self._leader.route.splice(cut, [])
        self._legs = [end for end in self._legs if end <= cut]
        self.problem, self.obstructor, self._halt = "", "", math.inf
        self._discs, self._avoided = self._obstacles, {}
        self._resurvey()

    def _add_leg(self) -> None:
        route = self._leader.route
        goal = self._places[len(self._legs) % len(self._places)]
        if route.end < self._commitment():
            route.splice(self._commitment(), [])
        pieces = self._plan(route.at(route.end), goal, self._obstacles)
        if pieces is None:
            self.problem = f"there is no way through to ({goal.real:g}, {goal.imag:g})"
            return
        self._surveyed = min(self._surveyed, route.end)
        self._narrows = [place for place in self._narrows if place < self._surveyed]
        route.splice(route.end, pieces)
        self._legs.append(route.end)
        self._avoided = {}

    def _replan(self, discs: Discs, *, widening: bool = False) -> bool:
        """Replace the route from as soon as it can change, if there is another.

        When `widening`, only the roomiest kind of route will do, and only if it is hardly longer.
        """
        route, cut = self._leader.route, self._commitment()
        passed = [end for end in self._legs if end <= cut]
        if len(passed) == len(self._legs):
            return False
        legs: list[list[Piece]] = []
        start = route.at(cut)
        for leg in range(len(passed), len(self._legs)):
            pieces = self._plan(start, self._places[leg % len(self._places)], discs, widening)
            if pieces is None:
                return False
            legs.append(pieces)
            start = pieces[-1].at(pieces[-1].length) if pieces else start
        if widening and sum(map(length_of, legs)) > 1.1 * (route.end - cut):
            return False
        route.splice(cut, [])
        for pieces in legs:
            route.splice(route.end, pieces)
            passed.append(route.end)
        self._legs, self._discs = passed, discs
        self._resurvey()
        return True

    def _plan(
        self, start: tuple[complex, complex], goal: complex, discs: Discs, roomy: bool = False
    ) -> list[Piece] | None:
        limits, trip = self._leader.limits, Trip(*start, goal)
        if abs(goal - trip.start) < limits.length / 2:
            return []
        brisk = max(self._params.speed**2 / limits.lateral_accel, 1.5 * limits.turning)
        snug = self._width + 1.5 * limits.turning
        easy, slack = 2 * limits.clearance, 1.5 * self._width + limits.turning
        slim = 0 < self._width < 1.5 * limits.turning  # it need not file for the bends as well
        kinds = (  # clearance, turning radius, and whether to squeeze past small discs
            (self._width + easy, max(brisk + self._width, 2.5 * self._width), False),
            (self._width + 1.2 * limits.clearance, snug, False),
            (easy, 2 * limits.turning, False),
            *([(limits.clearance, snug, False)] if slim else []),
            (limits.clearance, limits.turning, True),
            (0.77 * limits.clearance, 2.5 * limits.turning, False),
        )
        best = None
        for clearance, radius, squeeze in kinds[:1] if roomy else kinds:
            if length_of(best) < _WORTHWHILE * abs(goal - trip.start) + slack:
                break
            pieces = find_route(trip, discs, clearance, radius, squeeze=squeeze)
            if _WORTHWHILE * length_of(pieces) + slack < length_of(best):
                best = pieces
        if best is None and not roomy:  # turns too tight to drive, for which members will back up
            best = find_route(trip, discs, limits.clearance, limits.turning / 4)
        return best

    def _avoid_parked(self, parked: Sequence[Track]) -> None:
        """Go round vehicles that stand on the route ahead, or else stop short of them."""
        leader, limits = self._leader, self._leader.limits
        self.obstructor, self._halt = "", math.inf
        here, _ = leader.route.at(leader.distance)
        room = self._width + 2 * limits.clearance + limits.length
        sight = _SIGHT_S * self._params.speed + leader.stopping_distance + room
        near = [track for track in parked if abs(track.point - here) < sight + room]
        fresh = [
            t for t in near if abs(self._avoided.get(t, math.inf) - t.point) > limits.length / 2
        ]
        place = leader.distance + self._front + limits.length
        while fresh and place < min(leader.distance + sight, leader.route.end + limits.length):
            point, heading = leader.route.at(place)
            for track in fresh:
                for centre, radius in track.discs:
                    local = (centre - point) / heading
                    beside = abs(local.imag) - radius - self._width
                    if abs(local.real) <= limits.length / 2 and beside < limits.clearance:
                        if self._replan(self._obstacles.plus([d for t in near for d in t.discs])):
                            self._avoided = {t: t.point for t in near}
                        else:
                            self.obstructor, self._retry_s = track.name, _RETRY_S
                            self._halt = place - self._front - 3 * limits.turning
                        return
            place += limits.length

    def _survey(self, until: float) -> None:
        """Note the places on the route where the shape does not fit."""
        step = self._leader.limits.length / 2
        while self._width and self._surveyed < min(until, self._leader.route.end + self._front):
            if self._is_narrow(self._surveyed, step):
                self._narrows.append(self._surveyed)
            self._surveyed += step

    def _is_narrow(self, place: float, step: float) -> bool:
        route, limits = self._leader.route, self._leader.limits
        for start, end, curvature in route.bends(place, place + step):
            if 1 / curvature < self._width + limits.turning and (end - start) * curvature > 0.2:
                return True
        point, _ = route.at(place)
        discs = self._discs.near(point, self._width + limits.clearance)
        last = route.end if self.complete else math.inf
        return any(
            abs(route.place(place, offset.imag) - centre) < radius + limits.clearance
            for centre, radius in discs
            for offset in self._matrix
            if offset.imag and 0 <= place - offset.real <= last
        )

    def _arrange(self) -> None:
        """Be in single file from when the front reaches a narrow place until the tail has left."""
        leader = self._leader
        tail = leader.distance + min(offset.real for offset in leader.offsets())
        self._narrows = [place for place in self._narrows if place > tail]
        narrow = self._narrows[0] - leader.limits.length if self._narrows else math.inf
        file = (
            narrow - leader.distance < (1.5 if self.in_file else 0.8) * self._filing + self._front
        )
        wanted = self._column if file else self._matrix
        end = leader.route.end if self.complete else math.inf
        if wanted is self._taken or leader.route.end <= leader.distance:
            return
        if self.in_file and end - leader.distance < MOST_HURRY * self._filing:
            return  # too near the goal to spread out again
        if file and not leader.speed and narrow - leader.distance < MOST_HURRY * self._filing:
            leader.arrangement.queue(wanted, leader.distance, narrow + leader.limits.length)
        else:
            leader.arrangement.change(wanted, leader.distance, end, narrow if file else math.inf)
        self._taken = wanted
