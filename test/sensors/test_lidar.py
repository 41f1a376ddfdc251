"""Scans against a plain caster and against closed forms, and their errors against their settings."""

import math

import numpy as np
import pytest
from scipy import stats
from world_rigs import plain_range, room, write_map

from vdsim_ros import Snapshot, make_sim_session, make_vec_session
from vdsim_ros.core.errors import InputError
from vdsim_ros.world.collision.occupancy import read_map


def scanning(world, seed=0, **lidar):
    return make_sim_session("f1tenth", seed=seed, world=world, lidars={"scan": lidar})


def in_room(angles, x=0.0, y=0.0, half=5.0):
    with np.errstate(divide="ignore"):
        cos, sin = np.cos(angles), np.sin(angles)
        return np.minimum(
            (half - x * np.sign(cos)) / abs(cos), (half - y * np.sign(sin)) / abs(sin)
        )


def compare_with_plain_caster(file, poses, beams=91):
    grid, hits = read_map(file), 0
    session = scanning({"map": file}, beams=beams, fov=6.0, range_max=12)
    for x, y, yaw in poses:
        session.reset({"x": x, "y": y, "yaw": yaw})
        wanted = [plain_range(grid, x, y, yaw + a, 12) for a in np.linspace(-3, 3, beams)]
        np.testing.assert_allclose(session.scan("scan"), wanted, rtol=0, atol=1e-5)  # float32
        hits += np.isfinite(wanted).sum()
    assert hits > beams


@pytest.mark.parametrize("name", ["Spielberg_map", "berlin", "depot", "levine", "testmap"])
def test_scans_of_real_maps_agree_with_a_plain_caster(data, name):
    grid, random = read_map(data / f"maps/{name}.yaml"), np.random.default_rng(1)
    x, y, yaw = grid.origin
    cells = random.choice(np.argwhere(grid.cells == 100), 40) @ [1j, 1]
    places = (
        complex(x, y)
        + cells * grid.resolution * np.exp(1j * yaw)
        + random.normal(size=(40, 2)) @ [1, 1j]
    )
    poses = np.c_[places.real, places.imag, random.uniform(-4, 4, 40)]
    compare_with_plain_caster(data / f"maps/{name}.yaml", poses.tolist())


@pytest.mark.parametrize("interpret", ["0", "1"])
def test_scans_from_inside_and_outside_a_turned_map_agree_too(tmp_path, monkeypatch, interpret):
    monkeypatch.setenv("VDSIM_INTERPRET", interpret)
    random = np.random.default_rng(2)
    write_map(tmp_path, random.random((60, 300)) < 0.01, 0.04, (-3.0, -4.0, 0.7))
    compare_with_plain_caster(tmp_path / "map.yaml", random.uniform(-7, 7, (25, 3)).tolist())


def test_a_diagonal_wall_of_single_cells_has_no_gaps(tmp_path):
    file = write_map(tmp_path, np.eye(64, dtype=bool)[::-1], 0.25)
    session = scanning({"map": file}, beams=3, fov=math.pi / 2)
    session.reset({"x": 4, "y": 4, "yaw": math.pi / 4})  # the middle beam meets a shared corner
    assert session.scan("scan")[1] == pytest.approx(4 * math.sqrt(2))


def test_the_mounting_moves_and_turns_the_scan(tmp_path):
    session = scanning({"map": room(tmp_path)}, x=0.3, y=0.1, yaw=0.5)
    session.reset({"x": 1, "y": -2, "yaw": math.pi / 2})
    wanted = in_room(math.pi / 2 + 0.5 + np.linspace(-2.35, 2.35, 1080), 0.9, -1.7)
    np.testing.assert_allclose(session.scan("scan"), wanted, atol=1e-5)


@pytest.mark.parametrize("skew", [False, True])
@pytest.mark.parametrize("bearing", [0.0, 2.0, math.pi, -3.1])
def test_an_obstacle_is_seen_at_any_bearing_of_a_full_turn(bearing, skew):
    disc = {"x": 4 * math.cos(bearing), "y": 4 * math.sin(bearing), "radius": 1}
    ranges = scanning({"obstacles": [disc]}, beams=721, fov=math.tau, skew=skew).scan("scan")
    off = np.linspace(-math.pi, math.pi, 721) - bearing
    meets = (np.abs(4 * np.sin(off)) <= 1) & (np.cos(off) > 0)
    wanted = 4 * np.cos(off) - np.sqrt(np.abs(1 - (4 * np.sin(off)) ** 2))
    np.testing.assert_allclose(ranges, np.where(meets, wanted, np.inf), atol=1e-5)


def test_misses_and_near_returns_read_as_rep_117_asks(tmp_path):
    true = in_room(np.linspace(-2.35, 2.35, 1080))
    world, limits = {"map": room(tmp_path)}, {"range_min": 5.2, "range_max": 6}
    wanted = np.where(true < 5.2, -np.inf, np.where(true > 6, np.inf, true))
    np.testing.assert_allclose(scanning(world, **limits).scan("scan"), wanted, atol=1e-5)
    assert (scanning(world, miss_range=6, **limits).scan("scan")[true > 6] == 6).all()


def test_noise_is_normal_and_white_and_dropouts_have_their_rate(tmp_path):
    session = scanning({"map": room(tmp_path)}, noise_std=0.02, drop_rate=0.1, bias=0.05, rate_hz=0)
    scans = []
    for _ in range(200):
        session.tick()
        scans.append(session.scan("scan"))
    errors = (np.array(scans) - in_room(np.linspace(-2.35, 2.35, 1080)) - 0.05) / 0.02
    kept = np.isfinite(errors)
    assert 1 - kept.mean() == pytest.approx(0.1, abs=0.003)  # 4.6 standard errors
    assert stats.kstest(errors[kept], "norm").pvalue > 1e-3
    assert (np.abs(errors[kept]) > 3.5).mean() == pytest.approx(2 * stats.norm.sf(3.5), rel=0.4)
    errors[~kept] = 0
    assert (
        abs((errors[1:] * errors[:-1]).mean()) < 0.01 > abs((errors[:, 1:] * errors[:, :-1]).mean())
    )


def test_a_spinning_beam_sees_from_where_the_vehicle_was(tmp_path):
    session = scanning({"map": room(tmp_path)}, beams=361, fov=6.0, rate_hz=10, skew=True)
    session.reset({"vx": 4.0, "yaw_rate": 2.0})  # on a circle of 2 m radius
    angles = np.linspace(-3, 3, 361)
    yaws = 2.0 * (angles - 3) / (math.tau * 10)
    wanted = in_room(yaws + angles, 2 * np.sin(yaws), 2 * (1 - np.cos(yaws)))
    np.testing.assert_allclose(session.scan("scan"), wanted, atol=1e-3)
    assert np.abs(wanted - in_room(angles)).max() > 0.3


def test_scans_repeat_by_seed_and_through_a_saved_snapshot(tmp_path):
    world = {"map": room(tmp_path)}
    first, again, other = (
        scanning(world, seed, noise_std=0.01, delay_s=0.05) for seed in (1, 1, 2)
    )
    assert (first.scan("scan") == again.scan("scan")).all()
    assert (first.scan("scan") != other.scan("scan")).mean() > 0.99
    first.reset({"vx": 2})
    first.tick(13)
    first.snapshot().save(tmp_path / "state.npz")
    other.restore(Snapshot.load(tmp_path / "state.npz"))
    for _ in range(12):
        assert (first.scan("scan") == other.scan("scan")).all()
        first.tick()
        other.tick()


def test_the_cars_of_a_session_share_the_map_and_do_not_see_each_other(tmp_path):
    cars = make_vec_session("f1tenth", num_envs=3, world={"map": room(tmp_path)}, lidars={"a": {}})
    cars.reset([{"x": x} for x in range(3)])
    wanted = [in_room(np.linspace(-2.35, 2.35, 1080), x) for x in range(3)]
    np.testing.assert_allclose(cars.scan("a"), wanted, atol=1e-5)


@pytest.mark.parametrize(("preset", "step"), [("hokuyo_ust10lx", 0.25), ("rplidar_a1", 1.0)])
def test_presets_have_their_units_steps(preset, step):
    session = scanning(None, preset=f"lidar.{preset}")
    assert math.degrees(
        session._cars._simulation.cars[0].lidars["scan"].increment
    ) == pytest.approx(step)


@pytest.mark.parametrize(
    ("lidar", "words"),
    [
        ({"fov": 270}, "lidars.scan.fov: must be at most 2 pi, in radians"),
        ({"beams": 10**7}, "at most 20000"),
        ({"range_min": 31}, "above range_min"),
        ({"skew": True, "rate_hz": 0}, "needs `rate_hz`"),
        ({"preset": "sensors.noisy"}, "must be lidar"),
    ],
)
def test_bad_settings_are_named(lidar, words):
    with pytest.raises(InputError, match=words):
        scanning(None, **lidar)
