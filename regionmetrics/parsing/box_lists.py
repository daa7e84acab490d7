"""Read an answer that is any number of boxes, or that there is none."""

from __future__ import annotations

import re

from regionmetrics.parsing.absence import says_no_target
from regionmetrics.parsing.boxes import Box, complete_boxes, most_telling, scan
from regionmetrics.parsing.named_boxes import Corners
from regionmetrics.parsing.revisions import after_retraction, is_hypothetical
from regionmetrics.parsing.sections import boxed_values, final_section, is_cut_off

_CONCLUSION = re.compile(r"(?i:final answer|the answer is)|(?:\A|\n)\W{0,3}Answer\W{0,2}:")
# A bare `box` is left out, since it may be the name of a thing among others.
_KEY = r"""["'](?:\w{0,20}bbox\w{0,20}|box_2d|boxes|bounding_box(?:es)?)["']\s{0,9}:"""
_UNDER_KEY = re.compile(_KEY + r"([^{}:]*)")
_NOTHING = r"\s{0,9}(?:\[\s{0,9}\]|null|None)\s{0,9}"
# The answer that there is none, marked as a list of boxes would be, with no number after it.
_CLOSING_REFUSAL = re.compile(
    rf"(?:```(?:json)?{_NOTHING}```|\\boxed\{{{_NOTHING}\}}|{_KEY}{_NOTHING}[,}}]|(?<!:)\n\[\]\s*\Z)(?=\D*\Z)"
)
_END = 400  # characters in which that is sought
_BARE_ROW = re.compile(r"\s*(?:\d+(?:\.\d+)?(?:, ?| )){3}\d+(?:\.\d+)?\s*")


def boxes_in(text: str) -> list[Box] | str:
    """Return the complete boxes of the final answer, else `refusal` or the reason for having none.

    Reasoning is never read, since every box that it tries would count as a spare one.
    """
    words = after_retraction(final_section(text))
    failures = {"cut_off" if is_cut_off(text) or words.rstrip().endswith(("[", "(")) else "none"}
    conclusion = _CONCLUSION.split(words)[-1]
    # Prose often names the boxes that a marked answer then lists again.
    marked = "\n".join(boxed_values(conclusion) or conclusion.split("```")[1::2])
    if boxes := _bare_rows(marked or conclusion) or _keyed(marked, complete_boxes(marked)):
        return boxes
    for part in dict.fromkeys((conclusion, words)):
        found = list(scan(part))
        boxes = [box for box in found if not isinstance(box, str)]
        if found and _ends_in_refusal(part) and _is_all_prose(part, boxes):
            return "refusal"
        if boxes:
            return _keyed(part, boxes)
        failures |= {reason for reason in found if isinstance(reason, str)}
        if failures == {"none"} and says_no_target(part):
            return "refusal"
    return most_telling(failures)


def _ends_in_refusal(text: str) -> bool:
    return not all(map(is_hypothetical, _CLOSING_REFUSAL.finditer(text[-_END:])))


def _under_keys(text: str) -> list[Box]:
    return [box for value in _UNDER_KEY.findall(text) for box in complete_boxes(value)]


def _has_names(boxes: list[Box]) -> bool:
    return any(isinstance(box, Corners) for box in boxes)


def _keyed(text: str, boxes: list[Box]) -> list[Box]:
    """Return those of a text's `boxes` that stand under a key such as `bbox_2d`, or all if none does."""
    return boxes if len(boxes) < 2 or _has_names(boxes) else _under_keys(text) or boxes


def _is_all_prose(text: str, boxes: list[Box]) -> bool:
    """Whether no box is part of the data in a text, where a null is only one more entry."""
    first_object = text.find("{")
    return not _has_names(boxes) and (first_object < 0 or not complete_boxes(text[first_object:]))


def _bare_rows(text: str) -> list[Box]:
    """Return the boxes of a text that is nothing but rows of four numbers."""
    rows = [row for row in re.split(r"[;\n]", text) if row.strip()]
    return [box for row in rows for box in complete_boxes(row.strip())] if all(map(_BARE_ROW.fullmatch, rows)) else []
