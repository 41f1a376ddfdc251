"""Lidars that see in space, against Embree and closed forms, and their clouds."""

import math

import lidar_rings
import numpy as np
import pytest
from PIL import Image
from scipy import stats
from scipy.spatial.transform import Rotation
from world_rigs import room, write_map

from vdsim_ros import CmdL6, Snapshot, make_sim_session, make_vec_session, run_scenario
from vdsim_ros.core.errors import InputError

TOP = {"beams": 90, "fov": 6.0, "rings": 8, "vertical_fov": [-0.4, 0.2], "z": 1.5, "rate_hz": 10}
UP, AROUND = np.meshgrid(np.linspace(-0.4, 0.2, 8), np.linspace(-3, 3, 90), indexing="ij")
WAYS = np.stack([np.cos(UP) * np.cos(AROUND), np.cos(UP) * np.sin(AROUND), np.sin(UP)], -1)
SMALL = {"beams": 250, "rings": 24, "vertical_fov": [-0.9, 0.3], "x": 0.7, "y": -0.2, "yaw": 0.4}


def scanning(world=None, level="L2", seed=0, **lidar):
    lidars = {"top": TOP | lidar}
    return make_sim_session("generic_sedan", level=level, seed=seed, world=world, lidars=lidars)


def terrain_of(folder, heights, resolution=1.0, origin=(-20.0, -20.0)):
    """`heights[row, column]`, from 0 to 20 m, with row 0 in the south."""
    greys = np.round(np.asarray(heights)[::-1] / 20 * 65535).astype(np.uint16)
    Image.fromarray(greys).save(folder / "heights.png")
    keys = {"resolution": resolution, "height": 20, "origin": list(origin)}
    return {"heights": str(folder / "heights.png"), **keys}


def ramp(folder, slope):
    """Level up to x = 10, and then rising."""
    heights = np.tile(np.clip((np.arange(60) - 30) * slope, 0, 20), (40, 1))
    return terrain_of(folder, heights, origin=(-20.5, -20))


def to_ground(origin, ways, limit=30):
    ranges = origin[..., 2] / -ways[..., 2]
    return np.where((ranges > 0) & (ranges <= limit), ranges, np.inf)


def assert_agrees_with_embree(world, poses=2, **lidar):
    hits, grazing, wrong = lidar_rings.agreement(world, poses, **lidar)
    assert wrong == 0
    assert grazing < hits / 1000


def test_a_cone_track_agrees_with_embree():
    obstacles = [{"x": 9.0 * k, "y": 8, "radius": 1 + k, "height": 0.5 + k} for k in range(3)]
    assert_agrees_with_embree({"track": "cone_circuit", "obstacles": obstacles, "grade": 0.1})


@pytest.mark.parametrize("height", [0.6, 2.0])
def test_walls_below_and_above_the_lidar_agree_with_embree(height):
    world = {"map": "indoor_circuit", "solid": False, "wall_height": height, "bank": 0.1}
    assert_agrees_with_embree(world, **SMALL)


def test_real_terrain_agrees_with_embree(data):
    terrain = {"heights": data / "terrain/terrain3.bmp", "resolution": 1, "height": 12}
    assert_agrees_with_embree({"terrain": terrain}, range_max=40)


@pytest.mark.parametrize("interpret", ["0", "1"])
def test_cliffs_and_the_ground_past_the_edge_agree_with_embree(tmp_path, monkeypatch, interpret):
    """The lidar leans by more than the cliffs do, so a higher ring may end before a lower one."""
    monkeypatch.setenv("VDSIM_INTERPRET", interpret)
    steps = np.random.default_rng(3).random(70) < 0.15
    steps[15:55] = False
    terrain = terrain_of(tmp_path, np.tile(8.0 * steps[:, None], (1, 90)), 0.3)
    world = {"terrain": terrain, "bank": 0.3, "grade": -0.2}
    size = {"beams": 40} if interpret == "1" else {}
    assert_agrees_with_embree(world, 3, range_max=25, **SMALL | size | {"vertical_fov": [-1, 1.5]})


def test_a_beam_passes_over_low_walls_and_meets_those_on_a_hill(tmp_path):
    walls = np.zeros((3, 300), bool)
    walls[:, [40, 80, 130, 170]] = True
    world = {"map": write_map(tmp_path, walls, 0.1, (0, -0.15, 0)), "terrain": ramp(tmp_path, 0.2)}
    session = scanning(world | {"wall_height": 0.5}, beams=3, rings=1, vertical_fov=[0, 0], z=1.0)
    assert session.scan("top")[0, 1] == pytest.approx(13.0)  # where the top is 1.1 m up


def test_it_rolls_and_pitches_with_the_body():
    session = scanning(level="L3", rate_hz=0)
    session.reset({"vx": 15})
    session.set_input(CmdL6(speed=5, steer=0.06))
    session.tick(60)
    state = session.state()
    turn = Rotation.from_euler("xyz", [state.roll, state.pitch, state.yaw])
    origin = turn.apply([0, 0, 1.5]) + np.array([0, 0, state.z])
    wanted = to_ground(origin, WAYS @ turn.as_matrix().T)
    assert min(abs(state.roll), abs(state.pitch)) > 0.005
    np.testing.assert_allclose(session.scan("top"), wanted, atol=1e-4)


def test_a_spinning_beam_sees_from_where_the_vehicle_was(tmp_path):
    post = {"x": -3, "y": -1, "radius": 0.3, "height": 9}
    session = scanning({"map": room(tmp_path, 8), "wall_height": 9, "obstacles": [post]}, skew=True)
    session.reset({"vx": 8.0, "yaw_rate": 4.0})  # on a circle of 2 m radius
    yaws = 4.0 * (AROUND - 3) / (math.tau * 10)
    place, way = 2 * np.sin(yaws) + 2j * (1 - np.cos(yaws)), np.exp(1j * (yaws + AROUND))
    sides = [
        (8 - p * np.sign(w)) / abs(w) for p, w in ((place.real, way.real), (place.imag, way.imag))
    ]
    seen = (-3 - 1j - place) / way
    meets = (abs(seen.imag) < 0.3) & (seen.real > 0)
    to_post = np.where(meets, seen.real - np.sqrt(abs(0.09 - seen.imag**2)), np.inf)
    wanted = np.min([*sides, to_post], 0) / np.cos(UP)
    assert meets.any()
    wanted = np.minimum(wanted, to_ground(np.array([0, 0, 1.5]), WAYS))
    np.testing.assert_allclose(session.scan("top"), wanted, atol=1e-4)


@pytest.mark.parametrize("other", ["vehicles", "actors"])
def test_vehicles_and_actors_are_boxes_that_lie_on_the_slope(other):
    """Its back is square to the road, whose slope is the lidar's too."""
    scans = []
    lidar = TOP | {"rings": 60, "beams": 61, "fov": 0.6, "vertical_fov": [-0.13, 0.1]}
    scenario = {"schema": "scenario_v1", "duration_s": 0.01, "world": {"grade": 0.2}}
    scenario["vehicles"] = {"ego": {"level": "K", "lidars": {"top": lidar}}}
    if other == "actors":
        size, middle = {"length": 4.6, "width": 1.8, "height": 1.45}, 12 * math.hypot(1, 0.2)
        scenario["actors"] = {"lead": {"start": {"x": 12}, **size}}
    else:
        scenario["vehicles"]["lead"] = {"level": "K", "start": {"x": 11}}
        ahead = make_sim_session("generic_sedan")._cars._simulation.layouts[0].body_center
        middle = 11 * math.hypot(1, 0.2) + ahead
    scenario["controllers"] = {"watch": {"vehicle": "ego"}}
    run_scenario(scenario, controller={"watch": lambda car: scans.append(car.scan("top"))})
    up, around = np.meshgrid(np.linspace(-0.13, 0.1, 60), np.linspace(-0.3, 0.3, 61), indexing="ij")
    back = (middle - 2.3) / np.cos(up) / np.cos(around)
    meets = (abs(back * np.cos(up) * np.sin(around)) < 0.9) & (1.5 + back * np.sin(up) < 1.45)
    assert meets.sum() > 300
    np.testing.assert_allclose(scans[0][meets], back[meets], atol=1e-4)
    assert (scans[0][~meets] > back[~meets]).all()


def test_errors_have_their_settings_and_differ_from_ring_to_ring():
    lidar = {"beams": 4000, "vertical_fov": [-0.5, -0.2], "noise_std": 0.02, "drop_rate": 0.1}
    true = -1.5 / np.sin(np.linspace(-0.5, -0.2, 8))[:, None]
    errors = (scanning(bias=0.05, **lidar).scan("top") - true - 0.05) / 0.02
    kept = np.isfinite(errors)
    assert 1 - kept.mean() == pytest.approx(0.1, abs=0.007)  # four standard errors
    assert stats.kstest(errors[kept], "norm").pvalue > 1e-3
    errors[~kept] = 0
    assert abs((errors[1:] * errors[:-1]).mean()) < 0.025


def test_a_cloud_holds_each_return_in_the_lidars_frame():
    world = {"obstacles": [{"x": 6, "y": 0, "radius": 1}]}
    session = scanning(world, skew=True, drop_rate=0.1, range_min=4, miss_range=30)
    session.tick(20)
    lidar = session._cars._simulation.equipment[0]["top"]
    ranges, (stamp, points) = session.scan("top"), lidar.value(10**9, lidar.taken.reading)
    returned = (ranges > 0) & (ranges < 30)
    wanted = np.where(returned, ranges, np.nan)[..., None] * WAYS
    np.testing.assert_allclose(np.stack([points[k] for k in "xyz"], -1), wanted, atol=1e-5)
    on_ground = abs(points["z"] + 1.5) < 1e-4
    assert (points["intensity"] == np.where(returned, np.where(on_ground, 10, 40), 0)).all()
    assert (points["ring"] == np.arange(8)[:, None]).all()
    np.testing.assert_allclose(stamp / 1e9 + points["time"], 1 + (AROUND - 3) / math.tau / 10)


def test_delayed_scans_repeat_through_a_saved_snapshot(tmp_path):
    world = {"map": room(tmp_path)}
    first, other = (scanning(world, seed=seed, noise_std=0.01, delay_s=0.15) for seed in (1, 2))
    at_once = scanning(world, seed=1, noise_std=0.01)
    at_once.tick(10)
    first.tick(23)
    first.snapshot().save(tmp_path / "state.npz")
    other.restore(Snapshot.load(tmp_path / "state.npz"))
    for tick in range(24, 48):
        first.tick()
        other.tick()
        assert (first.scan("top") == other.scan("top")).all()
        assert (first.scan("top") == at_once.scan("top")).all() == (25 <= tick < 35)
    with pytest.raises(InputError, match="other `beams` or `rings`"):
        scanning(world, rings=4).restore(first.snapshot())


def test_threads_and_ticks_at_once_change_no_bit():
    scans = []
    for threads, ticks in ((1, 1), (2, 25)):
        lidars = {"top": TOP | {"noise_std": 0.01}, "low": {"beams": 50}}
        cars = make_vec_session(
            "cart", num_envs=5, threads=threads, world={"track": "cone_circuit"}, lidars=lidars
        )
        cars.reset([{"x": x, "vx": 3} for x in range(5)])
        for _ in range(25 // ticks):
            cars.tick(ticks)
        scans.append([cars.scan("top"), cars.scan("low")])
    assert scans[0][0].shape == (5, 8, 90)
    assert all((a == b).all() for a, b in zip(*scans, strict=True))


@pytest.mark.parametrize(("z", "height"), [(0.5, 0.5), (None, None)])
def test_a_planar_lidar_sees_a_hill_and_from_the_axles_if_it_has_no_height(tmp_path, z, height):
    lidars = {"scan": {"beams": 3, "fov": math.pi, "z": z}}
    session = make_sim_session("cart", world={"terrain": ramp(tmp_path, 0.25)}, lidars=lidars)
    height = height or session._cars._simulation.layouts[0].corners[0].wheel.radius
    np.testing.assert_allclose(session.scan("scan"), [np.inf, 10 + 4 * height, np.inf], atol=2e-3)


def test_on_level_terrain_a_planar_lidar_reads_as_it_does_on_a_road(tmp_path):
    scans = []
    for terrain in (None, terrain_of(tmp_path, np.full((8, 8), 3.0))):
        world = {"map": room(tmp_path, 9), "track": "cone_circuit", "terrain": terrain}
        lidars = {"scan": {"preset": "lidar.hokuyo_ust10lx", "z": 2.5}}
        scenario = {"schema": "scenario_v1", "duration_s": 0.01, "world": world}
        scenario["vehicles"] = {"ego": {"model": "cart", "lidars": lidars, "start": {"speed": 5}}}
        scenario["actors"] = {"walker": {"kind": "pedestrian", "start": {"x": 4, "yaw": 1}}}
        scenario["controllers"] = {"watch": {}}
        run_scenario(scenario, controller={"watch": lambda car: scans.append(car.scan())})
    assert np.isfinite(scans[0]).sum() > 500
    np.testing.assert_allclose(scans[len(scans) // 2], scans[0], atol=1e-4)


@pytest.mark.parametrize("level", ["K", "L3"])
@pytest.mark.parametrize(
    ("slope", "clearance", "meets"), [(0.2, None, 0), (1, None, 1), (0.2, 0.1, 1)]
)
def test_a_body_that_meets_the_terrain_is_a_contact(tmp_path, level, slope, clearance, meets):
    """The nose reaches about 1 m past the wheels."""
    model = {"base": "generic_sedan", "body": {"clearance": clearance}}
    scenario = {
        "schema": "scenario_v1",
        "duration_s": 4,
        "world": {"terrain": ramp(tmp_path, slope)},
    }
    scenario["vehicles"] = {"ego": {"model": model, "level": level, "start": {"x": 4, "speed": 2}}}
    scenario["steps"] = [{"command": {"ego": {"speed": 2, "steer": 0}}}]
    result = run_scenario(scenario)
    assert result.passed != meets
    assert any("ego touches the terrain" in check.message for check in result.checks) == meets


@pytest.mark.parametrize("level", ["K", "L3"])
@pytest.mark.parametrize(("post", "meets"), [(0.0, False), (0.2, True)])
def test_a_coarse_tick_jumps_no_post_and_takes_no_hill_for_one(tmp_path, level, post, meets):
    heights = np.tile(0.15 + 0.15 * np.cos(np.arange(1000) / 100), (41, 1))
    heights[20, 554:557] += post  # which passes between the wheels
    Image.fromarray((heights * 65535).astype(np.uint16)).save(tmp_path / "post.png")
    terrain = {"heights": str(tmp_path / "post.png"), "resolution": 0.02, "height": 1}
    world = {"terrain": terrain | {"origin": [0, -0.41]}}
    car = make_sim_session("f1tenth", level=level, world=world, control_dt=0.4)
    car.reset({"x": 1, "vx": 4})
    car.set_input(CmdL6(speed=4))
    touches = []
    while car.state().x < 17:
        car.tick()
        touches += [car.state().x] * car.touching()
    assert len(touches) == meets and all(11 < x < 12.5 for x in touches)


def test_the_nose_touches_where_the_slope_reaches_its_underside(tmp_path):
    session = make_sim_session("generic_sedan", level="K", world={"terrain": ramp(tmp_path, 1)})
    layout = session._cars._simulation.layouts[0]
    session.reset({"x": 5, "vx": 1})
    while not session.touching():
        session.tick()
    nose = session.state().x + layout.body_center + layout.length / 2
    assert nose == pytest.approx(10 + layout.clearance, abs=0.011)  # a tick's way


@pytest.mark.parametrize(
    ("preset", "shape", "across", "up"),
    [
        ("velodyne_vlp16", (16, 1800), 0.2, 2.0),
        ("ouster_os1_64", (64, 1024), 360 / 1024, 33.2 / 63),
    ],
)
def test_presets_have_their_data_sheets_steps_and_stand_on_the_roof(preset, shape, across, up):
    session = make_sim_session("generic_sedan", lidars={"top": {"preset": f"lidar.{preset}"}})
    lidar, ranges = session._cars._simulation.cars[0].lidars["top"], session.scan("top")
    assert ranges.shape == shape
    assert np.degrees([lidar.increment, *np.diff(lidar.elevations())[:1]]) == pytest.approx(
        [across, up]
    )
    assert np.median(ranges[0]) * -math.sin(lidar.vertical_fov[0]) == pytest.approx(1.45, abs=2e-3)


@pytest.mark.parametrize(
    ("lidar", "words"),
    [
        ({"rings": 10**6}, "rings: must be .*at most 256"),
        ({"rings": 0}, "rings: must be at least 1"),
        ({"rings": 128, "beams": 20_000}, "at most 524,288 points, got 2560000"),
        ({"rings": None}, "vertical_fov: needs `rings`"),
        ({"rings": 1}, "angle twice"),
        ({"vertical_fov": [-15, 15]}, "vertical_fov.*at most 1.5708"),
        ({"vertical_fov": [0.2, -0.2]}, "lowest, highest"),
        ({"vertical_fov": []}, "lowest, highest"),
        ({"z": 0}, "z: must be above 0"),
    ],
)
def test_bad_settings_are_named(lidar, words):
    with pytest.raises(InputError, match=words):
        scanning(**lidar)


def test_too_many_points_among_all_cars_are_refused():
    with pytest.raises(InputError, match="at most 134,217,728 points among all vehicles"):
        make_vec_session("cart", num_envs=300, lidars={"top": {"rings": 128, "beams": 4096}})
