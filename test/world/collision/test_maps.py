"""Map files are read by the rules of Nav2's map server, and bad ones are named."""

import json
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from helpers import Sim, one_car
from PIL import Image
from world_rigs import room, write_map

from vdsim_ros.core.errors import InputError
from vdsim_ros.engine.outlines import overlaps
from vdsim_ros.scenario.ineffective import warn_of_ineffective
from vdsim_ros.scenario.loading import load_bundle, load_scenario
from vdsim_ros.world.collision.occupancy import read_map
from vdsim_ros.world.collision.shapes import RigidBox, place_box
from vdsim_ros.world.settings import Obstacle, SceneParams
from vdsim_ros.world.world import Scene, World

GREYS = np.array([[0, 89, 90, 100, 150, 205, 206, 255]], np.uint8)


def read(folder, picture, name="map.png", **keys):
    write_map(folder, np.ones((1, 1), bool), image=name, **keys)
    picture.save(folder / name)
    return read_map(folder / "map.yaml").cells.tolist()


@pytest.mark.parametrize(
    ("keys", "cells"),
    [
        ({}, [100, 100, -1, -1, -1, -1, 0, 0]),
        ({"negate": 1}, [0, -1, -1, -1, -1, 100, 100, 100]),
        ({"negate": "1"}, [0, -1, -1, -1, -1, 100, 100, 100]),
        ({"negate": True}, [0, -1, -1, -1, -1, 100, 100, 100]),
        ({"mode": "Scale"}, [100, 100, 99, 91, 48, 0, 0, 0]),
        ({"mode": "raw", "negate": 1}, [0, 89, 90, 100, -1, -1, -1, -1]),
        ({"occupied_thresh": 1, "free_thresh": 0}, [100, -1, -1, -1, -1, -1, -1, 0]),
    ],
)
def test_greys_become_cells(tmp_path, keys, cells):
    assert read(tmp_path, Image.fromarray(GREYS), **keys) == [cells]


@pytest.mark.parametrize("name", ["map.png", "map.pgm", "map.bmp", "map.tif"])
def test_every_format_gives_the_same_cells_with_the_last_row_first(tmp_path, name):
    picture = Image.fromarray(np.array([[0, 205], [254, 254]], np.uint8))
    assert read(tmp_path, picture, name) == [[0, 0], [100, -1]]


def test_colour_palettes_and_sixteen_bits_give_the_same_cells(tmp_path):
    grey = Image.fromarray(GREYS)
    deep = Image.fromarray(GREYS.astype(np.uint16) * 257)
    for picture in (grey.convert("RGB"), grey.convert("P"), grey.convert("RGBA"), deep):
        assert read(tmp_path, picture) == read(tmp_path, grey)


@pytest.mark.parametrize(
    ("mode", "cells"), [("trinary", [100, -1]), ("scale", [100, -1]), ("raw", [0, 0])]
)
def test_a_pixel_that_is_not_opaque_is_unknown(tmp_path, mode, cells):
    picture = Image.fromarray(np.array([[[0, 255], [0, 254]]], np.uint8))
    assert read(tmp_path, picture, mode=mode) == [cells]


def test_nav2s_own_test_map_is_the_same_in_its_three_formats(data, tmp_path):
    grid = read_map(data / "maps/testmap.yaml")
    assert grid.origin == (2, 3, 1) and grid.cells.shape == (10, 10) and (grid.cells == 100).any()
    for suffix in ("pgm", "bmp"):
        write_map(tmp_path, np.ones((1, 1), bool), image=str(data / f"maps/testmap.{suffix}"))
        assert (read_map(tmp_path / "map.yaml").cells == grid.cells).all()


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"image": "lost.png"}, "lost.png: the map's image cannot be read: No such file"),
        ({"image": "map.yaml"}, "is not a PNG, PGM"),
        ({"resolution": 0}, "map.yaml: resolution: must be at least"),
        ({"origin": [0, 0]}, r"origin: must be \[x, y, yaw\]"),
        ({"occupied_thresh": 65}, "occupied_thresh: must be at least 0 and at most 1"),
        ({"mode": "binary"}, "must be one of trinary, scale, raw"),
    ],
)
def test_a_bad_map_file_is_named_with_its_cause(tmp_path, keys, words):
    file = write_map(tmp_path, np.ones((2, 2), bool), **keys)
    with pytest.raises(InputError, match=words):
        load_scenario(one_car(world={"map": file}))


def test_a_cut_image_a_mistyped_key_and_a_map_without_walls_are_reported(tmp_path, caplog):
    write_map(tmp_path, np.zeros((50, 50), bool), mod="raw")
    read_map(tmp_path / "map.yaml")
    assert "did you mean 'mode'" in caplog.text and "no cell is occupied" in caplog.text
    (tmp_path / "map.png").write_bytes((tmp_path / "map.png").read_bytes()[:50])
    with pytest.raises(InputError, match="cannot be read"):
        read_map(tmp_path / "map.yaml")


@pytest.mark.parametrize("side", [9000, 12_000, 100_000])
def test_a_huge_image_is_refused_from_its_header(tmp_path, side):
    write_map(tmp_path, np.ones((2, 2), bool))
    png = bytearray((tmp_path / "map.png").read_bytes())  # it has the pixels of 2 by 2 only
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "map.png").write_bytes(png)
    with pytest.raises(InputError, match="64,000,000"):
        read_map(tmp_path / "map.yaml")


def test_the_map_is_published_once_and_its_bundle_needs_no_file(tmp_path):
    sim = Sim(one_car({"model": "f1tenth"}, world={"map": room(tmp_path)}), "map")
    sim.drive(0.1)
    (published,), bundle = sim.seen["map"], sim.plant.setup.bundle()
    assert sim.runner.topics["map"].latched and published.origin == (-5.05, -5.05, 0)
    (tmp_path / "map.png").unlink()
    assert (load_bundle(bundle, "bag").scene.occupancy.cells == published.cells).all()
    damaged = json.loads(bundle)
    damaged["tables"] = dict.fromkeys(damaged["tables"], "{}")
    with pytest.raises(InputError, match="recorded map is damaged"):
        load_bundle(json.dumps(damaged), "bag")


def test_a_start_in_a_wall_is_refused(tmp_path):
    car = {"model": "f1tenth", "start": {"x": 4.8}}
    with pytest.raises(InputError, match=r"ego\.start: overlaps a wall; move it$"):
        load_scenario(one_car(car, world={"map": room(tmp_path), "contact": False}))


def test_the_world_answers_for_ground_and_overlaps(tmp_path):
    room(tmp_path)
    params = SceneParams(mu=0.7, grade=0.1, obstacles=[Obstacle(2, 0, 0.5)])
    world = World(Scene(params, read_map(tmp_path / "map.yaml")))
    height, normal, mu = world.ground_at(10, 3)
    assert (height, normal[0] / normal[2], mu) == pytest.approx((1, -0.1, 0.7))
    box = RigidBox(half_length=1.5, half_width=0.2)
    for x, names in ((-1, []), (1, ["obstacle 0"]), (3.8, ["a wall", "obstacle 0"])):
        place_box(box, x, 0.0, 0.0)
        assert [other for _, other in overlaps(world.scene, {"car": box})] == names


def test_a_scenario_with_only_a_road_imports_nothing_for_maps_or_tracks():
    code = "import sys, vdsim_ros; vdsim_ros.run_scenario('step_steer'); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    unused = {
        "PIL",
        *(
            f"vdsim_ros.world.{name}"
            for name in ("collision.occupancy", "track.race_track", "track.laps")
        ),
    }
    assert "vdsim_ros.world.world" in loaded.stdout and not unused & set(loaded.stdout.split())


def test_a_start_off_the_map_and_a_lidar_faster_than_the_tick_are_reported(tmp_path, caplog):
    file = write_map(tmp_path, np.eye(10, 200, dtype=bool), origin=(0.0, 0.0, np.pi / 2))
    vehicles = {"on": {"model": "f1tenth", "start": {"x": -0.2, "y": 5}}}
    vehicles["off"] = {"model": "f1tenth", "start": {"x": 5, "y": 0.2}}
    vehicles["on"]["lidars"] = {"quick": {"rate_hz": 101}, "fine": {"rate_hz": 100}}
    warn_of_ineffective(load_scenario({"world": {"map": file}, "vehicles": vehicles}))
    off, quick = caplog.messages
    assert "off starts at (5, 0.2), outside the map" in off
    assert "lidars.quick.rate_hz has no effect" in quick and "100 Hz" in quick


def test_a_track_given_as_a_map_is_named(tmp_path):
    (tmp_path / "cones.yaml").write_text("track: {left: []}")
    with pytest.raises(InputError, match="is a track, so give it as `track`"):
        read_map(tmp_path / "cones.yaml")
