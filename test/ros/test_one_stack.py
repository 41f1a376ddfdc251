"""Only its own stack moves a board, and only an armed board in the loop lets a run pass."""

import os
import signal
import sys
import time

from helpers import PATIENT, one_car


def armed_bench(ros, board, *flags, **top):
    from sensor_msgs.msg import JointState

    feedback = ros.collect(JointState, "/ego/hardware/feedback", 1000)
    hardware = top.pop("hardware", PATIENT)
    stack = ros.up(one_car({"hardware": hardware}, **top), "--port", board, "--arm", *flags)
    ros.until(lambda: len(feedback) > 20)
    return stack, feedback


def wagging(ros):
    (ros.folder / "wag.csv").write_text("t,steer\n0,0.4\n")
    return one_car({"driver": {"commands": "wag.csv"}, "hardware": {}}, duration_s=60)


def test_a_second_stack_with_the_same_names_is_refused_and_the_board_stays_still(ros, board):
    first, feedback = armed_bench(ros, board)
    second = ros.up(wagging(ros))
    assert second.wait() == 2
    assert all(words in second.log for words in ("another stack", "--namespace", "ROS_DOMAIN_ID"))
    alone = ros.start(
        sys.executable, "-m", "vdsim_ros.ros.main", "plant", "--ros-args", "-p", "scenario:=demo"
    )
    assert alone.wait() == 2 and "another stack already has /plant" in alone.log
    feedback.clear()
    ros.until(lambda: len(feedback) > 20)
    assert max(abs(message.position[0]) for message in feedback) < 0.01
    assert first.stop() == 0, first.output


def test_a_bridge_disarms_and_says_why_when_another_plant_appears(ros, board):
    from sensor_msgs.msg import JointState
    from std_srvs.srv import SetBool

    stack, feedback = armed_bench(ros, board)
    ros.repeat("/ego/hardware/setpoint", JointState(name=["steer"], position=[0.4]), period_s=0.01)
    ros.until(lambda: "disarmed: another plant publishes" in stack.log)
    refusal = ros.call(SetBool, "/ego/bridge/arm", data=True)
    assert not refusal.success and "another plant" in refusal.message
    assert max(abs(message.position[0]) for message in feedback) < 0.01
    assert stack.stop() == 1


def test_a_plant_that_stalls_takes_the_board_out_of_the_loop_and_fails(ros, board):
    stack, _ = armed_bench(ros, board, hardware={"pause_timeout_s": 0.8}, duration_s=4)
    plant = next(pid for line, pid in stack.nodes().items() if "__node:=plant" in line)
    os.kill(plant, signal.SIGSTOP)
    time.sleep(1.2)
    os.kill(plant, signal.SIGCONT)
    assert stack.wait() == 1
    failed = {check["name"]: check for check in stack.result["checks"] if not check["passed"]}
    assert failed["ego in the loop"]["value"] < 0.9


def test_a_pause_that_the_user_asked_for_passes_and_the_time_in_the_loop_is_told(ros, board):
    from diagnostic_msgs.msg import DiagnosticArray
    from std_srvs.srv import SetBool

    reports = ros.collect(DiagnosticArray, "/diagnostics")
    stack, _ = armed_bench(ros, board, duration_s=10)
    ros.call(SetBool, "/plant/pause", data=True)
    ros.until(lambda: any("the simulation stopped" in s.message for r in reports for s in r.status))
    ros.call(SetBool, "/plant/pause", data=False)
    ros.until(lambda: ros.call(SetBool, "/ego/bridge/arm", data=True).success)
    assert stack.wait() == 0, stack.output
    (told,) = [item["message"] for item in stack.result["evidence"] if item["type"] == "in_loop"]
    assert "armed and in the loop for" in told and "a pause" in told


def test_a_board_that_is_never_armed_fails_a_timed_run(ros, board):
    stack = ros.up(one_car({"hardware": PATIENT}, duration_s=1.5), "--port", board)
    assert stack.wait() == 1 and "was never armed and in the loop" in stack.output
