"""An HTML page as its words and its tables, in their order."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from itertools import chain

from shaper.decoding.columns import Grid, Line, is_a_header
from shaper.values.names import names
from shaper.values.plain import MAX_DEPTH

_UNREAD = names("script style template svg")
_BLOCKS = names(
    """address article aside blockquote br caption dd details div dl dt fieldset figcaption figure footer form h1 h2 h3
    h4 h5 h6 header hr li main nav ol option p pre section summary title ul"""
)
_APART = names("a button img input label select")  # a page's style sets these apart, with no space between them
_HEADINGS = names("h1 h2 h3 h4 h5 h6")
# Without a mark, a price that is struck out would read as the price, and 10<sup>3</sup> as 103.
_OPENING_MARKS = {"del": "~~", "s": "~~", "strike": "~~", "sup": "^", "sub": "_"}
_BREAK = "\0"  # a line's end, as opposed to the white space of the source


def read_page(text: str) -> list[str | Grid] | None:
    """The page's lines of words, and its regular tables. Any other table is words. None if the page is broken off."""
    parser = _Page()
    try:
        parser.feed(text.replace(_BREAK, "\ufffd") + "<br>")  # close() takes quadratic time on unclosed tags
    except (AssertionError, RecursionError):  # the first is how the parser refuses a marked section
        return None
    return None if parser.rawdata else parser.pieces()


@dataclass(slots=True)
class _Cell:
    is_header: bool
    is_merged: bool
    parts: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)


@dataclass(slots=True)
class _Table:
    rows: list[list[_Cell]] = field(default_factory=list)
    footer: list[list[_Cell]] = field(default_factory=list)
    section: str = "tbody"
    cell: _Cell | None = None
    start: int = 0  # where its rows go among the page's pieces
    has_tables: bool = False


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self._pieces: list[str | Grid] = []
        self._words: list[str] = []
        self._tables: list[_Table] = []
        self._unread: list[str] = []

    def pieces(self) -> list[str | Grid] | None:
        if self._tables or self._unread:
            return None
        self._end_words()
        return self._pieces

    def handle_data(self, data: str) -> None:
        if not self._unread:
            cell = self._cell
            (cell.parts if cell else self._words).append(data)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _UNREAD:
            self._unread.append(tag)
        if self._unread:
            return
        attributes = {name: value or "" for name, value in attrs}
        if tag == "table":
            self._open_table()
        elif self._tables and tag in ("thead", "tbody", "tfoot", "tr", "th", "td"):
            self._open_part(self._tables[-1], tag, attributes)
        else:
            self.handle_data(self._gap(tag) + self._opening(tag, attributes))
        target = attributes.get("href", "") if tag == "a" else ""
        if self._cell and target and not target.startswith(("#", "javascript:", "data:")):
            self._cell.links.append(target)

    def handle_endtag(self, tag: str) -> None:
        if self._unread:
            if tag == self._unread[-1]:
                self._unread.pop()
        elif tag == "table" and self._tables:
            self._close_table(self._tables.pop())
        elif self._tables and tag in ("thead", "tbody", "tfoot", "tr", "th", "td"):
            table = self._tables[-1]
            table.cell, table.section = None, table.section if len(tag) == 2 else "tbody"
        else:
            self.handle_data(("~~" if _OPENING_MARKS.get(tag) == "~~" else "") + self._gap(tag))

    @property
    def _cell(self) -> _Cell | None:
        return self._tables[-1].cell if self._tables else None

    def _gap(self, tag: str) -> str:
        return _BREAK if tag in _BLOCKS else " " if tag in _APART and not self._cell else ""

    def _opening(self, tag: str, attributes: dict[str, str]) -> str:
        if tag in _HEADINGS and not self._cell:
            return f"{'#' * int(tag[1])} "
        if tag == "input" and attributes.get("type") in ("checkbox", "radio"):
            return "[x]" if "checked" in attributes else "[ ]"
        if tag == "input":
            return "" if attributes.get("type") in ("hidden", "password") else attributes.get("value", "")
        return attributes.get("alt", "") if tag == "img" else _OPENING_MARKS.get(tag, "")

    def _open_table(self) -> None:
        if len(self._tables) > MAX_DEPTH:
            raise RecursionError
        if self._tables:  # so the outer one only lays out the page, and what it holds so far is words
            self._tables[-1].has_tables = True
            self._write_out(self._tables[-1])
        self._tables.append(_Table())

    def _open_part(self, table: _Table, tag: str, attributes: dict[str, str]) -> None:
        table.cell = None
        rows = table.footer if table.section == "tfoot" else table.rows
        if len(tag) > 2:
            table.section = tag
        elif tag == "tr" or not rows:
            rows.append([])
        if tag in ("th", "td"):
            is_merged = any(attributes.get(span, "1").strip() not in ("1", "") for span in ("colspan", "rowspan"))
            table.cell = _Cell(tag == "th" or table.section == "thead", is_merged)
            rows[-1].append(table.cell)

    def _close_table(self, table: _Table) -> None:
        if not table.has_tables and (grid := _grid([row for row in table.rows if row])):
            self._end_words()
            self._pieces.append(grid)
            table.rows = []
        self._write_out(table)

    def _write_out(self, table: _Table) -> None:
        for row in table.rows + table.footer:
            self._words += [_BREAK, " | ".join(filter(str.strip, ("".join(cell.parts) for cell in row))), _BREAK]
        table.rows, table.footer, table.cell = [], [], None

    def _end_words(self) -> None:
        self._pieces += _lines(self._words)
        self._words = []


def _lines(parts: list[str]) -> list[str]:
    return list(filter(None, (" ".join(line.split()) for line in "".join(parts).split(_BREAK))))


def _grid(rows: list[list[_Cell]]) -> Grid | None:
    """None unless each row has a cell of its own in each column, and only the first row names columns."""
    if len(set(map(len, rows))) != 1 or len(rows[0]) < 2 or any(cell.is_merged for cell in chain(*rows)):
        return None
    if any(all(cell.is_header for cell in row) for row in rows[1:]):
        return None
    header, *lines = (["\n".join(_lines(cell.parts)) for cell in row] for row in rows)
    if not all(cell.is_header for cell in rows[0][1:]) and not is_a_header(header, lines, ()):
        return None
    return _with_links(header, lines, rows[1:])


def _with_links(header: Line, lines: list[Line], rows: list[list[_Cell]]) -> Grid:
    """The targets of a column's links are a column of their own, so that its values stay as they read."""
    linked = [index for index in range(len(header)) if any(row[index].links for row in rows)]
    return Grid(
        header + [f"{header[index]} link".lstrip() for index in linked],
        [line + [" ".join(row[index].links) for index in linked] for line, row in zip(lines, rows, strict=True)],
    )
