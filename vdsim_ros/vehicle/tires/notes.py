"""What was made of each tyre file, and where it does not suit its wheel."""

from collections.abc import Iterator, Mapping

from vdsim_ros.vehicle.layout import Corner, Layout
from vdsim_ros.vehicle.tires.build import file_of
from vdsim_ros.vehicle.tires.tir_file import TirFile

_OTHER_SIZE = 0.15  # share of the radius; a loaded tyre rolls on a few per cent less


def tire_file_notes(layouts: Mapping[str, Layout]) -> list[str]:
    notes = [
        note
        for name, layout in layouts.items()
        for corner in layout.corners
        if (file := file_of(corner.tire))
        for note in _notes(name, corner, file)
    ]
    return list(dict.fromkeys(notes))


def _notes(vehicle: str, corner: Corner, file: TirFile) -> Iterator[str]:
    f, source, (least, most) = file.formula, corner.tire.file, file.loads
    yield (
        f"{source}: read as {file.version}, for {f.nominal_load:.0f} N on the "
        f"{'left' if file.side > 0 else 'right'}; the wheel's radius, vertical rate and rolling "
        "resistance are the vehicle file's"
    )
    for coupled, lacks in ((f.rbx1, "longitudinal"), (f.rby1, "lateral")):
        if not (coupled and f.combined):
            yield f"warning: {source} has no combined slip in its {lacks} force, so grip is overstated"
    axle = f"the {corner.name.rpartition('_')[0]} wheels of {vehicle}"
    if not least <= corner.static_load <= min(most, f.most_load):
        limits = f"{least:.0f} to {min(most, f.most_load):.0f} N"
        yield f"warning: {source} is fitted from {limits}, and {axle} carry {corner.static_load:.0f} N"
    if abs(corner.wheel.radius / f.radius - 1) > _OTHER_SIZE:
        yield f"warning: {source} has a radius of {f.radius:g} m, and {axle} {corner.wheel.radius:g} m"
