"""Occupancy maps, read from Nav2's map files by the rules of its map server.

The image's last row is the map's row 0, and `origin` is the pose of the lower left corner. A cell is
0 if it is free, 100 if it is occupied and -1 if it is unknown. Only a cell of 100 is a wall.
"""

import base64
import cmath
import json
import logging
import os
import warnings
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

import attr
import numpy as np

from vdsim_ros.core.errors import InputError, SettingError, in_file, suggest
from vdsim_ros.core.inputs import note_input
from vdsim_ros.core.settings import REQUIRED, load, setting
from vdsim_ros.files.yaml_files import read_yaml
from vdsim_ros.world.collision.walls import Walls
from vdsim_ros.world.settings import FARTHEST

FREE, OCCUPIED, UNKNOWN = 0, 100, -1
MAX_CELLS = 64_000_000
MAX_SIDE = 32_000
_STRIP = 64  # rows
_FORMATS = ("PNG", "PPM", "BMP", "JPEG", "TIFF", "GIF")


class OccupancyMap(NamedTuple):
    """`cells[row, column]`, with rows along the origin's y axis. `origin` is x, y and yaw."""

    cells: np.ndarray
    resolution: float
    origin: tuple[float, float, float]

    def walls(self) -> Walls:
        return Walls(self.cells, self.resolution, self.origin, OCCUPIED)

    def covers(self, x: float, y: float) -> bool:
        """Whether a point of the world lies on one of the cells."""
        cell, (rows, columns) = self._in_cells(x, y), self.cells.shape
        return 0 <= cell.real <= columns and 0 <= cell.imag <= rows

    def is_unknown(self, x: float, y: float) -> bool:
        """Whether a point of the world lies on an unknown cell, or on none."""
        cell, (rows, columns) = self._in_cells(x, y), self.cells.shape
        inside = 0 <= cell.real < columns and 0 <= cell.imag < rows
        return not inside or self.cells.item(int(cell.imag), int(cell.real)) == UNKNOWN

    def _in_cells(self, x: float, y: float) -> complex:
        east, north, yaw = self.origin
        return complex(x - east, y - north) / cmath.rect(self.resolution, yaw)

    def blocks(self, start: complex, end: complex) -> bool:
        """Whether a wall lies between two points, judged at every half of a cell."""
        first, last = (self._in_cells(point.real, point.imag) for point in (start, end))
        cells = np.linspace(first, last, 2 + int(2 * abs(last - first)))
        where = np.floor([cells.imag, cells.real]).astype(np.int64)
        inside = ((where >= 0) & (where < np.c_[list(self.cells.shape)])).all(axis=0)
        return bool((self.cells[tuple(where[:, inside])] == OCCUPIED).any())


@attr.define
class MapFileParams:
    image: str = setting(REQUIRED, "", "The picture, from this file's folder")
    resolution: float = setting(REQUIRED, "m", "Side of a cell", low=1e-3, high=1e3)
    origin: list[float] = setting(
        REQUIRED, "", "x, y and yaw of the lower left corner", low=-FARTHEST, high=FARTHEST
    )
    occupied_thresh: float = setting(REQUIRED, "", "Occupied from this darkness", low=0, high=1)
    free_thresh: float = setting(REQUIRED, "", "Free up to this darkness", low=0, high=1)
    negate: bool = setting(REQUIRED, "", "White is occupied")
    mode: Literal["trinary", "scale", "raw"] = setting("trinary", "", "How greys are read")

    def check(self) -> None:
        if len(self.origin) != 3:
            raise SettingError("origin", "must be [x, y, yaw]", self.origin)


def read_map(path: Path) -> OccupancyMap:
    """Raises InputError with the file and the cause."""
    if path.suffix.lower() in (".png", ".pgm", ".bmp", ".jpg"):
        raise InputError(f"{path}: is an image; name the map's YAML file, which gives its scale")
    with in_file(path):
        params = load(MapFileParams, _known_keys(read_yaml(path), path))
    cells = _read_cells(_image_of(path, params.image), params)
    if cells.max() < OCCUPIED:
        logging.getLogger(__name__).warning(
            "%s: no cell is occupied, so there are no walls; see negate and occupied_thresh", path
        )
    x, y, yaw = params.origin
    return OccupancyMap(cells, params.resolution, (x, y, yaw))


def map_as_text(grid: OccupancyMap) -> str:
    """A compact form for a recording, which `map_from_text` reads back exactly."""
    cells = base64.b64encode(zlib.compress(np.ascontiguousarray(grid.cells).data, 6)).decode()
    return json.dumps(grid._asdict() | {"cells": cells, "shape": grid.cells.shape})


def map_from_text(text: str, source: str) -> OccupancyMap:
    try:
        content = json.loads(text)
        (rows, columns), (x, y, yaw) = content["shape"], map(float, content["origin"])
        _check_size(columns, rows, source)
        data = zlib.decompressobj().decompress(base64.b64decode(content["cells"]), MAX_CELLS)
        cells, resolution = np.frombuffer(data, np.int8), float(content["resolution"])
        if not (1e-3 <= resolution <= 1e3 and np.isfinite([x, y, yaw]).all()):
            raise ValueError
        return OccupancyMap(cells.reshape(rows, columns), resolution, (x, y, yaw))
    except (ValueError, KeyError, TypeError, zlib.error):
        raise InputError(f"{source}: the recorded map is damaged") from None


def _image_of(path: Path, name: str) -> Path:
    """A map that was saved on a robot often names its image by the path that it had there."""
    named = path.parent / os.path.expanduser(name.replace("\\", "/"))
    beside = path.with_name(named.name or path.name)
    if os.path.exists(named) or beside == path or not os.path.isfile(beside):
        return named
    logging.getLogger(__name__).warning("%s: %s is not there, so %s is read", path, name, beside)
    return beside


def _known_keys(content: Any, path: Path) -> dict[str, Any]:
    """Nav2 passes over other keys, takes a number for `negate`, and a mode in any case."""
    if not isinstance(content, Mapping):
        raise SettingError("", "must be a Nav2 map file, with `image`, `resolution` and `origin`")
    if "track" in content and "image" not in content:
        raise SettingError("", "is a track, so give it as `track`")
    known = attr.fields_dict(MapFileParams)
    for key in content:
        if key not in known:
            logging.getLogger(__name__).warning(
                "%s: the key '%s' is not used; %s", path, key, suggest(key, known)
            )
    values = {key: value for key, value in content.items() if key in known}
    if str(values.get("negate")).isdecimal():
        values["negate"] = bool(int(values["negate"]))
    if isinstance(origin := values.get("origin"), list) and "nan" in str(origin[2:]).lower():
        problem = (
            "its yaw is not a number, as some versions of map_saver write it; replace that by 0"
        )
        raise SettingError("origin", problem)
    if isinstance(values.get("mode"), str):
        values["mode"] = values["mode"].lower()
    return values


def _occupancy_of_greys(params: MapFileParams) -> np.ndarray:
    """The cell for each of the 256 greys. Nav2 compares in single precision, and so does this."""
    greys = np.arange(256)
    if params.mode == "raw":
        return np.where(greys <= OCCUPIED, greys, UNKNOWN).astype(np.int8)
    shade = greys.astype(np.float32) / np.float32(255)
    darkness = shade if params.negate else np.float32(1) - shade
    free, occupied = np.float32(params.free_thresh), np.float32(params.occupied_thresh)
    table = np.full(256, UNKNOWN, np.int8)
    if params.mode == "scale":
        between = (darkness > free) & (darkness < occupied)
        span = np.float32(params.occupied_thresh - params.free_thresh)
        table[between] = np.floor((darkness[between] - free) / span * np.float32(100) + 0.5)
    table[darkness >= occupied] = OCCUPIED
    table[darkness <= free] = FREE
    return table


def _greys(image: Any) -> tuple[np.ndarray, np.ndarray | None]:
    """Each pixel's grey from 0 to 255, and whether it is opaque, if the image can be otherwise."""
    if image.mode.startswith("I"):  # 16 bits, which Pillow would clip and not scale
        return ((np.asarray(image, np.int32) + 128) // 257).astype(np.uint8), None
    if image.mode in ("LA", "PA", "RGBA") or "transparency" in image.info:
        colour = image.convert("RGBA")
        return np.asarray(colour.convert("L")), np.asarray(colour.getchannel("A")) == 255
    return np.asarray(image.convert("L")), None


def _read_cells(path: Path, params: MapFileParams) -> np.ndarray:
    """The image is converted in strips, so that a large one is never copied whole."""
    from PIL import Image

    note_input(path)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # our limit is lower
            image = Image.open(path, formats=_FORMATS)
        with image:
            _check_size(image.width, image.height, path)
            if image.mode == "F":
                raise InputError(f"{path}: has floating-point pixels; save it with 8 or 16 bits")
            cells, table = np.empty(image.size[::-1], np.int8), _occupancy_of_greys(params)
            for top in range(0, image.height, _STRIP):
                strip = cells[::-1][top : top + _STRIP]
                grey, opaque = _greys(image.crop((0, top, image.width, top + len(strip))))
                strip[:] = table[grey]
                if opaque is not None and params.mode != "raw":
                    strip[~opaque] = UNKNOWN
            return cells
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{path}: has more than the limit of {MAX_CELLS:,} cells") from None
    except Image.UnidentifiedImageError:
        raise InputError(f"{path}: is not a PNG, PGM, BMP, JPEG, TIFF or GIF image") from None
    except (OSError, ValueError, SyntaxError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: the map's image cannot be read: {cause}") from None


def _check_size(columns: int, rows: int, source: object) -> None:
    if columns * rows > MAX_CELLS or max(columns, rows) > MAX_SIDE:
        raise InputError(
            f"{source}: has {columns:,} by {rows:,} cells, and the limits are {MAX_CELLS:,} in all "
            f"and {MAX_SIDE:,} on a side; crop it, or use a coarser resolution"
        )
