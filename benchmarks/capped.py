"""Run one command on synthetic files, in a process of its own under a 2 GB cap on its address space. Needs Linux."""

from __future__ import annotations

import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

CAP = 2 * 10**9
MOST_SECONDS = 180

# Arrow's own allocator reserves half of the cap as addresses that it may never use.
_SETTINGS = {"TQDM_DISABLE": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}

Job = Callable[[int], list[str]]  # writes files of some size into the working folder, and returns a command's arguments


class Cost(NamedTuple):
    """What one command took, and how it ended. `printed` is the start of its error, or else of its output."""

    seconds: float  # of CPU time
    peak: int  # resident bytes
    status: int
    printed: str

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak / 1e6:,.0f} MB"


def cost_of(job: Job, size: int) -> Cost:
    """Write a job's files and run its command."""
    with tempfile.TemporaryDirectory() as folder:
        # A command's peak starts at this process's, so another process writes the files.
        with ProcessPoolExecutor(1, initializer=os.chdir, initargs=(folder,)) as writer:
            arguments = writer.submit(job, size).result()
        return run(arguments, Path(folder))


def run(arguments: list[str], folder: Path) -> Cost:
    """Run the command line in a folder."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            [sys.executable, "-m", "regionmetrics", *arguments],
            cwd=folder,
            env=os.environ | _SETTINGS,
            stdout=output,
            stderr=errors,
            preexec_fn=_cap,
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        printed = errors if process.returncode else output
        printed.seek(0)
        text = printed.read(10_000).decode(errors="replace")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, process.returncode, text)


def _cap() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
