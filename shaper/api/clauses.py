"""What is left of a text when some of its arguments are not given."""

import re
from collections.abc import Collection, Iterator

from shaper.api.quotes import QUOTED, has_braces
from shaper.profile.placeholders import PLACEHOLDER, arguments_in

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
