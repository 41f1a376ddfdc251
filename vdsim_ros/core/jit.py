"""Marks the functions of the physics kernel, which numba compiles where it is installed."""

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])
STAGES: list[Callable[..., Any]] = []


def stage(function: F) -> F:
    """Let compiled code call `function`. It stays an ordinary Python function."""
    STAGES.append(function)
    return function
