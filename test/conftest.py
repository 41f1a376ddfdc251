import contextlib
import fcntl
import os
import random
import tempfile
from pathlib import Path

import pytest

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def data():
    """The folder of real tracks, logs and bags, which is not part of the repository."""
    folder = os.environ.get("VDSIM_TEST_DATA")
    if not folder:
        pytest.skip("VDSIM_TEST_DATA does not name the folder of outside test data")
    return Path(folder).resolve()


@pytest.fixture
def domain():
    """A ROS domain that no other test on this machine is using."""
    for number in random.SystemRandom().sample(range(10, 100), 90):
        with open(Path(tempfile.gettempdir(), f"vdsim-test-domain-{number}.lock"), "w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield number
            return
    pytest.fail("every ROS domain is taken")


@pytest.fixture
def ros(domain, tmp_path):
    """Starts processes, and is a node beside them. See ros_stack.Bench."""
    if not os.environ.get("CI"):
        pytest.importorskip("rclpy", reason="rclpy is not installed")
    from ros_stack import Bench

    with contextlib.closing(Bench(domain, tmp_path)) as bench:
        yield bench
