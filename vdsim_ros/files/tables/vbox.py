"""The .vbo files of Racelogic's VBOX, and of the loggers that copy their form.

Racelogic writes positions in minutes of arc, with west positive. Others write degrees, with east
positive. The speeds and the headings in a file show which it is.
"""

import re

import numpy as np

from vdsim_ros.core.errors import InputError
from vdsim_ros.files.tables.cells import past_midnight
from vdsim_ros.files.tables.names import ALIASES, Heading, heading, key
from vdsim_ros.files.tables.table import Table

_SECTION = re.compile(r"\[([A-Za-z ]+)\]")
_UNITS = {"speed": "km/h", "time": "s", "latitude": "arcmin", "longitude": "arcmin west"}
_STANDARD = {key(name): meaning for meaning in _UNITS for name in ALIASES[meaning]}
_TIME = re.compile(r"(\d{1,2})(\d\d)(\d\d(?:\.\d*)?)")
_ARCMINUTE = 1852.0  # m
_CLEARLY = 0.3  # by which the mean cosine to the headings must favour the mirror image


def is_vbox(text: str) -> bool:
    start = text[:100_000].lower()
    return "[column names]" in start and "\n[data]" in start


def parse_vbox(text: str, source: str) -> Table:
    """The time of day is HHMMSS.SS."""
    sections: dict[str, dict[int, str]] = {}
    lines: dict[int, str] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if match := _SECTION.fullmatch(line.strip()):
            lines = sections.setdefault(match[1].lower(), {})
        else:
            lines[number] = line.strip()
    titles, units = (list(sections.get(name, {}).values()) for name in ("header", "channel units"))
    titles = list(filter(None, titles))
    names = _names(" ".join(sections.get("column names", {}).values()), titles)
    rows = {number: line.split() for number, line in sections.get("data", {}).items() if line}
    if not rows:
        raise InputError(f"{source}: has no rows under [data]")
    last = next(reversed(rows))
    for number, cells in rows.items():
        if len(cells) > len(names) or (len(cells) < len(names) and number != last):
            raise InputError(
                f"{source}: line {number}: has {len(cells)} cells for {len(names)} column names"
            )
    places: dict[str, int] = {}
    for index, name in enumerate(names):
        places.setdefault(_STANDARD.get(key(name), name.lower()), index)
    if "time" in places:
        _count_seconds(rows, places["time"])
    headings = _headings(names, titles, units[:-1], places)
    table = Table(source, headings, rows, " ")
    if "latitude" in places and "longitude" in places:
        for meaning, unit in zip(("latitude", "longitude"), _angles(table, places), strict=True):
            headings[places[meaning]] = heading(names[places[meaning]], unit)
    return table


def _names(line: str, titles: list[str]) -> list[str]:
    """A name may hold a space, as the VBOX Sport's `battery vo` does. Its title is then the same."""
    if len(words := line.split()) <= len(titles):
        return words
    spaced = [re.escape(title) + r"(?!\S)" for title in titles if " " in title]
    return re.findall("|".join([*spaced, r"\S+"]), line)


def _headings(
    names: list[str], titles: list[str], units: list[str], places: dict[str, int]
) -> list[Heading]:
    """A standard channel's unit ends its title. The listed units are those of the last channels."""
    titles = titles if len(titles) == len(names) else [""] * len(names)
    units = ([""] * len(names) + units)[-len(names) :]
    for meaning, index in places.items():
        if meaning != "speed" or key(names[index]) == "velocity" or not units[index]:
            units[index] = _UNITS.get(meaning, units[index])
    stated = [heading(title).unit if " " in title else "" for title in titles]
    return [heading(n, own or listed) for n, own, listed in zip(names, stated, units, strict=True)]


def _angles(table: Table, places: dict[str, int]) -> tuple[str, str]:
    """The units of latitude and longitude."""

    def column(meaning: str) -> np.ndarray:
        """As written. Any fault in it is named by whoever uses it."""
        try:
            return table.numbers(places[meaning], "1", "", gaps=True)
        except (InputError, KeyError):
            return np.full(len(table), np.nan)

    north, east, times, speeds, courses = map(
        column, ("latitude", "longitude", "time", "speed", "heading")
    )
    fixed = np.abs(north) + np.abs(east) > 0
    if fixed.sum() < 2:
        return _UNITS["latitude"], _UNITS["longitude"]
    north, east, times, speeds, courses = (x[fixed] for x in (north, east, times, speeds, courses))
    degrees = bool(np.abs(north).max() <= 90 and np.abs(east).max() <= 180)  # or else open sea
    if degrees and (driven := np.nansum(speeds[1:] * np.diff(times)) / 3.6) > 0:
        degrees = _ARCMINUTE * np.hypot(np.diff(north), np.diff(east)).sum() < driven / 5
    west = not degrees
    moves = np.diff(north) + 1j * np.diff(east) * np.cos(np.radians(north[1:] / (1, 60)[west]))
    eastward = np.nansum(moves.imag * np.sin(np.radians(courses[1:])))
    if 2 * abs(eastward) > _CLEARLY * np.abs(moves).sum():
        west = eastward < 0
    elif degrees:
        table.remarks.append(
            "east is taken as positive; if west is, give the longitude the unit `deg west`"
        )
    unit = "deg" if degrees else "arcmin"
    return unit, unit + " west" * bool(west)


def _count_seconds(rows: dict[int, list[str]], index: int) -> None:
    """Replace each time of day by seconds, which go on rising past midnight."""
    latest = 0.0
    for cells in rows.values():
        if index < len(cells) and (match := _TIME.fullmatch(cells[index].lstrip("+"))):
            latest = past_midnight(
                3600 * int(match[1]) + 60 * int(match[2]) + float(match[3]), latest
            )
            cells[index] = f"{latest:.4f}"
