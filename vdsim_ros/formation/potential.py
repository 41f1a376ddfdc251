"""Khatib's repulsive potential, U = (1/d - 1/reach)² / 2 at a distance d within `reach`."""

from collections.abc import Iterable

Disc = tuple[complex, float]
"""Centre and radius."""


def repulsion(point: complex, discs: Iterable[Disc], reach: float) -> complex:
    """Minus the gradient of the discs' summed potential. It stays finite at and inside an edge."""
    force = 0j
    for centre, radius in discs:
        away = point - centre
        span = abs(away)
        if 0 < span < radius + reach:
            gap = max(span - radius, 1e-3 * reach)
            force += (1 / gap - 1 / reach) / gap**2 * away / span
    return force
