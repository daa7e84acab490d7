"""The cells of a run with time spans: text, or spans that are already parsed."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from regionmetrics.core.cells import as_number, is_blank, is_nested
from regionmetrics.core.kinds import Kind, as_reply, clean_texts
from regionmetrics.core.layouts import OtherNames
from regionmetrics.errors import InputError, brief
from regionmetrics.limits import MAX_REGIONS
from regionmetrics.parsing.chats import is_chat
from regionmetrics.parsing.literals import structured
from regionmetrics.parsing.span_mentions import Written
from regionmetrics.parsing.spans import spans_in
from regionmetrics.parsing.times import seconds_of

SpanPrediction = str | list[list[float]] | None

_ENDS = (("start", "end"), ("start_time", "end_time"), ("start_sec", "end_sec"))
_SCORES = ("score", "conf", "confidence")
_DASH = re.compile(r"[0-9] ?-\.?[0-9]")
_KEYS = ("timestamp", "timestamps", "span", "spans", "segment")


def _columns(*prefixes: str) -> tuple[str, ...]:
    return tuple(f"{prefix}{start}+{prefix}{end}" for prefix in prefixes for start, end in _ENDS)


# In a run, a bare `start` and `end` could be either side's.
END_COLUMNS = OtherNames(
    by_column={
        "prediction": _columns("pred_", "predicted_", "prediction_"),
        "reference": _columns("gt_", "true_", "reference_"),
    },
    of_references=_columns(""),
)


def as_time(cell: Any, name: str = "time") -> float | None:
    """Return a number, or the seconds of a text such as 01:30."""
    seconds = seconds_of(cell) if isinstance(cell, str) else None
    return as_number(cell, name) if seconds is None else seconds


def is_dashed(cell: Any) -> bool:
    """Whether a cell is a text such as 2-10, which as a printed list would be 2 and -10."""
    return isinstance(cell, str) and _DASH.search(cell) is not None


def as_window(cell: Any) -> Any:
    """Return an object with a start, an end and perhaps a score as a list of those, and clock times as seconds."""
    if isinstance(cell, Mapping) and (ends := next((own for own in _ENDS if cell.keys() >= set(own)), None)):
        scores = [name for name in _SCORES if name in cell]
        cell = [cell[name] for name in (*ends, *scores[:1])]
    return [as_time(own) if isinstance(own, str) else own for own in cell] if isinstance(cell, list) else cell


def as_spans(cell: Any) -> list[list[float]]:
    """Return the spans of a cell that holds one or a list of them. Blank ends are how scripts save no span."""
    if is_dashed(cell):
        return _in_words(cell)
    value = structured(cell)
    if isinstance(value, Mapping) and (key := next((key for key in _KEYS if key in value), None)):
        return as_spans(value[key])
    has_several = isinstance(value, (list, tuple)) and (not value or is_nested(value))
    return [span for own in (value if has_several else [value]) for span in _span(own)]


def _span(given: Any) -> list[list[float]]:
    value = given.tolist() if hasattr(given, "tolist") else given
    if isinstance(value, Mapping):
        value = next(([value[start], value[end]] for start, end in _ENDS if value.keys() >= {start, end}), value)
    if value is None or (isinstance(value, (list, tuple)) and all(map(is_blank, value))):
        return []
    if isinstance(value, (list, tuple)) and len(value) in (2, 3):
        numbers = [number for cell in value if (number := as_time(cell)) is not None]
        if len(numbers) == len(value) and all(0 <= score <= 1 for score in numbers[2:]):
            return [numbers[:2]]
    raise InputError(f"A span is a start and an end, with at most a score from 0 to 1 beside them, not {brief(given)}.")


def _as_prediction(cell: Any) -> SpanPrediction:
    value = cell.tolist() if hasattr(cell, "tolist") else cell
    if isinstance(value, Mapping) and "content" in value:  # an API returns one message
        value = [value]
    is_text = isinstance(value, (list, tuple)) and len(value) == 1 and isinstance(value[0], str)
    if is_text or is_chat(value) or not isinstance(value, (list, tuple, Mapping)):
        return as_reply(value[0] if is_text else value)
    return as_spans(value)


def _as_truth(cell: Any) -> list[float]:
    spans = _in_words(cell) if isinstance(cell, str) else as_spans(cell)
    if len(spans) != 1:
        raise InputError(f"The truth is one span, as start and end in seconds, not {brief(cell)}.")
    if spans[0][0] > spans[0][1]:
        raise InputError(f"The true span {brief(cell)} ends before it starts. Write it as start and end.")
    return spans[0]


def _in_words(text: str) -> list[list[float]]:
    if not isinstance(found := spans_in(text), str):
        return [list(own[:2]) for own in found if own.unit in (None, "seconds")]
    return as_spans(text) if "[" in text and ":" not in text and not is_dashed(text) else []  # as Python prints 1e-05


SPAN_PREDICTION = Kind("the model's text, a chat, start and end, or a list of spans", _as_prediction, clean_texts)
TRUE_SPAN = Kind("start and end, in seconds", _as_truth)


def listed_spans(spans: list[list[float]]) -> list[Written] | str:
    """Return parsed spans as a reader would, or why there are none."""
    if len(spans) > MAX_REGIONS:
        return "too_long"
    return [Written(start, end) for start, end in spans] or "none"
