"""Compile the preloaded library on first use."""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from vdsim_ros.core.errors import InputError
from vdsim_ros.kernel.cache import cached

SOURCES = Path(__file__).with_name("library")
FLAGS = ("-O2", "-shared", "-fPIC", "-fexceptions")
_LIBRARIES = ("-ldl", "-lpthread", "-lrt")
_ADVICE = "sudo apt-get install gcc libc6-dev"


def clock_library() -> bytes:
    """The machine code, from the cache if it is there."""
    if sys.platform != "linux":
        raise InputError("virtual time needs Linux")
    sources = [file.read_bytes() for file in sorted(SOURCES.glob("*.[ch]"))]
    basis = repr([sources, FLAGS, platform.machine(), os.confstr("CS_GNU_LIBC_VERSION")])
    return cached(f"clock-{hashlib.sha256(basis.encode()).hexdigest()[:32]}", _compile)


def _compile() -> bytes:
    compiler = next(filter(None, map(shutil.which, ("cc", "gcc", "clang"))), None)
    if not compiler:
        raise InputError(f"virtual time needs a C compiler, once: {_ADVICE}")
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "clock.so")
        files = map(str, sorted(SOURCES.glob("*.c")))
        done = subprocess.run(
            [compiler, *FLAGS, "-o", str(output), *files, *_LIBRARIES],
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise InputError(
                f"the library for virtual time does not compile; try {_ADVICE}\n"
                + done.stderr[-2000:].strip()
            )
        return output.read_bytes()
