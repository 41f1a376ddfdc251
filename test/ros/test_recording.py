"""What the recorder adds to a stack must change nothing for the other nodes."""

import json
import os
import random
import sys

import pytest
from helpers import one_car, vdsim
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from vdsim_ros.bags.reader import Bag
from vdsim_ros.messages.libraries import ros_class
from vdsim_ros.ros.recorder.losses import LossCounter

# The recorder gets what Humble's rclpy gives: no numbers. And the middleware drops some messages.
LOSSY = """
import sys
if "__node:=recorder" in sys.orig_argv:
    from vdsim_ros.ros import endpoints
    take_all, taken = endpoints.take_all, []

    def take_some(subscription, raw):
        for message, info in take_all(subscription, raw=raw):
            if subscription.topic_name == "/ego/imu":
                taken.append(message)
                if len(taken) in {dropped}:
                    continue
            yield message, dict(source_timestamp=info["source_timestamp"])

    endpoints.take_all = take_some
"""


def lost(*publishers):
    """Interleave the numbers of several publishers at random."""
    counter, order, waiting = LossCounter(), random.Random(1), [list(p)[::-1] for p in publishers]
    for sent in range(sum(map(len, waiting))):
        counter.add(order.choice([queue for queue in waiting if queue]).pop(), sent * 10**7)
    return counter.lost


def test_losses_are_counted_for_each_publisher():
    assert lost(range(1, 900), range(5000, 5900), range(40, 300)) == 0
    assert lost([*range(1, 50), *range(57, 900)], [*range(5000, 5100), *range(5102, 5900)]) == 9


@pytest.mark.parametrize("flags", [[], ["--lockstep"]])
def test_losses_are_counted_where_messages_have_no_numbers(ros, flags):
    """A run of 1 s has 101 messages, so the first and the last are among the lost."""
    (ros.folder / "sitecustomize.py").write_text(LOSSY.format(dropped=(1, 40, 41, 101)))
    search = [str(ros.folder), ros.environment.get("PYTHONPATH", "")]
    ros.environment["PYTHONPATH"] = os.pathsep.join(filter(None, search))
    (ros.folder / "still.csv").write_text("t,steer\n0,0\n")
    car = {"driver": {"commands": "still.csv"}, "commands": {"longitudinal_timeout_s": 3}}
    stack = ros.up(one_car(car, duration_s=1), "--record", "bag", *flags)
    assert stack.wait() == 1
    assert "4 messages never reached the recorder" in stack.result["error"]


def test_a_recorder_that_joins_late_has_lost_nothing(ros):
    from sensor_msgs.msg import Imu

    heard = ros.collect(Imu, "/ego/imu")
    stack = ros.up(one_car())
    ros.until(lambda: len(heard) > 50)
    late = ros.up(one_car(), "--only", "recorder", "--record", "bag")
    ros.until(lambda: ros.node.count_subscribers("/ego/imu") > 1)
    heard.clear()
    ros.until(lambda: len(heard) > 200)
    assert stack.stop() == 0
    assert late.stop() == 0, late.output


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


@pytest.mark.parametrize("ours", [True, False], ids=["started by the run", "started by the user"])
def test_a_recorder_that_waits_for_the_clock_gets_the_first_tick(ros, ours):
    """`ros2 bag record --use-sim-time` subscribes to nothing until /clock has passed zero."""
    from ros_stack import seconds
    from rosgraph_msgs.msg import Clock

    clock = ros.collect(Clock, "/clock")
    recorder, truth = ros.add_node("rosbag2_recorder"), []
    parameters = ["-p", "scenario:=step_steer", "-p", "wait_for:=[rosbag2_recorder]"]
    alone = (sys.executable, "-m", "vdsim_ros.ros.main", "plant", "--ros-args", *parameters)
    if (
        not ours
    ):  # the plant looks for a process with these words, before the graph tells of its node
        ros.start(sys.executable, "-c", "import signal; signal.pause()", "ros2", "bag", "record")
    plant = ros.start(*alone) if ours else ros.up("step_steer", "--set=ros.real_time_factor=0.3")
    ros.until(lambda: clock and (clock[-1].clock.sec or clock[-1].clock.nanosec))

    def subscribe_to_new_topics():
        for name, (kind, *_) in ros.node.get_topic_names_and_types():
            if name not in [subscription.topic_name for subscription in recorder.subscriptions]:
                keep = truth.append if name == "/ego/truth/odom" else lambda _: None
                recorder.create_subscription(ros_class(kind), name, keep, 1000)
        return truth

    assert seconds(ros.until(subscribe_to_new_topics)[0]) == 0
    plant.stop()


def test_the_users_own_topics_are_recorded_with_their_definitions_if_they_are_listed(ros):
    from shape_msgs.msg import SolidPrimitive

    listed = {"record": ["/shape", "never"]}
    ros.repeat("/shape", SolidPrimitive(type=2, dimensions=[1.5]))
    ros.repeat("/unlisted", SolidPrimitive())
    stack = ros.up(one_car(duration_s=6, ros=listed), "--record", "bag")  # discovery can take 3 s
    ros.until(lambda: stack.process.poll() is not None)
    assert stack.wait() == 0 and "ros.record: nobody published /never" in stack.log
    bag = Bag(ros.folder / "bag")
    found = {channel.name: (channel, data) for channel, _, data in bag.messages()}
    channel, data = found["/shape"]
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(channel.definition, channel.type))
    assert list(store.deserialize_cdr(data, channel.type).dimensions) == [1.5]
    assert "float64[<=3] dimensions" in channel.definition and "/unlisted" not in found
