"""`vdsim test` and `vdsim audit`."""

import json
import shlex
from xml.etree import ElementTree

import pytest
from helpers import one_car, vdsim, write_scenario

from vdsim_ros.analysis.suites.statistics import pass_rate
from vdsim_ros.scenario.catalog import config_folder

BRAKING = config_folder() / "suites" / "braking"
DELAY = "vehicles.ego.actuator.brake.dead_time_s"
COAST = one_car(
    {"start": {"speed": "${v}", "y": "${y}"}},
    parameters={"v": 5, "y": 0},
    steps=[{"command": {"ego": {"throttle": 0}}}, {"after_s": 0.05, "end": True}],
    checks=[{"type": "signal", "name": "<b>slow</b>", "value": "ego.speed", "max": 10}],
)


def suite(folder, *arguments):
    done = vdsim("test", *arguments, "--json", cwd=folder)
    result = json.loads(done.stdout)
    assert done.returncode == (not result["passed"]), done.stderr
    return result


def junit_cases(path):
    return {
        case.get("name"): not len(case.findall("*[@message]"))
        for case in ElementTree.parse(path).iter("testcase")
    }


def test_the_bundled_suite_passes_and_a_margin_finds_the_delay_at_which_it_fails(tmp_path):
    assert suite(tmp_path, "braking")["summary"] == "115 of 115 cases passed"
    search = ["sweep", BRAKING / "braking_car.yaml", "--margin", f"{DELAY}=0:1:0.05", "--jobs", 1]
    margin = json.loads(vdsim(*search, "--json", cwd=tmp_path).stdout)["margin"]["passes"]
    one = [BRAKING / "braking_car.yaml", "--set=cases={}", "--jobs", 1]
    outcomes = [
        suite(tmp_path, *one, f"--set={DELAY}={margin + more}")["passed"] for more in (0, 0.05)
    ]
    assert 0 < margin < 0.6 and outcomes == [True, False]


def test_a_failure_has_a_name_a_report_and_a_command_that_repeats_it(tmp_path):
    (tmp_path / "all" / "cars").mkdir(parents=True)
    write_scenario(tmp_path / "all", COAST | {"cases": {"v": [5, 15]}}, "coast.yaml")
    write_scenario(
        tmp_path / "all",
        one_car({"commands": {"await_node": False}}, duration_s=0.05, checks=[{"type": "speed"}]),
        "idle.yml",
    )
    write_scenario(tmp_path / "all" / "cars", {"mass": 900}, "light.yaml")
    result = suite(tmp_path, "all", "--out", "out", "--junit", "j.xml", "--jobs", 1)
    told = {"run": True, "coast[v=5]": True, "coast[v=15]": False, "idle": False}
    assert junit_cases(tmp_path / "j.xml") == told
    good, bad, idle = result["cases"]
    assert "has no checks" in idle["problem"] and good["report"] is None
    page = (tmp_path / "out/index.html").read_text()
    assert f'href="{bad["report"]}"' in page and "<b>slow" not in page and bad["command"] in page
    assert "&lt;b&gt;slow" in (tmp_path / "out" / bad["report"]).read_text()
    assert vdsim(*shlex.split(bad["command"])[1:], cwd=tmp_path).returncode == 1

    write_scenario(tmp_path / "all", COAST | {"cases": {"v": [5, 15, 20]}}, "coast.yaml")
    slower = "--set=vehicles.ego.start.speed=${v / 2 + 2.6}"
    later = suite(
        tmp_path,
        "all/coast.yaml",
        slower,
        "--set=checks.0.max=10.2",
        "--baseline",
        "out",
        "--jobs",
        1,
    )
    kinds = [
        ("worse", "coast[v=5]"),
        ("better", "coast[v=15]"),
        ("new", "coast[v=20]"),
        ("gone", "idle"),
    ]
    assert [(how, name) for how, name, _ in later["changes"]] == kinds

    (tmp_path / "all" / "broken.yaml").write_text("vehicles: [")
    assert vdsim("test", "all", "--junit", "j.xml", cwd=tmp_path).returncode == 2
    assert junit_cases(tmp_path / "j.xml") == {"run": False}


def test_random_cases_give_a_pass_rate_and_the_parameter_that_matters(tmp_path):
    scenario = COAST | {"cases": {"v": "uniform(1, 11)", "y": "normal(0, 1)"}}
    (rate,) = suite(tmp_path, write_scenario(tmp_path, scenario), "--samples", 40, "--jobs", 1)[
        "rates"
    ]
    assert rate["cases"] == 40 and rate["low"] < 0.9 < rate["high"] < 1
    assert rate["influences"] == [{"parameter": "v", "correlation": 1}]


def test_the_interval_of_a_rate_with_no_failure_is_the_exact_one():
    rate = pass_rate([{"passed": True, "scenario": "s", "parameters": {"v": 1}}] * 100)
    assert (rate["low"], rate["high"]) == pytest.approx((0.025**0.01, 1))


def audited(*arguments):
    done = vdsim("audit", *arguments, "--json", "--jobs", 1)
    found = json.loads(done.stdout)["sabotages"]
    return done.returncode, {f"{one['axis']} {one['how']}": one["verdict"] for one in found}


def test_an_audit_names_each_sabotage_that_a_weak_gate_lets_through():
    status, found = audited("double_lane_change", "--set=checks.1.min=15")
    assert status == 1
    assert [key for key in found if found[key] == "passes"] == [
        "longitudinal zeroed",
        "longitudinal held",
    ]


@pytest.mark.parametrize(
    "name", ["double_lane_change", "step_steer", BRAKING / "crossing_adult.yaml"]
)
def test_a_bundled_gate_passes_its_audit(name):
    status, found = audited(name)
    assert status == 0 and "caught" in found.values()


def test_an_assists_audit_leaves_the_steps_alone_and_does_not_count_what_changes_nothing():
    _, found = audited(BRAKING / "standing_car.yaml")
    assert [key for key in found if found[key] != "changes nothing"] == [
        "longitudinal zeroed",
        "longitudinal reversed",
    ]


LAWS = "def cruise(car): return {'steer': 0, 'speed': 10}\ndef silent(car): return None\n"
CRUISE = one_car(
    {"start": {"speed": 10}}, duration_s=1, controllers={"cruise": {"function": "laws:cruise"}}
)


def test_an_audit_fails_if_one_of_the_controllers_makes_no_difference(tmp_path):
    (tmp_path / "laws.py").write_text(LAWS)
    path = write_scenario(tmp_path, CRUISE | {"checks": [{"type": "speed", "min": 9.5}]})
    idle = "--set=controllers.aeb={function: 'laws:silent', role: assist}"
    done = vdsim("audit", path, idle, "--jobs", 1)
    assert done.returncode == 1
    assert "2 of 2 sabotages that changed the run were caught, but none of aeb" in done.stdout


def test_a_controller_or_a_board_that_merely_took_part_passes_no_case(tmp_path):
    (tmp_path / "laws.py").write_text(LAWS)
    wired = CRUISE | one_car({"hardware": {"channels": ["steer"]}})
    for kind in ("speed", "commanded", "link"):
        write_scenario(tmp_path, wired | {"checks": [{"type": kind}]}, f"{kind}.yaml")
    passed = {case["name"]: case["passed"] for case in suite(tmp_path, ".", "--jobs", 1)["cases"]}
    assert passed == {"speed": False, "commanded": True, "link": True}


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["step_steer", "--set=checks.0.max=1e-9"], 1, "fails as it is"),
        (["demo", "--set=vehicles.ego.hardware.port=/dev/ttyACM9"], 2, "must be `emulated`"),
    ],
)
def test_what_cannot_be_audited_says_why(arguments, status, words):
    done = vdsim("audit", *arguments, "--jobs", 1)
    assert done.returncode == status and words in done.stderr


def test_a_formation_that_leaves_out_a_member_with_no_fault_has_not_arrived():
    done = vdsim(
        "run",
        "formation_breakdown",
        "--set=checks=[]",
        "--set=sabotage={vehicle: d, axis: longitudinal, how: zeroed}",
    )
    assert done.returncode == 1 and "arrived without d, which it had left out" in done.stdout


def test_a_case_that_kills_its_worker_is_named_and_no_option_is_advised_that_is_not_there(tmp_path):
    (tmp_path / "law.py").write_text("import os\ndef die(car): os._exit(0)")
    scenario = COAST | {"controllers": {"c": {"function": "law:die", "role": "assist"}}}
    path = write_scenario(tmp_path, scenario | {"cases": {"v": [7, 8]}})
    done = vdsim("test", path, "--jobs=2", cwd=tmp_path)
    assert done.returncode == 1 and "--set parameters.v=7`" in done.stderr
    assert "--reuse-code" not in done.stderr
