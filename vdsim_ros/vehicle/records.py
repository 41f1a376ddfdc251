"""The vehicle as the kernel sees it: a constant `Chassis` and a changing `Motion`.

Body axes are x forward, y left, z up, from the centre of mass. K and L1 model two wheels on the
centre line, each standing for an axle; a `CornerModel` maps every real wheel onto a modelled one.
"""

from typing import Annotated

from vdsim_ros.kernel.records import Record
from vdsim_ros.vehicle.settings import MAX_CURVE_POINTS, MAX_GEARS, MAX_WHEELS

KINEMATIC, SINGLE_TRACK, PLANAR, SPRUNG = range(4)
LEVELS = {"K": KINEMATIC, "L1": SINGLE_TRACK, "L2": PLANAR, "L3": SPRUNG}
WHEEL_SPEEDS = 2  # as `direct`, where the wheels' torques come from their speed loops


class Curve(Record):
    """A magic formula against slip times B C, which has slope D at zero."""

    shape: float
    peak: float
    curvature: float


class Wheel(Record):
    """The constants of one modelled wheel, with its tyre and suspension."""

    x: float
    y: float
    radius: float
    inertia: float
    spin_damping: float
    brake_torque: float
    handbrake_torque: float
    drive_share: float  # with every differential open
    steer_arm: float  # distance ahead of the pivot if it is steered, else 0
    steer_offset: float  # y, times the Ackermann share
    limit_cos: float
    limit_sin: float
    toe_cos: float
    toe_sin: float
    slip_gain_x: float  # B C
    slip_gain_y: float
    friction: float
    rolling_resistance: float
    static_load: float
    pitch_share: float  # load from a unit moment
    roll_share: float
    mass: float
    side_lift: float  # upward force on the hub from its own inertia, per unit of side force
    spring: float
    damper: float
    anti_roll: float
    max_raise: float
    max_drop: float
    tire_spring: float
    caster: int
    servo_kp: float  # of its speed loop, on a vehicle that turns by its sides
    servo_ki: float
    servo_torque: float


class CornerModel(Record):
    """A real wheel: the modelled `wheel` that stands for it, and its `share` of that one's forces."""

    wheel: int
    share: float
    x: float
    y: float


class Engine(Record):
    """The constants of the engine or the motor."""

    electric: int
    inertia: float
    max_torque: float
    max_speed: float
    max_power: float
    regen_coast: float
    regen_brake: float
    damping_full: float
    damping_closed: float
    damping_neutral: float
    curve_count: int
    curve_speed: Annotated[list[float], MAX_CURVE_POINTS]
    curve_torque: Annotated[list[float], MAX_CURVE_POINTS]


class Gearbox(Record):
    """The constants of the gearbox and the clutch."""

    automatic: int
    count: int  # 0 if undriven
    ratios: Annotated[list[float], MAX_GEARS]  # final drive included
    reverse_ratio: float
    switch_time: float
    clutch_strength: float
    shift_up: float
    shift_down: float
    shift_interval: float


class AxleDrive(Record):
    """One axle's differential: its two wheels' numbers, and the left one's share of the torque."""

    left: int
    right: int
    split: float
    bias: float


class Differential(Record):
    """The centre differential, and those of the two driven axles."""

    limited_slip: int
    split: float
    bias: float
    front: AxleDrive
    rear: AxleDrive


class Sides(Record):
    """The constants of a vehicle with no steered axle. Any other has a `top_speed` of 0."""

    top_speed: float
    track_scale: float
    reach: float  # the outer wheel's speed for each rad/s of yaw rate
    skid: float  # the yaw rate to ask for, for each that it is to turn by


class Chassis(Record):
    """Everything about a vehicle that does not change while it runs."""

    level: int
    dt: float
    mass: float
    sprung_mass: float
    weight: float
    roll_inertia: float
    pitch_inertia: float
    yaw_inertia: float
    com_height: float
    roll_height: float  # how far the centre of mass moves sideways for each radian of roll
    rear: float
    pivot: float  # how far behind the centre of mass a slow turn has no sideslip
    wheelbase: float  # from there to the front axle
    understeer: float
    max_steer: float
    drag_x: float  # force per squared air speed
    drag_y: float
    downforce: float
    low_speed: float  # slips are divided by no less than this
    load_sensitivity: float
    rolling_resistance: float
    drive_radius: float
    brake_total: float  # torque at full pedal
    brake_force: float
    longitudinal: Curve
    lateral: Curve
    engine: Engine
    gearbox: Gearbox
    differential: Differential
    sides: Sides
    wheel_count: int
    corner_count: int
    wheels: Annotated[list[Wheel], MAX_WHEELS]
    corners: Annotated[list[CornerModel], MAX_WHEELS]


class Controls(Record):
    """What the actuators deliver. With `direct`, each wheel's own torques replace the pedals."""

    steer: float
    throttle: float
    brake: float
    handbrake: float
    gear: int
    direct: int


class WheelMotion(Record):
    """The state of one modelled wheel, and what the last substep found for it."""

    spin: float
    angle: float
    steer_cos: float
    steer_sin: float
    surface: int
    mu: float
    ground: float
    lift: float  # of the hub, from rest
    lift_rate: float
    travel: float  # positive in compression
    load: float
    speed: float  # of the hub, along the wheel
    slip_ratio: float
    slip_tangent: float
    grip: float  # the most longitudinal force that the lateral one leaves
    secant: float  # longitudinal force per unit of slip speed
    fx: float
    fy: float
    drive_share: float
    throttle_offset: float  # of its own pedals from the vehicle's
    brake_offset: float
    servo_integral: float
    holding: float  # the torque with which its speed loop would keep it at rest
    motor_torque: float
    brake_torque: float
    drive_torque: float
    resistance: float  # Coulomb torque: brakes and rolling
    momentum: float
    mobility: float


class DriveMotion(Record):
    """The state of the engine and the gearbox."""

    engine_speed: float
    engine_torque: float
    clutch_torque: float
    energy: float
    regen_refused: float  # the share of the motors' braking that their battery cannot take
    gear: int
    next_gear: int
    ratio: float
    since_shift: float
    chosen_gear: int  # by a user's shift policy, in place of the automatic's choice


class Motion(Record):
    """Everything about a vehicle that changes while it runs."""

    east: float  # the ground point under the centre of mass
    north: float
    yaw: float  # in the road's plane
    vx: float  # of the centre of mass
    vy: float
    yaw_rate: float
    heave: float
    heave_rate: float
    roll: float
    roll_rate: float
    pitch: float
    pitch_rate: float
    ax: float
    ay: float
    heave_accel: float
    roll_accel: float
    pitch_accel: float
    yaw_accel: float
    tire_x: float  # sums over the tyres, in body axes
    tire_y: float
    push_x: float  # gravity and air
    push_y: float
    press: float  # weight and downforce on the road
    steer: float  # the angle for which the wheels were last turned
    steer_tangent: float
    standing: int
    restless: int  # whether its sides are driven, which may turn it with no net force
    drive: DriveMotion
    wheels: Annotated[list[WheelMotion], MAX_WHEELS]
