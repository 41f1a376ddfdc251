"""What a bag holds of one of our runs: its scenario, its namespace and its verdicts."""

import functools
import json
from collections.abc import Callable, Sequence
from typing import Any

from vdsim_ros.bags.decoding import decode
from vdsim_ros.bags.metadata import Channel
from vdsim_ros.bags.reader import Bag
from vdsim_ros.bags.survey import Survey
from vdsim_ros.checks.results import outcome_of, read_verdicts
from vdsim_ros.checks.verdicts import Verdict
from vdsim_ros.core import topics, values
from vdsim_ros.core.errors import InputError
from vdsim_ros.messages.decode import DECODERS
from vdsim_ros.messages.names import KINDS, TYPE_NAMES, Namespace
from vdsim_ros.messages.packed import UNPACKERS

_SCENARIO = f"/{topics.SCENARIO.name}"


def value_of(bag: Bag, channel: Channel, data: bytes) -> Any:
    """A message as one of our values. One that cannot be decoded is noted as damage, and is None."""
    convert = DECODERS.get(KINDS.get(channel.type, object))
    if convert and (message := decode(channel, data)) is not None:
        try:
            return convert(message)
        except AttributeError:  # the bag defines a standard type in its own way
            pass
    bag.lose(f"{channel.name}: has messages that cannot be decoded")
    return None


def value_reader(bag: Bag, channel: Channel) -> Callable[[bytes], Any]:
    """`value_of` for the many messages of one topic.

    The nodes' quick unpackers check little, so one takes only messages of a length at which it has
    agreed with the bag's own definition.
    """
    if not (unpack := UNPACKERS.get(KINDS.get(channel.type, object))):
        return functools.partial(value_of, bag, channel)
    agreed: set[int] = set()

    def read(data: bytes) -> Any:
        quick = unpack(data)
        if len(data) in agreed and quick.stamp:  # bytes that do not fit give no stamp
            return quick
        value = value_of(bag, channel, data)
        if value and quick.stamp and json.dumps(value) == json.dumps(quick):
            agreed.add(len(data))
        return value

    return read


class RecordedRun:
    """`bundle` is the text for `load_bundle`, and `prefix` starts every topic of the run."""

    def __init__(self, bag: Bag, prefix: str, bundle: str) -> None:
        self.bag, self.prefix, self.bundle = bag, prefix, bundle
        self.verdicts: list[Verdict] | None = None
        self.evidence: list[Verdict] = []
        self._verdicts_topic = prefix + topics.VERDICTS.name

    @classmethod
    def from_message(cls, bag: Bag, channel: Channel, data: bytes) -> "RecordedRun | None":
        """The run, if this message holds its scenario."""
        if channel.name.endswith(_SCENARIO) and channel.type == TYPE_NAMES[values.Text]:
            text = value_of(bag, channel, data)
            return text and cls(bag, channel.name.removesuffix(topics.SCENARIO.name), text.data)
        return None

    @classmethod
    def find(cls, bag: Bag, namespace: str | None = None) -> "RecordedRun | None":
        """The first run in the bag, or the one under `namespace`, which must be there."""
        wanted = None if namespace is None else f"/{Namespace(namespace).prefix}"
        for channel, _, data in bag.messages():
            if (run := cls.from_message(bag, channel, data)) and wanted in (None, run.prefix):
                return run
        if wanted:
            raise InputError(f"{bag.path}: has no {wanted}{topics.SCENARIO.name}")
        return None

    def watch(self, channel: Channel, data: bytes) -> None:
        """Give it every message, so that it sees the verdicts."""
        if channel.name == self._verdicts_topic and channel.type == TYPE_NAMES[values.Report]:
            report = value_of(self.bag, channel, data)
            try:
                if report:
                    self.verdicts, self.evidence = read_verdicts(report, self.bag.error)
            except ValueError:
                self.bag.lose(f"{channel.name}: its verdicts cannot be understood")

    def outcome(self) -> str:
        """Only a finished run in a whole bag can have `passed`."""
        if self.verdicts is None:
            return "cut short"
        outcome = outcome_of([*self.verdicts, *self.evidence])
        return outcome if outcome == "failed" or self.bag.intact else "damaged"

    def field(self, *keys: str) -> Any:
        """A value from inside the bundle, or None."""
        try:
            found = json.loads(self.bundle)
            for key in keys:
                found = found[key]
        except (ValueError, KeyError, TypeError, RecursionError):
            return None
        return found

    def to_dict(self) -> dict[str, Any]:
        checks: Sequence[Verdict] = self.verdicts or ()
        return {
            "scenario": self.field("name"),
            "seed": self.field("scenario", "seed"),
            "version": self.field("version"),
            "namespace": self.prefix.strip("/"),
            "outcome": self.outcome(),
            "passed": self.outcome() in ("passed", "no checks"),
            "checks": [verdict._asdict() for verdict in checks],
            "evidence": [verdict._asdict() for verdict in self.evidence],
        }


def describe(bag: Bag, survey: Survey | None = None) -> dict[str, Any]:
    """What `vdsim info` shows. A new `survey` of the bag is filled on the way."""
    survey = survey or Survey(bag)
    runs: dict[str, RecordedRun] = {}
    for channel, stamp, data in bag.messages():
        survey.add(channel, stamp, data)
        if run := RecordedRun.from_message(bag, channel, data):
            runs.setdefault(run.prefix, run)
        for run in runs.values():
            run.watch(channel, data)
    return survey.to_dict() | {"runs": [run.to_dict() for run in runs.values()]}
