"""Data as Python prints it, such as `[{'total': Decimal('1.10')}]`. It is parsed, and nothing in it is ever run."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from shaper.values.exact_json import exact_integer
from shaper.values.patterns import pattern
from shaper.values.plain import MAX_DEPTH, distinct, key_text, shallow

_ESCAPE = r"""\\[\\'"abfnrtvxuU0]"""
_TOKEN = pattern(
    rf"""\s*+ (?: (?P<keyword>[^\W\d]\w*+) = )?+ (?:
        (?P<text> [bu]?+ (?: '(?:[^'\\\n]++|{_ESCAPE})*+' | "(?:[^"\\\n]++|{_ESCAPE})*+" ) )
      | (?P<integer> -?(?:0|[1-9][0-9]*+) (?![.eE0-9]) )
      | (?P<fraction> -?[0-9]++\.?+[0-9]*+ (?:[eE][-+]?[0-9]{{1,4}})?+ (?<=[0-9]) )
      | (?P<zone> TzInfo\( (?:UTC|[-+]\d\d:\d\d) \) )
      | (?P<opener> [\[{{(] | [^\W\d][\w.]*+\( | <Record\b | <\w++\.[\w.|]++:(?=\s) )
      | (?P<closer> [\]}})>] )
      | (?P<name> -?[^\W\d][\w.]*+ )
      | (?P<opaque> <[^<>\n]{{1,200}}> )
    ) \s*+ [,:]?""",
    re.VERBOSE,
)
_CLOSERS = {"[": "]", "{": "}", "(": ")"}
_CONSTANTS = {"None": None, "True": True, "False": False, "nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
_CONSTANTS |= {"NaT": None, "<NA>": None, "np.True_": True, "np.False_": False}
_UTC_NAMES = frozenset({"datetime.timezone.utc", "datetime.UTC", "<UTC>"})
_PARTS_OF_A_TIME = (timedelta, tzinfo)
_MADE_OF_SUCH_PARTS = ("time(", "timezone(", "FixedOffsetTimezone(")
# Classes whose one argument says all that their value does.
_WRAPPER = pattern(
    r"UUID|ObjectId|Int64|Decimal128|Timestamp|\w*Path|IPv[46]\w+|\w*Url|Jsonb?|bytearray|Counter|deque|(?:frozen)?set"
    r"|(?:u?int|float|datetime)\d+|str_"
)


class _Open:
    """A bracket that has not closed yet, and what it holds so far."""

    __slots__ = ("items", "keyword", "marks", "named", "opener", "start")

    def __init__(self, opener: str, start: int, keyword: str | None) -> None:
        self.opener, self.start, self.keyword = opener, start, keyword
        self.items: list[Any] = []
        self.named: dict[str, Any] = {}
        self.marks: list[str] = []  # the last character of each item's token, which is its comma or colon


def parse_repr(text: str) -> Any:
    """The plain data that `text` spells. An object of an unknown class stays as it was written. Raises ValueError."""
    top = inside = _Open("", 0, None)
    outer: list[_Open] = []
    position, end = 0, len(text.rstrip())
    while position < end:
        if not (token := _TOKEN.match(text, position)):
            raise ValueError(position)
        kind, keyword, position = token.lastgroup or "", token["keyword"], token.end()
        if kind == "opener":
            if len(outer) > MAX_DEPTH:
                raise RecursionError
            outer.append(inside)
            inside, position = _Open(token[kind], token.start(kind), keyword), token.end(kind)
            continue
        if kind != "closer":
            value = _SCALARS[kind](token[kind])
        elif outer and not keyword:
            value, keyword = _closed(inside, text, token.end(kind)), inside.keyword
            inside = outer.pop()
        else:
            raise ValueError(position)
        if isinstance(value, _PARTS_OF_A_TIME) and not inside.opener.endswith(_MADE_OF_SUCH_PARTS):
            value = str(value)
        inside.marks.append(text[position - 1])
        if keyword:
            inside.named[keyword] = value
        else:
            inside.items.append(value)
    if outer or len(top.items) != 1 or top.named:
        raise ValueError(position)
    return top.items[0]


def _text(literal: str) -> str:
    body = literal[1:-1] if literal[0] in "'\"" else literal[2:-1]
    if "\\" in body:
        body = body.encode("latin-1", "backslashreplace").decode("unicode_escape")
    return str(shallow(body.encode("latin-1"))) if literal[0] == "b" else body


def _name(name: str) -> Any:
    if name in _CONSTANTS:
        return _CONSTANTS[name]
    if name in _UTC_NAMES:
        return UTC
    if name[0] != "<":  # a variable, so this is code or prose
        raise ValueError(name)
    return name


_SCALARS: dict[str, Callable[[str], Any]] = {
    "text": _text,
    "integer": exact_integer,
    "fraction": Decimal,
    "zone": lambda written: time.fromisoformat(f"00:00{written[7:-1].replace('UTC', 'Z')}").tzinfo,  # pydantic's
    "name": _name,
    "opaque": _name,
}


def _closed(group: _Open, text: str, end: int) -> Any:
    """The value of the bracket that closes just before `end`."""
    opener, items, marks = group.opener, group.items, "".join(group.marks)[:-1]
    if text[end - 1] != _CLOSERS.get(opener[-1], ">"):
        raise ValueError(end)
    if opener == "<Record":  # asyncpg's row
        return group.named
    if opener == "{" and not group.named and marks == (":," * (len(items) // 2))[:-1] and len(items) % 2 == 0:
        return _object(items[::2], items[1::2])
    if marks.strip(",") or (group.named and opener in _CLOSERS):
        raise ValueError(end)
    if opener in _CLOSERS:
        return items
    try:
        return _instance(opener.rstrip("(").rpartition(".")[2], items, group.named) if opener[0] != "<" else items[0]
    except (ValueError, TypeError, LookupError, ArithmeticError, OSError):
        return text[group.start : end]


def _object(keys: list[Any], values: list[Any]) -> dict[str, Any]:
    names = keys if set(map(type, keys)) <= {str} else distinct(map(key_text, keys))
    return dict(zip(names, values, strict=True))


def _instance(name: str, items: list[Any], named: dict[str, Any]) -> Any:
    """What a call such as `date(2027, 1, 2)` stands for. Raises where that is not known."""
    if build := _BUILDERS.get(name):
        return build(*items, **named)
    if named and not items:  # a dataclass, a named tuple or a model
        return named
    if _WRAPPER.fullmatch(name) and named.keys() <= {"tz"} and len(items) == 1:
        return items[0]
    raise LookupError(name)


def _mapping(*arguments: Any) -> dict[str, Any]:
    pairs = arguments[-1] if arguments else {}
    return pairs if type(pairs) is dict else _object([key for key, _ in pairs], [value for _, value in pairs])


def _decimal(digits: str) -> Decimal | str:
    return number if (number := Decimal(digits)).is_finite() else digits


def _offset(offset: timedelta, name: str = "") -> tzinfo:
    return timezone(offset)


_BUILDERS: dict[str, Callable[..., Any]] = {
    "Decimal": _decimal,
    "datetime": lambda *parts, **named: datetime(*parts, **named).isoformat(),
    "date": lambda *parts: date(*parts).isoformat(),
    "time": lambda *parts, **named: time(*parts, **named).isoformat(),
    "timedelta": timedelta,
    "timezone": _offset,
    "FixedOffsetTimezone": _offset,
    "tzutc": lambda: UTC,
    "tzoffset": lambda _name, seconds: timezone(timedelta(seconds=seconds)),
    "TzInfo": lambda seconds: timezone(timedelta(seconds=seconds)),
    "ZoneInfo": ZoneInfo,
    "set": list,
    **dict.fromkeys(("OrderedDict", "defaultdict", "RealDictRow", "SON", "mappingproxy"), _mapping),
}
