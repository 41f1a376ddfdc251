"""Environments keep Gymnasium's rules, and simulate what a run of the same scenario does."""

import copy
import pickle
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


def test_the_path_can_change_between_episodes():
    paths = {f"{EGO}.driver.path": {"choice": ["circle_250m"]}}
    env = make_env({"vehicles": {"ego": {"driver": {"path": "circle_40m"}}}}, randomize=paths)
    env.reset(seed=0)
    *_, (*_, info) = drive(env, [0, 1], 10)
    assert info["distance"] / info["laps"] == pytest.approx(2 * np.pi * 250, rel=1e-3)


@pytest.mark.parametrize("side", [1, -1])
def test_each_side_of_a_track_has_its_own_width(tmp_path, side):
    rows = "".join(f"{x},0,2,8\n" for x in range(0, 301, 10))
    (track := tmp_path / "track.csv").write_text(f"# x_m,y_m,w_tr_right_m,w_tr_left_m\n{rows}")
    scenario = {"world": {"track": str(track)}, "vehicles": {"ego": {"model": "formula_student"}}}
    env = make_env(scenario, actions={"steer": None, "speed": 3}, reward=lambda step: step.offset)
    env.reset(seed=0)
    *_, (_, offset, _, _, info) = drive(env, [0.1 * side])
    half_track = 0.6  # the inner rear wheel leaves last
    assert info["off_track"] and side * offset == pytest.approx(5 + 3 * side + half_track, abs=0.15)


def test_at_a_crossing_the_heading_picks_the_branch(tmp_path):
    turn = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    np.savetxt(path := tmp_path / "eight.csv", 60 * np.c_[np.sin(turn), np.sin(2 * turn) / 2])
    start = {"x": -0.3, "y": 0.3, "yaw": np.pi / 4}  # nearer to the other branch
    car = {"driver": {"path": str(path)}, "start": start, "sensors": {"gnss_pos": {"noise_std": 1}}}
    seen, _ = make_env({"vehicles": {"ego": car}}, observations=["line"]).reset(seed=0)
    ahead, left = seen[2:4]
    assert ahead > 6 and abs(left) < 3


def test_a_start_off_the_track_is_drawn_again():
    envs = make_vec_env("steady_circle", 20, randomize={f"{EGO}.start.y": (-100, 100)})
    envs.reset(seed=0)
    assert not envs.step(np.zeros((20, 2)))[2].any()


def test_what_an_episode_cannot_feel_is_named(caplog):
    late = {"type": "friction", "value": 0.2, "start_s": 70}
    unseen = {"type": "sensor_outage", "sensor": "gnss_pos"}
    felt = {"type": "sensor_outage", "sensor": "gnss_vel"}
    ranges = {"steer": (-24, 24), "throttle": (-1, 1), "brake": (0, 1)}
    make_env("f1tenth", overrides={"faults": [late, unseen, felt]}, actions=ranges)
    starts = ["faults.0 has", "faults.1 has", "actions: steer goes", "actions: throttle goes"]
    for message, start in zip(caplog.messages, starts, strict=True):
        assert message.startswith(f"warning: {start}")


def test_episodes_outlast_an_edit_of_the_scenario_and_a_change_of_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "car.yaml").write_text("vehicles: {ego: {start: {speed: 5}}}")
    env = make_env("car.yaml", overrides=None, randomize={"world.mu": (0.5, 1)})
    (tmp_path / "car.yaml").write_text("vehicles: {ego: {}}")
    monkeypatch.chdir(tmp_path.parent)
    assert env.reset(seed=0)[0][0] == 5


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_has_the_same_options_and_awaits_a_reset(duplicate):
    options = {"overrides": FEW_BEAMS, "randomize": RANDOM}
    for env in (make_env("f1tenth", **options), make_vec_env("f1tenth", 2, **options)):
        first, other = env.reset(seed=3), duplicate(env)
        with pytest.raises(InputError, match="reset"):
            other.step(other.action_space.sample())
        assert data_equivalence(other.reset(seed=3), first, exact=True)


def test_a_vector_takes_a_seed_or_none_for_each_and_steps_only_once_all_are_reset():
    envs = make_vec_env("f1tenth", 2, overrides=FEW_BEAMS)
    seen, _ = envs.reset(seed=[None, 4], options={"reset_mask": np.array([False, True])})
    assert seen[1].tolist() == make_env("f1tenth", overrides=FEW_BEAMS).reset(seed=4)[0].tolist()
    with pytest.raises(InputError, match="reset"):
        envs.step(np.zeros((2, 2)))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"actions": ["steer"]}, "longitudinal"),
        ({"actions": ["stear", "speed"]}, "did you mean 'steer'"),
        ({"actions": ["steer", "force"]}, "no usual range"),
        ({"actions": {"steer": (1, -1), "speed": 2}}, "low, high"),
        ({"observations": ["roll"]}, "not measured"),
        ({"observations": "scan"}, "must be a list"),
        ({"observations": {"scan", "vx"}}, "must be a list"),
        ({"actions": {"steer", "speed"}}, "must be a list"),
        ({"reward": "progress"}, "must be a function"),
        ({"randomize": ["world.mu"]}, "must be a mapping"),
        ({"random_start": "no"}, "True or False"),
        ({"overrides": {f"{EGO}.start.y": 1e3}}, "off the track"),
        ({"randomize": {f"{EGO}.model.body.width": (8, 9)}}, "overlaps"),
        ({"randomize": {f"{EGO}.sensors.gnss_pos.bias": (0, 1)}}, "from the sensor gnss_pos"),
        ({"randomize": {f"{EGO}.lidars.scan.x": (0, 1)}, "observations": ["vx"]}, "sensor scan"),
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


def test_an_assist_and_another_vehicles_function_act_in_an_episode(tmp_path):
    (tmp_path / "own.py").write_text(
        "def limit(car, top):\n    return {'speed': top}\n\n\n"
        "def flee(car):\n    return {'speed': 10, 'steer': 0}\n"
    )
    (tmp_path / "a.yaml").write_text(
        """
        duration_s: 8
        vehicles: {ego: {start: {speed: 5}}, ahead: {start: {x: 15, speed: 5}}}
        controllers:
          replaced: {command: no_such_program, vehicle: ego}
          limiter: {function: "own:limit", role: assist, vehicle: ego, params: {top: 5.0}}
          flee: {function: "own:flee", vehicle: ahead}
        """
    )
    top = {"controllers.limiter.params.top": {"choice": [4.0]}}
    env = make_env(tmp_path / "a.yaml", observations=["vx"], randomize=top)
    env.reset(seed=0)
    speed, _, crashed, timed_out, _ = drive(env, [0, 1])[-1]
    assert (crashed, timed_out) == (False, True)
    assert speed[0] == pytest.approx(4, abs=0.2)


def test_an_assist_that_is_a_node_is_refused_and_not_left_out():
    assist = {"abs": {"command": "abs_node", "role": "assist"}}
    with pytest.raises(InputError, match=r"controllers\.abs: is a ROS node"):
        make_env({"vehicles": {"ego": None}, "controllers": assist})
