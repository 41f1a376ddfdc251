"""What the live page's server allows and refuses, under `run`, `up` and `replay`."""

import contextlib
import http.client
import json
import os
import socket
import time
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
import websocket
from helpers import PATIENT, Sim, one_car, vdsim
from live_runs import PATIENCE_S, Client, deeds, resimulates
from pages import recorded

from vdsim_ros.analysis.runs import run_scenario
from vdsim_ros.bags.metadata import add_error
from vdsim_ros.bags.playback import Playback
from vdsim_ros.bags.reader import Bag
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.topics import ACTIONS
from vdsim_ros.scenario.loading import load_scenario
from vdsim_ros.view.live import viewer
from vdsim_ros.view.live.address import launch_address, parse_address
from vdsim_ros.view.live.driving import Hand
from vdsim_ros.view.live.replaying import ViewedReplay
from vdsim_ros.view.live.requests import page_topics
from vdsim_ros.view.live.rolling import KEPT_S, RollingCanvas

DRIVE = {"vehicle": "ego", "forward": 1, "turn": 0, "speed": 5}
FRICTION = {"type": "friction", "value": 0.3}


@pytest.fixture
def rclpy():
    if not os.environ.get("CI"):
        pytest.importorskip("rclpy", reason="rclpy is not installed")


def idle_host():
    """The controls of a run that never advances."""
    reasons = dict.fromkeys(("fixed_pace", "no_driving", "no_changes"), "")
    return SimpleNamespace(paused=False, pace=1.0, settings=list, publish=None, **reasons)


def printed_client(capsys):
    """A client of the page whose address this process has just printed."""
    address = capsys.readouterr().err.split()[-1]
    return Client(address.replace("http:", "ws:").replace("/?", "/socket?"))


def status_of(url, **headers):
    parts = urlsplit(url)
    with contextlib.closing(http.client.HTTPConnection(parts.netloc, timeout=60)) as connection:
        connection.request("GET", f"{parts.path}?{parts.query}", headers=headers)
        return connection.getresponse().status


def test_only_its_own_token_origin_and_host_are_let_in(serve):
    run = serve("run", one_car(duration_s=3000), "--junit", "gate.xml")
    own = urlsplit(run.url)
    assert own.hostname == "127.0.0.1" and status_of(run.url) == 200
    assert status_of(run.url, Host="localhost:9", Origin="http://localhost:9") == 200  # a tunnel
    for query in ("", "token=", f"{own.query}x", "token=%ff"):
        assert status_of(own._replace(query=query).geturl()) == 403
    assert status_of(run.url, Origin="http://other.example") == 403
    assert status_of(run.url, Host=f"other.example:{own.port}") == 403
    rebound = {"host": f"other.example:{own.port}", "origin": f"http://other.example:{own.port}"}
    origins = ("http://other.example", "null", f"http://127.0.0.1:{own.port + 1}")
    for url, options in [
        (run.socket_url.partition("?")[0], {}),
        (run.socket_url, rebound),
        *((run.socket_url, {"origin": origin}) for origin in origins),
    ]:
        with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
            websocket.create_connection(url, 60, http_no_proxy=["*"], **options)
    result = run.stop()
    assert "touched" not in result and "cut short" in result["error"]
    assert run.log.count(own.query) == 1


def test_a_page_cannot_arm_aim_or_take_a_car_from_its_commander(serve):
    client = serve("run", "convoy", "--set", "control_dt=0.02").connect()
    client.until(lambda seen: seen["links"][0]["state"] == "armed")
    client.ask("disarm", vehicle="lead", on=False, data=True)
    client.until(lambda seen: seen["links"][0]["state"] == "disarmed")
    aimed = {"type": "actuator_stuck", "vehicle": "left", "channel": "azimuth"}
    for action, details in [
        ("arm", {"vehicle": "lead"}),
        ("publish", {"topic": "left/fire_control/trigger"}),
        ("set", {"key": "vehicles.left.actuator.azimuth.gain", "value": 0}),
        ("set", {"key": "vehicles.lead.hardware.port", "value": 0}),
        ("set", {"key": "extra_faults", "value": 0}),
        ("fault", {"fault": aimed, "on": True}),
        ("move", {"vehicle": ["lead"]}),
    ]:
        assert "cannot ask" in client.refusal(action, **details)
    assert "by the formation main" in client.refusal("drive", **DRIVE | {"vehicle": "lead"})
    assert "must be a number" in client.refusal("goal", formation="main", x=float("nan"), y=0)
    assert "world.mu: must be" in client.refusal("set", key="world.mu", value=99)
    client.socket.send("{")
    cut = {"type": "link_cut", "vehicle": "lead"}
    for action, details in [
        ("fault", {"fault": cut, "on": True}),
        ("fault", {"fault": cut, "on": False}),
        ("pause", {"on": True}),
        ("pause", {"on": False}),
        ("reset", {}),
    ]:
        client.ask(action, **details)
    client.until(lambda seen: any("reset" in event["text"] for event in seen["events"]))
    reset = client.seen["now"]
    client.until(lambda seen: seen["now"] > reset + 1.5)
    assert client.seen["links"][0]["state"] != "armed"
    published = {topic.name for topic in page_topics(load_scenario("convoy"))}
    poses = {f"{name}/set_pose" for name in ("lead", "left", "right")}
    assert published == {ACTIONS.name, "formations/main/goal", *poses}


def test_a_page_that_stops_reading_holds_nothing_up_and_its_car_stops(serve, tmp_path):
    car = {"commands": {"longitudinal_timeout_s": 1000}}
    run = serve("run", one_car(car, duration_s=3000), "--record", "bag")
    frozen, other = run.connect(), run.connect()
    frozen.until(lambda _: frozen.ask("drive", **DRIVE) or frozen.poses["ego"]["speed"] > 1)
    other.until(lambda seen: abs(other.poses["ego"]["speed"]) < 0.01)
    other.ask("pace", pace=16)
    stopped = other.seen["now"]
    other.until(lambda seen: seen["now"] > stopped + 3)
    run.stop()
    assert frozen.socket.recv() and len([*iter(frozen.socket.recv, "")]) <= 1  # and the last frame


def test_the_example_is_driven_and_a_setting_with_no_effect_is_named(serve):
    run = serve("run", Path(__file__).parents[2] / "examples/drive.yaml")
    client, friction = run.connect(), "vehicles.ego.actuator.steer.friction"
    client.until(lambda _: client.ask("drive", **DRIVE) or client.poses["ego"]["x"] > 1)
    client.ask("release")
    reason = client.until(lambda seen: seen["vehicles"][0]["why"])
    assert "brake" in reason and "steering" not in reason
    assert "friction is not enabled" in client.refusal("set", key=f"{friction}.Tc", value=1.1)
    client.ask("set", key=f"{friction}.enabled", value=True)
    client.ask("set", key=f"{friction}.Tc", value=1.2)
    client.seen.pop("refusal")
    client.until(lambda seen: seen["changed"].get(f"{friction}.Tc") == 1.2)
    assert "refusal" not in client.seen
    assert run.stop()["passed"]


@pytest.mark.parametrize(("slowing", "braked_s"), [(1, 4.95), (0, 2)])
def test_a_hand_that_has_let_go_brakes_only_while_that_slows_the_vehicle(slowing, braked_s):
    """Otherwise it would fight for ever with a node that drives the same vehicle."""
    sent = []
    hand = Hand(load_scenario(one_car()).vehicles["ego"], lambda _, command: sent.append(command))
    hand.hold("a tab", 1, 0, 5)
    hand.let_go()
    for tick in range(1000):
        hand.command(tick * 10**7, max(5 - slowing * tick / 100, 0))
    assert {tuple(command.positions()) for command in sent} == {("brake",)}
    assert sent[-1].stamp / 1e9 == pytest.approx(braked_s, abs=0.03)


def test_scans_are_read_only_while_a_page_takes_frames(monkeypatch, capsys):
    monkeypatch.setattr(viewer, "_ASLEEP_S", 0.2)
    setup = load_scenario(one_car({"lidars": {"scan": {}}}))
    with contextlib.closing(viewer.Viewer(setup, idle_host(), "0")) as served:

        def until(is_read):
            deadline = time.monotonic() + PATIENCE_S
            while ("ego/scan" in served.wanted) != is_read:
                assert time.monotonic() < deadline
                served.poll()
                time.sleep(0.01)

        assert "ego/scan" not in served.wanted
        client = printed_client(capsys)
        until(True)
        until(False)
        client.socket.send("next")
        until(True)
        client.socket.shutdown()


@pytest.mark.parametrize("clock", [[], ["--virtual-time"]])
def test_under_ros_a_page_acts_through_topics_and_services(serve, rclpy, tmp_path, clock):
    entry = {"interface": "f1tenth", "model": "f1tenth"}
    scenario = {"vehicles": {"ego": entry, "other": {"start": {"y": 30}}}, "control_dt": 0.02}
    run = serve("up", scenario, "--record", "bag", "--namespace", "team", *clock)
    client = run.connect()
    client.until(lambda seen: "no longitudinal command" in str(seen["vehicles"]))
    client.until(lambda _: client.ask("drive", **DRIVE) or client.poses["ego"]["speed"] > 1)
    client.ask("release")
    client.until(lambda seen: abs(client.poses["ego"]["speed"]) < 0.01 and seen["seen"])
    client.ask("watch", vehicle="other")
    client.until(
        lambda seen: "Wheels other" in [f"{c['section']} {c['subject']}" for c in seen["charts"]]
    )
    assert "pause first" in client.refusal("step")
    assert "world.mu: must be" in client.refusal("set", key="world.mu", value=99)
    client.ask("pause", on=True)
    client.until(lambda seen: seen["paused"])
    began = time.monotonic()
    client.until(lambda seen: time.monotonic() > began + 1)
    paused = client.seen["now"]
    client.ask("step")
    client.until(lambda seen: seen["now"] > paused)
    assert client.seen["now"] == pytest.approx(paused + 0.02) and client.seen["paused"]
    client.ask("set", key="vehicles.ego.actuator.steer.stuck", value=True)
    client.ask("fault", fault=FRICTION, on=True)
    client.ask("move", vehicle="ego", x=5, y=6, yaw=1)
    client.ask("pause", on=False)
    client.ask("pace", pace=2)
    client.until(lambda seen: seen["pace"] == 2 and seen["faults"] and client.poses["ego"]["y"] > 5)
    client.ask("reset")
    client.until(lambda _: abs(client.poses["ego"]["y"]) < 0.01)
    result = run.stop()
    assert result["passed"] and deeds(result)[:3] == ["drove ego", "paused", "stepped"]
    changes = [json.loads(text.data) for text in recorded(tmp_path / "bag", "/team/plant/changes")]
    assert len(changes) == 3 and resimulates(tmp_path / "bag")
    assert recorded(tmp_path / "bag", "/team/view/actions")[-1].data == "reset"


def test_while_a_real_port_is_armed_a_page_can_only_disarm(serve, rclpy):
    from vdsim_ros.link.emulator.pty_device import PtyDevice
    from vdsim_ros.run.parts import make_parts

    scenario = one_car({"hardware": {"mode": "actuator", "channels": ["steer"], **PATIENT}})
    (bridge,), _ = make_parts(load_scenario(scenario), real_time=True, endless=True)
    with contextlib.closing(PtyDevice(bridge.protocol.emulate())) as board:
        client = serve("up", scenario, "--port", board.path, "--arm").connect()
        client.until(lambda seen: seen["links"][0]["state"] == "armed")
        for action, details in [
            ("drive", DRIVE),
            ("pause", {"on": True}),
            ("step", {}),
            ("reset", {}),
            ("pace", {"pace": 2}),
            ("set", {"key": "world.mu", "value": 0.5}),
            ("fault", {"fault": FRICTION, "on": True}),
            ("move", {"vehicle": "ego", "x": 1, "y": 1, "yaw": 0}),
        ]:
            assert "read-only" in client.refusal(action, **details)
        assert not client.seen["touched"]
        client.ask("disarm", vehicle="ego")
        client.until(lambda seen: not seen["lock"])
        assert "keeps real time" in client.refusal("pace", pace=2)
        client.ask("reset")
        client.until(lambda seen: any("reset" in event["text"] for event in seen["events"]))
        reset = client.seen["now"]
        client.until(lambda seen: seen["now"] > reset + 1)
        assert client.seen["links"][0]["state"] == "disarmed"


def test_lockstep_does_not_wait_for_the_view(serve, rclpy):
    scenario = one_car({"driver": {"path": "circle_40m"}}, duration_s=1)
    result = serve("up", scenario, "--lockstep").result()
    assert result["passed"] and "touched" not in result


def test_a_replay_is_shown_paused_and_rewound_but_never_changed(serve, rclpy, tmp_path):
    checks = [{"type": "speed", "min": 1}]
    scenario = one_car({"start": {"speed": 5}}, checks=checks, control_dt=0.05)
    run_scenario(scenario, duration=20, record=tmp_path / "bag")
    run = serve("replay", "bag")
    client = run.connect()
    client.until(lambda seen: seen["now"] > 0.5)
    client.ask("pause", on=True)
    client.until(lambda seen: seen["paused"])
    truth = recorded(tmp_path / "bag", "/ego/truth/odom")[round(client.seen["now"] / 0.05)]
    assert client.poses["ego"]["x"] == truth.xy[0]
    for action, details in [
        ("drive", DRIVE),
        ("move", {"vehicle": "ego", "x": 1, "y": 1, "yaw": 0}),
        ("fault", {"fault": FRICTION, "on": True}),
    ]:
        assert "This is a replay" in client.refusal(action, **details)
    client.ask("reset")
    client.until(lambda seen: seen["now"] == 0)
    client.ask("pace", pace=1000)
    client.ask("pause", on=False)
    client.until(lambda seen: seen["judged"])
    assert not client.seen["checks"][0]["passed"]
    run.wait_for("The page stays open")
    client.ask("pace", pace=1)
    client.ask("reset")
    client.until(lambda seen: seen["now"] < 10 and not seen["judged"])
    client.ask("pace", pace=1000)
    client.until(lambda seen: seen["judged"])
    client.socket.close()
    assert run.result()["messages"] > 800


def test_a_replay_fails_if_its_run_failed_after_its_verdicts(tmp_path, capsys):
    parked = one_car({"commands": {"await_node": False}}, checks=[{"type": "speed"}])
    run_scenario(parked, duration=1, record=tmp_path / "bag")
    add_error(tmp_path / "bag/metadata.yaml", "the plant froze")
    playback = Playback(Bag(tmp_path / "bag"))
    with contextlib.closing(ViewedReplay(playback, "0", 2, lambda: False)) as replay:
        client = printed_client(capsys)
        assert list(replay.conduct(playback.messages()))
    *_, last = map(json.loads, iter(client.socket.recv, ""))
    client.socket.shutdown()
    assert [c["message"] for c in last["checks"] if not c["passed"]] == ["the plant froze"]


def test_a_bad_or_taken_address_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        _, port = taken.getsockname()
        done = vdsim("run", "demo", "--view", port)
    assert done.returncode == 2 and f"127.0.0.1:{port}: Address already in use" in done.stderr
    assert "put --view after the scenario" in vdsim("run", "--view", "demo").stderr
    assert [launch_address(word) for word in ("false", "True", "8080")] == ["", "0", "8080"]
    with pytest.raises(InputError, match="PORT or HOST:PORT"):
        launch_address("65536")
    everywhere = parse_address("0.0.0.0:80")
    assert everywhere.answers_to("192.0.2.1") and everywhere.answers_to(
        socket.gethostname().lower()
    )
    assert not everywhere.answers_to("other.example")
    assert not parse_address("[::1]:80").answers_to("192.0.2.1")


def test_extra_faults_act_at_once_or_are_refused_whole():
    sim = Sim(one_car())
    sim.plant.change({"extra_faults": "[{type: actuator_stuck, channel: steer}]"})
    assert sim.drive(0.1, steer=0.2).steer == 0
    for bad in (
        "[{type: link_cut}]",
        "{a: 1}",
        "[",
        "[{type: actuator_delay, channel: steer, value: 900}]",
        3,
    ):
        with pytest.raises(InputError):
            sim.plant.change({"world.mu": 0.5, "extra_faults": bad})
    assert len(sim.plant.faults) == 1 and sim.plant.simulation.world.road.mu == 1
    sim.plant.change({"extra_faults": ""})
    assert sim.drive(0.1, steer=0.2).steer == pytest.approx(0.2)


def test_the_live_canvas_keeps_only_its_last_minute():
    canvas, marks = RollingCanvas(), {}
    for tick in range(30_000):
        canvas.place("vehicle", "ego", tick / 100, 0, 0, 0, 0)
    (track,) = canvas.tracks_since(marks)
    assert KEPT_S <= len(track["rows"]) * 3 / 4 / 40 / 100 < KEPT_S + 6
    assert canvas.tracks_since(marks) == []


def test_each_page_gets_each_state_once():
    canvas, early, late = RollingCanvas(), {}, {}
    for x in range(5):
        canvas.set_state("goal main", 1.0, x=x)
        assert canvas.states_since(early) == {"goal main": [{"t": 1.0, "x": x}]}
    assert len(canvas.states_since(late)["goal main"]) == 5
