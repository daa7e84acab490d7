"""Line up predictions with references for the functions that compare texts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from regionmetrics.errors import InputError


def paired(predictions: Any, references: Any) -> tuple[list[Any], list[Any]]:
    """Return two lists of one length, from two values, two sequences, or two mappings with the same keys."""
    if isinstance(predictions, Mapping) or isinstance(references, Mapping):
        if not (
            isinstance(predictions, Mapping)
            and isinstance(references, Mapping)
            and predictions.keys() == references.keys()
        ):
            raise InputError("Give two sequences, or two mappings with the same keys.")
        return list(predictions.values()), [references[key] for key in predictions]
    first, second = (
        list(side) if isinstance(side, Iterable) and not isinstance(side, str) else [side]
        for side in (predictions, references)
    )
    if len(first) != len(second):
        raise InputError(f"There are {len(first)} predictions for {len(second)} references.")
    return first, second
