"""Halve the time that numba takes over a kernel.

numba optimises each function together with all that it calls, and loads machine code for it. Only the
code of the whole kernel is wanted, so here it does neither for the parts. That means switching off some
of its private methods, which is done only in the versions that are known to have them.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any
from unittest.mock import patch

import numba
from numba.core.codegen import JITCodeLibrary, JITCPUCodegen
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

_NEWEST_KNOWN = (0, 68)


def _nothing(*arguments: Any) -> None:
    pass


@contextlib.contextmanager
def optimising_only(name: str) -> Iterator[None]:
    """Within it, only the function with this qualified name is optimised, and none can be called."""
    with global_compiler_lock, contextlib.ExitStack() as undone:
        if numba.version_info.short <= _NEWEST_KNOWN:
            # Users' own numba code must be able to call the runtime.
            rtsys.initialize(cpu_target.target_context)
            optimise = JITCodeLibrary._optimize_final_module
            for owner, method, instead in (
                (
                    JITCodeLibrary,
                    "_optimize_final_module",
                    lambda own: own.name == name and optimise(own),
                ),
                (JITCodeLibrary, "_finalize_specific", _nothing),
                (JITCPUCodegen, "_add_module", _nothing),
                (JITCPUCodegen, "set_env", _nothing),
                (numba.types.Record, "__repr__", object.__repr__),  # for errors that it then drops
            ):
                undone.enter_context(patch.object(owner, method, instead))
        yield


def with_deep_stack(work: Callable[[Any], Any], argument: Any) -> Any:
    """Python maps and unmaps a block of its stack whenever a call crosses the end of the last one.

    numba's recursion does so very often. This function's frame is made so large that all fits behind it.
    """
    return work(argument)


with_deep_stack.__code__ = with_deep_stack.__code__.replace(co_stacksize=2**17)
