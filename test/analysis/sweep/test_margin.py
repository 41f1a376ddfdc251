"""A margin reaches only as far as every tried value passed, and the setting still mattered."""

import json

import pytest
from helpers import one_car, vdsim, write_scenario

SPEED = "vehicles.ego.driver.speed"
POSITION = "vehicles.ego.start.y"


def margin(folder, *arguments):
    done = vdsim("sweep", "scenario.yaml", "--jobs", 1, "--json", *arguments, cwd=folder)
    return done.returncode, json.loads(done.stdout)["margin"]


@pytest.mark.parametrize(("steps", "passes", "same"), [("4:60:4", 8, 12), ("4:60:0.5", 8.5, 9)])
def test_a_margin_ends_where_the_setting_stops_changing_the_run(tmp_path, steps, passes, same):
    """The path's own speeds end at 9 m/s, and the driver's speed only caps them."""
    (tmp_path / "road.csv").write_text("x,y,speed\n0,0,9\n100,0,9\n200,0,9\n")
    entry = {"driver": {"path": "road.csv", "speed": 5}, "start": {"speed": 8}}
    write_scenario(tmp_path, one_car(entry, duration_s=1, checks=[{"type": "speed", "max": 30}]))
    search = ["--margin", f"{SPEED}={steps}"]
    status, found = margin(tmp_path, *search, "--require", 40)
    assert (status, found["passes"], found["no_effect_from"]) == (1, passes, same)
    assert f"from {same} m/s on, the setting no longer changes the run" in found["summary"]
    assert margin(tmp_path, *search, "--require", 8)[0] == 0


@pytest.mark.parametrize("key", ["parameters.mu", "steps.1.set.world.mu"])
def test_a_parameter_and_a_setting_of_a_step_have_the_margin_of_their_physics(tmp_path, key):
    """Locked wheels slow the car by about mu g, so 0.5 s takes 2 m/s off from a mu of 0.5 on."""
    friction = "${mu}" if key == "parameters.mu" else 1.0
    steps = [{"command": {"ego": {"brake": 1, "steer": 0}}}, {"set": {"world.mu": friction}}]
    checks = [{"type": "speed", "max": 8, "after_s": 0.5}]
    scenario = one_car({"start": {"speed": 10}}, duration_s=0.6, steps=steps, checks=checks)
    if key == "parameters.mu":
        scenario["parameters"] = {"mu": 1.0}
    write_scenario(tmp_path, scenario)
    status, found = margin(tmp_path, "--margin", f"{key}=0.9:0.1:0.2")
    assert (status, found["passes"], found["fails"]) == (0, 0.5, 0.3)


def write_posts(folder, *places):
    """A car that starts within 1.4 m of a post's y drives into it."""
    (folder / "go.csv").write_text("t,speed,steer\n0,10,0\n1,10,0\n")
    posts = [{"x": 8, "y": y, "radius": 0.5} for y in places]
    entry = {"driver": {"commands": "go.csv"}, "start": {"speed": 10, "y": 0}}
    write_scenario(folder, one_car(entry, duration_s=1, world={"obstacles": posts}))


@pytest.mark.parametrize(("posts", "sign"), [([6], 1), ([6, 14], 1), ([-6], -1)])
def test_a_margin_ends_at_the_first_failure_and_names_a_pass_beyond_it(tmp_path, posts, sign):
    write_posts(tmp_path, *posts)
    status, found = margin(
        tmp_path, "--margin", f"{POSITION}=0:{20 * sign}:1", "--require", 10 * sign
    )
    assert status == 1
    assert [found[key] * sign for key in ("passes", "fails", "passes_again")] == [4, 5, 20]
    assert f"fails at {5 * sign} m, but passes again at {20 * sign} m" in found["summary"]


def test_the_required_value_is_tried_although_the_scan_steps_over_it(tmp_path):
    write_posts(tmp_path, 25)
    status, found = margin(tmp_path, "--margin", f"{POSITION}=0:160:1", "--require", 25)
    assert (status, found["passes"]) == (1, 23)


def test_a_margin_that_matters_to_its_end_reaches_it(tmp_path):
    write_posts(tmp_path, -6)
    status, found = margin(tmp_path, "--margin", f"{POSITION}=0:100:1", "--require", 100)
    assert (status, found["passes"], found["fails"]) == (0, 100, None)
