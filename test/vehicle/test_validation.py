"""The comparisons of docs/validation.md, held to their limits."""

import os

import numpy as np
import pytest
from validation import closed_forms, single_track

LEVELS = ["L1", "L2", "L3"]


@pytest.mark.parametrize("level", LEVELS)
def test_understeer_and_step_response_are_within_two_percent_of_the_linear_model(level):
    assert single_track.understeer_gradient(level) == pytest.approx(single_track.GRADIENT, rel=0.02)
    assert max(single_track.step_error(level, speed) for speed in (10, 20, 30)) < 0.02


@pytest.mark.parametrize("speed", [15, 25])
@pytest.mark.parametrize("kind", ["step", "sine"])
def test_yaw_rate_is_within_five_percent_of_commonroad(kind, speed):
    if not os.environ.get("CI"):
        pytest.importorskip("vehiclemodels", reason="commonroad-vehicle-models is not installed")
    from validation import multi_body

    assert multi_body.differences(*multi_body.compare(kind, speed, camber=False)[1:])[0] < 0.05


@pytest.fixture
def rigid_body():
    for module in () if os.environ.get("CI") else ("mujoco", "vehiclemodels"):
        pytest.importorskip(module, reason=f"{module} is not installed")
    from validation import rigid_body

    return rigid_body


@pytest.mark.parametrize(
    ("kind", "speed", "roll_centers"), [("step", 15, None), ("sine", 25, (0.08, 0.15))]
)
def test_yaw_rate_sideslip_and_roll_are_within_five_percent_of_mujoco(
    rigid_body, kind, speed, roll_centers
):
    car = (
        rigid_body.with_free_body(rigid_body.SEDAN, roll_centers)
        if roll_centers
        else rigid_body.SEDAN
    )
    _, ours, theirs = rigid_body.steering(car, kind, speed)
    assert (np.abs(ours - theirs).max(axis=0) < 0.05 * np.abs(theirs).max(axis=0)).all()


def test_wheel_loads_over_a_bump_are_within_ten_percent_of_mujoco(rigid_body):
    _, ours, theirs = rigid_body.bump(20, both_sides=False, finer=4)
    assert theirs.min() == 0 and rigid_body.load_difference(ours, theirs) < 0.1


@pytest.mark.parametrize("level", ["K", *LEVELS])
def test_stopping_coasting_and_standing_match_their_closed_forms(level):
    """The closed forms leave out the milliseconds in which slip builds up, and the body's pitch."""
    for case in (
        closed_forms.stop_on_rolling_wheels,
        closed_forms.stop_on_locked_wheels,
        closed_forms.coast_down,
    ):
        ours, exact = case(level)
        assert ours == pytest.approx(exact, rel=0.001)
    for name in ["generic_sedan"] + ["carrier_8x8"] * (level in ("L2", "L3")):
        for grade in (0, 0.15):
            ours, exact = closed_forms.static_loads(name, level, grade)
            assert ours == pytest.approx(exact, rel=0.01 if grade and level == "L3" else 1e-9)


@pytest.mark.parametrize("level", LEVELS)
def test_the_error_halves_with_the_substep(level):
    errors = np.array(closed_forms.convergence(level, [0.002, 0.001, 0.0005, 0.00025]))
    assert errors[:-1] / errors[1:] == pytest.approx([2, 2, 2], rel=0.1) and errors[1] < 0.001
