"""A fleet so large that the plant polls its topics in turns, and the planner rests between steps."""

import itertools
import statistics


def test_its_planner_keeps_its_rate_and_a_late_subscriber_is_served(ros):
    from sensor_msgs.msg import Imu, JointState

    places = [[-12.0 * row, 10.0 * column] for row in range(4) for column in range(4)]
    vehicles = {f"car{i}": {"start": {"x": x, "y": y}} for i, (x, y) in enumerate(places)}
    formation = {"members": list(vehicles), "shape": "matrix", "matrix": places, "speed": 5}
    stack = ros.up(
        {
            "duration_s": 600,
            "ros": {"real_time_factor": 0.25},
            "vehicles": vehicles,
            "formations": {"main": formation | {"goal": {"x": 500, "y": 0}}},
        }
    )
    commands = ros.collect(JointState, "/car15/cmd/actuators")
    ros.until(lambda: len(commands) > 20)
    stamps = [m.header.stamp.sec + m.header.stamp.nanosec / 1e9 for m in commands]
    assert 0.04 < statistics.median(b - a for a, b in itertools.pairwise(stamps)) < 0.065
    samples = ros.collect(Imu, "/car15/imu")
    ros.until(lambda: samples and samples[-1].linear_acceleration.x > 0.3)
    stack.stop()
