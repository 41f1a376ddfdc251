"""A setting that a run cannot feel is named, and cannot be swept."""

import json

import pytest
from helpers import one_car, vdsim, write_scenario

from vdsim_ros import run_scenario
from vdsim_ros.scenario.catalog import bundled
from vdsim_ros.scenario.ineffective import warn_of_ineffective
from vdsim_ros.scenario.loading import load_scenario

EGO = "vehicles.ego"


@pytest.mark.parametrize(
    ("key", "value", "more"),
    [
        (f"{EGO}.actuator.steer.dead_time_s", 0.5, {}),
        ("world.roughness", "D", {}),
        (f"{EGO}.sensors.gnss_pos.bias", 3, {f"{EGO}.sensors.enabled": False}),
        (f"{EGO}.actuator.elevation.tau_s", 1, {}),
        (
            f"{EGO}.actuator.brake.thermal.heat_coeff",
            90,
            {f"{EGO}.actuator.brake.thermal.enabled": False},
        ),
        (f"{EGO}.hardware.throttle.scale", 2, {}),
        (f"{EGO}.model.axles.front.wheel.damper", 900, {}),
        (f"{EGO}.model.inertia.roll", 900, {}),
        (f"{EGO}.model.inertia.yaw", 900, {f"{EGO}.level": "K"}),
        (f"{EGO}.model.axles.front.anti_roll", 90, {f"{EGO}.level": "L1"}),
        (f"{EGO}.model.axles.front.wheel.toe", 0.02, {f"{EGO}.level": "L1"}),
    ],
)
def test_an_ineffective_setting_is_named_and_really_changes_nothing(caplog, key, value, more):
    plain = run_scenario("demo", more, duration=6)
    assert key not in caplog.text
    assert run_scenario("demo", more | {key: value}, duration=6).fingerprint == plain.fingerprint
    assert key in caplog.text and "no effect" in caplog.text


def test_a_users_own_preset_under_hardware_is_named(tmp_path, caplog):
    (tmp_path / "servo.yaml").write_text("steer: {tau_s: 0.2}\nthrottle: {tau_s: 0.2}")
    warn_of_ineffective(
        load_scenario("demo", {f"{EGO}.actuator.preset": str(tmp_path / "servo.yaml")})
    )
    assert "steer.tau_s has no effect" in caplog.text and "throttle" not in caplog.text


def test_no_bundled_scenario_has_an_ineffective_setting(caplog):
    for name in bundled("scenarios"):
        warn_of_ineffective(load_scenario(name))
    assert not caplog.text


@pytest.mark.parametrize(
    "axis",
    [
        ["--margin", f"{EGO}.actuator.steer.dead_time_s=0:3:0.5"],
        ["--vary", "world.roughness=A,D"],
        ["--vary", "ros.clock_rate_hz=10,20"],
    ],
)
def test_a_sweep_refuses_an_axis_that_no_run_can_feel(tmp_path, axis):
    done = vdsim("sweep", "demo", *axis, cwd=tmp_path)
    assert done.returncode == 2 and "has no effect" in done.stderr and not list(tmp_path.iterdir())


def test_an_axis_that_some_variants_feel_is_swept(tmp_path):
    axes = ["--vary", "world.roughness=none,A", "--vary", f"{EGO}.level=L2,L3", "--jobs", 1]
    done = vdsim("sweep", "step_steer", *axes, cwd=tmp_path)
    assert "of 4 runs passed" in done.stdout and "no effect" not in done.stderr


def test_runs_that_come_out_identical_give_no_margin(tmp_path):
    unread = f"{EGO}.sensors.imu_accel.bias"
    done = vdsim("sweep", "step_steer", "--margin", f"{unread}=0:9:1", "--jobs", 1, cwd=tmp_path)
    assert done.returncode == 2 and "came out identical" in done.stderr and not done.stdout
    grid = vdsim("sweep", "step_steer", "--vary", f"{unread}=0,9", "--jobs", 1, cwd=tmp_path)
    assert f"{unread} had no effect" in grid.stderr


def test_runs_that_differ_where_no_check_looks_still_give_a_margin(tmp_path):
    scenario = one_car(
        {"start": {"speed": 9}, "commands": {"await_node": False}},
        duration_s=1,
        world={"obstacles": [{"x": 90, "y": 0, "radius": 1}]},
    )
    margin = ["--margin", f"{EGO}.model.mass=1500:2000:100", "--jobs", 1]
    assert (
        "passes up to 2000"
        in vdsim("sweep", write_scenario(tmp_path, scenario), *margin, cwd=tmp_path).stdout
    )


def test_a_new_preset_takes_effect_in_a_resimulation(tmp_path):
    (tmp_path / "servo.yaml").write_text("steer: {dead_time_s: 0.3, rate_limit: 0.35}")
    (tmp_path / "heavy.yaml").write_text("base: generic_sedan\nmass: 1900")
    vdsim("run", "step_steer", "--duration", 8.5, "--record", tmp_path / "bag")
    changes = [
        f"{EGO}.actuator.preset=servo.yaml",
        f"{EGO}.actuator.steer.dead_time_s=0.3",
        f"{EGO}.model.base=heavy.yaml",
    ]
    by_preset, by_key, by_base = (
        json.loads(vdsim("replay", "bag", "--set", change, "--json", cwd=tmp_path).stdout)
        for change in changes
    )
    assert by_preset["vehicles"] == by_key["vehicles"]
    assert not by_preset["identical"] and not by_base["identical"]
