"""From a table to the points of a path, in the map's metres."""

import math
import re
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np

from vdsim_ros.core.errors import InputError
from vdsim_ros.files.tables import Selection, Table
from vdsim_ros.files.units import to_si
from vdsim_ros.scenario.settings import OriginParams

MEANINGS = ("x", "y", "latitude", "longitude", "speed", "time")
CONES_ADVICE = "holds cones, not a path; give it as `world.track`, with `driver: {track: true}`"
_CONE_LISTS = re.compile(r"^\s*(cones_)?(left|right):", re.MULTILINE)
_STRETCH_S = 1.0  # over which a path's length is held against its speeds
_FEWEST_STRETCHES = 5
_AGREEMENT = 1.4  # a wheel that spins stays within this, and mph for km/h does not
_SAME_UNIT = 0.1
_SPEED_UNITS = ("m/s", "km/h", "mph", "knots")
_FURTHEST = 100e3  # m from the origin; there a flat map is 4 m short


class Waypoints(NamedTuple):
    """`rows` marks the table's rows that have a position."""

    points: np.ndarray
    rows: np.ndarray


class Placer:
    """Lays latitudes and longitudes on the map. An origin that is not `given` moves to the first point."""

    def __init__(self, origin: OriginParams, given: bool) -> None:
        self._origin, self._given = origin, given

    def place(
        self, latitudes: np.ndarray, longitudes: np.ndarray, columns: Selection
    ) -> np.ndarray:
        import pymap3d

        origin, source = self._origin, columns.table.source
        if np.abs(latitudes).max() > 90 or np.abs(longitudes).max() > 360:
            raise InputError(
                f"{source}: latitude and longitude must be in degrees, got "
                f"{np.abs(latitudes).max():g} and {np.abs(longitudes).max():g}"
            )
        if not self._given:
            origin.latitude = float(latitudes[0])
            origin.longitude = math.remainder(longitudes[0], 360)
        where = f"{origin.latitude:.7f}, {origin.longitude:.7f}"
        columns.remarks.append(
            f"placed by world.origin, {where}"
            if self._given
            else f"its first point, {where}, is taken for world.origin"
        )
        self._given = True
        east, north, up = pymap3d.geodetic2enu(
            latitudes,
            longitudes,
            origin.altitude,
            origin.latitude,
            origin.longitude,
            origin.altitude,
        )
        if (furthest := np.sqrt(east**2 + north**2 + up**2).max()) > _FURTHEST:
            raise InputError(
                f"{source}: reaches {furthest / 1e3:.0f} km from world.origin ({where}), and the "
                f"limit is {_FURTHEST / 1e3:g} km; move the origin, or leave it out"
            )
        return np.column_stack([east, north])


def is_cone_yaml(text: str) -> bool:
    return len({match[2] for match in _CONE_LISTS.finditer(text[: 2**20])}) == 2


def read_waypoints(columns: Selection, placer: Placer) -> Waypoints:
    """x and y come before latitude and longitude, unless those are chosen in `columns`."""
    table = columns.table
    _refuse_cones(table)
    geographic = columns.is_chosen("latitude") or columns.is_chosen("longitude")
    if not (geographic or columns.is_chosen("x") or columns.is_chosen("y")):
        geographic = columns.has("latitude") and not _has_metres(columns)
    if not (table.header or geographic):
        columns.assume("x", table.first_column)
        columns.assume("y", table.first_column + 1)
    names, unit = (("latitude", "longitude"), "deg") if geographic else (("x", "y"), "m")
    pairs = np.column_stack([columns.read(name, unit, gaps=True) for name in names])
    if table.sampled:
        pairs = _paired(pairs, table, zero_is_gap=geographic)
    rows = ~np.isnan(pairs).all(axis=1)
    if np.isnan(pairs[rows]).any() or not (rows.all() or geographic or table.width > 2):
        for name in names:
            columns.read(name, unit)  # which names the cell
    if geographic and pairs[rows].any():
        rows &= pairs.any(axis=1)  # a receiver without a fix writes 0, 0
    if rows.sum() < 2:
        raise InputError(f"{table.source}: a path must have at least two different points")
    if not (rows.all() or table.sampled):
        first = table.lines[int(rows.argmin())]
        columns.remarks.append(f"{(~rows).sum()} rows have no position, from line {first}")
    if geographic:
        return Waypoints(placer.place(pairs[rows, 0], pairs[rows, 1], columns), rows)
    _refuse_degrees(pairs[rows], table.source)
    return Waypoints(pairs[rows], rows)


def _paired(pairs: np.ndarray, table: Table, *, zero_is_gap: bool) -> np.ndarray:
    """Two channels, which may come in different messages, at the times of the first."""
    times, (first, second) = table.numbers(0, "s"), pairs.T
    own, other = (~np.isnan(values) for values in (first, second))
    if (own == other).all():
        return pairs
    if zero_is_gap:
        own, other = own & (first != 0), other & (second != 0)
    found = np.full_like(pairs, np.nan)
    if other.any():
        own &= (times[other][0] <= times) & (times <= times[other][-1])
        found[own] = np.c_[first[own], np.interp(times[own], times[other], second[other])]
    return found


def read_speeds(columns: Selection, rows: np.ndarray) -> np.ndarray | None:
    """A row without a speed takes one between its neighbours'."""
    if not columns.has("speed"):
        return None
    speeds = columns.read("speed", "m/s", gaps=True)
    known = np.flatnonzero(~np.isnan(speeds))
    if not len(known):
        raise InputError(f"{columns.table.source}: its column of speed is empty")
    if (missing := np.isnan(speeds[rows]).sum()) and not columns.table.sampled:
        columns.remarks.append(f"{missing} missing speeds are interpolated")
    return np.asarray(np.interp(np.flatnonzero(rows), known, speeds[known]))


def hold_against_speeds(columns: Selection, waypoints: Waypoints, speeds: np.ndarray) -> None:
    """Refuse a log whose positions move at another pace than its speeds say."""
    try:
        index, unit = columns.index("time"), columns.unit("time", "s")
        if index is None:
            return
        times = columns.table.numbers(index, "s", unit, gaps=True)[waypoints.rows]
    except InputError:  # a path can do without its times
        return
    known = ~np.isnan(times)
    paces = [
        _pace(waypoints.points[known], times[known] * factor, np.abs(speeds[known]))
        for factor in ([1.0] if unit else [1.0, 1e-3, 1e-6, 1e-9])
    ]
    if not paces[0] or any(1 / _AGREEMENT < pace < _AGREEMENT for pace in paces):
        return
    likely = _nearest_speed_unit(paces[0] * to_si(columns.unit("speed", "m/s"), "m/s"))
    raise InputError(
        f"{columns.table.source}: by its times, its positions move {paces[0]:.3g} times as fast as "
        f"its speeds say; give the right unit of one of them, as with "
        f"{columns.with_unit('speed', likely)}, or drive it as it is with `columns: {{time: null}}`"
    )


def implied_speed_unit(table: Table, times: np.ndarray, speeds: np.ndarray) -> str:
    """The unit that a log's positions show its `speeds` to have, or nothing. There is one for each row."""
    try:
        points, rows = read_waypoints(Selection(table, {}), Placer(OriginParams(), given=False))
    except InputError:  # a log can do without its positions
        return ""
    known, timed = ~np.isnan(times + speeds), ~np.isnan(times[rows])
    times, speeds = times[rows][timed], np.interp(times[rows][timed], times[known], speeds[known])
    unit = _nearest_speed_unit(pace := _pace(points[timed], times, np.abs(speeds)))
    return unit if math.isclose(pace, to_si(unit, "m/s"), rel_tol=_SAME_UNIT) else ""


def _nearest_speed_unit(factor: float) -> str:
    return min(_SPEED_UNITS, key=lambda unit: abs(to_si(unit, "m/s") - factor))


def _pace(points: np.ndarray, times: np.ndarray, speeds: np.ndarray) -> float:
    """The distance covered for each metre that the speeds imply, or 0 if that cannot be told.

    Only the faster half of the stretches counts, where jitter matters least.
    """
    if len(times) < 2 or (np.diff(times) < 0).any():
        return 0.0
    stretch = min(_STRETCH_S, (times[-1] - times[0]) / (4 * _FEWEST_STRETCHES)) or 1.0
    _, ends = np.unique((times - times[0]) // stretch, return_index=True)
    implied = np.diff(np.r_[0, np.cumsum(np.diff(times) * (speeds[1:] + speeds[:-1]) / 2)][ends])
    covered = np.hypot(*np.diff(points[ends], axis=0).T)
    fastest = np.argsort(implied / np.diff(times[ends]))[len(implied) // 2 :]
    fastest = fastest[implied[fastest] > 0]
    if len(fastest) < _FEWEST_STRETCHES:
        return 0.0
    return float(np.median(covered[fastest] / implied[fastest]))


def _has_metres(columns: Selection) -> bool:
    """Beside latitude and longitude, some loggers call their accelerations X, Y and Z."""
    if not (columns.has("x") and columns.has("y")):
        return False
    trial = Selection(columns.table, {})
    try:
        x, y = (trial.read(name, "m", gaps=True) for name in ("x", "y"))
        latitudes = trial.read("latitude", "deg", gaps=True)
    except InputError:
        return trial.has("x") and len(trial.unused()) <= columns.table.width - 2
    latitudes = latitudes[np.abs(latitudes) > 0]
    north = 111e3 * np.ptp(latitudes) if len(latitudes) else 0.0
    return bool(math.hypot(*(np.nanmax(v) - np.nanmin(v) for v in (x, y))) > north / 3)


def _refuse_cones(table: Table) -> None:
    for cells in zip_longest(*islice(table.rows.values(), 5000), fillvalue=""):
        words = {cell.lower().removesuffix("_cone") for cell in cells}
        if {"blue", "yellow"} <= words:
            raise InputError(f"{table.source}: {CONES_ADVICE}")


def _refuse_degrees(points: np.ndarray, source: str) -> None:
    """Degrees that are read as metres give a tiny path, far from the origin for its size."""
    extent, reach = math.hypot(*np.ptp(points, axis=0)), np.abs(points).max()
    if 0 < extent < min(0.25, reach / 10) and reach <= 360:
        length = np.hypot(*np.diff(points, axis=0).T).sum()
        raise InputError(
            f"{source}: read as x and y in metres, the path is {1e3 * length:.0f} mm long; if these "
            "are degrees, give it the header `latitude,longitude`, or say which is which with "
            "`columns: {latitude: 1, longitude: 2}`"
        )
