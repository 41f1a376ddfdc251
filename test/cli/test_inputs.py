"""Not even --force overwrites a file that the command reads."""

import os
import shutil
from pathlib import Path

import pytest
from helpers import one_car, vdsim, write_scenario

from vdsim_ros import run_scenario
from vdsim_ros.core.errors import InputError

STORED = Path(__file__).parents[1] / "project" / "format_1"
FILES = {
    "car.yaml": "base: base.yaml\n",
    "base.yaml": "base: generic_sedan\ntire: tyre.tir\n",
    "servo.yaml": "steer: {tau_s: 0.05}\n",
    "lidar.yaml": "beams: 19\n",
    "road.csv": "x,y\n0,0\n5,0\n9,0\n",
    "gain.txt": "1.0\n",
    "named.txt": "a file that only a library would open\n",
    "late.txt": "1.0\n",
    "node.cfg": "gain 1\n",
    "node": "#!/bin/sh\n",
    "kept_helper.py": "GAIN = 1.0\n",
    "kept_late_helper.py": "GAIN = 1.0\n",
    "kept_stage.py": """
import kept_helper
class Stage:
    def __init__(self, file):
        self.gain = float(open("gain.txt").read())
    def step(self, u, dt):
        import kept_late_helper
        return u * float(open("late.txt").read())
""",
}
EGO = {
    "model": "car.yaml",
    "interface": "interface.yaml",
    "lidars": {"scan": "lidar.yaml"},
    "driver": {"path": "road.csv"},
    "actuator": {
        "preset": "servo.yaml",
        "throttle": {"user": {"class": "kept_stage:Stage", "args": {"file": "named.txt"}}},
    },
}
LINK = {
    "protocol": "can",
    "mode": "controller",
    "dbc": "car.dbc",
    "send": {"Motion": {"signals": {"VehicleSpeed": "speed"}}},
    "receive": {"Request": {"signals": {"SteerAngle": "steer", "Pedal": "throttle"}}},
}
TERRAIN = {"heights": "ground.png", "resolution": 10, "height": 0.1}
WORLD = {"map": "room.yaml", "track": "cones.csv", "terrain": TERRAIN}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in ("room.yaml", "room.png", "cones.csv", "car.dbc", "interface.yaml"):
        shutil.copy(STORED / "racing" / name, tmp_path)
    for name in ("tyre.tir", "ground.png"):
        shutil.copy(STORED / "detailed" / name, tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    other = {"model": "f1tenth", "start": {"x": 8, "y": 8}, "hardware": LINK}
    write_scenario(
        tmp_path, {"duration_s": 0.1, "world": WORLD, "vehicles": {"ego": EGO, "other": other}}
    )
    monkeypatch.chdir(tmp_path)
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*") if path.is_file()}


def is_unchanged(before):
    return all(path.read_bytes() == data for path, data in before.items())


@pytest.mark.parametrize("output", ["csv", "junit"])
@pytest.mark.parametrize(
    "name",
    [
        *(name for name in FILES if not name.startswith(("node", "late"))),
        *("scenario.yaml", "room.yaml", "room.png", "cones.csv", "car.dbc", "interface.yaml"),
        *("tyre.tir", "ground.png"),
    ],
)
def test_a_run_refuses_each_of_its_inputs_as_an_output(folder, name, output):
    before = contents(folder)
    with pytest.raises(InputError, match=f"{name}: is an input"):
        run_scenario("scenario.yaml", force=True, **{output: name})
    assert is_unchanged(before)


@pytest.mark.parametrize("output", ["--csv", "--junit", "--report"])
def test_a_file_that_a_class_first_opens_in_mid_run_survives(folder, output):
    done = vdsim("run", "scenario.yaml", output, "late.txt", "--force")
    assert "late.txt: is an input" in done.stderr and done.returncode
    assert (folder / "late.txt").read_text() == FILES["late.txt"]


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("name", ["base.yaml", "kept_helper.py"])
def test_an_input_is_known_under_another_name(folder, link, name):
    link(name, "other_name")
    done = vdsim("run", "scenario.yaml", "--report", "other_name", "--force")
    assert done.returncode == 2 and "is an input" in done.stderr
    assert (folder / "other_name").read_text() == FILES[name]


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("./node", "node"),
        ("{python} node --config=node.cfg", "node.cfg"),
        ("sh -c 'sh node -p file:=node.cfg'", "node.cfg"),
        ("{python} -m kept_stage", "kept_helper.py"),
    ],
)
def test_a_stack_refuses_the_files_of_its_controllers(folder, command, name):
    (folder / "node").chmod(0o755)
    write_scenario(folder, one_car(duration_s=0.1, controllers={"mine": {"command": command}}))
    done = vdsim("up", "scenario.yaml", "--junit", name, "--force")
    assert done.returncode == 2 and "is an input" in done.stderr
    assert (folder / name).read_text() == FILES[name]


@pytest.mark.parametrize("name", ["scenario.yaml", "car.dbc", "late.txt", "empty.yaml"])
@pytest.mark.parametrize(
    "slip", ["vehicles.ego.model=empty.yaml", "vehicles.ego.actuator.throttle.user.class=no:Such"]
)
def test_the_junit_file_of_a_bad_input_takes_the_place_of_no_input(folder, name, slip):
    (folder / "empty.yaml").touch()
    before = contents(folder)
    if "empty" not in slip:
        del before[folder / "empty.yaml"]
    with pytest.raises(InputError):
        run_scenario("scenario.yaml", [slip], junit=name, force=True)
    assert is_unchanged(before)


def test_one_runs_input_may_be_the_next_runs_output(folder):
    run_scenario("scenario.yaml")
    for name in ("road.csv", "gain.txt", "road.csv"):
        run_scenario(one_car(duration_s=0.1), csv=name, junit="run.xml", force=True)
        assert (folder / name).read_text().startswith("t,vehicle")


def test_a_function_that_reads_an_earlier_trajectory_keeps_it(folder):
    run_scenario(one_car(duration_s=0.1), csv="run.csv")
    before = contents(folder)
    with pytest.raises(InputError, match="is an input"):
        run_scenario(
            one_car(duration_s=0.2),
            csv="run.csv",
            controller=lambda _: {"speed": len(Path("run.csv").read_text()) % 2},
        )
    assert is_unchanged(before)


@pytest.mark.parametrize(
    "command",
    [
        "replay bag --set vehicles.ego.model=car.yaml --csv base.yaml",
        "report bag --compare copy -o copy/metadata.yaml",
        "fit log.csv --model car.yaml -o base.yaml",
    ],
    ids=lambda command: command.split()[0],
)
def test_the_other_commands_refuse_their_inputs_too(folder, command):
    run_scenario("step_steer", ["checks=[]"], duration=0.1, record="bag")
    shutil.copytree("bag", "copy")
    (folder / "log.csv").write_text("t,steer,speed,yaw_rate\n0,0,5,0\n1,0,5,0\n")
    before = contents(folder)
    done = vdsim(*command.split(), "--force")
    assert done.returncode == 2 and is_unchanged(before)
    assert "is an input" in done.stderr


def test_a_sweep_keeps_a_table_that_has_the_name_of_its_results(folder):
    sweep = ["sweep", write_scenario(folder, one_car(duration_s=0.1)), "--seeds", 1, "--out", "out"]
    vdsim(*sweep)
    shutil.copy("road.csv", "out/results.csv")
    done = vdsim(*sweep, "--set", "vehicles.ego.driver.path=out/results.csv")
    assert done.returncode == 2 and Path("out/results.csv").read_text() == FILES["road.csv"]


def test_a_sweep_keeps_out_of_another_programs_results(folder):
    (folder / "results.jsonl").write_text('{"loss": 0.1}\n')
    (folder / "results.csv").write_text("loss\n0.1\n")
    before = contents(folder)
    assert vdsim("sweep", "step_steer", "--seeds", 1, "--out", ".").returncode == 2
    assert is_unchanged(before)
