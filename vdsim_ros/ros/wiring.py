"""Who publishes and who reads each topic of a stack. Every node works this out alike."""

from collections import defaultdict

from vdsim_ros.core import topics, values
from vdsim_ros.core.errors import SettingError, in_file
from vdsim_ros.core.part import Part
from vdsim_ros.core.topics import Topic
from vdsim_ros.plant.inputs import plant_inputs
from vdsim_ros.ros.options import StackOptions
from vdsim_ros.run.parts import make_parts
from vdsim_ros.scenario.settings import ControllerParams
from vdsim_ros.scenario.setup import Setup

PLANT, MONITOR, RECORDER = "plant", "monitor", "recorder"


def done_topic(node: str) -> Topic:
    """Says that a node is ready, and in lockstep that it has finished the stamped tick.

    Its positions count all the messages that the node has sent on each named topic, so a reader
    knows when it has everything, in whatever order the topics arrive.
    """
    return Topic(f"lockstep/{node}/done", values.Joints, latched=True)


class Wiring:
    """`parts` are in stepping order, with the monitor last."""

    def __init__(self, setup: Setup, options: StackOptions) -> None:
        self.setup, self.options = setup, options
        parts, self.monitor = make_parts(
            setup, real_time=not options.lockstep, endless=not options.bounded, arm=options.arm
        )
        self.parts: dict[str, Part] = {part.name: part for part in (*parts, self.monitor)}
        self.makers = {
            topic.name: part.name for part in self.parts.values() for topic in part.outputs
        }
        self.plant_inputs = {topic.name: topic for topic in plant_inputs(setup)}
        self.readers: dict[str, list[str]] = defaultdict(list)
        for part in self.parts.values():
            for topic in (*part.inputs, topics.RESETS):
                self.readers[topic.name].append(part.name)

    def controllers(self) -> dict[str, ControllerParams]:
        """The user's nodes that lockstep waits for: those listed, and one for each idle vehicle."""
        found = dict(self.setup.scenario.controllers)
        for name, entry in self.setup.scenario.vehicles.items():
            driven = topics.command(name).name in self.makers
            for key, controller in self.setup.scenario.controllers.items():
                if driven and controller.vehicle == name and not controller.answers:
                    with in_file(self.setup.source):
                        problem = f"is needed, because a part of the stack commands {name} too"
                        raise SettingError(f"controllers.{key}.answers", problem)
            idle = not (driven or (entry.turret and entry.turret.target))
            awaited = idle if entry.commands.await_node is None else entry.commands.await_node
            if awaited and not any(controller.vehicle == name for controller in found.values()):
                found[f"your node for {name}"] = ControllerParams(vehicle=name)
        return found
