"""Both pages draw the state of the run, treat two runs alike, and fit a small phone."""

import itertools
import math

import pytest
from helpers import one_car, table_driver
from pages import PHONE, chart, clock, is_too_wide, narrow, overflowing, until

from vdsim_ros import run_scenario
from vdsim_ros.view import write_report

LONG = "the_second_prototype_with_the_long_wheelbase"
WIDTHS = (320, 360)


def goals(page):
    places = page.evaluate("view.map.scenery.places(view.timeline.time)")
    return [(place["x"], place["y"]) for place in places if place["goal"]]


def await_goal(page, x):
    until(page, f"view.map.scenery.places(view.timeline.time).some((p) => p.x === {x})")


def fits_a_phone(page):
    for width in WIDTHS:
        narrow(page, width)
        assert overflowing(page) == [] and not is_too_wide(page), width
    return True


def test_the_goal_that_is_drawn_is_the_one_that_the_formation_has(serve, show):
    scenario = {
        "duration_s": 600,
        "control_dt": 0.05,
        "world": {"obstacles": [{"x": 30, "y": 30, "radius": 5}]},
        "vehicles": {"a": {}, LONG: {"start": {"x": -12}}},
        "formations": {
            "main": {"members": ["a", LONG], "shape": "column", "goal": {"x": 900, "y": 0}}
        },
    }
    page = show(serve("run", scenario).url, PHONE)
    page.evaluate('window.page.ask({do: "goal", formation: "main", x: 30, y: 30})')
    page.locator("#notice", has_text="main refused a goal").wait_for()
    assert goals(page) == [(900, 0)]
    page.evaluate('window.page.ask({do: "goal", formation: "main", x: 500, y: -40})')
    await_goal(page, 500)
    assert goals(page) == [(500, -40)]
    page.locator("#reset").tap()
    await_goal(page, 900)
    assert goals(page) == [(900, 0)]
    assert fits_a_phone(page)


def test_on_a_phone_nothing_moves_under_a_thumb_that_slides_over_the_pad(serve, show):
    page = show(serve("run", {"duration_s": 600, "vehicles": {LONG: {}}}).url, PHONE)
    narrow(page, 320)
    pad, touch = page.locator("#pad"), page.context.new_cdp_session(page)
    pad.wait_for()
    before = pad.bounding_box()

    def thumb(kind, way=None):
        box = way and page.locator(f"[data-way={way}]").bounding_box()
        points = [{"x": box["x"] + 20, "y": box["y"] + 20}] if box else []
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    for _ in range(2):
        thumb("touchStart", "ahead")
        page.locator("#touched").wait_for()
        assert pad.bounding_box() == before
        thumb("touchMove", "left")
        until(page, '[...window.page.driving.held.values()].join() === "left"')
        thumb("touchEnd")
        until(page, "window.page.driving.held.size === 0")
    page.locator("#achieved", has_text="real time").wait_for()
    page.locator("#play").tap()
    page.locator("#outcome", has_text="paused").wait_for()
    assert pad.bounding_box() == before
    assert fits_a_phone(page)
    events = page.locator("#events")
    assert "two live sources" not in events.inner_text()
    assert events.evaluate(
        "table => table.parentElement.scrollHeight <= table.parentElement.clientHeight"
    )


@pytest.mark.parametrize("command", ["run", "up"])
def test_the_verdict_survives_a_reload_until_the_page_is_closed(serve, show, command, request):
    if command == "up":
        request.getfixturevalue("ros")
    checks = [{"type": "speed", "max": 1, "name": "slow"}]
    parked = {"start": {"speed": 5}, "commands": {"await_node": False}}
    run = serve(command, one_car(parked, checks=checks, duration_s=30, control_dt=0.05))
    page = show(run.url)
    page.locator("#outcome", has_text="running").wait_for()
    page.locator("#pace").select_option("16")
    run.wait_for("The page stays open")
    page.reload()
    page.locator("#outcome", has_text="failed").wait_for()
    assert "slow" in page.locator("#checks").inner_text()
    assert clock(page) == 30
    assert page.locator("#reset").is_disabled()
    assert run.process.poll() is None
    page.goto("about:blank")
    assert run.result()["passed"] is False
    assert run.process.returncode == 1


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    """A clean run down a strip of cones, and one that is steered through them into a post."""
    folder = tmp_path_factory.mktemp("compared")
    rows = [f"{tag},{x},{y},0" for x in range(0, 41, 2) for tag, y in (("blue", 2), ("yellow", -2))]
    (folder / "strip.csv").write_text("\n".join(["tag,x,y,direction", "car_start,0,0,0", *rows]))
    world = {"track": str(folder / "strip.csv"), "obstacles": [{"x": 28, "y": 5, "radius": 2}]}
    checks = [{"type": "cones_hit"}, {"type": "lap_time", "max": 9}]
    for name, gain in (("clean", 0.01), ("crash", 1)):
        entry = table_driver(folder, (0, 0.02, 10), (5, 0.02, 10))
        entry |= {"model": "formula_student", "actuator": {"steer": {"gain": gain}}}
        scenario = {"duration_s": 6, "world": world, "vehicles": {LONG: entry}, "checks": checks}
        run_scenario(scenario, record=folder / name)
    write_report(folder / "clean", folder / "both.html", compare=folder / "crash")
    return folder / "both.html"


def test_a_comparison_shows_the_second_runs_failure_as_it_would_the_firsts(show, compared):
    page = show(compared)
    assert page.locator("header .badge").all_inner_texts() == ["A: passed", "B: failed"]
    differences = page.locator("#differences td").all_inner_texts()
    assert differences == [f"vehicles.{LONG}.actuator.steer.gain", "0.01", "1.0"]
    failed = page.locator("#checks tr", has=page.locator(".fail"), has_text="cones_hit (B)")
    page.locator("#play").click()
    failed.locator("button").click()
    assert page.locator("#play").inner_text() == "Play"
    assert f"{clock(page):.2f} s" in failed.inner_text()
    assert page.evaluate("view.map.mark.y") > 1
    assert "hits a cone" in page.locator("#events-b").text_content()
    assert "hit cone" in page.locator("#key").inner_text()
    for title in ("Steering", "Speed"):
        lines = (
            chart(page, title).locator(".legend button", has_text="realised").locator("path").all()
        )
        assert len({line.get_attribute("stroke") for line in lines}) == 1
        assert [line.get_attribute("stroke-dasharray") for line in lines] == ["none", "6 4"]


def test_a_report_with_a_long_name_fits_a_phone(show, compared):
    page = show(compared, PHONE)
    assert fits_a_phone(page)
    boxes = [cell.bounding_box() for cell in page.locator("#laps tr").nth(1).locator("td").all()]
    assert len(boxes) == 7
    for one, following in itertools.pairwise(boxes):
        assert following["y"] > one["y"] or following["x"] >= one["x"] + one["width"] + 8


def test_the_arrow_keys_pan_the_map(show, compared):
    page = show(compared)
    before = page.evaluate("view.map.camera.x")
    page.locator("#map").press("ArrowRight")
    assert page.evaluate(
        f"(view.map.camera.x - {before}) * view.map.camera.scale"
    ) == pytest.approx(40)


def test_a_lag_that_changes_is_given_as_a_range(tmp_path):
    weave = [(t / 10, 0.05 * math.sin(t / 3), 5) for t in range(100)]
    entry = table_driver(tmp_path, *weave) | {"actuator": {"steer": {"dead_time_s": 0.05}}}
    fault = {
        "type": "actuator_delay",
        "vehicle": "ego",
        "channel": "steer",
        "value": 0.2,
        "start_s": 4,
    }
    run_scenario(one_car(entry, faults=[fault], duration_s=10), record=tmp_path / "bag")
    content = write_report(tmp_path / "bag", tmp_path / "page.html")
    assert content["lag_ranges"]["ego"]["steer"] == pytest.approx((0.05, 0.25), abs=0.011)
    assert "50 to 2" in (tmp_path / "page.html").read_text()


def test_an_overshoot_links_to_its_peak(tmp_path):
    result = run_scenario("step_steer", record=tmp_path / "bag")
    drawing = write_report(tmp_path / "bag", tmp_path / "page.html")["drawing"]
    (worst,) = (check["worst"] for check in drawing["checks"] if check["type"] == "overshoot")
    yaw = next(c for c in drawing["charts"] if c["title"] == "Yaw rate")
    true = next(line for line in yaw["lines"] if line["label"] == "true")
    assert worst["time"] == pytest.approx(true["t"][abs(true["v"]).argmax()], abs=0.011)
    assert worst["time"] < result.sim_time_s - 1


def test_the_live_page_says_in_plain_words_what_it_cannot_do(serve, show):
    page = show(serve("run", "demo").url)
    page.locator("#links", has_text="round trip").wait_for()
    assert "The board moves steer" in page.locator("#sliders").text_content()
    page.locator("#faults summary").click()
    page.locator("#fault-type").select_option("friction")
    page.locator("#fault-value").fill("")
    page.locator("#fault-on").click()
    page.locator("#notice", has_text="give the fault a value").wait_for()
    page.locator("#links button", has_text="Disarm").click()
    page.locator("#links", has_text="cannot arm it again").wait_for()
    assert page.evaluate("figure(7.275e-244)") == "0"


def test_the_replay_of_a_touched_run_says_that_it_was_touched(serve, ros, tmp_path):
    run = serve("run", one_car(duration_s=600), "--record", "bag")
    client = run.connect()
    client.ask("move", vehicle="ego", x=1, y=1, yaw=0)
    client.until(lambda seen: seen["touched"] and seen["now"] > 0.5)
    run.stop()
    assert serve("replay", "bag").connect().until(lambda seen: seen["touched"])


def test_a_failed_check_was_not_reached_and_an_arrived_formation_is_not_under_way(serve):
    formation = {"members": ["a", "b"], "shape": "column", "goal": {"x": 6, "y": 0}}
    scenario = {"duration_s": 600, "control_dt": 0.05, "stop_when_done": False}
    scenario |= {"vehicles": {"a": {}, "b": {"start": {"x": -12}}}, "formations": {"f": formation}}
    window = {"type": "stopping_distance", "vehicle": "a", "after_s": 1, "until_s": 6}
    scenario["checks"] = [
        window | {"name": "met", "max": 99},
        window | {"name": "missed", "min": 99},
    ]
    client = serve("run", scenario, "--set=ros.real_time_factor=5").connect()
    client.until(lambda seen: seen["now"] > 7 and seen["vehicles"][0]["why"])
    assert [row["why"] for row in client.seen["vehicles"]] == ["the formation f: arrived"] * 2
    words = {row["name"]: row["worst"] for row in client.seen["checks"]}
    assert (words["met"]["words"], words["missed"]["words"]) == ("reached", "decided")
