"""What a link can carry, and what a description must satisfy whatever its protocol."""

import contextlib
import json
import os
import re
import subprocess
import sys
import time
from math import cos, radians, sin

import pytest
import serial
from helpers import Sim, one_car, vdsim, write_scenario
from link_bench import make_bridge, on, until
from link_boards import Wired, board_on_terminal
from link_descriptions import HARDWARE

from vdsim_ros.control import orders
from vdsim_ros.core.errors import InputError, RunError, SettingError
from vdsim_ros.core.settings import load
from vdsim_ros.core.values import Odometry
from vdsim_ros.link import signals
from vdsim_ros.link.settings import HardwareSettings
from vdsim_ros.link.transports.pty_port import PtyPort
from vdsim_ros.scenario.ineffective import why_ineffective
from vdsim_ros.scenario.loading import load_bundle, load_scenario

LAYOUT = load_scenario(one_car()).vehicles["ego"].layout
TEXT = {
    "protocol": "text",
    "mode": "controller",
    "send": {"state": {"line": "S,{speed:.2f},{yaw_rate:.3f}", "period_s": 0.02}},
    "receive": {"command": {"line": "C,{steer},{throttle}"}},
}
FIRE_CONTROL = "trigger|permit|fire|shot|gun|turret|azimuth|elevation|barrel|wind|lidar|scan|cone"


def lines(names):
    return {"line": " ".join(f"{{{name}}}" for name in names)}


@pytest.mark.parametrize("mode", ["actuator", "controller"])
def test_nothing_of_fire_control_is_in_the_list_or_is_read_by_a_bridge(mode):
    settings = load(HardwareSettings, {"mode": mode, "channels": ["steer", "azimuth", "elevation"]})
    names = [*signals.outgoing(settings, LAYOUT), *signals.incoming(settings, LAYOUT)]
    assert not [name for name in names if re.search(FIRE_CONTROL, name)]
    assert {name for name in names if "target" in name} <= {"target_speed", "target_heading"}
    own = {**HARDWARE["class"], "mode": mode, "port": "/dev/x"}
    bridge = make_bridge(**own, real_time=True)
    assert not [
        t for t in (*bridge.inputs, *bridge.outputs) if re.search(f"{FIRE_CONTROL}|target", t.name)
    ]


@pytest.mark.parametrize("name", ["trigger", "permit", "azimuth", "elevation", "target"])
def test_no_description_or_class_can_carry_anything_of_fire_control(name):
    for key in ("send", "receive"):
        with pytest.raises(SettingError, match="is not a signal that can go here"):
            Wired({**TEXT, key: {"message": lines([name])}})
    with pytest.raises(SettingError, match="channels"):
        Wired({**HARDWARE["text"], "channels": [name]})
    link = Wired({**HARDWARE["class"], "mode": "controller"})
    with pytest.raises(InputError, match="cannot be received"):
        link.protocol._link.deliver({name: 1})


def test_every_command_can_be_received():
    known = signals.incoming(load(HardwareSettings, TEXT), LAYOUT)
    assert set(known) == {*orders.NAMES, *orders.torque_names(LAYOUT.wheel_joints), "time"}


def test_every_measured_signal_agrees_with_the_truth_on_a_circle():
    names = list(signals.outgoing(load(HardwareSettings, TEXT), LAYOUT))
    hardware = {**TEXT, "baud": 1_000_000, "send": {"all": lines(names)}}
    hardware["receive"] = {"command": lines(["steer", "speed"])}
    origin = {"latitude": 48.0, "longitude": 11.0, "altitude": 500.0}
    car = {"driver": {"path": "circle_40m", "speed": 8}, "hardware": hardware}
    sim = Sim(one_car(car, world={"origin": origin}))
    truth = sim.drive(12)
    sim.runner.answer()
    got = sim.runner.parts[0]._memory.device._signals
    radius, heading = LAYOUT.corners[0].wheel.radius, got["heading"]

    expected = {
        "time": 12,
        "speed": truth.vx,
        "target_speed": 8,
        "yaw_rate": truth.yaw_rate,
        "gyro_z": truth.yaw_rate,
        "accel_y": truth.vx * truth.yaw_rate,
        "accel_z": 9.81,
        "steer": LAYOUT.wheelbase * truth.yaw_rate / truth.vx,
        "rear_left_speed": truth.vx - LAYOUT.corners[2].y * truth.yaw_rate,
        "rear_left_wheel": got["rear_left_speed"] / radius,
        "velocity_east": truth.vx * cos(heading),
        "velocity_north": truth.vx * sin(heading),
        "gnss_valid": 1,
    }
    assert set(got) == set(names)
    assert {name: got[name] for name in expected} == pytest.approx(expected, rel=0.03, abs=0.3)
    assert got["steer"] == pytest.approx(expected["steer"], abs=0.01)
    north, east = (
        (got["latitude"] - 48) * 111_200,
        (got["longitude"] - 11) * 111_500 * cos(radians(48)),
    )
    assert (east, north, got["altitude"]) == pytest.approx((got["x"], got["y"], 500), abs=2)


@pytest.mark.parametrize(
    "names",
    [
        ["steer", "throttle"],
        ["curvature", "accel"],
        ["yaw_rate", "speed", "gear", "handbrake"],
        ["steer", "force"],
        ["steer", "drive_torque", "brake_torque"],
        ["steer", "rear_left_wheel", "rear_right_wheel", "front_left_brake"],
        ["throttle", "brake"],
    ],
    ids="-".join,
)
def test_the_emulated_controller_drives_with_any_kind_of_command(names):
    sim = Sim(
        one_car(
            {"hardware": {**TEXT, "receive": {"command": lines(names)}}},
            duration_s=6,
            checks=[{"type": "link"}],
        )
    )
    assert sim.run().passed and sim.truth().vx == pytest.approx(5, abs=0.6)


@pytest.mark.parametrize("name", ["text", "binary", "can"])
def test_a_described_actuator_is_in_the_loop_and_its_silence_fails_the_run(name):
    def run(**faults):
        hardware = {**HARDWARE[name], "device": {"faults": faults}}
        car = {"driver": {"path": "straight", "speed": 5}, "hardware": hardware}
        sim = Sim(one_car(car, duration_s=6))
        return sim.run().passed, round(sim.truth().vx)

    assert run() == (True, 5)
    assert run(jam=True)[1] == 0
    assert run(silent=True, start_s=3) == (False, 0)


def test_a_try_on_the_emulated_board_names_what_does_not_fit_and_a_missing_safe_message(caplog):
    send = {"demand": {"line": "T,{throttle:02X}", "signals": {"throttle": {"scale": 1000}}}}
    hardware = {**HARDWARE["text"], "send": send, "safe": {}}
    Sim(one_car({"hardware": hardware})).drive(1, steer=0, throttle=0.5)
    assert sorted(message.split(": ", 1)[1] for message in caplog.messages) == [
        "hardware.safe is empty: on a real port, an actuator needs a safe message, to be sent on every stop",
        "hardware.send.demand: throttle needs 500 in its field, and is sent as 255",
    ]


def test_one_value_out_of_range_fails_a_run_even_though_the_emulated_board_arms_again(caplog):
    sim = Sim(one_car({"hardware": TEXT}, duration_s=2))
    sim.drive(1)
    sim.runner.parts[0]._memory.device._unsent = b"C,nan,0\n"
    assert not sim.run().passed and "steer must be from" in caplog.text


ACTUATOR = HARDWARE["text"]


@pytest.mark.parametrize(
    ("hardware", "problem"),
    [
        ({**TEXT, "protocol": "txt"}, "protocol: must be one of vdsim, text"),
        ({**TEXT, "protocol": "vdsim"}, "send: needs `protocol` to be text"),
        ({**TEXT, "protocol": {"class": "x"}}, "protocol: must have the form"),
        ({**TEXT, "dbc": "x.dbc"}, "dbc: needs `protocol: can`"),
        ({**TEXT, "port": "can:virtual:x"}, "port: needs `protocol: can`"),
        ({**TEXT, "port": "pty:"}, "must be pty:PATH"),
        ({**TEXT, "protocol": "can"}, "dbc: is required"),
        ({**TEXT, "bitrate": 250000}, "bitrate: is only for CAN"),
        ({**TEXT, "vesc": {"voltage": 7}}, "vesc: needs `protocol: vesc`"),
        ({"protocol": "vesc"}, "mode: must be `controller`"),
        ({**TEXT, "device": {"faults": {"stop_input": True}}}, "is only for protocol vdsim"),
        ({**TEXT, "receive": {}}, "receive: needs a message that the board must keep sending"),
        ({**TEXT, "receive": {"a": {"line": "OK"}}}, "receive: must carry a command"),
        ({**TEXT, "receive": {"a": lines(["speed", "brake"])}}, "another longitudinal command"),
        ({**TEXT, "receive": {"a": lines(["steer", "steer"])}}, "two fields for one signal"),
        ({**TEXT, "receive": {"a": {"line": "{steer}{speed}"}}}, "needs a separator"),
        ({**TEXT, "receive": {"a": {**lines(["steer"]), "period_s": 1}}}, "no effect in `receive`"),
        (
            {**TEXT, "receive": {"a": {**lines(["steer"]), "reply_to": "stat"}}},
            "did you mean 'state'",
        ),
        ({**TEXT, "send": {"a": {"line": "x", "period_s": 0.001}}}, "must be at least control_dt"),
        (
            {**TEXT, "send": {"a": {"line": "x", "reply_to": "b"}}},
            "must name a message in `receive`",
        ),
        (
            {**TEXT, "send": {"a": {"line": "x", "signals": {"y": 1}}}},
            "signals.y: is not in the line",
        ),
        (
            {
                **TEXT,
                "send": {"a": {"line": "{y}", "signals": {"y": {"constant": 1, "unit": "m"}}}},
            },
            "no effect on a constant",
        ),
        (
            {**TEXT, "send": {"a": {"line": "{x}", "signals": {"x": {"scale": 0}}}}},
            "must not be zero",
        ),
        ({**TEXT, "send": {"a": lines(["target_speed"])}}, "needs a driver with a path"),
        ({**ACTUATOR, "channels": ["throttle", "brake"]}, "send: must carry the setpoint of brake"),
        (
            {**ACTUATOR, "safe": {"a": lines(["throttle"])}},
            "safe.a.line: .* this message takes none",
        ),
        (
            {**ACTUATOR, "send": {"a": {**lines(["throttle"]), "poll": True}}},
            "poll: cannot be given",
        ),
        (HARDWARE["class"], "no emulated board speaks your protocol"),
    ],
)
def test_a_link_that_cannot_work_or_has_a_setting_without_effect_is_refused(hardware, problem):
    with pytest.raises(SettingError, match=problem):
        make_bridge(**hardware)


class Faulty:
    """Works until `broken` is set."""

    broken = False

    def tick(self, link):
        if Faulty.broken:
            sys.exit(0)

    def receive(self, link, data):
        link.deliver({"throttle": 0.0})

    def safe(self, link):
        link.send(b"STOP" * (1 // (not Faulty.broken)))


def test_a_class_that_raises_fails_the_link_and_its_safe_message_still_goes_out(monkeypatch):
    link = Wired({**HARDWARE["class"], "protocol": {"class": f"{__name__}:Faulty"}}).run(0.001)
    link.hear(b"x")
    assert link.host.armed
    monkeypatch.setattr(Faulty, "broken", True)
    assert link.run(0.02).written == [b"STOP"]
    assert link.host.failed and "Faulty.tick: SystemExit" in link.message


def test_check_runs_no_class_and_lists_it(tmp_path):
    (tmp_path / "mine.py").write_text("open('ran', 'w')")
    hardware = {"protocol": {"class": "mine:Mine"}, "port": "pty:board"}
    done = vdsim("check", write_scenario(tmp_path, one_car({"hardware": hardware})), cwd=tmp_path)
    assert "mine:Mine" in done.stdout and "pty:board" in done.stdout
    assert not (tmp_path / "ran").exists() and not (tmp_path / "board").is_symlink()


@pytest.mark.parametrize(
    "hardware", [HARDWARE["class"], {**HARDWARE["can"], "dbc": "gone.dbc"}, {}]
)
def test_a_recorded_scenario_opens_without_its_class_its_dbc_or_its_ports_log(hardware):
    content = json.loads(load_scenario(one_car({"hardware": hardware})).bundle())
    if not hardware:
        content["scenario"]["vehicles"]["ego"]["hardware"]["port"] = "spy:///dev/x?file=log.txt"
    setup = load_bundle(json.dumps(content), "bag")
    assert setup.scenario.vehicles["ego"].hardware and not setup.code


def test_a_drivers_speed_that_no_message_carries_is_named():
    car = {"driver": {"path": "straight", "speed": 5}, "hardware": {**TEXT, "port": "/dev/x"}}
    assert "target_speed" in why_ineffective(
        load_scenario(one_car(car)).scenario, "vehicles.ego.driver.speed"
    )


def test_a_scenario_without_a_foreign_link_imports_none_of_its_libraries():
    program = "import sys, helpers; helpers.Sim('demo'); print(*sys.modules)"
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    modules = subprocess.check_output([sys.executable, "-c", program], env=env, text=True).split()
    assert not {"can", "cantools", "crccheck", "serial", "vdsim_ros.link.protocols.foreign"} & set(
        modules
    )


def test_programs_come_and_go_on_a_pty_which_is_then_removed(tmp_path):
    path, commands = tmp_path / "car", []

    def step():
        now = time.monotonic_ns()
        bridge.receive("ego/odom", Odometry(now, (0, 0, 0), linear=(3.0, 0, 0)))
        commands.extend(on("ego/cmd/actuators", bridge.step(now)))

    options = {"port": f"pty:{path}", "feedback_timeout_s": 5, "pause_timeout_s": 5}
    with contextlib.closing(make_bridge(**TEXT, **options, real_time=True, arm=True)) as bridge:
        bridge.open()
        with pytest.raises(RunError, match="the port is busy"):
            PtyPort(str(path))
        for throttle in (0.25, 0.5):
            with serial.Serial(str(path), timeout=0.01) as program:
                until(lambda: program.readline() == b"S,3.00,0.000\n", each=step)
                commands.clear()
                while not any(one.position[1] == throttle for one in commands):
                    program.write(b"C,0,%f\n" % throttle)
                    step()
    assert not path.is_symlink()


def test_a_pty_keeps_only_the_newest_bytes_and_replaces_no_file(tmp_path):
    path = tmp_path / "car"
    with contextlib.closing(PtyPort(str(path))) as port:
        for count in range(3000):
            port.write(b"%09d\n" % count)
            time.sleep(0 if count % 20 else 0.001)
        with open(os.open(path, os.O_RDONLY | os.O_NOCTTY), "rb", buffering=0) as program:
            assert int(program.read(10)) > 2000
    path.write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        PtyPort(str(path))
    assert path.read_text() == "mine"
    path.unlink()
    path.symlink_to(tmp_path / "unmounted")
    with pytest.raises(InputError, match="exists already"):
        PtyPort(str(path))


def test_a_program_that_stalls_amid_a_message_on_a_pty_gets_only_whole_ones(tmp_path):
    path = tmp_path / "car"
    with contextlib.closing(PtyPort(str(path))) as port, serial.Serial(str(path)) as program:
        port.write(b"the first\n")
        assert program.read(4) == b"the "
        for count in range(1000):
            port.write(b"%09d\n" % count)
            time.sleep(0 if count % 20 else 0.001)
        assert program.readline() == b"first\n" and int(program.read(10)) > 500


def test_a_pty_takes_the_place_of_one_that_a_killed_bridge_left(tmp_path):
    master, terminal = os.openpty()
    (path := tmp_path / "car").symlink_to(os.ttyname(terminal))
    os.close(master)
    os.close(terminal)
    time.sleep(0.05)  # a file's time has steps of a few milliseconds
    somebody_elses = os.openpty()
    with contextlib.closing(PtyPort(str(path))):
        assert os.readlink(path) != os.ttyname(somebody_elses[1])
    for descriptor in somebody_elses:
        os.close(descriptor)


@pytest.mark.parametrize("name", ["binary", "can", "class"])
def test_link_shows_a_board_decoded_and_sends_it_nothing(name, tmp_path):
    scenario = write_scenario(
        tmp_path, one_car({"hardware": {**HARDWARE[name], "feedback_timeout_s": 5}})
    )
    with board_on_terminal(name) as served:
        (servo,), heard = served.board.servos, []
        servo.command(0.25, 0)
        served.board._execute = lambda *message: heard.append(message)
        port = f"can:slcan:{served.path}" if name == "can" else served.path
        env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        done = vdsim("link", scenario, "--port", port, "--duration", 1, env=env)
    assert done.returncode == 0 and not heard
    assert re.search(r" Hz +\d+ in all  throttle = 0.25, time = [\d.]+ s", done.stdout)


def test_link_shows_what_a_description_does_not_match_and_fails(tmp_path):
    scenario = write_scenario(tmp_path, one_car({"hardware": TEXT}))
    with board_on_terminal("text") as served:
        done = vdsim("link", scenario, "--port", served.path, "--duration", 1)
    assert done.returncode == 1 and "never heard" in done.stdout
    assert "last not understood: '$P,0.0000," in done.stdout
    assert "--arm is only for" in vdsim("link", scenario, "--arm").stderr
