"""A ROS domain to oneself, so that parallel runs on one machine do not see each other."""

import contextlib
import fcntl
import os
import random
import socket
import tempfile
from collections.abc import Iterator

from vdsim_ros.core.errors import RunError
from vdsim_ros.ros.reach import LOOPBACK

_DOMAINS = range(10, 101)  # above these, DDS ports reach Linux's ephemeral range


def apart(domain: int) -> dict[str, str]:
    """The variables that keep nodes to this domain, on this computer."""
    return {"ROS_DOMAIN_ID": str(domain), **LOOPBACK}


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
                    probe.bind(("127.0.0.1", 7410 + 250 * domain))
            except OSError:
                continue
            if str(domain) != os.environ.get("ROS_DOMAIN_ID"):
                yield domain
                return
    raise RunError(f"every ROS domain from {_DOMAINS[0]} to {_DOMAINS[-1]} is in use")
