"""Plain rows as the payloads that harnesses carry from each item to their aggregation."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from regionmetrics.api import score
from regionmetrics.errors import unknown
from regionmetrics.io.plain import PLAIN
from regionmetrics.results.result import Result
from regionmetrics.scorers.catalog import ScorerLike, scorer_class


def payload(
    benchmark: ScorerLike, item: Mapping[str, Any], columns: Mapping[str, str] | None, prediction: str
) -> dict[str, Any]:
    """Return the columns of an item that the benchmark reads, without pictures or other objects."""
    names = {name: name for name in (*PLAIN, *scorer_class(benchmark).details) if name in item} | dict(columns or {})
    for own in names.values():
        if own not in item:
            raise unknown("column", own, item)
    values = {name: item[own].tolist() if hasattr(item[own], "tolist") else item[own] for name, own in names.items()}
    kept = {name: value for name, value in values.items() if isinstance(value, (str, int, float, list, tuple, dict))}
    return kept | {"prediction": prediction}


def score_payloads(benchmark: ScorerLike, payloads: Iterable[Mapping[str, Any]], options: Mapping[str, Any]) -> Result:
    """Score all payloads as one run. They are numbered anew, since a harness may repeat an item on purpose."""
    return score(benchmark, [{**row, "id": number} for number, row in enumerate(payloads)], **options)
