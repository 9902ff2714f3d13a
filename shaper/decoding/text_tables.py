"""Text that is a table, whatever form it was written in, with the words around it.

Nothing declares the form, so a text is taken for a table only where all of the table parses regularly, every value
stays as it was written, and the table is most of the text. Any other text stays text.
"""

import re
from collections.abc import Callable, Collection, Iterator
from itertools import accumulate, chain, groupby, pairwise, takewhile
from typing import Any, NamedTuple

from shaper.decoding.body import Document, html_page_error, is_html
from shaper.decoding.columns import MOST_STRAY_LINES, Grid, aligned_table, are_names, drawn_table, is_a_header
from shaper.decoding.csv import SEPARATORS, folded, header_names, is_a_remark, set_apart, spellings_in, split_lines
from shaper.decoding.embedded import LINE_OF_CODE, SurroundingText
from shaper.decoding.key_values import records_in
from shaper.errors import CallStopped
from shaper.paths.trails import Tree, leaves
from shaper.profile.plan import Plan
from shaper.redaction.redactor import NO_SECRETS, credentials_in_text
from shaper.values.exact_json import uncollected
from shaper.values.plain import distinct

_LEAST_ROWS = 3
_LARGE_ROWS = 10  # small tables among a document's words are part of its prose
_MOST_TABLES = 20
_MOST_QUOTED_BYTES = 1500  # more words than this are a value beside the tables, which is held and cut as any other
_LONGEST_CAPTION = 200  # the lines next to the table are quoted even so
_SAMPLE_LINES = 200


class _Records(NamedTuple):
    """Data that needs no header, and the characters that it took."""

    data: Any
    size: int


_Piece = str | Grid | _Records


class _Parse(NamedTuple):
    pieces: list[_Piece]  # all of a text, in its order; a string is a line of words
    kind: str = "table"
    separator: str = ""
    unread: dict[str, int] = {}


def table_in(text: str, plan: Plan) -> Document | None:
    """The data of a text that is a table, or None. With a whitelist it is the table that has the fields."""
    if is_html(text) or (not plan.key_names and _HTML_FRAGMENT.match(text)):
        parse = _html(text) if _TABLE_TAG.search(text) else None
    else:
        parse = _first_parse(text.replace("\r\n", "\n").split("\n"), spellings_in(plan))
        if parse and LINE_OF_CODE.search(text if parse.kind == "yaml" else _words(parse.pieces)):
            return None
    if not parse or not (plan.columns or _is_mostly_tables(parse)):
        return None
    document = _document(parse, text, plan)
    return None if document and _would_unmask(document.data, text) else document


def html_document(text: str, plan: Plan, _wanted: Tree) -> Document:
    """A page that a profile says is HTML: its tables, however small, or else its words."""
    parse = _html(text)
    document = (parse and _document(parse, text, plan)) or (not plan.columns and _words_of_a_page(text, plan))
    if not document:
        raise html_page_error(text)
    return document


def page_in(text: str, plan: Plan) -> Document | None:
    """The words of a text that is HTML. A fragment that can be shown whole is left so: its markup may be edited."""
    is_long = len(text) > plan.max_bytes
    is_fragment = is_long and _HTML_FRAGMENT.match(text) and text.rstrip().endswith(">") and not _MARKDOWN.search(text)
    return _words_of_a_page(text, plan) if is_fragment or is_html(text) else None


def _words_of_a_page(text: str, plan: Plan) -> Document | None:
    from shaper.decoding.html import read_page

    if (page := read_page(text)) is None:
        return None
    notes = (_read_from_html(page.unread, plan), *([plan.words("html_broken_off")] if page.is_broken_off else []))
    return Document(page.text or plan.words("html_has_no_words"), "text", text, notes, html=text)


def _read_from_html(unread: dict[str, int], plan: Plan) -> str:
    parts = [plan.words(f"html_{kind}", count=chars) for kind, chars in sorted(unread.items())]
    return plan.words("read_from_html", parts=", ".join([plan.words("html_markup"), *parts]))


def _is_mostly_tables(parse: _Parse) -> bool:
    grids = [(_size(piece), len(piece.rows)) for piece in parse.pieces if isinstance(piece, Grid)]
    others = [piece.size for piece in parse.pieces if isinstance(piece, _Records)]
    largest = max([size for size, rows in grids if rows >= _LEAST_ROWS] + others, default=0)
    tabular = max(largest, sum(size for size, rows in grids if rows >= _LARGE_ROWS))
    return 2 * tabular > sum(map(_size, parse.pieces))


def _size(piece: _Piece) -> int:
    if isinstance(piece, Grid):
        return sum(sum(map(len, row)) + 2 * len(row) for row in [piece.header or [], *piece.rows])
    return len(piece.strip()) if isinstance(piece, str) else piece.size


def _would_unmask(data: Any, text: str) -> bool:
    """Whether a cell is a credential that its place in the text gives away, and its place in the data does not."""
    found = set(credentials_in_text(text))
    return bool(found) and any(value in found for _, value in leaves(NO_SECRETS.data(data)))


# From the pieces to the data.


def _document(parse: _Parse, text: str, plan: Plan) -> Document | None:
    pieces, spellings = list(_with_totals_as_words(parse.pieces)), spellings_in(plan)
    tables = {place: _data(piece, spellings) for place, piece in enumerate(pieces) if not isinstance(piece, str)}
    fitting = [place for place in tables if not plan.columns or _has_a_field(pieces[place], plan, spellings)]
    if not fitting:
        return None
    main = max(fitting, key=lambda place: _size(pieces[place]))
    around = SurroundingText(_words(pieces[:main]), _words(pieces[main + 1 :]))
    notes = [plan.words("no_header")] if getattr(pieces[main], "header", True) is None else []
    data = tables[main]
    if plan.columns:
        notes += [plan.words("tables_left_out", count=len(tables) - 1)] if len(tables) > 1 else []
    elif (has_many_words := len("".join(around).encode(errors="replace")) > _MOST_QUOTED_BYTES) or len(tables) > 1:
        *titles, words_key = distinct(
            [*(_title(pieces, place, number) for number, place in enumerate(tables, 1)), "text"]
        )
        data = dict(zip(titles, tables.values(), strict=True))
        if has_many_words:
            nearest = (around.before.rstrip().rpartition("\n")[2], around.after.lstrip().partition("\n")[0])
            data[words_key] = _words(pieces)
            around = SurroundingText(*(line if len(line) <= _LONGEST_CAPTION else "" for line in nearest))
    html = text if parse.unread and not plan.columns else ""
    notes += [_read_from_html(parse.unread, plan)] if html else []
    words = around if any(around) else None
    return Document(data, parse.kind, text, tuple(notes), around=words, separator=parse.separator, html=html)


def _with_totals_as_words(pieces: list[_Piece]) -> Iterator[_Piece]:
    """A table's own totals are no rows, since a sum would count them twice."""
    for piece in pieces:
        if isinstance(piece, Grid) and piece.header:
            rows = set_apart(piece.header, piece.rows, "".join(chain.from_iterable(piece.rows))).rows
            kept = set(map(id, rows))
            yield Grid(piece.header, rows)
            yield from (" | ".join(row) for row in piece.rows if id(row) not in kept and row != piece.header)
        else:
            yield piece


def _data(table: Grid | _Records, spellings: dict[str, str]) -> Any:
    if isinstance(table, _Records):
        return table.data
    names = header_names(table.header or [""] * len(table.rows[0]), spellings)
    return [dict(zip(names, row, strict=True)) for row in table.rows]


def _has_a_field(table: _Piece, plan: Plan, spellings: dict[str, str]) -> bool:
    if isinstance(table, Grid):
        return any(folded(name) in spellings for name in header_names(table.header or [""] * len(table.rows[0]), {}))
    return any(not plan.key_names.isdisjoint(trail) for trail, _ in leaves(getattr(table, "data", None)))


def _words(pieces: list[_Piece]) -> str:
    return "\n".join(piece for piece in pieces if isinstance(piece, str)).strip("\n")


def _title(pieces: list[_Piece], place: int, number: int) -> str:
    """The heading or label that a table stands under, if no other table is between them."""
    for index in range(place - 1, -1, -1):
        if not isinstance(line := pieces[index], str):
            break
        if heading := _HEADING.fullmatch(line):
            return heading[1] or heading[2]
    return f"table{number}"


# The forms.

_HEADING = re.compile(r"#{1,6} +(\S.{0,60}?) *|(\S.{0,120}):")
_FENCE = re.compile(r"```[\w-]*|~~~[\w-]*")
_HTML_FRAGMENT = re.compile(r"\s*<(?:table|div|body|main|section|article|h[1-6]|p)[\s>]", re.IGNORECASE)
_MARKDOWN = re.compile(r"\n\r?\n(?:#{1,6} \w|```)")
_TABLE_TAG = re.compile(r"<table[\s>]", re.IGNORECASE)
_DELIMITER_ROW = re.compile(r" {0,3}+\|?+ *+:?+-++:?+ *+(?:\| *+:?+-++:?+ *+)++\|?+ *+")
_BETWEEN_CELLS = re.compile(r"[|│] *+|\t| {2,}+(?![|│])")
_PIPE = re.compile(r"(?<!\\)\|")
_YAML_LINE = re.compile(r"---|\.\.\.|#|- |[\w\"'./$-][^\s]*(?: \S+){0,3}?:(?: |$)")


def _first_parse(lines: list[str], wanted: Collection[str]) -> _Parse | None:
    start, end = _inside_the_fence(lines)
    for read in (_markdown, _yaml, _key_values, _separated, _printed):
        if parse := read(lines[start:end], wanted):
            if _has_stray_rows(parse.pieces):
                return None
            return parse._replace(pieces=[*lines[: max(start - 1, 0)], *parse.pieces, *lines[end + 1 :]])
    return None


def _has_stray_rows(pieces: list[_Piece]) -> bool:
    """Whether the words under a table look like more of its rows, so that a count of them would be short."""
    filled = (piece for piece in pieces if not isinstance(piece, str) or any(map(str.isalnum, piece)))
    return any(
        len(_BETWEEN_CELLS.split(below.strip(" |│"))) >= max(len(table.rows[0]) - 1, 2)
        for table, below in pairwise(filled)
        if isinstance(table, Grid) and table.rows and isinstance(below, str)
    )


def _inside_the_fence(lines: list[str]) -> tuple[int, int]:
    """The lines of a text's one code fence, if they are most of it; and otherwise all the lines."""
    fences = [index for index, line in enumerate(lines) if line.startswith(("```", "~~~")) and _FENCE.fullmatch(line)]
    return (
        (fences[0] + 1, fences[1]) if len(fences) == 2 and fences[1] - fences[0] > len(lines) / 2 else (0, len(lines))
    )


def _without_remarks(lines: list[str], start: int, is_own: Callable[[str], object]) -> int:
    """Where the lines end, without a few at the end that are blank or not of the table."""
    end, remarks = len(lines), 0
    while end > start and remarks < MOST_STRAY_LINES and not (lines[end - 1].strip() and is_own(lines[end - 1])):
        end, remarks = end - 1, remarks + bool(lines[end - 1].strip())
    return end


def _first_lines(lines: list[str]) -> list[int]:
    """Where a table that has only a few lines of words above it may start."""
    return [index for index, line in enumerate(lines[:_SAMPLE_LINES]) if line.strip()][: MOST_STRAY_LINES + 1]


def _html(text: str) -> _Parse | None:
    from shaper.decoding.html import read_page

    page = read_page(text)
    return None if page is None or page.is_broken_off else _Parse(list(page.pieces), "html", unread=page.unread)


def _markdown(lines: list[str], wanted: Collection[str]) -> _Parse | None:
    piped = [line for line in lines if "|" in line]
    may_be_most = wanted or 3 * sum(map(len, piped)) > sum(map(len, lines))
    if (
        not may_be_most
        or not any(map(_DELIMITER_ROW.fullmatch, piped))
        or any("\r" in line or "\0" in line for line in lines)
    ):
        return None
    pieces: list[_Piece] = []
    position = 0
    for start, cells in _markdown_tables("\n".join(lines)):
        source = lines[start : start + len(cells) + 1]
        while "|" not in source[-1]:  # words directly under a table, which Markdown would take for a row
            del source[-1], cells[-1]
        # Markdown drops the cells of a row that has too many, and fills one that has too few.
        if len({len(_PIPE.findall(line.strip().removeprefix("|").removesuffix("|"))) for line in source}) == 1:
            pieces += [*lines[position:start], Grid(cells[0], cells[1:])]
            position = start + len(source)
    return _Parse([*pieces, *lines[position:]]) if pieces else None


def _markdown_tables(text: str) -> Iterator[tuple[int, list[list[str]]]]:
    """The first line and the cells of each table that is in no list, quotation or code."""
    from markdown_it import MarkdownIt

    start, rows = None, list[list[str]]()
    for token in uncollected(MarkdownIt("commonmark").enable("table").disable("inline").parse, text):
        if token.type == "table_open" and token.map and not token.level:
            start, rows = token.map[0], []
        elif start is None:
            continue
        elif token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(token.content)
        elif token.type == "table_close":
            yield start, rows
            start = None


def _yaml(lines: list[str], wanted: Collection[str]) -> _Parse | None:
    start = next((index for index in _first_lines(lines) if _YAML_LINE.match(lines[index])), None)
    if start is None or not any(line.startswith((" ", "- ", "---")) for line in lines[start : start + _SAMPLE_LINES]):
        return None
    from shaper.decoding.yaml import data_written_as_yaml

    end = _without_remarks(lines, start, lambda line: line[0] == " " or _YAML_LINE.match(line))
    text = "\n".join([*lines[start:end], ""])
    if not (found := data_written_as_yaml(text)):
        return None
    data, comments = found
    return _Parse(
        [*lines[:start], *comments, _Records(data, len(text) - sum(map(len, comments))), *lines[end:]], "yaml"
    )


def _key_values(lines: list[str], wanted: Collection[str]) -> _Parse | None:
    if not records_in(lines[: 10 * _SAMPLE_LINES]) or not (found := records_in(lines)):
        return None
    start, end, records = found
    if len(records) < _LEAST_ROWS and not wanted:
        return None
    return _Parse([*lines[:start], _Records(records, sum(map(len, lines[start:end]))), *lines[end:]])


def _separated(lines: list[str], wanted: Collection[str]) -> _Parse | None:
    """CSV and TSV, under a header. A separator with a space after it is a sentence's."""
    headers = ((index, each) for index in _first_lines(lines) for each in SEPARATORS if each in lines[index])
    start, separator = next(headers, (0, ""))
    if not separator or not are_names([name.strip('"') for name in lines[start].split(separator)]):
        return None
    end = _without_remarks(lines, start, lambda line: separator in line or '"' in line)
    try:
        (header, *rows), found = split_lines("\n".join(lines[start:end]))
    except (CallStopped, ValueError):
        return None
    if found != separator or any(len(row) != len(header) for row in rows) or not is_a_header(header, rows, wanted):
        return None
    if not header[0] and not any(row[0] for row in rows):  # they are only indented
        return None
    short = list(takewhile(lambda line: rows and line.strip() and not is_a_remark(line, rows), lines[end:]))
    grid = Grid(header, rows + [[line] + [""] * (len(header) - 1) for line in short])
    return _Parse([*lines[:start], grid, *lines[end + len(short) :]], "csv", separator)


def _printed(lines: list[str], wanted: Collection[str]) -> _Parse | None:
    """Aligned or drawn columns, in any of the longest paragraphs."""
    paragraphs = [list(run) for _, run in groupby(lines, lambda line: not line or line.isspace())]
    starts = list(accumulate(map(len, paragraphs), initial=0))
    longest = sorted(range(len(paragraphs)), key=lambda index: -len(paragraphs[index]))[:_MOST_TABLES]
    pieces: list[_Piece] = []
    position = 0
    for index in sorted(longest):
        paragraph = paragraphs[index]
        if paragraph[0].strip() and (found := drawn_table(paragraph) or aligned_table(paragraph, wanted)):
            start, end, grid = found
            pieces += [*lines[position : starts[index] + start], grid]
            position = starts[index] + end
    return _Parse([*pieces, *lines[position:]]) if pieces else None
