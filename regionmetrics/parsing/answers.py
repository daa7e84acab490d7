"""The final answer of a reply, yes or no, and exact match."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from regionmetrics.errors import InputError, brief
from regionmetrics.parsing.pairs import paired
from regionmetrics.parsing.sections import boxed_values, final_section

WINDOW = 2_000  # characters read at each end of a reply, where its answer stands

_CLOSING = re.compile(
    r"(?:\banswer|\b(?:correct|right|best|closest|final) (?:option|choice)(?: letter)?)\b[*\" ]{0,4}"
    r"(?:(?:to|for) (?:the|this|your) question(?: \"[^\"\n]{0,300}\")? )?"
    r"(?:(?:is|would be|should be|must be|will be)\b(?! not\b| incorrect\b| wrong\b)[* ]{0,3}[:：]?|[:：=])"
    r"|\bI(?: would| will|'d|'ll)? (?:choose|pick|select|go with)\b"
    r"|(?:答案|正确的?选项)(?:字母)?\*{0,2}(?:应该?)?(?:[是为选][:：]?|[:：])|(?:故|所以|因此|应该?)，?选择?[:：]?",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b[eE]\.g)[.!?][*\"]{0,2}\s|[。！？\n]")
_TEXT_COMMAND = re.compile(r"\\(?:text|textbf|mathrm|mathbf|textrm|mbox) ?\{([^{}]{0,500})\}")
_DECORATION = re.compile(r"\*\*|__|`|\$|\\[][()]")
_JOINED_BOXES = re.compile(r"\}(?:[\s$,;/]|\\[][()]|or|and|或者?){0,12}\\boxed")
_OTHERWISE = re.compile(r"(?:or|alternatively)\b|或", re.IGNORECASE)

_TENTATIVE = re.compile(r"\b(?:could|might|may be|maybe|perhaps|possibly)\b|可能", re.IGNORECASE)
_CONFIDENCE = re.compile(r"^\W{0,3}confidence\b.{0,40}$", re.IGNORECASE | re.MULTILINE)

_YES_NO = re.compile(r"(?<![\w'’-])(yes|yeah|yep|no|nope)(?![\w'’-])", re.IGNORECASE)
_AS_DETERMINER = re.compile(r" (?!or\b|and\b|yes\b|no\b|it\b|there\b|i\b|the\b|because\b|since\b)\w", re.IGNORECASE)
_UNSURE = re.compile(
    r"\b(?:maybe|perhaps|possibly|unsure|uncertain|unclear|not (?:sure|certain|clear)|no (?:idea|way|clue)"
    r"|(?:cannot|can't|can not|unable to|hard to|difficult to|impossible to|not possible to) (?:be )?"
    r"(?:tell|say|determine|determined|answer|know)|(?:don't|do not) know|might|may be|whether|sorry)\b"
    r"|enough information|对不起|抱歉|不确定|可能|无法|不知道|是否|是不是",
    re.IGNORECASE,
)
_DENIAL = re.compile(
    r"\bthere(?: is| are|'s)(?: no| not|n't)\b|\b(?:do|does|can) ?(?:not|n't) (?:see|show|contain|have|feature)\b"
    r"|\b(?:is|are)(?: not|n't) (?:present|visible)\b|\b(?:see|shows|contains|but) no\b|\Ano \w|\Afalse\W*\Z"
    r"|\A(?:不|否)|没有",
    re.IGNORECASE,
)
_RETRACTED = re.compile(r"\bor (?:\w{1,9} )?not?\b", re.IGNORECASE)
_ASSENT = re.compile(r"\Athere(?: is| are|'s) (?:an?|one|some|several)\b|\Atrue\W*\Z|\A(?:是|对|有)", re.IGNORECASE)


def plain(text: str) -> str:
    """Remove Markdown and LaTeX decoration."""
    return _DECORATION.sub("", _TEXT_COMMAND.sub(r"\1", text)).strip()


def sentences(text: str) -> list[str]:
    """Split text into those of its sentences and lines that say something."""
    return [part.strip() for part in _SENTENCE_END.split(text) if any(map(str.isalnum, part))]


def rivals_of(sentence: str, ending: list[str]) -> list[str]:
    """Return the closing sentences that offer an answer beside this one, as in "It could be 3. Or maybe 4."."""
    others = [other for other in ending[-3:] if other != sentence]
    if _OTHERWISE.match(sentence):
        return others[-1:]
    return [
        other
        for other in others
        if _OTHERWISE.match(other) or (_TENTATIVE.search(sentence) and _TENTATIVE.search(other))
    ]


def stated_answers(section: str) -> Iterator[str]:
    r"""Yield what a final section marks as its answer: the last `\boxed`, then the rest of its last closing phrase."""
    if values := boxed_values(section):
        hedged = len(values) > 1 and _JOINED_BOXES.search(section)
        yield plain((" or ".join(dict.fromkeys(values)) if hedged else values[-1])[:WINDOW])
    for phrase in islice(reversed(list(_CLOSING.finditer(section))), 1):
        first, *rest = sentences(plain(section[phrase.end() : phrase.end() + WINDOW])) or [""]
        # A list of options on the following lines, or an "or" that follows, belongs to the same answer.
        for line in rest:
            listed = re.match(r"\(?[A-Z][.):]", line) and re.match(r"\(?[A-Z](?:[.):]|$)", first)
            if not (listed and line[:2] > first[:2]) and not _OTHERWISE.match(line):
                break
            first += "\n" + line
        if first:
            yield first


def final_text(text: object) -> str:
    """Return the final section of a reply, refusing what is not text."""
    if not isinstance(text, str):
        raise InputError(f"Expected a model's text, not {brief(text)}.")
    return _CONFIDENCE.sub("", final_section(text)).strip()


def extract_answer(text: str) -> str | None:
    r"""Return the final answer of a reply, or None if it has none.

    Reasoning is skipped. Within the answer tag, or the rest of the reply, a `\boxed` value or a closing phrase in
    English or Chinese narrows the answer.

    >>> extract_answer(r"<think>2 or 3?</think>So we get \boxed{\frac{1}{2}}.")
    '\\frac{1}{2}'
    >>> extract_answer("The answer is **Paris**.")
    'Paris'
    """
    section = final_text(text)
    return next(stated_answers(section), section).strip().removesuffix(".").removesuffix("。") or None


def extract_yes_no(text: str) -> bool | None:
    """Return True for yes, False for no, and None for a reply that hedges or says neither.

    >>> extract_yes_no("No, there is not."), extract_yes_no("Maybe.")
    (False, None)
    """
    section = final_text(text)
    opening, ending = sentences(plain(section[:WINDOW])), sentences(plain(section[-WINDOW:]))
    stated = list(stated_answers(section))
    if (
        not stated
        and len({said for part in opening for said in _bare_words(part) if len(part) < 20 or part == opening[0]}) > 1
    ):
        return None
    for part in (*stated, *opening[:1], *ending[-1:]):
        words, unsure = _bare_words(part), _UNSURE.search(part)
        if (
            len(words) > 1
            or _RETRACTED.search(part)
            or (unsure and unsure.start() < min(words.values(), default=WINDOW))
        ):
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


def accuracy(predictions: Iterable[object], references: Iterable[object]) -> float:
    """Return the share of predictions equal to their reference after trimming and lower-casing; 0 for none.

    >>> accuracy([" Cat", "dog."], ["cat", "dog"])
    0.5
    """
    guesses, truths = paired(predictions, references)
    pairs = ((guess, truth) for guess, truth in zip(guesses, truths, strict=True) if guess is not None)
    return sum(str(guess).strip().lower() == str(truth).strip().lower() for guess, truth in pairs) / max(len(truths), 1)
