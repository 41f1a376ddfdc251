"""How far the user's own estimate of a vehicle's position is from the truth."""

import bisect
import cmath
from collections import deque
from typing import Any, NamedTuple

from vdsim_ros.checks.measures import Measure
from vdsim_ros.core import topics
from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.geometry import IDENTITY, ZERO, add, compose, rotate
from vdsim_ros.core.topics import MAP, Topic
from vdsim_ros.core.values import SECOND, Odometry, Transform, Transforms
from vdsim_ros.scenario.check_settings import CheckParams
from vdsim_ros.scenario.interfaces import PLAIN
from vdsim_ros.scenario.setup import Setup, Vehicle

LONGEST_GAP = 2 * SECOND
_KEPT = 10 * SECOND
_LONGEST_CHAIN = 8
_OUR_ODOMETRY = ("odom", "truth/odom", "wheel/odom", "other/odom", "turret/target")
_OUR_FOLDERS = ("targets", "formations")


class _Place(NamedTuple):
    stamp: int
    point: complex
    yaw: float


class EstimateError(Measure):
    """The planar distance to the truth at each estimate's own stamp. A gap in them gives no data.

    With `relative`, both are taken from where they were at the first estimate.
    """

    def __init__(self, vehicle: str, *sources: Topic, relative: bool) -> None:
        super().__init__("m", topics.truth(vehicle), *sources)
        self._truth_topic, self._relative = topics.truth(vehicle).name, relative
        self._truths: deque[_Place] = deque()
        self._early: deque[_Place] = deque(maxlen=1000)
        self._start: tuple[_Place, _Place] | None = None
        self._heard: int | None = None  # when the last estimate was compared, or the window opened
        self._gap_at: int | None = None
        self._inside, self._received = False, 0

    def restart(self) -> None:
        self._start = None

    def take(self, topic: str, value: Any, inside: bool) -> None:
        if topic != self._truth_topic:
            if estimate := self.read(value):
                self._received += 1
                if not self._truths or estimate.stamp <= self._truths[-1].stamp + LONGEST_GAP:
                    self._early.append(_place(estimate))
        else:
            self._inside = inside
            self._truths.append(_place(value))
            while self._truths[0].stamp < value.stamp - _KEPT:
                self._truths.popleft()
            if not inside or self._heard is None:
                self._heard = value.stamp
            elif value.stamp - self._heard > LONGEST_GAP and self._gap_at is None:
                self._gap_at = self._heard
        while self._early and self._truths and self._early[0].stamp <= self._truths[-1].stamp:
            self._compare(self._early.popleft())

    def read(self, value: Any) -> Odometry | None:
        """The estimate in a message from one of the sources, if it has one."""
        return value

    def is_lost(self, params: CheckParams) -> bool:
        return self._gap_at is not None or super().is_lost(params)

    def finish(self) -> None:
        if self._received and self.span is None:
            self.note = "no estimate is stamped in simulated time; run your node with use_sim_time"
        elif not self._received:
            self.note = "no estimate arrived"
        elif self._gap_at is not None:
            self.span, self.note = (
                None,
                f"no estimate came for {LONGEST_GAP / SECOND:g} s from {self._gap_at / SECOND:g} s",
            )

    def _compare(self, estimate: _Place) -> None:
        truths = self._truths
        index = bisect.bisect_left(truths, estimate.stamp, key=lambda place: place.stamp)
        before, after = truths[max(index - 1, 0)], truths[index]
        if estimate.stamp < before.stamp or estimate.stamp < truths[-1].stamp - LONGEST_GAP:
            return
        share = (estimate.stamp - before.stamp) / (after.stamp - before.stamp or 1)
        truth = after._replace(point=before.point + share * (after.point - before.point))
        point = estimate.point
        if self._relative:
            first, first_truth = self._start = self._start or (estimate, truth)
            point = first_truth.point + (point - first.point) * cmath.rect(
                1, first_truth.yaw - first.yaw
            )
        self._heard = truths[-1].stamp
        if self._inside:
            self.add(abs(point - truth.point))


class TransformError(EstimateError):
    """The estimate is the chain of transforms from `map` to `frame`, each time that its end moves."""

    def __init__(self, vehicle: str, frame: str, *, relative: bool) -> None:
        sources = (topic._replace(from_user=True) for topic in (topics.TF, topics.TF_STATIC))
        super().__init__(vehicle, *sources, relative=relative)
        self._frame = frame.strip("/")
        self._links: dict[str, Transform] = {}
        self._moving: set[str] = set()

    def take(self, topic: str, value: Any, inside: bool) -> None:
        if topic == topics.TF.name:
            self._moving.update(link.child for link in value.transforms)
        super().take(topic, value, inside)

    def read(self, value: Transforms) -> Odometry | None:
        """A localiser dates its correction ahead, so the stamp is that of the link nearest the car."""
        self._links.update({link.child: link for link in value.transforms})
        frame = next((name for name in self._links if f"/{name}".endswith(f"/{self._frame}")), "")
        position, orientation, nearest = ZERO, IDENTITY, None
        for _ in range(_LONGEST_CHAIN):
            if frame == MAP or (link := self._links.get(frame)) is None:
                break
            nearest = nearest or (frame if frame in self._moving else None)
            position = add(link.position, rotate(link.orientation, position))
            orientation, frame = compose(link.orientation, orientation), link.parent
        moved = any(link.child == nearest for link in value.transforms)
        return (
            Odometry(value.stamp, position, orientation)
            if moved and (frame == MAP or self._relative)
            else None
        )


def estimate_measure(setup: Setup, params: CheckParams, car: Vehicle) -> EstimateError:
    vehicle = setup.scenario.vehicle_named(params.vehicle)
    if params.topic:
        ours = setup.names.our_topic(params.topic.lstrip("/"))
        owner, _, leaf = ours.partition("/")
        is_own = (owner in setup.vehicles and leaf in _OUR_ODOMETRY) or owner in _OUR_FOLDERS
        if is_own and setup.folder:  # a recorded scenario must still open
            problem = "is the simulator's own, and must be the topic of your node's estimate"
            raise SettingError("topic", problem, params.topic)
        source = Topic(ours, Odometry, from_user=True)
        return EstimateError(vehicle, source, relative=params.relative)
    interface = car.entry.interface or PLAIN
    if (
        setup.scenario.ros.tf
        and interface.odom_to_base
        and (interface.map_to_odom or params.relative)
    ):
        keys = "odom_to_base" if params.relative else "map_to_odom or odom_to_base"
        problem = f"would judge the simulator's own transforms; switch off the interface's {keys}"
        raise SettingError("frame", problem, params.frame)
    return TransformError(vehicle, str(params.frame), relative=params.relative)


def _place(odom: Odometry) -> _Place:
    return _Place(odom.stamp, complex(*odom.xy), odom.yaw)
