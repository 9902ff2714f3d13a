"""Numbers with a unit or a currency, and the units that convert into one another."""

import re
from decimal import Decimal
from typing import Any, NamedTuple

from shaper.values.money import DECIMALS
from shaper.values.numbers import NUMBER, Number, to_number
from shaper.values.patterns import pattern


class Scale(NamedTuple):
    """A unit's size among those that measure the same thing. A kilobyte has two: 1000 bytes, or 1024."""

    measures: str
    size: int
    other_size: int


def _scales(measures: str, sizes: dict[str, int]) -> dict[str, Scale]:
    return {unit: Scale(measures, size, size) for units, size in sizes.items() for unit in units.split()}


_POWERS = list(enumerate("KMGTP", 1))
SCALES = {
    **_scales("bytes", {"B byte bytes": 1} | {f"{prefix}iB {prefix}i": 1024**power for power, prefix in _POWERS}),
    **{f"{prefix}B": Scale("bytes", 1000**power, 1024**power) for power, prefix in [*_POWERS, (1, "k")]},
    **_scales(
        "time",
        {"ns": 1, "µs μs us": 10**3, "ms": 10**6, "s sec secs second seconds 초": 10**9}
        | {"min mins minute minutes 분": 60 * 10**9, "h hr hrs hour hours 시간": 3600 * 10**9}
        | {"d day days": 86400 * 10**9, "week weeks": 7 * 86400 * 10**9},
    ),
    **_scales("mass", {"mg": 1, "g": 10**3, "kg": 10**6}),
    **_scales("length", {"mm": 1, "cm": 10, "m": 10**3, "km": 10**6}),
    **_scales("volume", {"ml mL": 1, "l L": 10**3}),
    # "$" and "¥" are each the sign of several currencies, so they equal no code.
    **{unit: Scale(units[:3], 1, 1) for units in ("KRW ₩ ￦ 원", "EUR €", "GBP £", "INR ₹") for unit in units.split()},
}

CURRENCY_SIGN = r"[A-Z]{0,2}\$|[€£¥₩￦₹₽₺₫฿₱]"
_SUFFIXED = pattern(rf"\s*({NUMBER})([ \xa0]?)([^\d\s]\S*)\s*")
_PREFIXED = pattern(rf"\s*(-?)({CURRENCY_SIGN}|[A-Z]{{3}}(?=[ \xa0]|[1-9]))[ \xa0]?({NUMBER})\s*")
_SIGN_AS_UNIT = pattern(rf"[%円元개건명]|{CURRENCY_SIGN}")
# Where these currencies are used a point groups thousands, so €1.200 is as likely 1200 as 1.2.
_POINT_IN_DOUBT = pattern(r"(?=.*(?:[€₫₺]|R\$))\D*[1-9]\d{0,2}\.\d{3}\D*")
# These multiply the number, as in "1.2 million", and mean different things to different sources.
_MULTIPLIER = pattern(r"[kKMGT]|bn|mn|(?i:thousand|lakh|crore|[a-z]+illion|mio|mrd)s?\.?|[십백천만억万億].*|조원?")
# With no space before them these are as often a multiplier, or part of a code: 500m, 3B, 12L.
_UNITS_IN_DOUBT = frozenset({"m", "B", "l", "L"})
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}


def to_quantity(value: Any) -> tuple[Number, str] | None:
    """The exact number in `value` and its unit, if any: "85.00 CAD" is (85.00, "CAD"), and "$5" is (5, "$")."""
    value = narrowed(value) if type(value) is str else value
    if (number := to_number(value)) is not None:
        return number, ""
    if type(value) is not str:
        return None
    if _POINT_IN_DOUBT.fullmatch(value):
        return None
    if match := _PREFIXED.fullmatch(value):
        minus, unit, digits = match.groups()
        is_currency = unit in DECIMALS or not unit.isalpha()
        return (_exact(minus + digits), unit) if is_currency and not (minus and digits[0] in "+-") else None
    if match := _SUFFIXED.fullmatch(value):
        digits, space, unit = match.groups()
        return (_exact(digits), unit) if _is_unit(unit, is_spaced=bool(space)) else None
    return None


def narrowed(text: str) -> str:
    """The text with its full-width digits and signs as ASCII."""
    return text if text.isascii() else text.translate(_NARROW)


def _exact(digits: str) -> Decimal:
    return Decimal(digits.replace(",", ""))


def _is_unit(text: str, *, is_spaced: bool) -> bool:
    if is_spaced:
        return not _MULTIPLIER.fullmatch(text)
    return (text in SCALES and text not in _UNITS_IN_DOUBT) or text in DECIMALS or bool(_SIGN_AS_UNIT.fullmatch(text))


def quantity_text(number: str, unit: str) -> str:
    """A number's text with its unit, on the side where that is written."""
    if not re.fullmatch(CURRENCY_SIGN, unit):
        return f"{number} {unit}".rstrip()
    return f"-{unit}{number[1:]}" if number.startswith("-") else unit + number
