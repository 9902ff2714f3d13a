"""Numbers with a unit or a currency: reading them, converting units, and amounts in a currency's minor unit."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from shaper.values.numbers import EXACT, NUMBER, Number, number_text, to_number
from shaper.values.patterns import pattern

# ISO 4217. ISK, MGA and UGX are absent on purpose: payment APIs and the standard disagree on their
# decimals, so any choice would be wrong by a factor of 100 for someone.
_CODES_BY_DECIMALS = {
    0: "BIF CLP DJF GNF JPY KMF KRW PYG RWF UYI VND VUV XAF XOF XPF",
    2: """AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BMD BND BOB BRL BSD BTN BWP BYN BZD CAD CDF
        CHF CNY COP CRC CUP CVE CZK DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GTQ GYD HKD HNL
        HTG HUF IDR ILS INR IRR JMD KES KGS KHR KPW KYD KZT LAK LBP LKR LRD LSL MAD MDL MKD MMK MNT MOP MRU
        MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD PAB PEN PGK PHP PKR PLN QAR RON RSD RUB SAR SBD SCR
        SDG SEK SGD SHP SLE SOS SRD SSP STN SVC SYP SZL THB TJS TMT TOP TRY TTD TWD TZS UAH USD UYU UZS VES
        WST XCD XCG YER ZAR ZMW ZWG""",
    3: "BHD IQD JOD KWD LYD OMR TND",
    4: "CLF UYW",
}
DECIMALS = {code: decimals for decimals, codes in _CODES_BY_DECIMALS.items() for code in codes.split()}


def format_money(value: Any, currency: Any, decimals: Mapping[str, int] = DECIMALS) -> str | None:
    """8500 and "cad" as "85.00 CAD". None unless `value` is a whole number and the currency is known."""
    number = to_number(value)
    code = currency.strip().upper() if isinstance(currency, str) else ""
    if number is None or code not in decimals:
        return None
    minor = Decimal(number)
    if _is_major(value, minor) or minor.adjusted() > 100:
        return None
    return f"{minor.to_integral_value().scaleb(-decimals[code], EXACT):f} {code}"


def with_currency(value: Any, currency: Any, decimals: Mapping[str, int] = DECIMALS) -> str | None:
    """An amount for comparing and adding, which has its currency even where `format_money` will not convert it.

    Where the currency's minor unit is not known, neither is the amount's scale, and its code says so: "8500 ISK(raw)".
    """
    if converted := format_money(value, currency, decimals):
        return converted
    number = to_number(value)
    if number is None or not isinstance(currency, str) or not (code := "".join(currency.upper().split())):
        return None
    return f"{number_text(number)} {code}{'' if _is_major(value, Decimal(number)) else '(raw)'}"


def _is_major(value: Any, number: Decimal) -> bool:
    """The text "85.00" is not in cents, but a frame's 8500.0 is."""
    return (type(value) not in (float, int) and "." in str(value)) or number != number.to_integral_value()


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
