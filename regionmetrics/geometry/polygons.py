"""Exact polygon overlap, with no pixel grid."""

from __future__ import annotations

from typing import Any

from regionmetrics import limits
from regionmetrics.errors import InputError
from regionmetrics.geometry.coco import as_rings


def polygon_iou(a: Any, b: Any) -> float:
    """Return the IoU of two polygons.

    Each is a list of points, a flat list of coordinates, several such parts as in COCO, or a shapely geometry.
    A polygon that crosses itself is repaired, and one without area has IoU 0.

    >>> polygon_iou([(0, 0), (2, 0), (2, 2), (0, 2)], [0, 0, 2, 0, 2, 2])
    0.5
    """
    first, second = _shape(a), _shape(b)
    shared = first.intersection(second).area if first.area and second.area else 0.0
    return min(float(shared / (first.area + second.area - shared)), 1.0) if shared else 0.0


def _shape(polygon: Any) -> Any:
    import shapely

    if isinstance(polygon, shapely.Geometry):
        parts = [polygon]
    else:
        parts = [shapely.Polygon(ring) for ring in as_rings(polygon) if len(ring) > 2]
    crossing = sum(shapely.get_num_coordinates(part) for part in parts if not part.is_valid)
    if crossing > limits.MAX_SELF_CROSSING_POINTS:
        raise InputError(
            f"A polygon crosses itself and has over {limits.MAX_SELF_CROSSING_POINTS} points, the limit for repair. "
            "Repair it with shapely.make_valid, or use mask_iou."
        )
    pieces = shapely.get_parts(shapely.get_parts([shapely.make_valid(part) for part in parts])) if parts else []
    return shapely.union_all([piece for piece in pieces if piece.area])
