"""Units that appear in table headers and on the command line, and their factors to SI."""

import math

from vdsim_ros.core.errors import InputError

_DEGREE = math.pi / 180
_FACTORS: dict[str, dict[str, float]] = {
    "m": {"m": 1, "meter": 1, "meters": 1, "metre": 1, "metres": 1, "km": 1e3, "cm": 1e-2}
    | {"mm": 1e-3, "ft": 0.3048},
    "s": {"s": 1, "sec": 1, "seconds": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60},
    "rad": {"rad": 1, "radians": 1, "deg": _DEGREE, "degrees": _DEGREE, "°": _DEGREE},
    "m/s": {"m/s": 1, "mps": 1, "mph": 0.44704}
    | dict.fromkeys(("km/h", "kmh", "kph", "kmph"), 1 / 3.6),
    "rad/s": {"rad/s": 1, "radps": 1, "rpm": math.pi / 30}
    | dict.fromkeys(("deg/s", "degps", "dps", "°/s"), _DEGREE),
    "m/s^2": {"m/s^2": 1, "m/s2": 1, "m/s²": 1, "mps2": 1, "g": 9.81},
    "N": {"n": 1, "kn": 1e3},
    "N m": {"n m": 1, "nm": 1, "knm": 1e3},
    "1/m": {"1/m": 1, "rad/m": 1, "radpm": 1},
    "1": {"1": 1, "-": 1, "0..1": 1, "0-1": 1, "%": 0.01, "pct": 0.01, "percent": 0.01},
}
KNOWN_UNITS = frozenset(unit for factors in _FACTORS.values() for unit in factors)


def to_si(unit: str, si_unit: str) -> float:
    """The factor from `unit` to `si_unit` ("1" for a ratio). No unit means SI already."""
    factors = _FACTORS[si_unit]
    name = unit.strip().lower()
    if name and name not in factors:
        raise InputError(f"the unit must be one of {', '.join(factors)}, got '{unit}'")
    return float(factors.get(name, 1))
