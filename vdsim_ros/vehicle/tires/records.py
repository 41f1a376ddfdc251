"""The contract of a tyre: a model turns a `TireContact` into a `TireForce`.

Axes are the wheel's: x forward, y left, z along the ground's normal. A hub that slides left has a
positive `slip_tangent`, and gets a negative `fy`.
"""

from vdsim_ros.kernel.records import Record
from vdsim_ros.vehicle.curves import Lookup
from vdsim_ros.vehicle.records import Curve
from vdsim_ros.vehicle.tires.magic_formula import Formula

SIMILARITY, LINEAR, LUGRE, FILE, USER = range(5)


class TireContact(Record):
    """What a tyre feels. The slips have passed through any relaxation length."""

    slip_ratio: float
    slip_tangent: float
    load: float
    camber: float  # to the ground, positive with the top to the right
    speed: float  # of the hub, along the wheel
    mu: float  # of the road, times the wheel's `friction` and the effects of heat and wear
    side: int  # 1 on the left, and -1 on the right


class TireForce(Record):
    fx: float
    fy: float
    mz: float


class Bristles(Record):
    """The constants of the LuGre model."""

    stiffness_x: float
    stiffness_y: float
    patch_length: float
    static: float
    sliding: float
    stribeck_speed: float
    viscous: float


class TireAgeing(Record):
    """The constants of heat and wear. A `capacity` or a `life` of 0 switches that one off."""

    start_temperature: float
    ambient: float
    capacity: float
    share: float
    cooling: float
    cooling_per_speed: float
    grip: Lookup
    life: float
    start_wear: float
    grip_loss: float


class TireModel(Record):
    """The constants of one axle's tyres. A field with a kind's name gets that group of settings."""

    kind: int
    longitudinal: Curve
    lateral: Curve
    load_sensitivity: float
    lugre: Bristles
    formula: Formula
    formula_side: int  # the side that the file describes
    formula_sign: float  # -1 if the file's slip angle is opposite to ours
    ageing: TireAgeing


class TireFit(Record):
    """One tyre's figures under its own wheel's static load, on a road of friction 1."""

    static_load: float
    stiffness_x: float
    stiffness_y: float
    peak_x: float  # per unit of load
    peak_y: float
    relaxation_x: float
    relaxation_y: float


class TireMotion(Record):
    """The state of one real tyre."""

    contact: TireContact
    force: TireForce
    response: float  # the share of a change of slip that reaches the force within a substep
    bristle_x: float
    bristle_y: float
    temperature: float
    wear: float
