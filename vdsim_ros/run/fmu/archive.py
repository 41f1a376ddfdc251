"""An FMU's file: what it says of itself, and its library, which is compiled if it has only sources."""

import functools
import os
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

from vdsim_ros.core.errors import SettingError, install_advice
from vdsim_ros.core.inputs import digest_of, not_noted, note_input
from vdsim_ros.kernel.cache import cached

_LARGEST_BYTES = 4 * 2**30
_LARGEST_DESCRIPTION_BYTES = 2**28
_BUILD = """
import os, sys, cmake, fmpy.build
os.environ["PATH"] = cmake.CMAKE_BIN_DIR + os.pathsep + os.environ.get("PATH", os.defpath)
flags = {"C_FLAGS": "-DFMI3_OVERRIDE_FUNCTION_PREFIX", "C_STANDARD_LIBRARIES": "-lm"}
options = {f"CMAKE_{name}:STRING": value for name, value in flags.items()}
try:
    fmpy.build.build_platform_binary(sys.argv[1], cmake_options=options)
except Exception as error:
    sys.exit(f"{error}" * (not hasattr(error, "returncode")) or 1)
"""
_QUOTED_LINES = 12


class Archive(NamedTuple):
    """`model` is FMPy's description. `library` is where this computer's binary belongs in it."""

    file: str
    digest: str
    model: Any
    library: str
    needs_compiling: bool

    def unpack(self, folder: Path) -> None:
        import fmpy

        try:
            with not_noted():
                fmpy.extract(self.file, folder)
        except Exception as error:  # FMPy raises no narrower class
            raise SettingError("fmu", f"cannot be unpacked: {error}", self.file) from None
        if digest_of(self.file) != self.digest:  # or its binary would be kept as another's
            raise SettingError("fmu", "has changed while it was read; run again", self.file)
        if self.needs_compiling:
            library = folder / self.library
            with not_noted():
                name = f"fmu-{self.digest}-{fmpy.platform_tuple}"
                binary = cached(name, lambda: self._compile(folder))
            library.parent.mkdir(parents=True, exist_ok=True)
            library.write_bytes(binary)

    def _compile(self, folder: Path) -> bytes:
        command = [sys.executable, "-c", _BUILD, str(folder)]
        done = subprocess.run(
            command, cwd=folder.parent, capture_output=True, text=True, errors="replace"
        )
        if done.returncode:
            lines = done.stderr.replace(f"{folder}/", "").strip().splitlines()
            said = "\n".join(
                ([line for line in lines if "error:" in line] or lines)[:_QUOTED_LINES]
            )
            problem = "holds only sources, which need a C compiler and make, and did not compile"
            raise SettingError("fmu", f"{Path(self.file).name} {problem}:\n{said}")
        return (folder / self.library).read_bytes()


def read_archive(file: str) -> Archive:
    """It runs none of the FMU's code."""
    note_input(file)
    if not os.path.isfile(file):
        raise SettingError("fmu", "must name a file, as exporting an FMU gives", file)
    with not_noted():
        return _read(file, digest_of(file))


@functools.lru_cache(maxsize=16)
def _read(file: str, digest: str) -> Archive:
    try:
        import fmpy
    except ImportError:
        raise SettingError("fmu", f"needs FMPy: {install_advice('fmpy')}") from None
    try:
        with zipfile.ZipFile(file) as archive:
            sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
        if "modelDescription.xml" not in sizes:
            raise ValueError("it has no modelDescription.xml at its top")
        if (
            sum(sizes.values()) > _LARGEST_BYTES
            or sizes["modelDescription.xml"] > _LARGEST_DESCRIPTION_BYTES
        ):
            raise ValueError("it unpacks to over 4 GB, or its description to over 256 MB")
        model = fmpy.read_model_description(file, validate=False)
    except Exception as error:  # FMPy raises no narrower class
        raise SettingError("fmu", f"cannot be read as an FMU: {error}", file) from None
    if model.fmiVersion == "1.0" or not model.coSimulation:
        raise SettingError("fmu", "must be exported for co-simulation, in FMI 2 or 3", file)
    platform = fmpy.platform if model.fmiVersion == "2.0" else fmpy.platform_tuple
    name = f"{model.coSimulation.modelIdentifier}{fmpy.sharedLibraryExtension}"
    library = f"binaries/{platform}/{name}"
    if "/" in name or (library not in sizes and not model.buildConfigurations):
        others = {entry.split("/")[1] for entry in sizes if entry.startswith("binaries/")}
        has = f", only binaries for {', '.join(sorted(others - {''}))}" * bool(others - {""})
        problem = f"has neither {library} nor sources{has}; export it with its source code"
        raise SettingError("fmu", problem, file)
    return Archive(file, digest, model, library, library not in sizes)
