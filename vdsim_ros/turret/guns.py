"""The seven guns of the video game Stormworks, and its gravity. None of this describes a real gun.

The figures are from rocamisakitohko's article on the Lacrimosa ballistics computer (2023), turned
from game ticks into seconds.
"""

from typing import NamedTuple

from vdsim_ros.core.errors import InputError, suggest
from vdsim_ros.core.geometry import Vec3

GAME_GRAVITY = 30.0
GAME_TICK_RATE = 60


class Gun(NamedTuple):
    muzzle_speed: float  # m/s
    drag: float  # 1/s, on the velocity over the ground
    lifetime: float  # s
    wind_factor: float  # m/s² for each m/s of horizontal wind

    def push(self, wind: Vec3) -> Vec3:
        """The constant part of a shot's acceleration."""
        east, north, _ = wind
        return (self.wind_factor * east, self.wind_factor * north, -GAME_GRAVITY)


GUNS = {
    name: Gun(speed, drag * GAME_TICK_RATE, ticks / GAME_TICK_RATE, wind)
    for name, speed, drag, ticks, wind in (
        ("machine_gun", 800.0, 0.025, 300, 0.15),
        ("light_autocannon", 1000.0, 0.02, 300, 0.135),
        ("rotary_autocannon", 1000.0, 0.01, 300, 0.13),
        ("heavy_autocannon", 900.0, 0.005, 600, 0.125),
        ("battle_cannon", 800.0, 0.002, 3600, 0.12),
        ("artillery_cannon", 700.0, 0.001, 3600, 0.11),
        ("bertha_cannon", 600.0, 0.0005, 3600, 0.105),
    )
}


def gun_named(name: str) -> Gun:
    if not isinstance(name, str) or name not in GUNS:
        raise InputError(f"there is no gun {name!r}; {suggest(name, GUNS)}")
    return GUNS[name]
