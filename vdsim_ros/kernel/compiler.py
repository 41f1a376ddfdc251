"""Compile a kernel with numba once, and afterward load its machine code without numba.

A kernel is a function whose arguments are buffers, then numbers. A buffer is a one-dimensional array
of records or of numbers, of any length, annotated as a list of those; `Annotated` gives a narrower type
of number. Each number is annotated as `int` or `float`.
A compiled kernel releases the GIL while it runs.

numba's own cache takes most of a second to load in each process, and does not notice a change in a
function that another file calls. So the object code is kept under a digest of the kernel's sources,
in the user's cache folder, and loaded by llvmlite alone.
"""

import contextlib
import ctypes
import functools
import gc
import hashlib
import importlib.util
import inspect
import logging
import os
import sys
import typing
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from vdsim_ros.kernel.cache import cached
from vdsim_ros.kernel.jit import JITTABLE
from vdsim_ros.kernel.records import dtype_of

Entry = Callable[..., None]
_SYMBOL = "vdsim_kernel"
_C_TYPES: dict[type, Any] = {int: ctypes.c_int64, float: ctypes.c_double}
_log = logging.getLogger(__name__)


def can_compile() -> bool:
    """Whether numba is installed, and VDSIM_INTERPRET does not ask to go without it."""
    return not _is_set("VDSIM_INTERPRET") and importlib.util.find_spec("numba") is not None


def compile_kernel(entry: Entry) -> Any:
    """`entry` as machine code, or None if it must be interpreted."""
    return _try_load(entry)[0] if can_compile() else None


def kernel_on(entry: Entry, *buffers: Any) -> Entry:
    """`entry` with its buffers given: compiled if it can be, and otherwise interpreted.

    A buffer is an array of numbers, or the `data` of a `Store`. It keeps them alive, and takes the numbers.
    """
    if (function := compile_kernel(entry)) is None:
        return functools.partial(entry, *map(_for_interpreter, buffers))
    for array, dtype in zip(buffers, _arguments(entry)[0], strict=True):
        if not (array.dtype == dtype and array.ndim == 1 and array.flags.c_contiguous):
            raise ValueError(f"a kernel's buffer must be one contiguous row of {dtype}")
    table = np.array([(array.ctypes.data, len(array)) for array in buffers], np.intp)
    bound: Any = functools.partial(function, table.ctypes.data_as(ctypes.c_void_p))
    bound.buffers = buffers
    return bound


def with_numbers(bound: Any, *numbers: float) -> Callable[[], None]:
    """A kernel of `kernel_on` with its numbers given too, which halves the cost of a call."""
    if not hasattr(bound, "buffers"):  # it is interpreted, or wrapped in Python
        return functools.partial(bound, *numbers)
    given = (kind(one) for kind, one in zip(bound.func.argtypes[1:], numbers, strict=True))
    call: Any = functools.partial(bound.func, *bound.args, *given)
    call.buffers = bound.buffers
    return call


@functools.cache
def _arguments(entry: Entry) -> tuple[tuple[np.dtype, ...], list[type]]:
    """The types of its buffers, and of its numbers."""
    given = [parameter.annotation for parameter in inspect.signature(entry).parameters.values()]
    items = [typing.get_args(kind)[-1] for kind in given if kind not in _C_TYPES]
    dtypes = (np.dtype(item) if issubclass(item, np.generic) else dtype_of(item) for item in items)
    return tuple(dtypes), given[len(items) :]


def _for_interpreter(buffer: Any) -> Any:
    """A memoryview yields Python's own numbers, which are quick and never overflow."""
    return buffer.data if isinstance(buffer, np.ndarray) else buffer


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "0") not in ("", "0")


@functools.cache
def _try_load(entry: Entry) -> tuple[Any, Any]:
    try:
        return _load(entry, *_arguments(entry))
    except Exception as error:  # a numba that does not suit this numpy, say
        if _is_set("VDSIM_MUST_COMPILE"):
            raise
        _log.warning("numba cannot compile the physics, so it runs slowly: %.200r", error)
        return None, None


def _load(entry: Entry, dtypes: tuple[np.dtype, ...], numbers: list[type]) -> tuple[Any, Any]:
    """The function, and the object that must stay alive while it is in use."""
    import llvmlite
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    cpu, features = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    digest = _digest(entry, llvmlite.__version__, cpu, features, dtypes)
    target = llvm.Target.from_triple(llvm.get_process_triple())
    machine = target.create_target_machine(cpu, features, opt=3, jit=True)

    def emit() -> bytes:
        _log.warning("Compiling the physics. This happens once, and takes under a minute.")
        with _rare_collections():
            compiled = _compile(entry, dtypes, numbers)
        module = llvm.parse_assembly(compiled.inspect_llvm())
        module.link_in(llvm.parse_assembly(_traps(module)))
        module.get_function(compiled.native_name).name = _SYMBOL
        return machine.emit_object(module)

    code = cached(f"kernel-{digest}.o", emit)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    prototype = ctypes.CFUNCTYPE(None, ctypes.c_void_p, *[_C_TYPES[kind] for kind in numbers])
    return prototype(engine.get_function_address(_SYMBOL)), engine


@contextlib.contextmanager
def _rare_collections() -> Iterator[None]:
    """numba makes millions of objects that stay, and searching them for garbage takes a tenth of its time."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _compile(entry: Entry, dtypes: tuple[np.dtype, ...], numbers: list[type]) -> Any:
    """A C function of a table with each buffer's address and length, and of the numbers."""
    import numba

    from vdsim_ros.kernel.shortcut import optimising_only, with_deep_stack

    # Ubuntu 22.04's version needs this for arrays of records in records.
    if numba.version_info.short < (0, 56):
        numba.types.Record.bitwidth = property(lambda record: 8 * record.size)
    for function in JITTABLE:
        _register(function)
    scope = {"entry": entry, "carray": numba.carray, "pointer": _pointer_cast()}
    scope |= {f"dtype{i}": dtype for i, dtype in enumerate(dtypes)}
    buffers = [
        f"carray(pointer(table[{2 * i}]), table[{2 * i + 1}], dtype{i})" for i in range(len(dtypes))
    ]
    names = [f"number{i}" for i in range(len(numbers))]
    # numba takes no variable number of arguments, so the call is written out for this kernel.
    call = eval(
        f"lambda {', '.join(['table', *names])}: entry({', '.join(buffers + names)})", scope
    )
    kinds = [numba.int64 if kind is int else numba.float64 for kind in numbers]
    signature = numba.void(numba.types.CPointer(numba.intp), *kinds)
    call.__qualname__ = _SYMBOL
    with optimising_only(_SYMBOL):
        return with_deep_stack(numba.cfunc(signature, error_model="numpy"), call)


@functools.cache
def _register(function: Callable[..., Any]) -> None:
    from numba.extending import register_jitable

    # A wrapper for C would be a second copy of each function to optimise.
    register_jitable(error_model="numpy", _nrt=False, no_cfunc_wrapper=True)(function)


def _pointer_cast() -> Any:
    """A function for compiled code, from an address to a pointer."""
    from numba import extending, types

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(types.voidptr))

    return extending.intrinsic(lambda _, address: (types.voidptr(address), emit))


def _traps(module: Any) -> str:
    """Bodies for numba's helpers. They raise and free, and the kernel does neither."""
    missing = [f.name for f in module.functions if f.is_declaration]
    return "declare void @llvm.trap()\n" + "".join(
        f"define void @{name}() {{\n call void @llvm.trap()\n unreachable\n}}\n"
        for name in missing
        if name.startswith(("numba_", "NRT_"))
    )


def _sources(entry: Entry) -> set[str]:
    """The modules whose jittable functions `entry` can reach, whatever else has been imported."""
    staged = {function.__module__ for function in JITTABLE}
    found, waiting = set(), [entry.__module__]
    while waiting:
        found.add(name := waiting.pop())
        for value in vars(sys.modules[name]).values():
            if inspect.ismodule(value) or inspect.isfunction(value):
                home = value.__name__ if inspect.ismodule(value) else value.__module__
                if home in staged and home not in found:
                    waiting.append(home)
    return found


def _digest(entry: Entry, *facts: object) -> str:
    digest = hashlib.sha256(repr((entry.__module__, entry.__name__, facts)).encode())
    for name in sorted(_sources(entry) | {__name__}):
        module = sys.modules[name]
        constants = {k: v for k, v in vars(module).items() if isinstance(v, int | float)}
        digest.update(Path(str(module.__file__)).read_bytes() + repr(constants).encode())
    return digest.hexdigest()[:24]
