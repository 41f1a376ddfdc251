"""Track files: PacSim's YAML, the cone tables of EUFS and FSDS, and centre lines with widths."""

import contextlib
import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np

from vdsim_ros.core.errors import InputError, suggest
from vdsim_ros.files.tables import Table, parse_table
from vdsim_ros.files.yaml_files import parse_yaml
from vdsim_ros.world.collision.shapes import BIG_ORANGE, BLUE, SMALL_ORANGE, UNKNOWN_CONE, YELLOW
from vdsim_ros.world.settings import FARTHEST
from vdsim_ros.world.track import polyline
from vdsim_ros.world.track.cone_tracks import ConeFile, track_of_cones
from vdsim_ros.world.track.race_track import Cone, RaceTrack, track_of_widths

MAX_BYTES = 8 * 2**20
MAX_CONES = 5000
MAX_POINTS = 50_000
_CLASSES = {"blue": BLUE, "yellow": YELLOW, "unknown": UNKNOWN_CONE, "big_orange": BIG_ORANGE}
_CLASSES |= {"orange": SMALL_ORANGE, "small_orange": SMALL_ORANGE, "large_orange": BIG_ORANGE}
_NO_CONE = ("invisible", "timekeeping", "midpoint", "car_start")
_CLASS_COLUMNS = ("tag", "cone_type", "class", "color", "colour", "type")
_LEFT_WIDTHS = ("w_tr_left", "left_width", "width_left", "left")
_RIGHT_WIDTHS = ("w_tr_right", "right_width", "width_right", "right")


@attrs.define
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


def parse_outline(text: str, source: str) -> Outline:
    if source.lower().endswith((".yaml", ".yml")) or re.search(r"^track\s*:", text, re.MULTILINE):
        _check_count(text.count("position") - 2, source)
        content = parse_yaml(text, source)
        with _naming(source):
            return _read_pacsim(content)
    table = parse_table(text, source)
    column = table.find(*_CLASS_COLUMNS) if table.header else None
    if column is None and any(_spelling(cell) in _CLASSES for cell in table.cells(0)):
        column = 0
    return _read_centre_line(table) if column is None else _read_cone_table(table, column)


def outline_as_text(outline: Outline) -> str:
    """The form for a recording, which `outline_from_text` reads back exactly."""

    def plain(value: Any) -> Any:
        return value.tolist() if isinstance(value, np.ndarray) else [value.real, value.imag]

    return json.dumps(attrs.asdict(outline, recurse=False), default=plain)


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


def _spelling(name: object) -> str:
    return re.sub(r"[-\s]+", "_", str(name).strip().lower())


def _class_of(name: object, where: str) -> int | None:
    """None for an entry that marks a place, and is no cone."""
    if (tag := _spelling(name)) not in _CLASSES and tag not in _NO_CONE:
        hint = suggest(tag, [*_CLASSES, *_NO_CONE])
        raise InputError(f"{where}: '{str(name)[:40]}' is not a class of cone; {hint}")
    return _CLASSES.get(tag)


def _read_pacsim(content: Any) -> ConeFile:
    track = content.get("track") if isinstance(content, Mapping) else None
    if not isinstance(track, Mapping):
        is_map = isinstance(content, Mapping) and "image" in content
        raise InputError(
            "is a map, so give it as `map`" if is_map else "needs PacSim's key `track`"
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
    ends = places["time_keeping"]
    found.gates = list(zip(ends[::2], ends[1::2], strict=False))
    if len(ends) % 2 or any(a == b for a, b in found.gates):
        raise InputError("track.time_keeping: must give the two different ends of each line")
    found.closed = track.get("lanesFirstWithLastConnected")
    if not isinstance(found.closed, bool | None):
        raise InputError("track.lanesFirstWithLastConnected: must be true or false")
    if (start := track.get("start")) is not None:
        (x, y, _), (_, _, yaw) = (
            _triple(start, k, "track.start") for k in ("position", "orientation")
        )
        found.start = (x, y, yaw)
    return found


def _triple(entry: Any, key: str, where: str) -> tuple[float, float, float]:
    with contextlib.suppress(TypeError, ValueError, KeyError):
        x, y, z = map(float, entry[key] if isinstance(entry[key], list) else ())
        if all(abs(number) <= FARTHEST for number in (x, y, z)):
            return x, y, z
    raise InputError(f"{where}: needs `{key}` as three finite numbers")


def _places(table: Table, first: int) -> np.ndarray:
    if table.header:
        x, y = (table.column(names, "m") for names in (("x", "east"), ("y", "north")))
    else:
        x, y = table.numbers(first, "m"), table.numbers(first + 1, "m")
    if max(np.abs(x).max(), np.abs(y).max()) > FARTHEST:
        raise InputError(f"{table.source}: every point must be within {FARTHEST:g} m")
    return x + 1j * y


def _read_cone_table(table: Table, column: int) -> ConeFile:
    _check_count(len(table), table.source)
    found, heading = ConeFile([]), table.find("direction", "yaw") if table.header else None
    rows = zip(table.lines, table.cells(column), _places(table, 1).tolist(), strict=True)
    for row, (line, name, place) in enumerate(rows):
        if (kind := _class_of(name, f"{table.source}: line {line}")) is not None:
            found.cones.append(Cone(place.real, place.imag, kind))
        elif _spelling(name) == "car_start":
            if found.start or heading is None:
                raise InputError(
                    f"{table.source}: line {line}: car_start must come once, with a `direction`"
                )
            found.start = (
                place.real,
                place.imag,
                float(table.numbers(heading, "rad", gaps=True)[row]),
            )
            if not all(map(math.isfinite, found.start)):
                raise InputError(f"{table.source}: line {line}: car_start has no direction")
    return found


def _read_centre_line(table: Table) -> CentreLine:
    if len(table) > MAX_POINTS:
        raise InputError(f"{table.source}: has {len(table)} points, and the limit is {MAX_POINTS}")
    centre, (left, right) = _places(table, 0), _read_widths(table)
    for row in np.flatnonzero(
        (left < 0) | (right < 0) | (left + right < 0.01) | (left + right > 1e3)
    )[:1]:
        problem = "widths must not be negative, and must add up to between 0.01 and 1000 m"
        raise InputError(f"{table.source}: line {table.lines[row]}: {problem}")
    kept = polyline.without_repeats(centre)
    if len(kept) < 2:
        raise InputError(f"{table.source}: a centre line needs two different points")
    steps, gap = np.abs(np.diff(centre[kept])), abs(centre[-1] - centre[0])
    closed = bool(len(kept) > 3 and gap <= min(2 * steps.max(), 0.1 * steps.sum()))
    if closed:
        kept = np.r_[kept if gap > 1e-6 else kept[:-1], 0]
    return CentreLine(centre[kept], left[kept], right[kept], closed)


def _read_widths(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """Without a header, the columns are those of TUM's and F1TENTH's files: x, y, right and left."""
    if not table.header and table.width == 4:
        return table.numbers(3, "m"), table.numbers(2, "m")
    if table.header and table.find(*_LEFT_WIDTHS, *_RIGHT_WIDTHS) is not None:
        return table.column(_LEFT_WIDTHS, "m"), table.column(_RIGHT_WIDTHS, "m")
    if table.header and table.find("width") is not None:
        half = table.column(["width"], "m") / 2
        return half, half
    raise InputError(
        f"{table.source}: has neither cones nor widths. A centre line needs the columns x, y and "
        "either `width` or `w_tr_right` and `w_tr_left`; a line without widths can be a `path`"
    )
