"""What kind of thing a value is, however it was sent, and its place among the others of its kind."""

import re
from decimal import Decimal
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

from shaper.values.dates import to_instant
from shaper.values.numbers import EXACT, is_blank, to_number
from shaper.values.patterns import pattern
from shaper.values.plain import shallow
from shaper.values.quantities import CURRENCY_SIGN, SCALES, narrowed, to_quantity


class ValueKind(Enum):
    BLANK = auto()
    FLAG = auto()
    NUMBER = auto()
    MOMENT = auto()
    FIGURES = auto()  # whole numbers in a frame, the greatest first: 1.10.2, 9:05, 2026-01, 1h30m
    TEXT = auto()
    UNCLEAR = auto()  # it looks like a number or a date, but which one is not sure: 1,5 or 01/02/2026
    STRUCTURE = auto()


class Comparable(NamedTuple):
    """A value as comparisons see it. Two readings have an order where their kinds and their `unit`s are the same."""

    kind: ValueKind
    value: Any
    key: Any = None
    # The key under the other meaning of a kilobyte, or by the clock as written rather than in UTC.
    other_key: Any = None
    unit: str = ""  # what a number measures, a frame, or how a moment is told


DAY, LOCAL, ZONED = "day", "local", "zoned"

_LONGEST_FIGURE = 80
_MONTHS = r"(?i:\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:[a-z]{0,3}(?:ber|ary|ch|il|ust|e|y)|t)?\b)"
_WORDED_MOMENT = pattern(
    rf"{_MONTHS}[-. ]+\d|\d(?:st|nd|rd|th)?[-. ]+{_MONTHS}"
    r"|\d ?[AaPp]\.?[Mm]\b|(?:오전|오후) ?\d|^[QH][1-4][ /-]\d|^[1-4][QH] ?\d\d|^/Date\("
)
_NEAR_A_NUMBER = pattern(rf"(?:[-−+(<>~≈≤≥.=\s]|{CURRENCY_SIGN}|Rs\.?|kr\.?|Rp\.?|약)+\d")
_HEXADECIMAL = pattern(r"(?=.*[a-f])[\da-f][\da-f-]{6,}", re.IGNORECASE)
_VERSION = pattern(r"[vV]\d+(?:\.\d+)*|\d+(?:\.\d+){2,}")
_DAY_FIRST = pattern(r"\d\d?([./-])\d\d?\1(?:\d{4}|\d\d)(?![\d.])|\d\d?-\d{4}$")
_GROUPED = pattern(r"[1-9]\d{0,2}(?:\.\d{3})+")
_FRACTION = pattern(r"\d[.,/'\s]\d|\d-$|\d\?")
_NAME = pattern(r"[A-Z][a-z]{2}|[^\W\d]{2,} [^\W\d]+ [^\W\d]")
_QUALIFIED = pattern(r"[^\W\d]{1,9}[.:]? (.+)")
_DURATION = pattern(r"P(?=.*\d[YMWDHS])[\dYMWDTHS.]+")
_DIGITS = pattern(r"\d+", re.ASCII)


def read(value: Any) -> Comparable:
    value = shallow(value)
    if type(value) is bool:
        return Comparable(ValueKind.FLAG, value, value, value)
    if (number := to_number(value)) is not None:
        return Comparable(ValueKind.NUMBER, value, number, number)
    if type(value) is str:
        return _read_text(value) if len(value) <= _LONGEST_FIGURE else Comparable(ValueKind.TEXT, value, value, value)
    if is_blank(value):
        return Comparable(ValueKind.BLANK, value)
    return Comparable(ValueKind.UNCLEAR if type(value) in (float, Decimal) else ValueKind.STRUCTURE, value)


def read_moment(value: Any) -> Comparable | None:
    """The value as a date or a time. Only beside another date is 20260101, or an epoch, taken for one."""
    if not (instant := to_instant(value)):
        return None
    told = DAY if not instant.has_time else ZONED if instant.has_zone else LOCAL
    return Comparable(ValueKind.MOMENT, value, instant.in_utc, instant.as_written, told)


@lru_cache(maxsize=4096)
def _read_text(value: str) -> Comparable:
    text = narrowed(value).strip()
    if not text:
        return Comparable(ValueKind.BLANK, value)
    if not _DIGITS.search(text):
        return Comparable(ValueKind.TEXT, value, value, value)
    is_worded_moment = _WORDED_MOMENT.search(text) is not None
    if not is_worded_moment and (quantity := to_quantity(text)):
        number, unit = quantity
        measures, size, other_size = SCALES.get(unit, (unit, 1, 1))
        return Comparable(
            ValueKind.NUMBER, value, EXACT.multiply(number, size), EXACT.multiply(number, other_size), measures
        )
    if moment := read_moment(value):
        return moment
    if is_worded_moment or _is_unclear(text):
        return Comparable(ValueKind.UNCLEAR, value)
    figures = tuple(map(int, _DIGITS.findall(text)))
    if _VERSION.fullmatch(text):
        return Comparable(ValueKind.FIGURES, value, figures, figures, "version")
    if _HEXADECIMAL.fullmatch(text) or not (text[0].isdigit() or _DURATION.fullmatch(text)):
        return Comparable(ValueKind.TEXT, value, value, value)
    if _NAME.search(text):  # 9 Elm Road comes before 12 Main St
        key = _DIGITS.sub(lambda digits: digits[0].zfill(_LONGEST_FIGURE), text, count=1)
        return Comparable(ValueKind.TEXT, value, key, key)
    if _FRACTION.search(text):
        return Comparable(ValueKind.UNCLEAR, value)
    return Comparable(ValueKind.FIGURES, value, figures, figures, _DIGITS.sub("0", text))


def _is_unclear(text: str) -> bool:
    """Whether a text that is no quantity and no moment plainly stands for one, as "about 5 GB" does."""
    if _NEAR_A_NUMBER.match(text) or _DAY_FIRST.match(text) or _GROUPED.fullmatch(text):
        return True
    if not (qualified := _QUALIFIED.fullmatch(text)) or not (quantity := to_quantity(qualified[1])):
        return False
    return "," in qualified[1] or quantity[1] in SCALES or any(not each.isalpha() for each in quantity[1])
