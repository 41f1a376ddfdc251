import numpy as np
import pytest
from helpers import one_car

from vdsim_ros.core.errors import InputError
from vdsim_ros.scenario.loading import load_scenario, read_cases

SCENARIO = one_car(
    {"model": "${car}", "start": {"speed": "${v / 3.6}"}},
    parameters={"v": 36, "car": "cart"},
    checks=[{"type": "signal", "name": "$${v} is ${v}", "value": "ego.speed < ${v - 40} * -1"}],
)


def cases(given, *overrides, samples=100):
    return read_cases(SCENARIO | {"cases": given}, overrides, samples)[0]


def test_a_reference_stands_for_a_value_or_for_part_of_a_text():
    scenario = load_scenario(SCENARIO, ["parameters.v=18", "parameters.car=f1tenth"]).scenario
    entry, (check,) = scenario.vehicles["ego"], scenario.checks
    assert (entry.start.speed, entry.model.mass) == (5, 3.74)
    assert (check.name, check.value) == ("${v} is 18", "ego.speed < -22.0 * -1")


def test_a_scenario_with_no_parameters_keeps_its_dollars():
    scenario = one_car(controllers={"mine": {"command": "sh -c 'echo ${HOME}'"}})
    assert load_scenario(scenario).scenario.controllers["mine"].command.endswith("${HOME}'")


def test_cases_are_a_grid_or_a_list_and_an_override_fixes_a_parameter():
    grid = {"v": [1, 2], "car": ["cart", "f1tenth"]}
    assert [tuple(case.values()) for case in cases(grid)] == [
        (v, c) for v in (1, 2) for c in grid["car"]
    ]
    assert cases(grid, "parameters.v=9") == [{"car": "cart"}, {"car": "f1tenth"}]
    assert cases([{"v": 1}, {"car": "cart"}]) == [{"v": 1}, {"car": "cart"}]


def test_random_cases_follow_their_distribution_and_the_seed():
    many, few = (cases({"v": "normal(50, 5)"}, samples=count) for count in (2000, 10))
    values = [case["v"] for case in many]
    assert (np.mean(values), np.std(values)) == pytest.approx((50, 5), abs=0.3)
    assert many[:10] == few != cases({"v": "normal(50, 5)"}, "seed=1", samples=10)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"parameters": {"v": 1, "car": "cart", "w": 2}}, r"parameters\.w: is used by no"),
        ({"parameters": {"vv": 1, "car": "cart"}}, "did you mean 'vv'"),
        ({"parameters": {"v": "fast", "car": "cart"}}, "must be a number"),
        ({"duration_s": "${1 / (v - 36)}"}, "duration_s: must give a finite number"),
        ({"cases": {"w": [1]}}, r"cases\.w: is not in `parameters`"),
        ({"cases": {"v": []}}, "must list values"),
        ({"cases": {"v": "normal(50", "5)": None}}, "in quotes"),
        ({"cases": {"v": "uniform(7, 3)"}}, r"uniform\(low, high\)"),
        ({"cases": {"v": list(range(400)), "car": ["cart"] * 400}}, "at most 100000"),
    ],
)
def test_a_slip_in_parameters_or_cases_is_named(change, words):
    with pytest.raises(InputError, match=words):
        read_cases(SCENARIO | change, (), 1)


def test_cases_can_vary_a_parameter_that_an_override_has_added():
    added = ["parameters={v: 36, car: cart, d: 1}", "duration_s=${d}"]
    assert cases({"d": [1, 2]}, *added) == [{"d": 1}, {"d": 2}]


def test_an_override_of_a_parameter_that_is_not_there_is_refused():
    with pytest.raises(InputError, match="did you mean 'car'"):
        load_scenario(SCENARIO, ["parameters.cra=1"])


def test_an_override_replaces_a_key_that_holds_dots_and_keeps_its_type():
    controllers = {"node": {"command": "node", "params": {"pid.p": 2.0}}}
    given = {"vehicles": {"ego": None}, "controllers": controllers}
    params = load_scenario(given, ["controllers.node.params.pid.p=3"]).scenario.controllers["node"]
    assert repr(params.params) == "{'pid.p': 3.0}"


def test_an_override_reaches_into_a_sensor_that_is_given_by_its_preset_alone():
    def lidar(given, *overrides):
        scenario = load_scenario({"vehicles": {"ego": {"lidars": {"top": given}}}}, overrides)
        return scenario.scenario.vehicles["ego"].lidars["top"]

    short = lidar("lidar.velodyne_vlp16", "vehicles.ego.lidars.top.z=1.5")
    assert short == lidar({"preset": "lidar.velodyne_vlp16", "z": 1.5})
