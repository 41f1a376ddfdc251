"""Read any rosbag2 as a stream. The storage files are believed, and the metadata only compared."""

import contextlib
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from vdsim_ros.bags import metadata
from vdsim_ros.bags.metadata import Channel
from vdsim_ros.bags.writer import require_bag_libraries
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.inputs import note_input

Message = tuple[Channel, int, bytes]
"""A topic, the time at which the message was logged in nanoseconds, and its CDR bytes."""
Progress = Callable[[float, float], None]

_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
_MCAP, _SQLITE, _ZSTD, _ROS1 = b"\x89MCAP", b"SQLite format 3", b"\x28\xb5\x2f\xfd", b"#ROSBAG"
_SPLIT = re.compile(r"(.*)_([0-9]+)(\.mcap|\.db3)(?:\.zstd)?")
_MOST_NOTES = 20
_PROGRESS_MESSAGES = 1000


def is_bag(path: Path) -> bool:
    """Whether a path is meant as a bag, and not as a table."""
    if path.is_dir() or path.name.endswith((*_SUFFIXES, metadata.FILE_NAME)):
        return True
    return path.is_file() and _head(path).startswith((_MCAP, _SQLITE, _ROS1))


class Bag:
    """A folder, its `metadata.yaml`, or one storage file.

    `channels` fills while `messages` runs. So does `damage`, which says in words what is wrong;
    `intact` stays true unless messages may be missing. `error` is why its run failed, if it says so.
    """

    def __init__(self, path: Path, progress: Progress | None = None) -> None:
        require_bag_libraries()
        self.path = path.parent if path.name == metadata.FILE_NAME else path
        self.channels: dict[tuple[str, str], Channel] = {}
        self.damage: list[str] = []
        self.intact, self.error = True, ""
        self.progress, self._declared_count = progress, 0
        try:
            self.files = self._list_folder() if self.path.is_dir() else [self.path]
            self.size = sum(file.stat().st_size for file in self.files)
        except OSError as error:
            raise InputError(f"{path}: cannot be read: {error.strerror}") from None
        note_input(self.files[0].parent / metadata.FILE_NAME)
        note_input(*(f"{file}{end}" for file in self.files for end in ("", "-wal", "-journal")))

    def messages(self) -> Iterator[Message]:
        """In the order of writing. A bag that gives none is refused."""
        import zstandard

        count = 0
        for file in self.files:
            for channel, stamp, data in self._read(file):
                if data[:4] == _ZSTD:  # CDR starts with a zero
                    try:
                        data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
                    except zstandard.ZstdError:
                        self.lose(f"{channel.name}: has messages that cannot be decompressed")
                        continue
                count += 1
                if self.progress and not count % _PROGRESS_MESSAGES:
                    self.progress(count, self._declared_count)
                yield channel, stamp, data
        if count < (declared := self._declared_count):
            self.lose(f"{declared - count} of the {declared} messages in its metadata are missing")
        if not count:
            raise InputError("; ".join([f"{self.path}: holds no readable message", *self.damage]))

    def lose(self, note: str) -> None:
        self.intact = False
        if len(self.damage) >= _MOST_NOTES and note not in self.damage:
            note = "there is more damage than is listed here"
        if note not in self.damage:
            self.damage.append(note)

    def _list_folder(self) -> list[Path]:
        names = {file.name for file in self.path.iterdir() if file.name.endswith(_SUFFIXES)}
        names = {name for name in names if not name.startswith("._")}  # macOS leaves these
        index = self.path / metadata.FILE_NAME
        if declared := metadata.read_declared(index):
            if declared.compression.lower() not in ("", "none", "zstd"):
                raise InputError(
                    f"{self.path}: needs the codec {declared.compression!r}; zstd is known"
                )
            self._declared_count, self.error = declared.messages, declared.error
            listed = {name.removesuffix(".zstd") for name in declared.files}
            self.damage += [
                f"{name}: is read too, though {index.name} does not list it"
                for name in sorted(names)
                if name.removesuffix(".zstd") not in listed
            ]
            for name in declared.files:
                plain = name.removesuffix(".zstd")
                if (self.path / name).is_file():
                    names = names - {plain} | {name}  # a copy from `ros2 bag play` may be partial
                elif names.isdisjoint((plain, f"{plain}.zstd")):
                    self.lose(f"{name}: is missing")
        else:
            state = "cannot be understood" if index.exists() else "is missing"
            self.damage.append(f"{index.name} {state}, so the recording may have been cut short")
            for name in _holes(names, self.path.resolve().name):
                self.lose(f"{name}: is missing")
        names -= {f"{name}.zstd" for name in names}  # a recorder packs a file, then removes it
        if not names:
            raise InputError(f"{self.path}: is not a bag: it holds no .mcap or .db3 file")
        return [self.path / name for name in sorted(names, key=_in_numeric_order)]

    def _read(self, file: Path) -> Iterator[Message]:
        from vdsim_ros.bags.mcap_file import read_mcap
        from vdsim_ros.bags.sqlite_file import read_sqlite

        def lost(note: str) -> None:
            self.lose(f"{file.name}: {note}")

        try:
            with _unpacked(file, lost) as plain:
                head = _head(plain)
                if head.startswith((_MCAP, _SQLITE)):
                    read = read_mcap if head.startswith(_MCAP) else read_sqlite
                    yield from read(plain, self._found, lost)
                elif head.startswith(_ROS1):
                    raise InputError("is a ROS 1 bag; convert it with rosbags-convert")
                else:
                    lost("is neither an mcap nor a sqlite3 file" if head else "is empty")
        except OSError as error:
            raise InputError(f"{file}: cannot be read: {error.strerror}") from None
        except InputError as error:
            raise InputError(f"{file}: {error}") from None

    def _found(self, channel: Channel) -> Channel:
        if channel.serialization != "cdr":
            raise InputError(
                f"{channel.name} is serialised as {channel.serialization!r}; only CDR can be read"
            )
        name = "/" + channel.name.lstrip("/")
        return self.channels.setdefault((name, channel.type), channel._replace(name=name))


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(16)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None


def _holes(names: set[str], folder: str) -> list[str]:
    """The last of each run of split files that the numbering skips."""
    splits = {(m[1], int(m[2]), m[3]) for name in names if (m := _SPLIT.fullmatch(name))}
    return [
        f"{stem}_{number - 1}{suffix}"
        for stem, number, suffix in sorted(splits)
        if stem == folder or (stem, 0, suffix) in splits  # or else the number may be a date
        if number and (stem, number - 1, suffix) not in splits
    ]


def _in_numeric_order(name: str) -> list[str | int]:
    pieces = re.split(r"([0-9]+)", name)
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


@contextlib.contextmanager
def _unpacked(path: Path, lost: Callable[[str], None]) -> Iterator[Path]:
    """The file itself, or a temporary copy if it is compressed as a whole."""
    import zstandard

    if not _head(path).startswith(_ZSTD):
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="vdsim-") as folder:
        plain = Path(folder, "storage")
        with path.open("rb") as source, plain.open("wb") as target:
            try:
                zstandard.ZstdDecompressor().copy_stream(source, target)
            except zstandard.ZstdError as error:
                lost(f"can be decompressed only in part ({error})")
        yield plain
