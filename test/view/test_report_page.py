"""The report, in a real browser."""

import math
import os

import pytest
from helpers import one_car, write_scenario
from pages import LAPTOP, PHONE, PIXELS, chart, clock, is_too_wide, legend, pose, recorded

from vdsim_ros.analysis.runs import run_scenario
from vdsim_ros.bags.reader import Bag
from vdsim_ros.view import canvas, write_report

SPAN = "[view.timeline.from, view.timeline.to]"


@pytest.fixture(scope="module")
def lap(tmp_path_factory):
    """Six seconds of the demo, with a fault, and a check that fails."""
    folder = tmp_path_factory.mktemp("lap")
    fault = {"type": "sensor_bias", "sensor": "imu_gyro", "value": 0.1, "start_s": 3}
    checks = [{"type": "path_error", "max": 0.01, "after_s": 4}]
    changes = {"faults": [fault], "checks": checks, "vehicles.ego.start.yaw": 0.3}
    run_scenario("demo", changes, duration=6, record=folder / "bag", report=folder / "page.html")
    return folder


@pytest.fixture(scope="module")
def convoy(tmp_path_factory):
    page = tmp_path_factory.mktemp("convoy") / "page.html"
    checks = [{"type": "slot_error", "max": 1000}]
    return run_scenario("convoy", {"checks": checks}, duration=4, report=page), page


def seek(page, time):
    page.locator("#time").fill(str(time))


def test_values_at_the_cursor_are_the_bags(show, lap):
    page = show(lap / "page.html")
    assert page.locator("#charts h2").all_inner_texts() == [
        *("Checks", "Commanded against realised", "Sensors against truth", "Wheels", "Link")
    ]
    at_start = page.locator("#map").evaluate(PIXELS)
    shown = [
        ("Steering", "realised", "truth/actuators", "steer"),
        ("Steering", "demanded", "truth/demand", "steer"),
        ("Acceleration", "commanded", "cmd/applied", "accel"),
        ("Load", "rear left", "truth/wheels", "rear_left_fz"),
    ]
    bag = {topic: recorded(lap / "bag", f"/ego/{topic}") for _, _, topic, _ in shown}
    truths = recorded(lap / "bag", "/ego/truth/odom")
    for tick in (57, 303, 304, 599):
        seek(page, tick / 100)
        for title, label, topic, name in shown:
            *_, latest = (value for value in bag[topic] if value.stamp <= tick * 10**7)
            assert float(legend(page, title)[label]) == float(f"{latest.positions()[name]:.4g}")
        assert (pose(page)["x"], pose(page)["y"]) == pytest.approx(truths[tick].xy, abs=0.0051)
    assert page.locator("#map").evaluate(PIXELS) != at_start
    yaw_rate = legend(page, "Yaw rate")
    assert float(yaw_rate["IMU"]) - float(yaw_rate["true"]) == pytest.approx(0.1, abs=0.02)
    styles = page.evaluate("view.charts.map(c => c.lines.map(l => [l.color, String(l.dash)]))")
    for lines in styles:
        assert all(len(set(trait)) == len(lines) for trait in zip(*lines, strict=True))
    assert "thinned" not in page.locator("#charts").inner_text()


@pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_one_click_finds_where_a_check_failed(show, lap, size):
    page = show(lap / "page.html", size)
    assert page.locator("#outcome").inner_text() == "failed"
    (verdicts,) = recorded(lap / "bag", "/verdicts")
    value = float(dict(verdicts.statuses[0].values)["value"])
    link = page.locator("#checks tr", has_text="ego path_error").locator("button")
    link.click()
    assert clock(page) >= 4  # the error is larger before the check's window
    assert float(legend(page, "ego path_error")["value"]) == float(f"{value:.4g}")
    assert "at most 0.01 · from 4 s" in chart(page, "ego path_error").inner_text()
    x, y = recorded(lap / "bag", "/ego/truth/odom")[round(100 * clock(page))].xy
    assert f"ego at ({round(x, 1) + 0.0}, {round(y, 1) + 0.0})" in link.inner_text()
    assert page.evaluate("[view.map.mark.x, view.map.mark.y]") == pytest.approx([x, y])
    assert 0 <= page.locator("#map").bounding_box()["y"] < size["viewport"]["height"] / 2
    page.locator("#trail").select_option("error")
    largest = float(page.locator("#key").inner_text().split()[4])
    assert "error from 0 to" in page.locator("#key").inner_text() and largest > 1.1 * value
    page.locator("summary", has_text="Topics").click()
    assert not is_too_wide(page)


def test_charts_zoom_follow_playback_and_take_keys(show, lap):
    page = show(lap / "page.html")
    page.locator("#events tr", has_text="fault begins").locator("button").dispatch_event("click")
    assert clock(page) == 3
    steering = chart(page, "Steering")
    canvas = steering.locator(".plot canvas")
    canvas.hover(position={"x": 100, "y": 50})
    page.mouse.down()
    canvas.hover(position={"x": 200, "y": 50})
    assert steering.locator(".band").bounding_box()["width"] == pytest.approx(100, abs=2)
    page.mouse.up()
    start, end = page.evaluate(SPAN)
    assert 0.3 < start < end < 2 and clock(page) == 3
    canvas.dblclick()
    assert page.evaluate(SPAN) == [0, 6] and clock(page) == 3
    for key, time in (("ArrowRight", 3.01), ("Shift+ArrowLeft", 2.91), ("+", 2.91), ("+", 2.91)):
        canvas.press(key)
        assert clock(page) == time
    page.locator("#time").press("ArrowLeft")
    assert clock(page) == 2.9
    page.locator("#pace").select_option("4")
    page.locator("#play").click()
    page.locator("#clock", has_text="6.00 s").wait_for()
    page.locator("#play", has_text="Play").wait_for()
    assert page.evaluate(SPAN) == pytest.approx([4.5, 6])
    whole = canvas.evaluate(PIXELS)
    steering.locator("button", has_text="realised").click()
    assert canvas.evaluate(PIXELS) != whole


def test_the_map_zooms_by_the_wheels_size_and_by_a_pinch_and_fits_while_following(show, lap):
    page = show(lap / "page.html", LAPTOP | {"has_touch": True})
    fitted = page.evaluate("view.map.camera.scale")

    def zoom():
        return math.log(page.evaluate("view.map.camera.scale") / fitted)

    page.locator("#map").dispatch_event("wheel", {"deltaY": -10})
    little = zoom()
    page.locator("#map").dispatch_event("wheel", {"deltaY": -90})
    assert zoom() == pytest.approx(10 * little) and little > 0
    page.locator("#follow").check()
    page.locator("#fit").click()
    assert zoom() == 0 and not page.locator("#follow").is_checked()
    touch = page.context.new_cdp_session(page)
    for kind, apart in (("touchStart", 50), ("touchMove", 100), ("touchEnd", 0)):
        points = [{"x": 300 + side * apart, "y": 400} for side in (-1, 1) if apart]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert zoom() == pytest.approx(math.log(2))


def test_back_returns_to_one_vehicle_and_time(show, convoy, lap):
    page = show(convoy[1])
    page.locator("#subject").select_option("right")
    seek(page, 2.5)
    page.wait_for_url("**#vehicle=right&t=2.5")
    before = page.locator("#pose").inner_text()
    page.goto((lap / "page.html").as_uri())
    page.go_back()
    page.locator("body:not([aria-busy])").wait_for()
    assert page.locator("#pose").inner_text() == before and before.startswith("right:")
    assert [page.locator(name).input_value() for name in ("#subject", "#time")] == ["right", "2.5"]


def test_formation_error_and_shots_agree_with_the_checks(show, convoy, tmp_path):
    result, path = convoy
    page = show(path)
    page.locator("#checks button").first.click()
    worst = legend(page, "main slot_error")[page.locator("#subject").input_value()]
    assert float(worst) == pytest.approx(result.checks[0].value, rel=1e-3)
    checks = [{"type": "shots", "min": 1}, {"type": "hit_rate", "min": 0}]
    result = run_scenario("turret_demo", {"checks": checks}, duration=7, report=tmp_path / "b.html")
    shots, rate = (check.value for check in result.checks[:2])
    page = show(tmp_path / "b.html")
    assert f"{round(shots * rate)} of {shots:g} hit" in page.locator("#shots").inner_text()
    assert page.locator("figure", has_text="Miss distance").count() == 1


def test_two_runs_lie_over_each_other_and_thinning_is_admitted(show, lap, tmp_path, monkeypatch):
    slow = {"vehicles.ego.model.handling.accel": 1}
    run_scenario("demo", slow, duration=3, record=tmp_path / "slow")
    monkeypatch.setattr(canvas, "CHART_SAMPLES", 24_000)
    write_report(lap / "bag", tmp_path / "both.html", compare=tmp_path / "slow")
    page = show(tmp_path / "both.html")
    assert "Run B is slow" in page.locator("#compared").inner_text()
    assert "(B)" in page.locator("#checks").inner_text()
    seek(page, 2.5)
    speeds = legend(page, "Speed")
    other = recorded(tmp_path / "slow", "/ego/truth/odom")[250].speed
    assert float(speeds["realised (B)"]) == float(f"{other:.4g}")
    assert float(speeds["realised"].lstrip("≈")) > 1.5 * other
    assert "of 601 samples" in chart(page, "Speed").inner_text()


def test_two_checks_of_one_vehicle_do_not_hide_the_path_error_of_another(show, tmp_path):
    driver = {"path": "straight"}
    vehicles = {"a": {"driver": driver}, "b": {"driver": driver, "start": {"y": 5}}}
    checks = [{"type": "path_error", "vehicle": "a"}] * 2
    run_scenario({"vehicles": vehicles, "checks": checks}, duration=0.1, report=tmp_path / "a.html")
    assert legend(show(tmp_path / "a.html"), "Distance from the path")["b"] == "5"


def test_users_words_stay_text(show, tmp_path):
    words = "</script><img src=x onerror=alert(1)>{{ 7 * 7 }}"
    checks = [{"type": "speed", "min": 5, "name": words}]
    scenario = {"vehicles": {"constructor": {}}, "checks": checks, "duration_s": 0.5}
    run_scenario(write_scenario(tmp_path, scenario, "<b>&amp;.yaml"), report=tmp_path / "a.html")
    page = show(tmp_path / "a.html")
    assert page.locator("h1").inner_text() == "<b>&amp;"
    assert page.locator("#checks th").first.inner_text() == words
    assert page.locator("#charts b").first.inner_text() == f"{words}, m/s"
    assert page.locator("img").count() == 0
    assert page.locator("#outcome").inner_text() == "failed"


@pytest.mark.parametrize("rings", [None, 16])
def test_a_scan_lies_on_the_walls_of_the_map(show, tmp_path, rings):
    lidar = {"x": 0.2, "yaw": 0.5, "beams": 200, "rings": rings}
    entry = {"model": "f1tenth", "lidars": {"scan": lidar}}
    world = {"map": "indoor_circuit", "track": "indoor_circuit"}
    run_scenario(one_car(entry, world=world), duration=0.1, report=tmp_path / "a.html")
    page = show(tmp_path / "a.html")
    page.locator("#follow").check()
    on_wall = page.evaluate("""() => {
      const canvas = byId("map"), all = [0, 0, canvas.width, canvas.height];
      const read = (id) => byId(id).getContext("2d").getImageData(...all).data;
      const withScan = read("map"), bare = read("ground"), found = [];
      const isWall = (i) => bare[i] === 104 && bare[i + 1] === 116;
      const steps = [-3, 0, 3].flatMap((dx) => [-3, 0, 3].map((dy) => 4 * (dx + dy * canvas.width)));
      for (let i = 0; i < bare.length; i += 4) {
        if (withScan[i] === 0xe0 && withScan[i + 1] === 0x40 && withScan[i + 3] === 255) found.push(steps.some((step) => isWall(i + step)));
      }
      return found;
    }""")
    assert len(on_wall) > 200 and sum(on_wall) > 0.95 * len(on_wall)


def test_a_cut_bag_is_drawn_and_does_not_pass(show, tmp_path):
    run_scenario("demo", duration=6, record=tmp_path / "bag")
    path = tmp_path / "bag/bag_0.mcap"
    os.truncate(path, path.stat().st_size * 7 // 10)
    write_report(tmp_path / "bag", tmp_path / "a.html")
    page = show(tmp_path / "a.html")
    assert page.locator("#outcome").inner_text() == "cut short"
    assert page.locator(".pass").count() == 0
    assert "what came later is lost" in page.locator("#damage").inner_text()
    # Chunks end by the wall clock, so the share of the run that survives the cut varies.
    last_s = max(stamp for _, stamp, _ in Bag(tmp_path / "bag").messages()) / 1e9
    assert float(page.locator("#time").get_attribute("max")) == pytest.approx(last_s, abs=0.05)
    assert 0 < last_s < 6


def test_other_peoples_bags_are_drawn_as_far_as_they_allow(show, data, tmp_path):
    write_report(data / "bags/nav2_turtlebot.mcap", tmp_path / "a.html")
    page = show(tmp_path / "a.html")
    assert page.locator("#pose").inner_text().startswith("/odom:")
    assert "2639" in page.locator("#topics").inner_text()
    write_report(data / "bags/talker_sqlite3", tmp_path / "b.html")
    assert "no odometry" in show(tmp_path / "b.html").locator("main").inner_text()
