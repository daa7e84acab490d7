"""Find the files that a path, a pattern or a folder stands for."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from pathlib import Path, PurePath

from regionmetrics.errors import InputError, brief
from regionmetrics.io.files import STANDARD_INPUT, PathLike, expanded

OnSkip = Callable[[str], None]

_PACKED = (".gz", ".bz2", ".xz", ".zip")
_OTHER_DATA = (".npy", ".npz", ".tar", ".tgz", ".zst", ".7z", ".rar", ".xls", ".ods", ".arrow", ".feather", ".h5")
_OF_SAVED_DATA_SET = {"dataset_dict.json", "dataset_info.json", "state.json"}
_NOT_DATA = ("site-packages", "__MACOSX")


def files_under(
    path: PathLike,
    suffixes: Collection[str],
    last_resort: Collection[str] = (),
    on_skip: OnSkip = lambda name: None,
) -> list[Path]:
    """Return a file, the files that a pattern matches, or a folder's files with these suffixes, at any depth.

    Files with a suffix of `last_resort` count only in a folder that has no others, since they often hold other things.
    `on_skip` is told of each file that is left out though it may hold rows.
    """
    root = expanded(path)
    if str(path) == STANDARD_INPUT:
        return [root]
    if not os.path.exists(root):  # noqa: PTH110 - unlike Path.exists, this takes a name that is too long
        return [file for match in _matches(root, path) for file in files_under(match, suffixes, last_resort, on_skip)]
    if not root.is_dir():
        return [root]
    visible = _walk(root)
    found = [file for file in visible if data_suffix(file) in suffixes]
    if found and {file.name for file in found} <= _OF_SAVED_DATA_SET:
        raise InputError(f"{path} is a saved Hugging Face data set. Open it with load_from_disk, and pass the table.")
    found = found or [file for file in visible if file.suffix.lower() in last_resort]
    if not found:
        raise InputError(f"The folder {path} has no {', '.join(sorted(suffixes))} files.")
    for file in sorted(filter(may_hold_rows, set(visible).difference(found))):
        on_skip(str(file))
    return sorted(found)


def matching_paths(path: PathLike) -> list[Path]:
    """Return a file or folder itself, or those that a pattern matches."""
    root = expanded(path)
    return [root] if str(path) == STANDARD_INPUT or os.path.exists(root) else _matches(root, path)  # noqa: PTH110


def may_hold_rows(path: PurePath) -> bool:
    """Whether a file is an archive, an array or a table, whether or not we can read it."""
    return path.suffix.lower() in (*_PACKED, *_OTHER_DATA)


def data_suffix(path: PurePath) -> str:
    """Return a file's suffix, or for a packed file that of its content."""
    return (PurePath(path.stem) if path.suffix.lower() in _PACKED else path).suffix.lower()


def is_hidden(name: str) -> bool:
    """Whether a file or folder is one that the system, an editor or Excel keeps for itself."""
    return name.startswith((".", "~$")) or name in _NOT_DATA


def _matches(root: Path, given: PathLike) -> list[Path]:
    anchor, is_pattern = Path(root.anchor), "*" in str(root) and "**" not in str(root)
    try:
        matches = sorted(anchor.glob(str(root.relative_to(anchor)))) if is_pattern else []
    except (OSError, ValueError):
        matches = []
    if matches:
        return matches
    if root.suffix[1:].isalnum() and len(str(given)) < 300:
        is_other_pattern = any(sign in str(given) for sign in ("**", "?", "["))
        advice = " A pattern has only single *s. To read a folder at any depth, pass the folder." * is_other_pattern
        raise InputError(f"There is no file {given}.{advice}")
    raise InputError(
        f"There is no file {brief(str(given))}. Text in a list is taken for a path: to score texts, pass them by id, "
        "as in dict(enumerate(texts))."
    )


def _walk(root: Path) -> list[Path]:
    """Return every file that is not hidden. Links are followed, unless they lead back to a folder above them."""

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read the folder {error.filename}: {error.strerror}. Its files would be missing.")

    found: list[Path] = []
    for name, folders, files in os.walk(root, onerror=refuse, followlinks=True):
        folder = Path(name)
        above = [part.resolve() for part in (folder, *folder.parents) if part.is_relative_to(root)]
        folders[:] = [
            own
            for own in folders
            if not is_hidden(own) and not any(part.is_relative_to((folder / own).resolve()) for part in above)
        ]
        found += [folder / file for file in files if not is_hidden(file)]
    return found
