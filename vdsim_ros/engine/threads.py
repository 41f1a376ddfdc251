"""Share a range of cars among threads. Kernels release the GIL, so the threads use several cores."""

import functools
import itertools
import os
import threading
from collections.abc import Callable
from queue import SimpleQueue

MAX_THREADS = 256
_BLOCKS_PER_THREAD = 6  # so that a thread which is held up leaves its share to the others


def usable_cores() -> int:
    """The cores on which this process may run."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def _helper(thread: int) -> SimpleQueue[Callable[[int], None]]:
    """The jobs of a thread that stays. An executor's futures would cost 5 % of a step of 512 cars."""
    jobs: SimpleQueue[Callable[[int], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            jobs.get()(thread)

    threading.Thread(target=serve, name=f"vdsim_{thread}", daemon=True).start()
    return jobs


if hasattr(os, "register_at_fork"):  # a forked child has none of its parent's threads
    os.register_at_fork(after_in_child=_helper.cache_clear)


@functools.lru_cache(maxsize=64)
def _blocks(count: int, threads: int) -> list[tuple[int, int]]:
    """Each thread's first block is half of its share. They shrink, so that all threads end together."""
    shares = [0.5**turn for turn in range(1, _BLOCKS_PER_THREAD)]
    sizes = [share / threads for share in [*shares, shares[-1]] for _ in range(threads)]
    edges = [round(count * done) for done in itertools.accumulate(sizes, initial=0.0)]
    return [(first, last) for first, last in itertools.pairwise(edges) if first < last]


def spread(work: Callable[[int, int, int], None], count: int, threads: int) -> None:
    """Call `work(first, last, thread)` on blocks that cover `range(count)`, and wait for them all.

    An exception, or Ctrl-C, is raised once every block has been tried.
    """
    blocks, failures = iter(_blocks(count, threads)), []
    busy = [threading.Lock() for _ in range(threads)]

    def take_blocks(thread: int) -> None:
        with busy[thread]:
            for first, last in blocks:
                try:
                    work(first, last, thread)
                except BaseException as failure:
                    failures.append(failure)

    try:
        for thread in range(1, threads):
            _helper(thread).put(take_blocks)
        take_blocks(0)
    finally:
        list(blocks)  # a helper that wakes after this finds nothing to do
        for lock in busy[1:]:
            with lock:
                pass
    if failures:
        raise failures[0]
