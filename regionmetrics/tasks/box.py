"""One box for each item: read it, bring it into the truth's frame, and compare."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, ClassVar, get_args

import numpy as np

from regionmetrics.core import advice
from regionmetrics.core.batch import Batch
from regionmetrics.core.kinds import BOX
from regionmetrics.core.options import option
from regionmetrics.core.resources import Resources
from regionmetrics.core.rows import Row, each
from regionmetrics.core.verdicts import Measured, Reason
from regionmetrics.core.votes import Ballots
from regionmetrics.geometry import frames
from regionmetrics.geometry.arrays import Bools, Floats, Ints, any_in_row
from regionmetrics.geometry.boxes import BoxFormat, convert_boxes, paired_iou
from regionmetrics.geometry.frames import Frame, as_frame, change_frame, needs_size
from regionmetrics.geometry.masks import mask_to_box
from regionmetrics.parsing.named_boxes import as_stated
from regionmetrics.results.columns import ArrayColumn, Column, as_numbers
from regionmetrics.results.metrics import Report, mean
from regionmetrics.results.result import Result
from regionmetrics.tasks import frame_fit
from regionmetrics.tasks.box_cells import (
    BOX_OR_REGION,
    BOX_PREDICTION,
    Readings,
    Which,
    all_boxes,
    chosen,
    read_column,
    read_robustly,
)
from regionmetrics.tasks.framed import Framed, frame_of_references
from regionmetrics.tasks.misses import box_miss_kinds
from regionmetrics.tasks.named_truth import as_corners, check_format_fits_names, inverted_error
from regionmetrics.tasks.place_ballots import by_overlap
from regionmetrics.tasks.regions import known_size, true_masks

_STEPS = tuple(percent / 100 for percent in range(50, 100, 5))
_SHOWN_STEPS = (0.5, 0.75, 0.9)


class BoxScorer(Framed):
    """What all scorers of one box share. A subclass says where the truth is, and which `thresholds` it reports."""

    prediction_kind = BOX_PREDICTION
    reference_kind = BOX
    reasons = {
        "correct": Reason("the IoU passes 0.5"),
        "low_iou": Reason("the IoU does not pass 0.5"),
        "none": Reason("the text has no box", unreadable=True, counted=True),
        "point": Reason("the text has a point, not a box", unreadable=True, counted=True),
        "wrong_count": Reason("the text has a list of other than four numbers", unreadable=True, counted=True),
        "cut_off": Reason("the text ends before its box does", unreadable=True, counted=True),
        "inverted": Reason("the box's corners are in the wrong order", counted=True),
    }
    thresholds: ClassVar[tuple[float, ...]]

    box: Which = option(
        "first", "Which of several boxes in the final answer counts. With any, the truth picks the best one."
    )
    inclusive: bool = option(False, "Whether an IoU that equals the threshold is a hit.")
    swap_corners: bool = option(False, "Whether the corners of an inverted box are put in order.")
    clip: bool = option(False, "Whether a box is clipped to the image.")
    prediction_format: BoxFormat = option(
        "xyxy", "The layout of a predicted box: corners, corner and size, or centre and size.", later=True
    )
    reference_format: BoxFormat = option(
        "xyxy", "The layout of a true box: corners, corner and size, or centre and size.", later=True
    )

    def stated_frame(self) -> Frame | None:
        """Return the frame of the numbers as written, or None if each box's own values decide it."""
        return self.source_frame()

    def truth(self, batch: Batch) -> tuple[Floats, Frame]:
        """Return the true boxes and their frame."""
        raise NotImplementedError

    def reader(self) -> Hashable:
        """Return the options that `read_texts` depends on. Scorers that agree on them share their readings."""
        return self.box

    def read_texts(self, texts: Sequence[str]) -> Readings:
        """Return the box of each text."""
        return read_robustly(texts, self.box)

    def needs_sizes(self, target: Frame) -> bool:
        """Whether bringing the boxes into the truth's frame takes the images' sizes."""
        return needs_size(self.source_frame(), target) or (self.clip and not target.scale)

    def placed(self, readings: Readings, sizes: Floats, target: Frame) -> Floats:
        """Return the predicted boxes in the truth's frame."""
        corners = convert_boxes(readings.boxes, self.prediction_format, "xyxy")
        return change_frame(corners, self.source_frame(), target, sizes)

    def overlap(self, boxes: Floats, truth: Floats) -> Floats:
        """Return the IoUs."""
        return paired_iou(boxes, truth)

    def measure(self, batch: Batch, resources: Resources) -> Measured:
        self.source_frame()
        truth, target = self.truth(batch)
        if self.needs_sizes(target):
            self.check_sizes(batch, target)
        readings = batch.remember(self.reader(), lambda: read_column(batch.predictions, self.box, self.read_texts))
        readings = self._without_names(readings)
        if self.box == "any":
            readings = self._best_fitting(readings, batch, truth, target)
        found = batch.remember(("found", self.reader()), lambda: ~np.array(readings.failures, object).astype(bool))
        boxes = self.placed(readings, batch.sizes, target)
        bounds = _bounds(batch.sizes, target)
        outside = found & any_in_row(frame_fit.are_outside(boxes, bounds))
        boxes = self._mended(boxes, bounds)
        ious = np.where(found, self.overlap(boxes, truth), 0.0)
        hits = {f"acc@{limit:g}": ious >= limit if self.inclusive else ious > limit for limit in self.thresholds}
        x1, y1, x2, y2 = truth.T
        odd = (x2 <= x1) | (y2 <= y1) | any_in_row(truth > (target.scale or np.inf))
        return Measured(
            extracted=ArrayColumn(np.where(found[:, None], boxes, np.nan)),
            reasons=_reasons(readings.failures, found, hits["acc@0.5"], boxes),
            stats={"score": hits["acc@0.5"], "iou": ious, **hits},
            tallies={"outside": outside, "odd_references": odd},
            fields={
                "text": self._shown(batch),
                "reference": self._corner_references(batch.references, truth),
                "width": batch.widths,
                "height": batch.heights,
                "frame": [str(target)] * len(batch),
            },
            miss_kinds=box_miss_kinds(boxes, truth),
        )

    def _without_names(self, readings: Readings) -> Readings:
        """Return readings in which the boxes that had names are in the stated format and order, as the others are."""
        if not readings.named:
            return readings
        boxes, order = readings.boxes.copy(), self.source_frame().order
        boxes[list(readings.named)] = [as_stated(box, self.prediction_format, order) for box in readings.named.values()]
        return Readings(boxes, readings.failures, readings.several)

    def _mended(self, boxes: Floats, bounds: Floats) -> Floats:
        boxes = boxes.clip(0, bounds) if self.clip else boxes
        return np.sort(boxes.reshape(-1, 2, 2), axis=1).reshape(-1, 4) if self.swap_corners else boxes

    def _best_fitting(self, first: Readings, batch: Batch, truth: Floats, target: Frame) -> Readings:
        """Return the readings with each item's box replaced by that of its boxes which has the highest IoU."""
        form = self.prediction_format, self.source_frame().order
        owners, written = batch.remember(("all boxes", form), lambda: _every_box(batch, *form))
        sizes = batch.sizes[owners]
        boxes = self.placed(Readings(written, [], np.zeros(len(owners), bool)), sizes, target)
        order = np.argsort(self.overlap(self._mended(boxes, _bounds(sizes, target)), truth[owners]), kind="stable")
        best = first.boxes.copy()
        best[owners[order]] = written[order]  # an item's last write, its best, stands
        return Readings(best, first.failures, first.several)

    def _corner_references(self, references: Column, truth: Floats) -> Column:
        """Return the references with their boxes as corners, so that a signature does not depend on their format."""
        if self.reference_format == "xyxy":
            return references
        if isinstance(references, ArrayColumn):
            return ArrayColumn(truth)
        return [box if isinstance(own, list) else own for own, box in zip(references, truth.tolist(), strict=True)]

    def true_corners(self, written: Floats) -> Floats:
        """Return true boxes as x1, y1, x2, y2."""
        return as_corners(written, self.reference_format)

    def _shown(self, batch: Batch) -> Column:
        cells = batch.predictions
        has_several = not isinstance(cells, ArrayColumn) and tuple in batch.prediction_types
        return [chosen(prediction, self.box) for prediction in cells] if has_several else cells

    def ballots(self, batch: Batch, extracted: Column) -> Ballots:
        return by_overlap(extracted, paired_iou)

    def why_no_vote(self) -> str | None:
        return "with box=any the truth picks each sample's box." if self.box == "any" else None

    def conventions(self) -> dict[str, Sequence[Any]]:
        return {
            **dict.fromkeys(("inclusive", "swap_corners", "clip"), (False, True)),
            "box": get_args(Which),
            **dict.fromkeys(("prediction_format", "reference_format"), get_args(BoxFormat)),
            "frame": [name for name in frames.DISTINCT if as_frame(name) != self.stated_frame()],
            **super().conventions(),
        }

    def frame_warnings(self, result: Result) -> list[str]:
        """Warn if the boxes would fit far better in another frame or format."""
        sample = frame_fit.sample_of(result.items)
        readings = self._without_names(read_column(self.as_read(sample.fields["text"]), self.box, self.read_texts))
        usable = [
            failure is None and isinstance(truth, list)
            for failure, truth in zip(readings.failures, sample.fields["reference"], strict=True)
        ]
        return frame_fit.warnings(
            sample.take(np.flatnonzero(usable)),
            readings.boxes[usable],
            self.stated_frame(),
            self.prediction_format,
            self.reference_format,
        )

    def warnings(self, result: Result) -> list[str]:
        warnings, counts = super().warnings(result) + advice.one_answer(result), result.counts
        warnings += self.frame_warnings(result)
        if self.box == "any":
            warnings.append("With box=any the truth picks among the model's boxes, so more boxes never score less.")
        if counts["outside"] > frame_fit.MANY_OUTSIDE * result.answers:
            warnings.append(
                f"{counts['outside']} of {result.answers} boxes fall outside the image in the frame {self.frame}. "
                "Check frame=, and that width and height are those of the original image."
            )
        if counts["odd_references"]:
            warnings.append(
                f"{counts['odd_references']} true boxes are empty, inverted or out of range. They are scored as they "
                "stand: check the annotations."
            )
        return warnings


def _every_box(batch: Batch, box_format: BoxFormat, order: str) -> tuple[Ints, Floats]:
    """Return the item that each of all the predicted boxes belongs to, and the boxes in the stated form."""
    listed = batch.remember("all boxes", lambda: list(map(all_boxes, batch.predictions)))
    stated = [as_stated(box, box_format, order) for own in listed for box in own]
    return np.repeat(np.arange(len(batch)), list(map(len, listed))), np.array(stated).reshape(-1, 4)


def _bounds(sizes: Floats, frame: Frame) -> Floats:
    return np.full(4, float(frame.scale)) if frame.scale else np.tile(sizes, 2)


def _reasons(failures: list[str | None], found: Bools, hits: Bools, boxes: Floats) -> list[str]:
    names = np.array(["low_iou", "inverted", "correct"], object)
    x1, y1, x2, y2 = boxes.T
    reasons: list[str] = names[np.where(hits, 2, (x2 < x1) | (y2 < y1))].tolist()
    for position in np.flatnonzero(~found).tolist():
        reasons[position] = str(failures[position])
    return reasons


class Box(BoxScorer):
    """One box for each item: the share of IoUs over 0.5, over stricter thresholds, and the mean IoU."""

    name = "box"
    reference_kind = BOX_OR_REGION
    details = {"reference_frame": "the frame of the references, in place of the option"}
    thresholds = _STEPS

    reference_frame: str = option("pixels", "The frame of the references: pixels, unit or a grid such as grid1000.")

    def report(self) -> Report:
        accuracies = (mean(f"acc@{limit}") for limit in _SHOWN_STEPS)
        return Report((*accuracies, mean("acc@0.5:0.95"), mean("mean_iou", "iou")))

    def truth(self, batch: Batch) -> tuple[Floats, Frame]:
        frame = frame_of_references(batch, self.reference_frame)
        truth = batch.remember(("true boxes", self.reference_format), lambda: self._true_boxes(batch))
        if (inverted := any_in_row(truth[:, 2:] < truth[:, :2])).any():
            at = int(inverted.argmax())
            raise inverted_error(batch, at, batch.references[at], self.reference_format)
        return truth, frame

    def _true_boxes(self, batch: Batch) -> Floats:
        if isinstance(batch.references, ArrayColumn):
            return self.true_corners(batch.references.array)
        check_format_fits_names(self.reference_format, batch)
        boxes = as_numbers(each(batch, _true_box), 4)
        is_written = np.array([isinstance(reference, list) for reference in batch.references])
        return np.where(is_written[:, None], self.true_corners(boxes), boxes)

    def measure(self, batch: Batch, resources: Resources) -> Measured:
        measured = super().measure(batch, resources)
        steps = {limit: measured.stats.pop(f"acc@{limit:g}") for limit in _STEPS}
        measured.stats |= {f"acc@{limit}": steps[limit] for limit in _SHOWN_STEPS}
        measured.stats["acc@0.5:0.95"] = np.mean(list(steps.values()), axis=0)
        return measured


def _true_box(row: Row) -> list[float]:
    if isinstance(row.reference, list):
        return row.reference
    return list(mask_to_box(true_masks(row.reference, known_size(row))[0]))
