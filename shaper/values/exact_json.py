"""Parsing JSON so that every number keeps its digits."""

import gc
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


def uncollected(build: Callable[..., T], *arguments: object) -> T:
    """Calls what makes many objects and no cycles, as a parser does, with the collector paused."""
    if not gc.isenabled():
        return build(*arguments)
    gc.disable()
    try:
        return build(*arguments)
    finally:
        gc.enable()


@contextmanager
def kept_for_good() -> Iterator[None]:
    """For a command that keeps what it makes until it exits. Searching all that would take a fifth of its time."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()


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
