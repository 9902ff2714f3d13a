"""Finding the credentials in a Markdown table: under a header that names one, or beside a label that does."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from shaper.redaction.assignments import is_a_value
from shaper.redaction.credentials import Secrecy, secrecy_of
from shaper.redaction.forms import Span
from shaper.values.patterns import pattern

_TABLE = pattern(r"(?m)(?:^[ \t]*+\|[^\n]*+\n?)++")
_ROW = pattern(r"[^\n]++")
_CELL = pattern(r"\|((?:[^|\\\r\n]|\\.)*+)(?=\|)")
_RULE = pattern(r":?-+:?")
_MARKUP = " \t`"
_MOST_WORDS_OF_A_NAME = 3


class _Cell(NamedTuple):
    text: str
    span: Span

    @property
    def secrecy(self) -> Secrecy:
        """That of the values which this cell names. A sentence that ends in "password" names none."""
        is_a_name = len(self.text.split()) <= _MOST_WORDS_OF_A_NAME
        return secrecy_of(self.text.strip("*")) if is_a_name else Secrecy.NONE


def tabled_credentials(text: str) -> Iterator[Span]:
    for table in _TABLE.finditer(text) if "|" in text else ():
        rows = [_cells(text, row.span()) for row in _ROW.finditer(text, *table.span())]
        by_column: list[Secrecy] = []
        for row, following in pairwise([*rows, []]):
            if following and all(_RULE.fullmatch(cell.text) for cell in following):
                by_column = [cell.secrecy for cell in row]
                continue
            named = list(zip(row, by_column, strict=False))
            named += [(row[1], row[0].secrecy)] if len(row) == 2 else []
            yield from (cell.span for cell, secrecy in named if secrecy and is_a_value(cell.text, secrecy))


def _cells(text: str, row: Span) -> list[_Cell]:
    cells = []
    for match in _CELL.finditer(text, *row):
        start, inner = match.end() - len(match[1].lstrip(_MARKUP)), match[1].strip(_MARKUP)
        cells.append(_Cell(inner, (start, start + len(inner))))
    return cells
