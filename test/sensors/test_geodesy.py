import pymap3d
import pytest

from vdsim_ros.sensors.geodesy import to_geodetic


@pytest.mark.parametrize(
    "origin", [(48, 11, 0), (-33.9, 179.999, 2000), (0, 0, 0), (89.99, -70, 5)]
)
@pytest.mark.parametrize("point", [(0, 0, 0), (120, -45, 3), (-9e4, 2e5, -300)])
def test_a_fix_leads_back_to_its_point_by_pymap3ds_closed_form(point, origin):
    fix = to_geodetic(point, origin)
    assert pymap3d.geodetic2enu(*fix, *origin) == pytest.approx(point, abs=1e-6)
    assert abs(fix[1]) <= 180
