"""`vdsim link` tests a board, and `vdsim device` is one."""

from __future__ import annotations

import contextlib
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.core.outputs import draft_of

if TYPE_CHECKING:
    from vdsim_ros.link.protocols.vdsim.probe import Finding, Probe
    from vdsim_ros.link.protocols.vdsim.protocol import Info


class _Between(click.FloatRange):
    """click's own range lets NaN through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return number if number == number else self.fail(f"{value} is not a number.", param, ctx)


@click.command(context_settings={"show_default": True})
@click.argument("port")
@click.option("--baud", default=115200, type=click.IntRange(300, 12_000_000), help="Port speed.")
@click.option("--wait", default=6.0, type=_Between(0.1, 3600), help="Seconds to wait for a boot.")
@click.option("--arm", is_flag=True, help="Arm the board: test its stops, and MOVE one channel.")
@click.option("--channel", help="The channel to move.  [default: the board's first]")
@click.option("--centre", type=_Between(-3.2, 3.2), help="Move about this.  [default: mid-travel]")
@click.option("--amplitude", default=0.1, type=_Between(0.001, 3.2), help="In rad or pedal travel.")
@click.option("--duration", default=10.0, type=_Between(1, 3600), help="Seconds of movement.")
@click.option("--log", type=click.Path(path_type=Path), help="Save the movement for `vdsim fit`.")
def link(
    port: str,
    baud: int,
    wait: float,
    arm: bool,
    channel: str | None,
    centre: float | None,
    amplitude: float,
    duration: float,
    log: Path | None,
) -> None:
    """Test the board on PORT: a device, a pyserial URL, or `emulated`.

    Nothing moves without --arm. With it, one channel runs two steps and a chirp.
    """
    from vdsim_ros.link.emulator.device import Device
    from vdsim_ros.link.emulator.pty_device import PtyDevice
    from vdsim_ros.link.protocols.vdsim.probe import Probe
    from vdsim_ros.link.settings import EMULATED, DeviceSettings
    from vdsim_ros.link.transports.ports import wait_for_port
    from vdsim_ros.link.transports.serial_port import SerialPort

    if log and not arm:
        raise InputError("--log records a movement, so it needs --arm")
    if log and (log.is_dir() or not os.access(log if log.exists() else log.parent, os.W_OK)):
        raise InputError(f"{log}: cannot be written: it must be a file in a writable folder")
    with _interruptible(), contextlib.ExitStack() as stack:
        if port == EMULATED:
            port = stack.enter_context(contextlib.closing(PtyDevice(Device(DeviceSettings())))).path
        opened = wait_for_port(lambda: SerialPort(port, baud), wait)
        stack.callback(opened.close)
        probe = Probe(opened, wait)
        _describe(probe.info)
        _judge(probe.check_disarmed(1.0), probe)
        if not arm:
            return
        channel, signal_at = _movement(probe.info, channel, centre, amplitude, duration)
        probe = Probe(opened, wait, channel)
        stack.callback(probe.stop)
        _judge(probe.check_stops(), probe)
        rows = probe.move(signal_at, duration)
        _summarise(channel, rows, log)


def _describe(info: Info) -> None:
    from vdsim_ros.link.protocols.vdsim.frames import VERSION
    from vdsim_ros.link.protocols.vdsim.protocol import HOLD, MODES, PER_UNIT

    click.echo(f"board       {info.name}, firmware {'.'.join(map(str, info.firmware))}")
    click.echo(f"protocol    version {VERSION}, {MODES[info.mode]} mode")
    for name, (_, low, high, safe) in zip(info.channel_names, info.channels, strict=True):
        stopped = "holds" if safe == HOLD else f"goes to {safe / PER_UNIT:g}"
        click.echo(
            f"channel     {name}: {low / PER_UNIT:g} to {high / PER_UNIT:g}, {stopped} when safe"
        )


def _judge(findings: Iterable[Finding], probe: Probe) -> None:
    failed = []
    for name, passed, detail in findings:
        click.echo(f"{'ok' if passed else 'FAILED':12}{name} ({detail})")
        failed += [] if passed else [f"{name} ({detail})"]
    quality = probe.session.quality
    worst_ms = max(quality.round_trips, default=0) / 1e6
    errors = ", ".join(f"{count} {cause}" for cause, count in quality.errors.items() if count)
    click.echo(f"round trip  {quality.round_trip_s * 1e3:.2f} ms median, {worst_ms:.2f} ms worst")
    click.echo(f"loss        {quality.loss:.1%}; errors: {errors or 'none'}")
    if failed:
        raise RunError(f"the board failed these checks: {'; '.join(failed)}")


def _movement(
    info: Info, channel: str | None, centre: float | None, amplitude: float, duration: float
) -> tuple[str, Callable[[float], float]]:
    """The channel to move, and its command against time."""
    from vdsim_ros.link.protocols.vdsim.probe import step_and_chirp
    from vdsim_ros.link.protocols.vdsim.protocol import MODES, PER_UNIT

    names = info.channel_names
    if MODES[info.mode] == "controller":
        names = names[:1]  # the signal is its target heading, and it answers by steering
    channel = channel or next(iter(names), "")
    if channel not in names:
        raise InputError(f"--channel must be one of {', '.join(names)}, got '{channel}'")
    _, low, high, _ = (count / PER_UNIT for count in info.channels[names.index(channel)])
    middle = (low + high) / 2 if centre is None else centre
    if middle - amplitude < low or middle + amplitude > high:
        raise InputError(
            f"--centre and --amplitude must keep {channel} within {low:g} to {high:g}, "
            f"got {middle - amplitude:g} to {middle + amplitude:g}"
        )
    return channel, lambda t: middle + amplitude * step_and_chirp(t / duration, duration)


def _summarise(channel: str, rows: list[tuple[float, ...]], log: Path | None) -> None:
    responses = [response for _, _, response in rows] or [0.0]
    click.echo(f"moved       {channel} from {min(responses):g} to {max(responses):g}")
    if log:
        try:
            with draft_of(log) as draft, draft.open("w") as file:
                file.write("t,command,response\n")
                file.writelines("{:.6f},{:.4f},{:.4f}\n".format(*row) for row in rows)
        except OSError as error:
            raise RunError(f"{log}: cannot be written: {error.strerror}") from None
        click.echo(f"log         {len(rows)} rows in {log}")


@click.command(context_settings={"show_default": True})
@click.option(
    "--link", "path", required=True, type=click.Path(path_type=Path), help="Port to make."
)
@click.option("--mode", default="actuator", type=click.Choice(["actuator", "controller"]))
@click.option("--seed", default=0, help="For the sensor noise and the faults.")
@click.option(
    "--set",
    "changes",
    multiple=True,
    metavar="KEY=VALUE",
    help="A setting of `hardware.device`, such as servo.lag_tau_s=0.1 or faults.corrupt=0.01.",
)
def device(path: Path, mode: str, seed: int, changes: tuple[str, ...]) -> None:
    """Run the emulated board on a pseudo-terminal, until interrupted."""
    from vdsim_ros.core.settings import assign, load
    from vdsim_ros.link.emulator.device import Device
    from vdsim_ros.link.emulator.pty_device import PtyDevice
    from vdsim_ros.link.settings import DeviceSettings

    data: dict[str, Any] = {}
    for change in changes:
        key, equals, value = change.partition("=")
        if not equals:
            raise InputError(f"--set must look like KEY=VALUE, got '{change}'")
        data = assign(data, key, value)
    board = Device(load(DeviceSettings, data), mode, seed=seed)
    with (
        contextlib.suppress(KeyboardInterrupt),
        _interruptible(),
        contextlib.closing(PtyDevice(board)) as served,
        served.linked_at(path),
    ):
        click.echo(f"emulated {mode} board at {path}; Ctrl-C stops it")
        served.wait()


@contextlib.contextmanager
def _interruptible() -> Iterator[None]:
    """Treat SIGTERM and SIGHUP as Ctrl-C, so that the safe frame is sent and links are removed."""
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = [signal.signal(number, signal.default_int_handler) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
