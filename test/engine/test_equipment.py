import re
import shutil
from pathlib import Path

import pytest
from helpers import PackageCopy, Sim, one_car

from vdsim_ros import Snapshot, make_sim_session
from vdsim_ros.core.errors import InputError
from vdsim_ros.engine.snapshot import restore_snapshot, take_snapshot
from vdsim_ros.scenario.loading import load_scenario

HERE = Path(__file__).parent


def test_the_manuals_new_sensor_is_its_own_file_and_a_line_of_the_table(tmp_path):
    package = PackageCopy(tmp_path)
    manual = (HERE.parents[1] / "docs" / "architecture.md").read_text()
    source = re.search(r"(?ms)^```python\n(.*?)^```", manual)[1]
    (tmp_path / "vdsim_ros/sensors/beacon.py").write_text(source)
    package.insert(
        "engine/car.py", "MAX_SUBSTEPS =", "from vdsim_ros.sensors.beacon import BeaconParams\n"
    )
    line = re.search(r"(?m)^    beacons: .*\n", manual)[0]
    package.insert("engine/car.py", "    turret: TurretParams", line)
    shutil.copy(HERE / "beacon_cases.py", tmp_path)
    assert "9 passed" in package.python(
        "-m", "pytest", "beacon_cases.py", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1"
    )


def test_a_fault_must_name_a_sensor_that_the_vehicle_has():
    with pytest.raises(InputError, match=r"faults\.0\.sensor.*imu_accel"):
        load_scenario(one_car(duration_s=1, faults=[{"type": "sensor_outage", "sensor": "scan"}]))


def test_a_session_refuses_what_it_cannot_carry():
    with pytest.raises(TypeError, match="unexpected keyword argument 'radars'"):
        make_sim_session("cart", radars={})
    with pytest.raises(InputError, match=r"turret\.target.*needs a scenario"):
        make_sim_session("cart", turret={"gun": "machine_gun", "target": "a"})


def test_shots_in_flight_are_in_a_stored_snapshot(tmp_path):
    sim = Sim("turret_demo")
    simulation = sim.plant.simulation
    (turret,) = simulation.all_equipment()
    while not turret.flying:
        sim.drive(0.1)
    take_snapshot(simulation).save(tmp_path / "s.npz")
    ends = []
    for _ in range(2):
        for _ in range(5):
            simulation.tick()
        ends.append(turret.get_state())
        restore_snapshot(simulation, Snapshot.load(tmp_path / "s.npz"))
    assert ends[0] == ends[1] != turret.get_state()
