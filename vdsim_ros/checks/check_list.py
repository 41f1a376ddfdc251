"""Every check of a run: those that the scenario lists, for each subject, and the guards."""

import copy
import functools
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import attr

from vdsim_ros.checks import states
from vdsim_ros.checks.arrivals import FormationArrival
from vdsim_ros.checks.computing import CpuLimit
from vdsim_ros.checks.evidence import ObligationMet
from vdsim_ros.checks.kinds import KINDS, unmodelled_signal
from vdsim_ros.checks.measures import Measure, SlotError
from vdsim_ros.checks.signals import Response, Signal
from vdsim_ros.checks.verdicts import Verdict, judge
from vdsim_ros.checks.window import Window
from vdsim_ros.core.errors import SettingError, suggest, under_key
from vdsim_ros.engine.status import TIPPED_LEAN
from vdsim_ros.plant.gaps import Obligation, list_obligations
from vdsim_ros.plant.signals import Signals
from vdsim_ros.scenario.check_settings import CPU_CHECKS, CheckParams
from vdsim_ros.scenario.setup import Setup

EVIDENCE = ("commanded", "in_loop")


class Check(NamedTuple):
    """One that is not `listed` in the scenario is a guard, which holds in any run."""

    name: str
    params: CheckParams
    measure: Measure
    listed: bool = False

    def verdict(self, now: int) -> Verdict:
        """That on what it has measured, if the run ends at `now`."""
        ended = copy.copy(self.measure)
        ended.ended_at = now
        ended.finish()
        verdict = judge(self.name, self.params, ended.unit, ended.span, ended.note)
        return verdict._replace(passed=False) if ended.void else verdict

    def is_lost(self, now: int) -> bool:
        """Whether it fails, however the run goes on."""
        measure = self.measure
        measure.ended_at = now
        if now > measure.window.until and measure.is_final:
            return not self.verdict(now).passed
        return measure.is_lost(self.params)


def listed_checks(setup: Setup) -> list[Check]:
    found, obligations, signals = [], list_obligations(setup), Signals(setup)
    for index, params in enumerate(setup.scenario.checks):
        with under_key(f"checks.{index}"):
            own = _of_signals(params, signals) or _expand(setup, params, obligations)
            if problem := unmodelled_signal(setup, params.value or params.expect or ""):
                own[0].measure.void, own[0].measure.note = True, problem
            found += [check._replace(listed=True) for check in own]
    return found


def guards(setup: Setup, listed: list[Check]) -> list[Check]:
    """No gap, contact or tipping, no refused command of a controller, no unasked link failure.

    Each holds at all times, but for the windows of listed checks that set the same limit.
    """
    windows, fixed = _waivers(listed), _waivers([c for c in listed if not c.params.until])
    found, obligations = [], list_obligations(setup)
    for check in (
        c for wanted in _guarded(setup, obligations) for c in _expand(setup, wanted, obligations)
    ):
        name, params, measure, _ = check
        if params.type == "link" and (
            link := setup.scenario.vehicles[str(params.vehicle)].hardware
        ):
            measure = states.LinkFailures(str(params.vehicle), link.feedback_timeout_s)
        waived = windows.get((params.type, params.vehicle), [])
        if Window() not in fixed.get((params.type, params.vehicle), []):
            found.append(Check(name + " at other times" * bool(waived), params, measure))
    set_windows([*listed, *found], {}, {})
    return found


def set_windows(checks: list[Check], first: dict[str, int], latest: dict[str, int]) -> None:
    """Those of the listed checks, from the stamps of the steps so far, and then those of the guards."""
    for _, params, measure, listed in checks:
        if listed:
            measure.window = Window.of(params, first, latest)
    windows = _waivers([check for check in checks if check.listed])
    for _, params, measure, listed in checks:
        if not listed and params.type != "arrival":
            measure.window = Window().without(windows.get((params.type, params.vehicle), []))
        if not listed and isinstance(measure, states.Contacts):
            measure.waived = {v: own for (k, v), own in windows.items() if v and k == "contact"}


def _waivers(listed: list[Check]) -> dict[tuple[str, str | None], list[Window]]:
    windows: dict[tuple[str, str | None], list[Window]] = defaultdict(list)
    for _, params, measure, _ in listed:
        if (params.min if params.type in EVIDENCE else params.max) is not None:
            windows[params.type, params.vehicle].append(measure.window)
    return windows


def goals(setup: Setup) -> list[Check]:
    """The arrival of each path driver and each formation."""
    wanted = [CheckParams("arrival", vehicle=name) for name, v in setup.vehicles.items() if v.path]
    wanted += [CheckParams("arrival", formation=name) for name in setup.scenario.formations]
    return [check for params in wanted for check in _expand(setup, params, [])]


def _guarded(setup: Setup, obligations: list[Obligation]) -> list[CheckParams]:
    """Programs read results by position, so newer kinds go last."""
    scenario, wanted = setup.scenario, []
    entries, on_terrain = scenario.vehicles.items(), scenario.world.terrain
    if scenario.world.contact and setup.can_touch:
        wanted.append(CheckParams("contact"))
    wanted += [CheckParams("link", vehicle=name) for name, entry in entries if entry.hardware]
    controlled = {controller.vehicle for controller in scenario.commanders().values()}
    controlled |= {*scenario.assisted()}
    for name, entry in entries:
        if entry.level == "L3" and not on_terrain:
            wanted.append(CheckParams("tilt", vehicle=name, max=TIPPED_LEAN))
        if name in controlled:
            wanted.append(CheckParams("commands", vehicle=name))
    owed = dict.fromkeys((obligation.check_type, obligation.vehicle) for obligation in obligations)
    wanted += [CheckParams(kind, vehicle=vehicle) for kind, vehicle in owed]
    for name, entry in entries:
        if entry.level in ("K", "L1"):
            wanted.append(CheckParams("level_limit", vehicle=name))
        elif entry.level == "L2" or on_terrain:
            wanted.append(CheckParams("tipping", vehicle=name))
    wanted += [CheckParams("goal_distance", vehicle=name) for name in scenario.plan_topics()]
    if scenario.world.contact and on_terrain and not setup.can_touch:
        wanted.append(CheckParams("contact"))
    return wanted


def _expand(setup: Setup, params: CheckParams, obligations: list[Obligation]) -> list[Check]:
    scenario, kind = setup.scenario, KINDS[params.type]
    params = attr.evolve(
        params,
        min=kind.min if params.min is None else params.min,
        max=kind.max if params.max is None else params.max,
    )
    if params.vehicle is not None:
        scenario.vehicle_named(params.vehicle)
    if params.formation is not None and params.formation not in scenario.formations:
        problem = f"must name a formation; {suggest(params.formation, scenario.formations)}"
        raise SettingError("formation", problem, params.formation)
    if params.type == "contact":
        found = [_of_pairs(setup, params)]
    elif params.type in CPU_CHECKS:
        found = _of_processes(setup, params)
    elif params.type in EVIDENCE:
        found = _of_obligations(setup, params, obligations)
    else:
        found = _of_subjects(setup, params)
    if not found:
        raise SettingError("type", f"needs {kind.needs} to measure", params.type)
    for check in found:
        check.measure.window = Window.of(params, {}, {})
    return found


def _of_signals(params: CheckParams, signals: Signals) -> list[Check]:
    place = list(signals.checked).index
    if (text := params.value) is not None:
        if signals.checked[text].is_condition and (params.min, params.max) == (None, None):
            params = attr.evolve(params, min=1.0)
        return [Check(params.name or text, params, Signal(place(text), text))]
    if params.when is not None and params.expect is not None:
        measure = Response(place(params.when), place(params.expect), params)
        params = attr.evolve(params, max=params.within_s)
        return [Check(params.name or f"response to {params.when}", params, measure)]
    return []


def _of_pairs(setup: Setup, params: CheckParams) -> Check:
    if not setup.scenario.world.contact:
        raise SettingError("type", "needs world.contact to be true", params.type)
    name = f"{params.vehicle} contact" if params.vehicle else "contact"
    return Check(params.name or name, params, states.Contacts(params.vehicle))


def _of_processes(setup: Setup, params: CheckParams) -> list[Check]:
    controllers = setup.scenario.controllers
    names = [name for name, own in controllers.items() if params.vehicle in (None, own.vehicle)]
    figure, unit = ("load", "s/s") if params.type == "cpu_load" else ("burst_s", "s")
    check = Check(params.name or params.type, params, CpuLimit(figure, unit, names))
    return [check] if names and setup.scenario.ros.virtual_time else []


def _of_obligations(
    setup: Setup, params: CheckParams, obligations: list[Obligation]
) -> list[Check]:
    return [
        Check(
            f"{params.name}: {obligation.name}" if params.name else obligation.name,
            attr.evolve(params, vehicle=obligation.vehicle),
            ObligationMet(obligation, setup.dt),
        )
        for obligation in obligations
        if params.vehicle in (None, obligation.vehicle) and obligation.check_type == params.type
    ]


def _of_subjects(setup: Setup, params: CheckParams) -> list[Check]:
    """One for each vehicle, and for each formation, that it can apply to."""
    kind, make = params.type, KINDS[params.type].make
    found: list[tuple[str, CheckParams, Measure]] = []
    for name in [params.vehicle] if params.vehicle else setup.vehicles:
        if make and not params.formation and (measure := make(setup, params, setup.vehicles[name])):
            found.append((name, attr.evolve(params, vehicle=name), measure))
    if kind in ("arrival", "slot_error") and not (params.vehicle or params.path):
        faults = [*setup.scenario.faults, *(s.fault for s in setup.scenario.steps if s.fault)]
        arrival = functools.partial(FormationArrival, excused={str(f.vehicle) for f in faults})
        of_formation: Callable[[str, list[str]], Measure] = (
            arrival if kind == "arrival" else SlotError
        )
        found += [
            (name, attr.evolve(params, formation=name), of_formation(name, formation.members))
            for name, formation in setup.scenario.formations.items()
            if params.formation in (None, name)
        ]
    alone = params.name and len(found) == 1
    return [
        Check(str(params.name) if alone else f"{name} {params.name or kind}", own, measure)
        for name, own, measure in found
    ]
