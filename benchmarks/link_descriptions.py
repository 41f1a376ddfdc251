"""One throttle actuator in each protocol, and a VESC. The link's tests and benchmarks share them."""

from pathlib import Path
from typing import Any

DBC = str(Path(__file__).parents[1] / "examples/links/car.dbc")
_CLOCK = {"signal": "time", "unit": "ms"}
_THROTTLE = {"signal": "throttle", "type": "int16", "scale": 10_000}
_CRC = {"type": "uint16", "checksum": "CRC-16/MODBUS"}
_SUM = {"checksum": "sum8_inverted"}
_ACTUATOR = {"mode": "actuator", "channels": ["throttle"]}

HARDWARE: dict[str, dict[str, Any]] = {
    "vdsim": _ACTUATOR,
    "text": {
        **_ACTUATOR,
        "protocol": "text",
        "send": {"demand": {"line": "T,{throttle}"}},
        "safe": {"stop": {"line": "STOP"}},
        "receive": {
            "position": {
                "line": "$P,{throttle},{clock:d},{count}*{sum:02X}",
                "signals": {
                    "clock": _CLOCK,
                    "count": {"counter": 256},
                    "sum": {"checksum": "xor8", "skip_first": 1, "skip_last": 1},
                },
            }
        },
    },
    "binary": {
        **_ACTUATOR,
        "protocol": "binary",
        "send": {"demand": {"header": "AA 01", "fields": [_THROTTLE, _CRC]}},
        "safe": {"stop": {"header": "AA 00", "fields": [_CRC]}},
        "receive": {
            "position": {
                "header": "AA 81",
                "fields": [
                    _THROTTLE,
                    {**_CLOCK, "type": "uint16"},
                    {"type": "uint8", "counter": 256},
                    _CRC,
                ],
            }
        },
    },
    "can": {
        **_ACTUATOR,
        "protocol": "can",
        "dbc": DBC,
        "send": {"Demand": {"signals": {"Throttle": "throttle", "Checksum": _SUM}}},
        "safe": {"Demand": {"signals": {"Stop": "STOP", "Checksum": _SUM}}},
        "receive": {
            "Position": {
                "signals": {
                    "Throttle": "throttle",
                    "Clock": "time",
                    "Counter": {"counter": 256},
                    "Checksum": _SUM,
                }
            }
        },
    },
    "vesc": {"protocol": "vesc", "mode": "controller"},
    "class": {**_ACTUATOR, "protocol": {"class": "link_descriptions:Lines"}},
}


class Lines:
    """The text link above, written as a user's class."""

    def __init__(self) -> None:
        self.unfinished = b""

    def tick(self, link: Any) -> None:
        link.send(b"T,%.4f\n" % link.signals["throttle"])

    def safe(self, link: Any) -> None:
        link.send(b"STOP\n")

    def receive(self, link: Any, data: bytes) -> None:
        *lines, unfinished = (self.unfinished + data).split(b"\n")
        self.unfinished = unfinished[:100]
        for line in lines:
            body, _, given = line.removeprefix(b"$").partition(b"*")
            total = 0
            for byte in body:
                total ^= byte
            if line.startswith(b"$P,") and given == b"%02X" % total:
                _, throttle, clock, _ = body.split(b",")
                link.deliver({"throttle": float(throttle), "time": int(clock) / 1000})
            else:
                link.count("unknown")
