"""Tyre property files: lines of `KEY = value` under `[SECTIONS]`, with comments after `$` or `!`.

A missing coefficient is 0, and a missing scale factor 1. `[UNITS]` applies to the figures that have
a dimension. The coefficients have none, and their angles are radians in every file.
"""

import functools
import math
import re
from pathlib import Path
from typing import NamedTuple

from vdsim_ros.core.errors import InputError
from vdsim_ros.core.geometry import clamp
from vdsim_ros.files.text import read_text
from vdsim_ros.vehicle.tires.magic_formula import COEFFICIENTS, SCALES, Formula, Range

MAX_BYTES = 2**20
_UNITS = {
    "LENGTH": dict.fromkeys(("meter", "metre", "m"), 1.0)
    | dict.fromkeys(("millimeter", "millimetre", "mm"), 1e-3)
    | dict.fromkeys(("centimeter", "centimetre", "cm"), 1e-2)
    | dict.fromkeys(("kilometer", "km"), 1e3)
    | dict.fromkeys(("inch", "inche", "in"), 0.0254)
    | dict.fromkeys(("foot", "feet", "ft"), 0.3048),
    "FORCE": dict.fromkeys(("newton", "n"), 1.0)
    | dict.fromkeys(("kilonewton", "knewton", "kn"), 1e3)
    | dict.fromkeys(("pound_force", "lbf"), 4.4482216152605)
    | dict.fromkeys(("kg_force", "kilogram_force", "kgf"), 9.80665)
    | {"kpound_force": 4448.2216152605, "dekanewton": 10.0, "millinewton": 1e-3},
    "ANGLE": dict.fromkeys(("radian", "rad"), 1.0)
    | dict.fromkeys(("degree", "deg"), math.pi / 180),
}
_FORMATS = ("PAC2002", "MF_05", "MF_52", "MF_61", "MF-TYRE", "USER")
_FITS = {5: "MF 5.2", 6: "MF 5.2", 21: "MF 5.2", 52: "MF 5.2", 61: "MF 6.1"}
_NEEDED = ("FNOMIN", "UNLOADED_RADIUS", "PCX1", "PDX1", "PKX1", "PCY1", "PDY1", "PKY1", "PKY2")
_ONLY_61 = ("PKY5", "PKY6", "PKY7", "PEY5", "RBX3", "RBY4", "QDZ10", "QDZ11")
_OTHERS = """
    LENGTH FORCE PROPERTY_FILE_FORMAT FITTYP USE_MODE TYRESIDE FE_METHOD FNOMIN UNLOADED_RADIUS FZMIN
    FZMAX LFZO LKG LMUV LSGKP LSGAL PTX1 PTX2 PTX3 PTY1 PTY2 IP IP_NOM INFLPRES NOMPRES QPZ1
    LONGITUDINAL_STIFFNESS LATERAL_STIFFNESS PCFX1 PCFX2 PCFX3 PCFY1 PCFY2 PCFY3
    ANGLE KPUMIN KPUMAX ALPMIN ALPMAX CAMMIN CAMMAX
"""
_USED = {*_OTHERS.split(), *map(str.upper, COEFFICIENTS + SCALES)}
_LEAST_CARCASS = 0.2  # of the nominal stiffness, where the fit is followed far past its loads
_MOST_CAMBER = 0.35  # rad
_NO_LIMIT = 1e6
_RIGID = ("LONGITUDINAL_STIFFNESS", "LATERAL_STIFFNESS")  # which fitting tools may give as 1e30
_UNUSED = "UNUSED_COEFFICIENTS"  # our own entry, which lists their names
_FORCE_SECTION = re.compile(r"\s*\[(LONGITUDINAL|LATERAL|ALIGNING|SCALING)_COEFFICIENTS", re.I)
_LOOKALIKES = str.maketrans("LIO", "110")
_BY_LOOKS = {key.translate(_LOOKALIKES): key for key in _USED}
_ENTRY = re.compile(r"\s*(\w+)\s*(=?)([^$!]*)")


class _Mode(NamedTuple):
    """What USE_MODE asks for."""

    combined: bool
    relaxed: bool
    mirrored: bool


class TirFile(NamedTuple):
    """`side` is 1 if it describes a left tyre, and -1 if a right one. `loads` is its range, in N."""

    version: str
    formula: Formula
    side: int
    loads: tuple[float, float]
    entries: "TirEntries"

    @property
    def unused(self) -> list[str]:
        """The coefficients of the forces that the file gives, and that the formula here lacks."""
        return self.entries.values.get(_UNUSED, "").split()

    @property
    def asks_for_one_force(self) -> bool:
        return abs(self.entries.number("USE_MODE", 14)) % 10 < 3

    def relaxation(
        self, load: float, slip_stiffness: float, cornering: float
    ) -> tuple[float, float]:
        """The longitudinal and lateral lengths at this load, if the file asks for them."""
        f, number = self.formula, self.entries.number
        if not _mode(self.entries).relaxed:
            return 0.0, 0.0
        share, size = load / f.nominal_load, f.radius * number("LFZO", 1)
        if f.version_61:
            return (
                slip_stiffness / self._carcass("LONGITUDINAL_STIFFNESS", "PCFX", share - 1),
                cornering / self._carcass("LATERAL_STIFFNESS", "PCFY", share - 1),
            )
        along = share * (number("PTX1") + number("PTX2") * (share - 1)) * number("LSGKP", 1)
        along *= math.exp(-number("PTX3") * (share - 1))
        across = number("PTY1") * math.sin(2 * math.atan2(share, number("PTY2")))
        return max(along * size, 0.0), max(across * size * number("LSGAL", 1), 0.0)

    def _carcass(self, key: str, terms: str, overload: float) -> float:
        """A stiffness of MF 6.1 in N/m, at this load and the file's pressure. None given is rigid."""
        linear, square, by_pressure = (self.entries.number(f"{terms}{n}") for n in (1, 2, 3))
        scale = (1 + overload * (linear + square * overload)) * (
            1 + by_pressure * self.formula.pressure
        )
        per_metre = self.entries.unit("FORCE") / self.entries.unit("LENGTH")
        return per_metre * (self.entries.number(key) or math.inf) * max(scale, _LEAST_CARCASS)


class TirEntries:
    """The values of the keys that we use, as text."""

    def __init__(self, text: str, source: str) -> None:
        self.source, self.values = source, dict[str, str]()
        unused: dict[str, None] = {}
        of_forces = False
        for line, content in enumerate(text.split("\n"), 1):
            if content.lstrip().startswith("["):
                of_forces = bool(_FORCE_SECTION.match(content))
            if not (match := _ENTRY.match(content)):
                continue
            name, equals, given = match.groups()
            key, value = name.upper(), given.strip().strip("'\"").strip()
            where = f"{source}: line {line}"
            if (key in _USED or key == _UNUSED) and value:
                if not equals:
                    raise InputError(f"{where}: {key} must be followed by '='")
                self._take(key, value, where)
            elif value and equals and (meant := _BY_LOOKS.get(key.translate(_LOOKALIKES))):
                raise InputError(f"{where}: {name} is no coefficient; did you mean {meant}?")
            elif equals and of_forces and not _is_neutral(key, value):
                unused[name[:20]] = None
        if unused:
            self.values[_UNUSED] = " ".join(unused)

    def _take(self, key: str, value: str, where: str) -> None:
        """A file for several programs names its format once for each. The most exact name counts."""
        before = self.values.setdefault(key, value)
        if key == "PROPERTY_FILE_FORMAT" and {before.upper(), value.upper()} & {"USER", "MF-TYRE"}:
            self.values[key] = value if before.upper() in ("USER", "MF-TYRE") else before
        elif before.upper() != value.upper() and _as_number(before) != _as_number(value):
            raise InputError(f"{where}: {key} was {before} further up; delete one of the two lines")

    def refusal(self, key: str, requirement: str) -> InputError:
        given = f", got '{self.values[key][:60]}'" if key in self.values else ""
        return InputError(f"{self.source}: {key} {requirement}{given}")

    def number(self, key: str, default: float = 0.0) -> float:
        value = _as_number(self.values.get(key, str(default)))
        if math.isnan(value):
            raise self.refusal(key, "must be a number, with a decimal point")
        if abs(value) >= 1e12 and key not in (*_RIGID, "FZMAX") and key[3:] not in ("MIN", "MAX"):
            raise self.refusal(key, "must be smaller than 1e12")
        return value

    def unit(self, key: str) -> float:
        name = self.values.get(key, "").lower().removesuffix("s")
        if name and name not in _UNITS[key]:
            raise self.refusal(key, f"must be one of {', '.join(_UNITS[key])}")
        return _UNITS[key].get(name, 1.0)


def _as_number(text: str) -> float:
    try:  # Fortran writes 1.0D+03
        return float(text.lower().replace("d", "e"))
    except ValueError:
        return math.nan


def _is_neutral(key: str, value: str) -> bool:
    return not value or _as_number(value) == (1 if key.startswith("L") else 0)


def read_tir(path: Path) -> str:
    """The entries of a file that we use, as the text of a shorter file."""
    entries = TirEntries(read_text(path, MAX_BYTES), str(path))
    return "".join(f"{key}={value}\n" for key, value in entries.values.items())


@functools.lru_cache(maxsize=64)
def parse_tir(text: str, source: str) -> TirFile:
    """Raises InputError, with the key, for a file that cannot be honoured."""
    entries = TirEntries(text, source)
    version, mode = _version(entries), _mode(entries)
    for key in _NEEDED:
        if not entries.number(key):
            section = {"X": "LONGITUDINAL", "Y": "LATERAL"}.get(key[2:3])
            remedy = f"; if only the other force was fitted, copy [{section}_COEFFICIENTS] from a like tyre"
            needed = "is needed for a Magic Formula tyre, and must not be 0"
            raise entries.refusal(key, needed + remedy * bool(section))
    for key in _RIGID:
        if entries.number(key) < 0:
            raise entries.refusal(key, "must not be negative")
    if entries.number("LMUV"):
        raise entries.refusal("LMUV", "must be 0, because friction does not fall with slip speed")
    side = entries.values.get("TYRESIDE", "LEFT").upper()
    if side not in ("LEFT", "RIGHT", "UNKNOWN", "SYMMETRIC"):
        raise entries.refusal("TYRESIDE", "must be LEFT, RIGHT, SYMMETRIC or UNKNOWN")
    force = entries.unit("FORCE")
    loads = (entries.number("FZMIN") * force, entries.number("FZMAX") * force or math.inf)
    formula = _formula(entries, version == "MF 6.1", mode.combined)
    if loads[0] >= loads[1]:
        raise entries.refusal("FZMAX", "must be above FZMIN, or empty for no limit")
    formula.most_load = min(formula.most_load, loads[1])
    formula.least_load = clamp(loads[0], 0.0, formula.most_load)
    return TirFile(
        version, formula, -1 if (side == "RIGHT") != mode.mirrored else 1, loads, entries
    )


def _mode(entries: TirEntries) -> _Mode:
    """Its digits are the method of contact, the dynamics and the slip forces. A minus mirrors."""
    mode = entries.number("USE_MODE", 14)
    contact, dynamics, forces = abs(mode) // 100, abs(mode) // 10 % 10, abs(mode) % 10
    for wrong, requirement in (
        (forces > 4, "must end in at most 4: there is no turn slip"),
        (dynamics > 2, "must have 0, 1 or 2 in its tens: there is no rigid ring"),
        (contact > 1, "must have at most 1 in its hundreds: contact is that of a smooth road"),
    ):
        if wrong:
            nearest = math.copysign(10 * min(dynamics, 2) + min(forces, 4), mode)
            raise entries.refusal("USE_MODE", f"{requirement}, so set it to {nearest:g}")
    return _Mode(combined=forces != 3, relaxed=dynamics > 0, mirrored=mode < 0)


def _range(entries: TirEntries, name: str, unit: float, widest: float) -> Range:
    """A tyre that was measured to one side only, as in braking, is taken as far to the other."""
    low, high = (entries.number(name + end) * unit for end in ("MIN", "MAX"))
    if low > high:
        raise entries.refusal(f"{name}MAX", f"must be above {name}MIN, or both empty for no limit")
    reach = max(-low, high) or widest
    return Range(
        low=max(low if low < 0 else -reach, -widest), high=min(high if high > 0 else reach, widest)
    )


def _version(entries: TirEntries) -> str:
    named = entries.values.get("PROPERTY_FILE_FORMAT", "USER").upper()
    if named not in _FORMATS:
        raise entries.refusal("PROPERTY_FILE_FORMAT", "must be PAC2002, MF 5.2 or MF 6.1")
    newer = [key for key in _ONLY_61 if entries.number(key)]
    usual = 61 if named == "MF_61" or (newer and named != "PAC2002") else 6
    if not (version := _FITS.get(int(entries.number("FITTYP", usual)))):
        raise entries.refusal("FITTYP", "must be 5, 6, 21 or 52 for MF 5.2, or 61 for MF 6.1")
    if version == "MF 6.1":
        return version
    for key in newer:
        raise entries.refusal(key, "belongs to MF 6.1, so FITTYP must be 61")
    return "PAC2002" if named == "PAC2002" else version


def _formula(entries: TirEntries, version_61: bool, combined: bool) -> Formula:
    number = entries.number
    for key in ("FNOMIN", "UNLOADED_RADIUS", "LFZO", "LCX", "LMUX", "LKX", "LCY", "LMUY", "LKY"):
        if number(key, 1) <= 0:
            raise entries.refusal(key, "must be above 0")
    figures = {name: number(name.upper()) for name in COEFFICIENTS}
    figures |= {name: number(name.upper(), 1) for name in SCALES}
    figures["pky4"] = number("PKY4") or 2.0
    if not version_61:  # PAC2002 has other names for these
        figures |= {"lkyc": number("LKG", 1), "lkzc": 1.0, "ppz1": number("QPZ1")}
    nominal = number("NOMPRES") or number("IP_NOM")
    pressure = (number("INFLPRES") or number("IP") or nominal) / nominal - 1 if nominal else 0.0
    angle = entries.unit("ANGLE")
    slips = _range(entries, "ALP", angle, math.atan(_NO_LIMIT))
    f = Formula(
        kappa_range=_range(entries, "KPU", 1.0, _NO_LIMIT),
        alpha_range=Range(low=math.tan(slips.low), high=math.tan(slips.high)),
        camber_range=_range(entries, "CAM", angle, _MOST_CAMBER),
        version_61=int(version_61),
        combined=int(combined),
        radius=number("UNLOADED_RADIUS") * entries.unit("LENGTH"),
        nominal_load=number("FNOMIN") * number("LFZO", 1) * entries.unit("FORCE"),
        pressure=pressure,
        **figures,
    )
    if not 0.005 <= f.radius <= 5:
        raise entries.refusal("UNLOADED_RADIUS", "must be from 0.005 to 5 m; see LENGTH in [UNITS]")
    if f.pkx1 < 0:
        raise entries.refusal("PKX1", "must be above 0")
    by_pressure = [(f.ppx1, f.ppx2), (f.ppx3, f.ppx4), (f.ppy1, 0), (f.ppy2, 0), (f.ppy3, f.ppy4)]
    if any(1 + pressure * (a + b * pressure) <= 0 for a, b in by_pressure):
        key = "INFLPRES" if number("INFLPRES") else "IP"
        raise entries.refusal(key, "is too far from the nominal pressure for this fit")
    # Friction and slip stiffness are straight lines in the load, which must stop short of zero.
    lines = [(f.pdx1, f.pdx2), (f.pdy1, f.pdy2), (f.pkx1, f.pkx2)]
    f.most_load = f.nominal_load * (1 + min([4.0, *(-0.8 * a / b for a, b in lines if a * b < 0)]))
    return f
