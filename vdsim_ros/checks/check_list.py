"""Every check of a run: those that the scenario lists, for each subject, and those that always hold."""

import math
from typing import Literal, NamedTuple

import attrs

from vdsim_ros.checks import measures
from vdsim_ros.checks.estimates import estimate_measure
from vdsim_ros.checks.evidence import Presence, Tipping, Unmeasurable
from vdsim_ros.checks.manoeuvres import METRICS, Manoeuvre
from vdsim_ros.checks.measures import Extreme, Measure, Tally
from vdsim_ros.checks.racing import race_measure
from vdsim_ros.control.progress import ProgressWatch
from vdsim_ros.core import topics
from vdsim_ros.core.errors import SettingError, suggest, under_key
from vdsim_ros.core.geometry import Quat, compose, inverse
from vdsim_ros.core.values import Joints, X, Y
from vdsim_ros.link.settings import EMULATED
from vdsim_ros.plant.gaps import Duty, list_duties
from vdsim_ros.plant.truth_feeds import acceleration_topic
from vdsim_ros.scenario.check_settings import LAP_CHECKS, CheckParams
from vdsim_ros.scenario.setup import Setup, Vehicle
from vdsim_ros.turret.topics import switch
from vdsim_ros.vehicle.suspension import MAX_TILT
from vdsim_ros.world.road import plane_tilt

_FAR = 1e8  # m, beyond which a patch's side is open
_TIPPED = 0.9 * MAX_TILT
_NEEDS = {"path_error": "a path", "arrival": "a path"}
_NEEDS |= dict.fromkeys(("hit_rate", "shots", "permit_share"), "a turret with a target")
_NEEDS |= dict.fromkeys(("link", "link_timing", "link_loss"), "hardware")
_NEEDS |= {"in_loop": "hardware", "commanded": "an entry in `controllers`"}
_YAW_DYNAMICS = ("understeer_gradient", "response_time", "overshoot", "yaw_rate_ratio")
_NEEDS |= {"off_track": "a `world.track`", "cones_hit": "a `world.track` with cones"}
_NEEDS |= dict.fromkeys(("energy", "power"), "a vehicle with a `battery`")
_PENALTIES = ("off_track", "cones_hit")
EVIDENCE = ("commanded", "in_loop")


class Check(NamedTuple):
    name: str
    params: CheckParams
    measure: Measure


def listed_checks(setup: Setup) -> list[Check]:
    found: list[Check] = []
    for index, params in enumerate(setup.scenario.checks):
        with under_key(f"checks.{index}"):
            found += _expand(setup, params)
    return found


def standing_checks(setup: Setup, listed: list[Check]) -> list[Check]:
    """No gap, contact or tipping, no refused command of a controller, no unasked link failure."""
    scenario = setup.scenario
    wanted = []
    if scenario.world.contact and setup.can_touch:
        wanted.append(CheckParams("contact"))
    broken = {fault.vehicle for fault in scenario.faults if fault.type.startswith("link")}
    wired = [name for name, entry in scenario.vehicles.items() if entry.hardware]
    wanted += [CheckParams("link", vehicle=name) for name in wired if name not in broken]
    for name, entry in scenario.vehicles.items():
        if entry.level == "L3" and not scenario.world.terrain:
            wanted.append(CheckParams("tilt", vehicle=name, max=_TIPPED))
        if any(controller.vehicle == name for controller in scenario.controllers.values()):
            wanted.append(CheckParams("commands", vehicle=name))
    # Programs read results by position, so newer kinds of check go last.
    owed = {(_type_of(duty), duty.vehicle): None for duty in list_duties(setup)}
    wanted += [CheckParams(kind, vehicle=vehicle) for kind, vehicle in owed]
    levels = ("L2", "L3") if scenario.world.terrain else ("L2",)
    may_tip = [name for name, entry in scenario.vehicles.items() if entry.level in levels]
    wanted += [CheckParams("tipping", vehicle=name) for name in may_tip]
    taken = {  # a listed check takes the place of a standing one, unless it only reports
        (params.type, params.vehicle)
        for _, params, _ in listed
        if (params.min, params.max) != (None, None)
    }
    return [
        c
        for params in wanted
        if (params.type, params.vehicle) not in taken
        for c in _expand(setup, params)
    ]


def goals(setup: Setup) -> list[Check]:
    """The arrival of each path driver and each formation."""
    wanted = [CheckParams("arrival", vehicle=name) for name, v in setup.vehicles.items() if v.path]
    wanted += [CheckParams("arrival", formation=name) for name in setup.scenario.formations]
    return [check for params in wanted for check in _expand(setup, params)]


def _expand(setup: Setup, params: CheckParams) -> list[Check]:
    scenario, kind = setup.scenario, params.type
    if kind in ("contact", "link", "commands", "tipping", *_PENALTIES) and params.max is None:
        params = attrs.evolve(params, max=0.0)
    if kind in EVIDENCE and params.min is None:
        params = attrs.evolve(params, min=1.0)
    if params.vehicle is not None:
        scenario.vehicle_named(params.vehicle)
    if params.formation is not None and params.formation not in scenario.formations:
        problem = f"must name a formation; {suggest(params.formation, scenario.formations)}"
        raise SettingError("formation", problem, params.formation)
    if kind == "contact":
        if not scenario.world.contact:
            raise SettingError("type", "needs world.contact to be true", kind)
        name = f"{params.vehicle} contact" if params.vehicle else "contact"
        return [Check(params.name or name, params, measures.Contacts(params.vehicle))]
    if kind in EVIDENCE:
        return _of_duties(setup, params)
    found: list[tuple[str, CheckParams, Measure]] = []
    for name, vehicle in setup.vehicles.items() if not params.formation else ():
        if params.vehicle in (None, name) and (measure := _of_vehicle(setup, params, vehicle)):
            found.append((name, attrs.evolve(params, vehicle=name), measure))
    for name, formation in (
        scenario.formations.items() if not (params.vehicle or params.path) else ()
    ):
        if params.formation in (None, name) and kind in ("arrival", "slot_error"):
            slots = kind == "slot_error"
            measure = (
                measures.SlotError(name, formation.members)
                if slots
                else measures.FormationArrival(name)
            )
            found.append((name, attrs.evolve(params, formation=name), measure))
    if not found:
        raise SettingError("type", f"needs {_NEEDS.get(kind, 'a formation')} to measure", kind)
    alone = params.name and len(found) == 1
    return [
        Check(str(params.name) if alone else f"{name} {params.name or kind}", own, measure)
        for name, own, measure in found
    ]


def _type_of(duty: Duty) -> Literal["commanded", "in_loop"]:
    return "in_loop" if duty.source == "board" else "commanded"


def _of_duties(setup: Setup, params: CheckParams) -> list[Check]:
    duties = [
        duty
        for duty in list_duties(setup)
        if _type_of(duty) == params.type and params.vehicle in (None, duty.vehicle)
    ]
    if not duties:
        raise SettingError("type", f"needs {_NEEDS[params.type]} to measure", params.type)
    return [
        Check(
            f"{params.name}: {duty.name}" if params.name else duty.name,
            attrs.evolve(params, vehicle=duty.vehicle),
            Presence(duty, params, setup.dt, emulated=_is_emulated(setup, duty)),
        )
        for duty in duties
    ]


def _is_emulated(setup: Setup, duty: Duty) -> bool:
    hardware = setup.vehicles[duty.vehicle].entry.hardware
    return duty.source == "board" and hardware is not None and hardware.port == EMULATED


def _beyond_level(setup: Setup, kind: str, level: str) -> str:
    """Why a level cannot measure a check, or nothing if it can."""
    split = any(p.y0 > -_FAR or p.y1 < _FAR for p in setup.scenario.world.patches)
    if kind == "tilt" and level != "L3":
        return "only the body of level L3 leans, so use that level, or `tipping` at L2"
    if kind == "tipping" and level != "L2" and not (level == "L3" and setup.scene.terrain):
        return "it is found from the wheel loads of level L2; at L3, use `tilt`"
    if kind in _YAW_DYNAMICS and level == "K":
        return "that level turns without slip or lag"
    if kind in ("heading_change", "lateral_displacement") and split and level in ("K", "L1"):
        return "its wheels are on the centre line, and cannot feel split friction"
    return ""


def _of_vehicle(setup: Setup, params: CheckParams, vehicle: Vehicle) -> Measure | None:
    kind, name, entry = params.type, vehicle.name, vehicle.entry
    if reason := _beyond_level(setup, kind, entry.level):
        return Unmeasurable(f"{kind} cannot be measured at level {entry.level}: {reason}")
    if kind == "tipping":
        return Tipping(name, final=setup.scene.terrain is not None)
    if kind in ("path_error", "arrival"):
        with under_key("path"):
            path = setup.tables.path(params.path, None) if params.path else vehicle.path
        if not path and (track := setup.scene.track):
            from vdsim_ros.scenario.courses import driving_line

            path = driving_line(track, vehicle.layout)
        laps = vehicle.laps if math.isfinite(vehicle.laps) else 1.0
        if path and kind == "arrival":
            return measures.PathArrival(
                name, path, laps, vehicle.layout.length, _watch(setup, name)
            )
        return measures.PathError(name, path) if path else None
    if kind in LAP_CHECKS or kind in _PENALTIES:
        return race_measure(setup, params, vehicle)
    if kind == "estimate_error":
        return estimate_measure(setup, params, name)
    if kind == "speed":
        return Extreme("m/s", topics.truth(name), lambda odom: odom.speed)
    if kind == "acceleration":
        return Extreme("m/s²", acceleration_topic(name), lambda value: math.hypot(*value.vector))
    if kind == "lateral_acceleration":
        return Extreme("m/s²", acceleration_topic(name), lambda value: abs(value.vector[Y]))
    if kind == "tilt":
        level = inverse(plane_tilt(setup.scenario.world))
        return Extreme(
            "rad", topics.truth(name), lambda odom: _lean(compose(level, odom.orientation))
        )
    if kind == "energy" and entry.model.battery:
        return measures.EnergyUsed(name)
    if kind == "power" and entry.model.battery:
        topic = topics.joints(name, "truth/battery")
        return Extreme("W", topic, lambda battery: battery.positions()["peak_power"])
    if kind == "commands":
        return measures.Refusals(name)
    if kind in METRICS:
        return Manoeuvre(kind, name, vehicle.layout.turn_base)
    if entry.turret and entry.turret.target:
        if kind == "permit_share":
            return Tally(switch(name, "permit"), lambda flag: float(flag.data))
        if kind in ("hit_rate", "shots"):
            hit = (lambda shot: shot.positions()["hit"]) if kind == "hit_rate" else None
            return Tally(topics.joints(name, "shots"), hit)
    if entry.hardware and kind == "link":
        return measures.LinkFailures(name)
    if entry.hardware and kind in ("link_timing", "link_loss"):
        key, unit = ("round_trip_s", "s") if kind == "link_timing" else ("loss", "")
        return Extreme(
            unit, topics.joints(name, "hardware/link"), lambda link: _if_armed(link, key)
        )
    return None


def _lean(turn: Quat) -> float:
    """The angle between the turned z axis and the original."""
    return 2 * math.asin(min(math.hypot(turn[X], turn[Y]), 1.0))


def _if_armed(link: Joints, key: str) -> float | None:
    figures = link.positions()
    return figures.get(key) if figures.get("armed") else None


def _watch(setup: Setup, name: str) -> ProgressWatch | None:
    """Our own driver gives up, but not on a fault that is yet to pass or a board yet to be armed."""
    vehicle = setup.vehicles[name]
    if not vehicle.path:
        return None
    from_s = max((f.start_s + (f.duration_s or 0) for f in setup.scenario.faults), default=0.0)
    hardware = vehicle.entry.hardware
    return ProgressWatch(vehicle.layout, from_s, waits=bool(hardware and hardware.port != EMULATED))
