"""Tyre files as fitting tools write them."""

import math

import pytest

from vdsim_ros.core.errors import InputError
from vdsim_ros.vehicle.tires.magic_formula import formula_forces
from vdsim_ros.vehicle.tires.tir_file import parse_tir, read_tir

TYRE = """
UNLOADED_RADIUS = 0.22
FNOMIN = 700
[LONGITUDINAL_COEFFICIENTS]
PCX1 = 1.5
PDX1 = 1.6
PKX1 = 35
RBX1 = 12
RCX1 = 1
[LATERAL_COEFFICIENTS]
PCY1 = 1.4
PDY1 = 1.6
PDY2 = -0.2
PKY1 = -40
PKY2 = 1.6
PVY3 = -0.5
"""


@pytest.fixture
def read(tmp_path):
    def read(*more, text=TYRE):
        (tmp_path / "a.tir").write_text(text + "\n".join(more))
        return parse_tir(read_tir(tmp_path / "a.tir"), "a.tir")

    return read


def forces(file, kappa=0.05, alpha=0.05, load=700.0, camber=0.0):
    return formula_forces(file.formula, kappa, alpha, load, camber, 1.0, 1.0)


@pytest.mark.parametrize(
    "more",
    [
        ("PROPERTY_FILE_FORMAT = 'MF-TYRE'", "PROPERTY_FILE_FORMAT = 'USER'"),
        ("USE_MODE = 2",),
        ("LATERAL_STIFFNESS = 1e30",),
        ("FNOMIN = 7.0e2",),
    ],
)
def test_what_does_not_change_the_forces_does_not_stop_a_file(read, more):
    assert forces(read(*more)) == forces(read())


def test_a_mode_that_cannot_be_honoured_names_the_one_that_can(read):
    with pytest.raises(InputError, match="set it to 14"):
        read("USE_MODE = 15")


def test_a_fit_of_one_force_says_where_to_get_the_other(read):
    with pytest.raises(InputError, match=r"copy \[LONGITUDINAL_COEFFICIENTS\]"):
        read("USE_MODE = 2", text=TYRE.replace("PKX1 = 35", "PKX1 = 0"))


def test_a_coefficient_that_is_not_used_is_named(read):
    with pytest.raises(InputError, match="PEYl is no coefficient; did you mean PEY1"):
        read("PEYl = 0.5")
    assert read("PYE1 = 0.5", "PEY9 = 0").unused == ["PYE1"]


def test_past_a_files_ranges_the_forces_are_those_at_the_limit(read):
    ranges = ("KPUMIN = -0.2", "KPUMAX = 0", "ALPMIN = -10", "ALPMAX = 10", "ANGLE = 'degrees'")
    free, held = read(), read(*ranges, "CAMMIN = -2", "CAMMAX = 2", "FZMIN = 200", "FZMAX = 900")
    assert forces(held) == forces(free)
    for key, past, limit in (
        ("kappa", -1.0, -0.2),
        ("kappa", 1.0, 0.2),
        ("alpha", 0.6, math.tan(math.radians(10))),
        ("camber", 0.1, math.radians(2)),
        ("load", 1500.0, 900.0),
    ):
        assert forces(held, **{key: past}) == pytest.approx(forces(free, **{key: limit}))
        assert forces(held, **{key: past}) != pytest.approx(forces(free, **{key: past}))
    assert forces(held, load=100.0) == pytest.approx([f / 2 for f in forces(free, load=200.0)])
