"""Height maps: grey images of up to 16 bits, and GeoTIFFs, which give their own scale."""

import base64
import json
import math
import warnings
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vdsim_ros.core.errors import InputError, SettingError
from vdsim_ros.world.settings import TerrainParams
from vdsim_ros.world.terrain import Terrain

MAX_CELLS = 4097**2
_HIGHEST = 2e4  # m
_LEAST_FRICTION = 0.01
_FORMATS = ("PNG", "PPM", "BMP", "JPEG", "TIFF", "GIF")
_SAMPLE_FORMAT, _PIXEL_SCALE, _TIE_POINT, _MATRIX = 339, 33550, 33922, 34264  # TIFF tags
_GEO_KEYS, _NO_DATA = 34735, 42113
_MODEL_TYPE, _PROJECTION, _LINEAR_UNITS, _VERTICAL_UNITS = 1024, 3072, 3076, 4099  # GeoTIFF keys
_GEOGRAPHIC, _WEB_MERCATOR, _METRE, _SIGNED = 2, 3857, 9001, 2
_METRES = {_METRE: 1.0, 9002: 0.3048, 9003: 1200 / 3937}


class Relief(NamedTuple):
    """A file's pixels, with row 0 in the south: metres, or else shares of white.

    `cell` is a pixel's size to the east and to the north, if the file gives it.
    """

    values: np.ndarray
    in_metres: bool
    cell: tuple[float, float] | None


def read_relief(path: Path) -> Relief:
    from PIL import Image

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # our limit is lower
            image = Image.open(path, formats=_FORMATS)
        with image:
            _check_size(image.width, image.height, path)
            tags = dict(getattr(image, "tag_v2", {}))
            values, white = _pixels(image, path)
    except InputError:
        raise
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        kinds = "a grey image, or a GeoTIFF of one band with up to 32 bits"
        raise InputError(f"{path}: cannot be read as {kinds}: {error}") from None
    keys = _geo_keys(tags)
    cell = _cell_size(tags, keys, len(values), path)
    signed = _SIGNED in np.atleast_1d(tags.get(_SAMPLE_FORMAT, ()))
    in_metres = not white or signed or (cell is not None and white > 255)
    missing = ~np.isfinite(values) | (values == np.float32(tags.get(_NO_DATA, "nan")))
    if missing.any():
        raise InputError(f"{path}: has no data in {missing.sum()} pixels; fill or crop them")
    values *= _metres(keys, _VERTICAL_UNITS, path) if in_metres else 1 / white
    if np.abs(values).max() > _HIGHEST:
        raise InputError(f"{path}: has heights beyond {_HIGHEST:g} m; fill or crop any gaps")
    return Relief(np.ascontiguousarray(values[::-1]), in_metres, cell)


def make_terrain(params: TerrainParams, heights: Relief, friction: Relief | None) -> Terrain:
    if heights.in_metres and params.height is not None:
        raise SettingError("height", "must be left out, because this file holds metres")
    if not heights.in_metres and params.height is None:
        raise SettingError("height", "is required for an image: the height of white, in metres")
    cell = (params.resolution, params.resolution) if params.resolution else heights.cell
    if cell is None:
        raise SettingError("resolution", "is required, because this file gives no size of a pixel")
    if friction and friction.in_metres:
        raise SettingError("friction", "must be a grey image of 8 or 16 bits", params.friction)
    west, south = params.origin
    return Terrain(
        heights.values * np.float32(params.height or 1.0),
        cell,
        (west, south),
        np.maximum(friction.values, np.float32(_LEAST_FRICTION)) if friction else None,
    )


def relief_as_text(relief: Relief) -> str:
    """A compact form for a recording, which `relief_from_text` reads back exactly."""
    values = base64.b64encode(zlib.compress(relief.values.astype("<f4").tobytes(), 3)).decode()
    return json.dumps(relief._asdict() | {"values": values, "shape": relief.values.shape})


def relief_from_text(text: str, source: str) -> Relief:
    try:
        content = json.loads(text)
        rows, columns = content["shape"]
        _check_size(columns, rows, source)
        data = zlib.decompressobj().decompress(base64.b64decode(content["values"]), 4 * MAX_CELLS)
        values = np.frombuffer(data, "<f4").reshape(rows, columns)
        wide, deep = map(float, content["cell"] or (1, 1))
        if not (np.abs(values).max() <= _HIGHEST and 0 < wide * deep < math.inf and wide > 0):
            raise ValueError
        return Relief(values, bool(content["in_metres"]), content["cell"] and (wide, deep))
    except (ValueError, KeyError, TypeError, zlib.error):
        raise InputError(f"{source}: the recorded terrain is damaged") from None


def _check_size(columns: int, rows: int, source: object) -> None:
    if min(columns, rows) < 2 or columns * rows > MAX_CELLS:
        limits = f"must be at least 2 by 2 pixels, and have at most {MAX_CELLS:,}"
        raise InputError(f"{source}: {limits}, got {columns} by {rows}")


def _pixels(image: Any, path: Path) -> tuple[np.ndarray, int]:
    """The values, and that of white, which is 0 if they are not greys."""
    if image.mode == "F" or (image.mode == "I" and image.format == "TIFF"):
        return np.array(image, np.float32), 0
    if image.mode.startswith("I"):
        return np.array(image).astype(np.float32), 65535
    if any(";16" in str(tile) for tile in image.tile):  # Pillow would keep only the upper 8 bits
        raise InputError(f"{path}: has 16 bits in several channels; save it as grey, with no alpha")
    red, green, blue, alpha = np.moveaxis(np.asarray(image.convert("RGBA"), np.int16), -1, 0)
    if max(np.abs(red - green).max(), np.abs(red - blue).max()) > 2:
        raise InputError(f"{path}: is in colour, and must be grey")
    if not alpha.all():
        raise InputError(f"{path}: has transparent pixels; fill or crop them")
    return green.astype(np.float32), 255


def _geo_keys(tags: dict[int, Any]) -> dict[int, int]:
    """The keys whose value stands in the directory itself, after its header of four numbers."""
    numbers = iter(tags.get(_GEO_KEYS, ())[4:])
    rows = zip(numbers, numbers, numbers, numbers, strict=False)
    return {key: value for key, elsewhere, _, value in rows if not elsewhere}


def _metres(keys: dict[int, int], key: int, path: Path) -> float:
    if (unit := keys.get(key, _METRE)) not in _METRES:
        raise InputError(f"{path}: its unit must be metres or feet, got the EPSG code {unit}")
    return _METRES[unit]


def _cell_size(
    tags: dict[int, Any], keys: dict[int, int], rows: int, path: Path
) -> tuple[float, float] | None:
    if _MATRIX in tags or keys.get(_PROJECTION) == _WEB_MERCATOR:
        problem = "is rotated or in Web Mercator; warp it to a north-up grid in metres, such as UTM"
        raise InputError(f"{path}: {problem}")
    if _PIXEL_SCALE not in tags:
        return None
    wide, deep, *_ = tags[_PIXEL_SCALE]
    if not (0 < wide < math.inf and 0 < deep < math.inf):
        raise InputError(f"{path}: its pixel scale must be above 0, got {wide:g} by {deep:g}")
    if keys.get(_MODEL_TYPE) != _GEOGRAPHIC:
        unit = _metres(keys, _LINEAR_UNITS, path)
        return wide * unit, deep * unit
    if _TIE_POINT not in tags:
        raise InputError(f"{path}: is in degrees, and has no tie point to give its latitude")
    from pymap3d import geodetic2enu

    _, tied_row, _, _, latitude, *_ = tags[_TIE_POINT]
    middle = latitude + (tied_row - rows / 2) * deep
    east, north, _ = geodetic2enu(middle + deep, wide, 0, middle, 0, 0)
    return float(east), float(north)
