"""What was made of each tyre file, and where it does not suit its wheel."""

from collections.abc import Iterator, Mapping

from vdsim_ros.vehicle.layout import Corner, Layout
from vdsim_ros.vehicle.tires.build import file_of
from vdsim_ros.vehicle.tires.magic_formula import formula_forces
from vdsim_ros.vehicle.tires.tir_file import TirFile

_OTHER_SIZE = 0.15  # share of the radius; a loaded tyre rolls on a few per cent less
_PROBE_CAMBER = 0.02  # rad


def tire_file_notes(layouts: Mapping[str, Layout]) -> list[str]:
    notes = []
    for name, layout in layouts.items():
        for corner in layout.corners:
            if file := file_of(corner.tire):
                notes.append(_reading(corner, file))
                notes += _doubts(name, corner, file)
    return list(dict.fromkeys(notes))


def _reading(corner: Corner, file: TirFile) -> str:
    return (
        f"{corner.tire.file}: read as {file.version}, for {file.formula.nominal_load:.0f} N on the "
        f"{'left' if file.side > 0 else 'right'}; the wheel's radius, vertical rate and rolling "
        "resistance are the vehicle file's"
    ) + f"; unused: {', '.join(file.unused)}" * bool(file.unused)


def _doubts(vehicle: str, corner: Corner, file: TirFile) -> Iterator[str]:
    f, load, (least, most) = file.formula, corner.static_load, file.loads
    warning = f"warning: {corner.tire.file}"
    if file.asks_for_one_force:
        yield f"{warning} has a USE_MODE without both forces, and both are used; check that both were fitted"
    for coupled, lacks in ((f.rbx1, "longitudinal"), (f.rby1, "lateral")):
        if not (coupled and f.combined):
            yield f"{warning} has no combined slip in its {lacks} force, so grip is overstated"
    (_, top_left, _), (_, top_right, _) = (
        formula_forces(f, 0.0, 0.0, load, side * _PROBE_CAMBER, 1.0, 1.0) for side in (-1, 1)
    )
    if top_right - top_left > 1e-4 * load:
        yield f"{warning} pushes away from the side that it leans to; check its sign of camber"
    axle = f"the {corner.name.rpartition('_')[0]} wheels of {vehicle}"
    if not least <= load <= min(most, f.most_load):
        limits = f"{least:.0f} to {min(most, f.most_load):.0f} N"
        yield f"{warning} is fitted from {limits}, and {axle} carry {load:.0f} N"
    if abs(corner.wheel.radius / f.radius - 1) > _OTHER_SIZE:
        yield f"{warning} has a radius of {f.radius:g} m, and {axle} {corner.wheel.radius:g} m"
