"""The topics of a test: its signals, its steps, its actors and its assists."""

import functools
from collections.abc import Iterator

from vdsim_ros.control import assist
from vdsim_ros.core import topics
from vdsim_ros.core.geometry import from_euler
from vdsim_ros.core.topics import Feed
from vdsim_ros.core.values import OK, Joints, Odometry, Report, Status
from vdsim_ros.plant.feeds import when_changed
from vdsim_ros.plant.inputs import VehicleInputs
from vdsim_ros.plant.plant import Plant
from vdsim_ros.world.actors import Actor


def script_feeds(plant: Plant) -> Iterator[Feed]:
    scenario = plant.setup.scenario
    if plant.signals.checked:
        yield Feed(topics.SIGNALS, plant.signals.sample)
    if scenario.steps:
        yield Feed(topics.STEPS, lambda now: None)  # it comes among the plant's events
    if scenario.plan_topics():
        yield Feed(topics.GOALS, lambda now: None)
    for name, actor in plant.simulation.actors.items():
        yield Feed(topics.actor(name), functools.partial(_odometry, actor))
    assisted = [plant.vehicles[name] for name in scenario.assisted()]

    def acting() -> list[Status]:
        return [Status(inputs.name, OK, "acts") for inputs in assisted if inputs.is_assisted]

    if assisted:
        yield Feed(topics.ASSISTS, when_changed(lambda now: Report(now, acting()), acting))
    for inputs in assisted:
        yield Feed(topics.joints(inputs.name, assist.ASKED), functools.partial(_asked, inputs))


def _odometry(actor: Actor, now: int) -> Odometry:
    middle, heading, _, _, velocity, _ = actor.outline
    own, turn = velocity / heading, from_euler(0.0, 0.0, actor.yaw)
    return Odometry(now, (middle.real, middle.imag, 0.0), turn, (own.real, own.imag, 0.0))


def _asked(inputs: VehicleInputs, now: int) -> Joints:
    """A wheel's torque is an effort too, so that the message can be sent back as a command."""
    asked = inputs.asked()
    values, is_plain = list(asked.values()), asked.keys().isdisjoint(inputs.arbiter.torque_names)
    return Joints(now, list(asked), values, (), () if is_plain else values)
