"""True boxes: those with named corners or beside a label, and the checks that every task makes of them."""

from __future__ import annotations

from collections.abc import Mapping, Sized
from typing import Any

from regionmetrics.core.batch import Batch
from regionmetrics.core.cells import as_box
from regionmetrics.errors import InputError
from regionmetrics.geometry.arrays import Floats
from regionmetrics.geometry.boxes import BoxFormat, convert_boxes
from regionmetrics.limits import MAX_REGIONS
from regionmetrics.parsing.literals import structured
from regionmetrics.parsing.named_boxes import BOX_KEYS, Corners, from_keys, usual_key
from regionmetrics.results.columns import ArrayColumn

_OTHER_FORMS = {"segmentation", "mask", "polygon", "counts"}


class NamedCorners(list[float]):
    """A true box that was written with names, which no `reference_format` may read as anything else."""


def named_corners(value: Any) -> list[NamedCorners]:
    """Return the boxes of an object with keys such as x1, y1, x2, y2, or of a list of them. Anything else has none."""
    objects = value if isinstance(value, (list, tuple)) else [value]
    boxes = []
    for own in objects:
        box = labelled_box(own) or own
        if not isinstance(box, Mapping) or box.keys() & _OTHER_FORMS:
            return []
        pairs = [(key, number) for name, number in box.items() if (key := usual_key(str(name)))]
        # A width and a height beside the corners may be the image's. Without corners, x and y may be a centre.
        sides = [(key, number) for key, number in pairs if key[1:].isdigit()]
        corners = from_keys(dict(sides))
        if len(sides) != 4 or not isinstance(corners, Corners):
            return []
        boxes.append(NamedCorners(as_box(list(corners))))
    check_box_count(boxes)
    return boxes


def labelled_box(value: Any) -> Any:
    """Return the box of an object that holds it beside a label. One that has a mask as well could mean either."""
    if not isinstance(value, Mapping) or value.keys() & _OTHER_FORMS:
        return None
    return next((structured(value[key]) for key in BOX_KEYS if value.get(key) is not None), None)


def check_box_count(boxes: Sized) -> None:
    """Refuse a reference that has too many boxes."""
    if len(boxes) > MAX_REGIONS:
        raise InputError(f"The reference has more boxes than the limit of {MAX_REGIONS:,}.")


def as_corners(written: Floats, box_format: BoxFormat) -> Floats:
    """Return true boxes as x1, y1, x2, y2."""
    # Rounding keeps 0.1 + 0.2 the 0.3 that a file of corners would have.
    return written if box_format == "xyxy" else convert_boxes(written, box_format, "xyxy").round(9)


def inverted_error(batch: Batch, item: int, box: object, box_format: BoxFormat) -> InputError:
    """Return the error for an item's true box whose corners are in the wrong order."""
    return batch.error(
        item,
        f"The reference {box} is inverted as {box_format}. For boxes that are x, y, w, h, as COCO's are, pass "
        "reference_format=xywh.",
    )


def check_format_fits_names(box_format: BoxFormat, batch: Batch) -> None:
    """Refuse a `reference_format` that would read named corners as something else."""
    if box_format != "xyxy" and not isinstance(batch.references, ArrayColumn):
        for item, reference in enumerate(batch.references):
            if _has_names(reference):
                raise batch.error(item, "The reference's keys say that it is corners. Leave reference_format= out.")


def _has_names(reference: Any) -> bool:
    boxes = reference.get("boxes", ()) if isinstance(reference, Mapping) else reference
    return isinstance(boxes, NamedCorners) or any(isinstance(box, NamedCorners) for box in boxes or ())
