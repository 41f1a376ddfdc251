"""Each protocol's round trip through the bridge node and a pty, against its two bare parts.

    python benchmarks/link_latency.py [PROTOCOL ...] [--rounds 5] [--samples 40]

Each is timed from this process, at 100 Hz, in alternating rounds:

  rclpy   a JointState to a plain rclpy node that publishes it back
  wire    a message to a process that writes it back: over a pty, or for `can` by python-can's slcan
  bridge  a setpoint to the bridge node, over a pty to the board, and back as feedback

The board is `vdsim device` for our own protocol, and the same echo for the others. A VESC answers
no topic, so its figure is twice the time from an ERPM packet to `cmd/actuators`.

The target is a median for the bridge within 1.5 times the sum of the other two.
"""

import contextlib
import os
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
import yaml
from link_descriptions import HARDWARE
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool

from vdsim_ros.link.protocols.vdsim.protocol import Setpoint, pack
from vdsim_ros.link.protocols.vesc_packets import VescCommand, command_packet
from vdsim_ros.ros.domains import private_domain
from vdsim_ros.ros.endpoints import quality

TARGET = 1.5
PERIOD_S = 0.01
VDSIM = [sys.executable, "-m", "vdsim_ros.cli"]
# A round of the bare parts must be far shorter than this, or the bridge takes it for a pause.
PATIENT = {"pause_timeout_s": 5, "feedback_timeout_s": 5}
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


class EchoedLines:
    """A user's class for a board that echoes."""

    def tick(self, link: Any) -> None:
        link.send(b"%.4f\n" % link.signals["throttle"])

    def poll(self, link: Any) -> None:
        link.send(b"0\n")

    def safe(self, link: Any) -> None:
        link.send(b"0\n")

    def receive(self, link: Any, data: bytes) -> None:
        link.deliver({"throttle": float(data.split()[-1])})


def echoed(name: str) -> dict[str, Any]:
    """The protocol's link, changed to take its own setpoint for the board's answer."""
    hardware = {**HARDWARE[name], **PATIENT}
    if name == "class":
        hardware["protocol"] = {"class": "link_latency:EchoedLines"}
    for key, message in hardware.get("send", {}).items():
        hardware["receive"] = {key: {**message, "reply_to": key}}
    return hardware


class Topics:
    """A node that times how long something takes to bring a message on the topic `back`."""

    def __init__(self, name: str, back: str) -> None:
        self.node, self._executor = rclpy.create_node(name), SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._arrived: list[float] = []
        self.node.create_subscription(JointState, back, self._take, qos_profile_sensor_data)
        self._origin = time.perf_counter()

    def _take(self, message: JointState) -> None:
        self._arrived.append(time.perf_counter())

    def publisher(self, topic: str, message: Any) -> Callable[[], None]:
        publisher, stamp = (
            self.node.create_publisher(type(message), topic, 10),
            message.header.stamp,
        )

        def publish() -> None:
            now = round((time.perf_counter() - self._origin) * 1e9)
            stamp.sec, stamp.nanosec = divmod(now, 10**9)
            publisher.publish(message)

        return publish

    def time(self, send: Callable[[], object]) -> float | None:
        """Anything that came unasked is drained first, so that it is not taken for the answer."""
        self._executor.spin_once(timeout_sec=0)
        while self._arrived:
            self._arrived.clear()
            self._executor.spin_once(timeout_sec=0)
        sent = time.perf_counter()
        send()
        while not self._arrived and time.perf_counter() < sent + 0.1:
            self._executor.spin_once(timeout_sec=0.1)
        return self._arrived[0] - sent if self._arrived else None


def over_topics(topics: Topics, out: str) -> Trip:
    publish = topics.publisher(out, JointState(name=["throttle"], position=[0.1]))
    return lambda: topics.time(publish)


def over_vesc(topics: Topics, name: str, terminal: int) -> Trip:
    tick = topics.publisher(f"{name}/ego/odom", Odometry())
    topics.node.create_publisher(JointState, f"{name}/ego/hardware/fault", quality(latched=True))
    packet = command_packet(VescCommand.ERPM, 4614)

    def trip() -> float | None:
        seconds = topics.time(lambda: os.write(terminal, packet))
        tick()
        return seconds and 2 * seconds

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


def over_slcan(path: str, stack: contextlib.ExitStack) -> Trip:
    import can

    bus = stack.enter_context(can.Bus(path, "slcan", sleep_after_open=0))
    frame = can.Message(arbitration_id=768, data=bytes(5), is_extended_id=False)

    def trip() -> float | None:
        sent = time.perf_counter()
        bus.send(frame)
        return time.perf_counter() - sent if bus.recv(0.1) else None

    return trip


def paced(trip: Trip, count: int) -> list[float | None]:
    times = []
    for _ in range(count):
        times.append(trip())
        time.sleep(PERIOD_S)
    return times


def warm_up(name: str, trip: Trip, revive: Callable[[], object]) -> None:
    """`--arm` arms once, so a board that stopped while this computer was busy is armed again."""
    deadline = time.monotonic() + 60
    while None in paced(trip, 5):
        revive()
        if time.monotonic() > deadline:
            raise click.ClickException(f"{name} does not answer")


def terminal_pair(stack: contextlib.ExitStack, echo: bool) -> tuple[int, int]:
    master, terminal = os.openpty()
    tty.setraw(terminal)
    if echo:
        stack.enter_context(process(sys.executable, "-c", ECHO_BYTES, stdin=master))
    return master, terminal


def start(name: str, stack: contextlib.ExitStack) -> tuple[dict[str, Trip], Callable[[], object]]:
    """The bridge's trip and the bare wire's, and a way to arm the bridge."""
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    scenario, space = folder / "scenario.yaml", f"/with_{name}"
    master, terminal = terminal_pair(stack, echo=name not in ("vdsim", "vesc"))
    port = "can:slcan:" * (name == "can") + os.ttyname(terminal)
    if name == "vdsim":
        port = str(folder / "board")
        stack.enter_context(process(*VDSIM, "device", "--link", port))
    scenario.write_text(
        yaml.safe_dump({"vehicles": {"ego": {"hardware": {**echoed(name), "port": port}}}})
    )
    node = ["bridge", "--ros-args", "-r", f"__ns:={space}/ego", "-p", f"scenario:={scenario}"]
    command = [sys.executable, "-m", "vdsim_ros.ros.main", *node, "-p", "arm:=true"]
    stack.enter_context(process(*command, cwd=Path(__file__).parent))
    back = "cmd/actuators" if name == "vesc" else "hardware/feedback"
    topics = Topics(f"bridged_{name}", f"{space}/ego/{back}")
    arm = topics.node.create_client(SetBool, f"{space}/ego/bridge/arm")
    _, bare = terminal_pair(stack, echo=True)
    trips = {
        "wire": over_slcan(os.ttyname(bare), stack) if name == "can" else over_terminal(bare),
        "bridge": over_vesc(topics, space, master)
        if name == "vesc"
        else over_topics(topics, f"{space}/ego/hardware/setpoint"),
    }
    return trips, lambda: arm.service_is_ready() and arm.call_async(SetBool.Request(data=True))


def measure(name: str, bare: Trip, rounds: int, samples: int) -> float:
    """Prints one line, and returns the ratio."""
    with contextlib.ExitStack() as stack:
        own, arm = start(name, stack)
        trips = {"bridge": own["bridge"], "rclpy": bare, "wire": own["wire"]}
        times: dict[str, list[float | None]] = {key: [] for key in trips}
        for _ in range(rounds):
            for key, trip in trips.items():
                warm_up(key, trip, arm)
                times[key] += paced(trip, samples)
    answered = {key: [one * 1e6 for one in found if one] for key, found in times.items()}
    medians = {key: statistics.median(found) for key, found in answered.items()}
    ratio = medians["bridge"] / (medians["rclpy"] + medians["wire"])
    click.echo(
        f"{name:7}ratio {ratio:.2f}: medians "
        + ", ".join(f"{key} {median:.0f} us" for key, median in medians.items())
        + f"; bridge p99 {statistics.quantiles(answered['bridge'], n=100)[98]:.0f} us, "
        + f"{len(answered['bridge'])} of {rounds * samples} answered"
    )
    return ratio


@click.command(help=__doc__)
@click.argument("protocols", nargs=-1, type=click.Choice(list(HARDWARE)))
@click.option("--rounds", default=5, type=click.IntRange(1))
@click.option("--samples", default=40, type=click.IntRange(10, 100))
def main(protocols: tuple[str, ...], rounds: int, samples: int) -> None:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    with private_domain() as domain, joined(domain):
        bare = over_topics(Topics("bare", "pong"), "ping")
        ratios = [measure(name, bare, rounds, samples) for name in protocols or HARDWARE]
    click.echo(f"worst  ratio {max(ratios):.2f} (target: at most {TARGET})")
    sys.exit(0 if max(ratios) <= TARGET else 1)


@contextlib.contextmanager
def joined(domain: int) -> Iterator[None]:
    """Join this ROS domain, with the bare echo node in it."""
    os.environ["ROS_DOMAIN_ID"] = str(domain)
    rclpy.init()
    with process(sys.executable, "-c", ECHO_TOPIC):
        yield
    rclpy.shutdown()


if __name__ == "__main__":
    main()
