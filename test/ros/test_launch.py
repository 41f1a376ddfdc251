"""The launch file under the real `ros2 launch` and launch_testing. These need a colcon install."""

import contextlib
import json
import re
import signal
from pathlib import Path

import psutil
import pytest
from helpers import PATIENT_DEMO, require_launch, vdsim
from trajectories import trajectories

from vdsim_ros.link.emulator.device import Device
from vdsim_ros.link.emulator.pty_device import PtyDevice
from vdsim_ros.link.settings import DeviceSettings


@pytest.fixture
def launch(ros):
    require_launch()
    return lambda *arguments: ros.start(
        "ros2", "launch", "vdsim_ros", "stack.launch.py", *arguments
    )


def test_launch_testing_sees_a_driving_stack_and_clean_exit_codes(launch, ros):
    case = ros.start("launch_test", Path(__file__).with_name("stack_case.py"))
    assert case.wait() == 0, case.output + case.log
    assert "Ran 3 tests" in case.log and "Ran 1 test" in case.log


def test_launch_arguments_reach_every_node_and_the_verdict_is_the_exit_status(launch, ros):
    settings = "set:=vehicles.ego.model.mass=1.0e3 vehicles.ego.actuator.steer.backlash=1e-3 ros.start_timeout_s=200"
    passing = launch(
        "duration:=3",
        "seed:=7",
        "lockstep:=true",
        "record:=bag",
        "report:=bag.html",
        "junit:=j.xml",
        "namespace:=a",
        settings,
    )
    assert passing.wait() == 0, passing.output
    assert len(trajectories(ros.folder / "bag")["/a/ego/truth/odom"]) == 301
    assert (ros.folder / "bag.html").exists() and "ego path_error" in (
        ros.folder / "j.xml"
    ).read_text()
    failing = launch("duration:=3600", "fail_fast:=true", "set:=checks.0.max=1e-9")
    assert failing.wait() == 1 and "FAIL ego path_error" in failing.output
    refused = launch("set:=vehicles.ego.model.wheelbse=2")
    assert refused.wait() == 1 and "wheelbse: unknown key" in refused.output


def test_a_launch_on_virtual_time_drives_as_vdsim_up_does(launch, ros):
    launched = launch("duration:=2", "virtual_time:=true", "record:=launched")
    assert launched.wait() == 0, launched.output
    assert ros.up("demo", "--duration=2", "--virtual-time", "--record=up").wait() == 0
    first, second = (
        trajectories(ros.folder / bag)["/ego/truth/odom"] for bag in ("launched", "up")
    )
    assert len(first) == 201
    assert first == second


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_however_a_launch_is_stopped_it_fails_and_leaves_no_node_and_no_armed_board(
    launch, ros, number
):
    from sensor_msgs.msg import JointState

    feedback = ros.collect(JointState, "/ego/hardware/feedback")
    with contextlib.closing(PtyDevice(Device(DeviceSettings()))) as served:
        patient = "set:=" + " ".join(flag.removeprefix("--set=") for flag in PATIENT_DEMO)
        stack = launch(f"port:={served.path}", "arm:=true", "junit:=j.xml", "record:=bag", patient)
        ros.until(lambda: len(feedback) > 50)
        nodes = psutil.Process(stack.process.pid).children()
        assert len(nodes) == 5 and served.device.board.state.name == "ARMED"
        assert stack.stop(number) != 0
        ros.until(lambda: not any(n.is_running() and n.status() != "zombie" for n in nodes))
        assert served.device.board.state.name == "HOST_STOP"
    assert "<error" in (ros.folder / "j.xml").read_text()
    assert "seed 1: failed" in vdsim("info", ros.folder / "bag").stdout


def test_both_launch_files_serve_the_live_page(launch, ros):
    stack = launch("view:=true", "duration:=0.5", "lockstep:=true", "record:=bag")
    assert stack.wait() == 0 and "live page is at http://127.0.0.1:" in stack.output, stack.output
    replay = ros.start("ros2", "launch", "vdsim_ros", "replay.launch.py", "bag:=bag", "view:=true")
    assert replay.wait() == 0 and "live page is at http://127.0.0.1:" in replay.output


@pytest.mark.parametrize("leaving", ["closed", "interrupted"])
def test_an_open_page_outlives_the_launched_run_which_keeps_its_status(launch, ros, leaving):
    import websocket

    checks = f"set:='checks=[{{type: speed, min: {99 if leaving == 'closed' else -1}}}]'"
    stack = launch("view:=true", "duration:=2", "lockstep:=true", checks)
    url = ros.until(lambda: re.search(r"live page is at http(\S+)/(\?\S+)\n", stack.output))
    address = f"ws{url[1]}/socket{url[2]}"
    with contextlib.closing(websocket.create_connection(address)):
        ros.until(lambda: "stays open" in stack.output)
    with contextlib.closing(websocket.create_connection(address)) as reloaded:
        tables = json.loads(reloaded.recv())["tables"]
        assert tables["over"] and tables["judged"] and stack.process.poll() is None
        assert ("FAIL ego speed" if leaving == "closed" else "pass ego speed") in stack.output
        if leaving == "interrupted":
            assert stack.stop() == 0, stack.output
    assert stack.wait() == (leaving == "closed"), stack.output


def test_a_second_launch_with_the_same_names_is_refused(launch, ros):
    first = launch(
        "set:=checks=[] vehicles.ego.hardware=null vehicles.ego.commands.longitudinal_timeout_s=5"
    )
    ros.publishers("/ego/odom")
    second = launch()
    assert second.wait() == 1 and "another stack already has" in second.output
    assert first.stop() == 0, first.output


def test_the_turret_scenario_and_a_users_controller_run_under_launch(launch, request):
    turret = launch(
        "scenario:=turret_demo", "duration:=16", "lockstep:=true", "set:=checks.1.min=15"
    )
    assert turret.wait() == 0 and "pass ego hit_rate" in turret.output, turret.output
    gate = launch(
        f"scenario:={request.config.rootpath / 'examples' / 'gate.yaml'}", "lockstep:=true"
    )
    assert gate.wait() == 0 and "pass ego path_error" in gate.output, gate.output


def test_a_users_package_includes_our_launch_file_and_tests_its_node(launch, ros, request):
    package = request.config.rootpath / "examples" / "my_controller"
    ros.environment["PYTHONPATH"] = f"{package}:{ros.environment.get('PYTHONPATH', '')}"
    case = ros.start("launch_test", package / "test" / "test_node_launch.py")
    assert case.wait() == 0 and "Ran 1 test" in case.log, case.output + case.log
