"""The users' own topics that `ros.record` lists. Each is recorded from when it is first published."""

from collections.abc import Iterable, Iterator

from vdsim_ros.bags.writer import BagWriter
from vdsim_ros.core.errors import RunError
from vdsim_ros.messages.libraries import installed_definition, ros_class
from vdsim_ros.ros.endpoints import Endpoints, quality
from vdsim_ros.ros.users_topics import offer_of


class ExtraTopics:
    """`awaited` has the full names of those that nobody has published yet."""

    def __init__(self, endpoints: Endpoints, writer: BagWriter, names: Iterable[str]) -> None:
        self._endpoints, self._writer, self.awaited = endpoints, writer, list(dict.fromkeys(names))

    def find(self, depth: int) -> Iterator[str]:
        """Subscribe to those that have appeared. Their messages arrive under their full names."""
        for name in list(self.awaited):
            if offer := offer_of(self._endpoints.node, name):
                self.awaited.remove(name)
                if (kind := ros_class(offer.type_name)) is None:
                    raise RunError(
                        f"ros.record: {name} has the type {offer.type_name}, which is in no "
                        "installed package's `msg` folder"
                    )
                text = installed_definition(offer.type_name)
                self._writer.add_topic(
                    name, offer.type_name, latched=offer.latched, definition=text
                )
                qos = quality(reliable=offer.reliable, latched=offer.latched, depth=depth)
                self._endpoints.subscribe_to_bytes(name, kind, qos)
                yield name
