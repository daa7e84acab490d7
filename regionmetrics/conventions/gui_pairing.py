"""Pair the rows of a GUI run with their annotations. Few of these files have ids that both sides share."""

from __future__ import annotations

from collections import defaultdict

from regionmetrics.core.layouts import Sides
from regionmetrics.core.rows import Row
from regionmetrics.errors import brief


def pair(predictions: list[Row], references: list[Row]) -> Sides:
    """Give rows without the references' ids those of the references with their screenshot and instruction."""
    ids = {row.id for row in references}
    if any((row.id in ids and not row.derived_id) or not (row.image or row.question) for row in predictions):
        return predictions, references
    is_numbered = all(row.id.isdecimal() for row in predictions)
    rows = sorted(predictions, key=lambda row: (row.source, int(row.id))) if is_numbered else predictions
    candidates = _candidates(rows, references)
    if not any(candidates):  # the content says nothing, so joining goes by its usual rules
        return predictions, references
    if is_numbered and all(int(row.id) in own for row, own in zip(rows, candidates, strict=True)):
        candidates = [[int(row.id)] for row in rows]  # the ids count the references
    _settle_by_neighbours(candidates)
    for at, (row, own) in enumerate(zip(rows, candidates, strict=True)):
        if len(own) > 1:
            raise row.error(f"{len(own)} references fit {brief(row.question or row.image)}. Add their `id` or `image`.")
        row.id = references[own[0]].id if own else (row.id or f"unpaired-{at}")
        row.derived_id = False
    return predictions, references


def path_end(path: str | None, parts: int) -> str:
    """Return the last parts of a path, or "" for no path."""
    return "/".join((path or "").replace("\\", "/").split("/")[-parts:])


def _candidates(rows: list[Row], references: list[Row]) -> list[list[int]]:
    """Return the positions of the references that fit each row, looked up by its screenshot or else its instruction."""
    positions: dict[str, list[int]] = defaultdict(list)
    for at, row in enumerate(references):
        for key in {path_end(row.image, 1), _asked(row)} - {""}:
            positions[key].append(at)
    all_have_images = all(row.image for row in references)
    candidates = []
    for row in rows:
        image = path_end(row.image, 1) if all_have_images else ""
        candidates.append(_narrowed(row, positions[image or _asked(row)], references))
    return candidates


def _narrowed(row: Row, candidates: list[int], references: list[Row]) -> list[int]:
    """Keep the candidates that ask the same, and of those the ones that agree in folder and region, if any do."""
    found = [
        at
        for at in candidates
        if not (row.question and references[at].question) or _asked(references[at]) == _asked(row)
    ]
    found = [at for at in found if path_end(references[at].image, 2) == path_end(row.image, 2)] or found
    return [at for at in found if references[at].reference == row.reference] or found


def _settle_by_neighbours(candidates: list[list[int]]) -> None:
    """Where several references fit a row, take the one that lies beside the reference of the row before or after."""
    forwards, backwards = range(1, len(candidates)), range(len(candidates) - 2, -1, -1)
    for step, positions in ((1, forwards), (-1, backwards)):
        for at in positions:
            if len(neighbour := candidates[at - step]) == 1 and neighbour[0] + step in candidates[at]:
                candidates[at] = [neighbour[0] + step]


def _asked(row: Row) -> str:
    return " ".join((row.question or "").split())
