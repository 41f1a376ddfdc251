"""From cones to a track: blue ones are on the left and yellow on the right, as in Formula Student."""

import cmath
import math

import attr
import numpy as np

from vdsim_ros.core.errors import InputError
from vdsim_ros.world.collision.shapes import BIG_ORANGE, BLUE, SMALL_ORANGE, YELLOW
from vdsim_ros.world.track import polyline
from vdsim_ros.world.track.line import Line
from vdsim_ros.world.track.race_track import Cone, RaceTrack, TimingMark, mark_at, track_of_widths

_SKIDPAD_CONE_S = 0.2
_RUN_UP = 6.0  # m from a start that the file does not give to the timing line
_LONGEST_GATE = 3.0  # times the usual distance between a blue and a yellow neighbour
_Pair = tuple[int, int]  # a blue cone and a yellow one
_Edges = tuple[np.ndarray, np.ndarray, bool]  # left, right, and whether they are closed


@attr.define
class ConeFile:
    """What a cone file says. `lanes` are the left and right edges, where it gives them in order."""

    cones: list[Cone]
    start: tuple[float, float, float] | None = None
    lanes: tuple[np.ndarray, np.ndarray] | None = None
    closed: bool | None = None
    gates: list[tuple[complex, complex]] = attr.Factory(list)

    def places(self, *kinds: int) -> np.ndarray:
        """The cones of these classes. Those within a centimetre of each other count once."""
        found = [complex(cone.x, cone.y) for cone in self.cones if cone.kind in kinds]
        _, first = np.unique(np.round(found, 2), return_index=True)
        return np.array(found, complex)[np.sort(first)]


def track_of_cones(given: ConeFile) -> RaceTrack:
    """Raises InputError if the cones mark no one track."""
    if skidpad := _skidpad(given):
        return skidpad
    left, right, closed = _pair_lanes(given) if given.lanes else _pair_colours(given)
    middles = (left + right) / 2
    width = float(np.median(np.abs(left - right)))
    centre = polyline.smoothed(middles[polyline.without_repeats(middles)], closed, width / 3)
    marks = _gate_marks(given, centre, closed) or _orange_marks(given, centre, closed, width)
    start = given.start or _likely_start(centre, closed, marks, width)
    x, y, yaw = start
    along, gap = Line.through(centre).nearest(complex(x, y))
    if not marks:
        marks = [TimingMark(along, complex(x, y), cmath.rect(1, yaw))]
    if closed:
        marks = marks[:1]
    elif len(marks) == 1:
        length = float(polyline.distances(centre)[-1])
        marks.append(mark_at(centre, max(length - width, length / 2), closed))
    _, direction = polyline.pose_at(centre, along, closed)
    if gap < width and (direction / cmath.rect(1, yaw)).real < -0.5:
        raise InputError("its start faces the wrong way: blue cones must be on the left")
    return RaceTrack(left, right, centre, closed, start, marks, given.cones)


def _pair_lanes(given: ConeFile) -> _Edges:
    """Step along whichever edge keeps the line between them shorter."""
    assert given.lanes
    left, right = (lane[polyline.without_repeats(lane)] for lane in given.lanes)
    closed = given.closed
    if closed is None:
        closed = len(left) > 3 and abs(left[-1] - left[0]) <= 2 * np.abs(np.diff(left)).max()
    if closed:
        left, right = (lane[:-1] if lane[0] == lane[-1] else lane for lane in (left, right))
        right = np.roll(right, -int(np.abs(right - left[0]).argmin()))
        left, right = np.r_[left, left[0]], np.r_[right, right[0]]
    i = j = 0
    pairs = [(i, j)]
    while i + 1 < len(left) or j + 1 < len(right):
        by_left = abs(left[i + 1] - right[j]) if i + 1 < len(left) else math.inf
        by_right = abs(left[i] - right[j + 1]) if j + 1 < len(right) else math.inf
        i, j = (i + 1, j) if by_left <= by_right else (i, j + 1)
        pairs.append((i, j))
    lefts, rights = np.array(pairs).T
    gaps = np.abs(left[lefts] - right[rights])
    width = np.median([np.abs(right - cone).min() for cone in left[:: 1 + len(left) // 100]])
    spacing = max(np.abs(np.diff(lane)).max() for lane in (left, right))
    if gaps.max() > _LONGEST_GATE * width + spacing:
        place = left[lefts[gaps.argmax()]]
        raise InputError(f"`left` and `right` part at {_spoken(place)}; list both in driving order")
    return left[lefts], right[rights], bool(closed)


def _pair_colours(given: ConeFile) -> _Edges:
    """The track is the longest strip of Delaunay triangles that have cones of both colours."""
    from scipy.spatial import Delaunay, QhullError

    blue, yellow = given.places(BLUE), given.places(YELLOW)
    if min(len(blue), len(yellow)) < 2:
        raise InputError(f"needs two blue and two yellow cones, got {len(blue)} and {len(yellow)}")
    points = np.r_[blue, yellow]
    try:
        centred = points - points.mean()
        triangles = Delaunay(np.c_[centred.real, centred.imag]).simplices.tolist()
    except QhullError:
        raise InputError("its blue and yellow cones lie in one line") from None
    following: dict[_Pair, _Pair] = {}  # across each triangle, whose corners run anticlockwise
    for a, b, c in triangles:
        sides = [(a, b), (b, c), (c, a)]
        entries = [(p, q) for p, q in sides if p < len(blue) <= q]
        exits = [(q, p) for p, q in sides if q < len(blue) <= p]
        following |= dict(zip(entries, exits, strict=True))
    lengths = {
        pair: abs(np.subtract(*points[list(pair)])) for step in following.items() for pair in step
    }
    longest = _LONGEST_GATE * np.median(list(lengths.values()))
    strip = _longest_chain(
        {a: b for a, b in following.items() if max(lengths[a], lengths[b]) <= longest}
    )
    left, right = points[np.array(strip).T]
    if len(np.unique(strip)) < 0.8 * len(points):
        raise InputError(
            f"its cones do not mark one track: the longest stretch, from {_spoken(left[0])} to "
            f"{_spoken(left[-1])}, has {len(np.unique(strip))} of the {len(points)} blue and yellow ones"
        )
    is_loop = strip[0] == strip[-1]
    if is_loop and given.closed is False:
        return left[:-1], right[:-1], False
    if is_loop:
        return left, right, True
    if given.closed:
        return np.r_[left, left[0]], np.r_[right, right[0]], True
    x, y, _ = given.start or (left[0].real, left[0].imag, 0.0)
    beyond = np.r_[given.places(SMALL_ORANGE, BIG_ORANGE), complex(x, y)]
    left, right = _extend(left, right, beyond)
    right, left = _extend(right[::-1], left[::-1], beyond)
    return left[::-1], right[::-1], False


def _longest_chain(following: dict[_Pair, _Pair]) -> list[_Pair]:
    """A chain that is a loop ends with its first pair."""
    left, best = dict(following), [(0, 0)]
    for first in [*sorted(following.keys() - set(following.values())), *sorted(following)]:
        chain = [first]
        while chain[-1] in left:
            chain.append(left.pop(chain[-1]))
        best = max(best, chain, key=len)
    return best


def _extend(
    left: np.ndarray, right: np.ndarray, beyond: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Carry an open track straight on, over the orange cones and the start that lie in its way."""
    middles = (left + right) / 2
    end, width = middles[-1], abs(left[-1] - right[-1])
    direction = (end - middles[-3:][0]) / abs(end - middles[-3:][0])
    ahead = (beyond - end) / direction
    reach = ahead.real[np.abs(ahead.imag) < width].max(initial=0.0)
    if reach <= 0:
        return left, right
    return np.r_[left, left[-1] + reach * direction], np.r_[right, right[-1] + reach * direction]


def _gate_marks(given: ConeFile, centre: np.ndarray, closed: bool) -> list[TimingMark]:
    """The first gate and, on an open track, the last. Those between them time sectors."""
    marks = []
    for a, b in given.gates[:1] + given.gates[1:][-1:]:
        along, _ = Line.through(centre).nearest((a + b) / 2)
        _, direction = polyline.pose_at(centre, along, closed)
        across = 1j * (b - a) / abs(b - a)
        marks.append(
            TimingMark(along, (a + b) / 2, across if (across / direction).real > 0 else -across)
        )
    return marks


def _orange_marks(
    given: ConeFile, centre: np.ndarray, closed: bool, width: float
) -> list[TimingMark]:
    """A timing line in the middle of the first group of big orange cones, and of the last."""
    cones, groups = given.places(BIG_ORANGE), []
    while len(cones):
        together = np.abs(cones - cones[0]) < 3 * width
        groups.append(Line.through(centre).nearest(cones[together].mean())[0])
        cones = cones[~together]
    groups.sort()
    return [mark_at(centre, along, closed) for along in groups[:1] + groups[1:][-1:]]


def _likely_start(
    centre: np.ndarray, closed: bool, marks: list[TimingMark], width: float
) -> tuple[float, float, float]:
    """The origin, if that is on the track and faces along it; or else before the timing line."""
    along, gap = Line.through(centre).nearest(0j)
    if gap < width / 4 and polyline.pose_at(centre, along, closed)[1].real > 0.9:
        return 0.0, 0.0, 0.0
    along = marks[0].distance - _RUN_UP if marks else 0.0
    place, direction = polyline.pose_at(centre, along if closed else max(along, 0.0), closed)
    return place.real, place.imag, cmath.phase(direction)


def _skidpad(given: ConeFile) -> RaceTrack | None:
    """Two circles that touch, driven twice to the right and then twice to the left."""
    blue, yellow = given.places(BLUE), given.places(YELLOW)
    cones = np.r_[blue, yellow]
    if min(len(blue), len(yellow)) < 12:
        return None
    axis = cmath.rect(1, cmath.phase(((cones - cones.mean()) ** 2).sum()) / 2)
    local = (cones - cones.mean()) / axis
    box = complex(local.real.max() + local.real.min(), local.imag.max() + local.imag.min()) / 2
    middle, local = cones.mean() + box * axis, local - box
    radius = float(local.real.max() - local.imag.max())
    half = float(local.imag.max() - radius)
    off = np.abs(np.abs(local.real) + 1j * local.imag - radius) - radius
    on_edge = np.abs(np.abs(off) - half) < 0.25 * half
    if not (0 < half < radius / 2 and on_edge.mean() > 0.9 and (off < 0).mean() > 0.25):
        return None
    to_right = axis * np.sign(local.real[: len(blue)][off[: len(blue)] > 0].sum() or 1.0)
    ahead = 1j * to_right
    x, y, yaw = given.start or (*_parts(middle - 1.6 * radius * ahead), cmath.phase(ahead))
    if ((middle - complex(x, y)) / ahead).real < 0:
        ahead, to_right = -ahead, -to_right
    lane = ((np.r_[given.places(SMALL_ORANGE), complex(x, y)] - middle) / ahead).real
    turn = np.exp(1j * np.linspace(0, 2 * math.tau, 241)[1:])
    centre = (
        middle
        + np.r_[
            ahead * np.linspace(min(lane.min(), -radius) - half, 0, 30),
            to_right * radius * (1 - turn.conjugate()),
            -to_right * radius * (1 - turn),
            ahead * np.linspace(0, max(lane.max(), radius), 30)[1:],
        ]
    )
    halves = np.full(len(centre), half)
    track = track_of_widths(centre, halves, halves, closed=False)
    crossings = polyline.distances(centre)[29:510:120].tolist()
    marks = [TimingMark(along, complex(middle), complex(ahead)) for along in crossings]
    return attr.evolve(
        track, start=(x, y, yaw), marks=marks, cones=given.cones, cone_penalty_s=_SKIDPAD_CONE_S
    )


def _parts(point: complex) -> tuple[float, float]:
    return float(point.real), float(point.imag)


def _spoken(point: complex) -> str:
    return f"({point.real:.1f}, {point.imag:.1f})"
