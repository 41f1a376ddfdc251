"""Vehicles with no steered axle, through each way of driving them."""

import logging
import math
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import Sim, failures, one_car

import vdsim_ros as vdsim
from vdsim_ros import CmdL1, CmdL3, CmdL4, CmdL5, CmdL6, CmdL7, CmdL8, make_sim_session
from vdsim_ros.core.errors import InputError, SettingError
from vdsim_ros.core.values import Drive, Joints, Twist
from vdsim_ros.plant.joint_commands import JointCommands
from vdsim_ros.plant.urdf import make_urdf
from vdsim_ros.vehicle.layout import Layout
from vdsim_ros.view.live.driving import Hand
from vdsim_ros.view.page import write_report

ROBOTS = ["diff_drive", "skid_rover"]
both = pytest.mark.parametrize("robot", ROBOTS)
SKID = 1 + (0.24 / 0.48) ** 2  # of a rectangle of tyres that grip alike in all directions


def after(command, ticks=200, robot="diff_drive", **options):
    session = make_sim_session(robot, **options)
    session.set_input(command)
    session.tick(ticks)
    return session


@both
def test_the_handbrake_stops_it(robot):
    assert after(CmdL4(throttle=0.3, handbrake=1), robot=robot).state().x == 0


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize(("height", "tips"), [(0.06, False), (0.6, True)])
def test_a_robot_tips_over_its_casters_and_not_when_the_others_lift(way, height, tips):
    robot = make_sim_session({"base": "diff_drive", "com_height": height}, world={"grade": way / 4})
    robot.set_input(CmdL6(speed=way))
    assert any(robot.tick() or robot.status().tipped for _ in range(100)) == tips


def square(folder):
    path = folder / "square.csv"
    path.write_text("x,y\n0,0\n1,0\n2,0\n3,0\n3,1\n3,2\n3,3\n2,3\n1,3\n")
    return {"path": str(path), "speed": 0.5, "closed": False}


@pytest.mark.parametrize("level", ["L2", "L3"])
@pytest.mark.parametrize(
    ("speed", "turn"), [(0.2, 0.5), (0, 1), (0, -0.05), (0.02, 0.05), (-0.3, 0.4), (0.5, 1e-9)]
)
def test_diff_drive_follows_its_closed_form_within_one_percent(level, speed, turn):
    robot = after(CmdL6(speed, yaw_rate=turn), 100, level=level)
    start = robot.state()
    robot.tick(300)
    end, angle = robot.state(), 3 * turn
    moved = complex(end.x - start.x, end.y - start.y) * np.exp(-1j * start.yaw)
    assert moved == pytest.approx(
        speed * (np.exp(1j * angle) - 1) / (1j * turn), rel=0.01, abs=1e-6
    )
    assert math.remainder(end.yaw - start.yaw, math.tau) == pytest.approx(angle, rel=0.01, abs=1e-6)
    spins = [wheel.spin for wheel in robot.wheels()[2:4]]
    assert spins == pytest.approx(
        [(speed + side * turn * 0.1435) / 0.033 for side in (-1, 1)], 1e-3
    )


def test_diff_drive_fits_in_the_radius_of_nav2s_stock_robot():
    layout = Layout(vdsim.load_vehicle("diff_drive"))
    assert math.hypot(abs(layout.body_center) + layout.length / 2, layout.width / 2) < 0.22


@pytest.mark.parametrize("case", [(0, 1, 1), (0.5, 0.5, 1), (1, 2, 0.4)])
def test_skid_rovers_yaw_rate_is_within_fifteen_percent_of_mujocos(case):
    pytest.importorskip("mujoco")
    from validation import skid_steering

    assert skid_steering.ours(*case) == pytest.approx(skid_steering.theirs(*case), rel=0.15)


def test_skidding_slows_a_turn_unless_the_track_is_scaled_or_a_curvature_is_asked():
    spin = CmdL6(0, yaw_rate=1)
    assert after(spin, robot="skid_rover").state().yaw_rate == pytest.approx(1 / SKID, rel=0.01)
    scaled = {"base": "skid_rover", "sides": {"track_scale": SKID}}
    assert after(spin, robot=scaled).state().yaw_rate == pytest.approx(1, rel=0.01)
    assert after(CmdL7(0.5, 1), robot="skid_rover").state().yaw_rate == pytest.approx(0.5, rel=0.02)


def test_casters_behind_alone_put_base_link_on_the_driven_axle():
    axles = {"front": None, "drive": {"x": 0.03}, "rear": {"x": -0.12}}
    state = after(CmdL6(0, yaw_rate=1), robot={"base": "diff_drive", "axles": axles}).state()
    assert math.hypot(state.x, state.y) < 2e-3 and state.yaw_rate == pytest.approx(1, rel=0.01)


@both
def test_too_much_speed_keeps_the_curve_and_a_stop_holds_on_a_slope(robot):
    session = after(CmdL7(50, 0.2), 300, robot)
    state = session.state()
    assert state.vx < 2.5 and state.yaw_rate / state.vx == pytest.approx(0.2, rel=0.05)
    session = after(CmdL6(0), 200, robot, world={"grade": 0.15})
    place = session.state()[1:4]
    session.tick(300)
    assert session.state()[1:4] == place and abs(place[0]) < 0.01


@both
def test_acceleration_pedals_paths_and_wheel_torques_drive_it(robot):
    assert after(CmdL5(0.3), 200, robot).state().vx == pytest.approx(0.6, rel=0.02)
    top = Layout(vdsim.load_vehicle(robot)).top_speed
    assert after(CmdL4(0.5, gear=-1), 200, robot).state().vx == pytest.approx(-top / 2, rel=0.01)
    end = after(CmdL8(0.5, [(0, 0), (2, 0), (2, 2)]), 1500, robot).state()
    assert math.dist((end.x, end.y), (2, 2)) < 0.3 and end.vx == 0
    torques = [0, 0, -0.02, 0.02, 0, 0] if robot == "diff_drive" else [-4, 4, -4, 4]
    assert after(CmdL1(torques), 50, robot).state().yaw_rate > 0.5


def test_a_turn_on_the_spot_demands_the_throttle_that_it_realises(tmp_path):
    steps = [{"command": {"ego": {"speed": 0, "yaw_rate": 1}}}]
    scenario = one_car({"model": "diff_drive"}, steps=steps, duration_s=0.5)
    vdsim.run_scenario(scenario, record=tmp_path / "bag")
    charts = write_report(tmp_path / "bag", tmp_path / "page.html")["drawing"]["charts"]
    (lines,) = (chart["lines"] for chart in charts if chart["title"] == "Throttle")
    assert [line["v"][-1] for line in lines] == pytest.approx([0.287 / 2 / 1.045] * 2)


def test_each_sides_speed_passes_the_network_and_its_own_chain():
    lagging = {"actuator": {"throttle": {"dead_time_s": 0.1}}, "network": {"delay_s": 0.1}}
    robot = after(CmdL6(0, yaw_rate=1), 20, **lagging)
    assert robot.state().yaw == 0
    robot.tick(50)
    assert robot.state().yaw_rate == pytest.approx(1, rel=0.01)
    robot = after(CmdL1([0, 0, -0.02, 0.02, 0, 0]), 20, **lagging)
    assert robot.state().yaw == 0 and (robot.tick(20) or robot.state().yaw > 0)
    weak = {"type": "actuator_gain", "channel": "throttle", "wheel": "drive_left", "value": 0.5}
    state = after(CmdL6(0.4), faults=[weak]).state()
    assert (state.vx, state.yaw_rate) == pytest.approx((0.3, 0.2 / 0.287), rel=0.01)


@pytest.mark.parametrize(
    ("limits", "forward", "backward"),
    [
        ({"out_max": 0.3}, 0.3, 0.3),
        ({"out_min": 0, "out_max": 0.3}, 0.3, 0.3),
        ({"out_min": 0, "out_max": 0.3, "wheels": {"drive_left": {"tau_s": 0.01}}}, 0.3, 0.3),
        ({"out_min": -0.2}, 0.5, 0.2),
    ],
)
def test_the_throttles_limits_hold_in_both_directions(limits, forward, backward):
    top = Layout(vdsim.load_vehicle("diff_drive")).top_speed
    speeds = [after(CmdL6(v * top), actuator={"throttle": limits}).state().vx for v in (0.5, -0.5)]
    assert speeds == pytest.approx([forward * top, -backward * top], rel=0.01)


@both
def test_a_rolling_start_keeps_its_speed_until_the_first_command_arrives(robot):
    session = make_sim_session(robot, network={"delay_s": 0.2})
    session.reset({"vx": 0.5})
    session.set_input(CmdL6(0.5))
    session.tick(15)
    assert session.state().vx == pytest.approx(0.5, rel=0.01)


@both
@pytest.mark.parametrize("level", ["L2", "L3"])
def test_wild_driving_stays_finite_and_mirrors(robot, level):
    ends = []
    for sign in (1, -1):
        random = np.random.default_rng(1)
        world = {"grade": 0.1, "bank": 0.05 * sign, "mu": 0.3}
        session = make_sim_session(robot, level=level, world=world)
        session.reset([0, 0, 0.3 * sign, 0.5, 0.2 * sign, sign])
        for speed, turn in random.uniform(-3, 3, (20, 2)):
            session.set_input(CmdL6(speed, yaw_rate=sign * turn))
            session.tick(30)
        state = session.state()
        ends.append([state.x, state.vx, sign * state.y, sign * state.yaw_rate])
    assert ends[0] == pytest.approx(ends[1], abs=1e-4) and np.abs(ends).max() < 10


@both
def test_a_snapshot_goes_on_to_the_bit(robot, tmp_path):
    options = {"actuator": {"throttle": {"tau_s": 0.1, "dead_time_s": 0.05}}}
    first, second = (
        after(CmdL6(0.5, yaw_rate=1), 12, robot, **options),
        make_sim_session(robot, **options),
    )
    first.snapshot().save(tmp_path / "s.npz")
    second.restore(vdsim.Snapshot.load(tmp_path / "s.npz"))
    assert (first.tick(50), first.state()) == (second.tick(50), second.state())


@pytest.mark.parametrize("delay_s", [0, 0.02])
@pytest.mark.parametrize(("robot", "overrated"), [("diff_drive", 1), ("skid_rover", SKID)])
def test_cmd_vel_turns_it_on_the_spot_and_wheel_odometry_misses_the_skid(robot, overrated, delay_s):
    entry = {"model": robot, "interface": "nav2", "sensors": {"wheel_speed": {"delay_s": delay_s}}}
    sim = Sim(one_car(entry), "ego/wheel/odom", "ego/joint_states")
    for _ in range(200):
        sim.plant.receive("ego/cmd_vel", Twist(sim.plant.now, 0.0, 0.8))
        true = sim.drive(0.01)
    odometry = sim.seen["ego/wheel/odom"][-1]
    assert odometry.yaw_rate == pytest.approx(0.8, rel=1e-3)
    assert odometry.yaw / true.yaw == pytest.approx(overrated, rel=0.03)
    joints = ElementTree.fromstring(make_urdf(sim.plant.setup.vehicles["ego"])).iter("joint")
    moving = {joint.get("name") for joint in joints if joint.get("type") != "fixed"}
    assert moving == set(sim.seen["ego/joint_states"][-1].names) and "steer" not in moving
    assert sim.drive(1.5).yaw_rate == 0  # the command has timed out


def test_the_wheels_get_the_velocities_that_ros2_control_asks_for():
    joints = JointCommands(Layout(vdsim.load_vehicle("diff_drive")), {})
    given = Joints(0, ["drive_left_wheel", "drive_right_wheel"], (), [-3.0, 8.0])
    robot = after(CmdL6(**joints.translate(given, 0.0).positions()))
    assert [wheel.spin for wheel in robot.wheels()[2:4]] == pytest.approx([-3, 8], rel=1e-3)
    for names, words in ((["drive_left_wheel"], "each side"), (["rear_left_wheel"], "is a caster")):
        with pytest.raises(InputError, match=words):
            joints.translate(Joints(0, names, (), [1.0]), 0.0)


@both
def test_the_driver_takes_it_round_sharp_corners_to_the_end(robot, tmp_path):
    checks = [{"type": "path_error", "max": 0.25}, {"type": "arrival"}]
    result = vdsim.run_scenario(
        one_car({"model": robot, "driver": square(tmp_path)}, checks=checks)
    )
    assert result.passed, failures(result)


@pytest.mark.parametrize(
    ("robot", "spacing", "speed"),
    [("diff_drive", 1, 0.4), ("diff_drive", 1, 8), ("skid_rover", 2, 1)],
)
def test_a_formation_of_them_passes_an_obstacle_and_arrives(robot, spacing, speed):
    starts = {"a": (0, 0), "b": (-0.87, 0.5), "c": (-0.87, -0.5)}
    team = {"members": list(starts), "spacing": spacing, "speed": speed}
    result = vdsim.run_scenario(
        {
            "world": {"obstacles": [{"x": 5 * spacing, "y": 0.1, "radius": 0.5 * spacing}]},
            "vehicles": {
                name: {"model": robot, "start": {"x": x * spacing, "y": y * spacing}}
                for name, (x, y) in starts.items()
            },
            "formations": {"main": team | {"goal": {"x": 11 * spacing, "y": 0}}},
        }
    )
    assert result.passed and "arrival" in [check.type for check in result.checks], failures(result)


def test_it_skips_no_row_of_its_path_when_it_starts_facing_away(tmp_path):
    (path := tmp_path / "rows.csv").write_text("x,y\n0,0\n4,0\n4,.1\n0,.1\n0,.4\n1,.4\n")
    driver = {"path": str(path), "speed": 0.5, "closed": False}
    ego = {"model": "diff_drive", "start": {"yaw": 3.14}, "driver": driver}
    result = vdsim.run_scenario(one_car(ego))
    assert result.passed and result.checks[0].value > 9.4 / 0.5


@pytest.mark.parametrize("seed", [0, 3, 5])
def test_it_finishes_its_lap_though_the_receivers_noise_exceeds_its_look_ahead(tmp_path, seed):
    (path := tmp_path / "lap.csv").write_text("x,y\n0,0\n2,0\n2,2\n0,2\n0,0\n")
    ego = {"model": "diff_drive", "sensors": "sensors.standard", "driver": {"path": str(path)}}
    assert vdsim.run_scenario(one_car(ego), seed=seed).passed


@pytest.mark.parametrize(
    "command", ["C,{speed},{yaw_rate}", "C,{drive_left_wheel},{drive_right_wheel}"]
)
def test_a_described_board_drives_it_by_a_twist_or_by_its_wheels(tmp_path, command):
    line = (
        "S,{speed:.3f},{heading:.3f},{target_speed:.3f},{target_heading:.3f},{drive_left_wheel:.2f}"
    )
    board = {
        "protocol": "text",
        "mode": "controller",
        "send": {"state": {"line": line, "period_s": 0.02}},
        "receive": {"command": {"line": command, "reply_to": "state"}},
    }
    entry = {"model": "diff_drive", "driver": square(tmp_path), "hardware": board}
    result = vdsim.run_scenario(
        one_car(entry, checks=[{"type": "path_error", "max": 0.3}, {"type": "arrival"}])
    )
    assert result.passed, failures(result)
    board["receive"]["command"]["line"] = "C,{speed},{steer}"
    with pytest.raises(SettingError, match="`steer` has no meaning for a vehicle with no steered"):
        vdsim.run_scenario(one_car(entry))
    board["receive"]["command"]["line"], board["send"]["state"]["line"] = command, "S,{steer}"
    with pytest.raises(SettingError, match="'steer' is not a signal that can go here"):
        vdsim.run_scenario(one_car(entry))


def test_the_pad_turns_it_on_the_spot_and_letting_go_stops_it():
    sim = Sim(one_car({"model": "skid_rover"}))
    hand = Hand(sim.plant.setup.vehicles["ego"], lambda t, value: sim.plant.receive(t.name, value))
    rates = []
    for tick in range(130):
        hand.hold("tab", 0, 1, 2) if tick < 100 else hand.let_go()
        hand.command(sim.plant.now, sim.truth().vx)
        rates.append(sim.drive(0.01).yaw_rate)
    assert rates[99] == pytest.approx(1.5, rel=0.02) and rates[-1] == 0


def test_an_environment_acts_by_yaw_rate_and_speed(tmp_path):
    pytest.importorskip("gymnasium")
    scenario = one_car({"model": "diff_drive", "driver": square(tmp_path)})
    env = vdsim.make_env(scenario)
    env.reset(seed=0)
    seen = [env.step(np.array([0.5, -1.0]))[0] for _ in range(15)][-1]
    assert seen[-2:] == pytest.approx([0, 1], abs=0.02)
    with pytest.raises(InputError, match="`steer` has no meaning"):
        vdsim.make_env(scenario, actions=["steer", "speed"])
    with pytest.raises(InputError, match="'steer' is not measured"):
        vdsim.make_env(scenario, observations=["steer"]).reset(seed=0)


@pytest.mark.parametrize(
    ("entry", "top", "words"),
    [
        ({"level": "L1"}, {}, "needs level L2 or L3"),
        ({"actuator": {"throttle": {"out_min": 0.1}}}, {}, "throttle.out_min: must allow 0"),
        ({"hardware": {}}, {}, "hardware.channels: 'steer' has no meaning"),
        ({"hardware": {"mode": "controller"}}, {}, "hardware.protocol: sends `steer`"),
        ({}, {"faults": [{"type": "actuator_stuck", "channel": "steer"}]}, "faults.0.channel"),
        ({}, {"steps": [{"command": {"ego": {"steer": 0.1}}}]}, "`steer` has no meaning"),
        (
            {"model": {"base": "diff_drive", "motors": {"drive_left": None}}},
            {},
            "each need a motor",
        ),
        (
            {"model": {"base": "cart", "axles": {"front": {"steered": False}}}},
            {},
            "or else `motors` for single",
        ),
        (
            {"model": {"base": "cart", "axles": {"rear": {"caster": True}}}},
            {},
            "rear.caster: needs a vehicle with no",
        ),
    ],
)
def test_a_scenario_that_has_no_meaning_is_refused_by_name(entry, top, words):
    with pytest.raises(SettingError, match=words):
        vdsim.run_scenario(one_car({"model": "diff_drive"} | entry, duration_s=1, **top))


def test_a_command_that_has_no_meaning_is_refused_by_name():
    fleet = vdsim.make_vec_session(["generic_sedan", "diff_drive"])
    for command, name in ((CmdL6(1, steer=0.1), "steer"), (CmdL3(5), "force")):
        with pytest.raises(InputError, match=f"`{name}` has no meaning"):
            fleet.set_input(command)
    with pytest.raises(InputError, match="`steer` has no meaning"):
        fleet.set_input_array(["steer", "speed"], [[0, 1], [-0.1, 1]])
    fleet.tick(20)
    assert not fleet.state_array(["vx"]).any()
    with pytest.raises(InputError, match="no steered axle"):
        vdsim.VDSimPlant("skid_rover")
    sim = Sim(one_car({"model": "diff_drive"}))
    sim.plant.receive("ego/cmd/drive", Drive(0, 0.2, 1.0))
    assert "cmd/drive: `steer` has no meaning" in sim.plant.vehicles["ego"].arbiter.last_refusal


@pytest.mark.parametrize(("model", "cannot"), [("generic_sedan", True), ("diff_drive", False)])
def test_a_car_that_is_asked_to_turn_at_zero_speed_says_that_it_cannot(model, cannot, caplog):
    words = "asked to turn at zero speed"
    with caplog.at_level(logging.WARNING):
        sim = Sim(one_car({"model": model}))
        sim.drive(0.1, speed=0, yaw_rate=1)
        make_sim_session(model).set_input(CmdL6(0, yaw_rate=1))
        vdsim.make_vec_session(model).set_input_array(["speed", "yaw_rate"], [[0, 1]])
    assert (words in sim.plant.vehicles["ego"].status(sim.plant.now).message) == cannot
    assert caplog.text.count(words) == 3 * cannot
