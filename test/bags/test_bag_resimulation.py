import contextlib
import csv
import json

import pytest
from bag_samples import command, cut, numbered, our_bag, rewritten, text
from helpers import Sim, one_car, vdsim, write_scenario

from vdsim_ros.analysis.runs import run_scenario
from vdsim_ros.bags.recording import Recording
from vdsim_ros.core.errors import InputError


def again(bag, *more):
    done = command("replay", bag, "--resimulate", "--json", *more)
    return json.loads(done.stdout) | {"status": done.exit_code}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    bag = tmp_path_factory.mktemp("demo") / "bag"
    run_scenario("demo", duration=8, record=bag)
    return bag


@pytest.mark.parametrize("scenario", ["convoy", "turret_demo", "split_friction_braking"])
def test_bundled_runs_are_reproduced_bit_for_bit(tmp_path, scenario):
    run_scenario(scenario, duration=3, record=tmp_path / "bag")
    found = again(tmp_path / "bag")
    assert (found["identical"], found["status"]) == (True, 0)
    assert {figures["ticks"] for figures in found["vehicles"].values()} == {301}


def test_the_new_trajectory_is_the_one_that_the_run_wrote_and_needs_no_other_file(tmp_path):
    (tmp_path / "bend.csv").write_text("x,y\n0,0\n20,0\n40,8\n50,30\n")
    ego = {"driver": {"path": "bend.csv", "speed": 9}, "sensors": "sensors.noisy", "hardware": {}}
    faults = [
        {"type": "link_cut", "start_s": 4, "duration_s": 1},
        {"type": "command_loss", "value": 0.3},
        {"type": "friction", "start_s": 2, "value": 0.4},
    ]
    scenario = write_scenario(tmp_path, one_car(ego | {"level": "L3"}, faults=faults, seed=7))
    run_scenario(scenario, duration=6, record=tmp_path / "bag", csv=tmp_path / "first.csv")
    scenario.unlink()
    (tmp_path / "bend.csv").unlink()
    assert again(tmp_path / "bag", "--csv", tmp_path / "second.csv")["identical"]
    first, second = (
        [(row["x"], row["y"]) for row in csv.DictReader((tmp_path / name).read_text().splitlines())]
        for name in ("first.csv", "second.csv")
    )
    assert first == second
    assert float(first[-1][0]) > 5


def test_live_changes_and_resets_are_replayed(tmp_path):
    sim, bag = Sim(one_car({"start": {"speed": 15}}, duration_s=4)), tmp_path / "bag"
    with contextlib.closing(Recording(bag, sim.runner)):
        sim.drive(1, steer=0.1, throttle=0.3)
        sim.plant.change({"world.mu": 0.3, "vehicles.ego.actuator.steer.tau_s": 0.3})
        sim.drive(1, steer=-0.1, brake=0.2)
        sim.runner.answer()
        sim.plant.reset()
        sim.drive(1, curvature=0.02, speed=8)
        sim.run()
    found = again(bag)
    assert (found["identical"], found["vehicles"]["ego"]["ticks"]) == (True, 401)
    unchanged = rewritten(bag, tmp_path / "b", lambda *row: row[0] != "/plant/changes" and row)
    found = again(unchanged)
    assert (found["vehicles"]["ego"]["differs_at_s"], found["status"]) == (1.01, 1)


def test_a_changed_setting_shows_where_the_run_departs(demo):
    fault = "faults=[{type: friction, start_s: 5, value: 0.1}]"
    found = again(demo, "--set", fault, "--tolerance", 0.5)
    ego = found["vehicles"]["ego"]
    assert (found["identical"], found["status"], ego["differs_at_s"]) == (False, 0, 5.01)
    assert 5.1 < ego["departs_at_s"] < ego["largest_at_s"]
    assert "differs from 5.01 s" in command("replay", demo, "--set", fault).stdout


def test_a_change_that_cannot_act_is_pointed_out(demo):
    slow = "vehicles.ego.actuator.steer.tau_s=0.5"
    found = again(demo, "--set", slow, "--set", "vehicles.ego.driver.speed=3")
    assert found["identical"]
    assert "hardware=null" in found["notes"][0] and "come from the record" in found["notes"][1]
    assert not again(demo, "--set", slow, "--set", "vehicles.ego.hardware=null")["identical"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--set", "control_dt=0.02"], "control_dt cannot change"),
        (["--set", "vehicles.ego.hardware.channels=[brake]"], "no feedback of brake"),
        (["--set", "vehicles.other={start: {x: 500}}"], "no commands for it"),
        (["--set", "world.muu=1"], "did you mean 'mu'"),
        (["--namespace", "car2"], "has no /car2/plant/scenario"),
        (["--loop"], "--loop has no meaning"),
        (["--tolerance", "nan"], "--tolerance must be"),
    ],
)
def test_what_the_record_cannot_serve_is_refused(demo, words, cause):
    with pytest.raises(InputError, match=cause):
        again(demo, *words)


def test_bags_that_cannot_be_rerun_are_refused(demo, tmp_path):
    with pytest.raises(InputError, match="is an input"):
        again(demo, "--csv", demo / "bag_0.mcap")
    with pytest.raises(InputError, match="has no plant/scenario"):
        again(our_bag(tmp_path / "a", numbered(3)))
    with pytest.raises(InputError, match="scenario is damaged"):
        again(our_bag(tmp_path / "b", [("/plant/scenario", 0, text("{"))]))
    with pytest.raises(InputError, match="cmd/applied"):
        again(rewritten(demo, tmp_path / "c", lambda *row: "applied" not in row[0] and row))


def test_a_bag_that_lacks_the_first_commands_is_refused_with_the_cause(demo, tmp_path):
    def late(name, stamp, data):
        return (stamp >= 6e8 or name == "/plant/scenario") and (name, stamp, data)

    with pytest.raises(InputError, match=r"begins at 0\.6 s, without the commands that ego had"):
        again(rewritten(demo, tmp_path / "late", late))


def test_a_cut_bag_is_rerun_as_far_as_it_goes_and_does_not_pass(demo, tmp_path):
    copy = rewritten(demo, tmp_path / "bag", lambda *row: row)
    cut(copy / "bag_0.mcap", 0.7)
    found = again(copy)
    assert (found["identical"], found["complete"], found["status"]) == (True, False, 1)
    assert 4 < found["sim_time_s"] < 7


def test_code_that_a_bag_names_runs_only_on_request(tmp_path):
    (tmp_path / "halver.py").write_text(
        "open('ran', 'w').close()\nclass Half:\n    def step(self, u, dt):\n        return u / 2\n"
    )
    (tmp_path / "turn.csv").write_text("t,steer,throttle\n0,0.2,0.5\n1,0,0\n")
    ego = {
        "actuator": {"steer": {"user": {"class": "halver:Half"}}},
        "driver": {"commands": "turn.csv"},
    }
    vdsim("run", write_scenario(tmp_path, one_car(ego)), "--record", "bag", cwd=tmp_path)
    (tmp_path / "ran").unlink()
    refused = vdsim("replay", "bag", "--resimulate", cwd=tmp_path)
    assert refused.returncode == 2 and "--run-code" in refused.stderr
    assert vdsim("report", "bag", cwd=tmp_path).stdout.startswith("wrote bag.html")
    assert not (tmp_path / "ran").exists()
    assert (
        "bit for bit" in vdsim("replay", "bag", "--resimulate", "--run-code", cwd=tmp_path).stdout
    )
