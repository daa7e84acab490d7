"""Coordinate frames: how the numbers that a model writes map to pixels of the original image."""

from __future__ import annotations

import re
from dataclasses import astuple, dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from regionmetrics.errors import InputError, unknown
from regionmetrics.geometry.arrays import Floats, as_floats
from regionmetrics.geometry.boxes import as_sizes
from regionmetrics.geometry.types import BoxOrBoxes, SideLike


@dataclass(frozen=True)
class Step:
    """One preprocessing step: it stretches the image to a new size, or centres it on a canvas of that size."""

    word: ClassVar[str]
    stretches: ClassVar[bool]

    def __post_init__(self) -> None:
        if not all(isinstance(value, int) and 0 < value < 10**12 for value in astuple(self)):
            raise InputError(f"The sizes of {self!r} must be positive integers.")

    def __str__(self) -> str:
        return ":".join([self.word, *map(str, astuple(self))])

    def canvas(self, size: Floats) -> Floats:
        """Return the width and height after this step."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Resize(Step):
    """Stretch to a fixed size.

    Args:
        width: The new width in pixels.
        height: The new height in pixels.
    """

    width: int
    height: int
    word = "resize"
    stretches = True

    def canvas(self, size: Floats) -> Floats:
        return np.full_like(size, (self.width, self.height))


@dataclass(frozen=True, kw_only=True)
class QwenResize(Step):
    """Qwen's resize: sides in multiples of `factor`, with an area between `min_pixels` and `max_pixels`.

    Args:
        max_pixels: The largest area in pixels. A larger image is shrunk.
        min_pixels: The smallest area in pixels. A smaller image is enlarged.
        factor: The number of pixels that each side is a multiple of.
    """

    max_pixels: int = 12_845_056
    min_pixels: int = 3_136
    factor: int = 28
    word = "qwen"
    stretches = True

    def canvas(self, size: Floats) -> Floats:
        area = size.prod(axis=-1, keepdims=True)
        nearest = np.maximum(np.round(size / self.factor), 1) * self.factor
        shrunk = np.maximum(np.floor(size / np.sqrt(area / self.max_pixels) / self.factor), 1) * self.factor
        grown = np.ceil(size * np.sqrt(self.min_pixels / area) / self.factor) * self.factor
        rounded = nearest.prod(axis=-1, keepdims=True)
        return np.where(rounded > self.max_pixels, shrunk, np.where(rounded < self.min_pixels, grown, nearest))


@dataclass(frozen=True)
class SquarePad(Step):
    """Pad the short side equally at both ends, to a square."""

    word = "pad"
    stretches = False

    def canvas(self, size: Floats) -> Floats:
        return np.maximum(size, size[..., ::-1])


@dataclass(frozen=True)
class CenterCrop(Step):
    """Cut the long side equally at both ends, to a square."""

    word = "crop"
    stretches = False

    def canvas(self, size: Floats) -> Floats:
        return np.minimum(size, size[..., ::-1])


@dataclass(frozen=True, kw_only=True)
class Frame:
    """A way of writing coordinates.

    Args:
        scale: The number that stands for a whole side of the image that the model saw, such as 1000. None means pixels.
        order: Whether x or y is written first.
        steps: What turned the original image into the one that the model saw, in order. By default, nothing did.
        bin_centers: Whether the number n stands for n + 0.5, the centre of its bin.

    >>> str(Frame(scale=1000, order="yx", steps=(SquarePad(),)))
    'grid1000+yx+pad'
    """

    scale: int | None = None
    order: Literal["xy", "yx"] = "xy"
    steps: tuple[Step, ...] = ()
    bin_centers: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "steps", tuple(self.steps))
        if self.scale is not None and not (isinstance(self.scale, int) and self.scale > 0):
            raise InputError(f"A frame's scale is a positive integer or None, not {self.scale!r}.")
        if self.order not in ("xy", "yx"):
            raise unknown("axis order", self.order, ["xy", "yx"])
        if not all(isinstance(step, Step) for step in self.steps):
            raise InputError("A frame's steps are instances of Resize, QwenResize, SquarePad or CenterCrop.")

    def __str__(self) -> str:
        words = [{None: "pixels", 1: "unit"}.get(self.scale, f"grid{self.scale}")]
        if self.order == "yx":
            words.append("yx")
        if self.bin_centers:
            words.append("centers")
        return "+".join([*words, *map(str, self.steps)])

    @property
    def is_relative(self) -> bool:
        """Whether the numbers are shares of the original image, whatever its size."""
        return self.scale is not None and all(step.stretches for step in self.steps)


PIXELS, UNIT, GRID1000 = Frame(), Frame(scale=1), Frame(scale=1000)

PRESETS = {
    "pixels": PIXELS,
    "unit": UNIT,
    "grid1000": GRID1000,
    "qwen-vl": Frame(scale=999),
    "qwen2-vl": GRID1000,
    "qwen2.5-vl": Frame(steps=(QwenResize(),)),
    "qwen3-vl": GRID1000,
    "internvl": GRID1000,
    "ferret": GRID1000,
    "glm-4.5v": GRID1000,
    "cogvlm": GRID1000,
    "deepseek-vl2": Frame(scale=999),
    "minicpm-v": GRID1000,
    "gemini": Frame(scale=1000, order="yx"),
    "paligemma": Frame(scale=1023, order="yx"),
    "florence-2": Frame(scale=1000, bin_centers=True),
    "llava-1.5": Frame(scale=1, steps=(SquarePad(),)),
    "shikra": Frame(scale=1, steps=(SquarePad(),)),
    "minigpt-v2": Frame(scale=100),
    "kosmos-2": UNIT,
}
_POINTING = {
    "molmo": Frame(scale=100),
    "molmo2": GRID1000,
    "qwen3-vl-mobile": Frame(scale=999),
    "ui-tars": GRID1000,
    "ui-tars-1.5": Frame(steps=(QwenResize(min_pixels=78_400),)),
    "seed1.5-vl": GRID1000,
    "seeclick": UNIT,
    "os-atlas": GRID1000,
    "uground": GRID1000,
    "gta1": Frame(steps=(QwenResize(max_pixels=8_847_360),)),
    "aguvis": UNIT,
    "mai-ui": GRID1000,
    "robopoint": UNIT,
}
PRESETS |= _POINTING


def _first_preset_name(frame: Frame) -> str:
    return next(name for name, preset in PRESETS.items() if preset == frame)


# One name for each distinct frame, then common variants of two presets.
DISTINCT = (
    *(name for name, frame in PRESETS.items() if name == _first_preset_name(frame) and name not in _POINTING),
    "pixels+qwen:1003520",
    "pixels+qwen:401408",
    "grid1024+yx",
)
DISTINCT_FOR_POINTS = (
    *("molmo" if name == "minigpt-v2" else name for name in DISTINCT),
    *("ui-tars-1.5", "gta1", "pixels+qwen:2007040"),
)


def as_frame(frame: Frame | str, max_pixels: int | None = None, min_pixels: int | None = None) -> Frame:
    """Read a preset's name, or parts joined by `+` as `str(Frame(...))` writes them."""
    if not isinstance(frame, Frame):
        base, *parts = str(frame).strip().lower().split("+")
        grid = re.fullmatch(r"grid([0-9]{1,9})", base)
        if base not in PRESETS and not grid:
            raise unknown("frame", base, PRESETS)
        frame = Frame(scale=int(grid[1])) if grid else PRESETS[base]
        for part in parts:
            frame = _with_part(frame, part)
    stated = {"max_pixels": max_pixels, "min_pixels": min_pixels}
    limits = {name: limit for name, limit in stated.items() if limit is not None}
    if not limits:
        return frame
    if not any(isinstance(step, QwenResize) for step in frame.steps):
        raise InputError(f"{min(limits)} belongs to Qwen's resize, which the frame {frame} does not have.")
    steps = (replace(step, **limits) if isinstance(step, QwenResize) else step for step in frame.steps)
    return replace(frame, steps=tuple(steps))


def _with_part(frame: Frame, part: str) -> Frame:
    step: Step
    if part == "yx":
        return replace(frame, order="yx")
    if part == "centers":
        return replace(frame, bin_centers=True)
    numbers = [int(number) for number in re.findall(r"[0-9]{1,12}", part)]
    if part == "pad":
        step = SquarePad()
    elif part == "crop":
        step = CenterCrop()
    elif re.fullmatch(r"resize(:[0-9]{1,12}){2}", part):
        step = Resize(width=numbers[0], height=numbers[1])
    elif re.fullmatch(r"qwen(:[0-9]{1,12}){0,3}", part):
        step = QwenResize(**dict(zip(("max_pixels", "min_pixels", "factor"), numbers, strict=False)))
    else:
        raise unknown("frame part", part, ["yx", "centers", "pad", "crop", "resize:WIDTH:HEIGHT", "qwen:MAX_PIXELS"])
    return replace(frame, steps=(*frame.steps, step))


def to_pixels(
    boxes: BoxOrBoxes,
    frame: Frame | str,
    *,
    width: SideLike | None = None,
    height: SideLike | None = None,
    max_pixels: int | None = None,
    min_pixels: int | None = None,
) -> Floats:
    """Return pixels of the original image for boxes or points written in `frame`. Nothing is clipped or rounded.

    Args:
        boxes: Corners of shape (4,) or (N, 4), or points of shape (2,) or (N, 2), in the frame's axis order.
        frame: A preset's name such as `qwen2-vl`, parts such as `grid1000+yx`, or a `Frame`.
        width: The original image's width in pixels, for all rows or for each. Only plain pixels need none.
        height: The original image's height, likewise.
        max_pixels: The largest area of Qwen's resize; by default the frame's own.
        min_pixels: The smallest area of Qwen's resize; by default the frame's own.

    >>> to_pixels([100, 200, 500, 800], "qwen2-vl", width=800, height=400).tolist()
    [80.0, 80.0, 400.0, 320.0]
    """
    array, resolved = _as_coordinates(boxes), as_frame(frame, max_pixels, min_pixels)
    sizes = _canvases(array, resolved, frame, width, height)
    array = _reorder(array, resolved) + _bin_offset(resolved)
    if resolved.scale:
        array = array * sizes[-1] / resolved.scale
    for step, before, after in reversed(list(zip(resolved.steps, sizes, sizes[1:], strict=False))):
        array = array * before / after if step.stretches else array - np.trunc((after - before) / 2)
    return array


def from_pixels(
    boxes: BoxOrBoxes,
    frame: Frame | str,
    *,
    width: SideLike | None = None,
    height: SideLike | None = None,
    max_pixels: int | None = None,
    min_pixels: int | None = None,
) -> Floats:
    """Write boxes or points, in pixels of the original image, in `frame`: the inverse of `to_pixels`.

    Args:
        boxes: Corners of shape (4,) or (N, 4), or points of shape (2,) or (N, 2), in pixels with x first.
        frame: A preset's name such as `qwen2-vl`, parts such as `grid1000+yx`, or a `Frame`.
        width: The original image's width in pixels, for all rows or for each. Only plain pixels need none.
        height: The original image's height, likewise.
        max_pixels: The largest area of Qwen's resize; by default the frame's own.
        min_pixels: The smallest area of Qwen's resize; by default the frame's own.

    >>> from_pixels([80, 80, 400, 320], "gemini", width=800, height=400).tolist()
    [200.0, 100.0, 800.0, 500.0]
    """
    array, resolved = _as_coordinates(boxes), as_frame(frame, max_pixels, min_pixels)
    sizes = _canvases(array, resolved, frame, width, height)
    for step, before, after in zip(resolved.steps, sizes, sizes[1:], strict=False):
        array = array * after / before if step.stretches else array + np.trunc((after - before) / 2)
    if resolved.scale:
        array = array * resolved.scale / sizes[-1]
    return _reorder(array - _bin_offset(resolved), resolved)


def needs_size(source: Frame, target: Frame) -> bool:
    """Whether moving boxes from one frame to the other takes the image size."""
    in_pixels = not (source.scale or source.steps or target.scale or target.steps)
    return not (source == target or in_pixels or (source.is_relative and target.is_relative))


def change_frame(boxes: Floats, source: Frame, target: Frame, sizes: Floats | None) -> Floats:
    """Move boxes or points between frames. `sizes` is (N, 2), and may be None unless `needs_size`."""
    if source == target:
        return boxes
    side = target.scale or 1
    width, height = sizes.T if sizes is not None and needs_size(source, target) else (side, side)
    return from_pixels(to_pixels(boxes, source, width=width, height=height), target, width=width, height=height)


def _as_coordinates(given: object) -> Floats:
    array = as_floats(given, "Boxes or points")
    if array.shape != (0,) and (array.ndim not in (1, 2) or array.shape[-1] not in (2, 4)):
        raise InputError(f"Boxes must have shape (4,) or (N, 4), and points (2,) or (N, 2), not {array.shape}.")
    return array.reshape(0, 4) if array.shape == (0,) else array


def _bin_offset(frame: Frame) -> float:
    return 0.5 if frame.bin_centers else 0.0


def _reorder(boxes: Floats, frame: Frame) -> Floats:
    return boxes[..., [1, 0, 3, 2][: boxes.shape[-1]]] if frame.order == "yx" else boxes


def _canvases(boxes: Floats, frame: Frame, name: object, width: object, height: object) -> list[Floats]:
    """Return width, height, width, height of the image before the first step and after each."""
    if not frame.scale and not frame.steps:
        return []
    if width is None or height is None:
        raise InputError(f"The frame {name} needs the size of the original image: pass width= and height=.")
    sizes = [as_sizes(width, height, boxes)]
    for step in frame.steps:
        sizes.append(step.canvas(sizes[-1]))
    return [np.tile(size, boxes.shape[-1] // 2) for size in sizes]
