"""The planner parts of a scenario's formations."""

import itertools

import attr

from vdsim_ros.core.errors import SettingError, suggest, under_key
from vdsim_ros.core.part import Part
from vdsim_ros.core.values import X, Y
from vdsim_ros.formation.planner import FormationPlanner, goal_problem
from vdsim_ros.formation.search import Discs
from vdsim_ros.formation.settings import FormationParams
from vdsim_ros.formation.team import least_spacing
from vdsim_ros.formation.tracks import Body
from vdsim_ros.scenario.settings import Scenario, VehicleEntry
from vdsim_ros.scenario.setup import Setup

_SLOWEST_LOOP_S = 0.1


def formation_parts(setup: Setup) -> list[Part]:
    """Raises SettingError for a formation that cannot work.

    Each gives way to the formations listed before it, and to every vehicle that is in none.
    """
    scenario = setup.scenario
    bodies = {name: Body(v.layout, v.entry.model.handling) for name, v in setup.vehicles.items()}
    obstacles = Discs.of([(disc.point(), disc.radius) for disc in scenario.world.obstacles])
    enlisted = {member for params in scenario.formations.values() for member in params.members}
    senior = [name for name in bodies if name not in enlisted]
    owners: dict[str, str] = {}
    parts: list[Part] = []
    for name, params in scenario.formations.items():
        with under_key(f"formations.{name}"):
            _check_members(name, params, scenario, owners)
            _check_room(params, [bodies[member] for member in params.members], obstacles)
        if params.rviz_goal is None:
            params = attr.evolve(params, rviz_goal=not parts)
        parts.append(FormationPlanner(name, params, bodies, senior, obstacles))
        senior = senior + params.members
    return parts


def _check_members(
    name: str, params: FormationParams, scenario: Scenario, owners: dict[str, str]
) -> None:
    if scenario.control_dt > _SLOWEST_LOOP_S:
        problem = f"needs a control_dt of at most {_SLOWEST_LOOP_S:g} s"
        raise SettingError("", problem, scenario.control_dt)
    for index, member in enumerate(params.members):
        if member not in scenario.vehicles:
            problem = f"is not in `vehicles`; {suggest(member, scenario.vehicles)}"
        elif member in owners:
            problem = f"is already a member of formation '{owners[member]}'"
        else:
            problem = _unfit(scenario.vehicles[member], 1 / params.rate_hz)
        if problem:
            raise SettingError(f"members.{index}", f"'{member}' {problem}")
        owners[member] = name


def _unfit(entry: VehicleEntry, period_s: float) -> str:
    """Why a formation cannot command this vehicle, or nothing."""
    if entry.driver:
        return "has a `driver`, and cannot be commanded by a formation too"
    if entry.hardware and entry.hardware.drives:
        return "is driven by its board, and cannot be commanded by a formation too"
    if entry.start.speed < 0:
        return "starts in reverse, and a formation starts forward"
    if min(entry.commands.longitudinal_timeout_s, entry.commands.lateral_timeout_s) < period_s:
        return "would time out between commands; raise `rate_hz`, or its `commands` timeouts"
    return ""


def _check_room(params: FormationParams, bodies: list[Body], obstacles: Discs) -> None:
    least = 1.05 * least_spacing(bodies)
    if len(bodies) > 1 and params.spacing < least:
        problem = f"must be at least {least:.3g} m for these members"
        raise SettingError("spacing", problem, params.spacing)
    abreast = 2 * max(body.clearance for body in bodies)
    for (first, a), (second, b) in itertools.combinations(enumerate(params.matrix), 2):
        if abs(a[X] - b[X]) < least and abs(a[Y] - b[Y]) < abreast:
            problem = f"must be {least:.3g} m ahead of or behind row {first}, or {abreast:.3g} m beside it"
            raise SettingError(f"matrix.{second}", problem, b)
    for key, place in params.places().items():
        if problem := goal_problem(place.point(), obstacles, abreast / 2):
            raise SettingError(key, f"({place.x:g}, {place.y:g}) {problem}")
