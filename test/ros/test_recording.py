"""What the recorder adds to a stack must change nothing for the other nodes."""

import json
import random
import sys

from helpers import one_car, vdsim

from vdsim_ros.messages.libraries import ros_class
from vdsim_ros.ros.recorder.losses import LossCounter


def lost(*publishers):
    """Interleave the numbers of several publishers at random."""
    counter, order, waiting = LossCounter(), random.Random(1), [list(p)[::-1] for p in publishers]
    for sent in range(sum(map(len, waiting))):
        counter.add(order.choice([queue for queue in waiting if queue]).pop(), sent * 10**7)
    return counter.lost


def test_losses_are_counted_for_each_publisher():
    assert lost(range(1, 900), range(5000, 5900), range(40, 300)) == 0
    assert lost([*range(1, 50), *range(57, 900)], [*range(5000, 5100), *range(5102, 5900)]) == 9


def test_a_second_publisher_on_a_recorded_topic_is_no_loss(ros):
    from sensor_msgs.msg import Imu

    heard = ros.collect(Imu, "/ego/imu")
    stack = ros.up(one_car(), "--record", "bag")
    ros.until(lambda: len(heard) > 100)
    ros.repeat("/ego/imu", Imu())
    ros.until(lambda: sum(not message.header.frame_id for message in heard) > 50)
    assert stack.stop() == 0, stack.output


def test_a_one_shot_request_reaches_its_node_and_the_bag(ros):
    """A one-shot publisher sends at its first match, so the planner must be the only subscriber."""
    from geometry_msgs.msg import PoseStamped
    from nav_msgs.msg import Odometry

    formations = {"main": {"members": ["ego"], "goal": {"x": 200, "y": 0}}}
    slow = {"commands": {"longitudinal_timeout_s": 3}}
    truth = ros.collect(Odometry, "/ego/truth/odom")
    stack = ros.up(one_car(slow, formations=formations), "--record", "bag")
    ros.until(lambda: len(truth) > 10)
    publisher, goal = (
        ros.node.create_publisher(PoseStamped, "/formations/main/goal", 1),
        PoseStamped(),
    )
    goal.pose.position.x, goal.pose.position.y = 30.0, 100.0
    ros.until(publisher.get_subscription_count)
    publisher.publish(goal)
    ros.until(lambda: truth[-1].pose.pose.position.y > 0.3)
    listeners = ros.node.get_subscriptions_info_by_topic("/formations/main/goal")
    assert {info.node_name for info in listeners} == {"formation"}
    assert stack.stop() == 0
    topics = json.loads(vdsim("info", ros.folder / "bag", "--json").stdout)["topics"]
    assert [t["messages"] for t in topics if t["name"] == "/formations/main/goal"] == [1]


def test_a_recorder_that_waits_for_the_clock_gets_the_first_tick(ros):
    """`ros2 bag record --use-sim-time` subscribes to nothing until /clock has passed zero."""
    from ros_stack import seconds
    from rosgraph_msgs.msg import Clock

    clock = ros.collect(Clock, "/clock")
    parameters = ["-p", "scenario:=step_steer", "-p", "wait_for:=[rosbag2_recorder]"]
    plant = ros.start(
        sys.executable, "-m", "vdsim_ros.ros.main", "plant", "--ros-args", *parameters
    )
    ros.until(lambda: clock and (clock[-1].clock.sec or clock[-1].clock.nanosec))
    recorder, truth = ros.add_node("rosbag2_recorder"), []

    def subscribe_to_new_topics():
        for name, (kind, *_) in ros.node.get_topic_names_and_types():
            if name not in [subscription.topic_name for subscription in recorder.subscriptions]:
                keep = truth.append if name == "/ego/truth/odom" else lambda _: None
                recorder.create_subscription(ros_class(kind), name, keep, 1000)
        return truth

    assert seconds(ros.until(subscribe_to_new_topics)[0]) == 0
    assert plant.stop() == 0
