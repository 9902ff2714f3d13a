"""The numbers of a CSV with semicolons, which is how a spreadsheet saves where the comma is the decimal mark."""

import re
from collections.abc import Iterable
from typing import Any

from shaper.values.patterns import pattern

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
