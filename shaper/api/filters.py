"""Templates that are a filter or a query: where their quotes are, and which clauses can be left out."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

from shaper.profile.placeholders import PLACEHOLDER, arguments_in

_OPENING = r"(?!(?<=[\w}])'(?:[stdm]|re|ve|ll)\b)"  # an apostrophe opens nothing
_DOUBLE_QUOTED = r'"(?:[^"\\]|\\.)*"'
_QUOTED = rf"{_OPENING}'(?:[^']|'')*'|{_DOUBLE_QUOTED}"
_QUOTED_WITH_BACKSLASHES = rf"{_OPENING}'(?:[^'\\]|\\.)*'|{_DOUBLE_QUOTED}"
# A quote after an operator, a function's bracket, a key or a comparing word. Prose has a space before its brackets.
_QUOTED_OPERAND = re.compile(
    r"""(?:[=~]\s*|\w[(:]|\[|\b(?:eq|ne|[gl][te]|like|contains)\s+|\b(?:in|values)\s*\(\s*)['"]""",
    re.IGNORECASE,
)
_JOINT = re.compile(rf"{_QUOTED}|[()]|\s+(and|or|between|order\s+by)\s+", re.IGNORECASE)
_WORD = re.compile(rf"(?:{_QUOTED}|\S)+")
_SEARCH_TERM = re.compile(r"-?[^\W\d][\w.-]*:\S|.*\{\w+\}")
_VALUE_IN_BRACES = re.compile(r'(?<=:)\s*("?)\{(\w+)\}\1(?=\s*[,)}]|\s+\w+\s*:)')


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


def ends_no_quote(text: str, mark: str, escape: str | None) -> bool:
    """Whether `between_quotes` holds in every language. Some that double a quote also read a backslash before it."""
    return escape is not None or mark == '"' or not re.search(r"\\(?:'|\Z)", text)


def between_quotes(text: str, mark: str, escape: str | None) -> str:
    """By default a single quote is doubled, as in OData and SQL, and a double one takes a backslash, as in JSON."""
    if escape == "double" or (escape is None and mark == "'"):
        return text.replace(mark, mark * 2)
    return text.translate(str.maketrans({"\\": "\\\\", mark: f"\\{mark}", "\n": "\\n", "\r": "\\r"}))


def without(absent: Collection[str], template: str, *, is_write: bool) -> str:
    """What is left of a template when these arguments are not given, which for most is nothing.

    A search loses only their terms, and a read's filter only their clauses, so that its other conditions hold.
    """

    def kept(parts: list[str]) -> list[str]:
        return [part for part in parts if not any(name in absent for name in arguments_in(part))]

    if _has_braces(template):  # GraphQL or JSON, which have a word for no value
        nulled = _VALUE_IN_BRACES.sub(lambda value: " null" if value[2] in absent else value[0], template)
        return "".join(kept([nulled]))
    if all(map(_SEARCH_TERM.match, words := _WORD.findall(template))):
        return " ".join(kept(words))
    joints = list(_outer_joints(template))
    ordering = joints.pop().start() if joints and joints[-1][1].lower().startswith("order") else len(template)
    if is_write or {joint[1].lower() for joint in joints} not in (set(), {"and"}, {"or"}):
        return ""
    starts, ends = [0, *(joint.end() for joint in joints)], [*(joint.start() for joint in joints), ordering]
    clauses = kept([template[start:end] for start, end in zip(starts, ends, strict=True)])
    return ((joints[0][0] if joints else "").join(clauses) + "".join(kept([template[ordering:]]))).strip()


def _has_braces(template: str) -> bool:
    return "{" in PLACEHOLDER.sub("", template)


def _outer_joints(template: str) -> Iterator[re.Match[str]]:
    depth = 0
    for token in _JOINT.finditer(template):
        depth += (token[0] == "(") - (token[0] == ")")
        if token[1] and not depth:
            yield token
