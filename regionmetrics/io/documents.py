"""Read a file's values, telling its format by its content."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Callable, Collection, Container, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any, Literal, NamedTuple, TextIO

from regionmetrics import limits
from regionmetrics.core.kinds import Kind
from regionmetrics.core.layouts import ReadPicture
from regionmetrics.errors import InputError
from regionmetrics.io.arrays import NPY_START, PARQUET_START, Arrays, parquet_classes, parquet_rows, read_array
from regionmetrics.io.files import (
    STANDARD_INPUT,
    encoding_doubts,
    is_large_json,
    open_text,
    read_bytes,
    too_large,
    unpacked,
    within_limit,
)
from regionmetrics.io.folders import OnSkip, data_suffix, is_hidden, may_hold_rows
from regionmetrics.io.json_values import SPACE, Values, json_values
from regionmetrics.io.mask_files import read_mask
from regionmetrics.io.sheets import read_delimited, read_workbook
from regionmetrics.io.span_lines import SPAN_LINE, span_rows

SUFFIXES = frozenset({".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xlsx", ".parquet"})
OTHER_SUFFIXES = frozenset({".zip", ".npy", ".npz"})  # as likely to hold pictures or features as a run
MASK_SUFFIXES = frozenset({".png", ".npy"})
PICTURE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg"})
BLOCK = 10_000  # records converted at a time

ReadJson = Callable[[TextIO, str], Iterator[Values]]

_JSON_START = re.compile(r"""\{\s*(?:["'}]|$)|\[\s*(?:[{\["\]]|$)""")
_ZIP_START, _ZIP_ENTRY, _PNG_START = b"PK\x03\x04", b"PK\x01\x02", b"\x89PNG"


class Document(NamedTuple):
    """The values of one file. A sheet holds lists as text, and one with semicolons may have decimal commas."""

    name: str
    form: Literal["values", "sheet", "semicolons", "array", "mask"]
    chunks: Iterator[Values]
    warnings: Sequence[str] = ()
    classes: Mapping[str, Sequence[str]] = {}


def documents(
    path: Path,
    columns: Container[str],
    suffixes: Collection[str] = SUFFIXES,
    on_skip: OnSkip = lambda name: None,
    read_picture: ReadPicture | None = None,
    read_json: ReadJson = json_values,
) -> Iterator[Document]:
    """Yield a file, or those in a zip file that have `suffixes`. A table's header is the row with known `columns`."""
    if is_large_json(path):
        yield Document(str(path), "values", _streamed(path, read_json))
        return
    data, name = read_bytes(path), "standard input" if str(path) == STANDARD_INPUT else str(path)
    if not _is_archive(data, name):
        yield _document(data, name, columns, read_picture, read_json)
        return
    members = dict(_members(data, name, {*suffixes, ".npy"}, on_skip))
    if all(content.startswith(NPY_START) for content in members.values()):
        arrays = Arrays({PurePosixPath(own).stem: read_array(content, name) for own, content in members.items()})
        if len(arrays) < len(members):
            raise InputError(f"{name} has two arrays of one name.")
        yield Document(name, "values", iter([([1], [arrays])]))
        return
    for own, content in members.items():
        if len(members) == 1 or data_suffix(PurePosixPath(own)) in suffixes:
            yield _document(content, f"{name}/{own}", columns, read_picture, read_json)
        else:
            on_skip(f"{name}/{own}")


def json_reader(kind: Kind) -> ReadJson:
    """Return the reader for files with such cells. Those of a large kind wait in a temporary file."""
    if (set_aside := kind.set_aside) is None:
        return json_values
    from regionmetrics.io.json_pieces import values_in_pieces
    from regionmetrics.io.shelf import Shelf

    store = Shelf().put
    return lambda text, path: values_in_pieces(text, path, lambda cell: set_aside(cell, store))


def read_object(path: Path, read_json: ReadJson = json_values) -> dict[str, Any]:
    """Return the content of a file that is one JSON object."""
    is_large = is_large_json(path)
    chunks = _streamed(path, read_json) if is_large else read_json(open_text(read_bytes(path), path), str(path))
    values = [value for _, own in chunks for value in own]
    if len(values) != 1 or not isinstance(values[0], dict):
        raise InputError(f"{path} must be one JSON object.")
    return values[0]


def _streamed(path: Path, read_json: ReadJson) -> Iterator[Values]:
    try:
        with path.open(encoding="utf-8-sig") as text:
            yield from read_json(text, str(path))
    except (OSError, UnicodeError) as error:  # it was sound a moment ago
        raise InputError(f"Cannot read {path}, which may have changed meanwhile: {error}.") from None


def _document(
    data: bytes, name: str, columns: Container[str], read_picture: ReadPicture | None, read_json: ReadJson
) -> Document:
    if read_picture and PurePosixPath(name).suffix.lower() in PICTURE_SUFFIXES:
        return Document(name, "mask", iter([([1], [read_picture(data, name)])]))
    if _is_archive(data, name):
        raise InputError(f"{name} is an archive within an archive. Unpack the outer one first.")
    if data.startswith(_ZIP_START):
        return Document(name, "sheet", _in_blocks(read_workbook(data, name, columns)))
    if data.startswith(PARQUET_START):
        return Document(name, "values", _in_blocks(parquet_rows(data, name)), classes=parquet_classes(data))
    if data.startswith(NPY_START):
        return Document(name, "array", iter([([1], [read_array(data, name)])]))
    if data.startswith(_PNG_START) or name.lower().endswith(".png"):
        return Document(name, "mask", iter([([1], [read_mask(data, name)])]))
    text = open_text(data, name)
    return _in_text(text, name, columns, read_json)._replace(warnings=encoding_doubts(data, text, name))


def _in_text(text: TextIO, name: str, columns: Container[str], read_json: ReadJson) -> Document:
    first = next((line for line in iter(text.readline, "") if not SPACE.fullmatch(line)), "").lstrip()
    text.seek(0)
    is_named_json = ".json" in PurePosixPath(name).name.lower()
    if not first or _JSON_START.match(first) or (is_named_json and first.startswith(("{", "["))):
        return Document(name, "values", read_json(text, name))
    if SPAN_LINE.match(first):
        return Document(name, "values", _in_blocks(span_rows(text, name)))
    separator, rows = read_delimited(text, name, columns)
    return Document(name, "semicolons" if separator == ";" else "sheet", _in_blocks(rows))


def _is_archive(data: bytes, name: str) -> bool:
    """Whether this is a zip file other than a workbook."""
    if not data.startswith(_ZIP_START):
        return False
    if data.count(_ZIP_ENTRY) > limits.MAX_ARCHIVE_FILES:  # counted so, since listing millions would take long
        raise InputError(f"{name} has more files than the limit of {limits.MAX_ARCHIVE_FILES:,}. Unpack it first.")
    try:
        return not any(member.startswith("xl/") for member in zipfile.ZipFile(io.BytesIO(data)).namelist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise InputError(f"{name} is not a readable xlsx or zip file, and may be cut off: {error}.") from None


def _members(data: bytes, name: str, suffixes: Collection[str], on_skip: OnSkip) -> Iterator[tuple[str, bytes]]:
    archive = zipfile.ZipFile(io.BytesIO(data))
    files = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not any(map(is_hidden, PurePosixPath(member.filename).parts))
    ]
    # pandas names the one file of `run.zip` just `run`.
    wanted = [member for member in files if len(files) == 1 or data_suffix(PurePosixPath(member.filename)) in suffixes]
    if not wanted:
        raise InputError(f"{name} has no {', '.join(sorted(suffixes))} files.")
    if len({member.filename for member in wanted}) < len(wanted):
        raise InputError(f"{name} has two files of one name.")
    if sum(member.file_size for member in wanted) > limits.MAX_FILE_BYTES:
        raise too_large(name)
    for other in sorted({member.filename for member in files} - {member.filename for member in wanted}):
        if may_hold_rows(PurePosixPath(other)):
            on_skip(f"{name}/{other}")
    size = 0
    for member in sorted(wanted, key=lambda member: member.filename):
        try:
            with archive.open(member) as file:
                content = unpacked(within_limit(file, name), f"{name}/{member.filename}")
        except (InputError, MemoryError):
            raise
        except Exception as error:  # each packing has errors of its own
            raise InputError(f"Cannot unpack {member.filename} from {name}: {error}.") from None
        if (size := size + len(content)) > limits.MAX_FILE_BYTES:
            raise too_large(name)
        yield member.filename, content


def _in_blocks(rows: Iterator[tuple[int, Any]]) -> Iterator[Values]:
    while block := list(islice(rows, BLOCK)):
        yield [line for line, _ in block], [row for _, row in block]
