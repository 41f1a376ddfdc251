"""Who publishes and who reads each topic of a stack. Every node works this out alike."""

from collections import defaultdict
from collections.abc import Sequence

from vdsim_ros.control.orders import POSITIONS_TOPIC
from vdsim_ros.core import topics, values
from vdsim_ros.core.errors import SettingError, in_file, suggest
from vdsim_ros.core.part import EVENTS, Part
from vdsim_ros.core.topics import Topic
from vdsim_ros.plant.broadcast import Broadcast
from vdsim_ros.plant.inputs import plant_inputs
from vdsim_ros.plant.plant import Plant
from vdsim_ros.ros.options import StackOptions
from vdsim_ros.run.in_process import topics_of
from vdsim_ros.run.parts import make_parts
from vdsim_ros.scenario.controller_settings import ControllerParams
from vdsim_ros.scenario.setup import Setup

PLANT, MONITOR, RECORDER, VIEW = "plant", "monitor", "recorder", "view"
ROSBAG_NODE = "rosbag2_recorder"


def done_topic(node: str) -> Topic:
    """Says that a node is ready, and in lockstep that it has finished the stamped tick.

    Its positions count all the messages that the node has sent on each named topic, so a reader
    knows when it has everything, in whatever order the topics arrive.
    """
    return Topic(f"lockstep/{node}/done", values.Joints, latched=True)


def relay_topic(topic: Topic) -> Topic:
    """Where a node passes a user's message on to the recorder.

    A one-shot publisher sends as soon as it has met one subscriber. If that could be the recorder,
    the node for which the message is meant would miss it.
    """
    return topic._replace(name=f"lockstep/heard/{topic.name}", from_user=False)


class Wiring:
    """`parts` are in stepping order, with the monitor last.

    `relays` maps each topic that only users publish to the node that passes it on to the recorder.
    The plant also passes on what its functions and FMUs send, on the topics `answered`.
    """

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
            for topic in (*part.inputs, *EVENTS):
                self.readers[topic.name].append(part.name)
        self.relays: dict[str, str] = {}
        requests = [(p.name, t) for p in parts for t in p.inputs if t.from_user]
        for node, topic in [*((PLANT, t) for t in self.plant_inputs.values()), *requests]:
            if node in options.relaying and topic.name not in self.makers:
                self.relays.setdefault(topic.name, node)
        self.answered = {
            name: self.plant_inputs[name]
            for params in setup.scenario.controllers.values()
            if params.is_in_process and PLANT in options.relaying
            for name in topics_of(params)
        }

    def published(self) -> list[Topic]:
        """What the plant and the parts publish."""
        self.setup.allow_code()
        outputs = [topic for part in self.parts.values() for topic in part.outputs]
        return [*Broadcast(Plant(self.setup)).topics, *outputs]

    def recorded(self, published: Sequence[Topic] = ()) -> list[Topic]:
        """Every topic of the run, each once. Pass `published` if it is at hand."""
        read = [topic for part in self.parts.values() for topic in part.inputs]
        every = (
            *(published or self.published()),
            *self.plant_inputs.values(),
            *read,
            *map(topics.plan, self.setup.scenario.plan_topics().values()),
            topics.DIAGNOSTICS,
        )
        return list({topic.name: topic for topic in reversed(every)}.values())[::-1]

    def check_steps(self, published: Sequence[Topic]) -> None:
        """A step cannot pose as the plant, as one of our parts or as a controller."""
        ours = {topic.name.lstrip("/") for topic in published} | {*self.makers, *self.plant_inputs}
        for number, step in enumerate(self.setup.scenario.steps):
            given = step.publish.topic if step.publish else ""
            if given and self.setup.names.our_topic(given.lstrip("/")).lstrip("/") in ours:
                with in_file(self.setup.source):
                    problem = "belongs to the simulator, which no step can reach"
                    raise SettingError(f"steps.{number}.publish.topic", problem, given)

    def reads(self, published: Sequence[Topic]) -> dict[str, str]:
        """For each of `controllers`, our name of the plant's topic that it answers."""
        known, found = [topic.name for topic in published if topic.name not in self.makers], {}
        for name, controller in self.controllers().items():
            given, home = (controller.reads or "").lstrip("/"), f"{controller.vehicle}/"
            meant = (self.setup.names.our_topic(given), home + given, f"/{given}")
            fitting = [t for t in meant if t in known] if given else [f"{home}odom"]
            if not fitting:
                own = [self.setup.names.topic(topic).removeprefix(home) for topic in known]
                with in_file(self.setup.source):
                    problem = f"must be a topic that the plant publishes; {suggest(given, own)}"
                    raise SettingError(f"controllers.{name}.reads", problem, controller.reads)
            found[name] = fitting[0]
        return found

    def controllers(self) -> dict[str, ControllerParams]:
        """The user's nodes that lockstep waits for: those listed, and one for each idle vehicle."""
        found, scripted = self.setup.scenario.commanders(), self.setup.scenario.scripted()
        for name, entry in self.setup.scenario.vehicles.items():
            driven = topics.command(name).name in self.makers
            for key, controller in self.setup.scenario.commanders().items():
                if (
                    driven
                    and controller.vehicle == name
                    and not (controller.answers or controller.is_in_process)
                ):
                    with in_file(self.setup.source):
                        problem = f"is needed, because a part of the stack commands {name} too"
                        raise SettingError(f"controllers.{key}.answers", problem)
            idle = not (
                driven
                or name in scripted
                or topics.joints(name, POSITIONS_TOPIC).name in self.makers
            )
            awaited = idle if entry.commands.await_node is None else entry.commands.await_node
            if awaited and not any(controller.vehicle == name for controller in found.values()):
                found[f"your node for {name}"] = ControllerParams(vehicle=name)
        return {name: own for name, own in found.items() if not own.is_in_process}
