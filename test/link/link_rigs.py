"""Boards that a test can drive on their own time, and the builds behind them."""

import contextlib
import functools
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from vdsim_ros.link.emulator.board import Board
from vdsim_ros.link.emulator.device import Device
from vdsim_ros.link.protocols.vdsim import frames, protocol
from vdsim_ros.link.protocols.vdsim.protocol import HOLD, ChannelRange, Info
from vdsim_ros.link.settings import DeviceSettings

FIRMWARE = Path(__file__).parents[2] / "firmware"
RIGS = Path(__file__).parent / "rigs"
SKETCHES = {"actuator": "Servos", "controller": "SpeedHeading", "plain": "PlainLines"}
STRICT = ["-Wall", "-Wextra", "-Werror"]
SANITIZED = [
    *STRICT,
    *["-std=c99", "-pedantic", "-Wconversion", "-Wshadow", "-O1", "-g"],
    *["-fsanitize=address,undefined", "-fno-sanitize-recover=all", f"-I{FIRMWARE / 'src'}"],
]
PLAIN_CHANNELS = (
    ChannelRange(0, -7854, 7854, HOLD),
    ChannelRange(1, 0, 10000, 0),
    ChannelRange(2, 0, 10000, 10000),
    ChannelRange(3, -7854, 7854, HOLD),
    ChannelRange(4, -7854, 7854, HOLD),
)
_BUILD = tempfile.TemporaryDirectory(prefix="vdsim_firmware_")
BUILD = Path(_BUILD.name)


def need(packages, *tools):
    """Skip without a program or a file, except in CI."""
    for tool in tools:
        if not (shutil.which(tool) or Path(tool).exists()):
            stop = pytest.fail if os.environ.get("CI") else pytest.skip
            stop(f"{tool} is missing; install {packages}")


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@functools.cache
def host_program(name):
    need("gcc", "gcc")
    run("gcc", *SANITIZED, RIGS / f"{name}.c", FIRMWARE / "src/vdsim_link.c", "-o", BUILD / name)
    return BUILD / name


@functools.cache
def sketch(mode):
    need("make gcc-avr avr-libc arduino-core-avr", "make", "avr-g++", "/usr/share/arduino/hardware")
    run("make", "-C", FIRMWARE, f"BUILD={BUILD}")
    return BUILD / f"{SKETCHES[mode]}.elf"


@functools.cache
def uno_program():
    need("gcc libsimavr-dev libelf-dev", "gcc", "/usr/include/simavr", "/usr/include/libelf.h")
    libraries = ["-lsimavr", "-lelf", "-lm", "-lutil"]
    run("gcc", "-O2", *STRICT, RIGS / "uno_rig.c", *libraries, "-o", BUILD / "uno_rig")
    return BUILD / "uno_rig"


@contextlib.contextmanager
def cortex_m_on_pty(slowness):
    """The terminal of firmware/extras/cortex_m under QEMU. A slow clock outlasts a busy computer."""
    tools = ("arm-none-eabi-gcc", "/usr/include/newlib", "qemu-system-arm")
    need("gcc-arm-none-eabi libnewlib-dev qemu-system-arm", *tools)
    build = BUILD / f"slow_{slowness}"
    run(
        "make",
        "-C",
        FIRMWARE,
        "cortex_m",
        f"BUILD={build}",
        f"DEFINES=-DTICKS_PER_US={25 * slowness}",
    )
    board = ["-M", "mps2-an385", "-nodefaults", "-display", "none", "-serial", "pty"]
    with start("qemu-system-arm", *board, "-kernel", build / "cortex_m.elf") as process:
        try:
            yield re.search(r"/dev/pts/\d+", process.stdout.readline())[0]
        finally:
            process.kill()


def start(*command):
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


@contextlib.contextmanager
def uno_on_pty(mode, grace_ms):
    """The path of a terminal with a sketch behind it, running in real time. See rigs/uno_rig.c."""
    with start(uno_program(), sketch(mode), str(grace_ms)) as process:
        yield process.stdout.readline().strip()
    assert process.returncode == 0


class ScriptedRig:
    """A program that speaks rigs/script.h."""

    def __init__(self, *command):
        self._process = start(*command)
        self.numbers = []

    def _ask(self, line):
        print(line, file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline().split()
        assert answer, "the rig crashed; see its standard error"
        self.numbers = [float(number) for number in answer[1:]]
        return bytes.fromhex(answer[0][1:])

    def run(self, microseconds, data=b""):
        return self._ask(f"run {microseconds} {data.hex()}")

    def button(self, held):
        self._ask(f"button {held:d}")

    def reboot(self):
        self._ask("reboot 0")

    def set_clock(self, microseconds):
        self._ask(f"clock {microseconds}")

    def close(self):
        self._process.communicate()
        assert self._process.returncode == 0


class HostRig(ScriptedRig):
    def __init__(self, mode):
        super().__init__(host_program("host_rig"), mode)

    def outputs(self):
        return self.numbers[:5]

    def errors(self):
        return dict(zip((*frames.DAMAGE, "version", "content"), self.numbers[5:], strict=True))


class UnoRig(ScriptedRig):
    def __init__(self, mode):
        super().__init__(uno_program(), sketch(mode))
        self.run(2000)

    def outputs(self):
        """Read from the pulses on the pins. None stands for a pin without pulses."""
        return [
            low + (high - low) * (width - 1000) / 1000 if width else None
            for width, (_, low, high, _) in zip(self.numbers, PLAIN_CHANNELS, strict=True)
        ]


class EmulatedRig:
    def __init__(self, mode):
        self.device = Device(DeviceSettings(), mode)
        self._now = 0

    def run(self, microseconds, data=b""):
        said = self.device.exchange(data, self._now)
        for _ in range(microseconds // 1000):
            self._now += 1_000_000
            said += self.device.exchange(b"", self._now)
        return said

    def button(self, held):
        self.device.board.stop_input(held)

    def reboot(self):
        self.device.reboot()

    def set_clock(self, microseconds):
        self.device.booted_at = self._now - microseconds * 1000

    def outputs(self):
        return self.device.board.outputs

    def close(self):
        pass


def plain_board(mode):
    """rigs/plain_board.h on the Python board."""

    def control(sensors, elapsed_us):
        return (
            int(sensors.target_heading / 2) - int(sensors.heading / 2),
            int(sensors.target_speed / 2) - int(sensors.speed / 2),
            elapsed_us % 5000 + (sensors.yaw_rate & 0xFFF),
        )

    def compute(inputs):
        asked, speed = inputs.values
        return asked > 0, asked + speed / 32

    if mode == "named":
        names = protocol.Names.of(["asked_brake", "speed"], ["active", "brake"])
        return Board(Info(0, 2, 75, (1, 0, 0), "plain", (), names), 50_000, compute=compute)
    controls = mode == "controller"
    info = Info(0, int(controls), 75, (1, 0, 0), "plain", PLAIN_CHANNELS[: 3 if controls else 5])
    return Board(info, 50_000, control=control if controls else None)


def messages(data):
    return [protocol.unpack(frame) for frame in frames.Decoder().feed(data)]
