"""Read one mcap file from front to back, so that an unfinished or damaged one gives what it can."""

import contextlib
import io
import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import lz4.frame
import zstandard
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.stream_reader import MAGIC_SIZE, StreamReader, get_chunk_data_stream

from vdsim_ros.bags.metadata import Channel, is_latched
from vdsim_ros.core.errors import InputError

_LARGEST_CHUNK = 2**30
_RECORD_HEAD = 9  # bytes of opcode and length
_MESSAGE_HEAD = struct.Struct("<xQHIQQ")
_DESCRIPTIONS: dict[int, Any] = {Opcode.SCHEMA: records.Schema, Opcode.CHANNEL: records.Channel}
_CODECS = ("", "zstd", "lz4")
_BROKEN = (
    *(McapError, struct.error, zstandard.ZstdError),
    *(ValueError, OverflowError, MemoryError, RuntimeError),  # lz4 raises the last
)


def read_mcap(
    path: Path, found: Callable[[Channel], Channel], lost: Callable[[str], None]
) -> Iterator[tuple[Channel, int, bytes]]:
    """Each message. `found` is told of every topic, and `lost` of every loss."""
    schemas: dict[int, Any] = {}
    channels: dict[int, Channel] = {}

    def add(record: Any) -> None:
        schema = schemas.get(record.schema_id)
        channel = Channel(
            record.topic,
            schema.name if schema else "",
            is_latched(record.metadata.get("offered_qos_profiles", "")),
            record.message_encoding,
            schema.data.decode(errors="replace") if schema else "",
        )
        channels[record.id] = found(channel)

    orphans, asked = 0, False
    with path.open("rb") as file:
        for record in _records(path, file, lost):
            if type(record) is records.Message:
                if record.channel_id not in channels and not asked:
                    asked, summary = True, _summary(path)  # its topic was in a damaged chunk
                    schemas |= summary.schemas if summary else {}
                    for repeated in summary.channels.values() if summary else ():
                        add(repeated)
                if record.channel_id in channels:
                    yield channels[record.channel_id], record.log_time, record.data
                else:
                    orphans += 1
            elif type(record) is records.Schema:
                schemas[record.id] = record
            elif type(record) is records.Channel and record.id not in channels:
                add(record)
    if orphans:
        lost(f"{orphans} messages belong to topics whose description is lost")


def _records(path: Path, file: IO[bytes], lost: Callable[[str], None]) -> Iterator[Any]:
    size = path.stat().st_size
    stream = StreamReader(file, emit_chunks=True, record_size_limit=size).records
    sound = chunked = MAGIC_SIZE  # where the last record ended, and the last chunk
    complete = decodable = False
    while True:
        try:
            record = next(stream, None)
        except _BROKEN:
            break
        if record is None:
            return
        sound, complete = file.tell(), complete or type(record) is records.DataEnd
        if type(record) is not records.Chunk:
            yield record
            continue
        chunked, codec = sound, record.compression
        if not (decodable or codec in _CODECS or _has_known_codec(path)):
            raise InputError(f"its chunks need the codec {codec!r}; zstd and lz4 are known")
        decodable = True  # from here on, a strange codec is damage
        yield from _unpack(record, lost)
        _skip_message_indexes(file, size)
    if later := [entry for entry in _index(path) if entry.chunk_start_offset >= chunked]:
        lost("is damaged part way, and the rest is read by its index")
        for entry in later:
            yield from _indexed(file, entry, lost)
    elif complete:
        lost("its index is cut off or damaged")
    else:
        lost("breaks off, unfinished or damaged; what came later is lost")
        file.seek(sound)
        yield from _salvage(file)


def _skip_message_indexes(file: IO[bytes], size: int) -> None:
    """They follow each chunk. We read every message, so parsing them would only take time."""
    stream = ReadDataStream(file)
    while (start := file.tell()) + _RECORD_HEAD <= size:
        opcode, end = stream.read1(), start + _RECORD_HEAD + stream.read8()
        if opcode != Opcode.MESSAGE_INDEX or end > size:
            file.seek(start)
            return
        file.seek(end)


def _index(path: Path) -> list[Any]:
    """The entry of each chunk, in the file's order."""
    summary = _summary(path)
    entries = summary.chunk_indexes if summary else ()
    return sorted(entries, key=lambda entry: entry.chunk_start_offset)


def _has_known_codec(path: Path) -> bool:
    return any(entry.compression in _CODECS for entry in _index(path))


def _indexed(file: IO[bytes], entry: Any, lost: Callable[[str], None]) -> list[Any]:
    with contextlib.suppress(*_BROKEN):
        if entry.chunk_start_offset + entry.chunk_length <= file.seek(0, io.SEEK_END):
            file.seek(entry.chunk_start_offset)
            body = io.BytesIO(file.read(min(entry.chunk_length, _LARGEST_CHUNK))[_RECORD_HEAD:])
            return _unpack(records.Chunk.read(ReadDataStream(body)), lost)
    return _leave_out(entry, lost)


def _unpack(chunk: Any, lost: Callable[[str], None]) -> list[Any]:
    if chunk.compression in _CODECS and chunk.uncompressed_size <= _LARGEST_CHUNK:
        with contextlib.suppress(*_BROKEN):
            stream, size = get_chunk_data_stream(chunk, validate_crc=True)
            return _split(stream.read(size))
    return _leave_out(chunk, lost)


def _split(data: bytes) -> list[Any]:
    """A chunk's records. The library's `breakup_chunk` makes a dozen calls for each message."""
    found: list[Any] = []
    start, size, message = 0, len(data), int(Opcode.MESSAGE)
    while start < size:
        if data[start] == message:
            length, channel, number, logged, sent = _MESSAGE_HEAD.unpack_from(data, start)
            body, end = start + _MESSAGE_HEAD.size, start + _RECORD_HEAD + length
            found.append(records.Message(channel, logged, data[body:end], sent, number))
        else:
            body = start + _RECORD_HEAD
            end = body + int.from_bytes(data[start + 1 : body], "little")
            if kind := _DESCRIPTIONS.get(data[start]):
                found.append(kind.read(ReadDataStream(io.BytesIO(data[body:end]))))
        if not body <= end <= size:
            raise ValueError("a record does not fit its chunk")
        start = end
    return found


def _leave_out(chunk: Any, lost: Callable[[str], None]) -> list[Any]:
    first, last = chunk.message_start_time / 1e9, chunk.message_end_time / 1e9
    lost(f"the messages stamped {first:.3f} to {last:.3f} s are damaged, and left out")
    return []


def _salvage(file: IO[bytes]) -> Iterator[Any]:
    """The whole records at the front of a chunk that the end of the file cuts through."""
    with contextlib.suppress(*_BROKEN):
        stream = ReadDataStream(file)
        opcode, length = stream.read1(), stream.read8()
        if opcode != Opcode.CHUNK or length > _LARGEST_CHUNK:
            return
        chunk = records.Chunk.read(stream)
        data = chunk.data
        if chunk.compression == "zstd":
            data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
        elif chunk.compression == "lz4":
            data = lz4.frame.LZ4FrameDecompressor().decompress(data)
        yield from StreamReader(io.BytesIO(data), skip_magic=True).records


def _summary(path: Path) -> Any:
    with path.open("rb") as file, contextlib.suppress(OSError, *_BROKEN):
        return SeekingReader(file).get_summary()
    return None
