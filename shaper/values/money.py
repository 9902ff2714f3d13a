"""Amounts sent in a currency's minor unit."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from shaper.values.numbers import EXACT, number_text, to_number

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
