"""Steps, and the checks that rest on them and on signals."""

import csv

import pytest
from helpers import Sim, failures, one_car, vdsim, write_scenario

from vdsim_ros import run_scenario
from vdsim_ros.analysis.resimulation import Resimulation
from vdsim_ros.bags.reader import Bag
from vdsim_ros.core.errors import InputError
from vdsim_ros.plant.signals import Signals
from vdsim_ros.scenario.loading import load_scenario
from vdsim_ros.view import write_report

GO = {"command": {"ego": {"speed": 10, "steer": 0}}}
BRAKE = {"name": "brake", "when": "ego.x > 10", "command": {"ego": {"brake": 1}}}
STOP = {"name": "stop", "when": "ego.speed < 0.1", "end": True}


def scripted(*steps, checks=(), entry=None, **top):
    entry = {"start": {"speed": 10}} | (entry or {})
    return one_car(entry, steps=list(steps), checks=list(checks), **top)


def taken(result):
    return [verdict.value for verdict in result.evidence if verdict.type == "step"]


def signal(value, **more):
    return {"type": "signal", "name": "it", "value": value, **more}


def test_each_step_falls_in_the_first_tick_that_meets_it_and_its_command_holds(tmp_path):
    result = run_scenario(scripted(GO, BRAKE, {"after_s": 0.25}, STOP), csv=tmp_path / "run.csv")
    rows = [
        {k: float(row[k]) for k in ("t", "x", "vx", "brake")}
        for row in csv.DictReader((tmp_path / "run.csv").open())
    ]
    braked = next(row["t"] for row in rows if row["x"] > 10)
    stood = next(row["t"] for row in rows if row["vx"] < 0.1)
    assert taken(result) == pytest.approx([0, braked, braked + 0.25, stood])
    assert [row["brake"] == 1 for row in rows] == [row["t"] > braked for row in rows]
    assert result.passed and result.sim_time_s == stood


@pytest.mark.parametrize(
    ("more", "top", "told"),
    [
        ({}, {"duration_s": 2}, "was never reached: from 0 s to 2 s it waited for `ego.x < 0`"),
        (
            {"timeout_s": 1},
            {"duration_s": 9},
            "timed out: from 0 s to 1 s it waited for `ego.x < 0`",
        ),
        (
            {"end": True},
            {"control_dt": 0.1},
            "was never reached: from 0 s to 61 s it waited for `ego.x < 0`",
        ),
    ],
)
def test_a_step_that_is_not_reached_fails_and_says_what_it_waited_for(more, top, told):
    result = run_scenario(scripted(GO, {"name": "back", "when": "ego.x < 0"} | more, **top))
    assert failures(result) == {"step back": told}


def test_a_step_that_comes_too_late_to_act_fails():
    result = run_scenario(
        scripted(GO, {"after_s": 1, "fault": {"type": "friction", "value": 0.1}}, {"end": True})
    )
    assert "before it could act" in failures(result)["steps.1"]


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([{"when": "ego.speed > 1", "end": True}], "before its first tick"),
        ([GO, BRAKE | {"when": "true"}], "step brake undid it"),
    ],
)
def test_a_step_that_showed_nothing_fails(steps, words):
    assert words in failures(run_scenario(scripted(*steps, duration_s=1)))["steps.0"]


def test_steps_alone_show_nothing():
    assert run_scenario(scripted(GO, {"after_s": 1, "end": True})).outcome == "no checks"


def test_a_step_sets_and_injects_as_a_setting_and_a_timed_fault_do():
    ice = {"type": "friction", "value": 0.2, "duration_s": 0.5}
    timed = run_scenario(scripted(GO, BRAKE, STOP, faults=[ice | {"start_s": 1.3}]))
    pause = {"when": "t >= 1.2"}
    stepped = run_scenario(scripted(GO, BRAKE, pause | {"fault": ice | {"start_s": 0.1}}, STOP))
    changes = [
        pause | {"when": "t >= 1.3", "set": {"world.mu": 0.2}},
        {"after_s": 0.5, "set": {"world.mu": 1}},
    ]
    by_setting = run_scenario(scripted(GO, BRAKE, *changes, STOP))
    assert timed.fingerprint == stepped.fingerprint == by_setting.fingerprint
    assert timed.sim_time_s > run_scenario(scripted(GO, BRAKE, STOP)).sim_time_s + 0.2
    assert by_setting.summary() == "no checks"


def test_a_reset_starts_the_steps_and_the_actors_again():
    ice = {"after_s": 0.2, "set": {"world.mu": 0.1}}
    sim = Sim(
        scripted(GO, BRAKE, ice, actors={"a": {"start": {"y": 9, "speed": 1}}}, duration_s=99)
    )
    first = sim.drive(2), sim.plant.fingerprint()
    sim.plant.reset()
    assert (sim.drive(2), sim.plant.fingerprint()) == first


@pytest.mark.parametrize(
    ("window", "span"),
    [
        ({"after": "a", "until": "b"}, (1.01, 2)),
        ({"after": "a", "after_s": 0.2, "until_s": 0.5}, (1.2, 1.5)),
        ({"after_s": 0.3, "until": "b", "until_s": 0.5}, (0.3, 2.5)),
    ],
)
def test_a_window_begins_after_a_step_and_ends_with_one(window, span):
    steps = [GO, {"name": "a", "after_s": 1}, {"name": "b", "after_s": 1}]
    checks = [signal("t", min=0, **window), signal("t", max=9, **window)]
    result = run_scenario(scripted(*steps, checks=checks, duration_s=3))
    assert result.passed and [check.value for check in result.checks] == pytest.approx(span)


@pytest.mark.parametrize(
    ("kind", "command"),
    [
        ("stopping_distance", {"brake": 0.5}),
        ("response_time", {"steer": 0.02}),
        ("energy", {"speed": 20}),
    ],
)
def test_a_change_counts_from_the_tick_of_its_step(kind, command):
    steps = [GO, {"name": "it", "after_s": 1, "command": {"ego": command}}]
    checks = [{"type": kind, "after": "it"}, {"type": kind, "after_s": 1}]
    entry = {"model": "formula_student_2m"}
    stepped, timed = run_scenario(scripted(*steps, checks=checks, entry=entry, duration_s=4)).checks
    assert stepped.value == timed.value > 0


@pytest.mark.parametrize("kind", ["contact", "commands", "tipping"])
def test_a_window_that_ends_before_it_begins_shows_nothing(kind):
    steps = [GO | {"name": "a"}, {"name": "b", "after_s": 0.1}]
    check = {"type": kind, "name": "it", "after": "a", "after_s": 0.2, "until": "b"}
    result = run_scenario(scripted(*steps, checks=[check], duration_s=0.5))
    assert failures(result) == {"it": "got no data: the step b came before its window could begin"}


def test_any_check_takes_such_a_window_and_the_guard_holds_outside_it():
    posts = {"obstacles": [{"x": x, "y": 0, "radius": 0.1} for x in (10, 30)]}
    checks = [{"type": "contact", "max": 1, "until": "past"}]
    steps = [GO, {"name": "past", "when": "ego.x > 15"}]
    assert run_scenario(scripted(*steps, checks=checks, world=posts, duration_s=2)).passed
    later = run_scenario(scripted(*steps, checks=checks, world=posts, duration_s=3))
    assert list(failures(later)) == ["contact at other times"]


@pytest.mark.parametrize(
    ("check", "words"),
    [
        (signal("ego.speed > 9"), "0 (at least 1)"),
        (signal("1 / (ego.brake - 1)", max=9), "had no value"),
        (signal("ego.touching"), "0 (at least 1)"),
        ({"when": "t > 0.2", "expect": "t > 1.05", "within_s": 0.1, "after_s": 1}, "held already"),
        (signal("t", max=9, after="stop"), "got no data"),
        (signal("t", max=9, after="brake", until_s=30), "cut short"),
        ({"when": "ego.x > 99", "expect": "ego.brake > 0", "within_s": 9}, "never came"),
        ({"when": "ego.x > 5", "expect": "ego.brake > 0", "within_s": 0.4}, "0.51 s (at most 0.4)"),
        ({"when": "ego.speed < 1", "expect": "ego.x < 0", "within_s": 9}, "had not followed"),
        ({"when": "ego.x > 5", "expect": "ego.brake > 0", "within_s": 9, "after_s": 5}, "no data"),
    ],
)
def test_a_signal_or_a_response_that_was_not_shown_fails(check, words):
    check = {"type": "response", "name": "it"} | check
    assert words in failures(run_scenario(scripted(GO, BRAKE, STOP, checks=[check])))["it"]


@pytest.mark.parametrize(
    ("value", "lacking", "having", "world"),
    [
        ("ego.roll", "L2", "L3", {}),
        ("ego.front_left_travel", "L2", "L3", {}),
        ("ego.vy", "K", "L1", {}),
        ("ego.yaw", "L1", "L2", {"patches": [{"y1": 0, "mu": 0.4}]}),
    ],
)
def test_a_signal_that_the_level_does_not_model_shows_nothing(value, lacking, having, world):
    answer = {"type": "response", "when": "t > 0", "expect": f"{value} < 1", "within_s": 1}
    checks = [signal(f"abs({value})", max=1), answer]
    low, high = (
        run_scenario(scripted(GO, checks=checks, entry={"level": lv}, world=world, duration_s=0.1))
        for lv in (lacking, having)
    )
    told = [f"{value} cannot be measured at level {lacking}" in m for m in failures(low).values()]
    assert high.passed and told == [True, True]


def test_a_reset_is_no_answer():
    check = {
        "type": "response",
        "name": "it",
        "when": "ego.x > 2",
        "expect": "ego.x < 1",
        "within_s": 9,
    }
    sim = Sim(scripted(GO, checks=[check], duration_s=0.4))
    sim.drive(0.3)
    sim.plant.reset()
    assert "a reset or a move came before the answer" in failures(sim.run())["it"]


def test_a_step_that_waited_for_a_board_is_simulated_again_at_its_recorded_tick(tmp_path):
    ice = {"when": "ego.board.armed and t > 1.2", "set": {"world.mu": 0.1}}
    run_scenario(
        scripted(GO, BRAKE, ice, entry={"hardware": {}}, duration_s=2), record=tmp_path / "bag"
    )
    assert Resimulation(Bag(tmp_path / "bag")).run()["identical"]


@pytest.mark.parametrize("topic", ["/clock", "ego/odom", "/drive", "/initialpose"])
def test_a_step_cannot_publish_on_the_simulators_own_topics(tmp_path, topic):
    steps = [{"publish": {"topic": topic, "type": "std_msgs/Bool"}}]
    done = vdsim("check", write_scenario(tmp_path, one_car({"interface": "f1tenth"}, steps=steps)))
    assert done.returncode == 2 and "no step can reach" in done.stderr


def test_a_response_is_the_slowest_of_all_its_triggers():
    check = {
        "type": "response",
        "when": "0.5 < t < 0.6 or 2 < t",
        "expect": "0.7 < t < 1 or t > 2.5",
        "within_s": 0.6,
    }
    (verdict,) = run_scenario(scripted(GO, checks=[check], duration_s=3)).checks
    assert (
        verdict.passed and verdict.value == 0.5 and "the slowest of 2, at 2.01 s" in verdict.message
    )


def test_every_signal_has_a_value_and_the_true_ones_are_those_of_the_csv(tmp_path):
    entry = {"object_detectors": {"radar": {}}, "hardware": {}, "sensors": "sensors.standard"}
    entry["level"] = "L3"
    scenario = scripted(GO, entry=entry, actors={"a": {"start": {"x": 50}}}, duration_s=0.5)
    known = Signals(Sim(scenario).plant.setup)._sources
    names = [f"{owner}.{key}" for owner in ("ego", "a") for key in known(owner)]
    sim = Sim(
        scenario | {"checks": [signal(name, after_s=0.45, max=1e9) for name in names]},
        "plant/signals",
    )
    assert not failures(sim.run())
    run_scenario(scenario, csv=tmp_path / "run.csv")
    rows, last = (
        list(csv.DictReader((tmp_path / "run.csv").open()))[-2:],
        sim.seen["plant/signals"][-1].positions(),
    )
    cells = {f"{row['vehicle']}.{k}": v for row in rows for k, v in list(row.items())[2:] if v}
    assert {key: float(cell) for key, cell in cells.items()} == {key: last[key] for key in cells}
    assert last["ego.board.armed"] == 1 and last["ego.measured.x"] != last["ego.x"]
    assert last["ego.measured.gnss_pos[1]"] == pytest.approx(0, abs=5)


def test_a_bag_has_the_steps_and_the_actors_and_is_simulated_again_to_the_bit(tmp_path):
    slow = {"name": "slow", "when": "gap(ego, lead) < 30", "command": {"lead": {"accel": -9}}}
    checks = [signal("gap(ego, lead)", min=1, after="slow")]
    checks.append(
        {"type": "response", "when": "ego.x > 10", "expect": "ego.brake > 0.5", "within_s": 1}
    )
    scenario = scripted(
        GO, slow, BRAKE, STOP, checks=checks, actors={"lead": {"start": {"x": 38, "speed": 5}}}
    )
    result = run_scenario(scenario, record=tmp_path / "bag")
    drawing = write_report(tmp_path / "bag", tmp_path / "page.html")["drawing"]
    assert [check["worst"]["value"] for check in drawing["checks"][:2]] == [
        c.value for c in result.checks[:2]
    ]
    assert drawing["checks"][0]["after"] == taken(result)[1] > 0
    assert ("actor", "lead") in [(track["kind"], track["name"]) for track in drawing["tracks"]]
    assert "step slow is taken" in (tmp_path / "page.html").read_text()
    assert Resimulation(Bag(tmp_path / "bag")).run()["identical"]


def test_several_cars_on_a_track_get_a_finishing_order():
    cars = {
        name: {"model": "f1tenth", "driver": {"track": True, "speed": speed}}
        for name, speed in (("a", 3), ("b", 4))
    }
    world = {"track": "indoor_circuit", "contact": False}
    sim = Sim(
        {"vehicles": cars, "world": world, "duration_s": 22, "control_dt": 0.02}, "a/laps", "b/laps"
    )
    (order,) = (verdict.message for verdict in sim.run().evidence if verdict.type == "order")
    a, b = sim.seen["a/laps"], sim.seen["b/laps"]
    behind = (a[-1].stamp - b[len(a) - 1].stamp) / 1e9
    assert order.startswith(f"1. b, {len(b)} lap") and order.endswith(
        f"2. a, 1 lap, {behind:+.3f} s"
    )


def test_no_sabotage_reaches_a_physical_port():
    sabotage = {"axis": "lateral", "how": "reversed"}
    with pytest.raises(InputError, match="sabotage: is refused with a physical port"):
        load_scenario(one_car({"hardware": {"port": "/dev/ttyACM9"}}, sabotage=sabotage))


BIAS = {"vehicles.ego.sensors.imu_gyro.bias": 1}


def test_a_step_may_set_what_another_switches_on():
    steps = [GO | {"set": BIAS}, {"after_s": 0.1, "set": {"vehicles.ego.sensors.enabled": True}}]
    checks = [signal("ego.measured.imu_gyro[2]", min=0.9, after_s=0.2)]
    entry = {"sensors": {"enabled": False}}
    assert run_scenario(scripted(*steps, checks=checks, entry=entry, duration_s=0.3)).passed


def test_a_driver_waits_for_the_end_of_a_steps_fault():
    stall = {"type": "actuator_gain", "channel": "throttle", "value": 0, "duration_s": 12}
    driver = {"driver": {"path": "straight", "speed": 30}}
    assert run_scenario(one_car(driver, steps=[{"fault": stall}], control_dt=0.05)).passed


TURRET = {"turret": {"gun": "machine_gun"}}
BOOL = {"type": "std_msgs/msg/Bool"}


@pytest.mark.parametrize(
    ("step", "entry", "words"),
    [
        ({"when": "ego.sped < 1"}, {}, r"steps\.0\.when: .*did you mean 'ego\.speed'"),
        ({"when": "ego.speed"}, {}, "must be a condition"),
        ({"publish": {"topic": "/ego/cmd/actuators", **BOOL}}, TURRET, "no step can reach"),
        ({"when": "speed < 1"}, {}, r"did you mean 'ego\.speed'"),
        ({"when": "gap(ego, led) < 1"}, {}, "'led' is no vehicle or actor"),
        ({"command": {"ego": {"sped": 1}}}, {}, "did you mean 'speed'"),
        (
            {"command": {"ego": {"speed": 1}}},
            {"driver": {"path": "straight"}},
            "already, by its driver",
        ),
        (
            {"set": {"world.grade": 1}, "after_s": 99},
            {},
            r"steps\.0\.set.*cannot change while running",
        ),
        ({"set": BIAS}, {"sensors": {"enabled": False}}, "would have no effect: .* switched off"),
        ({"fault": {"type": "sensor_outage", "sensor": "radar"}}, {}, r"steps\.0\.fault\.sensor"),
        ({"end": True, **GO}, {}, "cannot act in the step that ends"),
        ({"publish": {"topic": "/go", **BOOL}}, {}, "needs ROS nodes"),
        ({"when": "topic('/a').data"}, {}, "needs ROS nodes"),
        ({"command": {"ego": {"azimuth": 1}}}, TURRET, "moves a turret"),
        ({"set": {"vehicles.ego.turret.trigger": True}}, TURRET, "cannot be set by a step"),
        ({"publish": {"topic": "/ego/fire_control/trigger", **BOOL}}, TURRET, "no step can reach"),
        (
            {"call": {"service": "ego/hardware/arm", "type": "std_srvs/SetBool"}},
            {},
            "no step can reach",
        ),
    ],
)
def test_a_step_that_cannot_be_taken_is_refused_before_the_run(step, entry, words):
    with pytest.raises(InputError, match=words):
        run_scenario(scripted(step, entry=entry))
