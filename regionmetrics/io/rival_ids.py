"""Notice that the ids on which a run is joined may only count rows, while something else names its items."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

from regionmetrics.core.batch import Batch
from regionmetrics.core.cells import as_id
from regionmetrics.errors import brief
from regionmetrics.io.column_names import counts_rows, id_columns

# What starts the name of a detail that holds a rival, until the sides are joined.
_OF_RUN, _OF_REFERENCES = "(id of the run) ", "(id of the references) "


def rival_columns(columns: Iterable[str], *, is_references: bool) -> dict[str, str]:
    """Return the detail that carries each column that is named like an id, but is not the `id`."""
    start = _OF_REFERENCES if is_references else _OF_RUN
    return {name: start + name for name in id_columns(columns) if name != "id" and not counts_rows(name)}


def without_rivals(batch: Batch) -> Batch:
    """Return a batch without those details."""
    details = {name: own for name, own in batch.details.items() if not name.startswith((_OF_RUN, _OF_REFERENCES))}
    return batch if len(details) == len(batch.details) else replace(batch, details=details)


def check_rivals(answered: Batch, known: Batch, joined: Batch) -> list[str]:
    """Refuse ids that count rows if a column of both sides pairs the rows differently, and warn of any other ids."""
    names = [name.removeprefix(_OF_RUN) for name in joined.details if name.startswith(_OF_RUN)]
    for name in (name for name in names if _OF_REFERENCES + name in joined.details):
        own, other = (_names(joined.details[start + name]) for start in (_OF_RUN, _OF_REFERENCES))
        rivals = _names(answered.details.get(_OF_RUN + name, ())), _names(known.details.get(_OF_REFERENCES + name, ()))
        at = next((at for at, pair in enumerate(zip(own, other, strict=True)) if all(pair) and len(set(pair)) > 1), -1)
        if at < 0 or len(set(rivals[1])) < len(known):
            continue
        doubt = (
            f"its `{name}` is {brief(own[at])}, but the reference with this id has {brief(other[at])}. Say which "
            f"column names the items, as in columns=id:{name} or columns=id:id."
        )
        sides = zip((answered, known), rivals, strict=True)
        ids_count = any(_is_count(side.ids) and not _is_count(own) for side, own in sides)
        rivals_count, shared = any(map(_is_count, rivals)), set(rivals[0]) & set(rivals[1])
        if ids_count and not rivals_count and shared == set(rivals[0]):
            raise joined.error(at, f"the ids seem only to count rows: {doubt}")
        if ids_count or (not rivals_count and 2 * len(shared) >= len(set(rivals[0]))):
            return [str(joined.error(at, doubt))]
    return []


def by_index(answered: Batch, known: Batch, predictions: Any, references: Any) -> tuple[Batch, list[str]]:
    """Return references with their DataFrame's index as ids, where the predictions mean that and not row numbers."""
    is_frame = hasattr(references, "reset_index") and hasattr(references, "columns")
    if not is_frame or not all(known.derived_ids) or len(references) != len(known):
        return known, []
    labels, ids = _names(references.index), list(dict.fromkeys(answered.ids))
    by_label = {label: position for position, label in enumerate(labels)}
    by_number = {str(position): position for position in range(len(labels))}
    if len(by_label) < len(labels) or all(by_label.get(key) == by_number.get(key) for key in ids):
        return known, []
    is_series, are_labels = hasattr(predictions, "reset_index") and predictions.ndim == 1, by_label.keys() >= set(ids)
    if by_number.keys() >= set(ids):
        is_index, is_open = is_series and ids == labels, is_series or are_labels
    else:
        is_index, is_open = are_labels or (is_series and by_label.keys() <= set(ids)), True
    if is_index:
        return replace(known, ids=labels, derived_ids=[False] * len(known)), []
    doubt = (
        "The predictions' ids were taken for row numbers of the references, which have another index. To join on that "
        'index, pass references.rename_axis("id"). Otherwise, pass references.reset_index(drop=True).'
    )
    return known, [doubt] if is_open and not by_label.keys().isdisjoint(ids) else []


def _names(cells: Iterable[Any]) -> list[str]:
    return [as_id(cell) if isinstance(cell, (str, Real)) else "" for cell in cells]


def _is_count(names: Sequence[str]) -> bool:
    """Whether names are 0, 1, 2 and so on, or that from 1."""
    first = int(names[0] == "1") if names else 0
    return all(name == str(number) for number, name in enumerate(names, first))
