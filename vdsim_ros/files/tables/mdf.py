"""ASAM MDF logs of versions 3 and 4, as tables. asammdf reads them.

A log may have thousands of channels, so only those that could be asked for get their samples.
"""

import contextlib
import gc
import io
import logging
import sys
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import attr
import numpy as np

from vdsim_ros.core.errors import InputError, install_advice
from vdsim_ros.files.tables.cells import DISORDER_S
from vdsim_ros.files.tables.names import heading, is_name, key
from vdsim_ros.files.tables.table import Table

_MOST_ROWS = 2_000_000
_LEAST_CODE = 254  # "error" and "not available" are the two highest values of a byte or more
_BUS_FRAMES = ("CAN_DataFrame", "LIN_Frame")
_OTHER_MASTERS = {2: "an angle", 3: "a distance", 4: "an index"}  # by MDF 4's `sync_type`
_Place = tuple[int, int]  # of a channel: its group, and its index there


def is_mdf(start: bytes) -> bool:
    return start.startswith((b"MDF     ", b"UnFinMF "))


def read_mdf(path: Path, wanted: Collection[str]) -> Table:
    """`wanted` names channels besides the usual ones. There is a row for each time of any of them."""
    keys = {key(spelt) for name in wanted for spelt in (name, heading(name).name)}
    with _opened(path) as log:
        channels = _channels(log)
        if channels and all(name.startswith(_BUS_FRAMES) for name in channels.values()):
            raise InputError(
                f"{path}: holds only the frames of a bus; decode them with their DBC first, as "
                "asammdf's `extract_bus_logging` does"
            )
        signals = {
            name: log.get(group=group, index=index, raw=True)
            for number, ((group, index), name) in enumerate(channels.items(), 2)
            if is_name(name) or keys & {key(name), key(heading(name).name), str(number)}
        }
        signals = {name: _physical(signal) for name, signal in signals.items()}
    faults = {name: fault for name, signal in signals.items() if (fault := _clock_fault(signal))}
    signals = {
        n: s
        for n, s in signals.items()
        if s.samples.ndim == 1 and s.samples.dtype.kind in "biuf" and n not in faults
    }
    times = np.unique(np.concatenate([[], *(signal.timestamps for signal in signals.values())]))
    if len(times) > _MOST_ROWS:
        raise InputError(f"{path}: has {len(times)} times, and the limit is {_MOST_ROWS}; cut it")
    headings, columns = [heading("t", "s")], {0: times}
    for name in channels.values():
        if (signal := signals.get(name)) is not None:
            column = columns[len(headings)] = np.full(len(times), np.nan)
            column[np.searchsorted(times, signal.timestamps)] = signal.samples
        headings.append(heading(name, "" if signal is None else signal.unit))
    rows = {number: [""] for number in range(1, len(times) + 1)}
    by_column = {index: faults[n] for index, n in enumerate(channels.values(), 1) if n in faults}
    return _Channels(str(path), headings, rows, sampled=True, columns=columns, faults=by_column)


@attr.define(slots=False, eq=False)
class _Channels(Table):
    """Its numbers are kept by column, and its rows only count the times.

    `faults` say why a column has no times, which matters only to whoever asks for its numbers.
    """

    columns: dict[int, np.ndarray] = attr.Factory(dict)
    faults: dict[int, str] = attr.Factory(dict)

    def numbers(
        self, index: int, si_unit: str, unit: str | None = None, *, gaps: bool = False
    ) -> np.ndarray:
        if index in self.faults:
            raise InputError(f"{self._place(index)}: {self.faults[index]}")
        return super().numbers(index, si_unit, unit, gaps=gaps)

    def cells(self, index: int) -> list[str]:
        if index not in self.columns:
            return ["not a channel of numbers"] * len(self)
        return list(map(repr, self.columns[index].tolist()))


def _clock_fault(signal: Any) -> str:
    """Samples that a logger wrote a little out of order are only sorted."""
    times, (master, kind) = signal.timestamps, signal.master_metadata or ("", 0)
    if kind in _OTHER_MASTERS:
        return f"is sampled by '{master}', {_OTHER_MASTERS[kind]}; export the log by time"
    behind = np.maximum.accumulate(times) - times
    if len(rows := np.flatnonzero(behind > DISORDER_S)):
        before, after = times[rows[0]] + behind[rows[0]], times[rows[0]]
        return f"its time goes back from {before:g} to {after:g} s; cut the log there"
    return ""


def _physical(raw: Any) -> Any:
    """Without the samples that stand for a word such as "not available". A gear's `N` stays 0."""
    numbers = raw.physical(ignore_value2text_conversions=True)
    if not raw.conversion or raw.samples.ndim != 1 or raw.samples.dtype.kind not in "iuf":
        return numbers
    shown = raw.physical().samples
    if shown.dtype.kind == "f":
        is_word = np.isnan(shown) & (raw.samples > 0)
    elif shown.dtype.kind == "S":
        is_word = (shown != b"") & (raw.samples >= _LEAST_CODE)
    else:
        return numbers
    numbers.samples, numbers.timestamps = numbers.samples[~is_word], numbers.timestamps[~is_word]
    return numbers


def _channels(log: Any) -> dict[_Place, str]:
    """All but the clocks. A name that several groups have ends in its group, as in `speed@2`."""
    found = {
        (number, index): channel.name
        for number, group in enumerate(log.groups)
        for index, channel in enumerate(group.channels)
        if index != log.masters_db.get(number) and group.channel_group.cycles_nr
    }
    counts = Counter(found.values())
    return {
        place: f"{name}@{place[0] + 1}" if counts[name] > 1 or key(name) == "t" else name
        for place, name in found.items()
    }


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        from asammdf import MDF
    except ImportError:
        advice = install_advice("asammdf")
        raise InputError(f"{path}: an MDF log needs the library asammdf: {advice}") from None
    options: dict[str, Any] = {"process_bus_logging": False}
    logging.getLogger("asammdf").disabled = True
    try:
        with contextlib.redirect_stdout(io.StringIO()), MDF(path, **options) as log:
            yield log
    except InputError:
        raise
    except Exception as error:  # a damaged file can make asammdf raise almost anything
        cause = str(error)[:200]
    else:
        return
    hook, sys.unraisablehook = sys.unraisablehook, lambda _: None
    gc.collect()  # its half-opened file fails to close, which would print a traceback later
    sys.unraisablehook = hook
    raise InputError(f"{path}: cannot be read as MDF: {cause}")
