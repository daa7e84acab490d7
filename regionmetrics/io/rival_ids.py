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
_INDEX_OR_ROWS = (
    "The predictions' ids were taken for row numbers of the references, which have another index. To join on that "
    'index, pass references.rename_axis("id"). Otherwise, pass references.reset_index(drop=True).'
)
_INDEX_OR_ID = (
    "The predictions' index was joined with the references' ids, though it equals their index. If they are that "
    "table's rows, pass references.assign(prediction=predictions) alone."
)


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
        if at < 0:
            continue
        doubt = (
            f"its `{name}` is {brief(own[at])}, but the reference with this id has {brief(other[at])}. Say which "
            f"column names the items, as in columns=id:{name} or columns=id:id."
        )
        given, expected = map(set, rivals)
        ids_count = _is_count(answered.ids) or _is_count(known.ids)
        names_items = len(expected) == len(known) and not any(map(_is_count, rivals))
        if ids_count and names_items and given <= expected:
            raise joined.error(at, f"the ids seem only to count rows: {doubt}")
        # Numbers that differ throughout may be of another split, while texts that do are each side's own uuids.
        is_related = 2 * len(given & expected) >= len(given)
        if (ids_count and (is_related or (own[at] + other[at]).isdecimal())) or (names_items and is_related):
            return [str(joined.error(at, doubt))]
    return []


def by_index(answered: Batch, known: Batch, predictions: Any, references: Any) -> tuple[Batch, list[str]]:
    """Return references with their DataFrame's index as ids, where the predictions mean that and not row numbers."""
    is_frame = hasattr(references, "reset_index") and hasattr(references, "columns")
    if not is_frame or len(references) != len(known):
        return known, []
    is_series = hasattr(predictions, "reset_index") and predictions.ndim == 1
    if not all(known.derived_ids):
        is_open = is_series and predictions.index.equals(references.index) and answered.ids != known.ids
        return known, [_INDEX_OR_ID] if is_open else []
    labels, ids = _names(references.index), list(dict.fromkeys(answered.ids))
    by_label = {label: position for position, label in enumerate(labels)}
    by_number = {str(position): position for position in range(len(labels))}
    if len(by_label) < len(labels) or all(by_label.get(key) == by_number.get(key) for key in ids):
        return known, []
    are_labels = by_label.keys() >= set(ids)
    if by_number.keys() >= set(ids):
        is_index, is_open = is_series and ids == labels, is_series or are_labels
    else:
        is_index, is_open = are_labels or (is_series and by_label.keys() <= set(ids)), True
    if is_index:
        return replace(known, ids=labels, derived_ids=[False] * len(known)), []
    return known, [_INDEX_OR_ROWS] if is_open and not by_label.keys().isdisjoint(ids) else []


def _names(cells: Iterable[Any]) -> list[str]:
    return [as_id(cell) if isinstance(cell, (str, Real)) else "" for cell in cells]


def _is_count(names: Sequence[str]) -> bool:
    """Whether names are 0, 1, 2 and so on, or that from 1."""
    first = int(names[0] == "1") if names else 0
    return all(name == str(number) for number, name in enumerate(names, first))
