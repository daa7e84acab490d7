"""Find the part of a reply that holds the model's own final words."""

from __future__ import annotations

import re
from typing import NamedTuple

from regionmetrics.errors import InputError, brief
from regionmetrics.parsing.marks import ASSISTANT, END, has_word_marks, in_usual_marks
from regionmetrics.parsing.patterns import deferred
from regionmetrics.parsing.run_on import has_label, own_span
from regionmetrics.parsing.transcripts import own_turns

_TAG = r"<(?P<closes>/?)(?P<name>(?!no_?think)[\w:.-]{0,40}think|thinking|reasoning|thought)>"
_OPENING = deferred(r"\s*" + _TAG.replace("/?", ""), re.IGNORECASE)
# The first branch passes over tags inside a JSON string.
_REASONING = deferred(r'": ?"<think>[^"\n]{0,500}"|' + _TAG, re.IGNORECASE)
_ANSWER = deferred(r"<(/?)answer>|<\|begin_of_box\|>|<\|end_(o)f_box\|>", re.IGNORECASE)
_BOXED = deferred(r"\\(?:boxed|fbox) ?\{|[{}]")
# Two short cuts: the format that training asks for, and texts whose only tags are those of boxes.
_TRAINED = deferred(r"\s*<think>[^<]*</think>\s*<answer>([^<]*)</answer>\s*")
_OTHER_TAG = deferred(r"<(?!/?(?:box|ref|p)>|loc_?\d|\d|\|(?:(?:box|object_ref)_(?:start|end)|/?(?:ref|det))\|>)")


class _Turn(NamedTuple):
    """One turn of the model, and the spans of it that are outside its reasoning."""

    text: str
    spans: list[tuple[int, int]]
    is_cut_off: bool

    @property
    def rest(self) -> str:
        """What follows the reasoning."""
        start, end = self.spans[-1]
        return self.text[start:end]

    @property
    def words(self) -> str:
        """The same without tool calls."""
        return _without_tool_calls(self.rest)


def final_words(text: str, *, marks: tuple[str, str] | None = None, opened: bool = False) -> str:
    """Return the model's own final words: its last answer tag's content, else its last turn after the reasoning.

    Reasoning that is cut off has no final words.

    Args:
        text: The model's whole reply, or a transcript of several turns.
        marks: The start and the end of its reasoning, as two texts. The marks of known model families need no stating.
        opened: Whether the prompt already held the opening mark, so that the reply starts within its reasoning.

    >>> final_words("[THINK]A? No.[/THINK] B")
    'B'
    >>> final_words("It may be A, but", opened=True)
    ''
    """
    checked_text(text)
    if not isinstance(opened, bool):
        raise InputError(f"opened is True or False, not {brief(opened)}.")
    return final_section(with_usual_marks(text, marks, opened)).strip()


def checked_text(text: object) -> str:
    """Return a model's text, refusing anything else."""
    if not isinstance(text, str):
        raise InputError(f"Expected a model's text, not {brief(text)}.")
    return text


def final_section(text: str) -> str:
    """Return the last answer tag's content, else what follows the reasoning, in the model's last turn.

    Tool calls, end tokens and an invented next question are left out. Reasoning that is cut off has no final section.
    """
    text = text.removesuffix(END)
    if trained := _TRAINED.fullmatch(text):
        return trained[1]
    if is_plain(text):
        return text
    turn = _last_turn(text)
    words = turn.words
    # A tag within the reasoning counts only if nothing follows the reasoning, or the text ends in that tag.
    has_ended = not turn.is_cut_off or turn.text.rstrip().lower().endswith(("</answer>", "<|end_of_box|>"))
    tagged = last_tagged(_without_tool_calls(turn.text) if has_ended and not words.strip() else words)
    return words if tagged is None else tagged


def tool_calls(text: str) -> list[str]:
    """Return the content of each tool call after the reasoning of the model's last turn.

    >>> tool_calls("<think>Not there.</think>I click.<tool_call>click(5, 6)</tool_call>")
    ['click(5, 6)']
    """
    calls = [] if is_plain(text) else _last_turn(text).rest.split("<tool_call>")[1:]
    return [call.partition("</tool_call>")[0] for call in calls]


def is_plain(text: str) -> bool:
    """Whether a text surely has no marks, so that all of it is the model's final words."""
    has_tag = "<" in text and _OTHER_TAG.search(text)
    return not (has_tag or has_word_marks(text) or ("\n" in text and "user\n" in text) or has_label(text))


def last_turn(text: str) -> str:
    """Return the model's last turn before any invented question, with its reasoning and its tool calls."""
    return text if is_plain(text) else _last_turn(text).text


def after_reasoning(text: str) -> str:
    """Return the model's last turn after its reasoning, answer tags included."""
    return text if is_plain(text) else _last_turn(text).words


def after_reasoning_with_calls(text: str) -> str:
    """Return `after_reasoning` with the tool calls where they stand."""
    return text if is_plain(text) else _last_turn(text).rest


def outside_reasoning(text: str) -> str:
    """Return all of the model's turns without their reasoning, tool calls included."""
    return "\n".join(turn[start:end] for turn in own_turns(text) for start, end in _split(turn).spans)


def is_cut_off(text: str) -> bool:
    """Whether the model's last turn ends within its reasoning."""
    return not is_plain(text) and _last_turn(text).is_cut_off


def has_several_answer_tags(text: str) -> bool:
    """Whether `answer_tag_count` is over 1. A look at the whole text mostly settles that."""
    return text.count("<") > 1 and _most_tags(text) > 1 and answer_tag_count(text) > 1


def answer_tag_count(text: str) -> int:
    """Return the number of answer tags in the model's last turn after its reasoning."""
    return _most_tags(after_reasoning(text))


def _most_tags(text: str) -> int:
    words = text.lower()
    return max(words.count("<answer>"), words.count("<|begin_of_box|>"))  # GLM writes one inside the other


def without_reasoning(reply: str) -> str | None:
    """Return a judge's reply after its reasoning, or None if that never ends. Other replies stay as they are."""
    turn = _split(in_usual_marks(reply))
    if turn.is_cut_off:
        return None
    start = turn.spans[-1][0]
    return turn.text[start:].partition(END)[0].strip().removesuffix("</s>").rstrip() if start else reply


def with_usual_marks(text: str, marks: tuple[str, str] | None, opened: bool) -> str:
    """Return a text with `<think>` tags in place of the caller's `marks`, and in front if the prompt `opened` them."""
    if marks is not None:
        start, end = checked_marks(marks)
        # The longer mark goes first, since it may contain the other.
        either = "|".join(map(re.escape, sorted((start, end), key=len, reverse=True)))
        text = re.sub(either, lambda mark: "<think>" if mark[0] == start else "</think>", text)
    if not opened:
        return text
    # The template that opens the first turn opens every turn.
    turns = list(map(_opened, own_turns(text)))
    return turns[0] if len(turns) == 1 else "".join(ASSISTANT + turn for turn in turns)


def _opened(turn: str) -> str:
    """Return a turn with its opening mark. Reasoning that never closes is emptied, so that no tag in it counts."""
    split = _split(turn if _OPENING.match(turn) else "<think>" + turn)
    return split.text[: split.spans[-1][1]] + "<think>" if split.is_cut_off else split.text


def checked_marks(marks: object) -> tuple[str, str]:
    """Return the two marks of reasoning, given as a pair or as `START,END`."""
    pair = [mark.strip() for mark in marks.split(",")] if isinstance(marks, str) else marks
    match pair:
        case (str(start), str(end)) if start and end and start != end:
            return start, end
    raise InputError(f"The marks of reasoning are two different texts, as in <plan>,</plan>, not {brief(marks)}.")


def _last_turn(conversation: str) -> _Turn:
    """Return the model's last turn, without an echoed prompt before it and an invented question after it."""
    text = own_turns(conversation)[-1]
    turn = _split(text)
    if not has_label(text):
        return turn
    echo_end = 0
    for start, end in turn.spans:
        first, last = own_span(text[start:end])
        if first and not start:
            echo_end = first
        if start + last < end:
            return _split(text[echo_end : start + last])
    return _split(text[echo_end:]) if echo_end else turn


def _split(text: str) -> _Turn:
    spans: list[tuple[int, int]] = []
    start, outer, inner = 0, None, set[str]()
    for tag in _REASONING.finditer(text):
        if tag["name"] is None:
            continue
        name = tag["name"].lower()
        if tag["closes"] and name in inner:
            inner.remove(name)
        elif tag["closes"]:
            if outer is None and start:  # an invented turn may have begun since the last closing tag
                spans.append((start, tag.start()))
            start, outer, inner = tag.end(), None, set()
        elif outer is None:
            spans.append((start, tag.start()))
            outer = name
        elif name != outer:
            inner.add(name)
    return _Turn(text, spans if outer else [*spans, (start, len(text))], outer is not None)


def last_tagged(text: str) -> str | None:
    """Return the content of the last answer tag, if there is one."""
    content, start = None, None
    for tag in _ANSWER.finditer(text):
        if not (tag[1] or tag[2]):
            start = tag.end()
        elif start is not None:
            content, start = text[start : tag.start()], None
    return text[start:] if start is not None and (content is None or text[start:].strip()) else content


def _without_tool_calls(text: str) -> str:
    head, *calls = text.split("<tool_call>")
    return head + "".join(call.partition("</tool_call>")[2] for call in calls)


def boxed_values(text: str) -> list[str]:
    r"""Return the content of each complete `\boxed{...}`, the innermost where they nest."""
    if "box" not in text:
        return []
    values: list[str] = []
    opened: list[int | None] = []
    latest = -1
    for token in _BOXED.finditer(text):
        if token[0] != "}":
            opened.append(None if token[0] == "{" else token.end())
        elif opened and (start := opened.pop()) is not None and start > latest:
            values.append(text[start : token.start()])
            latest = start
    return values
