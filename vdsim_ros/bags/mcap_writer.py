"""One mcap file with zstd chunks, every index and a summary, built from the library's records.

The library's own writer takes longer over a message than the simulator takes to make it. So the two
records that there is one of for each message are packed here.
"""

import struct
import zlib
from collections import Counter, defaultdict
from typing import IO, Any

import zstandard
from mcap import records
from mcap.data_stream import RecordBuilder
from mcap.opcode import Opcode
from mcap.writer import MCAP0_MAGIC

CHUNK_BYTES = 2**20
_MESSAGE = struct.Struct("<BQHIQQ")  # opcode, length, channel, sequence, log and publish time
_MESSAGE_FIELDS = _MESSAGE.size - struct.calcsize("<BQ")
_MESSAGE_CODE = int(Opcode.MESSAGE)
_FOOTER_LENGTH = 20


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
        self._chunk = bytearray()
        self._entries: dict[int, list[int]] = defaultdict(list)  # stamp, offset, stamp, offset...
        self.counts: Counter[int] = Counter()
        self.first = self.last = 0
        file.write(MCAP0_MAGIC + _bytes_of(records.Header(profile="ros2", library="vdsim_ros")))

    def add_schema(self, name: str, encoding: str, data: bytes) -> int:
        number = len(self._schemas) + 1
        self._schemas.append(records.Schema(id=number, name=name, encoding=encoding, data=data))
        self._chunk += _bytes_of(self._schemas[-1])
        return number

    def add_channel(self, topic: str, encoding: str, schema: int, metadata: dict[str, str]) -> int:
        number = len(self._channels) + 1
        self._channels.append(records.Channel(number, topic, encoding, metadata, schema))
        self._chunk += _bytes_of(self._channels[-1])
        return number

    def add_message(self, channel: int, stamp: int, data: bytes) -> None:
        chunk = self._chunk
        self._entries[channel] += (stamp, len(chunk))
        chunk += _MESSAGE.pack(_MESSAGE_CODE, _MESSAGE_FIELDS + len(data), channel, 0, stamp, stamp)
        chunk += data
        if len(chunk) > CHUNK_BYTES:
            self.flush()

    def flush(self) -> bool:
        """End the chunk and hand it to the system, if it has a message. Says whether it had."""
        if not self._entries:
            return False
        data, entries = self._chunk, self._entries
        self._chunk, self._entries = bytearray(), defaultdict(list)
        stamps = [stamp for listed in entries.values() for stamp in listed[::2]]
        first, last, packed = min(stamps), max(stamps), self._compressor.compress(data)
        common: dict[str, Any] = {"message_start_time": first, "message_end_time": last}
        common |= {"compression": "zstd", "uncompressed_size": len(data)}
        chunk = _bytes_of(records.Chunk(data=packed, uncompressed_crc=zlib.crc32(data), **common))
        start, indexes, offsets = self._file.tell(), b"", {}
        for channel, listed in entries.items():
            offsets[channel], size = start + len(chunk) + len(indexes), 8 * len(listed)
            head = (Opcode.MESSAGE_INDEX, struct.calcsize("<HI") + size, channel, size)
            indexes += struct.pack(f"<BQHI{len(listed)}Q", *head, *listed)
            self.counts[channel] += len(listed) // 2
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

    def finish(self) -> None:
        self.flush()
        self._file.write(self._chunk + _bytes_of(records.DataEnd(data_section_crc=0)))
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
        self._file.write(summary + struct.pack("<I", zlib.crc32(summary)) + MCAP0_MAGIC)
