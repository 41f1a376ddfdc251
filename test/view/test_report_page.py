"""The report, in a real browser."""

import csv
import json
import math
import os
import random
import shutil

import pytest
from helpers import one_car, write_scenario

from vdsim_ros.analysis.runs import run_scenario
from vdsim_ros.bags.reader import Bag
from vdsim_ros.core.errors import InputError
from vdsim_ros.view import write_report
from vdsim_ros.view.readers import CHARTS
from vdsim_ros.view.sheet import Sheet
from vdsim_ros.view.thinning import Frames, Series

PIXELS = "canvas => canvas.toDataURL()"


@pytest.fixture(scope="module")
def browser():
    missing = pytest.fail if os.environ.get("CI") else pytest.skip
    try:
        from playwright.sync_api import Error, sync_playwright
    except ImportError:
        missing("playwright is not installed")
    with sync_playwright() as playwright:
        try:
            launched = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
            )
        except Error as error:
            missing(f"Chromium cannot be started: {error.message.splitlines()[0]}")
        yield launched
        launched.close()


@pytest.fixture
def show(browser):
    """Opens a page. It must raise no error, and ask for nothing but itself."""
    page, trouble = browser.new_page(offline=True), []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("request", lambda asked: asked.is_navigation_request() or trouble.append(asked.url))

    def open_page(path):
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert trouble == []


def seek(page, time):
    page.locator("#time").fill(str(time))


def legend(page, title):
    return page.locator("figure", has_text=title).first.locator(".legend").inner_text()


def test_scrubbing_moves_the_car_and_the_charts_to_what_the_run_did(show, tmp_path):
    fault = {"type": "sensor_bias", "sensor": "imu_gyro", "value": 0.1, "start_s": 3}
    files = {"csv": tmp_path / "run.csv", "report": tmp_path / "run.html"}
    run_scenario("demo", {"faults": [fault]}, duration=6, **files)
    rows = list(csv.DictReader(files["csv"].read_text().splitlines()))
    page = show(files["report"])
    assert page.locator("#outcome").inner_text() == "passed"
    assert "ego path_error" in page.locator("#checks").inner_text()
    sections = page.locator("#charts h2").all_inner_texts()
    assert sections == ["Commanded against realised", "Sensors against truth", "Link"]
    at_start = page.locator("#map").evaluate(PIXELS)
    seek(page, 5)
    assert page.locator("#map").evaluate(PIXELS) != at_start
    pose = page.locator("#pose").inner_text().split()
    assert [float(pose[2]), float(pose[5])] == pytest.approx(
        [float(rows[500][k]) for k in "xy"], abs=0.01
    )
    assert f"realised {float(rows[500]['steer']):.4g}" in legend(page, "Steering")
    assert "demanded" in legend(page, "Throttle")
    assert "commanded" in legend(page, "Steering") and "median" in legend(page, "Round trip")
    _, true, _, measured = legend(page, "Yaw rate").split()
    assert float(measured) - float(true) == pytest.approx(0.1, abs=0.02)
    page.locator("#events tr", has_text="fault begins").locator("button").click()
    assert page.locator("#clock").inner_text() == "3.00 s"
    page.locator("#pace").select_option("16")
    page.locator("#play").click()
    page.locator("#clock", has_text="6.00 s").wait_for()
    chart = page.locator("#charts canvas").first
    chart.click()
    assert 2 < float(page.locator("#clock").inner_text().split()[0]) < 3.5
    whole = chart.evaluate(PIXELS)
    chart.drag_to(chart, source_position={"x": 100, "y": 50}, target_position={"x": 200, "y": 50})
    assert chart.evaluate(PIXELS) != whole


def test_formation_error_and_shots_agree_with_the_checks(show, tmp_path):
    checks = [{"type": "slot_error", "max": 1000}]
    result = run_scenario("convoy", {"checks": checks}, duration=4, report=tmp_path / "a.html")
    page = show(tmp_path / "a.html")
    drawing = json.loads(page.locator("#drawing").text_content())
    (chart,) = [chart for chart in drawing["charts"] if chart["section"] == "Formation"]
    worst = max(max(line["v"]) for line in chart["lines"])
    assert worst == pytest.approx(result.checks[0].value, rel=1e-3)
    last = chart["lines"][-1]["label"]
    page.locator("#subject").select_option(last)
    page.locator("#follow").check()
    assert page.locator("#pose").inner_text().startswith(f"{last}:")
    checks = [{"type": "shots", "min": 1}, {"type": "hit_rate", "min": 0}]
    result = run_scenario(
        "turret_demo", {"checks": checks}, duration=10, report=tmp_path / "b.html"
    )
    shots, rate = (check.value for check in result.checks[:2])
    page = show(tmp_path / "b.html")
    assert f"{round(shots * rate)} of {shots:g} hit" in page.locator("#shots").inner_text()
    assert page.locator("figure", has_text="Miss distance").count() == 1


def test_users_words_stay_text(show, tmp_path):
    words = "</script><img src=x onerror=alert(1)>{{ 7 * 7 }}"
    checks = [{"type": "speed", "min": 5, "name": words}]
    scenario = {"vehicles": {"constructor": {}}, "checks": checks, "duration_s": 0.5}
    run_scenario(write_scenario(tmp_path, scenario, "<b>&amp;.yaml"), report=tmp_path / "a.html")
    page = show(tmp_path / "a.html")
    assert page.locator("h1").inner_text() == "<b>&amp;"
    assert page.locator("#checks th").inner_text() == words
    assert page.locator("img").count() == 0
    assert page.locator("#outcome").inner_text() == "failed"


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


def test_the_page_never_replaces_its_bag(tmp_path):
    run_scenario(one_car(), duration=0.1, record=tmp_path / "bag")
    for name in ("bag", "bag/bag_0.mcap", "bag/metadata.yaml"):
        with pytest.raises(InputError, match="cannot be written"):
            write_report(tmp_path / "bag", tmp_path / name)


def test_thinning_an_hour_keeps_its_peaks_and_its_ends():
    series, frames = Series(4000), Frames(20_000)
    for tick in range(360_001):
        series.add(tick / 100, {1234: 9.0, 300_001: -9.0, 5: math.nan}.get(tick, math.sin(tick)))
        frames.add(tick / 100, 0.0)
    points = dict(zip(*series.points(), strict=True))
    assert 3000 < len(points) <= 4000
    assert (points[12.34], points[3000.01]) == (9, -9)
    times, _ = frames.columns()
    assert (times[0], times[-1]) == (0, 3600)
    assert 10_000 <= len(times) <= 20_001


@pytest.mark.parametrize("vehicles", [2, 64])
def test_full_charts_and_tracks_stay_under_ten_megabytes(vehicles):
    """Every line and track is filled with long numbers. The benchmark draws a real hour."""
    sheet, noise = Sheet(vehicles), random.Random(1)
    for name in map(str, range(vehicles)):
        for index in range(8000 // vehicles):
            for label in range(32):
                sheet.plot(name, CHARTS[0], str(label), 3000.001 + index / 7, -noise.random() / 1e3)
        for index in range(sheet.per_track):
            sheet.place("vehicle", name, 3000.001 + index / 7, *[-1e4 * noise.random()] * 3)
    size = len(json.dumps([sheet.charts(CHARTS), sheet.tracks()], separators=(",", ":")))
    assert 3e6 < size < 9e6
