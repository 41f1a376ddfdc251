"""A sweep reuses only the results that it can show to be unchanged."""

import json
import logging
import shutil
from pathlib import Path

import pytest
from helpers import PackageCopy, one_car, vdsim, write_scenario

from vdsim_ros.analysis.sweep.plan import Plan
from vdsim_ros.analysis.sweep.workers import execute

STORED = Path(__file__).parents[2] / "project" / "format_1"
COASTING = {"start": {"speed": 5}, "commands": {"await_node": False}}
STAGE = """
import helper
class Stage:
    def step(self, u, dt): return helper.THROTTLE
"""


def sweep(folder, *flags):
    done = vdsim("sweep", "scenario.yaml", "--seeds", 1, "--out", "out", *flags, cwd=folder)
    return done.returncode, "from before" in done.stdout, done.stderr


def test_a_result_that_depends_on_a_class_is_reused_only_on_request(tmp_path):
    (tmp_path / "stage.py").write_text(STAGE)
    (tmp_path / "helper.py").write_text("THROTTLE = 0.0")
    entry = {
        "driver": {"path": "straight", "speed": 20},
        "actuator": {"throttle": {"user": {"class": "stage:Stage"}}},
        "start": {"speed": 5},
    }
    write_scenario(tmp_path, one_car(entry, duration_s=2, checks=[{"type": "speed", "max": 6}]))
    assert sweep(tmp_path)[:2] == (0, False)
    (tmp_path / "helper.py").write_text("THROTTLE = 1.0  # flat out")
    status, reused, said = sweep(tmp_path)
    assert (status, reused) == (1, False) and "pass --reuse-code" in said
    assert sweep(tmp_path, "--reuse-code")[:2] == (1, True)
    (tmp_path / "stage.py").write_text(STAGE.replace("helper.THROTTLE", "0.0"))
    status, reused, said = sweep(tmp_path, "--reuse-code")
    assert (status, reused) == (0, False) and "stage.py changed" in said


def test_a_node_that_no_longer_starts_fails_a_resumed_sweep(ros, tmp_path, request):
    for name in ("gate.yaml", "lane_keeper.py"):
        shutil.copy(request.config.rootpath / "examples" / name, tmp_path)
    (tmp_path / "gate.yaml").rename(tmp_path / "scenario.yaml")
    (tmp_path / "lane_keeper.py").rename(tmp_path / "installed.py")
    (tmp_path / "lane_keeper.py").write_text(
        "import runpy; runpy.run_module('installed', run_name='__main__')"
    )
    short = ["--set=duration_s=1", "--set=checks=[]", "--set=faults=[]"]
    assert sweep(tmp_path, *short)[:2] == (0, False)
    (tmp_path / "installed.py").write_text("raise SystemExit(3)")
    assert sweep(tmp_path, *short)[:2] == (1, False)


def test_a_changed_dbc_is_named_and_its_results_are_not_reused(tmp_path):
    shutil.copytree(STORED / "racing", tmp_path, dirs_exist_ok=True)
    assert [sweep(tmp_path)[1] for _ in range(2)] == [False, True]
    dbc = tmp_path / "car.dbc"
    dbc.write_text(dbc.read_text().replace("(0.01,", "(0.02,"))
    _, reused, said = sweep(tmp_path)
    assert not reused and "not reused: 1 earlier result: car.dbc changed" in said


def test_a_change_to_the_simulator_itself_is_seen(tmp_path):
    copy = PackageCopy(tmp_path)
    scenario = write_scenario(tmp_path, one_car(COASTING, duration_s=0.1))
    command = ["-m", "vdsim_ros.cli", "sweep", scenario, "--seeds", 1, "--out", "out"]
    assert ["from before" in copy.python(*command) for _ in range(2)] == [False, True]
    copy.insert("checks/verdicts.py", "class Verdict", "CHANGED = True\n")
    assert "from before" not in copy.python(*command)


def test_the_results_of_an_earlier_release_are_kept_and_run_again(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    (tmp_path / "out").mkdir()
    shutil.copy(STORED / "results.jsonl", tmp_path / "out")
    done = vdsim("sweep", "scenario.yaml", "--seeds", 2, "--out", "out", "--json", cwd=tmp_path)
    result = json.loads(done.stdout)
    assert result["not_reused"] == {"an earlier release of vdsim did the run": 2}
    stored = (STORED / "results.jsonl").read_text()
    assert (tmp_path / "out" / "results.jsonl").read_text().startswith(stored)


@pytest.mark.parametrize("changes", [False, True])
def test_a_run_whose_file_changes_under_it_is_not_kept(tmp_path, monkeypatch, changes):
    monkeypatch.setattr(logging.getLogger("vdsim_ros.scenario.ineffective"), "disabled", False)
    shutil.copytree(STORED / "racing", tmp_path, dirs_exist_ok=True)
    job = Plan(str(tmp_path / "scenario.yaml"), [], [], 1, False).job({})
    with (tmp_path / "car.dbc").open("a") as file:
        file.write("\n" * changes)
    assert execute(job)["key"] == ("" if changes else job.basis.key)
