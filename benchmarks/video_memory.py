"""Measure how time and memory grow with the number of videos, on synthetic PNG folders and JSON files.

Usage: python benchmarks/video_memory.py

Each size is scored by the command line in a process of its own, with intervals and the whole JSON result. Needs Linux.
The exit status is 1 if peak memory grows by more than a tenth for folders, or a quarter for JSON, whose many more
videos need larger draws for the intervals.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from regionmetrics.geometry.coco import to_rle

SIZES = {"PNG folders": (10, 100), "JSON Lines": (100, 1000), "MeViS's JSON documents": (100, 1000)}
FRAMES = 30


def write_video(folder: Path, shift: int) -> None:
    """Write two objects that move through frames of 854 x 480."""
    folder.mkdir()
    for number in range(FRAMES):
        image, left = Image.new("P", (854, 480)), 5 * number + shift
        image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
        ImageDraw.Draw(image).ellipse((left, 100, left + 300, 400), fill=1)
        ImageDraw.Draw(image).ellipse((left + 400, 50, left + 600, 250), fill=2)
        image.save(folder / f"{number:05}.png")


def write_side(path: Path, video: Path, form: str, size: int) -> Path:
    """Write a run or its truth of `size` copies of a video. JSON has both objects as one mask."""
    if form == "PNG folders":
        path.mkdir()
        for number in range(size):
            (path / f"video{number}").symlink_to(video)
        return path
    masks = [to_rle(np.asarray(Image.open(file)) > 0) for file in sorted(video.iterdir())]
    if form != "JSON Lines":
        return write_mevis(path, masks, size, is_run=video.name == "run")
    column = "prediction" if video.name == "run" else "reference"
    with path.with_suffix(".jsonl").open("w") as file:
        for number in range(size):
            print(json.dumps({"id": f"video{number}", column: masks}), file=file)
    return path.with_suffix(".jsonl")


def write_mevis(folder: Path, masks: list[Any], size: int, *, is_run: bool) -> Path:
    """Write a run as one object of ids, or MeViS's two files of references."""
    frames = [f"{number:05}" for number in range(FRAMES)]
    videos = {number: {"frames": frames, "expressions": {0: {"anno_id": [number]}}} for number in range(size)}
    documents: dict[str, Any] = {"run": {f"{number}/0": masks for number in videos}}
    if not is_run:
        documents = {"meta_expressions": {"videos": videos}, "mask_dict": dict.fromkeys(videos, masks)}
    folder.mkdir()
    for name, document in documents.items():
        with (folder / f"{name}.json").open("w") as file:
            json.dump(document, file)  # in pieces, since a command starts with this process's peak
    return folder


def measure(run: Path, truth: Path) -> tuple[float, int]:
    """Return the CPU seconds and the peak resident bytes of one command."""
    name = "mevis" if (truth / "mask_dict.json").exists() else "davis"
    command = [sys.executable, "-m", "regionmetrics", "score", name, str(run), "--references", str(truth), "--json"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | {"TQDM_DISABLE": "1"})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("The command failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


def main() -> int:
    print("| form | videos | frames | CPU seconds | peak memory |\n| --- | --- | --- | --- | --- |")
    grows = False
    with tempfile.TemporaryDirectory() as name:
        videos = [Path(name, "run"), Path(name, "truth")]
        write_video(videos[0], 9)
        write_video(videos[1], 0)
        for form, sizes in SIZES.items():
            peaks = []
            for size in sizes:
                folder = Path(tempfile.mkdtemp(dir=name))
                seconds, peak = measure(*(write_side(folder / own.name, own, form, size) for own in videos))
                peaks.append(peak)
                print(f"| {form} | {size:,} | {size * FRAMES:,} | {seconds:.1f} | {peak / 1e6:.0f} MB |", flush=True)
            grows |= peaks[-1] > (1.1 if form == "PNG folders" else 1.25) * peaks[0]
    return int(grows)


if __name__ == "__main__":
    sys.exit(main())
