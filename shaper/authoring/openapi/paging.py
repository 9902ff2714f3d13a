"""How an operation is paged, from the names of its parameters and the signs in its response."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from shaper.authoring.openapi.document import Node, PathOperation, text
from shaper.authoring.openapi.inputs import Input
from shaper.authoring.openapi.params import bounds_of, choices_of
from shaper.authoring.openapi.responses import Envelope
from shaper.authoring.openapi.schemas import Schema
from shaper.inference import vocabulary as known
from shaper.paths.path import compile_path
from shaper.paths.trails import Trail, path_text
from shaper.profile.model import Profile
from shaper.values.names import names, squashed, words_of
from shaper.values.plain import as_object

_ROWS: int = Profile.model_fields["max_rows"].default
_FROM_ZERO = re.compile(
    r"\b(?:zero|0)[- ]?(?:based|indexed|relative)|\b(?:start|begin)\w* (?:at|from|with) (?:0|zero)\b|0부터",
    re.IGNORECASE,
)
_FROM_ONE = re.compile(
    r"\b(?:one|1)[- ]?(?:based|indexed|relative)|\b(?:start|begin)\w* (?:at|from|with) (?:1|one)\b|1부터", re.IGNORECASE
)
_OF_A_VALUE = re.compile(r"time|date|epoch|second|year|\bid\b|\butc\b|byte|block", re.IGNORECASE)
_USUAL_FIRST = {"page": 1, "offset": 0}
_LARGEST_PAGE = 1000
_SEARCHES = names("search filter find list lookup")  # a query may be SQL that writes
_READS = _SEARCHES | names("get read query")


@dataclass(frozen=True)
class PagingInputs:
    """The inputs that are named for paging."""

    page: Input | None
    offset: Input | None
    cursor: Input | None
    size: Input | None

    @property
    def has_position(self) -> bool:
        return bool(self.page or self.offset or self.cursor)


@dataclass(frozen=True)
class PagingKeys:
    keys: Node = field(default_factory=dict)  # of [paging]
    next: str | None = None
    filled: tuple[Input | None, ...] = ()  # the inputs that paging sends, which are no arguments
    in_body: tuple[tuple[Input, str], ...] = ()  # those of them that the body holds, each with its template


def paging_inputs(inputs: list[Input]) -> PagingInputs:
    query = [each for each in inputs if each.place in ("query", "json", "form") and not each.is_rest]
    numbers = {squashed(each.name.rpartition(".")[2]): each for each in query if _may_be_a_count(each)}

    def named(names: Sequence[str]) -> Input | None:
        return next((numbers[name] for name in names if name in numbers), None)

    size = named(known.SIZE_PARAMETERS)
    # With no size beside it, a `page` that is text may be a page's name, and a `start` is as likely a time.
    page = named(known.PAGE_PARAMETERS)
    page = page if page and (size or page.schema.type != "string" or "number" in page.description.lower()) else None
    is_a_range = any(squashed(each.name) in known.RANGE_ENDS for each in query)
    offset = named(known.OFFSET_PARAMETERS) or (None if is_a_range else named(known.RANGE_STARTS))
    is_vague = offset and squashed(offset.name) in known.RANGE_STARTS and _OF_A_VALUE.search(offset.description)
    offset = offset if offset and not is_vague and (size or _counts_rows(offset)) else None
    return PagingInputs(page, offset, next(filter(_is_cursor, query), None), size)


def is_search(operation: PathOperation, offered: PagingInputs) -> bool:
    """Whether a POST's path ends as a search's, its name agrees, and it takes a page's position and size.

    A saved search is created with all but the name, and "find and replace" has all but the path.
    """
    last_part, named = re.split(r"[/:.]", operation.path.rstrip("/"))[-1], operation.name.split("_")
    only_reads = named[0] in _READS and {"and", "or"}.isdisjoint(named)
    only_repeats_the_path = {"post", *words_of(operation.path)}.issuperset(words_of(operation.name))
    is_named = squashed(last_part) in _SEARCHES and (only_reads or only_repeats_the_path)
    return operation.method == "post" and is_named and offered.has_position and offered.size is not None


def _may_be_a_count(each: Input) -> bool:
    has_only_numbers = all(str(choice).isdecimal() for choice in choices_of(each.schema))
    return each.schema.type in ("integer", "number", "string", "") and has_only_numbers and not _is_time(each)


def _counts_rows(offset: Input) -> bool:
    return squashed(offset.name) in known.OFFSET_PARAMETERS and not _OF_A_VALUE.search(offset.description)


def _is_time(each: Input) -> bool:
    return "date" in text(each.schema.keys.get("format"))


def find_paging(offered: PagingInputs, envelope: Envelope | None, *, has_link_header: bool) -> PagingKeys:
    """`envelope` is None where the document does not say what comes back."""
    sign = envelope.next.text if envelope and envelope.next else None
    token, link = _continuations(envelope) if envelope else (None, None)
    numbered = offered.page or offered.offset
    # Beside a token, a position that is text takes that token and is no number.
    cursor = offered.cursor or (numbered if numbered and numbered.schema.type == "string" else None)
    if cursor and token:
        return _paged({"style": "cursor"}, sign, offered.size, cursor, offered.page, offered.offset)
    if cursor and envelope and not link and (last_id := _after_last_row(cursor, envelope)):
        return _paged({"style": "cursor"}, last_id, offered.size, cursor)
    is_number = numbered and not (numbered.schema.type == "string" and (link or has_link_header))
    if numbered and is_number:
        style = "page" if offered.page else "offset"
        first = _first(numbered, style)
        keys = {"style": style} | ({} if first == _USUAL_FIRST[style] else {"first": first})
        return _paged(keys, sign, offered.size, numbered, offered.offset)
    if (link or has_link_header) and not (cursor and cursor.is_in_body):
        return _paged({"style": "link"}, sign if link else None, offered.size, cursor)
    return PagingKeys(next=sign)


def _paged(
    keys: Node, sign: str | None, size: Input | None, position: Input | None, *unused: Input | None
) -> PagingKeys:
    style = keys["style"]
    sent = [("param", position, style)] if position and style != "link" else []
    sent += [("size", size, "max_rows")] if size else []
    keys = {"style": style} | {key: each.name for key, each, _ in sent if not each.is_in_body} | keys
    if size:
        asked, most = _page_size(size.schema), _max_page_size(size.schema)
        keys |= ({} if asked == _ROWS else {"page_size": asked}) | ({"max_page_size": most} if most else {})
    in_body = tuple((each, f"{{{argument}}}") for _, each, argument in sent if each.is_in_body)
    return PagingKeys(keys, sign, (size, position, *unused), in_body)


def _max_page_size(schema: Schema) -> int | None:
    """The size for `all_pages`. None where the document sets no limit."""
    if allowed := [int(each) for each in choices_of(schema) if int(each)]:
        return max((each for each in allowed if each <= _LARGEST_PAGE), default=min(allowed))
    most = bounds_of(schema).get("maximum", 0)
    return max(int(min(most, _LARGEST_PAGE)), _page_size(schema)) if most >= 1 else None


def _page_size(schema: Schema) -> int:
    """The size that the source allows which is nearest to the rows that are shown."""
    if allowed := [int(each) for each in choices_of(schema) if int(each)]:
        return min(allowed, key=lambda each: abs(each - _ROWS))
    bounds = bounds_of(schema)
    return int(max(min(_ROWS, bounds.get("maximum", _ROWS)), bounds.get("minimum", 1), 1))


def _is_cursor(each: Input) -> bool:
    words, name = set(words_of(each.name)), squashed(each.name)
    if each.schema.type not in ("string", "") or _is_time(each):
        return False
    is_named = name in known.CURSORS or name in known.CURSOR_PARAMETERS or not known.CURSOR_WORDS.isdisjoint(words)
    return (is_named or name in known.AFTER_ROW_PARAMETERS) and known.BACKWARD_WORDS.isdisjoint(words)


def _continuations(envelope: Envelope) -> tuple[Trail | None, Trail | None]:
    """Where the response has a token for the next page, and where it has that page's URL. It has at most one."""
    for trail in envelope.next.reads if envelope.next else ():
        value = compile_path(path_text(trail)).get(envelope.data)
        words = {word for step in trail for word in words_of(str(step))}
        if value is None or isinstance(value, str):
            is_url = text(value).startswith(("http", "/")) or not known.LINK_WORDS.isdisjoint(words)
            is_url = is_url or (trail == ("next",) and "previous" in envelope.data and "results" in envelope.data)
            return (None, trail) if is_url else (trail, None)
    return None, None


def _after_last_row(cursor: Input, envelope: Envelope) -> str | None:
    """The cursor of an API that has only a flag, and goes on from the last row's id."""
    rows = envelope.rows.get(envelope.data)
    if envelope.next and squashed(cursor.name) in known.AFTER_ROW_PARAMETERS and rows and "id" in as_object(rows[0]):
        return f"{envelope.next.text} && {path_text((*envelope.trail, -1, 'id'))}"
    return None


def _first(position: Input, style: str) -> int:
    """The number of the first page or row: as described, else the default, else the minimum."""
    for first, pattern in enumerate((_FROM_ZERO, _FROM_ONE)):
        if pattern.search(position.description):
            return first
    # A wrong 1 would lose the first row unseen, so an offset needs the word "index" for it. A wrong 0 is refused.
    if style == "offset" and "index" not in words_of(position.name):
        return 0
    stated = (text(position.schema.keys.get("default")), text(bounds_of(position.schema).get("minimum")))
    return next((int(each) for each in stated if each in ("0", "1")), _USUAL_FIRST[style])
