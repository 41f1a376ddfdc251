"""The services of simulation_interfaces, where that package is installed."""

import math

import pytest
from helpers import one_car, require_packages


def test_the_standard_services_pause_step_move_and_reset_the_plant(ros):
    require_packages("simulation_interfaces")
    from simulation_interfaces import srv
    from simulation_interfaces.msg import EntityState, Result, SimulationState, SimulatorFeatures

    def set_state(state):
        wanted = SimulationState(state=state)
        return ros.call(srv.SetSimulationState, "/set_simulation_state", state=wanted).result.result

    def state():
        return ros.call(srv.GetSimulationState, "/get_simulation_state").state.state

    def car():
        return ros.call(srv.GetEntityState, "/get_entity_state", entity="ego").state

    def step(count):
        return ros.call(srv.StepSimulation, "/step_simulation", steps=count).result.result

    def put(given, name="ego"):
        return ros.call(srv.SetEntityState, "/set_entity_state", entity=name, state=given).result

    start = {"speed": 10, "yaw": math.pi / 2}
    steps = [{"command": {"ego": {"speed": 10, "steer": 0}}}]
    stack = ros.up(one_car({"level": "K", "start": start}, steps=steps))
    features = ros.call(srv.GetSimulatorFeatures, "/get_simulator_features").features.features
    assert SimulatorFeatures.STEP_SIMULATION_MULTIPLE in features
    ros.until(lambda: car().pose.position.y > 1)
    assert state() == SimulationState.STATE_PLAYING and step(1) == Result.RESULT_OPERATION_FAILED
    assert set_state(SimulationState.STATE_PAUSED) == Result.RESULT_OK
    assert set_state(SimulationState.STATE_PAUSED) == 101
    before = car()
    assert step(50) == Result.RESULT_OK and state() == SimulationState.STATE_PAUSED
    assert car().pose.position.y - before.pose.position.y == pytest.approx(5, rel=0.03)
    assert (before.twist.linear.x, before.twist.linear.y) == pytest.approx((0, 10), abs=0.3)

    assert put(before).result == Result.RESULT_FEATURE_UNSUPPORTED
    assert put(EntityState(), "eggo").result == Result.RESULT_NOT_FOUND
    place = EntityState()
    place.pose.position.x = math.nan
    assert put(place).result == 101
    place.pose.position.x = 30.0
    assert put(place).result == Result.RESULT_OK
    assert car().pose.position.x == pytest.approx(30)

    assert set_state(SimulationState.STATE_STOPPED) == Result.RESULT_OK
    assert state() == SimulationState.STATE_STOPPED and abs(car().pose.position.x) < 1e-9
    assert step(1) == Result.RESULT_OK and state() == SimulationState.STATE_PAUSED
    of_time = ros.call(srv.ResetSimulation, "/reset_simulation", scope=1)
    assert of_time.result.result == Result.RESULT_FEATURE_UNSUPPORTED
    assert ros.call(srv.ResetSimulation, "/reset_simulation").result.result == Result.RESULT_OK
    assert abs(car().pose.position.y) < 1e-9
    stack.stop()
    assert "ego was put at (30.0, 0.0)" in stack.output
