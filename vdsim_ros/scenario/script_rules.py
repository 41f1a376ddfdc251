"""What a scenario's steps, actors and assists must meet, among themselves and with the rest of it."""

import re

from vdsim_ros.control import orders
from vdsim_ros.core.errors import InputError, SettingError, suggest, under_key
from vdsim_ros.engine.car import build_model
from vdsim_ros.link.settings import EMULATED
from vdsim_ros.link.transports.names import PTY
from vdsim_ros.scenario.interfaces import outside_names
from vdsim_ros.scenario.settings import Scenario
from vdsim_ros.scenario.step_settings import StepParams
from vdsim_ros.vehicle.layout import Layout
from vdsim_ros.world.actors import check_actor_command

# A step cannot arm a board, steer the run itself, or reach anything of fire control.
_OUR_OWN = re.compile(
    r"(^|/)(cmd|cmd_vel|fire_control|turret|targets|hardware|bridge|plant|monitor|recorder|lockstep|verdicts)(/|$)"
    r"|^(\w+_simulation(_state)?|[gs]et_entity_state)$"
)


def check_script(scenario: Scenario) -> None:
    for name in scenario.actors:
        if name in scenario.vehicles:
            raise SettingError(f"actors.{name}", "this name is a vehicle's")
    if scenario.actors and "actors" in scenario.vehicles:
        raise SettingError("vehicles.actors", "this name is taken by the actors' topics")
    order: dict[str, int] = {}
    for number, step in enumerate(scenario.steps):
        with under_key(f"steps.{number}"):
            if step.name and order.setdefault(step.name, number) != number:
                raise SettingError("name", "is that of an earlier step", step.name)
            if step.end and number + 1 < len(scenario.steps):
                raise SettingError("end", "must be in the last step")
            _check_step(scenario, step)
    for number, check in enumerate(scenario.checks):
        with under_key(f"checks.{number}"):
            for key in ("after", "until"):
                if (name := getattr(check, key)) is not None and name not in order:
                    raise SettingError(key, f"must name a step; {suggest(name, order)}", name)
            if check.after and check.until and order[check.until] <= order[check.after]:
                raise SettingError("until", f"must be a later step than {check.after}", check.until)
    assists = scenario.assisted()
    for name, controller in scenario.controllers.items():
        is_another = controller.role == "assist" and assists[str(controller.vehicle)] != name
        if is_another and not scenario.is_board(name):
            raise SettingError(f"controllers.{name}.role", "a vehicle can have only one assist")
    with under_key("sabotage"):
        _check_sabotage(scenario)


def _check_sabotage(scenario: Scenario) -> None:
    if not (sabotage := scenario.sabotage):
        return
    sabotage.vehicle = scenario.vehicle_named(sabotage.vehicle)
    if sabotage.role == "assist" and sabotage.vehicle not in scenario.assisted():
        raise SettingError("role", f"needs an assist on {sabotage.vehicle}", "assist")
    for link in (entry.hardware for entry in scenario.vehicles.values()):
        if link and link.port != EMULATED and not link.port.startswith(PTY):
            raise SettingError("", "is refused with a physical port, which it could move wildly")


def _check_step(scenario: Scenario, step: StepParams) -> None:
    for name, given in step.command.items():
        with under_key(f"command.{name}"):
            if name not in (known := [*scenario.vehicles, *scenario.actors]):
                raise SettingError("", f"is no vehicle or actor; {suggest(name, known)}")
            if not given:
                raise SettingError("", "is empty")
            if name in scenario.actors:
                check_actor_command(given)
            else:
                _check_command(scenario, name, given)
    if step.goal:
        with under_key("goal"):
            _refuse_owned(scenario, str(step.goal.vehicle), [])
    for key in step.set:
        if key.split(".")[2:3] == ["turret"] or key == "extra_faults":
            raise SettingError(f"set.{key}", "cannot be set by a step")
    if step.fault:
        with under_key("fault"):
            scenario.check_fault(step.fault)
            if reason := step.fault.why_idle(scenario.vehicles):
                raise SettingError("", f"would have no effect: {reason}")
    reached = {"publish.topic": step.publish.topic} if step.publish else {}
    reached |= {"call.service": step.call.service} if step.call else {}
    for key, name in reached.items():
        if _OUR_OWN.search(outside_names(scenario).our_topic(name.lstrip("/"))):
            problem = "belongs to the simulator, a board or fire control, which no step can reach"
            raise SettingError(key, problem, name)


def _check_command(scenario: Scenario, name: str, given: dict[str, float]) -> None:
    entry = scenario.vehicles[name]
    if moved := sorted(given.keys() & {*orders.POSITIONS}):
        raise SettingError(moved[0], "moves a turret, which no step can do")
    plain = given.keys() <= {*orders.NAMES} - {"gear"}  # which needs no vehicle to be built
    torques = [] if plain else orders.torque_names(Layout(entry.model).wheel_joints)
    gears = 0 if plain else build_model(entry, scenario).chassis.gearbox.count
    try:
        orders.check_numbers(given)
        order = orders.make_order(given, torques, gears)
        if entry.model.by_sides:
            orders.check_for_sides(order)
    except InputError as error:
        raise SettingError("", str(error)) from None
    on_board = entry.hardware and entry.hardware.drives
    owners = ["its board"] * bool(on_board)
    owners += ["Nav2, to which a step sends a goal"] * (name in scenario.plan_topics())
    for key, own in scenario.commanders().items():
        if own.vehicle == name and (
            not own.answers or orders.axis_of(own.answers) in map(orders.axis_of, given)
        ):
            owners.append(f"{key}; give that `role: assist`, or `answers` for the other axis")
    _refuse_owned(scenario, name, owners)


def _refuse_owned(scenario: Scenario, name: str, others: list[str]) -> None:
    owners = ["its driver"] * bool(scenario.vehicles[name].driver)
    owners += [
        f"the formation {key}" for key, f in scenario.formations.items() if name in f.members
    ]
    if owners := owners + others:
        raise SettingError("", f"is commanded already, by {owners[0]}")
