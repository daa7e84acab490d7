"""Seeded intervals and paired tests. docs/verifying.md gives the method and its measured coverage.

The bootstrap is Bayesian: each draw gives every cluster of items a random weight. Since metrics are ratios, that
resamples within each group, and one matrix product serves all draws. Half a cluster at a score of 0 and half at
the best keep small groups, 0% and 100% from getting an interval of no width; for an accuracy this is Jeffreys'.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from regionmetrics.geometry.arrays import Floats, ratio
from regionmetrics.results.figures import Strata, evaluate
from regionmetrics.results.items import Items
from regionmetrics.results.metrics import Metric

Interval = tuple[float, float]

DRAWS = 2_000
_MAX_UNITS = 2_048  # more clusters are pooled at random into this many, which keeps the cost linear
_SEED = 0


class Resampler:
    """The random weights for one set of items. Two runs on the same items share them, which pairs the runs."""

    def __init__(self, items: Items) -> None:
        numbers: dict[object, int] = {}
        keys = items.fields["cluster"]
        clusters = (numbers.setdefault(keys[at] or at, len(numbers)) for at in items.order.tolist())
        self._clusters = np.fromiter(clusters, np.int64, len(items))
        random = np.random.default_rng(_SEED)
        self._count = min(len(numbers), _MAX_UNITS)
        self._units = (random.permutation(len(numbers)) % self._count)[self._clusters]
        self._weights = random.standard_exponential((self._count, DRAWS))

    @cached_property
    def _swaps(self) -> Floats:
        return np.random.default_rng(_SEED + 1).integers(0, 2, (self._count, DRAWS)).astype(np.float64)

    def _by_unit(self, items: Items, names: Sequence[str], part: Strata) -> list[Floats]:
        """Return for each stratum the (statistics, units) sums."""
        return [
            np.array([np.bincount(self._units[at], items.stats[n][items.order[at]], self._count) for n in names])
            for at in part
        ]

    def draws(self, items: Items, metrics: Sequence[Metric], part: Strata, *, mirrored: bool = False) -> list[Floats]:
        """Return each metric's value in every draw. `mirrored` swaps the added worst and best, for a second run."""
        names = _statistics(metrics)
        sums = np.array([_weigh(table, self._weights) for table in self._by_unit(items, names, part)])
        drawn = dict(zip(names, sums.swapaxes(0, 1), strict=True))
        added = np.random.default_rng(_SEED + 2).standard_gamma(0.5 / len(part), (2, len(part), DRAWS))
        worst, best = added[::-1] if mirrored else added
        per_cluster = np.array([len(at) / len(np.unique(self._clusters[at])) for at in part])
        columns = {name: [items.stats[name][items.order[at]] for at in part] for name in names}
        total = {name: np.array([column.sum(dtype=np.float64) for column in columns[name]]) for name in names}

        def with_extremes(metric: Metric, top: str, bottom: str) -> tuple[Floats, Floats]:
            counted = np.array([np.count_nonzero(column) for column in columns[bottom]])
            size = (ratio(total[bottom], counted) * per_cluster)[:, None]
            high = np.maximum(2 * ratio(total[top], total[bottom]), 1)[:, None] if metric.high is None else metric.high
            return drawn[top] + size * best * high, drawn[bottom] + size * (worst + best)

        return [evaluate(metric, [with_extremes(metric, *names) for names in metric.ratios]) for metric in metrics]

    def p_value(self, a: Items, b: Items, metric: Metric, part: Strata, difference: float) -> float:
        """Return how often swapping whole clusters between the two runs gives a difference at least this large."""
        names = _statistics([metric])
        pairs = list(zip(self._by_unit(a, names, part), self._by_unit(b, names, part), strict=True))
        moved = np.array([_weigh(second - first, self._swaps) for first, second in pairs])
        values = []
        for side, sign in ((0, 1), (1, -1)):
            sums = np.array([pair[side].sum(axis=1) for pair in pairs])[..., None] + sign * moved
            drawn = dict(zip(names, sums.swapaxes(0, 1), strict=True))
            values.append(evaluate(metric, [(drawn[top], drawn[bottom]) for top, bottom in metric.ratios]))
        smaller = np.count_nonzero(np.abs(values[1] - values[0]) < abs(difference) - 1e-9)
        return float(1 + DRAWS - smaller) / (1 + DRAWS)


def interval(draws: Floats, value: float | None) -> Interval | None:
    """Return the central 95% of the draws, widened to hold the value itself."""
    if value is None:
        return None
    low, high = np.quantile(np.nan_to_num(draws, nan=value), [0.025, 0.975]).tolist()
    return min(round(low, 6), value), max(round(high, 6), value)


def _statistics(metrics: Sequence[Metric]) -> list[str]:
    return list(dict.fromkeys(name for metric in metrics for names in metric.ratios for name in names))


def _weigh(table: Floats, weights: Floats) -> Floats:
    used = np.flatnonzero(table.any(axis=0))
    return table @ weights if 4 * len(used) > len(weights) else table[:, used] @ weights[used]
