"""Coverage-guided fuzzing of both ends of the link.

    python benchmarks/link_fuzz.py c|python [--seconds 300] [--seed 1] [--out out/fuzz]

`c` runs test/link/rigs/fuzz_board.c under libFuzzer with sanitizers, and needs clang. `python` runs
the bridge's supervisor and the emulated board under atheris (`pip install atheris`). Both start
from firmware/vectors.txt, and keep their corpus and any failing input under --out.
"""

import subprocess
import sys
from pathlib import Path

import click

ROOT = Path(__file__).parents[1]
SEAL, BUTTON, WAIT_SHIFT, WAIT_NS = 1, 2, 2, 2_000_000  # as in fuzz_board.c
SESSION = 0x1234  # that of the vectors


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


def fuzz_python(out: Path, options: list[str]) -> None:
    import atheris

    # The package is imported late throughout this file, so that atheris sees it first.
    with atheris.instrument_imports(include=["vdsim_ros.link"]):
        import vdsim_ros.link.bridge
        import vdsim_ros.link.protocols.vdsim.host  # noqa: F401
    for sender in "<>":
        write_seeds(out / "python", sender)
    atheris.Setup([sys.argv[0], *options], one_python_input)
    atheris.Fuzz()


@click.command(help=__doc__)
@click.argument("parser", type=click.Choice(["c", "python"]))
@click.option("--seconds", default=300, type=click.IntRange(1))
@click.option("--seed", default=1, type=click.IntRange(1))
@click.option("--out", default="out/fuzz", type=click.Path(path_type=Path))
def main(parser: str, seconds: int, seed: int, out: Path) -> None:
    options = [f"-max_total_time={seconds}", f"-seed={seed}", "-max_len=1024"]
    options += [f"-artifact_prefix={out}/", "-print_final_stats=1", str(out / parser)]
    (fuzz_c if parser == "c" else fuzz_python)(out, options)


if __name__ == "__main__":
    main()
