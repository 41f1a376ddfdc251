"""Our own JointState bytes, against those of rosbags."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags.typesys import Stores, get_typestore

from vdsim_ros.core.values import Joints
from vdsim_ros.messages.packed_joints import joints_packer, unpack_joints

pack_joints = joints_packer()  # one for all cases, so that it meets changes of form

STORE, TYPE = get_typestore(Stores.ROS2_JAZZY), "sensor_msgs/msg/JointState"
SEEDED = settings(derandomize=True, deadline=None, max_examples=200, database=None)
WORDS = st.text("ab_é", max_size=9)
COLUMN = st.lists(st.floats(allow_nan=False), max_size=3).map(tuple)
JOINTS = st.builds(Joints, st.integers(0, 2 * 10**18), st.lists(WORDS), COLUMN, COLUMN, COLUMN)


def serialized(value, frame, little_endian):
    stamp = STORE.types["builtin_interfaces/msg/Time"](*divmod(value.stamp, 10**9))
    header = STORE.types["std_msgs/msg/Header"](stamp, frame)
    columns = (np.array(one, float) for one in (value.position, value.velocity, value.effort))
    message = STORE.types[TYPE](header, value.names, *columns)
    return bytes(STORE.serialize_cdr(message, TYPE, little_endian=little_endian))


@SEEDED
@given(JOINTS, WORDS, st.booleans())
def test_the_bytes_are_those_of_another_library_both_ways(value, frame, little_endian):
    assert pack_joints(value) == serialized(value, "", True)
    assert unpack_joints(serialized(value, frame, little_endian)) == value


@SEEDED
@given(JOINTS, st.integers(1, 100))
def test_a_message_that_is_cut_short_has_no_names(value, missing):
    assert unpack_joints(pack_joints(value)[:-missing]) == Joints(0, ())
