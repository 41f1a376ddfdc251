"""Laps and command tables as data loggers write them."""

import functools
import math
import operator

import numpy as np
import pytest
from helpers import one_car

from vdsim_ros import make_env, run_scenario
from vdsim_ros.core.errors import InputError
from vdsim_ros.scenario.loading import load_scenario

LAP = 200 * math.pi  # a left turn of 100 m radius at 20 m/s, which starts northward at 46° N, 13° E
TIMES = np.arange(0, LAP / 20, 0.1)
EAST, NORTH = 100 * (np.cos(TIMES / 5) - 1), 100 * np.sin(TIMES / 5)
LATITUDES, LONGITUDES = 46 + NORTH / 111_151, 13 + EAST / 77_463
HEADINGS = -np.degrees(TIMES / 5) % 360


def lines(*columns, separator=","):
    rows = zip(*np.broadcast_arrays(*columns), strict=True)
    return "".join(separator.join(f"{cell:.7f}" for cell in row) + "\n" for row in rows)


def load(file, content=None, kind="path", model="generic_sedan", **driver):
    """What the driver got, and the notes."""
    if content is not None:
        file.write_bytes(content.encode() if isinstance(content, str) else content)
    setup = load_scenario(one_car({"model": model, "driver": {kind: str(file), **driver}}))
    vehicle = setup.vehicles["ego"]
    return vehicle.path or vehicle.table, " ".join(setup.tables.notes)


def is_the_lap(path):
    west = path.points[:, 0].min()
    figures = (path.length, west, path.speeds.mean())
    return path.closed and figures == pytest.approx((LAP, -200, 20), rel=2e-3)


@pytest.mark.parametrize(
    ("names", "columns"),
    [
        ("lat long", (60 * LATITUDES, -60 * LONGITUDES)),
        ("lat lng", (60 * LATITUDES, -60 * LONGITUDES)),
        ("Latitude Longitude", (60 * LATITUDES, -60 * LONGITUDES)),
        ("lat long", (LATITUDES, LONGITUDES)),
        ("lat long heading", (LATITUDES, -LONGITUDES, HEADINGS)),
        ("lat long heading", (60 * LATITUDES, 60 * LONGITUDES, HEADINGS)),
        ("lat long", (NORTH / 1842.9, -EAST / 1855.3)),
    ],
)
def test_a_vbox_lap_has_its_length_and_its_hand_in_any_loggers_angles(tmp_path, names, columns):
    data = lines(100000 + TIMES, 72, *columns, separator=" ")
    path, _ = load(tmp_path / "a.vbo", f"[column names]\ntime velocity {names}\n[data]\n{data}")
    assert is_the_lap(path)


def test_a_vbox_channel_may_have_a_space_in_its_name(tmp_path):
    header = "[header]\ntime\nbattery vo\nvelocity kmh\nlatitude\nlongitude\n"
    data = lines(100000 + TIMES, 3.9, 72, 60 * LATITUDES, -60 * LONGITUDES, separator=" ")
    text = f"{header}[column names]\ntime battery vo velocity lat long\n[data]\n{data}"
    path, notes = load(tmp_path / "a.vbo", text)
    assert is_the_lap(path) and "'battery vo'" in notes


def test_speeds_that_contradict_the_positions_are_refused_with_remedies_that_work(tmp_path):
    file = tmp_path / "lap.csv"
    with pytest.raises(InputError, match=r'0.27\d times as fast.*speed: "4 \[km/h\]".*time: null'):
        load(file, "t,x,y,speed\n" + lines(TIMES, EAST, NORTH, 72))
    assert is_the_lap(load(file, columns={"speed": "4 [km/h]"})[0])
    assert load(file, columns={"time": None})[0].speeds.max() == 72


@pytest.mark.parametrize("times", [1000 * TIMES, -TIMES, 0 * TIMES])
def test_times_in_milliseconds_or_of_no_use_do_not_stop_a_path(tmp_path, times):
    assert is_the_lap(load(tmp_path / "a.csv", "t,x,y,speed\n" + lines(times, EAST, NORTH, 20))[0])


def sentence(body):
    return f"${body}*{functools.reduce(operator.xor, body.encode()):02X}\r\n"


def nmea_log(prefix=""):
    """It passes midnight, and begins without a fix."""
    found = [sentence("GNRMC,235949.00,V,,,,,,,010126,,,N")]
    for time, north, east in zip(TIMES + 50, LATITUDES, LONGITUDES, strict=True):
        clock = f"{'2359' if time < 60 else '0000'}{time % 60:05.2f}"
        place = f"{north // 1:02.0f}{60 * (north % 1):09.6f},N,{east // 1:03.0f}{60 * (east % 1):09.6f},E"
        found.append(sentence(f"GNGGA,{clock},{place},1,12,0.8,10.0,M,45.0,M,,"))
        found.append(sentence(f"GNRMC,{clock},A,{place},38.877,0.0,010126,,,A"))
    return "".join(prefix + line for line in found)


@pytest.mark.parametrize(
    "content",
    [nmea_log(), nmea_log("12:00:00 > "), nmea_log("\xb5b\0\1"), nmea_log().encode("utf-16")],
    ids=["plain", "stamped", "among binary messages", "UTF-16"],
)
def test_an_nmea_log_is_a_path(tmp_path, content):
    path, note = load(tmp_path / "lap.log", content)
    assert is_the_lap(path)
    assert "1 sentences have no fix" in note


def test_an_nmea_sentence_with_a_wrong_checksum_is_left_out(tmp_path):
    path, note = load(tmp_path / "lap.nmea", nmea_log().replace(",4600.", ",4700.", 2))
    assert path.length == pytest.approx(LAP, rel=2e-3)
    assert "2 sentences are damaged" in note


def test_nmea_sentences_of_one_kind_may_trail_those_of_another(tmp_path):
    _, *found = nmea_log().splitlines(keepends=True)
    mixed = zip(found[4::2], found[1::2], strict=False)
    path, _ = load(tmp_path / "lap.nmea", "".join(map("".join, mixed)), closed=True)
    assert is_the_lap(path)


def test_an_nmea_speed_may_be_in_km_h_alone(tmp_path):
    positions = nmea_log().splitlines(keepends=True)[1::2]
    log = sentence("GPVTG,,T,,M,,N,72.0,K,A").join(positions)
    assert is_the_lap(load(tmp_path / "lap.nmea", log)[0])


def test_an_nmea_log_without_checksums_says_so(tmp_path):
    log = "".join(line.partition("*")[0] + "\n" for line in nmea_log().splitlines())
    with pytest.raises(InputError, match="end without a checksum"):
        load(tmp_path / "lap.nmea", log)


def write_mdf(file, version, *groups):
    from asammdf import MDF, Signal

    with MDF(version=version) as log:
        for times, channels in groups:
            log.append([Signal(v, times, name=n, unit=u) for n, (v, u) in channels.items()])
        return log.save(file)


@pytest.mark.parametrize("version", ["3.30", "4.10"])
def test_an_mdf_log_is_a_path_whatever_the_rates_of_its_channels(tmp_path, version):
    fast = np.arange(0.003, TIMES[-1], 0.02)
    file = write_mdf(
        tmp_path / "lap.mdf",
        version,
        (fast, {"VehV": (72 + 0 * fast, "km/h"), "Oil": (fast, "bar")}),
        (TIMES, {"GPS_Latitude": (LATITUDES, "deg"), "GPS_Longitude": (LONGITUDES, "deg")}),
    )
    path, note = load(file, columns={"speed": "VehV"})
    assert is_the_lap(path)
    assert "'Oil'" in note.partition("unused")[2]
    with pytest.raises(InputError, match="cannot be read as MDF"):
        load(file, file.read_bytes()[:300])


@pytest.mark.parametrize(
    ("raw", "scale"), [(7200, {"default_addr": {"a": 0.01, "b": 0}}), (72, {})]
)
def test_an_mdf_sample_that_says_not_available_is_a_gap_and_no_speed(tmp_path, raw, scale):
    from asammdf import MDF, Signal

    speeds = np.where(abs(TIMES - 5) < 0.5, 65535, raw).astype("u2")
    words = {"val_0": 65535, "text_0": b"SNA", **scale}
    with MDF() as log:
        log.append([Signal(speeds, TIMES, name="speed", unit="km/h", conversion=words)])
        log.append([Signal(EAST, TIMES, name="x"), Signal(NORTH, TIMES, name="y")])
        file = log.save(tmp_path / "a.mf4")
    assert is_the_lap(load(file)[0])


def test_latitude_and_longitude_may_come_in_different_messages(tmp_path):
    late = TIMES + 0.04
    file = write_mdf(
        tmp_path / "lap.mf4",
        "4.10",
        (TIMES, {"lat": (LATITUDES, "°N"), "speed": (20 + 0 * TIMES, "m/s")}),
        (late, {"lon": (np.interp(late, TIMES, LONGITUDES), "deg")}),
    )
    with pytest.raises(InputError, match=r'`columns: \{latitude: "2 \[UNIT\]"\}`'):
        load(file)
    assert is_the_lap(load(file, columns={"latitude": "2 [deg]"})[0])


@pytest.mark.parametrize(
    ("times", "master", "words"),
    [(TIMES % 20, ("t", 1), "goes back from 19.9 to 0 s"), (TIMES, ("s", 3), "a distance")],
)
def test_an_mdf_channel_without_a_steady_clock_stops_only_its_user(tmp_path, times, master, words):
    from asammdf import MDF, Signal

    with MDF() as log:
        log.append([Signal(EAST, TIMES, name="x"), Signal(NORTH, TIMES, name="y")])
        log.append([Signal(20 + 0 * TIMES, times, name="speed", master_metadata=master)])
        file = log.save(tmp_path / "a.mf4")
    with pytest.raises(InputError, match=words):
        load(file)
    assert load(file, columns={"speed": None})[0].length == pytest.approx(LAP, rel=2e-3)


def test_each_command_of_an_mdf_log_holds_until_its_next_sample(tmp_path):
    steer, throttle = np.array([0.0, 9.0]), np.array([50.0])
    groups = (
        (np.array([0.0, 2]), {"steer": (steer, "deg")}),
        (np.ones(1), {"throttle": (throttle, "%")}),
    )
    table, _ = load(write_mdf(tmp_path / "a.mf4", "4.10", *groups), kind="commands")
    assert table.names == ("steer", "throttle")
    assert np.array(table.rows) == pytest.approx(np.array([[0, 0], [0, 0.5], [math.pi / 20, 0.5]]))


def test_a_motec_log_is_named_with_the_way_to_export_it(tmp_path):
    with pytest.raises(InputError, match="is a MoTeC log; export it from i2 as CSV"):
        load(tmp_path / "run.ld", b"@\0\0\0" + bytes(2000))


@pytest.mark.parametrize(
    ("title", "times"),
    [
        ("t", ("1700000000.25", "1700000001.75")),
        ("t [ms]", ("1700000000250", "1700000001750")),
        ("time", ("14:00:59.0", "14:01:00.5")),
    ],
)
def test_commands_stamped_by_a_clock_count_from_the_first_row(tmp_path, title, times):
    text = "{},throttle\n{},0\n{},1\n".format(title, *times)
    table, _ = load(tmp_path / "a.csv", text, "commands")
    assert list(table.stamps) == [0, 1_500_000_000]


def test_epoch_times_in_an_unnamed_unit_are_refused(tmp_path):
    with pytest.raises(InputError, match="too late to be in seconds"):
        load(tmp_path / "a.csv", "t,throttle\n1700000000250,0\n1700000001750,1\n", "commands")


@pytest.mark.parametrize("scale", [0.05, 1])
def test_a_lap_whose_position_first_settles_is_driven_forward(tmp_path, scale):
    settling = lines(0, scale * np.array([24, 23, 12]))
    text = "x,y\n" + settling + lines(scale * EAST[:-12], scale * NORTH[:-12])
    path, note = load(tmp_path / "a.csv", text, model="f1tenth")
    assert [leg.direction for leg in path.legs] == [1]
    assert path.length == pytest.approx(scale * 2 * (len(TIMES) - 13), rel=1e-3)
    assert "turn back before the lap" in note


def test_how_far_a_path_may_reverse_depends_on_the_vehicle(tmp_path):
    text = "x,y\n2,0\n0,0\n10,0.1\n20,0.2\n"
    for model, directions in (("generic_sedan", [1, -1]), ("f1tenth", [-1, 1])):
        path, _ = load(tmp_path / "a.csv", text, model=model)
        assert [leg.direction for leg in path.legs] == directions


def laps_of(count, *, pits=False):
    """A circle of 20 m radius, on a line that wanders by 0.3 m. The pits lie 15 m outside it."""
    turned = np.linspace(0, 2 * math.pi * count, round(250 * count))
    radii = 20 + 0.3 * np.sin(turned * 0.77)
    if pits:
        radii += 15 * np.clip(1 - np.minimum(turned, turned[-1] - turned), 0, 1) ** 2
    return radii * np.cos(turned), radii * np.sin(turned)


@pytest.mark.parametrize(
    ("count", "pits"),
    [(1.08, False), (1.5, False), (2, False), (3.4, False), (30, False), (3, True)],
)
def test_a_centre_line_of_several_laps_is_a_track_of_one(tmp_path, count, pits):
    (file := tmp_path / "log.csv").write_text("x,y,width\n" + lines(*laps_of(count, pits=pits), 4))
    track = load_scenario(one_car(world={"track": str(file)})).scene.track
    assert track.closed
    assert track.line.length == pytest.approx(40 * math.pi, rel=0.02)


@pytest.mark.parametrize(
    ("count", "driver", "laps"),
    [(2, {}, 2), (2.5, {}, 2), (2, {"laps": 3}, 3), (3, {"laps": 2}, 2)],
)
def test_each_lap_of_a_path_is_counted_and_timed(tmp_path, count, driver, laps):
    (file := tmp_path / "log.csv").write_text(lines(*laps_of(count)))
    car = {"driver": {"path": str(file), "speed": 8, **driver}, "start": {"speed": 8}}
    check = run_scenario(one_car(car, checks=[{"type": "lap_time"}])).checks[0]
    assert f"of {laps} laps" in check.message
    assert check.value == pytest.approx(40 * math.pi / 8, rel=0.08)  # it brakes in the last


def test_a_driver_adds_the_way_from_the_pits_to_its_laps(tmp_path):
    (file := tmp_path / "log.csv").write_text(lines(*laps_of(4, pits=True)))
    car = {"driver": {"path": str(file), "speed": 8, "laps": 2, "closed": True}}
    check = run_scenario(one_car(car, checks=[{"type": "lap_time"}])).checks[0]
    assert "of 2 laps" in check.message


def test_a_standstill_in_a_log_of_laps_leaves_no_scribble_in_the_track(tmp_path):
    standing = np.random.default_rng(0).normal((20, 0), 0.05, (100, 2))
    x, y = np.c_[standing.T, laps_of(3)]
    (file := tmp_path / "log.csv").write_text("x,y,width\n" + lines(x, y, 4))
    track = load_scenario(one_car(world={"track": str(file)})).scene.track
    assert track.line.length == pytest.approx(40 * math.pi, rel=0.02)
    assert track.pose_behind_start(0)[2] == pytest.approx(math.pi / 2, abs=0.2)


def test_a_line_that_goes_on_to_another_loop_is_one_lap(tmp_path):
    x, y = laps_of(2)
    eight = np.r_[20 - x, x[1:] - 20], np.r_[y, y[1:]]
    path, _ = load(tmp_path / "skidpad.csv", lines(*eight))
    assert path.one_lap().length == pytest.approx(160 * math.pi, rel=0.02)
    turned = np.linspace(0, 60, 3000)
    spiral = (10 - 0.05 * turned) * np.exp(1j * turned)
    assert not load(tmp_path / "spiral.csv", lines(spiral.real, spiral.imag))[0].repeat
    twice = (np.r_[side[:250], side[500:750]] for side in eight)
    path, _ = load(tmp_path / "eights.csv", lines(*(np.tile(side, 2) for side in twice)))
    assert path.one_lap().length == pytest.approx(80 * math.pi, rel=0.02)


def test_an_episode_counts_the_laps_of_a_path_that_holds_several(tmp_path):
    pytest.importorskip("gymnasium")
    (file := tmp_path / "log.csv").write_text(lines(*laps_of(3)))
    env = make_env(one_car({"driver": {"path": str(file)}, "start": {"speed": 8}}))
    env.reset(seed=0)
    *_, info = env.step([0.0, 1.0])
    assert info["distance"] / info["laps"] == pytest.approx(40 * math.pi, rel=0.02)
