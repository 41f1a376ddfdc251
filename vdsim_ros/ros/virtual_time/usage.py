"""What a run on virtual time has cost this computer, as a process on its clock can find out."""

import ctypes
import functools
import time
from typing import Any

from vdsim_ros.checks.computing import CpuUse
from vdsim_ros.core.values import SECOND
from vdsim_ros.ros.run_folder import RunFolder
from vdsim_ros.ros.virtual_time.keeper import ORDERS, Orders
from vdsim_ros.ros.virtual_time.page import own_page


def cpu_uses(folder: RunFolder, simulated_s: float) -> list[CpuUse]:
    """Of the controllers' processes, since the first tick."""
    orders = Orders(*folder.read(ORDERS))
    return [
        CpuUse(name, p.label, p.cpu / SECOND / simulated_s, p.longest_burst / SECOND)
        for p in sorted(own_page().known_processes(), key=lambda p: (p.rank, p.number))
        if simulated_s and (name := orders.names[p.rank]) in orders.logs
    ]


def real_seconds() -> float:
    """The computer's own steady clock."""
    reading = (ctypes.c_long * 2)()
    _libc().clock_gettime(time.CLOCK_MONOTONIC, reading)
    return float(reading[0] + reading[1] / SECOND)


@functools.cache
def _libc() -> Any:
    return ctypes.CDLL("libc.so.6")
