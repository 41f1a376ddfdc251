"""Copy a tyre's settings into the kernel's records, and work out its figures at a static load."""

import math

import attr

from vdsim_ros.vehicle.curves import build_lookup
from vdsim_ros.vehicle.records import Curve
from vdsim_ros.vehicle.settings import WheelParams
from vdsim_ros.vehicle.tires import records
from vdsim_ros.vehicle.tires.models import steady_forces
from vdsim_ros.vehicle.tires.records import TireAgeing, TireContact, TireFit, TireModel
from vdsim_ros.vehicle.tires.settings import TIRE_KINDS, TireParams
from vdsim_ros.vehicle.tires.tir_file import TirFile, parse_tir

PROBE_SPEED, PROBE_SLIP = 10.0, 1e-4
_PEAK_SLIPS = [0.02 * 1.4**step for step in range(11)]


def file_of(tire: TireParams) -> TirFile | None:
    return parse_tir(str(tire.file_contents), tire.file) if tire.file else None


def build_tire(tire: TireParams) -> TireModel:
    along, across = (
        Curve(shape=curve.C, peak=curve.D, curvature=curve.E)
        for curve in (tire.longitudinal, tire.lateral)
    )
    model = TireModel(
        kind=getattr(records, tire.kind.upper()),
        longitudinal=along,
        lateral=across,
        load_sensitivity=tire.load_sensitivity,
        ageing=_ageing(tire),
    )
    if own := getattr(model, tire.kind, None):
        setattr(model, tire.kind, type(own)(**attr.asdict(getattr(tire, tire.kind))))
    if file := file_of(tire):
        model.formula, model.formula_side = file.formula, file.side
        model.formula_sign = -math.copysign(1.0, file.formula.pky1 * file.formula.pky2)
    return model


def fit_tire(tire: TireParams, wheel: WheelParams, load: float) -> TireFit:
    """A user's class is not run. Its figures are taken to be those of `linear`."""
    along, across = tire.longitudinal, tire.lateral
    fit = TireFit(
        static_load=load,
        stiffness_x=load * along.B * along.C * along.D * wheel.longitudinal_stiffness,
        stiffness_y=load * across.B * across.C * across.D * wheel.lateral_stiffness,
        peak_x=along.D,
        peak_y=across.D,
    )
    if "linear" in TIRE_KINDS[tire.kind]:
        fit.stiffness_x = tire.linear.slip_stiffness or fit.stiffness_x
        fit.stiffness_y = tire.linear.cornering_stiffness or fit.stiffness_y
        fit.peak_x = fit.peak_y = tire.linear.friction or across.D
    elif "lateral" not in TIRE_KINDS[tire.kind]:
        _measure(build_tire(tire), fit)
    if file := file_of(tire):
        fit.relaxation_x, fit.relaxation_y = file.relaxation(load, fit.stiffness_x, fit.stiffness_y)
    if tire.relaxation.longitudinal is not None:
        fit.relaxation_x = tire.relaxation.longitudinal
    if tire.relaxation.lateral is not None:
        fit.relaxation_y = tire.relaxation.lateral
    return fit


def _measure(model: TireModel, fit: TireFit) -> None:
    def swing(slip: float) -> tuple[float, float]:
        """Half the change in each pure force between this slip and its negative."""
        fx, _, _ = forces(slip_ratio=slip)
        back, _, _ = forces(slip_ratio=-slip)
        _, fy, _ = forces(slip_tangent=-slip)
        _, right, _ = forces(slip_tangent=slip)
        return (fx - back) / 2, (fy - right) / 2

    def forces(**slip: float) -> tuple[float, float, float]:
        contact = TireContact(load=fit.static_load, speed=PROBE_SPEED, mu=1.0, side=1, **slip)
        return steady_forces(model, fit, contact, 1.0)

    fit.stiffness_x, fit.stiffness_y = (force / PROBE_SLIP for force in swing(PROBE_SLIP))
    fit.peak_x, fit.peak_y = (
        max(column) / fit.static_load for column in zip(*map(swing, _PEAK_SLIPS), strict=True)
    )


def _ageing(tire: TireParams) -> TireAgeing:
    heat, wear = tire.heat, tire.wear
    ageing = TireAgeing(start_temperature=heat.ambient, ambient=heat.ambient, share=heat.share)
    if heat.enabled:
        ageing.start_temperature = heat.ambient if heat.start is None else heat.start
        ageing.capacity, ageing.grip = heat.capacity, build_lookup(heat.temperatures, heat.grip)
        ageing.cooling, ageing.cooling_per_speed = heat.cooling, heat.cooling_per_speed
    if wear.enabled:
        ageing.life, ageing.start_wear, ageing.grip_loss = wear.life, wear.start, wear.grip_loss
    return ageing
