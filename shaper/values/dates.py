"""What a date is: its many spellings, epochs, the names that mean a time, and how each is written in ISO 8601."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import Any, NamedTuple

from shaper.values.names import names, words_of
from shaper.values.numbers import EXACT, is_plain_number, number_text
from shaper.values.patterns import pattern

_SEPARATED = pattern(
    r"(?P<year>\d{4})(?:[-/]|\. ?|년 ?)(?P<month>\d\d?)(?:[-/]|\. ?|월 ?)(?P<day>\d\d?)[.일]?"
    r"(?:[Tt ](?:(?P<before>AM|PM|오전|오후) )?(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?(?: (?P<after>AM|PM))?"
    r" ?(?P<zone>[Zz]|UTC|GMT|[-+]\d\d(?::?\d\d)?)?)?",
    re.ASCII,
)
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:size]: number for number, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, None)}
# A month's name and a year of four digits leave no doubt about which number is the day.
_WEEKDAY = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_MONTH_FIRST, _DAY_FIRST = (
    pattern(rf"(?:{_WEEKDAY},? )?{order},?[- ](?P<year>\d{{4}})(?:,? (?:at )?(?P<time>\d.*))?", re.ASCII)
    for order in (rf"(?P<month>[A-Za-z]+)\.?[- ]{_DAY}", rf"{_DAY}[- ](?P<month>[A-Za-z]+)\.?")
)
_COMPACT = pattern(
    r"(?P<year>(?:19|20|21|99)\d\d)(?P<month>\d\d)(?P<day>\d\d)"
    r"(?:T?(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)?(?P<zone>Z|[-+]\d{4})?)?",
    re.ASCII,
)
# Shorter numbers are far more often ids, zeros and broken calendar dates than instants of the early 1970s.
_EPOCH = pattern(r"(\d{9,10})(?:\.(\d+))?|(\d{9,10})(\d{3})(?:\.(\d+))?", re.ASCII)
# 2026010517 is an hour of a day in 2026, and also a second in 2034.
_DAY_AND_HOUR = pattern(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:[01]\d|2[0-3])", re.ASCII)
_DOTNET = pattern(r"\\?/Date\((-?\d{1,15})([-+]\d{4})?\)\\?/", re.ASCII)
_MAIL = pattern(r"[A-Z][a-z]{2},? .* \d\d:\d\d:\d\d (?:GMT|[-+]\d{4})(?: \d{4})?", re.ASCII)
_UNIX_START = datetime(1970, 1, 1, tzinfo=UTC)
_SECOND = timedelta(seconds=1)
_LONGEST = 64

_ISO = pattern(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:?\d\d)?)?", re.ASCII)
_IN_ANY_ORDER = pattern(r"\d{4}[-/]\d\d?\b|\d\d?[-/.]\d\d?[-/.]\d{2,4}\b|\d{4}\.\d\d?\.\d")
_RECENT_EPOCH = pattern(r"1[0-9]{9}(?:[0-9]{3}|\.[0-9]{1,6})?")  # seconds or milliseconds, from 2001 to 2033

# Not "time", which may be a duration, nor "ts", which Slack uses as a message's id.
_TIME_WORD = pattern(
    r"datetime|timestamp|dtm|dttm|ymd|[acm]time|.*(?<!i)(?<!man)(?<!mo)(?<!up)date|.*(?:일자|일시|날짜|시각|납기|[록정성료작]일)"
)
_CHANGES = names("created updated modified edited")
_EVENTS = _CHANGES | names(
    """create creation update modify modification start starts started begin end ends ended finish finished publish
    published completed completion closed deleted expire expires expiry expiration due sent seen paid login event"""
)
_EPOCH_UNITS = names("ms millis utc unix epoch")


class _Moment(NamedTuple):
    when: datetime
    fraction: str = ""  # kept as digits, since datetime stops at microseconds
    has_time: bool = True
    is_epoch: bool = False


class Instant(NamedTuple):
    """A date or a time as exact seconds from the year 1. With no zone, it is the same in UTC as it is written."""

    in_utc: Decimal
    as_written: Decimal
    has_time: bool
    has_zone: bool


def format_moment(value: Any, zone: tzinfo | None, *, date_only: bool) -> str | None:
    """`value` as an ISO date or date and time, or None if it is neither. `zone` is the declared one."""
    try:
        return (moment := _moment_in(value)) and _write(moment, zone, date_only)
    except (ValueError, OverflowError):
        return None


def to_instant(value: Any) -> Instant | None:
    """The date or time that `value` spells, or None."""
    try:
        if not (moment := _moment_in(value)):
            return None
    except (ValueError, OverflowError):
        return None
    offset = moment.when.utcoffset()
    written = (moment.when.replace(tzinfo=None) - datetime.min) // _SECOND
    in_utc = written - (offset or timedelta()) // _SECOND
    fraction = Decimal(f"0.{moment.fraction}")
    return Instant(EXACT.add(in_utc, fraction), EXACT.add(written, fraction), moment.has_time, offset is not None)


def to_datetime(text: str) -> datetime | None:
    """The time of a text that can be nothing else. Bare digits, as in "20260105", may be a number, and give None."""
    try:
        spelling = text if is_iso_date(text) else None if is_plain_number(text) else _as_iso(text)
        return datetime.fromisoformat(spelling) if spelling else None
    except (ValueError, OverflowError):  # such as 0000-00-00
        return None


def _as_iso(text: str) -> str | None:
    if not (moment := _moment_in(text)):
        return None
    return moment.when.replace(microsecond=int(f"{moment.fraction[:6]:0<6}")).isoformat()


def is_iso_date(text: str) -> bool:
    """Whether the text has the form of an ISO 8601 day, with or without a time."""
    return _ISO.fullmatch(text) is not None


def looks_like_date(text: str) -> bool:
    """Whether it starts as a date in figures does, though which one may be in doubt: "01/02/2026", "2026-01"."""
    return _IN_ANY_ORDER.match(text) is not None


@lru_cache(maxsize=8192)
def is_time_name(name: str) -> bool:
    """Whether a key, or the last key of a dotted name, can mean nothing but a point in time.

    `created_at`, `startTime` and `등록일` do. `time_ms`, `uptime`, `expires` and `rows_updated` may be amounts.
    """
    words = words_of(name.removesuffix(".#text").rpartition(".")[2])
    while words and words[-1] in _EPOCH_UNITS:
        words = words[:-1]
    *_, before, last = ("", "", *words)
    if last in ("at", "on"):
        return before in _EVENTS or before.endswith("ed")
    if last in ("time", "ts"):
        return before in _EVENTS
    if last in _CHANGES:
        return before in ("", "last", "date", "time")
    return bool(_TIME_WORD.fullmatch(last) or (before and last == "dt"))


def are_epochs(name: str, values: Iterable[Any]) -> bool:
    """Whether a column's name can only mean a time, and it has values, each of them an epoch or None."""
    if not is_time_name(name):
        return False
    present = [value for value in values if value is not None]
    return bool(present) and all(map(_is_recent_epoch, present))


def epoch_text(value: Any, zone: tzinfo | None = None) -> str | None:
    """An epoch in seconds or milliseconds as an ISO time, in UTC unless a zone is given. None for any other value."""
    return format_moment(value, zone, date_only=False) if _is_recent_epoch(value) else None


def _is_recent_epoch(value: Any) -> bool:
    text = number_text(value) if type(value) in (int, float, Decimal) else value
    return type(text) is str and _RECENT_EPOCH.fullmatch(text) is not None and not _DAY_AND_HOUR.fullmatch(text)


def _moment_in(value: Any) -> _Moment | None:
    text = number_text(value) if type(value) in (int, float, Decimal) else value
    return _parse(text.strip()) if type(text) is str and len(text) <= _LONGEST else None


def iso(when: datetime, timespec: str) -> str:
    return when.isoformat(timespec=timespec).replace("+00:00", "Z")


def _write(moment: _Moment, zone: tzinfo | None, date_only: bool) -> str:
    when = moment.when
    # An epoch has no calendar day until someone names a zone: midnight in Seoul is yesterday in UTC.
    date_only = not moment.has_time or (date_only and not (moment.is_epoch and zone is None))
    if when.tzinfo and (zone or not date_only):
        when = when.astimezone(zone or UTC)
    if date_only:
        return when.date().isoformat()
    text, fraction = iso(when, "seconds"), moment.fraction.rstrip("0")
    return f"{text[:19]}.{fraction:0<3}{text[19:]}" if fraction else text


def _parse(text: str) -> _Moment | None:
    if match := _SEPARATED.fullmatch(text) or _COMPACT.fullmatch(text):
        return _calendar(match.groupdict())
    if _DAY_AND_HOUR.fullmatch(text):
        return None
    if match := _EPOCH.fullmatch(text):
        fraction = "".join(match.groups("")[1:2] + match.groups("")[3:])
        return _Moment(_UNIX_START + timedelta(seconds=int(match[1] or match[3])), fraction, is_epoch=True)
    if match := _DOTNET.fullmatch(text):
        seconds, milliseconds = divmod(int(match[1]), 1000)
        when = (_UNIX_START + timedelta(seconds=seconds)).astimezone(_offset(match[2]) or UTC)
        return _Moment(when, f"{milliseconds:03}", is_epoch=not match[2])
    if _MAIL.fullmatch(text):
        return _Moment(parsedate_to_datetime(text))
    match = _MONTH_FIRST.fullmatch(text) or _DAY_FIRST.fullmatch(text)
    if match and (month := _MONTH_NUMBERS.get(match["month"].lower())):
        return _parse(f"{match['year']}-{month}-{match['day']} {match['time'] or ''}".strip())
    return None


def _calendar(parts: dict[str, Any]) -> _Moment:
    year, month, day, hour, minute, second = (
        int(parts[name] or 0) for name in ("year", "month", "day", "hour", "minute", "second")
    )
    if half := parts.get("before") or parts.get("after"):
        hour = hour % 12 + (12 if half in ("PM", "오후") else 0)
    when = datetime(year, month, day, hour, minute, second, tzinfo=_offset(parts["zone"]))
    return _Moment(when, parts.get("fraction") or "", has_time=parts["hour"] is not None)


def _offset(text: str | None) -> tzinfo | None:
    if not text:
        return None
    if text[0] not in "+-":
        return UTC
    digits = text[1:].replace(":", "")
    offset = timedelta(hours=int(digits[:2]), minutes=int(digits[2:] or 0))
    return timezone(-offset if text[0] == "-" else offset)
