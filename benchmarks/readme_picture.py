"""Draw the README's picture from synthetic data, with the library's own plots. It needs the extra `notebook`.

Usage: python benchmarks/readme_picture.py [FILE]
"""

from __future__ import annotations

import io
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from PIL import Image, ImageDraw

import regionmetrics as rm
from regionmetrics.integrations.plots import plot_groups, plot_item

DOCS = Path(__file__).parent.parent / "docs"
WIDTH, HEIGHT = 400, 260
BOTTLE, BALL, CARTON = (50, 50, 110, 210), (150, 120, 240, 210), (275, 90, 365, 210)


def shelf() -> Image.Image:
    image = Image.new("RGB", (WIDTH, HEIGHT), "#f3efe6")
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 210, WIDTH, 226), "#b9a184")
    draw.rounded_rectangle((50, 105, 110, 210), 14, "#9db8d2")
    draw.rectangle((70, 50, 90, 110), "#9db8d2")
    draw.ellipse(BALL, "#e6cf8a")
    draw.rectangle(CARTON, "#c3b2cf")
    return image


def disc(box: tuple[int, int, int, int]) -> np.ndarray:
    mask = Image.new("1", (WIDTH, HEIGHT))
    ImageDraw.Draw(mask).ellipse(box, 1)
    return np.asarray(mask)


def scored(task: str, question: str, prediction: object, reference: object, frame: str | None = None) -> rm.Result:
    row = {"id": task, "question": question, "prediction": prediction, "reference": reference}
    rows = [row | {"width": WIDTH, "height": HEIGHT}]
    return rm.score(task, rows, frame=frame) if frame else rm.score(task, rows)


def draw_item(ax: Axes, result: rm.Result) -> None:
    """Draw a result's one item, with the model's reply under it."""
    item = result.items[0]
    is_span = result.benchmark == "span"
    plot_item(result, item["id"], None if is_span else shelf(), ax=ax)
    if not is_span:
        ax.set(xticks=[], yticks=[])
    reply = item["text"] if isinstance(item["text"], str) else "a mask"
    ax.set_xlabel(f"Reply: {reply}", fontsize=8)


def shelves(model: str) -> rm.Result:
    folder = DOCS / "examples/shelves"
    columns = {"id": "product", "prediction": "output", "reference": "bbox"}
    run, truth = folder / f"{model}.jsonl", folder / "truth.jsonl"
    return rm.score("box", run, truth, columns=columns, frame="qwen3-vl", reference_format="xywh").by("size")


def main(path: Path) -> None:
    results = [
        scored("box", "Find the bottle.", '{"bbox_2d": [100, 270, 295, 830]}', list(BOTTLE), "qwen3-vl"),
        scored("point", "Point to the carton.", '<point x="78.0" y="56.5">', list(CARTON), "molmo"),
        scored("mask", "Segment the ball.", disc((185, 100, 275, 190)), disc(BALL)),
        scored("span", "When does the ball roll?", "From 00:04 to 00:11.", [3, 10]),
    ]
    figure = plt.figure(figsize=(8.6, 4.5), layout="constrained")
    grid = figure.add_gridspec(2, height_ratios=[3, 2])
    top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    left, right = bottom.subplots(1, 2)
    for ax, result in zip([*top.subplots(1, 3), left], results, strict=True):
        draw_item(ax, result)
    plot_groups({model: shelves(model) for model in ("base", "tuned")}, ax=right)
    right.set_title("Two models on 60 boxes, by the target's size", fontsize=8)
    drawn = io.BytesIO()
    figure.savefig(drawn, dpi=150)
    plt.close(figure)
    Image.open(drawn).convert("RGB").quantize(128).save(path, optimize=True)  # a palette keeps the file small


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else DOCS / "overview.png")
