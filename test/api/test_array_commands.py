import numpy as np
import pytest

from vdsim_ros import CmdL1, CmdL4, CmdL5, CmdL6, CmdL8, make_vec_session
from vdsim_ros.core.errors import InputError

ROWS = np.array([[0.05, 1.0], [-0.1, 0.5], [0.0, 0.2]])
FORMS = {
    "speed": (("steer", "speed"), lambda a, b: CmdL6(b, a)),
    "pedals": (("steer", "throttle"), lambda a, b: CmdL4(b, 0.0, a)),
    "yaw rate": (("yaw_rate", "accel"), lambda a, b: CmdL5(b, yaw_rate=a)),
    "one wheel": (("steer", "rear_left_wheel"), lambda a, b: CmdL1([0, 0, b, 0], (), a)),
}


def moving(**options):
    session = make_vec_session("generic_sedan", num_envs=3, **options)
    session.reset({"vx": 5})
    return session


@pytest.mark.parametrize("way", ["compiled", "interpreted", "with a reaction time"])
@pytest.mark.parametrize("form", FORMS)
def test_an_array_drives_as_the_same_commands_do(form, way, monkeypatch):
    monkeypatch.setenv("VDSIM_INTERPRET", str(int(way == "interpreted")))
    (names, command), delay = FORMS[form], 0.03 * (way == "with a reaction time")
    by_array, by_object = moving(reaction_time_s=delay), moving(reaction_time_s=delay)
    for session in (by_array, by_object):
        session.set_input(CmdL8(5.0, [(0, 0), (50, 9)]))
        session.tick(5)
    for scale in (1, 0.5):
        by_array.set_input_array(names, scale * ROWS)
        by_object.set_input([command(*row) for row in scale * ROWS])
        by_array.tick(5)
        by_object.tick(5)
        assert by_array.state() == by_object.state()
    by_array.restore(by_array.snapshot())
    by_array.tick(5)
    by_object.tick(5)
    assert by_array.state() == by_object.state()


def test_what_an_array_leaves_out_keeps_its_value():
    session = moving()
    session.set_input(CmdL8(5.0, [(0, 0), (500, 100)]))
    session.set_input_array(["speed"], [[4], [6], [8]])
    session.tick(2000)
    assert [car.vx for car in session.state()] == pytest.approx([4, 6, 8], abs=0.3)
    assert [car.y / car.x for car in session.state()] == pytest.approx([0.2] * 3, abs=0.01)


def test_a_gear_from_an_array_outlasts_a_later_command():
    session = make_vec_session("generic_sedan", num_envs=2)
    session.set_input_array(["gear"], [[-1], [1]])
    session.set_input(CmdL4(throttle=0.5))
    session.tick(200)
    assert [np.sign(car.vx) for car in session.state()] == [-1, 1]


def test_an_array_moves_equipment_within_its_travel():
    session = moving(turret={"gun": "machine_gun", "travel": {"elevation_max": 0.6}})
    session.set_input_array(["azimuth", "elevation"], ROWS)
    session.tick()
    assert session.reading("turret") == [(0.05, 0.6), (-0.1, 0.5), (0.0, 0.2)]


@pytest.mark.parametrize(
    ("names", "rows", "words"),
    [
        (["steer", "speed"], [[0, 9], [0, 9], [0, np.nan]], "speed must be a finite"),
        (["steer", "sped"], ROWS, "did you mean 'speed'"),
        (["steer", "steer"], ROWS, "repeated"),
        (["speed", "throttle"], ROWS, "another longitudinal"),
        (["steer", "gear"], ROWS, "gear must be a whole number"),
        (["steer", "azimuth"], ROWS, "needs equipment"),
        (["steer", "speed"], ROWS.T, r"shape \(3, 2\), got \(2, 3\)"),
        (["steer"], [["left"]] * 3, "array of numbers"),
        ("steer", ROWS, "must be a list"),
        ({"steer", "speed"}, ROWS, "must be a list"),
    ],
)
def test_a_bad_array_changes_nothing(names, rows, words):
    session, untouched = moving(), moving()
    with pytest.raises(InputError, match=words):
        session.set_input_array(names, rows)
    session.tick(5)
    untouched.tick(5)
    assert session.state() == untouched.state()
