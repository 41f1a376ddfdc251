"""What a description of messages must satisfy as a whole. Each refusal names its key."""

import math
from typing import TYPE_CHECKING

from vdsim_ros.core.errors import SettingError, suggest, under_key
from vdsim_ros.core.values import SECOND
from vdsim_ros.link.description import MessageSettings, refuse_set
from vdsim_ros.link.settings import USABLE_SHARE
from vdsim_ros.link.signals import SETPOINT, check_commands

if TYPE_CHECKING:
    from vdsim_ros.link.protocols.described import DescribedProtocol

_LAYOUT_KEYS = ("line", "ending", "header", "fields", "footer", "byte_order", "message", "signals")
_TIMING_KEYS = {
    "send": ("period_s", "reply_to", "poll"),
    "receive": ("reply_to", "timeout_s", "optional", "cleared_by"),
}


def check_keys(message: MessageSettings, where: str, keys: tuple[str, ...], protocol: str) -> None:
    """Refuse a setting of one message that this protocol, or this list, would pass over."""
    others = [key for key in _LAYOUT_KEYS if key not in keys]
    refuse_set(message, others, f"is not for protocol {protocol}, which takes {', '.join(keys)}")
    timing = {key for listed in _TIMING_KEYS.values() for key in listed}
    refuse_set(
        message, sorted(timing - set(_TIMING_KEYS.get(where, ()))), f"has no effect in `{where}`"
    )
    if where == "send" and message.reply_to is not None:
        refuse_set(message, ["period_s"], "cannot be given with `reply_to`")
    if message.optional:
        refuse_set(message, ["timeout_s"], "cannot be given with `optional`")
    for name, field in message.signals.items():
        with under_key(f"signals.{name}"):
            refuse_set(field, ("type", "byte_order"), "is only for protocol binary")


def check_description(link: "DescribedProtocol") -> None:
    _check_sent(link)
    _check_received(link)
    if link.gate.controls:
        names = [signal for message in link.incoming.values() for signal in message.signals]
        check_commands(names, link.spec.layout, "receive")
    else:
        _check_channels(link)
    _check_load(link)


def _check_sent(link: "DescribedProtocol") -> None:
    control_dt = link.spec.control_dt
    for name, message in link.outgoing.items():
        settings = message.settings
        with under_key(f"send.{name}"):
            if settings.period_s and settings.period_s < control_dt * (1 - 1e-9):
                problem = f"must be at least control_dt ({control_dt:g} s), or lower that"
                raise SettingError("period_s", problem, settings.period_s)
            if settings.reply_to is not None and settings.reply_to not in link.incoming:
                hint = suggest(settings.reply_to, link.incoming)
                raise SettingError("reply_to", f"must name a message in `receive`; {hint}")
            sources = {link.gate.outgoing[signal].source for signal in message.signals}
            if settings.poll and SETPOINT in sources:
                raise SettingError("poll", "cannot be given for a message with a setpoint")
            if name in link.arming:
                raise SettingError("", "has the name of a message in `arm`; rename one")


def _check_received(link: "DescribedProtocol") -> None:
    for name, message in link.incoming.items():
        with under_key(f"receive.{name}"):
            if len(set(message.signals)) < len(message.signals):
                raise SettingError("", "has two fields for one signal", message.signals)
            if (clears := message.settings.cleared_by) is not None and clears not in link.arming:
                hint = suggest(clears, link.arming)
                raise SettingError("cleared_by", f"must name a message in `arm`; {hint}")
            if (asked_by := message.settings.reply_to) is None:
                continue
            if asked_by not in (known := [*link.periods, *link.arming]):
                problem = "must name a message in `arm`, or one in `send` that is no reply itself"
                raise SettingError("reply_to", f"{problem}; {suggest(asked_by, known)}")
            period_s = link.periods.get(asked_by, 0) / SECOND
            if name in link.watch.owed and link.watch.timeout_s(name) < 2 * period_s:
                problem = f"must be at least two periods of `{asked_by}` ({2 * period_s:g} s)"
                raise SettingError("timeout_s", problem, link.watch.timeout_s(name))
    if not link.watch.owed:
        problem = "needs a message that the board must keep sending, so that its silence is noticed"
        raise SettingError("receive", problem)


def _check_channels(link: "DescribedProtocol") -> None:
    moved, measured = link.settings.channels, link.settings.measured()
    for key, messages, names in (
        ("send", link.outgoing, moved),
        ("receive", link.incoming, measured),
    ):
        for channel in names:
            if not any(channel in message.signals for message in messages.values()):
                what = "setpoint" if key == "send" else "measured position"
                raise SettingError(
                    key, f"must carry the {what} of {channel}, which is in `channels`"
                )


def _check_load(link: "DescribedProtocol") -> None:
    """A serial line has two directions, and a bus one. Only rates that are known can count."""
    periods_s = {name: period / SECOND for name, period in link.periods.items()}
    sent = sum(link.outgoing[name].seconds_on_wire() / each for name, each in periods_s.items())
    received = 0.0
    for message in link.incoming.values():
        each = periods_s.get(message.settings.reply_to or "") or message.default_period_s
        received += message.seconds_on_wire() / each if each else 0.0
    on_can = link.settings.uses_can
    if (share := sent + received if on_can else max(sent, received)) > USABLE_SHARE:
        key = "bitrate" if on_can else "baud"
        rate = getattr(link.settings, key)
        needed = math.ceil(rate * share / USABLE_SHARE)
        problem = f"must be at least {needed} to carry these messages; raise it or their period_s"
        raise SettingError(key, problem, rate)
