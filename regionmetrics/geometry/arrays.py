"""Turn what callers pass into numpy arrays."""

from __future__ import annotations

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regionmetrics.errors import InputError, brief

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Names = NDArray[np.object_]
Bools = NDArray[np.bool_]


def as_array(values: object, what: str) -> NDArray[Any]:
    """Return `values` as a numeric array of its own type, without a copy where possible."""
    try:
        if hasattr(values, "detach"):  # numpy refuses a tensor that has gradients or is bfloat16
            tensor = values.detach().cpu()
            values = tensor.float() if "bfloat16" in str(tensor.dtype) else tensor
        array = np.asarray(values)
        if array.dtype.kind == "O":
            array = np.array(array.tolist(), dtype=np.float64)
    except (TypeError, ValueError, OverflowError, RuntimeError) as error:
        raise InputError(f"{what} must be numbers in rows of one length, not {brief(values)}.") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{what} must be numbers, not {brief(values)}.")
    return array


def as_floats(values: object, what: str) -> Floats:
    """Return `values` as float64, refusing NaN and infinity."""
    array = as_array(values, what).astype(np.float64, copy=False)
    if not np.isfinite(array).all():
        raise InputError(f"{what} must be finite, but there is a NaN, None or infinity in {brief(values)}.")
    return array


def ratio(numerator: NDArray[Any], denominator: NDArray[Any], empty: float = 0.0) -> Floats:
    """Divide, giving `empty` where the denominator is zero."""
    out = np.full(np.broadcast(numerator, denominator).shape, empty)
    np.divide(numerator, denominator, out=out, where=denominator != 0)
    return out


def any_in_row(flags: Bools) -> Bools:
    """Return `flags.any(axis=1)`, which is several times slower where the rows are as short as a box."""
    found: Bools = reduce(np.logical_or, flags.T)
    return found
