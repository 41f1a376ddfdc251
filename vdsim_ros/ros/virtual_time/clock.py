"""The launcher's side of virtual time: what it refuses, and what it prepares for the processes."""

import contextlib
import os
import random
import secrets
import socket
from collections.abc import Mapping, Sequence
from pathlib import Path

from vdsim_ros.core.errors import InputError, SettingError, in_file
from vdsim_ros.core.pacing import CLOCK_VARIABLE
from vdsim_ros.core.seeds import derive_seed
from vdsim_ros.core.values import SECOND
from vdsim_ros.link.transports.names import EMULATED, PTY
from vdsim_ros.ros.options import StackOptions
from vdsim_ros.ros.run_folder import RunFolder
from vdsim_ros.ros.virtual_time.compiling import clock_library
from vdsim_ros.ros.virtual_time.keeper import ORDERS, STARTED, Orders
from vdsim_ros.ros.virtual_time.page import BEGINNING, NEVER, UNSETTLED, Page
from vdsim_ros.ros.wiring import MONITOR
from vdsim_ros.scenario.setup import Setup

_HEAD_START = SECOND // 2  # of our nodes, so that a controller finds their topics and ports


def check_virtual_time(setup: Setup, options: StackOptions) -> None:
    """Raises InputError for whatever could not be on the clock."""
    if options.lockstep:
        raise InputError("choose lockstep or virtual time (ros.virtual_time), and not both")
    if options.network:
        raise InputError("virtual time cannot be open to the network, whose nodes keep real time")
    with in_file(setup.source):
        for name, controller in setup.scenario.programs().items():
            if controller.command is None:
                problem = "is required on virtual time: only what the run starts is on its clock"
                raise SettingError(f"controllers.{name}.command", problem)
        started = {controller.vehicle for controller in setup.scenario.programs().values()}
        for name, entry in setup.scenario.vehicles.items():
            port, key = entry.hardware.port if entry.hardware else EMULATED, "hardware.port"
            if port != EMULATED and not port.startswith(PTY):
                problem = (
                    f"must be `{EMULATED}` or {PTY}PATH on virtual time: a device keeps real time"
                )
                raise SettingError(f"vehicles.{name}.{key}", problem, port)
            if port != EMULATED and name not in started:
                problem = "needs its program among `controllers`, to be on the virtual clock too"
                raise SettingError(f"vehicles.{name}.{key}", problem, port)


class Clock:
    """Start each of `names` with its `variables`, and report it to `started`. The keeper does the rest.

    Where several can go on at one virtual time, they do so in the order of `names`.
    """

    def __init__(
        self, setup: Setup, folder: Path, names: Sequence[str], logs: Mapping[str, Path]
    ) -> None:
        library, ros = folder / "clock.so", setup.scenario.ros
        if {" ", ":"} & set(str(library)) or os.statvfs(folder).f_flag & os.ST_NOEXEC:
            raise InputError(
                f"virtual time cannot load its library from {folder.parent}; set TMPDIR to a folder "
                "that allows programs, and has no space or colon in its name"
            )
        library.write_bytes(clock_library())
        self._seed, self._folder = setup.scenario.seed, RunFolder(str(folder))
        self._orders = Orders(
            str(folder / "clock"),
            str(library),
            list(names),
            {name: str(path) for name, path in logs.items()},
            MONITOR,
            ros.start_timeout_s,
            ros.answer_timeout_s,
        )
        self._folder.write(ORDERS, self._orders)
        self._started: dict[str, int] = {}
        self._claim = socket.socket(socket.AF_UNIX)
        page = Page.open(self._orders.page)
        page.now, page.limit, page.turn = BEGINNING, NEVER, UNSETTLED
        page.controllers_from = BEGINNING + _HEAD_START
        page.address = f"vdsim-clock-{secrets.token_hex(16)}".encode()
        page.core = self._choose_core()

    def variables(self, name: str, environment: Mapping[str, str]) -> dict[str, str]:
        """Only controllers are seeded. Our nodes have their own streams, and the page's key is secret."""
        orders = self._orders
        if name not in orders.names:
            return {}
        found = {
            "LD_PRELOAD": f"{orders.library} {environment.get('LD_PRELOAD', '')}".strip(),
            CLOCK_VARIABLE: orders.page,
            "VDSIM_CLOCK_RANK": str(orders.names.index(name)),
        }
        if not environment.get("PYTHONHASHSEED", "").isdecimal():
            found["PYTHONHASHSEED"] = "0"  # so that sets keep their order
        if name in orders.logs:
            found["VDSIM_CLOCK_SEED"] = str(derive_seed(self._seed, f"controllers/{name}"))
        return found

    def started(self, name: str, pid: int) -> None:
        if name in self._orders.names:
            self._started[name] = pid
            self._folder.write(STARTED, self._started)

    def close(self) -> None:
        self._claim.close()

    def _choose_core(self) -> int:
        """One that no other run has, if there is one. A run never uses two at once."""
        cores = sorted(os.sched_getaffinity(0), key=lambda _: random.SystemRandom().random())
        for core in cores:
            with contextlib.suppress(OSError):
                self._claim.bind(f"\0vdsim-core-{core}")
                return core
        return cores[0]
