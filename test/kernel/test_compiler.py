"""Kernels take buffers of any length, and give the same answer compiled and interpreted."""

import functools
import os
import subprocess
import sys
from typing import Annotated

import numpy as np
import pytest

from vdsim_ros.kernel import compiler
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record
from vdsim_ros.kernel.store import Store


class Total(Record):
    value: float
    count: int


@jittable
def add_up(
    totals: list[Total], cells: Annotated[list[int], np.uint8], skip: int, scale: float
) -> None:
    for index in range(skip, len(cells)):
        totals[0].value += scale * (cells[index] + 200)
        totals[0].count += 1


@jittable
def unfit(cells: list[int]) -> None:
    cells[0] = len(open.__name__)


@pytest.mark.parametrize("interpret", ["0", "1"])
@pytest.mark.parametrize("length", [0, 3, 100_000])
def test_a_buffer_may_have_any_length(monkeypatch, interpret, length):
    monkeypatch.setenv("VDSIM_INTERPRET", interpret)
    totals = Store(Total, 1, compiler.can_compile())
    compiler.kernel_on(add_up, totals.data, np.full(length, 100, np.uint8))(1, 0.5)
    count = max(length - 1, 0)
    assert totals.copy_out().tolist() == [(150.0 * count, count)]


def test_a_kernel_that_cannot_compile_is_an_error_in_tests_and_slow_for_users(monkeypatch, caplog):
    monkeypatch.setenv("VDSIM_INTERPRET", "0")
    cells = np.zeros(1, np.int64)
    with pytest.raises(Exception, match="open"):
        compiler.kernel_on(unfit, cells)
    monkeypatch.delenv("VDSIM_MUST_COMPILE")
    compiler.kernel_on(unfit, cells)()
    assert cells[0] == 4
    assert "cannot compile" in caplog.text


def test_the_cache_key_covers_what_a_kernel_calls_and_nothing_else():
    from vdsim_ros.engine import kernel

    sources = compiler._sources(kernel.run)
    assert {"vdsim_ros.core.geometry", "vdsim_ros.vehicle.readout"} <= sources
    assert __name__ not in sources


def test_a_damaged_kernel_cache_is_rebuilt(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("VDSIM_INTERPRET", "0")
    for damage, compiles in ((0, 1), (0, 1), (100, 2)):
        for file in tmp_path.glob("*/kernel-*.o"):
            file.write_bytes(file.read_bytes()[: -damage or None])
        monkeypatch.setattr(compiler, "_try_load", functools.cache(compiler._try_load.__wrapped__))
        totals = Store(Total, 1, True)
        compiler.kernel_on(add_up, totals.data, np.ones(1, np.uint8))(0, 1.0)
        assert totals.copy_out().tolist() == [(201.0, 1)]
        assert caplog.text.count("Compiling") == compiles


def test_a_users_own_numba_code_works_after_a_kernel_was_compiled_in_its_process(tmp_path):
    code = """
import math, numba, numpy as np
from vdsim_ros.kernel.compiler import kernel_on
from vdsim_ros.kernel.jit import jittable

@jittable
def entry(numbers: list[float]) -> None:
    numbers[0] = max(math.hypot(3.0, 4.0), abs(numbers[0]) % 7) + len(numbers[1:])

kernel_on(entry, numbers := np.zeros(2))()

@numba.njit
def own(count):
    numbers = np.ones(count)
    return [max(math.hypot(3.0, 4.0), abs(numbers[0]) % 7) + len(numbers[1:])][0], numbers

print(numbers[0], *own(2))
"""
    (tmp_path / "own.py").write_text(code)
    variables = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "VDSIM_INTERPRET": ""}
    done = subprocess.run([sys.executable, tmp_path / "own.py"], env=variables, capture_output=True)
    assert done.stdout.split() == [b"6.0", b"6.0", b"[1.", b"1.]"], done.stderr
