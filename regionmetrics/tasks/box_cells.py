"""The cells of a run with one box for each item, and the boxes read from its predictions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeGuard, cast

import numpy as np

from regionmetrics.core.cells import as_box, as_number, is_blank, is_nested, unwrapped
from regionmetrics.core.kinds import Kind, as_reply, clean_boxes, clean_texts
from regionmetrics.errors import InputError, brief
from regionmetrics.geometry.arrays import Bools, Floats
from regionmetrics.parsing.boxes import complete_boxes, read_boxes
from regionmetrics.parsing.chats import is_chat
from regionmetrics.parsing.literals import structured
from regionmetrics.parsing.named_boxes import BOX_KEYS, Corners, from_keys, usual_key
from regionmetrics.parsing.sections import final_section, last_turn
from regionmetrics.results.columns import ArrayColumn, Column
from regionmetrics.tasks.named_truth import labelled_box, named_corners
from regionmetrics.tasks.regions import Region, as_region

Which = Literal["first", "last", "any"]
Parsed = list[float] | dict[str, float]  # four numbers, or numbers under their usual keys
# Text, one box that is already parsed, or a tuple of several.
BoxPrediction = str | Parsed | tuple[Parsed, ...] | None


def as_box_prediction(cell: Any) -> BoxPrediction:
    """Return a cell as text, a box or several."""
    value = cell if isinstance(cell, str) else listed(cell)
    if _holds_box(value):
        return as_box_prediction(_held_box(value))
    if _has_names(value):
        return _named(value)
    if not isinstance(value, (list, tuple)) or is_chat(value) or (len(value) == 1 and isinstance(value[0], str)):
        return as_reply(cell)
    if value and isinstance(value[0], Mapping):
        value = [_held_box(one) if _holds_box(one) else unwrapped(one) for one in value]
    if value and all(map(_has_names, value)):
        return tuple(filter(None, map(_named, value))) or None
    if value and is_nested(value) and not is_corner_pair(value):
        return tuple(as_box(box) for box in value if not _is_blank_box(box)) or None
    return None if _is_blank_box(value) else _box(value)


def _holds_box(value: Any) -> TypeGuard[Mapping[Any, Any]]:
    """Whether an object has one list under a key for boxes, beside such things as a label."""
    if not isinstance(value, Mapping) or _has_names(value):
        return False
    held = [value[key] for key in BOX_KEYS if key in value]
    return len(held) == 1 and not isinstance(held[0], (str, Mapping)) and isinstance(held[0], Iterable)


def _held_box(value: Mapping[Any, Any]) -> Any:
    return listed(next(value[key] for key in BOX_KEYS if key in value))


def _has_names(value: Any) -> TypeGuard[Mapping[Any, Any]]:
    return isinstance(value, Mapping) and any(usual_key(str(name)) for name in value)


def _named(value: Mapping[Any, Any]) -> dict[str, float] | None:
    """Return an object's coordinates under their usual keys, or None if all are blank."""
    pairs = [(key, as_number(number, name)) for name, number in value.items() if (key := usual_key(str(name)))]
    numbers = {key: number for key, number in pairs if number is not None}
    is_stated_twice = len(dict(pairs)) < len(pairs)
    if numbers and (is_stated_twice or isinstance(from_keys(numbers), str)):
        raise InputError(f"A box as an object has x1, y1, x2, y2 or x, y, width, height, not {brief(value)}.")
    return numbers or None


def numbers_of(box: Parsed) -> Sequence[float]:
    """Return a parsed box's four numbers."""
    return cast(Corners, from_keys(box)) if isinstance(box, dict) else box


def is_corner_pair(value: Sequence[Any]) -> bool:
    """Whether a list is two points, which stand for a box."""
    return len(value) == 2 and all(isinstance(point, (list, tuple)) and len(point) == 2 for point in value)


def _box(value: Sequence[Any]) -> list[float]:
    return as_box([*value[0], *value[1]] if is_corner_pair(value) else value)


def _is_blank_box(box: Any) -> bool:
    return isinstance(box, Iterable) and all(map(is_blank, box))


def _clean_predictions(cells: Sequence[Any]) -> Column | None:
    return clean_texts(cells) or clean_boxes(cells)


def listed(cell: Any) -> Any:
    """Return a cell with lists in place of arrays and tensors, on two levels."""
    value = structured(cell)
    if not isinstance(value, (list, tuple)):
        return value
    return [inner.tolist() if hasattr(inner, "tolist") else inner for inner in value]


def are_boxes(rows: Sequence[Any]) -> bool:
    """Whether lists of four numbers are boxes, and not the rows of a narrow mask."""
    if not all(isinstance(row, (list, tuple)) and len(row) == 4 and not is_nested(row) for row in rows):
        return False
    return len(rows) < 4 or any(number not in (0, 1) for row in rows for number in row)


def _as_reference(cell: Any) -> list[float] | Region:
    value = listed(cell)
    held = unwrapped(labelled_box(value) or value)
    inner = value if isinstance(held, (int, float)) else listed(held)
    if named := named_corners(value) or named_corners(inner):
        if len(named) > 1:
            raise several_boxes_error(len(named))
        return named[0]
    is_flat = isinstance(inner, list) and len(inner) <= 5 and not (inner and is_nested(inner))
    if is_flat or (isinstance(inner, list) and is_corner_pair(inner)):
        return _box(inner)
    if isinstance(inner, list) and are_boxes(inner):
        raise several_boxes_error(len(inner))
    return as_region(value)


def several_boxes_error(count: int) -> InputError:
    """Return the error for a reference with several boxes, given to a scorer of one."""
    return InputError(f"The reference has {count} boxes, where one is scored. For several, use the task `boxes`.")


BOX_PREDICTION = Kind("the model's text, a chat, or four numbers", as_box_prediction, _clean_predictions)
BOX_OR_REGION = Kind("a box x1, y1, x2, y2, or a mask, which stands for its tight box", _as_reference, clean_boxes)


class Readings(NamedTuple):
    """The (N, 4) boxes as written, why there is none where there is none, and where the reader saw several.

    `named` has the boxes whose numbers had names, by position.
    """

    boxes: Floats
    failures: list[str | None]
    several: Bools
    named: Mapping[int, Corners] = {}


def read_robustly(texts: Sequence[str], which: Which) -> Readings:
    """Read texts with our own parser."""
    boxes, failures, named = read_boxes(texts, "last" if which == "last" else "first")
    return Readings(boxes, failures, np.zeros(len(texts), bool), named)


def read_column(predictions: Column, which: Which, read_texts: Callable[[Sequence[str]], Readings]) -> Readings:
    """Return the box of each prediction. Those that are text go to `read_texts` together."""
    size = len(predictions)
    if isinstance(predictions, ArrayColumn):
        failures = ["empty" if absent else None for absent in predictions.absent.tolist()]
        return Readings(np.nan_to_num(predictions.array), failures, np.zeros(size, bool))
    of_texts = [position for position, value in enumerate(predictions) if isinstance(value, str)]
    if len(of_texts) == size:
        return read_texts(predictions)
    found = Readings(np.zeros((size, 4)), ["empty"] * size, np.zeros(size, bool))
    read = read_texts([predictions[position] for position in of_texts])
    found.boxes[of_texts], found.several[of_texts] = read.boxes, read.several
    for position, failure in zip(of_texts, read.failures, strict=True):
        found.failures[position] = failure
    named = {of_texts[index]: box for index, box in read.named.items()}
    for position, value in enumerate(predictions):
        if isinstance(parsed := chosen(value, which), (list, dict)):
            box = numbers_of(parsed)
            found.boxes[position], found.failures[position] = box, None
            if isinstance(box, Corners):
                named[position] = box
    return Readings(found.boxes, found.failures, found.several, named)


def chosen(prediction: BoxPrediction, which: Which) -> str | Parsed | None:
    """Return a prediction, or the one that counts of several parsed boxes."""
    return prediction[-1 if which == "last" else 0] if isinstance(prediction, tuple) else prediction


def all_boxes(prediction: BoxPrediction) -> list[Sequence[float]]:
    """Return every box of a prediction: of a text, those of its final answer, else those of the model's last turn."""
    if isinstance(prediction, str):
        return [*(complete_boxes(final_section(prediction)) or complete_boxes(last_turn(prediction)))]
    if prediction is None:
        return []
    return list(map(numbers_of, prediction if isinstance(prediction, tuple) else [prediction]))
