"""What users wait for, as commands of any size. `every_job.py` times them.

A job writes its inputs into the working folder, and returns the arguments of Python for each of its
commands. Only the last is timed.
"""

import functools
import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import fmu
import numpy as np
import yaml
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
Commands = list[list[Any]]
SEDAN = {"sensors": "sensors.standard", "actuator": "actuator.generic_sedan"}
DRIVEN = SEDAN | {"driver": {"path": "demo_circuit"}}
RACER = {"model": "f1tenth", "driver": {"track": True}, "lidars": {"scan": "lidar.hokuyo_ust10lx"}}
INDOORS = {"map": "indoor_circuit", "track": "indoor_circuit"}
CHECKS = [{"type": "path_error", "max": 3}, {"type": "speed", "max": 40}]
CHECKS += [{"type": "lateral_acceleration", "max": 9}]


class Job(NamedTuple):
    """One that is `new` cannot be run by the release 0.2.0."""

    name: str
    unit: str
    small: int
    commands: Callable[[int], Commands]
    new: bool = False


def vdsim(*words: Any) -> list[Any]:
    return ["-m", "vdsim_ros.cli", *words]


def scenario(seconds: float, ego: dict[str, Any] | None = None, **top: Any) -> str:
    given = {"duration_s": seconds, "vehicles": {"ego": ego}} | top
    Path("scenario.yaml").write_text(yaml.safe_dump(given, sort_keys=False))
    return "scenario.yaml"


def run(seconds: float, ego: dict[str, Any] | None = None, *more: str, **top: Any) -> Commands:
    return [vdsim("run", scenario(seconds, ego, **top), *more)]


def lap(seconds: int, *more: str) -> Commands:
    return run(seconds, DRIVEN, *more, checks=CHECKS)


def can_link(seconds: int) -> Commands:
    """The manual's first example."""
    text = re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs" / "can.md").read_text())[0]
    ego = yaml.safe_load(text)["vehicles"]["ego"]
    ego["hardware"]["dbc"] = str(ROOT / ego["hardware"]["dbc"])
    return run(seconds, ego)


def vesc_link(seconds: int) -> Commands:
    board = {"hardware": {"protocol": "vesc", "mode": "controller"}}
    return run(seconds, {"model": "f1tenth", "driver": {"path": "circle_40m", "speed": 3}} | board)


def fleet(count: int, seconds: float = 0.01, **entry: Any) -> dict[str, Any]:
    starts = ({"x": -12 * (n // 10), "y": 12 * (n % 10)} for n in range(count))
    cars = {f"car{n}": SEDAN | entry | {"start": start} for n, start in enumerate(starts)}
    return {"seconds": seconds, "vehicles": cars}


def formation(count: int) -> Commands:
    given = fleet(count, 3)
    team = {"members": list(given["vehicles"]), "spacing": 12, "goal": {"x": 3000, "y": 0}}
    return run(**given, formations={"main": team | {"shape": "triangle"}})


def actors(count: int) -> Commands:
    others = {f"a{n}": {"start": {"x": 10 * n, "y": 9, "speed": 5}} for n in range(count)}
    ego = {"driver": {"path": "straight"}, "object_detectors": {"radar": {}}}
    return run(10, ego, actors=others)


def steps(count: int) -> Commands:
    turns = [
        {"after_s": 0.05, "command": {"ego": {"speed": 9, "steer": n / 1e4}}} for n in range(count)
    ]
    return run(0.05 * count + 1, SEDAN, steps=turns)


def law(seconds: int, as_fmu: bool) -> Commands:
    if not as_fmu:
        Path("law.py").write_text("def step(car):\n    return {'speed': 9, 'steer': 0.02}\n")
        return run(seconds, SEDAN, controllers={"law": {"function": "law:step"}})
    with zipfile.ZipFile("law.fmu", "w") as archive:
        archive.writestr("modelDescription.xml", fmu.DESCRIPTION)
        archive.writestr("sources/law.c", fmu.SOURCE)
        archive.write(fmu.EXAMPLE / "plain_fmu.h", "sources/plain_fmu.h")
    wiring = {"inputs": {"v": "speed"}, "outputs": {"pedal": "throttle", "angle": "steer"}}
    return run(seconds, SEDAN, controllers={"law": {"fmu": "law.fmu"} | wiring})


def long_path(points: int) -> Commands:
    along = np.arange(points) * 0.5
    np.savetxt("path.csv", np.c_[along, 20 * np.sin(along / 90)], "%.3f", ",", header="x,y")
    return run(1, {"driver": {"path": "path.csv"}})


def large_map(cells: int) -> Commands:
    side = round(cells**0.5)
    grey = np.full((side, side), 254, np.uint8)
    grey[::97] = grey[:, ::89] = 0
    Image.fromarray(grey).save("map.png")
    about = {"image": "map.png", "resolution": 0.05, "origin": [-2, -2, 0], "negate": 0}
    about |= {"occupied_thresh": 0.65, "free_thresh": 0.2}
    Path("map.yaml").write_text(yaml.safe_dump(about))
    ego = {"model": "f1tenth", "lidars": {"scan": {}}, "commands": {"await_node": False}}
    return run(1, ego, world={"map": "map.yaml", "contact": False})


def large_terrain(cells: int, *command: str) -> Commands:
    wave = np.sin(np.arange(round(cells**0.5)) / 60)
    Image.fromarray((30000 * (1 + np.outer(wave, wave))).astype(np.uint16)).save("ground.png")
    ground = {"heights": "ground.png", "resolution": 1, "height": 6, "origin": [-100, -100]}
    ego = {"level": "L3", "driver": {"path": "circle_40m"}}
    return [vdsim(*command[:1], scenario(1, ego, world={"terrain": ground}), *command[1:])]


def of_a_bag(seconds: int, *command: str) -> Commands:
    return [*run(seconds, RACER, "--record", "bag", world=INDOORS), vdsim(*command)]


def of_a_log(seconds: int, *command: str) -> Commands:
    return [*lap(seconds, "--csv", "drive.csv"), vdsim(*command)]


def suite(cases: int) -> Commands:
    ego = SEDAN | {"driver": {"path": "demo_circuit", "speed": "${v}"}}
    grid = {"parameters": {"v": 5}, "cases": {"v": [5 + n / 100 for n in range(cases)]}}
    return [vdsim("test", scenario(3, ego, checks=CHECKS, **grid), "--jobs", 1)]


def margin(values: int) -> Commands:
    key = f"vehicles.ego.actuator.steer.dead_time_s=0.02:0.42:{0.4 / values}"
    return [vdsim("sweep", ROOT / "examples" / "gap_follower.yaml", "--margin", key, "--jobs", 1)]


def as_nodes(seconds: int, *more: str) -> Commands:
    return [vdsim("up", scenario(seconds, DRIVEN, checks=CHECKS), *more)]


def python(code: str) -> Callable[[int], Commands]:
    return lambda size: [["-c", f"import numpy as np, vdsim_ros as v\nsize = {size}\n{code}"]]


def given(make: Callable[..., Commands], *arguments: Any) -> Callable[[int], Commands]:
    return lambda size: make(size, *arguments)


_ring = {"lidars": {"top": {"preset": "lidar.ouster_os1_64", "z": 1}}, "driver": {"track": True}}
_cones = functools.partial(run, world={"track": "cone_circuit"})
_fit = ("fit", "drive.csv", "--fix=mass=1500", "--fix=front=1.2", "--fix=rear=1.5")
_SESSION = "s = v.make_vec_session('generic_sedan', num_envs={}, threads=1); s.reset({{'vx': 9}})\n"
JOBS = [
    Job("run: a driver and checks", "s", 100, lap),
    Job("run: with --csv", "s", 30, given(lap, "--csv", "run.csv")),
    Job("run: with --record", "s", 20, given(lap, "--record", "bag")),
    Job("run: our own link", "s", 20, lambda s: run(s, DRIVEN | {"hardware": {}})),
    Job("run: a CAN link", "s", 20, can_link),
    Job("run: a VESC link", "s", 20, vesc_link),
    Job("run: a planar lidar", "s", 30, lambda s: run(s, RACER, "--csv=r.csv", world=INDOORS)),
    Job("run: 64 rings, recorded", "s", 1, lambda s: _cones(s, _ring, "--record=bag"), True),
    Job("run: a skid rover", "s", 30, lambda s: run(s, DRIVEN | {"model": "skid_rover"}), True),
    Job("run: a function", "s", 30, given(law, False), True),
    Job("run: an FMU", "s", 30, given(law, True), True),
    Job("run: steps", "steps", 100, steps, True),
    Job("run: actors and a detector", "actors", 20, actors, True),
    Job("run: a formation", "cars", 10, formation),
    Job("start: cars", "cars", 50, lambda n: run(**fleet(n))),
    Job(
        "start: cars with drivers",
        "cars",
        15,
        lambda n: run(**fleet(n, driver={"path": "straight"})),
    ),
    Job("start: a path", "points", 40_000, long_path),
    Job("start: a map", "cells", 6_400_000, large_map),
    Job("start: terrain", "cells", 1_600_000, given(large_terrain, "run")),
    Job("report", "s", 10, given(of_a_bag, "report", "bag")),
    Job("info", "s", 10, given(of_a_bag, "info", "bag")),
    Job("info --csv", "s", 3, given(of_a_bag, "info", "bag", "--csv", "tables")),
    Job("replay --resimulate", "s", 10, given(of_a_bag, "replay", "bag", "--resimulate")),
    Job("fit", "s", 10, given(of_a_log, *_fit, "--fix=steer_gain=1")),
    Job("match", "s", 20, given(of_a_log, "match", "drive.csv", "--model=generic_sedan"), True),
    Job(
        "sweep: seeds",
        "runs",
        10,
        lambda n: [vdsim("sweep", scenario(3, DRIVEN), "--seeds", n, "--jobs", 1)],
    ),
    Job(
        "sweep: terrain", "cells", 1_600_000, given(large_terrain, "sweep", "--seeds=3", "--jobs=1")
    ),
    Job("sweep: a node's margin", "values", 4, margin),
    Job("test", "cases", 10, suite, True),
    Job(
        "audit",
        "s",
        10,
        lambda s: [vdsim("audit", scenario(s, DRIVEN, checks=CHECKS), "--jobs=1")],
        True,
    ),
    Job("up --lockstep", "s", 3, given(as_nodes, "--lockstep")),
    Job("up --virtual-time", "s", 3, given(as_nodes, "--virtual-time"), True),
    Job("up --record", "s", 1, given(as_nodes, "--record", "bag")),
    Job(
        "VDSimPlant",
        "steps",
        10_000,
        python("p = v.VDSimPlant()\nfor _ in range(size): p.step([0.01, 300])"),
    ),
    Job(
        "a session's ticks",
        "cars",
        100,
        python(_SESSION.format("size") + "for _ in range(200): s.tick()"),
    ),
    Job(
        "a session's snapshot",
        "cars",
        100,
        python(
            _SESSION.format("size")
            + "s.snapshot().save('s.npz'); s.restore(v.Snapshot.load('s.npz'))"
        ),
    ),
    Job(
        "an environment",
        "steps",
        1000,
        python(
            "e = v.make_env('f1tenth'); e.reset(seed=0)\n"
            "for _ in range(size): any(e.step([0, -0.9])[2:4]) and e.reset()"
        ),
    ),
]
