"""A vehicle's own plane. Below L3 it is the plane that best fits the terrain under the wheels."""

import math

from vdsim_ros.core.geometry import GRAVITY, Vec3, clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.vehicle.detail.records import DetailModel, DetailMotion, Direction
from vdsim_ros.vehicle.dynamics import place_of
from vdsim_ros.vehicle.records import SPRUNG, Chassis, Motion
from vdsim_ros.world.ground.road import Plane, Road, bump_height
from vdsim_ros.world.ground.terrain import Landscape, ground_under

_STEEPEST = 0.9  # the sine of a slope
_FITS = 8


@jittable
def vector_of(direction: Direction) -> Vec3:
    return (direction.x, direction.y, direction.z)


@jittable
def keep(direction: Direction, vector: Vec3) -> None:
    direction.x, direction.y, direction.z = vector


@jittable
def tilt_plane(road: Road, plane: Plane, pitch: float, bank: float) -> None:
    """Fill in all that follows from the plane's two angles."""
    cp, sp = math.cos(pitch / 2), math.sin(pitch / 2)
    cb, sb = math.cos(bank / 2), math.sin(bank / 2)
    plane.own, plane.pitch, plane.bank = 1, pitch, bank
    plane.qx, plane.qy, plane.qz, plane.qw = cp * sb, sp * cb, -sp * sb, cp * cb
    cp, sp, cb, sb = cp * cp - sp * sp, 2 * sp * cp, cb * cb - sb * sb, 2 * sb * cb
    plane.east_per_x, plane.east_per_y, plane.north_per_y = cp, sp * sb, cb
    plane.rise_east, plane.rise_north = -sp / cp, sb / (cp * cb)
    plane.gravity_x, plane.gravity_y = GRAVITY * sp, -GRAVITY * cp * sb
    plane.gravity_normal = GRAVITY * cp * cb
    plane.wind_east, plane.wind_north = road.plane.wind_east, road.plane.wind_north
    plane.air_x = cp * plane.wind_east
    plane.air_y = sp * sb * plane.wind_east + cb * plane.wind_north


@jittable
def raise_plane(plane: Plane, motion: Motion, height: float) -> None:
    """Pass the plane through the vehicle's place, at this height."""
    plane.height = height - plane.rise_east * motion.east - plane.rise_north * motion.north


@jittable
def fit_plane(
    road: Road,
    land: Landscape,
    values: list[float],
    chassis: Chassis,
    model: DetailModel,
    plane: Plane,
    motion: Motion,
    state: DetailMotion,
) -> None:
    """By least squares, through the ground under the wheels as the last plane placed them."""
    cos_yaw, sin_yaw = math.cos(motion.yaw), math.sin(motion.yaw)
    state.height = ahead = aside = 0.0
    for index in range(chassis.corner_count):
        corner, mount, patch = chassis.corners[index], model.mounts[index], state.patches[index]
        east, north = place_of(plane, motion, corner.x, corner.y, cos_yaw, sin_yaw)
        height, normal = ground_under(road, land, values, east, north)
        if road.rough and chassis.level == SPRUNG:
            height += bump_height(road, east, north)
        keep(patch.place, (east, north, height))
        keep(patch.up, normal)
        state.height += mount.mean_weight * height
        ahead += mount.pitch_weight * height
        aside += mount.roll_weight * height
    pitch = -math.asin(clamp(ahead * cos_yaw - aside * sin_yaw, -_STEEPEST, _STEEPEST))
    lean = (ahead * sin_yaw + aside * cos_yaw) / math.cos(pitch)
    tilt_plane(road, plane, pitch, math.asin(clamp(lean, -_STEEPEST, _STEEPEST)))
    raise_plane(plane, motion, state.height)


@jittable
def follow_slope(
    road: Road,
    land: Landscape,
    values: list[float],
    chassis: Chassis,
    model: DetailModel,
    plane: Plane,
    motion: Motion,
    state: DetailMotion,
) -> None:
    """Tilt the plane to where the vehicle now is. The IMU feels that, and the tyres do not."""
    pitch, bank = plane.pitch, plane.bank
    fit_plane(road, land, values, chassis, model, plane, motion, state)
    cos_yaw, sin_yaw = math.cos(motion.yaw), math.sin(motion.yaw)
    about_x = (plane.bank - bank) / chassis.dt
    about_y = (plane.pitch - pitch) / chassis.dt * plane.north_per_y
    plane.roll_rate = about_x * cos_yaw + about_y * sin_yaw
    plane.pitch_rate = about_y * cos_yaw - about_x * sin_yaw
    motion.heave_accel = plane.roll_rate * motion.vy - plane.pitch_rate * motion.vx
    motion.yaw += (plane.pitch - pitch) * math.sin(plane.bank)


@jittable
def put_on_ground(
    road: Road,
    land: Landscape,
    values: list[float],
    chassis: Chassis,
    model: DetailModel,
    plane: Plane,
    motion: Motion,
    state: DetailMotion,
    behind: float,
) -> None:
    """`motion` comes with a heading in the map, and the place of the point `behind` its centre."""
    x, y, heading = motion.east, motion.north, motion.yaw
    tilt_plane(road, plane, road.plane.pitch, road.plane.bank)
    for fit in range(_FITS + 1):
        across = math.sin(heading) / plane.north_per_y
        along = (math.cos(heading) - plane.east_per_y * across) / plane.east_per_x
        turn = across * math.cos(heading) - along * math.sin(heading)
        motion.yaw = heading + math.atan2(
            turn, along * math.cos(heading) + across * math.sin(heading)
        )
        if chassis.level == SPRUNG:
            reach = chassis.com_height * plane.gravity_normal / GRAVITY
            plane.center_east, plane.center_north = (
                -reach * plane.rise_east,
                -reach * plane.rise_north,
            )
        motion.east = x if behind else x - plane.center_east
        motion.north = y if behind else y - plane.center_north
        motion.east, motion.north = place_of(
            plane, motion, behind, 0.0, math.cos(motion.yaw), math.sin(motion.yaw)
        )
        if fit < _FITS:
            fit_plane(road, land, values, chassis, model, plane, motion, state)
    raise_plane(plane, motion, state.height)
    for index in range(chassis.wheel_count if chassis.level == SPRUNG else 0):
        place = state.patches[index].place
        gap = place.z - plane.rise_east * place.x - plane.rise_north * place.y - plane.height
        motion.wheels[index].travel = gap * plane.gravity_normal / GRAVITY
