"""Read a pandas, polars, Arrow or Hugging Face table, without importing any of them."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

from regionmetrics.errors import InputError, brief
from regionmetrics.io.column_names import is_answer_name, is_usual_name
from regionmetrics.io.sheets import column_name

_FORMATS_OF_TABLES = ("pandas", "polars", "arrow", "torch")  # in which a data set's rows are no plain records


def table_rows(table: Any, role: str, columns: Container[str]) -> Iterable[Any]:
    """Return a table's rows. `columns` are the ones that will be read."""
    if hasattr(table, "reset_index") and hasattr(table, "columns"):
        table = table if table.columns.is_unique else _each_once(table, role, columns)
        named_index = any(name and name not in table.columns for name in table.index.names)
        rows: Iterable[Any] = (table.reset_index() if named_index else table).to_dict("records")
    elif hasattr(table, "iter_rows"):
        rows = table.iter_rows(named=True)
    elif hasattr(table, "to_pylist"):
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


def _each_once(table: Any, role: str, columns: Container[str]) -> Any:
    """Return a DataFrame without the repeats of a column, which putting two tables side by side leaves."""
    repeats = table.columns.duplicated(keep="last")
    for name in table.columns[repeats]:
        first, *others = (cells for _, cells in table[name].items())
        if column_name(name) in columns and not all(map(first.equals, others)):
            raise InputError(f"The {role} data has two different columns named `{name}`. Drop or rename one.")
    return table.loc[:, ~repeats]


def check_one_split(given: Any, role: str) -> None:
    """Refuse a Hugging Face `DatasetDict`, which looks like a mapping from ids."""
    if hasattr(given, "with_format") and given:
        raise InputError(f"The {role}s are the splits of a data set. Pass one, as in data[{next(iter(given))!r}].")


def class_names(table: Any) -> dict[str, Sequence[str]]:
    """Return what the codes in each of a Hugging Face data set's ClassLabel columns stand for."""
    features = table.features if hasattr(table, "with_format") else None
    return {name: own.names for name, own in (features or {}).items() if hasattr(own, "int2str")}


def class_doubts(classes: Mapping[str, Sequence[str]], source: str, columns: Container[str]) -> list[str]:
    """Warn of answers that are stored as codes, unless each code says what its name does."""
    warnings = []
    for column, names in classes.items():
        name, labels = column_name(column), [str(label).casefold() for label in names]
        is_plain = labels in (["no", "yes"], ["false", "true"], list(map(str, range(len(labels)))))
        if name in columns and (is_answer_name(name) or not is_usual_name(name)) and not is_plain:
            warnings.append(
                f"In {source}, `{column}` holds the numbers of the classes {brief(list(names))}, and those numbers "
                "were scored. To score the names, make a column of them with the feature's int2str."
            )
    return warnings
