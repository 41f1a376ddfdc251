"""GeoTIFFs as GDAL writes them."""

import sys

import numpy as np
import pytest
import rasterio
from helpers import one_car
from PIL import Image
from rasterio.transform import Affine

from vdsim_ros.core.errors import InputError
from vdsim_ros.scenario.loading import load_scenario

HEIGHTS = np.array([[300, 301], [302, 303]])
UTM, FOOT = Affine(2, 0, 5e5, 0, -3, 5e6), 1200 / 3937
NEW_YORK = {"transform": Affine(10, 0, 1e6, 0, -10, 2e5), "crs": "EPSG:2263"}  # in US feet


def write(file, band=(), mask=None, **options):
    options = {"dtype": "float32", "crs": "EPSG:32633", "transform": UTM, "count": 1} | options
    with rasterio.open(file, "w", "GTiff", 2, 2, **options) as out:
        out.write(HEIGHTS.astype(options["dtype"]), 1)
        for name, value in dict(band).items():
            setattr(out, name, [value])
        if mask:
            out.write_mask(np.array(mask))
    return file


def terrain_of(file):
    return load_scenario(one_car(world={"terrain": file})).scene.terrain


@pytest.mark.parametrize("order", ["LITTLE", "BIG"])
@pytest.mark.parametrize("dtype", ["uint16", "int16", "int32", "float32", "float64"])
def test_every_encoding_gives_the_same_ground(tmp_path, dtype, order):
    terrain = terrain_of(write(tmp_path / "a.tif", dtype=dtype, compress="lzw", ENDIANNESS=order))
    assert terrain.cell == (2, 3) and (terrain.heights == HEIGHTS[::-1]).all()


@pytest.mark.parametrize(
    ("options", "heights"),
    [
        ({"dtype": "int16", "band": {"scales": 0.1, "offsets": 50}}, HEIGHTS * 0.1 + 50),
        ({"band": {"units": "ft"}}, HEIGHTS * 0.3048),
        (NEW_YORK | {"crs": "EPSG:2263+6360"}, HEIGHTS * FOOT),
        (NEW_YORK | {"crs": "EPSG:2263+5703"}, HEIGHTS),
        ({"transform": Affine(2, 0, 5e5, 0, 3, 5e6)}, HEIGHTS[::-1]),
    ],
)
def test_heights_take_the_files_scale_unit_and_order_of_rows(tmp_path, options, heights):
    assert terrain_of(write(tmp_path / "a.tif", **options)).heights == pytest.approx(heights[::-1])


@pytest.mark.parametrize(
    ("options", "cell"),
    [
        (NEW_YORK | {"crs": "EPSG:2263+5703"}, (10 * FOOT, 10 * FOOT)),
        ({"crs": "EPSG:4326", "transform": Affine(1e-4, 0, 10, 0, -1e-4, 60)}, (5.58, 11.141)),
        ({"crs": "EPSG:3857", "transform": Affine(2, 0, 0, 0, -2, 8399738)}, (1.0025, 1.0008)),
    ],
)
def test_a_pixel_has_its_size_on_the_ground(tmp_path, options, cell):
    """The last two lie at 60° north."""
    assert terrain_of(write(tmp_path / "a.tif", **options)).cell == pytest.approx(cell, rel=1e-3)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"nodata": 303}, "no data in 1 pixels"),
        ({"mask": [[True, False], [False, True]]}, "no data in 2 pixels"),
        (NEW_YORK, "its heights have no unit"),
        ({"band": {"units": "fathom"}}, "unknown, got 'fathom'"),
        ({"count": 2}, "must have one band"),
        ({"transform": Affine(2, 1, 5e5, 1, -2, 5e6)}, "is rotated"),
        ({"crs": None}, "resolution: is required"),
    ],
)
def test_a_file_with_gaps_or_a_doubtful_scale_is_refused(tmp_path, options, words):
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True), pytest.raises(InputError, match=words):
        terrain_of(write(tmp_path / "a.tif", **options))


def test_a_cut_file_and_a_missing_library_are_named(tmp_path, monkeypatch):
    file = write(tmp_path / "a.tif")
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(InputError, match=r"a\.tif: cannot be read"):
        terrain_of(file)
    monkeypatch.setitem(sys.modules, "rasterio", None)
    with pytest.raises(InputError, match="pip install rasterio"):
        terrain_of(file)


def test_the_usual_mark_of_a_gap_is_no_pit_even_if_it_is_not_declared(tmp_path):
    Image.fromarray(np.array([[12, -9999], [13, 14]], np.float32)).save(tmp_path / "gap.tif")
    with pytest.raises(InputError, match="no data in 1 pixels"):
        terrain_of(tmp_path / "gap.tif")


def test_a_map_of_another_body_needs_its_resolution(tmp_path):
    file = write(tmp_path / "a.tif", crs="+proj=eqc +R=1737400 +units=m")
    with pytest.raises(InputError, match=r"resolution: is required.* on the Earth$"):
        terrain_of(file)
    assert terrain_of({"heights": file, "resolution": 2}).cell == (2, 2)
