"""Tracks and maps as teams save them."""

import logging
import math

import numpy as np
import pytest
from helpers import failures, one_car, steady
from PIL import Image

from vdsim_ros import run_scenario
from vdsim_ros.core.errors import InputError
from vdsim_ros.files.yaml_files import format_yaml
from vdsim_ros.scenario.loading import load_bundle, load_scenario
from vdsim_ros.world.track import polyline

STRIP = [(tag, x, y) for x in range(0, 61, 5) for tag, y in (("blue", 1.5), ("yellow", -1.5))]
MAP = {"resolution": 0.1, "origin": [-6, -3, 0], "negate": 0}
MAP |= {"occupied_thresh": 0.65, "free_thresh": 0.19}


def ring(metres, header="x,y,width", rest=",2"):
    """So many metres of a circle that is 30 m round, with a point every 5 cm."""
    radius = 30 / math.tau
    points = 1j * radius * (1 - np.exp(1j * np.arange(0, metres, 0.05) / radius))
    return f"{header}\n" + "".join(f"{p.real:.4f},{p.imag:.4f}{rest}\n" for p in points)


def cones(rows):
    return "tag,x,y,direction\ncar_start,0,0,0\n" + "".join(f"{t},{x},{y},0\n" for t, x, y in rows)


@pytest.fixture
def load(tmp_path):
    def load(text, name="track.csv", **world):
        (tmp_path / name).write_text(text)
        setup = load_scenario(
            one_car({"model": "f1tenth"}, world={"track": str(tmp_path / name), **world})
        )
        load.setup, load.note = setup, " ".join(setup.tables.notes)
        return setup.scene.track

    return load


def test_a_track_in_degrees_or_in_unnamed_kilometres_is_refused(load):
    line = "x,y,width\n" + "".join(f"{x / 10},0,8\n" for x in range(5))
    for text in (line, cones((tag, 11 + x / 74e3, 48 + y / 111e3) for tag, x, y in STRIP)):
        with pytest.raises(InputError, match="convert degrees to metres"):
            load(text)
    assert load(line.replace("x,", "x [km],")).centre[-1] == pytest.approx(400)


@pytest.mark.parametrize("metres", [29.85, 28, 30.5])
def test_a_dense_centre_line_with_a_gap_or_an_overlap_is_closed(load, metres):
    track = load(ring(metres))
    assert track.closed
    assert polyline.distances(track.centre)[-1] == pytest.approx(30, abs=0.03)


def test_a_track_whose_ends_lie_side_by_side_is_open(load):
    out = "".join(f"{x},0,2\n" for x in range(50))
    back = "".join(f"{x},3,2\n" for x in range(49, -1, -1))
    assert not load(f"x,y,width\n{out}50,1,2\n50,2,2\n{back}").closed


@pytest.mark.parametrize(("metres", "closed"), [(25, True), (29.85, False)])
def test_track_closed_overrides_the_shape_in_a_recording_too(load, metres, closed):
    assert load(ring(metres)).closed != closed
    assert load(ring(metres), track_closed=closed).closed == closed
    assert load_bundle(load.setup.bundle(), "bag").scene.track.closed == closed


def test_widths_are_found_by_their_usual_names_or_by_track_columns(load):
    usual = load(ring(30, "x,y,left_dist,right_dist", ",1,3"))
    with pytest.raises(InputError, match="track_columns"):
        load(ring(30, "x,y,a,b", ",300,1"))
    chosen = load(ring(30, "x,y,a,b", ",300,1"), track_columns={"left": 4, "right": "a [cm]"})
    for track in (usual, chosen):
        assert (track.left[0], track.right[0]) == pytest.approx((1j, -3j), abs=0.01)


def test_the_unused_columns_of_a_centre_line_are_named(load):
    assert load(ring(30, "x,y,z,banking,width,type", ",1,0.3,2,corner")).closed
    assert "unused: 'z', 'banking', 'type'" in load.note


def test_a_cone_that_is_listed_twice_stands_once(load):
    track = load(cones([*STRIP, ("unknown", 20, 0), ("orange", 20.01, 0), STRIP[4]]))
    assert len(track.cones) == len(STRIP) + 1
    assert "listed again count once (2)" in load.note


def test_the_width_of_a_cone_track_is_measured_across_it(load):
    load(cones(STRIP))
    assert "about 3 m wide" in load.note


def test_a_track_of_fssim_is_read(load):
    content = {
        f"cones_{side}": [[x, y] for tag, x, y in STRIP if tag == colour]
        for side, colour in (("left", "blue"), ("right", "yellow"))
    }
    content |= {"starting_pose_front_wing": [1, 0, 0], "tk_device": [[7, 3], [7, -3]], "note": 1}
    track = load(format_yaml(content), "strip.yaml")
    assert (len(track.cones), track.start, track.marks[0].place) == (26, (1, 0, 0), 7)
    assert "unused: 'note'" in load.note


def room(folder, unknown=np.s_[:0], **keys):
    """A room 12 m square with a pillar at (0, 3), round which a car can circle from the origin."""
    greys = np.full((120, 120), 254, np.uint8)
    greys[[0, -1]] = greys[:, [0, -1]] = greys[55:65, 55:65] = 0
    greys[unknown] = 205
    Image.fromarray(greys).save(folder / "room.pgm")
    (folder / "room.yaml").write_text(format_yaml(MAP | {"image": "room.pgm"} | keys))
    return {"map": str(folder / "room.yaml")}


def test_a_maps_image_is_found_beside_it_when_its_path_is_another_computers(tmp_path, caplog):
    with caplog.at_level(logging.WARNING):
        setup = load_scenario(
            one_car({"model": "f1tenth"}, world=room(tmp_path, image="/car/room.pgm"))
        )
    assert setup.scene.occupancy.cells.shape == (120, 120)
    assert "/car/room.pgm is not there" in caplog.text


def test_a_yaw_that_is_not_a_number_is_refused_with_the_remedy(tmp_path):
    with pytest.raises(InputError, match="replace that by 0"):
        load_scenario(one_car(world=room(tmp_path, origin=[0, 0, "-nan"])))


@pytest.mark.parametrize(
    ("unknown", "counts"), [(np.s_[5:50, 59:61], True), (np.s_[5:50, 45:75], False)]
)
def test_a_lap_through_unknown_ground_is_named_and_does_not_count(tmp_path, unknown, counts):
    scenario = one_car({"model": "f1tenth"}, world=room(tmp_path, unknown), duration_s=12)
    scenario["checks"] = [{"type": "lap_time", "max": 20}]
    result = run_scenario(scenario, controller=steady(speed=2, steer=0.115))
    assert list(failures(result)) == ["ego lap_time"] * (not counts)
    assert ("off the mapped ground" in result.summary()) != counts
