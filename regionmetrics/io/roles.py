"""Propose which column holds what, from the columns' names and content. Only `describe` and error messages use this."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from regionmetrics.core.cells import as_text, unwrapped
from regionmetrics.errors import InputError
from regionmetrics.parsing.boxes import read_box
from regionmetrics.parsing.chats import assistant_turns, is_chat
from regionmetrics.parsing.literals import structured
from regionmetrics.parsing.patterns import deferred

Columns = Mapping[str, Sequence[Any]]
# `boxes` are lists of boxes, `regions` a mix of boxes and masks, and `nothing` the empty list.
Content = Literal[
    "box", "boxes", "mask", "regions", "point", "nothing", "yes-no", "flag", "letter", "number", "short text", "text",
    "other", "video", "span",
]  # fmt: skip

REGIONS: tuple[Content, ...] = ("box", "boxes", "mask", "regions")

_NO_ANSWER = deferred(
    r"token|time|latency|(?:^|[_.])(?:len|length|n|num|count|ms|id|ids|path|file|dir|type|name|size|format|mode)(?:$|[_.])"
    r"|prob|logit|score|conf|judge|review|prompt|reason|think|iou|error|(?:^|[_.])is_|(?:^|[_.])model$|hash"
)
# The first pattern that a name has gives its rank, the best first.
_PREDICTIONS = (
    r"(?:pars|extract|filter|clean|norm|process).*(?:resp|out|pred|ans|box)|(?:resp|out|pred|ans).*(?:pars|extract|norm)",
    r"respons|output|generat|completion|reply|resps|(?:^|[_.])raw|assistant",
    r"pred|hypothes|guess|chosen|(?:model|llm|vlm|ai|gen|final|my)[_ .]?(?:ans|text|box|bbox|res|choice|point|click)"
    r"|extraction",
    r"^(?:text|answer|ans|result|caption|content|messages|bbox|box|mask|segmentation|point|click|coordinate)$",
)
_PREDICTION_RANKS = (3, 1, 2, 4)
_REFERENCES = (
    r"ground[_ ]?truth|(?:^|[_. ])(?:gt|gts|gold|truth|true|expected|reference|ref|actual)(?:$|[_. ])"
    r"|(?:correct|right)[_ ]?(?:ans|opt|choice|letter|label)",
    r"(?:^|[_.])(?:labels?|targets?|solution)(?:$|[_.])",
    r"(?:^|\.)(?:answers?|ans|key|b?box(?:es)?|masks?|segmentation|polygons?)$",
)
_OTHERS = {
    "id": r"id|uid|uuid|qid|pid|"
    r"(?:question|sample|doc|item|example|problem|data|ann|ref)[_ ]?(?:id|idx|index)|idx|index|key",
    "question": r"question|query|problem|expression|sentence|sent|instruction|prompt|input|text",
    "options": r"options|choices|all_choices|candidates",
    "image": r"(?:image|img)(?:[_ ]?(?:path|file|name|filename|id))?|file_?name",
    "width": r"(?:(?:image|img|orig|original)[_ ]?)?(?:width|w)",
    "height": r"(?:(?:image|img|orig|original)[_ ]?)?(?:height|h)",
    "group": r"group|split|category|subset|task|type|subject|dataset",
}
_SIZE = deferred(r"(?:(?:image|img|orig|original|screen|screenshot)[_ ]?)?(?:size|shape|wh|hw|resolution)")
_ASKS = deferred(
    r"\A[^.!?]*\?|\?$|\A(?:<image>\s*)?(?:please|describe|locate|find|identify|count|select)\b",
    re.IGNORECASE | re.MULTILINE,
)
_BOX_KEYS = frozenset({"bbox", "bbox_2d", "box_2d", "box"})
_CLICKS = deferred(r"(?:click|tap)\(")  # whose argument may be a box
_MOST = 0.95
_MAX_GROUPS = 60


class Proposal(NamedTuple):
    """Our names to the file's, what the references are, and the columns that might as well fill a role."""

    mapping: dict[str, str]
    content: Content | None
    rivals: dict[str, list[str]]
    answers: Content | None = None  # what the predictions are, or what their texts spell
    parsed: str | None = None  # a column of points, beside the text that they were read from

    def renamed(self) -> dict[str, str]:
        """Return the entries that `columns=` needs."""
        return {plain: own for plain, own in self.mapping.items() if plain != own}


def is_answer_name(name: str) -> bool:
    """Whether a column is named like a prediction or a reference."""
    return bool(prediction_rank(name) or _reference_rank(name))


def is_usual_name(name: str) -> bool:
    """Whether a column is named like any that we read."""
    is_short = len(name) < 40 and name.count(" ") < 3
    return is_short and (is_answer_name(name) or any(re.fullmatch(pattern, name) for pattern in _OTHERS.values()))


@lru_cache(maxsize=1024)
def prediction_rank(name: str) -> int | None:
    """Return 1 for the name of a model's raw text, 2 and 3 for a prediction and one parsed, and 4 for a vague one."""
    if _NO_ANSWER.search(name) or re.search(_REFERENCES[0], name):
        return None
    return next(
        (rank for pattern, rank in zip(_PREDICTIONS, _PREDICTION_RANKS, strict=True) if re.search(pattern, name)), None
    )


@lru_cache(maxsize=1024)
def _reference_rank(name: str) -> int | None:
    if _NO_ANSWER.search(name) or (prediction_rank(name) or 4) < 4 or name.endswith("true_false"):
        return None
    return next((rank for rank, pattern in enumerate(_REFERENCES, start=1) if re.search(pattern, name)), None)


def propose(
    columns: Columns, *, has_prediction: bool = True, has_reference: bool = True, questions: Sequence[Any] = ()
) -> Proposal:
    """Return the roles of the columns of a run, of its predictions alone, or of its references alone.

    `questions` are those of the references, which the run may repeat.
    """
    contents = {name: content_of(cells) for name, cells in columns.items() if is_answer_name(name)}
    usable = [name for name, content in contents.items() if content != "other"]
    usable = [name for name in usable if not _holds_questions(name, columns, questions)]
    predictions = {name: rank for name in usable if has_prediction and (rank := prediction_rank(name))}
    usable = [name for name in usable if contents[name] != "point"]  # no task takes a point as the truth
    references = {name: rank for name in usable if has_reference and (rank := _reference_rank(name))}
    if len(references) > 1 and all(rank == 4 for rank in predictions.values()) and "text" not in predictions:
        references = {name: rank for name, rank in references.items() if name not in predictions} or references
    answers = {name: _spelled(columns[name]) or contents[name] for name in predictions}
    has_boxes = any(own in (*REGIONS, "point") for own in answers.values())
    best = {
        "reference": _best(columns, {name: _fit(contents[name], rank, has_boxes) for name, rank in references.items()})
    }
    rest = {
        name: (rank, contents[name] == "flag") for name, rank in predictions.items() if name not in best["reference"]
    }
    best["prediction"] = _best(columns, rest)
    mapping = {role: best[role][0] for role in ("prediction", "reference") if best[role]}
    for role in _OTHERS:
        if name := _other(role, {name: cells for name, cells in columns.items() if name not in mapping.values()}):
            mapping[role] = name
    if "width" not in mapping and (size := next((name for name in columns if _is_size(name, columns[name])), None)):
        first, second = ("height", "width") if size.endswith(("hw", "shape")) else ("width", "height")
        mapping |= {first: f"{size}.0", second: f"{size}.1"}
    if "id" in columns and "id" not in mapping and "id" not in mapping.values():
        mapping["id"] = ""  # it repeats, so it is not the items'
    rivals = {role: names[1:] for role, names in best.items() if len(names) > 1}
    prediction = mapping.get("prediction", "")
    points = [name for name in rest if contents[name] == "point" and name != prediction]
    parsed = min(points, key=rest.__getitem__, default=None)
    return Proposal(mapping, contents.get(mapping.get("reference", "")), rivals, answers.get(prediction), parsed)


def _holds_questions(name: str, columns: Columns, known: Sequence[Any]) -> bool:
    """Whether a column whose name suits both a question and a reply, such as `text`, holds the questions."""
    if prediction_rank(name) != 4 or not re.fullmatch(_OTHERS["question"], name):
        return False
    texts = [cell.strip() for cell in columns[name] if isinstance(cell, str)]
    asked = {cell.strip() for cell in known if isinstance(cell, str)}
    # Beside a column of questions, a question mark is more likely part of a model's reasoning.
    is_only = _other("question", columns) == name
    count = sum(
        text.partition("\n")[0] in asked or text in asked or (is_only and bool(_ASKS.search(text))) for text in texts
    )
    return 2 * count > len(columns[name])


def id_columns(columns: Columns) -> list[str]:
    """Return the columns that are named like ids: first those that name an item, then those that count rows."""
    names = [name for name in columns if re.fullmatch(_OTHERS["id"], name.rpartition(".")[2])]
    return sorted(names, key=lambda name: (counts_rows(name), name != "id", name.count(".")))


def counts_rows(name: str) -> bool:
    """Whether a column is named like a position, which need not be the same in two files."""
    return name.endswith(("idx", "index"))


def is_unique(cells: Sequence[Any]) -> bool:
    """Whether a column can serve as ids."""
    return _suits("id", [cell for cell in cells if cell is not None], len(cells))


def _fit(content: Content, rank: int, has_boxes: bool) -> tuple[bool, bool, int]:
    """Order references: those that the predictions can be compared with, then short ones, then by their names."""
    return (content in REGIONS) != has_boxes, content in ("text", "flag"), rank


def _best(columns: Columns, ranks: Mapping[str, tuple[int, ...]]) -> list[str]:
    """Return the best column, and then any as good that hold something else."""
    best = sorted((name for name in ranks if ranks[name] == min(ranks.values())), key=lambda name: name.count("."))
    return best[:1] + [name for name in best[1:] if repr(columns[name]) != repr(columns[best[0]])]


def _other(role: str, columns: Columns) -> str | None:
    if role == "id":
        return next((name for name in id_columns(columns) if is_unique(columns[name])), None)
    for pattern in _OTHERS[role].split("|") if role in ("question", "group") else [_OTHERS[role]]:
        names = [name for name in columns if re.fullmatch(pattern, name.rpartition(".")[2])]
        for name in sorted(names, key=lambda name: (name != role, name.count("."))):
            if _suits(role, [cell for cell in columns[name] if cell is not None], len(columns[name])):
                return name
    return None


def _suits(role: str, cells: list[Any], size: int) -> bool:
    if role == "options":
        return bool(cells) and all(isinstance(_opened(cell), (list, dict)) for cell in cells)
    if not cells or not all(isinstance(cell, (str, int, float)) for cell in cells):
        return False
    if role == "id":
        return len(set(cells)) == size
    if role == "group":
        return len(set(cells)) <= min(_MAX_GROUPS, size / 2)
    return content_of(cells) == "number" if role in ("width", "height") else True


def _is_size(name: str, cells: Sequence[Any]) -> bool:
    sizes = map(_opened, cells[:20]) if _SIZE.fullmatch(name.rpartition(".")[2]) else [None]
    return all(isinstance(size, (list, tuple)) and len(size) in (2, 3) for size in sizes)


def _spelled(cells: Sequence[Any]) -> Content | None:
    """Return the kind of place that a third of a column's texts or more spell, if there is one."""
    counts = Counter(_place(text) for text in map(_model_text, cells[:: 1 + len(cells) // 50]) if text is not None)
    counts.pop("nothing", None)  # a refusal suits any kind
    places: list[Content] = [place for place, _ in counts.most_common() if place != "text"]
    return places[0] if places and 3 * (counts.total() - counts["text"]) > counts.total() else None


def _model_text(cell: Any) -> str | None:
    value = "".join(assistant_turns(cell)[-1:]) if is_chat(cell) else unwrapped(cell)
    return value if isinstance(value, str) else None


def _place(text: str) -> Content:
    from regionmetrics.parsing.points import places_in  # every run needs this module, and few need that parser

    if "(" not in text and _content(text) == "mask":  # as a sheet holds a polygon; models list points as tuples
        return "mask"
    places, box = places_in(text), read_box(text).box
    # Two pairs may be a box's corners or two points, but in a longer list they are points.
    is_list = not isinstance(places, str) and len(places) > 2 and len(places[0]) == 2 and "box" not in text
    if box is not None and not is_list and not _CLICKS.search(text):
        return "box"
    return "point" if not isinstance(places, str) else "nothing" if places == "refusal" else "text"


def content_of(cells: Sequence[Any]) -> Content:
    """Return what nearly all of a column's cells are."""
    counts = Counter(_content(cell) for cell in cells[:500] if cell is not None)
    if places := _places(counts):
        # A single item without a target changes the task, and such items often come last.
        return _places(counts + Counter(_content(cell) for cell in cells[500:] if cell is not None)) or places
    counts["short text"] += counts.pop("nothing", 0)
    total = counts.total()
    if counts["flag"] < total:  # 0 and 1 among other numbers are numbers
        counts["number"] += counts.pop("flag", 0)
    if total and counts.most_common(1)[0][1] >= _MOST * total:
        return counts.most_common(1)[0][0]
    if not total or 2 * counts["other"] > total:
        return "other"
    return "text" if 2 * counts["text"] > total else "short text"


def _places(counts: Counter[Content]) -> Content | None:
    """Return the one content that covers cells which are nearly all points, regions or empty lists."""
    regions = {content for content in REGIONS if counts[content]}
    enough = _MOST * counts.total() - counts["nothing"]
    if counts["point"] and counts["point"] >= enough:
        return "point"
    if not regions or sum(counts[content] for content in regions) < enough:
        return None
    if "mask" in regions:
        return "mask" if len(regions) == 1 else "regions"
    return "boxes" if "boxes" in regions or counts["nothing"] else "box"


def is_detections(value: Mapping[Any, Any]) -> bool:
    """Whether an object is a detector's boxes with their scores."""
    return all(any(str(key).endswith(ends) for key in value) for ends in ("boxes", ("scores", "confidences", "logits")))


def _content(cell: Any) -> Content:
    value = unwrapped(_opened(cell))
    if is_chat(value):
        return "text"
    if isinstance(value, Mapping) and value.keys() & _BOX_KEYS:
        return "box"
    if isinstance(value, Mapping) and is_detections(value):
        return "boxes"
    if isinstance(value, np.ndarray) and value.ndim == 2 and value.shape[1] in (2, 4) and value.dtype != bool:
        value = value.tolist()
    if isinstance(value, Mapping) or getattr(value, "ndim", 0) == 2:
        return "mask" if not isinstance(value, Mapping) or value.keys() & {"counts", "polygons", "shapes"} else "other"
    if isinstance(value, (list, tuple, np.ndarray)):
        return _list_content(list(value))
    try:
        text = str(as_text(value)).strip()
    except InputError:
        return "other"
    for content, pattern in _TEXTS.items():
        if pattern.fullmatch(text):
            return content
    return "text"


_TEXTS: dict[Content, re.Pattern[str]] = {
    "yes-no": deferred(r"(?:yes|no)\.?", re.IGNORECASE),
    "flag": deferred(r"[01]|true|false", re.IGNORECASE),
    "letter": deferred(r"\(?[A-Z]\)?\.?"),
    "number": deferred(r"-?[\d,]*\.?\d+"),
    "short text": deferred(r".{1,60}"),
}


def _list_content(values: list[Any]) -> Content:
    if not values:
        return "nothing"
    if all(isinstance(value, str) for value in values):
        return "short text"
    if all(value is None or (isinstance(value, Mapping) and "counts" in value) for value in values):
        return "video"
    if all(isinstance(value, Mapping) and value.keys() & _BOX_KEYS for value in values):
        return "boxes"
    lengths = {len(value) if isinstance(value, (list, tuple)) or np.ndim(value) else 0 for value in values}
    if lengths == {4}:
        return "boxes"
    if (lengths, len(values)) in (({0}, 4), ({2}, 2)):
        return "box"
    if len(values) == 2 and all(isinstance(value, Real) for value in values):
        return "point"
    return "mask" if len(values) > 5 or min(lengths) > 1 else "other"


def _opened(cell: Any) -> Any:
    if isinstance(cell, str) and cell.startswith(("[", "{", "(")) and (len(cell) > 3 or cell == "[]"):
        with suppress(InputError):
            return structured(cell)
    return cell
