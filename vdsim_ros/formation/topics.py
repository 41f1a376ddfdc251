"""The topics of a formation."""

from vdsim_ros.core import values
from vdsim_ros.core.topics import MAP, Topic

RVIZ_GOAL = Topic("goal_pose", values.Pose, MAP, from_user=True)


def goal(name: str) -> Topic:
    """Replaces the goal and any waypoints. Only x and y count."""
    return Topic(f"formations/{name}/goal", values.Pose, MAP, from_user=True)


def shape(name: str) -> Topic:
    """The name of the shape to change to."""
    return Topic(f"formations/{name}/shape", values.Text, from_user=True)


def leader(name: str) -> Topic:
    return Topic(f"formations/{name}/leader", values.Odometry, MAP, f"formations/{name}/leader")


def slots(name: str) -> Topic:
    """Where each member should be, in the order of `members`."""
    return Topic(f"formations/{name}/slots", values.Poses, MAP)


def progress(name: str) -> Topic:
    """`arrived` and `blocked`, each 0 or 1, and other figures."""
    return Topic(f"formations/{name}/progress", values.Joints)


def left_out(member: str) -> str:
    """The field that `progress` has while this member is left out."""
    return f"{member}_left_out"
