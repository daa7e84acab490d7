"""How a layout is described, and the layouts of the two harnesses.

A layout turns a record of a file into the columns of a plain row. Columns that it does not mention pass through.
It may add `identity`, which with the reference identifies a row that has no id, and `stored`, the per-item
statistics that the file claims. `replaces_prediction` says that the file's own `prediction` is not the model's text.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from string import ascii_lowercase
from typing import Any, NamedTuple

from regionmetrics.parsing.literals import structured
from regionmetrics.scorers.rows import Row, as_number, as_text, is_blank

Record = dict[str, Any]


class Claimed(dict[str, float]):
    """The statistics that a file claims for one item. A user's own `stored` column is not one of these."""


class Total(NamedTuple):
    """A figure that a file stores about its own items."""

    source: str
    metric: str
    value: float
    group: str | None = None


@dataclass
class Source:
    """A file or a table in memory, and whether it was given as references."""

    name: str
    is_references: bool
    totals: list[Total] = field(default_factory=list)

    @property
    def path(self) -> Path:
        return Path(self.name)

    def named_group(self, groups: Iterable[str]) -> str | None:
        """Return the one group that the file's name, else its folder's, has in it."""
        for name in (self.path.name, self.path.parent.name):
            if len(found := [group for group in groups if group in name.lower()]) == 1:
                return found[0]
        return None

    def store(self, metric: str, value: Any, group: str | None = None, scale: float = 1) -> None:
        """Note a total for `verify`."""
        if (number := as_number(value, metric)) is not None:
            self.totals.append(Total(self.name, metric, number * scale, group))


Read = Callable[[Record, Source], Record | list[Record]]


class Layout(NamedTuple):
    """`read` applies to records that have all of `columns`, which are separated by spaces."""

    columns: str
    read: Read


@dataclass(frozen=True)
class Format:
    """A benchmark's files.

    `unpack` may turn a whole JSON object into records. `pair` may rewrite the predictions and the references so
    that they join by id.
    """

    layouts: tuple[Layout, ...] = ()
    unpack: Callable[[Mapping[str, Any], Source], Iterable[Record] | None] = lambda document, source: None
    pair: Callable[[list[Row], list[Row]], tuple[list[Row], list[Row]]] = lambda *sides: sides
    reads_mask_files: bool = False


def renamed(record: Record, **names: str) -> Record:
    """Return those of the record's columns that exist, under plain names."""
    return {plain: record[own] for plain, own in names.items() if own in record}


def stored(record: Record, **names: str) -> Record:
    """Return the `stored` entry, from the columns that hold each statistic."""
    values = {statistic: as_number(record.get(own), own) for statistic, own in names.items()}
    return {"stored": Claimed({statistic: value for statistic, value in values.items() if value is not None})}


def lettered_options(record: Record) -> Record:
    """Return `options` from columns named A, B, C and so on, if there are any."""
    cells = [record.get(letter) for letter in ascii_lowercase] if "a" in record else []
    while cells and is_blank(cells[-1]):
        cells.pop()
    # pandas reads an option called None as an empty cell, and harnesses save it so.
    return {"options": [as_text(cell) or "" for cell in cells]} if cells else {}


def vlmevalkit_row(record: Record, source: Source) -> Record:
    """Read a row of a VLMEvalKit sheet, or of the data set that it was made from."""
    is_random = "randomly generate" in str(record.get("log"))
    verdict = {} if is_random else renamed(record, verdict="hit")
    plain = renamed(record, id="index", reference="answer", group="category", image="image_path")
    return plain | lettered_options(record) | verdict | stored(record, score="hit")


def lmms_eval(read_doc: Callable[[Record, Source], Record] = lambda doc, source: {}) -> Layout:
    """Return the layout of lmms-eval's samples. Newer files lack `doc`, but their metrics may repeat its fields."""

    def read(record: Record, source: Source) -> Record:
        parts = [value for key, value in record.items() if isinstance(value, Mapping) and key != "arguments"]
        doc = {
            str(key).lower(): value
            for part in (*parts, structured(record.get("doc")) if not is_blank(record.get("doc")) else {})
            for key, value in part.items()
        }
        doc |= {"target": record["target"]}
        reply = record["filtered_resps"]
        # A sheet holds the list of replies as text, while in JSON such text is what the model wrote.
        in_cell = isinstance(reply, str) and reply.startswith(("['", '["')) and ".json" not in source.path.name
        reply = structured(reply) if in_cell or hasattr(reply, "tolist") else reply
        while isinstance(reply, list) and len(reply) == 1:
            reply = reply[0]
        plain = {"reference": record["target"], "question": record.get("input")} | lettered_options(doc)
        plain |= renamed(doc, question="question", group="category", options="choices")
        plain |= renamed(doc, width="image_width", height="image_height") | renamed(
            doc, group="group", width="width", height="height"
        )
        return {"id": record["doc_id"]} | plain | read_doc(doc, source) | {"prediction": reply}

    return Layout("doc_id target filtered_resps", read)


HARNESSES = (lmms_eval(), Layout("index answer", vlmevalkit_row))
