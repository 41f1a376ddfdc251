"""The bridge node, and whole runs with a board in the loop."""

import math
import signal

import pytest
import yaml
from helpers import Sim, one_car, vdsim, write_scenario
from link_bench import slow_board
from link_rigs import FIRMWARE, uno_on_pty

from vdsim_ros.link.protocols.vdsim.protocol import MODES, BoardState

# The computer that runs the tests may be busy.
PATIENT = {"feedback_timeout_s": 2, "pause_timeout_s": 2}
PEDALS_TOO = ["steer", "throttle", "brake"]


def lap(folder, mode, **hardware):
    """Once round an oval of 53 m."""
    angles = [math.tau * step / 100 for step in range(101)]
    rows = [f"{9 * math.sin(angle):.3f},{8 - 8 * math.cos(angle):.3f}" for angle in angles]
    (folder / "oval.csv").write_text("\n".join(["x,y", *rows]))
    car = {
        "sensors": {"preset": "sensors.standard"},
        "driver": {"path": str(folder / "oval.csv"), "speed": 8, "laps": 1},
        "hardware": {"mode": mode, "channels": PEDALS_TOO, **hardware},
    }
    checks = [{"type": "path_error", "max": 1.5}, {"type": "arrival"}]
    return one_car(car, duration_s=60, checks=checks)


@pytest.mark.parametrize("mode", MODES)
def test_the_stack_drives_a_lap_with_each_sketch_in_the_loop(ros, mode):
    with uno_on_pty(mode, grace_ms=1000) as port:
        run = ros.up(lap(ros.folder, mode, **PATIENT), "--port", port, "--arm")
        assert run.wait() == 0, run.output + run.log
    passed = {check["name"] for check in run.result["checks"] if check["passed"]}
    assert passed == {"ego path_error", "ego arrival", "ego link"}


def test_a_real_board_is_armed_only_once_a_function_or_an_fmu_has_started(ros):
    (ros.folder / "slow.py").write_text(
        "import time\ndef drive(car):\n    time.sleep(2.5 * (car.t == 0))\n"
        "    return {'speed': 3, 'steer': 0}\n"
    )
    controllers = {"slow": {"function": "slow:drive"}}
    scenario = one_car({"hardware": PATIENT}, duration_s=1.5, controllers=controllers)
    with uno_on_pty("actuator", grace_ms=1000) as port:
        run = ros.up(scenario, "--port", port, "--arm")
        assert run.wait() == 0, run.output + run.log


@pytest.mark.parametrize("mode", MODES)
def test_the_same_lap_runs_on_the_emulated_board_in_simulated_time(tmp_path, mode):
    assert Sim(lap(tmp_path, mode)).run().passed


@pytest.mark.parametrize("mode", MODES)
def test_a_cut_link_stops_the_car_until_it_is_back(tmp_path, mode):
    scenario = lap(tmp_path, mode)
    scenario["faults"] = [{"type": "link_cut", "start_s": 4, "duration_s": 4}]
    sim = Sim(scenario)
    assert sim.drive(4).vx > 4
    assert abs(sim.drive(3.9).vx) < 0.01
    assert sim.drive(4).vx > 4


@pytest.mark.parametrize(
    "command", [["run"], ["up", "--lockstep", "--arm"]], ids=["run", "lockstep"]
)
def test_a_real_port_is_refused_out_of_real_time(tmp_path, command):
    scenario = write_scenario(tmp_path, one_car({"hardware": {"port": str(tmp_path / "board")}}))
    done = vdsim(*command, scenario, "--duration", 1)
    assert done.returncode == 2 and "unless the run is in real time" in done.stderr


def test_a_wrong_port_ends_the_run_with_its_remedy(ros):
    (ros.folder / "notes.txt").touch()
    run = ros.up(one_car({"hardware": {}}), "--port", ros.folder / "notes.txt")
    assert run.wait() == 2 and "is not a serial port" in " ".join(run.log.split())


def test_arming_by_service_then_a_pause_then_ctrl_c(ros):
    from diagnostic_msgs.msg import DiagnosticArray
    from sensor_msgs.msg import JointState
    from std_srvs.srv import SetBool

    def latest(key):
        own = [one for array in diagnostics for one in array.status if "ego/bridge" in one.name]
        return own and {"message": own[-1].message, **{v.key: v.value for v in own[-1].values}}[key]

    def arm():
        return ros.call(SetBool, "/ego/bridge/arm", data=True)

    diagnostics = ros.collect(DiagnosticArray, "/diagnostics")
    feedback = ros.collect(JointState, "/ego/hardware/feedback")
    health = ros.collect(JointState, "/ego/hardware/link")
    with slow_board() as served:
        board = served.device.board
        run = ros.up(one_car({"hardware": PATIENT}), "--port", served.path)
        ros.until(lambda: len(health) > 3 and latest("state") == "disarmed")
        assert not feedback and board.state == BoardState.DISARMED
        assert arm().success
        ros.until(lambda: feedback and latest("state") == "armed")
        assert float(latest("round_trip_s")) > 0 and latest("errors.crc") == "0"

        assert ros.call(SetBool, "/plant/pause", data=True).success
        ros.until(lambda: "the simulation stopped" in latest("message"))
        assert board.state == BoardState.HOST_STOP and "paused" in arm().message
        assert ros.call(SetBool, "/plant/pause", data=False).success
        health.clear()
        ros.until(lambda: len(health) > 3)
        assert board.state == BoardState.HOST_STOP and arm().success

        run.stop(signal.SIGINT)
        assert board.state == BoardState.HOST_STOP


def test_a_stack_whose_board_never_took_part_does_not_pass_when_it_is_stopped(ros):
    from sensor_msgs.msg import JointState

    health = ros.collect(JointState, "/ego/hardware/link")
    car = {"hardware": {"protocol": "vesc", "mode": "controller"}, "model": "f1tenth"}
    run = ros.up(one_car(car), "--port", f"pty:{ros.folder / 'vesc'}", "--arm")
    ros.until(lambda: len(health) > 3)
    assert run.stop(signal.SIGINT) == 1 and run.result["outcome"] == "failed"
    assert "never took part" in run.result["checks"][0]["message"]


def test_the_scenario_in_the_manual_drives_its_lap():
    manual = (FIRMWARE.parent / "docs/hardware.md").read_text()
    scenario = yaml.safe_load(manual.partition("```yaml")[2].partition("```")[0])
    assert Sim({**scenario, "checks": [{"type": "path_error", "max": 1.5}]}).run().passed
