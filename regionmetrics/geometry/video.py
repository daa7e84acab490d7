"""Which frames of a video a model is shown."""

from __future__ import annotations

from numbers import Integral

from regionmetrics.errors import InputError


def uniform_frames(total: int, count: int) -> list[int]:
    """Return the indices of `count` of `total` frames: the centres of equal segments, as VideoRefer-7B samples.

    Indices count from 0, and halves round up.

    Args:
        total: How many frames the video has.
        count: How many to take. If the video has fewer, indices repeat.

    >>> uniform_frames(100, 4)
    [12, 37, 62, 87]
    """
    if not all(isinstance(number, Integral) and number > 0 for number in (total, count)):
        raise InputError(f"total and count must be positive integers, not {total!r} and {count!r}.")
    return [int(((2 * index + 1) * (total - 1) + count) // (2 * count)) for index in range(count)]
