"""Coverage-guided fuzzing of both ends of the link.

    python benchmarks/link_fuzz.py TARGET [--seconds 300] [--seed 1] [--out out/fuzz]

  c          test/link/rigs/fuzz_board.c under libFuzzer with sanitizers; needs clang
  python     our own protocol's host and emulated board
  text, binary, can, vesc
             that protocol's parser, behind an armed supervisor
  template   the reader of a text link's templates, and the parser that it makes
  joints     the bridge's reader of JointState bytes

All but the first need atheris (`pip install atheris`). An input that takes 2 s is a failure, and so
is holding 1 kB of unparsed data. The corpus and any failing input are kept under --out.
"""

import functools
import importlib
import itertools
import operator
import subprocess
import sys
from pathlib import Path
from typing import Any

import click

ROOT = Path(__file__).parents[1]
SEAL, BUTTON, WAIT_SHIFT, WAIT_NS = 1, 2, 2, 2_000_000  # as in fuzz_board.c
SESSION = 0x1234  # that of the vectors
TARGETS = ("c", "python", "text", "binary", "can", "vesc", "template", "joints")
_LINKS: dict[str, Any] = {}


def write_seeds(corpus: Path, sender: str) -> None:
    """Each conversation of the vectors, as records that ask for a good CRC."""
    from vdsim_ros.link.protocols.vdsim.frames import Decoder

    corpus.mkdir(parents=True, exist_ok=True)
    for number, text in enumerate((ROOT / "firmware/vectors.txt").read_text().split("\nboard")[1:]):
        wire = "".join(line.split()[1] for line in text.splitlines() if line.startswith(sender))
        records = bytes([number])
        for version, kind, sequence, payload in Decoder().feed(bytes.fromhex(wire)):
            body = bytes([version, kind]) + sequence.to_bytes(2, "little") + payload
            records += bytes([SEAL | 1 << WAIT_SHIFT, len(body)]) + body
        (corpus / f"vectors_{ord(sender)}_{number}").write_bytes(records)


def fuzz_c(out: Path, options: list[str]) -> None:
    sources = [ROOT / "test/link/rigs/fuzz_board.c", ROOT / "firmware/src/vdsim_link.c"]
    flags = ["-O1", "-g", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
    program = out / "fuzz_board"
    write_seeds(out / "c", ">")
    subprocess.run(["clang", *flags, f"-I{ROOT}/firmware/src", *sources, "-o", program], check=True)
    sys.exit(subprocess.call([program, *options]))


def one_python_input(data: bytes) -> None:
    """Neither end may raise, and the bridge may pass on values only while it is armed."""
    from vdsim_ros.link.emulator.device import Device
    from vdsim_ros.link.protocols.base import BoardValues, LinkSpec
    from vdsim_ros.link.protocols.vdsim import frames, protocol
    from vdsim_ros.link.protocols.vdsim.host import VdsimProtocol
    from vdsim_ros.link.settings import HardwareSettings
    from vdsim_ros.link.supervisor import Supervisor

    def take(values: BoardValues) -> None:
        assert host.armed and len(values.signals) == len(protocol.DRIVING)

    settings = HardwareSettings(channels=list(protocol.DRIVING))
    settings.mode = "controller" if data[:1] and data[0] & 1 else "actuator"
    spec = LinkSpec(settings, 0.01, 0)
    session = VdsimProtocol(spec)
    session._number = SESSION
    host = Supervisor(spec, session, True, take)
    device = Device(settings.device, settings.mode)
    at, now = 1, 0
    while at + 2 <= len(data):
        flags, record = data[at], data[at + 2 : at + 2 + data[at + 1]]
        at += 2 + len(record)
        if flags & SEAL and 4 <= len(record) < 250:
            sequence = int.from_bytes(record[2:4], "little")
            record = frames.encode(record[1], sequence, record[4:], record[0])
        if not flags & BUTTON:
            host.tick(dict.fromkeys(session.sends, 0.0), now, now)
        host.turn(record, now)
        device.exchange(record, now)
        assert device.board.state == protocol.BoardState.ARMED or device.board.outputs[1:3] == [
            0,
            10000,
        ]
        now += (flags >> WAIT_SHIFT) * WAIT_NS
    host.status("bridge")


def one_foreign_input(name: str, data: bytes) -> None:
    """Each record is a flag byte, a length and traffic. Only values in range may be passed on."""
    from link_descriptions import HARDWARE

    from vdsim_ros.core.settings import load
    from vdsim_ros.link.protocols import make_protocol
    from vdsim_ros.link.protocols.base import BoardValues, LinkSpec
    from vdsim_ros.link.protocols.vesc_packets import packet
    from vdsim_ros.link.settings import HardwareSettings
    from vdsim_ros.link.supervisor import Supervisor
    from vdsim_ros.link.transports.can_frames import CanFrame

    def take(values: BoardValues) -> None:
        assert all(abs(value) <= 1e9 for value in values.signals.values())
        assert -0.26 < values.signals.get("throttle", 0) < 1.26

    # One link takes every input, so that anything that it hoards shows in the memory figure.
    if name not in _LINKS:
        spec = LinkSpec(load(HardwareSettings, HARDWARE[name]), 0.01, 0)
        _LINKS[name] = Supervisor(spec, make_protocol(spec), True, take), itertools.count()
    host, clock = _LINKS[name]
    at = 0
    while at + 2 <= len(data):
        flags, record = data[at], data[at + 2 : at + 2 + data[at + 1]]
        at += 2 + len(record)
        traffic: Any = record
        if name == "can":
            body = record[:7] + bytes([~sum(record[:7]) & 0xFF]) if flags & SEAL else record[:64]
            traffic = [CanFrame(768 + (flags >> 2 & 1), body, bool(flags & 8))]
        elif flags & SEAL and name == "vesc":
            traffic = packet(record)
        elif flags & SEAL and name == "text":
            traffic = b"$%s*%02X\n" % (record, functools.reduce(operator.xor, record, 0))
        elif flags & SEAL:
            body = b"\xaa\x81" + record[:5]
            traffic = body + host.protocol.incoming["position"].fields[-1].sum_of(body).to_bytes(
                2, "little"
            )
        now = next(clock) * 5 * WAIT_NS
        if not flags & BUTTON:
            host.tick(dict.fromkeys(host.protocol.sends, 0.5), now, now)
        host.turn(traffic, now)
        host.protocol.take_frames()
        assert len(getattr(host.protocol._parser, "_partial", b"")) < 1024
    host.status("bridge")


def one_template_input(data: bytes) -> None:
    """A template is refused, or else it can be written and read. The last line is traffic."""
    from vdsim_ros.core.errors import SettingError
    from vdsim_ros.link.description import MessageSettings
    from vdsim_ros.link.protocols.text import LineParser, TextMessage
    from vdsim_ros.link.signals import LinkSignal

    template, _, line = data.partition(b"\0")
    settings = MessageSettings(line=template.decode(errors="replace"))
    try:
        message = TextMessage("line", settings, {"x": LinkSignal("m", "")}, 115200)
        parser = LineParser([message], lambda cause, number: None)
    except SettingError:
        return
    for value in (0.0, -1e300, 12.5):
        list(parser.feed(message.encode({"x": value}, 0)[0] + line + b"\n"))


def fuzz_python(target: str, out: Path, options: list[str]) -> None:
    import atheris

    # The package is imported late throughout this file, so that atheris sees it first.
    with atheris.instrument_imports(include=["vdsim_ros.link", "vdsim_ros.messages"]):
        module = {"python": "vdsim.host", "template": "text", "joints": "text"}.get(target, target)
        importlib.import_module("vdsim_ros.link.bridge")
        importlib.import_module(f"vdsim_ros.link.protocols.{module}")
        from vdsim_ros.messages.packed_joints import Joints, joints_packer, unpack_joints
    (out / target).mkdir(parents=True, exist_ok=True)
    one_input = functools.partial(one_foreign_input, target)
    if target == "python":
        one_input = functools.partial(one_python_input)
        for sender in "<>":
            write_seeds(out / target, sender)
    elif target == "joints":
        one_input = functools.partial(unpack_joints)
        (out / target / "seed").write_bytes(joints_packer()(Joints(1, ["steer"], [0.5], [1.0])))
    elif target == "template":
        one_input = functools.partial(one_template_input)
        (out / target / "seed").write_bytes(b"S,{x:.2f} {_}*{x:02X}{x:04d};{{\0S,1.5 2*0A0001;{")
    else:
        one_input(b"")
        records = (b"P,0.5,10,1", b"P,nan,20,2", b"\x08\0\0\x12\x06", b"\x41\xff\xff", b"\4")
        (out / target / "seed").write_bytes(
            b"".join(bytes([SEAL, len(one)]) + one for one in records)
        )
    atheris.Setup([sys.argv[0], *options], lambda data: one_input(data))
    atheris.Fuzz()


@click.command(help=__doc__)
@click.argument("target", type=click.Choice(TARGETS))
@click.option("--seconds", default=300, type=click.IntRange(1))
@click.option("--seed", default=1, type=click.IntRange(1))
@click.option("--out", default="out/fuzz", type=click.Path(path_type=Path))
def main(target: str, seconds: int, seed: int, out: Path) -> None:
    options = [f"-max_total_time={seconds}", f"-seed={seed}", "-max_len=1024", "-timeout=2"]
    options += [f"-artifact_prefix={out}/", "-print_final_stats=1", str(out / target)]
    if target == "c":
        fuzz_c(out, options)
    fuzz_python(target, out, options)


if __name__ == "__main__":
    main()
