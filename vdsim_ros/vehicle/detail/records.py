"""What a detailed vehicle has besides its `Chassis` and its `Motion`.

Its tyres are the real ones at every level, in the order of the chassis's corners.
"""

from typing import Annotated

from vdsim_ros.kernel.records import Record
from vdsim_ros.vehicle.curves import Lookup
from vdsim_ros.vehicle.powertrain.motors import ElectricModel, ElectricMotion
from vdsim_ros.vehicle.records import Controls
from vdsim_ros.vehicle.settings import MAX_WHEELS
from vdsim_ros.vehicle.tires.records import TireFit, TireModel, TireMotion

# The speeds of level L3: the body's six, in its own axes, and then each wheel's rate of travel.
SURGE, SWAY, HEAVE, ROLL, PITCH, YAW, TRAVEL = range(7)
MAX_SPEEDS = TRAVEL + MAX_WHEELS


class AxleModel(Record):
    """The tables are against travel. Camber is positive outward at the top, and toe inward."""

    tire: TireModel
    camber: Lookup
    toe: Lookup


class WheelMount(Record):
    """One real wheel. The sways are to the left, for each metre of travel beyond its partner's."""

    fit: TireFit
    camber: float
    rolling_resistance: float
    hub_sway: float
    contact_sway: float
    mean_weight: float  # of its ground's height, in the plane that fits the ground under the car
    pitch_weight: float
    roll_weight: float


class MassRow(Record):
    """How one of the speeds answers a force on each, and a breach of each condition of standing."""

    mobility: Annotated[list[float], MAX_SPEEDS]
    by_surge: float
    by_sway: float
    by_yaw: float


class SprungBody(Record):
    """The sprung mass's centre, from that of the vehicle, and its own moments of inertia."""

    x: float
    y: float
    z: float
    roll_inertia: float
    pitch_inertia: float
    yaw_inertia: float
    rows: Annotated[list[MassRow], MAX_SPEEDS]


class DetailModel(Record):
    """Everything that the settings fix."""

    user_suspension: int
    user_drivetrain: int
    axles: Annotated[list[AxleModel], MAX_WHEELS // 2]
    mounts: Annotated[list[WheelMount], MAX_WHEELS]
    electric: ElectricModel
    body: SprungBody


class Direction(Record):
    x: float
    y: float
    z: float


class ContactPatch(Record):
    """Where one real wheel meets the ground. The first three are in body axes, and for L3 only."""

    arm: Direction  # from the centre of mass
    normal: Direction
    ahead: Direction
    place: Direction  # in the map
    up: Direction


class UserInputs(Record):
    """What a user's suspension and drivetrain are told of one real wheel, and then their answers."""

    travel: float
    travel_rate: float
    spin: float
    force: float
    torque: float


class DetailMotion(Record):
    """Everything that changes. A snapshot stores each field under its name."""

    height: float  # of the point that `Motion` places
    tipped: int
    tires: Annotated[list[TireMotion], MAX_WHEELS]
    patches: Annotated[list[ContactPatch], MAX_WHEELS]
    user: Annotated[list[UserInputs], MAX_WHEELS]
    electric: ElectricMotion
    # Work space within a substep.
    controls: Controls
    hub_speeds: Annotated[list[float], MAX_WHEELS]
    forces: Annotated[list[float], MAX_SPEEDS]
    changes: Annotated[list[float], MAX_SPEEDS]
