"""Parsing JSON so that every number keeps its digits."""

import json
from decimal import Decimal
from typing import Any

import msgspec

from shaper.values.garbage import uncollected

_JSON = msgspec.json.Decoder(float_hook=Decimal)


def parse_json(text: str | bytes) -> Any:
    """JSON with exact numbers. Raises ValueError or ArithmeticError."""
    try:
        return uncollected(_JSON.decode, text)
    except (msgspec.DecodeError, UnicodeError):
        # The standard parser is slower, but takes NaN, lone surrogates and raw tabs inside strings.
        return json.loads(text, parse_float=Decimal, parse_int=exact_integer, parse_constant=str, strict=False)


def exact_integer(digits: str) -> int | Decimal:
    return int(digits) if len(digits) < 4000 else Decimal(digits)
