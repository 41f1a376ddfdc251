"""What is refused before a stack starts, how commands are made, and how runs are compared."""

from pathlib import Path

import pytest
from helpers import one_car, write_scenario

from vdsim_ros.analysis.repeats import repeat_runs
from vdsim_ros.analysis.sweep.plan import Plan
from vdsim_ros.checks.results import RunResult
from vdsim_ros.checks.verdicts import Verdict
from vdsim_ros.core.errors import InputError
from vdsim_ros.messages.names import Namespace
from vdsim_ros.ros.options import StackOptions
from vdsim_ros.ros.stack.plan import plan_stack

VIRTUAL = ["ros.virtual_time=true"]


def planned(folder, scenario, overrides=(), only=(), **options):
    options = StackOptions(str(write_scenario(folder, scenario)), list(overrides), **options)
    processes = plan_stack(options.load(), options, Namespace(), only)
    return {process.name: process.arguments for process in processes}


def node(**entry):
    return one_car(controllers={"mine": {"command": "true", **entry}})


@pytest.mark.parametrize(
    ("scenario", "options", "complaint"),
    [
        (one_car({"hardware": {"port": "/dev/null"}}), {}, "a device keeps real time"),
        (one_car({"hardware": {"port": "loop://"}}), {}, "a device keeps real time"),
        (one_car({"hardware": {"port": "pty:x"}}), {}, "needs its program among `controllers`"),
        (node(command=None), {}, "only what the run starts is on its clock"),
        (node(), {"lockstep": True}, "and not both"),
        (node(), {"network": True}, "cannot be open to the network"),
        (node(), {"only": ["plant"]}, "needs every node here"),
    ],
)
def test_virtual_time_refuses_what_keeps_another_clock(tmp_path, scenario, options, complaint):
    with pytest.raises(InputError, match=complaint):
        planned(tmp_path, scenario, VIRTUAL, **options)


@pytest.mark.parametrize(
    ("scenario", "complaint"),
    [
        (node() | {"checks": [{"type": "cpu_load"}]}, "needs a controller on virtual time"),
        (node(role="observe", reads="odom"), "no meaning for an observer"),
        (node(role="observe", command=None), "to know that an observer stays alive"),
        (node(params={"gain": None}), "must be a finite number"),
        (node(params={"a b": 1}), "must be the name of a ROS parameter"),
        (node(command="true launch a.py", params={"top": 1}), "write top:={top} in the command"),
        (node(command="true {port}"), "must be pty:PATH"),
    ],
)
def test_a_controller_that_cannot_work_is_refused(tmp_path, scenario, complaint):
    with pytest.raises(InputError, match=complaint):
        planned(tmp_path, scenario)


def test_params_fill_the_command_as_text_and_the_rest_go_to_the_node(tmp_path):
    params = {"map": "a b; $(c) {top}", "top": 4.5, "pid": {"p": 1.0}, "mode": "1"}
    scenario = node(command="true map:={map} {top} {other}", params=params)
    assert planned(tmp_path, scenario, ["controllers.mine.params.pid.p=2"])["mine"] == [
        *["true", "map:=a b; $(c) {top}", "4.5", "{other}"],
        *["--ros-args", "-p", "pid.p:=2.0", "-p", 'mode:="1"'],
    ]


def test_runs_take_turns_unless_the_program_is_told_its_port(tmp_path):
    def plan(command):
        scenario = node(command=command, role="observe")
        scenario["vehicles"]["ego"] = {"hardware": {"port": "pty:board"}}
        return Plan(str(write_scenario(tmp_path, scenario)), VIRTUAL, [], 2, False)

    assert plan("true board").shares_a_terminal
    assert not plan("true {port}").shares_a_terminal


@pytest.mark.parametrize(("overrides", "passed"), [(VIRTUAL, False), ([], True)])
def test_repeats_say_where_runs_first_differ_and_how_far_checks_spread(overrides, passed):
    runs = iter([("aaa", 1.0), ("aab", 1.5), ("acc", 1.25)])

    def run(options):
        digests, value = next(runs)
        Path(options.trace).write_text("".join(f"{i * 10**9} {d}\n" for i, d in enumerate(digests)))
        return RunResult(2.0, 1.0, [Verdict("lap", "lap_time", True, value, "s", None, None, "")])

    result = repeat_runs(StackOptions("demo", overrides), 3, run)
    assert result.passed is passed
    assert (
        "2 of 3 runs differed from the first; the earliest was run 3, at 1 s" in result.lines()[1]
    )
    assert result.lines()[2] == "pass lap spread: 0.5 s, from 1 to 1.5"


def test_repeats_fail_if_any_run_does_and_never_make_a_check_of_their_own():
    def series(*results):
        remaining = iter(results)

        def run(options):
            Path(options.trace).write_text("0 a\n")
            return next(remaining)

        return repeat_runs(StackOptions("demo"), len(results), run)

    good = Verdict("lap", "lap_time", True, 1.0, "s", None, None, "")
    bad = good._replace(passed=False)
    assert not series(RunResult(0.0, 1.0, [good]), RunResult(0.0, 1.0, [bad])).passed
    assert series(RunResult(0.0, 1.0, []), RunResult(0.0, 1.0, [])).outcome == "no checks"
