"""The reward for a short answer."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from regionmetrics.integrations.rewards.base import TaskReward
from regionmetrics.tasks.answer import Answer


@dataclass(frozen=True, kw_only=True)
class AnswerReward(TaskReward):
    """1 if the task `answer` finds the final answer right: an option, yes or no, a number, a formula or a text.

    Args:
        tolerance: How far a number may be off, as a share of the reference.
        columns: Our names (`reference`, `options`) to your data set's, where they differ.
        reasoning_marks: The two texts that open and close the model's reasoning, if not the usual ones.
        reasoning_opened: Whether the prompt opens the reasoning, so that a completion starts inside it.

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
