"""Turn whatever a caller passes, files or tables in memory, into records."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from regionmetrics.errors import InputError, brief
from regionmetrics.io.documents import SUFFIXES, read_values
from regionmetrics.io.files import files_under
from regionmetrics.io.images import read_mask
from regionmetrics.io.layouts.common import Format, Source

Located = Iterable[tuple[str, Any]]

_LISTS = ("results", "logs", "samples", "data", "items", "predictions")


class Records:
    """The records of a run or of its references, each with its source and its place there."""

    def __init__(
        self, form: Format, columns: Collection[str], is_record: Callable[[Any], bool], *, is_references: bool
    ):
        self._form, self._columns, self._is_record, self._is_references = form, columns, is_record, is_references
        self._role = "reference" if is_references else "prediction"

    def of(self, given: Any) -> Iterator[tuple[Source, Located]]:
        """Yield each source with its records."""
        given = [given] if isinstance(given, (str, os.PathLike)) else given
        source = Source(f"the {self._role}s", self._is_references)
        if isinstance(given, Mapping):
            yield source, self._unpack(given, source)
            return
        rows = iter(_table_rows(given, self._role))
        head = list(islice(rows, 1))
        if head and isinstance(head[0], (str, os.PathLike)):
            yield from self._files([*head, *rows])
        else:
            yield source, ((f"row {number}", row) for number, row in enumerate(chain(head, rows), start=1))

    def _files(self, paths: list[Any]) -> Iterator[tuple[Source, Located]]:
        if not all(isinstance(path, (str, os.PathLike)) for path in paths):
            raise InputError(f"The {self._role}s mix paths with other things.")
        takes_masks = self._form.reads_mask_files and not self._is_references
        seen = set()
        for path in (
            file for one in paths for file in files_under(one, SUFFIXES | {".png"} if takes_masks else SUFFIXES)
        ):
            if os.path.realpath(path) in seen:
                raise InputError(f"{path} is given twice.")
            seen.add(os.path.realpath(path))
            source = Source(str(path), self._is_references)
            if takes_masks and path.suffix.lower() == ".png":
                yield source, [("its mask", {"id": path.stem, "prediction": read_mask(path)})]
            else:
                yield source, self._in_file(read_values(path, self._columns), source)

    def _in_file(self, values: Iterator[tuple[int, Any]], source: Source) -> Located:
        head = list(islice(values, 2))
        if not head:
            raise InputError(f"{source.name} has no rows.")
        for line, value in chain(head, values):
            if isinstance(value, list) or (len(head) == 1 and isinstance(value, Mapping)):
                records = self._unpack(value, source)
                yield from ((f"line {line}" if record is value else place, record) for place, record in records)
            else:
                yield f"line {line}", value

    def _unpack(self, document: Any, source: Source) -> Located:
        """Return the records of a list, or of an object: a benchmark's own, one record, columns, or ids and values."""
        if isinstance(document, Mapping):
            try:
                own = self._form.unpack(document, source)
            except (KeyError, TypeError, AttributeError, InputError) as error:
                raise InputError(f"{source.name} is not laid out as this benchmark's files are: {error!r}.") from None
            document = self._from_object(document) if own is None else own
        return ((f"record {number}", record) for number, record in enumerate(document, start=1))

    def _from_object(self, document: Mapping[Any, Any]) -> Iterable[Any]:
        for name in _LISTS:
            if isinstance(rows := document.get(name), list) and rows and self._is_record(rows[0]):
                return rows
        if not self._is_record(document):
            return (
                {"id": key, **value} if self._is_record(value) else {"id": key, self._role: value}
                for key, value in document.items()
            )
        if isinstance(document.get("id"), Mapping):  # as pandas writes JSON by default
            return (
                {name: column.get(key) for name, column in document.items() if isinstance(column, Mapping)}
                for key in document["id"]
            )
        if not isinstance(document.get("id"), list):
            return [document]
        if not all(isinstance(column, list) and len(column) == len(document["id"]) for column in document.values()):
            raise InputError(f"The columns of the {self._role}s differ in length.")
        return (dict(zip(document, cells, strict=True)) for cells in zip(*document.values(), strict=True))


def _table_rows(table: Any, role: str) -> Iterable[Any]:
    """Return the rows of a pandas, polars, Arrow or Hugging Face table, without importing any of them."""
    if hasattr(table, "reset_index") and hasattr(table, "columns"):
        named_index = any(name and name not in table.columns for name in table.index.names)
        rows: Iterable[Any] = (table.reset_index() if named_index else table).to_dict("records")
    elif hasattr(table, "iter_rows"):
        rows = table.iter_rows(named=True)
    elif hasattr(table, "to_pylist"):
        rows = table.to_pylist()
    elif isinstance(table, Iterable) and not isinstance(table, bytes):
        rows = table
    else:
        raise InputError(
            f"The {role}s are a path, several paths, a list of dicts, a table or a mapping, not {brief(table)}."
        )
    return rows
