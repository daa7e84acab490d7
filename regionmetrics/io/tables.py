"""Read a pandas, polars, Arrow or Hugging Face table, without importing any of them."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

from regionmetrics.core.cells import as_id, is_blank
from regionmetrics.core.layouts import Source
from regionmetrics.errors import InputError, brief
from regionmetrics.io.column_names import is_answer_name
from regionmetrics.io.sheets import column_name

_FORMATS_OF_TABLES = ("pandas", "polars", "arrow", "torch")  # in which a data set's rows are no plain records


def table_rows(table: Any, source: Source, role: str, columns: Container[str]) -> Iterable[Any]:
    """Return a table's rows. `columns` are the ones that will be read."""
    if hasattr(table, "reset_index") and hasattr(table, "columns"):
        if not table.columns.is_unique:
            _check_repeats(table.items(), source, columns)
            table = table.loc[:, ~table.columns.duplicated(keep="last")]
        named_index = any(name and name not in table.columns for name in table.index.names)
        rows: Iterable[Any] = (table.reset_index() if named_index else table).to_dict("records")
    elif hasattr(table, "iter_rows"):
        rows = table.iter_rows(named=True)
    elif hasattr(table, "to_pylist"):
        if hasattr(table, "column_names"):
            _check_repeats(zip(table.column_names, table.columns, strict=True), source, columns)
        rows = table.to_pylist()
    elif hasattr(table, "with_format") and getattr(table, "format", {}).get("type") in _FORMATS_OF_TABLES:
        rows = table.with_format(None)
    elif isinstance(table, Iterable) and not isinstance(table, bytes):
        rows = table
    else:
        raise InputError(
            f"The {role}s are a path, several paths, a list of dicts, a table or a mapping, not {brief(table)}."
        )
    return rows


def _check_repeats(named: Iterable[tuple[Any, Any]], source: Source, columns: Container[str]) -> None:
    """Refuse or warn of the repeats of a column, which putting two tables side by side leaves, if they differ."""
    first: dict[Any, Any] = {}
    for name, cells in named:
        is_repeat = first.setdefault(name, cells) is not cells
        if is_repeat and column_name(name) in columns and _written(first[name]) != _written(cells):
            problem = f"In {source.name}, there are two different columns named `{name}`."
            if column_name(name) in ("id", "prediction"):
                raise InputError(f"{problem} Drop or rename one.")
            source.warnings.append(f"{problem} The last was kept. Check that the rows line up, and drop one.")


def _written(column: Any) -> list[str]:
    cells = column.to_pylist() if hasattr(column, "to_pylist") else column.tolist()
    return ["" if is_blank(cell) else as_id(str(cell)) for cell in cells]


def index_doubts(columns: Mapping[Any, Any], source: str) -> list[str]:
    """Warn of pandas Series that are the columns of one table, but whose indexes differ."""
    series = {name: own for name, own in columns.items() if hasattr(own, "reset_index") and own.ndim == 1}
    first = next(iter(series), None)
    return [
        f"In {source}, `{first}` and `{name}` have different indexes, but were paired by position. To pair them by "
        "index, pass a DataFrame of them."
        for name, own in series.items()
        if not own.index.equals(series[first].index)
    ][:1]


def check_one_split(given: Any, role: str) -> None:
    """Refuse a Hugging Face `DatasetDict`, which looks like a mapping from ids."""
    if hasattr(given, "with_format") and given:
        raise InputError(f"The {role}s are the splits of a data set. Pass one, as in data[{next(iter(given))!r}].")


def class_names(table: Any) -> dict[str, Sequence[str]]:
    """Return what the codes in each of a Hugging Face data set's ClassLabel columns stand for."""
    features = table.features if hasattr(table, "with_format") else None
    return {name: own.names for name, own in (features or {}).items() if hasattr(own, "int2str")}


def class_doubts(source: Source, columns: Container[str], mapping: Mapping[str, str]) -> list[str]:
    """Warn of answers that are stored as codes, unless each code says what its name does."""
    warnings = []
    for column, names in source.classes.items():
        name, labels = column_name(column), [str(label).casefold() for label in names]
        is_plain = labels in (["no", "yes"], ["false", "true"], list(map(str, range(len(labels)))))
        is_usual = "reference" not in mapping and name in columns and is_answer_name(name)
        if (is_usual or name in (mapping.get("prediction"), mapping.get("reference"))) and not is_plain:
            warnings.append(
                f"In {source.name}, `{column}` holds the numbers of the classes {brief(list(names))}, and those "
                "numbers were scored. To score the names, make a column of them with the feature's int2str."
            )
    return warnings
