"""Measure how time and memory grow from 100,000 to 1,000,000 synthetic grounding rows.

Usage: python benchmarks/growth.py

Each size is scored by the command line in a process of its own, with intervals and the whole JSON result, under a
2 GB cap on its address space. Needs Linux. The exit status is 1 if growth is more than linear.
"""

from __future__ import annotations

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from workloads import Workloads

CAP = 2 * 10**9
SIZES = (100_000, 1_000_000)


def measure(path: Path) -> tuple[float, int]:
    """Return the seconds and the peak resident bytes of one command."""
    command = [
        sys.executable,
        "-m",
        "regionmetrics",
        "score",
        "refcoco",
        str(path),
        "--set",
        "frame=qwen2-vl",
        "--json",
    ]
    start = time.perf_counter()
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("The command failed.")
    return time.perf_counter() - start, usage.ru_maxrss * 1024


def main() -> int:
    print("| rows | seconds | peak memory |\n| --- | --- | --- |")
    measured = []
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            path = Path(folder, "rows.jsonl")
            Workloads(None).write_grounding_rows(path, size)
            measured.append(measure(path))
            print(f"| {size:,} | {measured[-1][0]:.1f} | {measured[-1][1] / 1e9:.2f} GB |", flush=True)
    growth = [large / small for small, large in zip(*measured, strict=True)]
    print(f"| ratio | {growth[0]:.1f} | {growth[1]:.1f} |")
    return int(max(growth) > 1.25 * SIZES[1] / SIZES[0])


if __name__ == "__main__":
    sys.exit(main())
