"""CSV and TSV, as spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from shaper.errors import CallStopped
from shaper.values.plain import LazyList, distinct

_SEPARATORS = "\t;,|"
_SAMPLE_ROWS = 30
_TOTAL_ROWS = frozenset({"total", "total:", "totals", "grandtotal", "합계", "총계", "총합계"})


def read_delimited(text: str, wanted: Iterable[str]) -> tuple[LazyList, bool]:
    """The rows by header, and whether a total row followed them, which sums would count twice.

    A header is matched to a `wanted` key whatever its case and spacing.
    """
    spelling = {_folded(key): key for key in wanted}
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    if hint := re.match(r'"?sep=(.)"?[\r\n]+', text):
        separator, text = hint[1], text[hint.end() :]
    else:
        sample = text[:50_000]
        present = [each for each in _SEPARATORS if each in sample] or [","]
        separator = max(present, key=lambda each: _regularity(sample, each)) if len(present) > 1 else present[0]
    try:
        lines = list(_lines(text, separator, strict=True))
    except csv.Error as error:
        if separator != "\t":
            raise _broken(str(error)) from None
        # TSV from a program has no quoting, so a cell may begin with a quote and go on after it.
        lines = [line.rstrip("\r").split("\t") for line in text.split("\n") if line.strip()]
    if not lines:
        raise CallStopped("undecodable", "empty_body")
    start = _header_index(lines[:_SAMPLE_ROWS], spelling)
    header, rows = lines[start], lines[start + 1 :]
    if spelling and not rows and not any(_folded(name) in spelling for name in header):
        raise _broken(f"no header, only {separator.join(header)[:100]!r}")
    has_total_row = len(rows) > 1 and _folded(next(filter(str.strip, rows[-1]))) in _TOTAL_ROWS
    rows = rows[:-1] if has_total_row else rows
    exact = {name.strip() for name in header} & set(spelling.values())
    names = distinct(
        name.strip() if name.strip() in exact else spelling.get(_folded(name), name.strip() or f"col{index}")
        for index, name in enumerate(header)
    )
    for number, row in enumerate(rows, 1):
        if len(row) > len(names) and any(row[len(names) :]):
            raise _broken(f"row {number} has {len(row)} cells under {len(names)} headers")
    return LazyList(len(rows), lambda part: [dict(zip(names, row, strict=False)) for row in rows[part]]), has_total_row


def _broken(cause: str) -> CallStopped:
    return CallStopped("undecodable", "broken", kind="CSV", cause=cause)


def _folded(name: str) -> str:
    return name.replace(" ", "").replace("_", "").strip().casefold()


def _lines(text: str, separator: str, *, strict: bool) -> Iterator[list[str]]:
    first_line = text[:10_000].partition("\n")[0]
    is_spaced = 0 < first_line.count(separator) == first_line.count(f"{separator} ")
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=strict, skipinitialspace=is_spaced)
    return (line for line in reader if any(map(str.strip, line)))


def _regularity(sample: str, separator: str) -> tuple[bool, int, int]:
    """Best where the separator gives several columns, as many in each line."""
    try:
        widths = Counter(map(len, islice(_lines(sample, separator, strict=False), _SAMPLE_ROWS)))
    except csv.Error:
        return False, 0, 0
    width, count = max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))
    return width > 1, count, width


def _header_index(lines: list[list[str]], spelling: dict[str, str]) -> int:
    """Skips the title and notes that stand above the header."""
    best, most = 0, 0
    for index, line in enumerate(lines):
        if most * 2 >= len(spelling):
            break
        if (count := sum(_folded(cell) in spelling for cell in line)) > most:
            best, most = index, count
    if most:
        return best
    width = max(map(len, lines))
    is_title = (len(line) * 2 <= width or (width > 1 and not any(map(str.strip, line[1:]))) for line in lines)
    return next((index for index, title in enumerate(is_title) if not title), 0)
