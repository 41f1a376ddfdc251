"""Environments keep Gymnasium's rules, and simulate what a run of the same scenario does."""

import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from vdsim_ros import make_env, make_vec_env, run_scenario
from vdsim_ros.core.errors import InputError
from vdsim_ros.learning import picture

EGO = "vehicles.ego"
FEW_BEAMS = {f"{EGO}.lidars.scan.beams": 32}
NOISY = FEW_BEAMS | {f"{EGO}.sensors": "sensors.noisy"}
RIVAL = {"vehicles.rival": {"model": "f1tenth", "driver": {"track": True, "speed": 4}}}
RANDOM = {"world.mu": (0.5, 1.1), f"{EGO}.model.mass": (3, 5)}
FAULTS = [
    {"type": "friction", "value": 0.2, "start_s": 0.12, "duration_s": 0.2},
    {"type": "sensor_freeze", "sensor": "scan", "start_s": 0.1, "duration_s": 0.1},
    {"type": "sensor_delay", "sensor": "scan", "value": 0.04, "start_s": 0.3, "duration_s": 0.1},
    {"type": "sensor_bias", "sensor": "scan", "value": 0.5, "start_s": 0.55},
    {"type": "sensor_outage", "sensor": "imu_gyro", "start_s": 0.205, "duration_s": 0.2},
    {"type": "actuator_gain", "channel": "steer", "value": 0.5, "start_s": 0},
    {"type": "command_loss", "value": 0.5, "start_s": 0.33},
]


def drive(env, action, steps=10_000):
    """Every step until the episode ends."""
    found = []
    while len(found) < steps and not (found and any(found[-1][2:4])):
        found.append(env.step(action))
    return found


def follow_line(env, speed):
    """Pure pursuit on the observation `line`, as far as the episode goes."""
    seen, _ = env.reset(seed=0)
    total = 0.0
    while True:
        ahead, left = seen[2:4]
        seen, reward, ended, cut, info = env.step([np.arctan2(left, ahead) * 1.3, speed])
        total += reward
        if ended or cut:
            return total, ended, info


@pytest.mark.parametrize(
    ("scenario", "options"),
    [
        ("f1tenth", {"render_mode": "rgb_array"}),
        ("f1tenth", {"overrides": NOISY, "randomize": RANDOM, "random_start": True}),
        ("f1tenth", {"overrides": FEW_BEAMS | RIVAL}),
        ("demo", {"actions": ["curvature", "throttle", "brake"]}),
        ("trackdrive", {}),
    ],
    ids=["lidar", "randomised", "with a rival", "through the emulated board", "cones"],
)
def test_gymnasium_finds_nothing_to_warn_of(scenario, options):
    env = make_env(scenario, **options)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env)


def test_both_are_registered():
    name = "vdsim_ros.learning:vdsim/Scenario-v0"
    one = gymnasium.make(name, scenario="f1tenth", overrides=FEW_BEAMS)
    many = gymnasium.make_vec(name, 2, scenario="f1tenth", overrides=FEW_BEAMS)
    assert one.reset(seed=5)[0].tolist() == many.reset(seed=4)[0][1].tolist()


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_vector_gives_what_single_environments_give_through_crashes_and_faults(mode):
    options = {"overrides": NOISY | {"faults": FAULTS, "duration_s": 1.5}, "random_start": True}
    options["randomize"] = RANDOM | {f"{EGO}.lidars.scan.noise_std": {"choice": [0.01, 0.1]}}
    ours = make_vec_env("f1tenth", 3, threads=2, autoreset_mode=mode, **options)
    theirs = gymnasium.vector.SyncVectorEnv(
        [lambda: make_env("f1tenth", **options)] * 3,
        autoreset_mode=gymnasium.vector.AutoresetMode(mode),
    )
    assert data_equivalence(ours.reset(seed=3), theirs.reset(seed=3), exact=True)
    ends = np.zeros(2)
    for _ in range(65):
        *steps, info = ours.step(actions := np.array([[0, -1], [0.5, 1], [-0.3, 0.5]]))
        *expected, same_info = theirs.step(actions)
        assert data_equivalence(steps, expected, exact=True)
        assert info.keys() == same_info.keys()
        assert info["distance"].tolist() == same_info["distance"].tolist()
        if "final_obs" in info:
            assert data_equivalence(info["final_obs"], same_info["final_obs"], exact=True)
        ends += np.sum(steps[2:], axis=1)
    assert ends.all(), "both a crash and a time limit must have occurred"


def test_an_episode_is_the_run_of_its_scenario_with_the_drawn_settings():
    given = NOISY | {"faults": FAULTS, "duration_s": 0.8, f"{EGO}.driver": None, "checks": []}
    names = ["scan", "vx", "yaw_rate", "x", "wheel_speed"]
    env = make_env(
        "f1tenth", overrides=given, observations=names, randomize=RANDOM, random_start=True
    )
    seen = [env.reset(seed=1)[0], *(step[0] for step in drive(env, [0.2, -0.2]))]
    in_run = []

    def controller(car):
        if round(car.t * 100) % 5 == 0:
            in_run.append([*car.scan().clip(0, 30), car.vx, car.yaw_rate, car.x, *car.wheel_speed])
        return env.command([0.2, -0.2])

    drawn = env.overrides
    run_scenario("f1tenth", given | drawn, controller=controller)
    assert len(seen) == 17 and np.array_equal(seen, np.float32(in_run))


def test_a_whole_plant_gives_the_same_bits_as_a_lone_car():
    options = {"overrides": NOISY | {"faults": FAULTS}}
    lone = make_env("f1tenth", **options)
    whole = make_env("f1tenth", randomize={"world.contact": {"choice": [True]}}, **options)
    assert data_equivalence(lone.reset(seed=2), whole.reset(seed=2), exact=True)
    steps = drive(lone, [0.3, 0.5])
    assert data_equivalence(steps, drive(whole, [0.3, 0.5]), exact=True) and steps[-1][4]["crashed"]


def test_the_reward_adds_up_to_the_distance_round_a_circle():
    scenario = {"duration_s": 40, "vehicles": {"ego": {"driver": {"path": "circle_40m"}}}}
    total, ended, info = follow_line(make_env(scenario), 1.0)
    assert not ended and info["time"] == pytest.approx(40)
    assert total == pytest.approx(info["distance"]) and 340 < total < 400  # at up to 10 m/s
    assert info["laps"] == pytest.approx(total / (2 * np.pi * 40), rel=1e-3)


def test_driving_backward_loses_reward_and_leaving_the_track_ends_the_episode():
    env = make_env("trackdrive", actions={"steer": None, "speed": -3})
    env.reset(seed=0)
    *_, (_, _, ended, _, info) = drive(env, [1.0])
    assert ended and info["off_track"] and info["distance"] < -1 and not info["crashed"]


def test_an_open_path_ends_the_episode():
    scenario = {"vehicles": {"ego": {"driver": {"path": "straight", "speed": 50}}}}
    _, ended, info = follow_line(make_env(scenario, overrides={"duration_s": 500}), 1.0)
    assert ended and info["laps"] > 0.95 and not info["off_track"]


def test_observations_are_measured_and_a_reward_sees_the_truth():
    bias = {"faults": [{"type": "sensor_bias", "sensor": "gnss_pos", "value": 2.0}]}
    env = make_env("f1tenth", overrides=bias, observations=["x"], reward=lambda step: step.state.x)
    env.reset(seed=0)
    (x,), reward, *_ = env.step([0, 0])
    assert x - reward == pytest.approx(2.0, abs=1e-5)


def test_seeds_repeat_and_each_episode_draws_anew():
    env = make_env("f1tenth", overrides=FEW_BEAMS, randomize={"world.mu": (0.05, 0.5)})
    found = []
    for seed in (7, None, 7):
        env.reset(seed=seed)
        *_, (seen, *_) = drive(env, [0, 1], 10)
        found.append((env.overrides["world.mu"], seen[env.observation_slices["vx"]].item()))
    first, second, again = found
    assert first == again and first != second
    assert (first[0] < second[0]) == (first[1] < second[1]), "more grip gives more speed"


def test_the_track_can_change_between_episodes():
    tracks = {"world.track": {"choice": ["indoor_circuit", "cone_circuit"]}}
    given = {"world.map": None, f"{EGO}.lidars": {}}
    envs = make_vec_env("f1tenth", 4, overrides=given, randomize=tracks, random_start=True)
    envs.reset(seed=0)
    for _ in range(10):
        *_, info = envs.step(np.zeros((4, 2)))
    assert len(set(np.round(info["distance"] / info["laps"]))) == 2 and not info["off_track"].any()


def test_the_picture_shows_the_car_in_the_middle_with_its_scan_on_the_walls():
    env = make_env("f1tenth", overrides=RIVAL, render_mode="rgb_array")
    env.reset(seed=0)
    image = env.render()
    own, other, beams, walls = (
        np.argwhere((image == colour).all(axis=2))
        for colour in (picture.OWN, picture.OTHER, picture.BEAM, picture.WALL)
    )
    assert image.shape == (400, 400, 3) and len(other) > 50 and len(beams) > 100
    assert np.abs(own.mean(axis=0) - 200).max() < 8
    assert np.abs(beams[:, None] - walls).max(axis=2).min(axis=1).max() <= 3


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"actions": ["steer"]}, "longitudinal"),
        ({"actions": ["stear", "speed"]}, "did you mean 'steer'"),
        ({"actions": ["steer", "force"]}, "no usual range"),
        ({"actions": {"steer": (1, -1), "speed": 2}}, "low, high"),
        ({"observations": ["roll"]}, "not measured"),
        ({"observations": "scan"}, "must be a list"),
        ({"step_s": 0.015}, "multiple of control_dt"),
        ({"randomize": {"world.muu": (0.5, 1)}}, "did you mean 'mu'"),
        ({"randomize": {"world.mu": (0, 1)}}, "at least 0.01"),
        ({"randomize": {"world.mu": [0.5, 0.7, 1]}}, "choice"),
        ({"randomize": {f"{EGO}.model.wheel.damper": (10, 30)}}, "only level L3"),
        ({"randomize": {f"{EGO}.driver.speed": (1, 3)}}, "no effect"),
        ({"randomize": {f"{EGO}.lidars.scan.beams": {"choice": [9]}}}, "same lidars"),
        ({"randomize": {f"{EGO}.start.x": (0, 1)}, "random_start": True}, "chooses the pose"),
        ({"randomize": {f"{EGO}.hardware": {"choice": [{"port": "emulated"}]}}}, "in the scenario"),
        ({"reward": lambda step: None}, "finite number"),
        ({"render_mode": "human"}, "rgb_array"),
    ],
)
def test_a_slip_in_the_options_is_named(options, words):
    with pytest.raises(InputError, match=words):
        env = make_env("f1tenth", **options)
        env.reset()
        env.step([0, 0])


@pytest.mark.parametrize("action", [[0, np.nan], [0], "left"])
def test_a_bad_action_is_refused(action):
    env = make_env("f1tenth", overrides=FEW_BEAMS)
    with pytest.raises(InputError, match="reset"):
        env.step([0, 0])
    env.reset()
    with pytest.raises(InputError, match="action must"):
        env.step(action)


def test_without_autoreset_an_ended_episode_must_be_reset():
    envs = make_vec_env("f1tenth", 2, overrides=FEW_BEAMS, autoreset_mode="Disabled")
    envs.reset(seed=0)
    while not (ended := envs.step([[1, 1], [0, -1]])[2]).any():
        pass
    with pytest.raises(InputError, match="reset_mask"):
        envs.step(np.zeros((2, 2)))
    envs.reset(options={"reset_mask": ended})
    first, second = envs.step(np.zeros((2, 2)))[4]["time"]
    assert first == 0.05 < second
