"""Find the numbers in a text that have the form of a point or a box. `point_roles` decides what they stand for."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from regionmetrics.parsing.named_boxes import Corners

Numbers = Sequence[float]  # two for a point, four for a box

REACH = 100  # characters beside a mention in which words can be about it


class NamedPoint(tuple[float, ...]):
    """x, y, known to be so whatever axis order the caller has stated."""


class TwoCorners(tuple[float, ...]):
    """Two corners as written, known to be corners whatever box format the caller has stated."""


class Mention(NamedTuple):
    """Numbers, and where they stand. Those that are `bare` have neither brackets nor names."""

    numbers: Numbers
    start: int
    end: int
    bare: bool = False


def pattern(text: str) -> re.Pattern[str]:
    """Compile a pattern in which # is a number and ~ is a little white space."""
    number = r"-?(?:\d{1,15}(?:\.\d{1,25}|\.(?=[,)\]]| {1,9}\d{1,9}\.[ \]]))?|\.\d{1,25})(?:e[-+]?\d{1,2})?(?!\.?\d)"
    return re.compile(text.replace("#", number).replace("~", r"\s{0,40}"), re.ASCII | re.IGNORECASE)


_NUMBER = pattern("#")
_MARKUP = re.compile(
    r"""\*\*|`|\$|\\(?:left|right|[,;! ])|\\(?=["'()\[\]])|\\(?:text|math)[a-z]{0,2}\{([^{}]{0,80})\}"""
)
_PLAIN_SIGNS = str.maketrans("−（）【】，：", "-()[],:")
_UNIT = r"(?: ?px\b| pixels\b)?"
_BETWEEN = rf"""{_UNIT}["']?(?:~[,;]~|\s{{1,40}})["']?"""
# Numbers that go on as a sum, a range or a share are only a part of what is said.
_WHOLE = r"(?![%a-z°]|-\d| ?[+*/×–] ?[\d(]| (?:-|to) \d)"
_MOLMO_2 = re.compile(r'<points? [^<>]{0,200}?coords="([^"<>]*)(")?')
_POINT_TAG = pattern(rf"<(?:point|click)>~(#){_BETWEEN}(#)~<")
_AXIS = pattern(
    r"(?<![a-z\d])(?P<axis>[xy])(?P<index>\d{0,4})(?:[-_ ](?:coord(?:inate)?|pos(?:ition)?|value|cent(?:er|re)))?"
    r"""["']?(?:~[:=≈]|</\w{1,12}>~<\w{1,12}>|>| is| of)~(?:about |approximately )?"""
    rf"""(?:[(\d][-+*/().\d ]{{2,60}}=~)?["'\[]?(?P<number>#){_UNIT}{_WHOLE}(?:(?<=\d)["'\]])?"""
)
_UNNAMED = pattern(rf"""(?:,~|\s{{1,40}})["']?(#){_UNIT}{_WHOLE}(?!~,~#)""")
_INNER_OBJECT = re.compile(r"""\{[^{}]*\}|(?<=": )"[^"]*"|(?<=":)"[^"]*\"""")
_RUN = pattern(
    rf"""(?:(?P<open>[\[({{])~["']?|(?<![\w.])(?<!\d[-/,]))(?P<run>#(?:{_BETWEEN}#){{1,63}}){_UNIT}"""
    r"""(?P<close>["']?~(?:,~)?(?:[\])}]|(?=<\|?/?box)))?"""
)
_MORE_ARGUMENTS = pattern(r""",~(?:[a-z_]{1,30}~=|\{|["'][a-z]{1,12}["']~[,)])""")
_CUT = pattern(r"""["']?~,?~\.?\Z""")
_BARE_END = pattern(r"""["']|[.,;!]?(?:\s{0,40}\Z| *\n|~<)|[.,;!] (?!\d)|。| (?:to|or|and|click) (?!\d{1,9} \w)""")
_COMMA_GROUP = pattern(rf"#(?:{_UNIT}~,~#){{0,63}}")
_THOUSANDS = re.compile(r"\d,\d{3}, \d,\d{3}")


def without_markup(text: str) -> str:
    """Return a text without Markdown's and LaTeX's decoration and JSON's escapes, none of which changes a point."""
    return _MARKUP.sub(r"\1", text if text.isascii() else text.translate(_PLAIN_SIGNS))


def numbers_in(text: str) -> Numbers:
    """Return all the numbers of a text."""
    return tuple(map(float, _NUMBER.findall(text)))


def tagged_points(text: str) -> list[Numbers]:
    """Return the points in tags. Molmo 2's hold an image's number, then an id, x and y for each point."""
    points: list[Numbers] = []
    for tag in _MOLMO_2.finditer(text):
        listed = tag[1] if tag[2] else tag[1].rstrip("0123456789.")  # the last number may be cut off
        for image in re.split(r"[;:\t]", listed):
            numbers = numbers_in(image)[1:]
            points += map(NamedPoint, zip(numbers[1::3], numbers[2::3], strict=False))
    return points + [tuple(map(float, tag.groups())) for tag in _POINT_TAG.finditer(text)]


def mentions(text: str) -> tuple[list[Mention], set[str]]:
    """Return the mentions in order, and the reasons for which other numbers in brackets are none."""
    found, failures = list(_named(text)), set[str]()
    for run in _RUN.finditer(text):
        numbers, end = numbers_in(run["run"]), run.end()
        is_counted = len(numbers) in (2, 4) and not _THOUSANDS.fullmatch(run["run"])
        if not run["open"]:
            if run["close"] or _BARE_END.match(text, end):
                found += _bare(run, is_counted)
        elif run["close"] is None and not (run["open"] == "(" and _MORE_ARGUMENTS.match(text, end)):
            failures.add("cut_off" if _CUT.match(text, end) else "none")
        elif is_counted:
            found.append(Mention(numbers, run.start(), end))
        else:
            failures.add("wrong_count")
    return sorted(found, key=lambda mention: mention.start), failures


def _bare(run: re.Match[str], is_counted: bool) -> list[Mention]:
    """Return numbers without brackets. In `1, 2; 3, 4` they are pairs, and no box."""
    groups = list(_COMMA_GROUP.finditer(run.string, *run.span("run")))
    pairs = [Mention(numbers_in(group[0]), *group.span(), bare=True) for group in groups]
    if all(len(pair.numbers) == 2 for pair in pairs):
        return pairs
    is_one = is_counted and len(groups) in (1, len(numbers_in(run["run"])))
    return [Mention(numbers_in(run["run"]), *run.span("run"), bare=True)] if is_one else []


def _named(text: str) -> Iterator[Mention]:
    """Yield the points whose numbers are called x and y. Some models leave out the second name."""
    axes = list(_AXIS.finditer(text))
    if len({axis["axis"] for axis in axes if "[" in axis[0] and "]" not in axis[0]}) > 1:
        return  # each axis has a list of its own
    at = 0
    while at < len(axes):
        first, at = axes[at], at + 1
        if _are_ranges(axes[at - 1 : at + 3]):
            at += 3
            continue
        if at < len(axes) and _belong_together(first, axes[at], text):
            other, end, at = axes[at]["number"], axes[at].end(), at + 1
        elif unnamed := _UNNAMED.match(text, first.end()):
            other, end = unnamed[1], unnamed.end()
        else:
            continue
        if text[end : end + 2] in ("", ".") and text[end - 1].isdigit() and _is_open(text, first):
            return  # the text may end within the number
        pair = (float(first["number"]), float(other))
        yield Mention(NamedPoint(pair if first["axis"] in "xX" else pair[::-1]), first.start(), end)


def _are_ranges(axes: Sequence[re.Match[str]]) -> bool:
    """Whether four named numbers are the ends of each axis, as in "from x=1 to x=5 and from y=2 to y=6"."""
    names = "".join(axis["axis"] + axis["index"] for axis in axes).lower()
    return names in ("xxyy", "yyxx")


def _belong_together(first: re.Match[str], second: re.Match[str], text: str) -> bool:
    """Whether two named numbers are the axes of one point. Other keys of their object may stand between them."""
    if first["axis"].lower() == second["axis"].lower() or first["index"] != second["index"]:
        return False
    if second.start() - first.end() > 5 * REACH:
        return False
    between = _INNER_OBJECT.sub("", text[first.end() : second.start()])
    return not {"{", "}"} & set(between) and "<point" not in between


def _is_open(text: str, axis: re.Match[str]) -> bool:
    has_open_bracket = any(text.count(start) > text.count(end) for start, end in ("()", "{}"))
    return has_open_bracket or '"' in axis[0] or ">" in axis[0]


def joined(first: Mention, second: Mention) -> Mention:
    """Return the box that has two points as its corners."""
    kind = Corners if isinstance(first.numbers, NamedPoint) else TwoCorners
    return Mention(kind((*first.numbers, *second.numbers)), first.start, second.end)
