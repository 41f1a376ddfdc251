"""Brake fade, as in VDSim: T' = heat x pedal x speed - cool (T - ambient), and a table of T."""

from typing import Annotated

from vdsim_ros.actuators.settings import MAX_FADE_POINTS, ThermalParams
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record


class Fade(Record):
    """The constants of a brake's heating, cooling and loss of force."""

    count: int  # 0 when it is off
    heat: float  # per substep
    cool: float
    warming: Annotated[list[float], MAX_FADE_POINTS]  # above ambient
    scale: Annotated[list[float], MAX_FADE_POINTS]


def build_fade(params: ThermalParams, substep: float) -> Fade:
    if not params.enabled:
        return Fade()
    count = len(params.mu_T_temp)
    fade = Fade(count=count, heat=params.heat_coeff * substep, cool=params.cool_coeff * substep)
    fade.warming[:count] = [temperature - params.T_ambient for temperature in params.mu_T_temp]
    fade.scale[:count] = params.mu_T_scale
    return fade


@jittable
def warm(fade: Fade, warming: float, pedal: float, speed: float) -> float:
    """Kelvin above ambient after one substep."""
    return warming + fade.heat * pedal * abs(speed) - fade.cool * warming


@jittable
def fade_scale(fade: Fade, warming: float) -> float:
    if warming <= fade.warming[0]:
        return fade.scale[0]
    for point in range(1, fade.count):
        if warming <= fade.warming[point]:
            start, low = fade.warming[point - 1], fade.scale[point - 1]
            return low + (warming - start) / (fade.warming[point] - start) * (
                fade.scale[point] - low
            )
    return fade.scale[fade.count - 1]
