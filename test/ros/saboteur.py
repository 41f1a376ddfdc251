"""Makes one node of a stack misbehave from 0.5 s on. The tests install it as `sitecustomize`.

SABOTAGE holds the node's name and `crash`, `freeze`, `silence` or `garbage`. A silent or garbling
node keeps its heartbeat. The monitor and the recorder only listen, so their inputs are struck.
"""

import math
import os
import signal
import sys

VICTIM, FAULT = os.environ["SABOTAGE"].split()


def garbled(value):
    if isinstance(value, float):
        return math.nan
    if isinstance(value, bytes):
        return value[:5]
    if isinstance(value, list | tuple):
        items = list(map(garbled, value))
        return type(value)(*items) if hasattr(value, "_fields") else items
    return value


def spoil(items, topic_of, garble):
    def is_spared(item):
        topic = topic_of(item)
        return topic == "lockstep/alive" or (FAULT == "garbage" and topic.startswith("lockstep/"))

    return [i if is_spared(i) else garble(i) for i in items if is_spared(i) or FAULT == "garbage"]


def install():
    from vdsim_ros.ros.endpoints import Endpoints
    from vdsim_ros.ros.host import Host

    take, send, poll, struck = Endpoints.take, Endpoints.send, Host.take, []

    def strike(host, *arguments):
        if host.now >= 5e8 and not struck:
            struck.append(FAULT)
            if FAULT in ("crash", "freeze"):
                os.kill(os.getpid(), signal.SIGKILL if FAULT == "crash" else signal.SIGSTOP)
        return poll(host, *arguments)

    def is_spoiling():
        return struck and FAULT in ("silence", "garbage")

    def take_badly(endpoints, timeout_s):
        found = take(endpoints, timeout_s)
        if is_spoiling():
            return spoil(found, lambda a: a.topic, lambda a: a._replace(value=garbled(a.value)))
        return found

    def send_badly(endpoints, outbox):
        if is_spoiling():
            outbox = spoil(outbox, lambda item: item[0], lambda item: (item[0], garbled(item[1])))
        send(endpoints, outbox)

    Host.take = strike
    if VICTIM in ("monitor", "recorder"):
        Endpoints.take = take_badly
    else:
        Endpoints.send = send_badly


if f"__node:={VICTIM}" in sys.orig_argv:
    install()
