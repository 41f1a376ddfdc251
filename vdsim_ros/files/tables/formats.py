"""Tables that are not delimited text: GPX tracks, and the .vbo files of Racelogic's VBOX."""

import re
from xml.etree import ElementTree

from vdsim_ros.core.errors import InputError
from vdsim_ros.files.tables.names import Heading, heading
from vdsim_ros.files.tables.table import Table

_SECTION = re.compile(r"\[([A-Za-z ]+)\]")
_VBOX_UNITS = {"lat": "arcmin", "long": "arcmin west", "velocity": "km/h", "time": "s"}
_VBOX_TIME = re.compile(r"(\d{1,2})(\d\d)(\d\d(?:\.\d*)?)")
_DAY_S = 86400


def is_gpx(text: str) -> bool:
    return text[:100].lstrip().startswith("<") and "<gpx" in text[:5000]


def parse_gpx(text: str, source: str) -> Table:
    """The points of the track, or else of the route, or else the waypoints. Each counts as a line."""
    if "<!ENTITY" in text:
        raise InputError(f"{source}: declares XML entities, which GPX has no use for")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"{source}: is not valid GPX: {error}") from None
    for whole, part in (("trk", "trkpt"), ("rte", "rtept"), (".", "wpt")):
        holders = [root] if whole == "." else root.findall(f"{{*}}{whole}")
        if tracks := [found for holder in holders if (found := holder.findall(f".//{{*}}{part}"))]:
            break
    else:
        raise InputError(f"{source}: has no track, route or waypoints")
    points = tracks[0]
    columns = {
        "lat [deg]": [point.get("lat", "") for point in points],
        "lon [deg]": [point.get("lon", "") for point in points],
    }
    for tag, title in (("speed", "speed [m/s]"), ("time", "time"), ("ele", "ele [m]")):
        if any(cells := [point.findtext(f".//{{*}}{tag}", "").strip() for point in points]):
            columns[title] = cells
    rows = dict(enumerate(map(list, zip(*columns.values(), strict=True)), 1))
    remarks = [f"the first of its {len(tracks)} tracks is taken"] if len(tracks) > 1 else []
    return Table(source, [heading(title) for title in columns], rows, remarks=remarks)


def is_vbox(text: str) -> bool:
    start = text[:100_000].lower()
    return "[column names]" in start and "\n[data]" in start


def parse_vbox(text: str, source: str) -> Table:
    """Positions are in minutes of arc, with west positive, and the time of day is HHMMSS.SS."""
    sections: dict[str, dict[int, str]] = {}
    lines: dict[int, str] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if match := _SECTION.fullmatch(line.strip()):
            lines = sections.setdefault(match[1].lower(), {})
        else:
            lines[number] = line.strip()
    names = " ".join(sections.get("column names", {}).values()).split()
    rows = {number: line.split() for number, line in sections.get("data", {}).items() if line}
    if not rows:
        raise InputError(f"{source}: has no rows under [data]")
    last = next(reversed(rows))
    for number, cells in rows.items():
        if len(cells) > len(names) or (len(cells) < len(names) and number != last):
            raise InputError(
                f"{source}: line {number}: has {len(cells)} cells for {len(names)} column names"
            )
    if "time" in names:
        _count_seconds(rows, names.index("time"))
    titles, units = (list(sections.get(name, {}).values()) for name in ("header", "channel units"))
    return Table(source, _vbox_headings(names, [t for t in titles if t], units[:-1]), rows, " ")


def _vbox_headings(names: list[str], titles: list[str], units: list[str]) -> list[Heading]:
    """A standard channel's unit ends its title. The listed units are those of the last channels."""
    titles = titles if len(titles) == len(names) else [""] * len(names)
    units = ([""] * len(names) + units)[-len(names) :]
    headings = []
    for name, title, listed in zip(names, titles, units, strict=True):
        stated = heading(title).unit if " " in title else ""
        headings.append(heading(name, stated or _VBOX_UNITS.get(name, listed)))
    return headings


def _count_seconds(rows: dict[int, list[str]], index: int) -> None:
    """Replace each time of day by seconds, which go on rising past midnight."""
    latest = 0.0
    for cells in rows.values():
        if index < len(cells) and (match := _VBOX_TIME.fullmatch(cells[index].lstrip("+"))):
            seconds = 3600 * int(match[1]) + 60 * int(match[2]) + float(match[3])
            latest = seconds + _DAY_S * max(round((latest - seconds) / _DAY_S), 0)
            cells[index] = f"{latest:.4f}"
