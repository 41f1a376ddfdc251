"""A bag holds what its run used, and nothing else of the user's files or computer."""

import json
import shutil
from pathlib import Path

import attr
import numpy as np
import pytest
from helpers import one_car, vdsim, write_scenario

from vdsim_ros.bags.reader import Bag
from vdsim_ros.core.errors import InputError
from vdsim_ros.scenario.loading import load_bundle, load_scenario

STORED = Path(__file__).parents[1] / "project" / "format_1"
LOG = "# SECRET driver\nlat,lon,speed [km/h],slow [km/h],SECRET_pulse\n" + "".join(
    f"{50 + 1e-4 * n},{8 + 1e-6 * n * n},30,10,987654\n" for n in range(20)
)
FILES = {
    "log.csv": LOG,
    "go.csv": "# SECRET plan\nt,speed,steer,who\n0,3,0,SECRET\n0.2,3,0.1,SECRET\n",
    "route.csv": "# SECRET route\nx,y,z,code\n50,0,1,987654\n60,0,2,987654\n",
    "line.csv": "# SECRET survey\nx,y,width,code\n0,0,9,987654\n0,40,9,987654\n0,90,8,987654\n",
    "gain.txt": "0.5",
    "stage.py": """
class Stage:
    def __init__(self, file, topic):
        self.gain = float(open(file).read())
    def step(self, u, dt):
        return self.gain * u
class Fails:
    def step(self, u, dt):
        open(__file__ + ".gone")
""",
}


@pytest.fixture
def folder(tmp_path):
    folder = shutil.copytree(STORED / "racing", tmp_path / "SECRET client")
    shutil.rmtree(folder / "bag")
    for name in ("tyre.tir", "ground.png"):
        shutil.copy(STORED / "detailed" / name, folder)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


def leaks(folder, bag):
    data = b"".join(data for _, _, data in Bag(bag).messages())
    data += b"".join(file.read_bytes() for file in bag.iterdir())
    return [word for word in ("SECRET", "987654", folder.parent.name) if word.encode() in data]


def test_a_bag_holds_no_comment_unused_column_or_path_and_still_resimulates(folder):
    log, tire = str(folder / "log.csv"), str(folder / "tyre.tir")
    arguments = {"file": str(folder / "gain.txt"), "topic": "/ego/odom"}
    vehicles = {
        "ego": {"model": {"base": "generic_sedan", "tire": tire}, "driver": {"path": log}},
        "slow": {
            "model": {"base": "generic_sedan", "axles": {"front": {"tire": "tyre.tir"}}},
            "driver": {"path": log, "columns": {"speed": "slow"}},
            "start": {"x": 8},
        },
        "played": {
            "driver": {"commands": "../SECRET client/go.csv"},
            "start": {"x": -8, "y": 0},
            "actuator": {"throttle": {"user": {"class": "stage:Stage", "args": arguments}}},
        },
    }
    terrain = {"heights": str(folder / "ground.png"), "resolution": 10, "height": 0.1}
    scenario = {
        "duration_s": 0.5,
        "world": {"track": str(folder / "line.csv"), "terrain": terrain},
        "vehicles": vehicles,
        "targets": {"drone": {"path": str(folder / "route.csv")}},
        "checks": [{"type": "path_error", "vehicle": "ego", "path": log}],
    }
    done = vdsim("run", write_scenario(folder, scenario), "--record", "bag", cwd=folder)
    assert done.returncode == 0, done.stderr + done.stdout
    assert leaks(folder, folder / "bag") == []
    assert done.stderr.count("hold the tyre data of tyre.tir") == 1
    for name in ("log.csv", "go.csv", "route.csv", "line.csv", "tyre.tir", "ground.png"):
        (folder / name).unlink()
    again = vdsim("replay", "bag", "--resimulate", "--run-code", "--json", cwd=folder)
    assert json.loads(again.stdout)["identical"]
    assert vdsim("report", "bag", cwd=folder).returncode == 0


@pytest.mark.parametrize("port", ["/dev/SECRET", "pty:/tmp/SECRET", "can:slcan:socket://SECRET:1"])
def test_the_scenario_topic_holds_no_command_port_or_folder(folder, port):
    changes = {
        "world.map": str(folder / "room.yaml"),
        "vehicles.ego.hardware.port": port if "/dev" not in port else f"can:slcan:{port}",
        "controllers": {"mine": {"command": "node --token SECRET"}},
    }
    text = load_scenario(folder / "scenario.yaml", changes).bundle()
    assert "SECRET" not in text
    assert load_bundle(text, "bag").scenario.vehicles["ego"].hardware.port != "emulated"


def test_an_error_in_a_bag_names_a_file_without_its_folder(folder):
    entry = {"actuator": {"steer": {"user": {"class": "stage:Fails"}}}}
    scenario = write_scenario(folder, one_car(entry, duration_s=0.1))
    done = vdsim("run", scenario, "--record", "bag", cwd=folder)
    assert str(folder) in done.stderr and leaks(folder, folder / "bag") == []
    assert "'stage.py.gone'" in vdsim("info", folder / "bag", "--json").stdout


def test_a_stacks_bag_holds_no_path_from_a_nodes_last_words(ros, folder):
    (folder / "node.py").write_text(
        "import rclpy, nav_msgs.msg as m, geometry_msgs.msg as g\n"
        "rclpy.init(); node = rclpy.create_node('mine')\n"
        "node.create_publisher(g.TwistStamped, '/ego/cmd_vel', 1)\n"
        "def on(odom): assert odom.header.stamp.sec < 1\n"
        "node.create_subscription(m.Odometry, '/ego/odom', on, 1); rclpy.spin(node)\n"
    )
    controllers = {"mine": {"command": f"{{python}} '{folder}/node.py'"}}
    scenario = write_scenario(folder, one_car(duration_s=60, controllers=controllers))
    ros.up(scenario, "--record", folder / "bag").process.wait(300)
    assert "AssertionError" in Bag(folder / "bag").error
    assert leaks(folder, folder / "bag") == []


def test_files_of_one_name_stay_apart(tmp_path):
    vehicles = {}
    for name, end in (("a", 50), ("b", 70)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "road.csv").write_text(f"x,y\n0,{end}\n{end},{end}\n")
        vehicles[name] = {"driver": {"path": str(tmp_path / name / "road.csv")}}
    again = load_bundle(load_scenario({"vehicles": vehicles}).bundle(), "bag")
    assert [vehicle.path.length for vehicle in again.vehicles.values()] == [50, 70]


def assert_track_survives(name):
    setup = load_scenario(one_car({"model": "f1tenth"}, world={"track": str(name)}))
    tracks = (one.scene.track for one in (setup, load_bundle(setup.bundle(), "bag")))
    np.testing.assert_equal(*(attr.asdict(track, recurse=False) for track in tracks))


@pytest.mark.parametrize("name", ["cone_circuit", "indoor_circuit"])
def test_a_recorded_track_is_the_same_to_the_bit(name):
    assert_track_survives(name)


def test_recorded_real_cone_tracks_are_the_same_to_the_bit(data):
    files = sorted((data / "cones").glob("*.yaml"))
    assert files
    for file in files:
        assert_track_survives(file)


@pytest.mark.parametrize("text", ["{}", "[1]", '{"x": [1, 2], "y": [1]}', '{"centre": [[0, 0]]}'])
@pytest.mark.parametrize("scenario", ["demo", "trackdrive", "step_steer"])
def test_damaged_numbers_are_refused(scenario, text):
    content = json.loads(load_scenario(scenario).bundle())
    content["tables"] = dict.fromkeys(content["tables"], text)
    with pytest.raises(InputError, match=r"recorded (table|track) is damaged"):
        load_bundle(json.dumps(content), "bag")
