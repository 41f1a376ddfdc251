"""Check each request of a page, and pass it on to the run's own topics and services.

What is not listed here cannot be asked for. So a page can neither arm a board nor reach fire control.
"""

import contextlib
import copy
import json
from collections.abc import Callable
from typing import Any, get_args

import attr

from vdsim_ros.actuators.settings import DRIVING_CHANNELS
from vdsim_ros.core import topics, values
from vdsim_ros.core.errors import InputError, suggest
from vdsim_ros.core.geometry import from_euler
from vdsim_ros.core.settings import assign, dump, load
from vdsim_ros.core.topics import MAP, Topic
from vdsim_ros.engine.faults import VALUE_RANGES, FaultParams
from vdsim_ros.formation import topics as formation_topics
from vdsim_ros.link.settings import EMULATED
from vdsim_ros.link.wire_faults import TYPES as WIRE_TYPES
from vdsim_ros.plant.plant import EXTRA_FAULTS
from vdsim_ros.scenario.ineffective import why_ineffective
from vdsim_ros.scenario.settings import VehicleEntry
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.sensors.settings import STANDARD_GROUPS
from vdsim_ros.view.live.controls import Done, RunControls
from vdsim_ros.view.live.driving import Hand, commander_of
from vdsim_ros.view.readers import RunReader

_FARTHEST, _FASTEST = 1e9, 100.0  # m, and m/s
_LEAST_PACE, _MOST_PACE = 0.01, 1000.0
Request = dict[str, Any]
Tell = Callable[[str], Done]
"""Takes the words for an action. The `Done` that it gives records them if the action succeeds."""


def page_topics(setup: Setup, driving: bool = True) -> list[Topic]:
    """All that a page may publish."""
    free = [name for name in setup.vehicles if driving and not commander_of(setup, name)]
    goals = map(formation_topics.goal, setup.scenario.formations)
    return [topics.ACTIONS, *map(_pose_topic, setup.vehicles), *map(topics.command, free), *goals]


class Requests:
    """`reader()` gives what has been heard of the run."""

    def __init__(
        self, setup: Setup, controls: RunControls, reader: Callable[[], RunReader]
    ) -> None:
        self._setup, self._controls, self._reader = setup, controls, reader
        self._hands = {name: Hand(v, controls.publish) for name, v in setup.vehicles.items()}
        self._settings = {
            key: {"key": key, "value": value, **spec._asdict()}
            for key, value, spec in controls.settings()
            if isinstance(value, bool | int | float) and not self._is_of_equipment(key)
        }
        self._wired = {n: v.entry.hardware for n, v in setup.vehicles.items() if v.entry.hardware}
        self.touched = False

    def offers(self) -> dict[str, Any]:
        """What this run lets a page do."""
        controls, vehicles = self._controls, self._setup.vehicles
        kinds = get_args(attr.fields_dict(FaultParams)["type"].type)
        return {
            "fixed_pace": controls.fixed_pace,
            "no_changes": controls.no_changes,
            "no_driving": {name: self._no_driving(name) for name in vehicles},
            "formations": {k: f.members for k, f in self._setup.scenario.formations.items()},
            "settings": list(self._settings.values()),
            "faults": {kind: VALUE_RANGES.get(kind) for kind in kinds if kind not in WIRE_TYPES},
            "sensors": {name: self._sensors(name) for name in vehicles},
            "channels": {name: self._channels(name) for name in vehicles},
            "on_board": {name: self._on_board(name) for name in vehicles},
            "wired": list(self._wired),
        }

    def lock(self) -> str:
        """Why the page is read-only now, or nothing. A real board counts as armed until it denies it."""
        reader = self._reader()
        for name, hardware in self._wired.items() if not self._controls.no_changes else ():
            if hardware.port != EMULATED:
                status = reader.statuses.get(f"{name}/bridge")
                said = dict(status.values) if status else {}
                if reader.vehicles[name].link.get("armed") or said.get("armed") == "1":
                    return f"the board of {name} is armed on a real port"
                if said.get("will_arm") != "0":
                    return f"the board of {name} is on a real port, and may be about to arm"
        return ""

    def extra_faults(self) -> list[FaultParams]:
        """Those that were switched on while the run went on."""
        text = self._reader().changed.get(EXTRA_FAULTS)
        return self._setup.scenario.read_faults(text) if text else []

    def take(self, tab: object, request: Any, refuse: Done) -> None:
        """`refuse` gets the reason if the request is not carried out, or has no effect."""
        actions: dict[str, Callable[[Request, Tell], None]] = {
            "pause": self._pause,
            "step": lambda _, tell: self._controls.step(tell("stepped")),
            "reset": lambda _, tell: self._controls.reset(tell("reset")),
            "pace": self._pace,
            "set": lambda given, tell: self._set(given, tell, refuse),
            "fault": self._fault,
            "disarm": self._disarm,
            "move": self._move,
            "goal": self._goal,
            "drive": lambda given, tell: self._drive(tab, given, tell),
        }

        def tell(deed: str) -> Done:
            return lambda refusal: refuse(refusal) if refusal else self._note(deed)

        try:
            action = _choice(request if isinstance(request, dict) else {}, "do", actions)
            if action != "disarm" and (lock := self.lock()):
                raise InputError(f"the page is read-only: {lock}")
            actions[action](request, tell)
        except InputError as error:
            refuse(str(error))

    def let_go(self, tab: object) -> None:
        for hand in self._hands.values():
            if hand.owner is tab:
                hand.let_go()

    def drive_on(self) -> None:
        """Publish the commands of each vehicle that is being driven or stopped."""
        reader = self._reader()
        for name, hand in self._hands.items():
            if hand.owner and self.lock():
                hand.let_go()
            if recent := reader.vehicles[name].recent:
                hand.command(reader.now, recent[-1].speed)

    def _note(self, deed: str) -> None:
        if not self._controls.no_changes:
            self.touched = True
            self._controls.publish(topics.ACTIONS, values.Text(deed))

    def _pause(self, request: Request, tell: Tell) -> None:
        paused = bool(request.get("on"))
        self._controls.pause(paused, tell("paused" if paused else "resumed"))

    def _pace(self, request: Request, tell: Tell) -> None:
        if self._controls.fixed_pace:
            raise InputError(f"the pace cannot change: {self._controls.fixed_pace}")
        pace = _number(request, "pace", _LEAST_PACE, _MOST_PACE)
        self._controls.set_pace(pace, tell("changed the pace"))

    def _set(self, request: Request, tell: Tell, warn: Done) -> None:
        key, value = _choice(request, "key", self._settings), request.get("value")
        if not isinstance(value, bool):
            value = _number(request, "value", -1e12, 1e12)

        def done(refusal: str) -> None:
            tell(f"set {key}")(refusal)
            if not refusal and (reason := self._why_ineffective(key)):
                warn(f"{key} has no effect: {reason}")

        self._controls.change(key, value, done)

    def _why_ineffective(self, key: str) -> str:
        """Earlier changes count, for one of them may have switched this setting's stage on."""
        scenario = self._setup.scenario
        for name, entry in scenario.vehicles.items():
            if key.startswith(prefix := f"vehicles.{name}."):
                data, scenario = dump(entry), copy.copy(scenario)
                with contextlib.suppress(InputError):  # anyone can publish on plant/changes
                    for other, value in self._reader().changed.items():
                        if other.startswith(prefix):
                            data = assign(data, other.removeprefix(prefix), value)
                    scenario.vehicles = scenario.vehicles | {name: load(VehicleEntry, data)}
        return why_ineffective(scenario, key)

    def _fault(self, request: Request, tell: Tell) -> None:
        """One fault of each label can be on."""
        given, on = request.get("fault"), bool(request.get("on"))
        needs_value = isinstance(given, dict) and str(given.get("type")) in VALUE_RANGES
        if needs_value and given and given.get("value") is None:
            raise InputError("give the fault a value")
        fault = load(FaultParams, given)
        self._setup.scenario.check_fault(fault)
        for key, known in (("sensor", self._sensors), ("channel", self._channels)):
            if on and getattr(fault, key):
                _choice(dump(fault), key, known(str(fault.vehicle)))
        faults = [other for other in self.extra_faults() if other.label() != fault.label()]
        listed = [
            {k: v for k, v in dump(f).items() if v is not None} for f in faults + [fault] * on
        ]
        deed = f"switched {'on' if on else 'off'} the fault {fault.label()}"
        self._controls.change(EXTRA_FAULTS, json.dumps(listed), tell(deed))

    def _disarm(self, request: Request, tell: Tell) -> None:
        name = _choice(request, "vehicle", self._wired)
        self._controls.disarm(name, tell(f"disarmed {name}"))

    def _move(self, request: Request, tell: Tell) -> None:
        name, turn = _choice(request, "vehicle", self._hands), _number(request, "yaw", -1e3, 1e3)
        pose = values.UncertainPose(
            self._reader().now, _place(request), from_euler(0, 0, turn), MAP
        )
        self._controls.publish(_pose_topic(name), pose)
        tell(f"moved {name}")("")

    def _goal(self, request: Request, tell: Tell) -> None:
        name = _choice(request, "formation", self._setup.scenario.formations)
        goal = values.Pose(self._reader().now, _place(request), frame=MAP)
        self._controls.publish(formation_topics.goal(name), goal)
        tell(f"gave {name} a goal")("")

    def _drive(self, tab: object, request: Request, tell: Tell) -> None:
        name = _choice(request, "vehicle", self._hands)
        forward, turn = (_number(request, key, -1, 1) for key in ("forward", "turn"))
        top_speed, hand = _number(request, "speed", 0, _FASTEST), self._hands[name]
        if problem := self._no_driving(name):
            raise InputError(problem)
        if hand.owner not in (None, tab):
            raise InputError(f"{name} is being driven from another page")
        if not hand.owner:
            tell(f"drove {name}")("")
        hand.hold(tab, forward, turn, top_speed)

    def _no_driving(self, name: str) -> str:
        commander = commander_of(self._setup, name)
        return self._controls.no_driving or (commander and f"{name} is commanded by {commander}")

    def _sensors(self, name: str) -> list[str]:
        entry = self._setup.vehicles[name].entry
        names = [*STANDARD_GROUPS, *entry.named_sensors()]
        return [name for name in names if name != "steer" or not entry.model.by_sides]

    def _channels(self, name: str) -> list[str]:
        """Those with a model, which a fault can change."""
        lacking = self._on_board(name) + ["steer"] * self._setup.vehicles[name].layout.by_sides
        return [channel for channel in DRIVING_CHANNELS if channel not in lacking]

    def _on_board(self, name: str) -> list[str]:
        board = self._wired.get(name)
        real = board.channels if board and board.mode == "actuator" else ()
        return [channel for channel in DRIVING_CHANNELS if channel in real]

    def _is_of_equipment(self, key: str) -> bool:
        """Whether a setting is of equipment that can be aimed, or of its actuators or sensors."""
        owner, _, rest = key.removeprefix("vehicles.").partition(".")
        if not key.startswith("vehicles."):
            return False
        return any(
            {name, *item.channels(), *item.sensor_groups()} & set(rest.split("."))
            for name, item in self._setup.vehicles[owner].entry.equipment().items()
            if item.channels()
        )


def _pose_topic(vehicle: str) -> Topic:
    return Topic(f"{vehicle}/set_pose", values.UncertainPose, MAP, from_user=True)


def _choice(request: Request, key: str, known: Any) -> str:
    given = request.get(key)
    if not isinstance(given, str) or given not in known:
        raise InputError(f"the page cannot ask for this `{key}`; {suggest(str(given), known)}")
    return given


def _number(request: Request, key: str, low: float, high: float) -> float:
    given = request.get(key)
    if not isinstance(given, int | float) or not low <= given <= high:
        raise InputError(f"{key} must be a number from {low:g} to {high:g}")
    return float(given)


def _place(request: Request) -> tuple[float, float, float]:
    x, y = (_number(request, key, -_FARTHEST, _FARTHEST) for key in "xy")
    return x, y, 0.0
