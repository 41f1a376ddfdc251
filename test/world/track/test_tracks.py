"""Every kind of track file gives the same track, and the built-in driver can lap real ones."""

import cmath
import math
import random

import numpy as np
import pytest
from helpers import one_car
from world_rigs import cone_ring, ring, write_cones

from vdsim_ros import make_sim_session, run_scenario
from vdsim_ros.core.errors import InputError
from vdsim_ros.files.yaml_files import format_yaml
from vdsim_ros.kernel.store import Store
from vdsim_ros.scenario.loading import load_scenario
from vdsim_ros.world.track import polyline
from vdsim_ros.world.track.surface import Triangle, triangle_at
from vdsim_ros.world.track.track_files import read_outline, track_of

TAGS = ["unknown", "yellow", "blue", "orange", "big_orange"]


def parse_track(text, source):
    return track_of(read_outline(text, source)[0], source)


def is_on(track, point):
    triangles = Store(Triangle, len(track.triangles), False)
    triangles.copy_in(track.triangles)
    return triangle_at(triangles.data, -1, point.real, point.imag) >= 0


def fsds(cones):
    rows = [f"{tag},{x},{y},0.0,0.01,0.01,0.0" for tag, x, y in cones]
    return "\n".join(random.Random(0).sample(rows, len(rows)))


def eufs(cones):
    rows = [f"{tag},{x},{y},0" for tag, x, y in [*cones, ("car_start", 0, 0)]]
    return "tag,x,y,direction\n" + "\n".join(rows)


def pacsim(cones, **keys):
    def lane(colour):
        return [{"position": [x, y, 0], "class": tag} for tag, x, y in cones if tag == colour]

    return format_yaml({"track": {"left": lane("blue"), "right": lane("yellow")} | keys})


def race(track, **more):
    car = {"model": "formula_student", "actuator": "actuator.formula_student"}
    car |= {"sensors": "sensors.standard", "driver": {"track": True, "speed": 7}}
    checks = [{"type": kind} for kind in ("lap_time", "cones_hit", "off_track")]
    result = run_scenario(one_car(car | more, world={"track": str(track)}, checks=checks))
    assert result.passed, result.checks
    return result.checks[0].value


@pytest.mark.parametrize("form", [fsds, eufs, pacsim])
def test_each_cone_format_gives_the_ring_that_its_cones_mark(form):
    track = parse_track(form(cone_ring()), "track")
    assert track.closed and track.start == (0, 0, 0) and len(track.cones) == 48
    assert np.abs(track.centre - 15j) == pytest.approx(15, abs=0.15)  # the chords bow by 0.13 m
    assert polyline.distances(track.centre)[-1] == pytest.approx(math.tau * 15, rel=0.01)
    for radius, inside in ((12.7, False), (13.1, True), (16.8, True), (17.1, False)):
        assert all(is_on(track, 15j + cmath.rect(radius, t / 9)) == inside for t in range(57))


def test_big_orange_cones_give_the_timing_line_and_a_start_before_it():
    gate = [("big_orange", x, y) for x in (-0.3, 0.3) for y in (28, 32)]
    track = parse_track(fsds([(tag, x + 100, y) for tag, x, y in cone_ring() + gate]), "track")
    (mark,), (x, y, _) = track.marks, track.start
    assert mark.place == pytest.approx(100 + 30j, abs=0.15) and mark.direction.real < -0.99
    assert complex(x, y) == pytest.approx(100 + 15j + cmath.rect(15, math.pi / 2 - 0.4), abs=0.2)


@pytest.mark.parametrize(
    "head", ["# x_m, y_m, w_tr_right_m, w_tr_left_m\n", "x,y,right_width,left_width\n", ""]
)
def test_a_centre_line_keeps_its_left_and_right_apart(head):
    track = parse_track(head + "0,0,1,3\n10,0,1,3\n20,0,1,3", "track.csv")
    assert not track.closed
    assert [is_on(track, complex(5, y)) for y in (-1.1, -0.9, 2.9, 3.1)] == [0, 1, 1, 0]


def test_a_track_can_stand_as_walls_for_a_lidar(tmp_path):
    world = {"track": ring(tmp_path), "track_walls": True}
    session = make_sim_session(
        "f1tenth", world=world, lidars={"scan": {"beams": 3, "fov": math.pi}}
    )
    hits = session.scan("scan") * np.array([-1j, 1, 1j])
    assert np.abs(hits - 6j) == pytest.approx([7, 7, 5], abs=0.09)  # about two cells


def test_vehicles_without_a_start_line_up_on_the_track(tmp_path):
    vehicles = {name: {"model": "f1tenth"} for name in "abc"}
    setup = load_scenario({"world": {"track": ring(tmp_path)}, "vehicles": vehicles})
    assert "a closed track, 37.7 m long and about 2 m wide" in setup.tables.notes[0]
    places = [complex(v.start.x, v.start.y) for v in setup.vehicles.values()]
    assert places == pytest.approx(
        [6j - cmath.rect(6, -k * 1.16 / 6) * 1j for k in range(3)], abs=0.01
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            eufs([*cone_ring(), ("bleu", 1, 1)]),
            "line 50: 'bleu' is not a class of cone; did you mean 'blue'",
        ),
        (eufs([(tag, x, -y) for tag, x, y in cone_ring()]), "blue cones must be on the left"),
        (eufs(cone_ring()[:24]), "needs two blue and two yellow cones, got 24 and 0"),
        (eufs(cone_ring() + [(t, x + 99, y) for t, x, y in cone_ring()]), "do not mark one track"),
        (eufs([*cone_ring(), ("blue", "nan", 1)]), "line 50.*finite number"),
        (eufs(cone_ring(count=2600)), "5201 cones, and the limit is 5000"),
        (pacsim(cone_ring(), left=[{"position": [0, 1]}]), "track.left.0: needs `position`"),
        (pacsim(cone_ring(), time_keeping=[{"position": [0, 1, 0]}]), "two different ends"),
        (pacsim(cone_ring(), timekeeping=[]), "did you mean 'time_keeping'"),
        (pacsim(cone_ring()[:24] + cone_ring()[:23:-1]), "list both in driving order"),
        ("x,y\n0,0\n1,0", "has neither cones nor widths"),
        ("x,y,width\n0,0,2\n1,0,-2", "line 3: widths must not be negative"),
    ],
    ids=lambda given: "" if "\n" in given else given,
)
def test_a_bad_track_is_named_with_its_cause(text, words):
    with pytest.raises(InputError, match=f"^mine: .*{words}"):
        parse_track(text, "mine")


@pytest.mark.parametrize(
    ("name", "length"), [("FSE22.yaml", 156), ("FSG23.yaml", 320), ("small_track.csv", 150)]
)
def test_the_driver_laps_real_cone_tracks_at_seven_metres_a_second(data, name, length):
    assert race(data / "cones" / name) == pytest.approx(length / 7, rel=0.04)


@pytest.mark.parametrize("name", ["skidpad.yaml", "skidpad.csv"])
def test_each_circle_of_the_skidpad_is_a_lap(data, name):
    assert race(data / "cones" / name) == pytest.approx(math.tau * 9.2 / 7, rel=0.03)


def test_the_acceleration_strip_is_timed_over_its_75_metres(data):
    assert race(data / "cones/acceleration.yaml", start={"speed": 7}) == pytest.approx(
        75 / 7, rel=0.01
    )


@pytest.mark.parametrize("name", ["FSE22", "FSG23", "skidpad", "acceleration"])
def test_real_cones_in_no_order_give_the_same_centre_line(data, name):
    given = parse_track((data / f"cones/{name}.yaml").read_text(), "a.yaml")
    found = parse_track(fsds([(TAGS[kind], x, y) for x, y, kind in given.cones]), "b.csv")
    assert found.closed == given.closed and len(found.marks) == len(given.marks)
    assert max(given.line.nearest(point)[1] for point in found.centre) < 0.5


def test_a_cone_track_made_here_is_lapped_too(tmp_path):
    assert race(write_cones(tmp_path, cone_ring()), start={"speed": 7}) == pytest.approx(
        math.tau * 15 / 7, rel=0.02
    )
