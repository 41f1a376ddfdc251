"""The table of the kinds of check, and what each measures of one vehicle."""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from vdsim_ros.checks import measures, states
from vdsim_ros.checks.arrivals import PathArrival
from vdsim_ros.checks.estimates import estimate_measure
from vdsim_ros.checks.goals import GoalFigure
from vdsim_ros.checks.manoeuvres import METRICS, Manoeuvre
from vdsim_ros.checks.measures import Extreme, Measure, Tally, Unmeasurable
from vdsim_ros.checks.racing import lap_measure
from vdsim_ros.control.path import Path
from vdsim_ros.control.progress import ProgressWatch
from vdsim_ros.core import topics
from vdsim_ros.core.errors import under_key
from vdsim_ros.core.topics import Topic
from vdsim_ros.core.values import Joints, Y
from vdsim_ros.engine.status import lean_from
from vdsim_ros.link.settings import EMULATED
from vdsim_ros.plant.truth_feeds import acceleration_topic
from vdsim_ros.scenario.check_settings import CheckParams
from vdsim_ros.scenario.setup import Setup, Vehicle
from vdsim_ros.turret.topics import switch
from vdsim_ros.world.ground.road import plane_tilt

_FAR = 1e8  # m, beyond which a patch's side is open
_YAW_DYNAMICS = ("understeer_gradient", "response_time", "overshoot", "yaw_rate_ratio")
_ON_THE_CENTRE_LINE = "its wheels are on the centre line, and cannot feel split friction"
_TRUE_SIGNAL = re.compile(r"(?<![\w.])(\w+)\.(\w+)")
Maker = Callable[[Setup, CheckParams, Vehicle], Measure | None]


class Kind(NamedTuple):
    """`make` gives a vehicle's measure, or None if the vehicle lacks what the kind `needs`.

    `min` and `max` are its default limits. A kind that is `of_driving` cannot pass for a vehicle that
    nobody drove. Those that `check_list` makes for signals, pairs, obligations or formations have no `make`.
    """

    make: Maker | None
    needs: str = ""
    min: float | None = None
    max: float | None = None
    of_driving: bool = True


def _sampled(unit: str, topic: Callable[[str], Topic], figure: Callable[[Any], Any]) -> Maker:
    return lambda setup, params, vehicle: Extreme(unit, topic(vehicle.name), figure)


def _if_it_has(has: Callable[[Setup, Vehicle], Any], make: Callable[[str], Measure]) -> Maker:
    return lambda setup, params, vehicle: make(vehicle.name) if has(setup, vehicle) else None


def _of_battery(make: Callable[[str], Measure]) -> Kind:
    return Kind(_if_it_has(lambda _, v: v.entry.model.battery, make), "a vehicle with a `battery`")


def _of_turret(make: Callable[[str], Measure]) -> Kind:
    aimed = _if_it_has(lambda _, v: v.entry.turret and v.entry.turret.target, make)
    return Kind(aimed, "a turret with a target", of_driving=False)


def _of_goals(key: str, unit: str, most: float | None = None) -> Kind:
    sent = _if_it_has(
        lambda setup, v: v.name in setup.scenario.plan_topics(),
        lambda name: GoalFigure(name, key, unit),
    )
    return Kind(sent, "a step with a `goal`", max=most)


def _of_link(make: Callable[[str], Measure], most: float | None = None) -> Kind:
    wired = _if_it_has(lambda _, v: v.entry.hardware, make)
    return Kind(wired, "hardware", max=most, of_driving=False)


def _link_figure(key: str, unit: str) -> Kind:
    def if_armed(link: Joints) -> float | None:
        figures = link.positions()
        return figures.get(key) if figures.get("armed") else None

    return _of_link(lambda name: Extreme(unit, topics.joints(name, "hardware/link"), if_armed))


def _peak_power(name: str) -> Measure:
    topic = topics.joints(name, "truth/battery")
    return Extreme("W", topic, lambda battery: battery.positions()["peak_power"])


def _beyond_level(params: CheckParams, vehicle: Vehicle, reason: str) -> Measure:
    return Unmeasurable(_level_problem(params.type, vehicle, reason))


def _level_problem(what: str, vehicle: Vehicle, reason: str) -> str:
    return f"{what} cannot be measured at level {vehicle.entry.level}: {reason}"


def _tilt(setup: Setup, params: CheckParams, vehicle: Vehicle) -> Measure:
    if vehicle.entry.level != "L3":
        reason = "only the body of level L3 leans, so use that level, or `tipping` at L2"
        return _beyond_level(params, vehicle, reason)
    tilt = plane_tilt(setup.scenario.world)
    return Extreme(
        "rad", topics.truth(vehicle.name), lambda odom: lean_from(tilt, odom.orientation)
    )


def _tipping(setup: Setup, params: CheckParams, vehicle: Vehicle) -> Measure:
    level, on_terrain = vehicle.entry.level, setup.scene.terrain is not None
    if level in ("K", "L1"):
        return _beyond_level(params, vehicle, "that level cannot tip, so use `level_limit`")
    return states.Tipping(vehicle.name, "it was tipping over", final=on_terrain)


def _level_limit(setup: Setup, params: CheckParams, vehicle: Vehicle) -> Measure | None:
    what = f"it was past what level {vehicle.entry.level} can simulate"
    return states.Tipping(vehicle.name, what) if vehicle.entry.level in ("K", "L1") else None


def _manoeuvre(setup: Setup, params: CheckParams, vehicle: Vehicle) -> Measure:
    kind, level = params.type, vehicle.entry.level
    if kind in _YAW_DYNAMICS and vehicle.layout.by_sides:
        return Unmeasurable(f"{kind} cannot be measured on a vehicle with no steered axle")
    if kind in _YAW_DYNAMICS and level == "K":
        return _beyond_level(params, vehicle, "that level turns without slip or lag")
    if kind in ("heading_change", "lateral_displacement") and _misses_split(setup, vehicle):
        return _beyond_level(params, vehicle, _ON_THE_CENTRE_LINE)
    return Manoeuvre(kind, vehicle.name, vehicle.layout.turn_base)


def _misses_split(setup: Setup, vehicle: Vehicle) -> bool:
    split = any(p.y0 > -_FAR or p.y1 < _FAR for p in setup.scenario.world.patches)
    return split and vehicle.entry.level in ("K", "L1")


def unmodelled_signal(setup: Setup, text: str) -> str:
    """Why a vehicle's level cannot measure a signal in this expression, or nothing."""
    world = setup.scenario.world
    is_level = not (world.terrain or world.grade or world.bank)
    for name, leaf in _TRUE_SIGNAL.findall(text):
        if not (vehicle := setup.vehicles.get(name)):
            continue
        level, reason = vehicle.entry.level, ""
        if level != "L3" and (leaf.endswith("_travel") or (leaf in ("roll", "pitch") and is_level)):
            reason = "only the body of level L3 moves on springs"
        elif level == "K" and (leaf == "vy" or leaf.endswith("_alpha")):
            reason = "that level turns without slip"
        elif leaf in ("yaw", "yaw_rate") and _misses_split(setup, vehicle):
            reason = _ON_THE_CENTRE_LINE
        if reason:
            return _level_problem(f"{name}.{leaf}", vehicle, reason)
    return ""


def _path_of(setup: Setup, params: CheckParams, vehicle: Vehicle) -> Path | None:
    from vdsim_ros.scenario.courses import driving_line

    with under_key("path"):
        path = setup.tables.path(params.path, None) if params.path else vehicle.path
    track = setup.scene.track
    return driving_line(track, vehicle.layout) if track and not path else path


def _path_error(setup: Setup, params: CheckParams, vehicle: Vehicle) -> Measure | None:
    path = _path_of(setup, params, vehicle)
    return measures.PathError(vehicle.name, path) if path else None


def _arrival(setup: Setup, params: CheckParams, vehicle: Vehicle) -> Measure | None:
    """Our own driver gives up, but not on a fault that is yet to pass or a board yet to be armed."""
    from vdsim_ros.scenario.courses import path_corridor

    if not (path := _path_of(setup, params, vehicle)):
        return None
    layout, hardware, watch = vehicle.layout, vehicle.entry.hardware, None
    if vehicle.path:
        from_s = max((fault.last_edge_s for fault in setup.scenario.faults), default=0.0)
        watch = ProgressWatch(layout, from_s, waits=bool(hardware and hardware.port != EMULATED))
    laps = vehicle.laps if math.isfinite(vehicle.laps) else 1.0
    corridor, helped = path_corridor(path, layout), vehicle.name in setup.scenario.assisted()
    return PathArrival(vehicle.name, path, laps, layout.length, corridor, watch, has_assist=helped)


KINDS = {
    "signal": Kind(None),
    "response": Kind(None),
    "path_error": Kind(_path_error, "a path"),
    "speed": Kind(_sampled("m/s", topics.truth, lambda odom: odom.speed)),
    "acceleration": Kind(_sampled("m/s²", acceleration_topic, lambda a: math.hypot(*a.vector))),
    "lateral_acceleration": Kind(_sampled("m/s²", acceleration_topic, lambda a: abs(a.vector[Y]))),
    "yaw_rate": Kind(_sampled("rad/s", topics.truth, lambda odom: odom.yaw_rate)),
    "tilt": Kind(_tilt),
    "tipping": Kind(_tipping, max=0.0),
    "level_limit": Kind(_level_limit, "a vehicle at level K or L1", max=0.0),
    "energy": _of_battery(measures.EnergyUsed),
    "power": _of_battery(_peak_power),
    "commands": Kind(lambda setup, params, vehicle: measures.Refusals(vehicle.name), max=0.0),
    "commanded": Kind(None, "an entry in `controllers`", min=1.0, of_driving=False),
    "in_loop": Kind(None, "hardware", min=1.0, of_driving=False),
    "cpu_load": Kind(None, "a controller on virtual time", max=1.0, of_driving=False),
    "cpu_burst": Kind(None, "a controller on virtual time", max=0.1, of_driving=False),
    "contact": Kind(None, max=0.0),
    "arrival": Kind(_arrival, "a path"),
    "lap_time": Kind(lap_measure),
    "corrected_lap_time": Kind(lap_measure),
    "off_track": Kind(
        _if_it_has(lambda s, _: s.scene.track, lambda name: states.Penalties(name, "off_track")),
        "a `world.track`",
        max=0.0,
    ),
    "cones_hit": Kind(
        _if_it_has(
            lambda s, _: s.scene.has_cones, lambda name: states.Penalties(name, "cones_hit")
        ),
        "a `world.track` with cones",
        max=0.0,
    ),
    "goal_distance": _of_goals("distance", "m", 1.0),
    "goal_heading": _of_goals("heading", "rad"),
    "goal_time": _of_goals("time", "s"),
    "estimate_error": Kind(estimate_measure),
    "slot_error": Kind(None, "a formation"),
    "hit_rate": _of_turret(
        lambda name: Tally(topics.joints(name, "shots"), lambda shot: shot.positions()["hit"])
    ),
    "shots": _of_turret(lambda name: Tally(topics.joints(name, "shots"), None)),
    "permit_share": _of_turret(
        lambda name: Tally(switch(name, "permit"), lambda on: float(on.data))
    ),
    "link": _of_link(states.LinkFailures, 0.0),
    "link_timing": _link_figure("round_trip_s", "s"),
    "link_loss": _link_figure("loss", ""),
    **dict.fromkeys(METRICS, Kind(_manoeuvre)),
}
