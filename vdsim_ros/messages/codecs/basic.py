"""Codecs of plain data, the clock and diagnostics."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from vdsim_ros.core import values
from vdsim_ros.messages.codecs.fields import (
    Codec,
    read_stamp,
    read_time,
    write_time,
)

if TYPE_CHECKING:
    from vdsim_ros.messages.encode import Encoder

HARDWARE_ID = "vdsim"


def _encode_data(_: Encoder, message: Any, value: Any) -> None:
    message.data = value.data


def _encode_report(encoder: Encoder, message: Any, value: values.Report) -> None:
    message.status = []
    for slot, status in enumerate(value.statuses):
        item = encoder.item("diagnostic_msgs/msg/DiagnosticStatus", slot)
        shared = encoder.topic.name.startswith("/")
        item.name = encoder.namespace.prefix + status.name if shared else status.name
        item.level, item.message = encoder.classes.octet(status.level), status.message
        item.hardware_id, item.values = HARDWARE_ID, []
        for index, (key, text) in enumerate(status.values):
            pair = encoder.item("diagnostic_msgs/msg/KeyValue", (slot, index))
            pair.key, pair.value = key, text
            item.values.append(pair)
        message.status.append(item)


def _decode_report(message: Any) -> values.Report:
    statuses = [
        values.Status(
            status.name,
            ord(status.level) if isinstance(status.level, bytes) else int(status.level),
            status.message,
            [(pair.key, pair.value) for pair in status.values],
        )
        for status in message.status
    ]
    return values.Report(read_stamp(message), statuses)


CODECS: dict[type, Codec] = {
    values.Flag: Codec("std_msgs/msg/Bool", _encode_data, lambda m: values.Flag(bool(m.data))),
    values.Number: Codec("std_msgs/msg/Float64", _encode_data, lambda m: values.Number(m.data)),
    values.Text: Codec("std_msgs/msg/String", _encode_data, lambda m: values.Text(m.data)),
    values.Clock: Codec(
        "rosgraph_msgs/msg/Clock",
        lambda _, m, value: write_time(m.clock, value.stamp),
        lambda m: values.Clock(read_time(m.clock)),
    ),
    values.Report: Codec("diagnostic_msgs/msg/DiagnosticArray", _encode_report, _decode_report),
}
