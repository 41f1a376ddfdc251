"""Feeds of latched topics, which publish only when something has changed."""

from collections.abc import Callable
from typing import Any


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
