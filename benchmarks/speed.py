"""Time whole jobs and the cores against their peers in one run.

Usage: python benchmarks/speed.py [--published FOLDER] [--only jobs|cores]

Needs the extras `bench`, `reasonseg` and `semantic`. FOLDER holds clones as OWNER/REPO; without it the data is
synthetic. Contestants take turns, each one's best round counts, and all must give the same values. The exit status is 1
if a floor does not hold.
"""

from __future__ import annotations

import argparse
import compileall
import os
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

# Idle threads spin, which would count as CPU time, and so flatter us against `import numpy`.
os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "TQDM_DISABLE": "1"}

from races import Race, run
from workloads import Workloads

import regionmetrics as rm


def table(races: Iterable[Race]) -> bool:
    """Print the races' rows, and return whether every floor holds."""
    print("\n| work (our time) | against | we are | floor | goal |\n| --- | --- | --- | --- | --- |")
    held = [run(race) for race in races]
    return all(held)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--published", type=Path, metavar="FOLDER")
    parser.add_argument("--only", choices=("jobs", "cores"))
    given, holds = parser.parse_args(), True
    compileall.compile_dir(Path(rm.__file__).parent, quiet=1)  # as pip does, and has done for numpy
    if given.only != "cores":
        from job_races import job_races

        with tempfile.TemporaryDirectory() as folder:
            holds &= table(job_races(Workloads(given.published), Path(folder)))
    if given.only != "jobs":
        from core_races import core_races  # which imports torch

        holds &= table(core_races(Workloads(given.published)))
    return int(not holds)


if __name__ == "__main__":
    sys.exit(main())
