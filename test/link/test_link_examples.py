"""The worked examples: a plain sketch, an ODrive, and the Formula Student AI car."""

import contextlib
import io
import itertools
import math
import re
import shutil
import struct
import sys
from pathlib import Path

import can
import cantools
import pytest
import yaml
from helpers import Sim
from link_boards import Wired
from link_rigs import run, sketch, uno_on_pty
from test_link_ros import PATIENT, lap

from vdsim_ros.link.transports.can_frames import CanFrame
from vdsim_ros.scenario.loading import load_scenario

EXAMPLES = Path(__file__).parents[2] / "examples/links"
ADS_DV_DBC = "can/ADSDV_2021_VCU_AI_interface_v2.dbc"


def example(name, **changes):
    scenario = yaml.safe_load((EXAMPLES / f"{name}.yaml").read_text())
    scenario["vehicles"]["ego"]["hardware"] |= changes
    return scenario


def hardware_of(name, **changes):
    return example(name, **changes)["vehicles"]["ego"]["hardware"]


def manual_blocks(page, language):
    text = (EXAMPLES.parents[1] / "docs" / page).read_text()
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


@pytest.mark.parametrize("page", ["described_links.md", "can.md", "vesc.md"])
def test_each_scenario_in_the_manual_drives_on_the_emulated_board(page, monkeypatch):
    monkeypatch.chdir(EXAMPLES.parents[1])
    assert manual_blocks(page, "yaml")
    for block in manual_blocks(page, "yaml"):
        changes = ["duration_s=6", "vehicles.ego.hardware.port=emulated"]
        sim = Sim(yaml.safe_load(block), overrides=changes)
        assert sim.run().passed and sim.truth().vx > 4


def test_the_class_in_the_manual_speaks_json(tmp_path, monkeypatch):
    (tmp_path / "json_lines.py").write_text(*manual_blocks("own_protocol.md", "python"))
    monkeypatch.syspath_prepend(tmp_path)
    scenario = yaml.safe_load(*manual_blocks("own_protocol.md", "yaml"))
    link = Wired(scenario["vehicles"]["ego"]["hardware"])
    assert link.run(0.001).written == [b'{"speed": 0.0}\n']
    for _ in range(2):
        link.hear(b'hello\n{"cmd": {"steer": 0.1, "speed": 2}}\n')
    assert link.values[-1].signals == {"steer": 0.1, "speed": 2} and link.errors["unknown"] == 2


def test_the_plain_sketchs_description_drives_its_lap_on_the_emulated_board():
    assert Sim(EXAMPLES / "plain_lines.yaml").run().passed


def test_the_plain_sketch_drives_a_lap_through_ros_as_an_uno_binary(ros):
    assert "vdsim" not in run("avr-nm", sketch("plain"))
    scenario = lap(ros.folder, "controller")
    scenario["vehicles"]["ego"]["hardware"] = hardware_of("plain_lines", **PATIENT)
    with uno_on_pty("plain", grace_ms=0) as port:
        stack = ros.up(scenario, "--port", port, "--arm")
        assert stack.wait() == 0, stack.output + stack.log
    assert {"ego path_error", "ego arrival", "ego link"} <= {
        one["name"] for one in stack.result["checks"]
    }


def test_the_odrive_example_drives_with_its_dbc_beside_it(data, tmp_path):
    shutil.copy(data / "can/odrive-cansimple.dbc", tmp_path)
    scenario = shutil.copy(EXAMPLES / "odrive.yaml", tmp_path)
    assert (
        Sim(scenario, overrides=["duration_s=15", "checks=[{type: path_error, max: 0.5}]"])
        .run()
        .passed
    )


class Odrive:
    """Axis 0 as firmware 0.5 has it, with no DBC, and with a watchdog that has run out already.

    Any frame feeds the watchdog. An error is latched until it is cleared, and keeps the axis idle.
    """

    WATCHDOG, TIMEOUT = 0x800, 5 * 10**8

    def __init__(self, clears=True):
        self.state, self.error, self.turns, self.clears = 1, self.WATCHDOG, 0.0, clears
        self.fed_at = -self.TIMEOUT

    def exchange(self, frames, now):
        for can_id, data, *_ in frames:
            self.fed_at = now
            if can_id == 0x07:
                (self.state,) = struct.unpack_from("<I", data)
            elif can_id == 0x18 and self.clears:
                self.error = 0
            elif can_id == 0x0C and self.state == 8:
                (self.turns,) = struct.unpack_from("<f", data)
        self.error |= self.WATCHDOG * (now - self.fed_at >= self.TIMEOUT)
        self.state = 1 if self.error else self.state
        said = [CanFrame(0x09, struct.pack("<ff", self.turns, 0))] * (now % 10**7 == 0)
        return said + [CanFrame(0x01, struct.pack("<IB3x", self.error, self.state))] * (
            now % 10**8 == 0
        )


def test_an_odrive_whose_error_does_not_clear_is_never_armed_and_the_error_is_named(data):
    hardware = hardware_of("odrive", dbc=str(data / "can/odrive-cansimple.dbc"))
    link = Wired(hardware, Odrive(clears=False)).run(5.5)
    assert not link.values and not link.host.armed
    assert "arming did not clear an error: in `Axis0_Heartbeat`, Axis_Error must be" in link.message


@pytest.mark.parametrize(
    ("fault", "reason"), [("error", "Axis_Error must be"), ("state", "in_control")]
)
def test_an_odrive_is_enabled_moved_and_idled(data, fault, reason):
    drive = Odrive()
    link = Wired(
        hardware_of("odrive", dbc=str(data / "can/odrive-cansimple.dbc")), drive, arm=False
    )
    link.signals["steer"] = 0.2
    assert not link.run(0.5).written and link.host.arm(link.now) == ""
    link.run(0.3)
    assert (drive.state, drive.turns) == (8, pytest.approx(15 * 0.2 / math.tau))
    assert link.host.armed and link.values[-1].signals["steer"] == pytest.approx(0.2)
    setattr(drive, fault, 4)
    link.run(0.5)
    assert link.host.failed and reason in link.message and drive.state == 1


class Ai:
    """Answers each status of the car with the five requests."""

    def __init__(self, dbc):
        self.database = cantools.database.load_file(dbc)
        self.car, self.asked, self.withheld = {}, {"MISSION_STATUS": 1}, set()

    def exchange(self, frames, now):
        for frame in frames:
            self.car |= self.database.decode_message(frame.can_id, frame.data)
        if not frames:
            return []
        asked = {"HANDSHAKE": self.car["HANDSHAKE"], **self.asked}
        requests = map(
            self.database.get_message_by_frame_id, set(range(0x510, 0x515)) - self.withheld
        )
        return [
            CanFrame(one.frame_id, one.encode({s.name: asked.get(s.name, 0) for s in one.signals}))
            for one in requests
        ]


@pytest.fixture
def car(data, monkeypatch):
    """The VCU on a clock of our own, and ready."""
    monkeypatch.syspath_prepend(EXAMPLES)
    layout = load_scenario(EXAMPLES / "ads_dv.yaml").vehicles["ego"].layout
    link = Wired(
        hardware_of("ads_dv", dbc=str(data / ADS_DV_DBC)), Ai(data / ADS_DV_DBC), layout=layout
    )
    assert link.run(0.1).board.car["AS_STATE"] == "AS_READY"
    return link


def test_the_car_stays_ready_for_five_seconds_and_while_torque_is_asked_for(car):
    assert car.run(4.8).board.car["AS_STATE"] == "AS_READY"
    car.board.asked["REAR_AXLE_TRQ_REQUEST"] = 10
    assert car.run(0.4).board.car["AS_STATE"] == "AS_READY" and car.values[-1].signals["brake"] == 1
    car.board.asked["REAR_AXLE_TRQ_REQUEST"] = 0
    assert car.run(0.03).board.car["AS_STATE"] == "AS_DRIVING"


@pytest.mark.parametrize(
    ("asked", "flag"),
    [
        ({"HANDSHAKE": 0}, "AI_COMMS_LOST"),
        ({}, "AI_COMMS_LOST"),
        ({"ESTOP_REQUEST": 1}, "AI_ESTOP_REQUEST"),
        ({"MISSION_STATUS": 3}, "MISSION_STATUS_FAULT"),
        ({"DIRECTION_REQUEST": 0}, "AUTONOMOUS_BRAKING_FAULT"),
        ({"HYD_PRESS_R_REQ_pct": 5}, "BRAKE_PLAUSIBILITY_FAULT"),
    ],
)
def test_each_fault_of_the_specification_is_an_emergency_stop_within_100_ms(car, asked, flag):
    car.protocol._object.ready_s = 0
    car.run(0.02)
    car.board.asked |= {"MISSION_STATUS": 2, "DIRECTION_REQUEST": 1, "STEER_REQUEST": 10}
    car.board.asked |= {"REAR_AXLE_TRQ_REQUEST": 100, "REAR_MOTOR_SPEED_MAX": 4000}
    car.run(0.03).signals["rear_left_wheel"] = 2.0
    command = car.run(0.5).values[-1].signals
    assert (command["rear_left_wheel"], command["steer"]) == (50, math.radians(10))
    if asked == {"HANDSHAKE": 0} and not car.protocol._object.handshake:
        car.run(0.01)  # so that the very next handshake is the one that is missed
    car.board.asked |= asked
    car.board.withheld = set() if asked else {0x513}
    if flag == "AI_COMMS_LOST":
        assert car.run(0.09).host.armed
    car.run(0.011)
    assert car.values[-1].signals == {"throttle": 0, "brake": 1}
    assert car.host.failed and flag in car.message and car.run(0.5).host.arm(car.now)
    assert (car.board.car["AS_STATE"], car.board.car[flag]) == ("EMERGENCY_BRAKE", "TRUE")


@contextlib.contextmanager
def ads_dv(ros, data, args, *options):
    """The stack, with the example's AI in another process. Gives it, its frames and its odometry."""
    from nav_msgs.msg import Odometry
    from std_msgs.msg import String

    path, dbc = ros.folder / "bus", data / ADS_DV_DBC
    shutil.copy(EXAMPLES / "ads_dv_vcu.py", ros.folder)
    protocol = {"class": "ads_dv_vcu:Vcu", "args": args}
    scenario = example("ads_dv", protocol=protocol, dbc=str(dbc), port=f"pty:{path}", **PATIENT)
    odometry = ros.collect(Odometry, "/ego/truth/odom")
    texts = ros.collect(String, "/ego/hardware/frames", 1000)
    stack = ros.up(scenario, "--arm")
    ros.until(lambda: texts)
    ros.start(sys.executable, EXAMPLES / "ads_dv_ai.py", dbc, path, *options)
    yield stack, texts, odometry
    stack.stop()


def statuses(texts):
    """The recorded VCU2AI_Status frames."""
    frames = can.CanutilsLogReader(io.StringIO("".join(text.data for text in texts)))
    return [frame for frame in frames if frame.arbitration_id == 0x520]


def state_of(frame):
    return ("", "off", "ready", "driving", "emergency", "finished")[frame.data[2] & 15]


def test_another_process_takes_the_car_from_off_to_finished_over_slcan(ros, data):
    arguments = {"ready_s": 0.5, "timeout_s": 2}
    with ads_dv(ros, data, arguments, "--distance", "5") as (stack, texts, odometry):
        ros.until(lambda: "finished" in map(state_of, statuses(texts[-5:])))
        ros.until(lambda: abs(odometry[-1].twist.twist.linear.x) < 0.05)  # it may lag the frames
    states = dict.fromkeys(map(state_of, statuses(texts)))
    assert list(states) == ["off", "ready", "driving", "finished"]
    assert 5 < odometry[-1].pose.pose.position.x < 15
    assert abs(odometry[-1].twist.twist.linear.x) < 0.05
    assert all(one["passed"] for one in stack.result["checks"] if one["type"] == "link")


def test_a_withheld_handshake_stops_the_car_in_time_and_fails_the_run(ros, data):
    """On a busy computer the handshake may be late before it is withheld, to the same effect."""
    with ads_dv(ros, data, {"ready_s": 0.2}, "--freeze-at", "100") as (stack, texts, odometry):
        ros.until(lambda: "emergency" in map(state_of, statuses(texts[-5:])))
        odometry.clear()
        ros.until(lambda: odometry and odometry[-1].twist.twist.linear.x < 0.01)
    before = list(itertools.takewhile(lambda one: state_of(one) != "emergency", statuses(texts)))
    assert len({one.data[0] & 1 for one in before[-11:]}) == 2  # answered within ten frames
    assert statuses(texts)[-1].data[7] == 6  # the cause: communications with the AI
    assert [one["passed"] for one in stack.result["checks"] if one["type"] == "link"] == [False]
