"""Read a file's values, telling JSON, JSON Lines, delimited text and xlsx apart by content."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from regionmetrics.errors import InputError, brief
from regionmetrics.io.files import open_text, read_bytes
from regionmetrics.io.sheets import read_delimited, read_workbook

SUFFIXES = frozenset({".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xlsx"})

_SPACE = re.compile(r"[\s\ufeff\x1a]*")
_JSON_START = re.compile(r"""\{\s*(?:["'}]|$)|\[\s*(?:[{\["\]]|$)""")


def read_values(path: Path, columns: Collection[str]) -> Iterator[tuple[int, Any]]:
    """Yield each JSON value or table row with its line. A table's header is the row that has known `columns`."""
    data = read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        yield from read_workbook(data, path, columns)
        return
    text = open_text(data, path)
    first = next((line for line in text if not _SPACE.fullmatch(line)), "").lstrip()
    text.seek(0)
    if _JSON_START.match(first) or (".json" in path.name.lower() and first.startswith(("{", "["))):
        yield from _json_values(text, path)
    elif first:
        yield from read_delimited(text, path, columns)


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key {brief(key)} occurs twice in one object")
            seen.add(key)
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_unique_keys, strict=False)


def _json_values(text: TextIO, path: Path) -> Iterator[tuple[int, Any]]:
    """Read line by line while each line is a value, so that JSON Lines are never all in memory as text."""
    for number, line in enumerate(text, start=1):
        if line.isspace():
            continue
        try:
            value = _DECODER.decode(line)
        except (ValueError, RecursionError):
            yield from _json_stream(chain([line], [text.read()]), path, number)
            return
        yield number, value


def _json_stream(pieces: Iterable[str], path: Path, line: int) -> Iterator[tuple[int, Any]]:
    text, position, counted = "".join(pieces), 0, 0
    while (space := _SPACE.match(text, position)) and (position := space.end()) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = _DECODER.raw_decode(text, position)
        except json.JSONDecodeError as error:
            is_cut = error.msg.startswith("Unterminated") or not text[error.pos :].strip()
            where = line + text.count("\n", counted, min(error.pos, len(text.rstrip())))
            cause = "the file is cut off" if is_cut else f"this is not valid JSON ({error.msg}, column {error.colno})"
            raise InputError(f"{path}, line {where}: {cause}.") from None
        except (ValueError, RecursionError) as error:
            cause = "the JSON nests too deeply" if isinstance(error, RecursionError) else str(error)
            raise InputError(f"{path}, line {line}: {cause}.") from None
        yield line, value
