"""A PD servo against LuGre friction (Canudas de Wit et al., IEEE TAC 40(3), 1995).

States: the rate w and the bristle deflection z; the angle is the channel's. With command c:
    g = Tc + (Ts - Tc) exp(-(w / ws)²)        z' = w - sigma0 |w| z / g
    I w' = kp (c - angle) - kd w - (sigma0 z + sigma1 z' + sigma2 w)
z is stepped implicitly. Too long a step loses the stiction without any sign of it, so the inner
step is taken from the parameters, whatever the substep.
"""

import math

from vdsim_ros.actuators.settings import SteerParams
from vdsim_ros.core.errors import SettingError
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record

_SHORTEST_STEP = 1e-6


class ServoModel(Record):
    """The constants of a steering servo with LuGre friction."""

    steps: int  # 0 when it is off
    dt: float
    inertia: float
    kp: float
    kd: float
    sigma0: float
    sigma1: float
    sigma2: float
    sliding: float
    breakaway: float
    stribeck: float


class ServoState(Record):
    rate: float
    bristle: float


def build_servo(params: SteerParams, substep: float) -> ServoModel:
    friction = params.friction
    if not friction.enabled:
        return ServoModel()
    damping = max(friction.sigma1 + friction.sigma2 + params.servo_kd, 1e-9)
    stiffness = friction.sigma0 + params.servo_kp
    longest = min(1e-4, 0.6 * params.inertia / damping, 0.2 * math.sqrt(params.inertia / stiffness))
    if longest < _SHORTEST_STEP:
        requirement = (
            "cannot be integrated stably: too small for sigma0, sigma1 and the servo gains"
        )
        raise SettingError("inertia", requirement, params.inertia)
    steps = math.ceil(substep / longest - 1e-9)
    return ServoModel(
        steps=steps,
        dt=substep / steps,
        inertia=params.inertia,
        kp=params.servo_kp,
        kd=params.servo_kd,
        sigma0=friction.sigma0,
        sigma1=friction.sigma1,
        sigma2=friction.sigma2,
        sliding=friction.Tc,
        breakaway=friction.Ts,
        stribeck=friction.ws,
    )


@jittable
def turn_servo(servo: ServoModel, state: ServoState, angle: float, command: float) -> float:
    """The angle after one substep."""
    rate, bristle, dt = state.rate, state.bristle, servo.dt
    for _ in range(servo.steps):
        slow = rate / servo.stribeck
        level = servo.sliding + (servo.breakaway - servo.sliding) * math.exp(-slow * slow)
        bent = (bristle + dt * rate) / (1 + dt * servo.sigma0 * abs(rate) / level)
        friction = servo.sigma0 * bent + servo.sigma1 * (bent - bristle) / dt + servo.sigma2 * rate
        bristle = bent
        rate += dt * (servo.kp * (command - angle) - servo.kd * rate - friction) / servo.inertia
        angle += dt * rate
    state.rate, state.bristle = rate, bristle
    return angle
