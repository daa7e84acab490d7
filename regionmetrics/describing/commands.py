"""What a description ends with: the score, and the command line that gives it."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

from regionmetrics.results.description import Description
from regionmetrics.results.result import Result


def given_paths(given: Any) -> list[str] | None:
    """Return the paths that a run was given as, or None if it is in memory."""
    listed = [given] if isinstance(given, (str, os.PathLike)) else given
    is_paths = isinstance(listed, (list, tuple)) and all(isinstance(path, (str, os.PathLike)) for path in listed)
    return list(map(str, listed)) if is_paths else None


def with_command(
    found: Description, predictions: Any, references: Any, keywords: dict[str, Any], result: Result
) -> Description:
    """Return a description with the keywords that gave a result, that result in words, and the command."""
    items = f"{result.n:,} item{'' if result.n == 1 else 's'}"
    notes = [*found.notes, f"Score: {result.headline} {result.score or 0:.2f} on {items}"]
    if result.score == 0:
        notes.append(f"The score is 0, so the {'task' if found.is_task else 'benchmark'} or the columns may be wrong.")
    notes += [f"Warning: {text}" for text in result.warnings]
    found = replace(found, notes=notes, keywords=keywords)
    files, known = given_paths(predictions), given_paths(references or [])
    if files is None or known is None:
        return replace(found, reason="the run is in memory, so there is no command; pass `keywords` to score.")
    words = ["score", str(found.benchmark), *files]
    for path in known:
        words += ["--references", path]
    for key, value in keywords.items():
        text = str(value).lower() if isinstance(value, bool) else str(value)
        words += ["--protocol", text] if key == "protocol" else ["--set", f"{key}={text}"]
    return replace(found, arguments=words)
