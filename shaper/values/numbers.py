"""What a number is: exact numbers, and the numbers and flags that sources send as text."""

import re
from collections.abc import Iterable
from decimal import Context, Decimal
from functools import reduce
from typing import Any

from shaper.values.patterns import pattern

Number = int | Decimal

# Wide enough that sums of real data are exact; the default of 28 digits rounds long ids and amounts.
EXACT = Context(prec=2000, traps=[])

# Commas count only in groups of three: "1,5" is a decimal in some places and a list in others.
NUMBER = r"[-+]?(?:(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3})?"
_BARE_NUMBER = re.compile(rf"\s*({NUMBER})\s*", re.ASCII)
# As JSON would write it, so that the number and its text stand for each other.
PLAIN_NUMBER = r"-?(?:0|[1-9][0-9]{0,100})(?:\.[0-9]+)?"
_PLAIN_NUMBER = pattern(PLAIN_NUMBER)
_NUMERIC_CODE = pattern(r"\s*(?:[-+]?0[0-9]|[0-9]+[eE][0-9]+\s*$)")
_IN_ANY_STYLE = pattern(r"[-+(]?[$€£¥₩]?-?(?:\d[\d.,' \xa0\u202f]{0,40}|\.\d{1,40})(?:[eE][-+]?\d+)?[%)]?")
_FLAGS = {"true": True, "yes": True, "y": True, "1": True, "false": False, "no": False, "n": False, "0": False}


def number_text(number: int | float | Decimal) -> str:
    if isinstance(number, float):
        text = repr(number)
        return str(Decimal(text)) if text[-1] in "nf" else text
    if isinstance(number, int):
        return str(number if number.bit_length() < 2000 else Decimal(number))  # str(int) has a limit
    text = str(number)
    return format(number, "f") if "E" in text and abs(number.adjusted()) < 30 else text


def to_number(value: Any) -> Number | None:
    """The exact number that `value` is or spells, or None."""
    if type(value) is int:
        return value
    kind = type(value)
    if kind is str:
        match = _BARE_NUMBER.fullmatch(value)
        return Decimal(match[1].replace(",", "")) if match else None
    if kind is float or kind is Decimal:
        number = Decimal(str(value))
        return number if number.is_finite() else None
    return None


def is_plain_number(text: str) -> bool:
    """Whether the text is digits with at most a minus and a point: "-12.50", but not "007" or "1,200"."""
    return _PLAIN_NUMBER.fullmatch(text) is not None


def is_numeric_code(text: str) -> bool:
    """Whether reading it as a number would lose something: the zeros of "007", or "12e3", which is often a hash."""
    return _NUMERIC_CODE.match(text) is not None


def looks_like_number(text: str) -> bool:
    """Whether a person would take it for a number, though which one may be in doubt: "9,50", "(1 200)", "5%"."""
    return _IN_ANY_STYLE.fullmatch(text) is not None


def to_count(value: Any) -> int | None:
    """`value` as a whole number of things, or None."""
    number = value if type(value) is int else to_number(value)
    return int(number) if number is not None and 0 <= number < 10**18 and number == int(number) else None


def to_flag(value: Any) -> bool | None:
    if type(value) is bool:
        return value
    if type(value) is int:
        return {0: False, 1: True}.get(value)
    return _FLAGS.get(value.strip().lower()) if type(value) is str else None


def exact_sum(numbers: Iterable[Number]) -> Decimal:
    return reduce(EXACT.add, numbers, Decimal(0))


def is_blank(value: Any) -> bool:
    """Whether there is no value here. Zero and false are values."""
    return value is None or (type(value) in (str, list, dict) and not value)


_CELL = pattern(r"([-+]?\W?(?:[A-Z]{3} )? ?-?)(\d(?:[\d.,'’ \xa0\u202f]*\d)?)(\s?[^\d\s.,]*)")
_ADDRESS = pattern(r"[12]\d\d(?:\.[012]\d\d){3}")
_GROUPS = "'’ \xa0\u202f"
_BY_MARK = {
    ",": pattern(rf"(?:[1-9]\d{{0,2}}(?:[.{_GROUPS}]\d{{3}})+|\d+)(?:,\d+)?"),
    ".": pattern(rf"(?:[1-9]\d{{0,2}}(?:[,{_GROUPS}]\d{{3}})+|\d+)(?:\.\d+)?"),
}


def with_decimal_points(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The rows with each number spelt with a point and no groups: "1.200,50 €" as "1200.50 €".

    `1,250` alone may be 1.25 or 1250. The other numbers in its column decide, or else the file's decimal commas.
    Where they do not tell, it becomes `1,250?`, which is no number and so is never added or compared.
    """
    marks = {name: _marks(row.get(name) for row in rows) for name in {name for row in rows for name in row}}
    in_file = {","} if set().union(*marks.values()) == {","} else set()  # a point may be a version's
    return [{name: _respelt(cell, marks[name] or in_file) for name, cell in row.items()} for row in rows]


def _marks(cells: Iterable[Any]) -> set[str]:
    """The decimal marks of those cells that can be read in one way only."""
    matches = filter(None, (_CELL.fullmatch(cell) for cell in cells if type(cell) is str))
    return {marks[0] for match in matches if len(marks := _possible_marks(match[2])) == 1}


def _possible_marks(number: str) -> list[str]:
    return [mark for mark, form in _BY_MARK.items() if form.fullmatch(number) and not _ADDRESS.fullmatch(number)]


def _respelt(cell: Any, known: set[str]) -> Any:
    match = _CELL.fullmatch(cell) if type(cell) is str else None
    if not match or match[2].isdigit() or not (marks := _possible_marks(match[2])):
        return cell
    spellings = {_spelt(match[2], mark) for mark in (marks if len(marks) == 1 or len(known) != 1 else known)}
    return f"{match[1]}{spellings.pop() if len(spellings) == 1 else match[2] + '?'}{match[3]}"


def _spelt(number: str, mark: str) -> str:
    return ".".join(re.sub(r"\D", "", part) for part in number.split(mark))
