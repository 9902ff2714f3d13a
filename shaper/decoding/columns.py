"""Tables that a program printed: columns that are aligned with spaces, or drawn with bars and rules.

Each reader gives None unless every line fits, since a line that is split wrongly is a wrong value.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import reduce
from itertools import groupby, pairwise
from operator import or_
from statistics import median
from typing import NamedTuple

from shaper.decoding.csv import Line, folded, heads_its_columns
from shaper.values.dates import is_iso_date

Span = tuple[int, int]

MOST_STRAY_LINES = 4  # of words directly above or below a table
_SAMPLE_ROWS = 50
_WIDEST = 2000  # past the header's end, or this, a line is all one cell

_NAME = re.compile(r"""(?:[^\W\d]|[%#_?(\[]|\d+[^\W\d])[^={};"`|\t]{0,60}(?<![,:\\])|(?:19|20)\d\d(?:[-./]?\w{1,3})?""")
_MOST_WORDS_OF_A_NAME = 5


class Grid(NamedTuple):
    header: Line | None
    rows: list[Line]


def are_names(line: Line) -> bool:
    """Whether the cells could head columns. The first may be blank, as it is over the labels of the rows."""
    names = line if line[0] else line[1:]
    are_short = all(_NAME.fullmatch(name) and name.count(" ") < _MOST_WORDS_OF_A_NAME for name in names)
    return len(line) > 1 and are_short and not any("  " in name for name in names)


def is_a_header(line: Line, rows: list[Line], wanted: Collection[str]) -> bool:
    """Whether a line that nothing marks as the header is unlike the rows under it, or has a `wanted` name."""
    rows = rows[:_SAMPLE_ROWS]
    columns = list(zip(line, zip(*rows, strict=True), strict=False))
    if not are_names(line) or any(name in cells for name, cells in columns if len(name) > 1):
        return False
    if any(folded(name) in wanted for name in line) or heads_its_columns(line, rows):
        return True
    has_one_style = len({_style(name) for name in line if name}) == 1
    is_unlike = any(_style(name) not in map(_style, cells) and all(cells) for name, cells in columns if name)
    has_categories = len(rows) >= 10 and any(1 < len(set(cells)) <= len(rows) / 4 for _, cells in columns)
    return has_one_style and (is_unlike or has_categories)


def _style(cell: str) -> str:
    if any(map(str.isdigit, cell)):
        return "figure"
    return (
        "capitals" if cell.isupper() else "title" if cell[:1].isupper() else "small" if cell[:1].islower() else "other"
    )


class _Widths(dict[int, str]):
    """For str.translate: a character that takes two columns of a terminal is followed by a filler."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        self[code] = character + _FILLER * (unicodedata.east_asian_width(character) in "WF")
        return self[code]


_FILLER = "\0"
_AS_INK = bytes(code != ord(" ") for code in range(256))


def _as_displayed(lines: list[str]) -> list[str]:
    widths = _Widths()
    return [line if line.isascii() else line.translate(widths) for line in lines]


def _cut(line: str, spans: Iterable[Span]) -> Line:
    return [line[start:end].replace(_FILLER, "").strip() for start, end in spans]


# Aligned with spaces.

_UNDERLINE = re.compile(r" *+[-=─━+]{2}[-=─━+ ]*+")
_WORD = re.compile(r"[^ ]+")
_INK = re.compile(b"\1+")
_ELLIPSES = frozenset({"", "..", "...", "…"})
_LEAST_BARE_COLUMNS = 5


def aligned_table(lines: list[str], wanted: Collection[str]) -> tuple[int, int, Grid] | None:
    """The table that a paragraph is, but for a few words at each end: its first line, its end, and its cells."""
    end = len(lines)
    is_padded = 2 * sum("  " in line for line in lines[:_SAMPLE_ROWS]) > len(lines[:_SAMPLE_ROWS])
    least = max(len(lines) - MOST_STRAY_LINES, 2)
    while is_padded and end > least and _is_a_remark(lines[end - 1], lines[end - 2]):
        end -= 1
    for start in range(min(MOST_STRAY_LINES + 1, end)):
        if _aligned(lines[start : min(start + _SAMPLE_ROWS, end)], wanted):
            grid = _aligned(lines[start:end], wanted)
            return grid and (start, end, grid)
        is_in_line = "  " in lines[start].strip() or _are_as_wide(lines[start : start + 3])
        if is_in_line and not _UNDERLINE.fullmatch(lines[start]):
            break  # a header or a row, which must not pass for a title
    return None


def _is_a_remark(line: str, above: str) -> bool:
    """Whether a last line is a rule or words. The widest row has no padding either, but it fits the row above it."""
    if _UNDERLINE.fullmatch(line):
        return True
    if "  " in line or " " not in line or line != line.strip():
        return False
    if _are_as_wide([line, above]) and not line.endswith((".", ")", "]")):
        return False
    ends = [gap.end() for gap in re.finditer(r" {2,}(?=\S)", _as_displayed([above])[0]) if gap.start()]
    displayed = _as_displayed([line])[0]
    return not ends or not any(displayed[end - 1 : end] == " " for end in ends) or line.endswith((".", ")", "]"))


def _are_as_wide(lines: list[str]) -> bool:
    """As all the lines of a table are whose last column is aligned on the right."""
    return any(len(set(map(len, each))) == 1 for each in (lines, _as_displayed(lines)))


def _aligned(lines: list[str], wanted: Collection[str]) -> Grid | None:
    if len(lines) < 2 or _UNDERLINE.fullmatch(lines[0]) or any("\t" in line or _FILLER in line for line in lines):
        return None
    is_underlined = _UNDERLINE.fullmatch(lines[1]) is not None
    if not is_underlined and not any("  " in line for line in lines):
        return None
    own = [lines[0], *lines[1 + is_underlined :]]
    # Some programs pad by the columns of a terminal, and some by the count of characters.
    padded = own if all(map(str.isascii, own)) else max(_as_displayed(own), own, key=_words_in_line)
    grid = (is_underlined and _by_underline(padded, lines[1])) or _by_spaces(padded)
    if grid and grid.header and _are_whole_rows(grid.rows):
        is_headed = are_names(["", *grid.header[1:]]) if is_underlined else is_a_header(grid.header, grid.rows, wanted)
        if is_headed:
            return grid
    return None if is_underlined else _with_no_header(_as_displayed(lines))


def _words_in_line(lines: list[str]) -> int:
    """How many words start or end where one of the first line does."""
    first, *others = ([word.span() for word in _WORD.finditer(line, 0, _WIDEST)] for line in lines[:_SAMPLE_ROWS])
    starts, ends = {start for start, _ in first}, {end for _, end in first}
    return sum(start in starts or end in ends for spans in others for start, end in spans)


def _inked_spans(lines: list[str], width: int) -> list[Span]:
    """The runs of columns in which some line has a character."""
    masks = (line[:width].encode("ascii", "replace").translate(_AS_INK) for line in lines)
    ink = reduce(or_, (int.from_bytes(mask, "little") for mask in masks), 0)
    return [run.span() for run in _INK.finditer(ink.to_bytes(width, "little"))]


def _by_underline(lines: list[str], underline: str) -> Grid | None:
    """Cuts where the line under the header has a gap, if no line has a character there."""
    starts = [run.start() for run in _WORD.finditer(underline, 0, _WIDEST)][1:]
    if not starts or any(line[start - 1 : start].strip() for line in lines for start in starts if start < len(line)):
        return None
    return _grid(lines, [0, *starts])


def _grid(lines: list[str], starts: list[int]) -> Grid:
    cuts = list(pairwise([*starts, max(map(len, lines))]))
    return Grid(_cut(lines[0], cuts), [_cut(line, cuts) for line in lines[1:]])


def _by_spaces(lines: list[str]) -> Grid | None:
    grid = _by_position(lines)
    spaced = [index for index, name in enumerate(grid.header or ()) if " " in name] if grid else []
    # Two names that are run together have two words under them in every row.
    if not grid or any(all(" " in row[index] for row in grid.rows) for index in spaced):
        grid = _by_words(lines) or grid
    end = None if grid and grid.header and " " in grid.header[-1] else -1  # the last column may hold any words
    has_a_gap_inside = grid and any("  " in cell for row in grid.rows for cell in row[:end])
    return None if has_a_gap_inside or (grid and _may_split_a_name(grid, lines)) else grid


def _may_split_a_name(grid: Grid, lines: list[str]) -> bool:
    """Whether two columns may be one, as "Order Date" over "New York" is: one space parts them in every line.

    Programs that pack their columns do that too, but more than once, and after figures. A date may go on in a time,
    and a figure in its unit.
    """
    tight = _tight_gaps(header := grid.header or [], lines[0])
    in_rows = list(map(_tight_gaps, grid.rows, lines[1:])) if tight else []
    for index in tight:
        cells = [(row[index], index in gaps) for row, gaps in zip(grid.rows, in_rows, strict=True) if row[index]]
        is_packed = len(tight) > 1 and all(_style(cell) == "figure" and not is_iso_date(cell) for cell, _ in cells)
        has_units = all(row[index + 1].isalpha() for row in grid.rows) and not header[index + 1].isupper()
        if (has_units or not is_packed) and all(is_tight for _, is_tight in cells):
            return True
    return False


def _tight_gaps(cells: Line, line: str) -> set[int]:
    """The cells that only one space parts from the next."""
    line = line.replace(_FILLER, "")
    return {index for index, pair in enumerate(pairwise(cells)) if all(pair) and " ".join(pair) in line}


def _by_position(lines: list[str]) -> Grid | None:
    """Cuts at the columns that are blank in every line, but for those inside a name or inside the values."""
    head, body = lines[0].rstrip(), lines[1:]
    if len(head) > _WIDEST or not (spans := _inked_spans(lines, len(head))):
        return None
    filled = [sum(bool(line[start:end].strip()) for line in body) for start, end in spans]
    # Only where one space parts some full columns may it part a name from that of a column with few values.
    is_tight = any(
        start - before == 1 and head[start:end].strip() and counts[0] and counts[1] == len(body)
        for ((_, before), (start, end)), counts in zip(pairwise(spans), pairwise(filled), strict=True)
    )
    starts = [spans[0][0]]
    is_open = not head[slice(*spans[0])].strip()  # the last column has no name yet
    for index, (start, end) in enumerate(spans[1:], 1):
        is_close, is_named = start - spans[index - 1][1] == 1, bool(head[start:end].strip())
        if is_open and not is_close and len(starts) > 1:
            return None
        if is_open and is_close and filled[index]:
            is_open = not is_named
        elif is_named:
            starts += [start] if is_open or not is_close or (is_tight and filled[index - 1] and filled[index]) else []
            is_open = False
        elif not is_close or not _is_flush_left(lines, starts[-1], start):
            is_open = True
            starts.append(start)
        elif _may_open_the_next(head, spans[index:]):
            return None
    # Among names that one space parts, a name of two words can be told only if its values start where it does.
    cuts = [cut for cut in pairwise([*starts, len(head)]) if " " in head[slice(*cut)].strip()]
    is_clear = all(_is_flush_left(lines, *cut) or (not is_tight and _is_flush_right(lines, *cut)) for cut in cuts)
    return _grid(lines, starts) if is_clear else None


def _is_flush_left(lines: list[str], start: int, end: int) -> bool:
    return all(line[start : start + 1] != " " or not line[start:end].strip() for line in lines)


def _is_flush_right(lines: list[str], start: int, end: int) -> bool:
    """Figures may be aligned on their points."""
    cells = [cell for line in lines if (cell := line[start:end].rstrip()) and not cell[-1].isdigit()]
    return len(set(map(len, cells))) <= 1


def _may_open_the_next(head: str, spans: list[Span]) -> bool:
    """Whether single spaces alone lead from values with no name to a name that may be aligned on the right."""
    for (_, before), (start, end) in pairwise(spans):
        if start - before > 1:
            return False
        if head[start:end].strip():
            return head[end - 1] != " "
    return False


def _by_words(lines: list[str]) -> Grid | None:
    """Splits at spaces, for tables in which a long value pushes the rest of its row out of line.

    The rows that are in line must show that each name has one word under it, and which columns hold figures.
    """
    names = [word.span() for word in _WORD.finditer(lines[0], 0, _WIDEST)]
    rows = [line.split(None, len(names) - 1) for line in lines[1:]]
    if len(names) < 3 or not rows or any(len(row) < len(names) for row in rows):
        return None
    in_line = [row for row, line in zip(rows, lines[1:], strict=True) if _stands_under(line, names)]
    is_pulled_left = any(
        len(line) - len(row[-1]) < names[-1][0] and " " in row[-1].rstrip()
        for row, line in zip(rows, lines[1:], strict=True)
    )
    if len(in_line) < len(rows) / 4 or is_pulled_left:
        return None
    figures = [index for index in range(len(names) - 1) if all(row[index][0].isdigit() for row in in_line)]
    # A value with a space in it, or a missing one, would move a word into a column of figures.
    is_anchored = len(names) - 2 in figures or not any(" " in row[-1].rstrip() for row in rows)
    if not (figures and is_anchored and all(row[index][0].isdigit() for row in rows for index in figures)):
        return None
    return Grid(_cut(lines[0], names), [[cell.replace(_FILLER, "").rstrip() for cell in row] for row in rows])


def _stands_under(line: str, names: list[Span]) -> bool:
    """Whether each word starts or ends where its name does."""
    words = _WORD.finditer(line)
    return all(word.start() == start or word.end() == end for (start, end), word in zip(names, words, strict=False))


def _are_whole_rows(rows: list[Line]) -> bool:
    """A line with no first cell goes on from the one above, and a line of dots stands for rows that are not there."""
    return all(row[0] and any(row[1:]) and not _ELLIPSES.issuperset(row) for row in rows)


def _with_no_header(lines: list[str]) -> Grid | None:
    """A listing: several columns, two of them counts and one of those padded, and a name at the end.

    A log is aligned too, but it ends in a sentence.
    """
    if len(lines) < 2 or not all(len(line) <= _WIDEST for line in lines):
        return None
    starts = [start for start, _ in _inked_spans(lines, min(len(line.rstrip()) for line in lines))]
    cuts = list(pairwise([*starts, _WIDEST]))
    if len(cuts) < _LEAST_BARE_COLUMNS:
        return None
    rows = [_cut(line, cuts) for line in lines]
    *columns, last = zip(*rows, strict=True)
    counts = [cells for cells in columns if all(map(str.isdecimal, cells))]
    are_words = all(cell and " " not in cell for cells in columns for cell in cells)
    is_a_name = (
        median(cell.count(" ") for cell in last) == 0 and sum(map(bool, map(_NAME.search, last))) > len(last) / 2
    )
    has_counts = len(counts) > 1 and any(len(set(map(len, cells))) > 1 for cells in counts)
    return Grid(None, rows) if are_words and is_a_name and has_counts and not rows[0][0][0].isdigit() else None


# Drawn with bars and rules.

_BARS = "|│┃║"
_BAR = re.compile(f"[{_BARS}]")
_RULE = re.compile(r" *+(?=.*[-=─━═]{2})[-=+|:\u2500-\u257f]++ *+")
_TALLEST_ROW = 40


def drawn_table(lines: list[str]) -> tuple[int, int, Grid] | None:
    """The same for a table with a bar between its cells, and a rule under its header."""
    if not any(map(_RULE.fullmatch, lines[:_SAMPLE_ROWS])):
        return None
    drawn = [index for index, line in enumerate(lines) if _BAR.search(line) or _RULE.fullmatch(line)]
    if len(drawn) < 2:
        return None
    start, end = drawn[0], drawn[-1] + 1
    runs = [
        list(run) for is_rule, run in groupby(lines[start:end], lambda line: bool(_RULE.fullmatch(line))) if not is_rule
    ]
    if not runs or len(runs[0]) != 1 or len(runs[0]) == end - start or len(drawn) != end - start:
        return None
    [head], groups = runs[0], runs[1:]
    is_framed = head.strip()[0] in _BARS and head.strip()[-1] in _BARS
    # An unframed table has no rule after its last row, so a line after its header's rule must be a row.
    if not is_framed and not _RULE.fullmatch(lines[start + 1]):
        return None
    cells = _between_bars([head, *(line for group in groups for line in group)], is_framed)
    if cells is None or len(cells[0]) < 2:
        return None
    header, rows = [cell.strip() for cell in cells[0]], cells[1:]
    if len(groups) > 1:
        joined = _between_rules(rows, list(map(len, groups)))
    else:
        joined = _unwrapped(rows) if is_framed else _joined_at_marks(rows, cells[0])
    return None if joined is None else (start, end, Grid(header, joined))


def _between_bars(lines: list[str], is_framed: bool) -> list[Line] | None:
    """Each line's cells, with their padding. Where a value holds a bar, the header's bars show where to cut."""
    [head] = _as_displayed(lines[:1])
    places = [bar.start() for bar in _BAR.finditer(head)]
    table = []
    for line in lines:
        if len(cells := _BAR.split(line)) != len(places) + 1:
            [shown] = _as_displayed([line])
            if not all(_BAR.match(shown, place) for place in places):
                return None
            cells = [shown[start + 1 : end].replace(_FILLER, "") for start, end in pairwise([-1, *places, len(shown)])]
        if is_framed and (cells[0].strip() or cells[-1].strip()):
            return None
        table.append(cells[1:-1] if is_framed else cells)
    return table


def _merged(lines: list[Line]) -> Line:
    return ["\n".join(part.strip() for part in parts).strip() for parts in zip(*lines, strict=True)]


def _may_go_on(line: Line) -> bool:
    """Whether a line may be the rest of some long cells in the line above it."""
    filled = [bool(cell.strip()) for cell in line]
    return not filled[0] or not any(filled[1:])


def _between_rules(lines: list[Line], heights: list[int]) -> list[Line] | None:
    """Where there is a rule after each row, a row may take several lines. Rules may also part groups of rows."""
    rest = iter(lines)
    groups = [[next(rest) for _ in range(height)] for height in heights]
    further = [line for group in groups for line in group[1:]]
    if not any(map(_may_go_on, further)):
        return [_merged([line]) for line in lines]
    is_regular = all(map(_may_go_on, further)) and max(heights) <= _TALLEST_ROW
    return list(map(_merged, groups)) if is_regular else None


def _unwrapped(lines: list[Line]) -> list[Line] | None:
    return None if any(map(_may_go_on, lines)) else [_merged([line]) for line in lines]


def _joined_at_marks(lines: list[Line], header: Line) -> list[Line] | None:
    """With no frame, a `+` in place of a cell's last space says that its value goes on in the next line."""
    widths = [len(name) for name in _as_displayed(header)]
    rows: list[Line] = []
    parts: list[Line] = []
    for line in lines:
        goes_on = [
            cell.endswith("+") and header[index].endswith(" ") and len(_as_displayed([cell])[0]) == widths[index]
            for index, cell in enumerate(line)
        ]
        parts.append([cell[:-1] if is_marked else cell for cell, is_marked in zip(line, goes_on, strict=True)])
        if not any(goes_on):
            rows.append(_merged(parts))
            parts = []
    return None if parts else rows
