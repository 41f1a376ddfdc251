import math

import numpy as np
import pytest
from helpers import Sim, one_car, vdsim, write_scenario
from PIL import Image
from scipy.spatial.transform import Rotation

from vdsim_ros import CmdL4, CmdL6, make_sim_session, run_scenario
from vdsim_ros.core.errors import InputError
from vdsim_ros.scenario.loading import load_bundle, load_scenario
from vdsim_ros.world.world import World

LEVELS = ["K", "L1", "L2", "L3"]
HILLS = {"heights": "hills", "resolution": 1, "height": 6, "origin": [-80, -40]}
NO_AIR = {"base": "generic_sedan", "aero": {"area": 0}}


def surface(folder, height, cell=0.5, half=60):
    """A terrain around the origin, from a function of x and y."""
    x, y = np.meshgrid(*[np.arange(-half + cell / 2, half, cell)] * 2)
    Image.fromarray(height(x, y)[::-1].astype(np.float32)).save(folder / "ground.tif")
    return {"heights": str(folder / "ground.tif"), "resolution": cell, "origin": [-half, -half]}


def world_of(terrain):
    return World(load_scenario(one_car(world={"terrain": terrain})).scene)


@pytest.mark.parametrize(
    ("kind", "suffix"), [(np.uint8, "bmp"), (np.uint16, "png"), (np.uint16, "tif")]
)
def test_an_image_lies_north_up_with_white_at_its_height(tmp_path, kind, suffix):
    white = np.iinfo(kind).max
    Image.fromarray(np.array([[0, white], [0, 1]], kind)).save(file := tmp_path / f"a.{suffix}")
    world = world_of({"heights": file, "resolution": 2, "height": 10, "origin": [5, 7]})
    heights = [world.ground_at(*place).height for place in ((8, 10), (8, 8), (7, 10), (99, 99))]
    assert heights == pytest.approx([10, 10 / white, 5, 10])
    assert world.ground_at(7, 99).normal == pytest.approx(np.array([-5, 0, 1]) / math.hypot(5, 1))


def test_a_file_that_cannot_be_read_rightly_is_refused(tmp_path):
    Image.new("RGB", (4, 4), (200, 30, 30)).save(tmp_path / "red.png")
    (tmp_path / "text.png").write_text("no")
    Image.fromarray(np.eye(2, dtype=np.uint16)).save(tmp_path / "holed.png", transparency=1)
    for terrain, words in [
        (str(tmp_path / "holed.png"), "has no data in 2 pixels"),
        (str(tmp_path / "red.png"), "is in colour"),
        (str(tmp_path / "text.png"), "cannot be read"),
        ({"heights": "hills", "resolution": 1}, "terrain.height: is required"),
        ({"heights": "hills", "height": 1}, "terrain.resolution: is required"),
        (surface(tmp_path, lambda x, y: x, 30) | {"height": 3}, "must be left out"),
    ]:
        with pytest.raises(InputError, match=words):
            world_of(terrain)


@pytest.mark.parametrize("name", ["bump64.bmp", "slope.bmp", "terrain3.bmp"])
def test_a_car_crosses_each_real_height_map(data, name):
    size = Image.open(data / "terrain" / name).size
    terrain = {"heights": data / "terrain" / name, "resolution": 100 / size[0], "height": 3}
    car = make_sim_session("generic_sedan", level="L3", world={"terrain": terrain})
    car.reset({"x": 5, "y": 50 * size[1] / size[0]})
    car.set_input(CmdL6(6))
    gaps, world = [], world_of(terrain)
    for _ in range(150):
        car.tick(10)
        state = car.state()
        under = [world.ground_at(wheel.x, wheel.y).height for wheel in car.wheels()[2:]]
        gaps.append((state.z, state.z - np.mean(under)))
    heights, gaps = np.array(gaps).T
    assert state.x > 70 and np.ptp(heights) > 0.2 and np.abs(gaps).max() < 0.25  # a rock


@pytest.mark.parametrize("level", LEVELS)
def test_an_even_slope_is_the_tilted_road(tmp_path, level):
    bank, grade, states = 0.1, 0.15, []
    north = math.tan(bank) * math.hypot(1, grade)
    terrain = surface(tmp_path, lambda x, y: grade * x + north * y)
    for world in ({"grade": grade, "bank": bank}, {"terrain": terrain}):
        car = make_sim_session("generic_sedan", level=level, world=world)
        car.reset([3, -4, 1.0, 5, 0, 0])
        assert car.state()[1:4] == pytest.approx((3, -4, 1.0), abs=1e-5)
        car.set_input(CmdL6(6, 0.1))
        car.tick(800)
        state = car.state()
        states.append(
            [*state[1:7], state.roll, state.pitch, state.z, *car.measured_state().imu_accel]
        )
    assert states[1] == pytest.approx(states[0], abs=0.05 if level == "L3" else 2e-3)


@pytest.mark.parametrize("level", LEVELS)
def test_the_imu_integrates_to_the_true_pose_and_gnss_has_the_height(level):
    car = make_sim_session("generic_sedan", level=level, world={"terrain": HILLS}, control_dt=0.001)
    car.reset({"vx": 8})
    car.set_input(CmdL6(8, 0.07))
    car.tick(1000)

    def attitude():
        return Rotation.from_euler("xyz", [car.state().roll, car.state().pitch, car.state().yaw])

    turn, velocity, heights = attitude(), np.array(car.measured_state().gnss_vel), []
    for _ in range(3000):
        car.tick()
        seen = car.measured_state()
        turn = turn * Rotation.from_rotvec(0.001 * np.array(seen.imu_gyro))
        velocity += 0.001 * (turn.apply(seen.imu_accel) - (0, 0, 9.81))
        heights.append(seen.gnss_pos[2])
    assert (turn.inv() * attitude()).magnitude() < 0.002
    assert velocity == pytest.approx(seen.gnss_vel, abs=0.1)
    ground = world_of(HILLS).ground_at(car.state().x, car.state().y)
    assert np.ptp(heights) > 0.5 and heights[-1] == pytest.approx(ground.height, abs=0.05)
    for wheel in car.wheels():
        under = world_of(HILLS).ground_at(wheel.x, wheel.y)
        assert (wheel.z, wheel.normal_x) == pytest.approx((under.height, under.normal[0]), abs=0.01)


def test_l3_leaves_a_ramp_flies_a_parabola_and_lands(tmp_path):
    terrain = surface(
        tmp_path, lambda x, y: np.where((x > -40) & (x < -30), (x + 40) * 0.12, 0), 0.25
    )
    car = make_sim_session(NO_AIR, level="L3", world={"terrain": terrain})
    car.reset({"x": -50, "vx": 20})
    car.set_input(CmdL4(gear=0))
    flight = []
    for _ in range(400):
        car.tick()
        if all(wheel.in_air for wheel in car.wheels()):
            state = car.state()
            centre = Rotation.from_euler("y", state.pitch).apply([1.5, 0, 0.55])
            flight.append((state.t, state.z + centre[2]))
    times, heights = np.array(flight[15:55]).T
    assert np.ptp(times) == pytest.approx(0.39)
    assert 2 * np.polyfit(times, heights, 2)[0] == pytest.approx(-9.81, rel=0.01)
    assert (car.state().z, car.state().pitch) == pytest.approx((0, 0), abs=0.01)
    assert 15 < car.state().vx < 20


def test_a_friction_image_is_felt_by_each_wheel(tmp_path):
    Image.fromarray(np.repeat([[51] * 2, [255] * 2], 500, 0).astype(np.uint8)).save(
        tmp_path / "mu.png"
    )
    terrain = surface(tmp_path, lambda x, y: 0 * x, 30) | {"friction": tmp_path / "mu.png"}
    car = make_sim_session("generic_sedan", world={"terrain": terrain, "mu": 0.5})
    car.tick()
    assert [wheel.mu for wheel in car.wheels()] == pytest.approx([0.1, 0.5] * 2)


def test_tipping_over_ends_the_run_with_a_verdict(tmp_path):
    terrain = surface(tmp_path, lambda x, y: np.clip(x - 20, 0, 12) * 0.25 * (y > 0), 0.25)
    entry = {"level": "L3", "start": {"speed": 10}, "driver": {"path": "straight", "speed": 10}}
    result = run_scenario(one_car(entry, world={"terrain": terrain}))
    (verdict,) = (check for check in result.checks if check.type == "tipping")
    assert not result.passed and "fell over" in verdict.message and result.sim_time_s < 6


def test_markers_lie_on_the_ground_and_the_terrain_is_drawn_once():
    sim = Sim("hills", "markers")
    sim.drive(6)
    shapes = [marker for message in sim.seen["markers"] for marker in message.markers]
    (mesh,) = (marker for marker in shapes if marker.group == "terrain")
    path = next(marker for marker in shapes if marker.group == "paths")
    hub, world = (
        [marker for marker in shapes if marker.group == "ego"][-1].position,
        world_of(HILLS),
    )
    for x, y, z in (*mesh.points[::999], *path.points[::20], np.subtract(hub, (0, 0, 0.32))):
        assert z == pytest.approx(world.ground_at(x, y).height, abs=0.03)


def test_a_bag_holds_the_terrain_and_runs_again_without_the_file(tmp_path):
    terrain = surface(tmp_path, lambda x, y: np.sin(x / 5), 2)
    entry = {
        "model": "formula_student_2m",
        "level": "L3",
        "driver": {"path": "straight", "speed": 5},
    }
    file = write_scenario(tmp_path, one_car(entry, world={"terrain": terrain}, duration_s=1))
    setup = load_scenario(file)
    assert vdsim("run", file, "--record", tmp_path / "bag").returncode == 0
    (tmp_path / "ground.tif").unlink()
    assert (
        load_bundle(setup.bundle(), "bag").scene.terrain.heights == setup.scene.terrain.heights
    ).all()
    assert vdsim("replay", tmp_path / "bag", "--resimulate").returncode == 0
    assert "sensor_msgs/msg/BatteryState" in vdsim("info", tmp_path / "bag", "--json").stdout


def test_without_numba_a_detailed_car_on_terrain_drives_alike(monkeypatch):
    def end():
        car = make_sim_session(
            "formula_student_2m", {"model": "lugre"}, "L3", world={"terrain": HILLS}
        )
        car.reset({"vx": 8})
        car.set_input(CmdL6(10, 0.05))
        car.tick(20)
        return car.state()

    compiled = end()
    monkeypatch.setenv("VDSIM_INTERPRET", "1")
    assert end() == pytest.approx(compiled, rel=1e-7, abs=1e-9)
