"""Copy a vehicle's settings into the kernel's constant `DetailModel`."""

import math

import numpy as np

from vdsim_ros.core.errors import SettingError
from vdsim_ros.vehicle.curves import build_lookup
from vdsim_ros.vehicle.detail.records import (
    PITCH,
    ROLL,
    SURGE,
    SWAY,
    TRAVEL,
    YAW,
    AxleModel,
    DetailModel,
    SprungBody,
    WheelMount,
)
from vdsim_ros.vehicle.layout import Layout, pitch_shares
from vdsim_ros.vehicle.powertrain.battery import build_battery
from vdsim_ros.vehicle.powertrain.motors import ElectricModel, MotorModel
from vdsim_ros.vehicle.records import Chassis
from vdsim_ros.vehicle.settings import ChassisParams
from vdsim_ros.vehicle.tires.build import build_tire

_FADE = 0.01  # share of a motor's top speed


def build_detail(params: ChassisParams, chassis: Chassis, free_body: bool) -> DetailModel:
    layout = Layout(params)
    corners = layout.corners
    model = DetailModel(
        user_suspension=int(params.subsystems.suspension is not None),
        user_drivetrain=int(params.subsystems.drivetrain is not None),
        electric=build_electric(params, layout, chassis),
    )
    for index, corner in enumerate(corners[::2]):
        tables = corner.axle.kinematics
        model.axles[index] = AxleModel(
            tire=build_tire(corner.tire),
            camber=build_lookup(tables.travel, tables.camber),
            toe=build_lookup(tables.travel, tables.toe),
        )
    places, even = [corner.x for corner in corners], [1.0] * len(corners)
    pitches, rolls = pitch_shares(places, even), pitch_shares([c.y for c in corners], even)
    for index, (corner, fit) in enumerate(zip(corners, layout.tire_fits, strict=True)):
        centre = corner.axle.kinematics.roll_center
        upright = 0.0 if params.inertia.wheels_roll else corner.wheel.radius
        model.mounts[index] = WheelMount(
            fit=fit,
            camber=corner.wheel.camber,
            rolling_resistance=corner.tire.rolling_resistance,
            hub_sway=(centre - upright) / (2 * corner.y),
            contact_sway=centre / (2 * corner.y),
            mean_weight=(1 - sum(places) * pitches[index]) / len(corners),
            pitch_weight=pitches[index],
            roll_weight=rolls[index],
        )
    if free_body:
        model.body = _sprung_body(params, chassis, model.mounts)
    return model


def build_electric(params: ChassisParams, layout: Layout, chassis: Chassis) -> ElectricModel:
    model = ElectricModel(count=len(params.motors))
    if params.battery:
        model.battery = build_battery(params.battery)
    for index, (name, given) in enumerate(params.motors.items()):
        driven = [chassis.corners[number].wheel for number in layout.wheels_of(name)]
        left, right = driven[0], driven[-1]
        inertia = sum(chassis.wheels[number].inertia for number in {left, right}) / given.ratio**2
        pull = sum(motor.max_torque * motor.ratio for motor in params.motors.values())
        shares = chassis.wheels[left].drive_share + chassis.wheels[right].drive_share
        model.motors[index] = MotorModel(
            left=left,
            right=right,
            portion=given.max_torque * given.ratio / pull / shares,
            ratio=given.ratio,
            max_torque=given.max_torque,
            max_power=given.max_power,
            max_speed=given.max_speed,
            fade=max(_FADE * given.max_speed, 2 * given.max_torque * chassis.dt / inertia),
            curve=build_lookup(given.curve_speed, given.curve_torque),
            efficiency=given.efficiency,
            lag_gain=-math.expm1(-chassis.dt / given.tau_s) if given.tau_s else 1.0,
            regen_limit=given.regen_limit,
            regen_coast=given.regen_coast,
            regen_brake=given.regen_brake,
        )
    return model


def _sprung_body(params: ChassisParams, chassis: Chassis, mounts: list[WheelMount]) -> SprungBody:
    """The mass matrix is the sum, over the masses, of m J'J, where J takes the speeds to a velocity."""
    wheels, count = chassis.wheels[: chassis.wheel_count], TRAVEL + chassis.wheel_count
    hubs = np.array([(w.x, w.y, w.radius - params.com_height) for w in wheels])
    centre = -np.array([w.mass for w in wheels]) @ hubs / chassis.sprung_mass

    def partials(place: np.ndarray) -> np.ndarray:
        return np.hstack([np.eye(3), np.cross(place, np.eye(3)), np.zeros((3, len(wheels)))])

    matrix = chassis.sprung_mass * partials(centre).T @ partials(centre)
    for index, (wheel, hub) in enumerate(zip(wheels, hubs, strict=True)):
        velocity, sway = partials(hub), mounts[index].hub_sway
        velocity[:, TRAVEL + index] = (0, sway, 1)
        velocity[:, TRAVEL + (index ^ 1)] = (0, -sway, 0)
        matrix += wheel.mass * velocity.T @ velocity
    own = (params.inertia.roll, params.inertia.pitch, params.inertia.yaw - matrix[YAW, YAW])
    if params.inertia.yaw <= matrix[YAW, YAW]:
        least = f"must be above the {matrix[YAW, YAW]:.3g} kg m² of the wheels' own masses"
        raise SettingError("inertia.yaw", least, params.inertia.yaw)
    matrix[ROLL:TRAVEL, ROLL:TRAVEL] += np.diag(own)
    mobility, held = np.linalg.inv(matrix), np.zeros((3, count))
    held[:, [SURGE, SWAY, YAW]] = np.eye(3)
    held[:, PITCH], held[:, ROLL] = (-params.com_height, 0, 0), (0, params.com_height, 0)
    reaction = mobility @ held.T @ np.linalg.inv(held @ mobility @ held.T)
    body = SprungBody()
    body.x, body.y, body.z = centre.tolist()
    body.roll_inertia, body.pitch_inertia, body.yaw_inertia = map(float, own)
    for row, answers, reactions in zip(body.rows, mobility, reaction, strict=False):
        row.mobility[:count] = answers.tolist()
        row.by_surge, row.by_sway, row.by_yaw = reactions.tolist()
    return body
