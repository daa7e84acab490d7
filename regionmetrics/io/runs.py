"""Read a run and its references into the rows that a scorer takes."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any
from unicodedata import normalize

from regionmetrics.errors import InputError, brief, unknown
from regionmetrics.io.joining import DerivedIds, join
from regionmetrics.io.layouts import format_of
from regionmetrics.io.layouts.common import Claimed, Read, Record, Source, Total
from regionmetrics.io.records import Records
from regionmetrics.io.sheets import column_name
from regionmetrics.parsing.literals import structured
from regionmetrics.parsing.options import as_options
from regionmetrics.scorers.base import Scorer
from regionmetrics.scorers.rows import NOTHING, Absent, Row, as_id, as_number, as_text, is_blank

PLAIN = ("id", "prediction", "reference", "group", "width", "height", "question", "options", "image", "cluster")
_MAX_NAME = 1_000  # a longer `image` is the picture itself, in base64


def read_run(scorer: Scorer, predictions: Any, references: Any, columns: Any = None) -> tuple[list[Row], list[Total]]:
    """Return the joined rows, and the totals that the prediction files store."""
    reader = _Reader(scorer, columns)
    try:
        answered, totals = reader.rows(predictions, is_references=False)
        known = [] if references is None else reader.rows(references, is_references=True)[0]
        reader.check_mapping()
        return join(*reader.form.pair(answered, known), scorer), totals
    except MemoryError:
        raise InputError("The input does not fit in memory. Score it in shards, and merge the results.") from None


class _Reader:
    """Recognises each record's layout by its columns, and makes rows of it."""

    def __init__(self, scorer: Scorer, columns: Any) -> None:
        self.scorer, self.form = scorer, format_of(scorer.name)
        self.mapping = _column_mapping(columns, [*PLAIN, *scorer.details])
        self.details, self.sees_pictures = scorer.details, "images" in scorer.takes
        self.unseen = set(self.mapping.values())
        self.layouts = [(frozenset(layout.columns.split()), layout.read) for layout in self.form.layouts]
        self.columns = {*PLAIN, *self.unseen}.union(*(names for names, _ in self.layouts))
        self.cells: dict[str, Callable[[Any], Any]] = {
            "id": as_id,
            "reference": scorer.read_reference,
            "group": lambda cell: sys.intern(normalize("NFC", as_id(cell))),
            "width": partial(_side, name="width"),
            "height": partial(_side, name="height"),
            "question": as_text,
            "options": lambda cell: as_options(structured(cell) or ()),
            "image": _image_name,
            "cluster": as_id,
            "stored": lambda cell: cell if type(cell) is Claimed and cell else NOTHING,
        }
        self._recognised: dict[tuple[Any, ...], tuple[list[str] | None, Read | None]] = {}

    def check_mapping(self) -> None:
        """Refuse a mapped column that no record has."""
        if self.unseen:
            raise InputError(f"columns= names {min(self.unseen)!r}, which no row has.")

    def rows(self, given: Any, *, is_references: bool) -> tuple[list[Row], list[Total]]:
        """Return the rows of the predictions or of the references."""
        rows: list[Row] = []
        totals, derive = [], DerivedIds()
        for source, records in Records(self.form, self.columns, self._is_record, is_references=is_references).of(given):
            for place, record in records:
                try:
                    rows += [self._row(plain, source, derive) for plain in self._plain(record, source)]
                except InputError as error:
                    raise InputError(f"{source.name}, {place}{_named(record)}: {error}") from None
                except (
                    KeyError,
                    TypeError,
                    ValueError,
                    AttributeError,
                    IndexError,
                    ArithmeticError,
                    RecursionError,
                ) as error:
                    raise InputError(
                        f"{source.name}, {place}: {brief(record)} is malformed ({brief(error)})."
                    ) from error
            totals += source.totals
        if not rows:
            raise InputError(f"There are no {'references' if is_references else 'predictions'} in {brief(given)}.")
        if any(row.derived_id for row in rows) and (named := next((row for row in rows if not row.derived_id), None)):
            unnamed = next(row for row in rows if row.derived_id)
            raise InputError(
                f"{unnamed.source} has a row without an `id`, though others have one, such as {named.id!r}."
            )
        return rows, totals

    def _recognise(self, record: Mapping[Any, Any]) -> tuple[list[str] | None, Read | None]:
        """Return the record's column names if they need tidying, and how to read it."""
        keys = tuple(record)
        if keys not in self._recognised:
            names = list(map(column_name, keys))
            present = {*names, *(plain for plain, own in self.mapping.items() if own in names)}
            own = (read for needed, read in self.layouts if needed <= present and "reference" not in present)
            read = next(own, _as_it_is if present & {"prediction", "reference"} else None)
            self._recognised[keys] = None if tuple(names) == keys else names, read
        return self._recognised[keys]

    def _is_record(self, value: Any) -> bool:
        return isinstance(value, Mapping) and self._recognise(value)[1] is not None

    def _plain(self, record: Any, source: Source) -> list[Record]:
        if not isinstance(record, (dict, Mapping)):
            raise InputError(f"expected an object with columns such as `id` and `prediction`, not {brief(record)}.")
        names, read = self._recognise(record)
        if read is None or names or self.mapping:
            record = _tidied(record, names or list(record))
            if all(map(_is_empty, record.values())):
                return []
        if read is None:
            raise InputError(
                f"the columns {', '.join(record)[:300]} fit no layout of {self.scorer.name}. Name them id, prediction "
                "and reference, or map yours as in columns=prediction:my_output."
            )
        mapped = {plain: record[own] for plain, own in self.mapping.items() if own in record}
        if self.unseen:
            self.unseen -= record.keys()
        if read is _as_it_is:
            return [] if all(map(_is_empty, record.values())) else [{**record, **mapped} if mapped else record]
        found = read({**record, **mapped}, source)
        rows = found if isinstance(found, list) else [found]
        for own in rows if "prediction" in record and "prediction" not in mapped else ():
            if (
                own.get("prediction", record["prediction"]) is not record["prediction"]
                and "replaces_prediction" not in own
            ):
                raise InputError(
                    "there is a `prediction` beside the column in which this benchmark's files have the model's text. "
                    "Say which to score, as in columns=prediction:prediction."
                )
        return [{**record, **own, **mapped} for own in rows]

    def _row(self, plain: Record, source: Source, derive: DerivedIds) -> Row:
        row = Row(source=source.name)
        if not source.is_references:
            row.prediction = plain.get("prediction", Absent.PREDICTION)
        for name, read in self.cells.items():
            cell = plain.get(name)
            if cell is not None and (type(cell) in (int, list) or not _is_empty(cell)):
                setattr(row, name, read(cell))
        details = {name: plain[name] for name in self.details if name in plain and not is_blank(plain[name])}
        if self.sees_pictures and row.image is None and _is_picture(plain.get("image")):
            details["picture"] = plain["image"]
        row.details = details or NOTHING
        if not row.id and (row.reference is not None or not self.scorer.needs_reference):
            identity = plain.get("identity", [row.group, row.question, row.image, row.options])
            row.id, row.derived_id = derive([identity, row.reference]), True
        return row


def _as_it_is(record: Record, source: Source) -> Record:
    return record


def _is_empty(cell: Any) -> bool:
    return not cell.strip() if isinstance(cell, str) else is_blank(cell)


def _image_name(cell: Any) -> str | None:
    return as_id(cell) if isinstance(cell, (str, int, float)) and len(str(cell)) < _MAX_NAME else None


def _is_picture(cell: Any) -> bool:
    return hasattr(cell, "getpixel") or getattr(cell, "ndim", 0) > 1


def _named(record: Any) -> str:
    return f" (id {brief(record['id'])})" if isinstance(record, Mapping) and record.get("id") is not None else ""


def _tidied(record: Mapping[Any, Any], names: list[str]) -> Record:
    if len(set(names)) < len(names):
        raise InputError(f"two columns differ only in case or spaces: {brief(list(record))}.")
    return dict(zip(names, record.values(), strict=True))


def _side(cell: Any, name: str) -> float | None:
    side = as_number(cell, name)
    if side is not None and side < 1:
        raise InputError(f"`{name}` must be a size in pixels, not {cell!r}.")
    return side


def _column_mapping(columns: Any, known: list[str]) -> dict[str, str]:
    """Read `{"prediction": "my_output"}`, or the same written as `prediction:my_output,id:uid`."""
    if isinstance(columns, str):
        pairs = (pair.replace("=", ":", 1).partition(":") for pair in columns.split(","))
        columns = structured(columns) if columns.startswith("{") else {plain: own for plain, _, own in pairs}
    if not isinstance(columns or {}, Mapping):
        raise InputError(f"columns= maps our names to yours, as in prediction:my_output, not {brief(columns)}.")
    mapping = {column_name(plain): column_name(own) for plain, own in (columns or {}).items()}
    for name in mapping.keys() - known:
        raise unknown("column (ours come first, as in prediction:my_output)", name, known)
    return mapping
