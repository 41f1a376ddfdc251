"""A board as an assist: it steps in over whoever drives, in each protocol."""

import contextlib
import sys
from types import SimpleNamespace

import pytest
from helpers import Sim, one_car, vdsim, write_scenario
from link_boards import Wired
from link_rigs import HostRig

from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.settings import merge
from vdsim_ros.core.values import Joints

ASSIST = {"mode": "controller", "role": "assist"}
TEXT = {
    **ASSIST,
    "protocol": "text",
    "send": {"state": {"line": "S {asked_brake} {radar_range} {radar_range_rate}"}},
    "receive": {"command": {"line": "C {active:d} {brake}"}},
}
WHEELS = [f"{end}_{side}_brake" for end in ("front", "rear") for side in ("left", "right")]
LINKS = {
    "text": TEXT,
    "silent when idle": {
        **TEXT,
        "receive": {"alive": {"line": "OK"}, "command": {"line": "C {brake}", "optional": True}},
    },
    "binary": {
        **ASSIST,
        "protocol": "binary",
        "send": {"state": {"header": "AA", "fields": [{"type": "float32", "signal": "speed"}]}},
        "receive": {
            "command": {
                "header": "AB",
                "fields": [{"type": "uint16", "signal": name} for name in ("active", *WHEELS)],
            }
        },
    },
    "can": {
        **ASSIST,
        "protocol": "can",
        "dbc": "aeb.dbc",
        "receive": {"Aeb": {"signals": {"On": "longitudinal_active", "Accel": "accel"}}},
        "send": {"Radar": {"signals": {"Range": "radar_range"}}},
    },
    "vesc": {**ASSIST, "protocol": "vesc"},
    "vdsim": {**ASSIST, "inputs": ["radar_range", "asked_brake"], "outputs": ["active", *WHEELS]},
}
DBC = """VERSION ""
BU_: A
BO_ 1 Aeb: 2 A
 SG_ On : 0|1@1+ (1,0) [0|1] "" A
 SG_ Accel : 8|8@1- (0.1,0) [0|0] "m/s^2" A
BO_ 2 Radar: 2 A
 SG_ Range : 0|16@1+ (0.01,0) [0|0] "m" A
"""
# It brakes when the driver only touches the pedal, and may stop answering after some lines.
PROGRAM = """import sys
port = open(sys.argv[1], "r+b", buffering=0)
for count, line in enumerate(port):
    if count < int(sys.argv[2]):
        port.write(b"C %d 1\\n" % (float(line.split()[1]) > 0))
"""


def towards_a_car(hardware, **more):
    car = {"start": {"speed": 10}, "object_detectors": {"radar": {}}, "hardware": hardware}
    scenario = one_car(car, duration_s=4, actors={"lead": {"kind": "car", "start": {"x": 30}}})
    return scenario | {"steps": [{"command": {"ego": {"throttle": 0.1, "steer": 0}}}], **more}


def by_name(result):
    return {check.name: check for check in result.verdicts()}


@pytest.mark.parametrize("name", LINKS)
def test_the_emulated_board_brakes_over_the_driver_and_the_result_says_when(name, tmp_path):
    (tmp_path / "aeb.dbc").write_text(DBC)
    checks = [{"type": "speed", "min": 9.7, "until_s": 0.3}]
    checks += [{"type": "speed", "max": 1, "after_s": 5.9}]
    hardware = merge(LINKS[name], {"device": {"brake_ttc_s": 2.5}})
    scenario = towards_a_car(hardware, checks=checks, duration_s=6)
    result = Sim(write_scenario(tmp_path, scenario)).run()
    assert result.passed, result.lines()
    assert by_name(result)["ego board"].message.startswith("acted once, from 0.")
    assert by_name(result)["ego in the loop"].value == 1


def test_a_last_word_that_comes_after_the_news_of_a_stop_does_not_count_as_being_in_the_loop():
    sim = Sim(towards_a_car(TEXT))
    sim.drive(0.2)
    assert not sim.plant.gaps.open
    sim.plant.receive("ego/hardware/link", Joints(sim.plant.now, ["armed"], [0.0]))
    sim.plant.receive("ego/cmd/assist", Joints(sim.plant.now, ["active"], [0.0]))
    sim.plant.advance()
    assert sim.plant.gaps.open == {"ego in the loop": "missing"}


@pytest.mark.parametrize("role", ["assist", "drive"])
def test_the_command_of_a_board_that_is_seldom_asked_holds_between_its_answers(role):
    link = TEXT | {"role": role, "feedback_timeout_s": 2}
    link["send"] = {"state": {"line": "S {radar_range}", "period_s": 0.8}}
    if role == "assist":
        scenario = towards_a_car(link | {"device": {"brake_ttc_s": 9}}, duration_s=1.5)
    else:
        link["receive"] = {"command": {"line": "C {steer} {speed}"}}
        scenario = one_car({"hardware": link, "object_detectors": {"radar": {}}}, duration_s=1.5)
    held = "ego.assisted" if role == "assist" else "ego.brake == 0"
    result = Sim(scenario | {"checks": [{"type": "signal", "value": held, "after_s": 0.1}]}).run()
    assert result.passed, result.lines()


def test_without_its_board_the_same_car_crashes():
    assert not by_name(Sim(towards_a_car(None)).run())["contact"].passed


def test_an_idle_board_leaves_our_driver_alone():
    alone = {"driver": {"path": "circle_40m", "speed": 8}, "object_detectors": {"radar": {}}}
    results = [Sim(one_car(car, duration_s=2)).run() for car in (alone, alone | {"hardware": TEXT})]
    assert results[0].fingerprint == results[1].fingerprint
    assert by_name(results[1])["ego board"].message == "never acted"


@pytest.mark.parametrize("name", ["text", "silent when idle", "vesc", "vdsim"])
@pytest.mark.parametrize("start_s", [0.2, 1.5], ids=["idle", "braking"])
def test_when_the_board_drops_out_the_driver_has_the_car_and_the_run_fails(name, start_s):
    dying = merge(LINKS[name], {"device": {"faults": {"silent": True, "start_s": start_s}}})
    sim = Sim(towards_a_car(dying, duration_s=3))
    sim.drive(start_s + 0.15)
    assert sim.runner.plant.vehicles["ego"].applied(sim.plant.now).positions()["throttle"] == 0.1
    checks = by_name(sim.run())
    assert not checks["ego link"].passed


@pytest.mark.parametrize(("start_s", "passes"), [(0.2, True), (0.7, False)])
def test_a_cut_link_is_excused_only_if_the_board_comes_back(start_s, passes):
    cut = {"type": "link_cut", "start_s": start_s, "duration_s": 0.4}
    result = Sim(towards_a_car(TEXT, duration_s=1, faults=[cut])).run()
    assert by_name(result)["ego in the loop"].passed == passes


def test_the_board_is_told_what_the_driver_asks_for():
    sent = {"state": {"line": "S {asked_steer} {asked_throttle} {asked_brake} {asked_speed}"}}
    steps = [{"command": {"ego": {"brake": 0.3, "steer": 0.02}}}]
    sim = Sim(towards_a_car({**TEXT, "send": sent}, steps=steps))
    sim.drive(0.1)
    told = sim.runner.parts[0]._memory.device._signals
    assert told == {"asked_steer": 0.02, "asked_throttle": 0, "asked_brake": 0.3, "asked_speed": 0}


def test_a_request_that_the_board_cannot_see_is_named(caplog):
    Sim(towards_a_car(TEXT, steps=[{"command": {"ego": {"speed": 10}}}])).drive(0.1)
    assert "is sent asked_brake as 0, for whoever drives asks for speed" in caplog.text


def test_a_heartbeat_does_not_renew_an_old_command_and_a_flag_starts_at_zero():
    receive = {"alive": {"line": "OK"}, "command": {"line": "C {brake}", "optional": True}}
    link = Wired({**TEXT, "send": {}, "receive": receive}).run(0.02)
    for line in (b"OK\n", b"", b"C 1\n", b"OK\n", b"OK\n"):
        link.hear(line)
    assert [values.signals for values in link.values] == [{"brake": 1}]
    receive = {"on": {"line": "A {active}", "optional": True}, "command": {"line": "C {brake}"}}
    link = Wired({**TEXT, "send": {}, "receive": receive}).run(0.02)
    for line in (b"C 1\n", b"", b"C 1\n"):
        link.hear(line)
    assert link.values[-1].signals == {"active": 0, "brake": 1}


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"hardware": {**TEXT, "mode": "actuator"}}, "needs `mode: controller`"),
        ({"hardware": {**TEXT, "role": "drive"}}, "'asked_brake' is not a signal"),
        ({"hardware": {**TEXT, "receive": {"c": {"line": "{gear}"}}}}, "'gear' is not a signal"),
        ({"hardware": {**TEXT, "receive": {"c": {"line": "{active}"}}}}, "must carry a command"),
        ({"hardware": ASSIST}, "inputs: must name 1 to 13 signals"),
        ({"hardware": {**LINKS["vdsim"], "inputs": ["trigger"]}}, "'trigger' is not a signal"),
        ({"hardware": {**LINKS["vdsim"], "outputs": ["azimuth"]}}, "'azimuth' is not a signal"),
        ({"controllers": {"aeb": {"function": "a:b", "role": "assist"}}}, "only one assist"),
    ],
)
def test_what_an_assist_cannot_be_is_refused(change, problem):
    with pytest.raises(SettingError, match=problem):
        Sim(towards_a_car(**{"hardware": TEXT, "steps": [], **change}))


@pytest.fixture
def on_our_library():
    """Makes a link to the C library, which names asked_brake and speed, and active and brake."""
    with contextlib.closing(HostRig("named")) as rig:
        board = SimpleNamespace(exchange=lambda data, now: rig.run(1000, data))
        names = {"inputs": ["asked_brake", "speed"], "outputs": ["active", "brake"]}
        yield lambda **changes: Wired(ASSIST | names | changes, board)


def test_our_library_exchanges_the_signals_that_it_names(on_our_library):
    link = on_our_library()
    link.signals = {"asked_brake": 0.25, "speed": 8.0}
    assert link.run(0.1).values[-1].signals == {"active": 1, "brake": 0.5}
    link.signals = {"asked_brake": 0.25, "speed": 80.0}
    assert "brake must be from 0 to 1, got 2.75" in link.run(0.1).message
    assert link.host.failed


def test_a_board_that_names_other_signals_or_another_order_is_not_armed(on_our_library):
    link = on_our_library(inputs=["speed", "asked_brake"]).run(0.1)
    assert not link.values
    assert "hardware.inputs and hardware.outputs must be the same" in link.message


def test_a_board_that_drives_can_name_its_signals_too():
    inputs = ["speed", "heading", "target_speed", "target_heading"]
    hardware = {"mode": "controller", "inputs": inputs, "outputs": ["curvature", "accel"]}
    car = {"driver": {"path": "circle_40m", "speed": 8}, "hardware": hardware}
    checks = [{"type": "path_error", "max": 1}, {"type": "speed", "min": 7, "after_s": 4}]
    assert Sim(one_car(car, duration_s=5, checks=checks)).run().passed


def test_the_audit_sabotages_the_board_and_a_bag_is_simulated_again(tmp_path):
    path = write_scenario(tmp_path, towards_a_car(TEXT))
    audit = vdsim("audit", path, "--jobs", "1")
    assert audit.returncode == 0, audit.stdout + audit.stderr
    assert "ego's assist" in audit.stdout
    assert "caught" in audit.stdout
    assert vdsim("run", path, "--record", tmp_path / "bag").returncode == 0
    again = vdsim("replay", tmp_path / "bag", "--resimulate")
    assert again.returncode == 0, again.stderr
    assert "identical" in again.stdout


def test_lockstep_gives_the_same_run_as_one_process(ros):
    scenario = towards_a_car(TEXT, duration_s=1.5, checks=[{"type": "speed", "min": 1}])
    run = ros.up(scenario, "--lockstep")
    assert run.wait() == 0, run.output + run.log
    assert run.result["checks"] == Sim(scenario).run().to_dict()["checks"]
    assert "acted once" in str(run.result)


@pytest.mark.parametrize(
    ("clock", "lines"), [([], 10**6), (["--virtual-time"], 10**6), (["--virtual-time"], 100)]
)
def test_a_program_on_a_terminal_is_an_assist_for_as_long_as_it_answers(ros, clock, lines):
    (ros.folder / "ecu.py").write_text(PROGRAM)
    patient = {} if clock else {"feedback_timeout_s": 2, "pause_timeout_s": 2}
    scenario = towards_a_car({**TEXT, **patient, "port": f"pty:{ros.folder}/ecu"}, duration_s=2.5)
    scenario["controllers"] = {"ecu": {"command": f"{sys.executable} ecu.py {{port}} {lines}"}}
    scenario["steps"].append({"after_s": 0.5, "command": {"ego": {"brake": 0.01}}})
    scenario["checks"] = [{"type": "speed", "max": 2, "after_s": 2.4}]
    run = ros.up(scenario, "--arm", *clock)
    assert run.wait() == (lines == 100), run.output + run.log
    failed = {check["name"] for check in run.result["checks"] if not check["passed"]}
    assert failed == ({"ego speed", "ego link", "ego in the loop"} if lines == 100 else set())
    assert "acted once, from 0.5" in str(run.result) or not clock
