"""Whichever way a car is run, the same things happen to it, at the same ticks."""

import re
from typing import NamedTuple

import numpy as np
import pytest
from helpers import Sim, failures
from world_rigs import room

from vdsim_ros import make_env, make_sim_session, make_vec_env, make_vec_session, run_scenario

DT, TICKS, LIDAR = 0.01, 400, {"scan": {"beams": 3}}
POST = {"obstacles": [{"x": 6, "y": 0, "radius": 0.05}]}


class Case(NamedTuple):
    """A car that starts at `speed`, and holds that and `steer`. `event` is a field of its status."""

    event: str
    world: dict
    model: object = "f1tenth"
    level: str = "L2"
    steer: float = 0.0
    speed: float = 5.0
    faults: tuple = ()
    rival: dict | None = None
    move: tuple | None = None  # a tick, and a pose


@pytest.fixture
def case(request, tmp_path):
    rows = "".join(f"{x},0,1,1\n" for x in range(0, 301, 10))
    (tmp_path / "lane.csv").write_text(f"# x_m,y_m,w_tr_right_m,w_tr_left_m\n{rows}")
    lane = {"track": str(tmp_path / "lane.csv")}
    tall = {"base": "generic_sedan", "com_height": 1.3}
    stuck = {"type": "actuator_gain", "channel": "steer", "value": 30, "start_s": 0.5}
    ice = {"type": "friction", "value": 0.02, "start_s": 0.3, "duration_s": 0.2}
    return {
        "obstacle": Case("touching", POST),
        "solid obstacle": Case("touching", POST | {"solid": True}, level="L3"),
        "wall": Case("touching", {"map": str(room(tmp_path))}, level="K"),
        "rival": Case("touching", {}, rival={"x": 6, "yaw": 1.0}),
        "tipping": Case("tipped", {}, tall, steer=0.3, speed=20),
        "leaning": Case("tipped", {}, tall, "L3", steer=0.3, speed=20),
        "off the track": Case("off_track", lane, steer=0.05),
        "faults": Case("off_track", lane, steer=0.002, faults=(stuck, ice)),
        "move": Case("touching", POST, faults=(ice,), move=(40, (5.0, 0.0, 0.0))),
    }[request.param]


def scenario_of(case, folder):
    (folder / "held.csv").write_text(f"t,steer,speed\n0,{case.steer},{case.speed}\n")
    ego = {
        "model": case.model,
        "level": case.level,
        "driver": {"commands": str(folder / "held.csv")},
    }
    vehicles = {"ego": ego | {"start": {"x": 1, "y": 0, "yaw": 0, "speed": case.speed}}}
    if case.rival:
        vehicles["rival"] = {
            "model": "f1tenth",
            "start": case.rival,
            "commands": {"await_node": False},
        }
    kind = {"touching": "contact", "tipped": "tipping"}.get(case.event, case.event)
    return {
        "duration_s": TICKS * DT,
        "world": case.world,
        "vehicles": vehicles,
        "faults": [
            fault | {"vehicle": "ego"} if "channel" in fault else fault for fault in case.faults
        ],
        "checks": [{"name": "event", "type": kind, "vehicle": "ego", "max": 0}],
    }


def tick_in(message):
    return round(float(re.search(r" at ([\d.]+) s", message)[1]) / DT)


def in_a_run(case, folder):
    """The tick of the event, and where the car was then."""
    sim = Sim(scenario_of(case, folder))
    places = {}

    def watch():
        places[sim.plant.tick] = sim.truth().x
        if case.move and sim.plant.tick == case.move[0]:
            sim.plant.move("ego", *case.move[1])
            sim.plant.receive(*held(case, sim.plant.now))

    tick = tick_in(failures(sim.runner.run(watch))["event"])
    return tick, places[tick]


def held(case, now):
    from vdsim_ros.core.values import Joints

    return "ego/cmd/actuators", Joints(now, ["steer", "speed"], [case.steer, case.speed])


def in_a_session(case, folder, count=None):
    given = {"level": case.level, "world": case.world, "faults": case.faults}
    if count:
        cars = session = make_vec_session(case.model, num_envs=count, threads=2, **given)
    else:
        cars = (session := make_sim_session(case.model, **given))._cars
    session.reset({"x": 1, "vx": case.speed})
    for tick in range(TICKS):
        if case.move and tick == case.move[0]:
            session.move(case.move[1]) if count else session.move(*case.move[1])
        cars.set_input_array(["steer", "speed"], [[case.steer, case.speed]] * (count or 1))
        session.tick()
        if getattr(session.status()[-1] if count else session.status(), case.event):
            return tick + 1, cars.state()[-1].x
    return None


def in_an_environment(case, folder, count=None):
    options = {"actions": {"steer": case.steer, "speed": (0, case.speed)}, "step_s": DT}
    options["observations"] = ["x"]
    scenario = scenario_of(case, folder)
    env = make_vec_env(scenario, count, **options) if count else make_env(scenario, **options)
    env.reset(seed=0)
    for tick in range(TICKS):
        seen, _, ended, _, info = env.step(np.ones((count, 1)) if count else [1.0])
        if np.any(ended):
            assert np.all(info["off_track" if case.event == "off_track" else "crashed"])
            return tick + 1, pytest.approx(np.ravel(seen)[-1], rel=1e-7)  # as float32
    return None


HOSTS = {
    "session": in_a_session,
    "vector session": lambda *given: in_a_session(*given, 3),
    "environment": in_an_environment,
    "vector environment": lambda *given: in_an_environment(*given, 3),
}
WORLDS = ["obstacle", "solid obstacle", "wall", "tipping", "leaning", "off the track", "faults"]
PAIRS = [(world, host) for world in WORLDS for host in HOSTS]
PAIRS += [("rival", host) for host in HOSTS if "environment" in host]  # a session has one car
PAIRS += [("move", host) for host in HOSTS if "session" in host]  # nothing moves an episode's car


@pytest.mark.parametrize(("case", "host"), PAIRS, indirect=["case"])
def test_each_host_sees_what_a_run_sees(case, host, tmp_path):
    expected = in_a_run(case, tmp_path)
    assert 20 < expected[0] < TICKS
    assert HOSTS[host](case, tmp_path) == expected


@pytest.mark.parametrize("case", [*WORLDS, "rival"], indirect=True)
def test_lockstep_sees_what_a_run_sees(case, ros, tmp_path):
    scenario = scenario_of(case, tmp_path) | {"duration_s": 2.5}
    stack = ros.up(scenario, "--lockstep")
    result = run_scenario(scenario)
    assert stack.wait() == 1 and stack.result["checks"] == result.to_dict()["checks"], stack.log
    assert tick_in(failures(result)["event"]) == in_a_run(case, tmp_path)[0]
