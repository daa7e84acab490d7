"""The options that say which frame a model writes its coordinates in."""

from __future__ import annotations

from typing import Annotated

import numpy as np
from pydantic import PlainSerializer, PlainValidator, model_validator
from typing_extensions import Self

from regionmetrics.core.batch import Batch
from regionmetrics.core.options import option
from regionmetrics.core.scorer import Scorer
from regionmetrics.errors import InputError
from regionmetrics.geometry.arrays import Floats
from regionmetrics.geometry.frames import PRESETS, Frame, as_frame

# A frame is kept as its name, which is what a signature shows.
FrameOption = Annotated[
    Frame | str | None,
    PlainValidator(lambda frame: None if frame is None else str(frame).strip().lower()),
    PlainSerializer(lambda name: name),
]


class Framed(Scorer):
    """A scorer of coordinates, whose frame the caller or the protocol must state."""

    reads = ("width", "height")

    frame: FrameOption = option(None, "The frame that the model writes in, such as pixels or qwen2-vl.")
    max_pixels: int | None = option(
        None, "The max_pixels of Qwen's image processor, if the run did not use the preset's.", gt=0
    )
    min_pixels: int | None = option(
        None, "The min_pixels of Qwen's image processor, if the run did not use the preset's.", later=True, gt=0
    )

    @model_validator(mode="after")
    def _check_frame(self) -> Self:
        if self.frame is not None:
            self.source_frame()
        return self

    def needs_frame(self, batch: Batch) -> bool:
        """Whether `frame` is needed to read these predictions, which it is unless a parser has its own scale."""
        return True

    def source_frame(self) -> Frame:
        """Return the frame of the predictions."""
        if self.frame is None:
            raise InputError(
                f"State the frame that the model writes coordinates in, as in frame=pixels (--set frame=pixels). "
                f"`regionmetrics describe` looks for the one that fits. Presets: {', '.join(PRESETS)}."
            )
        return as_frame(self.frame, self.max_pixels, self.min_pixels)

    def check_sizes(self, batch: Batch, target: Frame, sizes: Floats | None = None) -> None:
        """Refuse a batch that lacks an image's size."""
        unknown = np.isnan(batch.sizes if sizes is None else sizes).any(axis=1)
        if not unknown.any():
            return
        message = (
            f"the image size is needed to bring coordinates from the frame {self.frame} onto truth in {target}. "
            "Add `width` and `height` columns, or pass references that have them."
        )
        if "images" in self.takes:
            message += " Or pass the folder of the pictures as images=."
        if "reference_frame" in type(self).model_fields and not target.scale:
            message += " If the truth is on the model's scale, say so, as in reference_frame=grid1000."
        raise batch.error(int(unknown.argmax()), message)


def frame_of_references(batch: Batch, stated: str) -> Frame:
    """Return the one frame of the references: that of their `reference_frame` column, else the stated one."""
    names = {str(name or stated) for name in batch.details.get("reference_frame", [None])}
    frame = as_frame(names.pop())
    if names or frame != Frame(scale=frame.scale):
        raise InputError("All references must be in one plain frame: pixels, unit or a grid such as grid1000.")
    return frame
