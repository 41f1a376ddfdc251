"""Random streams, each derived from the run's seed and its owner's name and from nothing else."""

import hashlib
import math

from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record

# L'Ecuyer's combined generator (CACM 31(6), 1988). It fits in 64-bit integers, so compiled and
# interpreted code draw the same numbers, and its whole state goes into a snapshot.
_MODULUS_A, _MODULUS_B = 2147483563, 2147483399


def derive_seed(seed: int, owner: str) -> int:
    """A 64-bit seed for `random.Random`, numpy or `stream`."""
    return int.from_bytes(hashlib.sha256(f"{seed}/{owner}".encode()).digest()[:8], "little")


class Stream(Record):
    a: int
    b: int


def stream(seed: int, owner: str) -> Stream:
    high, low = divmod(derive_seed(seed, owner), 2**32)
    return Stream(a=1 + high % (_MODULUS_A - 1), b=1 + low % (_MODULUS_B - 1))


@jittable
def uniform(source: Stream) -> float:
    """Strictly between 0 and 1."""
    source.a = 40014 * source.a % _MODULUS_A
    source.b = 40692 * source.b % _MODULUS_B
    return ((source.a - source.b) % (_MODULUS_A - 1) + 1) / _MODULUS_A


@jittable
def normal(source: Stream) -> float:
    """Zero mean and unit variance, by Box and Muller."""
    radius = math.sqrt(-2.0 * math.log(uniform(source)))
    return radius * math.cos(math.tau * uniform(source))
