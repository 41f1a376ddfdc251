"""GPX tracks, as tables."""

from xml.etree import ElementTree

from vdsim_ros.core.errors import InputError
from vdsim_ros.files.tables.names import heading
from vdsim_ros.files.tables.table import Table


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
