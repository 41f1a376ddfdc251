"""Drive the system's Firefox over WebDriver BiDi, for Playwright needs a build of its own."""

import itertools
import json
import subprocess
import time

import websocket
from live_runs import PATIENCE_S

RIGHT_ARROW = "\ue014"
_OFFLINE = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.proxy.type": 0,
}


class Firefox:
    """`errors` fills with what the pages log as errors."""

    def __init__(self, program, profile):
        profile.mkdir()
        lines = (f'user_pref("{key}", {json.dumps(value)});' for key, value in _OFFLINE.items())
        (profile / "user.js").write_text("\n".join(lines))
        words = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
        self._process = subprocess.Popen(
            words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )
        address = next(line for line in self._process.stderr if "ws://" in line).split()[-1]
        self._socket = websocket.create_connection(
            f"{address}/session", PATIENCE_S, suppress_origin=True, http_no_proxy=["*"]
        )
        self._numbers, self.errors = itertools.count(), []
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._tab = self._call("browsingContext.create", type="tab")["context"]

    def open(self, url):
        self._call("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        asked = {"expression": condition, "target": {"context": self._tab}, "awaitPromise": False}
        while (said := self._call("script.evaluate", **asked)).get("result", {}).get(
            "value"
        ) is not True:
            assert time.monotonic() < deadline, (condition, said, self.errors)
            time.sleep(0.1)

    def key(self, action, value):
        keys = {"type": "key", "id": "keys", "actions": [{"type": action, "value": value}]}
        self._call("input.performActions", context=self._tab, actions=[keys])

    def close(self):
        self._socket.shutdown()
        self._process.terminate()
        self._process.communicate(timeout=PATIENCE_S)

    def _call(self, method, **params):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (answer := json.loads(self._socket.recv())).get("id") != number:
            if answer.get("params", {}).get("level") == "error":
                self.errors.append(answer["params"]["text"])
        assert answer["type"] == "success", answer
        return answer["result"]
