"""The plant as a user's node meets it, in real time."""

import math
import re
import sys

import pytest
from helpers import one_car, write_scenario


def statuses(reports, name):
    return [status for report in reports for status in report.status if status.name == name]


def test_default_qos_readers_and_best_effort_commands_both_work_and_silence_is_explained(ros):
    from diagnostic_msgs.msg import DiagnosticArray
    from nav_msgs.msg import Odometry
    from rclpy.qos import qos_profile_sensor_data
    from sensor_msgs.msg import Imu, JointState, NavSatFix
    from std_msgs.msg import Float64

    stack = ros.up(one_car())
    odom, imu = (
        ros.collect(Odometry, "/ego/odom", 10),
        ros.collect(Imu, "/ego/imu", qos_profile_sensor_data),
    )
    fixes, joints = (
        ros.collect(NavSatFix, "/ego/gnss/fix"),
        ros.collect(JointState, "/ego/truth/actuators"),
    )
    reports = ros.collect(DiagnosticArray, "/diagnostics")
    timers = [
        ros.repeat(f"/ego/cmd/{name}", Float64(data=value), qos_profile_sensor_data)
        for name, value in (("throttle", 0.5), ("steer", 0.1))
    ]
    ros.until(
        lambda: (
            odom
            and imu
            and fixes
            and joints
            and statuses(reports, "ego/commands")
            and statuses(reports, "plant/timing")
            and odom[-1].twist.twist.linear.x > 1
            and odom[-1].twist.twist.angular.z > 0.02
        )
    )
    frames = (
        odom[-1].header.frame_id,
        odom[-1].child_frame_id,
        imu[-1].header.frame_id,
        fixes[-1].header.frame_id,
    )
    assert frames == ("map", "ego/base_link", "ego/imu_link", "ego/gnss_link")

    timers[0].cancel()
    ros.repeat("/ego/cmd/actuators", JointState(name=["throttle"], position=[math.nan]))
    ros.until(lambda: list(joints[-1].position) == [0.1, 0, 0.3])
    ros.until(
        lambda: all(
            words in statuses(reports, "ego/commands")[-1].message
            for words in ("brake on", "must be a finite number")
        )
    )
    assert {pair.key for pair in statuses(reports, "plant/timing")[-1].values} >= {
        "overruns",
        "lateness_p99_s",
    }
    assert stack.stop() == 0


def test_a_live_change_takes_effect_or_is_refused(ros):
    from sensor_msgs.msg import Imu, JointState

    stack = ros.up(one_car(), "--set", "vehicles.ego.driver={path: straight}")
    imu, joints = ros.collect(Imu, "/ego/imu"), ros.collect(JointState, "/ego/truth/actuators")
    ros.until(lambda: imu and joints)
    for given, number in ((200, 200), ("1e-3", 0.001), (1.0e3, 1000)):
        assert ros.set_parameter(
            "/plant", "vehicles.ego.sensors.imu_gyro.noise_std", given
        ).successful
        ros.until(
            lambda number=number: imu[-1].angular_velocity_covariance[0] == pytest.approx(number**2)
        )
    assert ros.set_parameter("/plant", "vehicles.ego.actuator.steer.out_min", 0.25).successful
    ros.until(lambda: joints[-1].position[0] >= 0.25)
    assert ros.set_parameter("/plant", "vehicles.ego.model.gains.vx.kp", 1.2).successful
    for node, name, value, words in (
        ("/plant", "vehicles.ego.actuator.steer.tau_s", math.nan, "tau_s: must be a finite number"),
        ("/plant", "vehicles.ego.model.gains.vx.kp", -1.0, "kp: must be at least 0"),
        ("/plant", "vehicles.ego.wheelbse", 2.0, "wheelbse"),
        ("/plant", "scenario", "demo", "cannot change while running"),
        ("/ego/driver", "scenario", "demo", "cannot change while running"),
    ):
        result = ros.set_parameter(node, name, value)
        assert not result.successful and words in result.reason
    assert stack.stop() == 0


def node(ros, executable, *parameters):
    arguments = [word for parameter in parameters for word in ("-p", parameter)]
    return ros.start(
        sys.executable, "-m", "vdsim_ros.ros.main", executable, "--ros-args", *arguments
    )


@pytest.mark.parametrize(
    ("parameter", "words"),
    [
        ("vehicles.ego.model.wheelbse:=2", "wheelbse: unknown key"),
        ("vehicles.ego.model.mass:=-1", "mass: must be at least"),
    ],
)
def test_a_bad_parameter_at_the_start_is_refused_by_name(ros, parameter, words):
    plant = node(ros, "plant", "scenario:=demo", parameter)
    assert plant.wait() == 2 and words in plant.log


def test_use_sim_time_without_a_clock_is_warned_of(ros):
    from rcl_interfaces.msg import Log
    from rclpy.qos import DurabilityPolicy, QoSProfile
    from sensor_msgs.msg import JointState

    logs = ros.collect(
        Log, "/rosout", QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    )
    sent = []
    ros.node.create_subscription(
        JointState,
        "/lockstep/ego/driver/done",
        lambda _, info: sent.append(info["source_timestamp"] / 1e9),
        QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL),
    )
    driver = node(ros, "driver", "scenario:=demo", "use_sim_time:=true")
    warning = ros.until(
        lambda: sent and next((log for log in logs if "nothing publishes /clock" in log.msg), None)
    )
    assert (
        warning.stamp.sec + warning.stamp.nanosec / 1e9 - sent[0] < 2
    )  # by the node's own stamps, from when it was up
    assert driver.stop() == 0


def test_pause_step_and_reset(ros):
    from nav_msgs.msg import Odometry
    from ros_stack import seconds
    from std_srvs.srv import SetBool, Trigger

    truth = ros.collect(Odometry, "/ego/truth/odom", 1000)
    stack = ros.up(one_car({"start": {"speed": 10}, "driver": {"path": "straight"}}))
    ros.until(lambda: truth and truth[-1].pose.pose.position.x > 5)
    assert not ros.call(Trigger, "/plant/step").success
    paused_at = float(ros.call(SetBool, "/plant/pause", data=True).message.split()[2])
    for service in ("step", "step", "reset"):
        count = round(paused_at * 100) + 1
        assert ros.call(Trigger, f"/plant/{service}").success
        ros.until(lambda count=count: round(seconds(truth[-1]) * 100) == count)
        paused_at += 0.01
    assert truth[-1].pose.pose.position.x == pytest.approx(0, abs=1e-9)
    ros.call(SetBool, "/plant/pause", data=False)
    ros.until(lambda: truth[-1].pose.pose.position.x > 5)
    stamps = list(map(seconds, truth))
    assert stamps == sorted(set(stamps)) and stack.stop() == 0


def test_two_stacks_share_one_file_with_distinct_topics_and_frames(ros):
    from nav_msgs.msg import Odometry

    path = write_scenario(ros.folder, one_car({"start": {"x": 12.5}}))
    stacks = [
        ros.up(path, "--namespace", "/car1"),
        ros.up(path, "--namespace", "team/car2", "--set", "ros.clock=false"),
    ]
    for prefix in ("car1", "team/car2"):
        odom = ros.until(ros.collect(Odometry, f"/{prefix}/ego/truth/odom").copy)[-1]
        assert (odom.header.frame_id, odom.child_frame_id, odom.pose.pose.position.x) == (
            "map",
            f"{prefix}/ego/base_link",
            12.5,
        )
    assert ros.publishers("/clock") == ["/car1/plant"]
    shared = {
        name
        for name, _ in ros.node.get_topic_names_and_types()
        if not name.startswith(("/car1/", "/team/car2/"))
    }
    assert shared <= {"/clock", "/tf", "/tf_static", "/diagnostics", "/rosout", "/parameter_events"}
    assert [stack.stop() for stack in stacks] == [0, 0]


def test_one_switch_turns_our_transforms_off():
    from helpers import Sim

    def links(**settings):
        sim = Sim(one_car(ros=settings), "/tf", "/tf_static")
        sim.drive(0.02)
        return {
            (t.parent, t.child)
            for values in sim.seen.values()
            for value in values
            for t in value.transforms
        }

    mounts = {("ego/base_link", "ego/imu_link"), ("ego/base_link", "ego/gnss_link")}
    chain = {("map", "ego/odom"), ("ego/odom", "ego/base_link")}
    parts = {link for link in links() if re.search("wheel|steer|center_of_mass", link[1])}
    assert len(parts) == 8 and links() - parts == mounts | chain
    assert links(tf=False) == mounts


def test_a_plain_twist_drives_the_car_by_a_setting(ros):
    from geometry_msgs.msg import Twist, Vector3
    from nav_msgs.msg import Odometry

    ros.up(one_car({"commands": {"stamped_twist": False}}))
    odom = ros.collect(Odometry, "/ego/odom")
    ros.repeat("/ego/cmd_vel", Twist(linear=Vector3(x=-2.0)))
    assert ros.until(lambda: odom and odom[-1].twist.twist.linear.x < -0.5)


def test_the_turret_scenario_runs_as_nodes_and_obeys_its_trigger(ros):
    from sensor_msgs.msg import JointState
    from std_msgs.msg import Bool

    ros.up("turret_demo", "--set", "vehicles.ego.turret.trigger=false")
    permits, shots = (
        ros.collect(Bool, "/ego/fire_control/permit"),
        ros.collect(JointState, "/ego/shots"),
    )
    ros.until(lambda: len(permits) > 50)
    assert not shots and not any(permit.data for permit in permits)
    ros.repeat("/ego/fire_control/trigger", Bool(data=True))
    ros.until(lambda: sum(shot.position[1] for shot in shots) >= 3)
