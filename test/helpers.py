"""Ways to run scenarios in tests."""

import importlib.util
import os
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from vdsim_ros.core.values import Joints
from vdsim_ros.plant.truth_feeds import SUMMARY_FIELDS
from vdsim_ros.run.runner import Runner
from vdsim_ros.scenario.loading import load_scenario

PATIENT = {"feedback_timeout_s": 2, "pause_timeout_s": 2}  # for a computer that is busy
PATIENT_DEMO = [
    f"--set=vehicles.ego.{key}=2"
    for key in (*(f"hardware.{key}" for key in PATIENT), "commands.longitudinal_timeout_s")
]
VDSIM = [sys.executable, "-m", "vdsim_ros.cli"]
# A call through PyDLL keeps Python's lock, as the middleware does when it hangs.
HANGING = """
import ctypes, sys
from rclpy.node import Node
Node.destroy_node = lambda _: ctypes.PyDLL(None).sleep(600)
"""


def vdsim(*arguments, **options):
    """Run the command line to its end. No input may end in a traceback."""
    done = subprocess.run(
        [*VDSIM, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def one_car(entry=None, **top):
    """A scenario with the vehicle `ego`."""
    return {"vehicles": {"ego": entry or {}}, **top}


def steady(**command):
    """A controller that always gives this command, and by default steers straight."""
    lateral = {} if "curvature" in command else {"steer": 0}
    return lambda car: lateral | command


def table_driver(folder, *rows):
    """A vehicle's `driver` that plays rows of a time, a steering angle and a speed."""
    lines = ["t,steer,speed", *(",".join(map(str, row)) for row in rows)]
    (folder / "commands.csv").write_text("\n".join(lines))
    return {"driver": {"commands": str(folder / "commands.csv")}}


def failures(result):
    """The message of each check that failed, by its name."""
    return {check.name: check.message for check in result.checks if not check.passed}


def write_scenario(folder, scenario, name="scenario.yaml"):
    (folder / name).write_text(yaml.safe_dump(scenario, sort_keys=False))
    return folder / name


class Sim:
    """A run in one process that a test steps itself. `seen` holds each listened topic's values."""

    def __init__(self, scenario, *listen, overrides=()):
        self.runner = Runner(load_scenario(scenario, overrides))
        self.plant, self.seen = self.runner.plant, defaultdict(list)
        self.runner.listen(
            lambda topic, value, _: self.seen[topic.name].append(value), list(listen)
        )

    def drive(self, seconds, vehicle="ego", **command):
        """Step for a while, sending `command` on cmd/actuators every tick if there is one."""
        for _ in range(round(seconds / self.plant.setup.scenario.control_dt)):
            self.runner.answer()
            if command:
                message = Joints(self.plant.now, list(command), list(command.values()))
                self.plant.receive(f"{vehicle}/cmd/actuators", message)
            self.plant.advance()
        return self.truth()

    def truth(self, index=0):
        return SimpleNamespace(
            **dict(zip(SUMMARY_FIELDS, self.plant.simulation.summary.read(index), strict=True))
        )

    def run(self):
        return self.runner.run()


class PackageCopy:
    """A copy of the package that a test changes as a developer would, and then runs."""

    def __init__(self, folder):
        self.folder, root = folder, Path(__file__).resolve().parents[1]
        for name in ("vdsim_ros", "config"):
            shutil.copytree(root / name, folder / name)
        shutil.copy(root / "package.xml", folder)

    def insert(self, file, before, text):
        path = self.folder / "vdsim_ros" / file
        assert before in path.read_text()
        path.write_text(path.read_text().replace(before, text + before, 1))

    def python(self, *arguments, **variables):
        search = os.pathsep.join([str(self.folder), str(Path(__file__).parent), *sys.path])
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": search} | variables,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


def require_packages(*names):
    """Skip unless these ROS packages are in a sourced workspace."""
    index = [
        Path(prefix, "share/ament_index/resource_index/packages")
        for prefix in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    ]
    if missing := [name for name in names if not any((one / name).exists() for one in index)]:
        pytest.skip(f"{', '.join(missing)} not installed")


def require_launch():
    """Skip unless ROS's launch tools are here, and colcon has installed this package for them."""
    missing = [
        name
        for name in ("launch_ros", "launch_testing", "ros2launch")
        if not importlib.util.find_spec(name)
    ]
    give_up = pytest.fail if os.environ.get("VDSIM_REQUIRE_LAUNCH") else pytest.skip
    if missing:
        give_up(f"{', '.join(missing)} not installed")
    if subprocess.run(["ros2", "pkg", "prefix", "vdsim_ros"], capture_output=True).returncode:
        give_up("vdsim_ros is not in a sourced colcon workspace")
