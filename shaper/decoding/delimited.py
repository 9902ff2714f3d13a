"""CSV and TSV, split into lines of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from shaper.errors import CallStopped, Phrase
from shaper.values.garbage import uncollected
from shaper.values.patterns import pattern

Line = list[str]

SAMPLE_LINES = 30
_SAMPLE_CHARS = 50_000
_SEPARATORS = "\t;,|"
_FENCED = pattern(r"\s*+```[\w-]*+\r?\n(.*)\n```\s*+", re.DOTALL)
_SEPARATOR_HINT = pattern(r'"?sep=(.)"?[\r\n]+')
_QUOTED = pattern(r'"((?:[^"]++|"")*+)"')


def split_lines(text: str) -> tuple[list[Line], str]:
    """The lines that are not blank, and the separator of their cells."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    text = fenced[1] if (fenced := _FENCED.fullmatch(text)) else text
    if hint := _SEPARATOR_HINT.match(text):
        separator, text = hint[1], text[hint.end() :]
    else:
        sample = text[:_SAMPLE_CHARS]
        present = [each for each in _SEPARATORS if each in sample] or [","]
        separator = max(present, key=lambda each: _regularity(sample, each)) if len(present) > 1 else present[0]
    try:
        lines: list[Line] = uncollected(list, _lines(text, separator, strict=True))
    except csv.Error as error:
        if separator != "\t":
            raise broken_csv(Phrase("csv_syntax", fault=error)) from None
        return _line_by_line(text), separator
    has_stray_quote = separator == "\t" and '"' in text and _has_merged_rows(lines)
    return _line_by_line(text) if has_stray_quote else lines, separator


def broken_csv(cause: Phrase) -> CallStopped:
    return CallStopped("undecodable", "broken", kind="CSV", cause=cause)


def _lines(text: str, separator: str, *, strict: bool) -> Iterator[Line]:
    first_line = text[:_SAMPLE_CHARS].partition("\n")[0]
    is_spaced = 0 < first_line.count(separator) == first_line.count(f"{separator} ")
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=strict, skipinitialspace=is_spaced)
    return (line for line in reader if any(map(str.strip, line)))


def _regularity(sample: str, separator: str) -> tuple[bool, int, bool, int]:
    """Best where the separator gives several columns, as many in each line. A comma may also be a decimal mark."""
    try:
        widths = Counter(map(len, islice(_lines(sample, separator, strict=False), SAMPLE_LINES)))
    except csv.Error:
        return False, 0, False, 0
    width, count = max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))
    return width > 1, count, separator == "\t", width


def _has_merged_rows(lines: list[Line]) -> bool:
    """Whether a quote was closed only in a later row: what it spans would be whole rows without it."""
    tabs = Counter(map(len, lines[:SAMPLE_LINES])).most_common(1)[0][0] - 1 if lines else 0
    spanning = (text for line in lines if "\n" in (text := "\t".join(line)))
    return any(all(part.count("\t") >= tabs for part in text.split("\n") if part.strip()) for text in spanning)


def _line_by_line(text: str) -> list[Line]:
    """TSV from a program has no quoting, so a quote is a character unless it encloses its whole cell."""
    lines = (line.rstrip("\r\n").split("\t") for line in io.StringIO(text, newline="") if line.strip())
    return [[_unquoted(cell) for cell in line] for line in lines]


def _unquoted(cell: str) -> str:
    return quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(cell)) else cell
