from vdsim_ros.engine.states import VehicleState
from vdsim_ros.kernel.records import fields
from vdsim_ros.vehicle.readout import Contact, Summary, Tire, WheelState


def test_the_states_that_users_get_name_the_kernels_fields_in_order():
    assert VehicleState._fields == ("t", *fields(Summary))
    assert WheelState._fields == (*map(str.lower, fields(Tire)), *fields(Contact))
