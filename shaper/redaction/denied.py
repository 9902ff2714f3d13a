"""The keys that a profile denies, and the values that they name: in data, and in text that was never parsed.

Where a value is found by its place, under a header or beside a label, the place stays and holds `HIDDEN`.
"""

import fnmatch
import html
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from shaper.redaction.forms import Span, has_signs
from shaper.redaction.personal import HIDDEN
from shaper.values.names import names, squashed, words_of
from shaper.values.patterns import pattern

_LONGEST_NAME = 80
_LABEL_KEY = pattern(
    r"(?:key|name|label|field|type|id|code|title|property|attribute|column|param|path|loc|question|항목|항목명|이름|구분)$"
)
_VALUE_KEY = pattern(
    r"value|text|content|^(?:v|val|data|input|answer|from|to|old|new|before|after)(?:string)?$|값|내용"
)
_HEADER_WORDS = names("columns column cols header headers head fields names schema keys meta metadata manifest 컬럼")
_DEEPEST_HEADER = 4
_SEPARATORS = pattern(r"[^\w*?]|_")
_PREFIX_OR_NUMBER = pattern(r"^.*[.:/\[]|_\d+$")
_NO_LETTER = "[^0-9A-Za-z가-힣]"
_ESCAPE = r"\\[bfnrt]|\\u[0-9a-f]{4}|&[#0-9a-z]+"  # which may stand for a separator, and ends in a letter or a digit

Headers = dict[int, dict[int, str]]  # by their width, the denied names in them by their place


def folded(name: str) -> str:
    """The same for `resident_no`, `residentNo` and `@RESIDENT-NO`."""
    return _SEPARATORS.sub("", unicodedata.normalize("NFC", name).lower())


def _sign_of(spelt: str) -> str:
    """Matches a pattern's longest run of letters, however it is parted, but not as "ssn" is in "address_name"."""
    run = max(re.split(r"[*?]", spelt), key=len)
    opening = rf"(?:^|{_NO_LETTER}|{_ESCAPE})" if spelt.startswith(run) else ""
    return opening + f"{_NO_LETTER}*".join(run) + (f"(?:{_NO_LETTER}|$)" if spelt.endswith(run) else "")


class PairKeys(NamedTuple):
    """Those keys of an object that could make it a pair, as {"name": "ssn", "value": ...} is."""

    labels: tuple[str, ...]
    values: tuple[str, ...]


@lru_cache(maxsize=1024)
def pair_keys(keys: tuple[str, ...]) -> PairKeys:
    labels = tuple(key for key in keys if _LABEL_KEY.search(squashed(key)))
    values = tuple(key for key in keys if key not in labels and _VALUE_KEY.search(squashed(key)))
    return PairKeys(labels, values) if labels and values else PairKeys((), ())


class DeniedKeys:
    """Each method tells `note` of every name whose value it hides, with that value."""

    def __init__(self, patterns: Sequence[str]) -> None:
        spelt = [folded(each) for each in patterns]
        self._pattern = re.compile("|".join(map(fnmatch.translate, spelt)))
        self._is_denied = lru_cache(maxsize=4096)(self._matches)
        # Hangul may come as its letters, as macOS writes it.
        self.sign = rf"(?i:{'|'.join(map(_sign_of, spelt))})|[ᄀ-ᇿ]"

    def __contains__(self, name: object) -> bool:
        return type(name) is str and len(name) <= _LONGEST_NAME and self._is_denied(name)

    def _matches(self, name: str) -> bool:
        """A name counts without its prefix, as in `users.ssn`, and without the number that a repeated one gets."""
        spellings = (folded(name).replace("*", ""), folded(_PREFIX_OR_NUMBER.sub("", name)))
        return any(each and self._pattern.match(each) for each in spellings)

    def in_object(self, value: dict[str, Any], note: "Note", *, keeps_keys: bool) -> dict[str, Any]:
        """The object without its own denied members, and the cells under its own headers. Itself if it has none."""
        keys = tuple(value)
        if own := list(filter(self._is_denied, keys)):
            value = dict(value)
            for key in own:
                value[key] = _hidden(key, value[key], note)
                if not keeps_keys:
                    del value[key]
        labels, contents = pair_keys(keys)
        if name := next(filter(self.__contains__, (_last(value.get(key)) for key in labels)), None):
            value = value | {key: _hidden(name, value[key], note) for key in contents if key in value}
        return self.under_its_headers(value, note)

    def under_its_headers(self, value: dict[str, Any], note: "Note") -> dict[str, Any]:
        headers = self._headers_of(value) if _header_keys(tuple(value)) else {}
        hidden: dict[str, Any] = self._under(headers, value, note) if any(headers.values()) else value
        return hidden

    def in_lines(self, lines: list[Any], note: "Note") -> list[Any]:
        """A list of lists without the cells that a denied name in it heads or labels."""
        places = list(self._named_cells([line if type(line) is list else [] for line in lines]))
        lines = [list(line) if type(line) is list else line for line in lines] if places else lines
        for name, row, column in places:
            lines[row][column] = _hidden(name, lines[row][column], note)
        return lines

    def _named_cells(self, lines: Sequence[Sequence[Any]]) -> Iterator[tuple[str, int, int]]:
        """Each such cell's name, row and column. A name in the first line of its width heads a column."""
        header: dict[int, str] = {}
        widths = set()
        for row, line in enumerate(lines):
            own = {column: cell for column, cell in enumerate(line) if cell in self}
            is_header = bool(own) and (len(line) not in widths or own == header)
            widths.add(len(line))
            if not is_header:
                yield from ((name, row, column) for column, name in header.items() if column < len(line))
            header = header | own if is_header else header
            # Two cells may as well be a label and its value, and so may a lone line.
            if not is_header or len(lines) == 1 or (len(line) == 2 and not _is_a_word(line[1])):
                for column, name in own.items():
                    rest = range(column + 1, len(line) if column == 0 else min(column + 2, len(line)))
                    yield from ((name, row, each) for each in rest)

    def _headers_of(self, holder: dict[str, Any]) -> Headers:
        headers: Headers = {}
        for key in _header_keys(tuple(holder)):
            for header in _lists_of_names(holder[key], _DEEPEST_HEADER):
                denied = {place: name for place, each in enumerate(header) for name in each if name in self}
                headers[len(header)] = headers.get(len(header), {}) | denied
        return headers

    def _under(self, headers: Headers, value: Any, note: "Note", *, is_row: bool = False) -> Any:
        if type(value) is dict:
            own = _header_keys(tuple(value))
            headers = headers | self._headers_of(value) if own else headers
            return {
                key: item if key in own else self._under(headers, item, note, is_row=is_row)
                for key, item in value.items()
            }
        if type(value) is not list:
            return value
        if is_row or not any(type(item) in (list, dict) for item in value):
            # A spreadsheet leaves out the empty cells at a row's end.
            width = min((each for each in headers if each >= len(value)), default=max(headers))
            denied = headers[width] if is_row or width == len(value) else {}
            return [_hidden(denied[at], cell, note) if at in denied else cell for at, cell in enumerate(value)]
        return [self._under(headers, item, note, is_row=_is_a_line(item)) for item in value]

    def in_text(self, text: str, note: "Note") -> str:
        """The text without what follows a denied name, stands in its element, or lies under it in a table."""
        parts, position = [], 0
        for (start, end), name in sorted([*self._assigned(text), *self._in_elements(text), *self._tabled(text)]):
            if start >= position and text[start:end].strip() not in ("", HIDDEN):
                parts += [text[position:start], _hidden(name, text[start:end], note)]
                position = end
            elif start < position:
                position = max(position, end)
        return "".join(parts) + text[position:] if parts else text

    def _assigned(self, text: str) -> Iterator[tuple[Span, str]]:
        position = 0
        while match := _ASSIGNMENT.search(text, position):
            words, position = match["name"].split(" "), match.end("name")
            if name := next(filter(self.__contains__, (" ".join(words[at:]) for at in range(len(words))[::-1])), None):
                start, position = _value_at(match)
                yield (start, position), name

    def _in_elements(self, text: str) -> Iterator[tuple[Span, str]]:
        position = 0
        while tag := _OPENING_TAG.search(text, position):
            attributes, position = list(_ATTRIBUTE.finditer(text, *tag.span())), tag.end()
            labels = [each for each in attributes if _LABEL_KEY.search(squashed(each[1])) and each[2][1:-1] in self]
            if name := tag[1] if tag[1] in self else labels and labels[0][2][1:-1]:
                yield from (((each.start(2) + 1, each.end(2) - 1), name) for each in attributes if each not in labels)
                if not tag[0].endswith("/>") and not (labels and tag[1].lower() in ("input", "meta")):
                    position = _end_of_element(text, tag)
                    yield (tag.end(), position), name

    def _tabled(self, text: str) -> Iterator[tuple[Span, str]]:
        for table in (*_html_tables(text), *self._printed_tables(text)):
            cells = [[_cell_text(text[slice(*span)]) for span in row] for row in table]
            yield from ((table[row][column], name) for name, row, column in self._named_cells(cells))

    def _printed_tables(self, text: str) -> list[list[list[Span]]]:
        """The cells from each line that has a denied name among others. A blank line ends a table, but for a CSV."""
        tables: list[list[list[Span]]] = []
        cell, is_past_a_gap, is_closed = None, True, False
        for line in _LINE.finditer(text):
            if not line[0].strip():
                is_past_a_gap = is_past_a_gap or len(tables[-1]) > 1
            elif is_past_a_gap and (own := next((each for each in _CELLS if self._is_a_header(line, each)), None)):
                cell, is_past_a_gap, is_closed = own, False, False
                tables.append([_cells(line, cell)])
            elif is_closed and not any(bar in line[0] for bar in _BARS):
                continue  # after a whole row that ends in a bar, it is a rule or a notice, and more rows may follow
            elif cell and any(map(str.isalnum, line[0])) and (not is_past_a_gap or cell in _SEPARATED):
                cells, width = _cells(line, cell), len(tables[-1][0])
                is_closed = cell is _DRAWN and len(cells) == width and line[0].rstrip().endswith(_BARS)
                if len(cells) == width:
                    tables[-1].append(cells)
                elif not is_past_a_gap or line[0].count('"') % 2:  # there is no telling which cell is the denied one
                    tables[-1].append([line.span()] * width)
        return tables

    def _is_a_header(self, line: re.Match[str], cell: re.Pattern[str]) -> bool:
        if not has_signs(line[0], self.sign) or (cell is _WORDS and not line[0].isupper()):
            return False
        cells = [line.string[slice(*span)] for span in _cells(line, cell)]
        return len(cells) > 1 and any(_cell_text(each) in self and not _NO_NAME.search(each) for each in cells)


Note = Callable[[str, Any], None]


def _hidden(name: str, value: Any, note: Note) -> Any:
    note(name, value)
    return value if value is None else HIDDEN


def _last(label: Any) -> Any:
    """A validator names a field by its path, as in ["body", "ssn"]."""
    return label[-1] if type(label) is list and label else label


def _is_a_word(cell: Any) -> bool:
    return type(cell) is str and squashed(cell) in ("name", "id", "이름", "성명")


def _is_a_line(item: Any) -> bool:
    """A row may be wrapped, as in {"f": [...]}."""
    return type(item) is list or (type(item) is dict and sum(type(each) is list for each in item.values()) == 1)


@lru_cache(maxsize=1024)
def _header_keys(keys: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(key for key in keys if not _HEADER_WORDS.isdisjoint(words_of(key)))


def _lists_of_names(value: Any, depth: int) -> Iterator[list[Iterable[Any]]]:
    """Each list that could be a header, as the names that each of its columns goes by."""
    if type(value) is list and value:
        yield [each.values() if type(each) is dict else each if type(each) is list else [each] for each in value]
    elif type(value) is dict and depth:
        for item in value.values():
            yield from _lists_of_names(item, depth - 1)


# Text.

_QUOTE = r"""\\{0,7}["']"""
_ITS_VALUE = rf"(?:{_QUOTE}|</[\w:]++>)?,?\s{{0,40}}(?:-\s)?(?:{_QUOTE}|<(?:\w++:)?)?(?i:value)"
_WORD = r"[\w.@-]{1,64}+"
_ASSIGNMENT = pattern(
    rf"(?<![\w.@-])(?P<name>{_WORD}(?: {_WORD}){{0,2}}?)(?P<pair>{_ITS_VALUE})?(?:{_QUOTE}\]?|\]|\*\*|`)?[ \t]{{0,40}}"
    r"(?P<sign>=>|[:：](?!//)|=|(?(pair)>|(?!)))(?:\*\*)?[ \t]{0,40}"
)
_STRING = r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_WHOLE_STRING = pattern(rf"[bru]?({_STRING})", re.DOTALL)
_ESCAPED_STRING = pattern(r"""(\\++["'])(.*?)(?:(?<!\\)\1|\Z)""", re.DOTALL)
_OPENS_A_BRACKET = pattern(r"\s*+[\[{]|[\w.]{0,80}+\(")
_BRACKET = pattern(rf"(?<!\\)(?:{_STRING})|[\[\](){{}}]", re.DOTALL)
# A value with no quotes may have spaces and commas in it, so it ends only where another name begins.
_NEXT_NAME = rf"[,;&] ?(?:{_QUOTE})?{_WORD}(?:{_QUOTE})? ?[:=]| {_WORD}="
_BARE = pattern(rf"(?:(?!{_NEXT_NAME}|</|[\]}}]{{1,20}}+(?:[,\s]|$))[^\r\n])*+")
_LINES_BELOW = r"(?:\s*?\n(?: {{{depth}}}[ \t]| {{{depth}}}- )[^\r\n]*+)*+"
_INDENT = pattern(r"[ \t-]*")


def _value_at(assignment: re.Match[str]) -> Span:
    text, start = assignment.string, assignment.end()
    if escaped := _ESCAPED_STRING.match(text, start):
        return escaped.span(2)
    if quoted := _WHOLE_STRING.match(text, start):
        return quoted.start(1) + 1, max(quoted.end(1) - (quoted[1][-1] == quoted[1][0]), quoted.start(1) + 1)
    if _OPENS_A_BRACKET.match(text, start):
        return start, _end_of_bracket(text, start)
    end = _end_of(_BARE, text, start)
    before = text[max(assignment.start() - _LONGEST_NAME, 0) : assignment.start()].rpartition("\n")[2]
    if assignment["sign"] != "=" and _INDENT.fullmatch(before):  # in YAML it may go on below
        end = _end_of(re.compile(_LINES_BELOW.format(depth=len(before))), text, end)
    return start, end


def _end_of(form: re.Pattern[str], text: str, start: int) -> int:
    match = form.match(text, start)
    return match.end() if match else start


def _end_of_bracket(text: str, start: int) -> int:
    depth = 0
    for token in _BRACKET.finditer(text, start):
        depth += (token[0] in ("[", "(", "{")) - (token[0] in ("]", ")", "}"))
        if not depth:
            return token.end()
    return len(text)


_OPENING_TAG = pattern(r"<([^\W\d][\w:.-]*+)[^<>]*+>")
_ATTRIBUTE = pattern(r"""(?<=\s)([\w:.-]++)\s*+=\s*+("[^"]*+"|'[^']*+')""")


def _end_of_element(text: str, opening: re.Match[str]) -> int:
    depth = 1
    for tag in re.compile(rf"<(/?){re.escape(opening[1])}(?:\s[^<>]*+)?(?<!/)>").finditer(text, opening.end()):
        if not (depth := depth + (-1 if tag[1] else 1)):
            return tag.start()
    return len(text)


_HTML_PART = pattern(r"<(?P<opening>table|tr|dl|dt)\b[^<>]*+>|<(?:t[dh]|dd)\b[^<>]*+>", re.IGNORECASE)
_END_OF_CELL = pattern(r"</?(?:t[dhr]|table|d[ldt])\b|\Z", re.IGNORECASE)
_TAG = pattern(r"<[^<>]*+>")
_LINE = pattern(r"(?m)^[^\r\n]*+")
_BARS = ("|", "│")
_DRAWN, *_SEPARATED = (
    pattern(rf'(?m)(?:^|(?<=[{each}]))(?: *+"(?:[^"]|"")*+")?[^{each}]*+') for each in ("|│", "\t", ",", ";")
)
_ALIGNED, _WORDS = pattern(r"\S++(?: \S++)*+"), pattern(r"\S++")  # the latter under capitals, as `ps` prints them
_CELLS = (_DRAWN, *_SEPARATED, _ALIGNED, _WORDS)
_NO_NAME = pattern(r"[=<>{}\[\]']|:\s*\S")


def _html_tables(text: str) -> Iterator[list[list[Span]]]:
    tables: list[list[list[Span]]] = [[[]]]
    for tag in _HTML_PART.finditer(text):
        kind = (tag["opening"] or "").lower()
        if kind in ("table", "dl", "dt"):
            tables.append([[]])
        elif kind == "tr":
            tables[-1].append([])
        if kind in ("", "dt") and (end := _END_OF_CELL.search(text, tag.end())):
            tables[-1][-1].append((tag.end(), end.start()))
    return (list(filter(None, table)) for table in tables)


def _cells(line: re.Match[str], cell: re.Pattern[str]) -> list[Span]:
    spans = []
    for match in cell.finditer(line.string, *line.span()):
        start = match.end() - len(match[0].lstrip())
        spans.append((start, start + len(match[0].strip())))
    is_drawn = line[0].lstrip().startswith(_BARS) and line[0].rstrip().endswith(_BARS)
    return spans[1:-1] if is_drawn else spans


def _cell_text(cell: str) -> str:
    return html.unescape(_TAG.sub("", cell[: 10 * _LONGEST_NAME])).strip(' \t\r\n"*`\ufeff').removesuffix(":")
