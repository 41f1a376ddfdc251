"""One mcap file with zstd chunks, every index and a summary, built from the library's records.

The library's own writer takes longer over a message than the simulator takes to make it. So the two
records that there is one of for each message are packed here, a chunk at a time.
"""

import array
import struct
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import IO, Any

import numpy as np
import zstandard
from mcap import records
from mcap.data_stream import RecordBuilder
from mcap.opcode import Opcode

CHUNK_BYTES = 2**20
_FRAMING = [("opcode", "u1"), ("length", "<u8")]  # of every record
_FIELDS = [("channel", "<u2"), ("sequence", "<u4"), ("logged", "<u8"), ("published", "<u8")]
_HEAD = np.dtype(_FRAMING + _FIELDS)  # of a message's record
_INDEX_ENTRY = np.dtype([("stamp", "<u8"), ("offset", "<u8")])
_FOOTER_LENGTH = 20
_PARTS_AT_ONCE = 256
_MAGIC = b"\x89MCAP0\r\n"


def _bytes_of(*items: Any) -> bytes:
    builder = RecordBuilder()
    for item in items:
        item.write(builder)
    return builder.end()


class McapWriter:
    """`first`, `last` and `counts` are of the messages in finished chunks."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._compressor = file, zstandard.ZstdCompressor(level=1)
        self._schemas: list[Any] = []
        self._channels: list[Any] = []
        self.chunks: list[Any] = []
        self._start_chunk()
        self.counts: Counter[int] = Counter()
        self.first = self.last = 0
        file.write(_MAGIC + _bytes_of(records.Header(profile="ros2", library="vdsim_ros")))

    def add_schema(self, name: str, encoding: str, data: bytes) -> int:
        number = len(self._schemas) + 1
        self._schemas.append(records.Schema(id=number, name=name, encoding=encoding, data=data))
        self._declarations += _bytes_of(self._schemas[-1])
        return number

    def add_channel(self, topic: str, encoding: str, schema: int, metadata: dict[str, str]) -> int:
        number = len(self._channels) + 1
        self._channels.append(records.Channel(number, topic, encoding, metadata, schema))
        self._declarations += _bytes_of(self._channels[-1])
        return number

    def add_messages(self, stamp: int, channels: Iterable[int], data: Sequence[bytes]) -> None:
        """Messages of one moment, each with the number of its channel."""
        self._stamps.append(stamp)
        self._group_sizes.append(len(data))
        self._channel_ids.extend(channels)
        self._data += data
        self._size += sum(map(len, data), _HEAD.itemsize * len(data))
        if self._size > CHUNK_BYTES:
            self.flush()

    def flush(self) -> bool:
        """End the chunk and hand it to the system, if it has a message. Says whether it had."""
        if not self._data:
            return False
        plain_size = len(self._declarations) + self._size
        parts, entries = self._take_chunk()
        first = min(int(entry["stamp"].min()) for entry in entries.values())
        last = max(int(entry["stamp"].max()) for entry in entries.values())
        packed, crc = self._compress(parts, plain_size)
        common: dict[str, Any] = {"message_start_time": first, "message_end_time": last}
        common |= {"compression": "zstd", "uncompressed_size": plain_size}
        chunk = _bytes_of(records.Chunk(data=packed, uncompressed_crc=crc, **common))
        start, indexes, offsets = self._file.tell(), b"", {}
        for channel, listed in entries.items():
            offsets[channel], size = start + len(chunk) + len(indexes), listed.nbytes
            head = (Opcode.MESSAGE_INDEX, struct.calcsize("<HI") + size, channel, size)
            indexes += struct.pack("<BQHI", *head) + listed.tobytes()
            self.counts[channel] += len(listed)
        self._file.write(chunk + indexes)
        self._file.flush()
        self.first, self.last = (
            min(self.first, first) if self.chunks else first,
            max(self.last, last),
        )
        self.chunks.append(
            records.ChunkIndex(
                chunk_start_offset=start,
                chunk_length=len(chunk),
                message_index_offsets=offsets,
                message_index_length=len(indexes),
                compressed_size=len(packed),
                **common,
            )
        )
        return True

    def _compress(self, parts: list[bytes], size: int) -> tuple[bytes, int]:
        """With their CRC. A few at a time, as memory for a whole chunk is slow to get."""
        stream, packed, crc = self._compressor.compressobj(size), [], 0
        for start in range(0, len(parts), _PARTS_AT_ONCE):
            piece = b"".join(parts[start : start + _PARTS_AT_ONCE])
            crc = zlib.crc32(piece, crc)
            packed.append(stream.compress(piece))
        return b"".join([*packed, stream.flush()]), crc

    def _start_chunk(self) -> None:
        self._declarations, self._size = b"", 0
        self._stamps: list[int] = []
        self._group_sizes: list[int] = []  # how many messages have each stamp
        self._channel_ids = array.array("H")
        self._data: list[bytes] = []

    def _take_chunk(self) -> tuple[list[bytes], dict[int, np.ndarray]]:
        """The chunk's records, and each channel's entries in the index."""
        count, channels = len(self._data), np.array(self._channel_ids)
        sizes = np.fromiter(map(len, self._data), np.int64, count) + _HEAD.itemsize
        heads, index = np.zeros(count, _HEAD), np.zeros(count, _INDEX_ENTRY)
        heads["opcode"], heads["length"] = Opcode.MESSAGE, sizes - np.dtype(_FRAMING).itemsize
        heads["channel"], index["stamp"] = channels, np.repeat(self._stamps, self._group_sizes)
        heads["logged"] = heads["published"] = index["stamp"]
        index["offset"] = len(self._declarations) + sizes.cumsum() - sizes
        parts = [self._declarations] * (1 + 2 * count)
        parts[1::2], parts[2::2] = heads.view(f"V{_HEAD.itemsize}").tolist(), self._data
        entries = {
            number: index[channels == number]
            for number in np.flatnonzero(np.bincount(channels)).tolist()
        }
        self._start_chunk()
        return parts, entries

    def finish(self) -> None:
        self.flush()
        self._file.write(self._declarations + _bytes_of(records.DataEnd(data_section_crc=0)))
        statistics = records.Statistics(
            attachment_count=0,
            channel_count=len(self._channels),
            channel_message_counts=dict(self.counts),
            chunk_count=len(self.chunks),
            message_count=self.counts.total(),
            message_end_time=self.last,
            message_start_time=self.first,
            metadata_count=0,
            schema_count=len(self._schemas),
        )
        start, summary, offsets = self._file.tell(), b"", []
        for opcode, group in (
            (Opcode.SCHEMA, self._schemas),
            (Opcode.CHANNEL, self._channels),
            (Opcode.STATISTICS, [statistics]),
            (Opcode.CHUNK_INDEX, self.chunks),
        ):
            data = _bytes_of(*group)
            offsets.append(records.SummaryOffset(opcode, start + len(summary), len(data)))
            summary += data
        footer = struct.pack("<BQQQ", Opcode.FOOTER, _FOOTER_LENGTH, start, start + len(summary))
        summary += _bytes_of(*offsets) + footer
        self._file.write(summary + struct.pack("<I", zlib.crc32(summary)) + _MAGIC)
