"""Check that the rows which a join has paired are about the same items."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from pathlib import PurePath
from typing import Any

from regionmetrics.core.batch import Batch
from regionmetrics.errors import brief, counted
from regionmetrics.io.nesting import LIST_KEY
from regionmetrics.io.pairing import question_lines, question_mismatch
from regionmetrics.parsing.identity import is_same_image
from regionmetrics.parsing.patterns import deferred
from regionmetrics.results.columns import Column, absent
from regionmetrics.results.slices import natural_order

_MAX_SEARCHES = 20  # since each goes through all the references, or all the words of a name
_WORD = deferred(r"[^\W\d_]+|\d+")
_PLUS = deferred(r"\+|[ _-]?plus")


def differing(first: Column, second: Column) -> list[int]:
    """Return the positions at which both columns have a value, and not the same one."""
    pairs = enumerate(zip(first, second, strict=True))
    return [position for position, (one, other) in pairs if one is not None and other is not None and one != other]


def is_rounded(one: Any, other: Any) -> bool:
    """Whether two numbers, or lists of them, differ only as float32 and ten printed decimals make them."""
    if isinstance(one, (list, tuple)) and isinstance(other, (list, tuple)):
        return len(one) == len(other) and all(map(is_rounded, one, other))
    are_floats = isinstance(one, float) and isinstance(other, float)
    return math.isclose(one, other, rel_tol=1e-7, abs_tol=1e-10) if are_floats else bool(one == other)


def check_same_items(own: Batch, other: Batch, references: Batch) -> list[str]:
    """Refuse pairs whose questions, images or options differ, and warn if their groups do.

    `other` has the partner of each row of `own`, from among `references`.
    """
    # Rows with derived ids were paired by their content.
    reworded = [at for at in differing(own.questions, other.questions) if not own.derived_ids[at]]
    warnings = _check_questions(own, other, reworded, references)
    for at in differing(own.images, other.images):
        if not is_same_image(str(own.images[at]), str(other.images[at])):
            raise own.error(
                at,
                f"it is about the image {own.images[at]}, but in {other.sources[at]} about {other.images[at]}. If they "
                "are one picture, drop the predictions' `image`.",
            )
    for at in differing(own.options, other.options):
        first, second = own.options[at], other.options[at]
        if first and second and list(map(str.split, first)) != list(map(str.split, second)):
            raise own.error(at, f"its options are {brief(first)}, but {other.sources[at]} has {brief(second)}.")
    return warnings + _other_groups(own, other)


def _check_questions(own: Batch, other: Batch, positions: list[int], references: Batch) -> list[str]:
    """Refuse or warn of other questions. An instruction agrees in any order, so the rarest line must agree too."""
    leads = _leads(references.questions) if positions else {}
    telling, unconfirmed = set(leads.values()), []

    def doubt(at: int, line: str) -> str:
        return (
            f"it answers {brief(line)}, which another reference asks, but in {other.sources[at]} this item asks "
            f"{brief(leads[other.questions[at]])}. The two sides may be in different orders, or of different releases."
        )

    for at in positions:
        if problem := question_mismatch(own.questions[at], other.questions[at], other.sources[at]):
            raise own.error(at, problem)
        lines = question_lines(own.questions[at])
        if leads.get(other.questions[at], "") not in " ".join(lines):
            expected = " ".join(question_lines(other.questions[at]))
            if line := next((line for line in lines if line in telling and line not in expected), None):
                raise own.error(at, doubt(at, line))
            unconfirmed.append((at, " ".join(lines), expected))
    for at, asked, expected in unconfirmed[:_MAX_SEARCHES]:
        if found := [line for line in telling if line in asked and line not in expected and " " in line]:
            return [str(own.error(at, doubt(at, max(sorted(found), key=len))))]
    return []


def _leads(questions: Sequence[str | None]) -> dict[str | None, str]:
    """Return each question's rarest line, if most of the others lack it."""
    lines = {question: question_lines(question) for question in set(questions) if question}
    counts = Counter(line for own in lines.values() for line in set(own))
    rarest = {question: min(own, key=counts.__getitem__) for question, own in lines.items() if own}
    return {question: line for question, line in rarest.items() if 2 * counts[line] <= len(lines)}


def _is_same_group(one: str, other: str) -> bool:
    """Whether two groups are one name written in two ways, as `testA` and `coco_test_A` are."""
    words = (_WORD.findall(_PLUS.sub("p", name.casefold()).replace("validation", "val")) for name in (one, other))
    short, long = sorted(words, key=lambda own: len("".join(own)))
    runs = (accumulate(long[start:]) for start in range(min(len(long), _MAX_SEARCHES)))
    return set(short) <= set(long) or any("".join(short) in own for own in runs)


def _other_groups(own: Batch, other: Batch) -> list[str]:
    """Warn of items whose groups differ. The name of the list that an item is from says nothing of its split."""
    pairs = {at: (str(own.groups[at]), str(other.groups[at])) for at in differing(own.groups, other.groups)}
    alike = {pair for pair in set(pairs.values()) if _is_same_group(*pair)}
    conflicts = [] if LIST_KEY in own.details else [at for at, pair in pairs.items() if pair not in alike]
    if not conflicts:
        return []
    at = conflicts[0]
    return [
        f"{counted(len(conflicts), 'item is', 'items are')} in another group in the references, whose groups were used "
        f"(first: {own.ids[at]}, in {brief(own.groups[at])} and in {brief(other.groups[at])}). Check that both sides "
        "are of one split."
    ]


def unconfirmed_order(predictions: Batch, references: Batch) -> list[str]:
    """Warn if rows that were paired by position are mostly alike, so that any order would have seemed right."""
    images = predictions.images if any(references.images) else [None] * len(predictions)
    counts = Counter(zip(predictions.questions, images, predictions.options, strict=True))
    if not absent(predictions.references).any() or max(counts.values()) <= max(len(predictions) / 2, 1):
        return []
    return [
        f"{predictions.sources[0]} has no ids, so it was paired with the references by position. Most of its rows have "
        "the same question, which cannot confirm that order. Add an `id` column to both."
    ]


def alphabetical_order(references: Batch) -> list[str]:
    """Warn if row numbers run through files that the alphabet puts in another order than their numbers do."""
    files = list(dict.fromkeys(references.sources))
    natural = sorted(files, key=natural_order)
    if files == natural or files != sorted(files, key=PurePath):
        return []
    early, late = next(pair for pair in zip(files, natural, strict=True) if len(set(pair)) > 1)
    return [
        f"The references have no ids, so their rows were counted through the files, with {early} before {late}. If the "
        "run had another order, list the files in that one."
    ]
