"""CAN frames, against bits that are packed by hand, and against real DBC files."""

import contextlib
import io
import math
import struct
import time
from pathlib import Path

import can
import pytest
from helpers import Sim, one_car
from hypothesis import given, settings
from hypothesis import strategies as st
from link_bench import make_bridge, on, until
from link_boards import Wired, make_link
from link_descriptions import DBC

from vdsim_ros.core.errors import InputError, SettingError
from vdsim_ros.core.values import Odometry
from vdsim_ros.link.description import MessageSettings
from vdsim_ros.link.protocols.can import CanMessage, load_dbc
from vdsim_ros.link.transports.can_frames import CanFrame

SEEDED = settings(derandomize=True, deadline=None, max_examples=100, database=None)
REQUEST = {"Request": {"signals": {"SteerAngle": "steer", "Pedal": "throttle"}}}
MOTION = {"Motion": {"signals": {"VehicleSpeed": "speed", "YawRate": "yaw_rate"}}}
NAVIGATION = {"Navigation": {"signals": {"Latitude": "latitude", "Heading": "heading"}}}
CONTROLLER = {
    "protocol": "can",
    "mode": "controller",
    "dbc": DBC,
    "send": MOTION,
    "receive": REQUEST,
}


def controller(**changes):
    return Wired({**CONTROLLER, **changes})


def request(degrees, percent):
    return CanFrame(512, struct.pack(">hB3x", round(100 * degrees), round(2 * percent)))


def test_units_come_from_the_dbc_in_both_byte_orders():
    link = controller()
    link.signals |= {"speed": 10.0, "yaw_rate": math.radians(-12.34)}
    data = struct.pack("<h", 3600) + struct.pack(">h", -1234) + bytes(4)
    assert link.run(0.001).written == [[CanFrame(256, data)]]
    link.hear([request(-30, 25)] * 2)
    link.hear([request(-30, 25)])
    assert link.values[-1].signals == pytest.approx({"steer": -math.pi / 6, "throttle": 0.25})


def test_an_extended_fd_frame_has_floats_and_the_period_of_the_dbc():
    link = controller(send=NAVIGATION)
    link.signals |= {"latitude": 48.1173, "heading": 1.5}
    data = struct.pack("<iif12x", 481173000, 0, 1.5)
    assert link.run(1.0).written == [[CanFrame(0x18FF0001, data, extended=True, fd=True)]] * 50
    assert link.protocol.uses_fd


def test_each_page_of_a_multiplexed_message_is_an_entry():
    pages = {
        name: {"message": "Demand", "signals": {name.title(): name}}
        for name in ("steer", "throttle")
    }
    link = controller(receive=pages)
    link.hear([CanFrame(768, struct.pack("<Bh2x", page, 2500)) for page in (1, 2, 0, 9)])
    latest = link.protocol.watch.latest
    assert (latest["steer"]["steer"], latest["throttle"]["throttle"]) == (0.25, 0.25)
    assert link.errors["unknown"] == 2


def test_the_range_of_the_dbc_holds_unless_the_entry_gives_its_own():
    link = controller()
    link.hear([request(45, 100), request(46, 0)])
    assert link.errors["range"] == 1 and "SteerAngle must be from -45" in link.message
    wider = {"Request": {"signals": {"SteerAngle": {"signal": "steer", "high": 50}}}}
    link = controller(receive=wider)
    link.hear([request(46, 0)])
    assert link.protocol.quality.received == 1


def test_a_frame_with_the_other_kind_of_id_or_too_few_bytes_is_not_the_message():
    link = controller()
    link.hear(
        [request(0, 0)._replace(extended=True), CanFrame(512, bytes(2)), CanFrame(512, bytes(3))]
    )
    assert (link.errors["unknown"], link.errors["framing"], link.protocol.quality.received) == (
        1,
        1,
        1,
    )


@SEEDED
@given(
    st.lists(st.builds(CanFrame, st.sampled_from([256, 512, 768]), st.binary(max_size=64))),
    st.integers(-4500, 4500),
)
def test_after_any_frames_the_next_good_one_is_read(frames, hundredths):
    PROPERTY_LINK.hear([*frames, request(hundredths / 100, 50)])
    steer = PROPERTY_LINK.protocol.watch.latest["Request"]["steer"]
    assert steer == pytest.approx(math.radians(hundredths / 100))


PROPERTY_LINK = controller()


def test_every_message_of_every_real_dbc_can_be_an_entry(data):
    files, (spec, _) = sorted((data / "can").glob("*.dbc")), make_link(CONTROLLER)
    assert len(files) >= 4
    for file in files:
        database = load_dbc(str(file))
        assert database.messages
        for message in database.messages:
            entry = CanMessage(message.name, MessageSettings(), {}, database, spec.settings)
            assert len(entry.pack([]).data) == message.length


def test_toyotas_checksum_and_counter(data):
    signals = {"COUNTER": {"counter": 64}, "SET_ME_1": 1, "CHECKSUM": {"checksum": "toyota"}}
    send = {"STEERING_LKA": {"signals": signals}}
    receive = {"SPEED": {"signals": {"SPEED": "speed"}}}
    link = controller(dbc=str(data / "can/toyota_prius_2010_pt.dbc"), send=send, receive=receive)
    frames = [frame for (frame,) in link.run(0.7).written]
    assert [frame.data[0] for frame in frames] == [0x80 | count % 64 << 1 for count in range(70)]
    assert all(frame.data[4] == (8 + 0x02 + 0xE4 + frame.data[0]) % 256 for frame in frames)


def test_frames_are_recorded_as_a_candump_log():
    sim = Sim(one_car({"hardware": CONTROLLER}), "ego/hardware/frames")
    assert sim.drive(3).vx > 3
    log = "".join(text.data for text in sim.seen["ego/hardware/frames"])
    frames = list(can.CanutilsLogReader(io.StringIO(log)))
    sent = [frame for frame in frames if not frame.is_rx]
    assert {(frame.arbitration_id, frame.is_rx) for frame in frames} == {(256, False), (512, True)}
    assert [frame.timestamp for frame in sent[-100:]] == pytest.approx(
        [2 + k / 100 for k in range(100)]
    )
    assert struct.unpack_from("<h", sent[-1].data)[0] / 360 == pytest.approx(
        sim.truth().vx, abs=0.1
    )


@pytest.mark.parametrize("interface", ["virtual", "slcan"])
def test_a_python_can_program_drives_the_car_and_gets_fd_frames(interface, tmp_path):
    channel = str(tmp_path / "bus")
    port = f"pty:{channel}" if interface == "slcan" else f"can:virtual:{channel}"
    options = {**CONTROLLER, "send": NAVIGATION, "feedback_timeout_s": 5, "pause_timeout_s": 5}
    commands = []

    def step():
        now = time.monotonic_ns()
        bridge.receive("ego/odom", Odometry(now, (0, 0, 0)))
        commands.extend(on("ego/cmd/actuators", bridge.step(now)))
        bus.send(can.Message(arbitration_id=512, data=request(9, 50).data, is_extended_id=False))

    with contextlib.closing(make_bridge(**options, port=port, real_time=True, arm=True)) as bridge:
        bridge.open()
        with can.Bus(channel, interface, sleep_after_open=0) as bus:
            if interface == "slcan":
                bus.serialPortOrig.write(b"\xff\xfe junk\rt12\rtxyz1\r")
            until(lambda: commands, each=step)
            frame = until(lambda: bus.recv(0.1), each=step)
    assert commands[0].positions() == pytest.approx({"steer": math.radians(9), "throttle": 0.5})
    assert (frame.arbitration_id, frame.is_fd, len(frame.data)) == (0x18FF0001, True, 24)
    assert bool(bridge.protocol.quality.errors["junk"]) == (interface == "slcan")


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"dbc": "nowhere.dbc"}, "dbc: .*nowhere.dbc"),
        ({"dbc": __file__}, "is not a DBC file"),
        ({"send": {"Moton": {}}}, "send.Moton: .* did you mean 'Motion'"),
        ({"send": {"Motion": {"signals": {"Yawrate": "yaw_rate"}}}}, "did you mean 'YawRate'"),
        (
            {"send": {"Motion": {"signals": {"YawRate": "speed"}}}},
            "unit: for speed, .* got 'deg/s'",
        ),
        ({"send": {"Motion": {"signals": {"YawRate": {"unit": "rpm"}}}}}, "signal: is required"),
        ({"send": {"Motion": {"signals": {"YawRate": 0.005}}}}, "between two steps"),
        (
            {"send": {"Demand": {"signals": {"Steer": "steer", "Stop": 1}}}},
            "different values of Page",
        ),
        (
            {"send": {"Demand": {"signals": {"Steer": "steer", "Page": 2}}}},
            "cannot be sent together",
        ),
        ({"port": "/dev/ttyACM0"}, "such as can:slcan:/dev/ttyACM0"),
        ({"port": "can:slcan"}, "must be can:INTERFACE:CHANNEL"),
        ({"port": "can:slcan:spy://none?file=notes.txt"}, "cannot write a file"),
    ],
)
def test_a_description_that_cannot_work_is_refused(changes, problem):
    with pytest.raises(SettingError, match=problem):
        controller(**changes)


def test_a_dbc_as_windows_tools_save_it_gives_the_same_frames(tmp_path):
    text = Path(DBC).read_text().replace('"deg/s"', '"°/s"').replace("made-up", "größeres")
    (tmp_path / "car.dbc").write_bytes(text.replace("\n", "\r\n").encode("cp1252"))
    links = controller(), controller(dbc=str(tmp_path / "car.dbc"))
    for link in links:
        link.signals["yaw_rate"] = 1.0
    assert links[0].run(0.001).written == links[1].run(0.001).written


def test_an_unknown_interface_is_named():
    with pytest.raises(InputError, match="did you mean 'virtual'"):
        make_bridge(**CONTROLLER, port="can:virtal:x", real_time=True).open()


def test_a_unit_that_the_dbc_lacks_must_be_given(tmp_path):
    dbc = tmp_path / "bare.dbc"
    dbc.write_text(Path(DBC).read_text().replace('"km/h"', '""'))
    with pytest.raises(SettingError, match=r"VehicleSpeed\.unit: is required"):
        controller(dbc=str(dbc))
    given = {"Motion": {"signals": {"VehicleSpeed": {"signal": "speed", "unit": "km/h"}}}}
    link = controller(dbc=str(dbc), send=given)
    link.signals["speed"] = 10.0
    assert link.run(0.001).written == [[CanFrame(256, struct.pack("<h6x", 3600))]]
