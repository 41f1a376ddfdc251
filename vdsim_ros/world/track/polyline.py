"""Lines on the ground as arrays of complex numbers, east + i north. A closed one repeats its start."""

import numpy as np


def distances(line: np.ndarray) -> np.ndarray:
    """The distance along the line to each of its points."""
    return np.r_[0.0, np.cumsum(np.abs(np.diff(line)))]


def without_repeats(line: np.ndarray) -> np.ndarray:
    """The indices of the points that differ from the one before."""
    return np.flatnonzero(np.r_[True, np.abs(np.diff(line)) > 1e-6])


def spaced(line: np.ndarray, step: float) -> np.ndarray:
    """The indices of both ends, and of points at least `step` apart, so that a standstill is one."""
    points, kept = line.tolist(), [0]
    for index, point in enumerate(points):
        if abs(point - points[kept[-1]]) >= step:
            kept.append(index)
    return np.array(
        [*kept[: -1 if abs(points[-1] - points[kept[-1]]) < step else None], len(line) - 1]
    )


def is_loop(line: np.ndarray, width: float = 0.0) -> bool:
    """Whether a line without repeats ends at its start, but for a gap or an overlap.

    That may be two of its longest steps. Where the ends line up, it may also be a fiftieth of the
    length, or twice the `width` of a track. It is never over a tenth of the length.
    """
    along, gap = distances(line), abs(line[0] - line[-1])
    if len(line) <= 3 or gap > 0.1 * along[-1]:
        return False
    if gap <= 2 * np.diff(along).max():
        return True
    leaving = np.interp(gap, along, line) - line[0]
    arriving = line[-1] - np.interp(along[-1] - gap, along, line)
    aside = abs(((line[0] - line[-1]) * np.exp(-1j * np.angle(leaving + arriving))).imag)
    lined_up = abs(np.angle(leaving * np.conj(arriving))) < 1 and aside <= max(gap, width) / 2
    return bool(lined_up and gap <= max(0.02 * along[-1], 2 * width))


def before_overlap(line: np.ndarray) -> int:
    """How many points to keep of a loop that may run on a little past its start."""
    heading, count = np.conj(line[1] - line[0]), len(line)
    reach = max(2 * np.abs(np.diff(line)).max(), 1.01 * abs(line[-1] - line[0]))
    while count > 4 and 1e-6 < abs(offset := line[count - 1] - line[0]) < reach:
        step = line[count - 1] - line[count - 2]
        if abs(np.angle(offset * heading)) > 0.5 or abs(np.angle(step * heading)) > 0.5:
            break
        count -= 1
    return count


def tangents(line: np.ndarray, closed: bool) -> np.ndarray:
    """The unit direction at each point, halfway between those of the two chords that meet there."""
    chords = np.diff(line) / np.abs(np.diff(line))
    before = np.r_[chords[-1] if closed else chords[0], chords]
    after = np.r_[chords, chords[0] if closed else chords[-1]]
    between = np.where(np.abs(before + after) > 1e-9, before + after, after)
    return between / np.abs(between)


def pose_at(line: np.ndarray, distance: float, closed: bool) -> tuple[complex, complex]:
    """The place and the unit direction. An open line goes straight on past its ends."""
    along = distances(line)
    distance = distance % along[-1] if closed else distance
    index = int(np.searchsorted(along[1:-1], distance, side="right"))
    direction = (line[index + 1] - line[index]) / (along[index + 1] - along[index])
    return complex(line[index] + (distance - along[index]) * direction), complex(direction)


def smoothed(line: np.ndarray, closed: bool, span: float) -> np.ndarray:
    """Evenly spaced points, with kinks shorter than about `span` metres taken out.

    Twice the Gaussian mean less its own mean (Tukey's twicing) leaves the radius of a bend alone.
    """
    along = distances(line)
    count = int(np.clip(round(2 * along[-1] / span), 16, 100_000))
    points = np.interp(np.linspace(0, along[-1], count + 1), along, line)
    weights = np.exp(-0.5 * (np.arange(-6, 7) / 2) ** 2)

    def mean(values: np.ndarray) -> np.ndarray:
        if closed:
            padded = np.r_[values[-7:-1], values, values[1:7]]
        else:
            padded = np.r_[
                2 * values[0] - values[6:0:-1], values, 2 * values[-1] - values[-2:-8:-1]
            ]
        return np.convolve(padded, weights / weights.sum(), "valid")

    once = mean(points)
    return 2 * once - mean(once)
