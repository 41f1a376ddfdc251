"""Setpoint topic to feedback topic through the bridge node and a pty, against its two bare parts.

    python benchmarks/link_latency.py [--rounds 5] [--samples 200]

Each is timed from this process, at 100 Hz, in alternating rounds:

  rclpy   a JointState to a plain rclpy node that publishes it back
  pty     a frame's bytes to a process that writes them back
  bridge  a setpoint to the bridge node, over a pty to `vdsim device`, and back as feedback

The target is a median for the bridge within 1.5 times the sum of the other two.
"""

import contextlib
import os
import random
import select
import statistics
import subprocess
import sys
import tempfile
import time
import tty
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState

from vdsim_ros.link.protocols.vdsim.protocol import Setpoint, pack

TARGET = 1.5
PERIOD_S = 0.01
VDSIM = [sys.executable, "-m", "vdsim_ros.cli"]
SCENARIO = "vehicles: {ego: {hardware: {channels: [steer], pause_timeout_s: 5}}}"
ECHO_TOPIC = """
import rclpy
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
node = rclpy.create_node("echo")
back = node.create_publisher(JointState, "pong", 10)
node.create_subscription(JointState, "ping", back.publish, qos_profile_sensor_data)
executor = rclpy.executors.SingleThreadedExecutor()
executor.add_node(node)
executor.spin()
"""
ECHO_BYTES = "import os\nwhile True: os.write(0, os.read(0, 4096))"
Trip = Callable[[], float | None]


@contextlib.contextmanager
def process(*command: object, **options: Any) -> Iterator[None]:
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **options) as child:
        try:
            yield
        finally:
            child.terminate()


def over_topics(name: str, out: str, back: str) -> Trip:
    """Anything that arrives unasked is drained first, so that it is not taken for an answer."""
    node, executor, arrived = rclpy.create_node(name), SingleThreadedExecutor(), []
    executor.add_node(node)
    publisher = node.create_publisher(JointState, out, 10)
    node.create_subscription(
        JointState, back, lambda _: arrived.append(time.perf_counter()), qos_profile_sensor_data
    )
    message = JointState(name=["steer"], position=[0.1])
    origin = time.perf_counter()

    def trip() -> float | None:
        while arrived:
            arrived.clear()
            executor.spin_once(timeout_sec=0)
        stamp = message.header.stamp
        stamp.sec, stamp.nanosec = divmod(round((time.perf_counter() - origin) * 1e9), 10**9)
        sent = time.perf_counter()
        publisher.publish(message)
        while not arrived and time.perf_counter() < sent + 0.1:
            executor.spin_once(timeout_sec=0.1)
        return arrived[0] - sent if arrived else None

    return trip


def over_terminal(terminal: int) -> Trip:
    frame = pack(Setpoint((1000,)), 1)

    def trip() -> float:
        sent = time.perf_counter()
        os.write(terminal, frame)
        select.select([terminal], [], [])
        os.read(terminal, 4096)
        return time.perf_counter() - sent

    return trip


def paced(trip: Trip, count: int) -> list[float | None]:
    times = []
    for _ in range(count):
        times.append(trip())
        time.sleep(PERIOD_S)
    return times


def warm_up(name: str, trip: Trip) -> None:
    deadline = time.monotonic() + 60
    while None in paced(trip, 10):
        if time.monotonic() > deadline:
            raise click.ClickException(f"{name} does not answer")


def start(stack: contextlib.ExitStack) -> dict[str, Trip]:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    scenario, board = folder / "scenario.yaml", folder / "board"
    scenario.write_text(SCENARIO)
    master, terminal = os.openpty()
    tty.setraw(terminal)
    node = ["bridge", "--ros-args", "-r", "__ns:=/ego", "-p", f"scenario:={scenario}"]
    node += ["-p", f"port:=['{board}']", "-p", "arm:=true"]
    stack.enter_context(process(sys.executable, "-c", ECHO_BYTES, stdin=master))
    stack.enter_context(process(sys.executable, "-c", ECHO_TOPIC))
    stack.enter_context(process(*VDSIM, "device", "--link", board))
    stack.enter_context(process(sys.executable, "-m", "vdsim_ros.ros.main", *node))
    return {
        "rclpy": over_topics("bare", "ping", "pong"),
        "pty": over_terminal(terminal),
        "bridge": over_topics("bridged", "ego/hardware/setpoint", "ego/hardware/feedback"),
    }


@click.command(help=__doc__)
@click.option("--rounds", default=5, type=click.IntRange(1))
@click.option("--samples", default=200, type=click.IntRange(10, 200))
def main(rounds: int, samples: int) -> None:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ.setdefault("ROS_DOMAIN_ID", str(random.randrange(10, 100)))
    rclpy.init()
    with contextlib.ExitStack() as stack:
        trips = start(stack)
        times: dict[str, list[float | None]] = {name: [] for name in trips}
        for _ in range(rounds):
            for name, trip in trips.items():
                warm_up(name, trip)
                times[name] += paced(trip, samples)
    rclpy.shutdown()
    medians = {}
    for name, all_times in times.items():
        answered = [seconds * 1e6 for seconds in all_times if seconds is not None]
        medians[name], p99 = statistics.median(answered), statistics.quantiles(answered, n=100)[98]
        click.echo(
            f"{name:8}median {medians[name]:5.0f} us, p99 {p99:5.0f} us, "
            f"{len(answered)} of {len(all_times)} answered"
        )
    ratio = medians["bridge"] / (medians["rclpy"] + medians["pty"])
    click.echo(f"ratio   {ratio:.2f} (target: at most {TARGET})")
    sys.exit(0 if ratio <= TARGET else 1)


if __name__ == "__main__":
    main()
