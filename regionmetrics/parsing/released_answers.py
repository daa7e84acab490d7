"""How released scorers read an answer, quirks included, in linear time. docs/benchmarks.md states each rule."""

from __future__ import annotations

import re
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS

NO_OPTION = "Z"  # VLMEvalKit's letter for a refusal

_KIT_SEPARATORS = str.maketrans(dict.fromkeys(".()[],:;!*#{}", " "))
_KIT_PUNCTUATION = ';/[]"{}()=+\\_-><@`,?!'
_KIT_REFUSALS = (
    "Sorry, I can't help with images of people yet.",
    "I can't process this file.",
    "I'm sorry, but without the image provided",
    "Cannot determine the answer",
)
_KIT_PHRASE = re.compile(r"answer\s+is\s+\**([a-d])", re.IGNORECASE)


def pope_official(text: str) -> bool:
    """Say no if `No`, `no` or `not` comes before the first full stop, and yes to all else."""
    return {"No", "no", "not"}.isdisjoint(text.partition(".")[0].replace(",", "").split(" "))


def vlmevalkit_yes_no(text: str) -> bool | None:
    """Answer if exactly one of the words yes and no occurs."""
    text = text.lower()
    has_digit_comma = re.search(r"\d,\d", text) is not None
    dropped = {mark for mark in _KIT_PUNCTUATION if has_digit_comma or f"{mark} " in text or f" {mark}" in text}
    text = text.translate({ord(mark): "" if mark in dropped else " " for mark in _KIT_PUNCTUATION})
    words = re.sub(r"(?<!\d)\.(?!\d)", "", text, count=32).split()  # the original also stops after 32 full stops
    return ("yes" in words) if ("yes" in words) != ("no" in words) else None


def vlmevalkit_choice(text: str, options: Sequence[str]) -> str | None:
    """Return the only option letter among the words if it is near the end, else a stated letter, else by text."""
    letters = LETTERS[: len(options)]
    if "Failed to obtain answer via API" not in text:
        if any(refusal in text for refusal in _KIT_REFUSALS):
            return NO_OPTION
        words = text.translate(_KIT_SEPARATORS).split()
        present = set(letters).intersection(words)
        if len(present) == 1 and words.index(min(present)) > len(words) - 5:
            return min(present)
        if not present and NO_OPTION in words:
            return NO_OPTION
        if (stated := _KIT_PHRASE.search(text)) and stated[1].upper() in letters:
            return stated[1].upper()
    text = text.lower()
    if len(text) > 2 * sum(map(len, options)):
        return None
    named = [letter for letter, option in zip(letters, options, strict=True) if option.lower() in text]
    return named[0] if len(named) == 1 else None


def videorefer_choice(text: str) -> str | None:
    """Return the first `(X)`, else the first `X)`, else the first character that is not a full stop."""
    match = re.search(r"\(([A-Z])\)", text) or re.search(r"([A-Z])\)", text)
    return match[1] if match else text.lstrip(".")[:1].upper() or None


def deepeyes_unbox(text: str) -> str:
    r"""Return what lies between the first `\boxed{` and the next `}` or `\boxed{`."""
    return text.split("\\boxed{", 2)[1].partition("}")[0] if "\\boxed{" in text else text


def deepeyes_verdict(answer: str, letter: str, expected: str) -> bool | None:
    """Compare a lone letter with the gold letter, accept an answer that contains `expected`, and leave the rest."""
    if len(answer) == 1 or (len(answer) == 2 and "." in answer):
        return letter in answer
    return True if expected in answer else None


def mathvista_choice(extraction: str, options: Sequence[str]) -> str:
    """Return the option named by a letter, else the nearest one by edit distance."""
    from rapidfuzz.distance import Levenshtein

    bracketed = re.search(r"\(([a-zA-Z])\)", extraction)
    answer = bracketed[1].upper() if bracketed else extraction.strip()
    if len(answer) == 1 and answer in LETTERS[: len(options)]:
        return options[LETTERS.index(answer)]
    return min(options, key=lambda option: Levenshtein.distance(answer, option))


def as_integer(text: str, *, strict: bool) -> int | None:
    """Read an integer; unless `strict`, a decimal number is truncated."""
    try:
        return None if len(text) > 4_000 else int(text) if strict else int(float(text))
    except (ValueError, OverflowError):
        return None


def as_float(text: str) -> float | None:
    """Read a text that is one number and nothing else."""
    try:
        return float(text)
    except ValueError:
        return None
