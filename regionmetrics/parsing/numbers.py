"""Read the number that a reply gives as its answer."""

from __future__ import annotations

import re

from regionmetrics.parsing.answers import (
    UNABLE,
    WINDOW,
    after_answer,
    doubts_in,
    final_text,
    plain,
    plain_formula,
    stated_answers,
    withholds,
)
from regionmetrics.parsing.number_prose import read_prose
from regionmetrics.parsing.number_sentences import offered_in, with_guesses_as_or
from regionmetrics.parsing.numerals import numbers_in
from regionmetrics.parsing.quantities import distinct, has_mathematics, quantity_of, whole_quantity
from regionmetrics.parsing.sections import boxed_values
from regionmetrics.parsing.units import Quantity, with_currency, with_plain_units

__all__ = ["extract_number", "read_numbers", "read_quantities", "whole_quantity"]

_DASH_OR_MINUS = re.compile(r" ?[-–] \d")
_ASIDE = re.compile(r"(?<=\d)[°%]?(?: \(|,? (?:since|because|when|where|as|at)\b|, (?!or\b|and\b)(?=[a-z]{2}))")


def extract_number(text: str) -> float | None:
    r"""Return the number that a reply settles on, or None if it gives none or offers several.

    Args:
        text: The model's whole reply, with any reasoning.

    >>> extract_number("3 + 4 = 7, so the total is $1,250.50.")
    1250.5
    >>> extract_number(r"\boxed{-\frac{1}{4}}"), extract_number("It is 3 or 4.")
    (-0.25, None)
    """
    values = read_numbers(text)
    return values[0] if len(values) == 1 else None


def read_numbers(text: str) -> list[float]:
    """Return the one number that a reply settles on, several if it hedges, or none."""
    return [float(quantity.value) for quantity in read_quantities(text)]


def read_quantities(text: str) -> list[Quantity]:
    """Return the numbers of `read_numbers` exactly, and with their units."""
    section = final_text(text)
    if withholds(section):
        return []
    return [with_currency(quantity, section[-WINDOW:]) for quantity in _from_section(section)]


def _from_section(section: str) -> list[Quantity]:
    """Read the answer that a reply marks, or else its prose."""
    for stated in stated_answers(section):
        answer = _ASIDE.split(with_guesses_as_or(stated), maxsplit=1)[0]
        is_factorial = stated.endswith("!") and _is_last_box(stated, section)
        if is_factorial or UNABLE.search(answer):
            return []
        if _DASH_OR_MINUS.match(stated) and _DASH_OR_MINUS.match(after_answer(section)):  # on a new line, a bullet
            return []
        if found := offered_in(answer, stated=True):
            if whole_quantity(stated) and _is_last_box(stated, section):  # its scale or unit may stand outside
                found = [_continued(stated, after_answer(section)) or found[0]]
            return distinct([*found, *offered_in(plain(doubts_in(section)), stated=False)])
        if has_mathematics(stated) or stated in ("", "null"):  # its answer is a formula, or a blank field
            return []
    return read_prose(section)


def _is_last_box(stated: str, section: str) -> bool:
    return [stated] == [plain_formula(value) for value in boxed_values(section)[-1:]]


def _continued(number: str, rest: str) -> Quantity | None:
    """Read a boxed number again, with the words that follow it on its line."""
    words = re.split(r"[\d\n]", rest[:60])[0]
    text = with_plain_units(f"{number} {plain(words)}")
    return next((quantity_of(text, found) for found in numbers_in(text)), None)
