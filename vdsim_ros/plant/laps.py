"""Each timed vehicle's laps and penalties, whoever drives it."""

import logging
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from vdsim_ros.core import topics
from vdsim_ros.core.topics import Feed
from vdsim_ros.core.values import SECOND, Joints
from vdsim_ros.engine.simulation import Simulation
from vdsim_ros.plant.feeds import when_changed
from vdsim_ros.scenario.setup import Vehicle
from vdsim_ros.world.collision.unmapped import UnmappedGround
from vdsim_ros.world.track.line import Line

if TYPE_CHECKING:
    from vdsim_ros.world.track.laps import Lap, LapCourse
    from vdsim_ros.world.track.race_track import RaceTrack

OFF_TRACK_S = 10.0  # Formula Student's penalty each time that all wheels leave the track
LAP_FIELDS = ("lap", "time", "corrected_time", "cones_hit", "off_track", "counted")
PENALTY_FIELDS = ("cones_hit", "off_track", "outside")
log = logging.getLogger("vdsim_ros.laps")


def print_laps() -> None:
    """From now on, show each lap on standard error as it ends."""
    if not log.handlers:
        log.addHandler(logging.StreamHandler())
        log.setLevel(logging.INFO)
        log.propagate = False


class LapWatch:
    """`cones_hit` and `off_track` count from the start of the run, and go on through a reset."""

    def __init__(
        self, vehicle: Vehicle, course: "LapCourse", simulation: Simulation, index: int
    ) -> None:
        self._name, self._course, self._simulation, self._index = (
            vehicle.name,
            course,
            simulation,
            index,
        )
        self._track, layout = simulation.world.scene.track, vehicle.layout
        self._length, scene = layout.length, simulation.world.scene
        self._map = scene.occupancy if scene.params.map else None
        self.cones_hit = self.off_track = self.laps = 0
        self.restart(0)

    def restart(self, now: int) -> None:
        """The vehicle has been moved, so the lap that it was on is void."""
        from vdsim_ros.world.track.laps import LapTimer

        self.timer = LapTimer(self._course)
        self._ended: Joints | None = None
        self._outside, self._cones_seen = False, self._simulation.status.view(self._index).cones_hit
        self._charged = (self.cones_hit, self.off_track)
        self._excursion: list[complex] = []  # the places at which it left the track, and is now
        self._excursion_length = 0.0
        self._ground = self._map and UnmappedGround(self._map, self._length)
        self.look(now)

    def look(self, now: int) -> None:
        car = self._simulation.summary.view(self._index)
        place = complex(car.x, car.y)
        if track := self._track:
            status = self._simulation.status.view(self._index)
            outside = bool(status.off_track)
            self.off_track += outside and not self._outside
            self.cones_hit += status.cones_hit - self._cones_seen
            self._cones_seen, self._outside = status.cones_hit, outside
            if outside or self._excursion:
                self._follow_excursion(place, track)
        if self._ground and self._ground.has_left(car.x, car.y):
            self.timer.void_lap()
        if lap := self.timer.update(now / SECOND, place, self._outside):
            self._ended = self._score(lap, now)

    def _follow_excursion(self, place: complex, track: "RaceTrack") -> None:
        """A way off the track voids the lap if it saves more than a vehicle's length.

        It is held against the nearer edge, which a vehicle on the track could have followed too.
        """
        left_at, last = self._excursion or (place, place)
        self._excursion, length = [left_at, place], self._excursion_length + abs(place - last)
        self._excursion_length = length if self._outside else 0.0
        if not self._outside:
            self._excursion = []
            edges = map(Line.through, (track.left, track.right))
            edge = min(edges, key=lambda edge: edge.nearest(left_at)[1])
            (start, _), (end, _) = edge.nearest(left_at), edge.nearest(place)
            skipped = math.remainder(end - start, edge.length) if track.closed else end - start
            if 1 < skipped / (length + self._length) < 3:  # more is another pass of the same place
                self.timer.void_lap()

    def feeds(self) -> Iterator[Feed]:
        def ended(now: int) -> Joints | None:
            lap, self._ended = self._ended, None
            return lap

        def totals() -> tuple[float, float, float]:
            return float(self.cones_hit), float(self.off_track), float(self._outside)

        yield Feed(topics.laps(self._name), ended)
        if self._track:
            penalties = when_changed(lambda now: Joints(now, PENALTY_FIELDS, totals()), totals)
            yield Feed(topics.penalties(self._name), penalties)

    def _score(self, lap: "Lap", now: int) -> Joints:
        """Penalties from before the first line count toward the first lap."""
        (cones, offs), self._charged = self._charged, (self.cones_hit, self.off_track)
        cones, offs = self.cones_hit - cones, self.off_track - offs
        penalty = cones * self._track.cone_penalty_s + offs * OFF_TRACK_S if self._track else 0.0
        number, self.laps = self.laps + 1, self.laps + (not lap.cut)
        if lap.cut:
            log.info("%s: cut the course, so its last %.3f s are no lap", self._name, lap.time)
        else:
            note = (
                f", or {lap.time + penalty:.3f} s with penalties (cones {cones}, off track {offs})"
            )
            log.info(
                "%s: lap %d in %.3f s%s", self._name, number, lap.time, note if penalty else ""
            )
        figures = (number, lap.time, lap.time + penalty, cones, offs, not lap.cut)
        return Joints(now, LAP_FIELDS, [float(figure) for figure in figures])
