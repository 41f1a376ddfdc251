"""The topics of a formation."""

from vdsim_ros.core import values
from vdsim_ros.core.topics import MAP, Topic


def slots(name: str) -> Topic:
    """Where each member should be, in the order of `members`."""
    return Topic(f"formations/{name}/slots", values.Poses, MAP)


def progress(name: str) -> Topic:
    """`arrived` and `blocked`, each 0 or 1, and other figures."""
    return Topic(f"formations/{name}/progress", values.Joints)
