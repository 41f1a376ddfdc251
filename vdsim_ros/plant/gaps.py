"""Who must keep the plant supplied, and the gaps in which they do not. Verdicts rest on these.

The plant is the witness, because only it knows which commands and feedback it really used.
"""

import functools
import math
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from vdsim_ros.control import orders
from vdsim_ros.core.values import SECOND, WARN, Report, Status, nanoseconds
from vdsim_ros.link.settings import EMULATED
from vdsim_ros.scenario.faults import FaultParams
from vdsim_ros.scenario.setup import Setup, Vehicle

LATERAL, LONGITUDINAL = "lateral", "longitudinal"
START, FAULT, PAUSE, UNEXCUSED = "start", "fault", "pause", "missing"
ARMING = SECOND
"""How long a board may take to arm, at the start and after a pause or a fault."""
_TURRET = "turret"
_LONGEST_SILENCE_S = 10.0
_LONGEST_READER_SILENCE = SECOND  # of a node that answers a topic, if its commands never time out
_SENSORS_BEHIND = {
    "imu": ("imu_accel", "imu_gyro"),
    "joint_states": ("wheel_speed", "steer"),
    "wheel/odom": ("wheel_speed",),
    "gnss/fix": ("gnss_pos",),
    "gnss/vel": ("gnss_vel",),
    "gnss/twist": ("gnss_vel",),
}


class Duty(NamedTuple):
    """One thing that `supplier` owes to a vehicle: commands for an axis, or a board's answers.

    A gap opens `patience` nanoseconds after the last supply. The first may take up to `grace`.
    """

    name: str
    supplier: str
    source: Literal["controller", "part", "board"]
    vehicle: str
    patience: float
    grace: float
    axis: str = ""
    answers: str | None = None
    sensors: tuple[str, ...] = ()  # those behind the topic that a controller `reads`


@functools.lru_cache(maxsize=256)
def axis_of(name: str) -> str:
    """The axis that a command's name belongs to. Any other name, such as `gear`, is its own."""
    if name in orders.LATERAL or name == "path":
        return LATERAL
    forward = any(name in names for names in orders.FORWARD.values())
    return LONGITUDINAL if forward or name.endswith(("_wheel", "_brake")) else name


def list_duties(setup: Setup) -> list[Duty]:
    found = []
    for name, controller in setup.scenario.controllers.items():
        vehicle, answers = str(controller.vehicle), controller.answers
        topic = setup.names.our_topic((controller.reads or "").lstrip("/"))
        leaf = topic.removeprefix(f"{vehicle}/")
        read = _SENSORS_BEHIND.get(leaf, (leaf,))
        for axis in [axis_of(answers)] if answers else [LATERAL, LONGITUDINAL]:
            wait = _patience(setup.vehicles[vehicle], axis, controller.period_s or 0.0)
            wait = grace = max(wait, setup.dt)
            if controller.reads and wait == nanoseconds(_LONGEST_SILENCE_S):
                wait = max(_LONGEST_READER_SILENCE, nanoseconds(controller.period_s or 0.0))
            label = f"{name} {axis} commands"
            found.append(Duty(label, name, "controller", vehicle, wait, grace, axis, answers, read))
    for own in setup.vehicles.values():
        found += _duties_of_parts(setup, own)
    return found


def _patience(vehicle: Vehicle, axis: str, period_s: float) -> float:
    """An axis is commanded until its timeout. A lever or an angle is kept until it is changed."""
    if axis not in (LATERAL, LONGITUDINAL):
        return math.inf
    timeout_s = getattr(vehicle.entry.commands, f"{axis}_timeout_s")
    return nanoseconds(max(min(timeout_s, _LONGEST_SILENCE_S), period_s))


def _duties_of_parts(setup: Setup, vehicle: Vehicle) -> Iterable[Duty]:
    """Our own drivers and planners can fall silent only where they run as nodes."""
    name, entry, scenario = vehicle.name, vehicle.entry, setup.scenario
    if hardware := entry.hardware:
        waits_for_operator = hardware.port != EMULATED and not scenario.duration_s
        grace = math.inf if waits_for_operator else ARMING
        patience = nanoseconds(hardware.feedback_timeout_s) + setup.dt
        yield Duty(f"{name} in the loop", f"{name}/bridge", "board", name, patience, grace)
    if setup.as_nodes and entry.turret and entry.turret.target:
        wait = max(_patience(vehicle, LONGITUDINAL, 0.0), setup.dt)
        yield Duty(
            f"{name} fire_control commands",
            f"{name}/fire_control",
            "part",
            name,
            wait,
            wait,
            _TURRET,
        )
    if hardware and hardware.mode == "controller":
        return
    makers = [
        f"formations/{key}/formation" for key, f in scenario.formations.items() if name in f.members
    ]
    for maker in [*makers, *[f"{name}/driver"] * bool(entry.driver)] if setup.as_nodes else ():
        wait = max(_patience(vehicle, LONGITUDINAL, 0.0), setup.dt)
        delay = nanoseconds(entry.driver.reaction_time_s) if entry.driver else 0
        yield Duty(
            f"{name} {maker.rpartition('/')[2]} commands", maker, "part", name, wait, wait + delay
        )


class GapWatch:
    """`open` maps the name of each duty that is in a gap to the excuse for that gap."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self.duties = setup, list_duties(setup)
        self._by_vehicle: dict[str, list[Duty]] = {}
        for duty in self.duties:
            if duty.source != "board" or self._mode(duty) == "controller":
                self._by_vehicle.setdefault(duty.vehicle, []).append(duty)
        self._paused_until = -1
        self._turret_refused: dict[str, bool] = {}
        self.restart(0)

    def restart(self, now: int) -> None:
        self._started = now
        self._due: dict[str, float] = {}
        self._faulty_until: dict[str, float] = {}
        self._blind_until: dict[tuple[str, str], float] = {}
        self._delays: dict[tuple[str, str], float] = {}
        self.open = {duty.name: START for duty in self.duties}

    def note_pause(self, now: int) -> None:
        """The user has paused the plant, which disarms every board."""
        self._paused_until = now + ARMING

    def watches(self, vehicle: str, topic: str) -> bool:
        """Whether `heard` needs to know of messages on this topic, which is under the vehicle."""
        return vehicle in self._by_vehicle and not topic.startswith("hardware/")

    def heard(self, vehicle: str, topic: str, value: Any, accepted: bool, now: int) -> None:
        """Fire control may have no angle to command, but it gives or withholds a permit each tick."""
        if topic == "cmd/turret":
            self._turret_refused[vehicle] = not accepted
        names = command_names(topic, value) if accepted else ()
        ours = topic == "cmd/actuators" and self._is_ours(vehicle, names)
        for duty in self._by_vehicle[vehicle]:
            if duty.axis == _TURRET:
                supplied = topic == "fire_control/permit" and not self._turret_refused.get(vehicle)
            elif duty.source != "controller":
                supplied = ours
            elif duty.answers:
                supplied = duty.answers in names and not ours
            else:
                supplied = any(axis_of(name) == duty.axis for name in names)
            if supplied:
                held = duty.axis == LATERAL and "path" in names
                self._due[duty.name] = math.inf if held else now + self._setup.dt + duty.patience

    def fed_back(self, vehicle: str, now: int) -> None:
        """The coming tick uses the measured positions of this vehicle's board."""
        self._due[f"{vehicle} in the loop"] = now + self._setup.dt

    def update(self, now: int, faults: list[FaultParams]) -> None:
        """Find the gaps of the tick that has just ended at `now`."""
        before, self._delays = self._delays, {}
        for fault in faults:
            sensor = (str(fault.vehicle), str(fault.sensor))
            if fault.type.startswith("link"):
                self._faulty_until[str(fault.vehicle)] = now
            elif fault.type == "sensor_outage":
                self._blind_until[sensor] = max(self._blind_until.get(sensor, now), now)
            elif fault.type == "sensor_delay":
                self._delays[sensor] = self._delays.get(sensor, 0.0) + (fault.value or 0.0)
        for sensor, delay_s in self._delays.items():
            if delay_s != before.get(sensor):  # readings pause only until a new delay has passed
                self._blind_until[sensor] = now + nanoseconds(delay_s)
        self.open = {
            duty.name: self._excuse(duty, now)
            for duty in self.duties
            if now > self._due.get(duty.name, -1)
        }

    def report(self, now: int) -> Report:
        return Report(now, [Status(name, WARN, excuse) for name, excuse in self.open.items()])

    def _excuse(self, duty: Duty, now: int) -> str:
        before = self.open.get(duty.name)
        if duty.name not in self._due and now - self._started <= duty.grace:
            return START
        blind = (self._blind_until.get((duty.vehicle, name), -math.inf) for name in duty.sensors)
        if before != UNEXCUSED and now <= max(blind, default=-math.inf) + duty.patience:
            return FAULT  # the node has nothing to answer
        if duty.source == "board" and before != UNEXCUSED:
            hardware = self._setup.vehicles[duty.vehicle].entry.hardware
            recovering = (
                now <= self._faulty_until.get(duty.vehicle, -math.inf) + duty.patience + ARMING
            )
            if recovering or (before == FAULT and hardware and hardware.port != EMULATED):
                return FAULT  # a real board then stays disarmed until somebody arms it
            if before == PAUSE or now <= self._paused_until + duty.patience:
                return PAUSE
        return UNEXCUSED

    def _mode(self, duty: Duty) -> str:
        hardware = self._setup.vehicles[duty.vehicle].entry.hardware
        return hardware.mode if hardware else ""

    def _is_ours(self, vehicle: str, names: tuple[str, ...]) -> bool:
        """A message does not say who sent it. Our parts command both axes, or what they list."""
        own = self._setup.vehicles[vehicle]
        hardware, formations = own.entry.hardware, self._setup.scenario.formations.values()
        commanded = (
            own.entry.driver
            or (hardware and hardware.mode == "controller")
            or any(vehicle in formation.members for formation in formations)
        )
        both = {LATERAL, LONGITUDINAL} <= set(map(axis_of, names))
        if hardware and hardware.mode == "controller" and hardware.receive and names and not both:
            messages = hardware.receive.values()
            return all(any(message.mentions(name) for message in messages) for name in names)
        return bool(commanded) and (both or bool(own.table and names == tuple(own.table.names)))


def command_names(topic: str, value: Any) -> tuple[str, ...]:
    """The names that a message commands. `topic` is under the vehicle."""
    if hasattr(value, "names"):
        return tuple(value.names)
    known = {"cmd/drive": ("steer", "speed"), "cmd_vel": ("yaw_rate", "speed")}
    return known.get(topic) or (topic.removeprefix("cmd/"),)
