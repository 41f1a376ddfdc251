"""Marks the functions of the physics kernel, which numba compiles where it is installed."""

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])
JITTABLE: list[Callable[..., Any]] = []


def jittable(function: F) -> F:
    """Let compiled code call `function`. It stays an ordinary Python function."""
    JITTABLE.append(function)
    return function
