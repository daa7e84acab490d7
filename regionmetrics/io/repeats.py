"""Notice files or lists that hold the same items, as the runs of several models do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from regionmetrics.core.batch import Batch
from regionmetrics.core.rows import unnumbered
from regionmetrics.errors import InputError, WithinError

_NEARLY_ALL = 0.9  # splits may share half of their items, as where only the negative questions differ


class _Repeat(NamedTuple):
    """Two parts of a run, of which the smaller has `shared` items that the other has too."""

    first: str
    second: str
    shared: int
    is_sure: bool


def check_lists(batch: Batch, lists: Sequence[str]) -> list[str]:
    """Refuse lists of a document that hold the same items, and return a warning if they may."""
    warnings = []
    for first, second, shared, is_sure in _repeats(batch, lists, trusts_references=True):
        source, choice = batch.sources[lists.index(second)], f"choose one, as in within={first}"
        if is_sure:
            raise WithinError(
                f"{source} has the same {shared} items under {first} and under {second}, so these seem to be several "
                f"runs. If so, {choice}. If they are parts of one run, give each row an `id` of its own."
            )
        warnings.append(f"{shared} items under {first} recur under {second}. If these are several runs, {choice}.")
    return warnings[:1]


def check_files(batch: Batch) -> list[str]:
    """Refuse files without ids that hold the same items, and return a warning if they may."""
    warnings = []
    # Shards may well repeat each other's references, as with several sentences about one object.
    for first, second, shared, is_sure in _repeats(batch, batch.sources, trusts_references=False):
        if is_sure:
            raise InputError(
                f"{first} and {second} have the same {shared} items, so they seem to be several runs. Give only one "
                "run's files. If they are parts of one run, give each row an `id` of its own."
            )
        warnings.append(
            f"{shared} items of {first} recur in {second}, and no `id` tells them apart. If these are several runs, "
            "give only one run's files."
        )
    return warnings[:1]


def _repeats(batch: Batch, parts: Sequence[str], *, trusts_references: bool) -> Iterator[_Repeat]:
    items: dict[str, list[Hashable]] = {}
    for part, item in zip(parts, _items(batch), strict=True):
        items.setdefault(part, []).append(item)
    counts = {part: Counter(own) for part, own in items.items()}
    is_named = trusts_references or all(batch.questions)
    first_in: dict[Hashable, str] = {}
    for part, own in items.items():
        # Only the likeliest earlier part is looked at, since a run can have a file for each item.
        earlier = Counter(first_in[item] for item in own if item in first_in)
        for item in own:
            first_in.setdefault(item, part)
        if not earlier:
            continue
        other = earlier.most_common(1)[0][0]
        small, large = sorted((other, part), key=lambda name: len(items[name]))
        size, most = len(items[small]), len(items[large])
        shared = (counts[small] & counts[large]).total()
        if all(2 * len(counts[name]) > len(items[name]) for name in (small, large)):
            if shared >= _NEARLY_ALL * size or shared == size - 1 > size / 2:
                yield _Repeat(other, part, shared, is_named and shared >= _NEARLY_ALL * size and 2 * size >= most)
        # Labels such as yes and no recur in any two parts, so only their order says something.
        elif size >= min(_NEARLY_ALL * most, most - 1) and _is_subsequence(items[small], items[large]):
            yield _Repeat(other, part, shared, trusts_references)


def _items(batch: Batch) -> Iterable[Hashable]:
    """Return what identifies each item. A derived id stands for its row's content, once its count is taken off."""
    contents = zip(map(unnumbered, batch.ids), batch.groups, strict=True)
    if all(batch.derived_ids):
        return contents
    rows = zip(batch.ids, batch.groups, batch.references, batch.questions, batch.images, strict=True)
    return (
        content if is_derived else repr(row)
        for content, row, is_derived in zip(contents, rows, batch.derived_ids, strict=True)
    )


def _is_subsequence(short: Sequence[Hashable], long: Sequence[Hashable]) -> bool:
    rest = iter(long)
    return all(item in rest for item in short)
