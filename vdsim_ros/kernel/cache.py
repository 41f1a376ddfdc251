"""What is slow to make and can be made again, kept in the user's cache folder.

An installed package may be read-only. If the cache folder is too, each start makes things anew.
"""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "vdsim_ros")


def cached(name: str, make: Callable[[], bytes]) -> bytes:
    """The result of `make`, from the file `name` if that is whole. The name must cover its inputs."""
    path = cache_folder() / name
    if (data := _read(path)) is None:
        with _alone_with(path):
            if (data := _read(path)) is None:
                _write(path, data := make())
    return data


def is_being_filled() -> bool:
    """Whether some process is making a file of the cache now. No wait for a start counts that time."""
    import fcntl

    for path in cache_folder().glob("*.lock"):
        try:
            with path.open() as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except OSError:
            continue
    return False


@contextlib.contextmanager
def _alone_with(path: Path) -> Iterator[None]:
    """Processes that start together wait for one of them, where the system has locks."""
    with contextlib.ExitStack() as held:
        with contextlib.suppress(OSError, ImportError):
            import fcntl

            path.parent.mkdir(parents=True, exist_ok=True)
            fcntl.flock(held.enter_context(path.with_suffix(".lock").open("a")), fcntl.LOCK_EX)
        yield


def _read(path: Path) -> bytes | None:
    """The file's contents, unless it is missing or damaged. Its checksum comes first."""
    try:
        data = path.read_bytes()
    except OSError:
        return None
    return data[32:] if hashlib.sha256(data[32:]).digest() == data[:32] else None


def _write(path: Path, data: bytes) -> None:
    with contextlib.suppress(OSError):
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(hashlib.sha256(data).digest() + data)
        os.replace(file.name, path)
