"""The reward for a time span. Several different spans earn nothing, so spraying never pays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from regionmetrics.core.cells import as_number
from regionmetrics.core.verdicts import Measured
from regionmetrics.errors import InputError, brief
from regionmetrics.integrations.rewards.base import TaskReward
from regionmetrics.parsing.spans import offers_several
from regionmetrics.results.columns import Column
from regionmetrics.tasks.span import Span


@dataclass(frozen=True, kw_only=True)
class SpanReward(TaskReward):
    """The IoU of the final answer's one span with the `reference`; with `threshold`, 1 if the IoU reaches that.

    >>> SpanReward()(["From 2 to 10 seconds.", "2 - 10 s or 20 - 30 s", "10 to 2"], reference=[[2, 12]] * 3)
    [0.8, 0.0, 0.0]
    """

    time_unit: str = "seconds"
    fps: float | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        threshold = as_number(self.threshold, "threshold")
        if self.threshold is not None and (threshold is None or not 0 < threshold <= 1):
            raise InputError(f"threshold is a fraction above 0 and up to 1, not {brief(self.threshold)}.")
        object.__setattr__(self, "threshold", threshold)
        super().__post_init__()

    @property
    def __name__(self) -> str:
        return "span_iou" if self.threshold is None else f"span_accuracy_{self.threshold}"

    @cached_property
    def task(self) -> Span:
        return Span(time_unit=self.time_unit, fps=self.fps)

    def predictions(self, answers: Sequence[str]) -> Column:
        return [None if offers_several(answer) else answer for answer in answers]

    def paid(self, measured: Measured) -> Any:
        ious = measured.stats["iou"]
        return ious if self.threshold is None else self.task.hits(ious, self.threshold)
