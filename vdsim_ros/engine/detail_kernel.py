"""The substeps of detailed vehicles: a second kernel, compiled only where there is one.

The first kernel still commands and observes these cars. MOVE does all of a tick's substeps. FEEL and
RESPOND are the halves of one substep after its actuators, between which users' classes can act.
"""

from vdsim_ros.core.jit import stage
from vdsim_ros.engine.kernel import CarModel, CarState, actuate, set_controls
from vdsim_ros.vehicle.curves import look_up
from vdsim_ros.vehicle.detail import dynamics
from vdsim_ros.vehicle.detail.free_body import lie_still
from vdsim_ros.vehicle.detail.records import DetailModel, DetailMotion
from vdsim_ros.vehicle.detail.slope import follow_slope, put_on_ground
from vdsim_ros.vehicle.records import SPRUNG
from vdsim_ros.world.road import Road
from vdsim_ros.world.terrain import Landscape

MOVE, FEEL, RESPOND, START, START_AT_CENTER, READ_CONTACTS = range(6)


@stage
def run(
    values: list[float],
    lands: list[Landscape],
    roads: list[Road],
    models: list[CarModel],
    states: list[CarState],
    details: list[DetailModel],
    motions: list[DetailMotion],
    first: int,
    last: int,
    task: int,
    substep: int,
) -> None:
    """One task for the detailed cars from `first` up to, but without, `last`."""
    for car in range(first, last):
        road, land = roads[car % len(roads)], lands[0]
        model, state, detail, own = models[car], states[car], details[car], motions[car]
        if not model.detailed:
            continue
        chassis, motion = model.chassis, state.motion
        if task == READ_CONTACTS:
            _read_contacts(model, state, detail, own)
        elif task >= START:
            dynamics.start(chassis, detail, own)
            if land.heights.columns or chassis.level == SPRUNG:
                behind = chassis.rear if task == START else 0.0
                put_on_ground(road, land, values, chassis, detail, state.plane, motion, own, behind)
        else:
            plane = state.plane if state.plane.own else road.plane
            for step in range(substep, model.substeps if task == MOVE else substep + 1):
                if task == MOVE:
                    actuate(model, state, step)
                if task != RESPOND:
                    set_controls(model, state)
                    if step == 0:
                        own.electric.battery.peak_power = 0.0
                    steer = state.controls.steer
                    dynamics.feel(road, land, values, chassis, detail, plane, motion, own, steer)
                if task == FEEL:
                    continue
                if own.tipped:
                    lie_still(chassis, plane, motion, own)
                else:
                    dynamics.respond(road, chassis, detail, plane, motion, own, state.controls)
                if land.heights.columns and chassis.level != SPRUNG:
                    follow_slope(road, land, values, chassis, detail, plane, motion, own)
                if step == model.substeps - 1:
                    state.tick += 1


@stage
def _read_contacts(
    model: CarModel, state: CarState, detail: DetailModel, own: DetailMotion
) -> None:
    """Correct what the first kernel has read, for a car that has a plane of its own."""
    for index in range(model.chassis.corner_count if state.plane.own else 0):
        out, footing = state.contacts[index], own.footings[index]
        out.x, out.y, out.z = footing.place.x, footing.place.y, footing.place.z
        out.normal_x, out.normal_y, out.normal_z = footing.up.x, footing.up.y, footing.up.z
        if model.chassis.level == SPRUNG:
            toe = look_up(detail.axles[index // 2].toe, out.travel)
            out.steer -= own.tires[index].contact.side * toe
