import math
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import one_car, vdsim, write_scenario
from scipy.integrate import solve_ivp

from vdsim_ros import (
    CmdL4,
    CmdL6,
    VDSimPlant,
    load_tire,
    load_vehicle,
    make_sim_session,
    tire_forces,
)
from vdsim_ros.core.errors import InputError
from vdsim_ros.scenario.ineffective import why_ineffective
from vdsim_ros.scenario.loading import load_bundle, load_scenario
from vdsim_ros.vehicle.layout import Layout

SMALL = Path(__file__).with_name("small.tir")
TABLED = ["Sedan_Pac02Tire", "335_65R22_5_G275MSA_60psi", "pacejka_tir52"]
MODELS = {
    "linear": {"model": "linear"},
    "lugre": {"model": "lugre"},
    "relaxed": {"relaxation": {"longitudinal": 0.3, "lateral": 0.6}, "heat": {}, "wear": {}},
    "file": {"file": SMALL, "relaxation": {"lateral": 0.5}},
}


def sedan(tire, level="L2", world=None, **changes):
    vehicle = {"base": "generic_sedan", "tire": tire, **changes}
    return make_sim_session(vehicle, level=level, world=world)


def edited(folder, *changes):
    text = SMALL.read_text()
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    (folder / "edited.tir").write_text(text)
    return folder / "edited.tir"


def steady_turn(car, steer=0.03):
    car.reset({"vx": 15})
    car.set_input(CmdL6(15, steer))
    car.tick(600)
    return car.state()


@pytest.mark.parametrize("name", TABLED)
def test_steady_forces_match_those_of_mfpy(data, name, tmp_path):
    """Its `alpha` is our tangent, and it applies no ranges. The tables have eight digits."""
    table = np.loadtxt(data / "tires" / f"{name}_mfpy_forces.csv", delimiter=",")
    alpha, kappa, load, _, _, fx, fy = table.T
    text = (data / "tires" / f"{name}.tir").read_text("latin-1")
    (tmp_path / "a.tir").write_text(re.sub(r"(?m)^(KPU|ALP|CAM|FZ)(MIN|MAX)\b.*", "", text))
    ours = tire_forces(load_tire(tmp_path / "a.tir"), kappa, np.arctan(alpha), load)
    assert np.abs([(ours.fx - fx) / load, (ours.fy - fy) / load]).max() < 1e-6


@pytest.mark.parametrize("name", [*TABLED, "HMMWV_Pac02Tire", "obfuscated"])
def test_each_real_file_changes_lane_and_stops(data, name):
    car = sedan({"file": data / "tires" / f"{name}.tir"}, "L3")
    car.reset({"vx": 15})
    for _ in range(900):
        state = car.state()
        car.set_input(CmdL6(15, 0.015 * (3.5 - state.y) - 0.4 * state.yaw))
        car.tick()
    assert (state.y, state.yaw) == pytest.approx((3.5, 0), abs=0.1)
    car.set_input(CmdL4(brake=0.4))
    car.tick(1000)
    assert (car.state().vx, car.state().vy) == pytest.approx((0, 0), abs=1e-6)


def test_a_file_gives_the_closed_forms_of_its_coefficients():
    tire, stiffness = load_tire(SMALL), -18 * 4000 * math.sin(2 * math.atan(1 / 1.8))
    near = tire_forces(tire, 0, math.atan(-0.003 + 1e-6), 4000)
    assert near.fy == pytest.approx(stiffness * 1e-6, rel=1e-6)
    assert -near.mz / near.fy == pytest.approx(0.1 * 0.32, rel=0.002)
    assert tire_forces(tire, np.linspace(0, 0.5, 501), 0, 8000).fx.max() == pytest.approx(
        8000, rel=1e-4
    )
    assert tire_forces(tire, 0, math.atan(-0.003), 4000, 0.05).fy == pytest.approx(
        -0.6 * 4000 * 0.05
    )
    assert tire_forces(tire, 0.1, 0.1, 0) == (0, 0, 0)


def test_mf_61_has_its_camber_stiffness_and_feels_its_pressure(tmp_path):
    newer = (
        "= 6 ",
        "= 61 ",
        "PHY1 = 0.003",
        "PKY6 = -0.9\nPPY3 = -0.5\nNOMPRES = 2e5\nINFLPRES = 2.4e5",
    )
    tire = load_tire(edited(tmp_path, *newer))
    assert tire_forces(tire, 0, 0, 4000, 1e-4).fy == pytest.approx(-0.9 * 4000 * 1e-4, rel=1e-4)
    assert tire_forces(tire, 0, np.linspace(0, 0.5, 501), 4000).fy.min() == pytest.approx(
        -3600, rel=1e-4
    )


def test_a_file_in_other_units_gives_the_same_forces(tmp_path):
    other = (
        "'meter'",
        "'mm'",
        "= 0.32",
        "= 320",
        "'newton'",
        "'kN'",
        "= 4000",
        "= 4",
        "'radian'",
        "'degrees'",
    )
    forces = [
        tire_forces(load_tire(f), 0.05, 0.05, 3000, 0.02) for f in (SMALL, edited(tmp_path, *other))
    ]
    assert forces[1] == pytest.approx(forces[0])


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("= 6 ", "= 62 ", "FITTYP must be"),
        ("FITTYP   = 6", "PROPERTY_FILE_FORMAT = 'FTIRE'", "PROPERTY_FILE_FORMAT must be"),
        ("USE_MODE = 4", "USE_MODE = 25", "USE_MODE .* no turn slip"),
        ("USE_MODE = 4", "USE_MODE = 134", "USE_MODE .* no rigid ring"),
        ("USE_MODE = 4", "USE_MODE = 414", "USE_MODE .* smooth road"),
        ("'meter'", "'furlong'", "LENGTH must be one of"),
        ("= 0.32", "= 320", "UNLOADED_RADIUS must be from"),
        ("PKY1 = -18", "", "PKY1 is needed"),
        ("PDX1 = 1.1", "PDX1 = 1,1", "PDX1 must be a number"),
        ("PDX2 = -0.1", "PDX2 -0.1", "PDX2 must be followed by"),
        ("PDX2 = -0.1", "PDX1 = 1.2", "PDX1 was 1.1 further up"),
        ("PDX2 = -0.1", "LMUV = 0.1", "LMUV must be 0"),
        ("PDX2 = -0.1", "PKY6 = 1", "PKY6 belongs to MF 6.1"),
    ],
)
def test_a_file_that_cannot_be_honoured_is_refused_by_name(tmp_path, old, new, words):
    with pytest.raises(InputError, match=rf"edited\.tir: .*{words}"):
        load_tire(edited(tmp_path, old, new))


def test_the_other_side_is_mirrored_so_that_the_car_runs_straight(tmp_path):
    for file, sign in ((SMALL, 1), (edited(tmp_path, "'LEFT'", "'RIGHT'"), -1)):
        car = sedan({"file": file})
        assert steady_turn(car, 0).y == pytest.approx(0, abs=1e-9)
        left, right, *_ = car.wheels()
        assert sign * left.fy < -100 and right.fy == pytest.approx(-left.fy)


def test_a_file_with_the_other_sign_of_slip_angle_drives_alike(tmp_path):
    flipped = edited(tmp_path, "PKY1 = -18", "PKY1 = 18", "PHY1 = 0.003", "PHY1 = -0.003")
    assert steady_turn(sedan({"file": flipped})) == pytest.approx(
        steady_turn(sedan({"file": SMALL}))
    )


def test_a_wheel_in_a_turn_has_the_steady_forces_of_its_file():
    car = sedan({"file": SMALL}, "L3", wheel={"camber": -0.02})
    steady_turn(car)
    wheel, condition = car.wheels()[2], car.tires()[2]
    expected = tire_forces(load_tire(SMALL), wheel.kappa, wheel.alpha, wheel.fz, condition.camber)
    assert (wheel.fx, wheel.fy, condition.aligning_moment) == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize("speed", [5, 20, -10])
def test_a_step_of_slip_builds_force_over_the_relaxation_length(tmp_path, speed):
    """The body is too heavy to answer, so the slip stays. USE_MODE 14 asks for the file's length."""
    own = 2 * 0.32 * math.sin(2 * math.atan(1500 * 9.81 * 1.5 / 2.7 / 2 / 4000 / 1.8))
    transient = edited(tmp_path, "USE_MODE = 4", "USE_MODE = 14", "PHY1 = 0.003", "")
    for tire, length in (({"relaxation": {"lateral": 0.7}}, 0.7), ({"file": transient}, own)):
        vehicle = {"base": "generic_sedan", "tire": tire, "com_height": 0}
        plant = VDSimPlant(vehicle, control_dt=0.0002, substep_dt=0.0002)
        plant.reset([0, 0, 0, speed, 0.01, 0])
        held = plant.snapshot().states["motion"][0]
        forces = []
        for _ in range(round(8 * length / abs(speed) / 0.0002)):
            forces.append(abs(plant.step([0, 0])["wheel"][0]["Fy"]))
            for name in ("vx", "vy", "yaw_rate"):
                plant._simulation.states.port("motion", name).write(0, held[name])
        rolled = abs(speed) * 0.0002 * np.arange(1, len(forces) + 1)
        assert np.interp(1 - 1 / math.e, np.array(forces) / forces[-1], rolled) == pytest.approx(
            length, rel=0.02
        )


def test_mf_61_relaxes_by_its_carcass_at_the_wheels_load_and_pressure(tmp_path):
    """124 is the mode that fitting tools write by default. The load is 1.5 times the nominal."""
    carcass = (
        "LATERAL_STIFFNESS = 1e5\nPCFY1 = 0.2\nPCFY2 = 0.4\nPCFY3 = 0.5\nNOMPRES = 2\nINFLPRES = 3"
    )
    file = edited(tmp_path, "= 6 ", "= 61 ", "MODE = 4", "MODE = 124", "PHY1 = 0.003", carcass)
    mass = 6000 * 2 * 2.7 / 1.5 / 9.81
    front, *_ = Layout(
        load_vehicle({"base": "generic_sedan", "tire": file, "mass": mass})
    ).tire_fits
    cornering = 18 * 4000 * math.sin(2 * math.atan(1.5 / 1.8))
    assert front.relaxation_y == pytest.approx(cornering / (1e5 * 1.2 * 1.25), rel=1e-4)


def test_camber_thrust_away_from_the_lean_gets_a_warning(tmp_path):
    for file, wrong in ((SMALL, False), (edited(tmp_path, "PVY3 = -0.6", "PVY3 = 0.6"), True)):
        setup = load_scenario(one_car({"model": {"base": "generic_sedan", "tire": file}}))
        assert any("sign of camber" in note for note in setup.tables.notes) == wrong


def test_lugre_settles_where_its_equation_does():
    speed, ratio, tangent = 20, -0.08, 0.05
    sliding = speed * np.array([ratio, -tangent])
    size, stiffness = np.linalg.norm(sliding), np.array([180, 130])
    friction = 0.8 + 0.6 * math.exp(-math.sqrt(size / 6))
    decay = stiffness * size / friction + 2 * speed * (1 + ratio) / 0.2
    bristles = solve_ivp(lambda _, z: sliding - decay * z, (0, 0.1), [0, 0], atol=1e-12).y[:, -1]
    forces = tire_forces(load_tire({"model": "lugre"}), ratio, math.atan(tangent), 4000)
    assert forces[:2] == pytest.approx(4000 * stiffness * bristles, rel=0.002)


def test_each_axle_has_its_own_tyre_and_understeers_as_the_textbook_says():
    axles = {
        name: {"tire": {"model": "linear", "linear": {"cornering_stiffness": stiffness}}}
        for name, stiffness in (("front", 40000), ("rear", 60000))
    }
    state = steady_turn(sedan({"file": SMALL}, "L1", axles=axles), 0.01)
    gradient = 1500 / 2.7 * (1.5 / 80000 - 1.2 / 120000)
    assert state.yaw_rate == pytest.approx(
        0.01 * state.vx / (2.7 + gradient * state.vx**2), rel=0.002
    )


@pytest.mark.parametrize("level", ["K", "L1", "L2", "L3"])
def test_the_default_tyre_drives_alike_in_both_kernels(level):
    """At L3 the one body is the other for small angles."""
    plain, detailed = (steady_turn(sedan(t, level)) for t in ({}, {"wear": {"grip_loss": 0}}))
    assert detailed[1:7] == pytest.approx(plain[1:7], rel=2e-3)


@pytest.mark.parametrize("level", ["K", "L1", "L2", "L3"])
@pytest.mark.parametrize("model", MODELS)
def test_every_model_stands_on_a_slope_and_reverses(model, level):
    car = sedan(MODELS[model], level, {"grade": 0.15})
    car.reset({"vx": 5, "yaw": 0.5})
    car.set_input(CmdL4(brake=0.8))
    car.tick(300)
    stopped = car.state()
    for step in range(60):
        car.set_input(CmdL4(brake=0.8, steer=0.4 * math.sin(step / 5)))
        car.tick(20)
    state = car.state()
    assert math.hypot(state.x - stopped.x, state.y - stopped.y) < 0.001
    assert math.hypot(*car.measured_state().imu_accel) == pytest.approx(9.81, abs=1e-4)
    car = sedan(MODELS[model], level)
    car.set_input(CmdL6(-3, 0.3))
    car.tick(1500)
    assert car.state().vx == pytest.approx(-3, abs=0.1)
    assert car.state().yaw_rate / car.state().vx == pytest.approx(math.tan(0.3) / 2.7, rel=0.05)


def test_heat_follows_its_closed_form_and_heat_and_wear_change_the_grip():
    car = sedan({"heat": {"capacity": 100}, "rolling_resistance": 0.02})
    car.reset({"vx": 20})
    car.set_input(CmdL6(20))
    car.tick(3000)
    rise = 0.02 * car.wheels()[0].fz * 20 / (10 + 1.5 * 20)
    assert car.tires()[0].temperature == pytest.approx(20 + rise, rel=0.01)

    def skid(tire):
        car = sedan({"model": "linear", **tire}, aero={"area": 0})
        car.reset({"vx": 30})
        car.set_input(CmdL4(brake=1, handbrake=1, gear=0))
        car.tick(100)
        return -car.state().ax / 9.81, car.tires(), car.state().vx

    assert skid({"heat": {"start": 0, "capacity": 1e12}})[0] == pytest.approx(0.8, rel=1e-3)
    grip, tires, speed = skid({"wear": {"start": 0.5}})
    assert grip == pytest.approx(0.85, rel=1e-3)
    lost = 1500 * (30**2 - speed**2) / 2  # the brakes take a little, before the wheels lock
    assert sum(tire.wear - 0.5 for tire in tires) * 5e7 == pytest.approx(lost, rel=0.1)


def test_a_file_is_found_beside_its_vehicle_and_travels_in_a_recording(tmp_path):
    (tmp_path / "car").mkdir()
    shutil.copy(SMALL, tmp_path / "car")
    (tmp_path / "car" / "generic_sedan.yaml").write_text(
        "base: generic_sedan\naxles: {front: {tire: small.tir}}"
    )
    file = write_scenario(tmp_path, one_car({"model": "car/generic_sedan.yaml"}, duration_s=0.1))
    assert "small.tir: read as MF 5.2" in vdsim("run", file).stderr
    setup = load_scenario(file)
    shutil.rmtree(tmp_path / "car")
    layouts = [s.vehicles["ego"].layout for s in (setup, load_bundle(setup.bundle(), "bag"))]
    assert layouts[0].understeer == layouts[1].understeer
    assert why_ineffective(setup.scenario, "vehicles.ego.model.axles.front.wheel.lateral_stiffness")
    assert not why_ineffective(
        setup.scenario, "vehicles.ego.model.axles.rear.wheel.lateral_stiffness"
    )


def test_another_file_replaces_what_was_read_of_the_first(tmp_path):
    vehicle = load_vehicle({"base": "generic_sedan", "tire": SMALL})
    vehicle.tire.file = str(edited(tmp_path, "PKX1 = 20", "PKX1 = 10"))
    assert tire_forces(load_vehicle(vehicle).tire, 1e-5, 0, 4000).fx == pytest.approx(0.4)
    with pytest.raises(InputError, match="model: cannot be given with `file`"):
        load_tire({"model": "linear", "file": SMALL})


@pytest.mark.parametrize("model", ["similarity", "lugre"])
def test_choosing_a_model_ends_the_choice_of_the_base(tmp_path, model):
    base = tmp_path / "car.yaml"
    base.write_text(f"base: generic_sedan\ntire: {SMALL}\naxles: {{rear: {{tire: {SMALL}}}}}")
    tire = {"tire": {"model": model}}
    car = load_vehicle({"base": base, **tire, "axles": {"rear": tire}})
    assert {(t.model, t.file) for t in map(car.tire_of, car.axles.values())} == {(model, None)}


def test_the_tyre_of_a_vehicle_file_is_the_one_on_its_axles(tmp_path):
    car, on = tmp_path / "car.yaml", f"{{tire: {SMALL}}}"
    car.write_text(f"base: generic_sedan\naxles: {{front: {on}, rear: {on}}}")
    assert load_tire(car).file == str(SMALL)
    car.write_text(f"base: generic_sedan\naxles: {{front: {on}}}")
    with pytest.raises(InputError, match="axles have different tyres"):
        load_tire(car)
