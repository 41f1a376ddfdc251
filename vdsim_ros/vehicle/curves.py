"""Tables of one figure against another, read by straight lines and held level past their ends."""

from collections.abc import Sequence
from typing import Annotated

from vdsim_ros.core.errors import SettingError
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record

MAX_POINTS = 32


class Lookup(Record):
    count: int
    x: Annotated[list[float], MAX_POINTS]
    y: Annotated[list[float], MAX_POINTS]


def check_table(settings: object, across: str, *columns: str) -> None:
    """The settings named by `columns` must each have a value for every one of `across`."""
    places = getattr(settings, across)
    if not 2 <= len(places) <= MAX_POINTS or places != sorted(set(places)):
        raise SettingError(across, f"must have 2 to {MAX_POINTS} rising values", places)
    for name in columns:
        if len(getattr(settings, name)) != len(places):
            raise SettingError(name, f"must be as long as {across}", getattr(settings, name))


def build_lookup(x: Sequence[float], y: Sequence[float]) -> Lookup:
    """With no `y`, it reads as zero."""
    table = Lookup(count=len(y))
    table.x[: len(x)], table.y[: len(y)] = x, y
    return table


@jittable
def look_up(table: Lookup, x: float) -> float:
    if table.count == 0 or x <= table.x[0]:
        return table.y[0]
    for point in range(1, table.count):
        if x <= table.x[point]:
            start, low = table.x[point - 1], table.y[point - 1]
            return low + (x - start) / (table.x[point] - start) * (table.y[point] - low)
    return table.y[table.count - 1]
