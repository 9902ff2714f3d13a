"""Filling a request's templates with one call's arguments and variables."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from re import Match
from typing import Any

from shaper.errors import CallStopped, Phrase
from shaper.profile.request import PLACEHOLDER, Param, arguments_in
from shaper.values.inline import scalar_text
from shaper.values.plain import dump_json, plain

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


_SIGN = r"[!=]~|[!<>]?=+|<>|[<>~]|\b(?:eq|ne|[gl][te])\b"
_OPERATOR = rf"{_SIGN}|like|in|contains|has"  # these words are common in prose too
_COMPARISON = re.compile(rf"{QUOTED}|({_SIGN})", re.IGNORECASE)
_JOINT = re.compile(rf"{QUOTED}|[()]|\s+(?:(and|or|between)|(order\s+by|group\s+by|limit))\s+", re.IGNORECASE)
_OPERAND = rf"(?>{QUOTED}|\(.*\)|[^\s()])++"
_ONE_CONDITION = re.compile(
    rf"\s*(?:not\s+)?{_OPERAND}(?:\s+(?:not\s+)?(?:{_OPERATOR})\s+{_OPERAND})?\s*", re.IGNORECASE
)
_WORD = re.compile(rf"(?:{QUOTED}|\S)+")
_SEARCH_TERM = re.compile(r"-?[^\W\d][\w.-]*:\S|[^=]*\{\w+\}")
_MEMBER = re.compile(r"""(,\s*)?"?[\w$.-]+"?\s*(?::|=~?)\s*("?)\{(\w+)\}\2(?:(\s*,\s*)|(?=\s*[)}]|\s+\w+\s*:))""")


def without(absent: Collection[str], template: str, *, is_write: bool) -> str | None:
    """For most templates that is nothing, the empty text. None if a condition that is not theirs would go too.

    A search loses only their terms, GraphQL or JSON only their members, and a read's filter only their clauses.
    """
    if has_braces(template):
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
    return stand_alone and not _comparisons(template) and not has_braces(template)


def _without_members(absent: Collection[str], template: str) -> str:
    def rewrite(member: re.Match[str]) -> str:
        before, _, name, after = member.groups()
        return member[0] if name not in absent else after if before and after else ""

    rest = _MEMBER.sub(rewrite, template)
    return re.sub(rf"({QUOTED})|\(\s*\)|,\s*(?=[)}}])", lambda leftover: leftover[1] or "", rest)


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


Encoder = Callable[[str], str]


class Unfit(Exception):
    """Raised by an encoder for a text that cannot go where it is wanted. `phrase` says what could."""

    def __init__(self, phrase: str, **values: object) -> None:
        self.phrase, self.values = phrase, values

    def blaming(self, name: str) -> CallStopped:
        return CallStopped("bad_arguments", self.phrase, name=name, **self.values)


def read_variables(names: Iterable[str]) -> dict[str, str]:
    """Read at each call, so that a rotated key is picked up."""
    found = {name: os.environ.get(name, "").strip() for name in names}
    for name, value in found.items():
        if not value:
            raise CallStopped("credentials", "unset_variable", name=name)
    return found


@dataclass
class Filler:
    """Fills placeholders in one pass, so that an argument that holds `${NAME}` stays text."""

    arguments: Mapping[str, Any]
    environment: Mapping[str, str]
    params: Mapping[str, Param] = field(default_factory=dict)
    quote_escape: str | None = None
    is_write: bool = False
    is_odata: bool = False  # whose quotes are known: it is never prose, and a backslash in '...' is only itself

    def structure(self, template: Any, variable: Encoder = str) -> Any:
        """A table, a list or a text. None if it is left out, as is a table or list whose every entry is."""
        if isinstance(template, dict):
            pairs = ((key, self.structure(item, variable)) for key, item in template.items())
            return {key: item for key, item in pairs if item is not None} or (None if template else {})
        if isinstance(template, list):
            items = (self.structure(item, variable) for item in template)
            return [item for item in items if item is not None] or (None if template else [])
        if not isinstance(template, str) or "{" not in template:
            return template
        if (whole := PLACEHOLDER.fullmatch(template)) and (name := whole["argument"]):
            return _with_joins(self.arguments[name], self.params.get(name))
        return self.text(template, str, variable)

    def text(self, template: str, argument: Encoder = str, variable: Encoder = str) -> str | None:
        """None if it is left out, for want of an argument."""
        kept = self.kept(template)
        return None if kept is None else self.filled(kept, argument, variable, self.quotes_in(kept))

    def filled(self, template: str, argument: Encoder, variable: Encoder, quotes: Mapping[int, str]) -> str:
        def fill(place: Match[str]) -> str:
            if not (name := place["argument"]):
                return place["literal"] or variable(self.environment[place["variable"]])
            try:
                return argument(self._argument(name, quotes.get(place.start(), "")))
            except Unfit as unfit:
                raise unfit.blaming(name) from None

        return PLACEHOLDER.sub(fill, template)

    def kept(self, template: str) -> str | None:
        """The template without the parts whose arguments are absent. Stops a call that would lose more than those."""
        names = arguments_in(template) if "{" in template else []
        if not (absent := [name for name in names if self._is_absent(name, template)]):
            return template
        kept = without(absent, template, is_write=self.is_write)
        lost = [name for name in names if name not in (*absent, *arguments_in(kept)) and self._was_given(name)]
        if kept is not None and not lost:
            return kept or None
        needed = [name for name in absent if name in self.params]  # the first page's position may be blank
        if not needed or reads_well_blank(absent, template):
            return template
        if others := [name for name in lost if name in self.params]:
            raise CallStopped("bad_arguments", "argument_goes_with", name=needed[0], other=others[0])
        takes = Phrase(f"type_{self.params[needed[0]].type}")
        raise CallStopped("bad_arguments", "argument_missing", name=needed[0], takes=takes)

    @property
    def _knows_the_language(self) -> bool:
        return self.is_odata or self.quote_escape is not None

    def _is_absent(self, name: str, template: str) -> bool:
        """Beside other text, a blank for an optional argument is how a model leaves it out."""
        value, param = self.arguments[name], self.params.get(name)
        is_blank = value in ("", []) and param is not None and param.may_be_absent and template != f"{{{name}}}"
        return value is None or is_blank

    def _was_given(self, name: str) -> bool:
        return name not in self.params or self.arguments[name] != self.params[name].default

    def quotes_in(self, template: str) -> Mapping[int, str]:
        if self.quote_escape == "none" or ("'" not in template and '"' not in template):
            return {}
        is_prose = self.is_write and not self._knows_the_language and not is_code(template)
        return {} if is_prose else quotes_around(template, self.quote_escape)

    def _argument(self, name: str, quotes: str) -> str:
        value, param = self.arguments[name], self.params.get(name)
        if not isinstance(value, list) or any(isinstance(item, dict | list) for item in value):
            return self._quoted(as_text(_with_joins(value, param)), quotes)
        # Each item by itself, since the separator may be the template's own: '{names}' joined by ','.
        return ((param and param.join) or ",").join(self._quoted(as_text(item), quotes) for item in value)

    def _quoted(self, text: str, quotes: str) -> str:
        for mark in quotes:
            if not self._knows_the_language and is_ambiguous(text, mark):
                raise Unfit("takes_no_backslash")
            text = between_quotes(text, mark, self.quote_escape)
        return text


def as_text(value: Any) -> str:
    if type(value) is str or type(value) is int:
        return str(value)
    return dump_json(plain(value)) if isinstance(value, dict | list) else scalar_text(plain(value))


def _with_joins(value: Any, param: Param | None) -> Any:
    """An argument with each array that has a `join` as one text."""
    if param and param.join is not None and isinstance(value, list):
        return param.join.join(map(as_text, value)) if value else None
    if param and param.items and isinstance(value, list):
        return [_with_joins(item, param.items) for item in value]
    if param and param.properties and isinstance(value, dict):
        pairs = ((key, _with_joins(item, param.properties.get(key))) for key, item in value.items())
        return {key: item for key, item in pairs if item is not None}
    return value
