"""The quick ways through a bag give what its own definitions do."""

import json
import struct
import types

import pytest

from vdsim_ros.bags.decoding import decode, flatten
from vdsim_ros.bags.metadata import Channel
from vdsim_ros.bags.recorded_run import value_of, value_reader
from vdsim_ros.core.values import Joints
from vdsim_ros.messages.libraries import BagClasses
from vdsim_ros.messages.packed_joints import joints_packer

TYPE = "sensor_msgs/msg/JointState"
STANDARD = BagClasses().definition(TYPE)


def read_both_ways(definition, messages):
    channel, losses = Channel("/joints", TYPE, False, definition=definition), []
    bag = types.SimpleNamespace(lose=losses.append)
    quick = list(map(value_reader(bag, channel), messages))
    lost = len(losses)
    assert json.dumps(quick) == json.dumps([value_of(bag, channel, data) for data in messages])
    return quick, lost


def test_bad_messages_among_good_ones_are_still_damage():
    good, other = (joints_packer()(Joints(7, [name], [1.0])) for name in ("left", "rear"))
    overlong = good[:-4] + struct.pack("<I", 9)
    values, lost = read_both_ways(
        STANDARD, [good, good, other, good + bytes(8), overlong, good[:-1]]
    )
    assert [value and value.names for value in values[1:3]] == [["left"], ["rear"]]
    assert lost == 3


def test_a_bag_that_defines_the_type_in_its_own_way_is_believed():
    swapped = STANDARD.replace("position", "_").replace("effort", "position")
    swapped = swapped.replace("float64[] _", "float64[] effort")
    values, _ = read_both_ways(swapped, [joints_packer()(Joints(7, ["a"], [1.0], [], [2.0]))] * 3)
    assert values[-1].position == [2.0]


@pytest.mark.parametrize("definition", ["", "byte data"], ids=["standard", "the bag's own"])
def test_a_byte_is_read_without_a_sign(definition):
    channel = Channel("/flags", "std_msgs/msg/Byte", definition=definition)
    assert flatten(decode(channel, b"\x00\x01\x00\x00\xf0")) == {"data": 240}
