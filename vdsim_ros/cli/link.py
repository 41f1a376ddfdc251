"""`vdsim link` tests a board, and `vdsim device` is one."""

from __future__ import annotations

import contextlib
import signal
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from vdsim_ros.core.errors import InputError, RunError, in_file, under_key
from vdsim_ros.files.outputs import OutputKind, check_outputs, writing_text

if TYPE_CHECKING:
    from vdsim_ros.link.protocols.vdsim.probe import Finding, Probe
    from vdsim_ros.link.protocols.vdsim.protocol import Info, Names
    from vdsim_ros.scenario.setup import Setup, Vehicle

_LOG_HEADER = "t,command,response\n"
_LOG = OutputKind("a log of `vdsim link`", _LOG_HEADER.encode() + rb"0\.000000,")
_FOR_A_PORT = ("baud", "arm", "channel", "centre", "amplitude", "log", "force", "wait")
_FOR_A_SCENARIO = ("ports", "changes", "vehicle")


class _Between(click.FloatRange):
    """click's own range lets NaN through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return number if number == number else self.fail(f"{value} is not a number.", param, ctx)


@click.command(context_settings={"show_default": True})
@click.argument("target", metavar="PORT|SCENARIO")
@click.option("--baud", default=115200, type=click.IntRange(300, 12_000_000), help="Port speed.")
@click.option("--wait", default=6.0, type=_Between(0.1, 3600), help="Seconds to wait for a boot.")
@click.option("--arm", is_flag=True, help="Arm the board: test its stops, and MOVE one channel.")
@click.option("--channel", help="The channel to move.  [default: the board's first]")
@click.option("--centre", type=_Between(-3.2, 3.2), help="Move about this.  [default: mid-travel]")
@click.option("--amplitude", default=0.1, type=_Between(0.001, 3.2), help="In rad or pedal travel.")
@click.option("--duration", default=10.0, type=_Between(1, 3600), help="Seconds to move or watch.")
@click.option("--log", type=click.Path(path_type=Path), help="Save the movement for `vdsim fit`.")
@click.option(
    "--force", is_flag=True, help="Let --log overwrite a file that is not an earlier log."
)
@click.option(
    "--port", "ports", multiple=True, metavar="[VEHICLE=]PORT", help="The scenario's port."
)
@click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change the scenario.")
@click.option("--vehicle", help="Whose link to show, if several vehicles have one.")
@click.pass_context
def link(
    context: click.Context,
    target: str,
    ports: tuple[str, ...],
    changes: tuple[str, ...],
    vehicle: str | None,
    **options: Any,
) -> None:
    """Test the board on PORT, or show what the board of a SCENARIO file sends.

    PORT is a device, a pyserial URL or `emulated`, with our own protocol on it. Nothing moves
    without --arm. With it, one channel runs two steps and a chirp.

    For a SCENARIO with any other protocol, each message is shown decoded, with its rate and the
    errors. The link stays disarmed. The exit status is 1 if it could not be armed.
    """

    def refuse(names: Iterable[str], problem: str) -> None:
        for option in context.command.params:
            source = context.get_parameter_source(option.name or "")
            if option.name in names and source is not ParameterSource.DEFAULT:
                raise InputError(f"{option.opts[0]} {problem}")

    if not target.lower().endswith((".yaml", ".yml", ".json")):
        refuse(_FOR_A_SCENARIO, "needs a scenario file, and not a port")
        return _test_board(target, **options)
    from vdsim_ros.link.protocols.vdsim.protocol import Names
    from vdsim_ros.link.settings import EMULATED
    from vdsim_ros.scenario.loading import load_scenario

    setup = load_scenario(target, changes, ports)
    wired = _wired_vehicle(setup, vehicle)
    hardware = wired.entry.hardware
    assert hardware
    if hardware.protocol == "vdsim":
        refuse(("baud", "arm"), "needs a port, and not a scenario")
        named = hardware.inputs and hardware.port != EMULATED
        names = Names.of(hardware.inputs, hardware.outputs) if named else None
        return _test_board(hardware.port, **{**options, "baud": hardware.baud}, names=names)
    refuse(_FOR_A_PORT, "is only for a port with our own protocol")
    return _watch(setup, wired, options["duration"])


def _wired_vehicle(setup: Setup, name: str | None) -> Vehicle:
    wired = {key: one for key, one in setup.vehicles.items() if one.entry.hardware}
    if not wired:
        raise InputError(f"{setup.source}: no vehicle has a `hardware` group")
    if name is None and len(wired) == 1:
        (name,) = wired
    if name not in wired:
        raise InputError(f"--vehicle must be one of {', '.join(wired)}")
    return wired[name]


def _watch(setup: Setup, vehicle: Vehicle, seconds: float) -> None:
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    from vdsim_ros.link.watching import LinkViewer

    hardware, console = vehicle.entry.hardware, Console()
    assert hardware
    setup.allow_code()
    with _interruptible(), contextlib.ExitStack() as stack:
        stack.enter_context(in_file(setup.source))
        stack.enter_context(under_key(f"vehicles.{vehicle.name}.hardware"))
        dt, detectors = setup.scenario.control_dt, list(vehicle.entry.object_detectors)
        viewer = LinkViewer(vehicle.name, hardware, dt, vehicle.layout, detectors)
        stack.callback(viewer.close)
        live = stack.enter_context(Live(console=console)) if console.is_terminal else None
        with contextlib.suppress(KeyboardInterrupt):
            for lines in viewer.run(seconds, 0.25 if live else 1.0):
                if live:
                    live.update(Text("\n".join(lines)))
                else:
                    click.echo("\n".join(lines))
        problem = viewer.problem()
    if problem:
        raise RunError(f"{hardware.port}: could not be armed: {problem}")


def _test_board(
    port: str,
    baud: int,
    wait: float,
    arm: bool,
    channel: str | None,
    centre: float | None,
    amplitude: float,
    duration: float,
    log: Path | None,
    force: bool,
    names: Names | None = None,
) -> None:
    from vdsim_ros.link.emulator.device import Device
    from vdsim_ros.link.emulator.pty_device import PtyDevice
    from vdsim_ros.link.protocols.vdsim.probe import Probe
    from vdsim_ros.link.settings import EMULATED, DeviceSettings
    from vdsim_ros.link.transports.descriptor import DescriptorPort
    from vdsim_ros.link.transports.names import CAN, PTY
    from vdsim_ros.link.transports.ports import wait_for_port
    from vdsim_ros.link.transports.pty_port import PtyPort
    from vdsim_ros.link.transports.serial_port import SerialPort

    if port.startswith(CAN):
        raise InputError(
            f"{port}: a CAN bus needs its description: vdsim link SCENARIO --port {port}"
        )
    if log and not arm:
        raise InputError("--log records a movement, so it needs --arm")
    check_outputs([(log, _LOG)], force=force)
    with _interruptible(), contextlib.ExitStack() as stack:
        if port == EMULATED:
            port = stack.enter_context(contextlib.closing(PtyDevice(Device(DeviceSettings())))).path
        opened: DescriptorPort
        if port.startswith(PTY):
            opened = PtyPort(port.removeprefix(PTY))
        else:
            opened = wait_for_port(lambda: SerialPort(port, baud), wait)
        stack.callback(opened.close)
        probe = Probe(opened, wait, names=names)
        _describe(probe.info)
        _judge(probe.check_disarmed(1.0), probe)
        if not arm:
            return
        if probe.info.names:
            if channel or log:
                raise InputError("this board names its own signals, so it has no channel to move")
            stack.callback(probe.stop)
            return _judge(probe.check_stops(), probe)
        channel, signal_at = _movement(probe.info, channel, centre, amplitude, duration)
        probe = Probe(opened, wait, channel)
        stack.callback(probe.stop)
        _judge(probe.check_stops(), probe)
        rows = probe.move(signal_at, duration)
        _summarise(channel, rows, log)


def _describe(info: Info) -> None:
    from vdsim_ros.link.protocols.vdsim.frames import VERSION
    from vdsim_ros.link.protocols.vdsim.protocol import HOLD, PER_UNIT

    click.echo(f"board       {info.name}, firmware {'.'.join(map(str, info.firmware))}")
    click.echo(f"protocol    version {VERSION}, {info.mode_name} mode")
    if info.names:
        click.echo(f"signals     {info.names.inputs} inputs and {info.names.outputs} outputs")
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
    from vdsim_ros.link.protocols.vdsim.protocol import PER_UNIT

    names = info.channel_names
    if info.mode_name == "controller":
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
        with writing_text(log) as file:
            file.write(_LOG_HEADER)
            file.writelines("{:.6f},{:.4f},{:.4f}\n".format(*row) for row in rows)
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
    from vdsim_ros.link.transports.pty_port import linked_at

    data: dict[str, Any] = {}
    for change in changes:
        key, equals, value = change.partition("=")
        if not equals:
            raise InputError(f"--set must look like KEY=VALUE, got '{change}'")
        data = assign(data, key, value)
    board = Device(load(DeviceSettings, data), mode, seed=seed)
    if path.is_symlink() and not path.exists():
        with contextlib.suppress(OSError):  # `linked_at` says what is in the way
            path.unlink()
    with (
        contextlib.suppress(KeyboardInterrupt),
        _interruptible(),
        contextlib.closing(PtyDevice(board)) as served,
        linked_at(path, served.path),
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
