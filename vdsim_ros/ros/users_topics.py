"""Topics of the users' own nodes, whose type and quality are known only once they are published."""

import importlib
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from vdsim_ros.core.errors import SettingError


class Offer(NamedTuple):
    """It is `reliable`, or `latched`, if every publisher is."""

    type_name: str
    reliable: bool
    latched: bool


def offer_of(node: Node, topic: str) -> Offer | None:
    if not (senders := node.get_publishers_info_by_topic(topic)):
        return None
    qualities = [sender.qos_profile for sender in senders]
    return Offer(
        senders[0].topic_type,
        all(one.reliability == ReliabilityPolicy.RELIABLE for one in qualities),
        all(one.durability == DurabilityPolicy.TRANSIENT_LOCAL for one in qualities),
    )


def interface_of(name: str) -> Any:
    """The class of a message or a service, by a name such as `std_srvs/srv/Trigger`."""
    package, folder, kind = name.split("/")
    try:
        return getattr(importlib.import_module(f"{package}.{folder}"), kind)
    except (ImportError, AttributeError):
        raise SettingError("type", "is not installed", name) from None
