"""Everything that the plant publishes, and when."""

import functools
import math

from vdsim_ros.core import topics
from vdsim_ros.core.errors import in_file
from vdsim_ros.core.part import Outbox
from vdsim_ros.core.topics import Feed, Topic
from vdsim_ros.core.values import (
    ERROR,
    OK,
    SECOND,
    Clock,
    Joints,
    Markers,
    Occupancy,
    Report,
    Status,
    Text,
    Transform,
    Transforms,
    nanoseconds,
)
from vdsim_ros.engine.faults import link_damage
from vdsim_ros.engine.status import SIGNS
from vdsim_ros.plant import markers
from vdsim_ros.plant.feeds import when_changed
from vdsim_ros.plant.frames import VehicleFrames
from vdsim_ros.plant.plant import Plant
from vdsim_ros.plant.script_feeds import script_feeds
from vdsim_ros.plant.sensor_feeds import SensorFeeds
from vdsim_ros.plant.truth_feeds import truth_feeds
from vdsim_ros.plant.urdf import make_urdf
from vdsim_ros.scenario.interfaces import PLAIN, check_names
from vdsim_ros.scenario.setup import Vehicle

_SCENERY_PERIOD_S = 5.0


class Broadcast:
    """The first vehicle's `truth/odom` opens each tick, and gives the recorder its time."""

    def __init__(self, plant: Plant) -> None:
        self._plant, setup = plant, plant.setup
        self._detail = setup.scenario.ticks(1 / setup.scenario.ros.detail_rate_hz)
        vehicles = list(setup.vehicles.values())
        self._sensors = [
            SensorFeeds(setup, v, plant.simulation, index) for index, v in enumerate(vehicles)
        ]
        self._frames = [VehicleFrames(v, plant.simulation, i) for i, v in enumerate(vehicles)]
        self._viewers = 0
        own = [feed for index, v in enumerate(vehicles) for feed in self._vehicle_feeds(v, index)]
        sensed = [feed for sensors in self._sensors for feed in sensors.feeds()]
        self._feeds = [own[0], *self._world_feeds(), *own[1:], *sensed]
        self.topics = [topics.CHANGES, topics.RESETS, *dict.fromkeys(f.topic for f in self._feeds)]
        self._cycle = math.lcm(*(feed.period for feed in self._feeds))  # after which all repeats
        self.want(set())
        if setup.names.frame_prefixes:
            self._check_names()

    def want(self, names: set[str]) -> None:
        """Make only these topics from now on."""
        wanted = [feed for feed in self._feeds if feed.topic.name in names]
        self._due = functools.cache(  # a tick is known by its common divisor with the cycle
            lambda tick: [(t.name, make) for t, make, period in wanted if not tick % period]
        )

    def show_scenery(self) -> None:
        """Send it again with the next markers, for a viewer that has just come."""
        self._viewers += 1

    def publish(self) -> Outbox:
        plant = self._plant
        now, tick = plant.now, plant.tick
        outbox: Outbox = []
        for name, make in self._due(math.gcd(tick, self._cycle)):
            if (value := make(now)) is not None:
                if type(value) is list:
                    for item in value:
                        outbox.append((name, item))
                else:
                    outbox.append((name, value))
        if plant.events:
            outbox, plant.events = plant.events + outbox, []
        return outbox

    def _vehicle_feeds(self, vehicle: Vehicle, index: int) -> list[Feed]:
        plant, name = self._plant, vehicle.name
        inputs = plant.vehicles[name]

        def applied(now: int) -> Joints | None:
            return inputs.applied(now) if now > plant.started else None

        def setpoint(now: int) -> Joints:
            demand = plant.simulation.states.port("demand").view(index)
            return Joints(now, inputs.real, [getattr(demand, channel) for channel in inputs.real])

        def damage(now: int) -> Joints:
            whole = link_damage([fault for fault in plant.faults if fault.vehicle == name])
            single = plant.wire_faults(name)
            return Joints(now, ("cut", "corrupt", *single), (*whole, *[1.0] * len(single)))

        def refused(now: int) -> Report:
            count, reason = inputs.arbiter.refused, inputs.arbiter.last_refusal
            return Report(
                now, [Status(name, ERROR if count else OK, reason, [("count", str(count))])]
            )

        description = Topic(f"{name}/robot_description", Text, latched=True)
        feeds = truth_feeds(vehicle, plant.simulation, index, self._detail)
        feeds.append(Feed(topics.joints(name, "cmd/applied"), applied))
        feeds.append(self._frames[index].feed())
        others = [(i, other) for i, other in enumerate(plant.vehicles) if other != name]
        if others and "other/odom" in (vehicle.entry.interface or PLAIN).topics:
            (rival, rival_name), *_ = others
            topic = topics.odom(rival_name)._replace(name=f"{name}/other/odom")
            feeds.append(Feed(topic, lambda now: plant.simulation.instruments.odometry(rival, now)))
        urdf = when_changed(lambda _: Text(make_urdf(vehicle)), tuple)
        feeds.append(Feed(description, urdf, self._detail))
        feeds.append(
            Feed(topics.refusals(name), when_changed(refused, lambda: inputs.arbiter.refused))
        )
        if vehicle.entry.hardware:
            fault = topics.joints(name, "hardware/fault")._replace(latched=True)
            feeds.append(Feed(fault, when_changed(damage, lambda: plant.faults)))
        if inputs.real:
            feeds.append(Feed(topics.joints(name, "hardware/setpoint"), setpoint))
        return feeds

    def _world_feeds(self) -> list[Feed]:
        plant, setup = self._plant, self._plant.setup
        scenario, ros = setup.scenario, setup.scenario.ros
        feeds = (
            [Feed(topics.CLOCK, Clock, scenario.ticks(1 / ros.clock_rate_hz))] if ros.clock else []
        )
        if ros.tf:
            feeds.append(Feed(topics.TF, self._transforms, scenario.ticks(1 / ros.clock_rate_hz)))

        def still(now: int) -> Markers:
            return Markers(now, list(markers.scenery(setup, plant.simulation)))

        def scenery_due() -> tuple[int, int]:
            return plant.now // nanoseconds(_SCENERY_PERIOD_S), self._viewers

        def touching(now: int) -> Report:
            statuses = [
                Status(name, ERROR, f"touches {other}", [("speed", repr(speed))])
                for (name, other), speed in plant.contacts().items()
            ]
            return Report(now, statuses)

        signs = plant.simulation.states.port("status", "sign").read_all

        def tipping(now: int) -> Report:
            shown = zip(plant.vehicles, signs(), strict=True)
            return Report(now, [Status(name, ERROR, SIGNS[sign]) for name, sign in shown if sign])

        free = [plant.vehicles[name] for name in setup.scenario.left_to_others()]

        def driven() -> list[str]:
            return [inputs.name for inputs in free if inputs.is_driven]

        def driven_report(now: int) -> Report:
            return Report(now, [Status(name, OK, "driven") for name in driven()])

        if free:
            feeds.append(Feed(topics.DRIVEN, when_changed(driven_report, driven)))
        if occupancy := setup.scene.occupancy:
            feeds.append(
                Feed(topics.OCCUPANCY, when_changed(lambda now: Occupancy(now, *occupancy), tuple))
            )
        if setup.scene.terrain:

            def ground(now: int) -> Markers:
                return Markers(now, list(markers.terrain(plant.simulation)))

            feeds.append(Feed(topics.MARKERS, when_changed(ground, lambda: self._viewers)))
        if setup.scene.has_cones:

            def knocked(now: int) -> Markers:
                return Markers(now, list(markers.cones(plant.simulation)))

            def hits() -> tuple[int, ...]:
                counts = (watch.cones_hit for watch in plant.laps.values())
                return plant.started, self._viewers, *counts

            feeds.append(Feed(topics.MARKERS, when_changed(knocked, hits), self._detail))
        return [
            *feeds,
            *(feed for watch in plant.laps.values() for feed in watch.feeds()),
            Feed(topics.SCENARIO, when_changed(lambda _: Text(setup.bundle()), tuple)),
            Feed(topics.TF_STATIC, when_changed(self._mounts, lambda: plant.simulation.revision)),
            Feed(topics.FAULTS, when_changed(plant.fault_report, lambda: plant.faults)),
            Feed(topics.CONTACTS, when_changed(touching, lambda: [*plant.contacts()])),
            Feed(topics.GAPS, when_changed(plant.gaps.report, lambda: plant.gaps.open)),
            Feed(topics.TIPPING, when_changed(tipping, signs)),
            Feed(topics.MARKERS, when_changed(still, scenery_due), self._detail),
            Feed(topics.MARKERS, self._markers, self._detail),
            *(self._target_feed(name) for name in setup.targets),
            *script_feeds(plant),
        ]

    def _target_feed(self, name: str) -> Feed:
        plant, target = self._plant, self._plant.setup.targets[name]
        return Feed(
            target.topic(name), lambda now: target.odometry(now, (now - plant.started) / SECOND)
        )

    def _transforms(self, now: int) -> Transforms | None:
        found: list[Transform] = []
        for frames in self._frames:
            found += frames.chain()
        for frames in () if self._plant.tick % self._detail else self._frames:
            found += frames.joints(moving=True)
        return Transforms(now, found) if found else None

    def _mounts(self, now: int) -> Transforms:
        found = [mount for sensors in self._sensors for mount in sensors.mounts()]
        for frames in self._frames:
            found += frames.fixed()
            found += frames.joints(moving=False) if self._plant.setup.scenario.ros.tf else ()
        return Transforms(now, found)

    def _check_names(self) -> None:
        setup = self._plant.setup
        links = [link.child for link in self._mounts(0).transforms]
        links += [name for frames in self._frames for name in frames.names()]
        with in_file(setup.source):
            every = (*self.topics, *self._plant.inputs, topics.VERDICTS, topics.DIAGNOSTICS)
            check_names(setup.names, [topic.name for topic in every], links)
            for frames in self._frames:
                frames.check_joint_names()

    def _markers(self, now: int) -> Markers:
        plant = self._plant
        shapes = list(markers.targets(plant.setup, now - plant.started))
        for index, vehicle in enumerate(plant.setup.vehicles.values()):
            shapes += markers.vehicle_shapes(vehicle, plant.simulation, index)
        shapes += markers.actors(plant.simulation)
        for item in plant.simulation.all_equipment():
            shapes += item.markers()
        return Markers(now, shapes)
