"""The live page, in real browsers."""

import contextlib
import math
import shutil

import pytest
from firefox import RIGHT_ARROW, Firefox
from helpers import one_car
from live_runs import deeds, resimulates
from pages import LAPTOP, PHONE, chart, clock, is_too_wide, legend, pose, recorded

from vdsim_ros.analysis.runs import run_scenario

SMALL = {"viewport": {"width": 700, "height": 500}}  # less to draw
EGO = "poseAt(view.run.vehicle('ego'), view.timeline.newest)"
FREE_CAR = one_car(
    {"model": "f1tenth", "commands": {"longitudinal_timeout_s": 1000}}, duration_s=3000
)
GAMEPAD = """() => {
  window.gamepad = { connected: true, mapping: "standard", axes: [0, 0], buttons: Array.from({ length: 8 }, () => ({ value: 0 })) };
  navigator.getGamepads = () => [null, gamepad];
}"""


def until(page, condition):
    page.wait_for_function(f"() => view.run.tracks.size && {condition}", polling=50)


def on_map(page, x, y):
    """Where a place is on the screen."""
    left, top = page.evaluate(f"view.map.camera.place({x}, {y})")
    box = page.locator("#map").bounding_box()
    return box["x"] + left, box["y"] + top


def test_a_robot_is_turned_on_the_spot(serve, show):
    page = show(serve("run", one_car({"model": "diff_drive"}, duration_s=3000)).url, SMALL)
    page.locator("#vehicles", has_text="Not moving").wait_for()
    page.keyboard.down("ArrowLeft")
    until(page, f"{EGO}.yaw > 1")
    page.keyboard.up("ArrowLeft")
    assert math.hypot(pose(page)["x"], pose(page)["y"]) < 0.01


def test_a_car_is_driven_round_a_corner_and_stops_whenever_the_hand_is_gone(serve, show, tmp_path):
    """Its own timeout is long, so only the page can have stopped it."""
    run = serve("run", FREE_CAR, "--record", "bag")
    page = show(run.url, SMALL)
    page.locator("#vehicles", has_text="Not moving: no longitudinal command yet").wait_for()
    page.keyboard.down("ArrowUp")
    until(page, f"{EGO}.x > 1")
    page.keyboard.down("ArrowLeft")
    until(page, f"{EGO}.yaw > Math.PI / 2")
    page.keyboard.up("ArrowLeft")
    assert pose(page)["y"] > 0.3 and pose(page)["speed"] > 1
    page.keyboard.up("ArrowUp")
    until(page, f"Math.abs({EGO}.speed) < 0.01")
    page.keyboard.down("s")
    until(page, f"{EGO}.speed < -0.3")
    page.evaluate("dispatchEvent(new Event('blur'))")
    until(page, f"Math.abs({EGO}.speed) < 0.01")
    page.evaluate("dispatchEvent(new Event('focus'))")
    page.evaluate(GAMEPAD)
    page.evaluate("gamepad.buttons[7].value = 1")
    until(page, f"{EGO}.speed > 0.5")
    page.evaluate("gamepad.buttons[7].value = 0")
    until(page, f"Math.abs({EGO}.speed) < 0.01")
    page.keyboard.down("w")
    until(page, f"{EGO}.speed > 1")
    page.close()
    watcher = run.connect()
    watcher.until(lambda _: abs(watcher.poses["ego"]["speed"]) < 0.01)
    result = run.stop()
    assert result["passed"] and result["touched"] and deeds(result) == ["drove ego"]
    assert resimulates(tmp_path / "bag") and recorded(tmp_path / "bag", "/ego/cmd/actuators")


def test_a_slider_changes_the_response_and_all_that_is_done_is_in_the_bag(serve, show, tmp_path):
    run = serve("run", one_car({"model": "cart"}, duration_s=3000), "--record", "bag")
    page = show(run.url, LAPTOP)
    page.locator("#vehicles", has_text="nothing drives its wheels").wait_for()

    def steer(key, angle):
        page.keyboard.down(key)
        line = (
            "[...view.run.charts.values()].find(c => c.title == 'Steering').lines.get('realised')"
        )
        until(page, f"{line}.v.at(-1) / {angle} > 1")
        page.keyboard.up(key)

    steer("a", 0.2)
    page.locator("summary", has_text="Settings").click()
    page.get_by_role("slider", name="actuator.steer.dead_time_s").fill("0.4")
    until(page, "page.tables.changed['vehicles.ego.actuator.steer.dead_time_s'] == 0.4")
    steer("d", -0.2)
    page.locator("#play").click()
    page.locator("#outcome", has_text="paused").wait_for()
    paused = clock(page)
    page.locator("#step").click()
    page.locator("#clock", has_text=f"{paused + 0.01:.2f} s").wait_for()
    chart(page, "Steering").locator(".plot canvas").press("Shift+ArrowLeft")
    read_at, reading = clock(page), legend(page, "Steering")
    assert read_at == pytest.approx(paused - 0.09)
    page.locator("summary", has_text="Faults").click()
    page.locator("#fault-type").select_option("sensor_outage")
    page.locator("#fault-part").select_option("gnss_pos")
    page.locator("#fault-on").click()
    page.locator("#active", has_text="ego sensor_outage gnss_pos").wait_for()
    page.mouse.move(*on_map(page, 0.5, 0))
    page.mouse.down()
    page.mouse.move(*on_map(page, 3.5, 2), steps=2)
    page.mouse.up()
    page.locator("#play").click()
    until(page, f"{EGO}.y > 1")
    assert (pose(page)["x"], pose(page)["y"]) == pytest.approx((3, 2), abs=0.1)
    page.locator("#active button", has_text="Switch off").click()
    page.locator("#active").wait_for(state="hidden")
    page.locator("#reset").click()
    until(page, f"Math.abs({EGO}.y) < 0.01")
    assert page.locator("#touched").is_visible() and not is_too_wide(page)
    result, bag = run.stop(), tmp_path / "bag"
    page.locator("#outcome", has_text="ended").wait_for()

    assert "set vehicles.ego.actuator.steer.dead_time_s" in deeds(result)
    demands, angles = (
        [joints.positions()["steer"] for joints in recorded(bag, f"/ego/truth/{name}")]
        for name in ("demand", "actuators")
    )

    def ticks_late(angle):
        late, early = ([v / angle > 1 for v in line].index(True) for line in (angles, demands))
        return late - early

    assert (ticks_late(0.1), ticks_late(-0.1)) == (0, 40)
    for label, line in (("realised", angles), ("demanded", demands)):
        assert float(reading[label]) == float(f"{line[round(100 * read_at)]:.4g}")
    assert not all(fix.valid for fix in recorded(bag, "/ego/gnss/fix"))
    assert resimulates(bag)


def test_the_arrow_keys_drive_again_once_a_control_has_been_set(serve, show):
    board = {"hardware": {"mode": "actuator", "channels": ["steer"]}, "start": {"y": 20}}
    run = serve("run", {"vehicles": {"ego": {"model": "f1tenth"}, "wired": board}})
    page = show(run.url, SMALL)
    page.locator("#top-speed").fill("1")
    page.keyboard.press("Enter")
    chart(page, "Speed").locator(".plot canvas").click()
    page.locator("#advice", has_text="The map is held").wait_for()
    page.locator("summary", has_text="Settings").click()
    page.get_by_role("slider", name="world.mu").click()
    friction = page.get_by_role("slider", name="world.mu").input_value()
    page.keyboard.down("ArrowUp")
    until(page, f"Math.abs({EGO}.speed - 1) < 0.05")
    assert page.get_by_role("slider", name="world.mu").input_value() == friction
    assert pose(page)["speed"] > 0.5  # so the map follows the run again
    page.locator("#pace").focus()  # an open list would hide the lifting of the key
    until(page, f"Math.abs({EGO}.speed) < 0.01")
    page.locator("#subject").select_option("wired")
    assert page.locator("#fault-part option").all_text_contents() == ["throttle", "brake"]
    assert page.locator("#fault-unit").text_content() == "s"
    page.locator("#subject").select_option("ego")
    assert page.locator("#top-speed").input_value() == "1"
    run.process.kill()
    page.locator("#outcome", has_text="disconnected").wait_for()


def test_a_phone_sets_a_formations_goal_and_names_stay_text(serve, show):
    words = "<img src=x onerror=alert(1)></script>"
    scenario = {
        "vehicles": {"a": {}, "constructor": {"start": {"x": -12}}},
        "formations": {"main": {"members": ["a", "constructor"], "shape": "column"}},
        "checks": [{"type": "speed", "max": 0.5, "vehicle": "a", "name": words}],
        "control_dt": 0.05,
    }
    run = serve("run", scenario)
    page = show(run.url, PHONE)
    page.locator("#vehicles", has_text="the formation main:").wait_for()
    assert "commanded by the formation main" in page.locator("#advice").inner_text()
    assert page.locator("#checks tr").first.inner_text().split("\n")[:2] == ["met", words]
    page.locator("#goal").tap()
    page.touchscreen.tap(*on_map(page, 18, 3))
    page.locator("#achieved", has_text="the run is over").wait_for()
    run.wait_for("The page stays open")
    result = run.stop()
    assert deeds(result) == ["gave main a goal"]
    assert result["checks"][-1]["name"] == "main arrival" and result["checks"][-1]["passed"]
    page.locator("#outcome", has_text="failed").wait_for()
    assert page.locator("img").count() == 0 and not is_too_wide(page)
    assert math.dist((pose(page)["x"], pose(page)["y"]), (18, 3)) < 2


def test_both_pages_work_in_firefox(serve, missing, tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        missing("Firefox is not installed")
    checks = [{"type": "speed", "min": 1}]
    run_scenario(one_car(checks=checks), duration=0.5, report=tmp_path / "a.html")
    run = serve("run", FREE_CAR)
    with contextlib.closing(Firefox(program, tmp_path / "profile")) as firefox:
        firefox.open((tmp_path / "a.html").as_uri())
        firefox.until("byId('pose').textContent.startsWith('ego:')")
        firefox.until("!document.querySelector('#charts canvas').focus()")
        firefox.key("keyDown", RIGHT_ARROW)
        firefox.key("keyUp", RIGHT_ARROW)
        firefox.until("byId('clock').textContent == '0.01 s'")
        firefox.open(run.url)
        firefox.until("byId('advice').textContent.startsWith('Drive ego')")
        firefox.key("keyDown", "w")
        firefox.until(f"{EGO}.x > 0.5")
        firefox.key("keyUp", "w")
        firefox.until("byId('vehicles').textContent.includes('Not moving')")
        assert firefox.errors == []
