"""Join predictions with references: by id, by row number, or by a position that their content confirms."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from regionmetrics.core.batch import Batch
from regionmetrics.core.rows import Absent, Row
from regionmetrics.errors import InputError, LayoutError, brief, counted
from regionmetrics.geometry.arrays import Bools
from regionmetrics.io.agreement import alphabetical_order, check_same_items, differing, is_rounded, unconfirmed_order
from regionmetrics.io.pairing import pair_by_position
from regionmetrics.results import columns
from regionmetrics.results.columns import Column


def positions_by_id(batch: Batch) -> dict[str, int]:
    """Return where each id is, refusing one that is blank or occurs twice."""
    positions = dict(zip(batch.ids, range(len(batch)), strict=True))
    if "" in positions:
        source = batch.sources[batch.ids.index("")]
        raise LayoutError(f"{source} has a row with no `id` and no `reference`.", lacking=("id", "reference"))
    if len(positions) < len(batch):
        first: dict[str, int] = {}
        repeat = next(position for position, key in enumerate(batch.ids) if first.setdefault(key, position) != position)
        source = batch.sources[first[batch.ids[repeat]]]
        raise batch.error(
            repeat,
            f"this id is a duplicate, first seen in {source}. Give each item once, and only one run's files. If "
            "predictions with one id are samples of one item, set samples=mean, vote or pass@K."
            + " If the ids restart in each file, give the rows a `group`."
            * (source != batch.sources[repeat]),
        )
    return positions


def by_id(rows: Sequence[Row]) -> dict[str, Row]:
    """Index rows, refusing an id that is blank or occurs twice."""
    return {key: rows[position] for key, position in positions_by_id(Batch.of(rows)).items()}


def join(
    predictions: Batch, references: Batch | None, *, missing: str, needs_reference: bool
) -> tuple[Batch, list[str]]:
    """Return one item for each prediction, then one for each reference that has none, and warnings."""
    if references:
        run, strays, warnings = _with_references(predictions, references, is_partial=missing == "skip")
    else:
        positions_by_id(predictions)
        run, strays, warnings = predictions, [], []
    unanswered = np.array([given is Absent.PREDICTION for given in run.predictions])
    unknown = columns.absent(run.references) & needs_reference
    if unknown.all():
        problem = f"{run.sources[0]} has no `reference`, and no references with one were given."
        raise LayoutError(problem, lacking=("reference",))
    if unanswered.all() and missing != "wrong":
        raise LayoutError(f"{predictions.sources[0]} has no `prediction` for any of its {len(run)} references.")
    if missing == "skip":
        unknown[strays] = True  # even those that carry a truth of their own
        run, skipped = _on_both_sides(run, unanswered, unknown)
        return run, warnings + skipped
    if unanswered.any() and missing == "error":
        raise InputError(
            f"{predictions.sources[0]} has no prediction for {unanswered.sum()} of {len(run)} references (first: "
            f"{run.ids[int(unanswered.argmax())]}). Check that the run is complete and the references are of its "
            "release. For a partial run, pass missing=skip to score what there is, or missing=wrong to count the "
            "rest as misses."
        )
    if unknown.any():
        raise run.error(
            int(unknown.argmax()),
            "there is no reference. Add it, pass the annotations as references, or leave it out with missing=skip.",
        )
    return run, warnings


def _on_both_sides(run: Batch, unanswered: Bools, unknown: Bools) -> tuple[Batch, list[str]]:
    kept = np.flatnonzero(~unanswered & ~unknown)
    if not len(kept):
        raise InputError(f"No item of {run.sources[0]} has both a prediction and a reference.")
    warnings = []
    for skipped, own, other in ((unanswered, "reference", "prediction"), (unknown, "prediction", "reference")):
        if count := int(skipped.sum()):
            which = counted(count, f"{own} has no {other} and was", f"{own}s have no {other} and were")
            warnings.append(
                f"{which} skipped (first: {run.ids[int(skipped.argmax())]}), so the score is of the other "
                f"{counted(len(kept), 'item')} only."
            )
    return run.take(kept), warnings


def gather(rows: Sequence[Row]) -> list[Row]:
    """Put together the rows that different files have for one id."""
    by_source = defaultdict(list)
    for row in rows:
        by_source[row.source].append(row)
    parts = list(map(Batch.of, by_source.values()))
    for part in parts:
        positions_by_id(part)
    return reduce(_outer_join, parts).rows if parts else []


def _with_references(predictions: Batch, references: Batch, *, is_partial: bool) -> tuple[Batch, list[int], list[str]]:
    """Return the items of both sides, the positions of the predictions that match no reference, and warnings."""
    known, warnings = positions_by_id(references), []
    references_lack_ids = all(references.derived_ids)
    by_position = not any(predictions.ids) or (all(predictions.derived_ids) and not references_lack_ids)
    if by_position:
        pair_by_position(predictions.rows, references.rows)
        predictions = Batch.of(predictions.rows)
        warnings += unconfirmed_order(predictions, references)
    elif references_lack_ids:
        warnings += [] if all(predictions.derived_ids) else alphabetical_order(references)
        predictions = _counted_from_zero(predictions, references)
    positions_by_id(predictions)
    matched = replace(predictions, derived_ids=[False] * len(predictions)) if by_position else predictions
    if strays := [position for position, key in enumerate(predictions.ids) if key not in known]:
        if not is_partial or len(strays) == len(predictions):
            raise predictions.error(
                strays[0],
                f"predictions that match no reference: {len(strays)} of {len(predictions)}, this one first. The "
                f"references' first id is {0 if references_lack_ids else references.ids[0]}; check that both are of "
                "one release. missing=skip scores the items that both sides have.",
            )
        matched = predictions.take([position for position, key in enumerate(predictions.ids) if key in known])
    warnings += check_same_items(matched, references.take([known[key] for key in matched.ids]), references)
    return _outer_join(predictions, references), strays, warnings


def _counted_from_zero(predictions: Batch, references: Batch) -> Batch:
    """Give predictions that count references without ids the ids that those got from their content."""
    numbered = positions_by_id(predictions)
    if "1" in numbered and "0" not in numbered:
        raise predictions.error(
            numbered["1"], "these references have no ids, so predictions count them from 0, but 0 is absent."
        )
    by_number = {str(position): key for position, key in enumerate(references.ids)}
    return replace(predictions, ids=[by_number.get(key, key) for key in predictions.ids])


def _outer_join(first: Batch, second: Batch) -> Batch:
    """Return the items of `first`, with what `second` adds to them, and then the rest of `second`."""
    known, own = positions_by_id(second), set(first.ids)
    blank = len(second)  # an item that `second` lacks meets a blank row
    padded = second if own <= known.keys() else Batch.concatenate([second, Batch.of([Row()])])
    merged = _merged(first, padded.take([known.get(key, blank) for key in first.ids]))
    rest = [position for key, position in known.items() if key not in own]
    return Batch.concatenate([merged, second.take(rest)]) if rest else merged


def _merged(first: Batch, second: Batch) -> Batch:
    """Return what two batches say about the same items. Their truths must agree."""
    truths = {
        "reference": (first.references, second.references),
        "width": (first.widths, second.widths),
        "height": (first.heights, second.heights),
    }
    for name, (own, other) in truths.items():
        unequal = [] if columns.absent(own).all() else differing(own, other)
        if conflicts := [at for at in unequal if not is_rounded(own[at], other[at])]:
            at = conflicts[0]
            raise first.error(
                at,
                f"its {name} is {brief(own[at])}, but {second.sources[at]} has {brief(other[at])}. They may be of "
                "different releases.",
            )
    nothing = [None] * len(first)
    return replace(
        first,
        references=_first_of(second.references, first.references),
        widths=_first_of(first.widths, second.widths),
        heights=_first_of(first.heights, second.heights),
        questions=_first_of(first.questions, second.questions),
        options=[own or other for own, other in zip(first.options, second.options, strict=True)],
        groups=_first_of(second.groups, first.groups),
        images=_first_of(second.images, first.images),
        clusters=_first_of(second.clusters, first.clusters),
        details={
            name: _first_of(first.details.get(name, nothing), second.details.get(name, nothing))
            for name in {**second.details, **first.details}
        },
    )


def _first_of(preferred: Column, fallback: Column) -> Column:
    absent = columns.absent(preferred)
    if np.all(absent == absent[0]):
        return fallback if absent[0] else preferred
    return [other if own is None else own for own, other in zip(preferred, fallback, strict=True)]
