"""Who must keep the plant supplied, and the gaps in which they do not. Verdicts rest on these.

The plant is the witness, because only it knows which commands and feedback it really used.
"""

import copy
import functools
import itertools
import math
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from vdsim_ros.control.orders import axis_of
from vdsim_ros.control.settings import CommandParams
from vdsim_ros.core.values import SECOND, WARN, Joints, Report, Status, nanoseconds
from vdsim_ros.engine.faults import FaultParams
from vdsim_ros.link.settings import EMULATED
from vdsim_ros.plant.excuses import LINK, Outage, Outages
from vdsim_ros.scenario.controller_settings import ControllerParams
from vdsim_ros.scenario.settings import Scenario
from vdsim_ros.scenario.setup import Setup, Vehicle
from vdsim_ros.sensors.settings import GROUPS

LATERAL, LONGITUDINAL = "lateral", "longitudinal"
START, FAULT, PAUSE, UNEXCUSED = "start", "fault", "pause", "missing"
IDLE = "idle"
"""The excuse of a controller that has nothing to do."""
ARMING = SECOND
"""How long a board may take to arm at the start, and the emulated one after a pause or a fault."""
_ARMING_BY_HAND = 10 * SECOND
_JUST_BEFORE = SECOND // 4  # a fault, beyond its own period, a supplier must last have been heard
_TURRET = "turret"
_LONGEST_SILENCE_S = 10.0
_LONGEST_HELD_SILENCE = SECOND  # of a node that has begun, if its commands never time out
_SENSORS_BEHIND = {
    "imu": ("imu_accel", "imu_gyro"),
    "joint_states": ("wheel_speed", "steer"),
    "wheel/odom": ("wheel_speed",),
    "gnss/fix": ("gnss_pos",),
    "gnss/vel": ("gnss_vel",),
    "gnss/twist": ("gnss_vel",),
}


class FunctionCommand(Joints):
    """A command that is known to come from a controller, and not from one of our parts."""


class Obligation(NamedTuple):
    """One thing that `supplier` owes to a vehicle: commands for an axis, or a board's answers.

    A gap opens `patience` nanoseconds after the last supply. The first may take up to `grace`.
    An outage of one of its `sources` excuses a gap, if the supplier was heard within `lead` before
    the outage and is back within `recovery` after it. Each of its `starts` is a step, or None for the
    run's start, and a time from then in the place of `grace`. The one that ends first counts.
    """

    name: str
    supplier: str
    source: Literal["controller", "part", "board"]
    vehicle: str
    patience: float
    grace: float
    axis: str = ""
    answers: str | None = None
    sources: tuple[str, ...] = ()  # the link, or the sensors behind what a controller `reads`
    lead: float = 0
    recovery: float = 0
    unmeasured: tuple[str, ...] = ()  # the channels that a board moves and does not report
    starts: tuple[tuple[str | None, float], ...] = ()

    @property
    def check_type(self) -> Literal["commanded", "in_loop"]:
        return "in_loop" if self.source == "board" else "commanded"


def axes_of(controller: ControllerParams) -> list[str]:
    """Those that it owns."""
    return [axis_of(controller.answers)] if controller.answers else [LATERAL, LONGITUDINAL]


def timeouts_of(scenario: Scenario, vehicle: str) -> CommandParams:
    """Its own, but so long that no command of a controller or a board lapses between two answers."""
    entry, periods = scenario.vehicles[vehicle], []
    if (link := entry.hardware) and link.mode == "controller":
        kinds = ["assist"] if link.assists else [LATERAL, LONGITUDINAL]
        periods += [(kind, link.answer_period_s) for kind in kinds]
    for own in scenario.controllers.values():
        if own.vehicle == vehicle and own.period_s:
            kinds = ["assist"] if own.role == "assist" else axes_of(own)
            periods += [(kind, own.period_s) for kind in kinds]
    commands = copy.copy(entry.commands)
    for kind, period_s in periods:
        if hasattr(commands, key := f"{kind}_timeout_s"):  # a lever has none
            setattr(commands, key, max(getattr(commands, key), period_s))
    return commands


def list_obligations(setup: Setup) -> list[Obligation]:
    found = []
    for name, controller in setup.scenario.commanders().items():
        vehicle, answers = str(controller.vehicle), controller.answers
        topic = setup.names.our_topic((controller.reads or "").lstrip("/"))
        leaf = topic.removeprefix(f"{vehicle}/")
        read = _SENSORS_BEHIND.get(leaf, (leaf,))
        for axis in axes_of(controller):
            wait = _patience(setup.vehicles[vehicle], axis, controller.period_s or 0.0)
            wait = grace = max(wait, setup.dt)
            if wait == nanoseconds(_LONGEST_SILENCE_S):
                wait = max(_LONGEST_HELD_SILENCE, nanoseconds(controller.period_s or 0.0))
            label = f"{name} {axis} commands"
            obligation = Obligation(
                label, name, "controller", vehicle, wait, grace, axis, answers, read
            )
            period_s = max(controller.period_s or 0.0, _period_s(setup.vehicles[vehicle], read))
            found.append(
                obligation._replace(lead=_JUST_BEFORE + nanoseconds(period_s), recovery=wait)
            )
    for own in setup.vehicles.values():
        found += _obligations_of_parts(setup, own)
    return [_with_time_to_start(setup, obligation) for obligation in found]


def _with_time_to_start(setup: Setup, obligation: Obligation) -> Obligation:
    """That which listed checks give by `after` and `after_s`. One that only allows a gap gives none."""
    checks = (c for c in setup.scenario.checks if c.type == obligation.check_type and c.min != 0)
    starts = [
        (check.after, max(obligation.grace, nanoseconds(check.after_s)))
        for check in checks
        if check.vehicle in (None, obligation.vehicle)
    ] or [(None, obligation.grace)]
    return obligation._replace(grace=max(grace for _, grace in starts), starts=tuple(starts))


def _period_s(vehicle: Vehicle, sensors: tuple[str, ...]) -> float:
    entry = vehicle.entry
    carried = entry.equipment() | {name: getattr(entry.sensors, name) for name in GROUPS}
    rates = (getattr(carried.get(name), "rate_hz", 0.0) for name in sensors)
    return max((1 / rate for rate in rates if rate), default=0.0)


def _patience(vehicle: Vehicle, axis: str, period_s: float) -> float:
    """An axis is commanded until its timeout. A lever or an angle is kept until it is changed."""
    if axis not in (LATERAL, LONGITUDINAL):
        return math.inf
    timeout_s = getattr(vehicle.entry.commands, f"{axis}_timeout_s")
    return nanoseconds(max(min(timeout_s, _LONGEST_SILENCE_S), period_s))


def _obligations_of_parts(setup: Setup, vehicle: Vehicle) -> Iterable[Obligation]:
    """Our own drivers and planners can fall silent only where they run as nodes."""
    name, entry, scenario = vehicle.name, vehicle.entry, setup.scenario
    if hardware := entry.hardware:
        waits_for_operator = hardware.port != EMULATED and not scenario.duration_s
        grace = math.inf if waits_for_operator else ARMING
        patience = nanoseconds(hardware.feedback_timeout_s) + setup.dt
        obligation = Obligation(
            f"{name} in the loop", f"{name}/bridge", "board", name, patience, grace
        )
        obligation = obligation._replace(unmeasured=hardware.unmeasured())
        arming = ARMING if hardware.port == EMULATED else _ARMING_BY_HAND
        yield obligation._replace(sources=(LINK,), lead=patience, recovery=patience + arming)
    if setup.as_nodes and entry.turret and entry.turret.target:
        wait = max(_patience(vehicle, LONGITUDINAL, 0.0), setup.dt)
        yield Obligation(
            f"{name} fire_control commands",
            f"{name}/fire_control",
            "part",
            name,
            wait,
            wait,
            _TURRET,
        )
    if hardware and hardware.drives:
        return
    makers = [
        f"formations/{key}/formation" for key, f in scenario.formations.items() if name in f.members
    ]
    for maker in [*makers, *[f"{name}/driver"] * bool(entry.driver)] if setup.as_nodes else ():
        wait = max(_patience(vehicle, LONGITUDINAL, 0.0), setup.dt)
        delay = nanoseconds(entry.driver.reaction_time_s) if entry.driver else 0
        yield Obligation(
            f"{name} {maker.rpartition('/')[2]} commands", maker, "part", name, wait, wait + delay
        )


class GapWatch:
    """`open` maps the name of each obligation that is in a gap to the excuse for that gap."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self.obligations = setup, list_obligations(setup)
        self._by_vehicle: dict[str, list[Obligation]] = {}
        for obligation in self.obligations:
            if obligation.source != "board" or self._mode(obligation) == "controller":
                self._by_vehicle.setdefault(obligation.vehicle, []).append(obligation)
        links = ((name, own.entry.hardware) for name, own in setup.vehicles.items())
        self._assisting = {name for name, link in links if link and link.assists}
        self._owned: dict[str, list[Obligation]] = {}
        for one in self.obligations:
            if one.source == "controller" and one.axis in (LATERAL, LONGITUDINAL):
                self._owned.setdefault(one.vehicle, []).append(one)
        self._is_ours = functools.lru_cache(maxsize=1024)(self._could_be_ours)
        self._paused_at: int | None = None
        self._turret_refused: dict[str, bool] = {}
        self._stopped: dict[str, bool] = {}
        self.restart(0)

    def restart(self, now: int) -> None:
        self._first_due: dict[str, float] = {}
        self._start_from(None, now)
        self._busy = dict.fromkeys(self._setup.scenario.plan_topics(), False)
        self._moving: set[str] = set()
        self._due: dict[str, float] = {}
        self._heard: dict[str, int] = {}
        self._excused_until: dict[str, float] = {}
        self._outages = Outages(self._setup.scenario.duration_s)
        self.open = {obligation.name: START for obligation in self.obligations}

    def note_pause(self, now: int) -> None:
        """The user has paused the plant, which disarms every board."""
        self._paused_at = now

    def step_taken(self, name: str | None, now: int) -> None:
        if name:
            self._start_from(name, now)

    def _start_from(self, step: str | None, now: int) -> None:
        for one in self.obligations:
            for due in (now + grace for after, grace in one.starts if after == step):
                self._first_due[one.name] = min(due, self._first_due.get(one.name, due))

    def set_busy(self, vehicle: str, busy: bool) -> None:
        """A stack that takes goals owes commands only during one, and from its first command to move
        until one to stand. So it may plan, wait and recover in silence."""
        self._busy[vehicle] = busy
        self._moving.discard(vehicle)

    def watches(self, vehicle: str, topic: str) -> bool:
        """Whether `heard` needs to know of messages on this topic, which is under the vehicle."""
        if topic in ("cmd/assist", "hardware/link"):
            return vehicle in self._assisting
        return vehicle in self._by_vehicle and not topic.startswith("hardware/")

    def yielded(self, vehicle: str, topic: str, value: Any, now: int) -> Any:
        """A command of one of our parts, less each axis that a controller keeps commanding.

        Otherwise ours would win between that one's answers, and whenever it came later in a tick.
        """
        if vehicle not in self._owned or not self._from_us(vehicle, topic, value):
            return value
        taken = {one.axis for one in self._owned[vehicle] if now < self._due.get(one.name, -1)}
        kept = [axis_of(name) not in taken for name in value.names]
        return Joints(value.stamp, *(tuple(itertools.compress(one, kept)) for one in value[1:]))

    def _from_us(self, vehicle: str, topic: str, value: Any) -> bool:
        unsigned = topic == "cmd/actuators" and type(value) is not FunctionCommand
        return unsigned and self._is_ours(vehicle, tuple(value.names))

    def heard(self, vehicle: str, topic: str, value: Any, accepted: bool, now: int) -> None:
        """Fire control may have no angle to command, but it gives or withholds a permit each tick."""
        if topic == "hardware/link":  # an assist's gap opens the moment that its link stops
            self._stopped[vehicle] = not value.positions().get("armed")
            if self._stopped[vehicle]:
                self._due.pop(f"{vehicle} in the loop", None)
            return
        if topic == "cmd/turret":
            self._turret_refused[vehicle] = not accepted
        names = command_names(topic, value) if accepted else ()
        ours = accepted and self._from_us(vehicle, topic, value)
        if names and self._busy.get(vehicle) and topic != "cmd/assist":
            (self._moving.discard if _asks_to_stand(value) else self._moving.add)(vehicle)
        for obligation in self._by_vehicle[vehicle]:
            assists = obligation.source == "board" and vehicle in self._assisting
            if assists or topic == "cmd/assist":
                is_armed = not self._stopped.get(vehicle)  # its last word may come after that news
                supplied = assists and topic == "cmd/assist" and accepted and is_armed
            elif obligation.axis == _TURRET:
                supplied = topic == "fire_control/permit" and not self._turret_refused.get(vehicle)
            elif obligation.source != "controller":
                supplied = ours
            elif obligation.answers:
                supplied = obligation.answers in names and not ours
            else:
                supplied = not ours and any(axis_of(name) == obligation.axis for name in names)
            if supplied:
                held = obligation.axis == LATERAL and "path" in names
                self._heard[obligation.name] = now
                self._due[obligation.name] = (
                    math.inf if held else now + self._setup.dt + obligation.patience
                )

    def fed_back(self, vehicle: str, now: int, measured_at: int) -> None:
        """The coming tick uses the positions that this vehicle's board gave at `measured_at`."""
        name = f"{vehicle} in the loop"
        self._due[name], self._heard[name] = now + self._setup.dt, measured_at

    def update(self, now: int, faults: list[FaultParams]) -> None:
        """Find the gaps of the tick that has just ended at `now`."""
        self._outages.update(now, self._setup.dt, faults)
        self.open = {
            obligation.name: self._excuse(obligation, now)
            for obligation in self.obligations
            if now > self._due.get(obligation.name, -1)
        }

    def report(self, now: int) -> Report:
        return Report(now, [Status(name, WARN, excuse) for name, excuse in self.open.items()])

    def _excuse(self, obligation: Obligation, now: int) -> str:
        before, heard = self.open.get(obligation.name), self._heard.get(obligation.name)
        if before == UNEXCUSED:
            return UNEXCUSED
        first_due = self._first_due.get(obligation.name)
        resting = obligation.vehicle in self._busy and obligation.vehicle not in self._moving
        expected = first_due if heard is None else heard + obligation.lead
        if expected is None or (resting and obligation.source == "controller"):
            return IDLE
        if heard is None and now <= expected:
            return START
        until = self._excused_until.get(obligation.name, -1) if before in (FAULT, PAUSE) else -1
        excuse, outages = before or UNEXCUSED, self._outages.latest
        causes = [
            (FAULT, outages.get((obligation.vehicle, source))) for source in obligation.sources
        ]
        if obligation.source == "board" and self._paused_at is not None:
            causes.append((PAUSE, Outage(self._paused_at, self._paused_at + obligation.patience)))
        for cause, outage in causes:
            worked_before = outage and outage.start <= max(expected, until)
            if (
                outage
                and worked_before
                and (heard or 0) <= outage.end >= until - obligation.recovery
            ):
                excuse, until = cause, outage.end + obligation.recovery
        self._excused_until[obligation.name] = until
        return excuse if now <= until else UNEXCUSED

    def _mode(self, obligation: Obligation) -> str:
        hardware = self._setup.vehicles[obligation.vehicle].entry.hardware
        return hardware.mode if hardware else ""

    def _could_be_ours(self, vehicle: str, names: tuple[str, ...]) -> bool:
        """A message does not say who sent it. Our parts command both axes, or what they list."""
        own = self._setup.vehicles[vehicle]
        hardware, formations = own.entry.hardware, self._setup.scenario.formations.values()
        commanded = (
            own.entry.driver
            or (hardware and hardware.drives)
            or any(vehicle in formation.members for formation in formations)
        )
        both = {LATERAL, LONGITUDINAL} <= set(map(axis_of, names))
        if hardware and hardware.drives and hardware.outputs and not both:
            return set(names) == set(hardware.outputs)
        if hardware and hardware.drives and hardware.receive and names and not both:
            messages = hardware.receive.values()
            return all(any(message.mentions(name) for message in messages) for name in names)
        return bool(commanded) and (both or bool(own.table and names == tuple(own.table.names)))


def _asks_to_stand(command: Any) -> bool:
    given = command.positions() if isinstance(command, Joints) else command._asdict()
    return bool(given.get("speed") == 0 and not given.get("yaw_rate"))


def command_names(topic: str, value: Any) -> tuple[str, ...]:
    """The names that a message commands. `topic` is under the vehicle."""
    if hasattr(value, "names"):
        return tuple(value.names)
    known = {"cmd/drive": ("steer", "speed"), "cmd_vel": ("yaw_rate", "speed")}
    return known.get(topic) or (topic.removeprefix("cmd/"),)
