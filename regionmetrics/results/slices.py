"""Group a result's items by another column than their own group."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from regionmetrics.errors import InputError, brief
from regionmetrics.geometry.arrays import Ints
from regionmetrics.limits import MAX_GROUPS
from regionmetrics.results.columns import Column
from regionmetrics.results.figures import Strata
from regionmetrics.results.items import Items
from regionmetrics.results.sizes import SIZES, size_names

KEPT_PREFIX = "kept_"  # starts a kept column whose name an item already has
BLANK = "(none)"
VARYING = "differs_by_sample"  # the field that names the kept columns in which an item's samples differ


def slices(items: Items, column: str, ranks: Ints, options: Mapping[str, Any]) -> dict[str | None, Strata]:
    """Return a stratum for each value of a column, of the items at `ranks`."""
    values, members = _column(items, column, options), defaultdict(list)
    for rank in np.sort(ranks).tolist():
        value = values[items.order[rank]]
        for name in dict.fromkeys(map(_name, value or [None])) if isinstance(value, (list, tuple)) else [_name(value)]:
            members[name].append(rank)
    if len(members) > MAX_GROUPS:
        raise InputError(f"`{column}` has more values than the limit of {MAX_GROUPS:,} groups. Sort them into bins.")
    return {name: [np.array(members[name], np.int64)] for name in sorted(members, key=natural_order)}


def field_behind(items: Items, column: str) -> str | None:
    """Return the field that a column's name stands for. One that the caller kept comes first."""
    by_name = {name.lower(): name for name in items.fields}
    return by_name.get(f"{KEPT_PREFIX}{column}".lower()) or by_name.get(column.lower())


def are_blanks_hits(items: Items, column: str) -> bool:
    """Whether a column is the kind of miss, and not one of the caller's that has the same name."""
    if field_behind(items, column) != "kind":
        return False
    pairs = zip(items.fields["kind"], items.fields["reason"], strict=True)
    return all((kind is None) == (reason == "correct") for kind, reason in pairs)


def _column(items: Items, column: str, options: Mapping[str, Any]) -> Column:
    if name := field_behind(items, column):
        # The item shows its worst sample, so the groups would be chosen by score.
        for key, varying in zip(items.fields["id"], items.fields.get(VARYING, ()), strict=False):
            if name in (varying or ()):
                raise InputError(
                    f"`{column}` differs between the samples of item {key}, so the item is in no one group. Score the "
                    "samples of each value as a run of their own."
                )
        return items.fields[name]
    if column.lower() == "size":
        return size_names(items, options.get("reference_format", "xyxy"))
    if column.lower() == "kind":
        raise InputError("Only boxes and masks have a `kind`, and not in results of version 0.1.0. Use `reason`.")
    if column in items.stats:
        raise InputError(f"`{column}` is a statistic, which makes no groups. Use `reason`, or bin it in to_pandas().")
    if paths := [name for name in items.fields if name.endswith(f".{column.lower()}")]:
        raise InputError(f"The items have no {brief(column)}. Give the whole path, as in {brief(paths[0])}.")
    raise InputError(
        f"The items have no {brief(column)}, only {', '.join(items.fields)}. To keep a column of your files, score "
        f"with keep={column}."
    )


def _name(value: Any) -> str:
    if value is None or value == "":
        return BLANK
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, sort_keys=True) if isinstance(value, (dict, list)) else str(value)


def natural_order(name: str) -> tuple[object, ...]:
    """Put 2 before 10, small before large, and blanks last."""
    number = float(name) if re.fullmatch(r"-?\d{1,15}(?:\.\d+)?", name) else np.inf
    size = SIZES.index(name) if name in SIZES else len(SIZES)
    return name == BLANK, number, size, re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.lower()), name
