"""Holding real time as ROS nodes.

python benchmarks/real_time.py kilohertz          one L3 car at 1 kHz, against an empty rclpy timer
python benchmarks/real_time.py fleet 20 30 40     L2 cars in formation at 100 Hz
python benchmarks/real_time.py cost 60            the CPU time of each node of such a fleet
python benchmarks/real_time.py lidars 10          cars that race on a map, each with a 40 Hz lidar
python benchmarks/real_time.py cloud              `trackdrive` with a lidar of 64 rings, recorded
python benchmarks/real_time.py endurance          thirty minutes of `convoy`, recorded
"""

import contextlib
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np
import psutil
import rclpy
import yaml
from diagnostic_msgs.msg import DiagnosticArray
from rosbags.rosbag2 import Reader
from sensor_msgs.msg import LaserScan

from vdsim_ros.ros.domains import private_domain

REAL = {"actuator": "actuator.generic_sedan", "sensors": "sensors.standard"}


@contextlib.contextmanager
def stack(scenario: str | dict[str, Any], *arguments: str) -> Iterator["subprocess.Popen[bytes]"]:
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        yaml.safe_dump(scenario, file)
        name = scenario if isinstance(scenario, str) else file.name
        command = [sys.executable, "-m", "vdsim_ros.cli", "up", name, "--json", *arguments]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            try:
                yield process
            finally:
                process.terminate()


def watch(scenario: dict[str, Any], scans: Sequence[str] = ()) -> dict[str, Any]:
    """The run's result, with the plant's last report of its own timing."""
    node, figures = rclpy.create_node("watcher"), {}

    def take(report: DiagnosticArray) -> None:
        for status in report.status:
            if status.name == "plant/timing":
                figures.update({pair.key: float(pair.value) for pair in status.values})

    def count_scan(_: bytes) -> None:
        figures["scans"] = figures.get("scans", 0) + 1

    for topic in scans:
        node.create_subscription(LaserScan, topic, count_scan, 100, raw=True)
    node.create_subscription(DiagnosticArray, "/diagnostics", take, 100)
    with stack(scenario) as process:
        while process.poll() is None:
            rclpy.spin_once(node, timeout_sec=0.2)
        figures |= json.loads(process.communicate()[0])
    node.destroy_node()
    return figures


def describe(found: dict[str, Any]) -> str:
    median, p99 = (found[f"lateness_{key}_s"] * 1e6 for key in ("median", "p99"))
    return (
        f"real-time factor {found['real_time_factor']:.3f}, lateness median {median:.0f} µs, "
        f"p99 {p99:.0f} µs, {found['overruns']:.0f} overruns in {found['ticks']:.0f} ticks, "
        f"checks {'passed' if found['passed'] else 'failed'}"
    )


def timer_lateness(seconds: float) -> np.ndarray:
    node, late = rclpy.create_node("timer"), []
    timer = node.create_timer(0.001, lambda: late.append(1e-3 - timer.time_until_next_call() / 1e9))
    executor = rclpy.executors.SingleThreadedExecutor()
    executor.add_node(node)
    while len(late) < 1000 * seconds:
        executor.spin_once()
    node.destroy_node()
    return np.array(late)


@click.group()
@click.pass_context
def main(context: click.Context) -> None:
    os.environ["ROS_DOMAIN_ID"] = str(context.with_resource(private_domain()))
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    rclpy.init()


@main.command()
def kilohertz() -> None:
    """The driver commands every tick from `odom`, and the monitor subscribes to `truth/odom`."""
    entry = {**REAL, "level": "L3", "driver": {"path": "demo_circuit", "speed": 15}}
    found = watch(
        {
            "duration_s": 20,
            "control_dt": 0.001,
            "vehicles": {"ego": entry},
            "checks": [{"type": "path_error", "max": 1}],
        }
    )
    median, p99 = np.percentile(timer_lateness(10), [50, 99])
    ratio = found["lateness_median_s"] / median
    print(f"plant: {describe(found)}")
    print(
        f"empty timer: median {median * 1e6:.0f} µs, p99 {p99 * 1e6:.0f} µs; ratio {ratio:.2f} (at most 0.7)"
    )
    sys.exit(int(ratio > 0.7 or found["real_time_factor"] < 0.995))


def formation_of(count: int) -> dict[str, Any]:
    side = math.ceil(math.sqrt(count))
    places = [
        [-12.0 * (index // side), 10.0 * (index % side - (side - 1) / 2)] for index in range(count)
    ]
    vehicles = {f"car{i}": {**REAL, "start": {"x": x, "y": y}} for i, (x, y) in enumerate(places)}
    formation = {"members": list(vehicles), "shape": "matrix", "matrix": places, "speed": 8}
    formation["goal"] = {"x": 1000, "y": 200}
    return {"duration_s": 20, "vehicles": vehicles, "formations": {"main": formation}}


@main.command()
@click.argument("counts", type=int, nargs=-1, required=True)
def fleet(counts: tuple[int, ...]) -> None:
    for count in counts:
        print(f"{count} cars: {describe(watch(formation_of(count)))}", flush=True)


@main.command()
@click.argument("count", default=60)
def cost(count: int) -> None:
    """CPU seconds for a simulated second, from the second to the seventh. It suits a busy machine."""
    node, marks = rclpy.create_node("watcher"), {}

    def take(report: DiagnosticArray) -> None:
        now = report.header.stamp.sec + report.header.stamp.nanosec / 1e9
        if any(status.name == "plant/timing" for status in report.status) and now >= 2:
            marks[now] = {
                node_name(child): sum(child.cpu_times()[:2])
                for child in psutil.Process(process.pid).children()
            }

    node.create_subscription(DiagnosticArray, "/diagnostics", take, 100)
    patient = {"real_time_factor": 0.5, "answer_timeout_s": 60, "start_timeout_s": 300}
    with stack(formation_of(count) | {"ros": patient}) as process:
        while max(marks, default=0) < 7 and process.poll() is None:
            rclpy.spin_once(node, timeout_sec=0.2)
    first, last = min(marks), max(marks)
    costs = {
        name: (spent - marks[first][name]) / (last - first) for name, spent in marks[last].items()
    }
    listed = ", ".join(f"{name} {value:.3f}" for name, value in costs.items() if value)
    print(f"{count} cars: {listed}; {sum(costs.values()):.3f} in all")


def node_name(process: psutil.Process) -> str:
    words = [word for word in process.cmdline() if word.startswith("__node:=")]
    return words[0].partition(":=")[2] if words else str(process.pid)


@main.command()
@click.argument("count", default=10)
def lidars(count: int) -> None:
    """Each car has a driver node of its own, and this process reads every scan."""
    car = {
        "model": "f1tenth",
        "actuator": "actuator.f1tenth",
        "driver": {"track": True, "speed": 3},
    }
    car["lidars"] = {"scan": {"noise_std": 0.01, "x": 0.275}}
    vehicles = {f"car{index}": dict(car) for index in range(count)}
    world = {"map": "indoor_circuit", "track": "indoor_circuit"}
    scans = [f"/{name}/scan" for name in vehicles]
    found = watch({"duration_s": 20, "world": world, "vehicles": vehicles}, scans)
    print(f"{count} cars: {describe(found)}; read {found['scans']} of {count * 801} scans")


@main.command()
def cloud() -> None:
    """Also each node's CPU seconds for a simulated second, and its memory at the end."""
    node, marks, figures = rclpy.create_node("watcher"), {}, {}

    def take(report: DiagnosticArray) -> None:
        now = report.header.stamp.sec + report.header.stamp.nanosec / 1e9
        for status in report.status:
            if status.name == "plant/timing":
                figures.update({pair.key: float(pair.value) for pair in status.values})
                if 2 <= now < 19:
                    marks[now] = {
                        node_name(child): (sum(child.cpu_times()[:2]), child.memory_info().rss)
                        for child in psutil.Process(process.pid).children()
                    }

    node.create_subscription(DiagnosticArray, "/diagnostics", take, 100)
    lidar = "--set=vehicles.ego.lidars.top={preset: lidar.ouster_os1_64}"
    with tempfile.TemporaryDirectory() as folder:
        bag = Path(folder, "bag")
        options = (lidar, "--set=checks=[]", "--duration=20", f"--record={bag}")
        with stack("trackdrive", *options) as process:
            while process.poll() is None:
                rclpy.spin_once(node, timeout_sec=0.2)
            figures |= json.loads(process.communicate()[0])
        with Reader(bag) as reader:
            count = reader.topics["/ego/top"].msgcount
        size = sum(file.stat().st_size for file in bag.iterdir())
    print(f"{describe(figures)}; {count} of 201 clouds in a bag of {size / 1e6:.0f} MB")
    first, last = min(marks), max(marks)
    for name, (spent, memory) in marks[last].items():
        cost = (spent - marks[first][name][0]) / (last - first)
        print(f"{name}: {cost:.3f} s of CPU for a second, {memory / 1e6:.0f} MB")


@main.command()
@click.option("--minutes", default=30.0)
@click.option("--set", "overrides", multiple=True, default=["formations.main.loop=true"])
def endurance(minutes: float, overrides: tuple[str, ...]) -> None:
    """Each node's private memory, and whether every topic with a message in each tick has them all."""
    with tempfile.TemporaryDirectory() as folder:
        bag, memory = Path(folder, "bag"), {}
        with stack(
            "convoy",
            "--duration",
            str(60 * minutes),
            "--record",
            str(bag),
            *(f"--set={text}" for text in overrides),
        ) as process:
            while process.poll() is None:
                with contextlib.suppress(psutil.Error, IndexError):
                    for child in psutil.Process(process.pid).children():
                        name = "/".join(word.partition(":=")[2] for word in child.cmdline()[:-4:-2])
                        used = child.memory_info()  # the system may drop shared pages at any time
                        memory.setdefault(name.lstrip("/"), []).append(
                            (used.rss - used.shared) / 2**20
                        )
                time.sleep(5)
            print(process.communicate()[0].decode())
        for name, sizes in memory.items():
            if len(sizes) > 20:
                marks = ", ".join(
                    f"{sizes[int(share * (len(sizes) - 3))]:.1f}" for share in (0.1, 0.5, 1)
                )
                print(f"{name}: {marks} MiB at a tenth, half and the end of the run")
        with Reader(bag) as reader:
            counts = Counter(connection.topic for connection, _, _ in reader.messages())
    ticks = round(6000 * minutes) + 1
    each_tick = {
        t: n
        for t, n in counts.items()
        if t.endswith(("/odom", "/imu", "/truth/actuators", "/setpoint", "/clock"))
    }
    missing = sum(ticks - count for count in each_tick.values())
    print(
        f"{sum(counts.values())} messages; {missing} missing from the {len(each_tick)} topics of every tick"
    )
    sys.exit(int(missing != 0 or process.returncode != 0))


if __name__ == "__main__":
    main()
