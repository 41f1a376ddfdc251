"""A feed is one of the plant's topics, with the function that makes its value when someone listens."""

from collections.abc import Callable
from typing import Any, NamedTuple

from vdsim_ros.core.topics import Topic


class Feed(NamedTuple):
    """`make(now)` may return None for nothing, or a list for several. `period` is in ticks."""

    topic: Topic
    make: Callable[[int], Any]
    period: int = 1


def when_changed(make: Callable[[int], Any], key: Callable[[], Any]) -> Callable[[int], Any]:
    """For a latched topic: a value the first time, and whenever `key()` changes."""
    last: Any = object()

    def changed(now: int) -> Any:
        nonlocal last
        if (current := key()) != last:
            last = current
            return make(now)
        return None

    return changed
