"""Two windows of one kind of check have one name, and whatever compares runs must keep them apart."""

from helpers import one_car

from vdsim_ros import run_scenario
from vdsim_ros.analysis.repeats import _spreads
from vdsim_ros.analysis.suites.baseline import compare
from vdsim_ros.analysis.sweep.tables import tabulate


def slowing():
    checks = [
        {"type": "speed", "max": 20, "until_s": 0.1},
        {"type": "speed", "max": 20, "after_s": 1},
    ]
    steps = [{"command": {"ego": {"brake": 0.5}}}]
    return run_scenario(
        one_car({"start": {"speed": 10}}, steps=steps, checks=checks, duration_s=1.1)
    )


def test_a_sweeps_table_has_a_column_for_each():
    row = slowing().to_dict() | {"variant": {"seed": 1}}
    header, (line,) = tabulate([row])
    assert header[2:4] == ["ego speed", "ego speed (2)"] and line[2] > line[3] + 1


def test_equal_runs_have_no_spread_and_do_not_differ_from_their_baseline():
    result = slowing()
    case = result.to_dict() | {"name": "it"}
    assert _spreads([result, result]) == []
    assert list(compare([case], {"it": case})) == []
