"""The rewards for points and for sets of boxes. Under neither does a hedge earn more than a guess."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from regionmetrics.core.cells import as_number
from regionmetrics.core.verdicts import Measured
from regionmetrics.errors import InputError, brief
from regionmetrics.geometry.boxes import BoxFormat
from regionmetrics.geometry.frames import Frame, as_frame
from regionmetrics.integrations.reward_base import TaskReward, as_flag
from regionmetrics.parsing.points import Numbers, places_in
from regionmetrics.parsing.sections import final_section, has_several_answer_tags, tool_calls
from regionmetrics.results.columns import Column
from regionmetrics.tasks.boxes import Boxes
from regionmetrics.tasks.located import Located
from regionmetrics.tasks.point import Point
from regionmetrics.tasks.several import REFUSAL

_CONCLUSION = r"Final [Aa]nswer|\\boxed|(?:\A|\n)\W{0,3}Action\W{0,2}:"
_CONCLUDES = re.compile(_CONCLUSION)
_ANOTHER_ANSWER = re.compile(rf"{_CONCLUSION}|\b(?i:or|alternatively|otherwise|maybe|also)\b")


@dataclass(frozen=True, kw_only=True)
class LocatedReward(TaskReward):
    """The frames and formats of a reward whose task is `Located`."""

    frame: Frame | str
    reference_frame: str = "pixels"
    max_pixels: int | None = None
    min_pixels: int | None = None
    prediction_format: BoxFormat = "xyxy"
    reference_format: BoxFormat = "xyxy"

    def located(self, kind: type[Located], **options: Any) -> Located:
        """Return a task with these settings, after refusing frames that it could not use."""
        task = kind(
            frame=self.frame,
            reference_frame=self.reference_frame,
            max_pixels=self.max_pixels,
            min_pixels=self.min_pixels,
            prediction_format=self.prediction_format,
            reference_format=self.reference_format,
            **options,
        )
        task.source_frame()
        target = as_frame(self.reference_frame)
        if target != Frame(scale=target.scale):
            raise InputError("reference_frame is a plain frame: pixels, unit or a grid such as grid1000.")
        return task


@dataclass(frozen=True, kw_only=True)
class PointReward(LocatedReward):
    """1 if the final answer's one point lies in the `reference`; with `share`, the share of its different points.

    >>> PointReward(frame="pixels")(["click(5, 5)", "(5, 5) or (50, 50)", "asdf"], reference=[[0, 0, 9, 9]] * 3)
    [1.0, 0.0, 0.0]
    """

    reads_calls = True

    share: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "share", as_flag(self.share, "share"))

    @property
    def __name__(self) -> str:
        return "point_share" if self.share else "point_accuracy"

    @cached_property
    def task(self) -> Located:
        return self.located(Point, points="share")

    def answer_in(self, text: str) -> str:
        if has_several_answer_tags(text):
            return ""
        return super().answer_in(text) + "".join(map(_as_call, tool_calls(text)))

    def predictions(self, answers: Sequence[str]) -> Column:
        return [None if own and len(own) > 1 and not self.share else own for own in map(_offered, answers)]


def _as_call(content: str) -> str:
    return f"<tool_call>{content}</tool_call>"


def _offered(answer: str) -> list[Numbers] | None:
    """Return the different points that an answer offers: none for a refusal, and None if it cannot be read.

    The task reads only the last call, the last conclusion and the plainest kind of point, which would hide a hedge.
    """
    read = places_in(answer)
    if isinstance(read, str) and read != REFUSAL:
        return None
    words = final_section(answer)
    concludes = _CONCLUDES.search(words)  # what comes before is the model's thought
    parts = [*_ANOTHER_ANSWER.split(words[concludes.start() if concludes else 0 :]), *map(_as_call, tool_calls(answer))]
    others = [places_in(part, every=True) for part in dict.fromkeys(parts)]
    places = dict.fromkeys(place for found in (read, *others) if not isinstance(found, str) for place in found)
    if isinstance(read, str):
        return None if places else []
    return [place for place in places if len(place) == 2] or list(places)  # a box beside a point is what it is in


@dataclass(frozen=True, kw_only=True)
class BoxesReward(LocatedReward):
    """The matched pairs as a share of those pairs, the spare boxes and the missed ones: the sets' Jaccard index.

    It orders replies as their F1 does. But F1 would pay 2/3 for two candidates, of which a guess earns 1/2.

    >>> BoxesReward(frame="pixels")(["[0, 0, 9, 9]", "[0, 0, 9, 9] " * 100, "[]"], reference=[[[0, 0, 9, 9]]] * 3)
    [1.0, 0.01, 0.0]
    """

    threshold: float = 0.5

    def __post_init__(self) -> None:
        threshold = as_number(self.threshold, "threshold")
        if threshold is None or not 0 <= threshold < 1:
            raise InputError(f"threshold is a fraction from 0 to below 1, not {brief(self.threshold)}.")
        object.__setattr__(self, "threshold", threshold)
        super().__post_init__()

    @property
    def __name__(self) -> str:
        return f"boxes_jaccard_{self.threshold}"

    @cached_property
    def task(self) -> Located:
        return self.located(Boxes, threshold=self.threshold)

    def paid(self, measured: Measured) -> Any:
        stats = measured.stats
        either = stats["predicted"] + stats["true"] - stats["matched"]
        return np.where(stats["true"] > 0, stats["matched"] / np.maximum(either, 1), stats["score"])
