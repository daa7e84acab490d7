"""Notice a run that was read in the wrong frame or box format. The truth serves the warning, never the score."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import get_args

import numpy as np

from regionmetrics.geometry.arrays import Bools, Floats, ratio
from regionmetrics.geometry.boxes import BoxFormat, convert_boxes, paired_iou
from regionmetrics.geometry.frames import DISTINCT, Frame, as_frame, change_frame, needs_size
from regionmetrics.results.columns import as_numbers, coded
from regionmetrics.results.items import Items

MANY_OUTSIDE = 0.05

_OUTSIDE_MARGIN = 0.05  # models overshoot an edge by a few pixels
_SAMPLE = 1_000  # items that are enough to tell
_FAR_BETTER = 0.1  # the gain in accuracy, which must also turn two hits into three
MIN_ITEMS = 20  # for fitting a scale, which would match any few boxes


def are_outside(coordinates: Floats, bounds: Floats | float) -> Bools:
    """Return which coordinates are clearly below 0 or over their bounds."""
    return (coordinates > bounds * (1 + _OUTSIDE_MARGIN)) | (coordinates < -bounds * _OUTSIDE_MARGIN)


def sample_of(items: Items) -> Items:
    """Return evenly spread items, the same whatever the order of the rows."""
    return items.take(items.order[:: math.ceil(len(items) / _SAMPLE)])


def warnings(
    items: Items, as_read: Floats, stated: Frame | None, own_format: BoxFormat, true_format: BoxFormat
) -> list[str]:
    """Return at most one warning about items that all have a box."""
    if not len(items):
        return []
    target = as_frame(items.fields["frame"][0])
    boxes, truth = as_numbers(items.fields["extracted"], 4), as_numbers(items.fields["reference"], 4)
    sizes = np.stack([as_numbers(items.fields[side]) for side in ("width", "height")], axis=1)
    now, written = _accuracy(boxes, truth), convert_boxes(as_read, own_format, "xyxy")
    place = partial(change_frame, source=stated, target=target, sizes=sizes) if stated else None
    formats = _other_formats(as_read, boxes, truth, own_format, true_format, place)
    setting = max(formats, key=formats.__getitem__)
    fits = {
        name: _accuracy(change_frame(written, as_frame(name), target, sizes), truth)
        for name in DISTINCT
        if not (needs_size(as_frame(name), target) and np.isnan(sizes).any())
    }
    best = max(fits, key=lambda name: round(fits[name] * 50), default=None)  # near ties go to the plainer frame
    if is_far_better(formats[setting], now) and formats[setting] > fits.get(best or "", 0):
        return [
            f"Another box format fits far better: {formats[setting]:.0%} of the boxes would be hits, against "
            f"{now:.0%}. If that is how they are written, set {setting}."
        ]
    if best and is_far_better(fits[best], now):
        return [
            f"The frame {best} fits far better: {fits[best]:.0%} of the boxes would be hits, against {now:.0%}. "
            f"If the model writes that frame, set frame={best}."
        ]
    if stated and stated.scale != 1 and 0 < np.abs(written).max() <= 1 and (target.scale or truth.max() > 1):
        return [
            f"Every box lies within 0-1, but the frame is {stated}. If they are shares of the image, set frame=unit."
        ]
    return scale_warnings(boxes, truth, items.fields["group"])


def scale_warnings(boxes: Floats, truth: Floats, groups: Sequence[str | None]) -> list[str]:
    """Warn if scaling each axis would bring the boxes far nearer to the truth, which needs no image sizes."""
    if len(boxes) < MIN_ITEMS:
        return []
    # Image sizes vary, so one scale gives few hits even when the frame is the cause; the mean IoU still shows it.
    before, after = (paired_iou(one, truth).mean() for one in (boxes, fit_scales(boxes, truth, groups)))
    if after >= max(before + _FAR_BETTER / 2, 1.5 * before):
        return [
            f"The boxes seem to be in another frame than the truth: scaling each axis would lift their mean IoU from "
            f"{before:.2f} to {after:.2f}. Check frame=, that the rows have the original image's `width` and `height`, "
            "and for Qwen2.5-VL the run's max_pixels= and min_pixels=."
        ]
    return []


def _other_formats(
    as_read: Floats,
    boxes: Floats,
    truth: Floats,
    own_format: BoxFormat,
    true_format: BoxFormat,
    place: Callable[[Floats], Floats] | None,
) -> dict[str, float]:
    """Return the accuracy if the predictions, or else the references, were in each format."""
    true_numbers, fits = convert_boxes(truth, "xyxy", true_format), {}
    for name in get_args(BoxFormat):
        if place and name != own_format:
            fits[f"prediction_format={name}"] = _accuracy(place(convert_boxes(as_read, name, "xyxy")), truth)
        if name != true_format:
            fits[f"reference_format={name}"] = _accuracy(boxes, convert_boxes(true_numbers, name, "xyxy"))
    return fits


def is_far_better(accuracy: float, now: float) -> bool:
    """Whether a gain is too large to be chance."""
    return accuracy >= max(now + _FAR_BETTER, 1.5 * now)


def _accuracy(boxes: Floats, truth: Floats) -> float:
    return float(np.mean(paired_iou(boxes, truth) > 0.5))


def fit_scales(boxes: Floats, truth: Floats, groups: Sequence[str | None]) -> Floats:
    """Scale each axis by the median ratio of the centres, by group, since a group's images tend to be alike."""
    ratios = ratio(truth[:, :2] + truth[:, 2:], boxes[:, :2] + boxes[:, 2:], 1.0).clip(-1e6, 1e6)
    scales, codes = np.tile(_median(ratios), (len(boxes), 1)), coded([group or "" for group in groups])[1]
    for code in np.flatnonzero(np.bincount(codes) >= MIN_ITEMS):
        scales[codes == code] = _median(ratios[codes == code])
    scaled: Floats = boxes * np.tile(scales, 2)
    return scaled


def _median(rows: Floats) -> Floats:
    # np.median imports numpy.ma, which takes longer than all the warnings.
    middle: Floats = np.sort(rows, axis=0)[[(len(rows) - 1) // 2, len(rows) // 2]].mean(axis=0)
    return middle
