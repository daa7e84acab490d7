"""Region-level scoring of multimodal models, with a signature that says how each number was made."""

from regionmetrics import judging
from regionmetrics.api import load_result, merge, requests, save_result, score
from regionmetrics.errors import InputError
from regionmetrics.geometry.boxes import accuracy_at, box_iou, box_iou_matrix, clip_boxes, convert_boxes
from regionmetrics.geometry.frames import CenterCrop, Frame, QwenResize, Resize, SquarePad, from_pixels, to_pixels
from regionmetrics.geometry.masks import (
    box_to_mask,
    mask_iou,
    mask_iou_matrix,
    mask_overlap,
    mask_overlap_matrix,
    mask_to_box,
)
from regionmetrics.geometry.polygons import polygon_iou
from regionmetrics.geometry.video import uniform_frames
from regionmetrics.io.batches import write_requests
from regionmetrics.io.prompts import load_prompts
from regionmetrics.judging.panel import PendingError
from regionmetrics.parsing.answers import accuracy, extract_answer, extract_yes_no
from regionmetrics.parsing.boxes import parse_boxes, read_box
from regionmetrics.parsing.choices import extract_choice
from regionmetrics.parsing.numbers import extract_number
from regionmetrics.results.comparison import Comparison, compare, table
from regionmetrics.results.result import Result
from regionmetrics.results.verdict import Verification
from regionmetrics.semantic import semantic_iou, semantic_similarity
from regionmetrics.verification import verify
from regionmetrics.version import __version__

__all__ = [
    "CenterCrop",
    "Comparison",
    "Frame",
    "InputError",
    "PendingError",
    "QwenResize",
    "Resize",
    "Result",
    "SquarePad",
    "Verification",
    "__version__",
    "accuracy",
    "accuracy_at",
    "box_iou",
    "box_iou_matrix",
    "box_to_mask",
    "clip_boxes",
    "compare",
    "convert_boxes",
    "extract_answer",
    "extract_choice",
    "extract_number",
    "extract_yes_no",
    "from_pixels",
    "judging",
    "load_prompts",
    "load_result",
    "mask_iou",
    "mask_iou_matrix",
    "mask_overlap",
    "mask_overlap_matrix",
    "mask_to_box",
    "merge",
    "parse_boxes",
    "polygon_iou",
    "read_box",
    "requests",
    "save_result",
    "score",
    "semantic_iou",
    "semantic_similarity",
    "table",
    "to_pixels",
    "uniform_frames",
    "verify",
    "write_requests",
]
