"""What a report says, without a browser."""

import io
import json
import math
import random
import re
from base64 import b64decode

import numpy as np
import pytest
from helpers import one_car, vdsim
from pages import recorded
from PIL import Image

from vdsim_ros.analysis.runs import run_scenario
from vdsim_ros.bags.reader import Bag
from vdsim_ros.bags.recorded_run import RecordedRun
from vdsim_ros.core.errors import InputError
from vdsim_ros.view import canvas as canvases
from vdsim_ros.view import write_report
from vdsim_ros.view.canvas import Chart, WholeCanvas
from vdsim_ros.view.lags import LagMeter
from vdsim_ros.view.packing import pack
from vdsim_ros.view.page import setup_to_draw
from vdsim_ros.view.thinning import Frames, fair_share

CHART = Chart("Section", "Title", "m")


def report_of(folder, scenario, *overrides, **options):
    result = run_scenario(scenario, overrides, record=folder / "bag", **options)
    return result, write_report(folder / "bag", folder / "page.html")


def line_of(content, check):
    (chart,) = [c for c in content["drawing"]["charts"] if c["check"] == check["number"]]
    return chart["lines"][0]


def test_each_manoeuvres_chart_ends_at_its_verdict(tmp_path):
    result, content = report_of(tmp_path, "sine_with_dwell")
    checks = content["drawing"]["checks"]
    assert [check["name"] for check in checks] == [verdict.name for verdict in result.checks]
    for check in checks[:3]:
        line = line_of(content, check)
        assert (line["t"][-1], line["v"][-1]) == (check["until"], check["value"])
        assert check["worst"]["value"] == check["value"]


def test_a_crash_is_placed_where_the_car_first_touched(tmp_path):
    world = {"obstacles": [{"x": 12, "y": 0, "radius": 1}]}
    entry = {"start": {"speed": 10}, "commands": {"timeout_brake": 0}}
    checks = [{"type": "speed", "min": 9.9, "after_s": 0.2, "until_s": 1}]
    result, content = report_of(tmp_path, one_car(entry, world=world, checks=checks), duration=2)
    speed, contact = content["drawing"]["checks"]
    assert f"at {contact['worst']['time']:g} s" in result.checks[1].message
    assert (contact["worst"]["words"], contact["worst"]["vehicle"]) == ("first broken", "ego")
    assert 7 < contact["worst"]["x"] < 8.5  # its nose is some 3.6 m ahead of base_link
    assert (speed["worst"]["time"], speed["worst"]["value"]) == (1, result.checks[0].value)
    assert min(line_of(content, speed)["v"]) < speed["value"]  # the chart goes on past the window


def test_a_car_with_no_driver_is_drawn_over_its_checks_path(tmp_path):
    checks = [{"type": "path_error", "path": "circle_40m", "max": 0.1}]
    _, content = report_of(tmp_path, one_car({"start": {"speed": 10}}, checks=checks), duration=1)
    (path,) = content["drawing"]["scenery"]["paths"]
    assert np.ptp(path, axis=0) == pytest.approx([80, 80], abs=0.1)
    (error,) = [c["lines"][0] for c in content["drawing"]["charts"] if c["section"] == "Path"]
    assert max(error["v"]) == content["drawing"]["checks"][0]["value"]


def test_laps_and_cones_that_were_hit_are_reported(tmp_path):
    quick = ("vehicles.ego.level=K", "checks.0.laps=1", "control_dt=0.05", "fail_fast=false")
    off_line = ("vehicles.ego.start.y=1.2", "vehicles.ego.actuator.steer.gain=0.6")
    result, content = report_of(tmp_path, "trackdrive", *quick, *off_line)
    lap_time, _, cones = content["drawing"]["checks"][:3]
    (lap,) = content["laps"]
    assert lap["time"] == lap_time["worst"]["value"] == result.checks[0].value
    assert f"{lap['time']:.3f} s" in (tmp_path / "page.html").read_text()
    assert len(content["drawing"]["states"]["cones"][-1]["moved"]) == cones["value"] > 0
    assert content["drawing"]["seen"][0]["frames"][0]["kinds"]


def test_terrain_lies_north_up_and_the_battery_is_charted(tmp_path):
    Image.fromarray(np.array([[255, 255, 255], [0, 0, 0]], np.uint8)).save(tmp_path / "slope.png")
    terrain = {"heights": str(tmp_path / "slope.png"), "resolution": 50, "height": 2}
    entry = {"model": "formula_student_2m", "driver": {"path": "straight"}, "level": "L3"}
    _, content = report_of(tmp_path, one_car(entry, world={"terrain": terrain}), duration=1)
    drawn = content["drawing"]["scenery"]["terrain"]
    assert [drawn[key] for key in ("width", "height", "low", "high")] == [150, 100, 0, 2]
    south, *_, north = np.asarray(Image.open(io.BytesIO(b64decode(drawn["source"].split(",")[1]))))
    assert south.max() < north.min()
    charts = {c["title"]: c["lines"][0]["v"] for c in content["drawing"]["charts"]}
    battery = recorded(tmp_path / "bag", "/ego/battery")[-1]
    assert charts["Power drawn"][-1] == -battery.current * battery.voltage / 1e3 > 0
    assert charts["Charge"][-1] < charts["Charge"][0] <= 100


def test_a_report_runs_none_of_the_code_that_its_bag_names(tmp_path):
    run_scenario(one_car(), duration=0.1, record=tmp_path / "bag")
    run = RecordedRun.find(Bag(tmp_path / "bag"))
    bundle = json.loads(run.bundle)
    ego, code = bundle["scenario"]["vehicles"]["ego"], {"class": "absent_module:Name"}
    ego["model"]["tire"]["user"] = ego["actuator"]["steer"]["user"] = code
    run.bundle = json.dumps(bundle)
    assert setup_to_draw(run).code == {}


def test_the_measured_lag_is_the_actuators_own(tmp_path):
    actuator = {"steer": {"dead_time_s": 0.12, "gain": 0.8}, "throttle": {"tau_s": 0.15}}
    entry = {"actuator": actuator, "driver": {"path": "demo_circuit"}, "start": {"y": 1}}
    _, content = report_of(tmp_path, one_car(entry), duration=6)
    assert content["lags"]["ego"]["steer"] == pytest.approx(0.12, abs=0.001)
    assert content["lags"]["ego"]["throttle"] == pytest.approx(0.15, abs=0.005)
    assert content["lags"]["ego"]["brake"] is None


@pytest.mark.parametrize(("tau", "found"), [(0.05, 0.05), (1, 1), (2.5, 2.5), (8, None)])
def test_a_slow_actuator_is_measured_in_full_or_not_at_all(tau, found):
    """The step response of a first-order lag, in closed form, at the end of each tick."""
    meter = LagMeter(0.01)
    for tick in range(1000):
        meter.add(float(tick > 100), -math.expm1(-max(tick - 100, 0) / 100 / tau))
    assert meter.lag_s() == pytest.approx(found, rel=0.03)


def test_a_lag_is_found_to_half_a_tick_and_not_in_noise():
    """An output is that of a tick's end, so a part of a tick looks like a short first-order lag."""
    meter, unrelated, noise = LagMeter(0.01), LagMeter(0.01), random.Random(1)
    for tick in range(5000):
        meter.add(math.sin(tick / 50), 2 * math.sin(max(tick - 7.3, 0) / 50))
        unrelated.add(noise.gauss(0, 1), noise.gauss(0, 1))
    assert meter.lag_s() == pytest.approx(0.073, abs=0.005)
    assert unrelated.lag_s() is None


def test_a_comparison_hides_nothing_that_the_second_run_failed(tmp_path):
    halves = [{"type": "speed", "max": 9, "until_s": 0.5}, {"type": "speed", "after_s": 0.5}]
    extra = {"type": "acceleration", "min": 50}
    first, second, page = tmp_path / "old/bag", tmp_path / "new/bag", tmp_path / "page.html"
    for bag, speed, checks in ((first, 5, halves), (second, 10, [*halves, extra])):
        bag.parent.mkdir()
        result = run_scenario(
            one_car({"start": {"speed": speed}, "commands": {"await_node": False}}, checks=checks),
            duration=1,
            record=bag,
        )
    comparison = write_report(first, page, compare=second)["comparison"]
    shown = [check["value"] for check in comparison["twins"] + comparison["unpaired"]]
    assert shown == [check.value for check in result.checks] and not comparison["caveats"]
    text = page.read_text()
    assert "Run A is old/bag. Run B is new/bag" in text and "ego acceleration (B)" in text
    marks = re.findall(
        r'badge (pass|fail)">\w+</span></td>\s*<th scope="row">ego (\w+) \(B\)', text
    )
    assert marks == [("fail", "speed"), ("pass", "speed"), ("fail", "acceleration")]


def test_a_comparison_says_what_it_cannot_lay_over(tmp_path, data):
    elsewhere = {"vehicles": {"car": {}}, "world": {"obstacles": [{"x": 50, "y": 0, "radius": 1}]}}
    run_scenario(one_car(), duration=0.1, record=tmp_path / "a")
    run_scenario(elsewhere, duration=0.1, record=tmp_path / "b")
    write_report(tmp_path / "a", page := tmp_path / "page.html", compare=tmp_path / "b")
    assert "no vehicle named car" in page.read_text() and "another world" in page.read_text()
    with pytest.raises(InputError, match="talker_sqlite3: holds no odometry"):
        write_report(tmp_path / "a", page, compare=data / "bags/talker_sqlite3")


def test_a_long_run_keeps_its_last_goal_and_counts_the_laps_that_it_leaves_out():
    canvas = WholeCanvas(1)
    for tick in range(3000):
        canvas.set_state("goal main", tick, x=tick)
        canvas.add_lap({"lap": tick})
    goals = [state["x"] for state in canvas.drawing()["states"]["goal main"]]
    assert goals[-1] == 2999 and max(np.diff(goals)) < 10 and len(goals) <= 501
    assert len(canvas.laps) + canvas.laps_left_out == 3000


def test_the_page_never_replaces_a_bag(tmp_path):
    for name in ("bag", "other"):
        run_scenario(one_car(), duration=0.1, record=tmp_path / name)
    for name in ("bag", "bag/bag_0.mcap", "bag/metadata.yaml"):
        with pytest.raises(InputError, match=r"cannot be written|is an input"):
            write_report(tmp_path / "bag", tmp_path / name)
    words = ("report", "bag", "--compare", "other", "-o", "other/other_0.mcap", "--force")
    assert vdsim(*words, cwd=tmp_path).returncode == 2


def test_thinning_keeps_peaks_and_ends_and_leaves_short_lines_whole(monkeypatch):
    monkeypatch.setattr(canvases, "CHART_SAMPLES", 8000)
    canvas = WholeCanvas(1)
    for tick in range(60_001):
        value = {1234: 9.0, 50_001: -9.0, 5: math.nan}.get(tick, math.sin(tick))
        canvas.plot("", CHART, "long", tick / 100, value)
        if not tick % 100:
            canvas.plot("", CHART, "short", tick / 100, value)
    long, short = canvas.drawing()["charts"][0]["lines"]
    points = dict(zip(long["t"], long["v"], strict=True))
    assert 2500 < len(points) < 4000 and long["of"] == 60_000
    assert (points[12.34], points[500.01], min(points), max(points)) == (9, -9, 0, 600)
    assert len(short["t"]) == short["of"] == 601
    assert fair_share([10, 50, 500], 200) == 140


@pytest.mark.parametrize("count", [1, 8, 9, 10, 1000])
def test_thinned_frames_keep_their_first_and_last(count):
    for most in (8, 9):
        frames = Frames(most)
        for item in range(count):
            frames.add(item)
        assert frames.items() == sorted({*range(0, count, frames.stride), count - 1})
        assert min(count, 4) <= len(frames.items()) <= most + 1


def test_the_fullest_drawing_stays_under_ten_megabytes():
    """Noise does not compress. The benchmark draws a real hour."""
    noise, lines, poses = np.random.default_rng(1), 30, 150_000
    times = np.arange(canvases.CHART_SAMPLES // lines) / 100
    charts = [{"t": times, "v": noise.normal(size=len(times))} for _ in range(lines)]
    track = {key: noise.normal(size=poses).cumsum() for key in canvases.TRACK_COLUMNS}
    assert 5e6 < len(pack({"charts": charts, "tracks": [track]})) < 10e6


def test_a_robot_has_no_charts_of_steering_and_a_signal_points_to_its_own_vehicle(tmp_path):
    scenario = {
        "duration_s": 0.5,
        "vehicles": {"car": {"start": {"y": 9}}, "robot": {"model": "diff_drive"}},
        "steps": [{"command": {"car": {"speed": 1, "steer": 0}, "robot": {"speed": 0.2}}}],
        "checks": [{"type": "signal", "value": "robot.speed", "max": 0.1}],
    }
    run_scenario(scenario, record=tmp_path / "bag")
    content = write_report(tmp_path / "bag", tmp_path / "page.html")
    charts, (check, *_) = content["drawing"]["charts"], content["drawing"]["checks"]
    assert {chart["subject"] for chart in charts if chart["title"] == "Steering"} == {"car"}
    assert "steer" not in content["lags"]["robot"]
    assert (check["worst"]["vehicle"], round(check["worst"]["y"])) == ("robot", 0)
