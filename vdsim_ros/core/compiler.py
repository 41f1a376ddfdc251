"""Compile the kernel with numba once, and afterward load its machine code without numba.

numba's own cache takes most of a second to load in each process, and does not notice a change in a
function that another file calls. So the object code is kept under a digest of every kernel source,
in the user's cache folder (an installed package may be read-only), and loaded by llvmlite alone.
"""

import contextlib
import ctypes
import functools
import hashlib
import importlib.util
import logging
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from vdsim_ros.core.jit import STAGES

_SYMBOL = "vdsim_kernel"
_PROTOTYPE = ctypes.PYFUNCTYPE(None, *[ctypes.c_void_p] * 3, *[ctypes.c_int64] * 4)
_log = logging.getLogger(__name__)


def can_compile() -> bool:
    """Whether numba is installed, and VDSIM_INTERPRET does not ask to go without it."""
    wanted = os.environ.get("VDSIM_INTERPRET", "0") in ("", "0")
    return wanted and importlib.util.find_spec("numba") is not None


def compile_kernel(entry: Callable[..., None], dtypes: tuple[np.dtype, ...]) -> Any:
    """`entry(roads, models, states, first, last, phase, substep)` as machine code, or None."""
    return _try_load(entry, dtypes)[0] if can_compile() else None


def bind(function: Any, arrays: tuple[np.ndarray, ...]) -> Callable[..., None]:
    """The compiled kernel with its three arrays given."""
    return functools.partial(function, *(array.ctypes.data_as(ctypes.c_void_p) for array in arrays))


@functools.cache
def _try_load(entry: Callable[..., None], dtypes: tuple[np.dtype, ...]) -> tuple[Any, Any]:
    try:
        return _load(entry, dtypes)
    except Exception as error:  # a numba that does not suit this numpy, say
        _log.warning("numba cannot compile the physics, so it runs slowly: %.200r", error)
        return None, None


def _load(entry: Callable[..., None], dtypes: tuple[np.dtype, ...]) -> tuple[Any, Any]:
    """The function, and the object that must stay alive while it is in use."""
    import llvmlite
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    cpu, features = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    path = _cache_folder() / f"kernel-{_digest(llvmlite.__version__, cpu, features, dtypes)}.o"
    target = llvm.Target.from_triple(llvm.get_process_triple())
    machine = target.create_target_machine(cpu, features, opt=3, jit=True)
    with _alone_in(path.parent):
        code = _read(path)
        if code is None:
            _log.warning("Compiling the physics. This happens once, and takes under a minute.")
            compiled = _compile(entry, dtypes)
            module = llvm.parse_assembly(compiled.inspect_llvm())
            module.link_in(llvm.parse_assembly(_traps(module)))
            module.get_function(compiled.native_name).name = _SYMBOL
            code = machine.emit_object(module)
            _write(path, code)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return _PROTOTYPE(engine.get_function_address(_SYMBOL)), engine


def _compile(entry: Callable[..., None], dtypes: tuple[np.dtype, ...]) -> Any:
    import numba
    from numba.extending import register_jitable

    for function in STAGES:
        register_jitable(error_model="numpy", _nrt=False)(function)
    road, model, state = (numba.from_dtype(dtype) for dtype in dtypes)
    carray = numba.carray

    def call(a: Any, b: Any, c: Any, first: int, last: int, phase: int, substep: int) -> None:
        entry(carray(a, 1), carray(b, last), carray(c, last), first, last, phase, substep)

    pointers = [numba.types.CPointer(record) for record in (road, model, state)]
    signature = numba.void(*pointers, *[numba.int64] * 4)
    return numba.cfunc(signature, error_model="numpy")(call)


def _traps(module: Any) -> str:
    """Bodies for numba's helpers. They raise and free, and the kernel does neither."""
    missing = [f.name for f in module.functions if f.is_declaration]
    return "declare void @llvm.trap()\n" + "".join(
        f"define void @{name}() {{\n call void @llvm.trap()\n unreachable\n}}\n"
        for name in missing
        if name.startswith(("numba_", "NRT_"))
    )


def _cache_folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(home, "vdsim_ros")


@contextlib.contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Processes that start together wait for one of them to compile, where the system has locks."""
    with contextlib.ExitStack() as held:
        with contextlib.suppress(OSError, ImportError):
            import fcntl

            folder.mkdir(parents=True, exist_ok=True)
            fcntl.flock(held.enter_context((folder / "lock").open("a")), fcntl.LOCK_EX)
        yield


def _digest(*facts: object) -> str:
    digest = hashlib.sha256(repr(facts).encode())
    for name in sorted({function.__module__ for function in STAGES} | {__name__}):
        module = sys.modules[name]
        constants = {k: v for k, v in vars(module).items() if isinstance(v, int | float)}
        digest.update(Path(str(module.__file__)).read_bytes() + repr(constants).encode())
    return digest.hexdigest()[:24]


def _read(path: Path) -> bytes | None:
    """The cached code, unless it is missing or damaged. Its checksum comes first."""
    try:
        data = path.read_bytes()
    except OSError:
        return None
    return data[32:] if hashlib.sha256(data[32:]).digest() == data[:32] else None


def _write(path: Path, code: bytes) -> None:
    with contextlib.suppress(OSError):  # without a cache, each start compiles
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(hashlib.sha256(code).digest() + code)
        os.replace(file.name, path)
