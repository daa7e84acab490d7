"""The result of scoring a run."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, TypedDict

import numpy as np

from regionmetrics.errors import InputError, unknown
from regionmetrics.judging.panel import Reply
from regionmetrics.results import figures
from regionmetrics.results.items import Items
from regionmetrics.results.markup import html_table, number, one_line, span, text_table
from regionmetrics.results.metrics import Metric, Report
from regionmetrics.results.resampling import Interval, Resampler, interval
from regionmetrics.version import __version__

FORMAT = 1
_CHUNK = 20_000  # items serialised at a time


class Group(TypedDict):
    """The figures of one group, as in the JSON form."""

    n: int
    score: float | None
    interval: Interval | None
    metrics: dict[str, float | None]
    intervals: dict[str, Interval | None]


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A benchmark's figures in the unit that papers print, how they were made, and the evidence for each item."""

    benchmark: str
    protocol: str
    options: dict[str, Any]
    items: Items
    _report: Report
    _origin: tuple[tuple[str, str], ...] = ()  # the judge, prompts, pictures and encoder that were used
    replies: dict[str, Reply] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    version: str = __version__

    @property
    def n(self) -> int:
        """The number of items."""
        return len(self.items)

    @property
    def headline(self) -> str:
        """The name of the metric that `score` is."""
        return self._report.metrics[0].name

    @property
    def score(self) -> float | None:
        """The headline figure; None only where the data cannot give it, as for zoom IoU without targets."""
        return self.value()

    @property
    def metrics(self) -> dict[str, float | None]:
        """Every overall figure."""
        return self._values(None)

    @property
    def interval(self) -> Interval | None:
        """The headline's 95% interval."""
        return self._figures[None]["interval"]

    @property
    def intervals(self) -> dict[str, Interval | None]:
        """The 95% interval of every overall figure."""
        return self._figures[None]["intervals"]

    @property
    def groups(self) -> dict[str, Group]:
        """Each group's `n`, `score`, `interval`, `metrics` and `intervals`."""
        return {name: group for name, group in self._figures.items() if name is not None}

    @cached_property
    def counts(self) -> dict[str, int]:
        """How often each thing that can go wrong did, such as `unparsed`."""
        return {name: int(column.sum()) for name, column in self.items.tallies.items()}

    @property
    def signature(self) -> str:
        """One line that says how the figures were made."""
        entries = {"benchmark": self.benchmark, "protocol": self.protocol, **self._settings}
        entries |= {"n": str(self.n), "references": self._references, "regionmetrics": self.version}
        return "|".join(f"{key}:{one_line(value).replace('|', '/')}" for key, value in entries.items())

    def value(self, metric: str | None = None, group: str | None = None) -> float | None:
        """Return one figure: by default the headline, over the whole run. A group may go by the paper's heading."""
        return figures.value_of(self._metric(metric), self.items, self._strata[self._group(group)])

    def wrong(self, below: float = 1.0) -> Items:
        """Return the items that scored less than `below`, where 1 is full marks."""
        return self.items.take(np.flatnonzero(self.items.stats["score"] < below))

    def unreadable(self) -> Items:
        """Return the items for which no answer could be read."""
        return self.items.take(np.flatnonzero(self.items.tallies["unparsed"]))

    def to_pandas(self) -> Any:
        """Return a DataFrame with a row for each item."""
        return self.items.to_pandas()

    def to_json(self) -> str:
        """Return the whole result as versioned JSON."""
        return "".join(self._json_pieces())

    @classmethod
    def from_json(cls, text: str | bytes) -> Result:
        """Rebuild a result from `to_json` or from the output of `score --json`."""
        try:
            saved = json.loads(text)
            if saved["format"] != FORMAT:
                raise ValueError(f"it has format {saved['format']!r}, not {FORMAT}; upgrade regionmetrics")
            result = cls(
                str(saved["benchmark"]),
                str(saved["protocol"]),
                dict(saved["options"]),
                Items.from_dict(saved["items"]),
                Report.from_dict(saved["report"]),
                tuple((key, value) for key, value in saved["origin"]),
                {key: Reply(*reply) for key, reply in saved["replies"].items()},
                list(map(str, saved["warnings"])),
                str(saved["version"]),
            )
            # Stored intervals stand, since numpy does not promise the same random numbers in every version.
            stored = {name: (saved if name is None else saved["groups"][name])["intervals"] for name in result._strata}
            result.__dict__["_figures"] = {
                name: result._group_figures(name, result._values(name), stored[name]) for name in stored
            }
            if result.signature != saved["signature"] or not np.allclose(result.score or 0, saved["score"] or 0):
                raise ValueError("its score or signature does not follow from its items")
        except (ValueError, KeyError, TypeError, AttributeError, IndexError, RecursionError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"This is not a readable result: {cause}. Save one with `score --json`.") from error
        return result

    def __eq__(self, other: object) -> bool:
        """Results are equal when they hold the same, whatever the order of their items."""
        return isinstance(other, Result) and self._content() == other._content()

    def __str__(self) -> str:
        lines = [self._title(), "", text_table(*self._metric_table())]
        lines += ["", text_table(*self._group_table())] if self.groups else []
        return "\n".join([*lines, "", *map(one_line, self._notes())])

    __repr__ = __str__

    def _repr_html_(self) -> str:
        if not self.groups:
            return html_table(*self._metric_table(), title=self._title(), notes=self._notes())
        return html_table(*self._metric_table(), title=self._title()) + html_table(
            *self._group_table(), notes=self._notes()
        )

    def _title(self) -> str:
        return f"{self.benchmark} ({self.protocol}): {self.headline} {number(self.score)} on {self.n} items"

    def _metric_table(self) -> tuple[list[str], list[list[str]]]:
        rows = [[name, number(value), span(self.intervals[name])] for name, value in self.metrics.items()]
        return ["metric", "value", "95% interval"], rows

    def _group_table(self) -> tuple[list[str], list[list[str]]]:
        labels = {name: f"{label} ({name})" for name, label in self._report.columns.items() if label != name}
        rows = [
            [labels.get(name, name), str(g["n"]), number(g["score"]), span(g["interval"])]
            for name, g in self.groups.items()
        ]
        return ["group", "n", self.headline, "95% interval"], rows

    def _notes(self) -> list[str]:
        counts = ", ".join(f"{name} {count}" for name, count in self.counts.items() if count or name == "unparsed")
        return [f"Counts: {counts}", *(f"Warning: {text}" for text in self.warnings), f"Signature: {self.signature}"]

    @cached_property
    def _strata(self) -> dict[str | None, figures.Strata]:
        return figures.strata(self.items, self._report)

    @cached_property
    def _figures(self) -> dict[str | None, Group]:
        resampler, metrics = Resampler(self.items), self._report.metrics
        found = {}
        for name, part in self._strata.items():
            values = self._values(name)
            draws = zip(values, resampler.draws(self.items, metrics, part), strict=True)
            found[name] = self._group_figures(name, values, {key: interval(own, values[key]) for key, own in draws})
        return found

    def _values(self, group: str | None) -> dict[str, float | None]:
        return {metric.name: self.value(metric.name, group) for metric in self._report.metrics}

    def _group_figures(self, name: str | None, values: dict[str, float | None], intervals: dict[str, Any]) -> Group:
        spans = {key: intervals[key] and (float(intervals[key][0]), float(intervals[key][1])) for key in values}
        size = sum(map(len, self._strata[name]))
        return Group(
            n=size, score=values[self.headline], interval=spans[self.headline], metrics=values, intervals=spans
        )

    def _metric(self, name: str | None) -> Metric:
        by_name = {metric.name: metric for metric in self._report.metrics}
        if name is not None and name not in by_name:
            raise unknown("metric", name, by_name)
        return by_name[name or self.headline]

    def _group(self, name: str | None) -> str | None:
        if name not in self._strata:
            name = next((group for group, label in self._report.columns.items() if label == name), name)
        if name not in self._strata:
            raise unknown("group", name, filter(None, self._strata))
        return name

    @property
    def _settings(self) -> dict[str, str]:
        """The options, then what was used from outside, each as the signature writes it."""
        settings = {key: value if isinstance(value, str) else json.dumps(value) for key, value in self.options.items()}
        return settings | {key: "+".join(v for k, v in self._origin if k == key) for key, _ in self._origin}

    @cached_property
    def _references(self) -> str:
        """A digest of the ids and references, whatever their order."""
        digest, ids, references = hashlib.sha256(), self.items.fields["id"], self.items.fields["reference"]
        for start in range(0, self.n, _CHUNK):
            pairs = [(ids[at], references[at]) for at in self.items.order[start : start + _CHUNK].tolist()]
            digest.update(json.dumps(pairs, sort_keys=True).encode())
        return digest.hexdigest()[:12]

    def _content(self) -> tuple[Any, ...]:
        items = self.items.take(self.items.order)
        numbers = [{name: column.tolist() for name, column in part.items()} for part in (items.stats, items.tallies)]
        return (
            self.signature,
            self._report,
            self.warnings,
            self.replies,
            json.dumps(items.fields, sort_keys=True),
            numbers,
        )

    def _json_pieces(self) -> Iterator[str]:
        """Yield the JSON form in pieces, so that a large result is never held twice."""
        head = {"format": FORMAT, "benchmark": self.benchmark, "protocol": self.protocol, "signature": self.signature}
        tail = {"groups": self.groups, "counts": self.counts, "warnings": self.warnings, "version": self.version}
        made = {
            "options": self.options,
            "origin": self._origin,
            "report": asdict(self._report),
            "replies": self.replies,
        }
        yield json.dumps({**head, **self._figures[None], "n": self.n, **tail, **made})[:-1] + ', "items": {'
        for index, part in enumerate(("fields", "stats", "tallies")):
            yield f'{", " * bool(index)}"{part}": {{'
            for position, (name, column) in enumerate(getattr(self.items, part).items()):
                yield f"{', ' * bool(position)}{json.dumps(name)}: ["
                for start in range(0, self.n, _CHUNK):
                    values = column[start : start + _CHUNK]
                    values = values if part == "fields" else (values + 0).tolist()  # adding turns booleans into numbers
                    yield "," * bool(start) + json.dumps(values, separators=(",", ":"), allow_nan=False)[1:-1]
                yield "]"
            yield "}"
        yield "}}"
