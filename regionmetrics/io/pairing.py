"""Give predictions the ids of their references, where the files' own ids cannot join them."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

from regionmetrics.core.rows import Row
from regionmetrics.errors import InputError, LayoutError, brief, counted
from regionmetrics.parsing.identity import without_placeholders


def question_lines(question: str | None) -> list[str]:
    """Return a question's lines that say something, whatever their case, spacing and last sign."""
    lines = without_placeholders(question or "").casefold().split("\n")
    return [words for line in lines if (words := " ".join(line.split()).rstrip(".? "))]


def question_mismatch(asked: str | None, expected: str | None, source: str) -> str | None:
    """Say what is wrong with two questions that differ by more than an added instruction or list of options."""
    first, second = question_lines(asked), question_lines(expected)
    if not (first and second) or first[0] in " ".join(second) or second[0] in " ".join(first):
        return None
    # Templates that start with a line for the picture each add their own instruction after the question.
    is_templated = not any(question_lines((text or "").strip().partition("\n")[0]) for text in (asked, expected))
    if is_templated and first[0].partition("? ")[0] == second[0].partition("? ")[0]:
        return None
    return (
        f"it answers {brief(asked)}, but {source} asks {brief(expected)}. They may be of different releases. If they "
        "are one item, drop the predictions' `question`."
    )


def check_same_question(row: Row, other: Row) -> None:
    """Refuse rows that ask different things."""
    if problem := question_mismatch(row.question, other.question, other.source):
        raise row.error(problem)


def pair_by_content(predictions: Sequence[Row], references: Sequence[Row], content: Callable[[Row], Hashable]) -> None:
    """Give each prediction the id of the next reference with the same content."""
    waiting: dict[Hashable, deque[Row]] = defaultdict(deque)
    for row in references:
        waiting[content(row)].append(row)
    for row in predictions:
        if not waiting[content(row)]:
            raise row.error(f"no reference is left for {brief(content(row))}. They may be of different releases.")
        row.id, row.derived_id = waiting[content(row)].popleft().id, False


def pair_by_position(predictions: Sequence[Row], references: Sequence[Row]) -> None:
    """Give each prediction the id of the reference at its position, if their questions or truths confirm the order."""
    name = predictions[0].source
    is_start = len(predictions) < len(references) and all(row.question for row in (*predictions, *references))
    if len(predictions) != len(references) and not is_start:
        raise InputError(
            f"{name} has no ids, and {counted(len(predictions), 'row')} for {counted(len(references), 'reference')}, "
            "so they cannot be paired by position. Add an `id` column, or check that both are of one release."
        )
    for row, other in zip(predictions, references, strict=False):
        if not (row.question and other.question) and row.reference is None:
            problem = f"{name} has no `id`, and no `question` to confirm that its order is the references'."
            raise LayoutError(problem, lacking=("id",))
        row.id, row.derived_id = other.id, other.derived_id
        check_same_question(row, other)
