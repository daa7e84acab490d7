"""Read lists and dicts that were written into a cell as JSON or as Python or numpy prints them. Nothing is run."""

from __future__ import annotations

import re
from typing import Any

from regionmetrics.errors import InputError, brief
from regionmetrics.limits import MAX_NESTING
from regionmetrics.parsing.patterns import deferred

_TOKEN = deferred(
    r"""(?P<text>b?(?:'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"))"""
    r"|(?P<number>[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)(?![\w.])"
    r"|(?P<word>true|false|null|none|np\.true_|np\.false_)\b|(?P<odd>nan|-?inf(?:inity)?)\b"
    r"|(?P<wrapper>(?:np\.\w{1,12}|array|tensor)\()"
    r"|(?P<open>[\[({])|(?P<close>[\])}])|(?:dtype=(?:\w{1,20}|'[<>|]\w{1,20}')|[\s,:])+|(?P<other>.)",
    re.IGNORECASE | re.DOTALL,
)
_ESCAPE = deferred(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|U(00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})|(.))", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"', "/": "/"}
_WORDS = {"true": True, "false": False, "null": None, "none": None}
_CLOSERS = {"[": "]", "(": ")", "{": "}"}


def parse_literal(text: str) -> Any:
    """Return the list or dict that `text` spells.

    >>> parse_literal("['a', (1, 2.5), {'b': None}]")
    ['a', [1, 2.5], {'b': None}]
    """
    stack: list[tuple[str, list[Any]]] = [("", [])]
    for token in _TOKEN.finditer(text):
        kind, word = token.lastgroup, token[0]
        if kind in ("open", "wrapper"):
            stack.append((word, []))
            if len(stack) > MAX_NESTING + 1:
                raise InputError(f"{brief(text)} nests deeper than the limit of {MAX_NESTING} levels.")
        elif kind == "close" and word == _CLOSERS.get(stack[-1][0][-1:]):
            opener, values = stack.pop()
            stack[-1][1].append(_container(opener, values, text))
        elif kind == "text":
            stack[-1][1].append(_text(word))
        elif kind == "number":
            stack[-1][1].append(int(word) if word.lstrip("+-").isdigit() and len(word) < 19 else float(word))
        elif kind == "word":
            stack[-1][1].append(_WORDS[word.lower().removeprefix("np.").rstrip("_")])
        elif kind == "odd" and len(stack) > 1:  # on its own, it is a word
            stack[-1][1].append(float(word))
        elif kind:
            raise InputError(f"{brief(text)} is not a list or dict of plain values.")
    if len(stack) > 1:
        raise InputError(f"{brief(text)} is cut off.")
    values = stack[0][1]
    return values[0] if len(values) == 1 else values


def _container(opener: str, values: list[Any], text: str) -> Any:
    if opener != "{":
        return values[0] if len(opener) > 1 and len(values) == 1 else values
    if len(values) % 2 or any(isinstance(key, (list, dict)) for key in values[::2]):
        raise InputError(f"{brief(text)} is not a dict of keys and values.")
    return dict(zip(values[::2], values[1::2], strict=True))


def _text(literal: str) -> str:
    text = _unescape(literal.lstrip("bB")[1:-1])
    is_bytes = literal[0] in "bB" and literal.isascii()
    return text.encode("latin-1", "replace").decode("utf-8", "replace") if is_bytes else text


def _unescape(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = match[1] or match[2] or match[3]
        return chr(int(code, 16)) if code else _ESCAPES.get(match[4], match[0])

    return _ESCAPE.sub(character, text)


def structured(value: Any) -> Any:
    """Return a cell that should hold a list or dict as that list or dict."""
    if isinstance(value, str):
        return parse_literal(value)
    return value.tolist() if hasattr(value, "tolist") else value


def as_float(text: str) -> float | None:
    """Read a text that is one number and nothing else."""
    try:
        return float(text)
    except ValueError:
        return None
