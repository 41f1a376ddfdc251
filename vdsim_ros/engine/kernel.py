"""The one kernel. A tick is a list of stages: command, actuate, advance, collide, observe and scan.

`run` is the only entry. Its `stages` are bits, so that Python can act between any two of them.
Lidars that see in space are scanned by `space_scans`, which most scenarios never compile.
"""

import math
from typing import Annotated

import numpy as np

from vdsim_ros.actuators.chain import ChannelModel
from vdsim_ros.actuators.wheels import WheelChain
from vdsim_ros.control.cascade import WHEEL_TORQUES
from vdsim_ros.engine import collision, status, substeps, wheel_actuators
from vdsim_ros.engine.records import CarModel, CarState, Surroundings
from vdsim_ros.engine.substeps import ACTUATE, ADVANCE, AZIMUTH, ELEVATION, FIND_SLIPS
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.sensors import model as groups
from vdsim_ros.sensors.odometer import reckon
from vdsim_ros.sensors.scanner import BeamErrors, BeamFan, Optics, is_due, scan
from vdsim_ros.vehicle import readout
from vdsim_ros.vehicle.curves import look_up
from vdsim_ros.vehicle.detail.records import DetailModel
from vdsim_ros.vehicle.records import SPRUNG
from vdsim_ros.world.collision.contact_points import ContactPoint
from vdsim_ros.world.collision.rays import RayBundle
from vdsim_ros.world.collision.shapes import Circle, RigidBox
from vdsim_ros.world.collision.sweep import TERRAIN, Collider, Sweep, Touch, collide, note_touch
from vdsim_ros.world.ground.road import Road, tilt_of
from vdsim_ros.world.track.line import Segment, follow
from vdsim_ros.world.track.surface import Triangle

COMMAND, COLLIDE, OBSERVE, SCAN, READ_ODOMETER, RECKON, READ_WHEELS, START, AT_CENTER = (
    8 << bit for bit in range(9)
)
SUBSTEP = ACTUATE | FIND_SLIPS | ADVANCE
AFTER_MOVING = COLLIDE | OBSERVE | SCAN | READ_ODOMETER | RECKON
TICK = COMMAND | SUBSTEP | AFTER_MOVING
EVERY_SUBSTEP = -1


@jittable
def run(
    places: list[Surroundings],
    roads: list[Road],
    heights: Annotated[list[float], np.float32],
    squares: Annotated[list[int], np.uint8],
    triangles: list[Triangle],
    segments: list[Segment],
    circles: list[Circle],
    boxes: list[RigidBox],
    sweeps: list[Sweep],
    models: list[CarModel],
    details: list[DetailModel],
    states: list[CarState],
    wheel_models: list[ChannelModel],
    wheel_chains: list[WheelChain],
    lidar_starts: list[int],
    lidars: list[Optics],
    fans: list[BeamFan],
    quantiles: list[float],
    ranges: Annotated[list[float], np.float32],
    colliders: list[Collider],
    points: list[ContactPoint],
    touches: list[Touch],
    bundles: list[RayBundle],
    live: list[int],
    errors: list[BeamErrors],
    first: int,
    last: int,
    stages: int,
    substep: int,
    ticks: int,
) -> None:
    """These stages of so many ticks, for the cars from `first` up to, but without, `last`.

    There is one road for all, or one for each car. The buffers from `colliders` on are work space, of
    which each thread needs its own.
    """
    place, rules = places[0], colliders[0]
    chains = len(wheel_chains) // len(states)
    size = last - first if place.together else 1
    for group in range(first, last, max(size, 1)):
        start, end = group * place.circle_stride, group + size
        own_circles, own_boxes = (
            circles[start : start + place.circle_count],
            boxes[group : end + place.actors],
        )
        road = roads[group % len(roads)]
        for to_come in range(ticks - 1, -1, -1):
            for car in range(group, end):
                detail = details[car : car + models[car].detailed]
                low, high = car * chains, (car + 1) * chains
                wheels = (wheel_models[low:high], wheel_chains[low:high])
                _move(
                    place, road, heights, models[car], detail, states[car], *wheels, stages, substep
                )
            if place.has_boxes and stages & (COLLIDE | START):
                for car in range(group, end):
                    collision.read_motion(
                        road, states[car], boxes[car], sweeps[car], stages & START
                    )
            if place.has_boxes and stages & COLLIDE:
                own_sweeps = sweeps[group : end + place.actors]
                collide(rules, squares, own_circles, own_boxes, own_sweeps, points, touches)
                for car in range(group, end):
                    collision.write_motion(states[car], boxes[car], sweeps[car], rules.dt)
            for car in range(group, end):
                model, state = models[car], states[car]
                detail = details[car : car + model.detailed]
                _observe(road, model, detail, state, stages)
                if stages & OBSERVE:
                    _judge(place, road, triangles, segments, model, detail, state)
                if stages & COLLIDE and place.land.heights.columns:
                    _touch_terrain(place, road, heights, rules, boxes, sweeps, touches, state, car)
                for lidar in lidars[lidar_starts[car] : lidar_starts[car + 1]]:
                    is_level = stages & SCAN > 0 and not lidar.in_space
                    if is_level and is_due(lidar.per_tick, state.tick, to_come):
                        seen = (
                            rules.grid,
                            squares,
                            own_circles,
                            boxes if place.together else own_boxes,
                        )
                        work, own = (bundles, live, errors[0]), car if place.together else 0
                        scan(lidar, fans, quantiles, *seen, *work, ranges, own, state.tick)


@jittable
def _move(
    place: Surroundings,
    road: Road,
    heights: list[float],
    model: CarModel,
    detail: list[DetailModel],
    state: CarState,
    wheel_models: list[ChannelModel],
    chains: list[WheelChain],
    stages: int,
    substep: int,
) -> None:
    if stages & START:
        if model.detailed:
            behind = 0.0 if stages & AT_CENTER else model.chassis.rear
            substeps.start_details(road, place.land, heights, model, detail[0], state, behind)
        substeps.start(road, model, state)
    if stages & COMMAND:
        substeps.command(model, state, wheel_models, chains)
    if stages & SUBSTEP:
        begin, end = (0, model.substeps) if substep == EVERY_SUBSTEP else (substep, substep + 1)
        for step in range(begin, end):
            if stages & ACTUATE:
                substeps.actuate(model, state, step)
                if state.by_wheel:
                    wheel_actuators.actuate_wheels(model, state, wheel_models, chains, step)
            if stages & (FIND_SLIPS if model.detailed else ADVANCE):
                substeps.set_controls(model, state)
                if state.by_wheel:
                    wheel_actuators.deliver_to_wheels(model, state, chains)
            if model.detailed:
                own = detail[0]
                substeps.detailed_substep(
                    road, place.land, heights, model, own, state, step, stages
                )
            elif stages & ADVANCE:
                substeps.plain_substep(road, model, state)
        if stages & ADVANCE and end == model.substeps:
            state.tick += 1


@jittable
def _observe(
    road: Road, model: CarModel, detail: list[DetailModel], state: CarState, stages: int
) -> None:
    """Work out the true outputs, and sample the sensors."""
    chassis, motion, sensors = model.chassis, state.motion, state.sensors
    plane = state.plane if state.plane.own else road.plane
    if stages & OBSERVE:
        readout.read_body(plane, chassis, motion, state.controls, state.frame, state.summary)
        readout.read_center(plane, chassis, motion, state.summary, state.center)
        for index in range(chassis.corner_count):
            readout.read_tire(chassis, motion, index, state.tires[index])
    if stages & OBSERVE and model.sensing:
        encoders = (state.channels[AZIMUTH].output, state.channels[ELEVATION].output)
        truth = (plane, chassis, motion, state.frame, state.summary, encoders)
        groups.sense(*truth, model.sensors, sensors, state.tick)
    if stages & READ_ODOMETER and model.odometer_scale:
        own = state.odometer
        own.steer, own.rims, own.across = sensors.groups[groups.STEER].axes[0].reading, 0.0, 0.0
        for index in range(chassis.corner_count):
            wheel = chassis.wheels[chassis.corners[index].wheel]
            if not wheel.caster:
                rim = wheel.radius * sensors.groups[groups.WHEELS].axes[index].reading
                own.rims, own.across = own.rims + rim, own.across - wheel.y * rim
    if stages & RECKON and model.odometer_scale:
        dt = model.cascade.dt if state.tick else 0.0
        reckon(state.odometer, chassis, state.summary, model.odometer_scale, dt)
    for index in range(chassis.corner_count if stages & READ_WHEELS else 0):
        readout.read_contact(road, plane, chassis, motion, index, state.contacts[index])
        if state.plane.own:
            _read_own_ground(model, detail[0], state, index)


@jittable
def _read_own_ground(model: CarModel, detail: DetailModel, state: CarState, index: int) -> None:
    out, patch = state.contacts[index], state.detail.patches[index]
    out.x, out.y, out.z = patch.place.x, patch.place.y, patch.place.z
    out.normal_x, out.normal_y, out.normal_z = patch.up.x, patch.up.y, patch.up.z
    if model.chassis.level == SPRUNG:
        toe = look_up(detail.axles[index // 2].toe, out.travel)
        out.steer -= state.detail.tires[index].contact.side * toe


@jittable
def _touch_terrain(
    place: Surroundings,
    road: Road,
    heights: list[float],
    rules: Collider,
    boxes: list[RigidBox],
    sweeps: list[Sweep],
    touches: list[Touch],
    state: CarState,
    car: int,
) -> None:
    box, own, grid = boxes[car], state.status, place.land.heights
    if (rules.detects or rules.solid) and collision.meets_terrain(
        road, grid, heights, box, state.frame, rules.dt
    ):
        speed = math.sqrt(box.vx * box.vx + box.vy * box.vy)
        note_touch(rules, sweeps, touches, (car, TERRAIN, 0), speed)
        own.ticks_touching, own.touching = own.ticks_touching + 1 - own.touching, 1


@jittable
def _judge(
    place: Surroundings,
    road: Road,
    triangles: list[Triangle],
    segments: list[Segment],
    model: CarModel,
    detail: list[DetailModel],
    state: CarState,
) -> None:
    """Bring the car's status and its progress up to date."""
    chassis, own, car = model.chassis, state.status, state.summary
    if chassis.level != SPRUNG:
        sign = status.planar_sign(chassis, state.motion)
        if not sign and status.would_slide(chassis, detail, state.motion):
            sign = status.WOULD_SLIDE
        by_torques = state.command.forward_mode == WHEEL_TORQUES
        if by_torques and not sign and status.would_yaw(chassis, state.motion, state.torques):
            sign = status.WOULD_YAW
        status.note_sign(own, sign, status.TIPPING_S / model.cascade.dt)
    elif place.land.heights.columns:
        status.note_sign(own, status.FALLEN * state.detail.tipped, 0.0)
    else:
        lean = status.lean_from(tilt_of(road.plane), readout.orientation_of(state.frame))
        status.note_sign(own, status.LEANING if lean > status.TIPPED_LEAN else status.STEADY, 0.0)
    if len(triangles):
        status.note_track(own, triangles, chassis, car)
    if len(segments) and state.tick:
        follow(segments, place.line_closed, place.line_width, state.progress, car.x, car.y)
