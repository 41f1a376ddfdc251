"""Units that appear in table headers and on the command line, and their factors to SI."""

import math

from vdsim_ros.core.errors import InputError

_DEGREE = math.pi / 180
_KNOT = 1852 / 3600
_FACTORS: dict[str, dict[str, float]] = {
    "m": {"m": 1.0, "meter": 1.0, "meters": 1.0, "metre": 1.0, "metres": 1.0, "km": 1e3, "cm": 1e-2}
    | {"mm": 1e-3, "ft": 0.3048, "feet": 0.3048},
    "s": {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0}
    | {"secs": 1.0, "unix time": 1.0, "msec": 1e-3, "µs": 1e-6},
    "rad": {"rad": 1.0, "radians": 1.0} | dict.fromkeys(("deg", "degree", "degrees", "°"), _DEGREE),
    "m/s": {"m/s": 1.0, "mps": 1.0, "mph": 0.44704, "ft/s": 0.3048}
    | dict.fromkeys(("km/h", "kmh", "kph", "kmph", "km/hr"), 1 / 3.6)
    | dict.fromkeys(("knots", "kts"), _KNOT),
    "rad/s": {"rad/s": 1.0, "radps": 1.0, "rad/sec": 1.0, "rpm": math.pi / 30}
    | dict.fromkeys(("deg/s", "degps", "dps", "°/s", "deg/sec"), _DEGREE),
    "m/s^2": {"m/s^2": 1.0, "m/s2": 1.0, "m/s²": 1.0, "m/s/s": 1.0, "mps2": 1.0, "g": 9.81},
    "N": {"n": 1.0, "kn": 1e3},
    "N m": {"n m": 1.0, "nm": 1.0, "n.m": 1.0, "knm": 1e3},
    "1/m": {"1/m": 1.0, "rad/m": 1.0, "radpm": 1.0},
    "1": {"1": 1.0, "-": 1.0, "0..1": 1.0, "0-1": 1.0, "%": 0.01, "pct": 0.01, "percent": 0.01}
    | dict.fromkeys(("ratio", "fraction", "factor", "none", "unitless", "[-]"), 1.0),
    # Latitude and longitude stay in degrees.
    "deg": dict.fromkeys(("deg", "degree", "degrees", "°", "dd"), 1.0)
    | {"rad": 1 / _DEGREE, "arcmin": 1 / 60, "arcmin west": -1 / 60, "deg west": -1.0},
}
_WORDS = {
    "ratio",
    "fraction",
    "factor",
    "none",
}  # at the end of a title, these are part of the name
KNOWN_UNITS = frozenset(unit for factors in _FACTORS.values() for unit in factors) - _WORDS


def spelling(unit: str) -> str:
    """A unit as the tables here spell it. Keyboards offer two degree signs and two micro signs."""
    return unit.strip().lower().replace("º", "°").replace("\u03bc", "µ")


def to_si(unit: str, si_unit: str) -> float:
    """The factor from `unit` to `si_unit` ("1" for a ratio). No unit means SI already."""
    factors = _FACTORS[si_unit]
    name = spelling(unit)
    if name and name not in factors:
        raise InputError(f"the unit must be one of {', '.join(factors)}, got '{unit}'")
    return float(factors.get(name, 1))


def other_units(si_unit: str) -> list[str]:
    """The units of this quantity that need converting."""
    return [unit for unit, factor in _FACTORS[si_unit].items() if factor != 1]
