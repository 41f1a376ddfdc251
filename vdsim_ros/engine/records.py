"""What the kernel knows of each car, and of the world that the cars are in."""

from typing import Annotated

from vdsim_ros.actuators.chain import ChannelModel, ChannelState
from vdsim_ros.actuators.settings import CHANNELS
from vdsim_ros.control.cascade import Cascade, CascadeState, Command, Demand, WheelCommands
from vdsim_ros.control.network import Network, NetworkState
from vdsim_ros.engine.status import Status
from vdsim_ros.kernel.records import Record
from vdsim_ros.sensors.model import SensorModels, SensorStates
from vdsim_ros.sensors.odometer import Odometer
from vdsim_ros.vehicle import readout
from vdsim_ros.vehicle.detail.records import DetailMotion
from vdsim_ros.vehicle.records import Chassis, Controls, Motion
from vdsim_ros.vehicle.settings import MAX_WHEELS
from vdsim_ros.world.ground.road import Plane
from vdsim_ros.world.ground.terrain import Landscape
from vdsim_ros.world.track.line import LinePlace


class CarModel(Record):
    """Everything about a car that its settings fix. One that is `detailed` has a `DetailModel` too."""

    substeps: int
    sensing: int
    detailed: int
    free_body: int
    wheels_differ: int  # whether a wheel's brake or drive has settings of its own
    ideal_drive: int  # whether commanded torques may pass what the drive can give
    odometer_scale: float  # 0 for a car with no wheel odometry
    cascade: Cascade
    network: Network
    channels: Annotated[list[ChannelModel], len(CHANNELS)]
    sensors: SensorModels
    chassis: Chassis


class Hardware(Record):
    """Measured positions, which replace the chains of the channels whose bit is in `mask`."""

    mask: int
    halt: int  # no fresh feedback: throttle off and brakes on, past every chain
    steer: float
    throttle: float
    brake: float
    azimuth: float
    elevation: float


class CarState(Record):
    """Everything about a car that changes. A snapshot stores each field under its name."""

    tick: int  # since it was placed
    moved_at: int  # ticks from the start of its run to the move that placed it
    by_wheel: int  # whether each wheel's own chains are awake
    command: Command
    hardware: Hardware
    sent: Demand
    demand: Demand
    controls: Controls
    frame: readout.BodyState
    summary: readout.Summary
    center: readout.Center
    status: Status
    progress: LinePlace
    odometer: Odometer
    tires: Annotated[list[readout.Tire], MAX_WHEELS]
    contacts: Annotated[list[readout.Contact], MAX_WHEELS]
    torques: WheelCommands
    cascade: CascadeState
    motion: Motion
    plane: Plane
    sensors: SensorStates
    channels: Annotated[list[ChannelState], len(CHANNELS)]
    network: NetworkState
    detail: DetailMotion


class Surroundings(Record):
    """Cars that are `together` meet each other. Otherwise each has cones of its own."""

    together: int
    actors: int  # whose boxes follow those of the cars
    has_boxes: int  # whether there is anything to touch or to see
    circle_count: int
    circle_stride: int  # from one car's circles to the next one's
    line_closed: int
    line_width: float
    land: Landscape
