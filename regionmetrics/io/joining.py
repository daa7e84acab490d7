"""Join predictions with references by identity. Position is used only where the content confirms it."""

from __future__ import annotations

import hashlib
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from regionmetrics.errors import InputError, brief
from regionmetrics.scorers.base import Scorer
from regionmetrics.scorers.rows import DERIVED, Absent, Row


class DerivedIds:
    """Names rows that have no id by their content, and by their occurrence where it repeats."""

    def __init__(self) -> None:
        self._seen: dict[str, int] = {}

    def __call__(self, content: object) -> str:
        key = DERIVED + hashlib.blake2b(ascii(content).encode(), digest_size=8).hexdigest()
        return self.numbered(key)

    def numbered(self, key: str) -> str:
        """Return the id of the next row with this content."""
        count = self._seen[key] = self._seen.get(key, 0) + 1
        return key if count == 1 else f"{key}#{count}"


def by_id(rows: Iterable[Row]) -> dict[str, Row]:
    """Index rows, refusing an id that occurs twice."""
    found: dict[str, Row] = {}
    for row in rows:
        if not row.id:
            raise InputError(f"{row.source} has a row with no `id` and no `reference`. Add them, or pass references.")
        if found.setdefault(row.id, row) is not row:
            raise row.error(
                f"this id is a duplicate, first seen in {found[row.id].source}. Give each item once, and only one "
                "run's files."
            )
    return found


def check_same_question(row: Row, other: Row) -> None:
    """Refuse rows whose questions differ by more than an added instruction or list of options."""
    asked, expected = ((side.question or "").strip().casefold() for side in (row, other))
    for one, two in ((asked, expected), (expected, asked)):
        if " ".join(one.partition("\n")[0].split()).rstrip(".?") in " ".join(two.split()):
            return
    raise row.error(
        f"it answers {brief(row.question)}, but {other.source} asks {brief(other.question)}. They may be of different "
        "releases. If they are one item, drop the predictions' `question`."
    )


def _check_same_item(row: Row, other: Row) -> None:
    if not row.derived_id:  # otherwise the content is what paired them
        check_same_question(row, other)
    names = [PurePosixPath(side.image.replace("\\", "/")).stem for side in (row, other) if side.image]
    if len(names) == 2 and not (names[0].endswith(names[1]) or names[1].endswith(names[0])):
        raise row.error(f"it is about the image {row.image}, but in {other.source} about {other.image}.")
    options = [[" ".join(text.split()) for text in side.options] for side in (row, other)]
    if all(options) and options[0] != options[1]:
        raise row.error(f"its options are {brief(row.options)}, but {other.source} has {brief(other.options)}.")


def merged(first: Row, second: Row) -> Row:
    """Return what two rows say about one item. Where both speak, the first counts, except that truths must agree."""
    for name in ("reference", "width", "height"):
        own, other = getattr(first, name), getattr(second, name)
        if own is not None and other is not None and own != other:
            raise first.error(
                f"its {name} is {brief(own)}, but {second.source} has {brief(other)}. They may be of "
                "different releases."
            )
    return replace(
        first,
        reference=second.reference if first.reference is None else first.reference,
        group=second.group or first.group,
        image=second.image or first.image,
        cluster=second.cluster or first.cluster,
        details={**second.details, **first.details} if first.details else second.details,
        **{name: getattr(first, name) or getattr(second, name) for name in ("width", "height", "question", "options")},
    )


def gather(rows: list[Row]) -> list[Row]:
    """Put together the rows that different files have for one id."""
    by_source = defaultdict(list)
    for row in rows:
        by_source[row.source].append(row)
    items: dict[str, Row] = {}
    for part in by_source.values():
        items |= {key: merged(items[key], row) if key in items else row for key, row in by_id(part).items()}
    return list(items.values())


def pair_by_content(predictions: list[Row], references: list[Row], content: Callable[[Row], Hashable]) -> None:
    """Give each prediction the id of the next reference with the same content."""
    waiting: dict[Hashable, deque[Row]] = defaultdict(deque)
    for row in references:
        waiting[content(row)].append(row)
    for row in predictions:
        if not waiting[content(row)]:
            raise row.error(f"no reference is left for {brief(content(row))}. They may be of different releases.")
        row.id, row.derived_id = waiting[content(row)].popleft().id, False


def pair_by_position(predictions: list[Row], references: list[Row]) -> None:
    """Give each prediction the id of the reference at its position, if their questions or truths confirm the order."""
    name = predictions[0].source
    if len(predictions) != len(references):
        raise InputError(
            f"{name} has no ids, and {len(predictions)} rows for {len(references)} references, so they cannot be "
            "paired by position. Add an `id` column, or check that both are of one release."
        )
    for row, other in zip(predictions, references, strict=True):
        if not (row.question and other.question) and row.reference is None:
            raise InputError(
                f"{name} has no `id`, and no `question` to confirm that its order is the references'. Add one."
            )
        row.id, row.derived_id = other.id, other.derived_id
        check_same_question(row, other)


def join(predictions: list[Row], references: list[Row], scorer: Scorer) -> list[Row]:
    """Return one row for each item of the run."""
    rows = list(by_id(predictions).values()) if not references else _with_references(predictions, references)
    lacking = [row for row in rows if row.prediction is Absent.PREDICTION]
    if lacking and scorer.missing == "error":
        raise InputError(
            f"{predictions[0].source} has no prediction for {len(lacking)} of {len(rows)} references (first: "
            f"{lacking[0].id}). Check that the run is complete and the references are of its release, "
            'or pass missing="wrong".'
        )
    for row in rows if scorer.needs_reference else ():
        if row.reference is None:
            raise row.error("there is no reference. Add a `reference` column, or pass the annotations as references.")
    return rows


def _with_references(predictions: list[Row], references: list[Row]) -> list[Row]:
    known = by_id(references)
    references_lack_ids = all(row.derived_id for row in references)
    if not any(row.id for row in predictions) or (
        all(row.derived_id for row in predictions) and not references_lack_ids
    ):
        pair_by_position(predictions, references)
    elif references_lack_ids:  # predictions may then count the references from 0
        positions = {str(position): row.id for position, row in enumerate(references)}
        numbered = by_id(predictions)
        if "1" in numbered and "0" not in numbered:
            raise numbered["1"].error(
                "these references have no ids, so predictions count them from 0, but 0 is absent."
            )
        for row in numbered.values():
            row.id = positions.get(row.id, row.id)
    answered = by_id(predictions)
    if strays := [row for row in predictions if row.id not in known]:
        raise strays[0].error(
            f"{len(strays)} of {len(predictions)} predictions match no reference, this one first. The references' "
            f"first id is {0 if references_lack_ids else references[0].id}; check that both are of one release."
        )
    for row in predictions:
        _check_same_item(row, known[row.id])
    rows = [merged(row, known[row.id]) for row in predictions]
    return rows + [row for row in references if row.id not in answered]
