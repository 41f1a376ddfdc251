"""A member fails on the way, and the rest go on."""

import numpy as np
import pytest
from formation_rigs import CAR, SPACING, Journey, scenario, shape_error, with_fault

from vdsim_ros.core.values import Joints, Pose

LENGTH = 4.6


def test_a_car_brakes_hard_and_goes_silent():
    def break_car2(journey):
        plant, planner = journey.runner.plant, journey.planners[0]
        if plant.tick >= 1200:
            plant.receive("car2/cmd/actuators", Joints(plant.now, ["brake"], [1.0]))
        if plant.tick == 1230:
            journey.runner._readers["car2/odom"].remove(planner.receive)

    journey = Journey(scenario(4, "column", goal=220), break_car2)
    stop = slice(120, 150)
    assert journey.speeds[120, 1] > 7.5 and journey.speeds[135, 1] < 0.1
    assert (-np.diff(journey.points[stop].real) - LENGTH).min() > 2.0
    assert journey.speeds[stop, 2:].min(axis=0).max() < 0.5  # stale data said that car 2 rolled on
    assert journey.heard("car2 is silent")
    assert journey.result.checks[-1].message == "arrived without car2, which it had left out"
    assert np.abs(journey.points[-1, [0, 2, 3]] - 220).max() < 3.5 * SPACING


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"type": "sensor_outage", "sensor": "gnss_vel"}, "is silent"),
        ({"type": "actuator_gain", "channel": "throttle", "value": 0}, "does not speed up"),
        ({"type": "actuator_stuck", "channel": "steer"}, "does not steer"),
    ],
)
def test_a_failed_member_is_stopped_and_the_rest_go_on(fault, words):
    source = scenario(3, goal=220, discs=[(130 + 5j, 20)])
    journey = Journey(with_fault(source, vehicle="car1", start_s=3, **fault))
    assert journey.result.passed and journey.heard(f"car1 {words}")
    distances = np.abs(journey.points[-1] - 220)
    assert distances[0] > 50 and abs(journey.speeds[-1, 0]) < 0.05
    assert distances[1:].max() < 1.5 * SPACING


def test_a_silent_member_rejoins_when_it_is_heard_again():
    outage = {"type": "sensor_outage", "sensor": "gnss_pos", "start_s": 8, "duration_s": 6}
    journey = Journey(with_fault(scenario(3, goal=250), vehicle="car2", **outage))
    assert journey.result.passed and abs(journey.speeds[135, 1]) < 0.1
    assert shape_error(journey.points[-1], journey.yaws[-1], "triangle") < 1


def outages(vehicle, sensors, start_s):
    fault = {"type": "sensor_outage", "vehicle": vehicle, "start_s": start_s}
    return [{**fault, "sensor": sensor} for sensor in sensors.split()]


@pytest.mark.parametrize("sensors", ["heading", "gnss_vel", "gnss_pos heading"])
def test_the_car_ahead_of_a_silent_one_does_not_brake_in_its_way(sensors):
    journey = Journey({**scenario(4, "column", goal=250), "faults": outages("car2", sensors, 10)})
    assert journey.result.passed and journey.speeds[100:125, 0].min() > 6


@pytest.mark.parametrize("start_s", [26, 28, 30, 32])
def test_members_queue_behind_a_breakdown_that_stands_in_their_last_slots(start_s):
    source = {**scenario(4, "column", goal=250), "faults": outages("car2", "gnss_pos", start_s)}
    journey = Journey(source)
    assert journey.result.passed and abs(journey.points[-1, 0] - 250) < 1
    assert np.abs(journey.points[-1, 2:] - 250).max() < 5 * SPACING


@pytest.mark.parametrize("sensors", ["heading", "gnss_vel", "gnss_pos", "gnss_pos heading"])
def test_a_member_that_fails_while_it_changes_lane_stands_where_the_planner_thinks(sensors):
    source = scenario(2, "column", goal=200 - 40j, speed=16)
    source["vehicles"]["car2"] = {**CAR, "start": {"y": 8.4}}
    journey = Journey({**source, "faults": outages("car2", sensors, 9), "duration_s": 60})
    discs = journey.planners[0].team.members[1].track.discs
    assert min(abs(journey.points[-1, 1] - centre) - radius for centre, radius in discs) < -0.5
    assert journey.checks["contact"].passed


def test_the_same_goal_again_brings_back_a_member_that_was_left_out():
    def order(journey):
        if journey.runner.plant.tick in (10, 2000):
            journey.send("formations/main/goal", Pose(0, (400, 0, 0)))

    weak = {"type": "actuator_gain", "channel": "throttle", "value": 0, "duration_s": 15}
    journey = Journey(with_fault(scenario(3), vehicle="car2", **weak), order)
    assert journey.heard("car2 does not speed up") and journey.result.passed
    assert shape_error(journey.points[-1], journey.yaws[-1], "triangle") < 1
