"""A CAN frame, as protocols and ports pass it to each other."""

from typing import NamedTuple


class CanFrame(NamedTuple):
    can_id: int
    data: bytes
    extended: bool = False
    fd: bool = False

    def __str__(self) -> str:
        """As can-utils write it, such as 123#00FF."""
        number = f"{self.can_id:08X}" if self.extended else f"{self.can_id:03X}"
        return f"{number}{'##0' if self.fd else '#'}{self.data.hex().upper()}"

    def seconds_on_bus(self, bitrate: int, data_bitrate: int | None) -> float:
        """With the most stuff bits that it can have.

        For CAN FD it is an estimate: 30 bits more, and all but the id at the data rate.
        """
        overhead, data = 80 if self.extended else 55, 10 * len(self.data)
        if not self.fd:
            return (overhead + data) / bitrate
        return (overhead - 20) / bitrate + (data + 50) / (data_bitrate or bitrate)
