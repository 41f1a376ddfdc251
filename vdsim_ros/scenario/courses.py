"""The line that a driver takes round a track, and the course on which a vehicle is timed."""

import math

import numpy as np

from vdsim_ros.control.path import Path
from vdsim_ros.engine.outlines import Placement
from vdsim_ros.vehicle.layout import Layout
from vdsim_ros.world.collision.rays import wall_distances
from vdsim_ros.world.track import polyline
from vdsim_ros.world.track.laps import LapCourse, course_across, course_along
from vdsim_ros.world.track.race_track import RaceTrack, mark_at
from vdsim_ros.world.world import Scene

_RUN_OFF_WIDTHS = 2  # of the vehicle, by which it may pass beyond an edge and keep its lap
_PATH_LENGTHS = 4  # of the vehicle, from a path to each edge that is assumed for it
_LEAST_OF_PATH = 0.8  # the share of a path's length that a lap must have
_FARTHEST_WALL = 1e4  # m


def driving_line(track: RaceTrack, layout: Layout) -> Path:
    """The path of base_link that keeps the whole vehicle in the middle of the track.

    In a bend the nose swings wide of base_link, so the path lies inside the centre line by half of
    that. An open path ends two vehicle lengths early, as long as that is past the finish.
    """
    centre, nose = track.centre, layout.body_center + layout.length / 2
    along = polyline.distances(centre)
    length, near = float(along[-1]), [along - nose, along + nose]
    behind, ahead = (np.interp(d % length if track.closed else d, along, centre) for d in near)
    left = 1j * polyline.tangents(centre, track.closed)
    swing = (((behind + ahead) / 2 - centre) / left).real
    line = centre + left * np.clip(swing / 2, -track.half_widths / 4, track.half_widths / 4)
    path = Path(np.c_[line.real, line.imag], track.closed)
    spare = min(2 * layout.length, length - track.marks[-1].distance - layout.length)
    if track.closed or spare <= 0:
        return path
    end = path.length - spare
    return Path(np.r_[path.points[: path.segment_at(end) + 1], [path.at(end)[:2]]], closed=False)


def course_of_track(track: RaceTrack, layout: Layout) -> LapCourse:
    radii = track.half_widths + _RUN_OFF_WIDTHS * layout.width
    return course_along(track.centre, track.closed, track.marks, radii)


def path_corridor(path: Path, layout: Layout) -> float:
    """How far from a path a vehicle may pass, and keep its lap."""
    return min(_PATH_LENGTHS * layout.length, path.length / 25) + _RUN_OFF_WIDTHS * layout.width


def course_of_path(path: Path, layout: Layout) -> LapCourse:
    """The line is across the first point. An open path is timed to a vehicle's length from its end."""
    centre, length = path.places, path.length
    ends = (0.0, max(length - layout.length, length / 2))
    marks = [mark_at(centre, distance, path.closed) for distance in ends]
    radii = np.full(len(centre), path_corridor(path, layout))
    return course_along(centre, path.closed, marks, radii, _LEAST_OF_PATH)


def course_of_start(start: Placement, scene: Scene, layout: Layout) -> LapCourse | None:
    """The line reaches to the wall on each side. Without those walls there is no course."""
    if not scene.occupancy:
        return None
    headings = (start.yaw + math.pi / 2, start.yaw - math.pi / 2)
    left, right = wall_distances(scene.walls, start.x, start.y, headings, _FARTHEST_WALL)
    return (
        course_across(start.x, start.y, start.yaw, left, right) if left + right < math.inf else None
    )


def laps_to_line(path: Path, start: Placement, course: LapCourse) -> float:
    """The share of a lap that a path's driver covers before the clock starts."""
    line, x, y, yaw = course.stints[0].start, start.x, start.y, start.yaw
    lead_in = 0.0
    if path.repeat and (first := path.repeat.ends[0]) > (here := path.locate(x, y, yaw)):
        lead_in, (x, y, yaw) = (
            (first - here) / path.lap_length,
            path.one_lap().start_pose(path.lap_length / 100),
        )
    path = path.one_lap()
    along, _ = path.nearest(line.place)
    ahead = (along - path.locate(x, y, yaw)) % path.length / path.length
    behind_line = ((complex(x, y) - line.place) / line.direction).real < 1e-3
    return float(lead_in) + (0.0 if ahead > 0.99 and behind_line else ahead)
