"""LLaVA's way of judging, which rates a reference and a prediction side by side, and its files.

Those files spread one item over several: a question, a context, a reference answer and a review.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any, Literal

import numpy as np

from regionmetrics.core.batch import Batch
from regionmetrics.core.cells import as_id, as_list
from regionmetrics.core.judged import JUDGE_REASONS, JudgedScorer
from regionmetrics.core.layouts import Layout, Record, Sides, Source, renamed, stored
from regionmetrics.core.options import option
from regionmetrics.core.resources import Resources
from regionmetrics.core.rows import Row
from regionmetrics.core.scorer import Scorer
from regionmetrics.core.verdicts import (
    Measured,
    Reason,
    Verdict,
)
from regionmetrics.errors import InputError
from regionmetrics.geometry.arrays import ratio
from regionmetrics.io.joining import gather
from regionmetrics.judging.reviews import parse_review
from regionmetrics.parsing.literals import structured
from regionmetrics.results.metrics import mean

RATINGS = (
    mean("relative_score", "prediction_rating", "reference_rating", high=None),
    mean("prediction_rating", over="rated", scale=1.0, high=10.0),
    mean("reference_rating", over="rated", scale=1.0, high=10.0),
)
_MISS = (10.0, 0.0)  # the ratings of an item that has no prediction or no reply
_UNREADABLE = (-1.0, -1.0)


def numbered(record: Record, group: Any) -> Record:
    return {"id": f"{group}/{as_id(record['question_id'])}", "group": group}


def _review(record: Record, source: Source) -> Record:
    plain = renamed(record, prediction="answer2", reference="answer1", review="content")
    ratings = dict(zip(("first", "second"), as_list(record.get("tuple", []), "tuple"), strict=False))
    claimed = stored(ratings, reference_rating="first", prediction_rating="second")
    return numbered(record, record["category"]) | plain | claimed | {"from_review": True}


def _text_part(record: Record, source: Source) -> Record | list[Record]:
    """Read a file of `text`s, whose name says whether they are questions, contexts or reference answers."""
    plain = numbered(record, record["category"])
    if not source.is_references:
        return plain | {"prediction": record["text"]}
    part = source.named_group(["question", "context", "answer", "prediction"])
    if part is None:
        raise InputError(
            "These texts are known by their file's name, which must have question, context or answer in it."
        )
    if part == "prediction":
        return []
    marks = structured(record.get("annotation")) or {}
    return (
        plain
        | {"reference" if part == "answer" else part: record["text"]}
        | renamed(marks, bbox="bbox", points="points")
    )


def skip_rules(document: Mapping[str, Any], source: Source) -> Iterable[Record] | None:
    """Pass over rule.json, which lies in the folder of annotations."""
    return [] if document and all(isinstance(rule, Mapping) and "role" in rule for rule in document.values()) else None


def file_name(row: Row) -> str:
    return PurePosixPath((row.image or "").replace("\\", "/")).name


def _check_images(row: Row, other: Row) -> None:
    if row.image and other.image and file_name(row) != file_name(other):
        raise InputError(
            f"The files are misaligned: item {row.id} is about {file_name(row)} in {row.source}, but its counterpart "
            f"{other.id} is about {file_name(other)} in {other.source}. For GAR's regions, score model_outputs "
            "against mdvp_caption_mask.json with the protocol per-region."
        )


def pair_parts(predictions: list[Row], references: list[Row]) -> Sides:
    """Join the parts of each item, refusing files whose rows are about different images."""
    questions = [row for row in references if row.question is not None]
    answers = [row for row in references if row.question is None]
    for others in (answers, predictions):
        by_id = {row.id: row for row in others}
        # The released scripts pair by position, so a question without its own answer meets the one of its number.
        by_number = {row.id.rpartition("/")[2]: row for row in others}
        has_none = not any(question.id in by_id for question in questions)
        for question in questions:
            if other := by_id.get(question.id) or (has_none and by_number.get(question.id.rpartition("/")[2])):
                _check_images(question, other)
    return predictions, gather(references)


REVIEW_LAYOUTS = (
    Layout("question_id category content answer1 answer2", _review),
    Layout("question_id category text", _text_part),
)


class Reviewed(JudgedScorer):
    """Scores the ratio of the two mean ratings, which can pass 100."""

    reads = ("question",)
    reply_column = "review"
    reasons = {"rated": Reason("the judge rated both answers"), **JUDGE_REASONS}

    reading: Literal["official", "gar", "robust"] = option("official", "Whose rule reads the judge's two ratings.")
    temperature: float = option(0.2, "The judge's sampling temperature.", ge=0, le=2)

    def by_reply(self, row: Row, reply: str) -> Verdict:
        ratings = parse_review(reply, self.reading)
        return Verdict(list(ratings), "rated") if ratings else Verdict(None, "unreadable_reply")

    def measure(self, batch: Batch, resources: Resources) -> Measured:
        measured = super().measure(batch, resources)
        unreadable = np.array([reason == "unreadable_reply" for reason in measured.reasons])
        ratings = np.array([pair or _MISS for pair in measured.extracted])
        ratings[unreadable] = _UNREADABLE
        rated = ~unreadable | (self.reading != "robust")
        reference, prediction = ratings.T * rated
        measured.stats = {"score": ratio(prediction, reference) * ~unreadable, "rated": rated}
        measured.stats |= {"prediction_rating": prediction, "reference_rating": reference}
        return measured

    def conventions(self) -> dict[str, Sequence[Any]]:
        return {"reading": ("official", "gar"), **super().conventions()}

    def robust_twin(self) -> Scorer | None:
        return None if self.reading == "robust" else self.changed(reading="robust")
