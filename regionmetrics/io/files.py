"""Find, unpack and decode files, and write them whole or not at all."""

from __future__ import annotations

import codecs
import gzip
import io
import os
import re
import uuid
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from regionmetrics import limits
from regionmetrics.errors import InputError

PathLike = str | os.PathLike[str]

_CHUNK = 2**22
_UNSUPPORTED = {
    b"PAR1": "a Parquet file. Read it with pandas or polars, and pass the table",
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel file. Save it as xlsx",
    b"version https://git-lfs": "a Git LFS pointer. Run `git lfs pull`",
    **{b"\x80" + bytes([version]): "a pickle, which can run code. Save it as JSON or xlsx" for version in (2, 3, 4, 5)},
}
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def expanded(path: PathLike) -> Path:
    """Return a path with `~` expanded. Unlike `Path.expanduser`, this accepts Excel's `~$run.xlsx`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def files_under(path: PathLike, suffixes: Collection[str]) -> list[Path]:
    """Return a file, the files that a pattern matches, or a folder's files with these suffixes, at any depth."""
    root = expanded(path)
    if not root.exists():
        anchor = Path(root.anchor)
        matches = (
            sorted(anchor.glob(str(root.relative_to(anchor)))) if "*" in str(root) and "**" not in str(root) else []
        )
        if not matches:
            raise InputError(f"There is no file {str(path)[:300]}.")
        return [file for match in matches for file in files_under(match, suffixes)]
    if not root.is_dir():
        return [root]
    found = []
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name[0] != "." and name not in ("site-packages", "__MACOSX")]
        visible = (Path(folder, name) for name in names if not name.startswith((".", "~$")))
        found += [file for file in visible if Path(file.name.removesuffix(".gz")).suffix.lower() in suffixes]
    if not found:
        raise InputError(f"The folder {path} has no {', '.join(sorted(suffixes))} files.")
    return sorted(found)


def read_bytes(path: PathLike) -> bytes:
    """Return a file's content, unpacked if it is gzip."""
    too_large = InputError(
        f"{path} is over the limit of {limits.MAX_FILE_BYTES:,} bytes unpacked. Split it into shards."
    )
    try:
        with Path(path).open("rb") as file:
            if os.fstat(file.fileno()).st_size > limits.MAX_FILE_BYTES:
                raise too_large
            stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            content = io.BytesIO()
            while chunk := stream.read(_CHUNK):
                if content.write(chunk) and content.tell() > limits.MAX_FILE_BYTES:
                    raise too_large
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is a gzip file that is cut off or damaged: {error}.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    data = content.getvalue()
    for start, what in _UNSUPPORTED.items():
        if data.startswith(start):
            raise InputError(f"{path} is {what}.")
    return data


def open_text(data: bytes, path: PathLike) -> TextIO:
    """Return the content as text with plain line ends, whether it is UTF-8, UTF-16 or cp1252."""
    if len(data) > limits.MAX_FILE_LINES and max(map(data.count, (b"\n", b"\r"))) > limits.MAX_FILE_LINES:
        raise InputError(f"{path} is over the limit of {limits.MAX_FILE_LINES:,} lines. Split it into shards.")
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    position = _undecodable(data, encoding)
    if position is not None:
        # Valid UTF-8 beyond ASCII means a damaged UTF-8 file, which cp1252 would silently garble.
        is_damaged = encoding != "utf-8-sig" or re.search(
            rb"\xef\xbb\xbf|[\xc2-\xc5][\x80-\xbf]|[\xe2-\xe9](?![\x85\x91-\x97]{2})[\x80-\xbf]{2}", data
        )
        if is_damaged or b"\0" in data or _undecodable(data, "cp1252") is not None:
            line = data.count(b"\n", 0, position) + 1
            raise InputError(
                f"{path}, line {line}: this is not text in one encoding, or it is cut off. Save it as UTF-8."
            )
        encoding = "cp1252"
    return io.TextIOWrapper(io.BytesIO(data), encoding)


def _undecodable(data: bytes, encoding: str) -> int | None:
    """Return where decoding fails, working in chunks so that a large file is not held twice."""
    decoder = codecs.getincrementaldecoder(encoding)()
    for start in range(0, len(data), _CHUNK):
        try:
            decoder.decode(data[start : start + _CHUNK], start + _CHUNK >= len(data))
        except UnicodeError as error:
            return start + int(getattr(error, "start", 0))
    return None


def read_text(path: PathLike) -> str:
    """Return a file's text."""
    return open_text(read_bytes(path), path).read()


@contextmanager
def replacing(path: PathLike) -> Iterator[TextIO]:
    """Open a file that takes the place of `path` only once it is complete."""
    target = Path(path)
    draft = target.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is not a plain file.")
        try:
            with draft.open("x", encoding="utf-8", newline="\n") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
