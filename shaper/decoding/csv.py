"""CSV and TSV: the rows, told from what spreadsheets put around them.

A line is taken out of the rows only on evidence from the columns under or above it.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice, pairwise, zip_longest
from typing import Literal, NamedTuple

from shaper.decoding.body import Document
from shaper.decoding.embedded import SurroundingText
from shaper.errors import CallStopped, Phrase
from shaper.paths.trails import Tree
from shaper.profile.plan import Plan
from shaper.values.dates import looks_like_date
from shaper.values.exact_json import uncollected
from shaper.values.numbers import exact_sum, looks_like_number
from shaper.values.patterns import pattern
from shaper.values.plain import LazyList, distinct

Line = list[str]

_SAMPLE_LINES = 30
_SAMPLE_CHARS = 50_000
SEPARATORS = "\t;,|"
_FENCED = pattern(r"\s*+```[\w-]*+\r?\n(.*)\n```\s*+", re.DOTALL)
_SEPARATOR_HINT = pattern(r'"?sep=(.)"?[\r\n]+')
_QUOTED = pattern(r'"((?:[^"]++|"")*+)"')

_CellKind = Literal["blank", "number", "date", "text"]

_MOST_TITLES = 20
_YEAR = pattern(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])?")
_BRACKETED = pattern(r"\[.{1,20}\]|\(.{1,20}\)|[-–—]+")
_UNIT = pattern(r"[^\d\s#][^\s]{0,11}(?: \S{1,8})?")
_NO_VALUE = pattern(r"n/?a|nan|null|none|[-–—?]+", re.IGNORECASE)
_SUBTOTAL = pattern(r"[Ss]ub[- ]?[Tt]otal|SUBTOTAL|소 ?계|小計")
_SUBTOTAL_SIGNS = ("ubtotal", "ubTotal", "ub-", "ub t", "ub T", "SUBTOTAL", "소계", "소 계", "小計")  # quicker to find
# A mark or a label before it, a sentence's end, or the words that close a Korean form.
_REMARK = pattern(r"^(?:\W|[^:\n]{1,20}: |이 ?하 ?여 ?백)|(?:\w{4}|다)[.!]$")
_WORD_BY_A_FIGURE = pattern(r"\d \w|\w \d")  # "30 rows", "Page 1"
_TOTAL = pattern(r"(?:(?:grand)?totals?|sum(?:me)?|gesamt|합계|총계|총합계?|계|合計|合计):?")


class TrueRows(NamedTuple):
    """A table's rows, without the lines among them that are none."""

    rows: list[Line]
    units: Line  # from a row of them under the header
    subtotals: int  # which a sum would count twice
    has_total: bool


def csv_document(text: str, plan: Plan, _wanted: Tree) -> Document:
    """A CSV's rows. Its title and the units of other columns are outside a whitelist, as any other value is."""
    spelling, words = spellings_in(plan), plan.words
    lines, separator = split_lines(text)
    titles, header, lines = _headed(lines, separator, spelling)
    end = _before_footers(lines)
    lines, footers = lines[:end], [line[0].strip() for line in lines[end:]]
    names = _names(header or [""] * len(lines[0]), lines, spelling)
    rows, unit_cells, subtotals, has_total = set_apart(header, lines, text)
    pairs = zip(names, map(str.strip, unit_cells), strict=False)
    units = [f"{name}: {unit}" for name, unit in pairs if unit and (folded(name) in spelling or not plan.columns)]
    notes = [] if header else [words("no_header")]
    notes += [words("units_row", units=words.listing(units, len(units)))] if units else []
    notes += [words("subtotal_rows", count=subtotals)] if subtotals else []
    notes += [words("total_row")] if has_total else []
    notes += [words("footer_lines", count=len(footers))] if footers and plan.columns else []
    has_words = bool(titles or footers) and not plan.columns
    around = SurroundingText("\n".join(titles), "\n".join(footers)) if has_words else None
    data = LazyList(len(rows), lambda part: [dict(zip(names, row, strict=False)) for row in rows[part]])
    return Document(data, "csv", text, tuple(notes), around=around, separator=separator)


def set_apart(header: Line | None, lines: list[Line], text: str) -> TrueRows:
    """`text` holds the lines, and is quicker to search than they are."""
    if header and len(header) > 1 and header in lines:  # as on each printed page, or where files were joined
        lines = [line for line in lines if line != header]
    units = lines[0] if header and _opens_with_units(lines[:_SAMPLE_LINES]) else []
    lines = lines[bool(units) :]
    rows = _without_subtotals(lines) if any(map(text.__contains__, _SUBTOTAL_SIGNS)) else lines
    has_total = _ends_with_a_total(rows)
    return TrueRows(rows[: len(rows) - has_total], units, len(lines) - len(rows), has_total)


def spellings_in(plan: Plan) -> dict[str, str]:
    """The keys that a whitelist reads of a row, by their folded form, so that case and spacing do not matter."""
    trails = (trail for column in plan.columns + plan.extra_columns for trail in column.reads)
    return {folded(key): key for trail in trails for key in trail[:1] if type(key) is str}


def _headed(lines: list[Line], separator: str, spelling: dict[str, str]) -> tuple[list[str], Line | None, list[Line]]:
    """The titles, the header if there is one, and the lines under it."""
    if not lines:
        raise CallStopped("undecodable", "empty_body")
    top = lines[: _MOST_TITLES + _SAMPLE_LINES]
    named = _line_that_names(top, spelling)
    start = _after_titles(top) if named is None else named
    titles = [" ".join(filter(None, map(str.strip, line))) for line in lines[:start]]
    header, rows = lines[start], lines[start + 1 :]
    if len(header) == 1:  # so the separators in the lines below are the values' own
        rows = [[separator.join(row)] for row in rows]
    if not rows and named is None and (spelling or _reads_as_a_message(header)):
        raise _broken_csv(Phrase("no_header_only", text=separator.join(header)[:100]))
    if named is None and _is_a_row(header, rows[:_SAMPLE_LINES]):
        return titles, None, [header, *rows]
    return titles, header, rows


def split_lines(text: str) -> tuple[list[Line], str]:
    """The lines that are not blank, and the separator of their cells."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    text = fenced[1] if (fenced := _FENCED.fullmatch(text)) else text
    if hint := _SEPARATOR_HINT.match(text):
        separator, text = hint[1], text[hint.end() :]
    else:
        sample = text[:_SAMPLE_CHARS]
        present = [each for each in SEPARATORS if each in sample] or [","]
        separator = max(present, key=lambda each: _regularity(sample, each)) if len(present) > 1 else present[0]
    try:
        lines: list[Line] = uncollected(list, _lines(text, separator, strict=True))
    except csv.Error as error:
        if separator != "\t":
            raise _broken_csv(Phrase("csv_syntax", fault=error)) from None
        return _line_by_line(text), separator
    has_stray_quote = separator == "\t" and '"' in text and _has_merged_rows(lines)
    return _line_by_line(text) if has_stray_quote else lines, separator


def _broken_csv(cause: Phrase) -> CallStopped:
    return CallStopped("undecodable", "broken", kind="CSV", cause=cause)


def _lines(text: str, separator: str, *, strict: bool) -> Iterator[Line]:
    first_line = text[:_SAMPLE_CHARS].partition("\n")[0]
    is_spaced = 0 < first_line.count(separator) == first_line.count(f"{separator} ")
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=strict, skipinitialspace=is_spaced)
    return (line for line in reader if any(map(str.strip, line)))


def _regularity(sample: str, separator: str) -> tuple[bool, int, bool, int]:
    """Best where the separator gives several columns, as many in each line. A comma may also be a decimal mark."""
    try:
        widths = Counter(map(len, islice(_lines(sample, separator, strict=False), _SAMPLE_LINES)))
    except csv.Error:
        return False, 0, False, 0
    width, count = max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))
    return width > 1, count, separator == "\t", width


def _has_merged_rows(lines: list[Line]) -> bool:
    """Whether a quote was closed only in a later row: what it spans would be whole rows without it."""
    tabs = Counter(map(len, lines[:_SAMPLE_LINES])).most_common(1)[0][0] - 1 if lines else 0
    spanning = (text for line in lines if "\n" in (text := "\t".join(line)))
    return any(all(part.count("\t") >= tabs for part in text.split("\n") if part.strip()) for text in spanning)


def _line_by_line(text: str) -> list[Line]:
    """TSV from a program has no quoting, so a quote is a character unless it encloses its whole cell."""
    lines = (line.rstrip("\r\n").split("\t") for line in io.StringIO(text, newline="") if line.strip())
    return [[_unquoted(cell) for cell in line] for line in lines]


def _unquoted(cell: str) -> str:
    return quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(cell)) else cell


def folded(name: str) -> str:
    return "".join(name.split()).replace("_", "").casefold()


def _reads_as_a_message(line: Line) -> bool:
    """A line with no rows under it is evidence of an empty table only if it is plainly a header."""
    return len(line) == 1 or any(": " in cell or len(cell.split()) > 3 for cell in line)


def _line_that_names(lines: list[Line], spelling: dict[str, str]) -> int | None:
    """The first line with over half of the wanted keys, or else with the most, if any has one."""
    best, most = None, 0
    for index, line in enumerate(lines if spelling else ()):
        if (count := sum(folded(cell) in spelling for cell in line)) > most:
            best, most = index, count
        if most * 2 > len(spelling):
            break
    return best


def _after_titles(lines: list[Line]) -> int:
    """The index of the header: the first line that fills most columns, if what stands above it is only titles."""
    width = Counter(len(line) for line in reversed(lines)).most_common(1)[0][0]
    width = min(width, max(map(_reach, lines)))
    start = next((index for index, line in enumerate(lines) if _filled(line) > max(width // 2, 1)), 0)
    if not 0 < start <= _MOST_TITLES:
        return 0
    header, rows, above = lines[start], lines[start + 1 :], lines[start - 1]
    if heads_its_columns(header, rows):
        return start
    if rows and _is_a_row(header, rows):  # so the line above is a header with blank names, or one column's name
        return start if len(above) == 1 < len(above[0].split()) and width > 2 else _header_among(lines[:start])
    is_short = len(above) < width and not header[1].startswith(" ")
    return start if is_short or width > 2 * _filled(above) or len(above[0].split()) > 2 else 0


def _before_footers(rows: list[Line]) -> int:
    """Where the rows end: at the first remark among the last lines that have one cell, under rows that have more."""
    start = len(rows)
    while start and len(rows) - start < _MOST_TITLES and _reach(rows[start - 1]) == 1:
        start -= 1
    above = rows[max(start - _SAMPLE_LINES, 0) : start]
    if not above or any(_reach(row) == 1 for row in above):
        return len(rows)
    return next((index for index in range(start, len(rows)) if is_a_remark(rows[index][0], above)), len(rows))


def is_a_remark(line: str, rows: list[Line]) -> bool:
    """Whether a line with one cell is plainly unlike the first column of the rows above it. In doubt it is a row."""
    line, column = line.strip(), [row[0].strip() for row in rows[-_SAMPLE_LINES:]]
    if _kind(line) != "text" or _TOTAL.fullmatch(folded(line)):
        return False
    if any(sign.search(line) and not any(map(sign.search, column)) for sign in (_REMARK, _WORD_BY_A_FIGURE)):
        return True
    is_under_codes = all(any(map(str.isdigit, cell)) and " " not in cell for cell in column)
    is_a_code = any(map(str.isdigit, line)) and " " not in line
    return (is_under_codes and not is_a_code) or len(line.split()) > max(len(cell.split()) for cell in column) + 1


def _header_among(lines: list[Line]) -> int:
    """Of the lines above the first full row, the first with the most names."""
    return max(range(len(lines)), key=lambda index: _filled(lines[index]))


def _filled(line: Line) -> int:
    return sum(bool(cell.strip()) for cell in line)


def _reach(line: Line) -> int:
    """How many cells the line has without the blank ones at its end."""
    return next((count for count in range(len(line), 0, -1) if line[count - 1].strip()), 0)


def _kind(cell: str) -> _CellKind:
    cell = cell.strip()
    if not cell:
        return "blank"
    return "date" if looks_like_date(cell) else "number" if looks_like_number(cell) else "text"


def _column_kinds(rows: list[Line]) -> list[_CellKind]:
    """What most of each column's values are."""
    columns = ([kind for kind in map(_kind, cells) if kind != "blank"] for cells in zip_longest(*rows, fillvalue=""))
    return [Counter(kinds).most_common(1)[0][0] if kinds else "blank" for kinds in columns]


def _over_figures(line: Line, rows: list[Line]) -> list[tuple[str, _CellKind]]:
    """The line's cells that stand over a column of numbers or dates, each with that column's kind."""
    return [(cell, kind) for cell, kind in zip(line, _column_kinds(rows), strict=False) if kind in ("number", "date")]


def heads_its_columns(line: Line, rows: list[Line]) -> bool:
    """Whether the line has names over figures, or numbers that count columns off, as years and months do."""
    cells = _over_figures(line, rows)
    if any(_kind(cell) not in (kind, "blank") and not _NO_VALUE.fullmatch(cell) for cell, kind in cells):
        return True
    numbers = [cell.strip() for cell, kind in cells if kind == "number" and cell.strip().isdecimal()]
    below = [cell for row in rows for cell in row]
    are_years = bool(numbers) and all(map(_YEAR.fullmatch, numbers)) and not any(map(_YEAR.fullmatch, below))
    return are_years or (len(numbers) > 2 and all(int(one) + 1 == int(other) for one, other in pairwise(numbers)))


def _is_a_row(line: Line, rows: list[Line]) -> bool:
    """Whether the line has figures just where the rows under it have them."""
    has_figures = any(_kind(cell) == kind for cell, kind in _over_figures(line, rows))
    return has_figures and bool(line[0].strip()) and not heads_its_columns(line, rows)


def _names(header: Line, rows: list[Line], spelling: dict[str, str]) -> list[str]:
    """A name for each column, but for those at the end that have neither a name nor a value."""
    width = _reach(header)
    for number, row in enumerate(rows, 1):
        if len(row) > width and (width := max(width, _reach(row))) > len(header):
            raise _broken_csv(Phrase("row_too_wide", row=number, cells=width, headers=len(header)))
    return header_names(header[:width], spelling)


def header_names(header: Line, spelling: dict[str, str]) -> list[str]:
    """A distinct name for each cell of a header, spelt as the profile spells it."""
    names = [name.strip() for name in header]
    exact = set(names) & set(spelling.values())
    return distinct(
        name if name in exact else spelling.get(folded(name), name or f"col{index}") for index, name in enumerate(names)
    )


def _opens_with_units(rows: list[Line]) -> bool:
    """Whether the first row has a unit over some figures, and no figure or other value."""
    if len(rows) < 2 or any(cell[:1].isdigit() for cell in rows[0]):
        return False
    first = [cell.strip() for cell in rows[0]]
    below = (cell for row in rows[1:] for top, cell in zip(first, row, strict=False) if top.isalpha())
    if any(_kind(cell) == "text" and not _NO_VALUE.fullmatch(cell) for cell in below):
        return False  # its column holds words too
    cells = [(cell, kind) for cell, kind in zip(first, _column_kinds(rows[1:]), strict=False) if cell]
    units = [cell for cell, kind in cells if kind in ("number", "date")]
    others = [cell for cell, kind in cells if kind not in ("number", "date")]
    has_units = all(map(_UNIT.fullmatch, units)) and not all(map(_NO_VALUE.fullmatch, units))
    is_marked = len(first) > 1 or _BRACKETED.fullmatch(first[0])
    return has_units and bool(is_marked) and all(map(_BRACKETED.fullmatch, others))


def _without_subtotals(rows: list[Line]) -> list[Line]:
    """The rows but those that are called a subtotal and add up the rows since the last one so called."""
    kept: list[Line] = []
    start = 0
    for row in rows:
        is_so_called = any(map(_SUBTOTAL.search, row))
        if not (is_so_called and _adds_up(row, kept[start:], least=1)):
            kept.append(row)
        start = len(kept) if is_so_called else start
    return kept


def _adds_up(line: Line, above: list[Line], least: int) -> bool:
    """Whether one of the line's figures is the sum of its column, where that has at least `least` figures."""
    figures = (index for index, cell in enumerate(line) if _kind(cell) == "number")
    return any(_is_the_sum(line[at], [row[at] for row in above if at < len(row)], least) for at in figures)


def _ends_with_a_total(rows: list[Line]) -> bool:
    """Whether the last row is called a total and proves to be one, since a company may be called Total too."""
    if len(rows) < 3 or not _filled(rows[-1]):
        return False
    place = next(index for index, cell in enumerate(rows[-1]) if cell.strip())
    if not _TOTAL.fullmatch(folded(rows[-1][place])):
        return False
    last, above = rows[-1], rows[:-1]
    if any(_kind(cell) in ("text", "date") and not _NO_VALUE.fullmatch(cell) for cell in last[place + 1 :]):
        return False
    is_among_figures = _column_kinds(above[:_SAMPLE_LINES])[place : place + 1] in (["number"], ["date"], ["blank"])
    return is_among_figures or _adds_up(last, above, least=2)


def _is_the_sum(total: str, cells: list[str], least: int) -> bool:
    """With either decimal mark, and allowing for each cell's rounding."""
    figures = [cell for cell in cells if _kind(cell) == "number"]
    for mark in ".,":
        stated, numbers = _amount(total, mark), [_amount(cell, mark) for cell in figures]
        places = -int(stated.as_tuple().exponent)
        rounding = Decimal(len(numbers)).scaleb(-places) / 2 if places else 0
        if stated and len(numbers) >= least and abs(exact_sum(numbers) - stated) <= rounding:
            return True
    return False


def _amount(cell: str, decimal_mark: str) -> Decimal:
    whole, fraction = (re.sub(r"\D", "", part) for part in cell.partition(decimal_mark)[::2])
    return Decimal(f"{'-' if '-' in cell or '(' in cell else ''}0{whole}.{fraction}")
