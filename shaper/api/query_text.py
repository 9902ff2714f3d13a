"""Templates that are written in a query language: the quotes round an argument, and the clause that goes with one."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

from shaper.profile.request import PLACEHOLDER, arguments_in

_OPENING = r"(?!(?<=[\w}])'(?:[stdm]|re|ve|ll)\b)"  # an apostrophe opens nothing
_DOUBLE_QUOTED = r'"(?:[^"\\]|\\.)*"'
_QUOTED = rf"{_OPENING}'(?:[^']|'')*'|{_DOUBLE_QUOTED}"
_QUOTED_WITH_BACKSLASHES = rf"{_OPENING}'(?:[^'\\]|\\.)*'|{_DOUBLE_QUOTED}"
# A quote after an operator, a function's bracket, a key or a comparing word. Prose has a space before its brackets.
_QUOTED_OPERAND = re.compile(
    r"""(?:[=~]\s*|\w[(:]|\[|\b(?:eq|ne|[gl][te]|like|contains)\s+|\b(?:in|values)\s*\(\s*)['"]""",
    re.IGNORECASE,
)

_SIGN = r"[!=]~|[!<>]?=+|<>|[<>~]|\b(?:eq|ne|[gl][te])\b"
_OPERATOR = rf"{_SIGN}|like|in|contains|has"  # these words are common in prose too
_COMPARISON = re.compile(rf"{_QUOTED}|({_SIGN})", re.IGNORECASE)
_JOINT = re.compile(rf"{_QUOTED}|[()]|\s+(?:(and|or|between)|(order\s+by|group\s+by|limit))\s+", re.IGNORECASE)
_OPERAND = rf"(?>{_QUOTED}|\(.*\)|[^\s()])++"
_ONE_CONDITION = re.compile(
    rf"\s*(?:not\s+)?{_OPERAND}(?:\s+(?:not\s+)?(?:{_OPERATOR})\s+{_OPERAND})?\s*", re.IGNORECASE
)
_WORD = re.compile(rf"(?:{_QUOTED}|\S)+")
_SEARCH_TERM = re.compile(r"-?[^\W\d][\w.-]*:\S|[^=]*\{\w+\}")
_MEMBER = re.compile(r"""(,\s*)?"?[\w$.-]+"?\s*(?::|=~?)\s*("?)\{(\w+)\}\2(?:(\s*,\s*)|(?=\s*[)}]|\s+\w+\s*:))""")


def _has_braces(template: str) -> bool:
    """Whether it has braces of its own, as GraphQL, JSON and PromQL do."""
    return "{" in PLACEHOLDER.sub("", template)


def is_code(template: str) -> bool:
    """Whether its quotes are a query's or JSON's, rather than those of prose that a write stores."""
    return _has_braces(template) or _QUOTED_OPERAND.search(template) is not None


@lru_cache(maxsize=4096)
def quotes_around(template: str, escape: str | None) -> dict[int, str]:
    """For the start of each placeholder between quotes, those quotes, the innermost first."""
    marks: dict[int, str] = {}
    for quoted in re.finditer(_QUOTED_WITH_BACKSLASHES if escape == "backslash" else _QUOTED, template):
        inside = quoted[0][1:-1]
        inner = quotes_around(inside, escape) if quoted[0][0] == '"' and is_code(inside) else {}
        for place in PLACEHOLDER.finditer(inside):
            marks[quoted.start() + 1 + place.start()] = inner.get(place.start(), "") + quoted[0][0]
    return marks


def is_ambiguous(text: str, mark: str) -> bool:
    """Whether doubling is not enough in a language that also reads a backslash before a quote."""
    return mark == "'" and re.search(r"\\(?:'|\Z)", text) is not None


def between_quotes(text: str, mark: str, escape: str | None) -> str:
    """By default a single quote is doubled, as in OData and SQL, and a double one takes a backslash, as in JSON."""
    if escape == "double" or (escape is None and mark == "'"):
        return text.replace(mark, mark * 2)
    return text.translate(str.maketrans({"\\": "\\\\", mark: f"\\{mark}", "\n": "\\n", "\r": "\\r"}))


def without_arguments(absent: Collection[str], template: str, *, is_write: bool) -> str | None:
    """Returns the template without the parts that name these arguments, or None if another condition would go too.

    A search loses their terms, GraphQL or JSON their members, and a read's filter their clauses. Other text goes whole.
    """
    if _has_braces(template):
        rest = _without_members(absent, template)
        return None if _names_any(absent, rest) else rest
    if all(map(_SEARCH_TERM.match, words := _WORD.findall(template))):
        return " ".join(word for word in words if not _names_any(absent, word))
    if not is_write and (clauses := _without_clauses(absent, template)) is not None:
        return clauses
    return "" if _is_all_theirs(absent, template) else None


def reads_well_blank(absent: Collection[str], template: str) -> bool:
    """Whether it is prose in which each of these arguments is a word by itself, as in `Deployed {name}. {note}`."""
    stand_alone = all(PLACEHOLDER.fullmatch(word) for word in template.split() if _names_any(absent, word))
    return stand_alone and not _comparisons(template) and not _has_braces(template)


def _without_members(absent: Collection[str], template: str) -> str:
    def rewrite(member: re.Match[str]) -> str:
        before, _, name, after = member.groups()
        return member[0] if name not in absent else after if before and after else ""

    rest = _MEMBER.sub(rewrite, template)
    return re.sub(rf"({_QUOTED})|\(\s*\)|,\s*(?=[)}}])", lambda leftover: leftover[1] or "", rest)


def _without_clauses(absent: Collection[str], template: str) -> str | None:
    """None unless the clauses have one kind of joint, and each that would go is a condition and no more."""
    joints = list(_outer_joints(template))
    tail = next((joint.start() for joint in joints if joint[2]), len(template))
    joints = [joint for joint in joints if joint.start() < tail]
    if {joint[1].lower() for joint in joints} not in (set(), {"and"}, {"or"}) or _names_any(absent, template[tail:]):
        return None
    starts, ends = [0, *(joint.end() for joint in joints)], [*(joint.start() for joint in joints), tail]
    clauses = [template[start:end] for start, end in zip(starts, ends, strict=True)]
    gone = [clause for clause in clauses if _names_any(absent, clause)]
    if not all(_ONE_CONDITION.fullmatch(clause) and _is_all_theirs(absent, clause) for clause in gone):
        return None
    kept = (joints[0][0] if joints else "").join(clause for clause in clauses if clause not in gone)
    return (kept + template[tail:]).strip()


def _is_all_theirs(absent: Collection[str], text: str) -> bool:
    """Whether each comparison in it has one of these arguments, going by their counts."""
    return _comparisons(text) <= sum(place["argument"] in absent for place in PLACEHOLDER.finditer(text))


def _outer_joints(template: str) -> Iterator[re.Match[str]]:
    depth = 0
    for token in _JOINT.finditer(template):
        depth += (token[0] == "(") - (token[0] == ")")
        if (token[1] or token[2]) and not depth:
            yield token


def _comparisons(text: str) -> int:
    return sum(bool(token[1]) for token in _COMPARISON.finditer(text))


def _names_any(names: Collection[str], text: str) -> bool:
    return any(name in names for name in arguments_in(text))
