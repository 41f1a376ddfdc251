import json
import math

import pytest
from helpers import vdsim

from vdsim_ros import CmdL4, CmdL6, load_vehicle, make_sim_session
from vdsim_ros.core.errors import InputError
from vdsim_ros.vehicle.figures import describe_vehicle, figures_of

WEAK_BATTERY = {"base": "formula_student_2m", "battery": {"max_power": 15000}}


@pytest.mark.parametrize(
    "vehicle", ["generic_sedan", "formula_student", "formula_student_2m", WEAK_BATTERY]
)
def test_the_top_speed_is_the_one_that_the_car_reaches(vehicle):
    """The figure leaves out the slip of the tyres and the clutch."""
    speed, car = figures_of(load_vehicle(vehicle)).top_speed, make_sim_session(vehicle)
    car.reset({"vx": 0.9 * speed})
    car.set_input(CmdL4(throttle=1))
    car.tick(15000)
    assert car.state().vx == pytest.approx(speed, rel=0.04)


@pytest.mark.parametrize("rear_steer", [0, -0.3])
def test_the_turning_circle_is_that_of_the_outer_front_wheel(rear_steer):
    vehicle = load_vehicle({"base": "generic_sedan", "rear_steer": rear_steer})
    car, places = make_sim_session(vehicle), []
    car.set_input(CmdL6(1, 1))
    for _ in range(400):
        car.tick(10)
        places.append((car.wheels()[1].x, car.wheels()[1].y))
    widest = max(math.dist(places[50], place) for place in places[50:])
    assert widest == pytest.approx(figures_of(vehicle).turning_circle, rel=0.01)


def test_check_prints_the_figures_of_a_scenario_and_of_a_vehicle_file(tmp_path):
    said = vdsim("check", "step_steer").stdout
    assert "# ego: wheelbase 2.7 m" in said and "front 4088 N (56 %), rear 3270 N (44 %)" in said
    assert f"understeer {math.degrees((1 / 0.9 - 1 / 1.2) / 10.4):.2f} degrees per g" in said
    (tmp_path / "car.yaml").write_text("base: generic_sedan\naxles: {rear: {x: -1.8}}")
    done = vdsim("check", tmp_path / "car.yaml", "--json", "--set", "mass=1600")
    assert json.loads(done.stdout)["mass"] == 1600 and "wheelbase 3 m" in done.stderr


def test_oversteer_is_named_with_its_critical_speed():
    soft = {"base": "generic_sedan", "axles": {"rear": {"wheel": {"lateral_stiffness": 0.6}}}}
    critical = math.sqrt(2.7 * 9.81 * 10.4 / (1 / 0.6 - 1 / 0.9))
    assert f"unstable above {critical:.0f} m/s" in "".join(describe_vehicle(load_vehicle(soft)))


def test_a_key_from_a_data_sheet_gets_advice():
    with pytest.raises(InputError, match=r"wheelbase: unknown key; .*axles\.front\.x is \(1 - f\)"):
        load_vehicle({"base": "generic_sedan", "wheelbase": 2.6})


@pytest.mark.parametrize(
    ("base", "engine", "drive"),
    [
        ("formula_student", {}, "electric engine to 5921 rpm, 80 kW, with one ratio"),
        ("formula_student", {"type": "combustion"}, "combustion engine to 5921 rpm, 74.4 kW"),
        ("formula_student_2m", {"type": "combustion"}, "motors, rear_left to 20054 rpm"),
        ("cart", {}, "none"),
    ],
)
def test_the_drive_that_is_in_use_is_named(base, engine, drive):
    """The engine's power is 0.8 of 150 N m at 620 rad/s."""
    lines = describe_vehicle(load_vehicle({"base": base, "engine": engine}))
    assert any(line.startswith(f"drive: {drive}") for line in lines)


def test_check_names_the_keys_of_a_vehicle_file_that_have_no_effect(tmp_path):
    (tmp_path / "car.yaml").write_text(
        "base: formula_student\ngearbox: {ratios: [3, 2]}\nwheel: {lateral_stiffness: 2}\n"
        "handling: {accel: 3}"
    )
    said = vdsim("check", tmp_path / "car.yaml", "--set", "engine.damping_closed=1").stdout
    assert [line for line in said.splitlines() if "warning" in line] == [
        "## warning: gearbox.ratios has no effect: its motor has one gear",
        "## warning: wheel.lateral_stiffness has no effect: every axle gives its own, under `axles`",
        "## warning: engine.damping_closed has no effect: engine.type is electric",
    ]
