"""An HTML page as its words and its tables, in their order."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser
from itertools import chain, count, repeat
from typing import NamedTuple

from shaper.decoding.columns import Grid, is_a_header
from shaper.decoding.csv import Line
from shaper.values.names import names
from shaper.values.plain import MAX_DEPTH
from shaper.values.richtext import link_target

_UNREAD = names("script style template")
_BLOCKS = names(
    """address article aside blockquote br caption dd details div dl dt fieldset figcaption figure footer form h1 h2 h3
    h4 h5 h6 header hr li main nav ol option p pre section summary title ul"""
)
_APART = names("a button img input label select")  # a page's style sets these apart, with no space between them
_DRAWN_WORDS = names("svg desc text title tspan")  # a drawing places each by itself
_HEADINGS = names("h1 h2 h3 h4 h5 h6")
# Without a mark, a price that is struck out would read as the price, and 10<sup>3</sup> as 103.
_OPENING_MARKS = {"del": "~~", "s": "~~", "strike": "~~", "sup": "^", "sub": "_"}
_MARKED = _HEADINGS | names("li title")
_BREAK = "\0"  # a line's end, as opposed to the white space of the source
_KEPT = "\1"  # opens a line whose white space stays
_MARK = "\2"  # follows the mark of a heading or an item, whose words may come in a block of their own


class HtmlPage(NamedTuple):
    pieces: list[str | Grid]  # its lines of words, and its regular tables; any other table is words
    unread: dict[str, int]  # the characters of its scripts, styles, templates and base64
    is_broken_off: bool

    @property
    def text(self) -> str:
        """As Markdown."""
        return "\n".join(piece if isinstance(piece, str) else _as_markdown(piece) for piece in self.pieces).strip()


def read_page(text: str) -> HtmlPage | None:
    parser = _PageParser()
    try:
        text = re.sub(f"[{_BREAK}{_KEPT}{_MARK}]", "\ufffd", text)
        parser.feed(text + "<br>")  # close() takes quadratic time on unclosed tags
    except (AssertionError, RecursionError):  # the first is how the parser refuses a marked section
        return None
    return parser.page()


def _as_markdown(table: Grid) -> str:
    rows = [table.header or [], ["---"] * len(table.header or []), *table.rows]
    cells = ([cell.replace("|", "\\|").replace("\n", " / ") for cell in row] for row in rows)
    return "".join(f"\n| {' | '.join(row)} |" for row in cells) + "\n"


@dataclass(slots=True)
class _HtmlCell:
    is_header: bool
    is_merged: bool
    parts: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)


@dataclass(slots=True)
class _HtmlTable:
    rows: list[list[_HtmlCell]] = field(default_factory=list)
    footer: list[list[_HtmlCell]] = field(default_factory=list)
    section: str = "tbody"
    cell: _HtmlCell | None = None
    has_tables: bool = False


class _PageParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self._pieces: list[str | Grid] = []
        self._words: list[str] = []
        self._tables: list[_HtmlTable] = []
        self._unread: list[str] = []
        self._unread_chars: Counter[str] = Counter()
        self._link: tuple[str, list[str], int] | None = None  # its target, and the place at which its words begin
        self._preformatted: list[str] | None = None
        self._item_marks: list[Iterator[str]] = [repeat("- ")]  # of each list that is open
        self._hidden = ""  # the tag of the last element that a browser would not show
        self._drawings = 0  # how many are open

    def page(self) -> HtmlPage:
        is_broken_off = bool(self.rawdata or self._tables or self._unread)
        self._end_preformatted()
        while self._tables:
            self._write_out(self._tables.pop())
        self._end_words()
        return HtmlPage(self._pieces, dict(+self._unread_chars), is_broken_off)

    def handle_data(self, data: str) -> None:
        if not self._unread:
            self._parts.append(data)
        elif self._unread[-1] != "metadata":  # a drawing's, which is markup
            self._unread_chars[self._unread[-1]] += len(data)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._unread_chars["base64"] += sum(len(value) for _, value in attrs if value and ";base64," in value)
        if tag in _UNREAD or (self._drawings and tag == "metadata"):
            self._unread.append(tag)
        if self._unread:
            return
        attributes = {name: value or "" for name, value in attrs}
        if self._preformatted is not None:
            self.handle_data("\n" * (tag == "br"))
            return
        self._drawings += tag == "svg"
        if self._drawings and tag in _DRAWN_WORDS:
            self.handle_data(f" {attributes.get('aria-label', '')} ")
        elif tag == "pre" and not self._cell:
            self._preformatted = []
        elif tag == "table":
            self._open_table()
        elif self._tables and tag in ("thead", "tbody", "tfoot", "tr", "th", "td"):
            self._open_part(self._tables[-1], tag, attributes)
        else:
            if "hidden" in attributes or "display:none" in attributes.get("style", "").replace(" ", ""):
                self._hidden = tag
            self.handle_data(self._gap(tag) + self._opening(tag, attributes))
        if tag in ("ol", "ul"):
            start = int(first) if (first := attributes.get("start", "")[:9]).isdecimal() else 1
            self._item_marks.append(map("{}. ".format, count(start)) if tag == "ol" else repeat("- "))
        target = attributes.get("href", "") if tag == "a" else ""
        if tag == "a":
            self._link = target, self._parts, len(self._parts)
        if self._cell and link_target("", target):
            self._cell.links.append(target)

    def handle_endtag(self, tag: str) -> None:
        if self._unread:
            if tag == self._unread[-1]:
                self._unread.pop()
        elif self._preformatted is not None:
            if tag == "pre":
                self._end_preformatted()
        elif self._drawings and tag in _DRAWN_WORDS:
            self._drawings -= tag == "svg"
            self.handle_data(" ")
        elif tag == "a" and self._link and not self._cell:
            self._end_link(*self._link)
        elif tag == "table" and self._tables:
            self._close_table(self._tables.pop())
        elif self._tables and tag in ("thead", "tbody", "tfoot", "tr", "th", "td"):
            table = self._tables[-1]
            table.cell, table.section = None, table.section if len(tag) == 2 else "tbody"
        else:
            self.handle_data(("~~" if _OPENING_MARKS.get(tag) == "~~" else "") + self._gap(tag))
            self.handle_data(_KEPT + _BREAK if tag == "h1" and not self._cell else "")
            self.handle_data(_MARK if tag in _MARKED else "")
            self._hidden = "" if tag == self._hidden else self._hidden
            if tag in ("ol", "ul") and self._item_marks[1:]:
                self._item_marks.pop()

    @property
    def _cell(self) -> _HtmlCell | None:
        return self._tables[-1].cell if self._tables else None

    @property
    def _parts(self) -> list[str]:
        if self._preformatted is not None:
            return self._preformatted
        return cell.parts if (cell := self._cell) else self._words

    def _end_link(self, target: str, parts: list[str], start: int) -> None:
        words, self._link = "".join(parts[start:]), None
        if target.startswith("#") and words.strip() in ("#", "¶", "§"):  # a heading's link to itself
            del parts[start:]
        self.handle_data(link_target(words, target) or " ")

    def _end_preformatted(self) -> None:
        """It is fenced, so that a comment in its code is not taken for a heading."""
        text, self._preformatted = "".join(self._preformatted or ()).strip("\r\n").rstrip(), None
        self._parts.extend(f"{_BREAK}{_KEPT}{line}{_BREAK}" for line in ["```", *text.splitlines(), "```"] if text)

    def _gap(self, tag: str) -> str:
        """A hidden sort key would otherwise run into the number beside it."""
        return _BREAK if tag in _BLOCKS else " " if tag == self._hidden or (tag in _APART and not self._cell) else ""

    def _opening(self, tag: str, attributes: dict[str, str]) -> str:
        if tag in _HEADINGS and not self._cell:
            return f"{_KEPT}{_BREAK}{'#' * int(tag[1])} {_MARK}"
        if tag in _MARKED and not self._cell:
            return (next(self._item_marks[-1]) if tag == "li" else "Title: ") + _MARK
        if tag == "option" and "selected" in attributes:
            return "[x] "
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
        self._tables.append(_HtmlTable())

    def _open_part(self, table: _HtmlTable, tag: str, attributes: dict[str, str]) -> None:
        table.cell = None
        rows = table.footer if table.section == "tfoot" else table.rows
        if len(tag) > 2:
            table.section = tag
        elif tag == "tr" or not rows:
            rows.append([])
        if tag in ("th", "td"):
            is_merged = any(attributes.get(span, "1").strip() not in ("1", "") for span in ("colspan", "rowspan"))
            table.cell = _HtmlCell(tag == "th" or table.section == "thead", is_merged)
            rows[-1].append(table.cell)

    def _close_table(self, table: _HtmlTable) -> None:
        if not table.has_tables and (grid := _grid([row for row in table.rows if row])):
            self._end_words()
            self._pieces.append(grid)
            table.rows = []
        self._write_out(table)

    def _write_out(self, table: _HtmlTable) -> None:
        for row in table.rows + table.footer:
            cells = list(map(_with_its_links, row))
            filled = list(filter(str.strip, cells))  # an empty cell keeps the others in their columns
            self._words += [_BREAK, " | ".join(cells if filled and not table.has_tables else filled), _BREAK]
        table.rows, table.footer, table.cell = [], [], None

    def _end_words(self) -> None:
        self._pieces += _lines(self._words)
        self._words = []


def _with_its_links(cell: _HtmlCell) -> str:
    return "".join(cell.parts) + "".join(link_target("", target) for target in cell.links)


def _lines(parts: list[str]) -> list[str]:
    lines: list[str] = []
    mark = ""
    for line in "".join(parts).split(_BREAK):
        if line.startswith(_KEPT):
            lines.append(line[1:])
            continue
        if _MARK in line:
            mark, _, line = line.partition(_MARK)
        if words := " ".join(line.split()):
            lines.append(mark + words)
            mark = ""
    return lines


def _grid(rows: list[list[_HtmlCell]]) -> Grid | None:
    """None unless each row has a cell of its own in each column, and only the first row names columns."""
    if len(set(map(len, rows))) != 1 or len(rows[0]) < 2 or any(cell.is_merged for cell in chain(*rows)):
        return None
    if any(all(cell.is_header for cell in row) for row in rows[1:]):
        return None
    header, *lines = (["\n".join(_lines(cell.parts)) for cell in row] for row in rows)
    if not all(cell.is_header for cell in rows[0][1:]) and not is_a_header(header, lines, ()):
        return None
    return _with_links(header, lines, rows[1:])


def _with_links(header: Line, lines: list[Line], rows: list[list[_HtmlCell]]) -> Grid:
    """The targets of a column's links are a column of their own, so that its values stay as they read."""
    linked = [index for index in range(len(header)) if any(row[index].links for row in rows)]
    return Grid(
        header + [f"{header[index]} link".lstrip() for index in linked],
        [line + [" ".join(row[index].links) for index in linked] for line, row in zip(lines, rows, strict=True)],
    )
