"""Read whether a reply says yes or no."""

from __future__ import annotations

import re

from regionmetrics.parsing.answers import WINDOW, after_answer, final_text, plain, sentences, stated_answers, withholds
from regionmetrics.parsing.revisions import CONDITION, NO_PICTURE, after_doubt

_YES_NO = re.compile(r"(?<![\w'’-])(yes|yeah|yep|no|nope)(?![\w'’-])", re.IGNORECASE)
_AS_DETERMINER = re.compile(r" (?!or\b|and\b|yes\b|no\b|it\b|there\b|i\b|the\b|because\b|since\b)\w", re.IGNORECASE)
_UNSURE = re.compile(
    r"\b(?:maybe|perhaps|possibly|unsure|uncertain|unclear|not (?:sure|certain|clear)|no (?:idea|way|clue)"
    r"|(?:cannot|can't|can not|unable to|hard to|difficult to|impossible to|not possible to) (?:be )?"
    r"(?:tell|say|determine|determined|answer|know)|(?:don't|do not) know|might|may be|whether|sorry)\b"
    rf"|{NO_PICTURE}|\bthere(?: is|'s) an? (?:\w{{1,9}} )?(?:chance|possibility)\b"
    r"|enough information|对不起|抱歉|不确定|可能|无法|不知道|是否|是不是",
    re.IGNORECASE,
)
_DENIAL = re.compile(
    r"\bthere(?: is| are|'s)(?: no| not|n't)\b|\b(?:do|does|can) ?(?:not|n't) (?:see|show|contain|have|feature)\b"
    r"|\b(?:is|are)(?: not|n't) (?:present|visible)\b|\b(?:see|shows|contains|but) no\b|\Ano (?!doubt)\w|\Afalse\W*\Z"
    r"|\A(?:不|否)|没有",
    re.IGNORECASE,
)
_QUALIFIED = re.compile(
    r"\bor (?:\w{1,9} )?not?\b|(?:\bnot|n't) (?:a )?\W?(?:yes|no)\W{0,2}\Z"
    r"|\b(?:yes|no),? (?:but )?(?:only )?(?:if|unless|provided|assuming)\b",
    re.IGNORECASE,
)
_ASSENT = re.compile(r"\Athere(?: is| are|'s) (?:an?|one|some|several)\b|\Atrue\W*\Z|\A(?:是|对|有)", re.IGNORECASE)


def extract_yes_no(text: str) -> bool | None:
    """Return True for yes, False for no, and None for a reply that hedges or says neither.

    Args:
        text: The model's whole reply, with any reasoning.

    >>> extract_yes_no("No, there is not."), extract_yes_no("Maybe.")
    (False, None)
    """
    section = final_text(text)
    if withholds(section):
        return None
    said = _said(section)
    doubts = sentences(after_doubt(after_answer(section)))  # here a last "yes" may overturn, as well as confirm
    return None if doubts and _said(doubts[-1].lstrip(", ")) not in (None, said) else said


def _said(section: str) -> bool | None:
    opening, ending = sentences(plain(section[:WINDOW])), sentences(plain(section[-WINDOW:]))
    stated = list(stated_answers(section))
    if not stated:
        direct = [part for part in opening if len(part) < 20 or part == opening[0]]
        if len({said for part in direct for said in _bare_words(part)}) > 1:  # it says both
            return None
    for part in (*stated, *opening[:1], *ending[-1:]):
        words, unsure = _bare_words(part), _UNSURE.search(part)
        doubts_first = unsure and unsure.start() < min(words.values(), default=WINDOW)
        if len(words) > 1 or _QUALIFIED.search(part) or doubts_first:
            return None
        if words and CONDITION.match(part) and not stated:  # "If that is a cat, yes."
            return None
        if words:
            return next(iter(words))
    # With neither word, the first sentence may still affirm or deny, unless the rest then denies something.
    first = [*stated, *opening, ""][0]
    if _ASSENT.search(first):
        return None if any(map(_DENIAL.search, [first, *opening])) else True
    return False if _DENIAL.search(first) else None


def _bare_words(text: str) -> dict[bool, int]:
    """Return where yes and no first stand, leaving out the "no" of "no dogs"."""
    words = [
        word for word in _YES_NO.finditer(text) if word[0].lower() != "no" or not _AS_DETERMINER.match(text, word.end())
    ]
    return {word[0][0] in "yY": word.start() for word in reversed(words)}
