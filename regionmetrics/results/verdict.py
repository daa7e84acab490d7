"""The outcome of checking a number, and its wording."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypedDict

from regionmetrics.errors import brief
from regionmetrics.results.markup import html_table, number, one_line, span
from regionmetrics.results.resampling import Interval
from regionmetrics.results.result import Result


class Attempt(TypedDict):
    """Other settings, the figure under them, and the ids whose score they raise and lower."""

    settings: dict[str, Any]
    score: float | None
    won: list[str]
    lost: list[str]


class Skipped(TypedDict):
    """Settings that cannot be scored from the file."""

    settings: dict[str, Any]
    reason: str


class Stored(TypedDict):
    """A total that a file stores, and what its raw text gives."""

    source: str
    metric: str
    group: str | None
    stored: float
    score: float | None
    agrees: bool


@dataclass(frozen=True, repr=False)
class Verification:
    """Whether a claim, or what the files store, follows from the predictions. `score` is always as stated."""

    verdict: Literal["reproduced", "reproduced_with", "not_reproduced"]
    figure: str
    score: float | None
    interval: Interval | None
    claimed: float | None
    gap: float | None  # score minus claimed
    result: Result
    tried: int = 0
    matches: list[Attempt] = field(default_factory=list)
    nearest: list[Attempt] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    possible: bool | None = None  # for a plain accuracy, whether any count of the items rounds to the claim
    stored: list[Stored] = field(default_factory=list)
    checked_items: int = 0  # those with a stored verdict or score
    differing_items: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def to_json(self) -> str:
        """Return the verification as JSON, with the result's signature and warnings in its place."""
        own = {one.name: getattr(self, one.name) for one in fields(self) if one.name != "result"}
        return json.dumps(
            own | {"n": self.result.n, "signature": self.result.signature, "warnings": self.result.warnings}
        )

    def __str__(self) -> str:
        return "\n".join(map(one_line, self._lines()))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        title, *lines = self._lines()
        return html_table([], [], title=title, notes=lines)

    def _lines(self) -> list[str]:
        lines = [f"{self.verdict}: {self.figure} is {number(self.score)}, 95% interval {span(self.interval)}"]
        if self.claimed is not None and not self.stored:
            lines.append(f"The claim is {self.claimed:g}, a gap of {number(self.gap, '+')}.")
        lines += [
            f"{one['source']} stores {_figure(one['stored'])} for "
            f"{' in '.join(filter(None, (one['metric'], one['group'])))}, "
            f"where its text scores {_figure(one['score'])}."
            for one in self.stored
            if not one["agrees"]
        ]
        if self.stored:
            lines.append(f"{sum(one['agrees'] for one in self.stored)} of {len(self.stored)} stored totals agree.")
        if self.checked_items:
            others = f" These differ: {brief(self.differing_items)}" if self.differing_items else ""
            lines.append(
                f"{self.checked_items - len(self.differing_items)} of {self.checked_items} stored items agree.{others}"
            )
        if self.matches:
            lines.append(
                f"{len(self.matches)} of the {self.tried} other settings tried match, and a match can be chance:"
            )
        elif self.tried:
            lines.append(
                f"None of the {self.tried} other settings tried matches.{' The nearest:' * bool(self.nearest)}"
            )
        for attempt in self.matches or self.nearest:
            flips = [
                f"{len(ids)} {verb} {brief(ids[:2])[:-1]}{', ...' * (len(ids) > 2)}]"
                for verb, ids in (("won", attempt["won"]), ("lost", attempt["lost"]))
                if ids
            ]
            lines.append(
                f"  {written(attempt['settings'])}: {number(attempt['score'])}; {', '.join(flips) or 'no item flips'}"
            )
        if self.skipped:
            lines.append(
                "Skipped, as they cannot be scored from the file (--json says why): "
                + ", ".join(written(one["settings"]) for one in self.skipped)
            )
        return [
            *lines,
            *self.notes,
            *(f"Warning: {text}" for text in self.result.warnings),
            f"Signature: {self.result.signature}",
        ]


def _figure(value: float | None) -> str:
    return "nothing" if value is None else str(round(value, 4))


def written(settings: dict[str, Any]) -> str:
    """Write settings as `--set` takes them."""
    return " ".join(f"{key}={str(value).lower()}" for key, value in settings.items())
