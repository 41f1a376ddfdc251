import math

import numpy as np
import pytest
from helpers import one_car, vdsim, write_scenario

from vdsim_ros.control.path import turns_of
from vdsim_ros.core.errors import InputError
from vdsim_ros.scenario.loading import load_bundle, load_scenario

ANGLES = np.linspace(0, 3.9, 40)
# An arc of 100 m radius about 48° N, 11° E, where a degree is 111,190 m north and 74,625 m east.
DEGREES = np.c_[48 + 100 * np.sin(ANGLES) / 111_190, 11 + 100 * np.cos(ANGLES) / 74_625]


def rows(points):
    return "".join(",".join(f"{value:.9f}" for value in row) + "\n" for row in points)


@pytest.fixture
def read(tmp_path):
    def read(text, kind="path", name="table.csv", world=None, **driver):
        (tmp_path / name).write_text(text)
        entry = {"driver": {kind: str(tmp_path / name), **driver}}
        setup = load_scenario(one_car(entry, world=world))
        vehicle = setup.vehicles["ego"]
        read.setup, read.note = setup, " ".join(setup.tables.notes)
        return vehicle.path or vehicle.table

    return read


def test_unused_columns_are_named_and_columns_maps_them(read):
    text = "t,throttle,Steer Angle [deg],Brake Pedal [%]\n0,0.3,0,0\n1,0,10,100\n"
    assert read(text, "commands").names == ("throttle",)
    assert "unused: 'Steer Angle [deg]', 'Brake Pedal [%]'" in read.note
    table = read(text, "commands", columns={"steer": "Steer Angle", "brake": 4, "t": 1})
    assert dict(zip(table.names, table.rows[1], strict=True)) == pytest.approx(
        {"steer": math.radians(10), "throttle": 0, "brake": 1}
    )
    assert "unused:" not in read.note


def test_a_third_column_without_a_header_is_a_speed_only_if_told(read):
    assert read("0,0,18\n20,0,18\n").speeds is None and "unused: column 3" in read.note
    assert read("0,0,18\n20,0,18\n", columns={"speed": "3 [km/h]"}).speeds == pytest.approx([5, 5])
    assert read("x,y,v\n0,0,18\n20,0,18\n", columns={"speed": None}).speeds is None


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"sped": 3}, "did you mean 'speed'"),
        ({"speed": 4}, "has 3 columns"),
        ({"speed": 0}, "counted from 1"),
        ({"speed": "GPS Sped"}, "did you mean 'GPS Speed'"),
        ({"speed": [3]}, "columns.speed: must be a column's name"),
    ],
)
def test_a_wrong_choice_of_column_is_refused(read, columns, words):
    with pytest.raises(InputError, match=words):
        read("x,y,GPS Speed\n0,0,1\n9,0,1\n", columns=columns)


def test_a_run_says_once_how_it_read_a_table_and_whether_the_path_is_closed(tmp_path):
    (tmp_path / "u.csv").write_text("x,y,lap\n0,0,1\n100,0,1\n110,10,1\n100,20,1\n0,20,1\n")
    cars = {
        name: {"driver": {"path": "u.csv"}, "start": {"x": 10 * x}} for x, name in enumerate("ab")
    }
    said = vdsim("run", write_scenario(tmp_path, {"vehicles": cars, "duration_s": 0.1})).stderr
    assert said.count("x from 'x' (m assumed), y from 'y' (m assumed); unused: 'lap'") == 1
    assert "taken as a closed path of 248.28 m, which `closed: false` overrides" in said


def test_vehicles_and_checks_on_one_path_share_it():
    cars = {f"car{i}": {"driver": {"path": "straight"}, "start": {"y": 5 * i}} for i in range(10)}
    setup = load_scenario({"vehicles": cars})
    paths = [vehicle.path for vehicle in setup.vehicles.values()]
    assert all(path is setup.tables.path("straight", None) for path in paths)


def test_degrees_without_a_header_are_refused_with_the_header_to_add(read):
    with pytest.raises(InputError, match=r"is 4 mm long.*header `latitude,longitude`"):
        read(rows(DEGREES))


def test_a_path_in_degrees_starts_at_the_origin_unless_the_world_has_one(read):
    path = read("lat,lon\n0,0\n" + rows(DEGREES))
    assert path.length == pytest.approx(390, abs=0.3)
    assert path.points[0] == pytest.approx([0, 0], abs=1e-6)
    assert "1 rows have no position" in read.note
    assert read.setup.scenario.world.origin.longitude == pytest.approx(DEGREES[0, 1])
    again = load_bundle(read.setup.bundle(), "bag").vehicles["ego"].path
    assert np.array_equal(again.points, path.points)

    placed = read("lat,lon\n" + rows(DEGREES), world={"origin": {"latitude": 48, "longitude": 11}})
    assert placed.points == pytest.approx(100 * np.c_[np.cos(ANGLES), np.sin(ANGLES)], abs=0.02)
    with pytest.raises(InputError, match=r"km from world\.origin"):
        read("lat,lon\n" + rows(DEGREES), world={"origin": {"latitude": 40}})


def test_a_gpx_route_is_a_path(read):
    points = "".join(f'<rtept lat="{lat}" lon="{lon}"/>' for lat, lon in DEGREES)
    assert read(f"<gpx><rte>{points}</rte></gpx>", name="a.gpx").length == pytest.approx(
        390, abs=0.3
    )


def test_accelerations_named_x_and_y_do_not_displace_latitude_and_longitude(read):
    text = "Latitude,Longitude,X,Y\n" + rows(np.c_[DEGREES, np.sin(ANGLES), np.cos(ANGLES)])
    assert read(text).length == pytest.approx(390, abs=0.3)


@pytest.mark.parametrize("name", ["cones/small_track.csv", "cones/FSG23.yaml"])
def test_a_cone_file_is_pointed_to_the_track(data, name):
    with pytest.raises(InputError, match=r"holds cones.*world\.track"):
        load_scenario(one_car({"driver": {"path": str(data / name)}}))


@pytest.mark.parametrize("jitter", [0.0, 0.03, 0.3])
@pytest.mark.parametrize("seed", range(3))
def test_a_recording_is_cleaned_of_jitter_standstills_back_steps_and_outliers(read, jitter, seed):
    random = np.random.default_rng(seed)
    speeds = np.r_[
        np.zeros(50), np.full(150, 5.0), np.zeros(100), np.full(3, -1.0), np.full(200, 5.0)
    ]
    places = 50 * np.exp(1j * np.cumsum(speeds) * 0.1 / 50)
    noise = np.where(speeds == 0, max(jitter, 0.05), jitter)
    places += noise * (random.normal(size=len(places)) + 1j * random.normal(size=len(places)))
    places[400] *= 1.2
    path = read("x,y,speed\n" + rows(np.c_[places.real, places.imag, speeds]))
    found = path.points @ (1, 1j)
    assert "cleaned of" in read.note and len(path.legs) == 1
    assert path.length == pytest.approx(174.7, rel=0.01)
    assert np.abs(np.abs(found) - 50).max() < 0.06 + 1.5 * jitter and turns_of(found).max() < 0.25
    assert path.stops == pytest.approx([75], abs=1.5)


@pytest.mark.parametrize(
    "points",
    [
        [(15 * i, (-1) ** i) for i in range(30)],
        [(0, 0), (20, 0), (10, 2), (30, 2)],
        [(x, 0) for x in range(30)] + [(29, y) for y in range(1, 30)],
    ],
    ids=["slalom", "parking", "corner"],
)
def test_a_drawn_path_is_left_as_it_is(read, points):
    assert (
        np.array_equal(read("x,y\n" + rows(points)).points, points) and "cleaned" not in read.note
    )


def test_a_scribble_at_a_halt_of_a_sparse_recording_is_no_reason_to_reverse(read):
    before, after = ([(x, 0) for x in range(start, start + 300, 20)] for start in (-300, 20))
    path = read("x,y\n" + rows([*before, (0, 0), (1.5, 0), (-1.5, 0.6), (-0.5, 3), *after]))
    assert len(path.legs) == 1 and "cleaned of" in read.note


def test_a_receiver_that_drifts_before_the_start_is_a_standstill(read):
    drift = [(math.cos(turn) - 1, math.sin(turn), 0.5) for turn in np.linspace(0, 6, 60)]
    path = read("x,y,speed\n" + rows([*drift, *((x, 0, 5 + x / 5) for x in range(2, 200, 2))]))
    assert path.length == pytest.approx(199, abs=0.2) and "cleaned of" in read.note


def test_real_racing_lines_are_left_as_they_are(data):
    for file in (data / "tracks").glob("*.csv"):
        setup = load_scenario(one_car({"driver": {"path": str(file)}}))
        assert "cleaned" not in setup.tables.notes[0] and setup.vehicles["ego"].path.closed


@pytest.mark.parametrize("at_cusp", [2, -2, 0])
def test_the_point_at_a_cusp_may_have_either_sign(read, at_cusp):
    path = read(f"x,y,speed\n0,0,2\n10,0,2\n20,0,{at_cusp}\n15,0,-2\n10,0,-2\n")
    assert path.legs == [(0, 20, 1), (20, 30, -1)] and not path.stops


def test_a_speed_that_changes_sign_on_a_straight_is_refused(read):
    with pytest.raises(InputError, match=r"changes sign at \(20, 0\)"):
        read("x,y,speed\n0,0,2\n10,0,2\n20,0,-2\n30,0,-2\n")
