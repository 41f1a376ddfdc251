import csv
import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from helpers import one_car, vdsim, write_scenario

from vdsim_ros.cli.main import main
from vdsim_ros.scenario.catalog import bundled


def failure(capsys, *arguments):
    with pytest.raises(SystemExit) as stopped:
        main(list(map(str, arguments)))
    assert stopped.value.code == 2
    return capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "vehicles: {ego: {model: {mass: -5}}}",
            "vehicles.ego.model.mass: must be at least 0.01 and at most 1000000 kg, got -5",
        ),
        ("vehicles: {ego: {model: {mass: .nan}}}", "mass: must be a finite number, got nan"),
        ("vehicles: {ego: {model: {wheelbse: 2}}}", "vehicles.ego.model.wheelbse: unknown key"),
        ("seed: 1\nseed: 2\nvehicles: {ego: }", "the key 'seed' is repeated"),
        ("vehicles: {ego: {levl: L2}}", "did you mean 'level'"),
        ("vehicles: {ego: {level: L4}}", "must be one of K, L1, L2, L3, got 'L4'"),
        ("vehicles: {ego: {model: sedan}}", "vehicles.ego.model: 'sedan' is neither a file"),
        ("vehicles: {ego: {driver: {path: none.csv}}}", "vehicles.ego.driver.path: 'none.csv'"),
        ("vehicles: {ego: {driver: {speed: 3}}}", "either `path` or `commands`"),
        ("vehicles: {my car: }", "a name must start with a letter"),
        ("vehicles: {a: , b: }", "vehicles.b.start: overlaps a"),
        ("vehicles: [ego]", "vehicles: must be a mapping"),
        ("vehicles: {ego: 3}", "vehicles.ego: must be a mapping"),
        (
            "vehicles: {ego: {actuator: {steer: {user: {class: 'nowhere:X'}}}}}",
            "steer.user.class: cannot be created",
        ),
        ("vehicles: {ego: {actuator: {steer: {user: 3}}}}", "steer.user: must have the form"),
        (
            "vehicles: {ego: {turret: {gun: machine_gun, target: x}}}",
            "turret.target: is not in `targets`",
        ),
        ("vehicles: {ego: }\nchecks: [{type: path_error}]", "checks.0.type: needs a path"),
        (
            "vehicles: {ego: }\nfaults: [{type: sensor_bias, sensor: gps, value: 1}]",
            "faults.0.sensor: must be one of",
        ),
        (
            "vehicles: {ego: }\nfaults: [{type: command_delay, value: 100}]",
            "faults.0.network.delay_s",
        ),
        ("vehicles: {ego: }\ncontrol_dt: 1e-9", "control_dt: must be at least 0.0001"),
        ("schema: scenario_v9\nvehicles: {ego: }", "schema: must be one of scenario_v1"),
        (
            "vehicles: {" + ", ".join(f"v{i}: " for i in range(501)) + "}",
            "vehicles: must be at most 500, got 501",
        ),
        ("#" * 2**21, "larger than the limit of 1 MiB"),
        ("", "must be a mapping with at least the key `vehicles`"),
        ("seed: 1", "vehicles: is required"),
        ("vehicles: {ego: }\ncontrollers: {monitor: }", "controllers.monitor: this name is taken"),
        ("vehicles: {ego: }\ncontrollers: {c: {answers: steering}}", "did you mean 'steer'"),
    ],
    ids=lambda value: value[:40],
)
@pytest.mark.parametrize("command", ["check", "run"])
def test_bad_input_names_file_key_requirement_and_value(tmp_path, capsys, command, text, words):
    (tmp_path / "bad.yaml").write_text(text)
    message = failure(capsys, command, tmp_path / "bad.yaml")
    assert words in message and "bad.yaml" in message


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "dmo"], "did you mean 'demo'"),
        (["run", "demo", "--set", "seed"], "dotted.key=value"),
        (["run", "demo", "--set", "vehicles.eg.level=K"], "did you mean 'ego'"),
        (["run", "demo", "--set", "checks.5.max=1"], "a list of 1"),
        (["run", "demo", "--duration", "nan"], "duration_s: must be a finite number"),
        (["run", "demo", "--set", "vehicles.ego.hardware.port=/dev/none"], "real time"),
        (["run", "demo", "--csv", "."], "cannot be written"),
        (["run", "examples/gate.yaml"], "use `vdsim up --lockstep`"),
        (["up", "demo", "--namespace", "my car"], "a namespace must"),
        (["up", "step_steer", "--port", "x"], "0 vehicles have hardware"),
        (["up", "demo", "--without", "monitor", "--junit", "x.xml"], "--junit needs the verdicts"),
        (["up", "demo", "--only", "plant", "--junit", "x.xml"], "--junit needs the verdicts"),
    ],
)
def test_bad_arguments_are_explained(capsys, monkeypatch, request, arguments, words):
    monkeypatch.chdir(request.config.rootpath)
    done = vdsim(*arguments)
    assert done.returncode == 2 and words in done.stderr


def test_every_spelling_of_a_float_is_a_number_by_file_and_by_set(tmp_path):
    (tmp_path / "s.yaml").write_text(
        "duration_s: 200\ncontrol_dt: 1e-3\nvehicles: {ego: {model: {mass: 1.0e3}}}"
    )
    sets = [
        "--set",
        "duration_s=200",
        "--set",
        "control_dt=1e-3",
        "--set",
        "vehicles.ego.model.mass=1.0e3",
    ]
    for arguments in (
        [tmp_path / "s.yaml"],
        ["demo", "--set", "vehicles.ego.hardware=null", *sets],
    ):
        found = json.loads(vdsim("check", *arguments, "--json").stdout)
        assert (
            found["duration_s"],
            found["control_dt"],
            found["vehicles"]["ego"]["model"]["mass"],
        ) == (200, 0.001, 1000)


@pytest.mark.parametrize("name", bundled("scenarios"))
def test_each_bundled_scenario_passes(name):
    done = vdsim("run", name, "--json")
    assert (done.returncode, json.loads(done.stdout)["passed"]) == (0, True), done.stdout


def test_what_check_prints_is_a_scenario_that_runs_the_same(tmp_path):
    (tmp_path / "resolved.yaml").write_text(vdsim("check", "split_friction_braking").stdout)
    for name in ("split_friction_braking", tmp_path / "resolved.yaml"):
        assert vdsim("run", name, "--csv", tmp_path / f"{len(str(name))}.csv").returncode == 0
    first, second = (path.read_text() for path in tmp_path.glob("*.csv"))
    assert first == second


def test_a_failed_check_gives_status_json_junit_and_csv(tmp_path):
    scenario = {
        "duration_s": 1,
        "vehicles": {
            "a": {"start": {"speed": 9}},
            "b": {"model": "carrier_8x8", "start": {"y": 20}, "commands": {"await_node": False}},
        },
    }
    scenario["checks"] = [{"type": "speed", "max": 5, "name": "<slow> & \x01"}]
    done = vdsim(
        "run",
        write_scenario(tmp_path, scenario),
        "--json",
        "--junit",
        tmp_path / "j.xml",
        "--csv",
        tmp_path / "t.csv",
    )
    result = json.loads(done.stdout)
    assert (done.returncode, result["passed"], result["sim_time_s"]) == (1, False, 1) and result[
        "real_time_factor"
    ] > 0
    cases = {
        case.get("name"): case.find("failure") is None
        for case in ElementTree.parse(tmp_path / "j.xml").iter("testcase")
    }
    assert cases == {"run": True, "a <slow> & ?": False, "b <slow> & ?": True, "contact": True}
    rows = list(csv.DictReader((tmp_path / "t.csv").open()))
    assert ",".join(rows[0]).startswith(
        "t,vehicle,x,y,yaw,vx,vy,yaw_rate,ax,ay,roll,pitch,steer,throttle,brake"
    )
    assert len(rows) == 202 and (rows[-1]["t"], rows[-1]["gear"], rows[-1]["front_left_fz"]) == (
        "1.0",
        "1",
        "",
    )
    assert float(rows[0]["front_left_fz"]) == pytest.approx(1500 * 9.81 * 1.5 / 2.7 / 2)


def test_an_output_never_overwrites_an_input(tmp_path):
    path = write_scenario(tmp_path, one_car())
    before = path.read_text()
    assert vdsim("run", path, "--csv", path).returncode == 2 and path.read_text() == before


def test_a_vehicle_file_is_not_overwritten_and_outputs_may_go_inside_the_bag(tmp_path):
    (tmp_path / "car.yaml").write_text("mass: 1400")
    run = ["run", "demo", "--duration", 1, "--set", "vehicles.ego.model=car.yaml"]
    assert vdsim(*run, "--csv", "car.yaml", cwd=tmp_path).returncode == 2
    assert (
        vdsim(
            *run, "--record", "b", "--junit", "b/j.xml", "--csv", "new/t.csv", cwd=tmp_path
        ).returncode
        == 0
    )
    assert (tmp_path / "b" / "j.xml").exists() and (tmp_path / "new" / "t.csv").exists()


def test_a_user_stage_is_found_beside_the_scenario(tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Offset:\n def __init__(s, by): s.by = by; print('hi')\n def step(s, u, dt): return u + s.by"
    )
    path = write_scenario(
        tmp_path,
        one_car({"actuator": {"steer": {"user": {"class": "mine:Offset", "args": {"by": 0.1}}}}}),
    )
    assert json.loads(
        vdsim("run", path, "--duration", 0.1, "--csv", tmp_path / "t.csv", "--json").stdout
    )["passed"]
    assert list(csv.DictReader((tmp_path / "t.csv").open()))[-1]["steer"] == "0.1"


def imported_by(*arguments):
    code = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); from vdsim_ros.cli.main import main; main()"
    return set(
        subprocess.run(
            [sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True
        ).stdout.split()
    )


def test_help_imports_neither_numpy_nor_numba_and_a_warm_run_no_numba_or_ros():
    assert not {"numpy", "numba"} & imported_by("--help")
    imported_by("run", "demo", "--duration", "0.1")
    assert not {"numba", "rclpy", "scipy", "rosbags"} & imported_by(
        "run", "demo", "--duration", "0.1"
    )
