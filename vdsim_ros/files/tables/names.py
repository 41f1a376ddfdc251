"""The names that columns go by, and how a title divides into a name and a unit."""

import re
from typing import NamedTuple

from vdsim_ros.files.units import KNOWN_UNITS, spelling

# For each meaning, the names in order of preference. Case, spaces and underscores do not count.
ALIASES = {
    "time": ("t", "time", "timestamp", "stamp", "elapsed time", "utc time"),
    "x": ("x", "east", "easting", "pos x", "position x"),
    "y": ("y", "north", "northing", "pos y", "position y"),
    "z": ("z", "up"),
    "latitude": ("latitude", "lat", "gps latitude", "gps lat"),
    "longitude": ("longitude", "lon", "long", "lng", "gps longitude", "gps lon", "gps long"),
    "steer": ("steer", "steering", "steering_angle", "delta"),
    "speed": ("speed", "vx", "v", "velocity", "ground speed", "vehicle speed", "gps speed"),
    "yaw_rate": ("yaw_rate", "omega", "gps yaw rate", "chassis yaw rate"),
    "lateral_accel": (
        *("ay", "lateral_accel", "lateral_acceleration", "lateral_acc", "lat_accel", "lat_acc"),
        *("g force lat", "g_lat", "gps lat acc"),
    ),
    "lateral_speed": ("vy", "lateral_speed", "lateral_velocity"),
    "bank": ("bank", "bank_angle", "banking"),
    "left": (
        *("w_tr_left", "left_width", "width_left", "left_dist", "dist_left", "left_distance"),
        *("distance_left", "w_left", "left_w", "d_left", "left"),
    ),
    "right": (
        *("w_tr_right", "right_width", "width_right", "right_dist", "dist_right", "right_distance"),
        *("distance_right", "w_right", "right_w", "d_right", "right"),
    ),
    "width": ("width", "track_width"),
    "class": ("tag", "cone_type", "class", "color", "colour", "type"),
    "direction": ("direction", "yaw"),
    "throttle": ("throttle",),
    "brake": ("brake",),
    "command": ("command", "setpoint"),
    "response": ("response", "feedback"),
}
# What loggers write in a row of units for a column that has none.
NO_UNIT = frozenset({"", "-", "#", "n/a", "none", "null", "(null)", "unitless"})
# Units that no reader here converts, but that mark a row of units.
_OTHER_UNITS = frozenset(
    {"v", "mv", "volts", "a", "ma", "w", "kw", "hz", "bar", "psi", "kpa", "pa", "°c", "c", "°f"}
    | {"k", "l", "kg", "sats", "dop"}
)
_BRACKETED = re.compile(r"(.*?)\s*[(\[](.*)[)\]](?:\s*\*(.*))?")
_BEFORE_UNIT = re.compile(r"\s+in\s+|\s*/\s*|[_\s]+")
_LONGEST_TITLE = 200


class Heading(NamedTuple):
    """What stands above one column. `sensor` tells apart a logger's columns of the same name."""

    text: str
    name: str
    unit: str = ""  # within the text
    unit_below: str = ""  # in a row of units
    sensor: str = ""

    @property
    def title(self) -> str:
        repeated = self.unit_below in ("", self.unit)
        return self.text if repeated else f"{self.text} [{self.unit_below}]"


def heading(text: str, unit_below: str = "", sensor: str = "") -> Heading:
    """Reads `speed [km/h]`, `Speed (m/s) *obd`, `speed in km/h`, `speed_kph` and `speed_km_h`."""
    text = " ".join(text.split())[:_LONGEST_TITLE]
    below = "" if spelling(unit_below) in NO_UNIT else bare_unit(unit_below)
    below = "" if spelling(below) in NO_UNIT else below
    if match := _BRACKETED.fullmatch(text):
        unit = "" if spelling(match[2]) in NO_UNIT else match[2]
        return Heading(text, match[1], unit, below, match[3] or sensor)
    for gap in _BEFORE_UNIT.finditer(text, 1):
        if spelling(unit := text[gap.end() :].replace("_", "/")) in KNOWN_UNITS - {"1", "-"}:
            return Heading(text, text[: gap.start()], unit, below, sensor)
    return Heading(text, text, "", below, sensor)


def key(name: str) -> str:
    """What two spellings of one name have in common."""
    return re.sub(r"[\s_-]+", "", name.lower())


def bare_unit(cell: str) -> str:
    return re.sub(r"(?i)^units?\s*[:=]\s*", "", cell).strip("()[] ")


def is_unit(cell: str) -> bool:
    unit = spelling(bare_unit(cell))
    return unit in KNOWN_UNITS or unit in _OTHER_UNITS


def is_name(cell: str) -> bool:
    """Whether a reader here would look for a column with this title."""
    return key(heading(cell).name) in _KEYS


_OF_TRACKS = ("left", "right", "width", "class", "direction")  # too common to mark a row of names
_KEYS = {"gear"} | {
    key(name) for meaning, names in ALIASES.items() if meaning not in _OF_TRACKS for name in names
}
