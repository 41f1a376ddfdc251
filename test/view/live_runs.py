"""A command that serves a live page, and a client that speaks to it as the page does."""

import json
import os
import re
import signal
import subprocess
import time
from base64 import b64decode

import numpy as np
from helpers import VDSIM, write_scenario

from vdsim_ros.analysis.resimulation import Resimulation
from vdsim_ros.bags.reader import Bag

PATIENCE_S = 90


class LiveRun:
    def __init__(self, folder, domain, command, source, *flags):
        if isinstance(source, dict):
            source = write_scenario(folder, source)
        self._log = folder / f"{command}.log"
        words = [*VDSIM, command, *map(str, (source, "--json", "--view", *flags))]
        variables = {"ROS_DOMAIN_ID": str(domain), "ROS_LOG_DIR": str(folder / "log")}
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                words, cwd=folder, env=os.environ | variables, stdout=subprocess.PIPE, stderr=log
            )
        self._clients = []

    @property
    def log(self):
        return self._log.read_text()

    def wait_for(self, pattern):
        deadline = time.monotonic() + PATIENCE_S
        while not (found := re.search(pattern, self.log)):
            assert self.process.poll() is None and time.monotonic() < deadline, self.log
            time.sleep(0.05)
        return found

    def listening(self):
        self.url = self.wait_for(r"The live page is at (\S+)\n")[1]
        self.socket_url = self.url.replace("http:", "ws:").replace("/?", "/socket?")
        return self

    def connect(self):
        self._clients.append(Client(self.socket_url))
        return self._clients[-1]

    def result(self):
        output, _ = self.process.communicate(timeout=PATIENCE_S)
        assert "Traceback" not in self.log, self.log
        return json.loads(output)

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.result()

    def close(self):
        for client in self._clients:
            client.socket.shutdown()
        self.process.terminate()
        self.process.wait(PATIENCE_S)
        self.process.stdout.close()


class Client:
    """`seen` holds the latest of each part of a frame and each table, and `poses` each vehicle's."""

    def __init__(self, url):
        import websocket

        self.socket = websocket.create_connection(url, PATIENCE_S, http_no_proxy=["*"])
        self.seen, self.poses = {}, {}

    def ask(self, do, **details):
        self.socket.send(json.dumps({"do": do, **details}))

    def refusal(self, do, **details):
        self.seen.pop("refusal", None)
        self.ask(do, **details)
        return self.until(lambda seen: seen.get("refusal"))

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while True:
            frame = json.loads(self.socket.recv())
            self.socket.send("next")
            self.seen |= frame | frame.get("tables", {})
            for track in frame["tracks"]:
                *_, x, y, yaw, speed = np.frombuffer(b64decode(track["rows"]))
                if track["kind"] == "vehicle":
                    self.poses[track["name"]] = {"x": x, "y": y, "yaw": yaw, "speed": speed}
            if self.poses and (found := condition(self.seen)):
                return found
            assert time.monotonic() < deadline, self.seen["tables"]


def resimulates(bag):
    return Resimulation(Bag(bag)).run()["identical"]


def deeds(result):
    (touched,) = [item for item in result["evidence"] if item["type"] == "touched"]
    return touched["message"].partition(": ")[2].split("; ")
