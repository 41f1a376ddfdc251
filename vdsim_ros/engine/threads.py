"""Share a range of cars among threads. Kernels release the GIL, so the threads use several cores."""

import functools
import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

MAX_THREADS = 256
_BLOCKS_PER_THREAD = 6  # so that a thread which is held up leaves its share to the others


def usable_cores() -> int:
    """The cores on which this process may run."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS, "vdsim")


if hasattr(os, "register_at_fork"):  # a forked child has none of its parent's threads
    os.register_at_fork(after_in_child=_pool.cache_clear)


@functools.lru_cache(maxsize=64)
def _blocks(count: int, threads: int) -> list[tuple[int, int]]:
    """Each thread's first block is half of its share. They shrink, so that all threads end together."""
    shares = [0.5**turn for turn in range(1, _BLOCKS_PER_THREAD)]
    sizes = [share / threads for share in [*shares, shares[-1]] for _ in range(threads)]
    edges = [round(count * done) for done in itertools.accumulate(sizes, initial=0.0)]
    return [(first, last) for first, last in itertools.pairwise(edges) if first < last]


def spread(work: Callable[[int, int, int], None], count: int, threads: int) -> None:
    """Call `work(first, last, thread)` on blocks that cover `range(count)`, and wait for them all."""
    blocks = iter(_blocks(count, threads))

    def take_blocks(thread: int) -> None:
        for first, last in blocks:
            work(first, last, thread)

    helpers = [_pool().submit(take_blocks, thread) for thread in range(1, threads)]
    try:
        take_blocks(0)
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
