"""Height maps from grey images, TIFFs and recordings, and the terrain that they make."""

import base64
import functools
import json
import math
import warnings
import weakref
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from vdsim_ros.core.errors import InputError, SettingError
from vdsim_ros.core.inputs import digest_of, note_input
from vdsim_ros.world.ground.terrain import MAX_CELLS, Relief, Terrain, check_size
from vdsim_ros.world.settings import TerrainParams

_HIGHEST = 2e4  # m
_LEAST_FRICTION = 0.01
_FORMATS = ("PNG", "PPM", "BMP", "JPEG", "GIF")


class ReliefFile:
    """A relief, and the compact `text` for a recording that `relief_from_text` reads back exactly."""

    def __init__(self, relief: Relief) -> None:
        self.relief = relief

    @functools.cached_property
    def text(self) -> str:
        values = np.ascontiguousarray(self.relief.values, "<f4")
        packed = base64.b64encode(zlib.compress(values.data, 1)).decode()
        return json.dumps(self.relief._asdict() | {"values": packed, "shape": values.shape})


_in_use: weakref.WeakValueDictionary[object, ReliefFile] = weakref.WeakValueDictionary()


def relief_file(path: Path) -> ReliefFile:
    """A sweep loads its scenario for every run, so the same bytes are decoded once while they are in use."""
    note_input(path)
    if (found := _in_use.get(key := (path, digest_of(path)))) is None:
        found = _in_use[key] = ReliefFile(_read_relief(path))
    return found


def _read_relief(path: Path) -> Relief:
    if path.suffix.lower() in (".tif", ".tiff"):
        from vdsim_ros.world.ground.terrain_geotiff import read_tiff

        relief = read_tiff(path)
    else:
        relief = _read_image(path)
    if gaps := np.count_nonzero(~np.isfinite(relief.values)):
        raise InputError(f"{path}: has no data in {gaps} pixels; fill or crop them")
    if np.abs(relief.values).max() > _HIGHEST:
        raise InputError(f"{path}: has heights beyond {_HIGHEST:g} m; fill or crop any gaps")
    return relief


def make_terrain(params: TerrainParams, heights: Relief, friction: Relief | None) -> Terrain:
    if heights.in_metres and params.height is not None:
        raise SettingError("height", "must be left out, because this file holds metres")
    if not heights.in_metres and params.height is None:
        raise SettingError("height", "is required for an image: the height of white, in metres")
    cell = (params.resolution, params.resolution) if params.resolution else heights.cell
    if cell is None:
        raise SettingError(
            "resolution", "is required, because this file gives no size of a pixel on the Earth"
        )
    if friction and friction.in_metres:
        raise SettingError(
            "friction", "must be a grey image, and this file holds heights", params.friction
        )
    west, south = params.origin
    return Terrain(
        heights.values * np.float32(params.height or 1.0),
        cell,
        (west, south),
        np.maximum(friction.values, np.float32(_LEAST_FRICTION)) if friction else None,
    )


def relief_from_text(text: str, source: str) -> Relief:
    try:
        content = json.loads(text)
        rows, columns = content["shape"]
        check_size(columns, rows, source)
        data = zlib.decompressobj().decompress(base64.b64decode(content["values"]), 4 * MAX_CELLS)
        values = np.frombuffer(data, "<f4").reshape(rows, columns)
        wide, deep = map(float, content["cell"] or (1, 1))
        if not (np.abs(values).max() <= _HIGHEST and 0 < wide * deep < math.inf and wide > 0):
            raise ValueError
        return Relief(values, bool(content["in_metres"]), content["cell"] and (wide, deep))
    except (ValueError, KeyError, TypeError, zlib.error):
        raise InputError(f"{source}: the recorded terrain is damaged") from None


def _read_image(path: Path) -> Relief:
    from PIL import Image

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # our limit is lower
            image = Image.open(path, formats=_FORMATS)
        with image:
            check_size(image.width, image.height, path)
            return Relief(np.ascontiguousarray(_greys(image, path)[::-1]), False, None)
    except InputError:
        raise
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        kinds = "a grey image (PNG, PGM, BMP, JPEG or GIF), and its name does not end in .tif"
        raise InputError(f"{path}: cannot be read as {kinds}: {error}") from None


def _greys(image: Any, path: Path) -> np.ndarray:
    """As shares of white, with NaN where a pixel is transparent."""
    if image.mode == "F":
        raise InputError(f"{path}: holds floats, and not greys; save it as a TIFF")
    if image.mode.startswith("I"):
        values = np.array(image).astype(np.float32)
        values[values == image.info.get("transparency", -1)] = np.nan
        return values * np.float32(1 / 65535)
    if any(";16" in str(tile) for tile in image.tile):  # Pillow would keep only the upper 8 bits
        raise InputError(f"{path}: has 16 bits in several channels; save it as grey, with no alpha")
    red, green, blue, alpha = np.moveaxis(np.asarray(image.convert("RGBA"), np.int16), -1, 0)
    if max(np.abs(red - green).max(), np.abs(red - blue).max()) > 2:
        raise InputError(f"{path}: is in colour, and must be grey")
    return np.where(alpha, green, np.nan).astype(np.float32) * np.float32(1 / 255)
