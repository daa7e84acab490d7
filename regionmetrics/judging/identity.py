"""Tell one judge from another when the caller has not named it.

A judge's traits are digests of its code and of the plain values that it is made with. A value that changes while the
judge works, such as a count of calls, is its state and no trait. docs/judges.md has the rules.
"""

from __future__ import annotations

import hashlib
import inspect
import re
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from enum import Enum, IntEnum
from functools import partial
from pathlib import PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

Traits = Mapping[str, str | None]  # by their paths in the judge; None marks state
Found = Iterator[tuple[str, str]]

_DEPTH = 6
_MOST_KEYS = 50  # a larger mapping is one trait, and a longer list that a judge refers to is data
_SECRET = re.compile(r"(?i)(?:api.?key|secret|password|authorization|(?<![a-z])token)\W*$")
_API_KEY = re.compile(r"(?:Bearer )?(?:sk-|hf_)[\w-]{20,}")
_INSTALLED = re.compile(r"[\\/](?:site|dist)-packages[\\/]")
# A judge uses these without naming them. The last are where libraries keep a model's name.
_ALWAYS_READ = ("__call__", "__wrapped__", "model", "model_id", "model_name", "name_or_path")
_METHOD = ("__func__", "fget", "func")  # the function in a class method, a property and a cached property
_TEXT = "t"  # starts the digest of a text

# For each judge's code, the values that proved to be state, as they were first seen.
_known_state: dict[str, dict[str, str]] = {}
# For each judge's code, the texts that it was made with. They count even in a mapping that proves to be state.
_known_texts: dict[str, set[str]] = {}


class Identity:
    """Who a judge is. `name` is for the signature, and `matches` says whose stored replies are its own."""

    def __init__(self, judge: object, name: str | None) -> None:
        self._judge, self.is_named = judge, name is not None
        self.own_name = str(getattr(judge, "__name__", type(judge).__name__))
        self._first = {} if self.is_named else _traits(judge)
        code = _digest([(path, own) for path, own in self._first.items() if "()" in path])
        self._state, self._texts = _known_state.setdefault(code, {}), _known_texts.setdefault(code, set())
        self._texts |= {path for path, own in self._fixed().items() if _is_text(own)}
        if self.is_named:
            self.name = str(name)
        elif hasattr(judge, "__name__") and self.own_name != "<lambda>":
            self.name = self.own_name
        else:
            self.name = self.name_with_digest()

    @property
    def traits(self) -> Traits:
        """The digests, with None for state."""
        return {**self._fixed(), **dict.fromkeys(self._state)}

    def matches(self, other: Traits) -> bool:
        """Whether other traits are this judge's."""
        own = self.traits
        state = {path for traits in (own, other) for path, digest in traits.items() if digest is None}
        return all(
            _is_under(path, state) and not (_is_text(own.get(path)) and _is_text(other.get(path)))
            for path in {*own, *other}
            if own.get(path) != other.get(path)
        )

    def observe(self) -> None:
        """Learn which values are state, from what has changed since the scoring began."""
        if self.is_named:
            return
        now = _traits(self._judge, skip=self._state)
        for path in sorted({*self._first, *now}):
            before, after = self._first.get(path, ""), now.get(path, "")
            # One text for another, as when a judge falls back on a second model, makes another judge.
            is_switch = _is_text(before) and _is_text(after)
            if before != after and not is_switch and not _is_under(path, self._state):
                self._state[path] = before

    def _fixed(self) -> dict[str, str]:
        return {p: own for p, own in self._first.items() if p in self._texts or not _is_under(p, self._state)}

    def name_with_digest(self) -> str:
        """Return a name that tells this judge from others that are called the same."""
        made_with = {path: own for path, own in (self._fixed() | self._state).items() if own}
        inner = self._judge.func if isinstance(self._judge, partial) else self._judge
        return f"{getattr(inner, '__name__', type(inner).__name__)}-{_digest(sorted(made_with.items()))[:6]}"


def _is_text(digest: object) -> bool:
    return isinstance(digest, str) and digest.startswith(_TEXT)


def _is_under(path: str, parents: Collection[str]) -> bool:
    return any(path == parent or path.startswith(parent + ".") for parent in parents)


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode(errors="backslashreplace")).hexdigest()[:12]


def _traits(judge: object, skip: Collection[str] = ()) -> dict[str, str]:
    """Return a judge's traits. A helper may read what was passed over before it, so this repeats until none does."""
    read = set(_ALWAYS_READ)
    while True:
        count = len(read)
        traits = dict(_Walk(read, skip).traits(judge, "judge", _Counts.VALUES, _DEPTH))
        if len(read) == count:
            return traits


class _Counts(IntEnum):
    """What counts of a value. What a judge only refers to counts by its text: its numbers are seldom settings."""

    READ_TEXTS = 0  # of an object, such as parsed arguments, only the attributes that the judge's code names
    TEXTS = 1
    VALUES = 2


class _Walk:
    """One pass over what a judge is made of. It adds the names in the user's code to `read`."""

    def __init__(self, read: set[str], skip: Collection[str]) -> None:
        self._read, self._skip = read, skip
        self._functions: set[FunctionType] = set()

    def traits(self, value: Any, path: str, counts: _Counts, depth: int) -> Found:
        def inner(part: object, name: object, counts: _Counts = counts) -> Found:
            return self.traits(part, f"{path}.{name}", counts, depth - 1)

        if not depth or path in self._skip or _SECRET.search(path):
            return
        if isinstance(value, (str, bytes, PurePath, Enum)):
            if not (isinstance(value, str) and _API_KEY.fullmatch(value)):
                yield path, (_TEXT if value else "") + _digest(value)
        elif value is None or isinstance(value, (int, float)):
            if counts is _Counts.VALUES:
                yield path, _digest(value)
        elif isinstance(value, (type, ModuleType, BuiltinFunctionType)):
            yield path, _digest(value.__name__)
            owner = getattr(value, "__self__", None)
            if isinstance(owner, (str, Mapping)):  # as in `template.format` and `replies.get`
                yield from inner(owner, "self", _Counts.TEXTS)
            if _is_users(value):
                yield from self._attributes(value, path, _Counts.READ_TEXTS, depth)
        elif isinstance(value, partial):
            for name, part in (("func", value.func), *enumerate(value.args), *value.keywords.items()):
                yield from inner(part, name, _Counts.VALUES)
        elif isinstance(value, MethodType):
            yield from inner(value.__func__, "method")
            yield from self._attributes(value.__self__, path, max(counts, _Counts.TEXTS), depth)
        elif isinstance(value, FunctionType):
            yield from self._function(value, path)
        elif isinstance(value, Mapping):
            entries = sorted(((str(key), part) for key, part in list(value.items())), key=lambda entry: entry[0])
            parts = [trait for key, part in entries for trait in inner(part, key)]
            if len(entries) > _MOST_KEYS:
                yield path, _digest(parts)
            else:
                yield path, _digest([key for key, _ in entries])
                yield from parts
        elif isinstance(value, (tuple, frozenset, list, set)):
            is_data = counts is not _Counts.VALUES and isinstance(value, (list, set)) and len(value) > _MOST_KEYS
            members = [] if is_data else [list(inner(part, "item")) for part in list(value)]
            members = members if counts is _Counts.VALUES else list(filter(None, members))
            yield path, _digest(sorted(members) if isinstance(value, (set, frozenset)) else members)
        else:
            is_settings = path == "judge" or path.endswith(".func") or is_dataclass(value)
            is_settings = is_settings or hasattr(type(value), "model_fields")
            if not is_settings:
                counts = _Counts.TEXTS if callable(value) else min(counts, _Counts.TEXTS)
            yield from self._attributes(value, path, counts, depth)

    def _function(self, function: FunctionType, path: str) -> Found:
        code = function.__code__
        yield f"{path}()", _digest(_code(code))
        if function in self._functions:
            return
        self._functions.add(function)
        names = reversed(code.co_varnames[: code.co_argcount])
        defaults = dict(zip(names, reversed(function.__defaults__ or ()), strict=False))
        bound = [(name, part, _Counts.VALUES) for name, part in (defaults | (function.__kwdefaults__ or {})).items()]
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # not bound yet
                part = cell.cell_contents
                is_fixed = part is None or isinstance(part, (int, float, tuple)) or callable(part)
                bound.append((name, part, _Counts.VALUES if is_fixed else _Counts.READ_TEXTS))
        if _is_users(function):
            used = set(_names(code))
            self._read |= used
            for name in sorted(used & function.__globals__.keys()):
                part = function.__globals__[name]
                if not isinstance(part, FunctionType) or _is_users(part) or _is_users(inspect.unwrap(part)):
                    bound.append((name, part, _Counts.READ_TEXTS))
        for name, part, counts in bound:
            yield from self.traits(part, f"{path}.{name}", counts, _DEPTH)

    def _attributes(self, value: object, path: str, counts: _Counts, depth: int) -> Found:
        is_namespace = isinstance(value, (type, ModuleType))
        kind = value if isinstance(value, type) else type(value)
        if not is_namespace and (counts >= _Counts.TEXTS or _is_users(kind)):
            yield path, _digest(kind.__name__)
        shared = {name: part for base in reversed(kind.__mro__) for name, part in vars(base).items()}
        own = {} if value is kind else dict(getattr(value, "__dict__", {}))
        for name, part in sorted((shared | own).items(), key=lambda entry: entry[0]):
            is_read = name in self._read
            if name.startswith("__") and name not in _ALWAYS_READ:
                continue
            if isinstance(shared.get(name), MemberDescriptorType):  # a slot
                part = getattr(value, name, None)
            elif hasattr(shared.get(name), "__get__"):  # a method or a property
                method = next((getattr(shared[name], key) for key in _METHOD if hasattr(shared[name], key)), part)
                if is_read and callable(method) and _is_users(inspect.unwrap(method)):
                    yield from self.traits(method, f"{path}.{name}", _Counts.READ_TEXTS, depth)
                continue
            if counts is _Counts.VALUES:
                yield from self.traits(part, f"{path}.{name}", counts, depth - 1)
            elif is_read or (counts is _Counts.TEXTS and isinstance(part, str) and not name.startswith("_")):
                yield from self.traits(part, f"{path}.{name}", _Counts.READ_TEXTS, depth - 1)


def _is_users(value: object) -> bool:
    """Whether a function, class or module is the user's own code, rather than Python's or an installed package's."""
    if isinstance(value, FunctionType):
        names = value.__globals__
    elif isinstance(value, (type, ModuleType)):
        names = getattr(sys.modules.get(value.__module__) if isinstance(value, type) else value, "__dict__", {})
    else:
        return False
    package = str(names.get("__name__")).partition(".")[0]
    is_installed = bool(_INSTALLED.search(str(names.get("__file__"))))
    return package == "__main__" or not (is_installed or package in {*sys.stdlib_module_names, "regionmetrics"})


def _code(code: CodeType) -> object:
    constants = [
        _code(own) if isinstance(own, CodeType) else sorted(map(repr, own)) if isinstance(own, frozenset) else own
        for own in code.co_consts
    ]
    return code.co_code, code.co_names, constants


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
