"""A battery: an open-circuit voltage E that depends on the charge, behind a resistance R.

A power P at the terminals draws the current I for which P = (E - R I) I. Both are positive while it
discharges. An empty battery gives nothing, and a full one takes nothing.
"""

import math

from vdsim_ros.core.geometry import clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record
from vdsim_ros.vehicle.curves import Lookup, build_lookup, look_up
from vdsim_ros.vehicle.powertrain.settings import BatteryParams

HOUR = 3600.0
_NO_LIMIT = 1e15


class BatteryModel(Record):
    capacity: float  # in coulombs; 0 if there is no battery
    start_charge: float
    voltage: Lookup
    resistance: float
    min_voltage: float
    max_current: float
    max_power: float
    max_charge_current: float
    max_charge_power: float
    auxiliary_power: float


class BatteryMotion(Record):
    """In SI units. The energies are totals since the start, and regeneration lowers `energy`."""

    charge: float  # from 0 to 1
    voltage: float
    current: float
    power: float
    peak_power: float  # within the last tick
    energy: float  # through the terminals
    heat: float  # lost in its resistance
    motor_loss: float


def build_battery(params: BatteryParams) -> BatteryModel:
    limits = ("max_current", "max_power", "max_charge_current", "max_charge_power")
    volts = [params.voltage * share for share in params.curve_voltage]
    return BatteryModel(
        capacity=params.capacity_ah * HOUR,
        start_charge=params.charge,
        voltage=build_lookup(params.curve_charge, volts),
        resistance=params.resistance,
        min_voltage=params.min_voltage,
        auxiliary_power=params.auxiliary_power,
        **{k: _NO_LIMIT if (given := getattr(params, k)) is None else given for k in limits},
    )


@jittable
def power_limits(model: BatteryModel, charge: float, dt: float) -> tuple[float, float]:
    """The most power that it can take in this substep, and the most that it can give."""
    source, resistance = look_up(model.voltage, charge), model.resistance
    inward = min(model.max_charge_current, (1 - charge) * model.capacity / dt)
    outward = min(model.max_current, charge * model.capacity / dt)
    if source <= model.min_voltage:
        outward = 0.0
    elif resistance:  # below half its voltage, more current would give less power
        outward = min(outward, (source - max(model.min_voltage, source / 2)) / resistance)
    return (
        min(inward * (source + resistance * inward), model.max_charge_power),
        min(outward * (source - resistance * outward), model.max_power),
    )


@jittable
def draw(model: BatteryModel, state: BatteryMotion, power: float, dt: float) -> None:
    source = look_up(model.voltage, state.charge)
    root = math.sqrt(max(source * source - 4 * model.resistance * power, 0.0))
    state.voltage = (source + root) / 2
    state.power, state.current = power, power / state.voltage
    state.peak_power = max(state.peak_power, power)
    state.charge = clamp(state.charge - dt * state.current / model.capacity, 0.0, 1.0)
    state.energy += dt * power
    state.heat += dt * model.resistance * state.current * state.current
