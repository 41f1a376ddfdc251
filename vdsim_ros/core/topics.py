"""The topics that more than one package uses. Names and frames are relative to the namespace."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from vdsim_ros.core import values

MAP = "map"


class Topic(NamedTuple):
    """`kind` is a class from `values`. A latched topic keeps its last value for late readers.

    Lockstep does not wait for a topic that is `from_user`, such as a goal or a trigger.
    """

    name: str
    kind: type
    frame: str = ""
    child_frame: str = ""
    latched: bool = False
    from_user: bool = False


class Feed(NamedTuple):
    """One of the plant's topics, with the function that makes its value when someone listens.

    `make(now)` may return None for nothing, or a list for several. `period` is in ticks.
    """

    topic: Topic
    make: Callable[[int], Any]
    period: int = 1


class OutsideNames(NamedTuple):
    """Our names of topics and frames, and what users' nodes call them. Others stay as they are."""

    topics: Mapping[str, str] = {}
    frames: Mapping[str, str] = {}
    frame_prefixes: Mapping[str, str] = {}

    def topic(self, name: str) -> str:
        return self.topics.get(name, name)

    def our_topic(self, name: str) -> str:
        """The reverse of `topic`."""
        return next((ours for ours, theirs in self.topics.items() if theirs == name), name)

    def frame(self, name: str) -> str:
        vehicle, _, leaf = name.partition("/")
        if not leaf or vehicle not in self.frame_prefixes:
            return name
        return self.frame_prefixes[vehicle] + self.frames.get(name, leaf)


CLOCK = Topic("/clock", values.Clock)
DIAGNOSTICS = Topic("/diagnostics", values.Report)
TF = Topic("/tf", values.Transforms)
TF_STATIC = Topic("/tf_static", values.Transforms, latched=True)
MARKERS = Topic("markers", values.Markers, MAP)
OCCUPANCY = Topic("map", values.Occupancy, MAP, latched=True)
RESETS = Topic("plant/resets", values.Clock)
CONTACTS = Topic("plant/contacts", values.Report, latched=True)
FAULTS = Topic("plant/faults", values.Report, latched=True)
GAPS = Topic("plant/gaps", values.Report)
TIPPING = Topic("plant/tipping", values.Report, latched=True)
DRIVEN = Topic("plant/driven", values.Report, latched=True)
STEPS = Topic("plant/steps", values.Report, latched=True)
GOALS = Topic("plant/goals", values.Report, latched=True)
SIGNALS = Topic("plant/signals", values.Joints)
ASSISTS = Topic("plant/assists", values.Report, latched=True)
CHANGES = Topic("plant/changes", values.Text)
SCENARIO = Topic("plant/scenario", values.Text, latched=True)
VERDICTS = Topic("verdicts", values.Report, latched=True)
ACTIONS = Topic("view/actions", values.Text, from_user=True)


def frame_problem(frame: str) -> str:
    """Why a user's coordinates in `frame` are not the map's, or nothing. No transform is applied."""
    name = frame.lstrip("/")
    return "" if name in ("", MAP) else f"must be in the frame `{MAP}`, got '{frame[:80]}'"


def base_link(vehicle: str) -> str:
    return f"{vehicle}/base_link"


def truth(vehicle: str) -> Topic:
    return Topic(f"{vehicle}/truth/odom", values.Odometry, MAP, base_link(vehicle))


def odom(vehicle: str) -> Topic:
    """The estimate. It is in the map's frame, and jumps as the GNSS does."""
    return Topic(f"{vehicle}/odom", values.Odometry, MAP, base_link(vehicle))


def actor(name: str) -> Topic:
    return Topic(f"actors/{name}/odom", values.Odometry, MAP, f"actors/{name}")


def joints(vehicle: str, name: str) -> Topic:
    """A topic of named numbers, such as `cmd/actuators` or `hardware/feedback`."""
    return Topic(f"{vehicle}/{name}", values.Joints)


def refusals(vehicle: str) -> Topic:
    """How many commands the plant has refused, and why it refused the last."""
    return Topic(f"{vehicle}/cmd/refused", values.Report, latched=True)


def plan(name: str) -> Topic:
    """The path that the user's planner has found."""
    return Topic(name, values.Route, MAP, from_user=True)


def battery(vehicle: str) -> Topic:
    return Topic(f"{vehicle}/battery", values.Battery, base_link(vehicle))


def laps(vehicle: str) -> Topic:
    """One message at the end of each lap."""
    return Topic(f"{vehicle}/laps", values.Joints, latched=True)


def penalties(vehicle: str) -> Topic:
    """How many cones the vehicle has hit, how often it has left the track, and whether it is off."""
    return Topic(f"{vehicle}/penalties", values.Joints, latched=True)


def command(vehicle: str) -> Topic:
    return joints(vehicle, "cmd/actuators")
