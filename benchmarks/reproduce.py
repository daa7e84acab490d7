"""Score real saved runs and write docs/reproduced.md: each known number, ours, and the cause of any gap.

Usage: python benchmarks/reproduce.py FOLDER [--out PAGE]

FOLDER is what download_published.py fills. The exit status is 1 if a gap has no cause.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from parity import files, rounds_to, settings
from published_runs import JUDGED_RUNS, RUNS, Run
from published_sources import SOURCES, TERMS

import regionmetrics as rm

PAGE = """# Reproduced numbers

`python benchmarks/reproduce.py FOLDER` writes this page from the [downloaded files](contributing.md#published-runs) of
the repositories at its end. Every figure of ours is computed from the raw text and raw judge replies in those files,
unless its row says "saved points" or "saved spans".

## Published and stored numbers

"Stored" numbers are in the run's own files. The MIG-Bench runs are a third party's, on the revised release, and the V*
runs are development checkpoints: neither are the runs behind the papers' tables.

| run | figure | source | theirs | ours | settings | cause of a gap |
| --- | --- | --- | --- | --- | --- | --- |
{numbers}

For a benchmark or protocol that has no row here, we found no public predictions with a score, so no published number
of it has been reproduced. Its section in [Benchmarks](benchmarks.md) says what it was checked against.

## The robust reading against saved verdicts

`robust` reads each run with no judge and with `replay=false`. An item that it cannot decide counts as wrong in the
last two columns. Its rules were developed with these runs in view, so this is no held-out test.

| run | items | decided | agrees, of decided | agrees, of all | robust score (saved) |
| --- | --- | --- | --- | --- | --- |
{agreement}

Agreement is lowest for weak models, because MathVista's own rule gives the nearest option to a reply that is empty,
declines or lists every option, and `robust` gives such a reply nothing. The HR-Bench run has no saved verdicts.

## Repositories

{terms} None is copied into this project.

| repository | commits |
| --- | --- |
{commits}
"""


def written(options: dict[str, Any]) -> str:
    return f"`{' '.join(settings(options))}`" if options else ""


def number_rows(folder: Path, run: Run) -> Iterator[tuple[str, bool]]:
    """Yield a row for each of a run's known figures, and whether it matches or has a cause."""
    inputs: dict[str, Any] = {
        "predictions": files(folder, run.files),
        "references": files(folder, *run.references) or None,
    }
    result = rm.score(run.benchmark, **inputs, **run.options)
    for figure, known in run.known.items():
        which: dict[str, Any] = {"metric" if figure in result.metrics else "group": figure}
        places, ours, cause = len(known.partition(".")[2]), result.value(**which) or 0, ""
        if not rounds_to(ours, known):
            matches = (
                [] if run.cause else rm.verify(run.benchmark, claimed=known, **inputs, **which, **run.options).matches
            )
            cause = run.cause or (f"reproduced with {written(matches[0]['settings'])}" if matches else "UNEXPLAINED")
        cells = [
            f"{run.benchmark}, {run.name}",
            figure,
            run.source,
            known,
            f"{ours:.{max(places, 2)}f}",
            written(run.options),
            cause,
        ]
        yield f"| {' | '.join(cells)} |", cause != "UNEXPLAINED"


def agreement_row(folder: Path, run: Run) -> str:
    paths = files(folder, run.files)
    saved = rm.score(run.benchmark, paths, **run.options)
    robust = rm.score(run.benchmark, paths, protocol="robust", replay=False)
    decided = np.array([item["reason"] != "undecided" for item in robust.items])
    same = np.array([ours["score"] == theirs["score"] for ours, theirs in zip(robust.items, saved.items, strict=True)])
    shares = [f"{share.mean():.1%}" for share in (decided, same[decided], same)]
    cells = [f"{run.benchmark}, {run.name}", str(robust.n), *shares, f"{robust.score:.1f} ({saved.score:.1f})"]
    return f"| {' | '.join(cells)} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent.parent / "docs" / "reproduced.md")
    given = parser.parse_args()
    rows, explained = zip(*(row for run in RUNS if run.known for row in number_rows(given.folder, run)), strict=True)
    page = PAGE.format(
        numbers="\n".join(rows),
        agreement="\n".join(agreement_row(given.folder, run) for run in JUDGED_RUNS),
        terms=TERMS,
        commits="\n".join(f"| {name} | {', '.join(pins)} |" for name, pins in SOURCES.items()),
    )
    given.out.write_text(page, encoding="utf-8")
    return int(not all(explained))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except FileNotFoundError as error:
        sys.exit(str(error))
