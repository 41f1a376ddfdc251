"""Faults of one message or field on the wire: dropped, frozen, or with a wrong counter or checksum."""

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from vdsim_ros.core.errors import SettingError, suggest

DROP, FREEZE, COUNTER, CHECKSUM = "link_drop", "link_freeze", "link_counter", "link_checksum"
TYPES = (DROP, FREEZE, COUNTER, CHECKSUM)
SEND, RECEIVE = "send", "receive"


class WireFault(NamedTuple):
    """`number` tells it from a like fault at another time. `message` or `field` may be empty."""

    number: int
    type: str
    message: str
    field: str

    def __str__(self) -> str:
        """Its name on `hardware/fault` while it lasts, and on `hardware/link` once it has acted."""
        return "/".join(map(str, self))

    @classmethod
    def among(cls, names: Iterable[str]) -> list["WireFault"]:
        parts = (name.split("/") for name in names)
        known = (one for one in parts if len(one) > 3 and one[0].isdecimal() and one[1] in TYPES)
        return [cls(int(one[0]), one[1], "/".join(one[2:-1]), one[-1]) for one in known]


class Carrier(NamedTuple):
    """A message that a fault can name. Without a `name`, it is all that goes one `way`.

    `fields` gives the signal of each field, by the field's name and by the signal's.
    """

    way: str
    name: str
    fields: Mapping[str, str]
    types: Sequence[str] = (FREEZE,)

    def is_meant(self, fault: WireFault) -> bool:
        named = fault.message in ("", self.way, self.name, f"{self.way}.{self.name}")
        return named and (not fault.field or fault.field in self.fields)


def check_wire_fault(fault: WireFault, carriers: Sequence[Carrier]) -> None:
    """Raises SettingError unless the fault can act on these messages, all of one direction."""
    if not (named := [one for one in carriers if one.is_meant(fault._replace(field=""))]):
        known = [one.name or one.way for one in carriers]
        problem = f"must name a message of the link; {suggest(fault.message, known)}"
        raise SettingError("message", problem, fault.message)
    if not (meant := [one for one in named if one.is_meant(fault)]):
        known = sorted({name for one in named for name in one.fields})
        hint = suggest(fault.field, known) if known else "there is none"
        raise SettingError("field", f"must name a field with a signal; {hint}", fault.field)
    if len({one.way for one in meant}) > 1:
        start = [f"{way}.{fault.message}" if fault.message else way for way in (SEND, RECEIVE)]
        raise SettingError("message", f"must tell the direction, as {' or '.join(start)}")
    if not any(fault.type in one.types for one in meant):
        lack = fault.type.removeprefix("link_").replace("freeze", "signal")
        problem = f"needs a {lack} in `{meant[0].name}`"
        if not meant[0].name:
            problem = f"needs a described message; with this protocol, use {FREEZE} or link_cut"
        raise SettingError("type", problem, fault.type)


class WireFaults:
    """Those that are `active`, and the names of those that have `acted`."""

    def __init__(self) -> None:
        self.active: list[WireFault] = []
        self.acted: dict[str, float] = {}
        self._last: dict[int, Mapping[str, float]] = {}  # by the identity of their carrier

    def restart(self) -> None:
        """A freeze must not bring back a value from before a reset."""
        self._last.clear()

    def hit(
        self, kind: str, carrier: Carrier, held: Container[str] | None = None
    ) -> list[WireFault]:
        """The faults of this type that act on a message which passes now, with the signals `held`."""
        if not self.active or kind not in carrier.types:
            return []
        found = [one for one in self.active if one.type == kind and carrier.is_meant(one)]
        if held is not None:
            found = [one for one in found if not one.field or carrier.fields[one.field] in held]
        self.acted.update(dict.fromkeys(map(str, found), 1.0))
        return found

    def frozen(self, carrier: Carrier, values: Mapping[str, float]) -> Mapping[str, float]:
        """The signals of a message that is passing, with each frozen one as it last passed."""
        for fault in self.hit(FREEZE, carrier, values) if self.active else ():
            last = self._last.get(id(carrier), values)
            names = [carrier.fields[fault.field]] if fault.field else carrier.fields.values()
            values = {**values, **{n: last[n] for n in names if n in last and n in values}}
        self._last[id(carrier)] = values
        return values
