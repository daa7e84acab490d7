"""Measure the largest input that each limit allows, and one far past it.

Usage: python benchmarks/at_limits.py [WORD...]

With words, only the cases that have one in their name run. Each command reads synthetic files in a process of its own,
under a 2 GB cap. Needs Linux. The exit status is 1 unless every input within a limit is scored, and every input past
one is refused by that limit or counted as `too_long`.
"""

from __future__ import annotations

import json
import random
import re
import struct
import sys
import zipfile
import zlib
from functools import partial
from pathlib import Path
from typing import Any

import jobs
import numpy as np
from capped import Cost, Job, cost_of
from jobs import PIXELS, SIZE, lines

from regionmetrics import limits
from regionmetrics.extras import require

BOX = [100, 100, 500, 500]
ROW = {"prediction": str(BOX), "reference": BOX, **SIZE}
MEGABYTE = 2**20


def one_item(task: str, prediction: Any, reference: Any, *options: str) -> list[str]:
    run = lines([{"prediction": prediction, "reference": reference, **SIZE}])
    return ["score", task, run, *(PIXELS if task in ("boxes", "point") else []), *options]


def crowd(count: int) -> list[list[int]]:
    """Return boxes that all overlap each other, which is the hardest case for matching."""
    chance = random.Random(count)
    return [jobs.near(BOX, chance) for _ in range(count)]


def points_in_reply(count: int) -> list[str]:
    return one_item("point", " ".join(f"({n % 997}, {n % 991})" for n in range(count)), BOX, "--set", "points=share")


def boxes_in_reply(count: int) -> list[str]:
    return one_item("boxes", json.dumps(crowd(count)), [BOX])


def spans_in_reply(count: int) -> list[str]:
    return one_item("span", ", ".join(f"{n} to {n + 1} s" for n in range(count)), [0, 1])


def true_boxes(count: int, task: str) -> list[str]:
    return one_item(task, str(BOX), crowd(count))


def true_windows(count: int) -> list[str]:
    return one_item("qvhighlights", [[0, 2, 0.5]], [[n, n + 2] for n in range(count)])


def crowded_items(count: int) -> list[str]:
    return ["score", "boxes", lines([{**ROW, "prediction": crowd(count), "reference": crowd(count)}] * 10), *PIXELS]


def points_in_polygon(count: int) -> list[str]:
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    ring = (500 + 400 * np.stack([np.cos(angles), np.sin(angles)], axis=1)).ravel().tolist()
    points = [[n % 997, n % 991] for n in range(limits.MAX_REGIONS)]
    return one_item("point", points, {"polygons": [ring]}, "--set", "points=share")


def frames(count: int) -> list[str]:
    video = [{"size": [4, 4], "counts": "448"} if n % 10 == 0 else None for n in range(count)]
    return one_item("video-mask", video, video)


def matched_objects(count: int) -> list[str]:
    return [*jobs.frames_as_pictures(2, count), "--set", "objects=matched"]


def votes(count: int) -> list[str]:
    rows = [{**ROW, "prediction": list(map(str, crowd(count)))}] * 10
    return ["score", "box", lines(rows), *PIXELS, "--set", "samples=vote"]


def unpacked_megabytes(count: int) -> list[str]:
    row = {**ROW, "remark": "a" * (MEGABYTE - 200)}
    with (
        zipfile.ZipFile("run.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("run.jsonl", "w", force_zip64=True) as file,
    ):
        text = json.dumps(row)[1:]
        for number in range(count):
            file.write(f'{{"id": {number}, {text}\n'.encode())
    return ["score", "box", "run.zip", *PIXELS]


def array_header(count: int) -> list[str]:
    """Write an array of empty rows, which takes no room however many there are."""
    np.savez("run.npz", prediction=np.zeros((count, 0, 4)), reference=np.zeros((count, 0, 4)))
    return ["score", "boxes", "run.npz", *PIXELS]


def repeated_megabytes(count: int) -> list[str]:
    """Write a Parquet file that stores one long text once, for all of its rows."""
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    remarks = arrow.DictionaryArray.from_arrays([0] * count, ["a" * (MEGABYTE - 200)])
    table = arrow.Table.from_pylist([{"id": number, **ROW} for number in range(count)])
    parquet.write_table(table.append_column("remark", remarks), "run.parquet", store_schema=False)
    return ["score", "box", "run.parquet", *PIXELS]


def picture(side: int, channels: int) -> list[str]:
    """Write a square PNG file row by row: black, with a white left half."""

    def chunk(kind: bytes, content: bytes) -> bytes:
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    packer, row = zlib.compressobj(1), b"\0" + (b"\xff" * (side // 2 * channels)).ljust(side * channels, b"\0")
    pixels = b"".join(packer.compress(row) for _ in range(side)) + packer.flush()
    header = struct.pack(">IIBBBBB", side, side, 8, {1: 0, 4: 6}[channels], 0, 0, 0)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")
    Path("0.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    return ["score", "mask", "0.png", "--references", "0.png"]


def groups(count: int) -> list[str]:
    return ["score", "box", lines(jobs.box_rows(count, count)), *PIXELS, "--set", "average=groups"]


def report(count: int) -> list[str]:
    return jobs.report(count // 2)


# name: the job, the size within the limit, and the size past it
CASES: dict[str, tuple[Job, int, int]] = {
    "points in a reply": (points_in_reply, limits.MAX_REGIONS, 300_000),
    "boxes in a reply": (boxes_in_reply, limits.MAX_REGIONS, 150_000),
    "spans in a reply": (spans_in_reply, limits.MAX_REGIONS, 150_000),
    "true boxes of a `boxes` item": (partial(true_boxes, task="boxes"), limits.MAX_REGIONS, 200_000),
    "true boxes of a `point` item": (partial(true_boxes, task="point"), limits.MAX_REGIONS, 200_000),
    "true spans of a `qvhighlights` item": (true_windows, limits.MAX_REGIONS, 200_000),
    "boxes on each side of 10 items, all overlapping": (crowded_items, limits.MAX_REGIONS, 20_000),
    "corners of a polygon, with 2,000 points to test": (points_in_polygon, limits.MAX_POLYGON_POINTS, 1_000_000),
    "frames of 4 x 4 in a video": (frames, limits.MAX_FRAMES, 1_000_000),
    "objects to match in two frames": (matched_objects, limits.MAX_MATCHED_OBJECTS, 254),
    "samples of each of 10 items, in a vote among boxes": (votes, limits.MAX_SAMPLES, 100_000),
    "samples of one item, among 20,000 with one": (partial(jobs.uneven_samples, items=20_000), 1_024, 100_000),
    "MiB unpacked from a zip file": (unpacked_megabytes, 1_000, 4_000),
    "files in a zip file": (partial(jobs.shards, rows_each=1), limits.MAX_ARCHIVE_FILES, 400_000),
    "rows that an npz header states": (array_header, 1_000, 10**12),
    "MiB of repeated text in a Parquet file": (repeated_megabytes, 1_000, 100_000),
    "pixels along a square grey PNG": (partial(picture, channels=1), 11_585, 40_000),
    "pixels along a square RGBA PNG": (partial(picture, channels=4), 8_192, 20_000),
    "groups": (groups, limits.MAX_GROUPS, 200_000),
    "items in a report": (report, limits.MAX_REPORT_ITEMS, 400_000),
}


def outcome(cost: Cost) -> str:
    if cost.status == 0:
        return "a miss" if "too_long 1" in cost.printed else "scored"
    if cost.status == 2 and re.search("regionmetrics: .*(limit|1 to 2,000)", cost.printed):
        return "refused"
    return f"failed with status {cost.status}: {cost.printed[-300:].strip()}"


def main(*words: str) -> int:
    print("| what | at the limit | cost | past it | outcome | cost |\n| --- | --- | --- | --- | --- | --- |")
    has_failed = False
    for name, (job, most, too_many) in CASES.items():
        if words and not any(word in name for word in words):
            continue
        within, past = cost_of(job, most), cost_of(job, too_many)
        note = "" if outcome(within) == "scored" else f", {outcome(within)}"
        print(f"| {name} | {most:,} | {within}{note} | {too_many:,} | {outcome(past)} | {past} |", flush=True)
        has_failed |= bool(note) or outcome(past) not in ("refused", "a miss")
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
