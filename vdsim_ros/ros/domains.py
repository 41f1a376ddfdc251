"""A ROS domain to oneself, so that parallel runs on one machine do not see each other."""

import contextlib
import fcntl
import os
import random
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path

from vdsim_ros.core.errors import RunError
from vdsim_ros.ros.reach import LOOPBACK

_DOMAINS = range(10, 101)  # above these, DDS ports reach Linux's ephemeral range


def apart(domain: int) -> dict[str, str]:
    """The variables that keep nodes to this domain, on this computer."""
    return {"ROS_DOMAIN_ID": str(domain), **LOOPBACK}


def own_ports(domain: int, folder: Path) -> dict[str, str]:
    """The variables for a copy of the loopback profile, with which this domain shares no port.

    Fast DDS takes a port for the names of nodes from the 400 below its base port, in any domain. Two
    processes that ask at once can each get half of one, and then never learn those names.
    """
    keys = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
    base = f"<portBase>{_first_port(domain)}</portBase><domainIDGain>0</domainIDGain>"
    text = Path(LOOPBACK[keys[0]]).read_text().replace("<rtps>", f"<rtps><port>{base}</port>")
    (profile := folder / "fastdds.xml").write_text(text)
    return dict.fromkeys(keys, str(profile))


def _first_port(domain: int) -> int:
    return 7400 + 250 * domain


@contextlib.contextmanager
def private_domain() -> Iterator[int]:
    """Yields a domain that no run of ours has locked, and whose first DDS port is free."""
    for domain in random.SystemRandom().sample(_DOMAINS, len(_DOMAINS)):
        with contextlib.ExitStack() as held:
            try:
                path = os.path.join(tempfile.gettempdir(), f"vdsim-domain-{domain}.lock")
                lock = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o666)
                held.callback(os.close, lock)
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                with socket.socket(type=socket.SOCK_DGRAM) as probe:
                    probe.bind(("127.0.0.1", _first_port(domain) + 10))
            except OSError:
                continue
            if str(domain) != os.environ.get("ROS_DOMAIN_ID"):
                yield domain
                return
    raise RunError(f"every ROS domain from {_DOMAINS[0]} to {_DOMAINS[-1]} is in use")
