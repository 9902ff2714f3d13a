"""Values as the text of cells: exact, clipped with a count, and safe to put in a table."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from msgspec import Struct

from shaper.profile.columns import Column, Nested
from shaper.redaction.redactor import Redactor
from shaper.render.draft import Extent
from shaper.values.escape import escape, escape_json, needs_escape
from shaper.values.inline import inline, item_text, scalar_text, separator_for
from shaper.values.plain import distinct, dump_json, plain
from shaper.wording.words import Words

# Characters that need no escape and cannot be part of a credential in a URL.
_HARMLESS = bytes(code for code in range(32, 127) if chr(code) not in "\\|=@")
_NUMBERS = frozenset({int, float, Decimal, bool, type(None)})
_SCALARS = _NUMBERS | {str}
_INTEGERS = frozenset({int})
_LISTS = frozenset({list, type(None)})
_LINK = re.compile(r"(?:[a-z][a-z0-9+.-]{1,20}://|arn:|urn:)\S+")
_CODE = re.compile(r"(?=\D*\d)(?=[^A-Za-z]*[A-Za-z])[!-~]{1,512}")


# The costly half of each cell's work, by column and row, kept for the next attempt to fit the budget.
MaskedCells = dict[tuple[Column, int], Any]


class Cells(Struct, frozen=True):
    """Writes the columns of one table, and lists in `shortened` each cell that it had to shorten."""

    words: Words
    redactor: Redactor
    extent: Extent
    max_chars: int
    pipes: bool  # whether a | would split a column
    is_automatic: bool
    masked: MaskedCells
    shortened: list[tuple[Column, int]]

    def escaped(self, column: Column, values: list[Any]) -> list[str]:
        """A column's cells. Most columns need nothing done, which is tested for all their cells at once."""
        texts = values
        try:
            joined = " ".join(texts) if type(texts[0]) is str else None
        except TypeError:
            joined = None
        if joined is None:
            kinds = set(map(type, values))
            if kinds <= _NUMBERS and self.extent.spares_identifiers:
                return _number_texts(values, kinds)
            if not (kinds <= _SCALARS or (kinds <= _LISTS and not column.max_items and _are_short_and_flat(values))):
                return self._escape_all(self.texts(column, values))
            texts = [value if type(value) is str else inline(value) for value in values]
            joined = " ".join(texts)
        limit = column.max_chars or self.max_chars
        if self.extent.chars < limit:
            limit = self.extent.chars
        if (len(joined) <= limit or max(map(len, texts)) <= limit) and not self.redactor.secrets:
            unusual = joined.encode("utf-8", "surrogatepass").translate(None, _HARMLESS)
            if not unusual and not self.is_automatic:
                return texts
            if self._mask(joined) == joined:
                return self._escape_all(texts) if unusual else texts
        return self._escape_all(self.texts(column, values))

    def as_json(self, column: Column, values: list[Any]) -> list[str]:
        """A column's cells as JSON values, which keep their type unless they were shortened."""
        cells = []
        for row, value in enumerate(values):
            before, text = len(self.shortened), self._cell(column, row, value)
            whole = plain(value)
            keeps_type = type(whole) is not str and len(self.shortened) == before
            json = dump_json(self.redactor.data(whole) if keeps_type else text)
            cells.append(escape_json(json if self.redactor.wording(json) == json else dump_json(text)))
        return cells

    def texts(self, column: Column, values: list[Any]) -> list[str]:
        return [self._cell(column, row, value) for row, value in enumerate(values)]

    def names(self, columns: Sequence[Column]) -> list[str]:
        names = [column.name for column in columns]
        if self.is_automatic:
            names = distinct(self.words.clip(self.redactor.unvetted(name), 200) for name in names)
        return names

    def escape_names(self, columns: Sequence[Column]) -> list[str]:
        return self._escape_all(self.names(columns))

    def _escape_all(self, texts: list[str]) -> list[str]:
        joined = "".join(texts)
        if needs_escape(joined):
            texts = list(map(escape, texts))
        return [text.replace("|", "\\|") for text in texts] if self.pipes and "|" in joined else texts

    def _mask(self, text: str) -> str:
        return self.redactor.unvetted(text) if self.is_automatic else self.redactor.whitelisted(text)

    def _cell(self, column: Column, row: int, value: Any) -> str:
        limit = min(column.max_chars or self.max_chars, self.extent.chars)
        if (column, row) not in self.masked:
            self.masked[column, row] = self._whole(value)
        whole = self.masked[column, row]
        if type(whole) is list:
            return self._list(column, row, whole, limit, value.unsent if type(value) is Nested else 0)
        if type(whole) is not str and self.extent.spares_identifiers:
            return scalar_text(whole)
        return self._clipped(column, row, scalar_text(whole), limit)

    def _whole(self, value: Any) -> Any:
        """A list, a number, or the masked text of anything else."""
        value = plain(value)
        if type(value) is dict:
            value = inline(self.redactor.data(value))
        return self._mask(value) if type(value) is str else value

    def _clipped(self, column: Column, row: int, text: str, limit: int) -> str:
        if len(text) <= limit or (self.extent.spares_identifiers and _is_identifier(text, column)):
            return text
        self.shortened.append((column, row))
        return self.words.clip(text, limit)

    def _list(self, column: Column, row: int, items: list[Any], limit: int, unsent: int) -> str:
        """As many whole items as fit, and at least the start of one."""
        texts: list[str] = []
        room = limit + 2
        for item in items[: column.max_items]:
            text = self._mask(item_text(item if type(item) is str else self.redactor.data(item)))
            room -= len(text) + 2
            if room < 0 and texts:
                break
            texts.append(self._clipped(column, row, text, limit))
        joined = separator_for(items).join(texts)
        if rest := len(items) - len(texts) + unsent:
            self.shortened.append((column, row))
            return f"{joined} {self.words('more_items', count=rest)}".lstrip()
        return joined


def _are_short_and_flat(lists: list[Any]) -> bool:
    items = list(islice(chain.from_iterable(filter(None, lists)), 50 * len(lists)))
    return len(items) < 50 * len(lists) and _SCALARS.issuperset(map(type, items))


def _number_texts(values: list[Any], kinds: set[type]) -> list[str]:
    if kinds == _INTEGERS:
        try:
            return list(map(repr, values))
        except ValueError:  # past Python's limit on digits
            pass
    return list(map(scalar_text, values))


def _is_identifier(text: str, column: Column) -> bool:
    """Half an identifier is worth nothing, so these are clipped only when the budget leaves no choice."""
    if column.identifies and len(text.split(maxsplit=1)) == 1:
        return True
    return bool(_LINK.fullmatch(text) or (len(text) <= 512 and _CODE.fullmatch(text)))
