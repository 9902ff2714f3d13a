"""Finding the credentials in a Markdown table: under a header that names one, or beside a label that does."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from shaper.redaction.assignments import is_a_value
from shaper.redaction.credentials import Secrecy, is_secret, secrecy_of
from shaper.redaction.forms import Span
from shaper.values.patterns import pattern

_TABLE = pattern(r"(?m)(?:^[^\n|]*+\|[^\n]*+\n?)++")
_ROW = pattern(r"[^\n]++")
_CELL = pattern(r"(?m)(?:^[ \t]*+\||\||^)(?![ \t]*+\r?$)((?:[^|\\\r\n]|\\.)*+)")  # a row's outer pipes are optional
_RULE = pattern(r":?-+:?")
_VERSION_OR_DATE = pattern(r"[v^~]?\d{1,4}(?:[-./]\d{1,4}){1,3}(?:[-+T]\S*)?")
_MARKUP = " \t`"
_MOST_WORDS_OF_A_NAME = 3


class _Cell(NamedTuple):
    text: str
    span: Span
    follows_a_pipe: bool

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
            yield from (cell.span for cell, header in zip(row, by_column, strict=False) if _is_under(cell, header))
            # With no pipe before it, a pair is more likely a shell's: `echo $token | base64`.
            is_a_pair = len(row) == 2 and row[0].follows_a_pipe
            if is_a_pair and row[0].secrecy and _looks_like_a_credential(row[1].text):
                yield row[1].span


def _is_under(cell: _Cell, header: Secrecy) -> bool:
    """A column of passwords may hold any word. One headed "Secret" or "Token" often holds only their names."""
    if header is Secrecy.PASSWORD:
        return is_a_value(cell.text) and is_secret(cell.text, header)
    return bool(header) and _looks_like_a_credential(cell.text)


def _looks_like_a_credential(text: str) -> bool:
    """Beside a label, a cell is as often a type, a result, a link or a version as it is the value."""
    return is_a_value(text) and is_secret(text, Secrecy.DOUBTFUL) and not _VERSION_OR_DATE.fullmatch(text)


def _cells(text: str, row: Span) -> list[_Cell]:
    cells = []
    for match in _CELL.finditer(text, *row):
        start, inner = match.end() - len(match[1].lstrip(_MARKUP)), match[1].strip(_MARKUP)
        cells.append(_Cell(inner, (start, start + len(inner)), match.start(1) > match.start()))
    return cells
