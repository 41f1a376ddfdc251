"""A test's own ROS node, and the processes that it starts beside it. Get one from the `ros` fixture."""

import json
import os
import signal
import subprocess
import time

import rclpy
from helpers import VDSIM, write_scenario
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from vdsim_ros.ros.shutdown import exit_after

PATIENCE_S = 90


class Child:
    """A process whose output goes to files."""

    def __init__(self, command, environment, stem):
        self._out, self._log = stem.with_suffix(".out"), stem.with_suffix(".log")
        with self._out.open("w") as out, self._log.open("w") as log:
            self.process = subprocess.Popen(
                list(map(str, command)), env=environment, cwd=stem.parent, stdout=out, stderr=log
            )

    @property
    def log(self):
        return self._log.read_text()

    @property
    def output(self):
        return self._out.read_text()

    @property
    def result(self):
        return json.loads(self.output)

    def wait(self, timeout=PATIENCE_S * 3):
        status = self.process.wait(timeout)
        assert "Traceback" not in self.log, self.log
        return status

    def stop(self, number=signal.SIGINT):
        self.process.send_signal(number)
        return self.wait()

    def nodes(self):
        """The process id of each child of `vdsim up`, by its command line.

        One that is forked but not yet executed is left out, as stopping it would stop its parent.
        """
        pid = self.process.pid
        with open(f"/proc/{pid}/task/{pid}/children") as file:
            children = file.read().split()
        lines = {}
        for process in (pid, *map(int, children)):
            with open(f"/proc/{process}/cmdline") as file:
                lines[process] = file.read().replace("\0", " ")
        return {line: child for child, line in lines.items() if line not in ("", lines[pid])}


class Bench:
    def __init__(self, domain, folder):
        self.folder, self.children, self._clients = folder, [], {}
        self.environment = {
            **os.environ,
            "ROS_DOMAIN_ID": str(domain),
            "ROS_LOG_DIR": str(folder / "log"),
        }
        self._context = rclpy.Context()
        rclpy.init(
            context=self._context, domain_id=domain, signal_handler_options=SignalHandlerOptions.NO
        )
        self.node = rclpy.create_node("bench", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)

    def add_node(self, name):
        """A second node, which `until` spins too."""
        node = rclpy.create_node(name, context=self._context)
        self._executor.add_node(node)
        return node

    def start(self, *command):
        self.children.append(
            Child(command, self.environment, self.folder / f"child{len(self.children)}")
        )
        return self.children[-1]

    def up(self, scenario, *arguments):
        """`vdsim up --json` on a mapping, a path or a bundled name."""
        if isinstance(scenario, dict):
            scenario = write_scenario(self.folder, scenario, f"scenario{len(self.children)}.yaml")
        return self.start(*VDSIM, "up", scenario, "--json", *arguments)

    def collect(self, kind, topic, qos=100):
        """A list that fills with the topic's messages while `until` waits."""
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    def repeat(self, topic, message, qos=10, period_s=0.03):
        """Publish while `until` waits. Returns the timer, to cancel."""
        publisher = self.node.create_publisher(type(message), topic, qos)
        return self.node.create_timer(period_s, lambda: publisher.publish(message))

    def until(self, condition, timeout=PATIENCE_S):
        deadline = time.monotonic() + timeout
        while not (found := condition()):
            assert time.monotonic() < deadline, "\n".join(
                ["timed out", *(c.log for c in self.children)]
            )
            self._executor.spin_once(timeout_sec=0.02)
        return found

    def publishers(self, topic):
        """The full names of a topic's publishers. DDS announces each before it names its node."""

        def named():
            found = self.node.get_publishers_info_by_topic(topic)
            names = [f"{info.node_namespace.rstrip('/')}/{info.node_name}" for info in found]
            return all(name.startswith("/") for name in names) and sorted(names)

        return self.until(named)

    def call(self, kind, name, **fields):
        if name not in self._clients:  # a server can lose its answer to a client it has just met
            self._clients[name] = self.node.create_client(kind, name)
        client = self._clients[name]
        self.until(client.service_is_ready)
        future = client.call_async(kind.Request(**fields))
        self.until(future.done)
        return future.result()

    def set_parameter(self, node, name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.call(SetParameters, f"{node}/set_parameters", parameters=parameters).results[0]

    def close(self):
        for child in self.children:
            child.process.terminate()
        for child in self.children:
            try:
                child.process.wait(30)
            except subprocess.TimeoutExpired:
                child.process.kill()
        # The middleware can hang if we leave while it handles another node's leaving.
        deadline = time.monotonic() + 1  # a killed node stays in the graph for much longer
        while len(self.node.get_node_names()) > 1 and time.monotonic() < deadline:
            time.sleep(0.02)
        time.sleep(0.05)
        with exit_after(PATIENCE_S, 1):
            self._executor.shutdown()
            self.node.destroy_node()
            rclpy.shutdown(context=self._context)


def seconds(message):
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9
