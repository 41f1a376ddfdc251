"""A pass needs evidence: of commands, of a board in the loop, and of a level that can tell."""

import pytest
from helpers import Sim, failures, one_car

from vdsim_ros import run_scenario
from vdsim_ros.checks.monitor import Monitor
from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.values import Joints, Odometry
from vdsim_ros.plant.plant import Plant
from vdsim_ros.scenario.loading import load_scenario

TALL = {"model": {"base": "generic_sedan", "com_height": 1.2}, "start": {"speed": 25}}


def judged(commands, entry=None, controller=None, **top):
    """Four seconds, in which `commands(t)` gives the names of each tick's messages."""
    scenario = one_car(entry, duration_s=4, controllers={"mine": controller or {}}, **top)
    setup = load_scenario(scenario)
    plant, monitor = Plant(setup), Monitor(setup, endless=False)
    while monitor.result is None:
        monitor.receive("ego/truth/odom", Odometry(plant.now, (0.0, 0.0, 0.0)))
        monitor.receive("plant/gaps", plant.gaps.report(plant.now))
        monitor.step(plant.now)
        for names in commands(plant.now / 1e9):
            plant.receive("ego/cmd/actuators", Joints(plant.now, names, [0.0] * len(names)))
        plant.advance()
    return {item.name: item for item in monitor.result.evidence}


def test_a_controller_that_goes_quiet_is_credited_until_its_timeout():
    lateral = judged(lambda t: [["steer", "speed"]] * (t <= 2))["mine lateral commands"]
    assert not lateral.passed and lateral.value == pytest.approx(2.5 / 4, abs=0.005)


def test_a_controller_that_starts_late_fails_unless_the_scenario_allows_it():
    def late(t):
        return [["steer", "speed"]] * (t >= 1)

    assert judged(late)["mine lateral commands"].value == pytest.approx(0.75, abs=0.005)
    for allowed in ({"after_s": 1.1}, {"min": 0.7}):
        evidence = judged(late, checks=[{"type": "commanded", **allowed}])
        assert evidence["mine lateral commands"].passed


def test_the_built_in_drivers_commands_are_not_credited_to_a_controller():
    entry, controller = {"driver": {"path": "straight"}}, {"answers": "steer"}
    silent = judged(lambda t: [["steer", "accel"]], entry, controller)
    active = judged(lambda t: [["steer", "accel"], ["steer"]], entry, controller)
    assert [found["mine lateral commands"].value for found in (silent, active)] == [0, 1]


@pytest.mark.parametrize("answer", [None, {"steer": 0, "speed": 5}])
def test_a_function_beside_the_driver_is_credited_with_its_own_commands_alone(answer):
    result = run_scenario("demo", duration=1, controller=lambda car: answer)
    assert result.passed is bool(answer)


@pytest.mark.parametrize(
    ("link", "answers"), [({}, None), ({"inputs": ["speed"], "outputs": ["steer"]}, "curvature")]
)
def test_a_board_whose_every_axis_a_controller_wins_is_refused(link, answers):
    car = {"driver": {"path": "straight"}, "hardware": {"mode": "controller", **link}}
    scenario = one_car(car, duration_s=1, controllers={"mine": {"answers": answers}})
    with pytest.raises(SettingError, match="would never drive, since its axes belong to mine"):
        run_scenario(scenario, controller=lambda car: {"steer": 0, "speed": 5})


def test_a_slow_function_keeps_its_axis_from_a_board_between_its_answers():
    car = {"driver": {"path": "straight"}, "hardware": {"mode": "controller"}}
    for entry in (
        car,
        {"hardware": {**car["hardware"], "inputs": ["speed"], "outputs": ["steer", "throttle"]}},
    ):
        mine = {"mine": {"answers": "steer", "period_s": 0.1}}
        checks = [{"type": "signal", "value": "ego.steer", "min": 0.099, "after_s": 0.2}]
        scenario = one_car(entry, duration_s=0.5, controllers=mine, checks=checks)
        assert run_scenario(scenario, controller=lambda car: {"steer": 0.1}).checks[0].passed


def test_a_link_fault_excuses_its_own_gap_and_no_other():
    cut = {"faults": [{"type": "link_cut", "start_s": 1, "duration_s": 1}]}
    result = run_scenario("demo", cut, duration=8)
    assert result.passed and "a pause or a fault" in result.evidence[-1].message
    dropout = {"vehicles.ego.hardware.device.faults": {"start_s": 6, "silent": True}}
    failed = failures(run_scenario("demo", cut | dropout, duration=8))
    assert "the first gap began at 6.2" in failed["ego in the loop"]
    assert "the link failed at 6.2" in failed["ego link"]


def test_a_tall_car_with_a_whole_side_unloaded_fails_for_tipping_at_l2():
    sim = Sim(one_car(TALL, duration_s=4))
    sim.drive(3.9, steer=0.15, speed=25)
    (check,) = sim.run().checks
    assert not check.passed and "its left wheels are off the ground" in check.message


def test_a_car_that_lifts_one_wheel_has_not_tipped():
    stiff = {"base": "generic_sedan", "com_height": 0.75, "axles": {"rear": {"anti_roll": 3e5}}}
    sim = Sim(one_car({"model": stiff, "start": {"speed": 15}}, duration_s=2), "ego/truth/wheels")
    sim.drive(1.9, steer=0.085, speed=15)
    lifted = [wheels.positions()["rear_left_fz"] == 0 for wheels in sim.seen["ego/truth/wheels"]]
    assert sum(lifted) > 10 and sim.run().passed


@pytest.mark.parametrize(
    ("scenario", "level", "kind"),
    [
        (one_car(duration_s=1, checks=[{"type": "tilt", "max": 0.2}]), "L2", "tilt"),
        (one_car(duration_s=1, checks=[{"type": "tipping"}]), "L1", "tipping"),
        ("step_steer", "K", "overshoot"),
        ("split_friction_braking", "L1", "heading_change"),
    ],
)
def test_a_check_that_the_level_cannot_measure_never_passes(scenario, level, kind):
    checks = run_scenario(scenario, {"vehicles.ego.level": level}).checks
    (check,) = [check for check in checks if check.type == kind]
    assert not check.passed and f"cannot be measured at level {level}" in check.message


def test_a_result_is_still_a_tuple_of_four():
    seconds, _, checks, error = result = run_scenario(one_car(duration_s=1))
    assert (seconds, checks, error, result.evidence[0].value) == (1, [], None, 1)


@pytest.mark.parametrize("kind", ["contact", "tipping", "commands", "off_track", "speed"])
def test_a_check_whose_window_never_opens_fails(kind):
    world = {"map": "indoor_circuit", "track": "indoor_circuit"}
    checks = [{"type": kind, "max": 0, "after_s": 5}]
    result = run_scenario(one_car({"model": "f1tenth"}, world=world, duration_s=1, checks=checks))
    check = result.checks[0]
    assert not check.passed and check.value is None and "before `after_s`" in check.message


def test_no_fault_excuses_a_controller_that_never_commands():
    outage = [{"type": "sensor_outage", "sensor": "imu_gyro"}]
    evidence = judged(lambda t: [], controller={"reads": "imu"}, faults=outage)
    assert evidence["mine lateral commands"].value == 0


@pytest.mark.parametrize("port", ["/dev/absent", "emulated"])
def test_no_fault_excuses_a_board_that_never_answers(port):
    cut = [{"type": "link_cut", "duration_s": 3.9}]
    evidence = judged(lambda t: [], {"hardware": {"port": port}}, faults=cut)
    assert "never took part" in evidence["ego in the loop"].message
    assert not evidence["ego in the loop"].passed


@pytest.mark.parametrize(("last_s", "passed"), [(4, True), (2, False)])
def test_a_sensors_delay_excuses_only_the_wait_for_its_first_late_reading(last_s, passed):
    delay = [{"type": "sensor_delay", "sensor": "imu_gyro", "value": 0.8, "start_s": 0.5}]

    def commands(t):
        return [["steer", "speed"]] * (t < 0.5 or 1.3 <= t <= last_s)

    evidence = judged(commands, controller={"reads": "imu"}, faults=delay)
    assert evidence["mine lateral commands"].passed is passed


@pytest.mark.parametrize("controller", [{"reads": "scan"}, {}])
def test_a_node_that_stalls_fails_although_its_commands_never_time_out(controller):
    entry = {"model": "f1tenth", "interface": "f1tenth"}
    evidence = judged(lambda t: [["steer", "speed"]] * (t <= 2), entry, controller)
    assert evidence["mine lateral commands"].value == pytest.approx(0.75, abs=0.005)
