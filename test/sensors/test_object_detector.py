import numpy as np
import pytest
from helpers import Sim, one_car
from world_rigs import room

from vdsim_ros import make_env, make_sim_session

REAR = 4.023 / 2


def seen(actors, radar=None, seconds=0.01, world=None, **entry):
    entry |= {"object_detectors": {"radar": {"rate_hz": 0} | (radar or {})}}
    sim = Sim(
        one_car(entry, actors=actors, world=world, duration_s=99), "ego/radar", "ego/radar/nearest"
    )
    sim.drive(seconds)
    return sim.seen["ego/radar"], sim.seen["ego/radar/nearest"]


def at(x, y=0, **more):
    return {"start": {"x": x, "y": y, "speed": more.pop("speed", 0)}, **more}


def test_it_gives_the_nearest_point_the_relative_velocity_the_class_and_the_id():
    actors = {"walker": at(20, 6, kind="pedestrian"), "lead": at(40, speed=4)}
    (first,), (nearest,) = seen(actors, {"x": 3, "z": 0.5}, start={"speed": 10})
    rows = [[16.7, 5.75, -0.5, 3, -10, 0, 2], [37 - REAR, 0, -0.5, 1, -6, 0, 3]]
    assert first.points == pytest.approx(np.array(rows))
    assert nearest.position == pytest.approx((37 - REAR, -6))


@pytest.mark.parametrize(
    ("y", "ahead"),
    [(0, 50 - 1.275 * 2**0.5), (-5.5, 50 + 4.725 / 2**0.5), (-7, 100)],
    ids=["across the lane", "one corner in it", "beside it"],
)
def test_a_truck_that_stands_aslant_is_in_the_path_if_any_part_of_it_is(y, ahead):
    truck = {"kind": "truck", "start": {"x": 50, "y": y, "yaw": np.pi / 4}}
    (first,), (nearest,) = seen({"truck": truck})
    assert first.points.shape == (1, 7) and first.points[0, 1] < -3
    assert nearest.position[0] == pytest.approx(ahead, abs=0.01)


def test_nothing_is_seen_beyond_its_range_or_its_field_of_view():
    (first,), (nearest,) = seen({"far": at(110), "behind": at(-20), "beside": at(5, 20)})
    assert not len(first.points) and nearest.position == (100, 0)


@pytest.mark.parametrize("screen", ["truck", "obstacle", "wall"])
@pytest.mark.parametrize("occlusion", [True, False])
def test_what_is_behind_something_is_hidden(tmp_path, screen, occlusion):
    actors = {"hidden": at(60), **({"truck": at(20, kind="truck")} if screen == "truck" else {})}
    world = {
        "obstacle": {"obstacles": [{"x": 20, "y": 0, "radius": 1}]},
        "wall": {"map": str(room(tmp_path))},
    }
    (first,), _ = seen(actors, {"occlusion": occlusion}, world=world.get(screen))
    assert (2 in first.points[:, 6]) != occlusion


def test_its_errors_have_the_sizes_that_are_set():
    radar = {"noise_std": 0.3, "speed_noise_std": 0.1, "miss_rate": 0.4, "ghosts": 0.5}
    samples, _ = seen({"lead": at(50 + REAR)}, radar, seconds=15)
    rows = np.concatenate([sample.points for sample in samples])
    real = rows[rows[:, 6] > 0]
    assert len(real) / len(samples) == pytest.approx(0.8, abs=0.04)
    assert (len(rows) - len(real)) / len(samples) == pytest.approx(0.5, abs=0.06)
    assert real[:, [0, 1, 4, 5]].std(axis=0) == pytest.approx([0.3, 0.3, 0.1, 0.1], rel=0.1)


def test_a_reading_in_python_has_the_time_at_which_it_was_taken():
    session = make_sim_session("cart", object_detectors={"radar": {"rate_hz": 10, "delay_s": 0.05}})
    session.tick(34)
    assert session.reading_time("radar") == pytest.approx(0.2)
    assert session.reading("radar").shape == (0, 7)


def test_a_policy_observes_it_and_an_actor_ends_an_episode():
    entry = {"start": {"speed": 10}, "object_detectors": {"radar": {}}}
    env = make_env(one_car(entry, actors={"a": at(20)}), observations=["radar"], step_s=0.5)
    assert env.reset()[0][:6] == pytest.approx([20 - REAR, 0, 1, -10, 0, 2])
    assert [env.step([0, 1])[2] for _ in range(3)] == [False, False, True]


def test_a_board_is_sent_the_range_and_its_rate():
    link = {
        "protocol": "text",
        "mode": "controller",
        "send": {"ahead": {"line": "R {radar_range:.2f} {radar_range_rate:.2f}"}},
    }
    link["receive"] = {"pedal": {"line": "B {brake}"}}
    entry = {"object_detectors": {"radar": {}}, "hardware": link}
    sim = Sim(one_car(entry, actors={"lead": at(30, speed=2)}, duration_s=1))
    sim.drive(0.01)
    (bridge,) = (part for part in sim.runner.parts if part.name == "ego/bridge")
    sent = [bridge._readings.values[key] for key in ("radar_range", "radar_range_rate")]
    assert sent == pytest.approx([30 - REAR, 2])
