"""Tell the answer that there is no target from text that is merely unreadable."""

from __future__ import annotations

import re

from regionmetrics.parsing.patterns import deferred

_ENDS = 400  # characters at each end of a text, where a model says such a thing
_TARGET = (
    r"(?:target|object|element|button|icon|item|match|instance|box|bounding box|point|region|option|moment)(?:e?s)?"
)
_FIND = r"(?:find|found|locate|located|see|seen|detect|detected|identify|identified)"
_NOTHING = r"""(?:\[\s{0,9}\]|\[\[\]\]|\[null(?:, ?null){3}\]|null\b|none\b|"null"|\\text\{none\})"""
_AS_DATA = re.compile(
    r"\A\W*(?:json\W*)?\[\s*\]\W*\Z|\A\W*(?:json\W*)?(?:null|none|nothing|refusal|infeasible|n/a|\[rej\]|rej)\W*\Z"
    r"|(?:box|point|coordinate|click|object|detection|target|answer|result)\w{0,9}"
    rf"""["'*]{{0,2}}(?: is)?\s{{0,9}}[:=][\s*]{{0,9}}{_NOTHING}(?! \w)"""
    rf"|(?:```(?:json)?|\\boxed\{{|<box>|<\|box_start\|>)\s{{0,9}}{_NOTHING}\s{{0,9}}(?:```|\}}|</box>|<\|box_end\|>)"
    r"|\A(?![\s\S]*\[seg\])[\s\S]*\[rej\]"
    r"""|(?:action|name|type|answer)["']?\s{0,9}[:=]\s{0,9}["']?(?:wait|terminate|refus\w{1,3}|infeasible|fail)\b"""
    r"|(?<![\w.])(?:wait|terminate|refuse|refusal)\(|\Arefusal\b|[\n.:] ?refusal\W{0,9}\Z"
)
_IN_WORDS = re.compile(
    r"\bthere(?: is| are|'s) (?:no (?!(?:doubt|need|way|image|screenshot|answer|problem|other)s?\b)\W?\w|none\b"
    r"|not (?:a|an|any)\b)|\bthere (?:isn|aren)'t (?:a|an|any)\b"
    rf"|\bno (?!other\b)(?:such\b|(?:\w+ )?{_TARGET}\b|(?:\w+ ){{1,4}}(?:found|detected|present|visible|exists?)\b)"
    r"|(?:\bnot|n't) (?:be )?(?:found|present|visible|shown|exist|appear in|(?:contain|show|include) (?:a|an|any)"
    r"|in th(?:e|is) (?:image|picture|photo|screenshot)|on the screen)\b|\b(?:is|are) absent\b"
    rf"|(?:\bcannot|\bcan ?not|\bcan't|\bcould ?n[o']t|\bunable to|\bdo ?n[o']t) (?:be )?{_FIND}\b"
    r"(?! (?:the |any |an |your |this )?(?:image|picture|screenshot|coordinate)s?\b)"
    r"(?!(?<=identify) (?:real |this |the )?(?:people|person|individuals?)\b)(?![\w ]{0,30} clearly\b)"
    r"|\b(?:nothing|none of the \w+)(?: in th(?:e|is) (?:image|picture|photo))? (?:match(?:es)?|fits?)\b"
    r"|不存在|未找到|没有找到|找不到|图片?中没有"
)
# What a harness saves in place of a reply, and a model's word that it got no picture.
_FAILED_CALL = re.compile(
    r"""\A\W{0,9}(?:\w{1,30} )?\w{0,30}(?:error|exception)["']?(?: code)?\s?[:\]]|\Atraceback\b"""
    r"""|\b[45]\d\d:? not found|["']error["']: ?["'{]\W?\w"""
    r"|\A\W{0,9}(?:(?:file|image|model) not found|no (?:image|screenshot) (?:was |is )?(?:found|present))"
    r"|no such file or directory"
)
_ASIDE = re.compile(r"\b\d{2,5} ?[x×] ?\d{2,5}\b|\b(?:please )?let me know\b[^.!?\n]*")  # a size, and a polite ending
# A model that goes on, or sets a condition, has not said that there is nothing.
_UNSETTLED = re.compile(r"\b(?:if|whether|unless|maybe|perhaps|but|however|let me|instead)\b|success|\d")
_EITHER = re.compile(r"\b(?:is|are|be) either\b|\A\W{0,9}either\b")
_SENTENCE = re.compile(r"[^.!?\n]+")
_CLAUSE_END = deferred(r"[.!?;,\n]|\b(?:but|while|whereas|(?:al)?though|and(?= there\b| no\b| i\b))\b")
_NEGATION = deferred(r"\b(?:no|not|none|nothing|cannot|unable|absent)\b|n't")
_PLACED = deferred(
    r"\w (?:on|at|in|to|near) the (?:far )?(?:left|right|top|bottom|upper|lower|cent(?:er|re)|middle|corner)\b"
)
# Words that can only mean what was asked for, whatever else a reply describes.
_ASKED_FOR = deferred(
    r"\b(?:such|targets?|match\w{0,3}|fits?|descri(?:bed|ption)|requested|specified)\b" rf"|{_FIND} (?:it|them)\b"
)


def says_no_target(words: str) -> bool:
    """Whether a model's final words, in which no region was found, say that there is none.

    >>> [says_no_target(text) for text in ("[]", "There are none.", "It is on the left.", "")]
    [True, True, False, False]
    """
    return denies_something(words) and not _may_place_target(_ends(words))


def _ends(words: str) -> str:
    ends = words if len(words) <= 2 * _ENDS else f"{words[:_ENDS]}\n{words[-_ENDS:]}"
    return _ASIDE.sub("", ends.lower().replace("’", "'"))


def _may_place_target(text: str) -> bool:
    """Whether prose says where one thing is and denies another. Only the question could tell which is the target."""
    if not _PLACED.search(text) or _AS_DATA.search(text):
        return False
    clauses = _CLAUSE_END.split(text)
    if any(_NEGATION.search(clause) and _ASKED_FOR.search(clause) for clause in clauses):
        return False
    return any(_PLACED.search(clause) and not _NEGATION.search(clause) for clause in clauses)


def denies_something(words: str) -> bool:
    """Whether a model's final words say that something is not there, be it the target or another thing."""
    text = _ends(words)
    if _FAILED_CALL.search(text):
        return False
    if _AS_DATA.search(text):
        return "success" not in text  # an agent also terminates when it is done
    said = _IN_WORDS.search(text)
    if not said or _EITHER.search(text):
        return False
    start = next(sentence.start() for sentence in _SENTENCE.finditer(text) if sentence.end() > said.start())
    if not _UNSETTLED.search(text, start):
        return True
    # After its doubts, it may say so again.
    return _IN_WORDS.search(_UNSETTLED.split(text)[-1]) is not None and "if " not in text
