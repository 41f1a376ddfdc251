"""What a vehicle file says about its motors and its battery."""

from typing import ClassVar

import attr

from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.settings import REQUIRED, setting
from vdsim_ros.vehicle.curves import check_table


@attr.define
class MotorParams:
    """An electric motor with its inverter and its fixed gear. Figures are at the motor's shaft."""

    ADVICE: ClassVar = {
        ("rpm", "max_rpm"): "give `max_speed` in rad/s, which is rpm times 0.1047",
        ("gear_ratio", "final_drive"): "give `ratio`",
    }

    max_torque: float = setting(REQUIRED, "N m", "Peak torque", above=0)
    max_power: float = setting(REQUIRED, "W", "Peak power at the shaft", low=1)
    max_speed: float = setting(REQUIRED, "rad/s", "Top speed, where its torque ends", above=0)
    ratio: float = setting(1.0, "", "Motor speed over wheel speed", low=0.01, high=1000)
    inertia: float = setting(0.0, "kg m²", "Of the rotor", low=0)
    curve_speed: list[float] = setting([0.0, 1.0], "", "Rising shares of top speed", low=0, high=1)
    curve_torque: list[float] = setting(
        [1.0, 1.0], "", "Shares of peak torque at those speeds", low=0, high=1
    )
    efficiency: float = setting(
        0.9, "", "Between the battery and the wheel, in either direction", low=0.1, high=1
    )
    tau_s: float = setting(0.01, "s", "Lag of the torque", low=0, high=10)
    regen_limit: float = setting(
        1.0, "", "Share of its torque that it can brake with", low=0, high=1
    )
    regen_coast: float = setting(0.05, "", "Share regenerated off the throttle", low=0, high=1)
    regen_brake: float = setting(0.3, "", "Further share regenerated at full brake", low=0, high=1)

    def check(self) -> None:
        check_table(self, "curve_speed", "curve_torque")


@attr.define
class BatteryParams:
    """An open-circuit voltage that depends on the charge, behind a resistance."""

    ADVICE: ClassVar = {
        ("capacity", "capacity_kwh", "energy", "kwh"): (
            "give `capacity_ah`, which is the energy in Wh divided by the mean voltage"
        ),
    }

    capacity_ah: float = setting(REQUIRED, "A h", "Charge from full to empty", above=0)
    voltage: float = setting(REQUIRED, "V", "Open-circuit voltage when full", above=0)
    charge: float = setting(1.0, "", "State of charge at the start", low=0, high=1)
    curve_charge: list[float] = setting(
        [0.0, 0.1, 0.5, 1.0], "", "Rising states of charge", low=0, high=1
    )
    curve_voltage: list[float] = setting(
        [0.72, 0.83, 0.89, 1.0], "", "Shares of `voltage` at those", low=0.01, high=1
    )
    resistance: float = setting(0.0, "Ω", "Internal resistance, which makes the voltage sag", low=0)
    min_voltage: float = setting(0.0, "V", "The current is limited to keep it above this", low=0)
    max_current: float | None = setting(None, "A", "Limit while discharging", above=0)
    max_power: float | None = setting(None, "W", "Limit at the terminals, discharging", above=0)
    max_charge_current: float | None = setting(None, "A", "Limit while regenerating", low=0)
    max_charge_power: float | None = setting(None, "W", "Limit while regenerating", low=0)
    auxiliary_power: float = setting(0.0, "W", "A steady load besides the motors", low=0)

    def check(self) -> None:
        check_table(self, "curve_charge", "curve_voltage")
        if self.min_voltage >= self.voltage:
            raise SettingError("min_voltage", "must be below `voltage`", self.min_voltage)
