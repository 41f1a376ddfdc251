import math

import numpy as np
import pytest
from helpers import Sim, one_car

from vdsim_ros import run_scenario

REAL = {"actuator": "actuator.generic_sedan", "sensors": "sensors.standard"}


def drive(tmp_path, points, seconds=None, **entry):
    np.savetxt(tmp_path / "path.csv", points, delimiter=",", header="x,y")
    driver = {"path": str(tmp_path / "path.csv"), "speed": 15, **entry.pop("driver", {})}
    scenario = one_car(
        {**REAL, "driver": driver, **entry},
        duration_s=seconds,
        checks=[{"type": "path_error"}, {"type": "lateral_acceleration"}],
    )
    sim = Sim(scenario)
    result = sim.run()
    return sim.truth(), {check.type: check.value for check in result.checks}


@pytest.mark.parametrize(("track", "seconds"), [("norisring", 200), ("brands_hatch_raceline", 300)])
def test_the_sedan_laps_a_real_circuit_through_the_emulated_board(data, track, seconds):
    result = run_scenario(
        "demo", {"vehicles.ego.driver.path": str(data / "tracks" / f"{track}.csv")}
    )
    found = {check.type: check.value for check in result.checks}
    assert result.passed and found["path_error"] < 1.5 and 150 < found["arrival"] < seconds


@pytest.mark.parametrize("level", ["L2", "L3"])
def test_the_small_racer_laps_spielberg_at_the_files_speeds(data, level):
    entry = {"model": "racer_1to10", "level": level, "actuator": "actuator.racer_1to10"}
    entry["driver"] = {"path": str(data / "tracks" / "spielberg_1to10_raceline.csv")}
    checks = [
        {"type": "path_error", "max": 0.15},
        {"type": "arrival", "min": 42, "max": 55},
        {"type": "speed", "max": 8.3},
    ]
    assert run_scenario(one_car(entry, checks=checks)).passed


def test_it_stays_stable_with_twice_the_lag():
    slow = {
        "vehicles.ego.hardware": None,
        "vehicles.ego.actuator.steer": {"dead_time_s": 0.12, "tau_s": 0.16},
    }
    assert run_scenario("demo", slow).passed


def test_it_keeps_to_its_branch_of_a_figure_eight_and_slows_for_the_bends(tmp_path):
    a = np.linspace(0, math.tau, 200, endpoint=False)
    points = np.repeat(np.c_[70 * np.sin(a), 25 * np.sin(2 * a)], 2, axis=0)  # every point twice
    length = np.hypot(*np.diff(points, axis=0).T).sum()
    _, found = drive(tmp_path, points, driver={"laps": 2})
    assert found["path_error"] < 0.6 and found["lateral_acceleration"] < 5.5
    assert 2 * length / 15 < found["arrival"] < 2 * length / 6


def test_it_stops_at_the_end_of_an_open_path_and_stays(tmp_path):
    end, _ = drive(tmp_path, [(0, 0), (100, 0), (150, 30)], seconds=60)
    assert end.vx == 0 and math.dist((end.x, end.y), (150, 30)) < 1


@pytest.mark.parametrize("start", [{"y": 25}, {"x": 30, "y": -10, "yaw": 3.0}])
def test_it_finds_a_path_from_afar(tmp_path, start):
    end, found = drive(tmp_path, [(0, 0), (300, 0)], start=start)
    assert found["arrival"] < 60 and abs(end.y) < 0.3


def test_it_drives_on_through_a_gnss_outage():
    outage = [{"type": "sensor_outage", "sensor": "gnss_pos", "start_s": 10, "duration_s": 8}]
    assert run_scenario("demo", {"faults": outage, "vehicles.ego.hardware": None}).passed


def test_each_row_of_a_table_is_held_after_the_reaction_time(tmp_path):
    (tmp_path / "in.csv").write_text(
        "t;Steer [deg];throttle;brake;gear;note\n0,5;10;0,4;0;1;go\n2;0;0;1;1;stop\n"
    )
    driver = {"commands": str(tmp_path / "in.csv"), "reaction_time_s": 0.15}
    sim = Sim(one_car({"driver": driver}, duration_s=5))
    assert sim.drive(0.65).steer == 0
    assert (sim.drive(0.01).steer, sim.drive(1.4).throttle) == pytest.approx(
        (math.radians(10), 0.4)
    )
    assert sim.drive(2).brake == 1


def test_a_tables_units_and_other_names_are_honoured_and_a_missing_unit_is_noticed(tmp_path):
    file = tmp_path / "in.csv"
    file.write_text("time,steering_angle,force [kN]\n0,0.1,3\n")
    state = Sim(one_car({"driver": {"commands": str(file)}})).drive(1)
    assert (state.steer, state.vx) == pytest.approx((0.1, 1.82), abs=0.02)
    file.write_text("t,steer,throttle\n0,0,35\n")
    with pytest.raises(ValueError, match="line 2: throttle must be from 0 to 1, got 35"):
        Sim(one_car({"driver": {"commands": str(file)}}))
