"""Damage one frame in a hundred, and account for every frame, in both parsers.

    python benchmarks/link_corruption.py [--frames 1000000] [--seed 1]

Setpoints go through the damage into the C library, which is built with sanitizers. Its reports go
through the damage into the bridge's reader. Damage is a flipped bit, a replaced, dropped or added
byte, or a burst of noise, anywhere in a frame and its zeros. Needs gcc and the `test` extra.
"""

import contextlib
import random
import sys
from collections import Counter
from pathlib import Path

import click

from vdsim_ros.link.protocols.vdsim import frames, protocol
from vdsim_ros.link.protocols.vdsim.protocol import Arm, BoardReport, Hello, Setpoint
from vdsim_ros.link.protocols.vdsim.quality import ReportReader

sys.path.insert(0, str(Path(__file__).parents[1] / "test/link"))
from link_rigs import HostRig

BATCH = 2000
SHARE = 0.01


def damage(frame: bytes, rng: random.Random) -> bytes:
    at = rng.randrange(len(frame))
    changed = bytes([frame[at] ^ rng.randrange(1, 256)])
    put, replaced = rng.choice(
        [
            (bytes([frame[at] ^ 1 << rng.randrange(8)]), 1),
            (changed, 1),
            (b"", 1),
            (rng.randbytes(1), 0),
            (changed + rng.randbytes(7), 8),
        ]
    )
    return frame[:at] + put + frame[at + replaced :]


def carry(sent: list[bytes], tally: Counter[str], rng: random.Random) -> bytes:
    """The last frame of a batch is spared, so that every gap has an end and can be counted."""
    arriving = list(sent)
    hit = rng.sample(range(len(sent) - 1), round(SHARE * len(sent)))
    for at in hit:
        arriving[at] = damage(sent[at], rng)
    tally.update(sent=len(sent), damaged=len(hit))
    return b"".join(arriving)


def measure(count: int, seed: int) -> dict[str, Counter[str]]:
    """For each parser, how many frames were sent, damaged, intact, counted lost and let through."""
    rng = random.Random(seed)
    in_c, in_python = Counter(let_through=0), Counter(let_through=0)
    reader = ReportReader()
    with contextlib.closing(HostRig("actuator")) as board:
        reader.read(board.run(0, protocol.pack(Hello(1, 0x1F), 1) + protocol.pack(Arm(1, 0), 2)))
        sequence, lost = 2, 0
        while min(in_c["sent"], in_python["sent"]) < count:
            wanted = {}
            for _ in range(BATCH):
                sequence = (sequence + 1) & 0xFFFF
                wanted[sequence] = tuple(byte * 30 for byte in rng.randbytes(5))
            sent = [protocol.pack(Setpoint(values), number) for number, values in wanted.items()]
            answers = board.run(0, carry(sent, in_c, rng))

            reports = [protocol.unpack(frame) for frame in frames.Decoder().feed(answers)]
            for report in reports:
                assert isinstance(report, BoardReport)
                in_c["intact" if wanted.get(report.ack) == report.values else "let_through"] += 1
                in_c["counted_lost"] += (report.lost - lost) & 0xFFFF
                lost = report.lost

            sent = [b"\0" + piece + b"\0" for piece in answers.split(b"\0") if piece]
            genuine = set(reports)
            for message in reader.read(carry(sent, in_python, rng)):
                in_python["intact" if message in genuine else "let_through"] += 1
    in_python["counted_lost"] = reader.lost_from_board
    return {"C": in_c, "Python": in_python}


@click.command(help=__doc__)
@click.option("--frames", "count", default=1_000_000, type=click.IntRange(1))
@click.option("--seed", default=1)
def main(count: int, seed: int) -> None:
    accounted = True
    for parser, tally in measure(count, seed).items():
        click.echo(f"{parser:8}" + ", ".join(f"{number} {name}" for name, number in tally.items()))
        accounted &= tally["intact"] + tally["counted_lost"] == tally["sent"]
    sys.exit(0 if accounted else 1)


if __name__ == "__main__":
    main()
