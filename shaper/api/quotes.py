"""Where a template's quotes are, and how an argument is written so that it cannot end one."""

import re
from functools import lru_cache

from shaper.profile.placeholders import PLACEHOLDER

_OPENING = r"(?!(?<=[\w}])'(?:[stdm]|re|ve|ll)\b)"  # an apostrophe opens nothing
_DOUBLE_QUOTED = r'"(?:[^"\\]|\\.)*"'
QUOTED = rf"{_OPENING}'(?:[^']|'')*'|{_DOUBLE_QUOTED}"
_QUOTED_WITH_BACKSLASHES = rf"{_OPENING}'(?:[^'\\]|\\.)*'|{_DOUBLE_QUOTED}"
# A quote after an operator, a function's bracket, a key or a comparing word. Prose has a space before its brackets.
_QUOTED_OPERAND = re.compile(
    r"""(?:[=~]\s*|\w[(:]|\[|\b(?:eq|ne|[gl][te]|like|contains)\s+|\b(?:in|values)\s*\(\s*)['"]""",
    re.IGNORECASE,
)


def has_braces(template: str) -> bool:
    """Whether it has braces of its own, as GraphQL, JSON and PromQL do."""
    return "{" in PLACEHOLDER.sub("", template)


def is_code(template: str) -> bool:
    """Whether its quotes are a query's or JSON's, rather than those of prose that a write stores."""
    return has_braces(template) or _QUOTED_OPERAND.search(template) is not None


@lru_cache(maxsize=4096)
def quotes_around(template: str, escape: str | None) -> dict[int, str]:
    """For the start of each placeholder between quotes, those quotes, the innermost first."""
    marks: dict[int, str] = {}
    for quoted in re.finditer(_QUOTED_WITH_BACKSLASHES if escape == "backslash" else QUOTED, template):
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
