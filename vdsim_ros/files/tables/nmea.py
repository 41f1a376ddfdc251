"""The sentences of a satellite receiver (NMEA 0183), as a table. pynmeagps reads each one."""

import re
from collections import Counter
from typing import Any

from vdsim_ros.core.errors import InputError, install_advice
from vdsim_ros.files.tables.cells import DISORDER_S, past_midnight
from vdsim_ros.files.tables.names import heading
from vdsim_ros.files.tables.table import Table
from vdsim_ros.files.units import to_si

_START = r"\$[A-Z]{2}(?:RMC|GGA|GLL|GNS|VTG),"
_SENTENCE = re.compile(rf"{_START}[^$*\r\n]*(?:\*[0-9A-Fa-f]{{2}})?")
_ANY_SENTENCE = re.compile(r"\$[A-Z]{4,}\w*,[^$*\r\n]*\*[0-9A-Fa-f]{2}")
_TITLES = ("time [s]", "lat [deg]", "lon [deg]", "speed [knots]")
_SAMPLE_CHARACTERS = 100_000


def is_nmea(text: str) -> bool:
    return bool(_SENTENCE.match(text) or _ANY_SENTENCE.search(text[:_SAMPLE_CHARACTERS]))


def parse_nmea(text: str, source: str) -> Table:
    """One row for each time with a fix. Whatever stands around the sentences is passed over."""
    try:
        import pynmeagps
    except ImportError:
        advice = install_advice("pynmeagps")
        raise InputError(f"{source}: an NMEA log needs the library pynmeagps: {advice}") from None
    damage = (pynmeagps.NMEAParseError, pynmeagps.NMEAMessageError, pynmeagps.NMEATypeError)
    rows: dict[int, list[str]] = {}
    by_time: dict[str, list[str]] = {}
    left_out: Counter[str] = Counter()
    row, latest, line, counted = [""] * len(_TITLES), 0.0, 1, 0
    for found in _SENTENCE.finditer(text):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        try:
            sentence: Any = pynmeagps.NMEAReader.parse(found[0].encode("ascii"))
        except (*damage, ValueError):
            sentence = None
        if sentence is None:
            left_out["are damaged" if "*" in found[0] else "end without a checksum"] += 1
            continue
        if sentence.msgID != "VTG":
            if not _has_fix(sentence):
                left_out["have no fix"] += 1
                row = [""] * len(_TITLES)
                continue
            at = sentence.time
            time = past_midnight(
                3600 * at.hour + 60 * at.minute + at.second + at.microsecond / 1e6, latest
            )
            row = [f"{time:.3f}", repr(sentence.lat), repr(sentence.lon), ""]
            if not (rows and 0 <= latest - time <= DISORDER_S):
                latest = time
                rows[max(line, next(reversed(rows), 0) + 1)] = by_time[row[0]] = row
            elif row[0] in by_time:
                row = by_time[row[0]]
            else:
                left_out["come late"] += 1
        row[-1] = row[-1] or _knots(sentence)
    remarks = [f"{count} sentences {why}" for why, count in left_out.items()]
    if not rows:
        raise InputError(
            f"{source}: has no position: {', '.join(remarks) or 'it needs RMC or GGA sentences'}"
        )
    width = len(_TITLES) - (not any(cells[-1] for cells in rows.values()))
    rows = {number: cells[:width] for number, cells in rows.items()}
    return Table(source, [heading(title) for title in _TITLES[:width]], rows, remarks=remarks)


def _knots(sentence: Any) -> str:
    knots = getattr(sentence, "spd", getattr(sentence, "sogn", ""))
    if knots == "" and (kmh := getattr(sentence, "sogk", "")) != "":
        knots = float(kmh) * to_si("km/h", "m/s") / to_si("knots", "m/s")
    return str(knots)


def _has_fix(sentence: Any) -> bool:
    told = all(getattr(sentence, name, "") != "" for name in ("time", "lat", "lon"))
    void = getattr(sentence, "status", "") == "V" or getattr(sentence, "quality", 1) == 0
    return told and not void and set(getattr(sentence, "posMode", "")) != {"N"}
