"""Deliberate damage to one direction of a link."""

import random

from vdsim_ros.link.emulator.faults import flip_a_bit
from vdsim_ros.link.protocols.vdsim.frames import LONGEST


class Noise:
    """Drops everything while `cut`, and flips one bit in a fraction `corrupt` of the frames."""

    def __init__(self, rng: random.Random) -> None:
        self.cut = False
        self.corrupt = 0.0
        self._rng = rng
        self._partial = b""

    def apply(self, data: bytes) -> bytes:
        """While corrupting, an unfinished frame is held back, so chunking changes nothing."""
        if self._partial:
            data, self._partial = self._partial + data, b""
        if self.cut:
            return b""
        if not self.corrupt:
            return data
        *pieces, partial = data.split(b"\0")
        if len(partial) <= LONGEST:
            self._partial, partial = partial, b""
        return b"\0".join([*map(self._damage, pieces), partial])

    def _damage(self, piece: bytes) -> bytes:
        if not piece or self._rng.random() >= self.corrupt:
            return piece
        return flip_a_bit(piece, self._rng)
