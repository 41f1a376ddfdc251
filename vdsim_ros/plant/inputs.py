"""One vehicle's way into the plant: commands, timeouts and hardware feedback, then `cmd/applied`."""

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any

from vdsim_ros.actuators.settings import CHANNELS
from vdsim_ros.control import assist, orders
from vdsim_ros.control.arbiter import Arbiter
from vdsim_ros.control.sabotage import Sabotage
from vdsim_ros.core import topics, values
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.geometry import STANDING
from vdsim_ros.core.topics import MAP, Topic
from vdsim_ros.core.values import ERROR, Joints, Status, nanoseconds
from vdsim_ros.engine.simulation import Simulation
from vdsim_ros.plant.gaps import timeouts_of
from vdsim_ros.plant.joint_commands import JointCommands
from vdsim_ros.plant.signals import Signals
from vdsim_ros.scenario.interfaces import PLAIN
from vdsim_ros.scenario.settings import Scenario
from vdsim_ros.scenario.setup import Setup, Vehicle

_HALT = "hardware_halt"
JOINT_COMMANDS = "cmd/joints"
POSE_REQUESTS = {"set_pose": values.UncertainPose, "set_pose_stamped": values.Pose}


def plant_inputs(setup: Setup) -> list[Topic]:
    found, assisted = [], setup.scenario.assisted()
    wired = Signals(setup).wired
    for name, entry in setup.scenario.vehicles.items():
        found += [
            topics.command(name),
            *(
                Topic(f"{name}/cmd/{axis}", values.Number)
                for axis in ("steer", "throttle", "brake")
            ),
            Topic(f"{name}/cmd/drive", values.Drive),
            Topic(
                f"{name}/cmd_vel",
                values.Twist if entry.commands.stamped_twist else values.BareTwist,
            ),
            Topic(f"{name}/cmd/path", values.Route, MAP),
        ]
        named = (entry.interface or PLAIN).topics
        if JOINT_COMMANDS in named:
            found.append(topics.joints(name, JOINT_COMMANDS))
        found += [
            Topic(f"{name}/{leaf}", kind, MAP, from_user=True)
            for leaf, kind in POSE_REQUESTS.items()
            if leaf in named or (setup.viewed and leaf == "set_pose")
        ]
        if entry.extra_channels():
            found.append(topics.joints(name, orders.POSITIONS_TOPIC))
        for key, params in entry.equipment().items():
            found += params.inputs(name, key)
        if entry.hardware and entry.hardware.mode == "actuator":
            found += [topics.joints(name, f"hardware/{leaf}") for leaf in ("feedback", "link")]
        elif name in wired or (entry.hardware and entry.hardware.assists):
            found.append(topics.joints(name, "hardware/link"))
        if name in assisted:
            found.append(topics.joints(name, assist.TOPIC))
    return found


class VehicleInputs:
    def __init__(
        self, vehicle: Vehicle, simulation: Simulation, index: int, scenario: Scenario
    ) -> None:
        self._vehicle, self._simulation, self._index = vehicle, simulation, index
        self.name, entry = vehicle.name, vehicle.entry
        self._joints = JointCommands(vehicle.layout, (entry.interface or PLAIN).joints)
        self.real: list[str] = []
        self._reported = entry.hardware.measured() if entry.hardware else []
        if entry.hardware and entry.hardware.mode == "actuator":
            self.real = entry.hardware.channels
            self._patience = nanoseconds(entry.hardware.feedback_timeout_s)
        self._mask = sum(1 << CHANNELS.index(channel) for channel in self._reported)
        self._measured = dict.fromkeys(CHANNELS, 0.0)
        self._fresh_until, self.halted, self._replaying = -1, bool(self.real), False
        self.measured_at, self._applied = 0, Joints(-1, ())
        commands, self._sent = simulation.commands, simulation.states.port("sent")
        held, self._hold = (
            functools.partial(commands.held.view, index),
            functools.partial(commands.take, index),
        )
        take: Callable[[orders.Order], None] = self._hold
        self._assist: assist.Assist | None = None
        timeouts = timeouts_of(scenario, self.name)
        if self.name in scenario.assisted():
            torques = orders.torque_names(vehicle.layout.wheel_joints)
            self._assist = assist.Assist(
                self._hold, nanoseconds(timeouts.assist_timeout_s), torques
            )
            take = self._assist.ask
        self._spoil: dict[str, Callable[[orders.Order], orders.Order]] = {}
        if (sabotage := scenario.sabotage) and sabotage.vehicle == self.name:
            self._spoil[sabotage.role] = Sabotage(sabotage)
        self._take = take
        self._is_shared = any(own.vehicle == self.name for own in scenario.commanders().values())
        self.arbiter = Arbiter(
            timeouts,
            vehicle.layout,
            vehicle.gears,
            held,
            self._spoilt if self._spoil else take,
        )
        self.restart(0)

    def restart(self, now: int) -> None:
        self.arbiter.restart(now)
        if self._assist:
            self._assist.restart()
        if self._vehicle.start.speed < 0:
            self._hold(orders.Order(gear=-1))
        if not self._vehicle.start.speed:
            self.arbiter.park()

    def receive(self, topic: str, value: Any, now: int) -> None:
        """`topic` is the name under the vehicle."""
        if topic == "hardware/feedback":
            self._take_feedback(value.positions(), now)
        elif topic == "hardware/link":
            if not value.positions().get("armed"):
                self._fresh_until = -1
        elif topic == assist.TOPIC and self._assist:
            try:
                names = self.arbiter.torque_names
                given, idle = assist.in_force(orders.named_values(value, names))
                order = orders.make_order(given, names, self._vehicle.gears)
                self._simulation.commands.check(self._index, order)
                order = self._spoil["assist"](order) if "assist" in self._spoil else order
                self._assist.take(order, now, idle)
            except InputError as error:
                self.arbiter.refuse(f"{topic}: {error}", now)
        else:
            self.arbiter.receive(topic, value, now)

    def take_step(self, given: Mapping[str, float], now: int) -> None:
        """A step belongs to the test, so its command is never sabotaged."""
        self._applied = self.applied(now)  # which has yet to be published
        spoil, self._spoil, values = self._spoil, {}, list(given.values())
        self.arbiter.keep(
            Joints(now, list(given), values, (), values), now, reserve=self._is_shared
        )
        self._spoil = spoil

    def _spoilt(self, order: orders.Order) -> None:
        self._take(self._spoil["drive"](order) if "drive" in self._spoil else order)

    @property
    def is_assisted(self) -> bool:
        return bool(self._assist and self._assist.acts)

    def asked(self) -> dict[str, float]:
        """What whoever drives asks for, if the vehicle has an assist."""
        return self._assist.asked() if self._assist else {}

    def translate_joints(self, message: Joints, now: int) -> Joints | None:
        """A message of `cmd/joints` in the form of `cmd/actuators`, or None if it commands nothing."""
        try:
            command = self._joints.translate(
                message, self._simulation.summary.view(self._index).steer
            )
        except InputError as error:
            self.arbiter.refuse(f"{JOINT_COMMANDS}: {error}", now)
            return None
        return command if command.names else None

    def _take_feedback(self, given: dict[str, float], now: int) -> None:
        measured = self._measured.copy()
        for channel in self._reported:
            measured[channel] = given.get(channel, math.nan)
            if not abs(measured[channel]) < orders.LARGEST:
                return self.arbiter.refuse(f"hardware/feedback: needs a finite {channel}", now)
        self._measured, self._fresh_until = measured, now + self._patience
        self.measured_at = now

    def replay(self, applied: Joints) -> None:
        """Take a recorded `cmd/applied` as it is, with no timeout, from now on."""
        names = self.arbiter.torque_names
        try:
            given = orders.named_values(applied, names)
            self.halted = bool(given.pop(_HALT, 0.0)) and bool(self.real)
            self._measured = {
                channel: given.pop(f"hardware_{channel}", 0.0) for channel in CHANNELS
            }
            self._hold(orders.make_order(given, names, self._vehicle.gears))
        except InputError as error:
            raise InputError(f"{self._vehicle.name}/cmd/applied: {error}") from None
        self._replaying = True

    def apply(self, now: int) -> None:
        """Hand the kernel what holds from `now` to the next tick."""
        simulation, index, arbiter = self._simulation, self._index, self.arbiter
        if not self._replaying:
            self.halted = bool(self.real) and now > self._fresh_until
            if self._assist:
                self._assist.expire(now)
            if arbiter.needs_expiry(now):
                arbiter.expire(now, self._sent.view(index).steer)
            if arbiter.limits.active:
                steering, speed = self._sent.view(index).steer, simulation.summary.view(index).vx
                arbiter.limits.step(steering, speed, simulation.timing.control_dt)
        if self.real:
            simulation.states.port("hardware").write(
                index, (self._mask, int(self.halted), *self._measured.values())
            )

    @property
    def is_driven(self) -> bool:
        """Whether somebody commands its speed now, or steers it while it rolls."""
        forward, lateral = self.arbiter.commanded_axes()
        return forward or (
            lateral and abs(self._simulation.summary.view(self._index).vx) > STANDING
        )

    def applied(self, stamp: int) -> Joints:
        """What led to the state at `stamp`."""
        if self._applied.stamp == stamp:
            return self._applied
        extra = {}
        if self.real:
            extra[_HALT] = float(self.halted)
            extra |= {f"hardware_{channel}": self._measured[channel] for channel in self._reported}
        return self._simulation.commands.as_message(self._index, stamp, extra)

    def status(self, now: int) -> Status:
        status = self.arbiter.status(f"{self._vehicle.name}/commands", now)
        if self.halted:
            message = (
                "no fresh feedback from the hardware, so the brakes are on: is the bridge armed?"
            )
            return status._replace(
                level=ERROR if self._fresh_until > 0 else values.WARN, message=message
            )
        return status
