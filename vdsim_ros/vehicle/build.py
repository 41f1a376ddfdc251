"""Copy a vehicle's settings into the kernel's constant `Chassis`."""

import math

import attr

from vdsim_ros.core.errors import SettingError, suggest
from vdsim_ros.core.geometry import GRAVITY
from vdsim_ros.vehicle import layout as placed
from vdsim_ros.vehicle import stability
from vdsim_ros.vehicle.records import (
    LEVELS,
    PLANAR,
    SPRUNG,
    AxleDrive,
    Chassis,
    CornerModel,
    Curve,
    Differential,
    Engine,
    Gearbox,
    Sides,
    Wheel,
)
from vdsim_ros.vehicle.settings import ChassisParams, EngineParams
from vdsim_ros.vehicle.tires.settings import MagicFormula

_RIGID_CLUTCH = 1e9
_SUMMED = ("inertia", "spin_damping", "brake_torque", "handbrake_torque", "drive_share", "mass")
_AVERAGED = ("radius", "slip_gain_x", "slip_gain_y", "friction")


def build_wheels(params: ChassisParams) -> list[Wheel]:
    """Each wheel by itself, with its brake and its share of the drive."""
    layout = placed.Layout(params)
    wheels = _wheels(params, layout)
    (_fit_motors if params.motors else _differential)(params, layout, wheels)
    return wheels


def build_chassis(
    params: ChassisParams, level: str, dt: float, *, free_body: bool = False
) -> Chassis:
    """Raises SettingError for a vehicle that cannot be integrated stably in steps of `dt`."""
    if level not in LEVELS:
        raise SettingError("level", f"is not a level; {suggest(level, LEVELS)}", level)
    layout = placed.Layout(params)
    if layout.by_sides and LEVELS[level] < PLANAR:
        problem = f"has no steered axle, so it needs level L2 or L3: {level} has no left and right"
        raise SettingError("", problem)
    wheels = _wheels(params, layout)
    corners = [
        CornerModel(wheel=i, share=1.0, x=wheel.x, y=wheel.y) for i, wheel in enumerate(wheels)
    ]
    if params.motors:
        params, differential = _fit_motors(params, layout, wheels), Differential()
    else:
        differential = _differential(params, layout, wheels)
    air = 0.5 * params.aero.air_density * params.aero.area
    driven = [wheel for wheel in wheels if wheel.drive_share] or wheels
    chassis = Chassis(
        level=LEVELS[level],
        dt=dt,
        mass=params.mass,
        sprung_mass=params.mass - sum(wheel.mass for wheel in wheels),
        weight=params.mass * GRAVITY,
        roll_inertia=params.inertia.roll,
        pitch_inertia=params.inertia.pitch,
        yaw_inertia=params.inertia.yaw,
        com_height=params.com_height,
        roll_height=params.com_height,
        rear=layout.rear,
        pivot=layout.pivot,
        wheelbase=layout.turn_base,
        understeer=layout.understeer if level != "K" else 0.0,
        max_steer=layout.max_steer,
        drag_x=air * params.aero.drag,
        drag_y=air * params.aero.side_drag,
        downforce=air * params.aero.downforce,
        load_sensitivity=params.tire.load_sensitivity,
        rolling_resistance=params.tire.rolling_resistance,
        drive_radius=sum(wheel.radius for wheel in driven) / len(driven),
        brake_total=sum(wheel.brake_torque for wheel in wheels),
        brake_force=sum(wheel.brake_torque / wheel.radius for wheel in wheels),
        longitudinal=_curve(params.tire.longitudinal),
        lateral=_curve(params.tire.lateral),
        engine=_engine(params),
        gearbox=_gearbox(params),
        differential=differential,
    )
    if layout.by_sides:
        chassis.sides = _fit_sides(params, layout, wheels, dt)
    if chassis.level < PLANAR:
        stop = max(corner.wheel.steer_limit for corner in layout.corners if corner.axle.steered)
        chassis.max_steer = min(chassis.max_steer, stop)
        wheels = _two_axles(layout, wheels, corners, differential)
    if chassis.level == SPRUNG and not (free_body or params.inertia.wheels_roll):
        _separate_masses(chassis, wheels)
    chassis.wheel_count, chassis.corner_count = len(wheels), len(corners)
    chassis.wheels[: len(wheels)], chassis.corners[: len(corners)] = wheels, corners
    chassis.low_speed = stability.low_speed(chassis)
    stability.check(chassis, [corner.name for corner in layout.corners])
    return chassis


def _wheels(params: ChassisParams, layout: placed.Layout) -> list[Wheel]:
    corners, tire = layout.corners, params.tire
    ride = [placed.series(c.wheel.spring, c.wheel.tire_spring) for c in corners]
    roll = [
        placed.series(c.wheel.spring + 2 * c.axle.anti_roll, c.wheel.tire_spring) for c in corners
    ]
    pitch_shares = placed.pitch_shares([corner.x for corner in corners], ride)
    roll_shares = placed.pitch_shares([corner.y for corner in corners], roll)
    wheels = []
    for corner, pitch_share, roll_share in zip(corners, pitch_shares, roll_shares, strict=True):
        given = corner.wheel
        toe = -math.copysign(1.0, corner.y) * given.toe
        wheel = Wheel(
            x=corner.x,
            y=corner.y,
            steer_arm=corner.x + layout.pivot if corner in layout.steered else 0.0,
            steer_offset=corner.y * params.ackermann,
            limit_cos=math.cos(given.steer_limit),
            limit_sin=math.sin(given.steer_limit),
            toe_cos=math.cos(toe),
            toe_sin=math.sin(toe),
            slip_gain_x=tire.longitudinal.B * tire.longitudinal.C * given.longitudinal_stiffness,
            slip_gain_y=tire.lateral.B * tire.lateral.C * given.lateral_stiffness,
            rolling_resistance=corner.tire.rolling_resistance,
            static_load=corner.static_load,
            pitch_share=pitch_share,
            roll_share=roll_share,
            anti_roll=corner.axle.anti_roll,
            caster=int(corner.axle.caster),
        )
        for name in Wheel.__annotations__:
            if hasattr(given, name):
                setattr(wheel, name, getattr(given, name))
        wheels.append(wheel)
    for wheel, fit in zip(wheels, layout.tire_fits if params.is_detailed else (), strict=False):
        wheel.slip_gain_x = fit.stiffness_x / (fit.static_load * tire.longitudinal.D)
        wheel.slip_gain_y = fit.stiffness_y / (fit.static_load * tire.lateral.D)
    return wheels


def _fit_motors(params: ChassisParams, layout: placed.Layout, wheels: list[Wheel]) -> ChassisParams:
    """Give the wheels their motors' inertia, and shares of torque by what those can pull.

    Returns the vehicle with one electric engine of the same strength, by which the cascade plans.
    """
    motors = params.motors.values()
    pull = sum(motor.max_torque * motor.ratio for motor in motors)
    for name, motor in params.motors.items():
        driven = layout.wheels_of(name)
        for index in driven:
            wheels[index].inertia += motor.inertia * motor.ratio**2 / len(driven)
            wheels[index].drive_share = motor.max_torque * motor.ratio / pull / len(driven)
    ratio, power = sum(m.ratio for m in motors) / len(motors), sum(m.max_power for m in motors)
    if params.battery and params.battery.max_power:
        power = min(power, params.battery.max_power * max(motor.efficiency for motor in motors))
    engine = EngineParams(
        type="electric",
        max_torque=pull / ratio,
        max_power=power,
        max_speed=ratio * max(motor.max_speed / motor.ratio for motor in motors),
        damping_full=0.0,
        inertia=0.0,
        regen_coast=sum(m.regen_coast * m.max_torque * m.ratio for m in motors) / pull,
        regen_brake=sum(m.regen_brake * m.max_torque * m.ratio for m in motors) / pull,
    )
    return attr.evolve(
        params, engine=engine, gearbox=attr.evolve(params.gearbox, final_drive=ratio)
    )


def _fit_sides(
    params: ChassisParams, layout: placed.Layout, wheels: list[Wheel], dt: float
) -> Sides:
    """Tune each wheel's speed loop for its share of the mass, but no higher than it bears in the air."""
    for name, motor in params.motors.items():
        wheel = wheels[layout.wheels_of(name)[0]]
        loaded = wheel.inertia + params.mass * wheel.drive_share * wheel.radius**2
        wheel.servo_kp = min(loaded / params.sides.response_s, wheel.inertia / (dt + motor.tau_s))
        wheel.servo_ki = wheel.servo_kp**2 / (4 * loaded)
        wheel.servo_torque = motor.max_torque * motor.ratio
    scale = layout.track_scale
    return Sides(
        top_speed=layout.top_speed,
        track_scale=scale,
        reach=layout.half_track * scale,
        skid=layout.skid / scale,
    )


def _separate_masses(chassis: Chassis, wheels: list[Wheel]) -> None:
    """The wheels' masses are at their hubs. They pitch with the body, and do not roll with it.

    A free body has a mass matrix in place of this.
    """
    mass, height, sprung = chassis.mass, chassis.com_height, chassis.sprung_mass
    chassis.roll_height = height - sum(wheel.mass * wheel.radius for wheel in wheels) / mass
    sprung_height = chassis.roll_height * mass / sprung
    chassis.roll_inertia += sprung * sprung_height**2 - mass * chassis.roll_height**2
    chassis.pitch_inertia += sprung * (sprung_height - height) ** 2
    for index, wheel in enumerate(wheels):
        other = wheels[index ^ 1]
        chassis.pitch_inertia += wheel.mass * (wheel.radius - height) ** 2
        moment = wheel.mass * wheel.radius + other.mass * other.radius
        wheel.side_lift = moment / (2 * wheel.y * mass)


def _two_axles(
    layout: placed.Layout, wheels: list[Wheel], corners: list[CornerModel], gears: Differential
) -> list[Wheel]:
    """Join the steered wheels into one on the centre line, and the others into a second."""
    axles = []
    for number, (x, other) in enumerate(
        [(layout.front, layout.rear), (-layout.rear, layout.front)]
    ):
        members = [i for i, corner in enumerate(layout.corners) if corner.axle.steered == (x > 0)]
        load = sum(wheels[i].static_load for i in members)
        axle = Wheel(
            x=x,
            steer_arm=layout.turn_base if x > 0 else layout.pivot - layout.rear,
            rolling_resistance=wheels[members[0]].rolling_resistance,
            limit_cos=0.0,
            toe_cos=1.0,
            static_load=sum(wheel.static_load for wheel in wheels) * other / layout.wheelbase,
            pitch_share=math.copysign(1 / layout.wheelbase, x),
        )
        for i in members:
            unlike = wheels[i].rolling_resistance - wheels[members[0]].rolling_resistance
            axle.rolling_resistance += unlike * wheels[i].static_load / load
            corners[i].wheel, corners[i].share = number, wheels[i].static_load / load
            for name in _SUMMED + _AVERAGED:
                weight = corners[i].share if name in _AVERAGED else 1.0
                setattr(axle, name, getattr(axle, name) + weight * getattr(wheels[i], name))
        axles.append(axle)
    for drive in (gears.front, gears.rear):
        drive.left = drive.right = corners[drive.left].wheel
    return axles


def _differential(
    params: ChassisParams, layout: placed.Layout, wheels: list[Wheel]
) -> Differential:
    """The differentials, with each wheel's `drive_share` set as if they were open."""
    driven = [i for i, corner in enumerate(layout.corners) if corner.axle.driven]
    if params.drive != "four_wheel":
        for i in driven if params.drive == "n_wheel" else ():
            wheels[i].drive_share = 1 / len(driven)
        return Differential()
    given = params.differential
    kind, _, axles = given.type.rpartition("_")
    gears = Differential(
        limited_slip=int(kind == "limited_slip"),
        split={"4w": given.front_rear_split, "front": 1.0, "rear": 0.0}[axles],
        bias=given.center_bias,
        front=AxleDrive(split=given.front_left_right_split, bias=given.front_bias),
        rear=AxleDrive(split=given.rear_left_right_split, bias=given.rear_bias),
    )
    gears.front.left, gears.front.right = driven[:2]
    gears.rear.left, gears.rear.right = driven[-2:]
    for axle, share in ((gears.front, gears.split), (gears.rear, 1 - gears.split)):
        wheels[axle.left].drive_share += share * axle.split
        wheels[axle.right].drive_share += share * (1 - axle.split)
    return gears


def _curve(formula: MagicFormula) -> Curve:
    return Curve(shape=formula.C, peak=formula.D, curvature=formula.E)


def _engine(params: ChassisParams) -> Engine:
    given = params.engine
    count = len(given.curve_speed)
    engine = Engine(electric=int(given.type == "electric"), curve_count=count)
    for name, kind in Engine.__annotations__.items():
        if kind is float:
            setattr(engine, name, getattr(given, name))
    engine.curve_speed[:count], engine.curve_torque[:count] = given.curve_speed, given.curve_torque
    if engine.electric:
        engine.damping_closed = engine.damping_neutral = given.damping_full
    return engine


def _gearbox(params: ChassisParams) -> Gearbox:
    given, electric = params.gearbox, params.engine.type == "electric"
    ratios = [] if params.drive == "none" else [1.0] if electric else given.ratios
    box = Gearbox(
        automatic=int(given.automatic),
        count=len(ratios),
        reverse_ratio=given.final_drive * (1.0 if electric else given.reverse_ratio),
        switch_time=0.0 if electric else given.switch_time_s,
        clutch_strength=_RIGID_CLUTCH if electric else given.clutch_strength,
        shift_up=given.shift_up * params.engine.max_speed,
        shift_down=given.shift_down * params.engine.max_speed,
        shift_interval=given.shift_interval_s,
    )
    box.ratios[: len(ratios)] = [ratio * given.final_drive for ratio in ratios]
    return box
