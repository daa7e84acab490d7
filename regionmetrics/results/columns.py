"""Columns of values, one for each item. Numbers stay in an array, so that a million items stay small."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain, count
from typing import Any, TypeVar

import numpy as np

from regionmetrics.geometry.arrays import Bools, Floats, Ints

Column = Sequence[Any]
H = TypeVar("H", bound=Hashable)

_CHUNK = 20_000


class ArrayColumn(Sequence[Any]):
    """An (N,) or (N, K) array that reads as plain numbers or lists of them, and as None where it holds NaN."""

    def __init__(self, array: Floats) -> None:
        self.array = array

    @property
    def absent(self) -> Bools:
        """Which items have no value."""
        absent: Bools = np.isnan(self.array if self.array.ndim == 1 else self.array[:, 0])
        return absent

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, index: int | slice) -> Any:
        if not isinstance(index, slice):
            return None if np.isnan(self.array[index]).any() else self.array[index].tolist()
        part = ArrayColumn(self.array[index])
        values: list[Any] = part.array.tolist()
        for position in np.flatnonzero(part.absent).tolist():
            values[position] = None
        return values

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self[start : start + _CHUNK] for start in range(0, len(self), _CHUNK))


def as_numbers(column: Column, width: int | None = None) -> Floats:
    """Return a column of numbers, or of lists of `width` numbers, as an array with NaN for None."""
    if isinstance(column, ArrayColumn):
        return column.array
    if width is None:
        return np.array(column, np.float64)
    blank = [np.nan] * width
    return np.array([blank if value is None else value for value in column], np.float64).reshape(-1, width)


def absent(column: Column) -> Bools:
    """Return which items of a column have no value."""
    if isinstance(column, ArrayColumn):
        return column.absent
    return np.array([value is None for value in column], bool)


def take(column: Column, positions: Ints) -> Column:
    """Return the values at these positions."""
    if isinstance(column, ArrayColumn):
        return ArrayColumn(column.array[positions])
    return list(map(column.__getitem__, positions.tolist()))


def concatenate(columns: Sequence[Column]) -> Column:
    """Return several columns end to end."""
    arrays = [column.array for column in columns if isinstance(column, ArrayColumn)]
    if arrays and len(arrays) == len(columns):
        return ArrayColumn(np.concatenate(arrays))
    return list(chain.from_iterable(columns))


def coded(column: Sequence[H]) -> tuple[list[H], Ints]:
    """Return a column's distinct values in the order they first occur, and each item's index among them."""
    codes: defaultdict[H, int] = defaultdict(count().__next__)
    indices = np.fromiter(map(codes.__getitem__, column), np.int64, len(column))
    return list(codes), indices
