"""Track files: the cones of PacSim, FSSIM, EUFS and FSDS, and centre lines with widths."""

import contextlib
import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import attr
import numpy as np

from vdsim_ros.core.errors import InputError, suggest
from vdsim_ros.files.tables import Columns, Selection, parse_table, select
from vdsim_ros.files.yaml_files import parse_yaml
from vdsim_ros.world.collision.shapes import BIG_ORANGE, BLUE, SMALL_ORANGE, UNKNOWN_CONE, YELLOW
from vdsim_ros.world.settings import FARTHEST
from vdsim_ros.world.track import polyline
from vdsim_ros.world.track.cone_tracks import ConeFile, track_of_cones
from vdsim_ros.world.track.race_track import Cone, RaceTrack, track_of_widths
from vdsim_ros.world.track.repeats import find_repeat

MAX_BYTES = 8 * 2**20
MAX_CONES = 5000
MAX_POINTS = 50_000
_CLASSES = {"blue": BLUE, "yellow": YELLOW, "unknown": UNKNOWN_CONE, "big_orange": BIG_ORANGE}
_CLASSES |= {"orange": SMALL_ORANGE, "small_orange": SMALL_ORANGE, "large_orange": BIG_ORANGE}
_CLASSES |= {"orange_small": SMALL_ORANGE, "orange_big": BIG_ORANGE, "orange_large": BIG_ORANGE}
_NO_CONE = ("invisible", "timekeeping", "midpoint", "car_start")
_MEANINGS = ("x", "y", "left", "right", "width", "class", "direction")
_FSSIM_CONES = {"cones_left": BLUE, "cones_right": YELLOW}
_FSSIM_CONES |= {"cones_orange": SMALL_ORANGE, "cones_orange_big": BIG_ORANGE}
_FSSIM_STARTS = ("starting_pose_front_wing", "starting_pose_cg")
_SAME_CONE = 0.05  # m; a cone's base is 0.23 m wide
_LEAST_EXTENT = 0.25  # m, of any track


@attr.define
class CentreLine:
    """Points as complex numbers, and the width to each side of each."""

    centre: np.ndarray
    left: np.ndarray
    right: np.ndarray
    closed: bool


Outline = ConeFile | CentreLine
"""All that a track takes from its file."""


def track_of(outline: Outline, source: str) -> RaceTrack:
    if isinstance(outline, CentreLine):
        return track_of_widths(outline.centre, outline.left, outline.right, outline.closed)
    with _naming(source):
        return track_of_cones(outline)


def read_outline(
    text: str, source: str, closed: bool | None = None, columns: Columns | None = None
) -> tuple[Outline, str]:
    """What a track file holds, and one line on how it was read."""
    outline: Outline
    if source.lower().endswith((".yaml", ".yml")) or re.search(r"^track\s*:", text, re.MULTILINE):
        _check_count(text.count("position") - 2, source)
        content = parse_yaml(text, source)
        with _naming(source):
            if columns:
                raise InputError("is no table, so leave out `track_columns`")
            is_fssim = isinstance(content, Mapping) and "cones_left" in content
            outline, unused = _read_fssim(content) if is_fssim else _read_pacsim(content)
        reading = f"{source}: in {'FSSIM' if is_fssim else 'PacSim'}'s form"
        reading += f"; unused: {', '.join(repr(str(key)[:40]) for key in unused[:12])}" * bool(
            unused
        )
    else:
        table = select(parse_table(text, source), columns or {}, _MEANINGS, "track_columns")
        outline = _read_cone_table(table) if _has_cones(table) else _read_centre_line(table, closed)
        reading = table.describe()
    if isinstance(outline, ConeFile):
        _check_count(len(outline.cones), source)
        _check_extent(np.array([complex(cone.x, cone.y) for cone in outline.cones]), 0.0, source)
        listed, outline.cones = len(outline.cones), _each_once(outline.cones)
        if listed > len(outline.cones):
            reading += f"; cones that are listed again count once ({listed - len(outline.cones)})"
        outline.closed = outline.closed if closed is None else closed
    return outline, reading


def outline_as_text(outline: Outline) -> str:
    """The form for a recording, which `outline_from_text` reads back exactly."""

    def plain(value: Any) -> Any:
        return value.tolist() if isinstance(value, np.ndarray) else [value.real, value.imag]

    return json.dumps(attr.asdict(outline, recurse=False), default=plain)


def outline_from_text(text: str, source: str) -> Outline:
    def numbers(given: Any, *shape: int) -> np.ndarray:
        found = np.array(given, float).reshape(shape)
        if not ((np.abs(found) <= FARTHEST).all() and len(found) <= MAX_POINTS + 1):
            raise ValueError
        return found

    def points(given: Any) -> np.ndarray:
        return numbers(given, -1, 2).view(complex)[:, 0]

    try:
        kept = json.loads(text)
        if "centre" in kept:
            centre = points(kept["centre"])
            left, right = (numbers(kept[side], max(len(centre), 2)) for side in ("left", "right"))
            return CentreLine(centre, left, right, bool(kept["closed"]))
        rows = numbers(kept["cones"], -1, 3).tolist()
        found = ConeFile([Cone(x, y, int(kind)) for x, y, kind in rows], closed=kept["closed"])
        if len(rows) > MAX_CONES or not {cone.kind for cone in found.cones} <= {*_CLASSES.values()}:
            raise ValueError
        found.start = kept["start"] and tuple(numbers(kept["start"], 3).tolist())
        found.lanes = kept["lanes"] and (points(kept["lanes"][0]), points(kept["lanes"][1]))
        found.gates = [(a, b) for a, b in points(kept["gates"]).reshape(-1, 2).tolist()]
        return found
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{source}: the recorded track is damaged") from None


@contextlib.contextmanager
def _naming(source: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _check_count(count: int, source: str) -> None:
    if count > MAX_CONES:
        raise InputError(f"{source}: has {count} cones, and the limit is {MAX_CONES}")


def _check_extent(places: np.ndarray, width: float, source: str) -> None:
    """Degrees or kilometres that are read as metres give a course that is shorter than it is wide."""
    extent = math.hypot(np.ptp(places.real), np.ptp(places.imag)) if len(places) else 0.0
    if 0 < extent < max(width, _LEAST_EXTENT):
        raise InputError(
            f"{source}: read in metres, the whole track spans {extent:.3g} m, less than its width; "
            "convert degrees to metres, or give units in the header, as in `x [km]` or `width [cm]`"
        )


def _spelling(name: object) -> str:
    return re.sub(r"[-\s]+", "_", str(name).strip().lower())


def _class_of(name: object, where: str) -> int | None:
    """None for an entry that marks a place, and is no cone."""
    if (tag := _spelling(name)) not in _CLASSES and tag not in _NO_CONE:
        hint = suggest(tag, [*_CLASSES, *_NO_CONE])
        raise InputError(f"{where}: '{str(name)[:40]}' is not a class of cone; {hint}")
    return _CLASSES.get(tag)


def _each_once(cones: list[Cone]) -> list[Cone]:
    """Of cones at one place, the first stands. It takes a colour from the others if it has none."""
    places, kept = np.array([complex(cone.x, cone.y) for cone in cones]), dict[int, Cone]()
    for index, cone in enumerate(cones):
        first = int((np.abs(places[: index + 1] - places[index]) < _SAME_CONE).argmax())
        if first not in kept:
            kept[index] = cone
        elif kept[first].kind == UNKNOWN_CONE:
            kept[first] = cone
        elif {kept[first].kind, cone.kind} == {BLUE, YELLOW}:  # it marks two edges
            kept[index] = cone
    return list(kept.values())


def _read_fssim(content: Mapping[str, Any]) -> tuple[ConeFile, list[str]]:
    """Its lists of cones may be in any order. Also gives the keys that are not used."""

    def numbers(key: str, given: Any, count: int) -> list[float]:
        with contextlib.suppress(TypeError, ValueError):
            found = [float(number) for number in given] if isinstance(given, list) else []
            if count <= len(found) <= 3 and all(abs(number) <= FARTHEST for number in found):
                return found[:count]
        raise InputError(f"{key}: must be a list of {count} finite numbers")

    def places(key: str) -> list[complex]:
        if not isinstance(entries := content.get(key) or [], list):
            raise InputError(f"{key}: must be a list of [x, y]")
        return [complex(*numbers(f"{key}.{n}", entry, 2)) for n, entry in enumerate(entries)]

    found = ConeFile(
        [Cone(p.real, p.imag, kind) for key, kind in _FSSIM_CONES.items() for p in places(key)]
    )
    found.gates = _gates(places("tk_device"), "tk_device")
    start = next((key for key in _FSSIM_STARTS if content.get(key)), None)
    if start:
        x, y, yaw = numbers(start, content[start], 3)
        found.start = (x, y, yaw)
    return found, [key for key in content if key not in (*_FSSIM_CONES, "tk_device", start)]


def _gates(ends: list[complex], key: str) -> list[tuple[complex, complex]]:
    gates = list(zip(ends[::2], ends[1::2], strict=False))
    if len(ends) % 2 or any(a == b for a, b in gates):
        raise InputError(f"{key}: must give the two different ends of each line")
    return gates


def _read_pacsim(content: Any) -> tuple[ConeFile, list[str]]:
    track = content.get("track") if isinstance(content, Mapping) else None
    if not isinstance(track, Mapping):
        is_map = isinstance(content, Mapping) and "image" in content
        raise InputError(
            "is a map, so give it as `map`"
            if is_map
            else "needs PacSim's key `track`, or FSSIM's `cones_left`"
        )
    lists = ("left", "right", "unknown", "time_keeping")
    known = (*lists, "start", "version", "lanesFirstWithLastConnected")
    for key in track:
        if key not in known and (hint := suggest(key, known)).startswith("did you"):
            raise InputError(f"track.{key}: unknown key; {hint}")
    found = ConeFile([])
    places: dict[str, list[complex]] = {}
    for key in lists:
        if not isinstance(entries := track.get(key) or [], list):
            raise InputError(f"track.{key}: must be a list")
        places[key] = []
        for number, entry in enumerate(entries):
            x, y, _ = _triple(entry, "position", where := f"track.{key}.{number}")
            places[key].append(complex(x, y))
            kind = _class_of(entry.get("class", "unknown"), where)
            if kind is not None and key != "time_keeping":
                found.cones.append(Cone(x, y, kind))
    if min(len(set(places["left"])), len(set(places["right"]))) >= 2:
        found.lanes = (np.array(places["left"]), np.array(places["right"]))
    found.gates = _gates(places["time_keeping"], "track.time_keeping")
    found.closed = track.get("lanesFirstWithLastConnected")
    if not isinstance(found.closed, bool | None):
        raise InputError("track.lanesFirstWithLastConnected: must be true or false")
    if (start := track.get("start")) is not None:
        (x, y, _), (_, _, yaw) = (
            _triple(start, k, "track.start") for k in ("position", "orientation")
        )
        found.start = (x, y, yaw)
    return found, [key for key in track if key not in known]


def _triple(entry: Any, key: str, where: str) -> tuple[float, float, float]:
    with contextlib.suppress(TypeError, ValueError, KeyError):
        x, y, z = map(float, entry[key] if isinstance(entry[key], list) else ())
        if all(abs(number) <= FARTHEST for number in (x, y, z)):
            return x, y, z
    raise InputError(f"{where}: needs `{key}` as three finite numbers")


def _has_cones(columns: Selection) -> bool:
    """A centre line may have a column such as `type` too, with other words in it."""
    table = columns.table
    if not columns.has("class") and any(_spelling(cell) in _CLASSES for cell in table.cells(0)):
        columns.assume("class", 0)
    if (index := columns.index("class")) is None:
        return False
    has_widths = any(map(columns.has, ("left", "right", "width")))
    return not has_widths or {"blue", "yellow"} <= set(map(_spelling, table.cells(index)))


def _places(columns: Selection, first: int) -> np.ndarray:
    if not columns.table.header:
        columns.assume("x", first)
        columns.assume("y", first + 1)
    x, y = columns.read("x", "m"), columns.read("y", "m")
    if max(np.abs(x).max(), np.abs(y).max()) > FARTHEST:
        raise InputError(f"{columns.table.source}: every point must be within {FARTHEST:g} m")
    return x + 1j * y


def _read_cone_table(columns: Selection) -> ConeFile:
    table, found = columns.table, ConeFile([])
    _check_count(len(table), table.source)
    rows = zip(table.lines, columns.words("class"), _places(columns, 1).tolist(), strict=True)
    for row, (line, name, place) in enumerate(rows):
        where = f"{table.source}: line {line}"
        if (kind := _class_of(name, where)) is not None:
            found.cones.append(Cone(place.real, place.imag, kind))
        elif _spelling(name) == "car_start":
            if found.start or not columns.has("direction"):
                raise InputError(f"{where}: car_start must come once, with a `direction`")
            if math.isnan(yaw := float(columns.read("direction", "rad", gaps=True)[row])):
                raise InputError(f"{where}: car_start has no direction")
            found.start = (place.real, place.imag, yaw)
    return found


def _read_centre_line(columns: Selection, closed: bool | None) -> CentreLine:
    table = columns.table
    if len(table) > MAX_POINTS:
        raise InputError(f"{table.source}: has {len(table)} points, and the limit is {MAX_POINTS}")
    centre, (left, right) = _places(columns, table.first_column), _read_widths(columns)
    for row in np.flatnonzero(
        (left < 0) | (right < 0) | (left + right < 0.01) | (left + right > 1e3)
    )[:1]:
        problem = "widths must not be negative, and must add up to between 0.01 and 1000 m"
        raise InputError(f"{table.source}: line {table.lines[row]}: {problem}")
    kept = polyline.without_repeats(centre)
    if len(kept) < (4 if closed else 2):
        raise InputError(
            f"{table.source}: a centre line needs two different points, and a loop four"
        )
    _check_extent(centre, width := float(np.median(left + right)), table.source)
    if closed is not False and (repeat := find_repeat(centre[kept], width / 2)):
        columns.remarks.append(
            f"it {repeat.describe()}, of which the first is the track; `track_closed: false` would "
            "make one open course of it all"
        )
        points = polyline.spaced(
            repeat.lap, min(width / 8, polyline.distances(repeat.lap)[-1] / 100)
        )
        rows = kept[repeat.rows[points]]
        return CentreLine(repeat.lap[points], left[rows], right[rows], True)
    if closed is None:
        closed = polyline.is_loop(centre[kept], float(left[0] + right[0]))
        other = "false` would open" if closed else "true` would close"
        columns.remarks.append(f"`track_closed: {other} it")
    if closed:
        kept = kept[: polyline.before_overlap(centre[kept])]
        kept = np.r_[kept if abs(centre[kept[-1]] - centre[0]) > 1e-6 else kept[:-1], 0]
    return CentreLine(centre[kept], left[kept], right[kept], closed)


def _read_widths(columns: Selection) -> tuple[np.ndarray, np.ndarray]:
    """Without a header, the columns are those of TUM's and F1TENTH's files: x, y, right and left."""
    table, whole = columns.table, columns.is_chosen("width")
    if not (table.header or whole) and table.width == table.first_column + 4:
        columns.assume("right", table.first_column + 2)
        columns.assume("left", table.first_column + 3)
    if not whole and (columns.has("left") or columns.has("right")):
        return columns.read("left", "m"), columns.read("right", "m")
    if columns.has("width"):
        half = columns.read("width", "m") / 2
        return half, half
    raise InputError(
        f"{table.source}: has neither cones nor widths. A centre line needs the columns x, y and "
        "either `width` or `left` and `right`. Choose them with `track_columns: {left: NAME or "
        "NUMBER, right: NAME or NUMBER}`; a line without widths can be a `path`"
    )
