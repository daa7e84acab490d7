"""The functions on arrays and text, with validation on, against their peers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import cv2
import hotcoco
import numpy as np
import powerboxes
import supervision
from plain_script import iou as scalar_iou
from pycocotools import mask as coco
from races import Peer, Race
from sentence_transformers import SentenceTransformer
from workloads import Workloads

import regionmetrics as rm


def numpy_iou(a: Any, b: Any) -> Any:
    """The usual vectorized form, with no validation."""
    sides = np.clip(np.minimum(a[:, 2:], b[:, 2:]) - np.maximum(a[:, :2], b[:, :2]), 0, None)
    shared = sides[:, 0] * sides[:, 1]
    areas = (a[:, 2] - a[:, 0]) * (a[:, 3] - a[:, 1]) + (b[:, 2] - b[:, 0]) * (b[:, 3] - b[:, 1])
    return shared / np.maximum(areas - shared, 1e-12)


def box_races(data: Workloads) -> Iterator[Race]:
    a, b = data.boxes(1_000_000)
    lists = a[:50_000].tolist(), b[:50_000].tolist()
    yield Race(
        "1M paired boxes",
        lambda: rm.box_iou(a, b),
        {
            "a per-item loop over the arrays": Peer(lambda: list(map(scalar_iou, a[:50_000], b[:50_000])), 80, 0.05),
            "a per-item loop over lists": Peer(lambda: list(map(scalar_iou, *lists)), None, 0.05),
            "plain numpy": Peer(lambda: numpy_iou(a, b), 2),
            "reading the arrays": Peer(lambda: (a.sum(), b.sum()), checked=False),
        },
    )
    p, q = a[:2000], b[:2000]
    p_wh, q_wh = rm.convert_boxes(p, "xyxy", "xywh"), rm.convert_boxes(q, "xyxy", "xywh")
    one, other, ones, others = p[0].tolist(), q[0].tolist(), p_wh[:1].tolist(), q_wh[:1].tolist()
    yield Race(
        "one pair, from lists",
        lambda: rm.box_iou(one, other),
        {
            "pycocotools": Peer(lambda: coco.iou(ones, others, [0]), 1),
            "hotcoco": Peer(lambda: hotcoco.mask.iou(ones, others, [0])),
        },
        repeats=5_000,
    )
    crowd = [0] * len(q)
    yield Race(
        "2000 x 2000 boxes",
        lambda: rm.box_iou_matrix(p, q),
        {
            "pycocotools": Peer(lambda: coco.iou(p_wh, q_wh, crowd), 2),
            "hotcoco": Peer(lambda: hotcoco.mask.iou(p_wh, q_wh, crowd)),
            "powerboxes": Peer(lambda: 1 - powerboxes.iou_distance(p, q)),
            "supervision": Peer(lambda: supervision.box_iou_batch(p, q)),
        },
    )


def mask_race(data: Workloads) -> Race:
    a, b = data.masks(5_000)

    def by_pixels(first: Any, second: Any) -> float:
        p, q = coco.decode(first), coco.decode(second)
        return float((p & q).sum() / max((p | q).sum(), 1))

    def by_areas(library: Any) -> list[float]:
        merged = (
            [library.area(library.merge([*pair], both)) for both in (True, False)] for pair in zip(a, b, strict=True)
        )
        return [shared / max(union, 1) for shared, union in merged]

    return Race(
        "5,000 RLE pairs",
        lambda: rm.mask_iou(a, b),
        {
            "decoding to pixels": Peer(lambda: list(map(by_pixels, a[:500], b[:500])), 50, 0.1),
            "pycocotools `iou` per pair": Peer(
                lambda: [coco.iou([p], [q], [0])[0, 0] for p, q in zip(a, b, strict=True)], 2
            ),
            "hotcoco `iou` per pair": Peer(
                lambda: [hotcoco.mask.iou([p], [q], [0])[0, 0] for p, q in zip(a, b, strict=True)]
            ),
            "hotcoco intersection and union": Peer(lambda: by_areas(hotcoco.mask)),
        },
    )


def boundary_race(data: Workloads) -> Race:
    frames = data.frames()
    a, b = frames[:-1], frames[1:]
    y, x = np.ogrid[-8:9, -8:9]
    disc = (x * x + y * y <= 64).astype(np.uint8)
    cv2.setNumThreads(1)

    def boundary(mask: Any) -> Any:
        grown = np.pad(mask, (0, 1), mode="edge")
        return (mask != grown[1:, :-1]) | (mask != grown[:-1, 1:]) | (mask != grown[1:, 1:])

    def by_dilation(first: Any, second: Any) -> float:
        p, q = boundary(first), boundary(second)
        if not (p.any() and q.any()):
            return float(p.any() == q.any())
        matched = (own & cv2.dilate(other.view(np.uint8), disc).view(bool) for own, other in ((p, q), (q, p)))
        one, two = (np.count_nonzero(hits) / np.count_nonzero(own) for hits, own in zip(matched, (p, q), strict=True))
        return float(2 * one * two / (one + two)) if one + two else 0.0

    peers = {"OpenCV's dilation with a disc": Peer(lambda: list(map(by_dilation, a, b)), 1 / 0.7, goal=1 / 0.3)}
    return Race(f"`boundary_f` on {len(a)} frames", lambda: rm.boundary_f(a, b), peers, 3)


def label_race(data: Workloads) -> Race:
    names, labels = data.labels(4_000)
    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")

    def one_by_one() -> list[float]:
        vectors = [[model.encode(text, normalize_embeddings=True) for text in side[:200]] for side in (names, labels)]
        return [float(p @ q) for p, q in zip(*vectors, strict=True)]

    peers = {"one `encode` per string": Peer(one_by_one, 30, 0.05)}
    return Race("4,000 label pairs", lambda: rm.semantic_similarity(names, labels), peers, rounds=3)


def core_races(data: Workloads) -> Iterator[Race]:
    yield from box_races(data)
    yield mask_race(data)
    yield boundary_race(data)
    yield label_race(data)
