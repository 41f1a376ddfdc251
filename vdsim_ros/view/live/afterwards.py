"""Keep the live page open after its run has ended, until the user leaves it.

The viewer may be a node that ends with its stack. So it leaves its last frame in a file, and the
command or the launch serves that at the same address once it has printed the result.
"""

import contextlib
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vdsim_ros.core.errors import InputError
from vdsim_ros.core.signals import stop_requests
from vdsim_ros.view.live.address import Address

if TYPE_CHECKING:
    from vdsim_ros.view.live.server import Server

RELOAD_S = 2.5  # for which the last page to leave may still come back
STAYING = "The page stays open until you close it, or press Ctrl-C"
VARIABLE = "VDSIM_LAST_PAGE"
_POLL_S = 0.05


@contextlib.contextmanager
def page_outliving_run() -> Iterator[Callable[[], None]]:
    """Goes round a command, up to its exit. It yields what to call if the user has stopped the run."""
    with tempfile.TemporaryDirectory(prefix="vdsim-page-") as folder:
        file = Path(folder, "page.json")
        os.environ[VARIABLE] = str(file)
        try:
            yield lambda: file.unlink(missing_ok=True)
        finally:
            del os.environ[VARIABLE]
            if file.exists():
                serve_last_page(file)


def leave_behind(server: "Server", last_frame: Callable[[], dict[str, Any]]) -> bool:
    """Returns whether a command is waiting to serve it."""
    if file := os.environ.get(VARIABLE):
        kept = {"host": server.address.host, "port": server.port, "token": server.token}
        draft = Path(f"{file}.draft")
        draft.write_text(json.dumps(kept | {"page": server.page, "frame": last_frame()}))
        draft.replace(file)
    return bool(file)


def serve_last_page(file: str | Path) -> None:
    """`file` is the one that VARIABLE named for the viewer."""
    from vdsim_ros.view.live.server import Server

    kept = json.loads(Path(file).read_text())
    try:
        server = Server(Address(kept["host"], kept["port"]), kept["page"], kept["token"])
    except InputError as error:  # the run's own status is what counts
        return print(f"warning: {error}", file=sys.stderr)
    with contextlib.closing(server), stop_requests(then_ignore=True) as stop:
        print(STAYING, file=sys.stderr, flush=True)
        visited = time.monotonic()
        while time.monotonic() < visited + RELOAD_S and not stop():
            while server.arrivals:
                server.arrivals.popleft().send(kept["frame"])
            visited = time.monotonic() if server.sockets else visited
            time.sleep(_POLL_S)
