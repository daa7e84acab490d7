"""The rewards, as TRL and ms-swift call them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from regionmetrics.core.cells import as_number
from regionmetrics.core.verdicts import Measured
from regionmetrics.errors import InputError, brief, unknown
from regionmetrics.geometry.boxes import BoxFormat, box_iou, convert_boxes
from regionmetrics.geometry.frames import PIXELS, Frame, as_frame, change_frame, needs_size
from regionmetrics.integrations.reward_base import Columns, Reward, TaskReward, as_flag
from regionmetrics.limits import MAX_COORDINATE
from regionmetrics.parsing.boxes import boxes_in, read_box
from regionmetrics.parsing.named_boxes import as_stated
from regionmetrics.parsing.sections import boxed_values
from regionmetrics.results.columns import ArrayColumn, Column, as_numbers
from regionmetrics.tasks.answer import Answer
from regionmetrics.tasks.box import Box

_NUMBER = re.compile(r"[0-9][0-9]*(?:\.[0-9]+)?")
_PLAIN_NUMBERS = frozenset({int, float, np.int32, np.int64, np.float64})


@dataclass(frozen=True, kw_only=True)
class AnswerReward(TaskReward):
    """1 if the task `answer` finds the final answer right: an option, yes or no, a number, a formula or a text.

    >>> AnswerReward()(["<answer>Beagle</answer>", "beagle or pug"], reference=["beagle", "beagle"])
    [1.0, 0.0]
    """

    tolerance: float = 0.0

    @property
    def __name__(self) -> str:
        return "answer"

    @cached_property
    def task(self) -> Answer:
        return Answer(tolerance=self.tolerance)


@dataclass(frozen=True, kw_only=True)
class BoxReward(TaskReward):
    """The IoU of the final answer's one box with the `reference`; with `threshold`, 1 above it, else 0.

    >>> BoxReward(frame="pixels")(["[0, 0, 10, 5]", "[0, 0, 10, 10] or [2, 2, 9, 9]"], reference=[[0, 0, 10, 10]] * 2)
    [0.5, 0.0]
    """

    frame: Frame | str
    threshold: float | None = None
    reference_frame: str = "pixels"
    max_pixels: int | None = None
    min_pixels: int | None = None
    prediction_format: BoxFormat = "xyxy"
    reference_format: BoxFormat = "xyxy"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self._target != Frame(scale=self._target.scale):
            raise InputError("reference_frame is a plain frame: pixels, unit or a grid such as grid1000.")
        _ = self._source  # which refuses a frame of None
        if self.threshold is not None:
            threshold = as_number(self.threshold, "threshold")
            if threshold is None or not 0 <= threshold < 1:
                raise InputError(f"threshold is a fraction from 0 to below 1, not {brief(self.threshold)}.")
            if not isinstance(self.threshold, (int, np.floating)):  # which keep their spelling in `__name__`
                object.__setattr__(self, "threshold", threshold)

    @property
    def __name__(self) -> str:
        return "box_iou" if self.threshold is None else f"box_accuracy_{self.threshold}"

    @cached_property
    def task(self) -> Box:
        return Box(
            frame=self.frame,
            reference_frame=self.reference_frame,
            max_pixels=self.max_pixels,
            min_pixels=self.min_pixels,
            prediction_format=self.prediction_format,
            reference_format=self.reference_format,
        )

    def predictions(self, answers: Sequence[str]) -> Column:
        return ArrayColumn(as_numbers(list(map(self._written, answers)), 4))

    def _written(self, answer: str) -> Sequence[float] | None:
        box = _only_box(answer)
        return None if box is None else as_stated(box, self.prediction_format, self._source.order)

    def paid(self, measured: Measured) -> Any:
        return self._for_iou(measured.stats["iou"])

    def rewards(self, completions: Sequence[Any], columns: Columns) -> list[float | None]:
        if len(completions) == 1 and (iou := self._single_iou(completions[0], columns)) is not None:
            return [float(self._for_iou(iou))]
        return super().rewards(completions, columns)

    def _for_iou(self, iou: Any) -> Any:
        return iou if self.threshold is None else iou > self.threshold

    @cached_property
    def _source(self) -> Frame:
        return self.task.source_frame()

    @cached_property
    def _target(self) -> Frame:
        return as_frame(self.reference_frame)

    @cached_property
    def _needs_size(self) -> bool:
        return needs_size(self._source, self._target)

    @cached_property
    def _only_stretches(self) -> bool:
        stretches = tuple(step for step in self._source.steps if step.stretches)
        return self._target == PIXELS and self._source == Frame(scale=self._source.scale, steps=stretches)

    def _single_iou(self, completion: Any, columns: Columns) -> float | None:
        """Return the task's IoU for one item of plain numbers, or None to leave the item to the task.

        verl asks for one reward at a time, and a batch of one costs ten times as much as this.
        """
        truth = _plain_numbers(columns["reference"][0])
        size = _plain_numbers([columns[name][0] for name in ("width", "height") if name in columns])
        if truth is None or len(truth) != 4 or size is None or min(size, default=1) < 1:
            return None
        if self.reference_format != "xyxy":
            truth = self.task.true_corners(np.array([truth]))[0].tolist()
        if truth[2] < truth[0] or truth[3] < truth[1] or (self._needs_size and len(size) != 2):
            return None
        box = self._written(self.final_answer(completion))
        return 0.0 if box is None else float(box_iou(self._placed(box, size), truth))

    def _placed(self, box: Sequence[float], size: list[float]) -> Sequence[float]:
        source, target = self._source, self._target
        if self.prediction_format != "xyxy":
            box = convert_boxes(box, self.prediction_format, "xyxy").tolist()
        if source == target:
            return box
        if self._only_stretches:
            canvases = _canvases(source, *size)
            if source.scale:
                box = [number * side / source.scale for number, side in zip(box, canvases[-1], strict=True)]
            for before, after in reversed(list(pairwise(canvases))):
                box = [number * old / new for number, old, new in zip(box, before, after, strict=True)]
            return box
        placed: list[float] = change_frame(np.array([box]), source, target, np.array([size]))[0].tolist()
        return placed


@lru_cache(maxsize=1024)
def _canvases(frame: Frame, width: float, height: float) -> tuple[list[float], ...]:
    """Return width, height, width, height of an image before the frame's first step and after each."""
    sizes = [[width, height]]
    for step in frame.steps:
        sizes.append(step.canvas(np.array(sizes[-1])).tolist())
    return tuple(size * 2 for size in sizes)


def _only_box(answer: str) -> tuple[float, ...] | None:
    """Return the box of a final answer, unless it has several different ones."""
    # Fewer numbers are too few for two boxes, which spares the slower scan.
    boxes = set(boxes_in(answer)) if len(_NUMBER.findall(answer)) >= 8 else set()
    box = read_box(answer).box if len(boxes) < 2 else None
    return box if boxes <= {box} else None


def _plain_numbers(cell: Any) -> list[float] | None:
    numbers = cell.tolist() if isinstance(cell, np.ndarray) else cell
    if type(numbers) not in (list, tuple) or not _PLAIN_NUMBERS.issuperset(map(type, numbers)):
        return None
    return list(map(float, numbers)) if all(abs(number) <= MAX_COORDINATE for number in numbers) else None


@dataclass(frozen=True, kw_only=True)
class FormatReward(Reward):
    r"""1 for reasoning and then exactly one answer, neither of them blank. It needs no reference.

    With `answer_form="tag"` an answer tag is all that follows the reasoning. With `"boxed"`, what follows has one
    `\boxed{...}`.

    >>> FormatReward()(["<think>Two and two.</think> <answer>4</answer>", "<answer>4</answer>"])
    [1.0, 0.0]
    """

    answer_form: Literal["tag", "boxed"] = "tag"
    reasoning_required: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "reasoning_required", as_flag(self.reasoning_required, "reasoning_required"))
        if self.answer_form not in ("tag", "boxed"):
            raise unknown("answer_form", self.answer_form, ["tag", "boxed"])

    @property
    def __name__(self) -> str:
        return "format"

    def __call__(self, completions: Sequence[Any], **data: Any) -> list[float]:
        """Return a reward for each completion."""
        return self.rewards(self.checked(completions, data), {})

    def rewards(self, completions: Sequence[Any], columns: Columns) -> list[float]:
        return [float(self._is_well_formed(*self.reply(completion))) for completion in completions]

    def _is_well_formed(self, text: str, opened: bool) -> bool:
        opening, closing = self.marks
        text = opening + text if opened else text
        reasoning, answer = "", text
        if text.lstrip().startswith(opening.lstrip()):
            reasoning, _, answer = text.partition(opening.lstrip())[2].partition(closing)
        if opening in reasoning or opening in answer or closing in answer:
            return False
        if self.reasoning_required and not reasoning.strip():
            return False
        if self.answer_form == "boxed":
            values = boxed_values(answer)
            return len(values) == 1 == answer.count("\\boxed") and bool(values[0].strip())
        before, _, rest = answer.partition("<answer>")
        content, closed, after = rest.partition("</answer>")
        has_one_tag = text.count("<answer>") == 1 == text.count("</answer>")
        return has_one_tag and bool(closed and content.strip()) and not (before + after).strip()
