"""Settings of the cascade, the command network and the drivers."""

from typing import Any

import attr

from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.settings import group, setting


@attr.define
class SpeedGains:
    kp: float = setting(0.8, "1/s", "Proportional gain", low=0)
    ki: float = setting(0.2, "1/s²", "Integral gain", low=0)
    i_max: float = setting(3.0, "m", "Limit of the raw integral", low=0)
    ax_clamp: float = setting(3.5, "m/s²", "Limit of the acceleration that it asks for", low=0)


@attr.define
class AccelGains:
    kp: float = setting(0.4, "s²/m", "Proportional gain", low=0)
    ki: float = setting(0.6, "s/m", "Integral gain", low=0)
    kd: float = setting(0.0, "s³/m", "Derivative gain", low=0)
    kff: float = setting(0.1, "s²/m", "Feed-forward gain", low=0)
    i_max: float = setting(2.5, "m/s", "Limit of the raw integral", low=0)
    filter_tau_s: float = setting(0.1, "s", "Lag on the measured acceleration", low=0)
    unit_accel: float = setting(
        4.2, "m/s²", "An output of 1 presses a pedal no further than this needs", above=0
    )
    from_model: bool = setting(
        True, "", "For a commanded acceleration, the vehicle's own figures take the place of `kff`"
    )


@attr.define
class CascadeGains:
    """Gains of the loops that turn speed, acceleration, yaw rate and paths into pedals and steering."""

    vx: SpeedGains = group(SpeedGains, "Speed to acceleration")
    ax: AccelGains = group(AccelGains, "Acceleration to pedals")
    pp_lookahead_min: float = setting(1.5, "m", "Least look-ahead on a commanded path", low=0)
    pp_lookahead_k: float = setting(0.4, "s", "Look-ahead per unit of speed", low=0)
    yaw_kp: float = setting(0.15, "s", "Yaw rate to steering, proportional", low=0)
    yaw_ki: float = setting(0.05, "", "Yaw rate to steering, integral", low=0)


@attr.define
class NetworkParams:
    """The way from the cascade to the actuators. A lost or overtaken command holds the last one."""

    delay_s: float = setting(0.0, "s", "Mean delay, rounded to ticks", low=0)
    jitter_s: float = setting(0.0, "s", "Standard deviation of the delay", low=0)
    drop_rate: float = setting(0.0, "", "Share of commands that are lost", low=0, high=1)


@attr.define
class CommandParams:
    longitudinal_timeout_s: float = setting(0.5, "s", "Then throttle off and brake on", above=0)
    lateral_timeout_s: float = setting(0.5, "s", "Then the steering is held", above=0)
    assist_timeout_s: float = setting(
        0.1, "s", "Then an assist hands its axis back", above=0, high=10
    )
    timeout_brake: float = setting(0.3, "", "The brake pedal after a timeout", low=0, high=1)
    await_node: bool | None = setting(
        None,
        "",
        "Lockstep waits for your node; by default if no part drives or aims this vehicle. `false` "
        "declares it parked, so its checks can pass although nobody drives it",
    )
    stamped_twist: bool = setting(True, "", "`cmd_vel` takes TwistStamped, or else Twist")


@attr.define
class HandlingParams:
    """How a driver or a planner handles this vehicle."""

    lateral_accel: float = setting(3.5, "m/s²", "Sets the speed in bends", above=0, high=100)
    accel: float = setting(2.0, "m/s²", "When speeding up", above=0, high=100)
    decel: float = setting(2.5, "m/s²", "When slowing down", above=0, high=100)
    lookahead_min: float = setting(4.0, "m", "Least distance to the point it steers at", low=0.01)
    lookahead_s: float = setting(0.6, "s", "That distance per unit of speed", low=0)
    prediction_s: float = setting(0.15, "s", "The steering lag that it allows for", low=0, high=5)
    filter_tau_s: float = setting(0.5, "s", "Smoothing of the measured position", low=0)


@attr.define
class DriverParams:
    path: str | None = setting(
        None,
        "",
        "A table of x and y, or of latitude and longitude, and perhaps speed; a GPX file; or the "
        "name of a bundled path",
    )
    track: bool = setting(False, "", "Or follow the centre line of `world.track`")
    commands: str | None = setting(
        None, "", "Or a table with a column t and any names of `cmd/actuators`; each row is held"
    )
    columns: dict[str, Any] = setting(
        {},
        "",
        'The table\'s column for each meaning, by name or number from 1, as in `{speed: "GPS Speed", '
        'x: 3}`. `"3 [km/h]"` also gives the unit, and `null` leaves a meaning without a column',
    )
    speed: float | None = setting(
        None, "m/s", "Top speed; by default the path's own column, or else 10", above=0, high=200
    )
    closed: bool | None = setting(None, "", "By default, closed if the path ends near its start")
    laps: int | None = setting(
        None, "", "Stop after these; by default 1, or no limit if the run has a duration", low=1
    )
    reaction_time_s: float = setting(
        0.0, "s", "Delay of the driver's own answers; about 0.15 for a person", low=0, high=5
    )

    def check(self) -> None:
        if (self.path is not None) + (self.commands is not None) + self.track != 1:
            raise SettingError("", "must have either `path` or `commands`, or else `track: true`")
        if self.track and (self.columns or self.closed is not None):
            raise SettingError(
                "columns" if self.columns else "closed", "has no meaning with `track`"
            )
        for meaning, column in self.columns.items():
            if isinstance(column, bool) or not isinstance(column, str | int | None):
                requirement = "must be a column's name, or its number from 1"
                raise SettingError(f"columns.{meaning}", requirement, column)
