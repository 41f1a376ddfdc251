"""TIFFs and GeoTIFFs, through rasterio, which knows their encodings and coordinate systems."""

import contextlib
import math
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from vdsim_ros.core.errors import InputError
from vdsim_ros.world.ground.terrain import Relief, check_size

_METRES = (
    dict.fromkeys(("m", "metre", "meter"), 1.0)
    | dict.fromkeys(("cm", "centimetre", "centimeter"), 0.01)
    | dict.fromkeys(("mm", "millimetre", "millimeter"), 0.001)
    | dict.fromkeys(("ft", "foot", "feet"), 0.3048)
    | dict.fromkeys(("us survey foot", "us survey feet", "ftu", "us-ft"), 1200 / 3937)
)  # by the unit's name in lower case, without a final s
_USUAL_GAP = -9999  # which many files use without declaring it
_TRUE_SCALE = 0.01  # a projection that stretches the ground by less is taken at its word


def read_tiff(path: Path) -> Relief:
    """Gaps become NaN. Unsigned integers are greys, unless the file says or implies a unit."""
    with _opened(path) as file:
        check_size(file.width, file.height, path)
        bands = [band.name for band in file.colorinterp if band.name != "alpha"]
        if bands not in (["gray"], ["undefined"]):
            raise InputError(f"{path}: must have one band of heights, got {', '.join(bands)}")
        kind, place = np.dtype(file.dtypes[0]), file.transform
        bits = int(file.tags(1, "IMAGE_STRUCTURE").get("NBITS", 8 * kind.itemsize))
        (scale, *_), (offset, *_), (unit, *_) = file.scales, file.offsets, file.units
        placed = not place.is_identity
        if place.b or place.d or place.a <= 0:
            raise InputError(f"{path}: is rotated or mirrored; warp it to a north-up grid")
        stated = bool(unit) or (scale, offset) != (1, 0)
        in_metres = stated or kind.kind != "u" or bits > (8 if placed else 16)
        values = file.read(1, masked=True, out_dtype="float32").filled(np.nan)
        values[values == _USUAL_GAP] = np.nan
        if in_metres:
            values = (values * scale + offset) * _height_unit(unit, file.crs, path)
        else:
            values /= 2**bits - 1
        south_first = placed and place.e > 0
        cell = _cell_size(file) if placed and file.crs else None
    return Relief(np.ascontiguousarray(values if south_first else values[::-1]), in_metres, cell)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """The file alone: GDAL is kept from the side files that it would look for, and from other formats."""
    try:
        import rasterio
        from rasterio._err import CPLE_BaseError
    except ImportError:
        advice = "pip install rasterio, or apt install python3-rasterio"
        raise InputError(f"{path}: a TIFF needs the library rasterio: {advice}") from None
    alone = rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR", GTIFF_REPORT_COMPD_CS="YES")
    try:
        with alone, warnings.catch_warnings():
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            with rasterio.open(path.absolute(), driver="GTiff") as file:
                yield file
    except (rasterio.errors.RasterioError, rasterio.errors.CRSError, CPLE_BaseError) as error:
        cause = " ".join(str(error.__cause__ or error).split())[:200]
        raise InputError(f"{path}: cannot be read as a TIFF: {cause}") from None


def _height_unit(unit: str | None, crs: Any, path: Path) -> float:
    """In metres. Surveys whose map is in feet give their heights in either, so that is no guide."""
    remedy = "state it, as with `gdal_edit.py -units m` or `-units ft`"
    if not unit:
        if crs and crs.is_projected and crs.linear_units_factor[1] != 1:
            problem = f"its map is in {crs.linear_units}, and its heights have no unit"
            raise InputError(f"{path}: {problem}; {remedy}")
        return 1.0
    if (name := unit.lower().removesuffix("s")) not in _METRES:
        raise InputError(f"{path}: the unit of its heights is unknown, got {unit!r:.60}; {remedy}")
    return _METRES[name]


def _cell_size(file: Any) -> tuple[float, float] | None:
    """Of the middle pixel, on the ground. A metre of a Mercator map is half a metre at 60°."""
    from pymap3d import geodetic2enu
    from rasterio._err import CPLE_BaseError
    from rasterio.warp import transform

    crs, (wide, deep) = file.crs, file.res
    if not (crs.is_projected or crs.is_geographic):
        return None
    x, y = file.xy(file.height // 2, file.width // 2)
    try:
        longitudes, latitudes = transform(crs, "EPSG:4326", [x, x + wide, x], [y, y, y + deep])
    except CPLE_BaseError:  # a map of another body than the Earth
        return None
    middle, *others = zip(latitudes, longitudes, strict=True)
    east, north = (math.hypot(*geodetic2enu(*other, 0, *middle, 0)) for other in others)
    if crs.is_projected:
        _, unit = crs.linear_units_factor
        if max(abs(east / (wide * unit) - 1), abs(north / (deep * unit) - 1)) < _TRUE_SCALE:
            return wide * unit, deep * unit
    return (east, north) if 0 < east * north < math.inf else None
