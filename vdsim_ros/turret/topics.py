"""The topics of turrets, fire control and targets."""

from vdsim_ros.core import values
from vdsim_ros.core.topics import MAP, Topic, base_link


def target(name: str) -> Topic:
    return Topic(f"targets/{name}/odom", values.Odometry, MAP, f"targets/{name}")


def chosen_target(vehicle: str) -> Topic:
    """The simulated target of a turret, for as long as that is not the scenario's own choice."""
    return Topic(f"{vehicle}/turret/target", values.Odometry, MAP)


def wind(vehicle: str) -> Topic:
    """The velocity of the air past the hull, in the hull's axes."""
    return Topic(f"{vehicle}/wind", values.Vector, base_link(vehicle))


def barrel(vehicle: str) -> Topic:
    """The muzzle's place and the barrel's attitude, from the estimate and the encoders."""
    return Topic(f"{vehicle}/turret/pose", values.Pose, MAP)


def switch(vehicle: str, name: str) -> Topic:
    """`trigger`, `unlock` or `permit`."""
    return Topic(f"{vehicle}/fire_control/{name}", values.Flag, from_user=name != "permit")
