"""What a reply takes back: corrections, second thoughts, refusals and answers that hang on a condition."""

from __future__ import annotations

import re

from regionmetrics.parsing.patterns import deferred

# These marks count only where a sentence or a clause begins, so "if I made a mistake, tell me" takes nothing back.
_START = r"(?:(?<=[.!?,;:…—–)}$*] )|(?<=[\n。，—(*])|(?<= - ))(?:(?:but|oh|hmm|however),? )?"
_RETRACTION = deferred(
    _START + r"(?:(?:wait|actually|hmm|oh)\W{1,3}no(?=[.,!:;—])|no\W{1,3}wait\b|correction\W{0,2}:|scratch that|oops\b"
    r"|(?:that|this)(?:'s| is| was) (?:wrong|incorrect|a mistake|not (?:right|correct))(?=[.,!:;—])"
    r"|I take (?:that|it) back|(?:I|let me)(?:'ll| will)? (?:change|revise) my answer(?: to\b)?|or rather\b|edit:"
    r"|I (?:was wrong|made (?:a mistake|an error)|mis(?:counted|read|calculated|spoke))|my mistake|不对，|更正：)",
    re.IGNORECASE,
)
_DOUBT = deferred(
    _START + r"(?<!\AYes, )(?<!\ANo, )"  # "No, actually it is red" goes on with its answer
    r"(?:wait\b|actually\b|hold on\b|on (?:second thoughts?|reflection|closer \w{1,12})|looking again"
    r"|(?:I'm |I am )?sorry\b|no(?=,)"
    r"|(?=I meant?\b|make that\b|the (?:correct|right) (?:one|value|number) (?:is|should))"
    r"|let me (?:re(?:consider|count|check|think)|correct)|等等，)",
    re.IGNORECASE,
)
# A value and little else, up to the end of its sentence: "C", "(C) green", "12 cm", "Paris".
_VALUE = (
    r"(?P<value>[*$(]{0,3}(?:[-\d][^\s]{0,30}?(?: [a-z]{1,15}){0,2}"
    r"|[A-Z][.)]\*{0,2} [a-z]{1,15}|[^\s,]{1,30}?)[*$)]{0,3})"
    r"(?=[.!]?(?:\n|\Z)|[.!] |,? (?:not|instead|because|rather)\b)"
)
_REVISED = deferred(
    r"(?i:\b(?:(?:it|that|there|the (?:correct|right) \w{1,9})(?:'s| is| are| should be| must be| has to be)"
    r"|I (?:meant?|count|get)|make that)"
    rf"(?: actually| really)?) {_VALUE}|应该?是(?P<chinese>[^\s。，]{{1,20}})"
)
_AT_ONCE = deferred(rf"[\s,:;.!—*]{{0,4}}{_VALUE}")  # "Actually, C."
_NO_VALUE = deferred(
    r"(?:yes|no|right|correct|fine|ok|okay|true|wrong|incorrect|simple|easy|clear|it|wait|so)\Z", re.IGNORECASE
)
_CONFIRMED = deferred(
    r"\b(?:yes|(?:that|this|it|which|answer)(?:'s| is| was) (?:\w{1,9}ly |still )?(?:correct|right)"
    r"|checks out|confirm\w{0,3}|holds|stands|matches)\b",
    re.IGNORECASE,
)
NO_PICTURE = (
    r"(?:\bnot|n't|cannot|unable to) (?:see|view|access|have access to) (?:(?:the|this|your) (?:image|picture|photo)"
    r"|images)(?=[.,!]|\Z| you\b)"
    r"|(?:\bno|(?:\bnot|n't) see (?:any|an?)) (?:image|picture|photo|chart|figure)(?: is| was)? "
    r"(?:attached|uploaded)\b(?! to)"
)
# With an object of its own, as in "I cannot tell its breed", this is a remark and no refusal.
_REFUSAL = deferred(
    r"\b(?:(?:I|we)(?: really| still)? (?:cannot|can't|can not|don't|do not|(?:am|are) (?:unable|not able) to)"
    r"|I'm (?:unable|not able) to|(?:impossible|not possible|no way) to)"
    r" (?:tell|say|know|answer|determine|decide)"
    r"(?= ?(?:[.!,]|\Z)| (?:for (?:sure|certain)|without|from|which (?:one|option|is)|(?:the|this|your) "
    r"(?:correct |right )?(?:answer|question))\b)|\banswer cannot be determined"
    r"|\b(?:this|it|question) (?:cannot|can't) be answered|\b(?:it|answer) depends(?=[:.]|\Z)|\Ano comment\b"
    rf"|\A(?!No\b).{{0,80}}?(?:{NO_PICTURE})[.!]?\Z|\ANo \w{{1,9}} (?:is |was )?(?:attached|uploaded)[.!]?\Z",
    re.IGNORECASE,
)
CONDITION = deferred(r"\b(?:if|assuming|suppose|otherwise|unless|depending)\b|如果|否则", re.IGNORECASE)
# A line that leads up to an answer goes on in the next. "Check if" sets no condition, so what is before it is left out.
_SENTENCE_END = deferred(r"[.!?。}]|(?<![:：])(?<!\bbe)(?<!```)(?<!```json)\n|(?i:\b(?:check|see|verify)(?:ing)? if\b)")
_CONDITION_REACH = 200  # characters around an answer in which its condition is sought
_REACH = 2_000  # characters at the end of a reply in which a correction counts


def corrected(section: str, last_answer: int) -> str:
    """Return what stands after a reply's last correction, which must follow the answer stated at `last_answer`."""
    start = max(last_answer, len(section) - _REACH, 1)
    retractions = list(_RETRACTION.finditer(section, start))
    marks = retractions[-1:] or list(_DOUBT.finditer(section, start))[-1:]
    if not marks:
        return section
    rest = section[marks[0].end() :]
    revisions = [_AT_ONCE.match(rest), *_REVISED.finditer(rest)]
    for revision in filter(None, reversed(revisions)):
        value = revision[revision.lastgroup or 0]
        # A revision in the middle of further working is only one of its steps.
        is_last = not any(map(str.isdigit, rest[revision.end() :].partition(". ")[2]))
        if is_last and any(map(str.isalnum, value)) and not _NO_VALUE.match(value):
            return f"The answer is {value}{rest[revision.end() :]}"
    if not retractions:
        return section
    return rest.lstrip(" \n,.:;!—*")


def after_retraction(section: str) -> str:
    """Return what follows the last sign that a reply takes its answer back, or all of it if there is none."""
    retractions = list(_RETRACTION.finditer(section, max(len(section) - _REACH, 1)))
    return section[retractions[-1].end() :] if retractions else section


def is_hypothetical(answer: re.Match[str]) -> bool:
    """Whether an answer hangs on a condition, which is in its sentence or follows it at once."""
    before = answer.string[max(answer.start() - _CONDITION_REACH, 0) : answer.start()]
    after = answer.string[answer.end() : answer.end() + _CONDITION_REACH]
    return bool(CONDITION.search(_SENTENCE_END.split(before)[-1]) or CONDITION.match(after.lstrip("}` ")))


def after_doubt(rest: str) -> str:
    """Return what follows the first sign of doubt after an answer."""
    doubt = _DOUBT.search(rest, max(len(rest) - _REACH, 0))
    return rest[doubt.end() :] if doubt else ""


def second_thoughts(rest: str) -> str:
    """Return the doubts in what follows an answer, unless they end by confirming it."""
    doubts = after_doubt(rest)
    return "" if _CONFIRMED.search(doubts[-60:]) else doubts


def sounds_like_revision(option: str) -> bool:
    """Whether an option's own text could be taken for a correction or a refusal."""
    return any(mark.search(f". {option}.") for mark in (_RETRACTION, _DOUBT, _REFUSAL))


def refuses(text: str) -> bool:
    """Whether a text says that the question cannot be answered."""
    return _REFUSAL.search(text) is not None
