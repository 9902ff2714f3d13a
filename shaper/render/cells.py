"""Values as the text of cells: exact, clipped with a count, and safe to put in a table."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache, reduce
from itertools import accumulate, compress, count, islice, repeat
from operator import iadd
from typing import Any

from msgspec import Struct

from shaper.profile.fields import Column, Nested
from shaper.redaction.forms import SIGNS, has_signs, searcher
from shaper.redaction.redactor import Redactor
from shaper.render.draft import Extent, PassageFinder
from shaper.render.images import IMAGE_SIGN, has_image, without_images
from shaper.values.identifiers import looks_like_id
from shaper.values.inline import (
    ENCODABLE_HIDDEN,
    are_plain_words,
    escape,
    escape_json,
    inline,
    item_texts,
    needs_escape,
    scalar_text,
    scalar_texts,
    separator_for,
)
from shaper.values.plain import SCALARS, distinct, dump_json, plain
from shaper.wording.words import Words

_BETWEEN = "~"  # the cells of a column, while they are searched as one text
_AT_AN_EDGE = rf'(?:^|{_BETWEEN})[\s"]|\s(?:{_BETWEEN}|$)'
_MAY_NEED_QUOTES = rf"\\|{_AT_AN_EDGE}"
# An escape; or perhaps quotes, a mask or an image.
_NEEDS_WORK = rf"[{ENCODABLE_HIDDEN}\\|]|{_AT_AN_EDGE}|{SIGNS}|{IMAGE_SIGN}"
_WORDLESS = SCALARS - {str}
_LISTS = frozenset({list, type(None)})
_MOST_ITEMS_AT_ONCE = 1000
_LONGEST_NAME = 200
_SPACE = rf"[^\S{ENCODABLE_HIDDEN}]"  # that no escape shows
_SPACE_AT_THE_START = re.compile(rf'"*{_SPACE}')
_SEPARATORS = (", ", "; ", "|", "×")
_WORD_END = re.compile(r'[ "]')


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
    shortened: dict[tuple[Column, int], None]  # in their order
    quotes: bool = False  # whether a text that could not be copied as it stands is quoted
    find_passage: PassageFinder | None = None
    with_pipes: list[Column] = []  # the columns that it wrote with a | in a cell

    def escaped(self, column: Column, values: list[Any]) -> list[str]:
        """A column's cells. Most columns need nothing done, which is tested for all their cells at once."""
        if self.find_passage:
            return self._one_by_one(column, values)
        texts, has_text = values, True
        try:
            joined = _BETWEEN.join(values) if type(values[0]) is str else None
        except TypeError:
            joined = None
        if joined is None:  # not every value is text
            kinds = {*map(type, values)}
            if kinds <= _WORDLESS and self.extent.spares_identifiers:
                return scalar_texts(values, kinds)
            if kinds <= SCALARS:
                texts = scalar_texts(values, kinds)
            elif kinds <= _LISTS and not column.max_items and (flat := _flat_lists(values)):
                texts, has_text = flat
            else:
                return self._one_by_one(column, values)
            joined = _BETWEEN.join(texts)

        limit = column.max_chars or self.max_chars
        if self.extent.chars < limit:
            limit = self.extent.chars
        fits = len(joined) <= limit or max(map(len, texts)) <= limit
        # A lone surrogate becomes its escape here, whose backslash is then found.
        searched = joined if joined.isascii() else joined.encode(errors="backslashreplace")
        if fits and not self.redactor.secrets and not (has_text and searcher(_NEEDS_WORK)(searched)):
            return texts
        visible = joined if fits or self.redactor.secrets else _visible(texts, limit)
        if self.redactor.may_mask(visible) or has_image(visible):
            return self._one_by_one(column, values)
        return self._finished(column, values, texts if fits else self._within(limit, column, values, texts))

    def _one_by_one(self, column: Column, values: list[Any]) -> list[str]:
        return self._finished(column, values, [self._cell(column, row, value) for row, value in enumerate(values)])

    def _finished(self, column: Column, values: list[Any], texts: list[str]) -> list[str]:
        """Escapes the cells. A whole text that an escape or a cell's padding would disguise is quoted instead."""
        cells, joined = _escape_all(texts, self.pipes), _BETWEEN.join(texts)
        if "|" in joined:
            self.with_pipes.append(column)
        if not (self.quotes and has_signs(joined, _MAY_NEED_QUOTES)):
            return cells
        cells = list(cells)
        for row in compress(count(), map(_needs_quotes, texts)):
            if type(values[row]) is str and (column, row) not in self.shortened:
                cells[row] = _quoted(texts[row])
        return cells

    def _within(self, limit: int, column: Column, values: list[Any], texts: list[str]) -> list[str]:
        """The cells of values that are known to need no masking, with the long ones shortened."""
        texts = list(texts)
        for row, (value, text) in enumerate(zip(values, texts, strict=True)):
            if len(text) > limit:
                is_text = type(value) is str
                texts[row] = self._clipped(column, row, text, limit) if is_text else self._cell(column, row, value)
        return texts

    def as_json(self, column: Column, values: list[Any]) -> list[str]:
        """A column's cells as JSON values, which keep their type unless they were shortened."""
        cells = []
        for row, value in enumerate(values):
            before, text = len(self.shortened), self._cell(column, row, value)
            whole = plain(value)
            keeps_type = type(whole) is not str and len(self.shortened) == before
            json = dump_json(self._mask_data(column, whole) if keeps_type else text)
            cells.append(escape_json(json if self.redactor.wording(json) == json else dump_json(text)))
        return cells

    def names(self, columns: Sequence[Column]) -> list[str]:
        names = [column.name for column in columns]
        if self.is_automatic and (self.redactor.may_mask("\n".join(names)) or max(map(len, names)) > _LONGEST_NAME):
            names = [self.words.clip(self.redactor.unvetted(name), _LONGEST_NAME) for name in names]
        return names if len(set(names)) == len(names) else distinct(names)

    def escape_names(self, columns: Sequence[Column]) -> list[str]:
        if self.is_automatic:
            return _escape_all(self.names(columns), self.pipes)
        return _vetted_names(self.pipes, *columns)

    def _mask(self, text: str) -> str:
        return self.redactor.unvetted(text) if self.is_automatic else self.redactor.whitelisted(text)

    def _mask_data(self, column: Column, value: Any) -> Any:
        value = without_images(value, self.words)
        if self.is_automatic:
            return self.redactor.data(value)
        return self.redactor.field(value, is_nested=bool(column.inner))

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
        value = value if type(value) is list else without_images(value, self.words)
        if type(value) is dict:
            return self.redactor.wording(inline(self.redactor.data(value)))  # a number may be one of the call's secrets
        return self._mask(value) if type(value) is str else value

    def _clipped(self, column: Column, row: int, text: str, limit: int) -> str:
        if len(text) <= limit or (self.extent.spares_identifiers and _is_identifier(text, column)):
            return text
        self.shortened[column, row] = None
        if not (start := self.find_passage(text, limit) if self.find_passage else 0):
            return self.words.clip(text, limit)
        return self.words("earlier_chars", count=start) + self.words.clip(text[start:], limit)

    def _list(self, column: Column, row: int, items: list[Any], limit: int, unsent: int) -> str:
        """As many whole items as fit, and at least the start of one."""
        start = self._first_item(column, items, limit) if self.find_passage else 0
        some = items[start : start + min(column.max_items or limit, limit // 2 + 1)]
        some = self._mask_data(column, some)
        texts = item_texts(some, set(map(type, some)))
        texts = list(map(self.redactor.wording, texts)) if self.redactor.secrets else texts
        ends = list(accumulate([len(text) + 2 for text in texts]))
        fitting = texts[: bisect_right(ends, limit + 2)] or [
            self._clipped(column, row, text, limit) for text in texts[:1]
        ]
        joined = separator_for(items).join(fitting)
        if start:
            self.shortened[column, row] = None
            joined = f"{self.words('earlier_items', count=start)} {joined}"
        if rest := len(items) - start - len(fitting) + unsent:
            self.shortened[column, row] = None
            return f"{joined} {self.words('more_items', count=rest)}".lstrip()
        return joined

    def _first_item(self, column: Column, items: list[Any], limit: int) -> int:
        """The item from which a list is shown, so that those which match are among them."""
        assert self.find_passage
        texts = item_texts(self._mask_data(column, items), set(map(type, items)))
        ends = list(accumulate(len(text) + 2 for text in texts))
        start = self.find_passage(", ".join(texts), limit) if ends and ends[-1] > limit + 2 else 0
        return start and min(bisect_right(ends, start) + 1, bisect_right(ends, start + limit // 4), len(items) - 1)


def _needs_quotes(text: str) -> bool:
    """Whether it has a backslash or a space at an edge, or reads as such a text in quotes."""
    return "\\" in text or bool(_SPACE_AT_THE_START.match(text) or _SPACE_AT_THE_START.match(text[::-1]))


def _quoted(text: str) -> str:
    return escape_json(dump_json(text))


def in_a_sentence(text: str, *, is_text: bool) -> str:
    """A value among others on one line. A text is quoted where it has one of that line's separators."""
    if is_text and (_needs_quotes(text) or any(map(text.__contains__, _SEPARATORS))):
        return _quoted(text)
    return escape(text).replace("|", "\\|")


def _visible(texts: list[str], limit: int) -> str:
    """What may show of the texts once they are clipped, to the end of a word: half a token has no form."""
    return " ".join([text[: end.end()] if (end := _WORD_END.search(text, limit)) else text for text in texts])


def _escape_all(texts: list[str], pipes: bool) -> list[str]:
    joined = "".join(texts)
    if needs_escape(joined):
        texts = list(map(escape, texts))
    return [text.replace("|", "\\|") for text in texts] if pipes and "|" in joined else texts


@lru_cache(maxsize=1024)
def _vetted_names(pipes: bool, *columns: Column) -> list[str]:
    return _escape_all([column.name for column in columns], pipes)


def _flat_lists(lists: list[Any]) -> tuple[list[str], bool] | None:
    """The text of each list, and whether any item is text. None unless they hold scalars alone, and not too many."""
    if None in lists:
        lists = [each or [] for each in lists]
    if sum(map(len, lists)) > _MOST_ITEMS_AT_ONCE:
        return None
    items: list[Any] = reduce(iadd, lists, [])
    if are_plain_words(items):
        return [*map(", ".join, lists)], True
    if not (kinds := set(map(type, items))) <= SCALARS:
        return None
    texts = item_texts(items, kinds)
    # One iterator deals the texts back to their lists, so many to each.
    groups = [texts] if len(lists) == 1 else map(islice, repeat(iter(texts)), map(len, lists))
    return [*map(", ".join, groups)], str in kinds


def _is_identifier(text: str, column: Column) -> bool:
    """Half an identifier is worth nothing, so these are clipped only when the budget leaves no choice."""
    return (column.identifies and len(text.split(maxsplit=1)) == 1) or looks_like_id(text)
