from helpers import Sim

from vdsim_ros.api.states import VehicleState
from vdsim_ros.core.records import fields
from vdsim_ros.vehicle.readout import Contact, Summary, Tire, WheelState

TWO = {"duration_s": 9, "vehicles": {"ego": {}, "other": {"start": {"y": 9, "speed": 5}}}}


def test_an_idle_stage_across_cars_changes_no_bit():
    plain, staged = Sim(TWO), Sim(TWO)
    staged.plant.fleet.across_cars = lambda: None
    for sim in (plain, staged):
        sim.drive(0.5, speed=5, steer=0.1)
    assert (
        plain.plant.fleet.snapshot().states.tobytes()
        == staged.plant.fleet.snapshot().states.tobytes()
    )


def test_a_stage_across_cars_follows_their_motion_and_precedes_their_sensors():
    sim, seen = Sim(TWO), []
    fleet = sim.plant.fleet
    north = fleet.states.port("motion", "north")

    def push_aside():
        seen.append([fleet.ticks.read(0), fleet.ticks.read(1)])
        north.write(0, north.read(1) - 3)

    fleet.across_cars = push_aside
    assert sim.drive(0.01).y == fleet.instruments.odometry(0, 0).position[1] == 6
    assert seen == [[1, 1]]


def test_the_states_that_users_get_name_the_kernels_fields_in_order():
    assert VehicleState._fields == ("t", *fields(Summary))
    assert WheelState._fields == (*map(str.lower, fields(Tire)), *fields(Contact))
