"""Actuator settings. Names follow VDSim's actuator guide, and every stage is off by default."""

from typing import Any

import attr

from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.settings import group, setting

MAX_FADE_POINTS = 16


@attr.define
class ChannelParams:
    """In order: dead zone, dead time, backlash, two lags, rate limit, saturation, user stage."""

    dead_zone: float = setting(0.0, "", "Input ignored around zero", low=0, high=0.99)
    dead_time_s: float = setting(0.0, "s", "Pure delay, interpolated between substeps", low=0)
    backlash: float = setting(0.0, "", "Total width of the backlash", low=0)
    tau_s: float = setting(0.0, "s", "Time constant of a first-order lag", low=0)
    natural_frequency: float = setting(
        0.0,
        "rad/s",
        "Of a second-order lag, which can overshoot and ring; 0 for none",
        low=0,
        high=1e5,
    )
    damping_ratio: float = setting(
        0.7, "", "Of the second-order lag; below 1 it overshoots", low=0, high=100
    )
    rate_limit: float = setting(0.0, "1/s", "Fastest change; 0 for no limit", low=0)
    out_min: float = setting(-1e9, "", "Lower saturation")
    out_max: float = setting(1e9, "", "Upper saturation")
    gain: float = setting(1.0, "", "Scales the input, as in a weak or misjudged actuator", low=0)
    stuck: bool = setting(False, "", "The output stays where it is")
    user: Any = setting(
        None, "", 'An object with `step(u, dt)`, or `{class: "module:Name", args: {}}`'
    )

    def mean_delay_s(self) -> float:
        """How long the output trails a slow ramp, through the dead time and both lags."""
        second = 2 * self.damping_ratio / self.natural_frequency if self.natural_frequency else 0.0
        return self.dead_time_s + self.tau_s + second

    def check(self) -> None:
        if self.out_max < self.out_min:
            raise SettingError("out_max", "must be at least out_min", self.out_max)


@attr.define
class FrictionParams:
    enabled: bool = setting(False, "", "A servo with LuGre friction replaces the lag")
    sigma0: float = setting(1e4, "N m/rad", "Bristle stiffness", above=0)
    sigma1: float = setting(100.0, "N m s/rad", "Bristle damping", low=0)
    sigma2: float = setting(0.4, "N m s/rad", "Viscous friction", low=0)
    Tc: float = setting(1.0, "N m", "Sliding friction", above=0)
    Ts: float = setting(1.6, "N m", "Breakaway friction", above=0)
    ws: float = setting(0.05, "rad/s", "Stribeck speed", low=1e-9)


@attr.define
class SteerParams(ChannelParams):
    friction: FrictionParams = group(FrictionParams, "A servo with friction, in place of the lag")
    inertia: float = setting(0.02, "kg m²", "Inertia of the servo", above=0)
    servo_kp: float = setting(60.0, "N m/rad", "Proportional gain of the servo", low=0)
    servo_kd: float = setting(6.0, "N m s/rad", "Derivative gain of the servo", low=0)


@attr.define
class ThermalParams:
    enabled: bool = setting(False, "", "Whether hot brakes lose force")
    heat_coeff: float = setting(2.0, "K/m", "Heating per metre at full pedal", low=0, high=1e4)
    cool_coeff: float = setting(0.01, "1/s", "Cooling toward T_ambient", low=0, high=100)
    T_ambient: float = setting(20.0, "°C", "Temperature of the air, and of the brakes at the start")
    mu_T_temp: list[float] = setting(
        [300.0, 500.0, 700.0], "°C", "Temperatures of the fade curve, in rising order"
    )
    mu_T_scale: list[float] = setting(
        [1.0, 0.8, 0.5], "", "Share of the brake force left at each of those temperatures", low=0
    )

    def check(self) -> None:
        if not 0 < len(self.mu_T_temp) <= MAX_FADE_POINTS or self.mu_T_temp != sorted(
            set(self.mu_T_temp)
        ):
            requirement = f"must have 1 to {MAX_FADE_POINTS} rising values"
            raise SettingError("mu_T_temp", requirement, self.mu_T_temp)
        if len(self.mu_T_scale) != len(self.mu_T_temp):
            raise SettingError("mu_T_scale", "must be as long as mu_T_temp", self.mu_T_scale)


@attr.define
class WheelChannelParams:
    """How one wheel's brake or drive differs from its channel."""

    gain: float = setting(1.0, "", "Scales this wheel's input", low=0)
    dead_time_s: float = setting(0.0, "s", "Added to the channel's", low=0)
    tau_s: float = setting(0.0, "s", "Added to the channel's", low=0)
    stuck: bool = setting(False, "", "This wheel's output stays where it is")


@attr.define
class PedalParams(ChannelParams):
    wheels: dict[str, WheelChannelParams] = setting(
        {}, "", "Wheels that differ from the rest, by name, such as `front_left`"
    )

    def of_wheel(self, name: str) -> "PedalParams":
        """One wheel's chain. Its gain comes on top of the channel's."""
        own = self.wheels[name]
        return attr.evolve(
            self,
            gain=own.gain,
            dead_time_s=self.dead_time_s + own.dead_time_s,
            tau_s=self.tau_s + own.tau_s,
            stuck=self.stuck or own.stuck,
        )


@attr.define
class BrakeParams(PedalParams):
    thermal: ThermalParams = group(ThermalParams, "Brake fade")


@attr.define
class ActuatorParams:
    """One chain for each channel. Angles are in radians, and pedals go from 0 to 1."""

    steer: SteerParams = group(SteerParams, "Road-wheel angle")
    throttle: PedalParams = group(PedalParams, "Throttle pedal")
    brake: BrakeParams = group(BrakeParams, "Brake pedal")
    azimuth: ChannelParams = group(ChannelParams, "Angle about the vertical axis, positive left")
    elevation: ChannelParams = group(ChannelParams, "Angle above the horizontal, positive up")


CHANNELS = tuple(attr.fields_dict(ActuatorParams))
# Every vehicle has these, and its equipment may use the rest.
DRIVING_CHANNELS = ("steer", "throttle", "brake")
PEDALS = ("throttle", "brake")  # each wheel has a chain of its own on these
