"""Feed a bag's commands to a new plant, and find where it departs from the record.

The loop is open: no driver reacts, and hardware feedback is what it was.
"""

import csv
import math
from collections.abc import Callable
from operator import attrgetter
from typing import IO, Any

import attr

from vdsim_ros.bags.reader import Bag
from vdsim_ros.bags.recorded_run import RecordedRun, value_of
from vdsim_ros.core import topics
from vdsim_ros.core.changes import Change, read_change
from vdsim_ros.core.errors import InputError, in_file
from vdsim_ros.core.geometry import wrap
from vdsim_ros.core.settings import load
from vdsim_ros.core.values import SECOND, Odometry, Text
from vdsim_ros.core.version import __version__
from vdsim_ros.files.outputs import OutputKind
from vdsim_ros.files.tables import as_text
from vdsim_ros.link.settings import HardwareSettings
from vdsim_ros.messages.names import TYPE_NAMES, Namespace
from vdsim_ros.plant.plant import Plant
from vdsim_ros.run.parts import check_user_stages
from vdsim_ros.scenario.loading import Overrides, load_bundle, parse_overrides
from vdsim_ros.scenario.setup import Setup

_READ_AHEAD = 200  # ticks, within which a recorder may have logged topics in any order
_LONGEST_HOLE = 600 * SECOND
_COLUMNS = ("t", "vehicle", "x", "y", "yaw", "recorded_x", "recorded_y", "recorded_yaw", "distance")
COMPARISON = OutputKind("a comparison of two trajectories", ",".join(_COLUMNS).encode())


@attr.define
class Departure:
    """One vehicle against its record. Times are in seconds, and None if it never happened."""

    ticks: int = 0
    missing_commands: int = 0
    differs_at_s: float | None = None
    departs_at_s: float | None = None
    largest_m: float = 0.0
    largest_at_s: float | None = None
    final_m: float = 0.0
    largest_yaw_rad: float = 0.0

    def add(self, ours: Odometry, recorded: Odometry, tolerance_m: float) -> None:
        time, self.ticks = ours.stamp / SECOND, self.ticks + 1
        self.final_m = math.dist(ours.position, recorded.position)
        if _pose_and_twist(ours) == _pose_and_twist(recorded):
            return
        if self.differs_at_s is None:
            self.differs_at_s = time
        if self.departs_at_s is None and not self.final_m <= tolerance_m:
            self.departs_at_s = time
        if self.final_m > self.largest_m:
            self.largest_m, self.largest_at_s = self.final_m, time
        self.largest_yaw_rad = max(self.largest_yaw_rad, abs(wrap(ours.yaw - recorded.yaw)))


_pose_and_twist = attrgetter("position", "orientation", "linear", "angular")


class Resimulation:
    """Raises InputError, before any tick, for a bag or an override that cannot be used."""

    def __init__(
        self,
        bag: Bag,
        overrides: Overrides = (),
        *,
        namespace: str | None = None,
        run_code: bool = False,
        tolerance_m: float = 0.1,
    ) -> None:
        run = RecordedRun.find(bag, namespace)
        if run is None:
            raise InputError(f"{bag.path}: has no {topics.SCENARIO.name}, so it cannot be re-run")
        self._run, self._tolerance, self._changed = run, tolerance_m, parse_overrides(overrides)
        setup = load_bundle(run.bundle, str(bag.path), self._changed, run_code=run_code)
        self._notes = _check_against_record(setup, run, list(self._changed))
        check_user_stages(setup)
        self._plant = Plant(setup)
        self._departures = {name: Departure() for name in setup.vehicles}
        self._truths: dict[str, dict[int, Any]] = {name: {} for name in setup.vehicles}
        self._commands: dict[str, dict[int, Any]] = {name: {} for name in setup.vehicles}
        self._resets: dict[int, Any] = {}
        self._changes: list[Change] = []
        self._row: Callable[[Any], Any] | None = None

    def run(self, table: IO[str] | None = None) -> dict[str, Any]:
        """`table` gets a CSV row for each vehicle and tick."""
        if table:
            self._row = csv.writer(table).writerow
            self._row(_COLUMNS)
        run, plant, newest = self._run, self._plant, 0
        by_topic = {topics.RESETS: self._resets}
        for name in plant.vehicles:
            by_topic[topics.truth(name)] = self._truths[name]
            by_topic[topics.joints(name, "cmd/applied")] = self._commands[name]
        full = Namespace(run.prefix, plant.setup.names).topic
        by_channel = {(full(t.name), TYPE_NAMES[t.kind]): s for t, s in by_topic.items()}
        changes = (run.prefix + topics.CHANGES.name, TYPE_NAMES[topics.CHANGES.kind])
        steps = (full(topics.STEPS.name), TYPE_NAMES[topics.STEPS.kind])
        for channel, _, data in run.bag.messages():
            run.watch(channel, data)
            if (channel.name, channel.type) == steps and (
                taken := value_of(run.bag, channel, data)
            ):
                plant.steps.replay(taken)
            by_stamp = by_channel.get((channel.name, channel.type))
            if (channel.name, channel.type) == changes and (
                text := value_of(run.bag, channel, data)
            ):
                self._changes.append(self._parse_change(text))
            elif by_stamp is not None and (value := value_of(run.bag, channel, data)):
                if not plant.now <= value.stamp <= newest + _LONGEST_HOLE:
                    raise InputError(
                        f"{run.bag.path}: {channel.name} jumps from {newest / SECOND:g} s to "
                        f"{value.stamp / SECOND:g} s; only one run, from its start, can be re-run"
                    )
                by_stamp[value.stamp], newest = value, max(newest, value.stamp)
                self._advance_to(newest - _READ_AHEAD * plant.setup.dt)
        ends = [max(self._commands[name] | self._resets, default=0) for name in plant.vehicles]
        self._advance_to(min(ends))
        self._compare()
        return self._result()

    def _advance_to(self, stamp: int) -> None:
        plant = self._plant
        while (following := plant.now + plant.setup.dt) <= stamp:
            self._compare()
            with in_file(self._run.bag.path):
                while self._changes and self._changes[0].stamp <= plant.now:
                    change = self._changes.pop(0)
                    plant.change(change.settings)
                    for name, pose in change.moves.items():
                        plant.move(name, *pose, change.keeps_totals)
            if self._resets.pop(following, None):
                plant.reset()
            else:
                for name, vehicle in plant.vehicles.items():
                    if applied := self._commands[name].pop(following, None):
                        vehicle.replay(applied)
                    else:
                        self._departures[name].missing_commands += 1
                plant.advance()
            plant.events.clear()

    def _compare(self) -> None:
        plant = self._plant
        for index, (name, departure) in enumerate(self._departures.items()):
            if recorded := self._truths[name].pop(plant.now, None):
                ours = plant.simulation.carriers[index].truth(plant.now)
                begins_late = departure.missing_commands and not departure.ticks
                if begins_late and _pose_and_twist(ours) != _pose_and_twist(recorded):
                    raise InputError(
                        f"{self._run.bag.path}: begins at {plant.now / SECOND:g} s, without the "
                        f"commands that {name} had until then; record with --record, or start "
                        "`ros2 bag record` before the run"
                    )
                departure.add(ours, recorded, self._tolerance)
                if self._row:
                    poses = (*ours.xy, ours.yaw, *recorded.xy, recorded.yaw)
                    self._row((plant.now / SECOND, as_text(name), *poses, departure.final_m))

    def _parse_change(self, text: Text) -> Change:
        change = read_change(text)
        if not (change and set(change.moves) <= set(self._plant.vehicles)):
            raise InputError(f"{self._run.bag.path}: a recorded change is damaged")
        return change

    def _result(self) -> dict[str, Any]:
        run, departures = self._run, self._departures
        for name, departure in departures.items():
            if departure.ticks < 2 or departure.missing_commands >= self._plant.tick:
                raise InputError(
                    f"{run.bag.path}: needs {run.prefix}{name}/truth/odom and cmd/applied, "
                    "for two ticks at least"
                )
            if departure.missing_commands:
                self._notes.append(
                    f"{name}: {departure.missing_commands} ticks have no recorded command, so the "
                    "one before was held"
                )
        if run.verdicts is None:
            self._notes.append("the record ends before the run did")
        return {
            "identical": all(d.differs_at_s is None for d in departures.values()),
            "complete": run.verdicts is not None and run.bag.intact,
            "sim_time_s": self._plant.now / SECOND,
            "tolerance_m": self._tolerance,
            "changed": list(self._changed),
            "vehicles": {name: attr.asdict(departure) for name, departure in departures.items()},
            "notes": self._notes + run.bag.damage,
        }


def _check_against_record(setup: Setup, run: RecordedRun, changed: list[str]) -> list[str]:
    """Refuses changes that the record cannot serve. Returns notes on those that do nothing."""
    notes = []
    if (version := run.field("version")) != __version__:
        notes.append(f"it was recorded by version {version}, and this is {__version__}")
    if setup.scenario.control_dt != (dt := run.field("scenario", "control_dt")):
        raise InputError(f"control_dt cannot change: the bag has one command every {dt} s")
    recorded = run.field("scenario", "vehicles")
    unheard = ["duration_s", "formations", "controllers", "checks"]
    for name, entry in setup.scenario.vehicles.items():
        if name not in recorded:
            raise InputError(f"vehicles.{name}: cannot be added: the bag has no commands for it")
        unheard += [f"vehicles.{name}.{group}" for group in ("driver", "sensors", "hardware.")]
        hardware, before = entry.hardware, recorded[name].get("hardware") or {}
        for channel in hardware.measured() if hardware else ():
            if not before or channel not in load(HardwareSettings, before).measured():
                raise InputError(f"vehicles.{name}.hardware: the bag has no feedback of {channel}")
            notes += [
                f"{key} has no effect, for the recorded feedback stands in for that channel; "
                f"set vehicles.{name}.hardware=null too"
                for key in changed
                if key.startswith(f"vehicles.{name}.actuator.{channel}")
            ]
    return notes + [
        f"{key} does not change the commands, which come from the record"
        for key in changed
        if key.startswith(tuple(unheard))
    ]
