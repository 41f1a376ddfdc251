import pytest

from vdsim_ros.control.estimate import is_sound
from vdsim_ros.core import values as v
from vdsim_ros.core.topics import Topic
from vdsim_ros.messages.decode import DECODERS
from vdsim_ros.messages.encode import Encoder
from vdsim_ros.messages.libraries import BagClasses, RosClasses, ros_class
from vdsim_ros.messages.names import TYPE_NAMES, Namespace
from vdsim_ros.messages.packed import UNPACKERS, packer

T, P, Q = 12_000_000_345, (0.1, 0.2, 0.3), (0.5, -0.5, 0.5, 0.5)
SAMPLES = [
    v.Odometry(
        T, P, Q, (1.0, 2.0, 3.0), (4.0, 5.0, 6.0), (1.0, 2.0, 3.0, 4.0, 5.0, 6.0), (6.0,) * 6
    ),
    v.Joints(T, ["a", "b"], [0.1, 0.2], [], [3.0, 4.0]),
    v.Imu(T, Q, P, (7.0, 8.0, 9.0), 0.1, 0.2, 0.3),
    v.Fix(T, True, 48.1, 11.2, 3.0, 0.25),
    v.Velocity(T, P, 0.5),
    v.Vector(T, P),
    v.Twist(T, 1.0, 2.0, (0.0,) * 4),
    v.BareTwist(1.0, 2.0, (0.0,) * 4),
    v.Pose(T, P, Q),
    v.Poses(T, [(P, Q), ((1.0, 1.0, 1.0), Q)]),
    v.Route(T, [P, (1.0, 1.0, 1.0)]),
    v.Number(0.1),
    v.Flag(True),
    v.Text("ü"),
    v.Clock(T),
    v.Markers(T, [v.Marker("cones", 2, "sphere_list", P, P, (0.5, 0.25, 0.0, 1.0), Q, [P])]),
    v.Report(
        T, [v.Status("a", v.ERROR, "b", [("c", "d"), ("e", "f")]), v.Status("g", v.OK, "", [])]
    ),
]


@pytest.mark.parametrize("value", SAMPLES, ids=lambda value: type(value).__name__)
def test_a_value_comes_back_unchanged_from_either_library(ros, value):
    from rclpy.serialization import deserialize_message, serialize_message

    kind, bags = type(value), BagClasses()
    topic, name = Topic("t", kind), TYPE_NAMES[kind]
    from_ros = serialize_message(Encoder(RosClasses(), Namespace(), topic)(value))
    from_bags = bytes(bags.store.serialize_cdr(Encoder(bags, Namespace(), topic)(value), name))
    assert DECODERS[kind](bags.store.deserialize_cdr(from_bags, name)) == value
    for data in (from_ros, from_bags):
        assert DECODERS[kind](deserialize_message(data, ros_class(name))) == value


LINKS = [v.Transform("map", "ego/odom", P), v.Transform("ego/odom", "ego/base_link", P, Q)]
PACKED = [
    v.Transforms(T, LINKS),
    v.Transforms(T, []),
]
PACKED.append(v.Fix(T, False, 1.0, 2.0, 3.0, 0.0))
PACKED += [value for value in SAMPLES if packer(Namespace(), Topic("t", type(value)))]


@pytest.mark.parametrize("value", PACKED, ids=lambda value: type(value).__name__)
def test_packed_bytes_are_those_of_the_codec_at_every_alignment(value):
    kind, bags = type(value), BagClasses()
    for length in range(1, 10):
        frames = {v.Joints: (), v.Odometry: ("a", "ego/base_link")}.get(kind, ("a",))
        namespace, topic = (
            Namespace("n" * length),
            Topic("/t" if length % 2 else "t", kind, *frames),
        )
        message = Encoder(bags, namespace, topic)(value)
        little, big = (
            bytes(bags.store.serialize_cdr(message, TYPE_NAMES[kind], little_endian=order))
            for order in (True, False)
        )
        assert packer(namespace, topic)(value) == little
        if kind is v.Odometry:
            assert UNPACKERS[kind](little) == UNPACKERS[kind](big) == value
            assert not is_sound(UNPACKERS[kind](little[:-1]))


def test_a_cached_definition_is_the_librarys(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    name, first, second = "sensor_msgs/msg/Imu", BagClasses(), BagClasses()
    text, _ = first.store.generate_msgdef(name, ros_version=2)
    assert first.definition(name) == second.definition(name) == text
    assert "store" not in vars(second)


def test_a_namespace_prefixes_every_frame_but_the_map():
    value = v.Transforms(
        T, [v.Transform("map", "ego/odom", P), v.Transform("ego/odom", "ego/base_link", P)]
    )
    message = Encoder(BagClasses(), Namespace("/team/car2"), Topic("/tf", v.Transforms))(value)
    frames = [(item.header.frame_id, item.child_frame_id) for item in message.transforms]
    assert frames == [
        ("map", "team/car2/ego/odom"),
        ("team/car2/ego/odom", "team/car2/ego/base_link"),
    ]
