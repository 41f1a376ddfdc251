"""Read a bag with the rosbags library alone, as a user would."""

from collections import defaultdict

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore


def trajectories(bag):
    """Every vehicle's true poses, and every shot, with their log times."""
    found = defaultdict(list)
    with AnyReader([bag], default_typestore=get_typestore(Stores.ROS2_JAZZY)) as reader:
        wanted = [c for c in reader.connections if c.topic.endswith(("/truth/odom", "/shots"))]
        for connection, time, data in reader.messages(wanted):
            message = reader.deserialize(data, connection.msgtype)
            if connection.topic.endswith("/shots"):
                found[connection.topic].append((time, *message.position))
            else:
                place, turn = message.pose.pose.position, message.pose.pose.orientation
                found[connection.topic].append(
                    (time, place.x, place.y, place.z, turn.z, message.twist.twist.linear.x)
                )
    return dict(found)
